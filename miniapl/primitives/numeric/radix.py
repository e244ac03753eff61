"""Numbers as digits: decode and encode.

A single number is worked out in Python. Arrays take one pass for each digit: in the narrowest
integers that cannot overflow, or else in floats.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from miniapl.errors import domain_error, length_error
from miniapl.kernels.blocks import BLOCK
from miniapl.primitives.layout import from_last
from miniapl.primitives.numeric import decimals
from miniapl.primitives.scalar.cases import magnitude_of
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import FUNCTIONS, dyad
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Value,
    as_array,
    as_binary,
    bounds_of,
    empty,
    from_data,
    shape_of,
    vector,
)
from miniapl.values.numbers import MAX_INT, int_type, number

_MOST_ONE_BY_ONE = 16  # digits of one number
_MOST_AT_ONCE = 1024  # digits, up to which dividing for each beats a pass for each place


def numeric(value: Value, glyph: str) -> Array:
    """An argument that must be simple and numeric. Any empty array will do."""
    array = as_binary(as_array(value))
    if array.kind not in "Ou":
        return array
    if 0 in array.shape:
        return Array(np.zeros(array.shape, np.int8))
    raise domain_error(f"{glyph} needs simple arrays of numbers")


def _inexact_type(a: Array, w: Array) -> np.dtype[Any]:
    return np.dtype(np.complex128 if "c" in (a.kind, w.kind) else np.float64)


def _undecode(a: Value, z: Value) -> Value:
    """A single radix gives as many digits as the largest number needs."""
    if type(a) is int and type(z) is int and a > 1 and z > 0:
        digits = []
        while z:
            z, digit = divmod(z, a)
            digits.append(digit)
        return vector(digits[::-1])
    if type(a) is int and a > 1 and as_array(z).kind == "O" and decimals.are_for_decimals(z):
        data = decimals.exact_data(z)
        if data.min() >= 0:
            rest, count = int(data.max()), 1
            while rest := rest // a:
                count += 1
            return encode(vector([a] * count), z)
    radices, numbers = numeric(a, "⊥"), numeric(z, "⊥")
    if radices.shape:
        return encode(a, z)
    radix = radices.data.item()
    reserve((1, *numbers.shape))
    if "c" in (radices.kind, numbers.kind) or abs(radix) <= 1:
        raise domain_error("⊥ has an inverse only for real numbers and a radix beyond ±1")
    if radix < 0:
        return _negative_radix_digits(radix, numbers)
    if numbers.size and numbers.data.min() < 0:
        raise domain_error("a negative number has no digits in a positive radix")
    largest = numbers.data.max().item() if numbers.size else 0
    count = max(int(math.log(max(largest, 1), radix)) - 1, 0)
    reserve((count, numbers.size))
    while largest / radix**count >= radix:
        count += 1
    return encode(vector([radix] * (count + (largest > 0))), z)


def _negative_radix_digits(radix: float, numbers: Array) -> Value:
    rest = numbers.data.astype(np.float64)
    if radix % 1 or (rest % 1).any():
        raise domain_error("only whole numbers have digits in a negative radix")
    digits = np.zeros((0, *numbers.shape))
    while rest.any():
        digit = rest % -radix
        digits = np.concatenate((digit[None], digits))
        rest = (rest - digit) / radix
    return from_data(digits)


@dyad("⊥", "Decode", example="2⊥1 0 1", aliases="base value polynomial", inverse=_undecode)
def decode(a: Value, w: Value) -> Value:
    """The value of the digits Y in the number system whose radices are X."""
    is_decimal = decimals.are_for_decimals(a, w)
    radices = as_array(a) if is_decimal else numeric(a, "⊥")
    digits = as_array(w) if is_decimal else numeric(w, "⊥")
    x, y = radices.shape or (1,), digits.shape or (1,)
    count = y[0] if x[-1] == 1 else x[-1]
    if y[0] not in (1, count):
        raise length_error(f"left has {x[-1]} radices, right has {y[0]} digits")
    lengths = x[:-1] + y[1:]
    if is_decimal and _largest_value(radices, digits, count) is None:
        return decimals.decode(a, w, count, lengths)
    if radices.size == 1 and count > 64 and len(x) == 1 and radices.data.item() == 1:
        return _sum(digits)
    limit = _largest_value(radices, digits, count) if lengths or count > _MOST_ONE_BY_ONE else None
    if limit and len(x) == 1 and len(y) <= 2 and y[0] == count and 0 < digits.size <= SMALL:
        return from_data(_weights(radices, count).dot(digits.data.reshape(y)), (-limit, limit))
    if not lengths:
        return _decode_one(radices.data.ravel().tolist(), digits.data.ravel().tolist(), count)
    reserve(lengths)
    if 0 in lengths or not count:
        return Array(np.zeros(lengths, np.int8), (0, 0))
    storage = _inexact_type(radices, digits) if limit is None else int_type(-limit, limit)
    scales = from_last(radices.data.reshape(x).astype(storage), 0)
    scales, terms = scales.reshape(scales.shape + (1,) * (len(y) - 1)), digits.data.reshape(y)
    total = np.zeros(lengths, storage)
    for place in range(count):
        if place:
            total *= scales[place % x[-1]]
        total += terms[place % y[0]]
    return from_data(total, None if limit is None else (-limit, limit))


def _weights(radices: Array, count: int) -> Data:
    """What each of so many digits is worth. Any that wraps round can only belong to zeros."""
    weights = np.empty(count, np.int64)
    weights[-1], weights[:-1] = 1, radices.data[1:] if radices.size > 1 else radices.data
    return np.multiply.accumulate(weights[::-1])[::-1]


def _sum(digits: Array) -> Value:
    if digits.kind in "bi" and magnitude_of(digits) * digits.shape[0] <= MAX_INT:
        return from_data(digits.data.sum(0, np.int64))
    return from_data(digits.data.cumsum(0, _inexact_type(digits, digits))[-1].copy())


def _decode_one(radices: list[Any], digits: list[Any], count: int) -> Value:
    if len(radices) != count:
        radices *= count
    if len(digits) != count:
        digits *= count
    total: Any = 0
    for radix, digit in zip(radices, digits, strict=True):
        if type(total) is not int:
            total = total * radix + digit
            continue
        total *= radix
        if type(total) is int and abs(total) > MAX_INT:  # rounded as arrays round it
            total = float(total)
        total += digit
        if type(total) is int and abs(total) > MAX_INT:
            total = float(total)
    return number(total)


def _largest_value(radices: Array, digits: Array, count: int) -> int | None:
    """A limit on every number that decoding meets, if they are all exact integers."""
    if radices.kind not in "bi" or digits.kind not in "bi":
        return None
    radix, digit = magnitude_of(radices), magnitude_of(digits)
    if radix <= 1 or not digit:
        limit = digit * count
    elif count < MAX_INT.bit_length():
        limit = digit * (radix**count - 1) // (radix - 1)
    else:
        return None
    return max(limit, radix) if limit <= MAX_INT else None


@dyad(
    "⊤",
    "Encode",
    example="24 60 60⊤3725",
    aliases="representation digits",
    identity=0,
    inverse=decode,
)
def encode(a: Value, w: Value) -> Value:
    """The digits of Y in the number system whose radices are X."""
    lengths = shape_of(a) + shape_of(w)
    if 0 in lengths:
        reserve(lengths)
        return empty(lengths)
    if decimals.are_for_decimals(a, w) and {as_array(a).kind, as_array(w).kind} - {"b", "i"}:
        return decimals.encode(a, w, lengths)
    radices, numbers = numeric(a, "⊤"), numeric(w, "⊤")
    if type(w) is int and radices.kind == "i" and len(radices.shape) == 1:
        return _encode_one(radices.data.tolist(), w)
    storage = digit_storage = _inexact_type(radices, numbers)
    bounds = None
    if radices.kind in "bi" and numbers.kind in "bi":
        low, high = bounds_of(radices)
        limit = max(magnitude_of(numbers), -low, high) + 1
        storage = digit_storage = int_type(-2 * limit, 2 * limit)
        if low > 0:
            bounds = (0, high - 1)
            digit_storage = int_type(*bounds)
    reserve(lengths, digit_storage.itemsize)
    is_small = len(radices.shape) == 1 == len(numbers.shape) and math.prod(lengths) <= _MOST_AT_ONCE
    if bounds and is_small and math.prod(radices.data.tolist()) <= MAX_INT:
        carried = numbers.data // _weights(radices, lengths[0])[:, None]
        return Array((carried % radices.data[:, None]).astype(digit_storage), bounds)
    count = radices.shape[0] if radices.shape else 1
    rows = radices.data.reshape(count, -1, 1).astype(storage)
    digits = np.empty((count, rows.shape[1], numbers.size), digit_storage)
    flat = numbers.data.reshape(1, -1)
    for start in range(0, numbers.size, BLOCK):
        block = slice(start, start + BLOCK)
        rest = flat[:, block].astype(storage)
        for place in reversed(range(count)):
            rest, digits[place, :, block] = _divide(rest, rows[place])
    return from_data(digits.reshape(lengths), bounds)


def _encode_one(radices: list[int], rest: int) -> Value:
    digits = []
    for radix in reversed(radices):
        rest, digit = divmod(rest, radix) if radix else (0, rest)
        digits.append(digit)
    return vector(digits[::-1])


def _divide(numbers: Data, radices: Data) -> tuple[Data, Data]:
    """What is carried, and the digit. A radix of 0 takes all that is left."""
    if np.count_nonzero(radices) < radices.size:
        zero = radices == 0
        if zero.all():
            return np.zeros_like(numbers), numbers
        carried, digit = _divide(numbers, np.where(zero, 1, radices))
        return np.where(zero, 0, carried), np.where(zero, numbers, digit)
    if numbers.dtype.kind == "f":
        return np.divmod(numbers, radices)
    if numbers.dtype.kind == "c":
        carried = as_array(FUNCTIONS["⌊"].monad(from_data(numbers / radices))).data
        carried = carried.astype(np.complex128)
    else:
        carried = numbers // radices  # far quicker than NumPy's remainder
    return carried, numbers - carried * radices
