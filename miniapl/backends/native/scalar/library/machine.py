"""The operations that the translator builds in, and the declarations that it reads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from miniapl.backends.native.scalar.words import Word

_Function = TypeVar("_Function", bound=Callable[..., Any])

_Table = dict[tuple[str, int], Callable[..., Any]]  # by glyph and valence

ROUTINES: _Table = {}
LOOPS: _Table = {}
INLINE: set[Callable[..., Any]] = set()

run: Word = None  # the fields of the present run; see `words.RUN`
python: Any = None  # the functions of Python's C API and `memmove`, as `python.PyList_New(n)`


def routine(
    glyphs: str, valence: int, table: _Table = ROUTINES
) -> Callable[[_Function], _Function]:
    """Declare the routine of some primitives, which are separated by blanks."""

    def register(function: _Function) -> _Function:
        table.update({(glyph, valence): function for glyph in glyphs.split()})
        return function

    return register


def loop(glyphs: str, valence: int) -> Callable[[_Function], _Function]:
    """The same, for the functions that some operators derive."""
    return routine(glyphs, valence, LOOPS)


def inline(function: _Function) -> _Function:
    INLINE.add(function)
    return function


def must(word: Word) -> Word:
    """The word; but if it is a signal, the function that says this returns it."""


def below(x: int, limit: int) -> Any:
    """Whether 0 ≤ x < limit."""


def peek(address: int, bits: int = 64) -> Word:
    """The signed integer at an address."""


def poke(address: int, value: int, bits: int = 64) -> None:
    """Store an integer at an address."""


def bits_of(x: float) -> Word:
    """The bits of a float."""


def with_bits(x: int) -> Any:
    """The float that has these bits."""


def bit_length(x: int) -> Word:
    """As `int.bit_length`."""


def stack_top() -> Word:
    """The address that the stack has reached."""


def enter(address: int, site: Word, a: Word, w: Word) -> Word:
    """Call the routine at an address."""


def rule(a: Word, w: Word) -> Word:
    """The scalar function that `pervasion` is compiled for, on simple scalars; or DECLINED."""


def rule_of_ints(a: Word, w: Word) -> Word:
    """The same by its first rule alone, for what are known to be integers."""


def rule_of_floats(a: Word, w: Word) -> Word:
    """The same, for floats."""


RULES = {rule: "", rule_of_ints: "i", rule_of_floats: "f"}
