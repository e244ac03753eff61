"""Rules for vectors of vectors, such as the words of each line or of each group of ⌸.

The items stay in one pool. A function that only selects items is applied to their places there.
"""

from __future__ import annotations

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Ragged,
    is_scalar,
    kind_of,
    taken,
)
from miniapl.backends.batch.calls import apply, one_by_one, rule
from miniapl.backends.batch.joining import merge
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import as_ragged, enclosed, is_vector, tight
from miniapl.operators.operands import glyph_of
from miniapl.primitives.select.replicate import mask_of
from miniapl.runtime.context import settings
from miniapl.values.arrays import Array, Data
from miniapl.values.functions import Derived, Function
from miniapl.values.packed import Packed, offsets_of


@rule(dyadic="⊆ ⊂")
def _partition(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if kind_of(a) not in "bi" or not is_vector(a) or not is_vector(w):
        return None
    masks, vectors = as_ragged(a, lanes.count), as_ragged(w, lanes.count)
    if masks is None or vectors is None or masks.has_empties:
        return None
    if mask_of(masks.flat) is None or not np.array_equal(masks.lengths, vectors.lengths):
        return None
    opens, kept = _marks(masks, dividing=function.name == "⊂" and settings().ml < 3)
    pieces = np.diff(offsets_of(opens).take(masks.array.offsets))
    if not pieces.all():
        return _apart(lanes, function, a, w, pieces)
    flat = Array(np.compress(kept, vectors.flat.data), vectors.flat.bounds)
    offsets = np.append(np.flatnonzero(np.compress(kept, opens)), flat.size)
    return Listed.in_order(Ragged(Packed(flat, offsets)), pieces)


def _marks(masks: Ragged, dividing: bool) -> tuple[Data, Data]:
    """Which items start a piece, and which are in one. The masks give one of the two."""
    given = masks.flat.data.astype(bool, copy=False)
    if dividing:
        opened = offsets_of(given)
        return given, opened[1:] > np.repeat(opened.take(masks.array.starts), masks.lengths)
    opens = given.copy()
    opens[1:] &= ~given[:-1]
    opens[masks.array.starts] = given.take(masks.array.starts)
    return opens, given


def _apart(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted, pieces: Data) -> Lifted:
    """An empty result needs a prototype, which is left to the primitive."""
    shares = []
    for how, wanted in [(apply, pieces > 0), (one_by_one, pieces == 0)]:
        if len(chosen := np.flatnonzero(wanted)):
            left = None if a is None else taken(a, chosen)
            shares.append((how(lanes.chosen(chosen), function, left, taken(w, chosen)), chosen))
    return merge(lanes.count, shares)


@rule(monadic="≢ ⍴")
def _measure(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    return apply(lanes, function, None, w.places) if isinstance(w, Listed) else None


@rule(monadic=", ⌽ ⊖", dyadic="↓ ⌽ ⊖ / ⌿")
def _select(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    if not isinstance(w, Listed):
        return None
    if function.name in "/⌿" and (a is None or kind_of(a) != "b"):
        return None  # a negative count would bring in fills
    places = apply(lanes, function, a, w.places)
    if isinstance(places, Ragged) and places.has_empties:
        return _apart(lanes, function, a, w, places.lengths)
    return selected(places, w)


def selected(places: Lifted, w: Listed) -> Lifted | None:
    """The items at these places of the pool."""
    places = tight(places)
    if isinstance(places, Dense) and is_scalar(places):
        return enclosed(w.pool.take(places.array.data))
    vectors = as_ragged(places, w.count) if is_vector(places) else None
    return None if vectors is None or vectors.has_empties else Listed(vectors, w.pool)


@rule(monadic="⊃")
def _first(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Listed) or settings().ml >= 2:
        return None
    return w.pool.take(w.places.flat.data.take(w.places.array.starts))


@rule(monadic="∊")
def _enlist(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Listed) or not settings().ml:
        return None
    return _razed(w)


@rule(monadic="op/ op⌿")
def _raze(lanes: Lanes, derived: Derived, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Listed) or glyph_of(derived.left) != "," or not is_vector(w.pool):
        return None
    joined = _razed(w)
    return None if joined is None else enclosed(joined)


def _razed(w: Listed) -> Ragged | None:
    pieces = as_ragged(w.items(), w.places.size)
    if pieces is None:
        return None
    return Ragged(Packed(pieces.flat, pieces.array.offsets.take(w.places.array.offsets)))
