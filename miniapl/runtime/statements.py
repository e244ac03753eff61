"""What assignments and control structures do with values, whichever back end runs them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from operator import length_hint
from typing import Any

from miniapl.errors import APLError, length_error, rank_error, syntax_error
from miniapl.runtime.arguments import integer
from miniapl.runtime.context import current_space
from miniapl.runtime.dots import Qualified, qualified, unqualified
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.paths import namespace_named
from miniapl.values.arrays import Array, Data, Value, first, items, vector
from miniapl.values.functions import Derived, Entity, Function, Train
from miniapl.values.listed import Ints, listing

_BLOCK = 4096  # items that a :For takes out at a time


class GaveFunction(APLError):
    """A tradfn or ⍎ gave a function. Only the statement that made the call can use that."""

    def __init__(self, maker: Any, entity: Entity) -> None:
        super().__init__(2, f"{maker.title()} gave a function, and an array is needed here")
        self.maker = maker  # None once the error has left the statement that made the call
        self.entity = entity

    def is_from(self, called: Any) -> bool:
        """Whether what the maker gave is the result of `called`, as in `⍎∘⌽` or a train."""
        maker = unqualified(called)
        if maker is self.maker or (self.maker and called.name == self.maker.name == "⍎"):
            return True
        if isinstance(maker, Derived) and maker.operator.name == "⌶":  # 85⌶ and 86⌶ execute
            return self.maker is not None and self.maker.name == "⍎"
        if isinstance(maker, Derived) and maker.operator.name in ("∘", "⍤"):
            is_last = isinstance(maker.left, Function) and isinstance(maker.right, Function)
            return is_last and self.is_from(maker.left)
        return isinstance(maker, Train) and self.is_from(maker.middle)

    def claim(self, called: Any) -> Entity:
        """What was given, if `called` is the function that gave it."""
        if not self.is_from(called):
            raise self
        if not isinstance(called, Qualified):
            return self.entity
        found: Entity = qualified(called.space, self.entity)
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return APLError, self.args, {"trail": self.trail, "output": self.output}


def spread(value: Value | tuple[Value, ...], count: int) -> list[Value]:
    """The value for each of `count` names."""
    if isinstance(value, tuple):
        value = whole(value)
    if isinstance(value, Array) and value.shape == (count,):
        return items(value)
    if not isinstance(value, Array) or value.size == 1:
        return [first(value)] * count
    if len(value.shape) > 1:
        raise rank_error(f"{count} names need a vector, not an array of rank {len(value.shape)}")
    raise length_error(f"there are {count} names but {value.size} values")


def whole(item: Value | tuple[Value, ...]) -> Value:
    """What a :For gives to a single name."""
    if not isinstance(item, tuple):
        return item
    return vector(item) if len(item) > 1 else item[0]


class _Turns(itertools.chain):  # type: ignore[type-arg]
    """The items of a long array. `place` has the present block's iterator, and where that ends."""

    flat: Data
    place: list[Any]


def in_turn(value: Value, start: int = 0) -> Iterator[Value]:
    """The items. Listing many at once would take far more room, and could not be interrupted."""
    if type(value) is not Array or value.kind == "O" or value.size <= _BLOCK:
        return iter(items(value)[start:] if start else items(value))
    flat, place = value.data.ravel(), [(), start]

    def blocks() -> Iterator[Any]:
        edges = range(start + 1, flat.size, _BLOCK)  # native code may take over after one turn
        for at, end in itertools.pairwise(itertools.chain([start], edges, [flat.size])):
            place[:] = iter(items(Array(flat[at:end]))), end
            yield place[0]

    turns: Any = _Turns.from_iterable(blocks())
    turns.flat, turns.place = flat, place
    return turns  # type: ignore[no-any-return]


def turns_left(turns: Any) -> Any:
    """What a :For has yet to take, as a list, a range or flat data. None of it is taken."""
    if isinstance(turns, _Turns):
        return turns.flat[turns.place[1] - length_hint(turns.place[0]) :]
    _, (whole,), *taken = turns.__reduce__()
    return whole[taken[0] :] if taken and taken[0] else whole


def in_each(value: Value, start: int = 0) -> Iterator[tuple[Value, ...]]:
    columns, sizes = [], set()
    for each in items(value):
        listed = listing(each)
        sizes.add(len(listed) if listed else each.size if isinstance(each, Array) else 1)
        columns.append(iter([*listed[start:]]) if listed else in_turn(each, start))
    if len(sizes) > 1:
        raise length_error("the items after :InEach differ in length")
    return zip(*columns)


def same(value: Value) -> Value:
    return value


def space_of(value: Value) -> Namespace:
    return namespace_named(value, current_space().names)


def line_of(target: Value) -> int | None:
    """The line that `→target` goes to, or None if it goes on."""
    if isinstance(target, Ints):
        return +target.listed[0] if target.listed else None
    if isinstance(target, Array) and not target.size:
        return None
    return integer(first(target), "the line to branch to")


def unentered() -> APLError:
    return syntax_error("a branch went into the middle of a control structure")
