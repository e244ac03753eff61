"""Running an item-by-item kernel on one block of a large array at a time.

A kernel that makes several passes then finds its temporaries in the cache.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from miniapl.values.arrays import Array, Data, Shape

BLOCK = 1 << 15  # items at a time, so that temporaries stay in the cache

Flat = Callable[..., Array]

# Until glibc has freed one large block, it gives the memory of temporaries back to the system and
# faults it in again, which can double the time of a kernel. These pages are never touched.
np.empty(16 << 20, np.uint8)


def blockwise(kernel: Flat, *arrays: Array) -> Array:
    """`kernel(*arrays)`, in blocks if the result is large."""
    most = 1
    for array in arrays:
        most *= array.data.size
    if most > 2 * BLOCK:
        spread = np.broadcast(*[array.data for array in arrays])
        if spread.size > 2 * BLOCK:
            return in_blocks(kernel, arrays, spread.shape, BLOCK)
    return kernel(*arrays)


def in_blocks(kernel: Flat, arrays: Sequence[Array], shape: Shape, block: int) -> Array:
    """`kernel(*arrays)`, whose result has this shape, on about `block` items at a time."""
    whole: Data | None = None
    ranges = []
    for place in _places(shape, block):
        part = kernel(*[_part(array, place, shape) for array in arrays])
        dtype = part.data.dtype
        if whole is None:
            whole = np.empty(shape, dtype)
        elif whole.dtype != dtype and not np.can_cast(dtype, whole.dtype):
            with np.errstate(invalid="ignore"):  # the items still to be written are junk
                whole = whole.astype(np.result_type(dtype, whole.dtype))
        whole[place] = part.data
        ranges.append(part.bounds)
    assert whole is not None
    known = [bounds for bounds in ranges if bounds]
    if len(known) < len(ranges):
        return Array(whole)
    return Array(whole, (min([low for low, _ in known]), max([high for _, high in known])))


def _places(shape: Shape, block: int) -> Iterator[tuple[slice, ...]]:
    """Indices of the leading axes that cut an array into blocks."""
    axis = 0
    while (cell := math.prod(shape[axis + 1 :])) > block:
        axis += 1
    steps = [1] * axis + [block // cell]
    cuts = [
        [slice(start, start + step) for start in range(0, length, step)]
        for length, step in zip(shape, steps, strict=False)
    ]
    return itertools.product(*cuts)


def _part(array: Array, place: tuple[slice, ...], shape: Shape) -> Array:
    if not array.shape:
        return array
    if array.shape != shape:  # axes that are missing, or of length 1, are broadcast
        own = zip(place[len(shape) - len(array.shape) :], array.shape, strict=False)
        place = tuple([cut if length > 1 else slice(None) for cut, length in own])
    return Array(array.data[place], array.bounds)
