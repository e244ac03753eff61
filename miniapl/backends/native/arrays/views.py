"""Lazy arrays whose items are those of others, rearranged."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from miniapl.backends.native.arrays.kernel import Index, Kernel
from miniapl.backends.native.arrays.lazy import Argument, Lazy, Place, Stored, Trace, either
from miniapl.backends.native.numbers import BIT, DOUBLE, Number, Unsupported, whole_type
from miniapl.values.arrays import Shape

_RECOMPUTED = 6  # the most weight that is worked out again for each neighbour, and not stored


def replaced(place: Place, axis: int, index: Index) -> Place:
    return (*place[:axis], index, *place[axis + 1 :])


def _linear(kernel: Kernel, place: Place, shape: Shape) -> Index:
    sizes = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return functools.reduce(kernel.plus, map(kernel.times, place, sizes))


def cell(trace: Trace, w: Lazy, rank: int, frame: Argument, axes: slice = slice(None)) -> Lazy:
    """The cell of this rank whose place is some axes of an operator's `frame`."""
    outer = w.shape[: len(w.shape) - rank]

    def item(kernel: Kernel, place: Place) -> Number:
        if len(place) < rank:
            shape = (*outer, math.prod(w.shape[len(outer) :]))
            return w.at(kernel, (_linear(kernel, frame.value[axes] + place, shape),))
        return w.at(kernel, frame.value[axes] + place)

    found = Lazy(trace, w.shape[len(outer) :], item, w)
    found.flat |= w.flat
    return found


def ravel(trace: Trace, w: Lazy) -> Lazy:
    def item(kernel: Kernel, place: Place) -> Number:
        if w.flat:
            return w.at(kernel, place)
        (index,), found = place, []
        if index.step:
            raise Unsupported
        for length in w.shape[::-1]:
            if index.name:
                operands = f"i64 {kernel.first(index)}, {kernel.size(length)}"
                index, rest = [Index(kernel.emit(f"{how} {operands}")) for how in ("udiv", "urem")]
            else:
                index, rest = [Index("", each) for each in divmod(index.offset, length)]
            found.append(rest)
        return w.at(kernel, tuple(found[::-1]))

    return w if len(w.shape) == 1 else Lazy(trace, (w.size,), item, w)


def transpose(trace: Trace, w: Lazy) -> Lazy:
    return Lazy(trace, w.shape[::-1], lambda kernel, place: w.at(kernel, place[::-1]), w)


def reverse(trace: Trace, w: Lazy, axis: int) -> Lazy:
    def item(kernel: Kernel, place: Place) -> Number:
        index = kernel.plus(kernel.times(place[axis], -1), Index("", w.shape[axis] - 1))
        return w.at(kernel, replaced(place, axis, index))

    return Lazy(trace, w.shape, item, w)


def part(trace: Trace, w: Lazy, spans: Sequence[range | int]) -> Lazy:
    """For each leading axis, a run of places, or one place that leaves the axis out."""
    w = trace.settled(w)
    spans = [*spans, *map(range, w.shape[len(spans) :])]
    ends = [
        (each, each + 1) if isinstance(each, int) else (each.start, each.stop) for each in spans
    ]
    if len(spans) > len(w.shape) or not all(0 <= a < b <= n for (a, b), n in zip(ends, w.shape)):
        raise Unsupported

    def item(kernel: Kernel, place: Place) -> Number:
        given = iter(place)
        found = [Index() if isinstance(each, int) else next(given) for each in spans]
        return w.at(kernel, tuple(map(kernel.plus, found, [Index("", a) for a, _ in ends])))

    return Lazy(trace, tuple([len(each) for each in spans if isinstance(each, range)]), item)


def joined(trace: Trace, parts: Sequence[Lazy]) -> Lazy:
    """A few scalars and short vectors, end to end."""
    if any(len(each.shape) > 1 for each in parts) or sum([each.size for each in parts]) > 16:
        raise Unsupported
    sources = [(each, Index("", offset)) for each in parts for offset in range(each.size)]

    def item(kernel: Kernel, place: Place) -> Number:
        if place[0].name or place[0].step:
            raise Unsupported
        source, index = sources[place[0].offset]
        return source.at(kernel, (index,))

    return Lazy(trace, (len(sources),), item, *parts)


def rotate(trace: Trace, amount: int, w: Lazy, axis: int) -> Lazy:
    w, length = trace.reused(w, _RECOMPUTED), w.shape[axis]

    def item(kernel: Kernel, place: Place) -> Number:
        def at(index: Index) -> Number:
            return w.at(kernel, replaced(place, axis, index))

        name, offset, step = place[axis]
        if not name and not step:
            return at(Index("", (offset + amount) % length))
        moved = kernel.first(Index(name, offset + amount % length))
        back = kernel.emit(f"sub i64 {moved}, {kernel.size(length)}")
        start = kernel.limited("umin", moved, back)
        if not step or kernel.lanes == 1:
            return at(Index(start, 0, step))
        if step != 1:
            raise Unsupported
        index = kernel.clamped(start, length)
        found, by = at(index), kernel.emit(f"sub i64 {start}, {index.name}")
        return kernel.slid(found, found, at(Index("", 0, 1)), by)

    found = Lazy(trace, w.shape, item, w)
    found.weight *= 2
    return found


def window(trace: Trace, w: Lazy, sizes: Shape, steps: Shape, frame: Argument) -> Lazy:
    """The window of ⌺ whose place is the `frame`."""

    def item(kernel: Kernel, place: Place) -> Number:
        inside, slide, found = kernel.constant(True), "0", list(place)
        for axis, (size, step, length) in enumerate(zip(sizes, steps, w.shape)):
            index = kernel.plus(kernel.times(frame.value[axis], step), place[axis])
            found[axis] = index = kernel.plus(index, Index("", -((size - 1) // 2)))
            if place[axis] == Index("", (size - 1) // 2):
                continue  # the middle is never padding
            start, lanes = kernel.first(index), kernel.lanes if index.step else 1
            if lanes > 1 and (index.step != 1 or lanes > length or slide != "0"):
                raise Unsupported
            held = kernel.limited("smin", start, kernel.size(length - lanes))
            held = kernel.limited("smax", held, "0")
            found[axis] = Index(held, 0, index.step)
            if lanes == 1:
                same = kernel.spread(BIT, kernel.emit(f"icmp eq i64 {start}, {held}"))
                inside = kernel.bitwise("and", inside, Number(BIT, same, 0, 1))
            else:
                slide = kernel.limited("smin", kernel.emit(f"sub i64 {start}, {held}"), str(lanes))
                slide = kernel.limited("smax", slide, str(-lanes))
        x = w.at(kernel, tuple(found))
        fill = kernel.literal(" " if x.is_character else 0)
        x = x if slide == "0" else kernel.slid(fill, x, fill, slide)
        return either(kernel, inside, x, fill)

    return Lazy(trace, sizes + w.shape[len(sizes) :], item, w)


def runs(trace: Trace, w: Lazy, axis: int, size: int) -> Lazy:
    """The windows of an n-wise reduction, with the items of each along a new last axis."""
    w = trace.reused(w)
    if not 0 < size <= w.shape[axis]:
        raise Unsupported

    def item(kernel: Kernel, place: Place) -> Number:
        return w.at(kernel, replaced(place[:-1], axis, kernel.plus(place[axis], place[-1])))

    shape = (*w.shape[:axis], w.shape[axis] + 1 - size, *w.shape[axis + 1 :], size)
    return Lazy(trace, shape, item, w)


def index(trace: Trace, w: Lazy, indices: Sequence[Lazy | None]) -> Lazy:
    """`w[indices]`."""
    if len(indices) != len(w.shape):
        raise Unsupported
    if all(each is None or type(each.constant) is int for each in indices):
        spans = [
            range(n) if e is None else e.constant - trace.origin for e, n in zip(indices, w.shape)
        ]
        return part(trace, w, spans)
    table = trace.reused(w)
    if not isinstance(table, Stored) or table.layout.strides is None:
        raise Unsupported
    layout, strides = table.layout, table.layout.strides
    shapes = [(n,) if each is None else each.shape for each, n in zip(indices, w.shape)]
    span = sum([length * abs(stride) for length, stride in zip(w.shape, strides)])
    type_ = "i32" if span < 2**31 else "i64"

    def item(kernel: Kernel, place: Place) -> Number:
        regular, scattered = [], []
        for each, shape, length, stride in zip(indices, shapes, w.shape, strides):
            own, place = place[: len(shape)], place[len(shape) :]
            if each is None:
                regular.append(kernel.times(own[0], stride))
                continue
            at = _within_axis(kernel, each.at(kernel, own), length, trace.origin, type_)
            if each.is_uniform(own):
                first = kernel.lane(kernel.cast(at, "i64"), 0)
                regular.append(kernel.times(Index(first), stride))
            else:
                scattered.append(
                    kernel.emit(f"mul {kernel.typed(at)}, {_spread(kernel, stride, type_)}")
                )
        pointer, step = kernel.address(table.slot, regular)
        if not scattered:
            return layout.number(kernel.load(layout.type, pointer, step))
        if step:
            scattered.append(kernel.listed(type_, [step * lane for lane in range(kernel.lanes)]))
        offsets = functools.reduce(
            lambda x, y: kernel.emit(f"add {kernel.wide(type_)} {x}, {y}"), scattered
        )
        lanes = [kernel.lane(Number(type_, offsets), lane) for lane in range(kernel.lanes)]
        pointers = [kernel.emit(f"getelementptr i8, ptr {pointer}, {type_} {e}") for e in lanes]
        return layout.number(kernel.gathered(layout.type, pointers))

    given = [each for each in indices if each]
    found = trace.compute(tuple([n for shape in shapes for n in shape]), item, *given)
    found.flat |= len(indices) == 1 and given[0].flat
    return found


def _spread(kernel: Kernel, size: int, type_: str) -> str:
    code = kernel.size(size)
    return kernel.spread(
        type_, code if type_ == "i64" else kernel.emit(f"trunc i64 {code} to {type_}")
    )


def _within_axis(kernel: Kernel, x: Number, length: int, origin: int, type_: str) -> Number:
    """An index from 0 that is safe whatever x holds. It fails if x is not that index."""
    if x.type == DOUBLE or x.is_character:
        raise Unsupported
    x = kernel.combine("sub", x, kernel.constant(origin)) if origin else x
    working = "i64" if "i64" in (whole_type(x.low, x.high), type_) else "i32"
    x = kernel.cast(x, working)
    held = kernel.intrinsic("umin", x, Number(working, _spread(kernel, length - 1, working)))
    kernel.fail_if(Number(BIT, kernel.emit(f"icmp ne {kernel.typed(x)}, {held}"), 0, 1))
    return kernel.cast(Number(working, held, 0), type_)
