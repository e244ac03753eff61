"""Index-of and membership, and the grouping of equal cells that unique and key rely on.

A few characters, integers or words are searched as Python lists. A few cells of any other kind are
compared with every cell. Otherwise cells become integer keys (`keys.py`) for `lookup.py`.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np

from miniapl.errors import length_error, rank_error
from miniapl.kernels.lookup import find_keys, first_occurrences, group_keys, has_keys
from miniapl.primitives.hashed import look_up, place_of_row
from miniapl.primitives.scalar.comparison import equal_data
from miniapl.primitives.search.chains import find_in_chains, unique_in_chains
from miniapl.primitives.search.keys import cell_keys
from miniapl.primitives.search.match import matches
from miniapl.primitives.select.indexing import gather, squad
from miniapl.primitives.structure.shape import ravel
from miniapl.primitives.tabular import FEWEST_TABULAR, Columns, Gapped, nulls_in, without_gaps
from miniapl.runtime.arguments import describe
from miniapl.runtime.context import settings
from miniapl.runtime.registry import dyad
from miniapl.values.arrays import (
    Array,
    Data,
    Shape,
    Value,
    as_array,
    bounds_of,
    constant,
    enclose,
    from_items,
    items,
    prototype,
    shape_of,
    to_str,
)
from miniapl.values.numbers import EXACT_INT, int_type, tolerantly_equal
from miniapl.values.packed import Packed

_MOST_SCANNED = 64  # items in a list
_MOST_WORDS = 100
_MOST_FLOATS_SCANNED = 300
_MOST_PAIRS_AT_ONCE = 4096  # of simple items, which NumPy compares all at once
_MOST_PAIRS_MATCHED = 24  # which `matches` compares one by one


def _is_exact(array: Array) -> bool:
    """Whether the items are characters, or integers too small for ⎕CT to matter."""
    if array.kind != "i":
        return array.kind in "bu"
    if array.data.itemsize < 8:
        return True
    low, high = bounds_of(array)
    return low >= -EXACT_INT and high <= EXACT_INT


def short_list(value: Value, most: int = _MOST_SCANNED) -> list[Any] | None:
    """The items of a scalar or short vector, if Python's `==` compares them as APL does."""
    if isinstance(value, Array):
        shape, kind = value.shape, value.kind
        if len(shape) != 1 or shape[0] > most:
            return None
        if kind in "ib" and value.listed is not None:
            return [*value.listed] if math.hypot(*value.listed) < EXACT_INT else None
        if kind in "ib" and (value.data.itemsize < 8 or _is_exact(value)):
            return value.data.tolist()  # type: ignore[no-any-return]
        if kind == "u":
            return list(to_str(value))
    elif isinstance(value, int):
        return [value] if -EXACT_INT <= value <= EXACT_INT else None
    elif isinstance(value, str):
        return [value]
    return None


def short_keys(value: Value) -> list[Any] | None:
    """The same, or else a key for each of a few words. It is a tuple, to equal no character."""
    if not isinstance(value, Array) or value.kind != "O":
        return short_list(value)
    if len(value.shape) != 1 or not 0 < value.shape[0] <= _MOST_WORDS:
        return None
    if isinstance(value, Packed):
        if value.flat.kind != "u":
            return None
        whole = to_str(value.flat)
        return [(whole[start:end],) for start, end in pairwise(value.offsets.tolist())]
    keys = []
    for each in items(value):
        if not isinstance(each, Array) or each.kind != "u" or len(each.shape) != 1:
            return None
        keys.append((each.listed or to_str(each),))
    return keys


def _first_places(keys: list[Any], origin: int = 0) -> dict[Any, int]:
    return dict(zip(reversed(keys), range(len(keys) + origin - 1, origin - 1, -1), strict=True))


def _place_among_floats(within: Value, sought: Value) -> int | None:
    """Where one real number first is in a small vector of floats, from 0; or else its length."""
    if not (isinstance(within, Array) and within.kind == "f" and type(sought) in (int, float)):
        return None
    if len(within.shape) != 1 or within.shape[0] > _MOST_FLOATS_SCANNED:
        return None
    assert isinstance(sought, (int, float))
    tolerance, listed = settings().ct, within.listed or within.data.tolist()
    low, high = sought - (reach := 2 * tolerance * abs(sought)), sought + reach
    for each in listed:
        if low <= each <= high and tolerantly_equal(each, sought, tolerance):
            return listed.index(each)  # type: ignore[no-any-return]
    return len(listed)


def frame_of(a: Value, w: Value, glyph: str) -> Shape:
    """The shape of `w` without the trailing axes that make a major cell of `a`."""
    left, right = shape_of(a), shape_of(w)
    if not left:
        raise rank_error(f"the left argument of {glyph} cannot be a scalar")
    split = len(right) - len(left) + 1
    if split < 0 or right[split:] != left[1:]:
        error = rank_error if split < 0 else length_error
        raise error(f"each left cell has {describe(left[1:])}, the right has {describe(right)}")
    return right[:split]


@dyad(
    "⍳",
    "Index Of",
    example="'abcde'⍳'bed'",
    aliases="iota lookup position search",
    inverse=lambda a, indices: squad(enclose(indices), a),
)
def index_of(a: Value, w: Value) -> Value:
    """Where each cell of Y first occurs in X, or one past the end if it does not."""
    origin = settings().io
    if (known := look_up(a, w)) is not None:
        return from_items([each + origin for each in known], shape_of(w))
    if isinstance(w, Array):
        if (row := place_of_row(a, w)) is not None:
            return row + origin
    elif (place := _place_among_floats(a, w)) is not None:
        return place + origin
    if isinstance(a, Array) and (sought := short_keys(w)) and (listed := short_keys(a)):
        end = len(listed) + origin
        if not isinstance(w, Array):
            return listed.index(w) + origin if w in listed else end
        places = _first_places(listed, origin)
        return Array(
            np.array([places.get(each, end) for each in sought], int_type(0, end)), (0, end)
        )
    frame = frame_of(a, w, "⍳")
    within = as_array(a)
    count = within.shape[0]
    found = find_cells(within, constant(w), count, math.prod(frame))
    if not frame:
        return int(found[0]) + origin
    found = found.astype(int_type(0, count + 1), copy=False).reshape(frame)
    return Array(found + 1 if origin else found, (origin, count + origin))


@dyad("∊", "Membership", example="'banana'∊'aeiou'", aliases="epsilon member in contains")
def member(a: Value, w: Value) -> Value:
    """1 for each item of X that occurs in Y."""
    if isinstance(w, Array) and (known := look_up(w, a)) is not None:
        return from_items([place < w.shape[0] for place in known], shape_of(a))
    if (sought := short_keys(a)) is not None and (listed := short_keys(w)) is not None:
        if not isinstance(a, Array):
            return a in listed
        present = set(listed)
        return Array(np.array([each in present for each in sought], bool), (0, 1))
    if not shape_of(a):
        if (at := _place_among_floats(w, a)) is not None:
            return at < shape_of(w)[0]
        return bool(membership(constant(a), constant(w))[0])
    return Array(membership(as_array(a), constant(w)).reshape(shape_of(a)), (0, 1))


def membership(sought: Array, within: Array) -> Data:
    """Whether each item sought, in ravel order, is an item of the other array."""
    count = within.size
    if count and _are_keys(within, sought):
        if sought.size == 1:
            return find_keys(_own_keys(within), _own_keys(sought)) < count
        return has_keys(_own_keys(within), _own_keys(sought))
    is_nested = sought.kind == "O" or within.kind == "O"
    is_long_and_nested = is_nested and max(count, sought.size) >= FEWEST_TABULAR
    if is_long_and_nested and (found := _in_tables(sought, within)) is not None:
        return found
    return find_cells(within, sought, count, sought.size) < count


def _in_tables(sought: Array, within: Array) -> Data | None:
    """`membership`, a column at a time and with ⎕NULLs apart, if either array calls for that."""
    if isinstance(sought, Columns):
        return np.stack([membership(column, within) for column in sought.columns], 1).ravel()
    if isinstance(within, Columns):
        return np.asarray(np.any([membership(sought, column) for column in within.columns], 0))
    is_gapped = isinstance(sought, Gapped) or isinstance(within, Gapped)
    if not (is_gapped or (within.size < FEWEST_TABULAR and nulls_in(within).any())):
        return None
    (values, gaps), (others, absent) = without_gaps(sought), without_gaps(within)
    if absent.all():
        return gaps.ravel() & absent.any()
    present = gather(as_array(ravel(others)), np.flatnonzero(~absent))
    return np.where(gaps.ravel(), absent.any(), membership(values, as_array(present)))


def _comparable(a: Array, w: Array) -> bool:
    """False if they hold different sorts of item: characters, numbers or packed vectors."""
    if (a.kind == "O") != (w.kind == "O") and Packed in (type(a), type(w)):
        return False
    return (a.kind == "u") == (w.kind == "u") or "O" in (a.kind, w.kind)


def _are_keys(a: Array, w: Array) -> bool:
    """Whether the items of both can be compared as integers."""
    return (a.kind == "u") == (w.kind == "u") and _is_exact(a) and _is_exact(w)


def _own_keys(array: Array) -> Data:
    return array.data.ravel().view(np.int8) if array.kind == "b" else array.data.ravel()


def find_cells(within: Array, sought: Array, count: int, wanted: int) -> Data:
    """Cut the arrays into `count` and `wanted` equal cells, and find each of the latter, from 0."""
    width = within.size // count if count else 0
    if width == 1 and wanted and _are_keys(within, sought):
        return find_keys(_own_keys(within), _own_keys(sought))
    if not (width and wanted and _comparable(within, sought)):
        same = not width and matches(prototype(within), prototype(sought))
        return np.full(wanted, 0 if same else count)
    flat = "O" not in (within.kind, sought.kind)
    is_one_in_boxes = wanted == 1 and not flat and not isinstance(within, Packed)
    if width == 1 and (is_one_in_boxes or wanted * count <= _MOST_PAIRS_MATCHED):
        candidates = items(within)
        return np.array([_scan(candidates, each) for each in items(sought)])
    if flat:
        exact = _is_exact(within) and _is_exact(sought)
        if wanted == 1 or wanted * within.size <= _MOST_PAIRS_AT_ONCE:
            x = within.data.reshape(1, count, width)
            y = sought.data.reshape((wanted, 1, width) if sought.size > 1 else ())  # () is quicker
            equal = x == y if exact else equal_data(x, y)
            hits: Any = equal.all(2) if width > 1 else equal[:, :, 0]
            return np.where(hits.any(1), hits.argmax(1), count)
    keys, exact = cell_keys([within, sought], width, settings().ct)
    if exact:
        return find_keys(keys[:count], keys[count:])
    return find_in_chains(within, sought, keys[:count], keys[count:])


def _scan(candidates: list[Value], value: Value) -> int:
    """The first match. An array of the same storage type is settled by its bytes."""
    if not isinstance(value, Array):
        for place, each in enumerate(candidates):
            if matches(each, value):
                return place
        return len(candidates)
    shape, dtype = value.shape, value.data.dtype
    raw = value.data.tobytes() if _is_exact(value) else None
    for place, each in enumerate(candidates):
        if isinstance(each, Array) and each.shape == shape:
            alike = raw is not None and each.data.dtype is dtype
            if each.data.tobytes() == raw if alike else matches(each, value):
                return place
    return len(candidates)


def _major_keys(array: Array) -> Data:
    """A key for each major cell. In a chain, it is the first kept cell that matches."""
    count = array.shape[0] if array.shape else 1
    if count < 2 or not array.size:
        return np.zeros(count, np.int8)
    if len(array.shape) == 1 and _is_exact(array):
        return _own_keys(array)
    if (keys := _table_keys(array)) is not None:
        return keys
    keys, exact = cell_keys([array], array.size // count, settings().ct)
    return keys if exact else unique_in_chains(array, keys)


def _table_keys(table: Array) -> Data | None:
    """A key for each row of a table, made a column at a time, unless ⎕CT makes that unsound."""
    if not isinstance(table, Columns) and not (isinstance(table, Gapped) and len(table.shape) == 1):
        return None
    rows, count = np.zeros(table.shape[0], np.int64), 1
    for column in table.columns if isinstance(table, Columns) else [table]:
        values, missing = without_gaps(column)
        own, exact = cell_keys([values], 1, settings().ct)
        if not exact:
            return None
        own, firsts = group_keys(own)
        own[missing] = len(firsts)
        if count * len(firsts) > 2**60:
            rows, count = group_keys(rows)[0], len(rows)
        rows, count = rows * (len(firsts) + 1) + own, count * (len(firsts) + 1)
    return rows


def distinct_cells(array: Array) -> Data:
    """The position of each major cell that matches none kept before it, from 0."""
    if (listed := short_keys(array)) is not None:
        return np.array(sorted(_first_places(listed).values()), np.intp)
    return first_occurrences(_major_keys(array))


def classify(w: Value) -> tuple[Data, Data]:
    """The group of each major cell, and each group's first cell, in order of appearance from 0."""
    if (listed := short_keys(w)) is not None:
        group_of = {each: group for group, each in enumerate(dict.fromkeys(listed))}
        groups = np.array([group_of[each] for each in listed], np.intp)
        return groups, np.array(sorted(_first_places(listed).values()), np.intp)
    return group_keys(_major_keys(as_array(w)))
