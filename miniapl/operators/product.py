"""Outer and inner product: ∘.g and f.g.

On flat arrays, an outer product by a scalar primitive broadcasts, and compares many floats by
their ranks. +.× of integers, and the Boolean products that count matches, go through BLAS in floats
that are wide enough to be exact. Inexact ones do so only when large, as BLAS rounds in its own way.
Other pairs of scalar primitives work on blocks that fit the cache. Anything else is offered to
the back ends, and then looped. Large products are also offered to native code.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TypeGuard

import numpy as np

from miniapl.errors import length_error
from miniapl.kernels.blas import matrix_product
from miniapl.kernels.natively import LARGE, natively
from miniapl.operators.folds import sum_floats
from miniapl.operators.operands import (
    CELL_BYTES,
    FEWEST_OFFERED,
    OfFunction,
    OfFunctions,
    call_each,
    collect,
    glyph_of,
    is_flat,
    is_worth_offering,
    no_items,
    offer,
    on_fills,
    scalar_form,
)
from miniapl.operators.reduce import fold_items, identities, reduce_directly, rows_of
from miniapl.primitives.scalar.cases import magnitude_of
from miniapl.primitives.scalar.comparison import equal_data
from miniapl.primitives.select.replicate import mask_of
from miniapl.primitives.structure.catenate import concatenated
from miniapl.primitives.structure.nest import split
from miniapl.runtime.arguments import describe
from miniapl.runtime.context import in_decimal, session
from miniapl.runtime.dots import Qualified
from miniapl.runtime.limits import MAX_RANK, reserve, reserve_numbers
from miniapl.runtime.registry import FUNCTIONS, Form, operator
from miniapl.values.arrays import (
    Array,
    Data,
    Shape,
    Value,
    as_array,
    bounds_of,
    empty,
    first,
    from_data,
    items,
    result,
    shape_of,
    tight_bounds,
    type_of,
    vector,
)
from miniapl.values.functions import Function, Operand, Operator
from miniapl.values.numbers import INT64, MAX_INT, int_type

_COMPARISONS = frozenset("<≤=≥>≠")
_GIVES_BOOLEANS = _COMPARISONS | {"⍲", "⍱"}
_ON_BITS = _GIVES_BOOLEANS | set("∧∨×⌊⌈")  # which give Booleans for Booleans
_WIDE = 100  # items on each side, from which sorting them costs less than comparing every pair
_MOST_SMALL = 1 << 13  # calls of g in an inner product
_BLOCK_BYTES = 1 << 19
MOST_IN_ORDER = 1 << 15  # multiplications in a +.× that is summed as +/ would sum it
_EXACT_IN_FLOAT32 = 2**24


@operator("∘.", "Outer product", example="1 2 3∘.×1 2 3", aliases="table jot dot")
class Outer(OfFunction):
    """Apply the operand to every pairing of a left item with a right item."""

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        OfFunction.__init__(self, operator, left)
        self.may_be_shy = self.left.may_be_shy

    def dyad(self, a: Value, w: Value) -> Value:
        f = self.left
        left, right = shape_of(a), shape_of(w)
        shape, form = left + right, scalar_form(f, 2)
        if form and not (left and right):
            return f.dyad(a, w)
        if form and is_flat(a) and is_flat(w):
            reserve(shape, 1 if form.glyph in _GIVES_BOOLEANS else 8)
            if not is_worth_offering(size := math.prod(shape), 4 * LARGE):
                return _table(form, a, w)
            return natively(self, [w, a], size, functools.partial(_table, form, a, w))
        if _is_visiting(f):
            return f.at_home(lambda own: Outer(self.operator, own).dyad(a, w))
        reserve(shape)
        if 0 in shape:
            return no_items(f, first(a), first(w), shape)
        found = _pairs(as_array(a), as_array(w)) if glyph_of(f) == "," else None
        is_many = math.prod(shape) >= FEWEST_OFFERED or session().accelerate == "force"
        if found is None and is_many:
            session().shy = False
            found = offer(self, a, w)
        if found is not None:
            return found
        reserve(shape, CELL_BYTES)
        lefts, rights = items(a), items(w)
        return call_each(f, [x for x in lefts for _ in rights], rights * len(lefts), shape)


@operator(".", "Inner product", example="1 2 3+.×4 5 6", aliases="dot matrix multiply", dyadic=True)
class Inner(OfFunctions):
    """Pair each row with each column: apply g to their items, and reduce by f."""

    def dyad(self, a: Value, w: Value) -> Value:
        f, g = self.left, self.right
        if _is_visiting(f) and _is_visiting(g) and f.space is g.space:
            return f.at_home(lambda own: Inner(self.operator, own, g.function).dyad(a, w))
        is_dot = f is FUNCTIONS["+"] and g is FUNCTIONS["×"]
        if is_flat(a) and is_flat(w) and (found := _small_product(f, g, a, w, is_dot)) is not None:
            return found
        left, right = shape_of(a), shape_of(w)
        shape, length = left[:-1] + right[1:], inner_length(left, right)
        form, kinds = scalar_form(g, 2), (getattr(a, "kind", ""), getattr(w, "kind", ""))
        for_blas = is_dot and length > MOST_IN_ORDER and "f" in kinds
        if form and not shape and length > 1 and not for_blas:
            return _reduced(f, as_array(g.dyad(a, w)), 0)
        reserve(shape)
        if 0 in shape or not length:
            proto = type_of(result(on_fills(g, first(a), first(w))))
            return empty(shape, proto) if 0 in shape else identities(f, proto, shape)
        rows, columns = as_matrices(a, w, length)
        if form and form.flat and scalar_form(f, 2) and is_flat(rows) and is_flat(columns):
            table = self._of_flat(form.flat, rows, columns)
            return from_data(table.data.reshape(shape), table.bounds)
        found = offer(self, a, w)
        if found is not None:
            return found
        reserve_numbers(shape)
        apply, results, listed = g.dyad, [], rows_of(columns, 0)
        for row in rows_of(rows, 1):
            for column in listed:
                terms = vector([apply(x, y) for x, y in zip(row, column, strict=True)])
                results.append(first(_reduced(f, terms, 0)))
        return collect(results, shape)

    def _of_flat(self, g: Callable[..., Array], rows: Array, columns: Array) -> Array:
        glyphs, steps = glyph_of(self.left) + glyph_of(self.right), rows.size * columns.shape[1]

        def plain() -> Array:
            if found := _by_blas(glyphs, rows, columns):
                return found
            if "f" in (rows.kind, columns.kind):
                reserve_numbers((rows.shape[0], columns.shape[1]))
            return _by_blocks(self.left, g, rows, columns)

        if not is_worth_offering(steps, LARGE):
            return plain()
        if glyphs[0] in "+∨∧≠" and glyphs[1] in _ON_BITS and columns.shape[1] >= FEWEST_OFFERED:
            x = mask_of(rows)
            if x is not None and (y := mask_of(columns)) is not None:
                return natively(f"product {' '.join(glyphs)}", [x, y], steps // 16 + 1, plain)
        return plain() if glyphs == "+×" else natively(self, [columns, rows], steps, plain)


def _is_visiting(f: Function) -> TypeGuard[Qualified]:
    """Whether it is a bare primitive from another namespace."""
    return type(f) is Qualified and bool(glyph_of(f.function))


def _table(form: Form, x: Array, y: Array) -> Value:
    assert form.flat is not None
    if form.glyph in _COMPARISONS and x.kind == y.kind == "f" and min(x.size, y.size) > _WIDE:
        x, y = _ranked(x, y)
    table = form.flat(Array(x.data.reshape(x.shape + (1,) * len(y.shape)), x.bounds), y)
    return from_data(table.data, table.bounds) if table.kind in "Oc" else table


def _ranked(a: Array, w: Array) -> tuple[Array, Array]:
    """Integers that compare as these floats do, unless two of them are equal only within ⎕CT."""
    values, ranks = np.unique(np.concatenate((a.data, w.data), axis=None), return_inverse=True)
    if equal_data(values[:-1], values[1:]).any():
        return a, w
    ranks = ranks.astype(int_type(0, len(values)))
    return Array(ranks[: a.size].reshape(a.shape)), Array(ranks[a.size :].reshape(w.shape))


def _pairs(a: Array, w: Array) -> Value | None:
    """a∘.,w for simple arrays of one kind. For others, this only checks that it would fit."""
    shape = a.shape + w.shape
    if a.kind != w.kind or a.kind == "O" or not 0 < len(shape) < MAX_RANK:
        reserve((_inner_size(a) * w.size + _inner_size(w) * a.size,), 1)
        return None
    reserve(shape, 16)
    table = np.empty((*shape, 2), np.result_type(a.data, w.data))
    table[..., 0] = a.data.reshape(a.shape + (1,) * len(w.shape))
    table[..., 1] = w.data
    return split(Array(table))


def _inner_size(array: Array) -> int:
    return sum([math.prod(shape_of(each)) for each in items(array)]) if array.kind == "O" else 0


def inner_length(left: Shape, right: Shape) -> int:
    """The length of the axis that an inner product reduces. A single item fits any length."""
    if math.prod(left) == 1:
        return right[0] if right else 1
    if math.prod(right) == 1 or left[-1] == right[0]:
        return left[-1]
    raise length_error(
        f"rows on the left have {describe(left[-1:])}, columns on the right have {right[0]}"
    )


def as_matrices(a: Value, w: Value, length: int) -> tuple[Array, Array]:
    """The non-empty arguments of an inner product, as rows and as columns of this length."""
    x, y = as_array(a), as_array(w)
    if x.size > 1:
        rows = x.data.reshape(-1, length)
    else:
        rows = np.broadcast_to(x.data.ravel(), (1, length))
    if y.size > 1:
        columns = y.data.reshape(length, -1)
    else:
        columns = np.broadcast_to(y.data.ravel(), (length, 1))
    return Array(rows, x.bounds, None, x.depth), Array(columns, y.bounds, None, y.depth)


def _reduced(f: Function, terms: Array, axis: int) -> Value:
    found = reduce_directly(f, terms, axis)
    return fold_items(f, terms, axis) if found is None else found


def _by_blas(glyphs: str, rows: Array, columns: Array) -> Array | None:
    if "u" in (rows.kind, columns.kind):
        return None
    if glyphs == "+×":
        whole = _whole_product(rows, columns)
        return whole if whole or in_decimal() else _inexact_product(rows, columns)
    if glyphs not in ("∨∧", "+∧", "≠∧", "∧∨") or rows.shape[1] == 1:
        return None
    x, y = mask_of(rows), mask_of(columns)
    if x is None or y is None:
        return None
    if glyphs in ("+∧", "≠∧"):
        counts = _whole_product(Array(x), Array(y))
        return Array(counts.data & 1 == 1) if counts and glyphs == "≠∧" else counts
    if glyphs == "∧∨":
        return Array(_multiply(~x, ~y, np.float32) == 0)
    return Array(_multiply(x, y, np.float32) > 0)


def _small_product(f: Function, g: Function, a: Array, w: Array, is_dot: bool) -> Value | None:
    """Of vectors and matrices that are too small for BLAS, or blocks, to repay setting up."""
    x, y = a.data, w.data
    if x.ndim > 2 or y.ndim > 2 or x.shape[-1] != (length := len(y)):
        return None
    if is_worth_offering(x.size * y.size // length, _MOST_SMALL):
        return None
    if is_dot and a.kind in "bi" and w.kind in "bi":
        if (reach := magnitude_of(a) * magnitude_of(w) * length) > MAX_INT:
            return None
        totals = x.astype(INT64, copy=False).dot(y)
        return Array(totals, (-reach, reach)) if totals.ndim else int(totals)
    if a.kind == "b" == w.kind and f is FUNCTIONS["∨"] and g is FUNCTIONS["∧"]:
        return from_data(x.dot(y))
    if "c" in (a.kind, w.kind):
        return None
    rows, axis = x[..., None] if y.ndim == 2 else x, x.ndim - 1
    if is_dot and a.kind != "u" != w.kind and not in_decimal():
        return from_data(sum_floats(rows * y, axis))
    form = scalar_form(g, 2)
    if form and form.flat and scalar_form(f, 2):
        return _reduced(f, form.flat(Array(rows, a.bounds), w), axis)
    return None


def _whole_product(rows: Array, columns: Array) -> Array | None:
    """The product of integers, if no sum can round."""
    if rows.kind not in "bi" or columns.kind not in "bi":
        return None
    for measure in (bounds_of, tight_bounds):
        corners = [0] + [x * y for x in measure(rows) for y in measure(columns)]
        low, high = min(corners) * rows.shape[1], max(corners) * rows.shape[1]
        largest = max(-low, high)
        if largest <= MAX_INT:
            floats = np.float32 if largest <= _EXACT_IN_FLOAT32 else np.float64
            exact = _multiply(rows.data, columns.data, floats)
            return Array(exact.astype(int_type(low, high)), (low, high))
    return None


def _inexact_product(rows: Array, columns: Array) -> Array | None:
    """None if BLAS overflows, which a sum from the left may not."""
    floats = np.complex128 if "c" in (rows.kind, columns.kind) else np.float64
    if rows.size * columns.shape[1] <= MOST_IN_ORDER:
        terms = np.multiply(rows.data[:, :, None], columns.data, dtype=floats)
        return Array(sum_floats(terms, 1))
    table = _multiply(rows.data, columns.data, floats)
    return Array(table) if np.isfinite(table).all() else None


def _multiply(x: Data, y: Data, floats: type[np.inexact]) -> Data:
    # One layout means one order of addition.
    return matrix_product(np.ascontiguousarray(x, floats), np.ascontiguousarray(y, floats))


def _by_blocks(f: Function, g: Callable[..., Array], rows: Array, columns: Array) -> Array:
    (height, length), width = rows.shape, columns.shape[1]
    room = _BLOCK_BYTES // (length * max(rows.data.itemsize, columns.data.itemsize))
    across = min(width, max(room, 1 if length > 4096 else 256))
    down = max(1, room // across)
    x_bounds = bounds_of(rows) if rows.kind == "i" else None
    y_bounds = bounds_of(columns) if columns.kind == "i" else None
    strips = []
    for left in range(0, width, across):
        y = Array(np.ascontiguousarray(columns.data[:, left : left + across]), y_bounds)
        blocks = []
        for top in range(0, height, down):
            terms = g(Array(rows.data[top : top + down, :, None], x_bounds), y)
            blocks.append(as_array(_reduced(f, terms, 1)))
        strips.append(concatenated(blocks))
    return strips[0] if len(strips) == 1 else concatenated(strips, 1)
