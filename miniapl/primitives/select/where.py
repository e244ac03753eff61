"""Where: from counts to indices, and back."""

from __future__ import annotations

import math

import numpy as np

from miniapl.errors import domain_error, rank_error
from miniapl.primitives.select.replicate import places_of
from miniapl.runtime.arguments import integers
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import monad
from miniapl.values.arrays import (
    Array,
    Data,
    Value,
    as_array,
    bounds_of,
    empty,
    items,
    prototype,
    shape_of,
    tight_bounds,
)
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed


def counts_of(w: Value) -> Value:
    """The smallest array whose ⍸ is `w`."""
    if len(shape_of(w)) > 1:
        raise rank_error("the inverse of ⍸ needs a vector of indices")
    table = _index_table(as_array(w)).astype(np.int64) - settings().io
    if (table < 0).any():
        raise domain_error("the inverse of ⍸ needs indices that are at least ⎕IO")
    if not table.shape[1]:
        return len(table)
    shape = (table.max(0, initial=-1) + 1).tolist()
    reserve(shape)
    places = np.ravel_multi_index(tuple(table.T), shape)
    if (places[1:] < places[:-1]).any():
        raise domain_error("the inverse of ⍸ needs indices in ascending order")
    counts = np.bincount(places, minlength=math.prod(shape))
    most = int(counts.max(initial=0))
    return Array(counts.astype(int_type(0, most)).reshape(shape), (0, most))


def _index_table(indices: Array) -> Data:
    """The indices as a matrix, with a column for each axis."""
    if indices.kind != "O":
        return integers(indices, "indices").reshape(-1, 1)
    rows = [integers(row, "indices") for row in items(indices) or [prototype(indices)]]
    if any(row.ndim != 1 or row.shape != rows[0].shape for row in rows):
        raise domain_error("the inverse of ⍸ needs indices that are vectors of one length")
    return np.array(rows)[: indices.size]


@monad("⍸", "Where", example="⍸0 1 0 0 1", aliases="indices nonzero", inverse=counts_of)
def where(w: Value) -> Value:
    """The index of each item of Y, as many times as the item says."""
    array, origin = as_array(w), settings().io
    places = places_of(array.data.ravel()) if array.kind == "b" else _repeated(array)
    rank = len(array.shape)
    if rank == 1:
        if origin:
            places += origin
        return Array(places, (origin, max(array.shape[0] - 1, 0) + origin))
    if not len(places):
        return empty((0,), Array(np.zeros(rank, np.int8)))
    reserve([len(places), rank + 1])
    longest = max(array.shape, default=0)
    table = np.empty((len(places), rank), int_type(0, longest))
    for axis in range(rank - 1, 0, -1):
        outer = places // array.shape[axis]  # far quicker than NumPy's remainder
        table[:, axis] = places - outer * array.shape[axis]
        places = outer
    table[:, :1] = places[:, None]
    if origin:
        table += origin
    return Packed(Array(table.ravel(), (0, longest)), np.arange(len(table) + 1) * rank)


def _repeated(array: Array) -> Data:
    counts = integers(array, "the argument of ⍸").ravel()
    low, high = bounds_of(array) if array.kind == "i" else (-1, 0)
    if low < 0 or high > 1:
        low, high = tight_bounds(Array(counts))
    if low < 0:
        raise domain_error("the argument of ⍸ cannot be negative")
    if high <= 1:
        return places_of(counts != 0)
    reserve([int(counts.sum(dtype=np.float64))])
    return np.arange(len(counts), dtype=int_type(0, len(counts))).repeat(counts)
