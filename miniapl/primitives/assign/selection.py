"""Selective assignment, `(… x)←v` and `(… x)f←v`.

The selection runs on a stand-in for x whose items are their own numbers, counted from 1, so that a
fill shows as 0. The numbers that come back say where the values go. The stand-in is simple unless
the selection looks inside items, and then it is nested as x is. A selection that starts by
picking an item needs a stand-in only for that item.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import Any, TypeAlias

import numpy as np

from miniapl.errors import domain_error
from miniapl.primitives.assign.amend import (
    amend,
    assigned,
    change_picked,
    conform,
    is_plain,
    modify,
    spread,
)
from miniapl.primitives.select.indexing import as_brackets, index
from miniapl.primitives.select.indices import path_of
from miniapl.runtime.arguments import integers
from miniapl.runtime.context import settings
from miniapl.runtime.dots import Qualified
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.runtime.registry import FUNCTIONS, Primitive
from miniapl.values.arrays import (
    Array,
    Ref,
    Value,
    as_array,
    first,
    from_data,
    from_items,
    items,
    like,
    shape_of,
    vector,
)
from miniapl.values.functions import Derived, Function, Operand, WithAxis
from miniapl.values.numbers import int_type

# A function and its left argument, if any; or None and the indices in brackets.
Step: TypeAlias = tuple[Function | None, Any]

_MONADIC = frozenset(",⍪⌽⊖⍉⌷")
_DYADIC = frozenset("↑↓⌽⊖⍴⍉/⌿\\⍀⌷")
_WHOLE = -1  # the number of the array itself


def assign_selection(
    array: Value, owned: bool, steps: list[Step], value: Value, function: Function | None
) -> Value:
    """The array after assigning to what the steps, innermost first, select from it."""
    if not steps:
        return assigned(value, function, array, owned)
    if steps[0][0] is FUNCTIONS["⊢"]:
        return assign_selection(array, owned, steps[1:], value, function)
    if isinstance(array, Ref) and array.default and steps[0][0] in (None, FUNCTIONS["⌷"]):
        if not (default := array.default).change(steps, function, value):
            default.value = assign_selection(default.value, False, steps, value, function)
        return array
    path = _picked_path(array, steps[0])
    if path is not None:

        def change(inner: Value, alone: bool) -> Value:
            return assign_selection(inner, alone and is_plain(function), steps[1:], value, function)

        return change_picked(array, path, change, owned)
    step, left = steps[0]
    if len(steps) == 1 and step is None:
        return amend(array, left, value, function, owned)
    if len(steps) == 1 and step is FUNCTIONS["⌷"] and left is not None:
        return amend(array, as_brackets(left, len(shape_of(array))), value, function, owned)
    levels, deep = 1, False
    for step, left in steps:
        if step is None:
            levels = max(levels, 1)
            deep = deep or any(isinstance(each, Array) and each.kind == "O" for each in left)
        else:
            levels, inside = _trace(step, left is not None, levels)
            deep = deep or inside
    target = as_array(array)
    if levels == 1 and not (deep and target.kind == "O"):
        selected = as_array(_select(_numbered(target, 1), steps))
        return _assign_simply(array, selected, value, function, owned)
    tree = _Tree(target)
    tree.pair(_select(tree.stand_in, steps), value, levels)
    return tree.rebuilt(function)


def _picked_path(array: Value, step: Step) -> list[Value] | None:
    """The path that a step follows, if it is a pick or first of an item that exists."""
    function, left = step
    if not isinstance(function, Primitive) or not _discloses(function, left is not None):
        return None
    if left is not None:
        return path_of(left)
    shape = shape_of(array)
    return None if 0 in shape else [vector([settings().io] * len(shape))]


def _discloses(function: Primitive, dyadic: bool) -> bool:
    if dyadic:
        return function.name == "⊃"
    return function.name == ("⊃" if settings().ml < 2 else "↑")


def _trace(function: Operand | None, dyadic: bool, levels: int) -> tuple[int, bool]:
    """How many levels are open after the function, and whether it looks inside items.

    A value is shared out over the items of an open level. Below those, it replaces an item whole.
    """
    if isinstance(function, Qualified):
        return function.at_home(_trace, dyadic, levels)
    if isinstance(function, WithAxis):
        return _trace(function.function, dyadic, levels)
    if isinstance(function, Derived):
        return _trace_derived(function, dyadic, levels)
    if isinstance(function, Primitive):
        if _discloses(function, dyadic):
            return max(levels - 1, 0), True
        if function.name == "∊" and not dyadic and settings().ml:
            return 1, True
        if function.name == "⊂" and not dyadic:
            return levels + 1, True
        if function.name == "⊢" or (function.name == "⊣" and not dyadic):
            return levels, False
        if function.name in (_DYADIC if dyadic else _MONADIC):
            return max(levels, 1), False
    name = function.title() if isinstance(function, Function) else "an array"
    valence = "dyadic" if dyadic else "monadic"
    raise domain_error(f"{valence} {name} does not select items, so it cannot be assigned through")


def _trace_derived(function: Derived, dyadic: bool, levels: int) -> tuple[int, bool]:
    glyph, left, right = function.operator.name, function.left, function.right
    if glyph == "¨":
        return _trace(left, dyadic, max(levels - 1, 0))[0] + 1, True
    if glyph == "⍤" and not isinstance(right, Function):
        inner, deep = _trace(left, dyadic, levels)
        return max(inner, 1), deep
    if glyph == "∘" and not isinstance(left, Function):
        return _trace(right, True, levels)
    if glyph in ("∘", "⍤") and isinstance(right, Function):
        inner, deep = _trace(right, dyadic and glyph == "⍤", levels)
        outer, deeper = _trace(left, dyadic and glyph == "∘", inner)
        return outer, deep or deeper
    if glyph in ("/", "⌿") and isinstance(left, Primitive) and left.name in ("⊢", "⊣"):
        return max(levels, 1), False
    raise domain_error(f"{function.title()} does not select items to assign to")


def _select(stand_in: Value, steps: list[Step]) -> Value:
    for step, left in steps:
        stand_in = index(stand_in, left) if step is None else step.call(left, stand_in)
    return stand_in


def _assign_simply(
    array: Value, selected: Array, value: Value, function: Function | None, owned: bool
) -> Value:
    new = conform(value, selected.shape)
    numbers = integers(selected, "a selection").ravel()
    if not numbers.all():
        kept = np.flatnonzero(numbers)
        numbers = numbers[kept]
        if new.shape and kept.size:
            new = as_array(like(new, new.data[kept]))
    return modify(as_array(array), numbers - 1, new, function, owned) if numbers.size else array


def _numbered(array: Array, start: int) -> Value:
    end = start + array.size
    numbers = np.arange(start, end, dtype=int_type(0, end))
    return from_data(numbers.reshape(array.shape), (start, end))


class _Tree:
    """A nested array with a number for every item at every level, and what each is to be given."""

    def __init__(self, array: Array) -> None:
        self.arrays: list[tuple[Array, int]] = []  # each with its own number, outermost first
        self.starts: list[int] = []  # the number of the first item of each
        self.count = 1
        self.numbers: dict[Array, int] = {}  # of the arrays in the stand-in
        self.given: dict[int, tuple[list[int], list[Value]]] = {}  # places and values, by array
        self.stand_in = self._number(array, _WHOLE)

    def _number(self, array: Array, number: int) -> Value:
        start = self.count
        self.count += array.size
        self.arrays.append((array, number))
        self.starts.append(start)
        reserve([self.count * 8 + len(self.arrays) * 4 * BOXED_BYTES], 1)
        if array.kind == "O" and array.size:
            inside = [
                self._number(each, own) if isinstance(each, Array) else own
                for own, each in enumerate(items(array), start)
            ]
            stand_in = from_items(inside, array.shape)
        else:
            stand_in = _numbered(array, start)
        if isinstance(stand_in, Array):
            self.numbers[stand_in] = number
        return stand_in

    def pair(self, selected: Value, value: Value, levels: int) -> None:
        """Share the value out over a selection. Below `levels`, an array is replaced whole."""
        if levels <= 0:
            number = self.numbers.get(selected) if isinstance(selected, Array) else selected
            if number is not None:
                self._give(number, value)
                return
        part = as_array(selected)
        new = conform(value, part.shape)
        for each, given in zip(items(part), spread(new, part.size), strict=True):
            if isinstance(each, Array):
                self.pair(each, given, levels - 1)
            else:
                self._give(each, given)

    def _give(self, number: Any, value: Value) -> None:
        if number:
            holder = bisect_right(self.starts, number) - 1  # -1 for the whole array
            places, values = self.given.setdefault(holder, ([], []))
            places.append(number - self.starts[holder])
            values.append(value)

    def rebuilt(self, function: Function | None) -> Value:
        """The array with its new items, put together from the inside out."""
        changed: dict[int, tuple[list[int], list[Value]]] = {}
        array: Value = 0
        for holder in reversed(range(len(self.arrays))):
            array, number = self.arrays[holder]
            for source, modifier in ((changed, None), (self.given, function)):
                if holder in source:
                    places, values = source[holder]
                    array = modify(as_array(array), np.array(places), vector(values), modifier)
            if holder and (holder in changed or holder in self.given):
                outer = bisect_right(self.starts, number) - 1
                places, values = changed.setdefault(outer, ([], []))
                places.append(number - self.starts[outer])
                values.append(array)
        if isinstance(array, Array) and not array.shape and array.kind != "O":
            array = first(array)
        for value in self.given.get(_WHOLE, ([], []))[1]:
            array = assigned(value, function, array, False)
        return array
