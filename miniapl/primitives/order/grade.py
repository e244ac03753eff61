"""Grade and interval index.

Each major cell becomes one key that sorts as the cell does: a number if it fits in one, or else a
string of bytes. A stable sort is slow, so a long grade packs each key with its position and sorts
those plainly. A key too wide for that gives up its low bits, and a stable pass mends the order.
Interval index compares with each of a few edges, reads a table if they are close integers, and
otherwise bisects.
"""

from __future__ import annotations

import functools
import math
from bisect import bisect_right

import numpy as np

from miniapl.errors import domain_error, rank_error
from miniapl.kernels.cores import sort_in_place
from miniapl.kernels.lookup import decoded, find_keys, group_keys
from miniapl.kernels.natively import LARGE, natively
from miniapl.kernels.tables import looked_up
from miniapl.primitives.order.ordering import ranks
from miniapl.primitives.scalar.cases import fixed_point
from miniapl.primitives.search.index_of import frame_of
from miniapl.primitives.search.keys import cell_keys
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.spans import packed
from miniapl.primitives.structure.catenate import catenate
from miniapl.primitives.structure.shape import ravel
from miniapl.primitives.tabular import Columns, Gapped
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import Array, Data, Value, aids_of, as_array, extremes, from_data, items
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed

_MOST_PLAINLY_SORTED = 500  # keys, up to which NumPy's stable sort is quickest
_RADIX_RANGE = 1 << 32  # of keys that native code sorts a digit at a time
_BLOCK = 1 << 15  # keys at a time, so that temporaries stay in the cache


@monad("⍋", "Grade Up", example="⍋30 10 20", aliases="sort ascending order argsort")
def grade_up(w: Value) -> Value:
    """The indices that put the major cells of Y in ascending order."""
    return _grade(_major_cells(w), False)


@monad("⍒", "Grade Down", example="⍒30 10 20", aliases="sort descending order")
def grade_down(w: Value) -> Value:
    """The indices that put the major cells of Y in descending order."""
    return _grade(_major_cells(w), True)


@dyad("⍋", "Dyadic Grade Up", example="'lmh'⍋'hlml'", aliases="collate sort alphabet")
def collate_up(alphabet: Value, w: Value) -> Value:
    """The indices that put the text Y in the order of the alphabet X."""
    return _grade(_collated(alphabet, _major_cells(w)), False)


@dyad("⍒", "Dyadic Grade Down", example="'lmh'⍒'hlml'", aliases="collate sort alphabet")
def collate_down(alphabet: Value, w: Value) -> Value:
    """The indices that put the text Y in the reverse order of the alphabet X."""
    return _grade(_collated(alphabet, _major_cells(w)), True)


@dyad("⍸", "Interval Index", example="10 20 30⍸5 20 25", aliases="bin bucket searchsorted")
def interval_index(a: Value, w: Value) -> Value:
    """For each cell of Y, the index of the last major cell of sorted X that is not after it."""
    before = settings().io - 1
    if isinstance(w, (int, float)) and isinstance(a, Array) and a.kind in "if" and a.size < 100:
        listed = a.data.tolist()
        if len(a.shape) == 1 and listed == sorted(listed):
            return bisect_right(listed, w) + before
    frame = frame_of(a, w, "⍸")
    edges, sought = as_array(a), as_array(w)
    count = edges.shape[0]
    if not edges.size:
        reserve(frame)
        return from_data(np.full(frame, count + before))
    are_alike = edges.kind == sought.kind == "u" or (edges.kind in "bif" and sought.kind in "bif")
    if len(edges.shape) == 1 and are_alike:
        keys, sought_keys = edges.data, sought.data.ravel()
    else:
        joint = _sort_keys([edges, sought] if sought.size else [edges], edges.size // count)
        keys, sought_keys = joint[:count], joint[count:]
    aids = aids_of(edges)
    if aids.ascending != count and not _ascends(keys):
        raise domain_error("the left argument of ⍸ must be in ascending order")
    aids.ascending = count if type(edges) is Array else 0  # a list can change unnoticed
    found = _count_up_to(keys, sought_keys).astype(int_type(0, count), copy=False)
    found += before
    return from_data(found.reshape(frame), (before, count + before))


def _count_up_to(keys: Data, sought: Data) -> Data:
    """How many of the ascending keys are at most each one sought."""
    if len(sought) <= _MOST_PLAINLY_SORTED or keys.dtype.kind == "S":
        return keys.searchsorted(sought, "right")
    if len(keys) <= 16:
        counts = np.zeros(len(sought), np.int8)
        for key in keys:
            counts += (sought >= key).view(np.int8)
        return counts
    if len(keys) > len(sought):
        return keys.searchsorted(sought, "right")
    if keys.dtype.kind != "f" and sought.dtype.kind != "f":
        low, high = int(keys[0]), int(keys[-1])
        if high - low < 4 * len(sought) and max(-low, high) < 2**62:
            gaps = np.concatenate(([1], np.diff(keys.astype(np.intp)), [1]))
            table = np.arange(len(keys) + 1, dtype=int_type(0, len(keys))).repeat(gaps)
            return looked_up(table, sought, low - 1)
    return _bisected(keys, sought)


def _bisected(keys: Data, sought: Data) -> Data:
    """A binary search that takes each step for a block at once, and so never has to branch."""
    dtype, counts = np.result_type(keys, sought), np.empty(len(sought), int_type(0, len(keys)))
    keys = keys.astype(dtype, order="C", copy=False)
    for start in range(0, len(sought), _BLOCK):
        block = sought[start : start + _BLOCK].astype(dtype, copy=False)
        passed, left = np.zeros(len(block), np.intp), len(keys)
        while left:
            step = (left + 1) // 2
            passed += (keys[step - 1 :].take(passed, mode="clip") <= block) * step
            left -= step
        counts[start : start + _BLOCK] = passed
    return counts


def _major_cells(w: Value) -> Array:
    if not isinstance(w, Array) or not w.shape:
        raise rank_error("a scalar cannot be graded")
    return w


def _grade(array: Array, descending: bool) -> Array:
    count, origin = array.shape[0], settings().io
    if len(array.shape) == 1 and array.kind in "bifu":
        order = stable_order(array.data, descending)
    elif isinstance(array, Columns):
        order = _column_order(array, descending)
    elif isinstance(array, Gapped) and len(array.shape) == 1:
        order = _gapped_order(array, descending)
    elif array.size:
        order = stable_order(_sort_keys([array], array.size // count), descending)
    else:
        reserve([count])
        order = np.arange(count)
    if origin:
        order += origin
    return Array(order, (origin, max(count - 1, 0) + origin))


def _column_order(table: Columns, descending: bool) -> Data:
    """Sort by each column in turn, from the last."""
    order = np.arange(table.shape[0])
    for column in reversed(table.columns):
        order = order[_grade(as_array(gather(column, order)), descending).data - settings().io]
    return order


def _gapped_order(column: Gapped, descending: bool) -> Data:
    """⎕NULL comes after the empty texts, and before any other text or number."""
    values = column.values
    order = _grade(values, descending).data - settings().io
    tiers = np.where(values.lengths() > 0, 2, 0) if isinstance(values, Packed) else 2
    order[column.missing[order]] = np.flatnonzero(column.missing)
    found: Data = order[stable_order(np.where(column.missing, 1, tiers)[order], descending)]
    return found


def stable_order(keys: Data, descending: bool = False) -> Data:
    """The positions that sort a vector of reals or byte strings. Ties keep their order."""
    count = len(keys)
    if descending:
        if keys.dtype.kind != "S":
            return stable_order(-keys if keys.dtype.kind == "f" else ~keys)
        return count - 1 - stable_order(keys[::-1])[::-1]
    if count <= _MOST_PLAINLY_SORTED or keys.itemsize == 1:
        return keys.argsort(kind="stable")
    if _ascends(keys[:_MOST_PLAINLY_SORTED]) and _ascends(keys):
        return np.arange(count, dtype=int_type(0, count))
    if keys.dtype.kind == "S":
        return _mended(stable_order(keys.astype("S8").view(">u8") >> 1), keys)
    if keys.dtype.kind == "f":
        keys = _float_keys(keys)
    low, high = int(keys.min()), int(keys.max())
    if count < LARGE or high - low >= _RADIX_RANGE:
        return _packed_order(keys, low, high)
    return natively("grade", [keys, low, high], count, lambda: _packed_order(keys, low, high))


def _packed_order(keys: Data, low: int, high: int) -> Data:
    count = len(keys)
    key_bits, place_bits = (high - low).bit_length(), count.bit_length()
    dropped = max(key_bits + place_bits - 64, 0)
    unsigned = np.uint32 if key_bits + place_bits <= 32 else np.uint64
    packed: Data = np.empty(count, unsigned)
    for start in range(0, count, _BLOCK):
        block = packed[start : start + _BLOCK]
        np.subtract(keys[start : start + _BLOCK], low, out=block, dtype=np.int64, casting="unsafe")
        if dropped:
            block >>= dropped
        block <<= place_bits
        block |= np.arange(start, start + len(block), dtype=unsigned)
    sort_in_place(packed)
    packed &= (1 << place_bits) - 1
    order = packed.view(f"i{packed.itemsize}")
    return _mended(order, keys) if dropped else order


def _ascends(keys: Data) -> bool:
    return not np.count_nonzero(keys[1:] < keys[:-1])


def _mended(order: Data, keys: Data) -> Data:
    """Finish an order that went by the high bits of the keys. The stable sort is quick on runs."""
    nearly = keys.take(order)
    return order if _ascends(nearly) else order.take(nearly.argsort(kind="stable"))


def _float_keys(reals: Data) -> Data:
    """Integers in the same order as the floats."""
    if fixed := fixed_point(reals):
        return fixed[0]
    bits: Data = (reals + 0.0).view(np.int64)  # adding zero turns a negative zero into zero
    if bits.min() < 0:
        bits ^= (bits >> 63) & (2**63 - 1)
    return bits


def _sort_keys(arrays: list[Array], width: int) -> Data:
    """A key for each run of `width` items in these non-empty arrays, taken one after another."""
    kinds = {array.kind for array in arrays}
    are_nested = kinds == {"O"} and width == 1
    if are_nested and sum([array.size for array in arrays]) > _MOST_PLAINLY_SORTED:
        words = packed(functools.reduce(catenate, map(ravel, arrays)))
        if words:
            return _packed_ranks(words)
    if kinds != {"u"} and not kinds.isdisjoint("uO"):
        data = ranks([each for array in arrays for each in items(array)])
    else:
        data = np.concatenate([array.data.ravel() for array in arrays])
    if data.dtype.kind == "c":
        data, width = data.view(np.float64), 2 * width
    return _row_keys((_float_keys(data) if data.dtype.kind == "f" else data).reshape(-1, width))


def _packed_ranks(array: Packed) -> Data:
    """Only distinct items are sorted: as padded rows, unless those would take much room."""
    groups, firsts = group_keys(cell_keys([array], 1, 0)[0])
    distinct = as_array(gather(array, firsts))
    if isinstance(distinct, Packed) and distinct.flat.kind != "f":
        flat, lengths = distinct.flat.data, distinct.lengths()
        width = int(lengths.max())
        if width * len(lengths) <= 16 * len(flat):
            low, high = int(flat.min()) - 1, int(flat.max())
            rows = np.full((len(lengths), width), low, int_type(low, high))
            rows[np.arange(width) < lengths[:, None]] = flat
            found = np.empty(len(lengths), np.intp)
            found[stable_order(_row_keys(rows))] = np.arange(len(lengths))
            return found.take(groups)
    return ranks(items(distinct)).take(groups)


def _row_keys(rows: Data) -> Data:
    width = rows.shape[1]
    if width == 1:
        return rows[:, 0]
    low, high = map(int, extremes(rows))
    if width * (high - low + 1).bit_length() < 63:
        return decoded(rows, low, high - low + 1)
    digit = np.min_scalar_type(high - low).newbyteorder(">")
    digits = np.subtract(rows, low, dtype=np.int64).astype(digit, order="C")
    return digits.view(f"S{width * digit.itemsize}")[:, 0]


def _collated(alphabet: Value, text: Array) -> Array:
    """A row of weights for each major cell: those along the alphabet's last axis come first."""
    letters = as_array(alphabet)
    if not letters.shape:
        raise rank_error("the alphabet of a grade cannot be a scalar")
    if any(array.kind != "u" and array.size for array in (letters, text)):
        raise domain_error("grading by an alphabet needs simple character arrays on both sides")
    if not letters.size or not text.size:
        return Array(np.zeros((text.shape[0], 0), np.int8))
    flat = letters.data.ravel()
    own, found = find_keys(flat, flat), find_keys(flat, text.data.ravel())
    weights = []
    for indices in reversed(np.unravel_index(np.arange(len(flat)), letters.shape)):
        least = np.full(len(flat) + 1, max(letters.shape))
        np.minimum.at(least, own, indices)
        weights.append(least.take(found).reshape(-1, math.prod(text.shape[1:])))
    return Array(np.hstack(weights))
