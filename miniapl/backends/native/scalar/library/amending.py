"""Changing items of an array: in place if nothing else holds it."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.calling import NO_ROUTINE, apply, perform
from miniapl.backends.native.scalar.library.host import pace, toil
from miniapl.backends.native.scalar.library.machine import (
    below,
    enter,
    must,
    run,
)
from miniapl.backends.native.scalar.library.memory import (
    adopted,
    copied,
    drop,
    from_real,
    is_box,
    is_character,
    is_int,
    is_signal,
    item,
    kind_of,
    plain,
    rank_of,
    real,
    release,
    retain,
    scalar_kind,
    settled,
    vector,
    widen,
)
from miniapl.backends.native.scalar.library.selection import (
    are_indices,
    axis_length,
    axis_position,
    axis_rank,
    is_pair,
)
from miniapl.backends.native.scalar.words import Word

# In place of a second index: there is only one, and it is of a vector; or it picks major cells.
ONLY, MAJOR = k.NOTHING, k.UNREAD
NOT_SCALAR = 1  # in place of the site of a modifying function, which may then be the `right`


def amend(site: Word, x: Word, i: Word, j: Word, new: Word) -> Word:
    """The array after `x[i;j]←new`, or `x[i;j]f←new` if the site has a `left`.

    It borrows the indices and the new items. It takes over `x`, unless it fails.
    """
    run.fuel -= k.PRIMITIVE_FUEL
    z = k.DECLINED
    if site.left == 0 and rank_of(x) == 1 and is_signal(j) and j != k.ABSENT and not is_box(new):
        if x.refs == 1 and below(i - run.io, x.count) and x.kind == scalar_kind(new) != k.BOXES:
            x[i - run.io], x.origin = new, 0
            return x
        z = _write(0, x, run.io, i, new)
    elif site.right != 0 and j == ONLY and is_int(i) and rank_of(new) == 0:
        z = amend_picked(site.right, x, i, item(new, 0))
    elif rank_of(x) == 2 and j in (ONLY, MAJOR) and is_pair(i):
        z = _write(site.left, x, i[0][0], i[0][1], new)
    elif rank_of(x) == 1 and (j in (ONLY, MAJOR)):
        z = _write(site.left, x, run.io, i, new)
    elif rank_of(x) == 2 and j != ONLY:
        z = _write(site.left, x, i, k.ABSENT if j == MAJOR else j, new)
    if z != k.DECLINED:
        return z
    parts = must(vector(3))
    parts[0], parts[1], parts[2] = 0 if is_signal(i) else i, 0 if is_signal(j) else j, new
    z = must(perform(site, x, must(_boxed(parts)), 2))
    release(x)
    return z


def _boxed(parts: Word) -> Word:
    """Each in a vector of its own, so that a float among them changes no other."""
    for at in range(parts.count):
        one = must(vector(1))
        one[0] = parts[at]
        parts[at] = must(adopted(one))
    return settled(parts)


def _write(function: Word, x: Word, i: Word, j: Word, new: Word) -> Word:
    rank = axis_rank(i) + axis_rank(j)
    if max(axis_rank(i), axis_rank(j)) > 1 or rank_of(new) == k.FOREIGN:
        return k.DECLINED
    if not are_indices(i, x.rows) or not are_indices(j, x.columns):
        return k.DECLINED
    rows, columns = axis_length(i, x.rows), axis_length(j, x.columns)
    if rank_of(new) != 0 and (new.rank != rank or new.count != rows * columns):
        return k.DECLINED
    if rank_of(new) == 2 and new.rows != rows:
        return k.DECLINED
    if rows * columns == 0 or function == NOT_SCALAR:
        return k.DECLINED
    if function != 0 and k.CHARS in (x.kind, kind_of(new)):
        return k.DECLINED
    z = x if x.refs == 1 and x != new and x != i and x != j else must(copied(x))
    z.origin, unsure = 0, False
    for row in range(rows):
        must(pace(columns))
        start = axis_position(i, row, z.rows) * z.columns
        for column in range(columns):
            at = start + axis_position(j, column, z.columns)
            value = retain(item(new, row * columns + column if rank_of(new) != 0 else 0))
            if function != 0:
                value = apply(function, retain(z[at]), value)
            if is_signal(value):
                run.error = 0  # the array is half changed, so no handler may see it
                return k.FAILED
            unsure = _store(z, at, value) or unsure
    if z != x:
        drop(x)
    return _renewed(z) if unsure else z


def _store(z: Word, at: int, value: Word) -> bool:
    """Gives whether the array may no longer need boxes."""
    kind = scalar_kind(value)
    if z.kind != k.BOXES and kind != z.kind:
        if kind | z.kind > k.NUMBERS:
            z.kind = k.BOXES
        else:
            if kind > z.kind:
                widen(z, kind)
            value = from_real(real(value)) if z.kind == k.FLOATS else plain(value)
    if z.kind == k.BOXES:
        release(z[at])
        z.depth = max(z.depth, value.depth + 1 if is_box(value) else 1)
    z[at] = value
    return bool(z.kind == k.BOXES and (kind != k.BOXES or z.depth > k.MOST_DEPTH))


def _renewed(z: Word) -> Word:
    for at in range(z.count if z.depth <= k.MOST_DEPTH else 0):
        if scalar_kind(z[at]) == k.BOXES or is_character(z[at]) != is_character(z[0]):
            toil(at)
            return z
    return settled(z)


def amend_picked(function: Word, x: Word, i: Word, new: Word) -> Word:
    """The array after `(i⊃x)←new` or `(i⊃x)f←new`, or DECLINED. It borrows as `amend` does."""
    if rank_of(i) == 1 and i.count == 2 and i.kind == k.INTS and not is_box(new):
        simple = function == 0 or function.scalar != 0
        return amend_inside(function, x, i[0], i[1], new) if simple else k.DECLINED
    if rank_of(x) != 1 or not below(i - run.io, x.count):
        return k.DECLINED
    at = i - run.io
    z = x if x.refs == 1 else must(copied(x))
    if function == 0:
        value = retain(new)
    else:
        value = must(modify(function, z[at], retain(new)))
        z[at] = 0 if z.kind == k.BOXES else z[at]
    z.origin = 0
    if z != x:
        drop(x)
    return _renewed(z) if _store(z, at, value) else z


def amend_inside(function: Word, x: Word, i: Word, j: Word, new: Word) -> Word:
    """The same for `(i⊃x)[j]←new`, or a scalar function before the arrow."""
    if rank_of(x) != 1 or not below(i - run.io, x.count) or rank_of(x[i - run.io]) != 1:
        return k.DECLINED
    run.fuel -= k.PRIMITIVE_FUEL
    z = x if x.refs == 1 else must(copied(x))
    changed = _write(function, z[i - run.io], run.io, j, new)
    if is_signal(changed):
        if z != x:
            drop(z)
        return changed
    z[i - run.io], z.origin, z.depth = changed, 0, max(z.depth, changed.depth + 1)
    if z != x:
        drop(x)
    return z if z.depth <= k.MOST_DEPTH else k.FAILED


def amend_selected(function: Word, x: Word, selector: Word, left: Word, new: Word) -> Word:
    """The same for `(left selector x)←new` on a vector, which selects from its indices instead."""
    if rank_of(x) != 1 or rank_of(left) > 1 or kind_of(left) > k.WHOLES:
        return k.DECLINED
    numbers = must(vector(x.count))
    for at in range(x.count):
        numbers[at] = at + 1  # so that a fill item is no index
    chosen = perform(selector, left, numbers, 2)
    if chosen == k.FAILED:
        run.error = 0
        return chosen
    indices = must(copied(chosen))
    drop(chosen)
    for at in range(indices.count):
        indices[at] += run.io - 1
    z = x if indices.count == 0 and rank_of(new) == 0 else _write(function, x, run.io, indices, new)
    drop(indices)
    return z


def modify(site: Word, old: Word, w: Word) -> Word:
    """The value after `name f←w`, for a primitive. It takes over both, unless it fails.

    The name stays its array's only holder, so that a routine may change that. The arguments are
    swapped if the site has a `right`.
    """
    x, y = (w, old) if site.right != 0 else (old, w)
    z = k.DECLINED
    if site.routine > NO_ROUTINE and rank_of(old) != k.FOREIGN and rank_of(w) != k.FOREIGN:
        run.fuel -= k.PRIMITIVE_FUEL
        z = enter(site.routine, site, x, y)
    z = must(perform(site, x, y, 3) if z == k.DECLINED else z)
    release(old)
    release(w)
    return z
