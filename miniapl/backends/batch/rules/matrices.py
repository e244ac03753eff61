"""The rule for ⌹, which solves the systems of all the lanes as one stack."""

from __future__ import annotations

import numpy as np

from miniapl.backends.batch.batches import Dense, Lifted, is_dense, kind_of, lane_shape
from miniapl.backends.batch.budget import check_size
from miniapl.backends.batch.calls import rule
from miniapl.backends.batch.lanes import Lanes
from miniapl.backends.batch.packing import lanewise
from miniapl.primitives.numeric.matrix import solve
from miniapl.runtime.context import in_decimal
from miniapl.values.arrays import Array, Data
from miniapl.values.functions import Function

_MOST_ITEMS = 1024  # of one matrix; past this, the cost of a call no longer matters


def _stack(value: Lifted, count: int) -> Data | None:
    """A matrix of floats for each lane. A scalar or vector is one column."""
    if not is_dense(value) or kind_of(value) not in "bif":
        return None
    *shape, lanes = (data := lanewise(value).data).shape
    rows, columns = (*shape, 1, 1)[:2]
    if len(shape) > 2 or rows * columns > _MOST_ITEMS:
        return None
    check_size(4 * rows * columns * count)
    matrices = np.moveaxis(data.reshape(rows, columns, lanes), -1, 0)
    return np.broadcast_to(matrices, (count, rows, columns)).astype(float)


@rule(monadic="⌹", dyadic="⌹")
def _solve_all(lanes: Lanes, function: Function, a: Lifted | None, w: Lifted) -> Lifted | None:
    if in_decimal() or (matrices := _stack(w, lanes.count)) is None:
        return None
    _, rows, columns = matrices.shape
    shape, sides, width = (lane_shape(w) or ())[::-1], None, rows
    if a is not None:
        if (sides := _stack(a, lanes.count)) is None or sides.shape[1] != rows:
            return None
        shape, width = shape[:-1] + (lane_shape(a) or ())[1:], sides.shape[2]
    if rows < columns or (rows > columns and width > columns):  # an error, or in need of Q
        return None
    solved = np.moveaxis(solve(matrices, sides), 0, -1)
    return Dense(Array(solved.reshape(*shape, lanes.count) + 0.0))  # adding 0 turns ¯0 into 0
