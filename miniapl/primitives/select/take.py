"""Take and drop. Each gives a view of its argument, unless it pads or keeps very little."""

from __future__ import annotations

import numpy as np

from miniapl.errors import length_error, rank_error
from miniapl.primitives.growing import FEWEST_GROWN, pass_room
from miniapl.primitives.layout import as_vector, fills, packed_slice, part, with_fills
from miniapl.primitives.select.indexing import index
from miniapl.primitives.tabular import Tabular
from miniapl.runtime.arguments import axes_of, integer_list
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad
from miniapl.values.arrays import Array, Data, Value, as_array
from miniapl.values.packed import Packed


def _counts(a: Value, w: Value, axis: Value | None, glyph: str) -> tuple[Array, dict[int, int]]:
    """The array, with a scalar given the rank that it needs, and the count for each named axis."""
    counts = integer_list(a, f"the left argument of {glyph}")
    array = as_array(w)
    rank = len(array.shape)
    if axis is not None:
        axes = axes_of(axis, rank)
        if len(axes) != len(counts):
            raise length_error(f"{glyph} has {len(counts)} counts for {len(axes)} axes")
        return array, dict(zip(axes, counts, strict=True))
    if not rank:
        ones = (1,) * len(counts)
        reserve(ones)
        array = Array(array.data.reshape(ones), array.bounds, None, array.depth)
    elif len(counts) > rank:
        raise rank_error(f"{glyph} has {len(counts)} counts for an array of rank {rank}")
    return array, dict(enumerate(counts))


def _is_slice(data: Data) -> bool:
    """Packed slices each need new offsets, so a loop that keeps dropping is better unpacked."""
    return isinstance(data.base, np.ndarray) and data.base.nbytes > data.nbytes


def _window(array: Array, spans: list[slice]) -> Array:
    if type(array) is Packed and not _is_slice(array.flat.data):
        start, end, _ = spans[0].indices(array.shape[0])
        return packed_slice(array, start, end)
    if isinstance(array, Tabular) and not array.is_boxed:
        origin = settings().io
        places = [np.arange(*span.indices(n)) + origin for span, n in zip(spans, array.shape)]
        return as_array(index(array, [Array(each) for each in places]))
    return part(array, array.data[tuple(spans)])


def _take_cells(count: int, array: Array) -> Array:
    length = array.shape[0]
    if -length <= count <= length:
        return part(array, array.data[:count] if count >= 0 else array.data[count:])
    data = fills(array, (abs(count), *array.shape[1:]))
    data[slice(length) if count > 0 else slice(-count - length, None)] = array.data
    return with_fills(array, data)


@dyad("↑", "Take", example="3↑'stone'", aliases="head pad", axis=True)
def take(a: Value, w: Value, axis: Value | None = None) -> Value:
    """The first X items, or the last if X is negative, padded with fills if there are too few."""
    if isinstance(a, int) and axis is None and not isinstance(w, (Packed, Tabular)):
        return _take_cells(a, as_vector(w))
    array, counts = _counts(a, w, axis, "↑")
    if not counts:
        return w
    lengths, spans, padded = list(array.shape), [slice(None)] * len(array.shape), False
    for k, count in counts.items():
        size = abs(count)
        kept = size if size < lengths[k] else lengths[k]
        padded |= kept < size
        spans[k] = slice(-kept, None) if count < 0 < kept else slice(kept)
        lengths[k] = size
    if not padded:
        return _window(array, spans)
    data, corner = fills(array, tuple(lengths)), tuple(spans)
    data[corner] = array.data[corner]
    return with_fills(array, data)


def _undrop(a: Value, z: Value, axis: Value | None = None) -> Value:
    """Fills stand for the items that were dropped."""
    array, counts = _counts(a, z, axis, "↓")
    if not counts:
        return z
    lengths, spans = list(array.shape), [slice(None)] * len(array.shape)
    for k, count in counts.items():
        spans[k] = _after_dropping(count)
        lengths[k] += abs(count)
    data = fills(array, tuple(lengths))
    data[tuple(spans)] = array.data
    return with_fills(array, data)


def _after_dropping(count: int) -> slice:
    return slice(count, None) if count >= 0 else slice(count)


@dyad("↓", "Drop", example="2↓'stone'", aliases="tail behead", axis=True, inverse=_undrop)
def drop(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Y without its first X items, or without its last if X is negative."""
    if isinstance(a, int) and type(w) is Array and axis is None and w.shape:
        rest = part(w, w.data[a:] if a >= 0 else w.data[:a])
        if a >= 0 and w.shape[0] > FEWEST_GROWN:
            pass_room(w, rest)
        return rest
    array, counts = _counts(a, w, axis, "↓")
    if not counts:
        return w
    return _window(array, [_after_dropping(counts.get(k, 0)) for k in range(len(array.shape))])
