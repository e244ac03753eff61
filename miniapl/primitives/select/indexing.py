"""Selecting items: brackets, index and pick.

One item is read directly. Arrays of indices are gathered an axis at a time, the axis that shrinks
the data most going first. A packed vector gives a packed vector, and is never unpacked for a few.
Many selections from a few words are packed too, since whatever comes next is then much quicker.
A table is selected from a column at a time, and stays a table.
"""

from __future__ import annotations

import math

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.kernels.tables import looked_up
from miniapl.primitives.layout import packed_slice
from miniapl.primitives.select.indices import (
    Subscript,
    chosen,
    locate,
    path_of,
    positions,
    reach_path,
    subscripts,
)
from miniapl.primitives.spans import MANY, packed, selected
from miniapl.primitives.tabular import (
    FEWEST_TABULAR,
    Columns,
    Gapped,
    Tabular,
    side_by_side,
    with_gaps,
)
from miniapl.runtime.arguments import axes_of
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Ref,
    Shape,
    Value,
    as_array,
    enclose,
    from_items,
    item,
    items,
    like,
    shape_of,
)
from miniapl.values.listed import Listed, part_of
from miniapl.values.packed import Packed

_MOST_CUT_OUT = 16  # items of a packed vector, which are cheaper to cut out than to pack again
_REUSED = 4  # times that each item is selected on average, from which packing the items pays
_WORD = 16  # mean length of items, past which sharing them beats copying them many times


def index(array: Value, indices: list[Value | None]) -> Value:
    """`array[indices]`, where None is an axis left empty."""
    if len(indices) == 1:
        only = indices[0]
        if type(only) is int:
            if isinstance(array, Array) and len(array.shape) == 1:
                place = only - settings().io
                if 0 <= place < array.shape[0]:
                    if array.kind in "ifb":
                        return item(array, place)
                    return enclose(item_at(array, place))
        elif isinstance(array, Ref):
            pass
        elif only is None:
            return array
        elif isinstance(only, Array):
            if only.kind == "O":
                return _choose(as_array(array), only)
            if isinstance(array, Array) and len(array.shape) == 1:
                places = positions(only, array.shape[0])
                if isinstance(array, Listed) and places.ndim == 1 and len(places) < array.size // 8:
                    return _from_list(array, places.tolist())
                return gather(array, places)
    elif len(indices) == 2 and isinstance(array, Array) and len(array.shape) == 2:
        found = _from_matrix(array, indices[0], indices[1])
        if found is not None:
            return found
    if isinstance(array, Ref):
        return _of_reference(array, indices)
    return _cross_section(as_array(array), *subscripts(shape_of(array), indices))


def _from_list(vector: Listed, places: list[int]) -> Value:
    """A few items must not cost a pass over them all, as reading `data` would."""
    found = [vector.listed[place] for place in places]
    return part_of(vector, "".join(found) if vector.kind == "u" else found)


def _of_reference(space: Ref, indices: list[Value | None]) -> Value:
    """Indexing reaches the default property of a class or an instance."""
    if space.default is not None:
        found: Value | None = space.default.select(indices)
        return index(space.default.value, indices) if found is None else found
    if len(indices) == 1 and isinstance(indices[0], Array) and indices[0].kind == "O":
        return _choose(as_array(space), indices[0])
    return space if indices == [None] else _cross_section(as_array(space), *subscripts((), indices))


def _from_matrix(matrix: Array, row: Value | None, column: Value | None) -> Value | None:
    """One item, row or column, if that is what the indices name."""
    origin, (height, width) = settings().io, matrix.shape
    if row is None and isinstance(matrix, Tabular):
        return None
    if type(row) is int and origin <= row < height + origin:
        if type(column) is int and origin <= column < width + origin:
            found = item(matrix, (row - origin) * width + column - origin)
            return enclose(found) if matrix.kind == "O" else found
        if column is None:
            return like(matrix, matrix.data[row - origin].copy())
    elif row is None and type(column) is int and origin <= column < width + origin:
        return like(matrix, matrix.data[:, column - origin].copy())
    return None


def item_at(array: Value, place: int) -> Value:
    """The item at a place in ravel order, disclosed."""
    if isinstance(array, Packed):
        start, end = array.offsets.item(place), array.offsets.item(place + 1)
        return Array(array.flat.data[start:end], array.flat.bounds)
    return item(array, place) if isinstance(array, Array) else array


def gather(array: Array, places: Data) -> Value:
    """The major cells at these places, which are in range and counted from 0."""
    if array.kind == "O" and places.ndim == 1 and is_table(array, len(places)):
        return _cross_section(array, [places], places.shape + array.shape[1:])
    if len(array.shape) > 1:
        reserve(places.shape + array.shape[1:], array.data.itemsize)
    elif isinstance(array, Packed):
        return _gather_packed(array, places)
    elif places.size >= MANY:
        if array.kind != "O":
            return like(array, looked_up(array.data, places))
        words = packed(array) if places.size >= _REUSED * array.shape[0] else None
        if words and words.flat.size <= _WORD * words.shape[0]:
            return _gather_packed(words, places)
    return like(array, array.data.take(places, 0))


def _gather_packed(array: Packed, places: Data) -> Value:
    if places.shape == (0,):
        return packed_slice(array, 0, 0)
    if places.size <= _MOST_CUT_OUT:
        found = [item_at(array, place) for place in places.ravel().tolist()]
        if found:
            return from_items(found, places.shape)
    elif places.ndim == 1 and (pieces := selected(array, places)):
        return pieces
    return like(array, array.data.take(places))


def is_table(array: Array, count: int) -> bool:
    """Whether this many items are better selected from the parts of the array than its `data`."""
    return isinstance(array, Tabular) and count >= (FEWEST_TABULAR if array.is_boxed else 1)


def _from_table(table: Array, wanted: list[Subscript], shape: Shape) -> Value | None:
    """Rows, or a vector of them; and of a `Columns`, any of its columns."""
    rows, across = [*wanted, None][:2]
    if type(rows) is int or (isinstance(rows, np.ndarray) and rows.ndim != 1):
        return None

    def taken(array: Array) -> Array:
        return as_array(gather(array, rows)) if isinstance(rows, np.ndarray) else array

    if isinstance(table, Columns):
        if type(across) is int:
            return taken(table.columns[across])
        places = across.ravel().tolist() if isinstance(across, np.ndarray) else None
        columns = table.columns if places is None else [table.columns[each] for each in places]
        return side_by_side([taken(each) for each in columns]) if len(shape) == 2 else None
    assert isinstance(table, Gapped)
    if len(wanted) == 1:
        return with_gaps(taken(table.values), taken(Array(table.missing)).data)
    values, missing = [
        as_array(_cross_section(part, wanted, shape))
        for part in (table.values, Array(table.missing))
    ]
    return with_gaps(values, missing.data)


def _cross_section(array: Array, wanted: list[Subscript], shape: Shape) -> Value:
    if array.kind == "O" and is_table(array, math.prod(shape)):
        found = _from_table(array, wanted, shape)
        if found is not None:
            return found
    if array.kind != "O" and array.data.size <= SMALL and 0 < math.prod(shape) <= SMALL:
        reserve(shape, 0)
        return like(array, _taken(array.data, wanted))
    data = array.data[(*[each if type(each) is int else slice(None) for each in wanted], ...)]
    kept = [each for each in wanted if type(each) is not int]
    lists = [(axis, each) for axis, each in enumerate(kept) if isinstance(each, np.ndarray)]
    if not lists:
        # A view would stop the whole array from being amended in place.
        return like(array, data.copy())
    reserve(shape, data.itemsize)
    if len(lists) > 1:
        lists.sort(key=lambda pair: pair[1].size / (data.shape[pair[0]] or 1))
    for axis, places in lists:
        if data.flags.c_contiguous:
            data = data.take(places.ravel(), axis)
        else:  # `take` would first copy all of it
            data = data[(slice(None),) * axis + (places.ravel(),)]
    return like(array, data.reshape(shape))


def _taken(data: Data, wanted: list[Subscript]) -> Data:
    """The axes in their own order, which will do for a small array."""
    axis = 0
    for each in wanted:
        if each is not None:
            data = data.take(each, axis)
        axis += 1 if each is None else getattr(each, "ndim", 0)
    return data


def _choose(array: Array, paths: Array) -> Value:
    rank = len(array.shape)
    if not paths.shape:
        return enclose(_follow(array, reach_path(item(paths, 0), rank)))
    places = chosen(paths, array.shape)
    if places is not None:
        return like(array, array.data.take(places).reshape(paths.shape))
    return from_items(
        [_follow(array, reach_path(path, rank)) for path in items(paths)], paths.shape
    )


def _follow(array: Value, steps: list[Value]) -> Value:
    for step in steps:
        array = item_at(array, locate(step, shape_of(array)))
    return array


@dyad("⊃", "Pick", example="(⎕IO+1 0)⊃'red' 'green'", aliases="path reach")
def pick(path: Value, array: Value) -> Value:
    """The item of Y at the end of path X, which has one step for each level of nesting."""
    if type(path) is int and type(array) is Array and len(array.shape) == 1:
        place = path - settings().io
        if 0 <= place < array.shape[0]:
            return item(array, place)
    if isinstance(array, Ref) and array.default and path_of(path):
        raise domain_error("only brackets and ⌷ reach a default property")
    return _follow(array, path_of(path))


@monad("⌷", "Materialise", example="⌷2 7 1", aliases="squad", inverse=lambda array: array)
def materialise(array: Value) -> Value:
    """Y itself; for an instance of a class, its default property."""
    return array.default.whole() if isinstance(array, Ref) and array.default else array


@dyad("⌷", "Index", example="(⊂⎕IO+2 0 1)⌷'are'", aliases="squad select", axis=True)
def squad(indices: Value, array: Value, axis: Value | None = None) -> Value:
    """Y indexed along each leading axis by an item of X."""
    if isinstance(array, Ref) and array.default:
        return array.default.squad(indices, axis)  # type: ignore[no-any-return]
    return index(array, as_brackets(indices, len(shape_of(array)), axis))


def as_brackets(indices: Value, rank: int, axis: Value | None = None) -> list[Value | None]:
    """What goes in brackets to select as `indices⌷[axis]` does from an array of this rank."""
    spread: list[Value | None] = [None] * (rank or 1)
    if type(indices) is int and rank and axis is None:
        spread[0] = indices
        return spread
    if isinstance(indices, Array) and len(indices.shape) > 1:
        raise rank_error("the left argument of ⌷ must be a scalar or vector")
    given = items(indices)
    if len(given) > rank:
        raise length_error(f"an array of rank {rank} cannot be indexed on {len(given)} axes")
    axes = range(len(given)) if axis is None else axes_of(axis, rank)
    if len(axes) != len(given):
        raise length_error(f"there are indices for {len(given)} axes, but {len(axes)} are named")
    for place, each in zip(axes, given, strict=False):
        if isinstance(each, Array) and each.kind == "O" and each.size:
            raise domain_error("each item of the left argument of ⌷ must be simple")
        spread[place] = each
    return spread
