"""Packing many short vectors into one flat one, and copying spans of that."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from miniapl.primitives.layout import cut
from miniapl.runtime.context import session
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Data, Value
from miniapl.values.listed import LISTED, part_of
from miniapl.values.packed import Packed, PackedGrid, offsets_of

MANY = 256  # items, from which packing pays even for a single pass over them
_LONGEST_MEAN = 100  # longer vectors are cheaper to share than to copy, and may be one many times


def packed(value: Value) -> Packed | None:
    """The items in ravel order, packed, if they are short, simple vectors of one kind."""
    if isinstance(value, Packed):
        return value
    if isinstance(value, PackedGrid):
        return value.ravel
    if not isinstance(value, Array) or value.kind != "O" or 0 in value.shape:
        return None
    head = value.data.item(0)
    if not isinstance(head, Array) or head.kind in "Oc" or len(head.shape) != 1:
        return None
    pieces, kind = value.data.ravel().tolist(), head.kind
    if type(head) in LISTED:
        lists = [x.listed for x in pieces if isinstance(x, Array) and x.kind == kind]
        if len(lists) == len(pieces) and None not in lists:
            return _packed_lists(head, lists)
    parts = [
        x.data for x in pieces if isinstance(x, Array) and x.kind == kind and len(x.shape) == 1
    ]
    if len(parts) < len(pieces):
        return None
    offsets = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))
    if not _worth_copying(offsets.item(-1), len(parts)):
        return None
    return Packed(Array(_end_to_end(parts)), offsets)


def _packed_lists(head: Array, lists: list[Any]) -> Packed | None:
    """One ndarray for them all, and not one each."""
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    if not _worth_copying(offsets.item(-1), len(lists)):
        return None
    flat = part_of(head, "".join(lists) if head.kind == "u" else [*chain.from_iterable(lists)])
    return Packed(Array(flat.data, flat.bounds), offsets)


def _worth_copying(total: int, count: int) -> bool:
    """Whether to pack `count` vectors. Packing must never be the cause of a WS FULL."""
    return total <= _LONGEST_MEAN * count and 8 * total <= session().max_bytes


def _end_to_end(parts: list[Any]) -> Data:
    """Python joins the bytes of short parts several times as fast as NumPy concatenates them."""
    dtype = parts[0].dtype
    if not [part for part in parts if part.dtype is not dtype]:
        try:
            return np.frombuffer(b"".join(parts), dtype)
        except TypeError:  # a part is not contiguous
            pass
    return np.concatenate(parts)


def packed_if_many(array: Array) -> Packed | None:
    """As `packed`, for a caller that would otherwise visit each item only once."""
    return packed(array) if type(array) is Packed or array.size >= MANY else None


def spans(source: Packed, starts: Data, lengths: Data) -> Array:
    """The vector of these spans of the flat items. There is at least one."""
    reserve((int(lengths.sum()),))
    found = source.spans(starts, lengths)
    return cut(found.flat, found.offsets)


def selected(array: Packed, places: Data) -> Array | None:
    """The items at a vector of places, unless there are none or they are too long to copy."""
    starts = array.offsets.take(places)
    lengths = array.offsets[1:].take(places) - starts
    if not len(places) or not _worth_copying(int(lengths.sum()), len(places)):
        return None
    return spans(array, starts, lengths)
