"""Tables, stored as tables are: a column with gaps, and a matrix of unlike columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.values.arrays import (
    NULL,
    Array,
    Data,
    Shape,
    as_array,
    from_data,
    is_decimal,
    like,
    objects,
)
from miniapl.values.packed import Packed, PackedGrid, Unboxed

FEWEST_TABULAR = 64  # items of a column; fewer are simply boxed


class Tabular(Unboxed):
    """What the two classes share."""

    __slots__ = ("is_boxed",)

    def __init__(self, shape: Shape, depth: int) -> None:
        super().__init__(shape, depth)
        self.is_boxed = False

    def _boxed(self) -> Data:
        reserve(self.shape, BOXED_BYTES // 8)
        data, self.is_boxed = self._objects(), True
        return data

    def _objects(self) -> Data:
        raise NotImplementedError


class Gapped(Tabular):
    """`values`, but ⎕NULL where `missing`, which is true of some items and not of all.

    `values` is a simple array of reals, or packed texts. What it holds in a gap means nothing.
    """

    __slots__ = ("missing", "values")

    def __init__(self, values: Array, missing: Data) -> None:
        super().__init__(values.shape, values.depth)
        self.values = values
        self.missing = missing

    def _objects(self) -> Data:
        data = self.values.data.astype(object)
        data[self.missing] = NULL
        return data


class Columns(Tabular):
    """A matrix of these vectors, side by side. They are not empty, and one is of kind `O`."""

    __slots__ = ("columns",)

    def __init__(self, columns: Sequence[Array]) -> None:
        depth = max([column.depth for column in columns])
        super().__init__((columns[0].shape[0], len(columns)), depth)
        self.columns = tuple(columns)

    def _objects(self) -> Data:
        return np.stack([objects(column) for column in self.columns], 1)


def with_gaps(values: Array, missing: Data) -> Array:
    """An array of rank 1 or more, with ⎕NULL in place of the items that are missing."""
    if not missing.any():
        return values
    if missing.all():
        return Array(np.full(values.shape, NULL, object))
    is_column = values.kind in "bif" or (type(values) is Packed and values.flat.kind == "u")
    if is_column and missing.size >= FEWEST_TABULAR:
        return Gapped(values, missing)
    return as_array(from_data(np.where(missing, np.array(NULL, object), objects(values))))


def without_gaps(array: Array) -> tuple[Array, Data]:
    """The array with some other item in place of each ⎕NULL, and where those were."""
    if isinstance(array, Gapped):
        return array.values, array.missing
    missing = nulls_in(array)
    if not missing.any():
        return array, missing
    if missing.all():
        return Array(np.zeros(array.shape, np.int8)), missing
    sources = np.where(missing.ravel(), missing.argmin(), np.arange(missing.size))
    return as_array(from_data(array.data.take(sources).reshape(array.shape))), missing


def nulls_in(array: Array) -> Data:
    """Which items are ⎕NULL."""
    if isinstance(array, Gapped):
        return array.missing
    if isinstance(array, Columns):
        return np.stack([nulls_in(column) for column in array.columns], 1)
    if array.kind != "O" or isinstance(array, Packed | PackedGrid):
        return np.zeros(array.shape, bool)
    return np.asarray(array.data == np.array(NULL, object), bool)


def columns_in(matrix: Array) -> list[Array]:
    if isinstance(matrix, Columns):
        return list(matrix.columns)
    reserve(matrix.shape[1:], BOXED_BYTES)
    return [as_array(like(matrix, np.ascontiguousarray(column))) for column in matrix.data.T]


def side_by_side(columns: Sequence[Array]) -> Array:
    """The matrix that has these columns, of which there are some, and none is empty."""
    kinds = {column.kind for column in columns}
    is_mixed = any(column.kind == "O" and not is_decimal(column) for column in columns)
    if is_mixed and columns[0].size >= FEWEST_TABULAR:
        return Columns(columns)
    reserve((columns[0].size, len(columns)))
    if kinds <= set("bifc"):
        return Array(np.stack([column.data for column in columns], 1))
    return as_array(from_data(np.stack([objects(column) for column in columns], 1)))
