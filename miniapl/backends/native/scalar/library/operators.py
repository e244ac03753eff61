"""Routines of the operators that loop. A site's `left` and `right` are those of its operands."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.calling import apply, perform
from miniapl.backends.native.scalar.library.machine import below, inline, loop, must, run
from miniapl.backends.native.scalar.library.memory import (
    copy_items,
    count_of,
    cut_to,
    drop,
    emptied,
    enclosed,
    given_up,
    is_signal,
    item,
    like,
    make,
    paired,
    rank_of,
    release,
    retain,
    settled,
    shaped_as,
    typical,
    vector,
    whole,
)
from miniapl.backends.native.scalar.library.search import index_of
from miniapl.backends.native.scalar.library.selection import first, window
from miniapl.backends.native.scalar.library.structure import piece, tally
from miniapl.backends.native.scalar.words import Word


@inline
def _value(found: Word) -> Word:
    return k.FAILED if is_signal(found) else found


def _collected(z: Word, missing: bool) -> Word:
    return given_up(z, z.count, k.NOTHING) if missing else settled(z)


@loop("¨", 1)
@loop("¨", 2)
def each(site: Word, a: Word, w: Word) -> Word:
    model = must(paired(a, w))
    if count_of(model) == 0:
        return _on_fills(site, a, w, model) if site.left.owns != 0 else k.DECLINED
    z = must(shaped_as(model))
    left, right, missing = int(count_of(a) != 1), int(count_of(w) != 1), False
    for at in range(z.count):
        z[at] = apply(site.left, retain(item(a, at * left)), retain(item(w, at * right)))
        if z[at] == k.FAILED:
            return given_up(z, at, k.FAILED)
        missing = missing or z[at] == k.NOTHING
    return _collected(z, missing)


def _on_fills(site: Word, a: Word, w: Word, model: Word) -> Word:
    x, y = must(first(site, 0, a)) if a != k.ABSENT else a, must(first(site, 0, w))
    found = must(apply(site.left, x, y))
    z = emptied(must(shaped_as(model)), typical(found))
    release(found)
    return _value(z)


@loop("∘.", 2)
def outer(site: Word, a: Word, w: Word) -> Word:
    rank, left, right = rank_of(a) + rank_of(w), count_of(a), count_of(w)
    if rank > 2 or left == 0 or right == 0:
        return k.DECLINED
    model = a if rank_of(a) != 0 else w
    if rank_of(a) == 1 and rank_of(w) == 1:
        z = must(make(2, left, right))
    else:
        z = must(shaped_as(model))
    simple = rank_of(a) == 1 and rank_of(w) == 1 and max(a.kind, w.kind) < k.BOXES
    if simple and site.left.scalar != 0 and right > 3:
        return _by_rows(site.left, z, a, w)
    missing = False
    for at in range(z.count):
        z[at] = apply(site.left, retain(item(a, at // right)), retain(item(w, at % right)))
        if z[at] == k.FAILED:
            return given_up(z, at, k.FAILED)
        missing = missing or z[at] == k.NOTHING
    return _collected(z, missing)


def _by_rows(function: Word, z: Word, a: Word, w: Word) -> Word:
    for row in range(z.rows):
        found = must(apply(function, a[row], retain(w)))
        if found.kind == k.BOXES:
            return k.FAILED
        copy_items(z, row * z.columns, found, 0, z.columns)
        drop(found)
    return settled(z)


def _fold(function: Word, w: Word, start: int, step: int, length: int) -> Word:
    total = retain(w[start + (length - 1) * step])
    for back in range(2, length + 1):
        total = apply(function, retain(w[start + (length - back) * step]), must(_value(total)))
    return total


@loop("/ ⌿", 1)
def reduce(site: Word, a: Word, w: Word) -> Word:
    if rank_of(w) == 0:
        return retain(w)
    downwards = site.glyph == ord("⌿") and w.rank == 2
    length, step = (w.rows, w.columns) if downwards else (w.columns, 1)
    count, stride = (w.columns, 1) if downwards else (w.rows, w.columns)
    if w.count == 0 or (site.left.glyph == ord(",") and w.count > 64):  # Python copies only once
        return k.DECLINED
    z, missing = must(make(w.rank - 1, 1, count)), False
    for at in range(count):
        z[at] = _fold(site.left, w, at * stride, step, length)
        if z[at] == k.FAILED:
            return given_up(z, at, k.FAILED)
        missing = missing or z[at] == k.NOTHING
    return _collected(z, missing)


@loop("/ ⌿", 2)
def reduce_windows(site: Word, a: Word, w: Word) -> Word:
    """Longer windows of floats have an order of their own under a primitive."""
    if not below(a - 2, 8) or rank_of(w) != 1 or w.count < a:
        return k.DECLINED
    if a != 2 and site.left.owns == 0 and (w.kind != k.INTS or site.left.scalar == 0):
        return k.DECLINED
    z = must(vector(w.count + 1 - a))
    for at in range(z.count):
        z[at] = _value(_fold(site.left, w, at, 1, a))
        if z[at] == k.FAILED:
            return given_up(z, at, k.FAILED)
    return settled(z)


@loop("\\ ⍀", 1)
def scan(site: Word, a: Word, w: Word) -> Word:
    """A primitive must be one whose scan is a running total."""
    if rank_of(w) == 0 or w.count == 0:
        return retain(w)
    glyph = site.left.glyph
    running = glyph in (ord("+"), ord("×"), ord("⌈"), ord("⌊")) and w.kind <= k.NUMBERS
    running = running or (glyph in (ord("∧"), ord("∨"), ord("≠")) and w.kind == k.BOOLS)
    if not running and site.left.owns == 0:
        return k.DECLINED
    downwards = site.glyph == ord("⍀") and w.rank == 2
    length, step = (w.rows, w.columns) if downwards else (w.columns, 1)
    count, stride = (w.columns, 1) if downwards else (w.rows, w.columns)
    z = must(shaped_as(w))
    for row in range(count):
        for done in range(length):
            at = row * stride + done * step
            if running and done != 0:
                z[at] = must(apply(site.left, z[at - step], w[at]))
            else:
                z[at] = must(_value(_fold(site.left, w, row * stride, step, done + 1)))
    return settled(z)


@loop("⌺", 1)
def stencil(site: Word, a: Word, w: Word) -> Word:
    """`ranks` has a byte for each size of the window, which is odd."""
    height, width = max(site.ranks >> 8, 1), site.ranks & 255
    if rank_of(w) != 1 + int(site.ranks > 255) or w.rows < height or w.columns < width:
        return k.DECLINED
    z = must(shaped_as(w))
    for at in range(w.count):
        top, left = at // w.columns - height // 2, at % w.columns - width // 2
        padding = must(vector(w.rank))
        padding[0] = _padding(top, height, w.rows)
        padding[w.rank - 1] = _padding(left, width, w.columns)
        z[at] = must(_value(apply(site.left, padding, must(_window(w, top, height, left, width)))))
    z = must(settled(z))
    return perform(site.right, k.ABSENT, z, 0) if z.kind == k.BOXES else z


def _window(w: Word, top: int, rows: int, left: int, columns: int) -> Word:
    z = window(retain(w), top, rows, left, columns)  # held twice, so that it is not cut short
    release(w)
    return _value(z)


@inline
def _padding(start: int, size: int, length: int) -> int:
    return -start if start < 0 else min(0, length - start - size)


@loop(".", 2)
def inner(site: Word, a: Word, w: Word) -> Word:
    """`left` is the site of `f/`, and `right` that of `g¨`."""
    if rank_of(a) == 0 or rank_of(w) == 0 or a.count == 0 or w.count == 0:
        return k.DECLINED
    length, columns = (w.rows, w.columns) if w.rank == 2 else (w.count, 1)
    if a.columns != length or length < 2 or a.count * columns > 1 << 12:
        return k.DECLINED
    rank = a.rank + w.rank - 2
    z = must(make(2, a.rows, columns) if rank == 2 else make(rank, 1, a.rows * columns))
    for at in range(z.count):
        row = retain(a) if a.rank == 1 else must(piece(a, at // columns * length, length))
        column = retain(w) if w.rank == 1 else must(_column(w, at % columns))
        terms = must(_value(apply(site.right, row, column)))
        total = must(_value(apply(site.left, k.ABSENT, terms)))
        z[at] = retain(item(total, 0))
        release(total)
    return settled(z)


def _column(w: Word, column: int) -> Word:
    z = must(vector(w.rows))
    for row in range(w.rows):
        z[row] = w[row * w.columns + column]
    return like(z, w)


@loop("⍤", 1)
@loop("⍤", 2)
def rank(site: Word, a: Word, w: Word) -> Word:
    """`ranks` has a byte for each argument. The frames must be vectors."""
    left, right = max(rank_of(a) - (site.ranks >> 8), 0), max(rank_of(w) - (site.ranks & 255), 0)
    if left + right == 0:
        return _value(apply(site.left, retain(a), retain(w)))
    count = tally(site, 0, w if right != 0 else a)
    if max(left, right) > 1 or count == 0 or (left != 0 and tally(site, 0, a) != count):
        return k.DECLINED
    z = must(vector(count))
    for at in range(count):
        x = must(_cell(a, at)) if left != 0 else retain(a)
        y = must(_cell(w, at)) if right != 0 else retain(w)
        z[at] = must(_value(apply(site.left, x, y)))
    return _mixed(site, z)


def _cell(x: Word, at: int) -> Word:
    return _value(piece(x, at * x.columns, x.columns) if x.rank == 2 else enclosed(x[at]))


def _mixed(site: Word, results: Word) -> Word:
    """The operand has been called, so it is too late to decline."""
    results = must(settled(results))
    return perform(site.right, k.ABSENT, results, 0)


@loop("⌸", 1)
@loop("⌸", 2)
def key(site: Word, a: Word, w: Word) -> Word:
    keys = w if a == k.ABSENT else a
    if rank_of(keys) != 1 or rank_of(w) != 1 or keys.count != w.count or w.count == 0:
        return k.DECLINED
    firsts, z, done = must(index_of(site, keys, keys)), must(vector(w.count)), 0
    for at in range(w.count):
        if firsts[at] != at + run.io:
            continue
        group, size = must(vector(w.count - at)), 0
        for other in range(at, w.count):
            group[size] = other + run.io if a == k.ABSENT else w[other]
            size += int(firsts[other] == firsts[at])
        group = cut_to(group, size) if a == k.ABSENT else must(like(cut_to(group, size), w))
        z[done] = must(_value(apply(site.left, must(enclosed(keys[at])), group)))
        done += 1
    drop(firsts)
    return _mixed(site, cut_to(z, done))


def times(count: Word) -> Word:
    """The right operand of ⍣."""
    found = whole(count)
    return found if found >= 0 else k.FAILED
