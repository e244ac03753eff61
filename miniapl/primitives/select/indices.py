"""Reading indices: checked against an array, and counted from 0."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from miniapl.errors import APLError, domain_error, index_error, rank_error
from miniapl.primitives.spans import packed_if_many
from miniapl.runtime.arguments import integer, integers
from miniapl.runtime.context import settings
from miniapl.values.arrays import Array, Data, Shape, Value, bounds_of, items, tight_bounds

# What one axis is indexed by: a position, an array of them, or None for the whole axis.
Subscript: TypeAlias = int | Data | None


def position(index: Value, length: int) -> int:
    """One index along an axis of this length."""
    origin = settings().io
    whole = index if type(index) is int else integer(index, "an index")
    if not origin <= whole < length + origin:
        raise _outside(whole, length)
    return whole - origin


def positions(index: Array, length: int) -> Data:
    """A simple array of indices along an axis of this length."""
    if index.kind != "i":
        index = Array(integers(index, "indices"))
    origin, data = settings().io, index.data
    low, high = bounds_of(index)
    if (low < origin or high >= length + origin) and data.size:
        low, high = tight_bounds(index)
        if low < origin or high >= length + origin:
            raise _outside(low if low < origin else high, length)
    return data - origin if origin else data


def _outside(index: int, length: int) -> APLError:
    origin = settings().io
    shown = str(index).replace("-", "¯") if abs(index) < 2**62 else "that large"
    message = f"there is no index {shown} on an axis of length {length}"
    if length and index == (0 if origin else length):
        message += f"; ⎕IO is {origin}, so indices run from {origin} to {length + origin - 1}"
    return index_error(message)


def subscripts(shape: Shape, indices: list[Value | None]) -> tuple[list[Subscript], Shape]:
    """A subscript for each axis, and the shape of what they select together."""
    if len(indices) != len(shape):
        raise _miscounted(len(indices), len(shape))
    found: list[Subscript] = []
    selected: Shape = ()
    for axis, index in enumerate(indices):
        if index is None:
            found.append(None)
            selected += (shape[axis],)
        elif isinstance(index, Array):
            found.append(positions(index, shape[axis]))
            selected += index.shape
        else:
            found.append(position(index, shape[axis]))
    return found, selected


def _miscounted(given: int, rank: int) -> APLError:
    wanted = "1 index" if rank == 1 else f"{rank} indices"
    return rank_error(f"an array of rank {rank} takes {wanted}, not {given}")


def locate(step: Value, shape: Shape) -> int:
    """The place in ravel order of the item that has one index on each axis."""
    if not isinstance(step, Array):
        if len(shape) != 1:
            raise _miscounted(1, len(shape))
        return position(step, shape[0])
    if step.kind == "O" and step.size:
        raise domain_error("the indices of one item must be simple whole numbers")
    if len(step.shape) > 1:
        raise rank_error("the indices of one item must be a scalar or vector")
    if step.size != len(shape):
        raise _miscounted(step.size, len(shape))
    place = 0
    for index, length in zip(items(step), shape, strict=True):
        place = place * length + position(index, length)
    return place


def path_of(path: Value) -> list[Value]:
    """The steps of a path, one for each level of nesting."""
    if isinstance(path, Array) and len(path.shape) > 1:
        raise rank_error(f"a path must be a scalar or vector, not of rank {len(path.shape)}")
    return items(path)


def reach_path(path: Value, rank: int) -> list[Value]:
    """The steps that one item of a nested index takes into an array of this rank."""
    if isinstance(path, Array) and path.kind != "O" and path.shape == (rank,):
        return [path]
    return path_of(path)


def chosen(index: Array, shape: Shape) -> Data | None:
    """The places in ravel order that a nested index chooses, or None if it reaches deeper."""
    rank = len(shape)
    if pieces := packed_if_many(index):
        if np.count_nonzero(pieces.lengths() != rank) or pieces.flat.kind == "u":
            return None
        table = integers(pieces.flat, "indices")
    else:
        rows: list[Any] = items(index)
        for row in rows:
            if not isinstance(row, Array) or row.shape != (rank,) or row.kind not in "bif":
                return None
        if len(rows) < 4:
            return np.array([locate(row, shape) for row in rows], np.intp)
        table = integers(Array(np.concatenate([row.data for row in rows])), "indices")
    places = np.zeros(index.size, np.intp)
    try:
        for axis, length in enumerate(shape):
            places *= length
            places += positions(Array(table[axis::rank]), length)
    except APLError:
        for row in table.reshape(-1, rank):  # to name the first bad index, however they are stored
            locate(Array(row), shape)
        raise
    return places
