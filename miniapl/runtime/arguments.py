"""Reading an argument as the counts, axes or text that a primitive needs.

`what` names the argument in the error, as in "the left argument of ↑".
"""

from __future__ import annotations

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.runtime.context import settings
from miniapl.values.arrays import (
    Array,
    Data,
    Shape,
    Value,
    as_array,
    as_binary,
    item,
    result,
    to_str,
)

# Dyalog accepts a float this close to a whole number, whatever ⎕CT is.
INTEGER_TOLERANCE = 1e-14
_HUGE = 2**62  # larger counts are clipped to this, which no size or index can reach


def single(value: Value, what: str) -> Value:
    """The only item of a one-item array of any rank."""
    if not isinstance(value, Array):
        return value
    if value.size != 1:
        raise length_error(f"{what} must be a single item, not {value.size}")
    return item(value, 0)


def _as_real(array: Array) -> Array:
    """Binary floats in place of decimal ones, or of complex numbers that are all but real."""
    if array.kind != "c":
        return as_binary(array)
    real, imaginary = array.data.real, array.data.imag
    is_near = np.abs(imaginary) <= INTEGER_TOLERANCE * np.maximum(1, np.abs(real))
    return Array(real.copy()) if is_near.all() else array


def integer(value: Value, what: str) -> int:
    """A single whole number."""
    if type(value) is int:
        return value
    found = single(value, what)
    if isinstance(found, int):
        return int(found)
    if isinstance(found, complex):
        found = item(_as_real(as_array(found)), 0)
    if isinstance(found, float):
        found = max(-1e300, min(float(found), 1e300))  # a decimal float may be far larger
        whole = round(found)
        if abs(found - whole) <= INTEGER_TOLERANCE * max(1.0, abs(found)):
            return max(-_HUGE, min(whole, _HUGE))
    raise domain_error(f"{what} must be a whole number")


def integers(value: Value, what: str) -> Data:
    """Whole numbers of any shape, in some signed type: widen it before doing arithmetic."""
    array = value if isinstance(value, Array) else as_array(value)
    if array.kind == "i":
        return array.data
    if array.kind == "b":
        return array.data.view(np.int8)
    if 0 in array.shape:
        return np.zeros(array.shape, np.int8)
    array = _as_real(array)
    if array.kind == "f":
        whole = np.rint(array.data)
        if (np.abs(array.data - whole) <= INTEGER_TOLERANCE * np.maximum(1, np.abs(whole))).all():
            return np.asarray(np.clip(whole, -_HUGE, _HUGE), np.int64)
    raise domain_error(f"{what} must be whole numbers")


def integer_list(value: Value, what: str) -> list[int]:
    """The whole numbers of a scalar or vector."""
    if not isinstance(value, Array):
        return [integer(value, what)]
    if value.kind == "i" and value.listed is not None:
        return list(map(int, value.listed))
    if len(value.shape) > 1:
        raise rank_error(f"{what} must be a scalar or vector, not of rank {len(value.shape)}")
    listed: list[int] = integers(value, what).ravel().tolist()
    return listed


def booleans(value: Value, what: str) -> Data:
    """Zeros and ones of any shape, as NumPy Booleans."""
    if isinstance(value, Array) and value.kind == "b":
        return value.data
    array = _as_real(as_array(value))
    if array.kind in "bif" or 0 in array.shape:
        data = array.data if array.kind == "f" else integers(array, what)
        ones = np.asarray(data > 0.5)
        if array.kind == "f":
            if (np.abs(data - ones) <= INTEGER_TOLERANCE).all():
                return ones
        elif (data == ones).all():
            return ones
    raise domain_error(f"{what} must be Boolean: only 0 and 1")


def truth(value: Value, what: str = "a condition") -> bool:
    """A single 0 or 1."""
    if isinstance(value, int) and 0 <= value <= 1:
        return value == 1
    single(result(value), what)
    return bool(booleans(value, what).item())


def axis_of(axis: Value, rank: int) -> int:
    """One axis of an array of this rank, counted from 0."""
    if type(axis) is int and 0 <= (found := axis - settings().io) < rank:
        return found
    if isinstance(axis, Array) and len(axis.shape) > 1:
        raise rank_error("an axis must be a scalar or a one-item vector")
    return axes_of(integer(axis, "the axis"), rank)[0]


def axes_of(axes: Value, rank: int) -> list[int]:
    """Distinct axes of an array of this rank, counted from 0, in the order given."""
    origin = settings().io
    if type(axes) is int and 0 <= axes - origin < rank:
        return [axes - origin]
    found = [axis - origin for axis in integer_list(axes, "the axes")]
    for axis in found:
        if not 0 <= axis < rank:
            named = str(axis + origin).replace("-", "¯")
            raise rank_error(f"an array of rank {rank} has no axis {named} (⎕IO is {origin})")
    if len(set(found)) < len(found):
        raise rank_error("an axis is named twice")
    return found


def agreed_shape(left: Shape, right: Shape) -> Shape:
    """The shape of two arguments whose items go in pairs. A single item goes with every other."""
    if left == right or not left:
        return right
    if right.count(1) == len(right):
        return right if left.count(1) == len(left) < len(right) else left
    if left.count(1) == len(left):
        return right
    if len(left) != len(right):
        raise rank_error(f"left has rank {len(left)}, right has rank {len(right)}")
    shown = right[0] if len(right) == 1 else describe(right)
    raise length_error(f"left has {describe(left)}, right has {shown}")


def is_text(value: Value) -> bool:
    """Whether the value is a character, or a simple array of them."""
    return isinstance(value, str) or (isinstance(value, Array) and value.kind == "u")


def string(value: Value, what: str) -> str:
    """The text of a character scalar or vector. Any empty vector will do for ''."""
    if isinstance(value, str):
        return value
    if isinstance(value, Array) and (value.kind == "u" or value.shape == (0,)):
        if len(value.shape) > 1:
            raise rank_error(f"{what} must be a character vector, not of rank {len(value.shape)}")
        return to_str(value) if value.kind == "u" else ""
    raise domain_error(f"{what} must be text")


def describe(shape: Shape) -> str:
    """A shape in words, for a message: "3 items" or "shape 2 3"."""
    if len(shape) == 1:
        return "1 item" if shape[0] == 1 else f"{shape[0]} items"
    return "shape " + " ".join(map(str, shape)) if shape else "rank 0"
