"""Calls of dfns, and of a dfn by itself.

If each branch of a recursive dfn made its own call, the lanes would be split again at every level
and soon be too few to batch. So the calls from all the branches of one level are joined into the
batch for the next. The levels are then finished from the deepest back.

`∇¨` needs nothing special: ¨ makes a lane of every item, so a search runs breadth first. Where a
level grows too large, each half of it is taken to the bottom in turn.
"""

from __future__ import annotations

import numpy as np

from miniapl.backends.batch.batches import Dense, Lifted, Loose, cut, size_of
from miniapl.backends.batch.budget import CHUNK, DEEPEST, MOST, MOST_HELD, TooLarge, few
from miniapl.backends.batch.calls import one_by_one, rule
from miniapl.backends.batch.closures import stands_alone
from miniapl.backends.batch.interpreter import Exit, Frame
from miniapl.backends.batch.joining import join
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.tracing import scalars
from miniapl.compiler import ir
from miniapl.compiler.defined import Dfn
from miniapl.runtime.context import poll, settings
from miniapl.values.arrays import Array, Value

_LEVEL_COST = 256  # in lanes: what a level costs however few it has
_CLOSED_LEVEL_COST = 64  # the same for an inner dfn, which has to be copied to run for one lane


@rule(monadic="dfn", dyadic="dfn")
def _call(lanes: Lanes, dfn: Dfn, a: Lifted | None, w: Lifted) -> Lifted:
    calls = lanes.calls
    if calls.depth >= DEEPEST or (calls.depth and lanes.count < few()):
        return one_by_one(lanes, dfn, a, w)
    if isinstance(w, Loose) and stands_alone(dfn):
        return one_by_one(lanes, dfn, a, w)
    if calls.depth and size_of(w, lanes.count) > CHUNK and lanes.count > 1:
        return _in_halves(lanes, dfn, a, w)
    calls.depth += 1
    calls.made += lanes.count
    callers, held = settings().copy(), calls.held
    try:
        frame = _frame(lanes, dfn, a, w)
        return _by_levels(frame, lanes) if _own_calls(frame) else frame.finish()
    finally:
        settings().take(callers)
        calls.depth -= 1
        calls.held = held


def _frame(lanes: Lanes, dfn: Dfn, a: Lifted | None, w: Lifted) -> Frame:
    """A loop would keep the unfinished calls of only one lane, so their total is watched."""
    if lanes.calls.held > MOST_HELD:
        raise TooLarge(2 * MOST)  # which asks for an eighth of the lanes
    poll()
    frame = Frame(lanes, dfn, a, w)
    frame.start(lanes)
    return frame


def _by_levels(frame: Frame, outer: Lanes) -> Lifted:
    dfn = frame.dfn
    waiting: list[tuple[Frame, list[tuple[Exit, ir.Call]]]] = []
    numbers = None if stands_alone(dfn) else outer.hold(Dense(Array(np.arange(outer.count))))
    held = outer.calls.held
    while calls := _own_calls(frame):
        w = join([(frame.at(at, call.right), at.lanes.count) for at, call in calls])
        lefts = [(frame.at(at, call.left), at.lanes.count) for at, call in calls if call.left]
        a = join(lefts) if lefts else None
        lanes = _joined(outer, numbers, [at.lanes for at, _ in calls])
        if len(frame.exits) > 1 or frame.exits[0].expression is not calls[0][1]:  # not a tail call
            waiting.append((frame, calls))
            held = outer.calls.held + 3 * max(lanes.count, _LEVEL_COST)  # and where each lane went
        outer.calls.held = held
        if not few(_LEVEL_COST if numbers is None else _CLOSED_LEVEL_COST) <= lanes.count <= CHUNK:
            found = (_in_halves if lanes.count > CHUNK else one_by_one)(lanes, dfn, a, w)
            break
        frame = _frame(lanes, dfn, a, w)
    else:
        found = frame.finish()
    while waiting:
        frame, calls = waiting.pop()
        start = 0
        for at, call in calls:
            frame.known[call] = cut(found, start, start + at.lanes.count)
            start += at.lanes.count
        found = frame.finish()
    return found


def _joined(outer: Lanes, numbers: Value | None, callers: list[Lanes]) -> Lanes:
    """The lanes of the next level. `numbers` tells an inner dfn which outer lane each is for."""
    if numbers is None:
        return outer.fresh(sum([lanes.count for lanes in callers]))
    return outer.chosen(np.concatenate([scalars(lanes.read(numbers)).data for lanes in callers]))


def _in_halves(lanes: Lanes, dfn: Dfn, a: Lifted | None, w: Lifted) -> Lifted:
    runs, alone = [], stands_alone(dfn)
    for start, stop in (0, lanes.count // 2), (lanes.count // 2, lanes.count):
        left = None if a is None else cut(a, start, stop)
        half = lanes.fresh(stop - start) if alone else lanes.chosen(np.arange(start, stop))
        runs.append((_call(half, dfn, left, cut(w, start, stop)), half.count))
    return join(runs)


def _own_calls(frame: Frame) -> list[tuple[Exit, ir.Call]]:
    """The calls of the dfn that its exits are waiting for."""
    return [(way_out, call) for way_out in frame.exits for call in way_out.calls]
