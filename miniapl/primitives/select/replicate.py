"""Replicate and expand, the functions that / ⌿ \\ and ⍀ stand for after an array.

Boolean counts compress: by mask indexing when the data is small, and otherwise by taking at the
positions of the ones, a block at a time. Other counts repeat, and fills are written in last.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.kernels.blocks import BLOCK
from miniapl.kernels.natively import LARGE, natively
from miniapl.primitives.layout import (
    PLAIN,
    along,
    as_vector,
    blank,
    fills,
    resized,
    same_kind,
    with_fills,
)
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.tabular import Tabular
from miniapl.runtime.arguments import axis_of, integers
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Value,
    as_array,
    bounds_of,
    shape_of,
    tight_bounds,
)
from miniapl.values.packed import Packed

_MOST_UNCHECKED = 64  # copies of each item of a small vector, which are sure to fit


def compress_data(mask: Data, data: Data, k: int) -> Data:
    """The parts of the data along axis `k` where a Boolean vector is 1."""
    if not data.size:  # NumPy would still step through its other axes, however long
        return np.empty(resized(data.shape, k, int(np.count_nonzero(mask))), data.dtype)
    if data.ndim > 1 or len(mask) <= BLOCK:
        return data.compress(mask, k)
    return natively("compress", [mask, data], len(mask), lambda: _in_blocks(mask, data))


def places_of(mask: Data) -> Data:
    """Where the ones are in a Boolean vector."""
    if len(mask) < LARGE:
        return mask.nonzero()[0]
    return natively("where", [mask], len(mask), lambda: mask.nonzero()[0])


def _in_blocks(mask: Data, data: Data) -> Data:
    kept = np.empty(np.count_nonzero(mask), data.dtype)
    done = 0
    for start in range(0, len(mask), BLOCK):
        places = mask[start : start + BLOCK].nonzero()[0]
        data[start : start + BLOCK].take(places, out=kept[done : done + len(places)], mode="wrap")
        done += len(places)
    return kept


def mask_of(counts: Value) -> Data | None:
    """The data as NumPy Booleans, if it is an array of integers that are all 0 or 1."""
    if not isinstance(counts, Array) or counts.kind not in "bi":
        return None
    if counts.kind == "b":
        return counts.data
    low, high = bounds_of(counts)
    if low < 0 or high > 1:
        low, high = tight_bounds(counts)
    return counts.data.astype(bool) if low >= 0 and high <= 1 else None


def total_of(counts: Data) -> int:
    """Floats cannot wrap round, and are exact for any total that fits in memory."""
    return int(counts.sum(dtype=np.float64))


def _arguments(a: Value, w: Value, axis: Value | None, default: int) -> tuple[Array, int]:
    if len(shape_of(a)) > 1:
        raise rank_error(f"the counts must be a scalar or vector, not of rank {len(shape_of(a))}")
    array = as_vector(w)
    rank = len(array.shape)
    return array, default % rank if axis is None else axis_of(axis, rank)


def _repeat(array: Array, counts: Data, k: int) -> Data:
    """Repeat by counts that are not negative. One count, or one item, goes with all the others."""
    length = array.shape[k]
    total = counts.item() * length if counts.size == 1 else total_of(counts)
    lengths = resized(array.shape, k, total)
    reserve(lengths, array.data.itemsize)
    if 0 in lengths:
        return np.empty(lengths, array.data.dtype)
    return array.data.repeat(total if length == 1 else counts, k)


def _copies(array: Array, counts: Data, k: int) -> Value:
    if array.kind == "O" and len(array.shape) == 1:  # the result may be packed
        return gather(array, _repeat(Array(np.arange(array.shape[0])), counts, 0))
    return same_kind(array, _repeat(array, counts, k))


def _spaced(array: Array, counts: Data, fed: Data, k: int) -> Array:
    """Each count gives that many copies: of the next item where `fed`, and elsewhere of a fill."""
    lengths = resized(array.shape, k, total_of(counts))
    if 0 in lengths or not fed.any():
        return as_array(blank(array, lengths))
    data = fills(array, lengths)
    if lengths[k] == len(counts) and counts.all():
        data[along(k, fed.nonzero()[0])] = array.data
    else:
        data[along(k, fed.repeat(counts))] = _repeat(array, counts[fed], k)
    return with_fills(array, data)


def _are_few(counts: Array) -> bool:
    low, high = bounds_of(counts)
    return low >= 0 and high <= _MOST_UNCHECKED


def _replicate(a: Value, w: Any, axis: Value | None, default: int) -> Value:
    if type(w) in PLAIN and axis is None and len(w.shape) == 1 and w.shape[0] < SMALL:
        if isinstance(a, Array):
            if a.kind == "b" and a.shape == w.shape:
                return same_kind(w, w.data[a.data])
            if a.kind == "i" and a.shape == w.shape and _are_few(a):
                return same_kind(w, w.data.repeat(a.data))
        elif isinstance(a, int) and 0 <= a <= _MOST_UNCHECKED:
            return w if a == 1 else same_kind(w, w.data.repeat(int(a)))
    array, k = _arguments(a, w, axis, default)
    length = array.shape[k]
    mask = mask_of(a)
    if mask is not None and len(mask) == length:
        if type(array) is Packed or (k == 0 and isinstance(array, Tabular)):
            return gather(array, mask.nonzero()[0])
        return same_kind(array, compress_data(mask, array.data, k))
    counts = integers(a, "the counts").reshape(-1)
    if len(counts) == 1:
        count = counts.item()
        if count < 0:
            return blank(array, resized(array.shape, k, -count * length))
        return array if count == 1 else _copies(array, counts, k)
    fed = counts >= 0
    matched = length in (1, len(counts))
    if not matched and np.count_nonzero(fed) != length:
        raise length_error(f"left has {len(counts)} items, right has {length} along that axis")
    if fed.all():
        return _copies(array, counts, k)
    sizes = np.abs(counts.astype(np.int64))
    if length != len(counts) or not fed.any():
        return _spaced(array, sizes, fed, k)
    # Each negative count replaces an item. That item may be the one that decides the fill.
    data = _repeat(array, sizes, k)
    if data.size:
        data[along(k, (~fed).repeat(sizes))] = fills(array, (1,))
    return with_fills(array, data)


def _expand(a: Value, w: Value, axis: Value | None, default: int) -> Value:
    array, k = _arguments(a, w, axis, default)
    counts = integers(a, "the counts").reshape(-1)
    fed = counts > 0
    wanted, length = np.count_nonzero(fed), array.shape[k]
    if length not in (1, wanted):
        raise length_error(f"left has {wanted} positive items, right has {length} along that axis")
    if mask_of(a) is not None and wanted and 0 not in array.shape:
        data = fills(array, resized(array.shape, k, len(fed)))
        data[along(k, fed.nonzero()[0])] = array.data
        return with_fills(array, data)
    return _spaced(array, np.maximum(np.abs(counts.astype(np.int64)), 1), fed, k)


def _unreplicate(a: Value, z: Value, axis: Value | None, default: int) -> Value:
    """The first of each run of copies. Fills stand for the items that were left out."""
    array, k = _arguments(a, z, axis, default)
    counts = integers(a, "the counts").reshape(-1).astype(np.int64)
    if len(counts) == 1 and counts[0] > 0:
        reserve((array.shape[k],))
        counts = counts.repeat(array.shape[k] // counts[0])
    return _expand(Array(counts > 0), _run_starts(array, counts, np.abs(counts), k), axis, default)


def _unexpand(a: Value, z: Value, axis: Value | None, default: int) -> Value:
    array, k = _arguments(a, z, axis, default)
    counts = integers(a, "the counts").reshape(-1).astype(np.int64)
    return _run_starts(array, counts, np.maximum(np.abs(counts), 1), k)


def _run_starts(array: Array, counts: Data, sizes: Data, k: int) -> Array:
    if total_of(sizes) != array.shape[k]:
        raise domain_error(f"these counts cannot give {array.shape[k]} items along that axis")
    reserve((array.shape[k],), 1)
    starts = np.zeros(array.shape[k], bool)
    starts[(sizes.cumsum() - sizes)[counts > 0]] = True
    return same_kind(array, compress_data(starts, array.data, k))


@dyad(
    "/",
    "Replicate",
    example="1 0 2/'abc'",
    aliases="compress filter slash",
    axis=True,
    identity=1,
    inverse=lambda a, z, axis=None: _unreplicate(a, z, axis, -1),
)
def replicate(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Each item of a row, as many times as X says. A negative count gives fills."""
    return _replicate(a, w, axis, -1)


@dyad(
    "⌿",
    "Replicate First",
    example="1 0 2⌿3 2⍴'abcdef'",
    aliases="compress filter",
    axis=True,
    identity=1,
    inverse=lambda a, z, axis=None: _unreplicate(a, z, axis, 0),
)
def replicate_first(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Each major cell, as many times as X says."""
    return _replicate(a, w, axis, 0)


@dyad(
    "\\",
    "Expand",
    example="1 0 1 1\\'abc'",
    aliases="backslash",
    axis=True,
    identity=1,
    inverse=lambda a, z, axis=None: _unexpand(a, z, axis, -1),
)
def expand(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Spread each row out, with fills where X is 0 or negative."""
    return _expand(a, w, axis, -1)


@dyad(
    "⍀",
    "Expand First",
    example="1 0 1⍀2 2⍴'abcd'",
    axis=True,
    identity=1,
    inverse=lambda a, z, axis=None: _unexpand(a, z, axis, 0),
)
def expand_first(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Spread the major cells out, with fills where X is 0 or negative."""
    return _expand(a, w, axis, 0)
