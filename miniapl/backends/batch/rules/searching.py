"""Rules for search, sets, order and radix, where each lane has its own short vector."""

from __future__ import annotations

import math

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Ragged,
    is_dense,
    is_scalar,
    kind_of,
    lane_shape,
)
from miniapl.backends.batch.budget import check_size, check_width
from miniapl.backends.batch.calls import apply, dyad, monad, rule
from miniapl.backends.batch.joining import merge
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import as_ragged, counts, dense, is_vector, lanewise, parts_of
from miniapl.runtime.context import settings
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.values.arrays import Array, Data, as_array, shape_of
from miniapl.values.functions import Function

_MOST_DIGITS = 64  # past this, ⊥ has other methods
_MOST_PAIRS = 4096  # in one lane; past this, the primitive's own search is quicker


def _equalities(count: int, among: Lifted, sought: Lifted) -> Data | None:
    """Every item compared with every item sought: the axes are `among`, `sought` and the lanes."""
    if not is_dense(among) or not is_dense(sought):
        return None
    left, right = lanewise(among), lanewise(sought)
    pairs = math.prod(left.shape[:-1]) * math.prod(right.shape[:-1])
    if pairs > _MOST_PAIRS:
        return None
    check_size(pairs * count // 8)  # Booleans take little room
    column = left.data.reshape(-1, *[1] * (len(right.shape) - 1), left.shape[-1])
    equal = FUNCTIONS["="].forms[2].flat
    assert equal is not None
    return equal(Array(column, left.bounds), right).data


def _first_true(table: Data) -> Data:
    """How many rows come before the first that has a 1, in each column."""
    if table.flags.c_contiguous and len(table) < 64:
        unseen = np.ones(table.shape[1:], bool)
        before = np.zeros(table.shape[1:], np.int8)
        for row in table:
            unseen &= ~row
            before += unseen
        return before
    found = table.argmax(0)
    return np.where(np.take_along_axis(table, found[None], 0)[0], found, len(table))


@rule(dyadic="⍳")
def _index_of(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    origin = settings().io
    hits = dyad(lanes, a, "=", w) if isinstance(a, Ragged) and is_scalar(w) else None
    if isinstance(hits, Ragged):
        places = np.append(np.flatnonzero(hits.flat.data), hits.size)
        following = places.take(np.searchsorted(places, hits.array.starts))
        return Dense(counts(np.minimum(following - hits.array.starts, hits.lengths) + origin))
    table = _equalities(lanes.count, a, w) if is_vector(a) else None
    if table is None:
        return None
    return Dense(counts(_first_true(table) + origin, len(table) + origin))


@rule(dyadic="∊")
def _member(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if isinstance(w, Ragged) and is_scalar(a) and not w.has_empties:
        return _folded(lanes, "∨", dyad(lanes, a, "=", w))
    table = _equalities(lanes.count, w, a)
    return None if table is None else Dense(Array(np.logical_or.reduce(table)))


@rule(dyadic="⍷")
def _find(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    """Search all the vectors end to end, and strike out what runs from one into the next."""
    if isinstance(a, Batch) or not is_dense(a) or len(shape_of(a)) > 1 or not is_vector(w):
        return None
    vectors = as_ragged(w, lanes.count)
    if vectors is None:
        return None
    found = as_array(function.dyad(a, vectors.flat)).data.astype(bool)
    for back in range(1, min(as_array(a).size, int(vectors.lengths.max()) + 1)):
        found[vectors.array.offsets[1:][vectors.lengths >= back] - back] = False
    if isinstance(w, Dense):
        return Dense(Array(found.reshape(lanes.count, -1).T))
    return vectors.with_items(Array(found))


@rule(monadic="≠")
def _firsts(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    """Not for floats, whose tolerant equality is not transitive."""
    table = _equalities(w.count, w, w) if is_vector(w) and is_exact(w) else None
    if table is None:
        return None
    return Dense(Array(_first_true(table) == np.arange(len(table))[:, None]))


def is_exact(w: Lifted) -> bool:
    if kind_of(w) != "i":
        return kind_of(w) in "bu"
    array = w.flat if isinstance(w, Ragged) else lanewise(w)
    return array.data.itemsize < 8 or int(np.abs(array.data).max(initial=0)) < 2**31


@rule(monadic="∪")
def _unique(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    return dyad(lanes, monad(lanes, "≠", w), "/", w) if is_vector(w) and is_exact(w) else None


@rule(dyadic="~ ∩")
def _sift(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if isinstance(a, Listed):
        if isinstance(w, Batch) or len(shape_of(w)) > 1:
            return None
    elif not is_vector(a) or kind_of(a) == "O" or not (is_vector(w) or is_scalar(w)):
        return None
    found = dyad(lanes, a, "∊", w)
    return dyad(lanes, found if function.name == "∩" else monad(lanes, "~", found), "/", a)


@rule(dyadic="≡ ≢")
def _match(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    same = _matching(lanes, a, w)
    return same if same is None or function.name == "≡" else monad(lanes, "~", same)


def _matching(lanes: Lanes, a: Lifted, w: Lifted) -> Lifted | None:
    if is_dense(a) and is_dense(w):
        equal = dyad(lanes, a, "=", w) if lane_shape(a) == lane_shape(w) else None
        if not isinstance(equal, Dense):
            return False
        return Dense(Array(np.logical_and.reduce(equal.array.data.reshape(-1, lanes.count))))
    if isinstance(w, Ragged) and not isinstance(a, Ragged):
        a, w = w, a
    if not isinstance(a, Ragged) or a.has_empties or kind_of(w) == "O" or not is_vector(w):
        return None
    agree = a.lengths == (w.lengths if isinstance(w, Ragged) else (lane_shape(w) or ())[0])
    if not agree.all():
        return _matching_where(lanes, a, w, agree)
    return _folded(lanes, "∧", dyad(lanes, a, "=", w)) if isinstance(w, Ragged) else None


def _folded(lanes: Lanes, glyph: str, w: Lifted) -> Lifted:
    return apply(lanes, OPERATORS["/"].derive(FUNCTIONS[glyph]), None, w)


def _matching_where(lanes: Lanes, a: Ragged, w: Lifted, agree: Data) -> Lifted:
    chosen = np.flatnonzero(agree)
    if not len(chosen):
        return False
    right = w.take(chosen) if isinstance(w, Batch) else w
    same = dyad(lanes.chosen(chosen), a.take(chosen), "≡", right)
    return merge(lanes.count, [(same, chosen), (False, np.flatnonzero(~agree))])


@rule(monadic="⍋ ⍒")
def _grade(lanes: Lanes, function: Function, _: None, w: Batch) -> Lifted | None:
    if not isinstance(w, Dense) or len(w.shape) != 1 or w.array.kind == "c":
        return None
    (length,), origin, data = w.shape, settings().io, w.array.data
    if length > 24:
        keys = w.lanes_first()
        if function.name == "⍋":
            return Dense(counts(keys.argsort(kind="stable").T + origin, length))
        flipped = keys[:, ::-1].argsort(kind="stable")[:, ::-1]
        return Dense(counts(length - 1 + origin - flipped.T, length))
    # Short vectors are quicker by counting, for each item, those that go before it.
    precedes = np.less if function.name == "⍋" else np.greater
    places = np.zeros(data.shape, np.int8)
    for row in range(1, length):
        overtakes = precedes(data[row], data[:row]).view(np.int8)
        places[:row] += overtakes
        places[row] = row - overtakes.sum(0, dtype=np.int8)
    grade = np.empty(data.shape, np.int8)
    steps = np.arange(origin, origin + length, dtype=np.int8)[:, None]
    grade.reshape(-1)[places * np.intp(w.count) + np.arange(w.count)] = steps
    return Dense(Array(grade, (origin, origin + length - 1)))


@rule(dyadic="⊤")
def _encode(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    if isinstance(a, Batch) or not isinstance(w, Dense) or not is_dense(a):
        return None
    check_width(as_array(a).size * math.prod(w.shape), lanes.count)
    return dense(function.dyad(a, w.array))


@rule(dyadic="⊥")
def _decode(lanes: Lanes, function: Function, a: Lifted, w: Lifted) -> Lifted | None:
    """Horner's rule, which is how ⊥ works, so that inexact results agree."""
    if not (is_dense(a) and is_dense(w)) or {kind_of(a), kind_of(w)} & {"u", "c"}:
        return None
    if isinstance(w, Dense) and w.shape and not isinstance(a, Batch):
        return dense(function.dyad(a, w.array))
    if not is_scalar(a) or not is_vector(w) or math.prod(lane_shape(w) or ()) > _MOST_DIGITS:
        return None
    total: Lifted = 0
    for digit in parts_of(w):
        total = dyad(lanes, dyad(lanes, total, "×", a), "+", digit)
    return total
