"""Many simple vectors, stored end to end. Nested arrays and batches both keep them this way."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from miniapl.values.arrays import Array, Data, Shape, to_str
from miniapl.values.headroom import uncollected
from miniapl.values.listed import LISTED_BY_KIND, LISTING_COSTS

_LONGEST_TEXT, _LONGEST_LIST = 256, 8  # items, of the pieces that are boxed as strings or lists


class Unboxed(Array):
    """An `O` array that is stored some other way. Reading its `data` boxes the items, once."""

    __slots__ = ()
    rows = None

    def __init__(self, shape: Shape, depth: int = 2) -> None:
        self.shape, self.kind, self.depth = shape, "O", depth
        self.bounds = self.proto = self.listed = None

    def __getattr__(self, name: str) -> Data:
        if name != "data":
            raise AttributeError(name)
        self.data = self._boxed()
        return self.data

    def _boxed(self) -> Data:
        raise NotImplementedError


class Packed(Unboxed):
    """Item `i` is `flat[offsets[i]:offsets[i+1]]`. There is at least one item.

    `offsets` are int64, and run from 0 to the length of `flat`, a vector of kind b, i, f or u.
    """

    __slots__ = ("flat", "offsets")

    def __init__(self, flat: Array, offsets: Data) -> None:
        Unboxed.__init__(self, (len(offsets) - 1,))
        self.flat = flat
        self.offsets = offsets

    def _boxed(self) -> Data:
        with uncollected():
            pieces = self._pieces()
        return np.fromiter(pieces, object, len(pieces))

    def _pieces(self) -> list[Array]:
        """Short ones are quicker to make as lists, and what reads them one by one wants those."""
        kind, data, edges = self.flat.kind, self.flat.data, self.offsets.tolist()
        if self.lengths().max() > (_LONGEST_TEXT if kind == "u" else _LONGEST_LIST):
            return [Array(data[start:end], self.flat.bounds) for start, end in pairwise(edges)]
        flat, storage = to_str(self.flat) if kind == "u" else data.tolist(), LISTED_BY_KIND[kind]
        pieces = []
        for start, end in pairwise(edges):
            pieces.append(piece := storage())
            piece.listed = flat[start:end]
        return pieces

    @property
    def starts(self) -> Data:
        return self.offsets[:-1]

    def lengths(self) -> Data:
        return self.offsets[1:] - self.offsets[:-1]

    def picked(self, positions: Data) -> Array:
        """The scalars at these positions in `flat`."""
        data = self.flat.data.take(positions, mode="wrap")  # which skips the range check
        return Array(data, self.flat.bounds)

    def spans(self, starts: Data, lengths: Data) -> Packed:
        """Copies of these spans of `flat`."""
        offsets = offsets_of(lengths)
        return Packed(self.picked(runs(starts, offsets)), offsets)

    def view(self, start: int, stop: int) -> Packed:
        """Items `start` up to `stop`, which share the data."""
        offsets, flat = self.offsets[start : stop + 1], self.flat
        low = offsets.item(0)
        return Packed(Array(flat.data[low : offsets.item(-1)], flat.bounds), offsets - low)


LISTING_COSTS[Packed] = 16


class PackedGrid(Unboxed):
    """An array of rank 2 or more whose ravel is packed."""

    __slots__ = ("ravel",)

    def __init__(self, ravel: Packed, shape: Shape) -> None:
        Unboxed.__init__(self, shape)
        self.ravel = ravel

    def _boxed(self) -> Data:
        return self.ravel.data.reshape(self.shape)


def offsets_of(lengths: Data) -> Data:
    """Where pieces of these lengths start, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def runs(starts: Data, offsets: Data) -> Data:
    """For each piece between the offsets, consecutive integers from its start."""
    found = (starts - offsets[:-1]).repeat(offsets[1:] - offsets[:-1])
    found += np.arange(len(found))
    return found
