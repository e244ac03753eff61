"""Turning arrays into batches and back, and one form of batch into another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Loose,
    Nested,
    Ragged,
    is_dense,
    is_scalar,
    kind_of,
    lane_shape,
    values_of,
)
from miniapl.backends.batch.budget import LONGEST, check_size, check_width
from miniapl.primitives.structure import nest
from miniapl.primitives.structure.catenate import concatenated
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import (
    Array,
    Data,
    Shape,
    Value,
    as_array,
    bounds_of,
    first,
    from_data,
    from_items,
    items,
    objects,
    vector,
)
from miniapl.values.numbers import Bounds, int_type
from miniapl.values.packed import Packed

_NARROW = 32  # items in a lane, up to which it pays to lay the lanes side by side in memory

# From arrays to batches


def items_of(array: Array) -> Batch:
    """The disclosed items of a non-empty array, one to a lane."""
    if isinstance(array, Packed):
        return Ragged(array)
    if array.kind == "O":
        return Loose(items(array))
    return Dense(Array(array.data.reshape(-1), _measured(array)))


def cells_of(array: Array, rank: int) -> Lifted:
    """The cells of a non-empty array, one to a lane."""
    if not rank:
        return enclosed(items_of(array))
    if array.kind == "O":
        return Loose(nest.cells(array, rank))
    cells = array.data.reshape(-1, *array.shape[-rank:])
    return Dense(Array(np.moveaxis(cells, 0, -1), _measured(array)))


def _measured(array: Array) -> Bounds | None:
    """The bounds, found once for the whole array and not again for each part."""
    return bounds_of(array) if array.kind == "i" else array.bounds


def laid_out(value: Lifted) -> Lifted:
    """The same value, stored so that NumPy's inner loops are long."""
    if type(value) is Ragged and value.size and (value.lengths == value.lengths[0]).all():
        value = Dense(Array(value.flat.data.reshape(value.count, -1).T, value.flat.bounds))
    if isinstance(value, Dense) and 1 < math.prod(value.shape) <= _NARROW:
        return value.holding(np.ascontiguousarray(value.array.data))
    return value


def counts(data: Data, most: int | None = None) -> Array:
    """Whole numbers from 0 to `most`, stored narrowly."""
    most = int(data.max(initial=0)) if most is None else most
    return Array(data.astype(int_type(0, most), copy=False), (0, most))


def dense(array: Value) -> Lifted:
    """A kernel's simple result, whose last axis is the lanes."""
    assert isinstance(array, Array)
    return Dense(array) if 0 not in array.shape else from_data(array.data[..., 0])


def tight(value: Lifted) -> Lifted:
    """The value in the most regular form that holds it."""
    if not isinstance(value, Loose) or value.is_tightest:
        return value
    if value.tightened is None:
        if (found := _tighten(value)) is value:
            value.is_tightest = True
            return value
        value.tightened = found
    return value.tightened


def _tighten(loose: Loose) -> Lifted:
    arrays: list[Any] = loose.listed
    are_arrays = {issubclass(each, Array) for each in set(map(type, arrays))}
    if False in are_arrays:
        whole = None if True in are_arrays else vector(arrays)
        return loose if whole is None or whole.kind == "O" else Dense(whole)
    kinds, shapes = {each.kind for each in arrays}, {each.shape for each in arrays}
    shape = arrays[0].shape
    if all(isinstance(each, Packed) for each in arrays):
        return _listed_packs(arrays) or loose
    if kinds == {"O"} and len(shapes) == 1 and 0 < math.prod(shape) <= _NARROW:
        columns = zip(*[items(each) for each in arrays])
        return nested(shape, [Loose(list(column)) for column in columns], loose.count)
    size = sum([math.prod(each.shape) for each in arrays])
    if kinds == {"O"} and size <= _NARROW * loose.count:
        return _listed(arrays, shapes) or loose
    if not _compatible(kinds) or size > LONGEST * loose.count:
        return loose
    check_size(size)
    if len(shapes) == 1:
        stacked = np.concatenate([each.data for each in arrays]).reshape(loose.count, *shape)
        return laid_out(dense(Array(np.moveaxis(stacked, 0, -1))))
    if "c" in kinds or {len(each) for each in shapes} != {1}:
        return loose
    lengths = np.array([each.shape[0] for each in arrays], np.int64)
    return Ragged.of(Array(np.concatenate([each.data for each in arrays])), lengths)


def _listed(arrays: list[Array], shapes: set[Shape]) -> Listed | None:
    """The arrays as one batch, if they are vectors of simple vectors."""
    if any(len(shape) != 1 or 0 in shape for shape in shapes) or any(x.depth > 2 for x in arrays):
        return None
    lengths = np.array([each.shape[0] for each in arrays], np.int64)
    pool = tight(Loose([item for each in arrays for item in items(each)]))
    return Listed.in_order(pool, lengths) if isinstance(pool, (Dense, Ragged)) else None


def _listed_packs(packs: list[Packed]) -> Listed | None:
    lengths = np.array([each.shape[0] for each in packs], np.int64)
    flats = [each.flat for each in packs]
    size = int(lengths.sum()) + sum([flat.shape[0] for flat in flats])
    if size > LONGEST * len(packs) or not _compatible({flat.kind for flat in flats}):
        return None
    check_size(size)
    steps = np.diff(np.concatenate([each.offsets for each in packs]))
    seams = np.cumsum(lengths[:-1] + 1) - 1
    flat = Array(np.concatenate([flat.data for flat in flats]))
    return Listed.in_order(Ragged.of(flat, np.delete(steps, seams)), lengths)


def _compatible(kinds: set[str]) -> bool:
    """Whether one flat array can hold items of all these kinds."""
    return kinds == {"u"} or not kinds & {"u", "O"}


def joinable(values: Sequence[Lifted]) -> bool:
    return _compatible({kind_of(value) for value in values})


# Looking at a value that may or may not be a batch


def lanewise(value: Lifted) -> Array:
    """A dense value as an array whose last axis is the lanes, or broadcasts over them."""
    if isinstance(value, Dense):
        return value.array
    assert not isinstance(value, Batch)
    array = as_array(value)
    return Array(array.data[..., None], array.bounds)


def spread(value: Lifted, count: int) -> Dense:
    """A dense value, with a copy in every lane."""
    if isinstance(value, Dense):
        return value
    array = lanewise(value)
    return Dense(Array(np.broadcast_to(array.data, (*array.shape[:-1], count)), array.bounds))


def is_vector(value: Lifted) -> bool:
    return isinstance(value, Ragged) or len(lane_shape(value) or ()) == 1


def as_ragged(value: Lifted, count: int) -> Ragged | None:
    """Simple vectors end to end. A scalar counts as one item."""
    if isinstance(value, Ragged):
        return value
    shape = lane_shape(value)
    if shape is None or len(shape) > 1 or kind_of(value) in "Oc":
        return None
    if isinstance(value, Array) and count > 1:
        check_width(value.size, count)
    whole = spread(value, count).array
    lengths = np.full(count, math.prod(shape), np.int64)
    return Ragged.of(Array(whole.data.T.reshape(-1), whole.bounds), lengths)


def parts_of(value: Lifted) -> list[Lifted]:
    """The disclosed items of a value that has one shape."""
    if isinstance(value, Nested):
        return value.parts
    if isinstance(value, Dense):
        return [value.holding(row) for row in value.array.data.reshape(-1, value.count)]
    assert not isinstance(value, Batch)
    return list(items(value))


def nested(shape: Shape, parts: list[Lifted], count: int) -> Lifted:
    """The arrays that have these items, of which there is at least one."""
    plain = [part for part in parts if not isinstance(part, Batch)]
    if len(plain) == len(parts):
        return from_items(plain, shape)
    check_width(len(parts), count)
    parts = [tight(part) if _starts_with_scalar(part) else part for part in parts]
    if not all(map(is_scalar, parts)) or not joinable(parts):
        return Nested(shape, parts, count)
    rows = concatenated([spread(part, count).array for part in parts])
    return Dense(Array(rows.data.reshape(*shape, count), rows.bounds))


def unlisted(lists: Listed) -> Lifted:
    """Nested vectors that all have one length, as a batch for each item."""
    columns = lists.places.flat.data.reshape(lists.count, -1).T
    return nested((len(columns),), [lists.pool.take(column) for column in columns], lists.count)


def _starts_with_scalar(value: Lifted) -> bool:
    return isinstance(value, Loose) and not isinstance(value.listed[0], Array)


def enclosed(value: Lifted) -> Lifted:
    if is_scalar(value):
        return value
    return nested((), [value], value.count if isinstance(value, Batch) else 1)


def disclosed(value: Lifted) -> Lifted:
    """The item of a value that has exactly one."""
    if isinstance(value, (Dense, Nested)):
        return value if is_scalar(value) else parts_of(value)[0]
    return Loose(list(map(first, value.values()))) if isinstance(value, Batch) else first(value)


# From batches to arrays


def as_items(value: Lifted, frame: Shape) -> Value:
    """The array whose items are the lanes' values, as ¨ gives."""
    count = math.prod(frame)
    if is_scalar(value):
        return as_cells(value, frame)
    if isinstance(value, Batch) and is_vector(value) and (pieces := as_ragged(value, count)):
        whole = pieces.array
        return whole if len(frame) == 1 else Array(whole.data.reshape(frame), None, None, 2)
    return from_items(values_of(value, count), frame)


def as_cells(value: Lifted, frame: Shape) -> Value:
    """The array whose cells are the lanes' values, filled out to one shape, as ⍤ gives."""
    count = math.prod(frame)
    if is_dense(value):
        whole = spread(value, count)
        reserve(frame + whole.shape, whole.array.data.itemsize)
        return from_data(whole.lanes_first().reshape(frame + whole.shape), whole.array.bounds)
    if isinstance(value, Ragged):
        reserve((*frame, int(value.lengths.max())), value.flat.data.itemsize)
        return nest.pad_rows(value.flat, value.lengths, frame)
    if not isinstance(value, Nested):
        return nest.assemble(values_of(value, count), frame)
    if not value.shape:
        return as_items(value.parts[0], frame)
    reserve(frame + value.shape)
    columns = [objects(as_array(as_items(part, (count,)))) for part in value.parts]
    return from_items(np.stack(columns, 1).ravel().tolist(), frame + value.shape)
