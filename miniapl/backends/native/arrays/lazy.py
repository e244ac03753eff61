"""Lazy arrays. Each has a shape, and writes the instructions that give an item at an index."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from miniapl.backends.native.arrays.kernel import Index, Kernel
from miniapl.backends.native.numbers import DOUBLE, Number, Unsupported, whole_type
from miniapl.runtime.registry import Form
from miniapl.values.arrays import Shape

Place = tuple[Index, ...]
Item = Callable[[Kernel, Place], Number]


class Argument:
    """What an operator gives its operand, which differs from call to call: a place or a number."""

    value: Any = None


class Lazy:
    """If it is `flat`, one index may stand for a place in its ravel."""

    flat = False
    weight = 0  # how much work an item takes; with none, reading it cannot fail
    loops = False  # whether an item takes a loop
    constant: Any = None  # the value, if it is known
    was_read = False

    def __init__(self, trace: Trace, shape: Shape, item: Item, *sources: Lazy) -> None:
        if 0 in shape:
            raise Unsupported
        self.shape, self.item = shape, item
        self.arguments, self.matters = trace.arguments, trace.matters
        self.weight = sum([each.weight for each in sources])
        self.loops = any(each.loops for each in sources)
        self.flat = len(shape) < 2

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def is_uniform(self, place: Place) -> bool:
        """Whether all the lanes are sure to have the same item here."""
        given = [place, *[each.value for each in self.arguments]]
        return not any(isinstance(e, Number) or any(index.step for index in e) for e in given)

    def at(self, kernel: Kernel, place: Place = ()) -> Number:
        place = place if self.shape else ()
        key = self, place, *[each.value for each in self.arguments]
        found: Number | None = kernel.known.get(key)
        if found is None:
            before, kernel.matters = kernel.matters, self.matters.at if self.matters else None
            found = kernel.known[key] = self.item(kernel, place)
            kernel.matters, self.was_read = before, True
        return found


class Varying(int):
    """The length of `⍳n` in an operand, where n differs from call to call. It equals only itself.

    Such a vector can be given to scalar functions, and in the end must be reduced.
    """

    MOST = 1 << 24
    count: Lazy

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def at(self, kernel: Kernel) -> Number:
        x = self.count.at(kernel)
        if x.type == DOUBLE or x.is_character:
            raise Unsupported
        return kernel.within(x, 0, self.MOST)


def fixed(*arrays: Lazy | None) -> None:
    if any(isinstance(length, Varying) for each in arrays if each for length in each.shape):
        raise Unsupported


class Layout(NamedTuple):
    """An input or a result, without its data. A scalar that is passed by value has no strides."""

    shape: Shape
    strides: tuple[int, ...] | None
    dtype: np.dtype[Any]
    low: float
    high: float

    @property
    def type(self) -> str:
        return DOUBLE if self.dtype.kind == "f" else f"i{8 * self.dtype.itemsize}"

    def number(self, code: str) -> Number:
        if self.dtype.kind == "f":
            return Number(DOUBLE, code, -sys.float_info.max, sys.float_info.max)
        return Number(self.type, code, self.low, self.high, self.dtype.kind == "u")


def strides_of(shape: Shape, itemsize: int) -> tuple[int, ...]:
    return tuple([itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


class Stored(Lazy):
    """An array in memory, whose address is in a slot."""

    def __init__(self, trace: Trace, slot: int, layout: Layout) -> None:
        super().__init__(trace, layout.shape, self._load)
        self.slot, self.layout, self.arguments = slot, layout, ()
        self.flat = self.flat or layout.strides == strides_of(self.shape, layout.dtype.itemsize)

    def _load(self, kernel: Kernel, place: Place) -> Number:
        layout = self.layout
        if layout.strides is None:
            one = kernel.slot(self.slot, DOUBLE if layout.type == DOUBLE else "i64")
            if layout.type not in (DOUBLE, "i64"):
                one = kernel.emit(f"trunc i64 {one} to {layout.type}")
            return layout.number(kernel.spread(layout.type, one))
        strides = layout.strides[len(layout.strides) - len(place) :]
        pointer, step = kernel.address(self.slot, map(kernel.times, place, strides))
        return layout.number(kernel.load(layout.type, pointer, step))


class Trace:
    """What the lazy arrays of one job share."""

    def __init__(self, stage: Callable[[Lazy], Stored], origin: int) -> None:
        self.stage = stage  # gives an array a kernel of its own, that runs first
        self.origin = origin
        self.arguments: tuple[Argument, ...] = ()  # of the operands that are being traced
        self.matters: Lazy | None = None  # whether the guards lead here
        self.computed: list[Lazy] = []  # each must be read, or its errors would go unseen

    def scalar(self, value: float | str) -> Lazy:
        found = Lazy(self, (), lambda kernel, _: kernel.literal(value))
        found.constant = value
        return found

    def compute(self, shape: Shape, item: Item, *sources: Lazy) -> Lazy:
        """An array whose items may fail."""
        found = Lazy(self, shape, item, *sources)
        found.weight += 1
        self.computed.append(found)
        return found

    def itemwise(self, work: Callable[..., Number], *given: Lazy) -> Lazy:
        """`work` takes the kernel, and an item of each array."""

        def item(kernel: Kernel, place: Place) -> Number:
            return work(kernel, *[each.at(kernel, place) for each in given])

        found = self.compute(common_shape(given), item, *given)
        found.flat = all(each.flat for each in given)
        return found

    def primitive(self, form: Form, *given: Lazy) -> Lazy:
        return self.itemwise(lambda kernel, *items: kernel.apply(form, *items), *given)

    def reused(self, array: Lazy, heaviest: int = 0) -> Lazy:
        """The array, for something that reads its items many times."""
        return self.stage(array) if array.weight > heaviest and not array.arguments else array

    def settled(self, array: Lazy) -> Lazy:
        """The array, for something that may not read all of its items."""
        if (found := self.reused(array)).weight:
            raise Unsupported
        return found

    def counting(self, length: int, origin: int) -> Lazy:
        def item(kernel: Kernel, place: Place) -> Number:
            most = (1 << (length + origin).bit_length()) - 1
            return places(kernel, place[0]._replace(offset=place[0].offset + origin), most)

        return Lazy(self, (length,), item)

    def counting_to(self, count: Lazy) -> Lazy:
        """Lanes that are past the end repeat the last item, so that they fail only if it does."""
        length = Varying(1000)
        length.count = count

        def item(kernel: Kernel, place: Place) -> Number:
            n, one = length.at(kernel), kernel.constant(1)
            last = kernel.extreme(max, kernel.combine("sub", n, one), kernel.constant(0))
            found = kernel.extreme(min, places(kernel, place[0], int(n.high) + kernel.lanes), last)
            return kernel.combine("add", found, one) if self.origin else found

        if count.shape or not count.arguments:
            raise Unsupported
        return self.compute((length,), item, count)


def places(kernel: Kernel, index: Index, most: int) -> Number:
    """An index, as a number in each lane."""
    type_, first = whole_type(0, most), kernel.first(index)
    if type_ != "i64":
        first = kernel.emit(f"trunc i64 {first} to {type_}")
    code = kernel.spread(type_, first)
    if index.step:
        steps = kernel.listed(type_, [index.step * lane for lane in range(kernel.lanes)])
        code = kernel.emit(f"add {kernel.wide(type_)} {code}, {steps}")
    return Number(type_, code, 0, most)


def common_shape(arrays: Sequence[Lazy]) -> Shape:
    shapes = {each.shape for each in arrays} - {()}
    if len(shapes) > 1:
        raise Unsupported
    return shapes.pop() if shapes else ()


def either(kernel: Kernel, test: Number, yes: Number, no: Number) -> Number:
    if yes.is_character != no.is_character:
        raise Unsupported
    return kernel.select(test, yes, no)


def boolean(kernel: Kernel, x: Number) -> Number:
    """It fails on anything but 0 and 1."""
    if x.type == DOUBLE or x.is_character:
        raise Unsupported
    return kernel.truth(kernel.within(x, 0, 1))
