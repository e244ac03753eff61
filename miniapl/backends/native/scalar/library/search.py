"""Routines that compare and order. Almost all that ⎕CT might decide is declined."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import is_overdue, pace, toil
from miniapl.backends.native.scalar.library.machine import (
    below,
    inline,
    must,
    routine,
    run,
    with_bits,
)
from miniapl.backends.native.scalar.library.memory import (
    copy_items,
    count_of,
    cut_to,
    drop,
    given_up,
    is_box,
    is_character,
    is_float,
    is_int,
    item,
    kind_of,
    like,
    plain,
    rank_of,
    real,
    shaped_as,
    vector,
)
from miniapl.backends.native.scalar.library.structure import catenate
from miniapl.backends.native.scalar.words import Word
from miniapl.primitives.scalar.rules import LOOSEST
from miniapl.values.numbers import EXACT_INT

_UNSURE = -1
_MOST_PAIRS = 1 << 15  # past this, hashing is quicker


def _same(x: Word, y: Word) -> int:
    """1 if they match, 0 if not, or _UNSURE."""
    if x == y:
        return 1
    if is_box(x) and is_box(y):
        return _same_boxes(x, y)
    x, y = plain(x), plain(y)
    if not (is_int(x) or is_float(x)) or not (is_int(y) or is_float(y)):
        return 0
    if real(x) == real(y):
        return 1
    return 0 if abs(real(x) - real(y)) > LOOSEST * abs(real(y)) or _are_exact(x, y) else _UNSURE


@inline
def _are_exact(x: Word, y: Word) -> bool:
    return is_int(x) and is_int(y) and abs(x) < run.fine


@inline
def _same_boxes(x: Word, y: Word) -> int:
    if x.rank == k.FOREIGN or y.rank == k.FOREIGN or is_overdue():
        return _UNSURE
    if x.count != y.count or x.rank != y.rank or x.rows != y.rows or x.columns != y.columns:
        return 0
    if x.count == 0:
        if x.kind == k.BOXES or y.kind == k.BOXES:
            return _UNSURE
        return int((x.kind == k.CHARS) == (y.kind == k.CHARS))
    for at in range(x.count):
        if x[at] != y[at]:
            found = 0 if x.kind == k.CHARS else _same(x[at], y[at])
            if found != 1:
                toil(at)
                return found
    toil(x.count + 4)  # even a pair must count, since shared pairs can stand for any number
    return 1


@routine("≡", 1)
def depth(site: Word, a: Word, w: Word) -> Word:
    if not is_box(w) or w.kind != k.BOXES:
        return int(is_box(w))
    if w.rank == k.FOREIGN or is_overdue():
        return k.DECLINED
    toil(4 * w.count)
    first = must(depth(site, a, w[0]))
    deepest, is_even = abs(first), first >= 0
    for at in range(1, w.count):
        found = must(depth(site, a, w[at]))
        deepest, is_even = max(deepest, abs(found)), is_even and found == first
    return deepest + 1 if is_even else -deepest - 1


@routine("≡ ≢", 2)
def match(site: Word, a: Word, w: Word) -> Word:
    found = _same(a, w)
    if found == _UNSURE and is_float(a) and is_float(w):  # as at the end of `f⍣≡`
        larger = abs(real(a)) if abs(real(a)) > abs(real(w)) else abs(real(w))
        found = int(abs(real(a) - real(w)) <= with_bits(run.tolerance) * larger)
    return k.DECLINED if found == _UNSURE else k.FALSE + (found ^ int(site.glyph == ord("≢")))


def _find(among: Word, count: int, x: Word) -> int:
    """The first place of an item, `count` if it has none, or _UNSURE."""
    if not is_box(among):
        found = _same(among, x)
        return found if found == _UNSURE else 1 - found
    if among.kind <= k.WHOLES and (is_box(x) or is_character(x)):
        return count
    x = plain(x) if among.kind == k.INTS else x
    exact = among.kind == k.CHARS or (among.kind == k.INTS and below(x + EXACT_INT, 2 * EXACT_INT))
    if exact:
        for at in range(count):
            if among[at] == x:
                return at
        return count
    is_text = is_box(x) and x.kind == k.CHARS and x.count != 0
    for at in range(count):
        if is_text and _differs(among[at], x):
            continue
        found = _same(among[at], x)
        if found != 0:
            return found if found == _UNSURE else at
    return count


@inline
def _differs(other: Word, text: Word) -> bool:
    """A quick test. Words often start alike, so it looks at the end."""
    if not is_box(other) or other.count != text.count:
        return True
    return bool(other[text.count - 1] != text[text.count - 1])


@inline
def _are_many(a: Word, w: Word) -> bool:
    pairs = count_of(a) * count_of(w)
    many = pairs > _MOST_PAIRS and min(count_of(a), count_of(w)) > 8
    if pairs > 1024:
        toil(_MOST_PAIRS if many else pairs)
    return many


def _looked_up(among: Word, sought: Word, places: bool) -> Word:
    count = count_of(among)
    if rank_of(sought) == 0:
        _are_many(among, 0)
        return _answer(_find(among, count, item(sought, 0)), count, places)
    if _are_many(among, sought):
        return k.DECLINED
    z = must(shaped_as(sought))
    for at in range(z.count):
        z[at] = _answer(_find(among, count, sought[at]), count, places)
        if z[at] == k.DECLINED:
            return given_up(z, 0, k.DECLINED)
    z.kind = k.INTS if places else k.BOOLS
    return z


@inline
def _answer(found: int, count: int, places: bool) -> Word:
    if found == _UNSURE:
        return k.DECLINED
    return found + run.io if places else k.FALSE + int(found < count)


@routine("⍳", 2)
def index_of(site: Word, a: Word, w: Word) -> Word:
    return _looked_up(a, w, True) if rank_of(a) == 1 else k.DECLINED


@routine("∊", 2)
def member(site: Word, a: Word, w: Word) -> Word:
    return _looked_up(w, a, False)


@routine("~ ∩", 2)
def sift(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) > 1:
        return k.DECLINED
    return _sifted(a, w, site.glyph == ord("∩"))


def _sifted(a: Word, w: Word, present: bool) -> Word:
    if rank_of(a) > 1 or _are_many(a, w):
        return k.DECLINED
    z, kept = must(vector(count_of(a))), 0
    for at in range(z.count):
        found = _find(w, count_of(w), item(a, at))
        if found == _UNSURE:
            return given_up(z, 0, k.DECLINED)
        z[kept] = item(a, at)
        kept += int((found < count_of(w)) == present)
    return like(cut_to(z, kept), a)


@routine("∪", 2)
def union(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) > 1:
        return k.DECLINED
    rest = must(_sifted(w, a, False))
    z = catenate(site, a, rest)
    drop(rest)
    return z


@routine("∪", 1)
def unique(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) != 1 or _are_many(w, w):
        return k.DECLINED
    z, kept = must(vector(w.count)), 0
    z.kind = w.kind
    for at in range(w.count):
        found = _find(z, kept, w[at])
        if found == _UNSURE:
            return given_up(z, 0, k.DECLINED)
        z[kept] = w[at]
        kept += int(found == kept)
    return like(cut_to(z, kept), w)


@routine("≠", 1)
def firsts(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) != 1 or w.kind == k.FLOATS:
        return k.DECLINED
    z = must(_looked_up(w, w, True))
    for at in range(z.count):
        z[at] = k.FALSE + int(z[at] == at + run.io)
    z.kind = k.BOOLS
    return z


@routine("⍸", 2)
def interval(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) != 1 or a.kind != k.INTS or not is_int(w):
        return k.DECLINED
    toil(a.count)
    found = 0
    for at in range(a.count):
        if at != 0 and a[at - 1] > a[at]:
            return k.DECLINED
        found += int(a[at] <= w)
    return found + run.io - 1


@routine("⍷", 2)
def find(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) != 1 or rank_of(w) != 1 or a.count == 0 or _are_many(a, w):
        return k.DECLINED
    z = must(vector(w.count))
    for start in range(w.count):
        found, at = int(start + a.count <= w.count), 0
        while found == 1 and at < a.count:
            found, at = _same(a[at], w[start + at]), at + 1
        must(pace(at))
        if found == _UNSURE:
            return given_up(z, 0, k.DECLINED)
        z[start] = k.FALSE + found
    z.kind = k.BOOLS
    return z


@routine("⍋ ⍒", 1)
def grade(site: Word, a: Word, w: Word) -> Word:
    """A merge sort, from runs of one item up."""
    if rank_of(w) != 1 or kind_of(w) == k.BOXES or w.count > 2048:
        return k.DECLINED
    count, down, width = w.count, site.glyph == ord("⍒"), 1
    z, other = must(vector(count)), must(vector(count))
    for at in range(count):
        z[at] = at
    while width < count:
        for start in range(0, count, 2 * width):
            middle, end = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for to in range(start, end):
                if left == middle or (right < end and _goes_first(w, z[right], z[left], down)):
                    other[to], right = z[right], right + 1
                else:
                    other[to], left = z[left], left + 1
        copy_items(z, 0, other, 0, count)
        width *= 2
    for at in range(count):
        z[at] += run.io
    return given_up(other, 0, z)


@inline
def _goes_first(w: Word, late: int, early: int, down: bool) -> bool:
    x, y = (w[early], w[late]) if down else (w[late], w[early])
    return bool(real(x) < real(y) if w.kind == k.FLOATS else x < y)
