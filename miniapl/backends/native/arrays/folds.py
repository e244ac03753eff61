"""Reductions of lazy arrays.

    a short axis                    no loop: the steps are written out
    lanes that differ in the result each lane reduces its own items, in order
    lanes that would all agree      they share the axis, if the order of the steps cannot matter

`+/` and `×/` go from the left, as in Dyalog, and every other reduction from the right.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

from miniapl.backends.native.arrays.kernel import Index, Kernel, Level
from miniapl.backends.native.arrays.lazy import Argument, Lazy, Place, Trace, Varying, places
from miniapl.backends.native.numbers import BIT, DOUBLE, Number, Unsupported, whole_type
from miniapl.values.numbers import MAX_INT

_UNROLLED = 32  # the most steps that are written out, each counted by its weight
_SHARE = 1 << 16  # items of a long vector, that make one partial result
_ANY_ORDER = {"+": "add", "⌈": "smax", "⌊": "smin", "∧": "and", "∨": "or", "≠": "xor"}
_Term = Callable[[Index], Number]


class Widened(Exception):
    """A total needs a wider type than was tried, so the kernel must be written again."""


class Fold:
    """`f/[axis]w`. `step` is f's result for the arguments `left` and `right`."""

    def __init__(
        self, glyph: str, w: Lazy, axis: int, step: Lazy, left: Argument, right: Argument
    ) -> None:
        self.glyph, self.w, self.axis, self.length = glyph, w, axis, w.shape[axis]
        self.step, self.left, self.right = step, left, right
        self.outside = step.arguments[:-2]
        self.total: Number | None = None  # the type and limits of a total, as far as they are known

    def lazy(self, trace: Trace) -> Lazy:
        shape = self.w.shape[: self.axis] + self.w.shape[self.axis + 1 :]
        is_long = self.length * (1 + (self.w.weight + self.step.weight) // 8) > _UNROLLED
        is_long |= self.w.loops and self.length > 1
        if is_long and self.glyph == "×":
            raise Unsupported
        if self.w.loops and not (shape or trace.arguments):
            self.w = trace.stage(self.w)  # which the cores can share
            return self.lazy(trace)
        if self.glyph in _ANY_ORDER:  # a loop has its own instruction for the step
            self.step.was_read = True
        found = trace.compute(shape, self._looped if is_long else self._unrolled, self.w)
        found.loops |= is_long
        found.weight *= self.length
        if shape or trace.arguments or not is_long:
            return found
        if self.glyph in _ANY_ORDER and self.length >= 2 * _SHARE:
            try:
                self.w = trace.stage(self._partial(trace))
                self.length = self.w.size
            except Unsupported:  # the order matters
                pass
        return trace.stage(found)

    def _partial(self, trace: Trace) -> Lazy:
        """The results of stretches of a long vector, which the cores can share."""
        w, length = self.w, self.length

        def item(kernel: Kernel, place: Place) -> Number:
            if place[0].step:
                raise Unsupported
            start = kernel.first(kernel.times(place[0], _SHARE))
            stop = kernel.limited(
                "smin", kernel.emit(f"add i64 {start}, {_SHARE}"), kernel.size(length)
            )
            loop = kernel.open(
                kernel.level_of(start), start, stop, kernel.lanes, _SHARE // kernel.lanes
            )
            return self._along(kernel, loop, lambda index: w.at(kernel, (index,)), _SHARE)

        found = Lazy(trace, (-(-length // _SHARE),), item)
        found.loops = True
        return found

    def _term(self, kernel: Kernel, place: Place) -> _Term:
        return lambda index: self.w.at(kernel, (*place[: self.axis], index, *place[self.axis :]))

    def _call(self, kernel: Kernel, a: Number, w: Number) -> Number:
        self.left.value, self.right.value = a, w
        return self.step.at(kernel)

    def _unrolled(self, kernel: Kernel, place: Place) -> Number:
        terms = list(map(self._term(kernel, place), [Index("", n) for n in range(self.length)]))
        if self.glyph in ("+", "×"):
            return functools.reduce(functools.partial(self._call, kernel), terms)
        return functools.reduce(lambda w, a: self._call(kernel, a, w), terms[::-1])

    def _looped(self, kernel: Kernel, place: Place) -> Number:
        given = [each.value for each in self.outside]
        indices = [*place, *[i for each in given if not isinstance(each, Number) for i in each]]
        numbers = [each.code for each in given if isinstance(each, Number)]
        parent = kernel.level_of(" ".join([*[each.name for each in indices], *numbers]))
        term, length, stop = self._term(kernel, place), self.length, kernel.size(self.length)
        kernel.accumulates = True
        if isinstance(length, Varying):
            if numbers or any(each.step for each in indices) or self.total is not None:
                raise Unsupported
            return self._varying(kernel, parent, term, length)
        if self.glyph not in _ANY_ORDER or self.total is not None:
            return self._from_right(kernel, parent, term)
        if numbers or any(each.step for each in indices) or length < kernel.lanes:
            loop = kernel.open(parent, "0", stop, 1, length)
            x = self._bounded(kernel, term(Index(loop.counter)), length)
            return self._checked(kernel, x, self._accumulated(kernel, loop, x))
        loop = kernel.open(parent, "0", stop, kernel.lanes, -(-length // kernel.lanes))
        return self._along(kernel, loop, term, length)

    # Where the order does not matter, or is from the left

    def _bounded(self, kernel: Kernel, x: Number, count: int) -> Number:
        """A term, with the type and the limits of a total of this many."""
        if x.is_character or (
            self.glyph in "∧∨≠" and (x.type == DOUBLE or x.low < 0 or x.high > 1)
        ):
            if count < self.length:
                raise Unsupported
            self.total = x
            raise Widened
        if x.type == DOUBLE:
            return x
        if self.glyph == "+":
            most = MAX_INT >> max(count, self.length).bit_length()  # so that no order can round
            x, scale = kernel.within(x, -most, most), 1 << (count - 1).bit_length()
            low, high = min(x.low, 0) * scale, max(x.high, 0) * scale
            return kernel.cast(x, whole_type(low, high))._replace(low=low, high=high)
        x = kernel.cast(x, whole_type(x.low, x.high))
        return x._replace(low=0, high=1) if self.glyph in "∧∨≠" else x  # even if the terms agree

    def _neutral(self, kernel: Kernel, x: Number) -> Number:
        value = {"⌈": x.low, "⌊": x.high, "∧": 1}.get(self.glyph, 0)
        return kernel.constant(value, x.type)

    def _accumulated(self, kernel: Kernel, loop: Level, x: Number) -> Number:
        total, name = x._replace(code=kernel.name_in(loop)), _ANY_ORDER[self.glyph]
        if x.type == DOUBLE and name != "add":
            later = kernel.extreme(max if name == "smax" else min, x, total).code
        elif name[0] == "s":
            later = kernel.intrinsic(name, total, x)
        else:
            later = kernel.emit(f"{'f' * (x.type == DOUBLE)}{name} {kernel.typed(total)}, {x.code}")
        loop.carried.append((total.code, kernel.wide(x.type), self._neutral(kernel, x).code, later))
        if name == "add":
            kernel.excuse(x)
        kernel.close(loop)
        return kernel.after(loop, x._replace(code=later))

    def _checked(self, kernel: Kernel, x: Number, total: Number) -> Number:
        if x.type == DOUBLE and self.glyph == "+":
            return kernel.finite(Number(DOUBLE, total.code))
        return kernel.truth(total) if self.glyph in "∧∨≠" else total

    def _along(self, kernel: Kernel, loop: Level, term: _Term, count: int) -> Number:
        index = kernel.clamped(loop.counter, self.length)
        x = self._bounded(kernel, term(index), count)
        if x.type == DOUBLE and self.glyph == "+" and count < self.length:
            raise Unsupported
        if self.glyph in "+≠":  # the last vector repeats some items
            repeated = Index(kernel.emit(f"sub i64 {loop.counter}, {index.name}"))
            lanes = [places(kernel, each, kernel.lanes) for each in (repeated, Index("", 0, 1))]
            x = self._only(kernel, kernel.compare("<=", *lanes), x)
        return self._across(kernel, loop, x)

    def _varying(self, kernel: Kernel, parent: Level, term: _Term, length: Varying) -> Number:
        n = length.at(kernel)
        if self.glyph not in _ANY_ORDER:
            raise Unsupported
        if self.glyph in "⌈⌊":
            kernel.require(kernel.truth(n))
        wanted = (
            n
            if kernel.matters is None
            else kernel.select(kernel.matters(kernel), n, kernel.constant(0))
        )
        stop = kernel.limited("umin", kernel.lane(kernel.cast(wanted, "i64"), 0), str(int(n.high)))
        loop = kernel.open(parent, "0", stop, kernel.lanes, int(n.high) // (2 * kernel.lanes))
        index = Index(loop.counter, 0, 1)
        x = self._bounded(kernel, term(index), max(int(n.high), 1))
        fresh = kernel.compare("<", places(kernel, index, int(n.high) + kernel.lanes), n)
        return self._across(kernel, loop, self._only(kernel, fresh, x))

    def _only(self, kernel: Kernel, fresh: Number, x: Number) -> Number:
        if self.glyph == "+":
            kernel.excuse(x)
        others = kernel.typed(self._neutral(kernel, x))
        return x._replace(
            code=kernel.emit(f"select {kernel.typed(fresh)}, {kernel.typed(x)}, {others}")
        )

    def _across(self, kernel: Kernel, loop: Level, x: Number) -> Number:
        name = _ANY_ORDER[self.glyph]
        if x.type == DOUBLE and name == "add" and kernel.lanes > 1:
            return self._in_order(kernel, loop, x)
        total = self._accumulated(kernel, loop, x)
        one = kernel.across(name.replace("sm", "fm") if x.type == DOUBLE else name, total)
        return self._checked(kernel, x, total._replace(code=kernel.spread(x.type, one)))

    def _in_order(self, kernel: Kernel, loop: Level, x: Number) -> Number:
        """Floats are worked out a vector at a time, but are added one by one."""
        assert loop.parent is not None
        total, name = kernel.name_in(loop), f"vector.reduce.fadd.{kernel.mangled(DOUBLE)}"
        later = kernel.call(name, DOUBLE, f"double {total}", kernel.typed(x))
        kernel.cost += 4 * kernel.lanes * loop.trips
        loop.carried.append((total, DOUBLE, "0.0", later))
        kernel.close(loop)
        kernel.line(loop.parent, f"{(last := kernel.name_in(loop.parent))} = freeze double {later}")
        return kernel.finite(Number(DOUBLE, kernel.spread(DOUBLE, last)))

    # Any other function

    def _from_right(self, kernel: Kernel, parent: Level, term: _Term) -> Number:
        last = term(Index("", self.length - 1))
        limits = self.total or last
        if last.is_character:
            raise Unsupported
        type_ = DOUBLE if limits.type == DOUBLE else whole_type(limits.low, limits.high)
        first = kernel.cast(last, type_)
        loop = kernel.open(parent, kernel.size(self.length - 2), "0", -1, self.length - 1)
        total = Number(type_, kernel.name_in(loop), limits.low, limits.high)
        later = self._call(kernel, term(Index(loop.counter)), total)
        if later.is_character:
            raise Unsupported
        low, high = min(later.low, last.low), max(later.high, last.high)
        if low < total.low or high > total.high or (later.type == DOUBLE != type_):
            self.total = _wider(total, later, low, high, self.total is None)
            raise Widened
        later = kernel.cast(later, type_)
        loop.carried.append((total.code, kernel.wide(type_), first.code, later.code))
        kernel.close(loop)
        return kernel.after(loop, later)


def _wider(total: Number, later: Number, low: float, high: float, is_first: bool) -> Number:
    if DOUBLE in (total.type, later.type):
        return Number(DOUBLE, "", -math.nextafter(math.inf, 0), math.nextafter(math.inf, 0))
    if is_first:
        return Number(BIT, "", min(low, total.low), max(high, total.high))
    return Number(BIT, "", 0 if min(low, total.low) >= 0 else -MAX_INT, MAX_INT)
