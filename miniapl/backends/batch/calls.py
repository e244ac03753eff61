"""Applying a function to batches. The first of these that works is used:

1. With no batch in sight, the function is called once, as usual.
2. A rule does all the lanes at once.
3. Lanes whose arrays have the same shape, or whose counts agree, are done together.
4. The function is called for one lane at a time.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Loose,
    Parted,
    Ragged,
    taken,
    values_of,
)
from miniapl.backends.batch.budget import MOST, WIDEST, TooLarge, few
from miniapl.backends.batch.closures import released, stands_alone
from miniapl.backends.batch.joining import merge
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import counts, tight, unlisted
from miniapl.compiler.defined import Dfn
from miniapl.runtime.context import settings
from miniapl.runtime.registry import FUNCTIONS, Primitive
from miniapl.values.arrays import Array, Data, Value, item, result
from miniapl.values.functions import Derived, Function, Train, WithAxis

# A rule gets the lanes, the function and its arguments. It gives None if they do not suit it.
Rule: TypeAlias = Callable[[Lanes, Any, Any, Any], Lifted | None]
_Rule = TypeVar("_Rule", bound=Rule)

_RULES: dict[tuple[str, bool], list[Rule]] = {}
_COUNTED = {"↑", "↓", "⌽", "⊖", "⍴", "/", "⌿", "op/", "op⌿"}  # the left argument shapes the result
_MANY_ITEMS = 32  # in a nested vector: too many to have a batch each


def rule(monadic: str = "", dyadic: str = "") -> Callable[[_Rule], _Rule]:
    """Declare a rule for functions, named as `name_of` does and separated by blanks."""

    def register(declared: _Rule) -> _Rule:
        for names, has_left in (monadic, False), (dyadic, True):
            for name in names.split():
                _RULES.setdefault((name, has_left), []).append(declared)
        return declared

    return register


def name_of(function: Function) -> str:
    """A primitive's glyph, or "op" and an operator's; "[]" follows if there is an axis."""
    if isinstance(function, Primitive):
        return "" if function.keywords else function.name
    if isinstance(function, Dfn):
        return "dfn"
    if isinstance(function, Derived):
        return "op" + function.operator.name
    if isinstance(function, WithAxis):
        return name_of(function.function) + "[]"
    return "train" if isinstance(function, Train) else ""


def apply(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted:
    rules: Sequence[Rule] = _RULES.get((name_of(function), a is not None), ())
    if rules and (isinstance(w, Loose) or isinstance(a, Loose)):
        a, w = None if a is None else tight(a), tight(w)
    if not isinstance(w, Batch) and not isinstance(a, Batch) and stands_alone(function):
        return result(function.call(a, w))
    if isinstance(w, Parted) or isinstance(a, Parted):
        rules = (_in_groups,)
    for each in rules:
        found = each(lanes, function, a, w)
        if found is not None:
            return found
    found = _in_groups(lanes, function, a, w) if rules else None
    return one_by_one(lanes, function, a, w) if found is None else found


def apply_both(lanes: Lanes, outer: Function, inner: Function, w: Lifted) -> Lifted:
    """`outer inner w`. For `+/⍳w`, the vectors are never made."""
    sums = name_of(outer) in ("op/", "op⌿") and getattr(outer, "left", None) is FUNCTIONS["+"]
    counts_up = sums and inner is FUNCTIONS["⍳"]
    if counts_up and isinstance(w, Dense) and not w.shape and w.array.kind == "i":
        n = w.array.data.astype(np.int64)
        if n.min() >= 0 and n.max() <= MOST:
            return Dense(Array(n * (n + 2 * settings().io - 1) // 2))
    return apply(lanes, outer, None, apply(lanes, inner, None, w))


def monad(lanes: Lanes, glyph: str, w: Lifted) -> Lifted:
    return apply(lanes, FUNCTIONS[glyph], None, w)


def dyad(lanes: Lanes, a: Lifted, glyph: str, w: Lifted) -> Lifted:
    return apply(lanes, FUNCTIONS[glyph], a, w)


def one_by_one(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Loose:
    count, alone = lanes.count, stands_alone(function)
    lefts, rights = None if a is None else values_of(a, count), values_of(w, count)
    listed = functools.cache(lambda held: values_of(lanes.read(held), count))

    def compute(lane: int) -> Value:
        f = function if alone else released(function, lambda held: listed(held)[lane])
        return f.monad(rights[lane]) if lefts is None else f.dyad(lefts[lane], rights[lane])

    return for_each_lane(compute, count)


def for_each_lane(compute: Callable[[int], Value], count: int) -> Loose:
    """A loop would drop each lane's temporaries before the next, so their total is watched."""
    found: list[Value] = []
    size = 0
    for lane in range(count):
        value = compute(lane)
        found.append(value)
        if not isinstance(value, Array):
            result(value)
        elif (size := size + value.size) > MOST:
            raise TooLarge(size * count // len(found))
    return Loose(found)


def _in_groups(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    """Split the lanes so that one argument is more regular in each group than in the whole."""
    uneven: list[Lifted] = [
        side for form in (Parted, Listed, Ragged) for side in (w, a) if isinstance(side, form)
    ]
    if isinstance(a, Dense) and not a.shape and name_of(function) in _COUNTED:
        uneven.append(a)
    if not uneven:
        return None
    split = uneven[0]
    groups, rest = _regular_parts(split)
    shares = []
    for part, chosen in groups:
        left = None if a is None else part if a is split else taken(a, chosen)
        right = part if w is split else taken(w, chosen)
        shares.append((apply(lanes.chosen(chosen), function, left, right), chosen))
    if len(rest):
        left = None if a is None else taken(a, rest)
        shares.append((one_by_one(lanes.chosen(rest), function, left, taken(w, rest)), rest))
    return merge(lanes.count, shares)


def _regular_parts(batch: Lifted) -> tuple[Iterable[tuple[Lifted, Data]], Data]:
    """Values with the lanes that they are for, and the lanes that are in no group."""
    no_lanes = np.zeros(0, np.intp)
    if isinstance(batch, Parted):
        return batch.shares, no_lanes
    if isinstance(batch, Dense):
        groups, rest = equal_keys(batch.array.data)
        return [(item(batch.array, group[0]), group) for group in groups], rest
    if isinstance(batch, Listed):
        groups, rest = equal_keys(np.minimum(batch.places.lengths, _MANY_ITEMS), _MANY_ITEMS)
        return ((unlisted(batch.take(group)), group) for group in groups), rest
    assert isinstance(batch, Ragged)
    lengths = batch.lengths
    if batch.has_empties and lengths.any():  # without the empty ones, a rule may suit the rest
        none, some = np.flatnonzero(lengths == 0), np.flatnonzero(lengths)
        others = Ragged.of(batch.flat, lengths[some])
        return [(batch.alike(none, 0), none), (others, some)], no_lanes
    groups, rest = equal_keys(counts(np.minimum(lengths, WIDEST + 1)).data, WIDEST + 1)
    return ((batch.alike(group, int(lengths[group[0]])), group) for group in groups), rest


def equal_keys(keys: Data, unwanted: int | None = None) -> tuple[list[Data], Data]:
    """The groups of lanes that share a key and are worth batching, and all the other lanes."""
    order = np.argsort(keys, kind="stable")
    ordered = keys.take(order)
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    sizes = np.diff(starts, append=len(keys))
    worthy = (sizes >= few()) & (ordered[starts] != unwanted)
    rest = np.sort(order[np.repeat(~worthy, sizes)])
    spans = zip(starts[worthy].tolist(), sizes[worthy].tolist())
    return [order[start : start + size] for start, size in spans], rest
