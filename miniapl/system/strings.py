"""Python strings and numbers to and from the arrays that the data functions take."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from miniapl.display.numbers import written
from miniapl.errors import domain_error, rank_error
from miniapl.runtime.arguments import is_text, string
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Value, empty, items, shape_of, text, to_str
from miniapl.values.decimals import DIGITS, DecimalFloat
from miniapl.values.numbers import MAX_INT
from miniapl.values.packed import Packed, offsets_of

EMPTY_TEXT = text("")
LINE_BREAKS = "\n\v\f\r\x85\u2028\u2029"
LINE_BREAK = re.compile(f"\r\n|[{LINE_BREAKS}]")


def narrow_text(string: str) -> Array:
    """A character vector, at a byte a character if that will hold it. For long texts."""
    try:
        return Array(np.frombuffer(string.encode("latin-1"), np.uint8))
    except UnicodeEncodeError:
        return text(string)


def texts(strings: Sequence[str]) -> Array:
    """A vector of character vectors."""
    if not strings:
        return empty((0,), EMPTY_TEXT)
    offsets = offsets_of(np.fromiter(map(len, strings), np.int64, len(strings)))
    return Packed(narrow_text("".join(strings)), offsets)


def text_matrix(strings: Sequence[str]) -> Array:
    """A character matrix with these rows, padded with blanks."""
    shape = (len(strings), max(map(len, strings), default=0))
    reserve(shape, 4)
    return Array(text("".join([row.ljust(shape[1]) for row in strings])).data.reshape(shape))


def rows(matrix: Array) -> list[str]:
    """The rows of a character matrix."""
    height, width = matrix.shape
    flat = to_str(matrix)
    return [flat[row * width : (row + 1) * width] for row in range(height)]


def is_nested(value: Value) -> bool:
    return isinstance(value, Array) and value.kind == "O"


def strings(value: Value, what: str) -> list[str]:
    """The texts in a vector of character vectors. A simple vector is one text."""
    if not is_nested(value):
        return [string(value, what)]
    if len(shape_of(value)) > 1:
        raise rank_error(f"{what} must be a vector, not of rank {len(shape_of(value))}")
    if isinstance(value, Packed) and is_text(value.flat):
        flat, edges = to_str(value.flat), value.offsets.tolist()
        return [flat[start:end] for start, end in pairwise(edges)]
    return [string(each, f"each item of {what}") for each in items(value)]


def parts(value: Value, most: int, what: str) -> list[Value]:
    """The items of an argument whose later ones are optional. Simple text is the first alone."""
    if not is_nested(value):
        return [value]
    if len(shape_of(value)) > 1:
        raise rank_error(f"{what} must be a vector, not of rank {len(shape_of(value))}")
    listed = items(value)
    if not 1 <= len(listed) <= most:
        raise domain_error(f"{what} must have 1 to {most} items, not {len(listed)}")
    return listed


def split_lines(document: str) -> list[str]:
    """The lines of a text. A final line ending does not start another."""
    lines = LINE_BREAK.split(document)
    return lines if lines[-1] else lines[:-1]


def numeral(value: Value, what: str) -> str:
    """A real number as other languages write it, with the digits that give it back exactly."""
    if not isinstance(value, int | float):
        raise domain_error(f"{what} can hold only text and real numbers")
    if type(value) is DecimalFloat:
        return written(value, DIGITS).replace("¯", "-")
    if abs(value) <= MAX_INT and value == int(value):
        return str(int(value))
    digits, _, exponent = repr(value).partition("e")
    return digits.removesuffix(".0") + (f"E{int(exponent)}" if exponent else "")


def excerpt(field: str) -> str:
    """A piece of the user's data, short enough for a message."""
    return repr(field if len(field) <= 40 else field[:39] + "…")
