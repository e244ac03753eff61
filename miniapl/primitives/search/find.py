"""Find: where one array occurs as a block of another.

Each item of the pattern is compared with the whole array, shifted, until few places are left; then
only those are checked. A long pattern is first shortened, by giving each pair of neighbours a key.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, TypeGuard

import numpy as np

from miniapl.kernels.lookup import first_equal
from miniapl.primitives.scalar.comparison import equal_data
from miniapl.primitives.search.index_of import short_list
from miniapl.primitives.search.keys import cell_keys
from miniapl.primitives.search.match import matches
from miniapl.runtime.context import settings
from miniapl.runtime.registry import dyad
from miniapl.values.arrays import Array, Data, Value, as_array, from_data, objects, shape_of, to_str

_MOST_SEARCHED = 512  # characters, which Python searches as quickly as NumPy
_PASSES = 200  # over the whole array, after which shortening the pattern is cheaper


@dyad("⍷", "Find", example="'an'⍷'banana'", aliases="substring occurrences search")
def find(a: Value, w: Value) -> Value:
    """1 at each place in Y where a copy of X begins."""
    if _is_short_text(a) and _is_short_text(w):
        part, whole, place = to_str(a), to_str(w), -1
        marks = np.zeros(len(whole), bool)
        while (place := whole.find(part, place + 1)) >= 0:
            marks[place] = True
        return Array(marks, (0, 1))
    if isinstance(w, Array) and (listed := short_list(w)) and (sought := short_list(a)):
        length = len(sought)
        starts = [listed[place : place + length] == sought for place in range(len(listed))]
        return Array(np.array(starts, bool), (0, 1))
    pattern, array = as_array(a), as_array(w)
    found = np.zeros(array.shape or 1, bool)
    block = (1,) * (found.ndim - len(pattern.shape)) + pattern.shape
    room = [length - needed + 1 for length, needed in zip(found.shape, block, strict=False)]
    if len(pattern.shape) <= len(array.shape) and array.size and min(room) > 0:
        corners = found[tuple([slice(length) for length in room])]
        corners[...] = True
        if pattern.size:
            x, y, equal = _comparable(pattern, array)
            _strike_out(corners, x.reshape(block), y.reshape(found.shape), equal)
    return from_data(found.reshape(array.shape), (0, 1))


def _is_short_text(value: Value) -> TypeGuard[Array]:
    is_text = isinstance(value, Array) and value.kind == "u" and len(value.shape) == 1
    return is_text and 0 < shape_of(value)[0] <= _MOST_SEARCHED


def _comparable(pattern: Array, array: Array) -> tuple[Data, Data, Callable[[Data, Data], Any]]:
    """Data for both arrays, and the function that says which of its items match."""
    if pattern.kind == array.kind == "u":
        return pattern.data, array.data, np.equal
    if pattern.kind != "O" and array.kind != "O" and "u" in (pattern.kind, array.kind):
        return np.ones(pattern.size, bool), np.zeros(array.size, bool), np.equal
    keys, exact = cell_keys([pattern, array], 1, settings().ct)
    if exact:
        return keys[: pattern.size], keys[pattern.size :], np.equal
    if "O" in (pattern.kind, array.kind):
        return objects(pattern), objects(array), np.vectorize(matches, [bool])
    return pattern.data, array.data, equal_data


def _strike_out(
    corners: Data, pattern: Data, array: Data, equal: Callable[[Data, Data], Any]
) -> None:
    """Clear each corner at which the pattern does not begin."""
    for passes, offset in enumerate(itertools.product(*map(range, pattern.shape)), 1):
        corners &= equal(array[_block(offset, corners)], pattern[_block(offset, None)])
        if passes % 8 == 0 and np.count_nonzero(corners) <= 8 + corners.size // 2000:
            for corner in np.argwhere(corners).tolist():
                corners[tuple(corner)] = equal(array[_block(corner, pattern)], pattern).all()
            return
        if passes == _PASSES and equal is np.equal:
            pattern, array = _shortened(pattern, array)
            corners &= array[_block([0] * array.ndim, corners)] == pattern
            return


def _block(corner: Any, like: Data | None) -> tuple[slice, ...]:
    """The index of a block with this corner: one item, or the shape of `like`."""
    shape = [1] * len(corner) if like is None else like.shape
    return tuple([slice(at, at + length) for at, length in zip(corner, shape, strict=True)])


def _shortened(pattern: Data, array: Data) -> tuple[Data, Data]:
    """One key for the whole pattern, and a key for each block of its shape in the array."""
    for axis, length in enumerate(pattern.shape):
        before, covered = (slice(None),) * axis, 1
        while covered < length:
            keys = first_equal(np.append(pattern, array)).astype(np.int64)
            step = min(covered, length - covered)
            parts = (
                keys[: pattern.size].reshape(pattern.shape),
                keys[pattern.size :].reshape(array.shape),
            )
            pattern, array = [
                part[(*before, slice(-step))] * len(keys) + part[(*before, slice(step, None))]
                for part in parts
            ]
            covered += step
    return pattern, array
