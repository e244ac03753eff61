"""Stencil: f⌺g."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error, syntax_error
from miniapl.operators.operands import OfFunction, offer
from miniapl.operators.rank import each_cell, no_cells
from miniapl.primitives.layout import blank, fills, strided
from miniapl.runtime.arguments import integers
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.runtime.registry import operator
from miniapl.values.arrays import (
    Array,
    Data,
    Value,
    as_array,
    like,
    result,
    shape_of,
    vector,
)
from miniapl.values.functions import Function


class Span(NamedTuple):
    """How the windows lie along one axis."""

    size: int
    step: int
    length: int  # of the axis

    @property
    def before(self) -> int:
        """The number of fills that the first window starts with."""
        return (self.size - 1) // 2

    @property
    def windows(self) -> int:
        middles = self.length - (self.size % 2 == 0)
        return max(0, -(-middles // self.step))

    def padding(self) -> Data:
        """Each window's number of fills: positive before the data, negative after it."""
        starts = np.arange(self.windows) * min(self.step, self.length) - self.before
        return np.where(starts < 0, -starts, np.minimum(0, self.length - self.size - starts))


@operator("⌺", "Stencil", example="({+/⍵}⌺3)1 2 3 4", aliases="window neighbours", dyadic=True)
class Stencil(OfFunction):
    """Apply f to the window around each item; its left argument counts the padding."""

    def spans(self, w: Value) -> list[Span]:
        """The windows along each leading axis that the right operand covers."""
        if self.right is None or isinstance(self.right, Function):
            raise syntax_error("the right operand of ⌺ must be an array of window sizes")
        given, shape = integers(self.right, "the right operand of ⌺"), shape_of(w)
        if given.ndim > 2:
            raise rank_error(f"the right operand of ⌺ has rank {given.ndim}; the most is 2")
        rows = given.tolist() if given.ndim == 2 else [given.ravel().tolist()]
        if len(rows) not in (1, 2):
            raise length_error("the right operand of ⌺ needs a row of sizes and a row of steps")
        if len(rows[0]) > len(shape):
            raise length_error(f"⌺ has {len(rows[0])} window sizes for rank {len(shape)}")
        if any(each < 1 for row in rows for each in row):
            raise domain_error("the window sizes and steps of ⌺ must be positive")
        for size, length in zip(rows[0], shape, strict=False):
            if size > length + 1 > 1:
                raise domain_error(f"a window of {size} is too large for an axis of {length}")
        steps = rows[1] if len(rows) == 2 else [1] * len(rows[0])
        return [Span(*each) for each in zip(rows[0], steps, shape, strict=False)]

    def monad(self, w: Value) -> Value:
        spans = self.spans(w)
        if not spans:
            return result(self.left.dyad(vector([]), w))
        frame = tuple([span.windows for span in spans])
        if 0 in frame:
            shape = (*[span.size for span in spans], *shape_of(w)[len(spans) :])
            return no_cells(self.left, vector([0] * len(spans)), blank(as_array(w), shape), frame)
        found = offer(self, None, w)
        if found is not None:
            return found
        reserve(frame, BOXED_BYTES)
        view = window_view(as_array(w), spans)
        windows = [like(view, view.data[place]) for place in itertools.product(*map(range, frame))]
        paddings = list(itertools.product(*[span.padding().tolist() for span in spans]))
        lefts = {padding: vector(padding) for padding in set(paddings)}
        return each_cell(self.left, [lefts[padding] for padding in paddings], windows, frame)


def window_view(w: Array, spans: list[Span]) -> Array:
    """Every window, as a view of a padded copy. Its shape is the frame, then that of a window."""
    count = len(spans)
    reserve([span.size for span in spans], w.data.itemsize)
    shape = (*[span.length + 2 * span.before for span in spans], *w.shape[count:])
    padded = fills(w, shape)
    padded[tuple([slice(span.before, span.before + span.length) for span in spans])] = w.data
    frame, window = [span.windows for span in spans], [span.size for span in spans]
    strides = padded.strides
    steps = [min(span.step, span.length) * strides[axis] for axis, span in enumerate(spans)]
    view = strided(padded, (*frame, *window, *shape[count:]), (*steps, *strides))
    bounds = (min(w.bounds[0], 0), max(w.bounds[1], 0)) if w.bounds and w.kind == "i" else None
    return Array(view, bounds, w.proto, w.depth)
