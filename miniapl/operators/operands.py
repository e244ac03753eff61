"""What operators share: checking operands, calling them on fills, and collecting results."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeGuard

from miniapl.errors import APLError, syntax_error
from miniapl.primitives.spans import MANY, packed
from miniapl.runtime.context import session
from miniapl.runtime.dots import Qualified
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import OPERATORS, Form, Primitive
from miniapl.values.arrays import (
    NO_RESULT,
    Array,
    Shape,
    Value,
    as_array,
    empty,
    from_items,
    items,
    type_of,
    vector,
)
from miniapl.values.functions import Derived, Function, Operand, Operator, Train, WithAxis
from miniapl.values.listed import few
from miniapl.values.packed import Packed

FEWEST_OFFERED = 8  # items, of a loop that is offered to a faster back end
RUN = 1024  # calls in a loop, between two looks at its clock
_FIRST_OVERTIME = 0.2  # seconds
CELL_BYTES = 40  # roughly, one result while it waits in a Python list
_LARGE = 64  # items in a result, from which its memory is counted
_LONGEST_RUN, _RUN_BYTES = 1024, 1 << 24  # calls, and bytes of results, between two counts


def not_a_function(operator: Operator, side: str = "") -> APLError:
    return syntax_error(f"the {side}operand of {operator.name} must be a function, not an array")


class OfFunction(Derived):
    """Derived by an operator whose left operand must be a function."""

    left: Function

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        if not isinstance(left, Function):
            raise not_a_function(operator, "" if right is None else "left ")
        self.operator = operator
        self.left = left
        self.right = right


class OfFunctions(Derived):
    """Derived by an operator whose operands must both be functions."""

    left: Function
    right: Function

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        if not isinstance(left, Function):
            raise not_a_function(operator, "left ")
        if not isinstance(right, Function):
            raise not_a_function(operator, "right ")
        self.operator = operator
        self.left = left
        self.right = right


def offer(derived: Derived, a: Value | None, w: Value) -> Value | None:
    """The result by a faster route than the operator's loop, if a back end has one."""
    attempt = session().shortcuts.get(type(derived))
    return None if attempt is None else attempt(derived, a, w)


class Overtime:
    """The clock of a long loop, which offers what is left of it each time that its age doubles."""

    def __init__(self) -> None:
        self.began, self.seconds = time.thread_time(), _FIRST_OVERTIME

    def is_due(self) -> bool:
        return time.thread_time() - self.began > self.seconds and Overtime in session().shortcuts

    def offer(self, rest: Function, a: Value | None, w: Value) -> Value | None:
        attempt: Callable[..., Value | None] = session().shortcuts[Overtime]
        self.seconds = 2 * (seconds := time.thread_time() - self.began)
        return attempt(rest, a, w, seconds)


def is_worth_offering(size: int, least: int) -> bool:
    """Whether native code could gain on this many items."""
    return size >= least or (size > 1 and session().accelerate == "force")


def glyph_of(operand: Operand | None) -> str:
    """The glyph of a bare primitive, and "" for any other operand."""
    return operand.name if isinstance(operand, Primitive) else ""


def scalar_form(operand: Operand | None, valence: int) -> Form | None:
    """The operand's declaration, if it is a primitive scalar function with this valence."""
    if isinstance(operand, Primitive):
        form = operand.forms.get(valence)
        if form is not None and form.flat is not None:
            return form
    return None


def is_flat(value: Value) -> TypeGuard[Array]:
    """Whether the value is a non-empty array of numbers only, or of characters only."""
    return isinstance(value, Array) and value.kind != "O" and 0 not in value.shape


def is_defined(operand: Operand | None) -> bool:
    """Whether any part of the operand was written by the user."""
    if isinstance(operand, Train):
        return is_defined(operand.left) or is_defined(operand.middle) or is_defined(operand.right)
    if isinstance(operand, Derived):
        parts = is_defined(operand.left) or is_defined(operand.right)
        return parts or operand.operator.source is not None
    if isinstance(operand, WithAxis | Qualified):
        return is_defined(operand.function)
    return isinstance(operand, Function) and not isinstance(operand, Primitive)


def on_fills(function: Function, a: Value | None, w: Value) -> Value:
    """Call an operand on fill items, to learn what its results would have looked like.

    Primitives never fail on fills, so ÷¨⍬ is empty while {÷⍵}¨⍬ is an error.
    """
    if is_defined(function):
        return function.monad(w) if a is None else function.dyad(a, w)
    try:
        found = function.call(a, w)
    except (APLError, FloatingPointError) as error:
        if isinstance(error, APLError) and error.name == "SYNTAX ERROR":
            raise
        session().shy = False
        return 0
    return 0 if found is NO_RESULT else found


def no_items(function: Function, a: Value | None, w: Value, shape: Shape) -> Value:
    """An empty array, whose prototype is what the operand makes of these fills."""
    found = on_fills(function, a, w)
    return found if found is NO_RESULT else empty(shape, type_of(found))


def call_each(f: Function, lefts: list[Value] | None, rights: list[Value], shape: Shape) -> Value:
    """The array of f's results for these arguments, which together must fit under the ceiling.

    The calls go in runs, which grow while the results are small. Many short vectors are packed.
    """
    results: list[Value] = []
    seen: set[int] = set()
    held, step, clock = 0, 2 * FEWEST_OFFERED, Overtime()
    while len(results) < len(rights):
        done = len(results)
        if done and clock.is_due() and (rest := _each_left(clock, f, lefts, rights, done)):
            results += rest
            break
        run = slice(done, done + step)
        if lefts is None:  # the method is looked up each time, as it changes when f is compiled
            found = [f.monad(w) for w in rights[run]]
        else:
            found = [f.dyad(a, w) for a, w in zip(lefts[run], rights[run], strict=True)]
        results += found
        added = _new_bytes(found, seen) if any(map(_is_large, found[:: step // 8 + 1])) else 0
        if added:
            held += added
            reserve((held,), 1)
        step = min(4 * step, _LONGEST_RUN, 1 + step * _RUN_BYTES // (added + 1))
    whole = collect(results, shape)
    if len(shape) == 1 and shape[0] >= MANY and (pieces := packed(whole)):
        pieces.data = as_array(whole).data  # which saves unpacking them again
        return pieces
    return whole


def _each_left(
    clock: Overtime, f: Function, lefts: list[Value] | None, rights: list[Value], done: int
) -> list[Value]:
    left = None if lefts is None else vector(lefts[done:])
    found = clock.offer(OPERATORS["¨"].derive(f), left, vector(rights[done:]))
    return [] if found is None else items(found)


def _is_large(value: Value) -> bool:
    return isinstance(value, Array) and value.size >= _LARGE


def _new_bytes(values: list[Value], seen: set[int]) -> int:
    """The bytes in these values' buffers, but for any buffer that has been seen before."""
    total = 0
    for value in values:
        if isinstance(value, Array):
            data = value.flat.data if isinstance(value, Packed) else value.data
            buffer = id(data if data.base is None else data.base)
            if buffer not in seen:
                seen.add(buffer)
                total += data.nbytes
    return total


def collect(results: list[Value], shape: Shape) -> Value:
    """An array of an operand's results. If one of them is missing, there is no result."""
    if NO_RESULT in results:
        return NO_RESULT
    if len(shape) == 1 and 0 < shape[0] <= FEWEST_OFFERED:
        return few(results)
    return vector(results) if len(shape) == 1 else from_items(results, shape)
