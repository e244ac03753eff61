"""Rank: f⍤k.

Scalar primitives, and reductions and scans by them, run once on the whole array. Anything else is
offered to the back ends, and then called for each cell.
"""

from __future__ import annotations

import functools
import math

from miniapl.errors import length_error, rank_error
from miniapl.operators.compose import Atop
from miniapl.operators.operands import CELL_BYTES, OfFunction, is_flat, offer, on_fills, scalar_form
from miniapl.operators.reduce import AlongAxis
from miniapl.primitives.layout import blank
from miniapl.primitives.structure.nest import assemble, cells
from miniapl.runtime.arguments import describe, integer_list
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import operator
from miniapl.values.arrays import (
    Array,
    Shape,
    Value,
    as_array,
    constant,
    empty,
    from_data,
    prototype,
    result,
    shape_of,
)
from miniapl.values.functions import Function, Operand, Operator


@operator("⍤", "Rank", example="(⌽⍤1)2 3⍴'abcdef'", aliases="atop cells", dyadic=True)
class Rank(OfFunction):
    """Apply f to the cells of a given rank; with a function g, apply f to the result of g."""

    right: Value

    def __new__(cls, operator: Operator, left: Operand, right: Operand | None = None) -> Function:  # type: ignore[misc]
        return Atop(operator, left, right) if isinstance(right, Function) else object.__new__(cls)

    @functools.cached_property
    def asked(self) -> list[int]:
        """The monadic, left and right ranks, as the operand gives them."""
        given = integer_list(self.right, "the right operand of ⍤")
        if not 1 <= len(given) <= 3:
            raise length_error(f"⍤ takes one to three ranks, not {len(given)}")
        return (given * 3)[-3:]

    def ranks(self, a: Value | None, w: Value) -> tuple[int, int]:
        """The ranks of the left and right cells. The left is 0 if there is no left argument."""
        alone, left, right = self.asked
        if a is None:
            return 0, _cell_rank(alone, shape_of(w))
        return _cell_rank(left, shape_of(a)), _cell_rank(right, shape_of(w))

    def monad(self, w: Value) -> Value:
        f, rank = self.left, self.ranks(None, w)[1]
        frame = frame_of(w, rank)
        if not frame or scalar_form(f, 1):
            return result(f.monad(w))
        if 0 in frame:
            return no_cells(f, None, fill_cell(w, rank), frame)
        if rank and isinstance(f, AlongAxis) and scalar_form(f.left, 2):
            return f.monad(w, settings().io + len(frame) + f.axis(rank))
        found = offer(self, None, w)
        if found is not None:
            return found
        return each_cell(f, None, cells(w, rank), frame)

    def dyad(self, a: Value, w: Value) -> Value:
        if (found := _broadcast(self, a, w)) is not None:
            return found
        f, (left_rank, right_rank) = self.left, self.ranks(a, w)
        left_frame, right_frame = frame_of(a, left_rank), frame_of(w, right_rank)
        frame = common_frame(left_frame, right_frame)
        if not frame:
            return result(f.dyad(a, w))
        if 0 in frame:
            left = fill_cell(a, left_rank) if left_frame else a
            return no_cells(f, left, fill_cell(w, right_rank) if right_frame else w, frame)
        found = offer(self, a, w)
        if found is not None:
            return found
        reserve(frame, CELL_BYTES)
        lefts = cells(a, left_rank) if left_frame else [a] * math.prod(frame)
        rights = cells(w, right_rank) if right_frame else [w] * math.prod(frame)
        return each_cell(f, lefts, rights, frame)


def each_cell(f: Function, lefts: list[Value] | None, rights: list[Value], frame: Shape) -> Value:
    """Call f for each position in a non-empty frame, and mix the results."""
    monad, dyad = f.monad, f.dyad
    head = result(monad(rights[0]) if lefts is None else dyad(lefts[0], rights[0]))
    reserve(frame + shape_of(head), 1)  # now, before the other results have filled the memory
    if lefts is None:
        rest = [result(monad(w)) for w in rights[1:]]
    else:
        rest = [result(dyad(a, w)) for a, w in zip(lefts[1:], rights[1:], strict=True)]
    return assemble([head, *rest], frame)


def _cell_rank(asked: int, shape: Shape) -> int:
    rank = len(shape)
    return max(rank + asked, 0) if asked < 0 else asked if asked < rank else rank


def frame_of(value: Value, cell_rank: int) -> Shape:
    shape = shape_of(value)
    return shape[: len(shape) - cell_rank]


def common_frame(left: Shape, right: Shape) -> Shape:
    if left and right and left != right:
        error = length_error if len(left) == len(right) else rank_error
        raise error(f"the left frame has {describe(left)}, the right has {describe(right)}")
    return left or right


def fill_cell(value: Value, rank: int) -> Value:
    """What stands in for a cell of an array that has none."""
    shape = shape_of(value)
    return blank(as_array(value), shape[len(shape) - rank :])


def no_cells(f: Function, a: Value | None, w: Value, frame: Shape) -> Value:
    """The result for an empty frame: its cells are shaped like the operand's result on fills."""
    cell = result(on_fills(f, a, w))
    reserve(frame + shape_of(cell))
    return empty(frame + shape_of(cell), prototype(cell))


def _broadcast(derived: Rank, a: Value, w: Value) -> Value | None:
    """A scalar primitive under one ⍤ or several, between flat arrays whose axes NumPy can pair."""
    x, y = constant(a), constant(w)
    if not (is_flat(x) and is_flat(y)):
        return None
    f: Function = derived
    x_cell, y_cell = x.shape, y.shape
    x_shape: Shape = ()
    y_shape: Shape = ()
    shape: Shape = ()
    while isinstance(f, Rank):
        _, left, right = f.asked
        x_cut = len(x_cell) - _cell_rank(left, x_cell)
        y_cut = len(y_cell) - _cell_rank(right, y_cell)
        x_frame, y_frame = x_cell[:x_cut], y_cell[:y_cut]
        if x_frame and y_frame and x_frame != y_frame:
            return None
        x_shape, y_shape = x_shape + (x_frame or (1,) * y_cut), y_shape + (y_frame or (1,) * x_cut)
        f, x_cell, y_cell = f.left, x_cell[x_cut:], y_cell[y_cut:]
        shape += x_frame or y_frame
    form = scalar_form(f, 2)
    if not (form and form.flat and shape) or (x_cell and y_cell and x_cell != y_cell):
        return None
    reserve(shape + (x_cell or y_cell))
    if x.shape:
        x = Array(x.data.reshape(x_shape + (x_cell or (1,) * len(y_cell))), x.bounds)
    if y.shape:
        y = Array(y.data.reshape(y_shape + (y_cell or (1,) * len(x_cell))), y.bounds)
    found = form.flat(x, y)
    return from_data(found.data, found.bounds) if found.kind in "Oc" else found
