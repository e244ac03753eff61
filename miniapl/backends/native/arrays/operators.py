"""The primitive operators, on lazy arrays."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from miniapl.backends.native.arrays import views
from miniapl.backends.native.arrays.folds import Fold
from miniapl.backends.native.arrays.kernel import Kernel
from miniapl.backends.native.arrays.lazy import (
    Argument,
    Lazy,
    Place,
    Trace,
    common_shape,
    fixed,
)
from miniapl.backends.native.arrays.outlines import (
    Fork,
    Input,
    Integers,
    Operated,
    Written,
    integers_of,
)
from miniapl.backends.native.numbers import Number, Unsupported
from miniapl.operators.stencil import Span
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import Primitive
from miniapl.values.arrays import Shape
from miniapl.values.functions import Role, role_of


class Operators:
    """A subclass says how any function is called."""

    trace: Trace

    def call(self, f: Any, a: Lazy | None, w: Lazy) -> Lazy:
        raise NotImplementedError

    def array(self, value: Any) -> Lazy:
        raise NotImplementedError

    def operated(self, glyph: str, f: Any, g: Any, a: Lazy | None, w: Lazy) -> Lazy:
        trace, has_function = self.trace, traced_role(g) is Role.FUNCTION
        if glyph not in "⍨∘⍥" and (a or glyph not in "/⌿" or len(w.shape) > 1):
            fixed(a, w)
        match glyph, a:
            case "⍨", _:
                return self.call(f, w, a or w)
            case "∘", None if not has_function:
                return self.call(f, w, self.array(g))
            case "∘", _:
                return self.call(f, a, self.call(g, None, w))
            case "⍤", _ if has_function:
                return self.call(f, None, self.call(g, a, w))
            case "⍥", _:
                return self.call(f, a and self.call(g, None, a), self.call(g, None, w))
            case "¨", _:
                return self.shaped(self._ranked(f, a, w, 0, 0), common_shape([a or w, w]))
            case "⍤", _:
                given = self._integers(g)
                if len(given.shape) > 1 or len(given.values) > 3:
                    raise Unsupported
                alone, left, right = (given.values * 3)[-3:]
                return self._ranked(f, a, w, left, alone if a is None else right)
            case "∘.", Lazy():
                reserve(a.shape + w.shape, 1)
                return self._outer(f, trace.reused(a), trace.reused(w))
            case ".", Lazy():
                return self._inner(f, g, trace.reused(a), trace.reused(w))
            case "⌺", None:
                return self._stencil(f, self._integers(g), trace.settled(w))
            case "/" | "⌿", None:
                return self.reduce(f, w, len(w.shape) - 1 if glyph == "/" else 0) if w.shape else w
            case "/" | "⌿", Lazy(constant=int(size)) if w.shape:
                axis = len(w.shape) - 1 if glyph == "/" else 0
                return self.reduce(f, views.runs(trace, w, axis, size), len(w.shape))
        raise Unsupported

    def _integers(self, operand: Any) -> Integers:
        found = (
            operand if isinstance(operand, Integers) else integers_of(self.array(operand).constant)
        )
        if found is None:
            raise Unsupported
        return found

    # Operators that call their operand many times

    @contextlib.contextmanager
    def _given(self, *arguments: Argument) -> Iterator[None]:
        before = self.trace.arguments
        self.trace.arguments += arguments
        yield
        self.trace.arguments = before

    def _over(self, frame: Shape, operand: Callable[[Argument], Lazy]) -> Lazy:
        """The results at each place in a frame."""
        where = Argument()
        with self._given(where):
            fixed(each := operand(where))

        def item(kernel: Kernel, place: Place) -> Number:
            split = len(place) - len(each.shape)
            before, where.value = where.value, place[:split]
            found = each.at(kernel, place[split:])
            where.value = before
            return found

        return Lazy(self.trace, frame + each.shape, item, each)

    def shaped(self, found: Lazy, shape: Shape) -> Lazy:
        if found.shape != shape:  # they would be enclosed
            raise Unsupported
        return found

    def _ranked(self, f: Any, a: Lazy | None, w: Lazy, left: int, right: int) -> Lazy:
        sides = [(each, _cell_rank(each, rank)) for each, rank in ((a, left), (w, right)) if each]
        frames = {each.shape[: len(each.shape) - rank] for each, rank in sides} - {()}
        if len(frames) != 1:
            if frames:
                raise Unsupported
            return self.call(f, a, w)

        def operand(where: Argument) -> Lazy:
            cells = [
                views.cell(self.trace, each, rank, where) if len(each.shape) > rank else each
                for each, rank in sides
            ]
            return self.call(f, a and cells[0], cells[-1])

        found = self._over(frame := frames.pop(), operand)
        found.flat |= found.shape == frame and all(
            not each.shape or (each.flat and each.shape == frame and not rank)
            for each, rank in sides
        )
        return found

    def _outer(self, f: Any, a: Lazy, w: Lazy) -> Lazy:
        def operand(where: Argument) -> Lazy:
            left = views.cell(self.trace, a, 0, where, slice(len(a.shape)))
            return self.call(
                f, left, views.cell(self.trace, w, 0, where, slice(len(a.shape), None))
            )

        return self.shaped(self._over(a.shape + w.shape, operand), a.shape + w.shape)

    def _inner(self, f: Any, g: Any, a: Lazy, w: Lazy) -> Lazy:
        if not (a.shape and w.shape and a.shape[-1] == w.shape[0]):
            raise Unsupported
        if getattr(f, "name", "") == "+" and getattr(g, "name", "") == "×":
            raise Unsupported  # BLAS adds in an order of its own
        rank, frame = len(a.shape), a.shape + w.shape[1:]

        def operand(where: Argument) -> Lazy:
            left = views.cell(self.trace, a, 0, where, slice(rank))
            return self.call(g, left, views.cell(self.trace, w, 0, where, slice(rank - 1, None)))

        return self.reduce(f, self.shaped(self._over(frame, operand), frame), rank - 1)

    def _stencil(self, f: Any, given: Integers, w: Lazy) -> Lazy:
        count = given.shape[-1] if given.shape else 1
        sizes, steps = given.values[:count], given.values[count:] or (1,) * count
        if len(given.shape) > 2 or len(steps) != count or count > len(w.shape):
            raise Unsupported
        if min(given.values) < 1 or any(size > length for size, length in zip(sizes, w.shape)):
            raise Unsupported
        frame = tuple([Span(*each).windows for each in zip(sizes, steps, w.shape)])

        def operand(where: Argument) -> Lazy:
            padding = Lazy(self.trace, (count,), _unsupported)
            return self.call(f, padding, views.window(self.trace, w, sizes, steps, where))

        return self._over(frame, operand)

    def reduce(self, f: Any, w: Lazy, axis: int) -> Lazy:
        glyph = f.name if isinstance(f, Primitive) else ""
        if w.shape[axis] == 1:
            raise Unsupported
        left, right = Argument(), Argument()
        with self._given(left, right):
            x = Lazy(self.trace, (), lambda kernel, _: left.value)
            y = Lazy(self.trace, (), lambda kernel, _: right.value)
            step = self.shaped(self.call(f, x, y), ())
        return Fold(glyph, w, axis, step, left, right).lazy(self.trace)


def traced_role(value: Any) -> Role:
    if isinstance(value, Role):
        return value
    if isinstance(value, Written | Operated | Fork):
        return Role.FUNCTION
    return Role.ARRAY if isinstance(value, Lazy | Input | Integers) else role_of(value)


def _unsupported(kernel: Kernel, place: Place) -> Number:
    raise Unsupported


def _cell_rank(array: Lazy, asked: int) -> int:
    rank = len(array.shape)
    return min(asked, rank) if asked >= 0 else max(rank + asked, 0)
