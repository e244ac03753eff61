"""Reading many items from a table, and using a table in place of a costly function."""

from __future__ import annotations

import functools

import numpy as np

from miniapl.errors import APLError
from miniapl.kernels.blocks import BLOCK, Flat
from miniapl.kernels.natively import LARGE, natively
from miniapl.values.arrays import Array, Data, tight_bounds

_MANY = 4096  # items
_REUSED = 8  # times that each entry is read on average, from which a table pays


def looked_up(table: Data, places: Data, low: int = 0) -> Data:
    """The entries of a table that starts at `low`. A place beyond either end reads that end."""
    if places.size < LARGE:
        return _in_blocks(table, places, low)
    plain = functools.partial(_in_blocks, table, places, low)
    return natively("read", [table, places, low], places.size, plain)


def _in_blocks(table: Data, places: Data, low: int) -> Data:
    if places.size <= BLOCK:
        return table.take(np.subtract(places, low, dtype=np.intp) if low else places, mode="clip")
    if not table.flags.c_contiguous:  # or `take` would copy it for every block
        table = table.copy()
    found, flat = np.empty(places.size, table.dtype), places.ravel()
    for start in range(0, len(flat), BLOCK):
        block = flat[start : start + BLOCK]
        slots = np.subtract(block, low, dtype=np.intp) if low else block
        table.take(slots, out=found[start : start + BLOCK], mode="clip")
    return found.reshape(places.shape)


def tabulated(kernel: Flat) -> Flat:
    """The kernel, worked out once for each value when its one array is of a few integers."""

    @functools.wraps(kernel)
    def run(*arrays: Array) -> Array:
        array = arrays[-1] if arrays[-1].shape else arrays[0]
        has_two = arrays[0].shape and array is not arrays[0]
        if has_two or array.kind != "i" or array.data.size < _MANY:
            return kernel(*arrays)
        low, high = bounds = tight_bounds(array)
        if (high - low) * _REUSED > array.data.size:
            return kernel(*arrays)
        every = Array(np.arange(low, high + 1), bounds)
        try:
            table = kernel(*[every if each is array else each for each in arrays])
        except (APLError, FloatingPointError):  # perhaps for a value that the array lacks
            return kernel(*arrays)
        if table.kind == "c":
            return kernel(*arrays)
        return Array(looked_up(table.data, array.data, low), table.bounds)

    return run
