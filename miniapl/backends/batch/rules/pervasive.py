"""Rules for functions that treat each item by itself, so that the lanes are only more items."""

from __future__ import annotations

import math
from collections.abc import Callable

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
from miniapl.backends.batch.calls import apply, rule
from miniapl.backends.batch.joining import join
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import as_items, lanewise, nested, parts_of
from miniapl.backends.batch.tracing import pointwise, scalars
from miniapl.operators.operands import scalar_form
from miniapl.runtime.arguments import agreed_shape
from miniapl.runtime.registry import FUNCTIONS, Primitive
from miniapl.values.arrays import Array, Shape, Value, as_array, constant
from miniapl.values.functions import Function


def _scalar_functions(valence: int) -> str:
    return " ".join([name for name, f in FUNCTIONS.items() if scalar_form(f, valence)])


def _flat(function: Primitive, valence: int) -> Callable[..., Array]:
    flat = function.forms[valence].flat
    assert flat is not None
    return flat


@rule(monadic=_scalar_functions(1))
def _scalar_monad(lanes: Lanes, function: Primitive, _: None, w: Batch) -> Lifted | None:
    if is_scalar(w):
        return pointwise(_flat(function, 1), w)
    if isinstance(w, Nested):
        return nested(w.shape, [apply(lanes, function, None, p) for p in w.parts], lanes.count)
    return _item_by_item(_flat(function, 1), w)


@rule(dyadic=_scalar_functions(2))
def _scalar_dyad(lanes: Lanes, function: Primitive, a: Lifted, w: Lifted) -> Lifted | None:
    flat = _flat(function, 2)
    if is_scalar(a) and is_scalar(w):
        return pointwise(flat, a, w)
    if isinstance(a, Ragged) or isinstance(w, Ragged):
        return _ragged_dyad(flat, a, w)
    shape = joint_shape(a, w)
    if shape is None or 0 in shape:
        return None
    check_width(math.prod(shape), lanes.count)
    if is_dense(a) and is_dense(w):
        return Dense(flat(_broadcasting(a, shape), _broadcasting(w, shape)))
    pairs = zip(extended(a, shape), extended(w, shape))
    return nested(shape, [apply(lanes, function, x, y) for x, y in pairs], lanes.count)


def joint_shape(a: Lifted, w: Lifted) -> Shape | None:
    """The shape that two arguments agree on, once a single item has been extended."""
    left, right = lane_shape(a), lane_shape(w)
    return None if left is None or right is None else agreed_shape(left, right)


def extended(value: Lifted, shape: Shape) -> list[Lifted]:
    parts = parts_of(value)
    return parts * (math.prod(shape) // len(parts))


def _broadcasting(value: Lifted, shape: Shape) -> Array:
    """A dense value as an array that NumPy can broadcast to this shape and the lanes."""
    if not isinstance(value, (Batch, Array)):
        return constant(value)
    array = lanewise(value)
    if len(array.shape) > len(shape) + 1:
        return Array(array.data.reshape(-1), array.bounds)
    return array


def _ragged_dyad(flat: Callable[..., Array], a: Lifted, w: Lifted) -> Lifted | None:
    vectors = a if isinstance(a, Ragged) else w
    assert isinstance(vectors, Ragged)
    left, right = beside(a, vectors), beside(w, vectors)
    if left is None or right is None:
        return None
    return _item_by_item(lambda _: flat(left, right), vectors)


def beside(value: Lifted, vectors: Ragged) -> Array | None:
    """The value's items, lined up with those of the vectors."""
    if isinstance(value, Ragged):
        same = value.lengths is vectors.lengths or np.array_equal(value.lengths, vectors.lengths)
        return value.flat if same else None
    if not is_scalar(value):
        return None
    if isinstance(value, Dense):
        return Array(np.repeat(value.array.data, vectors.lengths), value.array.bounds)
    return scalars(value)


def _item_by_item(kernel: Callable[[Array], Value], w: Lifted) -> Lifted | None:
    """Run a kernel whose result is simple, and has an item for each item of its argument."""
    if isinstance(w, Dense):
        return Dense(as_array(kernel(w.array)))
    if not isinstance(w, Ragged) or not w.size:
        return None
    found = as_array(kernel(w.flat))
    return None if found.kind == "c" else w.with_items(found)


@rule(monadic="⎕UCS ⎕C", dyadic="⎕C")
def _recode(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    if isinstance(a, Batch) or kind_of(w) not in "biu":
        return None
    return _item_by_item(lambda items: function.call(a, items), w)


@rule(dyadic="⍳ ⍸")
def _look_up(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if not isinstance(a, Array) or len(a.shape) != 1:
        return None
    return _search(lanes, lambda sought: function.dyad(a, sought), w)


@rule(dyadic="∊")
def _member(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if isinstance(w, Batch):
        return None
    return _search(lanes, lambda sought: function.dyad(sought, w), a)


def _search(lanes: Lanes, kernel: Callable[[Array], Value], sought: Lifted) -> Lifted | None:
    def search(items: Lifted, count: int) -> Array:
        return as_array(kernel(as_array(as_items(items, (count,)))))

    if isinstance(sought, Listed):
        return sought.places.with_items(search(sought.items(), sought.size))
    if isinstance(sought, Nested):
        items = join([(part, lanes.count) for part in sought.parts])
        found = search(items, len(sought.parts) * lanes.count)
        return Dense(Array(found.data.reshape(*sought.shape, lanes.count), found.bounds))
    return _item_by_item(kernel, sought)
