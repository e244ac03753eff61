"""Float sums that round as if added one by one, and scans of vectors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from miniapl.backends.native.arrays.kernel import Index, Kernel
from miniapl.backends.native.arrays.lazy import Layout
from miniapl.backends.native.arrays.routines.declaring import (
    Kernels,
    Routine,
    in_order,
    routine,
    shared,
    text_of,
    whole,
)
from miniapl.backends.native.numbers import DOUBLE, Number
from miniapl.values.arrays import Data

_BLOCK = 256  # items
_SAMPLE = 1000

# While a total stays between two powers of two, adding an item rounds that item to a multiple of
# one unit, unless it is half way between two. Such multiples add up exactly, in any order. So this
# sums each block for a guess at the lower power, which it notes, or else 0 if there was a tie.
_BLOCKS = """
  %from = sitofp i64 %start to double
  %first = fmul double %from, %mean
  br label %block
block:
  %b = phi i64 [%start, %entry], [%b.next, %summed]
  %guess = phi double [%first, %entry], [%guess.next, %summed]
  %bits = bitcast double %guess to i64
  %exponent = and i64 %bits, u0x7FF0000000000000
  %power = bitcast i64 %exponent to double
  %middle = fmul double %power, 1.5
  %one = insertelement $V poison, double %middle, i32 0
  %shift = shufflevector $V %one, $V poison, <8 x i32> zeroinitializer
  %items = getelementptr [$block x double], ptr %data, i64 %b
  br label %item
item:
  %i = phi i64 [0, %block], [%i.next, %item]
  %sum = phi $V [zeroinitializer, %block], [%sum.next, %item]
  %reach = phi $V [zeroinitializer, %block], [%reach.next, %item]
  %worst = phi $V [zeroinitializer, %block], [%worst.next, %item]
  %at = getelementptr double, ptr %items, i64 %i
  %x = load $V, ptr %at, align 1
  %shifted = fadd $V %x, %shift
  %rounded = fsub $V %shifted, %shift
  %sum.next = fadd $V %sum, %rounded
  %size = call $V @llvm.fabs.v8f64($V %rounded)
  %reach.next = fadd $V %reach, %size
  %lost = fsub $V %x, %rounded
  %error = call $V @llvm.fabs.v8f64($V %lost)
  %worse = fcmp ogt $V %worst, %error
  %worst.next = select <8 x i1> %worse, $V %worst, $V %error
  %i.next = add i64 %i, 8
  %i.more = icmp ult i64 %i.next, $block
  br i1 %i.more, label %item, label %summed
summed:
  %sums = call reassoc double @llvm.vector.reduce.fadd.v8f64(double -0.0, $V %sum.next)
  %reaches = call reassoc double @llvm.vector.reduce.fadd.v8f64(double -0.0, $V %reach.next)
  %half = fmul double %power, 0x3CA0000000000000
  %half.one = insertelement $V poison, double %half, i32 0
  %halves = shufflevector $V %half.one, $V poison, <8 x i32> zeroinitializer
  %ties = fcmp uge $V %worst.next, %halves
  %tie = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %ties)
  %noted = select i1 %tie, double 0.0, double %power
  %power.at = getelementptr [3 x double], ptr %notes, i64 %b
  %sum.at = getelementptr double, ptr %power.at, i64 1
  %reach.at = getelementptr double, ptr %power.at, i64 2
  store double %noted, ptr %power.at
  store double %sums, ptr %sum.at
  store double %reaches, ptr %reach.at
  %guess.next = fadd double %guess, %sums
  %b.next = add i64 %b, 1
  %b.more = icmp slt i64 %b.next, %stop
  br i1 %b.more, label %block, label %done
"""

# A block's sum is used if the total cannot leave the range that was guessed.
_TOTAL = """
  %first = load double, ptr %found
  br label %block
block:
  %b = phi i64 [%start, %entry], [%b.next, %added]
  %total = phi double [%first, %entry], [%total.next, %added]
  %power.at = getelementptr [3 x double], ptr %notes, i64 %b
  %sum.at = getelementptr double, ptr %power.at, i64 1
  %reach.at = getelementptr double, ptr %power.at, i64 2
  %power = load double, ptr %power.at
  %sum = load double, ptr %sum.at
  %reach = load double, ptr %reach.at
  %size = call double @llvm.fabs.f64(double %total)
  %least = fsub double %size, %reach
  %most = fadd double %size, %reach
  %twice = fadd double %power, %power
  %above = fcmp ogt double %least, %power
  %below = fcmp olt double %most, %twice
  %stays = and i1 %above, %below
  %quick = fadd double %total, %sum
  %items = getelementptr [$block x double], ptr %data, i64 %b
  br i1 %stays, label %added, label %item
item:
  %i = phi i64 [0, %block], [%i.next, %item]
  %partial = phi double [%total, %block], [%slow, %item]
  %at = getelementptr double, ptr %items, i64 %i
  %x = load $V, ptr %at, align 1
  %slow = call double @llvm.vector.reduce.fadd.v8f64(double %partial, $V %x)
  %i.next = add i64 %i, 8
  %i.more = icmp ult i64 %i.next, $block
  br i1 %i.more, label %item, label %added
added:
  %total.next = phi double [%quick, %block], [%slow, %item]
  store double %total.next, ptr %found
  %b.next = add i64 %b, 1
  %b.more = icmp slt i64 %b.next, %stop
  br i1 %b.more, label %block, label %done
"""

_DECLARED = """
declare double @llvm.fabs.f64(double)
declare $V @llvm.fabs.v8f64($V)
declare double @llvm.vector.reduce.fadd.v8f64(double, $V)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>)
"""


@routine
def total(_: np.dtype[Any]) -> Routine:
    """The sum of a vector of floats, from the left."""

    def work(kernels: Kernels, data: Data) -> Any:
        count = len(data) // _BLOCK
        if not (count and data.flags.c_contiguous):
            return None
        notes, found = np.empty((count, 3)), np.zeros(1)
        sample = data[:: len(data) // _SAMPLE | 1]
        shared(kernels[0], [data, notes, _BLOCK * float(sample.mean())], count, 1, len(data))
        in_order(kernels[1], [data, notes, found], count, 1 << 16)
        result = found.item()
        for each in data[count * _BLOCK :].tolist():
            result += each
        return np.float64(result) if math.isfinite(result) else None

    words = {"V": "<8 x double>", "block": _BLOCK}
    blocks = text_of("data notes mean:double", _BLOCKS, _DECLARED, **words)
    return Routine([blocks, text_of("data notes found", _TOTAL, _DECLARED, **words)], work)


@routine
def scan(name: str, gives: str, dtype: np.dtype[Any]) -> Routine:
    """A running add, maximum or minimum of a vector, where the order of the steps cannot matter.

    Within a register, each step doubles the run of items that each lane covers.
    """
    result, ufunc = np.dtype(gives), getattr(np, name)
    kernel = Kernel(32 // max(result.itemsize, 2))
    lanes, type_ = kernel.lanes, DOUBLE if result.kind == "f" else whole(result)

    def combined(x: Number, y: Number) -> Number:
        if name == "add":
            return x._replace(code=kernel.emit(f"add {kernel.typed(x)}, {y.code}"))
        if type_ == DOUBLE:
            return kernel.extreme(max if name == "maximum" else min, x, y)
        return x._replace(code=kernel.intrinsic(f"s{name[:3]}", x, y))

    def shuffled(x: Number, places: list[int]) -> Number:
        """A place that is negative gives what changes nothing."""
        chosen = [place if place >= 0 else lanes + n for n, place in enumerate(places)]
        other = kernel.constant(0, type_) if name == "add" else x
        order = f"<{lanes} x i32> {kernel.listed('i32', chosen)}"
        return x._replace(
            code=kernel.emit(f"shufflevector {kernel.typed(x)}, {kernel.typed(other)}, {order}")
        )

    def address(slot: int, index: Index, itemsize: int) -> tuple[str, int]:
        return kernel.address(slot, [kernel.times(index, itemsize)])

    before = kernel.load(
        type_, *address(1, Index(kernel.emit("sub i64 %start, 0"), -1), result.itemsize)
    )
    loop = kernel.open(kernel.top, "%start", "%stop", lanes, 1)
    index, source = Index(loop.counter, 0, 1), Layout((), (), dtype, -1, 1)
    x = source.number(kernel.load(source.type, *address(0, index, dtype.itemsize)))
    x = Number(type_, kernel.cast(x, type_).code)
    for run in [1 << bit for bit in range(lanes.bit_length() - 1)]:
        x = combined(x, shuffled(x, [n // run * run - 1 if n & run else -1 for n in range(lanes)]))
    carry = Number(type_, kernel.name_in(loop))
    kernel.store(loop, combined(x, carry), *address(1, index, result.itemsize))
    later = combined(carry, shuffled(x, [lanes - 1] * lanes))
    loop.carried.append((carry.code, kernel.wide(type_), before, later.code))
    kernel.close(loop)

    def work(kernels: Kernels, data: Data) -> Data | None:
        head = len(data) % lanes or lanes
        if len(data) == head or not data.flags.c_contiguous:
            return None
        found = np.empty(len(data), result)
        ufunc.accumulate(data[:head], 0, result, found[:head])
        in_order(kernels[0], [data[head:], found[head:]], len(data) - head)
        return found

    return Routine([kernel.text()], work)
