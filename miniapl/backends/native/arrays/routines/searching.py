"""Exact search among integer keys: in a hash table, or in a table with a slot for each."""

from __future__ import annotations

from typing import Any

import numpy as np

from miniapl.backends.native.arrays.routines.declaring import (
    Kernels,
    Routine,
    in_order,
    routine,
    shared,
    text_of,
    whole,
    widened,
)
from miniapl.backends.native.numbers import Unsupported
from miniapl.values.arrays import Data

_MOST_KEYS = 1 << 30

# An entry of the table is 0, or has one more than the place of a key, below 32 bits that tell most
# keys apart. The table is never half full. A run of entries that is far too long fails.
_PROBE = """
  %last = lshr i64 -1, %shift
  %final = sub i64 %stop, 1
  br label %key
key:
  %i = phi i64 [%start, %entry], [%i.next, %settled]
  %coming = add i64 %i, 24
  %ahead = call i64 @llvm.umin.i64(i64 %coming, i64 %final)
  $hashes
  %entry.ahead = getelementptr i64, ptr %table, i64 %home.ahead
  call void @llvm.prefetch.p0(ptr %entry.ahead, i32 0, i32 3, i32 1)
  %tag = shl i64 %x.i, 32
  %furthest = add i64 %home.i, 200
  %i.next = add i64 %i, 1
  br label %probe
probe:
  %step = phi i64 [%home.i, %key], [%step.next, %other]
  %slot = and i64 %step, %last
  %entry.at = getelementptr i64, ptr %table, i64 %slot
  %held = load i64, ptr %entry.at
  %is.free = icmp eq i64 %held, 0
  br i1 %is.free, label %free, label %taken
taken:
  %number = trunc i64 %held to i32
  %place = sub i32 %number, 1
  %difference = xor i64 %held, %tag
  %alike = icmp ult i64 %difference, 4294967296
  br i1 %alike, label %likely, label %other
likely:
  %y.at = getelementptr $K, ptr %keys, i32 %place
  %y.stored = load $K, ptr %y.at, align 1
  %y = $widen_keys $K %y.stored to i64
  %same = icmp eq i64 %x.i, %y
  br i1 $is_same, label %settled, label %other
other:
  %step.next = add i64 %step, 1
  %near = icmp ult i64 %step, %furthest
  br i1 %near, label %probe, label %crowded
crowded:
  ret i1 0
free:
  $free
  br label %settled
settled:
  %first = phi i32 [%place, %likely], [%absent, %free]
  %found.at = getelementptr i32, ptr %found, i64 %i
  store i32 %first, ptr %found.at
  %more = icmp slt i64 %i.next, %stop
  br i1 %more, label %key, label %done
"""
_HASH = """
  %at.N = getelementptr $S, ptr %sought, i64 %N
  %stored.N = load $S, ptr %at.N, align 1
  %x.N = $widen_sought $S %stored.N to i64
  %once.N = mul i64 %x.N, u0x9E3779B97F4A7C15
  %high.N = lshr i64 %once.N, 32
  %mixed.N = xor i64 %once.N, %high.N
  %twice.N = mul i64 %mixed.N, u0x9E3779B97F4A7C15
  %home.N = lshr i64 %twice.N, %shift
"""
_DECLARED = """
declare i64 @llvm.umin.i64(i64, i64)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
"""
_ENTER = """
  %absent = trunc i64 %i to i32
  %own = or i64 %tag, %i.next
  store i64 %own, ptr %entry.at
"""
_MISS = "%absent = trunc i64 %count to i32"


def _probing(keys: np.dtype[Any], sought: np.dtype[Any], free: str) -> str:
    if "f" in (keys.kind, sought.kind) or (np.uint64 in (keys, sought) and keys != sought):
        raise Unsupported
    words = {"K": whole(keys), "S": whole(sought), "free": free}
    words |= {"widen_keys": widened(keys), "widen_sought": widened(sought)}
    is_narrow = keys == sought and keys.itemsize <= 4  # the 32 bits are then the whole key
    words["is_same"] = "1" if is_narrow else "%same"
    body = _PROBE.replace("$hashes", _HASH.replace("N", "i") + _HASH.replace("N", "ahead"))
    return text_of("keys sought table found shift:i64 count:i64", body, _DECLARED, **words)


def _entered(kernel: Any, keys: Data) -> tuple[list[Any], Data] | None:
    """What the kernels are given, with the table filled; and the first place of each key."""
    if not 0 < len(keys) < _MOST_KEYS:
        return None
    keys, bits = np.ascontiguousarray(keys), (2 * len(keys)).bit_length()
    table, found = np.zeros(1 << bits, np.int64), np.empty(len(keys), np.int32)
    given = [keys, keys, table, found, 64 - bits, len(keys)]
    return (given, found) if in_order(kernel, given, len(keys), 1 << 17) else None


@routine
def firsts(dtype: np.dtype[Any]) -> Routine:
    """For each key, the position of the first that equals it."""

    def work(kernels: Kernels, keys: Data) -> Data | None:
        entered = _entered(kernels[0], keys)
        return None if entered is None else entered[1]

    return Routine([_probing(dtype, dtype, _ENTER)], work)


@routine
def find(dtype: np.dtype[Any], other: np.dtype[Any]) -> Routine:
    """For each key sought, the position of the first equal key, or else the number of keys."""

    def work(kernels: Kernels, keys: Data, sought: Data) -> Data | None:
        if not len(sought) or (entered := _entered(kernels[0], keys)) is None:
            return None
        given, found = entered[0], np.empty(len(sought), np.int32)
        given[1], given[3] = np.ascontiguousarray(sought), found
        return found if shared(kernels[1], given, len(sought), 1, 16 * len(sought)) else None

    return Routine([_probing(dtype, dtype, _ENTER), _probing(dtype, other, _MISS)], work)


# For each key, find its entry in a table that starts at `low`. One beyond either end has that end.
_EACH = """
  %last = sub i64 %length, 1
  br label %key
key:
  %i = phi i64 [%start, %entry], [%i.next, %key]
  %key.at = getelementptr $K, ptr %keys, i64 %i
  %stored = load $K, ptr %key.at, align 1
  %x = $widen $K %stored to i64
  %above = sub i64 %x, %low
  %not.below = call i64 @llvm.smax.i64(i64 %above, i64 0)
  %slot = call i64 @llvm.umin.i64(i64 %not.below, i64 %last)
  %entry.at = getelementptr $T, ptr %table, i64 %slot
  %item = load $T, ptr %entry.at, align 1
  $use
  %i.next = add i64 %i, 1
  %more = icmp slt i64 %i.next, %stop
  br i1 %more, label %key, label %done
"""
_READ = "%to = getelementptr $T, ptr %found, i64 %i\nstore $T %item, ptr %to, align 1"
_MARK = "store i8 1, ptr %entry.at"
_LEAST = """
  %place = $narrow i64 %i to $T
  %is.earlier = icmp slt $T %place, %item
  %least = select i1 %is.earlier, $T %place, $T %item
  store $T %least, ptr %entry.at
"""


def _for_each(entries: np.dtype[Any], keys: np.dtype[Any], use: str) -> list[str]:
    if keys.kind == "f" or keys == np.uint64:
        raise Unsupported
    words = {"T": whole(entries), "K": whole(keys), "widen": widened(keys)}
    words["narrow"] = "trunc" if entries.itemsize < 8 else "bitcast"
    declared = _DECLARED + "declare i64 @llvm.smax.i64(i64, i64)"
    slots = "table length:i64 keys low:i64 found"
    return [text_of(slots, _EACH.replace("$use", use), declared, **words)]


@routine
def read(dtype: np.dtype[Any], keys: np.dtype[Any]) -> Routine:
    """The entries of a table at some places."""

    def work(kernels: Kernels, table: Data, places: Data, low: int) -> Data | None:
        if table.ndim != 1 or not (table.size and places.size):
            return None
        found = np.empty(places.shape, dtype)
        given = [np.ascontiguousarray(table), len(table), np.ascontiguousarray(places), low, found]
        shared(kernels[0], given, places.size, 1, 3 * places.size)
        return found

    return Routine(_for_each(dtype, keys, _READ), work)


@routine
def note(dtype: np.dtype[Any], given: np.dtype[Any]) -> Routine:
    """In a new table, mark each key if it is Boolean, or else put the first place of each."""

    def work(kernels: Kernels, table: Data, keys: Data, low: int) -> Data:
        in_order(kernels[0], [table, len(table), np.ascontiguousarray(keys), low, 0], len(keys))
        return table

    return Routine(_for_each(dtype, given, _MARK if dtype.kind == "b" else _LEAST), work)
