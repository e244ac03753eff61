"""Stable order and binary search, for keys that are reals or strings of bytes.

A stable sort is slow, so many keys are each packed with their position and sorted plainly. A key
too wide for that gives up its low bits, and a stable pass mends the order. A search compares with
each of a few keys, reads a table if they are close integers, and otherwise bisects.
"""

from __future__ import annotations

import numpy as np

from miniapl.kernels.blocks import BLOCK
from miniapl.kernels.cores import sort_in_place
from miniapl.kernels.lookup import decoded
from miniapl.kernels.natively import LARGE, natively
from miniapl.kernels.tables import looked_up
from miniapl.values.arrays import Data, extremes
from miniapl.values.numbers import int_type

MOST_PLAINLY_SORTED = 500  # keys, up to which NumPy's stable sort is quickest
_RADIX_RANGE = 1 << 32  # of keys that native code sorts a digit at a time
_MANY, _SAMPLE = 4096, 256  # items
_FINEST = 1024  # parts of 1 that a fixed-point number may count


def stable_order(keys: Data, descending: bool = False) -> Data:
    """The positions that sort a vector of reals or byte strings. Ties keep their order."""
    count = len(keys)
    if descending:
        if keys.dtype.kind != "S":
            return stable_order(-keys if keys.dtype.kind == "f" else ~keys)
        return count - 1 - stable_order(keys[::-1])[::-1]
    if count <= MOST_PLAINLY_SORTED or keys.itemsize == 1:
        return keys.argsort(kind="stable")
    if ascends(keys[:MOST_PLAINLY_SORTED]) and ascends(keys):
        return np.arange(count, dtype=int_type(0, count))
    if keys.dtype.kind == "S":
        return _mended(stable_order(keys.astype("S8").view(">u8") >> 1), keys)
    if keys.dtype.kind == "f":
        keys = float_keys(keys)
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
    for start in range(0, count, BLOCK):
        block = packed[start : start + BLOCK]
        np.subtract(keys[start : start + BLOCK], low, out=block, dtype=np.int64, casting="unsafe")
        if dropped:
            block >>= dropped
        block <<= place_bits
        block |= np.arange(start, start + len(block), dtype=unsigned)
    sort_in_place(packed)
    packed &= (1 << place_bits) - 1
    order = packed.view(f"i{packed.itemsize}")
    return _mended(order, keys) if dropped else order


def ascends(keys: Data) -> bool:
    return not np.count_nonzero(keys[1:] < keys[:-1])


def _mended(order: Data, keys: Data) -> Data:
    """Finish an order that went by the high bits of the keys. The stable sort is quick on runs."""
    nearly = keys.take(order)
    return order if ascends(nearly) else order.take(nearly.argsort(kind="stable"))


def float_keys(reals: Data) -> Data:
    """Integers in the same order as the floats."""
    if fixed := fixed_point(reals):
        return fixed[0]
    bits: Data = (reals + 0.0).view(np.int64)  # adding zero turns a negative zero into zero
    if bits.min() < 0:
        bits ^= (bits >> 63) & (2**63 - 1)
    return bits


def ordered_keys(rows: Data) -> Data:
    """A key for each row of an integer matrix, in the same order as the rows."""
    width = rows.shape[1]
    if width == 1:
        return rows[:, 0]
    low, high = map(int, extremes(rows))
    if width * (high - low + 1).bit_length() < 63:
        return decoded(rows, low, high - low + 1)
    digit = np.min_scalar_type(high - low).newbyteorder(">")
    digits = np.subtract(rows, low, dtype=np.int64).astype(digit, order="C")
    return digits.view(f"S{width * digit.itemsize}")[:, 0]


def count_up_to(keys: Data, sought: Data) -> Data:
    """How many of the ascending keys are at most each one sought."""
    if len(sought) <= MOST_PLAINLY_SORTED or keys.dtype.kind == "S":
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
    for start in range(0, len(sought), BLOCK):
        block = sought[start : start + BLOCK].astype(dtype, copy=False)
        passed, left = np.zeros(len(block), np.intp), len(keys)
        while left:
            step = (left + 1) // 2
            passed += (keys[step - 1 :].take(passed, mode="clip") <= block) * step
            left -= step
        counts[start : start + BLOCK] = passed
    return counts


def fixed_point(reals: Data) -> tuple[Data, float] | None:
    """Many floats as 32-bit integers, and the unit that those count, if that loses nothing.

    Whole numbers, halves and the like then sort and hash as quickly as integers. ⎕CT is too small
    to make two of them equal.
    """
    if reals.dtype.kind != "f" or len(reals) < _MANY:
        return None
    with np.errstate(all="ignore"):  # what does not fit fails the comparison
        sample = (reals[:: len(reals) // _SAMPLE] * _FINEST).astype(np.int64)
        bits = int(np.bitwise_or.reduce(sample)) | _FINEST
        scale = _FINEST // (bits & -bits)
        counts = np.empty(len(reals), np.int32)
        for start in range(0, len(reals), BLOCK):
            scaled, block = reals[start : start + BLOCK] * scale, counts[start : start + BLOCK]
            block[...] = scaled
            if not (block == scaled).all():
                return None
    return counts, 1 / scale
