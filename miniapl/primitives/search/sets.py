"""Vectors as sets that keep their order: unique, without, intersection and union."""

from __future__ import annotations

from itertools import filterfalse
from typing import Any

import numpy as np

from miniapl.errors import rank_error
from miniapl.primitives.hashed import look_up
from miniapl.primitives.layout import as_vector
from miniapl.primitives.search.index_of import distinct_cells, member, membership, short_list
from miniapl.primitives.select.indexing import gather
from miniapl.runtime.registry import FUNCTIONS, dyad, monad
from miniapl.values.arrays import ZILDE, Array, Value, as_array, constant, shape_of, text

_MOST_LISTED = 200  # items, of which a dict finds the distinct ones as quickly as NumPy


def _of_items(source: Array, kept: list[Any]) -> Array:
    if source.kind == "u":
        return text("".join(kept))
    return Array(np.array(kept, source.data.dtype), source.bounds)


def _vector(value: Value, side: str, glyph: str) -> Array:
    array = as_vector(value)
    if len(array.shape) > 1:
        raise rank_error(
            f"the {side} argument of {glyph} must be a scalar or vector, "
            f"not of rank {len(array.shape)}"
        )
    return array


@monad("∪", "Unique", example="∪'mississippi'", aliases="nub distinct deduplicate")
def unique(w: Value) -> Value:
    """The major cells of Y, without repeats."""
    array = as_vector(w)
    if (listed := short_list(array, _MOST_LISTED)) is not None:
        return _of_items(array, list(dict.fromkeys(listed)))
    return gather(array, distinct_cells(array))


@monad("≠", "Unique Mask", example="≠'mississippi'", aliases="nub sieve first occurrence")
def unique_mask(w: Value) -> Value:
    """1 for each major cell of Y that matches no earlier one."""
    array = as_vector(w)
    mask = np.zeros(array.shape[0], bool)
    mask[distinct_cells(array)] = True
    return Array(mask, (0, 1))


@dyad("~", "Without", example="'banana'~'n'", aliases="excluding except difference remove")
def without(a: Value, w: Value) -> Value:
    """The items of X that do not occur in Y."""
    return _filter(a, w, False, "~")


@dyad("∩", "Intersection", example="'banana'∩'cab'", aliases="common both")
def intersection(a: Value, w: Value) -> Value:
    """The items of X that occur in Y."""
    return _filter(a, _vector(w, "right", "∩"), True, "∩")


@dyad("∪", "Union", example="'stone'∪'notes!'", aliases="either", identity=lambda prototype: ZILDE)
def union(a: Value, w: Value) -> Value:
    """X, followed by the items of Y that do not occur in X."""
    left = _vector(a, "left", "∪")
    return FUNCTIONS[","].dyad(left, without(_vector(w, "right", "∪"), left))


def _filter(a: Value, w: Value, wanted: bool, glyph: str) -> Value:
    """The items of `a` whose membership of `w` is as wanted."""
    if isinstance(a, Array) and len(a.shape) == 1 and (known := look_up(w, a)):
        absent = shape_of(w)[0]
        return gather(a, np.flatnonzero([(place < absent) == wanted for place in known]))
    if isinstance(a, Array) and (listed := short_list(a)) and (others := short_list(w)) is not None:
        keep = filter if wanted else filterfalse
        return _of_items(a, list(keep(set(others).__contains__, listed)))
    array = _vector(a, "left", glyph)
    found = as_array(member(array, w)).data if array.kind == "O" else membership(array, constant(w))
    return gather(array, (found if wanted else ~found).nonzero()[0])
