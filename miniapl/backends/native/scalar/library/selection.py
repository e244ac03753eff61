"""Routines that select items, and bracket indexing."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.calling import perform
from miniapl.backends.native.scalar.library.host import toil
from miniapl.backends.native.scalar.library.machine import below, inline, must, routine, run
from miniapl.backends.native.scalar.library.memory import (
    adopted,
    copy_items,
    count_of,
    enclosed,
    fill_of,
    given_up,
    is_box,
    is_int,
    item,
    kind_of,
    like,
    make,
    plain,
    rank_of,
    release,
    retain,
    settled,
    shaped_as,
    vector,
    whole,
)
from miniapl.backends.native.scalar.library.structure import piece
from miniapl.backends.native.scalar.words import Word


@routine("⊃", 1)
def first(site: Word, a: Word, w: Word) -> Word:
    return retain(item(w, 0)) if count_of(w) != 0 else fill_of(w)


def last(site: Word, a: Word, w: Word) -> Word:
    """`⊃⌽w`."""
    return retain(w[w.count - 1]) if rank_of(w) == 1 and w.count != 0 else k.DECLINED


@routine("⊃", 2)
def pick(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) > 1 or (count_of(a) == 0 and a.kind > k.NUMBERS):
        return k.DECLINED
    for level in range(count_of(a)):
        at = _place(w, item(a, level))
        if at < 0:
            return k.DECLINED
        w = w[at]
    return retain(w)


@inline
def position(index: Word, length: int) -> int:
    """An index, counted from 0; or ¯1 if it is not one."""
    at = (index if is_int(index) else k.DECLINED if is_box(index) else whole(index)) - run.io
    return int(at) if below(at, length) else -1


@inline
def _place(x: Word, index: Word) -> int:
    """Where an item is in the ravel, given a number for a vector or a pair for a matrix; or ¯1."""
    if rank_of(x) == 1:
        return position(index, x.count)
    return _place_of_pair(x, index) if rank_of(x) == 2 else -1


def _place_of_pair(x: Word, index: Word) -> int:
    if rank_of(index) != 1 or index.count != 2:
        return -1
    row, column = position(index[0], x.rows), position(index[1], x.columns)
    return -1 if min(row, column) < 0 else int(row * x.columns + column)


@inline
def is_pair(index: Word) -> bool:
    """Whether it is `⊂i j`."""
    if not is_box(index) or index.rank != 0 or rank_of(index[0]) != 1:
        return False
    return bool(index[0].count == 2 and index[0].kind <= k.NUMBERS)


@routine("↑ ↓", 2)
def take_or_drop(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) > 1 or not 0 < count_of(a) <= max(rank_of(w), 1) or kind_of(a) > k.NUMBERS:
        return k.DECLINED
    takes, amount = site.glyph == ord("↑"), whole(item(a, 0))
    if rank_of(w) < 2:
        return window(
            w, 0, 1, _start(takes, amount, count_of(w)), _size(takes, amount, count_of(w))
        )
    left, columns = 0, w.columns
    if count_of(a) == 2:
        left, columns = _start(takes, whole(a[1]), columns), _size(takes, whole(a[1]), columns)
    return window(w, _start(takes, amount, w.rows), _size(takes, amount, w.rows), left, columns)


@inline
def _size(takes: bool, amount: int, length: int) -> int:
    if not is_int(amount):
        return -1
    return abs(amount) if takes else max(length - abs(amount), 0)


@inline
def _start(takes: bool, amount: int, length: int) -> int:
    if takes:
        return length + amount if amount < 0 else 0
    return min(max(amount, 0), length)


def window(w: Word, top: int, rows: int, left: int, columns: int) -> Word:
    """A part of an array, with fill items wherever that lies outside it."""
    if not below(rows | columns, k.MOST_ITEMS):
        return k.DECLINED
    height, width = (w.rows, w.columns) if is_box(w) else (1, 1)
    inside = top >= 0 and left >= 0 and top + rows <= height and left + columns <= width
    is_prefix = inside and left == 0 and columns != 0 and rank_of(w) == 1
    if is_prefix and w.refs == 1 and (w.kind != k.BOXES or is_box(w[0])):
        return _shortened(w, columns)
    fill = 0 if inside else must(fill_of(w))
    fill = k.FALSE if kind_of(w) == k.BOOLS else fill
    fill = -k.FLOAT_BIAS if kind_of(w) == k.FLOATS else fill
    z = must(make(max(rank_of(w), 1), rows, columns))
    start, end = min(max(-left, 0), columns), max(min(width - left, columns), 0)
    for row in range(rows):
        if not inside:
            for at in range(columns):
                z[row * columns + at] = fill
        if below(top + row, height) and start < end:
            copy_items(z, row * columns + start, w, (top + row) * width + left + start, end - start)
    z = like(z, w)
    release(fill)
    return z


def _shortened(w: Word, count: int) -> Word:
    """Nothing else holds the vector, so a stack pops in constant time."""
    if w.kind == k.BOXES:
        for at in range(count, w.count):
            release(w[at])
    w.count, w.columns, w.origin = count, count, 0
    return retain(w)


@routine("/ ⌿", 2)
def replicate(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) > 1 or kind_of(a) > k.WHOLES:
        return k.DECLINED
    downwards = site.glyph == ord("⌿") and rank_of(w) == 2
    length = (w.rows if downwards else w.columns) if is_box(w) else 1
    steps = length if count_of(a) == 1 else count_of(a)
    if length != steps and length != 1:
        return k.DECLINED
    many_counts, many_cells, total = int(count_of(a) != 1), int(length != 1), 0
    for at in range(steps):
        if not below(plain(item(a, at * many_counts)), k.MOST_ITEMS):
            return k.DECLINED
        total += plain(item(a, at * many_counts))
    if steps == 0 and count_of(a) == 1 and plain(item(a, 0)) < 0:
        return k.DECLINED
    rows = w.rows if is_box(w) else 1
    turns = steps if downwards else steps * rows
    if turns >= k.MOST_ITEMS:
        return k.DECLINED
    toil(turns)
    z = must(make(2, total, w.columns) if downwards else make(max(rank_of(w), 1), rows, total))
    to = 0
    for row in range(1 if downwards else rows):
        for at in range(steps):
            for _ in range(plain(item(a, at * many_counts))):
                if downwards:
                    copy_items(z, to * w.columns, w, at * many_cells * w.columns, w.columns)
                else:
                    z[to] = item(w, row * length + at * many_cells)
                to += 1
    return like(z, w)


@routine("⍸", 1)
def where(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) != 1 or w.kind > k.WHOLES:
        return k.DECLINED
    total = 0
    for at in range(w.count):
        if not below(plain(w[at]), k.MOST_ITEMS):
            return k.DECLINED
        total += plain(w[at])
    toil(w.count)
    z, to = must(vector(total)), 0
    for at in range(w.count):
        for _ in range(plain(w[at])):
            z[to] = at + run.io
            to += 1
    return z


def marked(mask: Word, w: Word) -> Word:
    """The indices that the result of a function on the right of @ selects. It takes over that."""
    if rank_of(mask) != 1 or rank_of(w) != 1 or mask.count != w.count:
        return k.FAILED
    for at in range(mask.count):
        if not below(plain(mask[at]), 2):
            return k.FAILED
    z = where(0, 0, mask)
    release(mask)
    return z


@routine("\\ ⍀", 2)
def expand(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) != 1 or rank_of(w) != 1 or a.kind > k.WHOLES or w.kind == k.BOXES:
        return k.DECLINED
    z, taken = must(vector(a.count)), 0
    for at in range(a.count):
        if not below(plain(a[at]), 2) or taken + plain(a[at]) > w.count:
            return given_up(z, 0, k.DECLINED)
        z[at] = w[taken] if plain(a[at]) == 1 else fill_of(w)
        taken += plain(a[at])
    return settled(z) if taken == w.count and a.count != 0 else given_up(z, 0, k.DECLINED)


# Indexing. The site's function takes the array on the left, and the indices that are given.


def index_vector(site: Word, x: Word, i: Word) -> Word:
    """`x[i]`. It borrows both."""
    if is_box(x) and x.rank == 1 and below(i - run.io, x.count):
        found = x[i - run.io]
        return enclosed(found) if is_box(found) else found
    return perform(site, x, i, 3)


def index_matrix(site: Word, x: Word, i: Word, j: Word) -> Word:
    """`x[i;j]`, where either may be ABSENT."""
    if is_box(x) and x.rank == 2 and below(i - run.io, x.rows) and below(j - run.io, x.columns):
        found = x[(i - run.io) * x.columns + j - run.io]
        return enclosed(found) if is_box(found) else found
    run.fuel -= k.PRIMITIVE_FUEL
    if rank_of(x) == 2 and j == k.ABSENT and below(i - run.io, x.rows):
        row = piece(x, (i - run.io) * x.columns, x.columns)
        return k.FAILED if row == k.DECLINED else row
    z = _section(x, i, j) if rank_of(x) == 2 else k.DECLINED
    if z != k.DECLINED:
        return z
    both = must(vector(2))
    both[0], both[1] = 0 if i == k.ABSENT else i, 0 if j == k.ABSENT else j
    return perform(site, x, must(adopted(both)), 2)


def gather(site: Word, a: Word, w: Word) -> Word:
    """`a[w]`."""
    if rank_of(a) == 0 or (count_of(w) == 0 and (a.rank != 1 or kind_of(w) > k.NUMBERS)):
        return k.DECLINED
    z = must(shaped_as(w))
    for at in range(z.count):
        source = _place(a, item(w, at))
        if source < 0:
            return given_up(z, 0, k.DECLINED)
        z[at] = a[source]
    return like(z, a)


def major_cells(site: Word, a: Word, w: Word) -> Word:
    return gather(site, a, w) if rank_of(a) == 1 else k.DECLINED


@routine("⌷", 2)
def squad(site: Word, a: Word, w: Word) -> Word:
    if rank_of(a) > 1 or not 0 < count_of(a) <= rank_of(w):
        return k.DECLINED
    if w.rank == 1:
        return k.DECLINED if kind_of(item(a, 0)) > k.NUMBERS else gather(site, w, item(a, 0))
    return _section(w, item(a, 0), a[1] if count_of(a) == 2 else k.ABSENT)


@inline
def axis_rank(index: Word) -> int:
    return 1 if index == k.ABSENT else 9 if kind_of(index) > k.NUMBERS else rank_of(index)


@inline
def axis_length(index: Word, length: int) -> int:
    return length if index == k.ABSENT else count_of(index)


@inline
def axis_position(index: Word, at: int, length: int) -> int:
    return at if index == k.ABSENT else position(item(index, at), length)


def are_indices(index: Word, length: int) -> bool:
    for at in range(0 if index == k.ABSENT else count_of(index)):
        if position(item(index, at), length) < 0:
            return False
    return True


def _section(x: Word, i: Word, j: Word) -> Word:
    if max(axis_rank(i), axis_rank(j)) > 1:
        return k.DECLINED
    if not are_indices(i, x.rows) or not are_indices(j, x.columns):
        return k.DECLINED
    rows, columns = axis_length(i, x.rows), axis_length(j, x.columns)
    rank = axis_rank(i) + axis_rank(j)
    z = must(make(2, rows, columns) if rank == 2 else make(rank, 1, rows * columns))
    for row in range(rows):
        start = axis_position(i, row, x.rows) * x.columns
        if j == k.ABSENT:
            copy_items(z, row * columns, x, start, columns)
            continue
        for at in range(columns):
            z[row * columns + at] = x[start + position(item(j, at), x.columns)]
    return like(z, x)
