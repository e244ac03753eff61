"""Scan: f\\ and f⍀. Item i of the result is the reduction of the first i items.

`running.py` has linear methods for scalar primitives on flat numbers, and an associative primitive
needs only one pass over any data. Other scalar primitives work on all the prefixes at once.
Anything else is offered to the back ends, and then each prefix is reduced in turn.
"""

from __future__ import annotations

import numpy as np

from miniapl.operators.operands import glyph_of, offer, scalar_form
from miniapl.operators.reduce import AlongAxis, rows_of, section
from miniapl.operators.running import scan_flat
from miniapl.primitives.layout import from_last
from miniapl.runtime.dots import Qualified
from miniapl.runtime.limits import reserve, reserve_numbers
from miniapl.runtime.registry import operator
from miniapl.values.arrays import (
    Array,
    Value,
    as_array,
    common,
    from_data,
    from_items,
    items,
    like,
    result,
    shape_of,
)
from miniapl.values.functions import Function

_ASSOCIATIVE = frozenset("+×⌈⌊∧∨")
_FEWEST_SLICED = 16  # items, below which a loop beats array operations


@operator("\\", "Scan", example="+\\1 2 3 4", aliases="running cumulative prefix backslash")
class Scan(AlongAxis):
    """Reduce each prefix of each row by f."""

    def monad(self, w: Value, axis: Value | None = None) -> Value:
        f = self.left
        along = self.axis(len(shape_of(w)), axis)
        if not isinstance(w, Array) or not w.shape or 0 in w.shape or w.shape[along] == 1:
            return w
        found = _scan_directly(f, w, along)
        if found is None and axis is None:
            found = offer(self, None, w)
        return _scan_items(f, w, along) if found is None else found


operator("⍀", "Scan first", example="+⍀2 3⍴1 2 3 4 5 6", aliases="running columns")(Scan)


def _scan_directly(f: Function, w: Array, axis: int) -> Value | None:
    glyph = glyph_of(f)
    if glyph == "⊢":
        return w
    if glyph == "⊣":
        return like(w, w.data.take(np.zeros(w.shape[axis], np.intp), axis))
    if glyph == "," and all(len(shape_of(each)) < 2 for each in items(w)):
        reserve((w.size, w.shape[axis] // 2), w.data.itemsize)
        return _scan_once(f, w, axis)
    if not scalar_form(f, 2):
        return f.at_home(_scan_directly, w, axis) if type(f) is Qualified else None
    found = scan_flat(glyph, w, axis)
    if found is not None:
        return found
    reserve_numbers(w.shape)
    if glyph in _ASSOCIATIVE:
        return _scan_once(f, w, axis)
    return _scan_slices(f, w, axis) if w.size >= _FEWEST_SLICED else None


def _scan_once(f: Function, w: Array, axis: int) -> Value:
    results: list[Value] = []
    for row in rows_of(w, axis):
        results.append(row[0])
        for each in row[1:]:
            results.append(f.dyad(results[-1], each))
    return _from_rows(results, w, axis)


def _scan_slices(f: Function, w: Array, axis: int) -> Value:
    """Each step takes every unfinished prefix one item further left, which finishes one."""
    done, totals = [as_array(section(w, axis, slice(1)))], w
    for remaining in range(w.shape[axis] - 1, 0, -1):
        later = section(totals, axis, slice(1, None))
        totals = as_array(f.dyad(section(w, axis, slice(remaining)), later))
        done.append(as_array(like(totals, totals.data.take([0], axis))))
    return from_data(np.concatenate(common(done), axis))


def _scan_items(f: Function, w: Array, axis: int) -> Value:
    apply, results = f.dyad, []
    for row in rows_of(w, axis):
        for end, total in enumerate(row):
            for each in reversed(row[:end]):
                total = result(apply(each, total))
            results.append(total)
    return _from_rows(results, w, axis)


def _from_rows(results: list[Value], w: Array, axis: int) -> Value:
    rows = as_array(from_items(results, (*w.shape[:axis], *w.shape[axis + 1 :], w.shape[axis])))
    return rows if axis == len(w.shape) - 1 else like(rows, from_last(rows.data, axis))
