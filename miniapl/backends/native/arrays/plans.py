"""A plan is the kernels that make one result, for inputs of certain shapes and types."""

from __future__ import annotations

import array
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from miniapl.backends.native.arrays.folds import Widened
from miniapl.backends.native.arrays.kernel import Index, Kernel
from miniapl.backends.native.arrays.launching import launch, slot_for
from miniapl.backends.native.arrays.lazy import Layout, Lazy, Stored, Trace, fixed, strides_of
from miniapl.backends.native.numbers import BIT, DOUBLE, Number, Unsupported
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Data, Shape, Value, from_data
from miniapl.values.numbers import int_type

_TRIAL_LANES = 8
_VECTOR_BITS = 512  # two registers, on most processors; twice this hides the delay of a total
_UNROLLED = 16  # items of a short last axis
_LONGEST_STEP = 1 << 30  # instructions between two chances to see Ctrl-C
_CACHED_BYTES = 1 << 18


class Stage(NamedTuple):
    """One kernel, which fills the array of one slot."""

    text: str
    sizes: bytes
    slot: int
    layout: Layout
    length: int  # of its outermost loop
    unit: int  # and that loop's step
    cost: int


class Plan:
    """Its slots are the inputs, and then its constants and the results of its stages."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.kept: list[Data | None] = []
        self.stages: list[Stage] = []
        self.trace = Trace(self.stage, settings().io)

    @property
    def texts(self) -> list[str]:
        return [each.text for each in self.stages]

    @property
    def cost(self) -> int:
        return sum([each.cost for each in self.stages])

    def keep(self, data: Data | None) -> int:
        self.kept.append(data)
        return self.inputs + len(self.kept) - 1

    def stage(self, lazy: Lazy) -> Stored:
        fixed(lazy)
        stage = _Writer(lazy, self.keep(None)).best()
        self.stages.append(stage)
        return Stored(self.trace, stage.slot, stage.layout)

    def finish(self, lazy: Lazy) -> Plan:
        if not (self.stages and isinstance(lazy, Stored) and lazy.slot == self.stages[-1].slot):
            self.stage(lazy)
        if not all(each.was_read for each in self.trace.computed):
            raise Unsupported
        del self.trace
        return self

    def run(self, kernels: Sequence[Callable[..., bool]], inputs: Sequence[Any]) -> Value | None:
        """The result, or None if some item was not a plain case."""
        held = [each.data if isinstance(each, Array) else each for each in inputs] + self.kept
        words = [slot_for(each) for each in held]
        for stage, kernel in zip(self.stages, kernels):
            layout = stage.layout
            reserve(layout.shape, layout.dtype.itemsize)
            held[stage.slot] = data = np.empty(layout.shape, layout.dtype)
            words[stage.slot] = slot_for(data)
            if not launch(kernel, words, held, stage.sizes, stage.length, stage.unit, stage.cost):
                return None
        bounds = (int(layout.low), int(layout.high)) if layout.dtype.kind in "bi" else None
        return Array(data, bounds) if data.ndim else from_data(data)


class _Writer:
    """Writes the loops that store an array, with its lanes along whichever axis is cheapest."""

    def __init__(self, lazy: Lazy, slot: int) -> None:
        self.lazy, self.slot = lazy, slot
        self.shape: Shape = (lazy.size,) if lazy.flat and lazy.shape else lazy.shape

    def best(self) -> Stage:
        shape, trials = self.shape, []
        axes: list[int | None] = [*{len(shape) - 1, shape.index(max(shape))}] if shape else []
        for axis in axes + [None] * (self.lazy.loops or not shape):
            try:
                trials.append((*self._settled(axis, _TRIAL_LANES), axis))
            except Unsupported:
                continue
        if not trials:
            raise Unsupported
        stage, kernel, axis = min(trials, key=lambda each: each[1].cost)
        lanes = _VECTOR_BITS * (1 + kernel.accumulates) // kernel.widest
        lanes = min(lanes, 16 if kernel.accumulates else 8) if kernel.scatters else lanes
        while lanes > _TRIAL_LANES:
            try:
                wider, tried = self._settled(axis, lanes)
                if tried.cost * tried.lanes < 1.3 * kernel.cost * kernel.lanes:  # little overlap
                    return wider
            except Unsupported:
                pass
            lanes //= 2
        return stage

    def _settled(self, axis: int | None, lanes: int) -> tuple[Stage, Kernel]:
        if axis is not None:
            lanes = min(lanes, 1 << self.shape[axis].bit_length() - 1)
        for _ in range(12):
            try:
                return self._written(axis, kernel := Kernel(lanes, settings().ct)), kernel
            except Widened:
                continue
        raise Unsupported

    def _written(self, axis: int | None, kernel: Kernel) -> Stage:
        shape, last = self.shape, len(self.shape) - 1
        looped = list(range(len(shape)))
        unrolled = axis not in (None, last) and shape[last] <= _UNROLLED and not self.lazy.loops
        if unrolled:
            looped.pop()
        if axis and self.lazy.loops and self.lazy.weight * shape[axis] > _CACHED_BYTES:
            looped.sort(key=lambda each: each != axis)  # so that a strip stays in the cache
        place, loops = [Index()] * len(shape), [kernel.top]
        for each in looped:
            start, stop = ("0", kernel.size(shape[each])) if loops[1:] else ("%start", "%stop")
            step = kernel.lanes if each == axis else 1
            loops.append(kernel.open(loops[-1], start, stop, step, -(-shape[each] // step)))
            counter = loops[-1].counter
            place[each] = kernel.clamped(counter, shape[each]) if each == axis else Index(counter)
        places = [tuple(place)]
        if unrolled:
            places = [(*place[:-1], Index("", n)) for n in range(shape[last])]
        items = [self.lazy.at(kernel, each) for each in places]
        layout = _layout_for(self.lazy.shape, items)
        strides = strides_of(shape, layout.dtype.itemsize)
        for where, item in zip(places, items):
            pointer, step = kernel.address(self.slot, map(kernel.times, where, strides))
            kernel.store(loops[-1], kernel.cast(item, layout.type), pointer, step)
        for loop in loops[:0:-1]:
            kernel.close(loop)
        length, unit = (shape[looped[0]], int(loops[1].step)) if looped else (1, 1)
        cost = kernel.cost * max(1, kernel.lanes * kernel.widest // 512)
        cost += self.lazy.size * layout.dtype.itemsize // 4
        if cost * unit > _LONGEST_STEP * length:
            raise Unsupported
        text, sizes = kernel.text(), array.array("q", kernel.sizes).tobytes()
        return Stage(text, sizes, self.slot, layout, length, unit, cost)


def _layout_for(shape: Shape, items: list[Number]) -> Layout:
    low, high = min([each.low for each in items]), max([each.high for each in items])
    types = {each.type for each in items}
    if any(one.is_character != other.is_character for one, other in itertools.pairwise(items)):
        raise Unsupported
    dtype: np.dtype[Any]
    if items[0].is_character:
        dtype = np.dtype(np.uint8 if high < 256 else np.uint32)
    elif DOUBLE in types or types == {BIT}:
        dtype = np.dtype(float if DOUBLE in types else bool)
    else:
        dtype = int_type(int(low), int(high))
    return Layout(shape, strides_of(shape, dtype.itemsize), dtype, low, high)
