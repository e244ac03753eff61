"""Reduce and n-wise reduce: f/ and f⌿.

`folds.py` has linear methods for scalar primitives on flat numbers. Other reductions by a scalar
primitive fold whole slices from the right. ⊣ ⊢ and , have direct methods. Anything else is offered
to the back ends, and then folded item by item. An n-wise reduction reduces a view of its windows,
unless it is pairwise, joins packed vectors, or has a method in `running.py`.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error, syntax_error
from miniapl.kernels.natively import natively
from miniapl.operators import folds
from miniapl.operators.operands import (
    FEWEST_OFFERED,
    RUN,
    OfFunction,
    Overtime,
    collect,
    glyph_of,
    is_worth_offering,
    offer,
    scalar_form,
)
from miniapl.operators.running import reduce_windows
from miniapl.primitives.layout import as_vector, resized, strided, to_last
from miniapl.primitives.select.take import drop
from miniapl.primitives.spans import MANY, packed_if_many, spans
from miniapl.primitives.structure.nest import split
from miniapl.runtime.arguments import axis_of, describe, integer
from miniapl.runtime.context import in_decimal, session, settings
from miniapl.runtime.dots import Qualified
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import FUNCTIONS, OPERATORS, Primitive, PrimitiveWithAxis, operator
from miniapl.values.arrays import (
    NO_RESULT,
    Array,
    Shape,
    Value,
    as_array,
    as_binary,
    common,
    empty,
    enclose,
    first,
    from_data,
    from_items,
    is_decimal,
    items,
    like,
    prototype,
    result,
    vector,
)
from miniapl.values.decimals import LARGEST, read_decimal
from miniapl.values.functions import Function, WithAxis
from miniapl.values.packed import Packed

_WIDE = 8  # cells or items, from which one array operation beats a loop
_KERNEL_ITEMS = 1 << 16  # from which a reduction is offered to native code


class AlongAxis(OfFunction):
    """What / ⌿ \\ and ⍀ derive."""

    def axis(self, rank: int, given: Value | None = None) -> int:
        """The axis that this works along, counted from 0."""
        if given is not None:
            return axis_of(given, rank or 1)
        return 0 if self.operator.name in "⌿⍀" else rank - 1

    def monad(self, w: Value, axis: Value | None = None) -> Value:
        raise NotImplementedError

    def dyad(self, a: Value, w: Value, axis: Value | None = None) -> Value:
        raise syntax_error(f"{self.title()} takes no left argument")

    def with_axis(self, axis: Value) -> Function:
        return AlongGivenAxis(self, axis)


class AlongGivenAxis(WithAxis):
    function: AlongAxis

    def monad(self, w: Value) -> Value:
        return self.function.monad(w, self.axis)

    def dyad(self, a: Value, w: Value) -> Value:
        return self.function.dyad(a, w, self.axis)


@operator("/", "Reduce", example="+/1 2 3 4", aliases="fold insert sum n-wise window slash")
class Reduce(AlongAxis):
    """Put f between the items of each row, or of each window of X items."""

    def monad(self, w: Value, axis: Value | None = None) -> Value:
        f = self.left
        if not isinstance(w, Array) or not w.shape:
            self.axis(0, axis)
            return w
        is_few = axis is None and 0 < len(w.listed or ()) < FEWEST_OFFERED
        if is_few and f.source is not None and session().accelerate != "force":
            return fold_items(f, w, 0)
        along = 0 if axis is None and len(w.shape) == 1 else self.axis(len(w.shape), axis)
        if len(w.shape) > 1 and axis is None and _is_for_kernel(f, w):
            found = natively(self, [w], w.size, lambda: reduce_directly(f, w, along))
        else:
            found = reduce_directly(f, w, along)
        if found is None and axis is None:
            found = offer(self, None, w)
        return fold_items(f, w, along) if found is None else found

    def dyad(self, a: Value, w: Value, axis: Value | None = None) -> Value:
        if axis is None and type(a) is int and a > 2 and _is_for_kernel(self.left, w):
            return natively(self, [w, a], as_array(w).size, lambda: self._in_windows(a, w, axis))
        return self._in_windows(a, w, axis)

    def _in_windows(self, a: Value, w: Value, axis: Value | None) -> Value:
        f = self.left
        array = as_vector(w)
        along = self.axis(len(array.shape), axis)
        size = window_size(a, array.shape[along])
        found = _windows_directly(f, array, along, size)
        if found is not None:
            return found
        view = windows(array, along, size)
        found = reduce_directly(f, view, len(array.shape))
        if found is None and axis is None:
            found = offer(self, a, w)
        return fold_items(f, view, len(array.shape)) if found is None else found


operator("⌿", "Reduce first", example="+⌿2 3⍴1 2 3 4 5 6", aliases="fold columns n-wise")(Reduce)


def _is_for_kernel(f: Function, w: Value) -> bool:
    is_large = type(w) is Array and is_worth_offering(w.data.size, _KERNEL_ITEMS)
    return is_large and scalar_form(f, 2) is not None


def window_size(a: Value, length: int) -> int:
    """The left argument of an n-wise reduction. A negative size reverses each window."""
    if isinstance(a, Array) and len(a.shape) > 1 and a.size != 1:
        raise rank_error("the window size must be a scalar or a one-item vector")
    size = integer(a, "the window size")
    if abs(size) > length + 1:
        raise length_error(f"a window of {abs(size)} is too long for {describe((length,))}")
    return size


def windows(w: Array, axis: int, size: int) -> Array:
    """A view with the windows along `axis`, and the items of each along a new last axis."""
    width, strides = abs(size), w.data.strides
    shape = (*resized(w.shape, axis, w.shape[axis] + 1 - width), width)
    view = strided(w.data, shape, (*strides, strides[axis]))
    return Array(view[..., ::-1] if size < 0 else view, w.bounds, None, w.depth)


def _windows_directly(f: Function, w: Array, axis: int, size: int) -> Value | None:
    if type(f) is Qualified:
        return f.at_home(_windows_directly, w, axis, size)
    width = abs(size)
    count = w.shape[axis] + 1 - width
    shape = resized(w.shape, axis, count)
    if 0 in shape:
        return empty(shape, prototype(w))
    if width < 2:
        return w if width else identities(f, prototype(w), shape)
    if width == 2 and scalar_form(f, 2):
        early, late = section(w, axis, slice(count)), section(w, axis, slice(1, None))
        return f.dyad(early, late) if size > 0 else f.dyad(late, early)
    if size > 0 and glyph_of(f) == "," and len(shape) == 1 and (pieces := packed_if_many(w)):
        starts = pieces.offsets[:count]
        return spans(pieces, starts, pieces.offsets[width:] - starts)
    if width == 2 and glyph_of(f) in ("≡", "≢") and len(shape) == 1 and w.size >= MANY:
        early, late = drop(-1, words := packed_if_many(w) or w), drop(1, words)
        return OPERATORS["¨"].derive(f).dyad(early, late)
    found = reduce_windows(glyph_of(f), w, axis, width)
    if found is None and glyph_of(f) not in ("+", "⊣", "⊢"):
        reserve((math.prod(shape), width), w.data.itemsize)
    return found


def section(w: Array, axis: int, where: int | slice) -> Value:
    """The part of an array at one position, or a run of positions, along an axis."""
    return like(w, w.data[(slice(None),) * axis + (where, ...)])


def reduce_directly(f: Function, w: Array, axis: int) -> Value | None:
    """The reduction, if it needs no call of f for each item."""
    length, glyph = w.shape[axis], glyph_of(f)
    if len(w.shape) == 1 and length and glyph:
        total = folds.reduce_vector(glyph, w)
        if total is not None:
            return total
    if 0 in w.shape:
        shape = w.shape[:axis] + w.shape[axis + 1 :]
        if 0 not in shape:
            return identities(f, prototype(w), shape)
        if not length:
            _identity(f, prototype(w))  # Dyalog asks for one even where none is used
        return empty(shape, prototype(w))
    if length == 1 or glyph in ("⊣", "⊢"):
        return section(w, axis, -1 if glyph == "⊢" else 0)
    if w.kind in "bifc" and (found := folds.reduce_flat(glyph, w, axis)) is not None:
        return found
    if glyph in (",", "⍪"):
        return _join_rows(w, axis)
    if not scalar_form(f, 2):
        return f.at_home(reduce_directly, w, axis) if type(f) is Qualified else None
    if isinstance(w, Packed):
        return folds.reduce_across(glyph, w)
    may_be_binary = w.kind == "O" and not in_decimal()
    found = folds.reduce_flat(glyph, as_binary(w), axis) if may_be_binary else None
    if found is None and glyph in ("+", "×") and (w.kind in "bifc" or is_decimal(w)):
        # From the left, as floats are.
        if w.kind == "c":
            slices = [section(w, axis, position) for position in range(length)]
            return functools.reduce(f.dyad, slices)
        totals = [functools.reduce(f.dyad, row) for row in rows_of(w, axis)]
        return from_items(totals, w.shape[:axis] + w.shape[axis + 1 :])
    if found is not None or w.size < _WIDE * length:
        return found
    found = section(w, axis, -1)
    for position in range(length - 2, -1, -1):
        found = f.dyad(section(w, axis, position), found)
    return found


def rows_of(w: Array, axis: int) -> list[list[Value]]:
    """The items of each vector along an axis of a non-empty array."""
    if len(w.shape) == 1:
        return [items(w)]
    listed, length = items(Array(to_last(w.data, axis))), w.shape[axis]
    return [listed[start : start + length] for start in range(0, len(listed), length)]


def fold_items(f: Function, w: Array, axis: int) -> Value:
    """The reduction of a non-empty array, by the definition."""
    results = []
    for row in rows_of(w, axis):
        held = [row.pop()]  # so that the operand may be the total's only holder
        if len(row) > RUN:
            _fold_most(f, row, held)
        for each in reversed(row):
            if held[0] is NO_RESULT:
                result(held[0])  # which raises the error
            held.append(f.dyad(each, held.pop()))
        results += held
    return collect(results, w.shape[:axis] + w.shape[axis + 1 :])


def _fold_most(f: Function, row: list[Value], held: list[Value]) -> None:
    """Take items from the end of the row into the total that is held, with an eye on the clock."""
    clock = Overtime()
    while len(row) > RUN:
        for each in reversed(row[-RUN:]):
            if held[0] is NO_RESULT:
                result(held[0])
            held.append(f.dyad(each, held.pop()))
        del row[-RUN:]
        if clock.is_due():
            rest = clock.offer(OPERATORS["/"].derive(f), None, vector([*row, result(held[0])]))
            if rest is not None:
                row[:], held[0] = [], first(rest)


def _join_rows(w: Array, axis: int) -> Value | None:
    """,/ of scalars and vectors, which copies each item once."""
    if w.kind != "O":
        return split(w, settings().io + axis)
    if len(w.shape) == 1 and (pieces := packed_if_many(w)):
        return enclose(pieces.flat)
    results = []
    for row in rows_of(w, axis):
        joined = _join([as_vector(each) for each in row])
        if joined is None:
            return None
        results.append(joined)
    return from_items(results, w.shape[:axis] + w.shape[axis + 1 :])


def _join(pieces: list[Array]) -> Value | None:
    filled = [piece for piece in pieces if piece.shape != (0,)]
    if not filled or max([len(piece.shape) for piece in filled]) > 1:
        return None
    reserve((sum([piece.shape[0] for piece in filled]),), filled[0].data.itemsize)
    return from_data(np.concatenate(common(filled)))


def identities(f: Function, proto: Value, shape: Shape) -> Value:
    """The result of reducing nothing, for an argument with this prototype."""
    reserve(shape)
    one = as_array(enclose(_identity(f, proto)))
    return like(one, np.broadcast_to(one.data, shape).copy())


def _identity(f: Function, proto: Value) -> Value:
    if isinstance(f, Qualified):
        return f.at_home(_identity, proto)
    if isinstance(f, PrimitiveWithAxis) and f.function.name in ",⍪":
        return FUNCTIONS["/"].with_axis(f.axis).dyad(0, proto)
    form = f.forms.get(2) if isinstance(f, Primitive) else None
    if form is None or form.identity is None:
        raise domain_error(f"{f.title()} has no identity element, so it cannot reduce no items")
    if type(form.identity) is float and in_decimal():  # that of ⌈ or ⌊, at the end of the range
        return _filled(proto, read_decimal("-" * (form.identity < 0) + LARGEST))
    return form.identity(proto) if callable(form.identity) else _filled(proto, form.identity)


def _filled(proto: Value, element: Value) -> Value:
    """The prototype, with the element in place of each simple scalar."""
    if not isinstance(proto, Array):
        return element
    if 0 in proto.shape:
        return empty(proto.shape)
    return from_items([_filled(each, element) for each in items(proto)], proto.shape)
