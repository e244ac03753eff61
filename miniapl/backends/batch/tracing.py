"""Straight-line scalar code, reduced to a list of kernels.

A fold or a power calls one function many times on few lanes, where interpreting it would cost
more than its work. So it is first called on stand-ins that have no data. If it only ever hands
them to kernels that go item by item, the list of those kernels can take its place.
"""

from __future__ import annotations

from collections.abc import Callable

from miniapl.backends.batch.batches import Batch, Dense, Lifted, is_scalar
from miniapl.backends.batch.budget import Decline
from miniapl.backends.batch.calls import apply
from miniapl.backends.batch.lanes import Lanes
from miniapl.values.arrays import Array, constant
from miniapl.values.functions import Function

Kernel = Callable[..., Array]


class Trace:
    """Each step fills a slot. Slots 0 and 1 are the arguments, and some others are constants."""

    def __init__(self, nothing: Array) -> None:
        self.slots = [nothing, nothing]
        self.steps: list[tuple[int, Kernel, list[int]]] = []
        self.last = 0

    def slot_of(self, value: Lifted) -> int:
        if isinstance(value, _StandIn):
            return value.slot
        self.slots.append(scalars(value))
        return len(self.slots) - 1

    def run(self, a: Array, w: Array) -> Array:
        slots = self.slots
        slots[0], slots[1] = a, w
        for slot, kernel, inputs in self.steps:
            slots[slot] = kernel(*[slots[each] for each in inputs])
        return slots[self.last]


class _StandIn(Dense):
    def __init__(self, trace: Trace, slot: int, count: int) -> None:
        self.trace = trace
        self.slot = slot
        self.shape = ()
        self.count = count

    @property
    def size(self) -> int:
        return self.count

    @property
    def array(self) -> Array:  # type: ignore[override]
        raise Decline


def scalars(value: Lifted) -> Array:
    """A scalar for each lane, as a kernel takes it."""
    if isinstance(value, Dense):
        return value.array
    assert not isinstance(value, Batch)
    return constant(value)


def pointwise(kernel: Kernel, *arguments: Lifted) -> Dense:
    """Run a kernel on scalars, of which some are batches; or, on a stand-in, note it down."""
    for each in arguments:
        if isinstance(each, _StandIn):
            trace = each.trace
            inputs = [trace.slot_of(argument) for argument in arguments]
            slot = trace.slot_of(0)
            trace.steps.append((slot, kernel, inputs))
            return _StandIn(trace, slot, each.count)
    return Dense(kernel(*[scalars(each) for each in arguments]))


def traced(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Trace | None:
    """The function as a trace, for batches of scalars. A plain left argument becomes part of it."""
    if not (isinstance(w, Dense) and is_scalar(w)) or (isinstance(a, Batch) and not is_scalar(a)):
        return None
    trace, was_tracing = Trace(constant(0)), lanes.calls.tracing
    left = _StandIn(trace, 0, lanes.count) if isinstance(a, Batch) else a
    lanes.calls.tracing = True
    try:
        found = apply(lanes, function, left, _StandIn(trace, 1, lanes.count))
    except Decline:
        return None
    finally:
        lanes.calls.tracing = was_tracing
    if not isinstance(found, _StandIn):
        return None
    trace.last = found.slot
    return trace
