"""Writing into arrays: in place when nothing else can see the data, and otherwise into a copy.

A packed vector stays packed if many of its items change at once.
"""

from __future__ import annotations

from sys import getrefcount
from typing import Any

import numpy as np

from miniapl.primitives.growing import joint_storage, stored_as
from miniapl.primitives.hashed import enter
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.spans import packed
from miniapl.primitives.structure.catenate import catenate
from miniapl.values.arrays import (
    MAX_DEPTH,
    Array,
    Data,
    Ref,
    Value,
    as_array,
    from_data,
    needs_boxes,
)
from miniapl.values.decimals import DecimalFloat
from miniapl.values.listed import LISTED, Rows, forget_items
from miniapl.values.packed import Packed

_LISTS = LISTED | {Rows}
_MOST_PER_CHANGE = 32  # packed items; with fewer changes, a loop of them is better unpacked
_INTEGER_LIMITS = {1: 2**7, 2: 2**15, 4: 2**31, 8: 2**63}  # by size in bytes


def _holders(array: Array) -> tuple[int, int]:
    """The reference counts of an array's data, and of the buffer that the data is a view of."""
    return getrefcount(array.data), getrefcount(array.data.base)


def _item_holders(array: Array, place: int) -> int:
    return getrefcount(array.data.item(place))


# Measured, because the counts for one holder differ between versions of Python.
_LONE_DATA, _LONE_BUFFER = _holders(Array(np.zeros(2)[:1]))
_LONE_ITEM = _item_holders(Array(np.array([object()])), 0)


def unshared(array: Array) -> bool:
    """Whether only this `Array` can see its data, which the caller is about to change.

    The caller must hold no name for the data.
    """
    if type(array) in _LISTS:
        array.data  # noqa: B018  (which makes it plain)
    if type(array) is not Array:
        return False
    forget_items(array)
    data_holders, buffer_holders = _holders(array)
    flags, buffer = array.data.flags, array.data.base
    if data_holders != _LONE_DATA or not (flags.writeable and flags.c_contiguous):
        return False
    if buffer is None:
        return flags.owndata
    return buffer_holders == _LONE_BUFFER and type(buffer) is np.ndarray and buffer.flags.owndata


def holds_alone(array: Array, place: int) -> bool:
    """Whether the only way to an item is through this `Array`. The caller must not hold it."""
    return array.kind == "O" and unshared(array) and _item_holders(array, place) == _LONE_ITEM


def admit(array: Array, place: int, value: Value) -> Any:
    """An item as the array would store it at a place, or None if the storage may have to change.

    The array's bounds and depth widen to hold the item.
    """
    kind = array.kind
    if kind == "i":
        if not isinstance(value, int):
            return None
        limit, bounds = _INTEGER_LIMITS[array.data.itemsize], array.bounds
        if not -limit <= value < limit:
            return None
        if bounds is not None and not bounds[0] <= value <= bounds[1]:
            array.bounds = (min(bounds[0], int(value)), max(bounds[1], int(value)))
        return value
    if kind == "f":
        return value if type(value) in (float, int, bool) else None
    if kind == "O" and isinstance(value, Array) and value.depth < MAX_DEPTH:
        array.depth = max(array.depth, value.depth + 1)
        return value
    if kind == "O" and not isinstance(value, Array):
        old = array.data.item(place)
        was_flat = not isinstance(old, (Array, Ref, DecimalFloat))
        alike = was_flat and isinstance(old, str) == isinstance(value, str)
        alike = type(value) is DecimalFloat or (alike and type(value) is not complex)
        return value if alike or isinstance(value, Ref) else None
    if kind == "u" and isinstance(value, str) and not ord(value) >> 8 * array.data.itemsize:
        array.bounds = None
        return ord(value)
    return value if kind == "b" and type(value) is bool else None


def lengthen(array: Array, value: Value) -> bool:
    """Add an item to a plain vector that nothing else holds, if it has room for that one."""
    aids = getattr(array, "aids", None)
    if aids is None or aids.room is None or len(array.shape) != 1:
        return False
    (end, depth), buffer, count = aids.room, array.data.base, array.shape[0]
    if buffer is None or end >= len(buffer) or getattr(value, "depth", 0) >= depth:
        return False
    if (new := admit(array, 0, value)) is None:
        return False
    table, aids.table = aids.table, None  # an interrupt must not leave it out of date
    buffer[end], array.listed, aids.steps, aids.room = new, None, 0, (end + 1, depth)
    array.data, array.shape = buffer[end - count : end + 1], (count + 1,)
    if table is not None:
        enter(aids, table, count, [value])
    return True


def shorten(array: Array, count: int) -> bool:
    """Drop the last items of a vector in place, if it can be. They become room to append."""
    aids = getattr(array, "aids", None)
    if aids is None or aids.room is None or array.kind == "c" or not unshared(array):
        return False
    if array.kind == "O":
        if not isinstance(array.data.item(0), (Array, Ref)):  # the rest might then be flat
            return False
        array.data[-count:] = 0  # the room must keep nothing alive
    array.data, array.shape = array.data[:-count], (array.shape[0] - count,)
    aids.room = aids.room[0] - count, aids.room[1]
    return True


def write(array: Array, key: Any, new: Array, owned: bool) -> Value:
    """The array with `new` at `data[key]`. A key that is an ndarray counts in ravel order."""
    if type(array) is Packed and (amended := _write_packed(array, key, new)) is not None:
        return amended
    dtype, bounds = joint_storage(array, new)
    if owned and dtype == array.data.dtype and unshared(array):
        array.bounds, array.depth = bounds, max(array.depth, new.depth)
    else:
        data = stored_as(array, dtype).astype(dtype, order="C")
        array = Array(data, bounds, None, max(array.depth, new.depth))
    target = array.data
    if isinstance(key, np.ndarray):
        target, key = target.reshape(-1), key.astype(np.intp, copy=False)
    values = stored_as(new, dtype)
    # NumPy would store an ndarray of rank 0 as an object, not its item.
    try:
        target[key] = values if values.ndim else values[()]
        if dtype.kind not in "Oc":
            return array if array.shape else from_data(array.data)
        settled = _cannot_simplify(array.data) or _cannot_simplify(target[key])
        settled = settled or (dtype.kind == "O" and needs_boxes(array.data))
        return array if settled and array.shape else from_data(array.data)
    except KeyboardInterrupt:  # a name may still hold the array, so it must be in normal form
        if isinstance(normal := from_data(array.data), Array):
            Array.__init__(array, normal.data, normal.bounds, None, normal.depth)
        raise


def _write_packed(array: Packed, key: Any, new: Array) -> Value | None:
    """Many new vectors go on the end, and the result is selected from there."""
    count = array.shape[0]
    if not isinstance(key, np.ndarray) or _MOST_PER_CHANGE * key.size < count or not packed(new):
        return None
    sources = np.arange(count)
    sources[key] = np.arange(count, count + new.size)
    return gather(as_array(catenate(array, new)), sources)


def _cannot_simplify(part: Data) -> bool:
    """Whether a glance at the ends of some nested or complex data shows it needs that storage."""
    first, last = part.item(0), part.item(-1)
    if part.dtype.kind == "c":
        return bool(first.imag or last.imag)
    if isinstance(first, (Array, Ref)) or isinstance(last, (Array, Ref)):
        return True
    return isinstance(first, str) != isinstance(last, str)
