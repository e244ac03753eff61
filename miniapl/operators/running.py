"""Scans and wide windows of flat numeric arrays by scalar primitives.

Sums and products run from the left, as in Dyalog. A long running maximum skips the blocks that
set no record. A long parity scan works on 64 bits at a time, and the other Boolean scans need only
the first item that settles them. Windows whose order cannot matter double in width at each pass.
Both entry points take a non-empty array, and may return None.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from miniapl.kernels.natively import natively
from miniapl.kernels.sorting import fixed_point
from miniapl.operators.folds import (
    BOOLEAN,
    EXTREMES,
    LOGIC,
    MANY_ROWS,
    SETTLED,
    SHORT_AXIS,
    alternated,
    as_floats,
    first_or_last,
    products,
    sum_bounds,
)
from miniapl.primitives.layout import from_last, to_last
from miniapl.primitives.select.replicate import mask_of
from miniapl.runtime.context import in_decimal
from miniapl.values.arrays import Array, Data, Value, bounds_of, from_data
from miniapl.values.numbers import EXACT_INT, MAX_INT, int_type

_LONG = 8192  # items
_BLOCK = 512
_WINDOWS = 1 << 15  # at a time, so that temporaries stay in the cache


def scan_flat(glyph: str, w: Array, axis: int) -> Value | None:
    """f\\[axis]w."""
    if w.kind in "uO":
        return None
    if glyph in ("+", "-"):
        terms = w if glyph == "+" else alternated(w, axis)
        bounds = sum_bounds(terms, w.shape[axis])
        if bounds is None and in_decimal():
            return None
        if bounds is None and glyph == "-" and not _never_rounds(w, w.shape[axis]):
            return None  # each prefix must be reduced from the right
        if bounds is None:
            return from_data(_accumulate(np.add, as_floats(terms), axis))
        return Array(_in_any_order(np.add, terms.data, axis, int_type(*bounds)), bounds)
    if glyph in EXTREMES and w.kind != "c":
        return Array(_in_any_order(EXTREMES[glyph], w.data, axis, w.data.dtype), w.bounds)
    if glyph == "×" and w.kind != "c":
        return products(_accumulate, w, axis)
    bits = mask_of(w) if glyph in BOOLEAN else None
    if bits is None and glyph == "∨" and w.kind == "i" and bounds_of(w)[0] >= 0:
        return Array(_accumulate(np.gcd, w.data, axis), (0, bounds_of(w)[1]))
    return None if bits is None else Array(_scan_booleans(glyph, bits, axis))


def _never_rounds(w: Array, count: int) -> bool:
    """Whether every sum of up to `count` of these floats is exact, so that any order will do."""
    return count * EXACT_INT <= MAX_INT and fixed_point(w.data.ravel()) is not None


def _in_any_order(ufunc: np.ufunc, data: Data, axis: int, dtype: np.dtype[Any]) -> Data:
    if data.ndim > 1 or len(data) < _LONG:
        return _accumulate(ufunc, data, axis, dtype)

    def plain() -> Data:
        return _accumulate(ufunc, data, 0, dtype) if ufunc is np.add else _records(ufunc, data)

    return natively(f"scan {ufunc.__name__} {dtype.char}", [data], len(data), plain)


def _accumulate(ufunc: np.ufunc, data: Data, axis: int, dtype: Any = None) -> Data:
    """`ufunc.accumulate`, which is slow across many rows."""
    length, dtype = data.shape[axis], dtype or data.dtype
    if data.size < MANY_ROWS * length or (axis == data.ndim - 1 and length > SHORT_AXIS):
        if data.dtype == dtype or data.size < _LONG:
            return ufunc.accumulate(data, axis, dtype)
        widened = data.astype(dtype)
        return ufunc.accumulate(widened, axis, dtype, widened)
    running = data.astype(dtype)
    rows = to_last(running, axis)
    for position in range(1, length):
        ufunc(rows[..., position - 1], rows[..., position], out=rows[..., position])
    return running


def _records(extreme: np.ufunc, data: Data) -> Data:
    whole = len(data) - len(data) % _BLOCK
    blocks = data[:whole].reshape(-1, _BLOCK)
    best = extreme.accumulate(extreme.reduce(blocks, 1))
    improves = np.concatenate(([True], best[1:] != best[:-1]))
    if np.count_nonzero(improves) > len(best) // 2:
        return extreme.accumulate(data)
    found = np.empty(len(data), data.dtype)
    table = found[:whole].reshape(blocks.shape)
    table[...] = best[:, None]
    table[improves] = extreme.accumulate(blocks[improves].ravel()).reshape(-1, _BLOCK)
    found[whole:] = extreme(extreme.accumulate(data[whole:]), best[-1])
    return found


def _parities(bits: Data, axis: int) -> Data:
    if bits.ndim > 1 or len(bits) < _LONG:
        return _accumulate(np.logical_xor, bits, axis)
    octets = np.packbits(bits, bitorder="little")
    words = np.concatenate((octets, np.zeros(-len(octets) % 8, np.uint8))).view("<i8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= np.bitwise_xor.accumulate(words[:-1] >> 63)  # all ones after an odd count
    return np.unpackbits(words.view(np.uint8), count=len(bits), bitorder="little").view(bool)


def _scan_booleans(glyph: str, bits: Data, axis: int) -> Data:
    if glyph in ("≠", "="):
        return _parities(bits, axis) if glyph == "≠" else ~_parities(~bits, axis)
    settling, settled, negates = SETTLED.get(glyph) or (glyph == "∨", glyph == "∨", False)
    if bits.ndim == 1 and not negates:
        stop = int(bits.argmax() if settling else bits.argmin())
        found = bits.copy()
        if bits[stop] == settling:
            found[stop + 1 :] = settled
        return found
    if glyph in LOGIC and axis < bits.ndim - 1:
        return _accumulate(LOGIC[glyph], bits, axis)
    rows = to_last(bits, axis)
    narrow = int_type(0, rows.shape[-1])
    positions = np.arange(rows.shape[-1], dtype=narrow)
    stops = first_or_last(rows == settling)[..., None].astype(narrow)
    found = rows | (positions > stops) if settled else rows & (positions <= stops)
    if negates:
        found ^= np.minimum(positions, stops) & 1 == 1
    return from_last(found, axis)


def reduce_windows(glyph: str, w: Array, axis: int, size: int) -> Value | None:
    """size f/[axis]w, without visiting each item once for each window that it is in."""
    if w.kind not in "bif":
        return None
    if glyph == "+":
        return _window_sums(w, axis, size)
    data = w.data if glyph in EXTREMES else mask_of(w) if glyph in ("∧", "∨") else None
    if data is None:
        return None
    ufunc, rows, covered = EXTREMES.get(glyph) or LOGIC[glyph], to_last(data, axis), 1
    while covered < size:  # windows may overlap, since meeting an item twice changes nothing
        step = min(covered, size - covered)
        rows = ufunc(rows[..., :-step], rows[..., step:])
        covered += step
    return Array(from_last(rows, axis), w.bounds if glyph in EXTREMES else None)


def _window_sums(w: Array, axis: int, size: int) -> Value | None:
    bounds = sum_bounds(w, size)
    if bounds is None and (size <= SHORT_AXIS or in_decimal() or not _never_rounds(w, size)):
        return None  # each window must be added from the left
    terms = as_floats(w) if bounds is None else w.data.astype(int_type(*bounds), copy=False)
    rows = to_last(terms, axis)
    sums = np.empty_like(rows[..., size - 1 :])
    step = max(_WINDOWS, 8 * size)
    for start in range(0, sums.shape[-1], step):
        covered = rows[..., start : start + step + size - 1]
        _add_doubling(covered, size, sums[..., start : start + step])
    return Array(from_last(sums, axis), bounds)


def _add_doubling(rows: Data, size: int, sums: Data) -> None:
    """Make up each window from runs of 1, 2, 4... items, as the bits of its size say."""
    sums[...], covered = 0, 0
    for bit in range(size.bit_length()):
        run = 1 << bit
        if bit:
            rows = rows[..., : -run // 2] + rows[..., run // 2 :]
        if size & run:
            sums += rows[..., covered : covered + sums.shape[-1]]
            covered += run
