"""Searching among numbers that are equal within ⎕CT.

Numbers are sorted and cut into clusters wherever two neighbours differ. Usually all the members of
a cluster equal one another, and then its number is an exact key. But tolerant equality is not
transitive: a cluster can be a chain whose ends differ, and then equal keys only mark candidates.
Integers, and floats that are whole numbers or binary fractions, need no sorting.
"""

from __future__ import annotations

import itertools

import numpy as np

from miniapl.kernels.lookup import find_keys, first_equal, row_keys
from miniapl.kernels.sorting import fixed_point
from miniapl.primitives.scalar.comparison import equal_data
from miniapl.values.arrays import Data
from miniapl.values.decimals import exact as exact_value
from miniapl.values.numbers import Number, tolerantly_equal

_ROUNDING = 2.0**-50


def number_keys(numbers: Data, tolerance: float) -> tuple[Data, bool]:
    """An integer for each number, the same for equal numbers; and whether only for those."""
    if numbers.dtype.kind == "c":
        return _complex_keys(numbers, tolerance)
    if numbers.dtype.kind == "b":
        return numbers.view(np.int8), True
    if numbers.dtype.kind == "i" and (
        numbers.itemsize < 8 or tolerance * max(-int(numbers.min()), int(numbers.max())) < 0.5
    ):
        return numbers, True
    if fixed := fixed_point(numbers):
        return fixed[0], True
    keys = _bits(numbers)
    if not tolerance:
        return keys, True
    ordered = np.sort(keys)  # by sign and then magnitude, which keeps neighbours together
    steps = ordered[1:] - ordered[:-1]
    if not np.count_nonzero((steps > 0) & (steps <= int(tolerance * 2**54) + 1)):
        return keys, True
    distinct = ordered[np.append(True, steps != 0)]
    values = distinct.view(np.float64)
    breaks = ~equal_data(values[:-1], values[1:])
    opens, closes = np.append(True, breaks), np.append(breaks, True)
    exact = bool(equal_data(values[opens], values[closes]).all())
    return opens.cumsum().take(find_keys(distinct, keys)), exact


def decimal_keys(numbers: list[Number], tolerance: float) -> tuple[Data, bool]:
    """The same for a list of different numbers, of which some are decimal floats."""
    if any(isinstance(each, complex) for each in numbers):
        return number_keys(np.array(numbers, complex), tolerance)[0], False
    ordered = sorted(numbers, key=lambda each: exact_value(each.real))
    clusters = [[ordered[0]]]
    for before, each in itertools.pairwise(ordered):
        if not tolerantly_equal(before, each, tolerance):
            clusters.append([])
        clusters[-1].append(each)
    key_of = {each: key for key, cluster in enumerate(clusters) for each in cluster}
    is_exact = all(tolerantly_equal(each[0], each[-1], tolerance) for each in clusters)
    return np.array([key_of[each] for each in numbers]), is_exact


def _bits(reals: Data) -> Data:
    """Adding zero turns a negative zero into the ordinary one."""
    return np.add(reals, 0.0, dtype=np.float64).view(np.int64)


def _complex_keys(numbers: Data, tolerance: float) -> tuple[Data, bool]:
    keys = first_equal(row_keys(np.column_stack([_bits(numbers.real), _bits(numbers.imag)])))
    if not tolerance:
        return keys, True
    distinct = np.flatnonzero(keys == np.arange(len(keys)))
    points = numbers[distinct] / 4  # so that no magnitude or gap overflows
    magnitudes = np.abs(points)
    reach = magnitudes * (2 * tolerance + _ROUNDING)
    clusters = np.zeros(len(points), np.intp)
    for coordinate in (magnitudes, points.real, points.imag):
        order = np.lexsort((coordinate, clusters))
        breaks = (np.diff(clusters[order]) != 0) | (np.diff(coordinate[order]) > reach[order[1:]])
        clusters[order] = np.append(0, breaks.cumsum())
    return clusters[np.searchsorted(distinct, keys)], bool(breaks.all())
