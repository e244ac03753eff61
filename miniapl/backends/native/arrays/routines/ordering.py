"""Grading integers a digit at a time, from the lowest.

In each pass, each core counts the digits of its own stretch, and then moves those items.
"""

from __future__ import annotations

import array
import functools
from typing import Any

import numpy as np

from miniapl.backends.native.arrays.launching import slot_for
from miniapl.backends.native.arrays.routines.declaring import (
    Kernels,
    Routine,
    routine,
    text_of,
    whole,
    widened,
)
from miniapl.kernels.cores import cores, share
from miniapl.values.arrays import Data

_DIGIT_BITS = 11
_LEAST_STRETCH, _LONGEST_STRETCH = 1 << 16, 1 << 22

# An item `x` has its key, less the lowest, in its high half, and its place in its low half.
_PASS = """
  br label %item
item:
  %i = phi i64 [%start, %entry], [%i.next, %item]
  $read
  %moved = lshr i64 %x, %shift
  %digit = and i64 %moved, %mask
  %count.at = getelementptr i32, ptr %counts, i64 %digit
  %place = load i32, ptr %count.at
  %place.next = add i32 %place, 1
  store i32 %place.next, ptr %count.at
  $write
  %i.next = add i64 %i, 1
  %more = icmp slt i64 %i.next, %stop
  br i1 %more, label %item, label %done
"""
_KEY = """
  %key.at = getelementptr $K, ptr %source, i64 %i
  %stored = load $K, ptr %key.at, align 1
  %key = $widen $K %stored to i64
  %above = sub i64 %key, %low
  %high = shl i64 %above, 32
  %x = or i64 %high, %i
"""
_ITEM = "%x.at = getelementptr i64, ptr %source, i64 %i\n%x = load i64, ptr %x.at"
_MOVE = """
  %safe = call i32 @llvm.umin.i32(i32 %place, i32 %last)
  %to = getelementptr {0}, ptr %target, i32 %safe
  store {0} {1}, ptr %to
"""


def _texts(dtype: np.dtype[Any], *passes: tuple[str, str]) -> list[str]:
    slots = "counts source target low:i64 shift:i64 mask:i64 last:i32"
    bodies = [_PASS.replace("$read", read).replace("$write", write) for read, write in passes]
    words = {"K": whole(dtype), "widen": widened(dtype)}
    return [
        text_of(slots, each, "declare i32 @llvm.umin.i32(i32, i32)", **words) for each in bodies
    ]


def _digits(keys: Data, low: int, high: int) -> list[tuple[int, int]]:
    """The shift and the mask of each. There are none if the keys are too wide or too many."""
    bits = (high - low).bit_length()
    if bits > 32 or len(keys) >= 2**31:
        return []
    count = max(2, -(-bits // _DIGIT_BITS))
    width = -(-bits // count)
    return [(min(32 + width * digit, 63), (1 << width) - 1) for digit in range(count)]


def _pass(
    count: Any, move: Any, source: Data, target: Data, low: int, digit: tuple[int, int]
) -> Data:
    length = len(source)
    stretch = min(max(-(-length // cores()), _LEAST_STRETCH), _LONGEST_STRETCH)
    counts = np.zeros((-(-length // stretch), digit[1] + 1), np.int32)
    words = [slot_for(source), slot_for(target), low, *digit, length - 1]

    def task(kernel: Any, start: int, stop: int, held: object = (source, target)) -> None:
        for first in range(start, stop, stretch):
            slots = array.array("q", [slot_for(counts[first // stretch]), *words])
            kernel(slots.tobytes(), b"", first, min(first + stretch, stop))

    share(functools.partial(task, count), length, stretch, 2 * length)
    counts[...] = counts.T.cumsum().reshape(counts.T.shape).T - counts
    share(functools.partial(task, move), length, stretch, 8 * length)
    return target


@routine
def grade(dtype: np.dtype[Any]) -> Routine:
    """The positions that sort integers which lie between two limits."""

    def work(kernels: Kernels, keys: Data, low: int, high: int) -> Data | None:
        if not (digits := _digits(keys, low, high)):
            return None
        count_keys, first, count_items, middle, last = kernels
        keys, length = np.ascontiguousarray(keys), len(keys)
        items = _pass(count_keys, first, keys, np.empty(length, np.int64), low, digits[0])
        for digit in digits[1:-1]:
            items = _pass(count_items, middle, items, np.empty_like(items), low, digit)
        return _pass(count_items, last, items, np.empty(length, np.int32), low, digits[-1])

    item, place = _MOVE.format("i64", "%x"), "%y = trunc i64 %x to i32" + _MOVE.format("i32", "%y")
    passes = (_KEY, ""), (_KEY, item), (_ITEM, ""), (_ITEM, item), (_ITEM, place)
    return Routine(_texts(dtype, *passes), work)
