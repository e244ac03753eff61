"""Asking for a shape and giving one: ⍴, tally, ravel, table, the index generator, ⊢ and ⊣."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from miniapl.errors import domain_error, rank_error
from miniapl.primitives.layout import (
    arranged,
    as_vector,
    blank,
    cut_rows,
    new_axis,
    part,
    same_kind,
)
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.spans import MANY
from miniapl.runtime.arguments import axes_of, integer_list
from miniapl.runtime.context import settings
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import (
    SMALL,
    ZILDE,
    Array,
    Data,
    Shape,
    Value,
    constant,
    empty,
    enclose,
    first,
    items,
    shape_of,
    vector,
)
from miniapl.values.numbers import int_type
from miniapl.values.packed import PackedGrid


@monad("⊢", "Same", example="⊢1 2 3", aliases="identity", inverse=lambda z: z)
@monad("⊣", "Same", example="⊣1 2 3", aliases="identity", inverse=lambda z: z)
def same(w: Value) -> Value:
    """Y, unchanged."""
    return w


@dyad("⊢", "Right", example="'left'⊢'right'", aliases="tack", inverse=lambda a, z: z)
def right(a: Value, w: Value) -> Value:
    """The right argument."""
    return w


@dyad("⊣", "Left", example="'left'⊣'right'", aliases="tack", left_inverse=lambda z, w: z)
def left(a: Value, w: Value) -> Value:
    """The left argument."""
    return a


@monad("⍴", "Shape", example="⍴2 3⍴0", aliases="rho dimensions size")
def shape(w: Value) -> Value:
    """The length of each axis."""
    return _shape_vector(w.shape) if isinstance(w, Array) else ZILDE


@lru_cache(maxsize=256)
def _shape_vector(lengths: Shape) -> Array:
    return vector(lengths)


@monad("≢", "Tally", example="≢'stone'", aliases="count length")
def tally(w: Value) -> Value:
    """The number of major cells: the length of the first axis."""
    return w.shape[0] if isinstance(w, Array) and w.shape else 1


def _lengths(value: Value, what: str) -> Shape:
    lengths = integer_list(value, what)
    if lengths and min(lengths) < 0:
        raise domain_error(f"{what} must not be negative")
    return tuple(lengths)


@dyad("⍴", "Reshape", example="2 3⍴'abcd'", aliases="rho")
def reshape(a: Value, w: Value) -> Value:
    """An array of shape X, filled with Y's items over and over."""
    lengths: Shape
    if type(a) is int and a >= 0:
        size, lengths = a, (a,)
    else:
        lengths = _lengths(a, "the left argument of ⍴")
        size = math.prod(lengths)
        if not lengths:
            return enclose(first(w))
    source = constant(w)
    if source.shape == lengths:
        return source
    if type(source) is not Array and size == source.size:
        reserve(lengths, 0)
        return arranged(source, lengths)
    data = source.data
    if not size or not data.size:
        return blank(source, lengths)
    if size > SMALL or len(lengths) > 2:
        reserve(lengths, data.itemsize)
    if size == data.size and data.ndim:
        return same_kind(source, data.reshape(lengths))
    if size < data.size:
        head = data.reshape(-1)[:size] if data.flags.c_contiguous else data.flat[:size]
        return part(source, head.reshape(lengths))
    if source.kind == "O" and size >= MANY and len(lengths) == 1 and data.size > 1:  # may be packed
        return gather(same_kind(source, data.ravel()), _cycle(np.arange(data.size), size))
    cycled = _cycle(data, size)
    return same_kind(source, cycled if len(lengths) == 1 else cycled.reshape(lengths))


def _cycle(data: Data, size: int) -> Data:
    done = data.size
    if done == 1:
        return data.repeat(size) if size <= MANY else np.full(size, data.ravel())
    if size <= SMALL:
        return data.reshape(1, -1).repeat(-(-size // done), 0).ravel()[:size]
    cycled = np.empty(size, data.dtype)
    cycled[:done] = data.ravel()
    while done < size:
        step = min(done, size - done)
        cycled[done : done + step] = cycled[:step]
        done += step
    return cycled


@monad(",", "Ravel", example=",2 2⍴'abcd'", aliases="flatten comma", axis=True)
def ravel(w: Value, axis: Value | None = None) -> Value:
    """All the items, as a vector."""
    array = as_vector(w)
    if axis is not None:
        lengths = _ravelled_shape(shape_of(w), axis)
        reserve(lengths, 0)
        return arranged(array, lengths)
    if len(array.shape) == 1:
        return array
    if type(array) is PackedGrid:
        return array.ravel
    return Array(array.data.ravel(), array.bounds, array.proto, array.depth)


def _ravelled_shape(lengths: Shape, axis: Value) -> Shape:
    place = new_axis(axis, len(lengths))
    if place is not None:
        return (*lengths[:place], 1, *lengths[place:])
    axes = axes_of(axis, len(lengths))
    if not axes:
        return (*lengths, 1)
    start, end = axes[0], axes[-1] + 1
    if axes != list(range(start, end)):
        raise rank_error("the axes to ravel must be adjacent and in ascending order")
    return (*lengths[:start], math.prod(lengths[start:end]), *lengths[end:])


@monad("⍪", "Table", example="⍪'abc'", aliases="column")
def table(w: Value) -> Value:
    """A matrix with one row for each major cell."""
    array = as_vector(w)
    rows, *cell = array.shape
    return arranged(array, (rows, math.prod(cell)))


def _count(length: int, origin: int) -> Array:
    end = length + origin
    storage = int_type(0, end)
    reserve((length,), storage.itemsize)
    return Array(np.arange(origin, end, dtype=storage), (origin, max(end - 1, origin)))


_short_count = lru_cache(maxsize=256)(_count)  # loops ask for the same few again and again
_MOST_CACHED = 200  # items; a longer ⍳ is a view of one vector, and pushes none out of the cache


def _generated_from(z: Value) -> Value:
    lengths = shape_of(z)
    found = lengths[0] if len(lengths) == 1 else shape(z)
    expected = items(index_generator(found))
    if [items(each) for each in items(z)] != [items(each) for each in expected]:
        raise domain_error("no argument of ⍳ gives this array")
    return found


@monad("⍳", "Index Generator", example="⍳5", aliases="iota range", inverse=_generated_from)
def index_generator(w: Value) -> Value:
    """The first Y indices, or every index of an array of shape Y."""
    origin = settings().io
    if type(w) is int and 0 <= w <= SMALL:
        if w <= _MOST_CACHED:
            return _short_count(w, origin)
        return Array(_short_count(SMALL, origin).data[:w], (origin, w - 1 + origin))
    lengths = _lengths(w, "the argument of ⍳")
    if not lengths:
        return enclose(ZILDE)
    if len(lengths) == 1:
        return _count(lengths[0], origin)
    reserve(lengths, BOXED_BYTES)
    if 0 in lengths:
        return empty(lengths, vector([0] * len(lengths)))
    bounds = (origin, max(lengths) - 1 + origin)
    rows = np.indices(lengths, int_type(*bounds)).reshape(len(lengths), -1).T.copy()
    rows += origin
    return cut_rows(Array(rows.ravel(), bounds), lengths)
