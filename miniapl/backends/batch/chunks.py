"""Running many lanes a chunk at a time, so that a batch's temporaries stay in the cache."""

from __future__ import annotations

import math
from collections.abc import Callable

from miniapl.backends.batch.batches import Batch, Dense, Lifted, cut
from miniapl.backends.batch.budget import CHUNK, WIDEST, Decline, TooLarge, few
from miniapl.backends.batch.calls import apply, one_by_one
from miniapl.backends.batch.joining import join
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import cells_of, laid_out
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Shape, as_array, like
from miniapl.values.functions import Function


def in_chunks(
    rows: int, across: int, width: int, work: Callable[[Lanes, int, int], Lifted]
) -> Lifted:
    """Run `work` on runs of rows. A row is `across` lanes, each of about `width` items."""
    step = max(1, CHUNK // (across * max(1, width // 2)))  # wide lanes soon reduce to narrow ones
    runs: list[tuple[Lifted, int]] = []
    start = size = 0
    while start < rows:
        stop = rows if rows - start < 1.25 * step else start + step
        lanes = Lanes((stop - start) * across)
        try:
            found = work(lanes, start, stop)
        except TooLarge as excess:
            step = (stop - start) * 4 * CHUNK // excess.size
            if step * across < few():
                raise
            continue
        size += found.size if isinstance(found, Batch) else lanes.count * as_array(found).size
        reserve((size,), 2)
        runs.append((found, lanes.count))
        start = stop
    return join(runs)


def width_of(a: Lifted | None, w: Lifted) -> int:
    """About how many items the wider argument has in each lane."""
    width = max([1, *[side.size // side.count for side in (a, w) if isinstance(side, Batch)]])
    if width > WIDEST:
        raise Decline
    return width


def mapped(f: Function, a: Lifted | None, w: Lifted, count: int) -> Lifted:
    """The function's results for arguments that are already batches, or plain values."""

    def work(lanes: Lanes, start: int, stop: int) -> Lifted:
        left = None if a is None else laid_out(cut(a, start, stop))
        right = laid_out(cut(w, start, stop))
        try:
            return apply(lanes, f, left, right)
        except Decline:
            if not start:
                raise
        return one_by_one(lanes, f, left, right)  # rather than lose the chunks that are done

    return in_chunks(count, 1, width_of(a, w), work)


def over_frame(
    view: Array, frame: Shape, work: Callable[[Lanes, Lifted, int, int], Lifted]
) -> Lifted:
    """Run `work` on the cells of a view, which would be too large to copy all at once."""
    cell = view.shape[len(frame) :]
    if math.prod(cell) > WIDEST or math.prod(frame) < few():
        raise Decline

    def on_rows(lanes: Lanes, start: int, stop: int) -> Lifted:
        data = view.data[start:stop]
        if view.kind == "O":
            return work(lanes, cells_of(as_array(like(view, data)), len(cell)), start, stop)
        data = data.transpose(*range(len(frame), data.ndim), *range(len(frame)))
        cells = Dense(Array(data.reshape(*cell, lanes.count), view.bounds))
        return work(lanes, laid_out(cells), start, stop)

    return in_chunks(frame[0], math.prod(frame[1:]), math.prod(cell), on_rows)
