"""Power: f⍣n and f⍣g."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from miniapl.errors import rank_error
from miniapl.kernels import natively as hook
from miniapl.operators.inverses import Inverse
from miniapl.operators.operands import (
    FEWEST_OFFERED,
    RUN,
    OfFunction,
    Overtime,
    is_worth_offering,
    offer,
)
from miniapl.runtime.arguments import integer, truth
from miniapl.runtime.context import poll, session
from miniapl.runtime.registry import OPERATORS, operator
from miniapl.values.arrays import NO_RESULT, Array, Value, result, shape_of
from miniapl.values.functions import Function, Operand, Operator

_KERNEL_ITEMS = 2048  # from which a step is offered to native code


@operator("⍣", "Power", example="(2∘×⍣10)1", aliases="repeat until fixpoint inverse", dyadic=True)
class Power(OfFunction):
    """Apply f a number of times, or until g holds; a negative number applies its inverse."""

    right: Operand

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        OfFunction.__init__(self, operator, left, right)
        self.may_be_shy = self.left.may_be_shy

    def monad(self, w: Value) -> Value:
        return self.call(None, w)

    def dyad(self, a: Value, w: Value) -> Value:
        return self.call(a, w)

    def call(self, a: Value | None, w: Value) -> Value:
        f, count = self.left, self.right
        is_long = type(count) is not int or count >= FEWEST_OFFERED
        if is_long and not _suits_kernel(f, a, w) and (found := offer(self, a, w)) is not None:
            return found
        if isinstance(count, Function):
            return _until(f, count, a, w)
        if isinstance(count, Array) and len(count.shape) > 1:
            raise rank_error("the right operand of ⍣ must be a scalar")
        count = integer(count, "the right operand of ⍣")
        if not count:
            session().shy = False
            return w
        if count < 0:
            f, count = Inverse(f), -count
        # The list lets the operand be its argument's only holder, and so change it in place.
        held, state = [w], session()
        del w
        if count > 1 and _is_large(held[0]) and hook.taker():
            for _ in itertools.repeat(None, count - 1):
                held.append(result(_step(f, a, held)))
                poll()
            return _step(f, a, held)
        clock = Overtime() if count > RUN else None
        for left in range(count, 1, -RUN):
            if clock and clock.is_due():
                rest = clock.offer(Power(self.operator, f, left), a, held[0])
                if rest is not None:
                    return rest
            steps = itertools.repeat(None, min(left - 1, RUN))
            if type(held[0]) in (int, float) and not state.poll:
                held[0] = _while_real(f, a, held[0], steps)
            for _ in steps:
                held.append(f.monad(held.pop()) if a is None else f.dyad(a, held.pop()))
                if held[0] is NO_RESULT or state.poll:  # only the last may go without a result
                    result(held[0])
                    poll()
        return f.monad(held.pop()) if a is None else f.dyad(a, held.pop())


def _while_real(f: Function, a: Value | None, w: Value, steps: Iterator[None]) -> Value:
    """Take steps for as long as they give a real number, which needs no holder."""
    monad, dyad = f.monad, f.dyad
    for _ in steps:
        w = monad(w) if a is None else dyad(a, w)
        if type(w) is not int and type(w) is not float:
            break
    return result(w)


def _is_large(w: Value) -> bool:
    return isinstance(w, Array) and w.kind != "O" and is_worth_offering(w.size, _KERNEL_ITEMS)


def _suits_kernel(f: Function, a: Value | None, w: Value) -> bool:
    return _is_large(w) and hook.is_planned(f, [w] if a is None else [w, a], math.prod(shape_of(w)))


def _step(f: Function, a: Value | None, held: list[Value]) -> Value:
    """Call f on what is taken from the list. A native kernel can do a whole dfn in one pass."""

    def plain() -> Value:
        return f.monad(held.pop()) if a is None else f.dyad(a, held.pop())

    if not _is_large(held[0]):
        return plain()
    inputs = [*held] if a is None else [*held, a]
    found = hook.natively(f, inputs, math.prod(shape_of(held[0])), plain)
    held.clear()
    return found


def _until(f: Function, test: Function, a: Value | None, w: Value) -> Value:
    state, is_large, clock, turns = session(), _is_large(w), Overtime(), 0
    while True:
        if not (turns := turns + 1) % RUN and not is_large and clock.is_due():
            rest = clock.offer(OPERATORS["⍣"].derive(f, test), a, w)
            if rest is not None:
                return rest
        if state.poll:
            state.poll()
        old = w
        w = result(_step(f, a, [w]) if is_large else f.monad(w) if a is None else f.dyad(a, w))
        shy, done = state.shy, test.dyad(w, old)
        if done is True or (done is not False and truth(done, "the result of ⍣'s right operand")):
            state.shy = shy
            return w
