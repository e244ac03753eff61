"""Reverse, rotate and transpose.

Reversal and transposition give views. One amount rotates by joining two slices, or by one long
copy when there are many rows. An amount for each row picks windows from the doubled rows.
"""

from __future__ import annotations

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.primitives.layout import (
    along,
    from_last,
    packed_slice,
    same_kind,
    strided,
    to_last,
)
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.structure.catenate import catenate
from miniapl.runtime.arguments import axis_of, describe, integer, integer_list, integers
from miniapl.runtime.context import settings
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import SMALL, Array, Data, Value, from_data, shape_of, vector
from miniapl.values.packed import Packed


def _moved(source: Array, data: Data) -> Array:
    """The array of the same items in another order, which needs the same storage."""
    return Array(data, source.bounds, source.proto, source.depth)


def _reverse(w: Value, axis: Value | None, default: int) -> Value:
    rank = len(shape_of(w))
    k = default % (rank or 1) if axis is None else axis_of(axis, rank)
    if not isinstance(w, Array) or not rank:
        return w
    if type(w) is Packed:
        return gather(w, np.arange(w.shape[0])[::-1])
    return _moved(w, w.data[along(k, slice(None, None, -1))])


@monad(
    "⌽",
    "Reverse",
    example="⌽'stone'",
    aliases="backwards mirror",
    axis=True,
    inverse=lambda z, axis=None: _reverse(z, axis, -1),
)
def reverse(w: Value, axis: Value | None = None) -> Value:
    """Each row, backwards."""
    if type(w) is Array and axis is None and w.shape:
        return Array(w.data[..., ::-1], w.bounds, w.proto, w.depth)
    return _reverse(w, axis, -1)


@monad(
    "⊖",
    "Reverse First",
    example="⊖2 2⍴'abcd'",
    aliases="flip",
    axis=True,
    inverse=lambda z, axis=None: _reverse(z, axis, 0),
)
def reverse_first(w: Value, axis: Value | None = None) -> Value:
    """The major cells, last first."""
    return _reverse(w, axis, 0)


def _negated(amounts: Value) -> Value:
    return from_data(-integers(amounts, "the amount to rotate by").astype(np.int64))


@dyad(
    "⌽",
    "Rotate",
    example="2⌽'stone'",
    aliases="shift roll",
    axis=True,
    identity=0,
    inverse=lambda a, z, axis=None: _rotate(_negated(a), z, axis, -1),
)
def rotate(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Move each row's first X items to its end."""
    if type(a) is int and type(w) is Array and axis is None and len(w.shape) == 1 and w.shape[0]:
        data, a = w.data, a % w.shape[0]
        return Array(np.concatenate((data[a:], data[:a])), w.bounds, None, w.depth)
    return _rotate(a, w, axis, -1)


@dyad(
    "⊖",
    "Rotate First",
    example="1⊖3 2⍴'abcdef'",
    axis=True,
    identity=0,
    inverse=lambda a, z, axis=None: _rotate(_negated(a), z, axis, 0),
)
def rotate_first(a: Value, w: Value, axis: Value | None = None) -> Value:
    """Move each column's first X items to its end."""
    return _rotate(a, w, axis, 0)


def _rotate(a: Value, w: Value, axis: Value | None, default: int) -> Value:
    lengths = w.shape if isinstance(w, Array) else ()
    k = default % (len(lengths) or 1) if axis is None else axis_of(axis, len(lengths))
    if isinstance(a, Array) and a.size != 1:
        frame = lengths[:k] + lengths[k + 1 :]
        if a.shape != frame:
            error = length_error if len(a.shape) == len(frame) else rank_error
            raise error(f"left has {describe(a.shape)}, but needs 1 item or {describe(frame)}")
        amounts = integers(a, "the amounts to rotate by")
        if not isinstance(w, Array) or 0 in lengths:
            return w
        return _moved(w, _rotate_each(amounts, w.data, k))
    amount = integer(a, "the amount to rotate by")
    if not isinstance(w, Array) or not lengths or 0 in lengths or not amount % lengths[k]:
        return w
    if type(w) is Packed:
        middle = amount % lengths[k]
        return catenate(packed_slice(w, middle, lengths[k]), packed_slice(w, 0, middle))
    return _moved(w, _rotate_all(amount % lengths[k], w.data, k))


def _rotate_all(amount: int, data: Data, k: int) -> Data:
    if data.size > SMALL and 0 < k == data.ndim - 1 and data.flags.c_contiguous:
        return _shift_rows(amount, data)
    if not k:
        return np.concatenate((data[amount:], data[:amount]))
    if k == 1:
        return np.concatenate((data[:, amount:], data[:, :amount]), 1)
    return np.concatenate((data[along(k, slice(amount, None))], data[along(k, slice(amount))]), k)


def _shift_rows(amount: int, data: Data) -> Data:
    """Shift the whole ravel the shorter way, then mend the columns that wrapped round."""
    shifted = np.empty_like(data)
    back = data.shape[-1] - amount
    if amount <= back:
        shifted.reshape(-1)[:-amount] = data.reshape(-1)[amount:]
        shifted[..., back:] = data[..., :amount]
    else:
        shifted.reshape(-1)[back:] = data.reshape(-1)[:-back]
        shifted[..., :back] = data[..., amount:]
    return shifted


def _rotate_each(amounts: Data, data: Data, k: int) -> Data:
    rows = to_last(data, k)
    length = rows.shape[-1]
    starts = np.remainder(amounts.ravel(), length, dtype=np.intp)
    doubled = np.concatenate((rows, rows), -1).ravel()
    starts += np.arange(0, doubled.size, 2 * length)
    windows = strided(doubled, (doubled.size + 1 - length, length), doubled.strides * 2)
    return from_last(windows[starts].reshape(rows.shape), k)


def _transpose(w: Value) -> Value:
    return _moved(w, w.data.T) if isinstance(w, Array) and len(w.shape) > 1 else w


@monad("⍉", "Transpose", example="⍉2 3⍴'abcdef'", inverse=_transpose)
def transpose(w: Value) -> Value:
    """The axes in reverse order, so that rows become columns."""
    return _transpose(w)


def _destinations(a: Value, rank: int) -> list[int]:
    origin = settings().io
    places = [place - origin for place in integer_list(a, "the left argument of ⍉")]
    if len(places) != rank:
        raise length_error(f"left names {len(places)} axes, but right has rank {rank}")
    if places and min(places) < 0:
        raise domain_error(f"the axes of the result start at {origin}")
    if places and max(places) >= len(set(places)):
        raise rank_error(f"the left argument of ⍉ must name each axis from {origin} to its largest")
    return places


def _untranspose(a: Value, z: Value) -> Value:
    places = _destinations(a, len(shape_of(z)))
    if len(set(places)) < len(places):
        raise domain_error("taking a diagonal has no inverse")
    origin = settings().io
    return rearrange(vector([places.index(k) + origin for k in range(len(places))]), z)


@dyad(
    "⍉",
    "Dyadic Transpose",
    example="(⎕IO+0 0)⍉3 3⍴'abcdefghi'",
    aliases="diagonal",
    inverse=_untranspose,
)
def rearrange(a: Value, w: Value) -> Value:
    """Move each axis to the place that X gives it. Axes with the same place give a diagonal."""
    places = _destinations(a, len(shape_of(w)))
    if not isinstance(w, Array) or len(places) < 2:
        return w
    if places == [0, 0]:
        return same_kind(w, w.data.diagonal().copy())
    merged = [[k for k, p in enumerate(places) if p == place] for place in range(max(places) + 1)]
    if len(merged) == len(places):
        return _moved(w, w.data.transpose([axes[0] for axes in merged]))
    lengths = [min([w.shape[k] for k in axes]) for axes in merged]
    strides = [sum([w.data.strides[k] for k in axes]) for axes in merged]
    return same_kind(w, strided(w.data, lengths, strides).copy())
