"""Rules for trains, and for operators that hand whole arguments to their operands."""

from __future__ import annotations

import itertools

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Ragged,
    is_scalar,
    kind_of,
    lane_shape,
    taken,
)
from miniapl.backends.batch.budget import WORTH_TRACING, few
from miniapl.backends.batch.calls import apply, apply_both, one_by_one, rule
from miniapl.backends.batch.interpreter import truths
from miniapl.backends.batch.joining import merge
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import joinable, lanewise, tight
from miniapl.backends.batch.rules.indexing import amended
from miniapl.backends.batch.rules.pervasive import beside
from miniapl.backends.batch.rules.segments import amounts, digits
from miniapl.backends.batch.tracing import scalars, traced
from miniapl.operators.compose import Atop, Behind, Beside, Over
from miniapl.operators.operands import glyph_of
from miniapl.operators.power import Power
from miniapl.runtime.arguments import booleans
from miniapl.runtime.context import poll
from miniapl.runtime.registry import OPERATORS
from miniapl.values.arrays import Array, Data
from miniapl.values.functions import Derived, Function, Operand, Train

_WORTH_A_STEP = 64  # lanes


def _tine(lanes: Lanes, operand: Operand, a: Lifted | None, w: Lifted) -> Lifted:
    """A function's result, or an array as it is."""
    return apply(lanes, operand, a, w) if isinstance(operand, Function) else lanes.read(operand)


@rule(monadic="train", dyadic="train")
def _train(lanes: Lanes, train: Train, a: Lifted | None, w: Lifted) -> Lifted:
    if train.left is None and isinstance(inner := train.right, Train) and inner.left is None:
        return apply_both(lanes, train.middle, inner.middle, apply(lanes, inner.right, a, w))
    right = apply(lanes, train.right, a, w)
    left = None if train.left is None else _tine(lanes, train.left, a, w)
    return apply(lanes, train.middle, left, right)


@rule(monadic="op⍨", dyadic="op⍨")
def _commute(lanes: Lanes, derived: Derived, a: Lifted | None, w: Lifted) -> Lifted:
    return _tine(lanes, derived.left, w, w if a is None else a)


@rule(monadic="op∘", dyadic="op∘")
def _beside(lanes: Lanes, derived: Derived, a: Lifted | None, w: Lifted) -> Lifted | None:
    f, g = derived.left, derived.right
    if isinstance(f, Function) and isinstance(g, Function):
        return apply(lanes, f, a, apply(lanes, g, None, w))
    if a is not None or g is None:
        return None
    if isinstance(g, Function):
        return apply(lanes, g, _tine(lanes, f, None, w), w)
    return _tine(lanes, f, w, lanes.read(g))


@rule(monadic="op⍛", dyadic="op⍛")
def _behind(lanes: Lanes, derived: Behind, a: Lifted | None, w: Lifted) -> Lifted:
    return apply(lanes, derived.right, apply(lanes, derived.left, None, w if a is None else a), w)


@rule(monadic="op⍥", dyadic="op⍥")
def _over(lanes: Lanes, derived: Over, a: Lifted | None, w: Lifted) -> Lifted:
    left = None if a is None else apply(lanes, derived.right, None, a)
    return apply(lanes, derived.left, left, apply(lanes, derived.right, None, w))


@rule(monadic="op⍤", dyadic="op⍤")
def _atop(lanes: Lanes, derived: Derived, a: Lifted | None, w: Lifted) -> Lifted | None:
    if not isinstance(derived, Atop):
        return None
    return apply(lanes, derived.left, None, apply(lanes, derived.right, a, w))


@rule(monadic="op⍣", dyadic="op⍣")
def _power(lanes: Lanes, derived: Power, a: Lifted | None, w: Lifted) -> Lifted | None:
    f, limit = derived.left, derived.right
    if isinstance(limit, Function):
        return _repeat(lanes, f, limit, a, w)
    given = tight(lanes.read(limit))
    times = amounts(given, lanes.count)
    if times is None:
        return None
    if times.min() < 0:
        return _digits(f, a, w) if (times == -1).all() else None
    if isinstance(given, Batch):
        return _repeat(lanes, f, times, a, w)
    if times[0] >= WORTH_TRACING and (trace := traced(lanes, f, a, w)):
        left, running = scalars(a if isinstance(a, Batch) else 0), scalars(w)
        for _ in range(times[0]):
            poll()
            running = trace.run(left, running)
        return Dense(running)
    for _ in range(times[0]):
        poll()
        w = apply(lanes, f, a, w)
    return w


def _repeat(lanes: Lanes, f: Function, end: Function | Data, a: Lifted | None, w: Lifted) -> Lifted:
    """Each lane drops out when the test holds, or when it has had its own number of steps.

    The last few lanes, which may have far to go, are left to the ordinary operator.
    """
    shares: list[tuple[Lifted, Data]] = []
    active, now = np.arange(lanes.count), lanes
    for step in itertools.count():
        poll()
        if isinstance(end, Function):
            old, w = w, apply(now, f, a, w)
            done = truths(apply(now, end, w, old))
        else:
            w = apply(now, f, a, w) if step else w
            done = end.take(active) == step
        if done.all():
            break
        if done.any():
            leaving, staying = np.flatnonzero(done), np.flatnonzero(~done)
            shares.append((taken(w, leaving), active.take(leaving)))
            a, w = None if a is None else taken(a, staying), taken(w, staying)
            active = active.take(staying)
            now = lanes.chosen(active)
        if len(active) < few(_WORTH_A_STEP):
            limit = end if isinstance(end, Function) else Dense(Array(end.take(active) - step))
            rest = OPERATORS["⍣"].derive(f, now.hold(limit) if isinstance(limit, Dense) else limit)
            w = one_by_one(now, rest, a, w)
            break
    return merge(lanes.count, [*shares, (w, active)])


def _digits(f: Operand | None, base: object, w: Lifted) -> Lifted | None:
    """The inverse of decoding in one base, which is the left argument or is bound with ∘."""
    if base is None and isinstance(f, Beside):
        base, f = f.left, f.right
    return digits(base, w) if glyph_of(f) == "⊥" and isinstance(base, int) else None


@rule(monadic="op@")
def _at(lanes: Lanes, derived: Derived, _: None, w: Lifted) -> Lifted | None:
    """Only where one scalar replaces the items."""
    if isinstance(derived.left, Function) or derived.right is None:
        return None
    new = tight(lanes.read(derived.left))
    if not is_scalar(new) or not joinable([new, w]) or "c" in (kind_of(new), kind_of(w)):
        return None
    where = tight(_tine(lanes, derived.right, None, w))
    if not isinstance(derived.right, Function):
        suits = is_scalar(where) and len(lane_shape(w) or ()) == 1
        return amended(lanes, w, [where], new) if suits else None
    if isinstance(w, Ragged) and isinstance(where, Ragged):
        mask, values = beside(where, w), beside(new, w)
        if mask is None or values is None:
            return None
        return w.with_items(_where(mask, values, w.flat))
    if isinstance(w, Dense) and isinstance(where, Dense) and where.shape == w.shape:
        return Dense(_where(where.array, lanewise(new), w.array))
    return None


def _where(mask: Array, new: Array, old: Array) -> Array:
    return Array(np.where(booleans(mask, "a mask"), new.data, old.data))
