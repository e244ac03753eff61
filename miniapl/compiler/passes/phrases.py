"""A fused phrase, and how it runs until it has a native kernel.

Each chain of scalar functions runs on one block of its large arrays at a time. `(x×y)+|x-y` then
keeps its temporaries in the cache, and allocates only its result. The kernels are the ordinary
ones, except that plain arithmetic on floats reuses a few buffers. Anything unusual, an error
included, is left to the plain code.
"""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from miniapl.errors import TRAPPABLE
from miniapl.kernels import natively as hook
from miniapl.kernels.blocks import Flat, in_blocks
from miniapl.operators.operands import scalar_form
from miniapl.operators.product import Outer
from miniapl.runtime.context import in_decimal, session
from miniapl.values.arrays import Array, Shape, Value, bounds_of, constant, shape_of
from miniapl.values.functions import Function

BLOCKED_ITEMS = 1 << 17  # from which a chain is cut into blocks
LEAST_STEPS = 1 << 16  # items times calls, from which a phrase is worth an attempt
_BLOCK_BYTES = 1 << 18  # of each array; with less, the calls cost more than the cache saves
_FLOAT_STEPS: dict[str, np.ufunc] = {
    "2+": np.add,
    "2-": np.subtract,
    "2×": np.multiply,
    "2÷": np.divide,
    "2⌈": np.maximum,
    "2⌊": np.minimum,
    "1-": np.negative,
    "1|": np.absolute,
}


class Call(NamedTuple):
    left: Program | None
    function: Function
    right: Program

    @property
    def arguments(self) -> list[Program]:
        return [self.right] if self.left is None else [self.left, self.right]

    @property
    def is_scalar(self) -> bool:
        return scalar_form(self.function, len(self.arguments)) is not None


Program: TypeAlias = int | Call  # a number is that of an input


def calls_in(program: Program) -> list[Call]:
    """In the order that a stack would take them."""
    if isinstance(program, int):
        return []
    return [*[call for each in program.arguments for call in calls_in(each)], program]


class Phrase:
    """Calls of primitives on some inputs."""

    def __init__(self, program: Call) -> None:
        self.program = program
        self.calls = calls_in(program)
        self.pairs: list[Any] = [e.arguments for e in self.calls if isinstance(e.function, Outer)]

    def attempt(self, *values: Value) -> Value | None:
        sizes = [each.size if isinstance(each, Array) else 1 for each in values]
        most = max(sizes + [sizes[a] * sizes[w] for a, w in self.pairs])
        steps = most * len(self.calls)
        is_forced = session().accelerate == "force"
        is_large = most >= BLOCKED_ITEMS or is_forced
        if not (is_large or (steps >= LEAST_STEPS and hook.taker())):
            return None
        if not all(getattr(each, "kind", "b") in "bifu" for each in values):
            return None
        run = _value if is_large else _call_by_call

        def plain() -> Value | None:
            try:
                return run(self.program, values)
            except TRAPPABLE:
                return None

        return hook.natively(self, [*values], steps, plain)


def _call_by_call(program: Program, values: tuple[Value, ...]) -> Value:
    if isinstance(program, int):
        return values[program]
    left, function, right = program
    w = _call_by_call(right, values)
    return function.monad(w) if left is None else function.dyad(_call_by_call(left, values), w)


def _value(program: Program, values: tuple[Value, ...]) -> Value:
    if isinstance(program, int):
        return values[program]
    if program.is_scalar and any(isinstance(e, Call) and e.is_scalar for e in program.arguments):
        return _Chain(program, values).value()
    w = _value(program.right, values)
    return program.function.call(None if program.left is None else _value(program.left, values), w)


class _Chain:
    """Scalar functions and the values of their inputs, as a program for a stack."""

    def __init__(self, program: Call, values: tuple[Value, ...]) -> None:
        self.values = values
        self.inputs: list[Any] = []
        self.steps: list[tuple[Function | None, int]] = []  # a function and valence, or an input
        self._add(program)

    def _add(self, program: Program) -> None:
        if isinstance(program, Call) and program.is_scalar:
            for each in program.arguments:
                self._add(each)
            self.steps.append((program.function, len(program.arguments)))
        else:
            self.steps.append((None, len(self.inputs)))
            self.inputs.append(_value(program, self.values))

    def value(self) -> Value:
        shapes = set(map(shape_of, self.inputs)) - {()}
        least = 1 if session().accelerate == "force" else BLOCKED_ITEMS
        if len(shapes) != 1 or math.prod(shape := shapes.pop()) < least or not self._can_be_cut():
            methods = [getattr(f, "monad" if n == 1 else "dyad", None) for f, n in self.steps]
            found: Value = self._run(methods, *self.inputs)
            return found
        arrays = [each if isinstance(each, Array) else constant(each) for each in self.inputs]
        for array in arrays:
            if array.kind == "i":
                bounds_of(array)  # once, and not for every block
        ufuncs = [_FLOAT_STEPS.get(f"{valence}{f.name}") for f, valence in self.steps if f]
        if all(ufuncs) and all(map(_suits_floats, arrays)):
            return self._run_floats(ufuncs, arrays, shape)
        flats = [form and form.flat for form in [scalar_form(*step) for step in self.steps]]
        widest = max([array.data.itemsize for array in arrays if array.shape])
        kernel: Flat = functools.partial(self._run, flats)
        return in_blocks(kernel, arrays, shape, _BLOCK_BYTES // max(widest, 2))

    def _can_be_cut(self) -> bool:
        return not in_decimal() and all(
            each.kind in "bifu" if isinstance(each, Array) else isinstance(each, int | float | str)
            for each in self.inputs
        )

    def _run(self, kernels: list[Any], *inputs: Any) -> Any:
        stack: list[Any] = []
        for kernel, (_, number) in zip(kernels, self.steps):
            if kernel is None:
                stack.append(inputs[number])
            else:
                stack[-number:] = [kernel(*stack[-number:])]
        return stack[0]

    def _run_floats(self, ufuncs: list[Any], arrays: list[Array], shape: Shape) -> Array:
        """Each level of the stack has a buffer, and the last step writes into the result."""
        inputs = [each.data.ravel() if each.shape else each.data.astype(float) for each in arrays]
        whole = np.empty(math.prod(shape))
        block = _BLOCK_BYTES // 16
        buffers = np.empty((len(inputs), block))
        for start in range(0, len(whole), block):
            parts = [data[start : start + block] if data.ndim else data for data in inputs]
            target, stack, done = whole[start : start + block], [], 0
            for function, number in self.steps:
                if function is None:
                    stack.append(parts[number])
                    continue
                is_last = done == len(ufuncs) - 1
                out = target if is_last else buffers[len(stack) - number, : len(target)]
                stack[-number:] = [ufuncs[done](*stack[-number:], out=out)]
                done += 1
        return Array(whole.reshape(shape))


def _suits_floats(array: Array) -> bool:
    return array.kind == "f" and array.data.flags.c_contiguous if array.shape else array.kind != "u"
