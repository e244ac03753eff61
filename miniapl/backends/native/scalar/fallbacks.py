"""What Python does for native code where no primitive stands for the whole of an operation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.primitives.assign.selection import assign_selection
from miniapl.primitives.select.indexing import index
from miniapl.primitives.structure.nest import assemble
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.syntax.literals import only_numbers
from miniapl.values.arrays import Array, Value, first, items, shape_of, to_str


def _placed(given: Sequence[bool], values: Sequence[Value]) -> list[Value | None]:
    return [each if is_given else None for is_given, each in zip(given, values)]


class Index:
    """`given` says which of the indices are there. More than one come as a vector."""

    def __init__(self, given: Sequence[bool]) -> None:
        self.given = given

    def dyad(self, array: Value, indices: Value) -> Value:
        return index(array, _placed(self.given, items(indices) if self.given[1:] else [indices]))


class Cells:
    """What a function on the left of @ is given."""

    def dyad(self, array: Value, where: Value) -> Value:
        if not shape_of(array) or getattr(where, "kind", "") == "O":
            raise Unsupported
        return index(array, [where, *[None] * (len(shape_of(array)) - 1)])


class Amend:
    """Its right argument is two indices and the new items, each in a vector of its own."""

    def __init__(self, given: Sequence[bool], function: Any) -> None:
        self.given, self.function = given, function

    def dyad(self, array: Value, parts: Value) -> Value:
        *indices, new = map(first, items(parts))
        path = [(None, _placed(self.given, indices))]
        return assign_selection(array, False, path, new, self.function)  # type: ignore[arg-type]


class At:
    def dyad(self, array: Value, parts: Value) -> Value:
        where, _, new = map(first, items(parts))
        return OPERATORS["@"].derive(new, where).monad(array)


class Selection:
    """Selective assignment. Its right argument is the arrays of the path, and then the new items.

    A layer of the path is a function, with whether it has a left argument; or None, with which of
    its indices are there.
    """

    def __init__(self, layers: list[tuple[Any, list[bool]]], function: Any) -> None:
        self.layers, self.function = layers, function

    def dyad(self, array: Value, parts: Value) -> Value:
        *values, new = map(first, items(parts))
        path: list[Any] = []
        for function, given in self.layers:
            arrays = [values.pop(0) if each else None for each in given]
            path.insert(0, (function, arrays if function is None else arrays[0]))
        return assign_selection(array, False, path, new, self.function)


class Mix:
    def monad(self, results: Array) -> Value:
        return assemble(items(results), results.shape)


class Last:
    def monad(self, w: Value) -> Value:
        return FUNCTIONS["⊃"].monad(FUNCTIONS["⌽"].monad(w))


class Execute:
    def monad(self, w: Value) -> Value:
        is_text = isinstance(w, Array) and w.kind == "u" and len(w.shape) == 1
        found = only_numbers(to_str(w)) if is_text and isinstance(w, Array) else None
        if found is None:
            raise Unsupported("⍎ is given more than numbers")
        return found


class Signal:
    """`⎕SIGNAL 0` has an effect, which a run that is abandoned could not take back."""

    def __init__(self, primitive: Any) -> None:
        self.primitive = primitive

    def monad(self, w: Value) -> Value:
        if shape_of(w) != (0,) and not isinstance(first(w), Array) and first(w) == 0:
            raise Unsupported("it uses ⎕SIGNAL 0")
        return self.primitive.monad(w)  # type: ignore[no-any-return]

    def dyad(self, a: Value, w: Value) -> Value:
        return self.primitive.dyad(a, w)  # type: ignore[no-any-return]
