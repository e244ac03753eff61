"""Compress and where, a few items to an instruction; and rows of a matrix from pieces."""

from __future__ import annotations

import array
import itertools
from typing import Any

import numpy as np

from miniapl.backends.native.arrays.launching import slot_for
from miniapl.backends.native.arrays.routines.declaring import (
    Kernels,
    Routine,
    routine,
    shared,
    text_of,
    whole,
)
from miniapl.kernels.cores import share
from miniapl.values.arrays import Data
from miniapl.values.packed import offsets_of

_STRETCH = 1 << 19  # items, whose ones are counted so that each core knows where to write

# The bits of the mask choose a row of a table, which says where each lane comes from. All lanes
# are stored, so the last few items of a stretch go one by one.
_KEEP = """
  %stop.many = sub i64 %stop, $n
  %room.many = sub i64 %room, $n
  br label %many.test
many.test:
  %i = phi i64 [%start, %entry], [%i.next, %many]
  %kept = phi i64 [%first, %entry], [%kept.next, %many]
  %has.items = icmp sle i64 %i, %stop.many
  %has.room = icmp sle i64 %kept, %room.many
  %many.more = and i1 %has.items, %has.room
  br i1 %many.more, label %many, label %one.test
many:
  %bytes.at = getelementptr i8, ptr %mask, i64 %i
  %bytes = load <$n x i8>, ptr %bytes.at, align 1
  %flags = icmp ne <$n x i8> %bytes, zeroinitializer
  %packed = bitcast <$n x i1> %flags to i$n
  %bits = zext i$n %packed to i64
  %order.at = getelementptr [8 x i32], ptr %table, i64 %bits
  %order = load <8 x i32>, ptr %order.at, align 1
  $many
  %chosen.at = getelementptr $T, ptr %found, i64 %kept
  store <$n x $T> %chosen, ptr %chosen.at, align 1
  %count = call i64 @llvm.ctpop.i64(i64 %bits)
  %kept.next = add i64 %kept, %count
  %i.next = add i64 %i, $n
  br label %many.test
one.test:
  %j = phi i64 [%i, %many.test], [%j.next, %one]
  %place = phi i64 [%kept, %many.test], [%place.next, %one]
  %has.item = icmp slt i64 %j, %stop
  %has.place = icmp slt i64 %place, %room
  %one.more = and i1 %has.item, %has.place
  br i1 %one.more, label %one, label %done
one:
  $one
  %place.at = getelementptr $T, ptr %found, i64 %place
  store $T %item, ptr %place.at, align 1
  %byte.at = getelementptr i8, ptr %mask, i64 %j
  %byte = load i8, ptr %byte.at
  %flag = icmp ne i8 %byte, 0
  %step = zext i1 %flag to i64
  %place.next = add i64 %place, %step
  %j.next = add i64 %j, 1
  br label %one.test
"""

_PLACES = """
  %base = insertelement <8 x i64> poison, i64 %i, i32 0
  %bases = shufflevector <8 x i64> %base, <8 x i64> poison, <8 x i32> zeroinitializer
  %steps = zext <8 x i32> %order to <8 x i64>
  %chosen = add <8 x i64> %bases, %steps
"""


def _keeping(dtype: np.dtype[Any] | None, lanes: int, many: str, one: str) -> Routine:
    """With no type, it keeps the places themselves."""
    parts = 8 // lanes
    rows = [[lane for lane in range(8) if bits >> lane // parts & 1] for bits in range(1 << lanes)]
    table = np.array([row + [0] * (8 - len(row)) for row in rows], np.int32)

    def work(kernels: Kernels, mask: Data, data: Data | None = None) -> Data | None:
        if not (mask.flags.c_contiguous and (data is None or data.flags.c_contiguous)):
            return None
        starts = range(0, len(mask), _STRETCH)
        counts = [int(np.count_nonzero(mask[start : start + _STRETCH])) for start in starts]
        ends = [0, *itertools.accumulate(counts)]
        found = np.empty(ends[-1], np.int64 if data is None else data.dtype)
        held = mask, data, found, table
        words = list(map(slot_for, held))

        def task(start: int, stop: int, held: object = held) -> None:
            slots = array.array("q", [*words, ends[start // _STRETCH], ends[-(-stop // _STRETCH)]])
            kernels[0](slots.tobytes(), b"", start, stop)

        share(task, len(mask), _STRETCH, len(mask))
        return found

    slots, declared = "mask data found table first:i64 room:i64", "declare i64 @llvm.ctpop.i64(i64)"
    body = _KEEP.replace("$many", many).replace("$one", one)
    return Routine(
        [text_of(slots, body, declared, n=lanes, T=whole(dtype) if dtype else "i64")], work
    )


@routine
def where(_: np.dtype[Any]) -> Routine:
    """The places of the ones in a Boolean vector."""
    return _keeping(None, 8, _PLACES, "%item = add i64 %j, 0")


@routine
def compress(_: np.dtype[Any], dtype: np.dtype[Any]) -> Routine:
    """The items of a vector where a mask is 1. They are moved as eight lanes of 32 bits."""
    there, back = ("zext", "trunc") if dtype.itemsize < 4 else ("bitcast", "bitcast")
    many = [
        "%items.at = getelementptr $T, ptr %data, i64 %i",
        "%items = load <$n x $T>, ptr %items.at, align 1",
        f"%lanes = {there} <$n x $T> %items to <8 x i32>",
    ]
    for lane in range(8):
        so_far = f"%moved{lane - 1}" if lane else "poison"
        many += [
            f"%from{lane} = extractelement <8 x i32> %order, i32 {lane}",
            f"%lane{lane} = extractelement <8 x i32> %lanes, i32 %from{lane}",
            f"%moved{lane} = insertelement <8 x i32> {so_far}, i32 %lane{lane}, i32 {lane}",
        ]
    many.append(f"%chosen = {back} <8 x i32> %moved7 to <$n x $T>")
    one = "%item.at = getelementptr $T, ptr %data, i64 %j\n%item = load $T, ptr %item.at, align 1"
    return _keeping(dtype, 4 if dtype.itemsize == 8 else 8, "\n".join(many), one)


_ROWS = """
  br label %row
row:
  %r = phi i64 [%start, %entry], [%r.next, %row]
  %r.next = add i64 %r, 1
  %from.at = getelementptr i64, ptr %offsets, i64 %r
  %to.at = getelementptr i64, ptr %offsets, i64 %r.next
  %from = load i64, ptr %from.at
  %to = load i64, ptr %to.at
  %length = sub i64 %to, %from
  %bytes = mul i64 %length, $size
  %source = getelementptr [$size x i8], ptr %flat, i64 %from
  %place = mul i64 %r, %width
  %target = getelementptr [$size x i8], ptr %found, i64 %place
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %bytes, i1 0)
  %more = icmp slt i64 %r.next, %stop
  br i1 %more, label %row, label %done
"""


@routine
def rows(dtype: np.dtype[Any], *_: np.dtype[Any]) -> Routine:
    """Put each piece of a vector at the start of its row of a matrix, and give that matrix."""

    def work(kernels: Kernels, found: Data, flat: Data, lengths: Data) -> Data | None:
        flat, offsets = np.ascontiguousarray(flat, dtype), offsets_of(lengths)
        count, width = found.shape
        fits = len(lengths) == count and offsets[-1] <= len(flat)
        if not (fits and found.flags.c_contiguous and 0 <= lengths.min() <= lengths.max() <= width):
            return None
        shared(kernels[0], [found, flat, offsets, width], count, 1, 16 * count + flat.nbytes // 4)
        return found

    declared = "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"
    return Routine(
        [text_of("found flat offsets width:i64", _ROWS, declared, size=dtype.itemsize)], work
    )
