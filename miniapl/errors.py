"""APL errors: their names and numbers, and the report that a user reads."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

ERROR_NAMES = {
    1: "WS FULL",
    2: "SYNTAX ERROR",
    3: "INDEX ERROR",
    4: "RANK ERROR",
    5: "LENGTH ERROR",
    6: "VALUE ERROR",
    7: "FORMAT ERROR",
    10: "LIMIT ERROR",
    11: "DOMAIN ERROR",
    12: "HOLD ERROR",
    13: "OPTION ERROR",
    15: "LST FULL",
    16: "NONCE ERROR",
    17: "ACCESS ERROR",
    18: "FILE TIE ERROR",
    19: "FILE ACCESS ERROR",
    20: "FILE INDEX ERROR",
    21: "FILE FULL",
    22: "FILE NAME ERROR",
    23: "FILE DAMAGED",
    24: "FILE TIED",
    25: "FILE TIED REMOTELY",
    26: "FILE SYSTEM ERROR",
    84: "TRAP ERROR",
    90: "EXCEPTION",
    92: "TRANSLATION ERROR",
    98: "AFFIRM ERROR",
    99: "INTERNAL ERROR",
    1003: "INTERRUPT",
    1005: "EOF INTERRUPT",
}
_CALLERS_SHOWN = 4
_LINE_WIDTH = 120


class Site(NamedTuple):
    """A place in APL source."""

    file: str
    line: int  # in the file, from 1
    text: str  # that whole line
    column: int  # from 0
    function: str = ""
    function_line: int = 0  # as Dyalog counts: the header or opening brace is line 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else ""
        if not self.function:
            return place
        function = f"{self.function}[{self.function_line}]"
        return f"{place}, in {function}" if place else f"in {function}"

    def excerpt(self) -> list[str]:
        """The line, cut to a readable width, and a caret under the place."""
        text = self.text.replace("\t", " ").rstrip()
        start = len(text) - len(text.lstrip())
        if len(text) - start > _LINE_WIDTH:
            start = max(start, self.column - _LINE_WIDTH // 2)
        if not (shown := text[start : start + _LINE_WIDTH]).isprintable():
            shown = "".join([c if c.isprintable() else " " for c in shown])
        return ["      " + shown, " " * (6 + self.column - start) + "^"]


class Placed(Protocol):
    """Source text, in which an offset can be found."""

    @property
    def in_function(self) -> bool: ...

    def site(self, pos: int) -> Site: ...


class APLError(Exception):
    """An APL error. `name` and `number` are Dyalog's; the text is the report.

    Those two, `message` and `output` are public, and so is `APLError(number, message)`.
    """

    signalled = False  # by ⎕SIGNAL, which blames the caller
    overflowed = False  # whether the stack is full, which leaves no room to suspend in
    advise: Callable[[], str] | None = None  # gives more of the message, which is slow to find
    verdict: Any = None  # who is to handle it, once `runtime/traps.py` has looked

    def __init__(self, number: int, message: str = "", name: str | None = None) -> None:
        if not hasattr(number, "__index__") or not isinstance(message, str):
            raise TypeError("APLError takes an error number and a text, as in APLError(11, 'no')")
        number = int(number)
        super().__init__(number, message, name)
        self.number = number
        self.name = ERROR_NAMES.get(number, f"ERROR {number}") if name is None else name
        self._message = message
        self.trail: list[tuple[Placed, int]] = []  # the places that it has left, innermost first
        self.output = ""  # what Workspace.run had printed, and would have returned
        self.details: dict[str, object] = {}  # further fields of ⎕DMX

    @property
    def message(self) -> str:
        if self.advise is not None:
            self._message, self.advise = self._message + self.advise(), None
        return self._message

    @message.setter
    def message(self, text: str) -> None:
        self._message, self.advise = text, None

    @property
    def stack(self) -> list[Site]:
        """Where it arose, and the calls that led there."""
        trail = self.trail
        if self.signalled and len(trail) > 1 and trail[0][0].in_function:
            trail = trail[1:]
        sites: dict[tuple[int, int], Site] = {}  # a runaway recursion repeats a few places
        for source, pos in trail:
            if (id(source), pos) not in sites:
                sites[id(source), pos] = source.site(pos)
        return [sites[id(source), pos] for source, pos in trail]

    def again(self) -> APLError:
        """A copy to raise, of an error that may be met many times."""
        error = APLError(self.number, self.message, self.name)
        error.trail = list(self.trail)
        return error

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.message}" if self.message else self.name]
        if self.trail:
            site, *callers = self.stack
            lines += [f"  {site}"] if str(site) else []
            lines += site.excerpt()
            lines += _callers(callers)
        return "\n".join(lines)


def _callers(sites: list[Site]) -> list[str]:
    def called(site: Site) -> str:
        place = f"{str(site).removeprefix('in ')}: " if str(site) else ""
        return f"  called from {place}{site.excerpt()[0].strip()[:60]}"

    if len(sites) <= _CALLERS_SHOWN:
        return [called(site) for site in sites]
    return [called(sites[0]), called(sites[1]), f"  … {len(sites) - 3} more", called(sites[-1])]


def _maker(number: int) -> Callable[[str], APLError]:
    return lambda message: APLError(number, message)


ws_full = _maker(1)
syntax_error = _maker(2)
index_error = _maker(3)
rank_error = _maker(4)
length_error = _maker(5)
value_error = _maker(6)
format_error = _maker(7)
limit_error = _maker(10)
domain_error = _maker(11)
nonce_error = _maker(16)
file_access_error = _maker(19)
file_name_error = _maker(22)
translation_error = _maker(92)

# What APL code can trap. Any other Python exception is an interrupt or a bug of ours.
TRAPPABLE = (APLError, MemoryError, RecursionError, FloatingPointError, SystemError)

# Address space that is never touched. It is given up when memory runs out, so that there is room
# to trap or report the error, and to erase something.
SPARE: list[bytes] = []


def set_spare_aside() -> None:
    """Unless there is one already. It takes no more than half of what is free."""
    for size in () if SPARE else (32 << 20, 8 << 20, 2 << 20):
        with suppress(MemoryError):
            SPARE.append([bytes(size), bytes(size)][0])
            return


def as_apl_error(error: BaseException) -> APLError:
    """The APL error that one of the `TRAPPABLE` exceptions stands for."""
    if isinstance(error, APLError):
        return error
    if isinstance(error, MemoryError | SystemError):
        SPARE.clear()
        converted = ws_full("there is not enough memory for the result")
        # With no room left, Python may fail "without exception set" or "without setting" one.
        if isinstance(error, SystemError) and " without " not in str(error):
            converted = APLError(99, f"SystemError: {error}")
    elif isinstance(error, RecursionError):
        converted = ws_full("calls are nested too deeply; does a recursion never end?")
        converted.overflowed = True
    else:
        converted = domain_error("the result is too large for a number, or is undefined")
    return converted
