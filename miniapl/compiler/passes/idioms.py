"""Phrases that have a faster route to the very same answer.

A phrase is spelled out as text, with x, y and z for its names and literals, and looked up in
`_IDIOMS`. The function found there gets their values, and returns None for any that it does not
handle, those that are errors included.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeGuard

import numpy as np
from numpy.typing import DTypeLike

from miniapl.compiler import ir
from miniapl.compiler.passes.rewriting import inside, shortcut, spelled
from miniapl.kernels.cores import sort_in_place
from miniapl.kernels.sorting import fixed_point, stable_order
from miniapl.primitives.layout import cut, packed_slice
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.select.replicate import compress_data, mask_of, places_of
from miniapl.primitives.structure.nest import is_nested
from miniapl.runtime.context import settings
from miniapl.runtime.registry import FUNCTIONS
from miniapl.values.arrays import Array, Data, Value, as_array, item, tight_bounds
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed, offsets_of

Attempt = Callable[..., Value | None]

_IDIOMS: dict[str, Attempt] = {}
_LEAST = 48  # items; smaller arrays are not worth an attempt, unless it is on their depth


def recognise(op: ir.Op) -> ir.Op:
    """The expression, with a `Shortcut` round each idiom in it."""
    if isinstance(op, (ir.Call, ir.Index)):
        inputs: list[ir.Op] = []
        if attempt := _IDIOMS.get(phrase := spelled(op, inputs)):
            return shortcut(attempt, inputs, 1 if "≡" in phrase else _LEAST, op)
    return inside(op, recognise)


def _idiom(*spellings: str) -> Callable[[Attempt], Attempt]:
    """Declare an idiom. Each derived function in a spelling has parentheses round it."""

    def register(attempt: Attempt) -> Attempt:
        _IDIOMS.update(dict.fromkeys(spellings, attempt))
        return attempt

    return register


def _is_vector(x: Value, kinds: str = "bifu") -> TypeGuard[Array]:
    return isinstance(x, Array) and len(x.shape) == 1 and x.kind in kinds and x.shape[0] > 0


def _indices(places: Data, length: int) -> Array:
    """Positions in a vector of this length, in the index origin."""
    origin = settings().io
    data = places.astype(int_type(0, length))
    if origin:
        data += origin
    return Array(data, (origin, length - 1 + origin))


# Order


@_idiom("x[⍋x]", "(⊂⍋x)⌷x", "x(⌷⍨)⊂⍋x")
def _sort_up(x: Value) -> Array | None:
    return Array(_sorted(x), x.bounds) if _is_vector(x) else None


def _sorted(x: Array) -> Data:
    """Count the values if their range is narrow. NumPy's sort is quickest for 32-bit types."""
    data = x.data
    if x.kind == "f":
        fixed = fixed_point(data)
        return _sorted(Array(fixed[0])) * fixed[1] if fixed else _sorted_as(data, data.dtype)
    low, high = tight_bounds(x)
    if high - low <= len(data) // 8:
        counts = np.bincount(np.subtract(data, low, dtype=np.intp))
        return np.arange(low, high + 1).astype(data.dtype).repeat(counts)
    ordered = _sorted_as(data, np.promote_types(int_type(low, high), np.int32))
    return ordered if x.kind == "i" and data.itemsize >= 4 else ordered.astype(data.dtype)


def _sorted_as(data: Data, dtype: DTypeLike) -> Data:
    sort_in_place(ordered := data.astype(dtype))
    return ordered


@_idiom("x[⍒x]", "(⊂⍒x)⌷x", "x(⌷⍨)⊂⍒x")
def _sort_down(x: Value) -> Value | None:
    return Array(_sorted(x)[::-1], x.bounds) if _is_vector(x) else None


@_idiom("⊃⍋x")
def _place_of_least(x: Value) -> Value | None:
    return int(x.data.argmin()) + settings().io if _is_vector(x) and settings().ml < 2 else None


@_idiom("⊃⍒x")
def _place_of_greatest(x: Value) -> Value | None:
    return int(x.data.argmax()) + settings().io if _is_vector(x) and settings().ml < 2 else None


def _leaders(count: Value, x: Value, descending: bool) -> Value | None:
    """Only the items that reach the last one taken need sorting."""
    if not (type(count) is int and _is_vector(x) and 0 < count <= x.shape[0] // 16):
        return None
    place = -count if descending else count - 1
    last = np.partition(x.data, place)[place]
    places = (x.data >= last if descending else x.data <= last).nonzero()[0]
    return _indices(places[stable_order(x.data[places], descending)[:count]], x.shape[0])


_idiom("x↑⍋y")(lambda count, x: _leaders(count, x, False))
_idiom("x↑⍒y")(lambda count, x: _leaders(count, x, True))


def _ranks(x: Value, grade: str) -> Value | None:
    """The second grade only inverts a permutation."""
    if not _is_vector(x):
        return None
    order = as_array(FUNCTIONS[grade].monad(x)).data
    origin, count = settings().io, len(order)
    ranks = np.empty(count + origin, int_type(0, count + origin))
    ranks[order] = np.arange(origin, count + origin, dtype=ranks.dtype)
    return Array(ranks[origin:], (origin, count - 1 + origin))


_idiom("⍋⍋x")(lambda x: _ranks(x, "⍋"))
_idiom("⍋⍒x")(lambda x: _ranks(x, "⍒"))


# Selection


@_idiom("x/⍳y", "x⌿⍳y")
def _where(x: Value, count: Value) -> Value | None:
    mask = mask_of(x) if _is_vector(x) and type(count) is int and x.shape[0] == count else None
    return None if mask is None else _indices(places_of(mask), len(mask))


@_idiom("x/⍳≢x", "x/⍳⍴x", "x⌿⍳≢x", "x/⍳≢y", "x/⍳⍴y", "x⌿⍳≢y")
def _where_in(x: Value, y: Value | None = None) -> Value | None:
    whole = x if y is None else y
    return _where(x, whole.shape[0]) if _is_vector(whole, "bifucO") else None


@_idiom("x(⊃¨)⊂y")
def _pick_each(x: Value, y: Value) -> Value | None:
    if not (isinstance(x, Array) and x.kind == "i" and x.size and _is_vector(y, "bifucO")):
        return None
    origin, (low, high) = settings().io, tight_bounds(x)
    if low < origin or high >= y.shape[0] + origin:
        return None
    return gather(y, x.data - origin)


@_idiom("⊃⌽x", "⊃⌽,x")
def _last(x: Value) -> Value | None:
    """Reversing is a view, and so free, for any other vector."""
    if type(x) is not Packed or settings().ml >= 2:
        return None
    return item(packed_slice(x, x.shape[0] - 1, x.shape[0]), 0)


@_idiom("((~∘x)¨)↓y")
def _rows_without(x: Value, y: Value) -> Value | None:
    if not (isinstance(x, str) and isinstance(y, Array) and y.kind == "u"):
        return None
    if len(y.shape) != 2 or 0 in y.shape:
        return None
    kept = y.data != ord(x)
    flat = Array(compress_data(kept.ravel(), y.data.ravel(), 0))
    return cut(flat, offsets_of(kept.sum(1)))


_idiom("(↓x)(~¨)y")(lambda x, y: _rows_without(y, x))


# Depth


def _depth_test(glyph: str) -> Attempt:
    """All nested arrays compare alike with a small depth, so the top level settles it."""
    deepest, answer = 2 if glyph in ">≤" else 1, glyph in "≠<≤"

    def attempt(x: Value, y: Value) -> Value | None:
        is_asked = type(x) is int and 0 <= x <= deepest
        return answer if is_asked and isinstance(y, Array) and is_nested(y) else None

    return attempt


for _phrase in "x=≡y", "x≠≡y", *[f"x{_glyph}|≡y" for _glyph in "=≠<≥>≤"]:
    _idiom(_phrase)(_depth_test(_phrase[1]))
