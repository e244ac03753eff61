"""Rules that take or make vectors whose lengths differ from lane to lane."""

from __future__ import annotations

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Ragged,
    Views,
    is_scalar,
    kind_of,
    lane_shape,
    spans,
)
from miniapl.backends.batch.budget import SHARED, check_lengths, check_size, check_width
from miniapl.backends.batch.calls import dyad, monad, rule
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import (
    as_ragged,
    counts,
    disclosed,
    is_vector,
    items_of,
    joinable,
    lanewise,
)
from miniapl.backends.batch.rules.pervasive import beside
from miniapl.operators.each_packed import catenate_each, each_monad, padded, ranges
from miniapl.primitives.structure.format import format_each
from miniapl.runtime.arguments import integers
from miniapl.runtime.context import settings
from miniapl.runtime.registry import FUNCTIONS
from miniapl.values.arrays import Array, Data, as_array, vector
from miniapl.values.functions import Function
from miniapl.values.numbers import EXACT_INT, MAX_INT
from miniapl.values.packed import Packed, offsets_of


def amounts(value: Lifted, count: int) -> Data | None:
    """One whole number for each lane, from a scalar or a one-item vector."""
    if lane_shape(value) not in [(), (1,)] or kind_of(value) not in "bif":
        return None
    found = integers(lanewise(disclosed(value)), "a count").astype(np.int64)
    if kind_of(value) == "f" and np.abs(found).max() > MAX_INT:  # it has been clipped
        return None
    return np.broadcast_to(found, count)


def steps_along(lengths: Data, start: int = 0) -> Ragged:
    """For each of these lengths, that many numbers counting up from `start`."""
    check_lengths(lengths)
    return Ragged(ranges(lengths, start))


@rule(monadic="⍳")
def _indices(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    lengths = amounts(w, lanes.count)
    return None if lengths is None or lengths.min() < 0 else steps_along(lengths, settings().io)


@rule(monadic=", ∊")
def _ravel(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    return w if isinstance(w, Ragged) and settings().ml else None


@rule(monadic="⌽ ⊖ ⊃")
def _as_each(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    found = each_monad(function, w.array) if isinstance(w, Ragged) else None
    return items_of(found) if isinstance(found, Array) else None


def _source(w: Lifted, count: int) -> tuple[Packed, Data, Data] | None:
    """Where to take items from, and where each lane's vector starts there, and its length."""
    if isinstance(w, Views):
        return w.whole, w.firsts, w.lengths
    if not is_vector(w):
        return None
    vectors = as_ragged(w, count if isinstance(w, Batch) else 1)
    if vectors is None:
        return None
    whole = vectors.array
    return whole, np.broadcast_to(whole.starts, count), np.broadcast_to(vectors.lengths, count)


@rule(dyadic="↓")
def _drop(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    dropped, source = amounts(a, lanes.count), _source(w, lanes.count)
    if dropped is None or source is None:
        return None
    vectors, starts, lengths = source
    kept = np.maximum(lengths - np.abs(dropped), 0)
    firsts = starts + np.maximum(dropped, 0)
    if vectors.size < lanes.count and kept.mean() > SHARED:
        return Views(vectors, firsts, kept)
    return spans(vectors, firsts, kept)


@rule(dyadic="↑")
def _take(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    wanted, source = amounts(a, lanes.count), _source(w, lanes.count)
    if wanted is None or source is None or not source[0].flat.size:
        return None
    vectors, starts, lengths = source
    sizes = np.abs(wanted)
    check_lengths(sizes)
    skipped = np.where(wanted < 0, lengths - sizes, 0)
    if not isinstance(a, Batch) and sizes[0]:
        places = skipped + np.arange(sizes[0])[:, None]
        return Dense(padded(vectors, starts + places, (places >= 0) & (places < lengths)))
    steps = steps_along(sizes)
    places = steps.flat.data + np.repeat(skipped, sizes)
    inside = (places >= 0) & (places < np.repeat(lengths, sizes))
    return steps.with_items(padded(vectors, np.repeat(starts, sizes) + places, inside))


@rule(dyadic="⌽ ⊖")
def _rotate(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    turns, source = amounts(a, lanes.count), _source(w, lanes.count)
    if turns is None or source is None or not source[2].all():
        return None
    vectors, starts, lengths = source
    if isinstance(w, Ragged):
        steps = steps_along(lengths)
        places = (steps.flat.data + np.repeat(turns, lengths)) % np.repeat(lengths, lengths)
        return steps.with_items(vectors.picked(np.repeat(starts, lengths) + places))
    length = int(lengths[0])
    check_width(length, lanes.count)
    return Dense(vectors.picked(starts + (turns + np.arange(length)[:, None]) % length))


@rule(dyadic="⍴")
def _reshape(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    sizes = amounts(a, lanes.count)
    source = _source(monad(lanes, ",", w), lanes.count) if isinstance(a, Batch) else None
    if sizes is None or source is None or sizes.min() < 0 or not source[2].all():
        return None
    vectors, starts, lengths = source
    steps = steps_along(sizes)
    places = steps.flat.data % np.repeat(lengths, sizes)
    return steps.with_items(vectors.picked(np.repeat(starts, sizes) + places))


@rule(dyadic=", ⍪")
def _catenate(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if isinstance(a, Ragged) and isinstance(w, Array) and w.shape == (0,) and not a.has_empties:
        return a
    if not joinable([a, w]):
        return None
    left, right = as_ragged(a, lanes.count), as_ragged(w, lanes.count)
    return Ragged(catenate_each(left.array, right.array)) if left and right else None


@rule(dyadic="/ ⌿")
def _replicate(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if kind_of(a) not in "bi" or kind_of(w) in "Oc":
        return None
    vectors = as_ragged(a if is_scalar(w) else w, lanes.count)
    repeats = a if is_scalar(a) else as_ragged(a, lanes.count)
    if vectors is None or repeats is None or not vectors.size:
        return None
    times, source = beside(repeats, vectors), beside(w if is_scalar(w) else vectors, vectors)
    if times is None or source is None or times.data.min() < 0:
        return None
    copies = np.broadcast_to(times.data, vectors.size)
    if times.kind != "b":
        check_size(int(copies.sum(dtype=float)))
    offsets = offsets_of(copies).take(vectors.array.offsets)
    return Ragged(Packed(as_array(function.dyad(Array(copies), source)), offsets))


@rule(monadic="⍸")
def _where(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not is_vector(w) or kind_of(w) not in "bi":
        return None
    if (w.flat if isinstance(w, Ragged) else lanewise(w)).data.min(initial=0) < 0:
        return None
    return dyad(lanes, w, "/", monad(lanes, "⍳", monad(lanes, "≢", w)))


def digits(base: int, numbers: Lifted) -> Ragged | None:
    """The digits of scalars that are small, whole and not negative. Zero has none."""
    if not isinstance(numbers, Dense) or numbers.shape or numbers.array.kind != "i":
        return None
    data = numbers.array.data
    largest = int(data.max())
    if data.min() < 0 or largest >= EXACT_INT or base < 2:
        return None
    powers = [base**place for place in range(32) if base**place <= largest]
    if not powers:
        return None
    check_width(len(powers), numbers.count)
    table = FUNCTIONS["⊤"].dyad(vector([base] * len(powers)), numbers.array)
    lengths = np.zeros(numbers.count, np.int8)
    for power in powers:
        lengths += data >= power
    present = np.arange(len(powers), 0, -1, dtype=np.int8)[:, None] <= lengths
    flat = np.compress(present.T.ravel(), as_array(table).data.T.ravel())
    return Ragged.of(counts(flat, base - 1), lengths)


@rule(monadic="⍕")
def _format(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if kind_of(w) == "u":
        return w
    texts = format_each(w.array) if isinstance(w, Dense) and not w.shape else None
    return None if texts is None else items_of(texts)
