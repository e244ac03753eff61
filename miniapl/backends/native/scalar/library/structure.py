"""Routines for shape, nesting, joining and turning."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import is_overdue, pace, toil
from miniapl.backends.native.scalar.library.machine import below, must, routine, run
from miniapl.backends.native.scalar.library.memory import (
    adopted,
    copy_items,
    count_of,
    enclosed,
    few,
    fill_of,
    given_up,
    is_box,
    is_int,
    is_signal,
    item,
    kind_of,
    like,
    make,
    rank_of,
    retain,
    room,
    settled,
    shaped_as,
    vector,
    whole,
)
from miniapl.backends.native.scalar.words import Word


@routine("≢", 1)
def tally(site: Word, a: Word, w: Word) -> Word:
    return (w.rows if w.rank == 2 else w.count) if is_box(w) else 1


@routine("⍴", 1)
def shape(site: Word, a: Word, w: Word) -> Word:
    z = must(vector(rank_of(w)))
    if z.count != 0:
        z[0] = w.rows
        z[z.count - 1] = w.columns
    return z


@routine("⍴", 2)
def reshape(site: Word, a: Word, w: Word) -> Word:
    rank, count = count_of(a), count_of(w)
    if rank_of(a) > 1 or rank > 2 or count == 0 or kind_of(a) > k.NUMBERS:
        return k.DECLINED
    rows = whole(a[0]) if rank == 2 else 1
    columns = whole(item(a, rank - 1)) if rank != 0 else 1
    if not below(rows | columns, k.MOST_ITEMS):
        return k.DECLINED
    z, source = must(make(rank, rows, columns)), 0
    for at in range(z.count):
        z[at] = item(w, source)
        source = source + 1 if source + 1 < count else 0
    return like(z, w)


@routine(",", 1)
def ravel(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) == 1:
        return retain(w)
    z = must(vector(count_of(w)))
    copy_items(z, 0, w, 0, z.count)
    return like(z, w)


@routine("⍪", 1)
def table(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) == 2:
        return retain(w)
    z = must(make(2, count_of(w), 1))
    copy_items(z, 0, w, 0, z.count)
    return like(z, w)


@routine("⍳", 1)
def indices(site: Word, a: Word, w: Word) -> Word:
    count = whole(w)
    if not below(count, k.MOST_ITEMS):
        return k.DECLINED
    z, origin = must(vector(count)), run.io
    for at in range(count):
        z[at] = at + origin
    return z


@routine("⊂", 1)
def enclose(site: Word, a: Word, w: Word) -> Word:
    return enclosed(w)


@routine("⊆", 1)
def nest(site: Word, a: Word, w: Word) -> Word:
    if kind_of(w) != k.BOXES:
        return enclosed(w)
    return retain(w) if is_box(item(w, 0)) else k.DECLINED


@routine(", ⍪", 2)
def catenate(site: Word, a: Word, w: Word) -> Word:
    if not is_box(a) and not is_box(w):
        return few(2, a, w, a, a)
    if rank_of(a) == 2 or rank_of(w) == 2:
        return _stack(a, w) if site.glyph == ord("⍪") else _abreast(a, w)
    left, right = count_of(a), count_of(w)
    if left == 0 or right == 0:
        if left + right == 0 and (a.kind != w.kind or a.kind == k.BOXES):
            return k.DECLINED
        return ravel(site, 0, w if left == 0 else a)
    if rank_of(a) == 1 and a.refs == 1 and left + right <= room(a) and a.kind == kind_of(w):
        return retain(_extended(a, w))
    z = must(vector(left + right))
    copy_items(z, 0, a, 0, left)
    copy_items(z, left, w, 0, right)
    return _joined(z, a, w)


def _extended(a: Word, w: Word) -> Word:
    """Nothing else holds `a`, and it has room."""
    copy_items(a, a.count, w, 0, count_of(w))
    if a.kind == k.BOXES:
        for at in range(count_of(w)):
            retain(item(w, at))
        a.depth = max(a.depth, w.depth if is_box(w) else 1)
    a.count += count_of(w)
    a.columns, a.origin = a.count, 0
    return a


def _joined(z: Word, a: Word, w: Word) -> Word:
    if kind_of(a) == kind_of(w) and kind_of(a) != k.BOXES:
        z.kind = kind_of(a)
        return z
    return adopted(z) if z.count != 0 else given_up(z, 0, k.DECLINED)


def _stack(a: Word, w: Word) -> Word:
    if rank_of(a) == 0 or rank_of(w) == 0 or a.columns != w.columns:
        return k.DECLINED
    z = must(make(2, a.rows + w.rows, a.columns))
    copy_items(z, 0, a, 0, a.count)
    copy_items(z, a.count, w, 0, w.count)
    return _joined(z, a, w)


def _abreast(a: Word, w: Word) -> Word:
    rows = a.rows if rank_of(a) == 2 else w.rows
    if (rank_of(a) != 0 and tally(0, 0, a) != rows) or (rank_of(w) != 0 and tally(0, 0, w) != rows):
        return k.DECLINED
    left, right = a.columns if rank_of(a) == 2 else 1, w.columns if rank_of(w) == 2 else 1
    z = must(make(2, rows, left + right))
    for row in range(rows):
        copy_items(z, row * z.columns, a, row * left if rank_of(a) != 0 else 0, left)
        copy_items(z, row * z.columns + left, w, row * right if rank_of(w) != 0 else 0, right)
    return _joined(z, a, w)


@routine("⌽ ⊖", 1)
def reverse(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) == 0:
        return retain(w)
    z, columns = must(shaped_as(w)), w.columns
    for row in range(w.rows):
        if site.glyph == ord("⊖") and w.rank == 2:
            copy_items(z, row * columns, w, (w.rows - 1 - row) * columns, columns)
            continue
        for at in range(columns):
            z[row * columns + at] = w[(row + 1) * columns - 1 - at]
    return like(z, w)


@routine("⌽ ⊖", 2)
def rotate(site: Word, a: Word, w: Word) -> Word:
    amount = whole(a)
    if rank_of(a) == 1 and a.kind == k.INTS and rank_of(w) == 2 and w.count != 0 and a.count > 1:
        return _rotate_each(a, w, site.glyph == ord("⊖"))
    if not is_int(amount) or rank_of(w) == 0:
        return k.DECLINED
    if w.count == 0:
        return retain(w)
    downwards = site.glyph == ord("⊖") and w.rank == 2
    length = w.count if downwards else w.columns
    cut = amount % w.rows * w.columns if downwards else amount % length
    z = must(shaped_as(w))
    for row in range(1 if downwards else w.rows):
        copy_items(z, row * length, w, row * length + cut, length - cut)
        copy_items(z, (row + 1) * length - cut, w, row * length, cut)
    return like(z, w)


def _rotate_each(amounts: Word, w: Word, downwards: bool) -> Word:
    length, step = (w.rows, w.columns) if downwards else (w.columns, 1)
    count, stride = (w.columns, 1) if downwards else (w.rows, w.columns)
    if amounts.count != count:
        return k.DECLINED
    z = must(shaped_as(w))
    for row in range(count):
        for at in range(length):
            z[row * stride + at * step] = w[row * stride + (at + amounts[row]) % length * step]
    return like(z, w)


@routine("⍉", 1)
def transpose(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) < 2:
        return retain(w)
    z = must(make(2, w.columns, w.rows))
    for row in range(w.rows):
        must(pace(w.columns))
        for at in range(w.columns):
            z[at * w.rows + row] = w[row * w.columns + at]
    return like(z, w)


@routine("↓", 1)
def split(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) < 2:
        return enclosed(w) if rank_of(w) == 1 else k.DECLINED
    if w.rows == 0:
        return k.DECLINED
    z = must(vector(w.rows))
    for row in range(w.rows):
        z[row] = piece(w, row * w.columns, w.columns)
        if is_signal(z[row]):
            return given_up(z, row, z[row])
    return settled(z)


def piece(w: Word, start: int, count: int) -> Word:
    """A run of the items, as a vector."""
    z = must(vector(count))
    copy_items(z, 0, w, start, count)
    return like(z, w)


@routine("↑", 1)
def mix(site: Word, a: Word, w: Word) -> Word:
    if not is_box(w) or w.kind != k.BOXES:
        return retain(w)
    if w.rank == 0:
        return retain(w[0])
    if w.count != 0 and rank_of(w[0]) == 0:
        return _mix_scalars(w)
    width = 0
    for at in range(w.count):
        if rank_of(w[at]) != 1 or w[at].kind == k.BOXES:
            return _mix_alike(w)
        width = max(width, w[at].count)
    if w.rank != 1 or width == 0:
        return k.DECLINED
    z = must(make(2, w.count, width))
    for row in range(w.count):
        each = w[row]
        copy_items(z, row * width, each, 0, each.count)
        for at in range(each.count, width):
            z[row * width + at] = fill_of(each)
    return settled(z)


def _mix_scalars(w: Word) -> Word:
    z = must(shaped_as(w))
    for at in range(w.count):
        if rank_of(w[at]) != 0:
            return given_up(z, 0, k.DECLINED)
        z[at] = item(w[at], 0)
    return adopted(z)


def _mix_alike(w: Word) -> Word:
    for at in range(w.count):
        if w.rank != 1 or rank_of(w[at]) != 1 or w[at].count != w[0].count or w[0].count == 0:
            return k.DECLINED
    z = must(make(2, w.count, w[0].count))
    for row in range(w.count):
        copy_items(z, row * z.columns, w[row], 0, z.columns)
    return adopted(z)


@routine("∊", 1)
def enlist(site: Word, a: Word, w: Word) -> Word:
    if not is_box(w) or w.kind != k.BOXES:
        return ravel(site, a, w)
    count = _leaves(w, 0)
    if count == 0 or count >= k.MOST_ITEMS >> 4:
        return k.DECLINED
    z = must(vector(count))
    _gather_leaves(z, 0, w)
    return settled(z)


def _leaves(x: Word, found: int) -> int:
    if not is_box(x) or x.kind != k.BOXES:
        return found + count_of(x)
    toil(4 * x.count)
    for at in range(x.count):
        if found < k.MOST_ITEMS >> 4 and not is_overdue():
            found = _leaves(x[at], found)
    return k.MOST_ITEMS if x.rank == k.FOREIGN or is_overdue() else found


def _gather_leaves(z: Word, to: int, x: Word) -> int:
    if not is_box(x) or x.kind != k.BOXES:
        copy_items(z, to, x, 0, count_of(x))
        return to + count_of(x)
    for at in range(x.count):
        to = _gather_leaves(z, to, x[at])
    return to


@routine("⊆ ⊂", 2)
def partition(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) != 1 or rank_of(w) != 1 or a.count != w.count or a.kind > k.WHOLES:
        return k.DECLINED
    encloses, count, before = site.glyph == ord("⊂"), 0, 0
    for at in range(a.count):
        mark = whole(a[at])
        if mark < 0 or (encloses and mark > 1):
            return k.DECLINED
        count += int(mark > before)
        before = 0 if encloses else mark
    if count == 0:
        return k.DECLINED
    toil(a.count)
    z, done, start, before = must(vector(count)), 0, -1, 0
    for at in range(a.count + 1):
        mark = whole(a[at]) if at < a.count else 0
        if start >= 0 and (mark > before or at == a.count or (mark == 0 and not encloses)):
            z[done] = must(piece(w, start, at - start))
            done, start = done + 1, -1
        if mark > before:
            start = at
        before = 0 if encloses else mark
    return settled(z)


@routine("⊢ ⊣", 1)
@routine("⊢ ⊣", 2)
def same(site: Word, a: Word, w: Word) -> Word:
    return retain(a if a != k.ABSENT and site.glyph == ord("⊣") else w)
