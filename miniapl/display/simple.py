"""The rows of a simple array of numbers or of characters.

A large matrix of integers is written a digit at a time for all its items at once. Any other
numbers are written one by one.
"""

from __future__ import annotations

import math

import numpy as np

from miniapl.display import numbers
from miniapl.display.blocks import Block, from_codes, line_block, reserve_text
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Data
from miniapl.values.packed import Packed, offsets_of

_MANY = 200  # integers, from which NumPy is the quicker
_TEXT_BYTES = 64  # a number as a Python string


def simple_rows(array: Array, pp: int) -> Block:
    """One line for each row, with nothing between planes."""
    if array.kind == "u":
        return from_codes(array.data)
    if array.kind == "i" and len(array.shape) == 1 and array.shape[0] < _MANY:
        listed = array.data.tolist()
        if array.data.itemsize <= 4 or all(map(numbers.is_integer, listed)):
            return line_block(" ".join(map(str, listed)).replace("-", "¯"))
    height, length = math.prod(array.shape[:-1]), array.shape[-1]
    if not height or not length:
        reserve_text(height, 0)
        return Block([""] * height, length)
    reserve(array.shape, _TEXT_BYTES)
    data = array.data.reshape(height, length)
    if numbers.all_integers(array):
        return _integer_rows(data.astype(np.int64))
    if height == 1:
        return line_block(" ".join([numbers.written(each, pp) for each in data[0].tolist()]))
    precisions = [pp] * height
    columns = [numbers.column(values, precisions) for values in data.T.tolist()]
    lines = [" ".join(row) for row in zip(*columns, strict=True)]
    return Block(lines, len(lines[0]))


def _integer_rows(data: Data) -> Block:
    if data.size >= _MANY:
        return from_codes(_integer_codes(data))
    rows = [list(map(str, row)) for row in data.tolist()]
    if len(rows) > 1:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows = [list(map(str.rjust, row, widths)) for row in rows]
    lines = [" ".join(row).replace("-", "¯") for row in rows]
    return Block(lines, len(lines[0]))


def integer_texts(data: Data) -> Packed:
    """Each item of a vector of 32-bit integers as text."""
    fields, lengths = _integer_fields(data.astype(np.int64))
    flat = fields.ravel()
    return Packed(Array(np.compress(flat != ord(" "), flat)), offsets_of(lengths))


def _integer_codes(data: Data) -> Data:
    fields, lengths = _integer_fields(data)
    kept = np.arange(fields.shape[-1])[::-1] <= lengths.max(axis=0)[:, None]
    return np.compress(kept.ravel(), fields.reshape(len(data), -1), axis=1)[:, 1:]


def _integer_fields(data: Data) -> tuple[Data, Data]:
    """Each item at the right of a field that has a blank to spare, and the length of each."""
    rest = np.abs(data).astype(np.uint32)
    most = len(str(rest.max()))
    fields = np.full((*data.shape, most + 2), ord(" "), np.uint8)
    lengths = np.zeros(data.shape, np.int8)
    for place in range(1, most + 1):
        shown = rest > 0 if place > 1 else np.True_
        quotient = rest // 10
        fields[..., -place] = np.where(shown, rest - 10 * quotient + ord("0"), ord(" "))
        lengths += shown
        rest = quotient
    negative = data < 0
    lengths += negative
    fields[negative, -lengths[negative]] = ord("¯")
    return fields, lengths
