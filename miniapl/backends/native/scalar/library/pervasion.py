"""Scalar functions on arrays. All of this is compiled again for each function, with its `rule`."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import poll_if_due, toil
from miniapl.backends.native.scalar.library.machine import (
    inline,
    must,
    rule,
    rule_of_floats,
    rule_of_ints,
    run,
)
from miniapl.backends.native.scalar.library.memory import (
    count_of,
    given_up,
    is_box,
    is_float,
    is_int,
    is_signal,
    item,
    kind_of,
    make,
    paired,
    plain,
    rank_of,
    scalar_kind,
    settled,
    shaped_as,
)
from miniapl.backends.native.scalar.library.operators import reduce
from miniapl.backends.native.scalar.words import Word


def any_rule(a: Word, w: Word) -> Word:
    """What `rule` calls for floats and rare cases. It is written from the declared rules."""


def pervade(site: Word, a: Word, w: Word) -> Word:
    if not is_box(a) and not is_box(w):
        return _one(a, w)
    model = must(paired(a, w))
    flat = (is_box(a) and a.kind == k.BOXES) + (is_box(w) and w.kind == k.BOXES) == 0
    if model.rank == k.FOREIGN:
        return k.DECLINED
    z = must(shaped_as(model))
    if model.count == 0:
        return _empty(z, a, w) if flat else given_up(z, 0, k.DECLINED)
    return _flat(z, a, w) if flat else _nested(z, a, w)


def _one(a: Word, w: Word) -> Word:
    return rule(a, w)


def _empty(z: Word, a: Word, w: Word) -> Word:
    if kind_of(w) > k.NUMBERS or (a != k.ABSENT and kind_of(a) > k.NUMBERS):
        return given_up(z, 0, k.DECLINED)
    return z


@inline
def _flat(z: Word, a: Word, w: Word) -> Word:
    count, many_left, many_right = z.count, count_of(a) != 1, count_of(w) != 1
    x, y = item(a, 0), item(w, 0)
    left = k.INTS if a == k.ABSENT else kind_of(a)
    if left | kind_of(w) == k.INTS and _of_one_kind(z, a, w, False):
        return z
    floats = kind_of(w) == k.FLOATS and (left == k.FLOATS or a == k.ABSENT)
    if floats and _of_one_kind(z, a, w, True):
        return z
    first = _one(x, y)
    mixed = 0
    z[0] = first
    if is_signal(first):
        return given_up(z, 0, first)
    for at in range(1, count):
        if many_left:
            x = a[at]
        if many_right:
            y = w[at]
        found = rule(x, y)
        if found == k.DECLINED:
            return given_up(z, 0, found)
        mixed |= int(is_int(found) != is_int(first))
        z[at] = found
    if mixed != 0:
        return settled(z)
    z.kind = scalar_kind(first)
    return z


@inline
def _of_one_kind(z: Word, a: Word, w: Word, floats: bool) -> bool:
    """Gives whether the first rule has held for all the items."""
    many_left, many_right = count_of(a) != 1, count_of(w) != 1
    x, y = item(a, 0), item(w, 0)
    for at in range(z.count):
        if many_left:
            x = a[at]
        if many_right:
            y = w[at]
        found = rule_of_floats(x, y) if floats else rule_of_ints(x, y)
        if found == k.DECLINED:
            return False
        z[at] = found
    z.kind = k.INTS if is_int(z[0]) else k.FLOATS if is_float(z[0]) else k.BOOLS
    return True


def _nested(z: Word, a: Word, w: Word) -> Word:
    run.fuel -= k.PRIMITIVE_FUEL * z.count
    must(poll_if_due())
    for at in range(z.count):
        x, y = item(a, at if count_of(a) != 1 else 0), item(w, at if count_of(w) != 1 else 0)
        z[at] = pervade(0, x, y)
        if is_signal(z[at]):
            return given_up(z, at, z[at])
    return settled(z)


def reduce_flat(site: Word, a: Word, w: Word) -> Word:
    """`f/w` or `f⌿w`. Sums and products of numbers go from the left, as in `operators/folds.py`."""
    if rank_of(w) == 1 and w.count == 0 and w.kind <= k.NUMBERS:
        return site.identity
    if rank_of(w) == 0 or w.count == 0 or w.kind > k.NUMBERS:
        return reduce(site, a, w)
    first_axis = site.glyph == ord("⌿") and w.rank == 2
    length, step = (w.rows, w.columns) if first_axis else (w.columns, 1)
    count, stride = (w.columns, 1) if first_axis else (w.rows, w.columns)
    glyph = site.left.glyph
    leftwards = glyph != ord("+") and glyph != ord("×")
    z: Word = must(make(1, 1, count)) if w.rank == 2 else 0
    ints = w.kind == k.INTS
    toil(w.count >> 2)
    for row in range(count):
        at = row * stride + ((length - 1) * step if leftwards else 0)
        total = w[at]
        for _ in range(length - 1):
            at += -step if leftwards else step
            x, y = (w[at], total) if leftwards else (plain(total), plain(w[at]))
            total = rule_of_ints(x, y) if ints and is_int(total) else k.DECLINED
            total = _one(x, y) if total == k.DECLINED else total
            if total == k.DECLINED:
                return total if z == 0 else given_up(z, 0, total)
        if w.kind == k.BOOLS and (glyph == ord("⌈") or glyph == ord("⌊")):
            total = k.FALSE + plain(total)
        if z == 0:
            return total
        z[row] = total
    return settled(z)
