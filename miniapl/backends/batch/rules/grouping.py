"""Rules that find the equal items of each lane's vector: ⌸, and ≠ and grade for lists of words.

The items of all the lanes are classified at once. That suits only items that are compared
exactly, because tolerant equality is not transitive.
"""

from __future__ import annotations

import itertools

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Groups,
    Lifted,
    Listed,
    Loose,
    Ragged,
    is_dense,
    is_scalar,
    kind_of,
)
from miniapl.backends.batch.calls import apply, rule
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import as_ragged, counts, enclosed, is_vector, spread, tight
from miniapl.backends.batch.rules.searching import is_exact
from miniapl.backends.batch.rules.segments import steps_along
from miniapl.kernels.lookup import group_keys
from miniapl.primitives.search.index_of import classify
from miniapl.runtime.context import settings
from miniapl.runtime.registry import FUNCTIONS
from miniapl.values.arrays import Array, Data, as_array
from miniapl.values.functions import Derived, Function
from miniapl.values.packed import offsets_of


def _exact_items(w: Lifted, count: int) -> tuple[Dense | Ragged, Data] | None:
    """The items of vectors, one to a lane, and the vectors' lengths, of which none is 0."""
    if isinstance(w, Listed):
        items = tight(w.items())
        suits = isinstance(items, (Dense, Ragged)) and is_vector(items) and is_exact(items)
        words = as_ragged(items, w.size) if suits else None
        return None if words is None else (words, w.places.lengths)
    vectors = as_ragged(w, count) if is_vector(w) else None
    if vectors is None or vectors.has_empties or not is_exact(vectors):
        return None
    return Dense(vectors.flat), vectors.lengths


def _groups(items: Dense | Ragged, lengths: Data) -> tuple[Data, Data, Data]:
    """Each item's group, and each group's first item and lane. No group spans two lanes."""
    classes, distinct = classify(items.array)
    lane_of = np.repeat(np.arange(len(lengths)), lengths)
    group_of, firsts = group_keys(lane_of * len(distinct) + classes)
    return group_of, firsts, lane_of.take(firsts)


@rule(monadic="≠ ∪")
def _firsts(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    found = _exact_items(w, lanes.count) if isinstance(w, Listed) else None
    if found is None:
        return None
    items, lengths = found
    is_first = np.zeros(items.count, bool)
    is_first[_groups(items, lengths)[1]] = True
    masks = Ragged.of(Array(is_first), lengths)
    return masks if function.name == "≠" else apply(lanes, FUNCTIONS["/"], masks, w)


@rule(monadic="⍋ ⍒")
def _grade(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    """Grade numbers that are in the same order as the items."""
    found = _exact_items(w, lanes.count) if isinstance(w, Listed) else None
    if found is None or not isinstance(words := found[0], Ragged):
        return None
    classes, firsts = classify(words.array)
    ranks = as_array(FUNCTIONS["⍋"].monad(words.take(firsts).array)).data.argsort()
    return apply(lanes, function, None, Ragged.of(counts(ranks.take(classes)), found[1]))


@rule(monadic="op⌸", dyadic="op⌸")
def _key(lanes: Lanes, derived: Derived, a: Lifted | None, w: Lifted) -> Lifted | None:
    """Every group of every lane becomes a lane."""
    found = _exact_items(w if a is None else a, lanes.count)
    if found is None or not (a is None or is_vector(w)):
        return None
    items, lengths = found
    values = steps_along(lengths, settings().io) if a is None else as_ragged(w, lanes.count)
    if values is None or not np.array_equal(values.lengths, lengths):
        return None
    group_of, firsts, owners = _groups(items, lengths)
    keys, groups = enclosed(items.take(firsts)), Groups(values.flat, group_of, len(firsts))
    assert isinstance(derived.left, Function)
    results = tight(apply(lanes.chosen(owners), derived.left, keys, groups))
    if not is_dense(results) or kind_of(results) == "c":
        return None
    whole, sizes = spread(results, len(firsts)), np.bincount(owners)
    if is_scalar(whole):
        return Ragged.of(whole.array, sizes)
    cells, edges = whole.lanes_first(), itertools.pairwise(offsets_of(sizes).tolist())
    return Loose([Array(cells[start:stop], whole.array.bounds) for start, stop in edges])
