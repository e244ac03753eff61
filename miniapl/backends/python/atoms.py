"""Values, as the compiler knows them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from miniapl.backends import seen
from miniapl.compiler import ir
from miniapl.runtime.frames import Handler
from miniapl.values.functions import Role
from miniapl.values.numbers import MAX_INT

MOST_FLOAT = 1e308
NOTHING = object()


class Fact(NamedTuple):
    """What is sure of a value: its type, as in `Rule`, or s for a namespace; and its range."""

    type: str
    low: float = -MAX_INT
    high: float = MAX_INT

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)


FACTS = {
    "b": Fact("b", 0, 1),
    "i": Fact("i"),
    "f": Fact("f", -MOST_FLOAT * 2, MOST_FLOAT * 2),
    "r": Fact("r", -MOST_FLOAT * 2, MOST_FLOAT * 2),
    "c": Fact("c"),
    "s": Fact("s"),
}
KINDS = {
    "b": seen.BOOL,
    "i": seen.WHOLE,
    "f": seen.FLOAT,
    "r": seen.REAL,
    "c": seen.CHAR,
    "s": seen.SPACE,
}
ITEM_TYPES = {seen.BOOLS: "b", seen.INTS: "i", seen.FLOATS: "f", seen.CHARS: "c"}
STORAGE = {"b": "Bools", "i": "Ints", "f": "Floats", "c": "Chars"}  # of a vector of each type


def type_for(kinds: int) -> str:
    """The narrowest type of scalar that covers these kinds, or ""."""
    return next((name for name, covered in KINDS.items() if seen.only(kinds, covered)), "")


def is_a(type_: str, wanted: str) -> bool:
    return bool(type_) and seen.only(KINDS[type_], KINDS[wanted])


class Items(NamedTuple):
    """A Python list or string with the items of a short vector."""

    code: str
    fact: Fact | None  # of each item, if all are simple scalars
    source: str = ""  # the vector, unless the type of its items says how it is stored


class Atom(NamedTuple):
    """A Python variable or constant. A short vector or an enclosure may not have been made yet."""

    code: str
    kinds: int = seen.ANYTHING  # what it has been seen to be, which is no promise
    role: Role = Role.ARRAY
    value: Any = NOTHING  # of a constant
    items: tuple[Atom, ...] | None = None
    inside: Atom | None = None
    run: tuple[Atom, Atom] | None = None  # consecutive integers: the first, and how many
    listed: Items | None = None  # only for an argument that is used once, as a list has one owner

    @property
    def is_constant(self) -> bool:
        return self.value is not NOTHING

    def variables(self) -> Iterator[str]:
        for part in self.items or self.run or ([self.inside] if self.inside else []):
            yield from part.variables()
        yield self.code


class Point(NamedTuple):
    """What the evaluator needs, to take over at a line of generated code."""

    at: int
    pos: int
    done: tuple[tuple[ir.Op, Atom], ...]  # the operands that are waiting to be used
    names: Mapping[str, Atom]  # the locals of a dfn that are Python variables
    before: Mapping[Handler, Mapping[str, Atom | None]]
    call: tuple[ir.Op, Atom, Atom | None] | None = None  # what it calls, and in which namespace
    finished: bool = False  # whether the call is a tail call, so that this frame no longer counts
