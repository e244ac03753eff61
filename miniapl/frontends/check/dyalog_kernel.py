"""What it takes to repeat a notebook that Dyalog's kernel ran.

Dyalog keeps `]box`, ⎕PP and ⎕PW from one day to the next, and cells are run in any order, so a
notebook does not say how its results were drawn. That is taken from the results themselves.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from miniapl.display.output import BOX_DEFAULTS
from miniapl.runtime.context import session
from miniapl.runtime.registry import VARIABLES, load_system_names

_CHOICES = {
    "state": ("on", "off"),
    "style": ("min", "max", "mid"),
    "trains": ("box", "tree", "parens", "def"),
    "fns": ("off", "on"),
    "pp": ("10", "6", "17"),  # Dyalog's default, a common setting, and every digit
}
_REPLY = re.compile(r"│?(?:(?:was|is) (?:on|off|-)|\]boxing o|.* saved ).*", re.IGNORECASE)
_LONG = re.compile(r"[\d.]{6}")
_LARGEST = 100_000  # characters, in a result that is worth drawing in every way
_CONTINUED, _NARROWEST_PAGE, _MOST_BLANKS = " " * 6, 42, 3  # for results that are folded at ⎕PW
_HEADER = re.compile(r"[\w∆⍙⎕(){}; ]+?(?:←[\w∆⍙⎕(){}; ]+)?")


class Drawing:
    def __init__(self) -> None:
        self.open = dict(_CHOICES)

    def settle_boxing(self) -> None:
        self.open = {name: self.open[name] for name in self.open.keys() & {"pp"}}

    def notice(self, source: str) -> None:
        if re.search("(?i)⎕PP[^⋄\n]*←", source):
            self.open.pop("pp", None)

    def fit(
        self, draw: Callable[[], str], likeness: Callable[[str], float], recorded: Sequence[str]
    ) -> str:
        """Draw a result as like the recorded one as can be, and keep those choices for the next.

        `likeness` is 1 if the cell's output, with this text added, is as it was recorded.
        """
        best = draw()
        if len(best) > _LARGEST or likeness("") < 1 or (score := likeness(best)) == 1:
            return best
        widths = _page_widths(recorded)
        load_system_names()
        kept = start = BOX_DEFAULTS | session().box | {"pp": str(VARIABLES["⎕PP"].get())}
        try:
            for choices in self._others(start, decimals="." in best):
                _choose(choices)
                folded = (_folded(draw, width) for width in widths)
                text = next((each for each in folded if likeness(each) == 1), None) or draw()
                # 0.5 is no sign of a lower ⎕PP, under which 0.5000001 would pass for it.
                if likeness(text) > score and (choices["pp"] == start["pp"] or _LONG.search(text)):
                    best, kept, score = text, choices, likeness(text)
                if score == 1:
                    break
        finally:
            _choose(kept)
        return best

    def _others(self, current: dict[str, str], decimals: bool) -> Iterator[dict[str, str]]:
        """Those that differ least come first."""
        names = [name for name in self.open if decimals or name != "pp"]
        changes = [dict(zip(names, x)) for x in itertools.product(*[_CHOICES[x] for x in names])]
        for change in sorted(changes, key=lambda each: len(each.items() - current.items())):
            yield current | change


def _page_widths(recorded: Sequence[str]) -> list[int]:
    """Those at which the rows may have been folded, unless a cell has set ⎕PW.

    The widest row falls short of it only if the rows of each strip ended in blanks.
    """
    if session().page_width or not any(row.startswith(_CONTINUED) for row in recorded):
        return []
    widest = max(map(len, recorded))
    return [each for each in range(widest, widest + _MOST_BLANKS + 1) if each >= _NARROWEST_PAGE]


def _folded(draw: Callable[[], str], width: int) -> str:
    """Even under `]rows on`, which may not have been run when the cell was."""
    state = session()
    box, state.box, state.page_width = state.box, state.box | {"rows": "off"}, width
    try:
        return draw()
    finally:
        state.box, state.page_width = box, None


def _choose(choices: dict[str, str]) -> None:
    session().box = {name: choices[name] for name in BOX_DEFAULTS}
    VARIABLES["⎕PP"].set(int(choices["pp"]))


def alike(rows: Sequence[str], recorded: Sequence[str]) -> float:
    """From 0 to 1, which is only for rows that begin the recorded ones."""
    ours = "\n".join([""] * (blanks(recorded) - blanks(rows)) + list(rows)) + "\n" * bool(rows)
    theirs = "".join([row + "\n" for row in recorded[: ours.count("\n")]])
    if not any(rows) or ours.rstrip() == theirs.rstrip():
        return 1
    if blanks(rows) > blanks(recorded):
        return 0
    return (
        0.99 * SequenceMatcher(None, ours.replace("\n", ""), theirs.replace("\n", "")).quick_ratio()
    )


def blanks(rows: Sequence[str]) -> int:
    """How many there are at the start. The kernel may record some between two results."""
    return next((at for at, row in enumerate(rows) if row), len(rows))


def reply(written: Sequence[str]) -> list[str]:
    """The rows at the start that are a command's reply, which may be in a frame."""
    blank = blanks(written)
    for height, at in ((1, blank), (3, blank + 1)):
        if _REPLY.fullmatch("".join(written[at : at + 1])):
            return list(written[: blank + height])
    return []


def with_dels(lines: Sequence[str]) -> list[str]:
    """The lines of a cell as the session takes them.

    The kernel has defined a tradfn that follows ]dinput, and a script that is between dels.
    """
    first, second = [line.partition("⍝")[0].strip() for line in [*lines, "", ""][:2]]
    is_header = _HEADER.fullmatch(second) and second.count("{") == second.count("}")
    if first.lower() == "]dinput" and is_header and second.count("(") == second.count(")"):
        return ["", "∇" + lines[1], *lines[2:], "∇"]
    if re.match(r"∇\s*:", first) and lines[-1].strip() == "∇":
        return [lines[0].replace("∇", "", 1), *lines[1:-1]]
    return list(lines)
