"""Catenate and laminate.

Vectors and scalars have a short route, on which a long packed vector stays packed. Anything else is
brought to one rank and one storage type first.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.primitives.growing import FEWEST_GROWN, grown, is_append, succeed
from miniapl.primitives.layout import along, as_vector, new_axis, part, resized, same_kind
from miniapl.primitives.spans import packed
from miniapl.primitives.tabular import FEWEST_TABULAR, Columns, Gapped, Tabular
from miniapl.runtime.arguments import axis_of, describe
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import FUNCTIONS, dyad
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Shape,
    Value,
    aids_of,
    as_array,
    bounds_of,
    common,
    constant,
    empty,
    from_data,
    prototype,
    shape_of,
)
from miniapl.values.numbers import Bounds, int_type
from miniapl.values.packed import Packed, PackedGrid

_ALL_BUT_FIRST, _ALL_BUT_LAST = slice(1, None), slice(-1)
_FLAT_NESTED = (Packed, PackedGrid, Tabular)  # which a table keeps as they are, as its columns


def _nothing(proto: Value, axis: int) -> Value:
    """What catenation along an axis leaves unchanged."""
    array = as_array(proto)
    lengths = array.shape or (1,)
    return empty(resized(lengths, axis % len(lengths), 0), prototype(array))


def _remove(known: Value, z: Value, axis: Value | None, default: int, at_start: bool) -> Value:
    """The other argument of the catenation that gave `z`."""
    if not isinstance(z, Array) or not z.shape:
        raise domain_error("no catenation gives a scalar")
    rank = len(z.shape)
    k = default % rank if axis is None else axis_of(axis, rank)
    count = shape_of(known)[k] if len(shape_of(known)) == rank else 1
    kept = slice(count, None) if at_start else slice(max(z.shape[k] - count, 0))
    rest = part(z, z.data[along(k, kept)])
    a, w = (known, rest) if at_start else (rest, known)
    if not FUNCTIONS["≡"].dyad(_catenate(a, w, axis, default), z):
        raise domain_error("no catenation with that array gives this one")
    return rest


@dyad(
    ",",
    "Catenate/Laminate",
    example="'key','stone'",
    aliases="join append concatenate comma",
    axis=True,
    identity=lambda proto: _nothing(proto, -1),
    inverse=lambda a, z, axis=None: _remove(a, z, axis, -1, True),
    left_inverse=lambda z, w, axis=None: _remove(w, z, axis, -1, False),
)
def catenate(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Join X and Y along the last axis, or along a new one if the axis is fractional."""
    if axis is None:
        if type(a) is Array and type(w) is Array and len(a.shape) == 1 == len(w.shape):
            return _join_vectors(a, w)
        if type(a) is int and type(w) is int:
            bounds = (a, w) if a < w else (w, a)
            return Array(np.array((a, w), int_type(bounds[0], bounds[1])), bounds)
        if type(w) is Array:
            if made := _with_number(w, a, 0, _ALL_BUT_FIRST):
                return made
        elif type(a) is Array and (made := _with_last(a, w)):
            return made
        if len(shape_of(a)) < 2 and len(shape_of(w)) < 2:
            return _join_vectors(as_vector(a), as_vector(w))
    return _catenate(a, w, axis, -1)


@dyad(
    "⍪",
    "Catenate First",
    example="(2 2⍴'abcd')⍪'xy'",
    aliases="stack",
    axis=True,
    identity=lambda proto: _nothing(proto, 0),
    inverse=lambda a, z, axis=None: _remove(a, z, axis, 0, True),
    left_inverse=lambda z, w, axis=None: _remove(w, z, axis, 0, False),
)
def catenate_first(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Join X and Y along the first axis."""
    return _catenate(a, w, axis, 0)


def _with_last(array: Array, number: Value) -> Array | None:
    """None for a long vector that a loop has been at, and may go on to lengthen."""
    if not array.shape or array.shape[0] < FEWEST_GROWN:
        return _with_number(array, number, -1, _ALL_BUT_LAST)
    if array.shape[0] > SMALL or hasattr(array, "aids"):
        return None
    if made := _with_number(array, number, -1, _ALL_BUT_LAST):
        aids_of(made).appends = 1
    return made


def _with_number(array: Array, number: Any, place: int, rest: slice) -> Array | None:
    """A vector of reals with one more, if that needs no change of kind but from Boolean."""
    if len(array.shape) != 1 or not 0 < array.shape[0] <= SMALL:
        return None
    bounds: Bounds | None = None
    if array.kind == "f" and type(number) in (int, float):
        data = np.empty(array.shape[0] + 1)
    elif array.kind in "ib" and type(number) is int:
        low, high = bounds = array.bounds or bounds_of(array)
        if not low <= number <= high:
            low, high = bounds = (number, high) if number < low else (low, number)
        data = np.empty(array.shape[0] + 1, int_type(low, high))
    else:
        return None
    data[rest], data[place] = array.data, number
    return Array(data, bounds)


def _both(a: Bounds | None, w: Bounds | None) -> Bounds | None:
    if a is None or w is None:
        return None
    return (a[0] if a[0] < w[0] else w[0], a[1] if a[1] > w[1] else w[1])


def _catenate(a: Value, w: Value, axis: Value | None, default: int) -> Array:
    left, right = constant(a), constant(w)
    rank = len(left.shape) if len(left.shape) > len(right.shape) else len(right.shape)
    if axis is None:
        if rank <= 1:
            return _join_vectors(as_vector(a), as_vector(w))
        k = default % rank
    else:
        place = new_axis(axis, rank)
        if place is not None:
            return _laminate(left, right, place)
        k = axis_of(axis, rank or 1)
    if rank == 2 and (found := _small_matrix(left, right, k)):
        return found
    full = (left.shape if len(left.shape) == rank else right.shape) or (1,)
    shapes = _as_rank(left.shape, full, k), _as_rank(right.shape, full, k)
    if resized(shapes[0], k, shapes[1][k]) != shapes[1]:
        raise length_error(_disagreement(left, right, "they may differ only along the joined axis"))
    if not k and left.shape == shapes[0] and left.shape[0] >= FEWEST_GROWN and right.size:
        cells = Array(_spread(right.data, shapes[1]), right.bounds, None, right.depth)
        if is_append(left, cells):
            return _appended(left, cells, lambda x, y: _join(x, y, shapes, k))
    return _join(left, right, shapes, k)


def _small_matrix(left: Array, right: Array, k: int) -> Array | None:
    """A matrix, with another, a vector or a scalar: if they agree, and are small and simple."""
    if "O" in (left.kind, right.kind) or (left.kind == "u") != (right.kind == "u"):
        return None
    x, y = left.data, right.data
    if not (0 < x.size <= SMALL and 0 < y.size <= SMALL):
        return None
    if x.ndim < 2:
        x = _as_line(x, y.shape[1 - k], k)
    elif not k and len(x) >= FEWEST_GROWN:
        return None
    if y.ndim < 2:
        y = _as_line(y, x.shape[1 - k], k)
    if x.shape[1 - k] != y.shape[1 - k]:
        return None
    return joined((left, right), np.concatenate((x, y), k))


def _as_line(data: Data, length: int, k: int) -> Data:
    """A vector, or so many copies of a scalar, as a row or a column."""
    line = data if data.ndim else data.repeat(length)
    return line[:, None] if k else line[None]


def _disagreement(left: Array, right: Array, rule: str) -> str:
    return f"left has {describe(left.shape)}, right has {describe(right.shape)}; {rule}"


def _as_rank(shape: Shape, full: Shape, k: int) -> Shape:
    """The shape that an argument is taken to have, beside one of shape `full`."""
    if len(shape) == len(full):
        return shape
    if not shape:
        return resized(full, k, 1)
    if len(shape) + 1 < len(full):
        raise rank_error(f"ranks {len(shape)} and {len(full)} are too far apart to catenate")
    return (*shape[:k], 1, *shape[k:])


def _laminate(left: Array, right: Array, place: int) -> Array:
    if left.shape and right.shape and left.shape != right.shape:
        error = length_error if len(left.shape) == len(right.shape) else rank_error
        raise error(_disagreement(left, right, "to laminate, they must agree"))
    full = left.shape or right.shape
    layer = (*full[:place], 1, *full[place:])
    return _join(left, right, (layer, layer), place)


def _join_vectors(left: Array, right: Array) -> Array:
    m, n = left.shape[0], right.shape[0]
    if not n:
        return left
    if not m:
        return right
    if m >= FEWEST_GROWN and is_append(left, right):
        return _appended(left, right, _copy_vectors)
    return _copy_vectors(left, right)


def _appended(left: Array, right: Array, copy: Callable[[Array, Array], Array]) -> Array:
    if (made := grown(left, right)) is None:
        succeed(left, made := copy(left, right), right)
    return made


def _copy_vectors(left: Array, right: Array) -> Array:
    m, n = left.shape[0], right.shape[0]
    if type(left if m > n else right) is Packed:
        x, y = packed(left), packed(right)
        if x and y and x.flat.kind == y.flat.kind:
            reserve((m + n,))
            offsets = np.concatenate((x.offsets, y.offsets[1:] + x.offsets[-1]))
            return Packed(_join_vectors(x.flat, y.flat), offsets)
    if m + n > SMALL:
        reserve((m + n,), max(left.data.itemsize, right.data.itemsize))
    if left.kind != right.kind:
        return concatenated((left, right))
    data = np.concatenate((left.data, right.data))
    depth = left.depth if left.depth > right.depth else right.depth
    return Array(data, _both(left.bounds, right.bounds), None, depth)


def _join(left: Array, right: Array, shapes: tuple[Shape, Shape], k: int) -> Array:
    lengths = resized(shapes[0], k, shapes[0][k] + shapes[1][k])
    if k == 1 and len(lengths) == 2 and lengths[0] >= FEWEST_TABULAR:
        is_stored = isinstance(left, _FLAT_NESTED) or isinstance(right, _FLAT_NESTED)
        if is_stored and (first := _columns(left)) and (last := _columns(right)):
            reserve(lengths)
            return Columns(first + last)
    reserve(lengths, max(left.data.itemsize, right.data.itemsize))
    if 0 in lengths:
        return empty(lengths, prototype(right if shapes[1][k] and not shapes[0][k] else left))
    if not shapes[0][k] or not shapes[1][k]:
        only = left if shapes[0][k] else right
        return same_kind(only, np.ascontiguousarray(_spread(only.data, lengths)))
    x, y = (left.data, right.data) if left.kind == right.kind else common((left, right))
    return joined((left, right), np.concatenate((_spread(x, shapes[0]), _spread(y, shapes[1])), k))


def _columns(array: Array) -> list[Array]:
    """The columns of a vector or matrix, if they can be had without boxing anything."""
    if len(array.shape) != 2:
        return [array] if array.shape else []
    if isinstance(array, Columns):
        return list(array.columns)
    if isinstance(array, PackedGrid):
        return [array.ravel] if array.shape[1] == 1 else []
    if isinstance(array, Gapped) or array.shape[1] > FEWEST_TABULAR:
        return []
    return [same_kind(array, np.ascontiguousarray(column)) for column in array.data.T]


def _spread(data: Data, shape: Shape) -> Data:
    return data.reshape(shape) if data.ndim else np.full(shape, data)


def concatenated(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Arrays of one rank, joined. None may be empty, unless all are numbers or all are text."""
    return joined(arrays, np.concatenate(common(arrays), axis))


def joined(sources: Sequence[Array], data: Data) -> Array:
    """The array of `data`, which holds every item of these non-empty arrays and no other."""
    kind = data.dtype.kind
    if kind == "O":
        if any(source.kind == "c" for source in sources):  # decimal floats become binary
            return as_array(from_data(data))
        return Array(data, None, None, max([source.depth for source in sources]))
    if kind != "i":
        return Array(data)
    bounds = sources[0].bounds or (0, 1)
    for source in sources:
        if (known := (0, 1) if source.kind == "b" else source.bounds) is None:
            return Array(data)
        if known[0] < bounds[0] or known[1] > bounds[1]:
            bounds = min(known[0], bounds[0]), max(known[1], bounds[1])
    return Array(data, bounds)
