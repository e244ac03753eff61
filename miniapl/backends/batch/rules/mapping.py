"""Rules for ¨ ⍤ ⌺ and ∘. inside a batch: every item or cell of every lane becomes a lane.

The new lanes are ordered by item and then by outer lane, as the items of a `Dense` are stored.
Those of a `Ragged` keep their own order.
"""

from __future__ import annotations

import math

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Loose,
    Ragged,
    cut,
    is_dense,
    is_scalar,
    kind_of,
    lane_shape,
    taken,
    values_of,
)
from miniapl.backends.batch.budget import check_width
from miniapl.backends.batch.calls import apply, rule
from miniapl.backends.batch.joining import join
from miniapl.backends.batch.lanes import Held, InnerLanes, Lanes
from miniapl.backends.batch.packing import (
    disclosed,
    enclosed,
    items_of,
    nested,
    parts_of,
    spread,
    tight,
)
from miniapl.backends.batch.rules.pervasive import joint_shape
from miniapl.backends.batch.rules.structural import arranged, numbered
from miniapl.operators.each import Each
from miniapl.operators.operands import scalar_form
from miniapl.operators.product import Outer
from miniapl.operators.rank import Rank, common_frame
from miniapl.operators.stencil import Stencil, window_view
from miniapl.runtime.registry import Primitive
from miniapl.values.arrays import Array, Shape, as_array
from miniapl.values.functions import Derived, Function

_WIDE = 128  # items in a lane


def _repeated(lanes: Lanes, times: int) -> InnerLanes:
    check_width(times, lanes.count)

    def carry(batch: Batch) -> Batch:
        if isinstance(batch, Dense) and not batch.shape:
            return batch.holding(np.tile(batch.array.data, times))
        return batch.take(np.tile(np.arange(lanes.count), times))

    return InnerLanes(times * lanes.count, lanes, carry)


@rule(monadic="op¨", dyadic="op¨")
def _each(lanes: Lanes, derived: Each, a: Lifted | None, w: Lifted) -> Lifted | None:
    width = max(math.prod(lane_shape(side) or ()) for side in (w, w if a is None else a))
    f = derived.left
    if isinstance(f, Primitive) and width >= _WIDE and not scalar_form(f, 1 if a is None else 2):
        return None  # ¨ has its own ways with a primitive, which suit so many items better
    return each(lanes, f, a, w)


def each(lanes: Lanes, f: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    if is_scalar(w) and (a is None or is_scalar(a)):
        return enclosed(apply(lanes, f, a, w))
    if scalar_form(f, 1 if a is None else 2):
        return apply(lanes, f, a, w)
    if isinstance(a, (Ragged, Listed)) or isinstance(w, (Ragged, Listed)):
        return _each_of_vectors(lanes, f, a, w)
    shape = lane_shape(w) if a is None else joint_shape(a, w)
    if shape is None or 0 in shape:
        return None
    inner = _repeated(lanes, math.prod(shape))
    left = None if a is None else _items(a, inner)
    return regrouped(apply(inner, f, left, _items(w, inner)), shape, lanes.count)


def _items(value: Lifted, inner: InnerLanes) -> Lifted:
    """The items of a value that has one shape, in the inner lanes."""
    count = inner.outer.count
    if math.prod(lane_shape(value) or ()) == 1:
        return _carried(disclosed(value), inner)
    if isinstance(value, Dense):
        return value.holding(value.array.data.reshape(-1))
    if isinstance(value, Array):
        return taken(tight(items_of(value)), np.repeat(np.arange(value.size), count))
    return join([(tight(part), count) for part in parts_of(value)])


def _carried(value: Lifted, inner: InnerLanes) -> Lifted:
    return inner.carry(value) if isinstance(value, Batch) else value


def regrouped(results: Lifted, shape: Shape, count: int) -> Lifted:
    """The results of the inner lanes, as the items of an array for each outer lane."""
    results = tight(results)
    if isinstance(results, Dense) and not results.shape:
        return results.holding(results.array.data.reshape(*shape, count))
    starts = range(0, math.prod(shape) * count, count)
    return nested(shape, [cut(results, start, start + count) for start in starts], count)


def _each_of_vectors(lanes: Lanes, f: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    """¨ on vectors whose lengths differ from lane to lane, perhaps with a scalar."""
    sides = [side for side in (a, w) if side is not None and lane_shape(side) != ()]
    outlines = [side.places if isinstance(side, Listed) else side for side in sides]
    vectors, other = outlines[0], outlines[-1]
    if not (isinstance(vectors, Ragged) and isinstance(other, Ragged)):
        return None
    if vectors.has_empties or not np.array_equal(vectors.lengths, other.lengths):
        return None
    outer = np.arange(lanes.count)
    inner = InnerLanes(vectors.size, lanes, lambda b: b.take(np.repeat(outer, vectors.lengths)))

    def items(side: Lifted) -> Lifted:
        if isinstance(side, Listed):
            return side.items()
        return Dense(side.flat) if isinstance(side, Ragged) else _carried(disclosed(side), inner)

    results = tight(apply(inner, f, None if a is None else items(a), items(w)))
    if is_scalar(results) and kind_of(results) != "c":
        return vectors.with_items(spread(results, inner.count).array)
    pool = results if isinstance(results, Batch) else Loose(values_of(results, inner.count))
    return Listed.in_order(pool, vectors.lengths)


def stretched(value: Lifted, places: Shape, shape: Shape, count: int) -> Lifted | None:
    """The items of a value, laid out with the shape `places` and then broadcast to `shape`."""
    check_width(math.prod(shape), count)
    plan = as_array(numbered(places))
    return arranged(Array(np.broadcast_to(plan.data, shape)), value, count)


@rule(dyadic="op∘.")
def _outer(lanes: Lanes, derived: Outer, a: Lifted, w: Lifted) -> Lifted | None:
    left, right = lane_shape(a), lane_shape(w)
    if left == () or right == ():
        return each(lanes, derived.left, a, w)
    if left is None or right is None or 0 in left + right:
        return None
    x = stretched(a, left + (1,) * len(right), left + right, lanes.count)
    y = stretched(w, right, left + right, lanes.count)
    return None if x is None or y is None else each(lanes, derived.left, x, y)


@rule(monadic="op⍤", dyadic="op⍤")
def _rank(lanes: Lanes, derived: Derived, a: Lifted | None, w: Lifted) -> Lifted | None:
    if not isinstance(derived, Rank) or isinstance(derived.right, Held):
        return None
    if not is_dense(w) or not (a is None or is_dense(a)):
        return None
    left, right = () if a is None else lane_shape(a) or (), lane_shape(w) or ()
    left_rank, right_rank = derived.ranks(None if a is None else numbered(left), numbered(right))
    frame = common_frame(left[: len(left) - left_rank], right[: len(right) - right_rank])
    if not frame:
        return apply(lanes, derived.left, a, w)
    inner = _repeated(lanes, math.prod(frame))
    x = None if a is None else _cells(a, left_rank, inner)
    return _in_frame(apply(inner, derived.left, x, _cells(w, right_rank, inner)), frame, inner)


@rule(monadic="op⌺")
def _stencil(lanes: Lanes, derived: Stencil, _: None, w: Lifted) -> Lifted | None:
    if isinstance(derived.right, Held) or not isinstance(w, Dense) or 0 in w.shape:
        return None
    spans = derived.spans(numbered(w.shape))
    frame = tuple([span.windows for span in spans])
    if not frame or 0 in frame:
        return None
    inner = _repeated(lanes, math.prod(frame))
    paddings = np.meshgrid(*[span.padding() for span in spans], indexing="ij")
    left = Dense(Array(np.repeat(np.reshape(paddings, (len(frame), -1)), lanes.count, -1)))
    windows = _cells(Dense(window_view(w.array, spans)), len(w.shape), inner)
    return _in_frame(apply(inner, derived.left, left, windows), frame, inner)


def _in_frame(results: Lifted, frame: Shape, inner: InnerLanes) -> Lifted | None:
    """The results of the inner lanes, as the cells of an array for each outer lane."""
    if not is_dense(results := tight(results)):
        return None
    whole, count = spread(results, inner.count), inner.outer.count
    check_width(math.prod(frame + whole.shape), count)
    data = np.moveaxis(whole.array.data.reshape(*whole.shape, -1, count), -2, 0)
    return whole.holding(data.reshape(*frame, *whole.shape, count))


def _cells(value: Lifted, rank: int, inner: InnerLanes) -> Lifted:
    shape = lane_shape(value) or ()
    if rank == len(shape):
        return _carried(value, inner)
    check_width(math.prod(shape), inner.outer.count)
    whole, cell = spread(value, inner.outer.count), shape[len(shape) - rank :]
    data = np.moveaxis(whole.array.data.reshape(-1, *cell, whole.count), 0, -2)
    return whole.holding(data.reshape(*cell, inner.count))
