"""Indexing of batches and by batches."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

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
    values_of,
)
from miniapl.backends.batch.budget import Decline, check_width
from miniapl.backends.batch.calls import for_each_lane, rule
from miniapl.backends.batch.joining import join
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import (
    as_ragged,
    enclosed,
    is_vector,
    items_of,
    joinable,
    lanewise,
    parts_of,
    spread,
    tight,
)
from miniapl.backends.batch.rules.lists import selected
from miniapl.backends.batch.rules.structural import arranged, numbered
from miniapl.backends.batch.tracing import pointwise
from miniapl.primitives.assign import amend
from miniapl.primitives.select import indexing
from miniapl.runtime.arguments import integers
from miniapl.runtime.context import settings
from miniapl.values.arrays import Array, Data, Shape, Value, as_array, bounds_of
from miniapl.values.functions import Function

Indices = Sequence[Lifted | None]


def index(lanes: Lanes, array: Lifted, indices: Indices) -> Lifted:
    """`array[indices]`."""
    found = _at_once(lanes, tight(array), [i if i is None else tight(i) for i in indices])
    if found is not None:
        return found
    arrays, rows = values_of(array, lanes.count), _by_lane(indices, lanes.count)
    return for_each_lane(lambda lane: indexing.index(arrays[lane], rows[lane]), lanes.count)


def _by_lane(indices: Indices, count: int) -> list[list[Value | None]]:
    columns = [[None] * count if each is None else values_of(each, count) for each in indices]
    return [list(row) for row in zip(*columns)]


def _plain(indices: Indices) -> list[Value | None] | None:
    plain = [each for each in indices if not isinstance(each, Batch)]
    return plain if len(plain) == len(indices) else None


def _at_once(lanes: Lanes, array: Lifted, indices: Indices) -> Lifted | None:
    shape, plain = lane_shape(array), _plain(indices)
    if plain is not None and not isinstance(array, Batch):
        return indexing.index(array, plain)
    if plain is not None and shape is not None:
        return arranged(indexing.index(numbered(shape), plain), array, lanes.count)
    if isinstance(array, Listed):
        return selected(index(lanes, array.places, indices), array)
    given = [each for each in indices if each is not None]
    if shape and len(shape) == len(indices) and all(map(is_dense, [array, *given])):
        if isinstance(array, Array) and len(given) == len(shape) and all(map(is_scalar, given)):
            return pointwise(functools.partial(_points, array, settings().io), *given)
        return _gather(lanes.count, array, shape, indices)
    return _by_one_index(lanes, array, given[0]) if len(given) == len(indices) == 1 else None


def _by_one_index(lanes: Lanes, array: Lifted, where: Lifted) -> Lifted | None:
    rank = len(lane_shape(array) or ())
    if isinstance(where, Nested):
        point = tight(where.parts[0])
        chooses = not where.shape and is_dense(point) and lane_shape(point) == (rank,)
        return _at_once(lanes, array, parts_of(point)) if chooses else None
    if isinstance(array, Nested) and rank == 1:
        return _from_parts(lanes, array, where)
    if isinstance(array, Ragged) or isinstance(where, Ragged):
        return _from_vectors(lanes.count, array, where)
    if isinstance(array, Array) and rank == 1 and isinstance(where, Dense) and not where.shape:
        return enclosed(items_of(as_array(indexing.index(array, [where.array]))))
    return None


def _from_parts(lanes: Lanes, array: Nested, where: Lifted) -> Lifted | None:
    """Pool the items of nested vectors, and index their places in the pool."""
    pool = join([(part, lanes.count) for part in array.parts])
    if not isinstance(pool, (Dense, Ragged)):
        return None
    places = Dense(Array(np.arange(pool.count).reshape(-1, lanes.count)))
    vectors = as_ragged(places, lanes.count)
    assert vectors is not None
    return selected(index(lanes, places, [where]), Listed(vectors, pool))


def _offsets(indices: Array, limit: int | Data) -> Data:
    """The indices counted from 0. One that is out of range is for the loop to report."""
    origin = settings().io
    data = integers(indices, "an index")
    low, high = bounds_of(indices) if indices.kind == "i" else (-1, math.inf)
    if low < origin and data.min(initial=origin) < origin:
        raise Decline
    offsets = data - 1 if origin else data
    if not (isinstance(limit, int) and high < limit + origin) and (offsets >= limit).any():
        raise Decline
    return offsets


def _points(table: Array, origin: int, *indices: Array) -> Array:
    """The commonest case: one item of the same simple array for each lane."""
    offsets = []
    for each, length in zip(indices, table.shape):
        if each.kind == "i" and each.bounds and each.bounds[0] >= origin:
            offsets.append(each.data - 1 if origin else each.data)  # NumPy checks the other end
        else:
            offsets.append(_offsets(each, length))
    try:
        data = table.data.take(offsets[0]) if len(offsets) == 1 else table.data[tuple(offsets)]
    except IndexError:
        raise Decline from None
    return Array(data, table.bounds)


def _gather(count: int, array: Lifted, shape: Shape, indices: Indices) -> Dense:
    """Each index gets axes of its own, and all of them share the last, which is the lanes."""
    offsets = [
        np.arange(length)[:, None] if each is None else _offsets(lanewise(each), length)
        for each, length in zip(indices, shape)
    ]
    cell = [length for each in offsets for length in each.shape[:-1]]
    check_width(math.prod(cell), count)
    source = lanewise(array)
    leading, *others = indices
    if isinstance(array, Array) and is_scalar(leading or "") and others.count(None) == len(others):
        return Dense(Array(np.moveaxis(array.data[offsets[0]], 0, -1), array.bounds))
    axes, done = [], 0
    for each in offsets:
        done += each.ndim - 1
        axes.append(each.reshape(*each.shape[:-1], *[1] * (len(cell) - done), each.shape[-1]))
    lane = np.arange(count) if isinstance(array, Batch) else 0
    return Dense(Array(source.data[(*axes, lane)], source.bounds))


def _from_vectors(count: int, array: Lifted, indices: Lifted) -> Lifted | None:
    """Indexing where the vectors, or the indices into them, are ragged."""
    if kind_of(array) in "Oc" or not is_vector(array):
        return None
    if isinstance(indices, Ragged) and isinstance(array, Array):
        return indices.with_items(as_array(indexing.index(array, [indices.flat])))
    vectors = as_ragged(array, count)
    assert vectors is not None
    source, lengths = vectors.array, vectors.lengths
    if isinstance(indices, Ragged):
        limits, starts = (np.repeat(x, indices.lengths) for x in (lengths, source.starts))
        return indices.with_items(source.picked(starts + _offsets(indices.flat, limits)))
    if not is_dense(indices):
        return None
    check_width(math.prod(lane_shape(indices) or ()), count)
    return Dense(source.picked(source.starts + _offsets(lanewise(indices), lengths)))


@rule(dyadic="⌷")
def _squad(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    left, right = lane_shape(a), (0,) if isinstance(w, (Ragged, Listed)) else lane_shape(w)
    if left is None or right is None or len(left) > 1 or not 0 < math.prod(left) <= len(right):
        return None
    indices: list[Lifted | None] = [tight(part) for part in parts_of(a)]
    return _at_once(lanes, w, indices + [None] * (len(right) - len(indices)))


def amended(lanes: Lanes, array: Lifted, indices: Indices, value: Lifted) -> Lifted:
    """The array after `array[indices]←value`."""
    array, value, count = tight(array), tight(value), lanes.count
    shape = lane_shape(array)
    if shape and is_dense(array) and is_dense(value) and joinable([array, value]):
        check_width(math.prod(shape), count)
        places = index(lanes, numbered(shape, 0), indices)
        if is_scalar(places) and is_scalar(value):
            return _with_item(spread(array, count), lanewise(places).data, lanewise(value).data)
    arrays, values = values_of(array, count), values_of(value, count)
    rows = _by_lane(indices, count)
    return for_each_lane(lambda lane: amend.amend(arrays[lane], rows[lane], values[lane]), count)


def _with_item(arrays: Dense, places: Data, values: Data) -> Dense:
    data = arrays.array.data
    changed = data.astype(np.result_type(data, values), order="C")
    changed.reshape(-1, arrays.count)[places, np.arange(arrays.count)] = values
    return Dense(Array(changed))
