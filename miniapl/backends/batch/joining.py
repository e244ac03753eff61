"""Making one batch from several, each of which has some of the lanes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Loose,
    Nested,
    Parted,
    Ragged,
    is_dense,
    lane_shape,
    taken,
    values_of,
)
from miniapl.backends.batch.budget import SHARED, check_width
from miniapl.backends.batch.packing import as_ragged, is_vector, joinable, lanewise, spread, tight
from miniapl.primitives.structure.catenate import concatenated, joined
from miniapl.values.arrays import Array, Data


def _copyable(values: Sequence[Lifted]) -> bool:
    """Whether one flat array can hold them all, without a large one being copied to every lane."""
    return joinable(values) and not any(isinstance(x, Array) and x.size > SHARED for x in values)


def _regular(values: Sequence[Lifted]) -> bool:
    """Whether one `Dense` can hold the lanes of them all."""
    same_shape = len({lane_shape(value) for value in values}) == 1
    return same_shape and all(map(is_dense, values)) and _copyable(values)


def join(runs: Sequence[tuple[Lifted, int]]) -> Lifted:
    """One batch, from values and how many lanes each is for."""
    values = [value for value, _ in runs]
    is_plain = not isinstance(values[0], Batch)
    if len(runs) == 1 or (is_plain and all(value is values[0] for value in values)):
        return values[0]
    if _regular(values):
        return Dense(concatenated([spread(value, count).array for value, count in runs], -1))
    if _copyable(values) and all(map(is_vector, values)):
        pieces = [piece for value, count in runs if (piece := as_ragged(value, count))]
        if len(pieces) == len(runs):
            lengths = np.concatenate([piece.lengths for piece in pieces])
            return Ragged.of(concatenated([piece.flat for piece in pieces]), lengths)
    if alike := _nested_alike(values):
        sizes = [count for _, count in runs]
        columns = zip(*[value.parts for value in alike])
        parts = [join(list(zip(column, sizes))) for column in columns]
        return Nested(alike[0].shape, parts, sum(sizes))
    return Loose([each for value, count in runs for each in values_of(value, count)])


def _nested_alike(values: Sequence[Lifted]) -> list[Nested]:
    """The values, if they are all `Nested` with one shape."""
    alike = [value for value in values if isinstance(value, Nested)]
    return alike if len(alike) == len(values) and len({each.shape for each in alike}) == 1 else []


def merge(count: int, shares: Sequence[tuple[Lifted, Data]]) -> Lifted:
    """One batch, from values and which lanes each is for."""
    if len(shares) == 1:
        return shares[0][0]
    values = [value for value, _ in shares]
    if not _regular(values):
        shares = [(tight(value), lanes) for value, lanes in shares]
        values = [value for value, _ in shares]
    if not _regular(values):
        return _merge_irregular(count, shares)
    arrays = [lanewise(value) for value in values]
    dtype = np.result_type(*[array.data for array in arrays])
    check_width(math.prod(arrays[0].shape[:-1]), count)
    data = np.empty((*arrays[0].shape[:-1], count), dtype)
    for array, (_, lanes) in zip(arrays, shares):
        data[lanes if data.ndim == 1 else (..., lanes)] = array.data.astype(dtype, copy=False)
    return Dense(joined(arrays, data))


def _merge_irregular(count: int, shares: Sequence[tuple[Lifted, Data]]) -> Lifted:
    values = [value for value, _ in shares]
    vectors = _copyable(values) and all(map(is_vector, values))
    if not vectors and not _nested_alike(values):
        return Parted(count, shares)
    order = np.empty(count, np.intp)
    order[np.concatenate([lanes for _, lanes in shares])] = np.arange(count)
    return taken(join([(value, len(lanes)) for value, lanes in shares]), order)
