"""Rules for functions that move items about without looking at them.

Such a function moves the items of every lane in the same way. So it runs once, on an array that
numbers the items from 1, and its result is the plan for all the lanes. A 0 there is a fill.
"""

from __future__ import annotations

import math

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Nested,
    Ragged,
    is_dense,
    is_scalar,
    kind_of,
    lane_shape,
)
from miniapl.backends.batch.budget import check_width
from miniapl.backends.batch.calls import dyad, monad, rule
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import (
    counts,
    enclosed,
    is_vector,
    joinable,
    nested,
    parts_of,
    spread,
)
from miniapl.primitives.structure.catenate import concatenated
from miniapl.runtime.context import settings
from miniapl.values.arrays import (
    Array,
    Shape,
    Value,
    as_array,
    empty,
    from_data,
    items,
    like,
    prototype,
    vector,
)
from miniapl.values.functions import Function


def numbered(shape: Shape, start: int = 1) -> Value:
    size = math.prod(shape)
    return from_data(np.arange(start, start + size).reshape(shape), (start, start + size))


def arranged(plan: Value, w: Lifted, count: int) -> Lifted | None:
    """The items of `w`, which has one shape, placed as the plan says."""
    plan = as_array(plan)
    check_width(plan.size, count)
    if isinstance(w, Dense):
        return _arranged_rows(plan, w)
    if plan.kind == "O" or not plan.size or not plan.data.all():
        return None
    if isinstance(w, Nested):
        return nested(plan.shape, [w.parts[n - 1] for n in plan.data.ravel().tolist()], count)
    assert not isinstance(w, Batch)
    array = as_array(w)
    return like(array, array.data.reshape(-1)[plan.data - 1])


def _arranged_rows(plan: Array, w: Dense) -> Lifted | None:
    if not plan.size:
        return None if plan.kind == "O" else empty(plan.shape, prototype(w.array))
    if plan.kind == "O":
        parts = [arranged(each, w, w.count) for each in items(plan)]
        found = [part for part in parts if part is not None]
        return nested(plan.shape, found, w.count) if len(found) == len(parts) else None
    source, wanted = w.array, plan.data.ravel().tolist()
    rows, start, shape = source.data.reshape(-1, w.count), wanted[0], (*plan.shape, w.count)
    if 0 in wanted:
        fill = spread(vector([prototype(source)]), w.count).array
        filled = concatenated([fill, Array(rows, source.bounds)])
        return Dense(Array(filled.data[wanted].reshape(shape), filled.bounds))
    if wanted == list(range(start, start + len(wanted))):
        return w.holding(rows[start - 1 : start - 1 + len(wanted)].reshape(shape))
    return w.holding(rows[plan.data.ravel() - 1].reshape(shape))


@rule(
    monadic=", ⍪ ⌽ ⊖ ⍉ ,[] ⌽[] ⊖[]",
    dyadic="⍴ ↑ ↓ ⌽ ⊖ ⍉ / ⌿ \\ ⍀ ⌷ ↑[] ↓[] ⌽[] ⊖[] /[] ⌿[] \\[] ⍀[] ⌷[]",
)
def _select(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    if isinstance(a, Batch) or not isinstance(w, (Dense, Nested)):
        return None
    return arranged(function.call(a, numbered(w.shape)), w, lanes.count)


@rule(monadic="↑ ↓ ⊃ ∊ ⊆ ⊂[] ↓[]", dyadic="⊂ ⊆ ⊃ ⊂[] ⊆[]")
def _regroup(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    """These look at the depth of items, which the numbers match only if they are simple."""
    return _select(lanes, function, a, w) if isinstance(w, Dense) else None


@rule(dyadic=", ⍪ ,[] ⍪[]")
def _catenate(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    left, right = lane_shape(a), lane_shape(w)
    if left is None or right is None:
        return None
    plan = function.dyad(numbered(left), numbered(right, 1 + math.prod(left)))
    sides = [side for side, shape in [(a, left), (w, right)] if 0 not in shape]
    return arranged(plan, _end_to_end(sides, lanes.count), lanes.count)


def _end_to_end(values: list[Lifted], count: int) -> Lifted:
    """A vector of all the items of values that each have one shape."""
    check_width(sum([math.prod(lane_shape(value) or ()) for value in values]), count)
    if all(map(is_dense, values)) and joinable(values):
        arrays = [spread(value, count).array for value in values]
        return Dense(concatenated([Array(x.data.reshape(-1, count), x.bounds) for x in arrays]))
    parts = [part for value in values for part in parts_of(value)]
    return nested((len(parts),), parts, count)


@rule(monadic="⊢ ⊣ ⌷", dyadic="⊢")
def _right(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted:
    return w


@rule(dyadic="⊣")
def _left(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted:
    return a


@rule(monadic="⊂")
def _enclose(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted:
    return enclosed(w)


@rule(monadic="⍴ ≢")
def _measure(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if isinstance(w, Ragged):
        lengths = counts(w.lengths)
        return Dense(lengths if function.name == "≢" else Array(lengths.data[None], lengths.bounds))
    return None if w.shape is None else function.monad(numbered(w.shape))


@rule(monadic="≡")
def _depth(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    return None if kind_of(w) == "O" else int(not is_scalar(w))


@rule(monadic="⊃")
def _first(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    return w.parts[0] if isinstance(w, Nested) and settings().ml < 2 else None


@rule(dyadic="⊃")
def _pick(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if not is_scalar(a) or not (is_vector(w) or isinstance(w, Listed)):
        return None
    picked = dyad(lanes, a, "⌷", w)
    return picked.parts[0] if isinstance(picked, Nested) else _disclose(lanes, picked)


def _disclose(lanes: Lanes, w: Lifted) -> Lifted:
    return w if is_scalar(w) else monad(lanes, "⊃" if settings().ml < 2 else "↑", w)


@rule(monadic="↑")
def _mix(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Nested) or settings().ml >= 2:
        return None
    shapes = {lane_shape(part) for part in w.parts}
    shape = shapes.pop()
    if shapes or shape is None or 0 in shape:
        return None
    return arranged(numbered(w.shape + shape), _end_to_end(w.parts, w.count), w.count)


@rule(monadic="∊")
def _enlist(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Nested) or not settings().ml or not joinable(w.parts):
        return None
    whole = monad(lanes, ",", w.parts[0])
    for part in w.parts[1:]:
        whole = dyad(lanes, whole, ",", monad(lanes, ",", part))
    return whole
