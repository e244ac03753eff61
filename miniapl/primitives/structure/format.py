"""⍕: an array as characters."""

from __future__ import annotations

import math

import numpy as np

from miniapl.display import fields
from miniapl.display.blocks import Block, reserve_text, to_codes
from miniapl.display.numbers import all_integers
from miniapl.display.plain import Layout, is_simple, scalar_text
from miniapl.display.simple import integer_texts, simple_rows
from miniapl.errors import domain_error, length_error
from miniapl.primitives.layout import cut
from miniapl.primitives.spans import packed_if_many
from miniapl.runtime.arguments import integer_list
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import (
    Array,
    Shape,
    Value,
    as_array,
    empty,
    is_decimal,
    items,
    text,
    to_str,
)
from miniapl.values.listed import chars
from miniapl.values.numbers import EXACT_INT
from miniapl.values.packed import Packed, offsets_of, runs


@monad("⍕", "Format", example="⌽⍕1234", aliases="thorn string text")
def format_array(array: Value) -> Value:
    """The characters that display Y."""
    if type(array) is int and 0 <= array < EXACT_INT:
        return text(str(array))
    if not isinstance(array, Array):
        if isinstance(array, str):
            return array
        if isinstance(array, Namespace) and array.display_form is not None:
            return array.display_form
        return chars(scalar_text(array, settings().pp))
    if array.kind == "u":
        return array
    if array.kind != "O" or not array.size or is_decimal(array):
        return _shaped(simple_rows(array, settings().pp), array.shape)
    if len(array.shape) == 1 and (words := packed_if_many(array)) and _are_words(words.flat):
        return _spaced(words)
    if len(array.shape) > 2 and is_simple(array):
        rows = Layout().rows(array)
        if all(len(row.lines) == 1 for row in rows):
            return _shaped(Block([row.lines[0] for row in rows], rows[0].width), array.shape)
    block = Layout().block(array)
    if len(block.lines) == 1 and _is_linear(array, set()):
        return text(block.lines[0])
    return Array(to_codes(block))


def _are_words(flat: Array) -> bool:
    return flat.kind == "u" and flat.size > 0 and to_str(flat).isprintable()


def _spaced(words: Packed) -> Array:
    """Each word, with a blank on either side."""
    flat, count = words.flat.data, words.shape[0]
    line = np.full(len(flat) + 2 * count, ord(" "), flat.dtype)
    line[runs(words.starts + np.arange(1, 2 * count, 2), words.offsets)] = flat
    return Array(line)


def format_each(array: Array) -> Array | None:
    """⍕¨array for all the items at once, or None unless it is a vector of real numbers."""
    if len(array.shape) != 1 or array.kind not in "bif" or not array.size:
        return None
    if all_integers(array):
        return integer_texts(array.data)
    precision = settings().pp
    texts = [scalar_text(each, precision) for each in array.data.tolist()]
    return cut(text("".join(texts)), offsets_of(np.array([len(each) for each in texts])))


def _shaped(rows: Block, shape: Shape) -> Array:
    """The lines, one for each row of an array of this shape, with its leading axes."""
    if len(shape) < 2:
        return text(rows.lines[0])
    return Array(to_codes(rows).reshape(*shape[:-1], rows.width))


def _is_linear(array: Array, seen: set[int]) -> bool:
    """Whether the array holds only scalars and vectors, at every depth."""
    if len(array.shape) > 1:
        return False
    if array.kind == "O" and id(array) not in seen:
        seen.add(id(array))
        for each in items(array):
            if isinstance(each, Array) and not _is_linear(each, seen):
                return False
    return True


@dyad("⍕", "Format by Specification", example="7 2⍕○1 10", aliases="thorn round decimals")
def format_by_specification(specification: Value, numbers: Value) -> Value:
    """Y as characters, where X is the decimal places, or a width and places for each column."""
    if isinstance(numbers, (int, float)):
        ((width, places),) = _widths_and_places(specification, 1)
        reserve_text(1, max(width, abs(places)) + 1)
        return chars(_column([numbers], width, places)[0])
    array = as_array(numbers)
    if array.kind not in "bif" and array.size and not is_decimal(array):
        raise domain_error("the right argument of dyadic ⍕ must be simple real numbers")
    height, length = math.prod(array.shape[:-1]), math.prod(array.shape[-1:])
    pairs = _widths_and_places(specification, length)
    reserve_text(height, sum([max(width, abs(places)) + 1 for width, places in pairs]))
    if not array.size:
        width = sum([width or _width_of_zero(places) for width, places in pairs])
        shape = (*array.shape[:-1], width)
        reserve(shape, 1)
        return empty(shape, " ")
    values = array.data.reshape(height, length).T.tolist()
    columns = [_column(each, *pair) for each, pair in zip(values, pairs, strict=True)]
    lines = ["".join(row) for row in zip(*columns, strict=True)]
    return _shaped(Block(lines, len(lines[0])), array.shape)


def _widths_and_places(specification: Value, columns: int) -> list[tuple[int, int]]:
    listed = integer_list(specification, "the left argument of ⍕")
    if len(listed) == 1:
        listed = [0, *listed]
    if (not listed and columns) or len(listed) % 2 or 2 * columns % (len(listed) or 1):
        raise length_error(
            f"the left argument of ⍕ has {len(listed)} items; it needs 1, "
            f"or pairs that repeat to cover {columns} columns"
        )
    if listed and min(listed[::2]) < 0:
        raise domain_error("a width in the left argument of ⍕ cannot be negative")
    if len(listed) == 2 and columns == 1:
        return [(listed[0], listed[1])]
    reserve_text(columns, 0)
    pairs = list(zip(listed[::2], listed[1::2], strict=True))
    return pairs * (columns // (len(pairs) or 1))


def _width_of_zero(places: int) -> int:
    """With the blank before it, any point, and any E0."""
    if places < 0:
        return 3 - places + (places < -1)
    return 2 + places + (places > 0)


def _column(values: list[float], width: int, places: int) -> list[str]:
    """Numbers in fields of one width. A width of 0 leaves one blank before the longest."""
    if places >= 0:
        texts = [fields.fixed_text(value, places) for value in values]
    elif width:
        texts = [fields.scaled_text(value, -places, width) for value in values]
    else:
        parts = [fields.scaled(value, -places) for value in values]
        longest = max(len(exponent) for _, exponent in parts)
        texts = [mantissa + exponent.ljust(longest) for mantissa, exponent in parts]
    width = width or 1 + max(map(len, texts))
    if 0 < places == width - 1:  # there is room for a fraction, but not for the 0 before it
        texts = [each.removeprefix("0") for each in texts]
    return [each.rjust(width) if len(each) <= width else "*" * width for each in texts]
