"""Adding a few major cells to a long array, without copying it each time.

The result is a view of a buffer that has room after it. Only the latest result may use that room,
so appending to it changes nothing that any other array can see, whoever else holds it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from miniapl.primitives.hashed import extend_table
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Aids, Array, Data, aids_of, bounds_of, objects
from miniapl.values.numbers import Bounds, int_type
from miniapl.values.packed import Packed

FEWEST_GROWN = 64  # cells
_OBJECT = np.dtype(object)
_APPENDS_TO_SPARE = 3  # in a row, after which more are expected
_APPENDS_TO_UNPACK = 32


def joint_storage(array: Array, new: Array) -> tuple[np.dtype[Any], Bounds | None]:
    """The type and the bounds that hold the items of both arrays."""
    if "O" in (array.kind, new.kind) or (array.kind == "u") != (new.kind == "u"):
        return _OBJECT, None
    if array.kind not in "bi" or new.kind not in "bi" or array.kind == new.kind == "b":
        return np.promote_types(array.data.dtype, new.data.dtype), None
    low, high = bounds_of(new)
    dtype = np.promote_types(array.data.dtype, int_type(low, high))
    bounds = array.bounds
    if bounds and (low < bounds[0] or high > bounds[1]):
        bounds = min(low, bounds[0]), max(high, bounds[1])
    return dtype, bounds


def stored_as(array: Array, dtype: np.dtype[Any]) -> Data:
    """The data, ready to be assigned into an ndarray of this type."""
    return objects(array) if dtype.kind == "O" else array.data


def is_append(left: Array, right: Array) -> bool:
    """Whether `right` is a few more major cells for `left`, neither of them empty."""
    if len(right.shape) != len(left.shape) or not 0 < 8 * right.shape[0] <= left.shape[0]:
        return False
    return (
        left.shape[0] >= FEWEST_GROWN and right.shape[1:] == left.shape[1:] and 0 not in left.shape
    )


def grown(left: Array, right: Array) -> Array | None:
    """The two joined, if `left` has been appended to often enough to keep room in it."""
    aids = aids_of(left)
    aids.appends += 1
    if aids.appends < (_APPENDS_TO_UNPACK if type(left) is Packed else _APPENDS_TO_SPARE):
        return None
    dtype, bounds = joint_storage(left, right)
    count, added, buffer = left.shape[0], right.shape[0], left.data.base
    room, aids.room = aids.room, None
    end, depth = room or (0, 0)
    # An item as deep as the array could hold a view of this buffer, which would then hold itself.
    fits = room and buffer is not None and end + added <= len(buffer) and right.depth <= depth
    if not fits or buffer is None or buffer.dtype != dtype:
        reserve((count + added, *left.shape[1:]), dtype.itemsize)
        buffer = np.empty((count + added + count // 2, *left.shape[1:]), dtype)
        buffer[:count] = stored_as(left, dtype)
        end, depth = count, max(left.depth, right.depth)
    buffer[end : end + added] = stored_as(right, dtype)
    made = Array(buffer[end - count : end + added], bounds, None, depth)
    succeed(left, made, right).room = end + added, depth
    return made


def succeed(left: Array, made: Array, added: Array) -> Aids:
    """Pass what a loop has left on an array to the result of appending to it."""
    made.aids, left.aids = aids_of(left), Aids()
    if made.aids.table is not None:
        extend_table(made, left.shape[0], added)
    return made.aids


def pass_room(whole: Array, tail: Array) -> None:
    """The end of an array takes its room, so that a queue need not be copied either."""
    aids = getattr(whole, "aids", None)
    if aids is not None and aids.appends and type(tail) is Array:
        aids_of(tail).appends = aids.appends
        if tail.data.base is whole.data.base:
            tail.aids.room, aids.room = aids.room, None
