"""Reductions of flat numeric arrays by scalar primitives, in linear time.

A small vector has methods that are quick to start. Whole numbers are summed in the narrowest type
that their bounds allow, and as floats past 2*53. Floats are summed from the left, as in Dyalog.
Logic and comparisons of Booleans have closed forms. Each entry point takes the glyph and a
non-empty array, and returns None when it has no method; the caller then folds from the right.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.kernels.natively import LARGE, natively
from miniapl.primitives.layout import along, to_last
from miniapl.primitives.select.replicate import mask_of
from miniapl.runtime.context import in_decimal
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Value,
    bounds_of,
    enclose,
    from_data,
    from_items,
    like,
    tight_bounds,
)
from miniapl.values.decimals import read_decimal
from miniapl.values.numbers import MAX_INT, Bounds, int_type
from miniapl.values.packed import Packed, offsets_of

EXTREMES: dict[str, np.ufunc] = {"⌈": np.maximum, "⌊": np.minimum}
LOGIC: dict[str, np.ufunc] = {"∧": np.logical_and, "∨": np.logical_or, "≠": np.logical_xor}

# On Booleans, one left argument settles each of these, and the other passes the right argument
# on, perhaps negated: (the settling argument, the result that it gives, whether the other negates).
SETTLED = {
    "<": (True, False, False),
    "≤": (False, True, False),
    ">": (False, False, True),
    "≥": (True, True, True),
    "⍲": (False, True, True),
    "⍱": (True, False, True),
}
BOOLEAN = {*LOGIC, *SETTLED, "="}

SHORT_AXIS, MANY_ROWS = 16, 200  # with both, a loop along the axis beats NumPy's own
_ABREAST = 256  # rows
_NARROW = 8  # rows; fewer that lie side by side are quicker to sum one at a time
_LISTED = 48  # items
_LONG_PIECE = 4  # items on average, from which each piece is quicker to sum by itself
_BLOCK_BYTES = 1 << 18


def sum_bounds(w: Array, count: int) -> Bounds | None:
    """Bounds on any sum of up to `count` items, if all such sums are exact integers."""
    if w.kind not in "bi":
        return None
    low, high = w.bounds or tight_bounds(w)
    if count * low < -MAX_INT or count * high > MAX_INT:
        low, high = tight_bounds(w)
        if count * low < -MAX_INT or count * high > MAX_INT:
            return None
    return (low * count if low < 0 else 0), (high * count if high > 0 else 0)


def as_floats(w: Array) -> Data:
    return w.data if w.kind in "fc" else w.data.astype(np.float64)


def _along(ufunc: np.ufunc, data: Data, axis: int, dtype: Any = None) -> Any:
    if data.size < 2 * MANY_ROWS:
        return ufunc.reduce(data, axis, dtype)
    length = data.shape[axis]
    is_tall = not axis and length >= 8 * _ABREAST and 1 < data[0].size < _ABREAST
    if is_tall and ufunc is not np.multiply:
        whole = length - length % _ABREAST  # NumPy is slow on short rows, so join them up
        partial = ufunc.reduce(data[:whole].reshape(-1, _ABREAST, *data.shape[1:]), 0, dtype)
        return ufunc.reduce(np.concatenate((partial, data[whole:])), 0, dtype)
    if length > SHORT_AXIS or data.size < MANY_ROWS * length:
        return ufunc.reduce(data, axis, dtype)
    return _by_columns(ufunc, to_last(data, axis), dtype)


def _by_columns(ufunc: np.ufunc, rows: Data, dtype: Any = None) -> Data:
    """Combine each row from the left, a cache-sized block of rows at a time."""
    totals = rows[..., 0].astype(dtype or rows.dtype)
    step = max(1, _BLOCK_BYTES // max(abs(rows.strides[0]), totals[:1].nbytes))
    for top in range(0, len(rows), step):
        block, total = rows[top : top + step], totals[top : top + step]
        for column in range(1, rows.shape[-1]):
            ufunc(total, block[..., column], out=total, casting="unsafe")
    return totals


def sum_floats(data: Data, axis: int) -> Any:
    """Sum along an axis, from the left."""
    if data.size < 2 * MANY_ROWS:
        return _subtracted(data, axis)
    if data.ndim == 1 and len(data) >= LARGE and data.dtype.kind == "f":
        return natively("total", [data], len(data), lambda: _subtracted(data))
    rows = to_last(data, axis)
    count = rows.size // rows.shape[-1]
    abreast = count > 1 and abs(rows.strides[-2]) <= abs(rows.strides[-1])
    if count >= MANY_ROWS and (abreast or rows.shape[-1] <= SHORT_AXIS):
        return _by_columns(np.add, rows)
    if abreast and rows.ndim == 2 and count < _NARROW and rows.shape[-1] >= MANY_ROWS:
        return np.array([sum_floats(row, 0) for row in rows])
    return _subtracted(rows)


def _subtracted(data: Data, axis: int = -1) -> Any:
    """NumPy adds in pairs, which rounds differently. It subtracts in order, and -(-a-b) is a+b."""
    return 0.0 - np.subtract.reduce(data, axis, initial=0.0)


def _sum(w: Array, axis: int) -> Value | None:
    bounds = sum_bounds(w, w.shape[axis])
    if bounds is None and w.kind == "i" and in_decimal():  # 34 digits hold any such sum exactly
        totals = np.asarray(w.data.astype(object).sum(axis), object)
        return from_items([read_decimal(each) for each in totals.flat], totals.shape)
    if bounds is None:
        return None if in_decimal() else from_data(sum_floats(as_floats(w), axis))
    data = w.data.view(np.int8) if w.kind == "b" else w.data
    totals = _along(np.add, data, axis, int_type(bounds[0], bounds[1]))
    return Array(totals, bounds) if totals.ndim else int(totals)


def alternated(w: Array, axis: int) -> Array:
    """The array with every second item along the axis negated."""
    bounds = None
    if w.kind in "bi":
        low, high = bounds_of(w)
        bounds = min(low, -high), max(high, -low)
    data = w.data.astype(int_type(*bounds) if bounds else w.data.dtype)
    to_last(data, axis)[..., 1::2] *= -1
    return Array(data, bounds)


def products(multiply: Callable[..., Any], w: Array, axis: int) -> Value | None:
    """Products of w's items, worked out as floats, and as integers again if they can be."""
    if in_decimal():
        with np.errstate(all="ignore"):
            data = multiply(np.multiply, as_floats(w), axis)
        is_exact = w.kind in "bi" and np.abs(data).max() < MAX_INT
        return from_data(data.astype(np.int64)) if is_exact else None
    data = multiply(np.multiply, as_floats(w), axis)
    if w.kind in "bi" and np.abs(data).max() <= MAX_INT:
        data = data.astype(np.int64)
    return from_data(data)


def reduce_vector(glyph: str, w: Array) -> Value | None:
    """f/w for the commonest small cases, where NumPy's overhead would be most of the time."""
    kind, length = w.kind, w.shape[0]
    if kind == "b":
        if glyph == "+":
            return int(np.count_nonzero(w.data))
        if glyph == "≠":
            return bool(np.count_nonzero(w.data) & 1)
        if glyph in ("∧", "∨"):
            return bool(w.data[w.data.argmax() if glyph == "∨" else w.data.argmin()])
    if length > SMALL or kind not in "if" or (kind == "f" and in_decimal()):
        return None
    data = w.data
    if glyph in EXTREMES:
        return data.item(data.argmax() if glyph == "⌈" else data.argmin())  # type: ignore[no-any-return]
    if glyph == "+" and kind == "f":
        return np.add.accumulate(data).item(-1) + 0.0  # type: ignore[no-any-return]
    if length > _LISTED:
        return int(np.add.reduce(data)) if glyph == "+" and sum_bounds(w, length) else None
    listed: list[float] = data.tolist()
    if glyph == "+" and (data.itemsize < 8 or sum(map(abs, listed)) <= MAX_INT):
        return sum(listed)
    if glyph == "×" and abs(product := math.prod(listed)) <= MAX_INT:
        return product
    return None


def reduce_flat(glyph: str, w: Array, axis: int) -> Value | None:
    """f/[axis]w."""
    if w.kind in "uO":
        return None
    if glyph == "+":
        return _sum(w, axis)
    if glyph in EXTREMES and w.kind != "c":
        return like(w, _along(EXTREMES[glyph], w.data, axis))
    if glyph == "×" and w.kind != "c":
        return products(_along, w, axis)
    if glyph == "-":
        signed = alternated(w, axis)
        return _sum(
            Array(signed.data[along(axis, slice(None, None, -1))], signed.bounds), axis
        )  # from the right
    bits = mask_of(w) if glyph in BOOLEAN else None
    if bits is not None:
        return from_data(_reduce_booleans(glyph, bits, axis))
    if glyph == "∨" and w.kind == "i":
        return from_data(np.gcd.reduce(w.data, axis, np.int64))
    return None


def _reduce_booleans(glyph: str, bits: Data, axis: int) -> Any:
    if glyph in LOGIC:
        return _along(LOGIC[glyph], bits, axis)
    if glyph == "=":
        return ~_along(np.logical_xor, ~bits, axis)
    settling, settled, negates = SETTLED[glyph]
    rows = to_last(bits, axis)
    stop = first_or_last(rows == settling)
    found = np.where(stop < rows.shape[-1] - 1, settled, rows[..., -1])
    return found ^ (stop & 1 == 1) if negates else found


def first_or_last(marks: Data) -> Any:
    """In each row, the position of the first mark, or else of the end. It changes `marks`."""
    marks[..., -1] = True
    return marks.argmax(-1)


def reduce_across(glyph: str, w: Packed) -> Value | None:
    """f/w for pieces of one length, where the order of the fold cannot matter."""
    flat, width = w.flat, int(w.offsets[1])
    exact = glyph in EXTREMES or (glyph == "+" and sum_bounds(flat, w.shape[0]))
    if not (exact or (glyph in BOOLEAN and flat.kind == "b")):
        return None
    if not width or (w.lengths() != width).any():
        return None
    found = reduce_flat(glyph, Array(flat.data.reshape(-1, width), flat.bounds), 0)
    return None if found is None else enclose(found)


def reduce_pieces(glyph: str, w: Packed) -> Array | None:
    """f/¨w."""
    flat, starts, lengths = w.flat, w.starts, w.lengths()
    bounds = sum_bounds(flat, int(lengths.max())) if glyph == "+" else None
    if bounds and (flat.size < _LONG_PIECE * len(starts) or not lengths.all()):
        # The running totals may wrap round; their differences are right.
        totals = np.diff(offsets_of(flat.data).take(w.offsets))
        return Array(totals.astype(int_type(*bounds), copy=False), bounds)
    if bounds:
        return Array(np.add.reduceat(flat.data, starts, dtype=int_type(*bounds)), bounds)
    if not lengths.all():
        return None
    if glyph in ("⊣", "⊢"):
        return w.picked(starts if glyph == "⊣" else w.offsets[1:] - 1)
    if glyph in EXTREMES and flat.kind != "u":
        return Array(EXTREMES[glyph].reduceat(flat.data, starts), flat.bounds)
    if glyph in LOGIC and flat.kind == "b":
        return Array(LOGIC[glyph].reduceat(flat.data, starts))
    if glyph == "+" and flat.kind == "f" and not in_decimal():
        terms = flat.data.copy()
        terms[starts] *= -1  # so that subtracting the rest sums each piece from the left
        return Array(0.0 - np.subtract.reduceat(terms, starts))
    return None
