"""What the structural functions share: fills, views, axes, and cutting data into pieces."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from miniapl.errors import domain_error, rank_error
from miniapl.primitives.tabular import Columns, Gapped
from miniapl.runtime.arguments import INTEGER_TOLERANCE, single
from miniapl.runtime.context import settings
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.values.arrays import (
    MAX_DEPTH,
    SMALL,
    Array,
    Blank,
    Data,
    Shape,
    Value,
    as_array,
    empty,
    filled,
    from_data,
    has_blank,
    like,
    prototype,
    text,
    vector,
)
from miniapl.values.listed import LISTED, Rows
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed, PackedGrid

PLAIN = LISTED | {Array, Rows}  # the storage whose `data` can be read without unpacking anything
_FEWEST_PACKED = 24
_BLANK = ord(" ")


def as_vector(value: Value) -> Array:
    """A scalar as a one-item vector. Any other array is unchanged."""
    if isinstance(value, Array):
        return value if value.shape else Array(value.data.reshape(1), None, None, value.depth)
    if type(value) is int:
        return Array(np.array([value], int_type(value, value)), (value, value))
    if type(value) is str:
        return text(value)
    return Array(np.array([value])) if type(value) is float else vector([value])


def same_kind(source: Array, data: Data) -> Array:
    """As `like`, for data of rank 1 or more."""
    if source.kind in "Oc":
        return as_array(like(source, data))
    return Array(data, source.bounds)


def part(source: Array, view: Data) -> Array:
    """The array of a slice of the source, copied if it would keep far more than itself alive."""
    base = view.base
    if type(base) is np.ndarray and base.size > SMALL and base.nbytes > 8 * view.nbytes:
        view = view.copy()
    return same_kind(source, view) if source.kind in "Oc" else Array(view, source.bounds)


def fills(source: Array, shape: Shape) -> Data:
    """New data of the source's type, every item of which is its fill."""
    reserve(shape, source.data.itemsize)
    if source.kind not in "Ou":
        return np.zeros(shape, source.data.dtype)
    data = np.empty(shape, source.data.dtype)
    if data.size:
        data.fill(_BLANK if source.kind == "u" else prototype(source))
    return data


def with_fills(source: Array, data: Data) -> Array:
    """The array of `data`, of rank 1 or more, which holds items of the source and its fills."""
    if Blank.exist and source.kind == "O" and data.size and has_blank(prototype(source)):
        return as_array(filled(Array(data)))
    if source.kind in "Oc" or source.bounds is None:
        return same_kind(source, data)
    fill = _BLANK if source.kind == "u" else 0
    low, high = source.bounds
    return Array(data, (low if low < fill else fill, high if high > fill else fill))


def blank(source: Array, shape: Shape) -> Value:
    """An array of this shape that holds only the source's fill."""
    data = fills(source, shape)
    return with_fills(source, data) if shape else from_data(data)


def along(axis: int, index: slice | Data) -> tuple[slice | Data, ...]:
    """A NumPy index that selects along one axis."""
    return (slice(None),) * axis + (index,)


def resized(shape: Shape, axis: int, length: int) -> Shape:
    lengths = list(shape)
    lengths[axis] = length
    return tuple(lengths)


def to_last(data: Data, axis: int) -> Data:
    """`np.moveaxis`, at a fraction of its cost."""
    rank = data.ndim
    return data if axis == rank - 1 else data.transpose(*range(axis), *range(axis + 1, rank), axis)


def from_last(data: Data, axis: int) -> Data:
    last = data.ndim - 1
    return data if axis == last else data.transpose(*range(axis), last, *range(axis, last))


def strided(data: Data, shape: Sequence[int], strides: Sequence[int]) -> Data:
    """A view whose items may overlap, so it must not be written to."""
    if data.flags.c_contiguous and not data.dtype.hasobject and 0 not in shape:
        return np.ndarray(shape, data.dtype, data, 0, strides)  # far quicker to make
    return np.lib.stride_tricks.as_strided(data, shape, strides, writeable=False)


def new_axis(axis: Value, rank: int) -> int | None:
    """Where a fractional axis puts a new one, counted from 0. None if it is not fractional."""
    if isinstance(axis, Array) and (axis.size != 1 or len(axis.shape) > 1):
        return None
    found = single(axis, "the axis")
    if not isinstance(found, int | float):
        raise domain_error("an axis must be a real number")
    if abs(found - round(found)) <= INTEGER_TOLERANCE * max(1, abs(found)):
        return None
    place = math.ceil(found) - settings().io
    if not 0 <= place <= rank:
        raise rank_error(f"a new axis must lie next to one of the array's {rank}")
    return place


def boxes(pieces: list[Array], shape: Shape, depth: int) -> Array:
    """A nested array of one or more pieces of an array of this depth."""
    if depth >= MAX_DEPTH:
        depth = vector(pieces).depth - 1  # which measures it, and may refuse
    data = np.fromiter(pieces, object, len(pieces))
    return Array(data if len(shape) == 1 else data.reshape(shape), None, None, depth + 1)


def cut(flat: Array, offsets: Data) -> Array:
    """The vector of the pieces of a vector, between offsets that run from 0 to its length."""
    count = len(offsets) - 1
    if not count:
        return empty((0,), same_kind(flat, flat.data[:0].copy()))
    if count >= _FEWEST_PACKED and flat.kind not in "Oc":
        return Packed(flat, offsets)
    reserve((count,), BOXED_BYTES)
    edges = pairwise(offsets.tolist())
    if type(flat) is Packed:
        pieces = [flat.view(a, b) if a < b else packed_slice(flat, a, b) for a, b in edges]
    elif flat.kind in "Oc":
        pieces = [same_kind(flat, flat.data[start:end]) for start, end in edges]
    else:
        data, bounds = flat.data, flat.bounds
        pieces = [Array(data[start:end], bounds) for start, end in edges]
    return boxes(pieces, (count,), flat.depth)


def arranged(array: Array, shape: Shape) -> Array:
    """The same items in another shape, of rank 1 or more. Packed items stay packed."""
    if array.shape == shape:
        return array
    if type(array) is PackedGrid:
        return arranged(array.ravel, shape)
    if type(array) is Packed:
        return PackedGrid(array, shape)
    if type(array) is Gapped and shape == (*array.shape, 1) and len(shape) == 2:
        return Columns([array])
    return Array(array.data.reshape(shape), array.bounds, array.proto, array.depth)


def cut_rows(flat: Array, frame: Shape) -> Array:
    """An array of this non-empty shape, of equal pieces of a vector."""
    reserve(frame)
    count = math.prod(frame)
    offsets = np.arange(count + 1, dtype=np.int64) * (flat.shape[0] // count)
    return arranged(cut(flat, offsets), frame)


def packed_slice(packed: Packed, start: int, end: int) -> Array:
    """Items `start` up to `end`, without unpacking the others."""
    if start >= end:
        return empty((0,), blank(packed.flat, (int(packed.offsets[1]),)))
    view = packed.view(start, end)
    return cut(part(view.flat, view.flat.data), view.offsets)
