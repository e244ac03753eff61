"""Grade and interval index.

Each major cell becomes one key that sorts as the cell does: a number if it fits in one, or else a
string of bytes. `kernels/sorting.py` orders and searches those keys.
"""

from __future__ import annotations

import functools
import math
from bisect import bisect_right

import numpy as np

from miniapl.errors import domain_error, rank_error
from miniapl.kernels.lookup import find_keys, group_keys
from miniapl.kernels.sorting import (
    MOST_PLAINLY_SORTED,
    ascends,
    count_up_to,
    float_keys,
    ordered_keys,
    stable_order,
)
from miniapl.primitives.order.ordering import ranks
from miniapl.primitives.search.index_of import frame_of
from miniapl.primitives.search.keys import cell_keys
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.spans import packed
from miniapl.primitives.structure.catenate import catenate
from miniapl.primitives.structure.shape import ravel
from miniapl.primitives.tabular import Columns, Gapped
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import Array, Data, Value, aids_of, as_array, from_data, items
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed


@monad("⍋", "Grade Up", example="⍋30 10 20", aliases="sort ascending order argsort")
def grade_up(w: Value) -> Value:
    """The indices that put the major cells of Y in ascending order."""
    return _grade(_major_cells(w), False)


@monad("⍒", "Grade Down", example="⍒30 10 20", aliases="sort descending order")
def grade_down(w: Value) -> Value:
    """The indices that put the major cells of Y in descending order."""
    return _grade(_major_cells(w), True)


@dyad("⍋", "Dyadic Grade Up", example="'lmh'⍋'hlml'", aliases="collate sort alphabet")
def collate_up(alphabet: Value, w: Value) -> Value:
    """The indices that put the text Y in the order of the alphabet X."""
    return _grade(_collated(alphabet, _major_cells(w)), False)


@dyad("⍒", "Dyadic Grade Down", example="'lmh'⍒'hlml'", aliases="collate sort alphabet")
def collate_down(alphabet: Value, w: Value) -> Value:
    """The indices that put the text Y in the reverse order of the alphabet X."""
    return _grade(_collated(alphabet, _major_cells(w)), True)


@dyad("⍸", "Interval Index", example="10 20 30⍸5 20 25", aliases="bin bucket searchsorted")
def interval_index(a: Value, w: Value) -> Value:
    """For each cell of Y, the index of the last major cell of sorted X that is not after it."""
    before = settings().io - 1
    if isinstance(w, (int, float)) and isinstance(a, Array) and a.kind in "if" and a.size < 100:
        listed = a.data.tolist()
        if len(a.shape) == 1 and listed == sorted(listed):
            return bisect_right(listed, w) + before
    frame = frame_of(a, w, "⍸")
    edges, sought = as_array(a), as_array(w)
    count = edges.shape[0]
    if not edges.size:
        reserve(frame)
        return from_data(np.full(frame, count + before))
    are_alike = edges.kind == sought.kind == "u" or (edges.kind in "bif" and sought.kind in "bif")
    if len(edges.shape) == 1 and are_alike:
        keys, sought_keys = edges.data, sought.data.ravel()
    else:
        joint = _sort_keys([edges, sought] if sought.size else [edges], edges.size // count)
        keys, sought_keys = joint[:count], joint[count:]
    aids = aids_of(edges)
    if aids.ascending != count and not ascends(keys):
        raise domain_error("the left argument of ⍸ must be in ascending order")
    aids.ascending = count if type(edges) is Array else 0  # a list can change unnoticed
    found = count_up_to(keys, sought_keys).astype(int_type(0, count), copy=False)
    found += before
    return from_data(found.reshape(frame), (before, count + before))


def _major_cells(w: Value) -> Array:
    if not isinstance(w, Array) or not w.shape:
        raise rank_error("a scalar cannot be graded")
    return w


def _grade(array: Array, descending: bool) -> Array:
    count, origin = array.shape[0], settings().io
    if len(array.shape) == 1 and array.kind in "bifu":
        order = stable_order(array.data, descending)
    elif isinstance(array, Columns):
        order = _column_order(array, descending)
    elif isinstance(array, Gapped) and len(array.shape) == 1:
        order = _gapped_order(array, descending)
    elif array.size:
        order = stable_order(_sort_keys([array], array.size // count), descending)
    else:
        reserve([count])
        order = np.arange(count)
    if origin:
        order += origin
    return Array(order, (origin, max(count - 1, 0) + origin))


def _column_order(table: Columns, descending: bool) -> Data:
    """Sort by each column in turn, from the last."""
    order = np.arange(table.shape[0])
    for column in reversed(table.columns):
        order = order[_grade(as_array(gather(column, order)), descending).data - settings().io]
    return order


def _gapped_order(column: Gapped, descending: bool) -> Data:
    """⎕NULL comes after the empty texts, and before any other text or number."""
    values = column.values
    order = _grade(values, descending).data - settings().io
    tiers = np.where(values.lengths() > 0, 2, 0) if isinstance(values, Packed) else 2
    order[column.missing[order]] = np.flatnonzero(column.missing)
    found: Data = order[stable_order(np.where(column.missing, 1, tiers)[order], descending)]
    return found


def _sort_keys(arrays: list[Array], width: int) -> Data:
    """A key for each run of `width` items in these non-empty arrays, taken one after another."""
    kinds = {array.kind for array in arrays}
    are_nested = kinds == {"O"} and width == 1
    if are_nested and sum([array.size for array in arrays]) > MOST_PLAINLY_SORTED:
        words = packed(functools.reduce(catenate, map(ravel, arrays)))
        if words:
            return _packed_ranks(words)
    if kinds != {"u"} and not kinds.isdisjoint("uO"):
        data = ranks([each for array in arrays for each in items(array)])
    else:
        data = np.concatenate([array.data.ravel() for array in arrays])
    if data.dtype.kind == "c":
        data, width = data.view(np.float64), 2 * width
    return ordered_keys((float_keys(data) if data.dtype.kind == "f" else data).reshape(-1, width))


def _packed_ranks(array: Packed) -> Data:
    """Only distinct items are sorted: as padded rows, unless those would take much room."""
    groups, firsts = group_keys(cell_keys([array], 1, 0)[0])
    distinct = as_array(gather(array, firsts))
    if isinstance(distinct, Packed) and distinct.flat.kind != "f":
        flat, lengths = distinct.flat.data, distinct.lengths()
        width = int(lengths.max())
        if width * len(lengths) <= 16 * len(flat):
            low, high = int(flat.min()) - 1, int(flat.max())
            rows = np.full((len(lengths), width), low, int_type(low, high))
            rows[np.arange(width) < lengths[:, None]] = flat
            found = np.empty(len(lengths), np.intp)
            found[stable_order(ordered_keys(rows))] = np.arange(len(lengths))
            return found.take(groups)
    return ranks(items(distinct)).take(groups)


def _collated(alphabet: Value, text: Array) -> Array:
    """A row of weights for each major cell: those along the alphabet's last axis come first."""
    letters = as_array(alphabet)
    if not letters.shape:
        raise rank_error("the alphabet of a grade cannot be a scalar")
    if any(array.kind != "u" and array.size for array in (letters, text)):
        raise domain_error("grading by an alphabet needs simple character arrays on both sides")
    if not letters.size or not text.size:
        return Array(np.zeros((text.shape[0], 0), np.int8))
    flat = letters.data.ravel()
    own, found = find_keys(flat, flat), find_keys(flat, text.data.ravel())
    weights = []
    for indices in reversed(np.unravel_index(np.arange(len(flat)), letters.shape)):
        least = np.full(len(flat) + 1, max(letters.shape))
        np.minimum.at(least, own, indices)
        weights.append(least.take(found).reshape(-1, math.prod(text.shape[1:])))
    return Array(np.hstack(weights))
