"""Where batching starts: `run`, and a driver that makes lanes of each operator's arguments.

A driver gives the operator's whole result, or None if the arguments are not worth a batch.
"""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.backends.batch.batches import Batch, Dense, Groups, Lifted, Listed, Loose, cut, taken
from miniapl.backends.batch.budget import (
    CHUNK,
    LEAST_ITEMS,
    WIDEST,
    WORTH_SEARCHING,
    Decline,
    TooLarge,
    few,
)
from miniapl.backends.batch.calls import apply, equal_keys, one_by_one
from miniapl.backends.batch.chunks import in_chunks, mapped, over_frame, width_of
from miniapl.backends.batch.joining import join, merge
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import (
    as_cells,
    as_items,
    cells_of,
    disclosed,
    enclosed,
    items_of,
    tight,
)
from miniapl.backends.batch.purity import Purity, may_never_end, purity
from miniapl.backends.batch.rules.folding import fold, fold_terms
from miniapl.backends.batch.rules.mapping import regrouped
from miniapl.backends.batch.rules.prefixing import fronts
from miniapl.backends.batch.tracing import traced
from miniapl.backends.batch.watching import LoopWon, Watch
from miniapl.errors import TRAPPABLE
from miniapl.operators.each import Each
from miniapl.operators.key import Key, grouped, positions
from miniapl.operators.operands import is_flat, scalar_form
from miniapl.operators.product import Inner, Outer, as_matrices, inner_length
from miniapl.operators.rank import Rank, frame_of
from miniapl.operators.reduce import Reduce, window_size, windows
from miniapl.operators.scan import Scan
from miniapl.operators.stencil import Stencil, window_view
from miniapl.primitives.layout import to_last
from miniapl.primitives.search.index_of import classify
from miniapl.runtime.arguments import agreed_shape
from miniapl.runtime.context import session, settings
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.values.arrays import (
    Array,
    Data,
    Value,
    as_array,
    enclose,
    first,
    item,
    like,
    shape_of,
    tight_bounds,
)
from miniapl.values.functions import Derived, Function
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed

# A function's rules are tried in order of import: those that are imported above, and then these.
for _family in [
    "pervasive",
    "structural",
    "indexing",
    "segments",
    "searching",
    "matrices",
    "lists",
    "routing",
    "mapping",
    "folding",
    "grouping",
    "prefixing",
    "recursion",
]:
    importlib.import_module(f"miniapl.backends.batch.rules.{_family}")

_TABLE_SAVES = 4  # items for each entry of a table, at the least


def run(derived: Derived, a: Value | None, w: Value) -> Value | None:
    """The operator's result, or None if its own loop has to find it."""
    verdict = purity(derived)
    if verdict is Purity.IMPURE:
        return None
    state, callers = session(), settings().copy()
    before = state.poll, state.speculating
    try:
        state.speculating += 1
        if state.poll is None and may_never_end(derived):
            state.poll = Watch(derived, a, w).poll
        found = _DRIVERS[type(derived)](derived, a, w)
        state.shy = False
        if verdict is Purity.SHY and isinstance(derived, (Each, Outer)):
            derived.left.call(None if a is None else _last(a), _last(w))  # the last call decides
    except LoopWon as won:
        if before[0] is not None:
            raise  # the loop of a batch further out
        return won.found
    except (Decline, TooLarge, *TRAPPABLE):
        return None
    except KeyboardInterrupt:  # it may have come while a dfn was putting the settings back
        settings().take(callers)
        raise
    finally:
        state.poll, state.speculating = before
    return found


def _last(value: Value) -> Value:
    return item(value, value.size - 1) if isinstance(value, Array) else value


def _each(derived: Each, a: Value | None, w: Value) -> Value:
    shape = shape_of(w) if a is None else agreed_shape(shape_of(a), shape_of(w))
    count = math.prod(shape)

    def items(side: Value) -> Lifted:
        return items_of(side) if isinstance(side, Array) and side.size == count else first(side)

    f, left, right = derived.left, None if a is None else items(a), items(w)
    if 1 < count < few(LEAST_ITEMS):
        return as_items(_search(f, left, tight(right), count), shape)
    found = None if isinstance(left, Batch) else _by_table(f, left, right)
    return as_items(mapped(f, left, right, count) if found is None else found, shape)


def _search(f: Function, a: Lifted | None, w: Lifted, count: int) -> Lifted:
    """A few items for a dfn that branches. If it did not grow, that must count as a failure."""
    if isinstance(w, Loose):
        raise Decline
    lanes = Lanes(count)
    found = apply(lanes, f, a, w)
    if lanes.calls.made < WORTH_SEARCHING:
        raise Decline
    return found


def _by_table(f: Function, a: Value | None, w: Lifted) -> Lifted | None:
    """Where many items share a small range, work out each one that occurs just once."""
    if not isinstance(w, Dense) or w.array.kind not in "iu" or w.count < _TABLE_SAVES * few():
        return None
    low, high = tight_bounds(w.array)
    if (high - low + 1) * _TABLE_SAVES > w.count or traced(Lanes(w.count), f, a, w):
        return None  # straight-line arithmetic is quicker than looking anything up
    places = np.subtract(w.array.data, low, dtype=np.intp)
    occurs = np.zeros(high - low + 1, bool)
    occurs[places] = True
    distinct = w.holding((np.flatnonzero(occurs) + low).astype(w.array.data.dtype))
    results = tight(mapped(f, a, distinct, distinct.count))
    table = taken(results, np.cumsum(occurs) - 1)
    return in_chunks(w.count, 1, 1, lambda _, start, stop: taken(table, places[start:stop]))


def _rank(derived: Rank, a: Value | None, w: Value) -> Value | None:
    left_rank, right_rank = derived.ranks(a, w)
    frame = frame_of(w, right_rank) or (() if a is None else frame_of(a, left_rank))
    if math.prod(frame) < few() or 0 in shape_of(w) or (a is not None and 0 in shape_of(a)):
        return None

    def cells(side: Value, rank: int) -> Lifted:
        return cells_of(as_array(side), rank) if frame_of(side, rank) else side

    left = None if a is None else cells(a, left_rank)
    return as_cells(mapped(derived.left, left, cells(w, right_rank), math.prod(frame)), frame)


def _outer(derived: Outer, a: Value, w: Value) -> Value:
    lefts, rights = (tight(items_of(as_array(side))) for side in (a, w))
    down, across = as_array(a).size, as_array(w).size

    def work(lanes: Lanes, start: int, stop: int) -> Lifted:
        x = _rearranged(cut(lefts, start, stop), lambda data: np.repeat(data, across, -1))
        y = _rearranged(rights, lambda data: np.tile(data, stop - start))
        return apply(lanes, derived.left, x, y)

    found = in_chunks(down, across, width_of(lefts, rights), work)
    return as_items(found, shape_of(a) + shape_of(w))


def _rearranged(value: Lifted, move: Callable[[Data], Data]) -> Lifted:
    """The lanes, moved as `move` moves the last axis of an array."""
    if isinstance(value, Dense):
        return value.holding(move(value.array.data))
    return value.take(move(np.arange(value.count))) if isinstance(value, Batch) else value


def _inner(derived: Inner, a: Value, w: Value) -> Value | None:
    f, g = derived.left, derived.right
    length = inner_length(shape_of(a), shape_of(w))
    rows, columns = as_matrices(a, w, length)
    down, across = rows.shape[0], columns.shape[1]
    if not is_flat(rows) or not is_flat(columns):
        return None
    if down * across < few() and not scalar_form(f, 2):
        return None

    def terms(start: int, stop: int, run: slice) -> Lifted:
        """The results of g, ordered by position along the shared axis and then by lane."""
        x, y = np.broadcast_arrays(rows.data[start:stop, run].T[..., None], columns.data[run, None])
        left, right = Array(x.reshape(-1), rows.bounds), Array(y.reshape(-1), columns.bounds)
        return mapped(g, Dense(left), Dense(right), x.size)

    def reduce(lanes: Lanes, start: int, stop: int) -> Lifted:
        """A scalar primitive has to see all its terms, to add them in its own order."""
        table = regrouped(terms(start, stop, slice(None)), (length,), lanes.count)
        return disclosed(tight(apply(lanes, OPERATORS["/"].derive(f), None, table)))

    def fold_blocks(lanes: Lanes, start: int, stop: int) -> Lifted:
        step = min(max(1, CHUNK // lanes.count), WIDEST)
        total: Lifted | None = None
        for end in range(length, 0, -step):
            size = min(step, end)
            block = regrouped(terms(start, stop, slice(end - size, end)), (size,), lanes.count)
            total = fold(lanes, f, block, total)
        assert total is not None
        return total

    width, work = (length, reduce) if scalar_form(f, 2) else (1, fold_blocks)
    return as_items(in_chunks(down, across, width, work), shape_of(a)[:-1] + shape_of(w)[1:])


def _stencil(derived: Stencil, _: None, w: Array) -> Value | None:
    if 0 in w.shape:
        return None
    spans = derived.spans(w)
    frame = tuple([span.windows for span in spans])
    paddings = [span.padding().astype(int_type(-span.size, span.size)) for span in spans]

    def work(lanes: Lanes, cells: Lifted, start: int, stop: int) -> Lifted:
        grid = np.empty((len(spans), stop - start, *frame[1:]), np.result_type(*paddings))
        for axis, padding in enumerate([paddings[0][start:stop], *paddings[1:]]):
            to_last(grid[axis], axis)[...] = padding
        left = Dense(Array(grid.reshape(len(spans), -1)))
        return apply(lanes, derived.left, left, cells)

    return as_cells(over_frame(window_view(w, spans), frame, work), frame)


def _reduce(derived: Reduce, a: Value | None, w: Value) -> Value | None:
    f = derived.left
    if not isinstance(w, Array) or not w.shape or not isinstance(f, Function) or scalar_form(f, 2):
        return None
    axis = derived.axis(len(w.shape))
    if a is None and len(w.shape) == 1:
        return _prefixed(f, w)
    if a is None:
        view = Array(np.moveaxis(w.data, axis, -1), w.bounds, None, w.depth)
    elif isinstance(w, Packed):
        return _reduce_packed(f, window_size(a, w.size), w)
    else:
        view = windows(w, axis, window_size(a, w.shape[axis]))

    def work(lanes: Lanes, rows: Lifted, *_: int) -> Lifted:
        rows = tight(rows)
        if isinstance(rows, Batch) and rows.shape is None:
            raise Decline
        return fold(lanes, f, rows)

    return as_items(over_frame(view, view.shape[:-1], work), view.shape[:-1])


def _prefixed(f: Function, w: Array) -> Value | None:
    """One vector cannot be folded in a batch, unless the steps do not depend on each other."""
    count, terms = w.size - 1, items_of(w)
    last = terms.cut(count, count + 1).values()[0]
    if count < 2 or len(shape_of(last)) > 1:
        return None

    def work(lanes: Lanes, start: int, stop: int) -> Lifted:
        return fronts(lanes, f, tight(terms.cut(start, stop)))

    pieces = as_items(in_chunks(count, 1, width_of(None, terms), work), (count,))
    front = first(OPERATORS["/"].derive(FUNCTIONS[","]).monad(pieces))
    return None if 0 in shape_of(front) else enclose(FUNCTIONS[","].dyad(front, last))


def _reduce_packed(f: Function, size: int, w: Packed) -> Value:
    vectors, count = items_of(w), w.size + 1 - abs(size)

    def work(lanes: Lanes, start: int, stop: int) -> Lifted:
        terms = [vectors.cut(start + shift, stop + shift) for shift in range(abs(size))]
        return fold_terms(lanes, f, terms if size > 0 else terms[::-1])

    return as_items(in_chunks(count, 1, 1 + abs(size) * vectors.size // w.size, work), (count,))


def _scan(derived: Scan, _: None, w: Array) -> Value | None:
    """Every prefix is a lane. Each step takes the unfinished ones an item further left."""
    f, axis = derived.left, derived.axis(len(w.shape))
    if not is_flat(w) or not isinstance(f, Function):
        return None
    data = np.moveaxis(w.data, axis, 0)
    terms, across = Dense(Array(data.reshape(-1), w.bounds)), w.size // len(data)
    totals: Lifted = terms
    runs = [(cut(totals, 0, across), across)]
    for count in range(w.size - across, 0, -across):
        totals = mapped(f, terms.cut(0, count), cut(totals, across, across + count), count)
        runs.append((taken(totals, np.arange(across)), across))
    found = as_array(as_items(join(runs), data.shape))
    return like(found, np.moveaxis(found.data, 0, axis))


def _key(derived: Key, a: Array | None, w: Array) -> Value | None:
    keys, values = (w, positions(w.shape[0])) if a is None else (a, w)
    if 0 in keys.shape or not (is_flat(values) or isinstance(values, Packed)):
        return None
    group_of, firsts = classify(keys)
    count, f = len(firsts), derived.left
    if isinstance(keys, Packed):
        distinct: Lifted = enclosed(items_of(keys).take(firsts))
    else:
        distinct = cells_of(as_array(like(keys, keys.data[firsts])), len(keys.shape) - 1)
    if len(values.shape) > 1 or values.kind == "c":
        return as_cells(_groups_of_cells(f, distinct, values, group_of, count), (count,))
    if isinstance(values, Packed):
        places = Groups(Array(np.arange(values.size), (0, values.size)), group_of, count)
        groups: Batch = Listed(places, items_of(values))
    else:
        groups = Groups(values, group_of, count)
    try:
        found = apply(Lanes(count), f, distinct, groups)
    except TooLarge:
        found = mapped(f, distinct, groups, count)
    return as_cells(found, (count,))


def _groups_of_cells(
    f: Function, keys: Lifted, values: Array, group_of: Data, count: int
) -> Lifted:
    """Groups with the same number of major cells make one batch."""
    order, offsets = grouped(group_of, count)
    alike, rest = equal_keys(np.diff(offsets))
    shares = []
    for chosen in alike:
        steps = np.arange(offsets[chosen[0] + 1] - offsets[chosen[0]])
        data = values.data[order[offsets[chosen, None] + steps]]
        cells = cells_of(Array(data, values.bounds), len(values.shape))
        shares.append((mapped(f, taken(keys, chosen), cells, len(chosen)), chosen))
    if len(rest):
        groups = [like(values, values.data[order[offsets[n] : offsets[n + 1]]]) for n in rest]
        shares.append((one_by_one(Lanes(len(rest)), f, taken(keys, rest), Loose(groups)), rest))
    return merge(count, shares)


_DRIVERS: dict[type, Callable[[Any, Any, Any], Value | None]] = {
    Each: _each,
    Outer: _outer,
    Inner: _inner,
    Rank: _rank,
    Key: _key,
    Stencil: _stencil,
    Reduce: _reduce,
    Scan: _scan,
}
