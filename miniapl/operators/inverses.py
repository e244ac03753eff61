"""Inverses, for f⍣¯1.

A primitive declares its own. A derived function is undone by undoing its parts in the opposite
order, with one rule here for each kind.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.errors import APLError, domain_error, length_error
from miniapl.operators.compose import Atop, Behind, Beside, Commute, Over
from miniapl.operators.each import Each
from miniapl.operators.operands import glyph_of
from miniapl.operators.product import Inner, Outer
from miniapl.operators.rank import Rank
from miniapl.operators.reduce import AlongGivenAxis, section
from miniapl.operators.scan import Scan
from miniapl.primitives.search.match import matches
from miniapl.runtime.arguments import describe
from miniapl.runtime.context import settings
from miniapl.runtime.dots import Qualified
from miniapl.runtime.registry import FUNCTIONS, OPERATORS, Primitive, PrimitiveWithAxis
from miniapl.values.arrays import (
    Array,
    Value,
    as_array,
    common,
    enclose,
    first,
    from_data,
    from_items,
    items,
    like,
    result,
    shape_of,
)
from miniapl.values.functions import Derived, Function, Operand, Train
from miniapl.values.numbers import Number, number

_MOST_STEPS = 200  # of a numerical search


class Inverse(Function):
    """Finds the right argument from which a function gives a result."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def monad(self, w: Value) -> Value:
        return solve(self.function, None, w)

    def dyad(self, a: Value, w: Value) -> Value:
        return solve(self.function, a, w)


def _no_inverse(f: Function) -> APLError:
    return domain_error(f"{f.title()} has no inverse")


def _glyph(f: Operand | None) -> str:
    """That of a primitive, from whichever namespace it came."""
    return glyph_of(f.function if isinstance(f, Qualified) else f)


def _swapped(f: Function) -> Function:
    return OPERATORS["⍨"].derive(f)


def solve(f: Function, a: Value | None, z: Value) -> Value:
    """The w for which `a f w`, or `f w`, is z."""
    if isinstance(f, Primitive | PrimitiveWithAxis):
        return _undo_primitive(f, a, z)
    if isinstance(f, Qualified):
        return f.at_home(solve, a, z)
    if isinstance(f, Train):
        return _undo_train(f, a, z)
    if isinstance(f, AlongGivenAxis) and isinstance(f.function, Scan) and a is None:
        return _undo_scan(f.function, None, z, f.axis)
    rule = _RULES.get(type(f))
    if rule is not None:
        return rule(f, a, z)
    if isinstance(f, Derived) and f.operator is OPERATORS["⍣"]:
        count = f.right
        if count is not None and not isinstance(count, Function):
            return f.operator.derive(f.left, FUNCTIONS["-"].monad(count)).call(a, z)
    raise _no_inverse(f)


def solve_left(f: Function, z: Value, w: Value) -> Value:
    """The a for which `a f w` is z."""
    if isinstance(f, Primitive | PrimitiveWithAxis):
        return _left_of_primitive(f, z, w)
    if isinstance(f, Qualified):
        return f.at_home(solve_left, z, w)
    if isinstance(f, Commute) and isinstance(f.left, Function):
        return solve(f.left, w, z)
    if isinstance(f, Each):
        return f.operator.derive(Inverse(_swapped(f.left))).dyad(w, z)
    if isinstance(f, Beside) and isinstance(f.left, Function) and isinstance(f.right, Function):
        return solve_left(f.left, z, result(f.right.monad(w)))
    if isinstance(f, Atop):
        return solve_left(f.right, solve(f.left, None, z), w)
    if isinstance(f, Train) and f.left is None:
        return solve_left(f.right, solve(f.middle, None, z), w)
    if isinstance(f, Over):
        return solve(f.right, None, solve_left(f.left, z, result(f.right.monad(w))))
    if isinstance(f, Behind):
        return solve(f.left, None, solve_left(f.right, z, w))
    if isinstance(f, Outer):
        return _undo_outer(f, w, z, known_is_left=False)
    if _is_matrix_product(f):
        flip = FUNCTIONS["⍉"].monad
        return flip(FUNCTIONS["⌹"].dyad(flip(z), flip(w)))
    raise _no_inverse(f)


def _is_matrix_product(f: Function) -> bool:
    return isinstance(f, Inner) and _glyph(f.left) + _glyph(f.right) == "+×"


def _undo_primitive(f: Primitive | PrimitiveWithAxis, a: Value | None, z: Value) -> Value:
    bare = f if isinstance(f, Primitive) else f.function
    form = bare.forms.get(1 if a is None else 2)
    if form is None or form.inverse is None:
        raise _no_inverse(f)
    if isinstance(f, Primitive):
        return form.inverse(z) if a is None else form.inverse(a, z)
    if form.flat and a is not None:
        return _along_axis(f, bare, a, z)
    if not form.axis:
        raise _no_inverse(f)
    return form.inverse(z, axis=f.axis) if a is None else form.inverse(a, z, axis=f.axis)


def _left_of_primitive(f: Primitive | PrimitiveWithAxis, z: Value, w: Value) -> Value:
    bare = f if isinstance(f, Primitive) else f.function
    form = bare.forms.get(2)
    if form is None or form.left_inverse is None:
        raise _no_inverse(f)
    if isinstance(f, Primitive):
        return form.left_inverse(z, w)
    if form.flat:
        return _along_axis(f, _swapped(bare), w, z)
    return form.left_inverse(z, w, axis=f.axis)


def _along_axis(f: PrimitiveWithAxis, scalar: Function, known: Value, z: Value) -> Value:
    """Undo a scalar function with an axis, by first spreading the known argument over z."""
    spread = FUNCTIONS["+"].with_axis(f.axis).dyad(known, FUNCTIONS["×"].dyad(0, z))
    return solve(scalar, spread, z)


# f⍨ uses its argument twice; these undo that, as a function with a right argument.
_UNDO_TWICE = {"+": ("÷", 2), "×": ("*", 0.5)} | dict.fromkeys("⌈⌊∧∨⊣⊢", ("⊣", 0))


def _undo_commute(f: Commute, a: Value | None, z: Value) -> Value:
    if isinstance(f.left, Function) and a is not None:
        return solve_left(f.left, z, a)
    if _glyph(f.left) in _UNDO_TWICE:
        glyph, right = _UNDO_TWICE[_glyph(f.left)]
        return FUNCTIONS[glyph].dyad(z, right)
    if not _is_smooth(f.left):
        raise _no_inverse(f)
    return _by_newton(f, z)


def _is_smooth(f: Operand | None) -> bool:
    """Whether the function is made only of arithmetic that has a slope everywhere."""
    if isinstance(f, Beside | Atop | Over | Behind):
        return _is_smooth(f.left) and _is_smooth(f.right)
    return _glyph(f) in ("+", "-", "×", "÷", "*", "⍟", "○")


def _by_newton(f: Function, z: Value) -> Value:
    """Find each item numerically, as for ×∘*⍨, which no formula undoes."""
    if isinstance(z, Array):
        return from_items([_by_newton(f, each) for each in items(z)], z.shape)
    if not isinstance(z, int | float | complex):
        raise domain_error(f"{f.title()} gives only numbers")

    def miss(w: Number) -> Number:
        found = f.monad(number(w))
        assert isinstance(found, int | float | complex)
        return found - z

    guess: Number = 1 + math.log1p(abs(z))
    for _ in range(_MOST_STEPS):
        nudge = 1e-7 * max(1, abs(guess))
        slope = (miss(guess + nudge) - miss(guess - nudge)) / (2 * nudge)
        if not slope:
            break
        step = miss(guess) / slope
        guess -= step
        if abs(step) <= 1e-15 * abs(guess):
            return number(guess)
    raise domain_error(f"no argument was found from which {f.title()} gives this result")


def _undo_beside(f: Beside, a: Value | None, z: Value) -> Value:
    left, right = f.left, f.right
    if isinstance(left, Function) and isinstance(right, Function):
        return solve(right, None, solve(left, a, z))
    if a is not None:
        return f.dyad(a, z)  # which refuses a left argument
    if isinstance(right, Function):
        assert not isinstance(left, Function)
        return solve(right, left, z)
    assert isinstance(left, Function)
    assert right is not None
    return solve_left(left, z, right)


def _undo_atop(f: Atop, a: Value | None, z: Value) -> Value:
    return solve(f.right, a, solve(f.left, None, z))


def _undo_over(f: Over, a: Value | None, z: Value) -> Value:
    left = None if a is None else result(f.right.monad(a))
    return solve(f.right, None, solve(f.left, left, z))


def _undo_behind(f: Behind, a: Value | None, z: Value) -> Value:
    if a is None:
        raise _no_inverse(f)
    return solve(f.right, result(f.left.monad(a)), z)


def _undo_mapping(f: Each | Rank, a: Value | None, z: Value) -> Value:
    return f.operator.derive(Inverse(f.left), f.right).call(a, z)


def _undo_inner(f: Inner, a: Value | None, z: Value) -> Value:
    if a is None or not _is_matrix_product(f):
        raise _no_inverse(f)
    return FUNCTIONS["⌹"].dyad(z, a)


def _undo_outer(f: Outer, known: Value | None, z: Value, known_is_left: bool = True) -> Value:
    """Solve from the known argument's first item, and check the answer against the others."""
    if known is None or 0 in shape_of(known):
        raise _no_inverse(f)
    table, rank = as_array(z), len(shape_of(known))
    axes = table.shape[:rank] if known_is_left else table.shape[len(table.shape) - rank :]
    if axes != shape_of(known):
        raise length_error(f"no outer product with {describe(shape_of(known))} has this shape")
    corner: Any = (*[0] * rank, ...) if known_is_left else (..., *[0] * rank)
    each = OPERATORS["¨"].derive(Inverse(f.left if known_is_left else _swapped(f.left)))
    found = each.dyad(enclose(first(known)), like(table, table.data[corner]))
    if not matches(f.dyad(known, found) if known_is_left else f.dyad(found, known), z):
        raise domain_error("no argument gives this outer product")
    return found


def _undo_scan(f: Scan, a: Value | None, z: Value, axis: Value | None = None) -> Value:
    """Each item follows from two neighbouring results."""
    glyph = _glyph(f.left)
    if a is not None or glyph not in ("+", "-", "×", "÷", "=", "≠"):
        raise _no_inverse(f)
    along = f.axis(len(shape_of(z)), axis)
    if not isinstance(z, Array) or not z.shape or 0 in z.shape or z.shape[along] == 1:
        return z
    undo = FUNCTIONS[{"+": "-", "×": "÷"}.get(glyph, glyph)]
    early, late = section(z, along, slice(-1)), section(z, along, slice(1, None))
    parts = [section(z, along, slice(1)), undo.dyad(late, early)]
    found = from_data(np.concatenate(common([as_array(part) for part in parts]), along))
    if glyph in "+×=≠":
        return found
    signs = Array(np.resize(np.array([1, -1], np.int8), z.shape[along]))
    alternate = FUNCTIONS["×" if glyph == "-" else "*"].with_axis(settings().io + along)
    return alternate.dyad(found, signs)


def _undo_train(f: Train, a: Value | None, z: Value) -> Value:
    """A fork can be undone if one of its tines ignores the right argument, or by search."""
    if f.left is None:
        return solve(f.right, a, solve(f.middle, None, z))
    known = _fixed(f.left, a)
    if known is not None:
        return solve(f.right, a, solve(f.middle, known, z))
    known = _fixed(f.right, a)
    if known is not None and isinstance(f.left, Function):
        return solve(f.left, a, solve_left(f.middle, z, known))
    if not _is_arithmetic(f):
        raise domain_error("a fork has no inverse when both its tines use the right argument")
    return OPERATORS["¨"].derive(_Root(f)).call(a, z)


def _is_arithmetic(tine: Operand | None) -> bool:
    """Whether this is a train of nothing but smooth scalar functions and single numbers."""
    if isinstance(tine, Train):
        return all(_is_arithmetic(each) for each in (tine.left, tine.middle, tine.right))
    if isinstance(tine, Commute | Beside | Atop):
        return _is_arithmetic(tine.left) and _is_arithmetic(tine.right)
    if isinstance(tine, Function):
        return _glyph(tine) in tuple("+-×÷*⍟○⊢⊣")
    return tine is None or isinstance(tine, int | float)


class _Root(Inverse):
    """Finds a real right argument by the secant method."""

    def monad(self, w: Value) -> Value:
        return self._search(None, w)

    def dyad(self, a: Value, w: Value) -> Value:
        return self._search(a, w)

    def _search(self, a: Value | None, z: Value) -> Value:
        def miss(x: float) -> float:
            found = FUNCTIONS["-"].dyad(self.function.call(a, x), z)
            if not isinstance(found, int | float):
                raise domain_error("this fork can be undone only for real numbers")
            return found

        x, y = 1.5, 2.5
        for _ in range(_MOST_STEPS):
            if miss(x) == miss(y):
                break
            x, y = y, y - miss(y) * (y - x) / (miss(y) - miss(x))
        if not isinstance(z, int | float) or abs(miss(y)) > 1e-12 * max(1, abs(z)):
            raise domain_error("no argument was found for which the fork gives this result")
        return number(float(round(y)) if miss(float(round(y))) == 0 else y)


def _fixed(tine: Operand, a: Value | None) -> Value | None:
    """The tine's result, if that does not depend on the right argument."""
    if not isinstance(tine, Function):
        return tine
    if isinstance(tine, Commute) and not isinstance(tine.left, Function):
        return tine.left
    if isinstance(tine, Atop) and a is not None and _glyph(tine.right) == "⊣":
        return result(tine.left.monad(a))
    return a if _glyph(tine) == "⊣" else None


_RULES: dict[type, Callable[[Any, Value | None, Value], Value]] = {
    Commute: _undo_commute,
    Beside: _undo_beside,
    Atop: _undo_atop,
    Over: _undo_over,
    Behind: _undo_behind,
    Each: _undo_mapping,
    Rank: _undo_mapping,
    Inner: _undo_inner,
    Outer: _undo_outer,
    Scan: _undo_scan,
}
