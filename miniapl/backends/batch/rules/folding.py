"""Rules for reductions, scans and inner products inside a batch.

With a scalar primitive, the ordinary operator runs along the same axis of the whole batch, so the
order of a sum does not change. Any other operand is folded from the right, as it is defined.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from miniapl.backends.batch.batches import (
    Dense,
    Groups,
    Lifted,
    Nested,
    Ragged,
    is_dense,
    is_scalar,
    kind_of,
    lane_shape,
)
from miniapl.backends.batch.budget import WIDEST, WORTH_TRACING
from miniapl.backends.batch.calls import apply, dyad, rule
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import dense, enclosed, is_vector, nested, parts_of, tight
from miniapl.backends.batch.rules.mapping import each, stretched
from miniapl.backends.batch.rules.structural import arranged, numbered
from miniapl.backends.batch.tracing import traced
from miniapl.operators import folds
from miniapl.operators.operands import glyph_of, scalar_form
from miniapl.operators.product import MOST_IN_ORDER, Inner
from miniapl.operators.reduce import AlongAxis, AlongGivenAxis, Reduce, window_size, windows
from miniapl.runtime.context import in_decimal, settings
from miniapl.runtime.registry import OPERATORS
from miniapl.values.arrays import Array, Shape, Value, as_array
from miniapl.values.functions import Function
from miniapl.values.numbers import int_type

_FOLDS = "op/ op⌿ op/[] op⌿[]"
_SCANS = "op\\ op⍀ op\\[] op⍀[]"
_ANY_ORDER = {"⌈": np.maximum, "⌊": np.minimum, "∧": np.logical_and, "∨": np.logical_or}
_LONGEST_SCAN = 32  # items: a scan by the definition makes a call for each pair of them


@rule(monadic=f"{_FOLDS} {_SCANS}", dyadic=_FOLDS)
def _along_axis(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    derived = function.function if isinstance(function, AlongGivenAxis) else function
    given = function.axis if isinstance(function, AlongGivenAxis) else None
    assert isinstance(derived, AlongAxis)
    f = derived.left
    if not isinstance(f, Function):
        plain = a is None and given is None
        return dyad(lanes, lanes.read(f), derived.operator.name, w) if plain else None
    if isinstance(w, Ragged):
        return _of_ragged(lanes, derived, a, w) if given is None else None
    shape = lane_shape(w)
    if shape == () and a is None and given is None:
        return w
    if not shape or 0 in shape or not (a is None or isinstance(a, int)):
        return None
    axis = derived.axis(len(shape), given)
    if isinstance(w, Dense) and (scalar_form(f, 2) or glyph_of(f) in ("⊣", "⊢")):
        return dense(derived.with_axis(axis + settings().io).call(a, w.array))
    if scalar_form(f, 2) and not _folds_from_right(w):
        return None
    if not isinstance(derived, Reduce):
        return _scan(lanes, f, w) if len(shape) == 1 and not scalar_form(f, 2) else None
    return _reduce(lanes, f, a, w, shape, axis)


def _folds_from_right(w: Lifted) -> bool:
    """Whether a reduction by a scalar primitive would, as it does unless the array is flat."""
    return isinstance(w, Nested) and any(lane_shape(part) for part in w.parts)


def _reduce(
    lanes: Lanes, f: Function, a: Value | None, w: Lifted, shape: Shape, axis: int
) -> Lifted | None:
    if shape[axis] > WIDEST:
        return None
    if a is None and len(shape) == 1:
        return enclosed(fold(lanes, f, w))
    numbers = as_array(numbered(shape))
    if a is None:
        plan = np.moveaxis(numbers.data, axis, -1)
    else:
        plan = windows(numbers, axis, window_size(a, shape[axis])).data
    if not plan.size:
        return None
    total = arranged(Array(plan[..., -1]), w, lanes.count)
    for position in range(plan.shape[-1] - 2, -1, -1):
        section = arranged(Array(plan[..., position]), w, lanes.count)
        if total is None or section is None:
            return None
        total = each(lanes, f, section, tight(total))
    return total


def fold(lanes: Lanes, f: Function, vectors: Lifted, total: Lifted | None = None) -> Lifted:
    """Fold the items of vectors that have one length, onto the total of any that follow them."""
    if isinstance(vectors, Dense) and vectors.shape[0] >= WORTH_TRACING:
        rows, bounds = vectors.array.data, vectors.array.bounds
        last = vectors.holding(rows[-1])
        start = last if total is None else total
        if isinstance(start, Dense) and (trace := traced(lanes, f, last, start)):
            running = start.array
            for row in rows[-2::-1] if total is None else rows[::-1]:
                running = trace.run(Array(row, bounds), running)
            return Dense(running)
    return fold_terms(lanes, f, parts_of(vectors) + ([] if total is None else [total]))


def fold_terms(lanes: Lanes, f: Function, terms: Sequence[Lifted]) -> Lifted:
    total = terms[-1]
    for term in terms[-2::-1]:
        total = apply(lanes, f, term, total)
    return total


def _scan(lanes: Lanes, f: Function, w: Lifted) -> Lifted | None:
    terms = parts_of(w)
    if len(terms) > _LONGEST_SCAN or glyph_of(f) == ",":
        return None
    totals = [fold_terms(lanes, f, terms[: end + 1]) for end in range(len(terms))]
    return nested((len(terms),), totals, lanes.count)


def _of_ragged(lanes: Lanes, derived: AlongAxis, a: Lifted | None, w: Ragged) -> Lifted | None:
    f = derived.left
    assert isinstance(f, Function)
    if w.has_empties:
        return None
    if a is None:
        reduces = isinstance(derived, Reduce)
        return _reduce_ragged(glyph_of(f), w) if reduces else _scan_ragged(glyph_of(f), w)
    if a != 2 or not scalar_form(f, 2) or w.lengths.min() < 2:
        return None
    return apply(lanes, f, dyad(lanes, -1, "↓", w), dyad(lanes, 1, "↓", w))


def _reduce_ragged(glyph: str, w: Ragged) -> Lifted | None:
    found = _reduce_groups(glyph, w) if isinstance(w, Groups) else None
    found = found or folds.reduce_pieces(glyph, w.array)
    return None if found is None else Dense(found)


def _reduce_groups(glyph: str, w: Groups) -> Array | None:
    items = w.source
    if glyph == "+" and (bounds := folds.sum_bounds(items, int(w.lengths.max()))):
        return Array(w.reduced(np.add, int_type(*bounds)), bounds)
    if glyph == "+" and items.kind == "f" and not in_decimal():
        return Array(w.reduced(np.add, items.data.dtype))
    if glyph in _ANY_ORDER and items.kind in ("bif" if glyph in "⌈⌊" else "b"):
        return Array(w.reduced(_ANY_ORDER[glyph], items.data.dtype), items.bounds)
    return None


def _scan_ragged(glyph: str, w: Ragged) -> Lifted | None:
    """The running total of all the items, less what it was before each vector."""
    if glyph != "+" and not (glyph in ("∧", "∨") and w.flat.kind == "b"):
        return None
    bounds = folds.sum_bounds(w.flat, int(w.lengths.max()))
    if bounds is None:
        return None
    terms, starts = ~w.flat.data if glyph == "∧" else w.flat.data, w.array.starts
    totals = np.cumsum(terms, dtype=int_type(*bounds))  # if it wraps round, differences are right
    totals -= np.repeat(totals.take(starts) - terms.take(starts), w.lengths)
    if glyph == "+":
        return w.with_items(Array(totals, bounds))
    return w.with_items(Array(totals == 0 if glyph == "∧" else totals > 0))


@rule(dyadic="op.")
def _inner(lanes: Lanes, derived: Inner, a: Lifted, w: Lifted) -> Lifted | None:
    f, g = derived.left, derived.right
    left, right = lane_shape(a), lane_shape(w)
    reduction = OPERATORS["/"].derive(f)
    if all(is_vector(side) or is_scalar(side) for side in (a, w)):
        terms = each(lanes, g, a, w)
        return None if terms is None else apply(lanes, reduction, None, terms)
    if not (left and right and left[-1] == right[0] and is_dense(a) and is_dense(w)):
        return None
    shape = left + right[1:]
    large = glyph_of(f) + glyph_of(g) == "+×" and math.prod(shape) > MOST_IN_ORDER
    if large and "f" in (kind_of(a), kind_of(w)):  # each lane goes to BLAS
        return None
    x = stretched(a, left + (1,) * (len(right) - 1), shape, lanes.count)
    y = stretched(w, right, shape, lanes.count)
    terms = None if x is None or y is None else each(lanes, g, x, y)
    if terms is None:
        return None
    found = apply(lanes, reduction.with_axis(len(left) - 1 + settings().io), None, terms)
    return None if large and kind_of(found) in "fc" else found
