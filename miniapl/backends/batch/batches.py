"""A batch holds one value for each lane. A lane is one of the calls that a loop would make.

    Dense   simple arrays of one shape, as one array whose last axis is the lanes
    Ragged  simple vectors of any lengths, as the items of one `Packed`
    Nested  nested or mixed arrays of one shape, as a batch for each item
    Listed  nested vectors of any lengths, as places in a batch of their items
    Parted  arrays of several shapes or kinds, as a batch for each
    Loose   anything at all, as a list

A value that is the same in every lane stays an ordinary value.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from miniapl.backends.batch.budget import WIDEST, Decline, check_lengths, check_size
from miniapl.operators.key import grouped
from miniapl.values.arrays import Array, Data, Shape, Value, from_data, from_items, items, vector
from miniapl.values.packed import Packed, offsets_of


class Batch:
    count: int  # of lanes: never 0
    shape: Shape | None = None  # of each lane's value, if they are known to agree
    intricacy = 1  # the batches inside this one, each counted double for every level of nesting

    @property
    def size(self) -> int:
        """Roughly how many items all the lanes hold."""
        return self.count

    def take(self, lanes: Data) -> Batch:
        """The values of these lanes, which may repeat."""
        raise NotImplementedError

    def cut(self, start: int, stop: int) -> Batch:
        """The values of a run of lanes."""
        return self.take(np.arange(start, stop))

    def values(self) -> list[Value]:
        raise NotImplementedError


Lifted: TypeAlias = Value | Batch


class Dense(Batch):
    """The array is never empty: values without items would be the same in every lane."""

    shape: Shape

    def __init__(self, array: Array) -> None:
        if array.kind == "O":  # a kernel has given decimal floats
            raise Decline
        self.array = array
        self.shape = array.shape[:-1]
        self.count = array.shape[-1]

    @property
    def size(self) -> int:
        return self.array.size

    def holding(self, data: Data) -> Dense:
        """A batch of some of the same items."""
        return Dense(Array(data, self.array.bounds))

    def take(self, lanes: Data) -> Dense:
        data = self.array.data
        if not self.shape:
            return self.holding(data.take(lanes, mode="wrap"))  # which skips the range check
        check_size(math.prod(self.shape) * len(lanes))
        return self.holding(data.take(lanes, -1) if data.flags.c_contiguous else data[..., lanes])

    def cut(self, start: int, stop: int) -> Dense:
        return self.holding(self.array.data[..., start:stop])

    def lanes_first(self) -> Data:
        return np.ascontiguousarray(np.moveaxis(self.array.data, -1, 0))

    def values(self) -> list[Value]:
        if not self.shape:
            return items(self.array)
        if self.array.kind == "c":
            return [from_data(cell) for cell in self.lanes_first()]
        return [Array(cell, self.array.bounds) for cell in self.lanes_first()]


class Ragged(Batch):
    """None of the vectors is complex."""

    def __init__(self, array: Packed) -> None:
        if array.flat.kind == "O":
            raise Decline
        self.array = array
        self.count = array.shape[0]

    @staticmethod
    def of(flat: Array, lengths: Data) -> Ragged:
        return Ragged(Packed(flat, offsets_of(lengths)))

    @cached_property
    def lengths(self) -> Data:
        return self.array.lengths()

    @cached_property
    def has_empties(self) -> bool:
        return not self.lengths.all()

    @property
    def flat(self) -> Array:
        return self.array.flat

    @property
    def size(self) -> int:
        return self.flat.shape[0]

    @property
    def stored(self) -> Array:
        """All the items, in whatever order is at hand."""
        return self.flat

    def with_items(self, flat: Array) -> Ragged:
        """Vectors of the same lengths."""
        made = Ragged(Packed(flat, self.array.offsets))
        made.lengths = self.lengths
        return made

    def take(self, lanes: Data) -> Ragged:
        return spans(self.array, self.array.offsets.take(lanes), self.lengths.take(lanes))

    def cut(self, start: int, stop: int) -> Ragged:
        return Ragged(self.array.view(start, stop))

    def alike(self, lanes: Data, length: int) -> Lifted:
        """The values of lanes that all have this length."""
        if not length:
            return Array(self.flat.data[:0])
        return Dense(self.array.picked(self.array.offsets.take(lanes) + np.arange(length)[:, None]))

    def values(self) -> list[Value]:
        return items(self.array)


def spans(source: Packed, starts: Data, lengths: Data) -> Ragged:
    """Spans of the flat items, one for each lane."""
    check_size(int(lengths.sum()))
    return Ragged(source.spans(starts, lengths))


class Deferred(Ragged):
    """Vectors that are not put end to end until their `array` is read."""

    def __init__(self, source: Array, lengths: Data) -> None:
        self.source = source
        self.lengths = lengths
        self.count = len(lengths)

    @property
    def size(self) -> int:
        return int(self.lengths.sum())

    @property
    def stored(self) -> Array:
        return self.source


class Groups(Deferred):
    """The groups of ⌸. Counts and most reductions do not need them sorted."""

    def __init__(self, values: Array, group_of: Data, count: int) -> None:
        super().__init__(values, np.bincount(group_of, minlength=count))
        self.group_of = group_of

    @cached_property
    def array(self) -> Packed:  # type: ignore[override]
        order, offsets = grouped(self.group_of, self.count)
        return Packed(Array(self.source.data.take(order), self.source.bounds), offsets)

    def reduced(self, ufunc: np.ufunc, dtype: np.dtype[np.generic]) -> Data:
        """Each group reduced, from the left."""
        data = self.source.data.astype(dtype, copy=False)
        totals = np.zeros(self.count, dtype)
        if ufunc is not np.add:  # the others can start from any item of the group
            totals[self.group_of] = data
        ufunc.at(totals, self.group_of, data)
        return totals


class Views(Deferred):
    """Long spans of one vector."""

    def __init__(self, whole: Packed, firsts: Data, lengths: Data) -> None:
        super().__init__(whole.flat, lengths)
        self.whole = whole
        self.firsts = firsts  # the place of each span in the whole

    @cached_property
    def array(self) -> Packed:  # type: ignore[override]
        check_lengths(self.lengths)
        return self.whole.spans(self.firsts, self.lengths)


class Nested(Batch):
    """There is at least one item, and the arrays are not all numbers or all characters."""

    shape: Shape

    def __init__(self, shape: Shape, parts: list[Lifted], count: int) -> None:
        self.shape = shape
        self.parts = parts  # the items in ravel order, disclosed
        self.count = count
        self.intricacy = _enclosing(parts)

    @cached_property
    def size(self) -> int:
        return sum([size_of(part, self.count) for part in self.parts])

    def take(self, lanes: Data) -> Nested:
        check_size(len(self.parts) * len(lanes))
        return Nested(self.shape, [taken(part, lanes) for part in self.parts], len(lanes))

    def cut(self, start: int, stop: int) -> Nested:
        return Nested(self.shape, [cut(part, start, stop) for part in self.parts], stop - start)

    def values(self) -> list[Value]:
        columns = [values_of(part, self.count) for part in self.parts]
        if "O" in map(kind_of, self.parts):
            return [from_items(row, self.shape) for row in zip(*columns)]
        depth = 1 if all(map(is_scalar, self.parts)) else 2
        table = np.stack([np.fromiter(column, object, self.count) for column in columns], 1)
        table = table.reshape(self.count, *self.shape)
        return [Array(table[lane, ...], None, None, depth) for lane in range(self.count)]


class Listed(Batch):
    """No vector is empty."""

    def __init__(self, places: Ragged, pool: Batch) -> None:
        self.places = places  # of each vector's items, among the lanes of the pool
        self.pool = pool
        self.count = places.count
        self.intricacy = _enclosing([pool])

    @classmethod
    def in_order(cls, pool: Batch, lengths: Data) -> Listed:
        return cls(Ragged.of(Array(np.arange(pool.count), (0, pool.count)), lengths), pool)

    @property
    def size(self) -> int:
        return self.places.size

    def items(self) -> Batch:
        """The items of all the vectors, one to a lane."""
        return self.pool.take(self.places.flat.data)

    def take(self, lanes: Data) -> Listed:
        return Listed(self.places.take(lanes), self.pool)

    def values(self) -> list[Value]:
        pool, edges = self.items(), itertools.pairwise(self.places.array.offsets.tolist())
        if isinstance(pool, Ragged):
            return [pool.array.view(start, stop) for start, stop in edges]
        listed = pool.values()
        return [vector(listed[start:stop]) for start, stop in edges]


class Parted(Batch):
    def __init__(self, count: int, shares: Sequence[tuple[Lifted, Data]]) -> None:
        self.count = count
        self.shares = shares  # values, each with the lanes that it is for
        self.intricacy = max([getattr(value, "intricacy", 1) for value, _ in shares])
        # Found now, because shares can lie too deep inside each other for a property to recurse.
        self._size = sum([size_of(value, len(lanes)) for value, lanes in shares])

    @property
    def size(self) -> int:
        return self._size

    def take(self, lanes: Data) -> Parted:
        share_of, place_of = np.empty((2, self.count), np.intp)
        for number, (_, held) in enumerate(self.shares):
            share_of[held], place_of[held] = number, np.arange(len(held))
        share_of, place_of = share_of.take(lanes), place_of.take(lanes)
        shares = [
            (taken(value, place_of.take(chosen)), chosen)
            for number, (value, _) in enumerate(self.shares)
            if len(chosen := np.flatnonzero(share_of == number))
        ]
        return Parted(len(lanes), shares)

    def values(self) -> list[Value]:
        found = np.empty(self.count, object)
        for value, lanes in self.shares:
            found[lanes] = np.fromiter(values_of(value, len(lanes)), object, len(lanes))
        return list(found)


class Loose(Batch):
    def __init__(self, listed: list[Value]) -> None:
        self.listed = listed
        self.count = len(listed)
        self.tightened: Lifted | None = None  # kept by `packing.tight`
        self.is_tightest = False  # in its place: holding itself would keep its arrays alive

    def take(self, lanes: Data) -> Loose:
        listed = self.listed
        return Loose([listed[lane] for lane in lanes.tolist()])

    def cut(self, start: int, stop: int) -> Loose:
        return Loose(self.listed[start:stop])

    def values(self) -> list[Value]:
        return self.listed


def _enclosing(parts: Sequence[Lifted]) -> int:
    """Arrays can share their items at every depth, but a batch has to visit each in turn."""
    intricacy = 2 * sum([getattr(part, "intricacy", 1) for part in parts])
    if intricacy > 4 * WIDEST:
        raise Decline
    return intricacy


# What follows takes ordinary values as well as batches.


def taken(value: Lifted, lanes: Data) -> Lifted:
    return value.take(lanes) if isinstance(value, Batch) else value


def cut(value: Lifted, start: int, stop: int) -> Lifted:
    if not isinstance(value, Batch) or stop - start == value.count:
        return value
    return value.cut(start, stop)


def values_of(value: Lifted, count: int) -> list[Value]:
    return value.values() if isinstance(value, Batch) else [value] * count


def size_of(value: Lifted, count: int) -> int:
    return value.size if isinstance(value, Batch) else count


def lane_shape(value: Lifted) -> Shape | None:
    """The shape that the value has in every lane, if there is one."""
    return value.shape if isinstance(value, (Batch, Array)) else ()


def kind_of(value: Lifted) -> str:
    """How the items are stored, as for an `Array`."""
    if isinstance(value, Dense):
        return value.array.kind
    if isinstance(value, Ragged):
        return value.stored.kind
    return value.kind if isinstance(value, Array) else _SCALAR_KINDS.get(type(value), "O")


_SCALAR_KINDS = {bool: "b", int: "i", float: "f", complex: "c", str: "u"}


def is_dense(value: Lifted) -> bool:
    """Whether the value is simple, is not empty, and has one shape and one kind in all lanes."""
    if isinstance(value, Batch):
        return isinstance(value, Dense)
    if isinstance(value, Array):
        return value.kind != "O" and 0 not in value.shape
    return type(value) in _SCALAR_KINDS


def is_scalar(value: Lifted) -> bool:
    """Whether the value is a number in every lane, or a character in every lane."""
    return not value.shape if isinstance(value, Dense) else type(value) in _SCALAR_KINDS
