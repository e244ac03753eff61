"""Primitives under ¨, for all the items at once.

Most methods work on a `Packed`. An ordinary vector of short, simple vectors is packed first,
which costs less than one call of a primitive for each. A composition of primitives runs one part
at a time. `each_monad` and `each_dyad` take non-empty arguments, and may decline with None. Batches
of vectors use the same methods.
"""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from miniapl.operators.compose import Atop, Beside
from miniapl.operators.folds import reduce_pieces
from miniapl.operators.operands import glyph_of, is_flat
from miniapl.operators.reduce import Reduce
from miniapl.primitives.layout import as_vector, cut
from miniapl.primitives.search.index_of import membership
from miniapl.primitives.spans import packed, spans
from miniapl.primitives.structure.catenate import joined
from miniapl.primitives.structure.format import format_each
from miniapl.primitives.structure.nest import split
from miniapl.primitives.tabular import Gapped, nulls_in, without_gaps
from miniapl.runtime.context import in_decimal, settings
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import (
    NULL,
    Array,
    Data,
    Shape,
    Value,
    as_array,
    enclose,
    from_data,
    items,
    shape_of,
    to_str,
    vector,
)
from miniapl.values.functions import Function, Train
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed, offsets_of, runs

FEWEST_AT_ONCE = 16  # items; a loop is quicker for fewer
_NUMERAL = r"¯?[0-9]{1,15}(?:\.[0-9]{1,20})?"


def each_monad(f: Function, w: Array) -> Value | None:
    """f¨w."""
    if isinstance(f, Beside | Atop):
        return _composed(f, w)
    if isinstance(f, Train):
        return _chained(f.middle, f.right, w) if f.left is None else None
    if isinstance(f, Reduce):
        pieces = _packed(w) if glyph_of(f.left) else None
        return None if pieces is None else reduce_pieces(glyph_of(f.left), pieces)
    glyph = glyph_of(f)
    if glyph in ("⊢", "⊣"):
        return w
    if (glyph == "⊃" and settings().ml >= 2) or (glyph == "∊" and not settings().ml):
        return None
    if not isinstance(w, Packed) and glyph in _ON_ANY:
        return _ON_ANY[glyph](w)
    pieces = _packed(w) if glyph in _ON_PACKED else None
    return None if pieces is None else _ON_PACKED[glyph](pieces)


def each_dyad(f: Function, a: Value, w: Value, shape: Shape) -> Value | None:
    """a f¨w, which has the given shape."""
    glyph = glyph_of(f)
    if glyph == ",":
        return _join(a, w, shape)
    if glyph in ("≡", "≢"):
        found = _matching(w, a) if shape_of(w) == shape else _matching(a, w)
        return None if found is None else Array(found if glyph == "≡" else ~found, (0, 1))
    if glyph in ("↑", "↓") and type(a) is int:
        pieces = _packed(w)
        return None if pieces is None else (_take if glyph == "↑" else _drop)(a, pieces)
    return None


def _matching(column: Value, sought: Value) -> Data | None:
    """Which items match a scalar, if that is ⎕NULL or the column is stored flat."""
    if not isinstance(column, Array) or shape_of(sought):
        return None
    if sought is NULL:
        return nulls_in(column)
    if not isinstance(column, Gapped | Packed):
        return None
    values, missing = without_gaps(column)
    return membership(values, as_array(sought)).reshape(missing.shape) & ~missing


def _composed(f: Beside | Atop, w: Array) -> Value | None:
    left, right = f.left, f.right
    if not isinstance(right, Function):
        assert isinstance(left, Function)
        assert right is not None
        return each_dyad(left, w, enclose(right), w.shape)
    if not isinstance(left, Function):
        return each_dyad(right, enclose(left), w, w.shape)
    return _chained(left, right, w)


def _chained(last: Function, first: Function, w: Array) -> Value | None:
    if glyph_of(last) not in _ON_PACKED and not isinstance(last, Reduce):
        return None
    between = each_monad(first, w)
    return each_monad(last, between) if isinstance(between, Array) else None


def _packed(w: Value) -> Packed | None:
    """The value packed, if it is a vector of short, simple vectors of one kind."""
    return packed(w) if isinstance(w, Array) and len(w.shape) == 1 else None


def _tallies(w: Array) -> Value:
    if w.kind != "O":
        return Array(np.ones(w.shape, np.int8), (1, 1))
    counts = [x.shape[0] if isinstance(x, Array) and x.shape else 1 for x in items(w)]
    return Array(np.fromiter(counts, np.int64, len(counts)).reshape(w.shape))


def _ravels(w: Array) -> Value | None:
    return None if w.kind == "O" else split(Array(w.data[..., None], w.bounds))


def _ranges(w: Array) -> Value | None:
    if w.kind != "i" or len(w.shape) > 1 or w.data.min() < 0:
        return None
    reserve((int(w.data.sum(dtype=np.float64)),), 16)
    found = ranges(w.data, settings().io)
    return cut(found.flat, found.offsets)


def ranges(lengths: Data, start: int) -> Packed:
    """For each of these lengths, that many numbers counting up from `start`."""
    offsets, highest = offsets_of(lengths), start + int(lengths.max())
    end = start + offsets.item(-1)
    steps = np.arange(start, end, dtype=int_type(0, end))
    steps -= offsets[:-1].astype(steps.dtype).repeat(lengths)
    return Packed(Array(steps.astype(int_type(0, highest)), (start, highest)), offsets)


_ON_ANY: dict[str, Callable[[Array], Value | None]] = {
    "≢": _tallies,
    ",": _ravels,
    "⍳": _ranges,
    "⍕": format_each,
}


def _lengths(w: Packed) -> Array:
    return Array(w.lengths(), (0, w.flat.size))


def _reversed(w: Packed) -> Value:
    mirrors = np.repeat(w.starts + w.offsets[1:] - 1, w.lengths())
    mirrors -= np.arange(len(mirrors))
    return Packed(w.picked(mirrors), w.offsets)


def _numerals(w: Packed) -> Value | None:
    """⍎¨w, if each item is a plain decimal number, which needs no compiling."""
    if w.flat.kind != "u":
        return None
    line = to_str(Array(np.insert(w.flat.data, w.offsets[1:], ord(" "))))
    numerals = line.replace("¯", "-").split()
    is_one_each = len(numerals) == w.shape[0] and w.lengths().all()
    if not is_one_each or not re.fullmatch(f"(?:{_NUMERAL} )*+", line):
        return None
    if "." not in line:
        return vector(list(map(int, numerals)))
    return None if in_decimal() else from_data(np.array(numerals, float))


_ON_PACKED: dict[str, Callable[[Packed], Value | None]] = {
    "⍎": _numerals,
    "≢": _lengths,
    "⍴": lambda w: Packed(_lengths(w), np.arange(len(w.offsets), dtype=np.int64)),
    "⊃": lambda w: padded(w, w.starts, w.starts < w.offsets[1:]),
    "⌽": _reversed,
    "⊖": _reversed,
    ",": lambda w: w,
    "∊": lambda w: w,
}


def padded(w: Packed, positions: Data, inside: Data) -> Array:
    """The flat items at these positions, with fills where they are not `inside` their piece."""
    if inside.all():
        return w.picked(positions)
    data = w.flat.data
    fill = data.dtype.type(ord(" ") if w.flat.kind == "u" else 0)
    if not len(data):
        return Array(np.full(positions.shape, fill))
    return Array(np.where(inside, data.take(positions, mode="clip"), fill))


def _take(count: int, w: Packed) -> Value:
    reserve((*w.shape, abs(count)), 16)
    starts, ends = w.offsets[:-1, None], w.offsets[1:, None]
    positions = starts + np.arange(count) if count > 0 else ends + np.arange(count, 0)
    return split(padded(w, positions, (starts <= positions) & (positions < ends)))


def _drop(count: int, w: Packed) -> Value:
    return spans(w, w.starts + max(count, 0), np.maximum(w.lengths() - abs(count), 0))


def _join(a: Value, w: Value, shape: Shape) -> Value | None:
    """a,¨w, where both sides hold scalars or vectors of the same kind."""
    left, right = _side(a, shape), _side(w, shape)
    if left is None or right is None:
        return None
    if not (isinstance(left, Packed) or isinstance(right, Packed)):
        if left.kind != right.kind:
            return None
        reserve((*shape, left.shape[-1] + right.shape[-1]))
        middle, dtype = left.shape[-1], np.promote_types(left.data.dtype, right.data.dtype)
        rows = np.empty((*shape, middle + right.shape[-1]), dtype)
        rows[..., :middle], rows[..., middle:] = left.data, right.data
        return split(Array(rows))
    x, y = _as_pieces(left, shape[0]), _as_pieces(right, shape[0])
    return None if x.flat.kind != y.flat.kind or x.flat.kind == "c" else catenate_each(x, y)


def catenate_each(x: Packed, y: Packed) -> Packed:
    """x,¨y, where both hold numbers or both hold characters."""
    offsets = x.offsets + y.offsets
    flat = np.empty(offsets[-1], np.result_type(x.flat.data, y.flat.data))
    # Only the shorter side needs positions; the other fills the gaps that it leaves.
    if x.flat.size <= y.flat.size:
        short, long, places = x, y, runs(offsets[:-1], x.offsets)
    else:
        short, long, places = y, x, runs(offsets[:-1] + x.lengths(), y.offsets)
    gaps = np.ones(len(flat), bool)
    gaps[places] = False
    flat[places], flat[gaps.nonzero()] = short.flat.data, long.flat.data
    return Packed(joined((x.flat, y.flat), flat), offsets)


def _side(side: Value, shape: Shape) -> Array | None:
    """What one argument of ,¨ adds to each result: pieces, or the rows of a flat array."""
    if isinstance(side, Array) and side.shape:
        if side.shape != shape:
            return None
        return _packed(side) if side.kind == "O" else Array(side.data[..., None])
    shared = as_vector(side.data.item() if isinstance(side, Array) else side)
    return shared if is_flat(shared) and len(shared.shape) == 1 else None


def _as_pieces(side: Array, count: int) -> Packed:
    if isinstance(side, Packed):
        return side
    width = side.shape[-1]
    reserve((count, width), 16)
    flat = np.tile(side.data, count) if len(side.shape) == 1 else side.data.ravel()
    return Packed(Array(flat), np.arange(count + 1, dtype=np.int64) * width)
