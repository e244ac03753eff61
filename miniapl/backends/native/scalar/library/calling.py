"""Calling the function of a site, reading names, and what the steps of a body need."""

from __future__ import annotations

from miniapl.backends.native.scalar import objects as o
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.crossing import inward, outward
from miniapl.backends.native.scalar.library.host import poll_if_due, request, toil
from miniapl.backends.native.scalar.library.machine import (
    below,
    enter,
    inline,
    must,
    peek,
    poke,
    python,
    routine,
    run,
)
from miniapl.backends.native.scalar.library.memory import (
    count_of,
    is_box,
    is_signal,
    is_space,
    item,
    plain,
    rank_of,
    release,
    retain,
    settled,
    shaped_as,
    vector,
    whole,
)
from miniapl.backends.native.scalar.words import Word

UNLINKED, NO_ROUTINE = 0, 1  # in place of the address of a site's routine
MOST_ERRORS = 1 << 22  # in a run, for each may leave a few holders counted for ever


def perform(site: Word, a: Word, w: Word, lent: int) -> Word:
    """A primitive that the program calls. It takes over the arguments that are not `lent`."""
    run.fuel -= k.PRIMITIVE_FUEL if is_box(a) or is_box(w) else 1
    must(poll_if_due())
    if lent & 2 != 0:
        retain(a)
    if lent & 1 != 0:
        retain(w)
    return _consume(site, a, w)


@inline
def _consume(site: Word, a: Word, w: Word) -> Word:
    z = k.DECLINED
    if site.routine > NO_ROUTINE and rank_of(a) != k.FOREIGN and rank_of(w) != k.FOREIGN:
        z = enter(site.routine, site, a, w)
    if z == k.DECLINED:
        z = ask(site, a, w)
    release(a)
    release(w)
    return z


def apply(site: Word, a: Word, w: Word) -> Word:
    """Call an operand, which takes over its arguments."""
    if site.owns != 0:
        return enter(site.routine, site, a, w)
    return perform(site, a, w, 0)


def ask(site: Word, a: Word, w: Word) -> Word:
    """What Python's own function gives. The first time, Python compiles the routine instead."""
    if site.routine == UNLINKED:
        python.Py_DecRef(must(request(k.LINK, site.number, 0, 0)))
        return _consume(site, retain(a), retain(w))
    right, left = must(outward(w)), 0
    if a != k.ABSENT:
        left = outward(a)
        if left == k.FAILED:
            python.Py_DecRef(right)
            return left
    answer = _directly(site.direct, left, right) if not (is_box(a) or is_box(w)) else 0
    if answer == 0:
        toil(400)
        answer = request(k.APPLY, site.number, right, left)
    must(answer)
    z = inward(answer, False)
    python.Py_DecRef(answer)
    return z


def _directly(kernel: Word, left: Word, right: Word) -> Word:
    """A scalar function's own result. Gives 0 at an APL error, and keeps the arguments then."""
    if kernel == 0:
        return 0
    poke(run.arguments, left if left != 0 else right)
    poke(run.arguments + 8, right)
    answer = python.PyObject_Vectorcall(kernel, run.arguments, 1 + int(left != 0), 0)
    if answer == 0 and python.PyErr_ExceptionMatches(o.ERRORS) != 0:
        python.PyErr_Clear()
        return 0
    python.Py_DecRef(left)
    python.Py_DecRef(right)
    run.fuel -= k.PRIMITIVE_FUEL
    return answer if answer != 0 else k.FAILED


def read(place: int) -> Word:
    """The value of a name whose slot has a signal, lent."""
    if peek(place) != k.UNREAD:
        return k.FAILED
    return _fetched(place, place, 0)


def _fetched(place: int, number: int, holder: Word) -> Word:
    python.Py_IncRef(holder)
    thing = must(request(k.FETCH, number, holder, 0))
    z = inward(thing, True)
    python.Py_DecRef(thing)
    poke(place, must(z))
    return z


def member_place(space: Word, number: int) -> Word:
    """The address of a namespace's member, which has a value."""
    if not is_space(space):
        return k.FAILED
    place = space.members + 8 * number
    if peek(place) == k.UNREAD:
        must(_fetched(place, number, space.holder))
    must(peek(place))
    return place


def member(spaces: Word, number: int) -> Word:
    """`spaces.name`."""
    if not is_box(spaces):
        return retain(peek(must(member_place(spaces, number))))
    if spaces.count == 0:
        return k.FAILED
    z = must(shaped_as(spaces))
    for at in range(z.count):
        z[at] = must(member(spaces[at], number))
    return settled(z)


def set_member(space: Word, number: int, value: Word) -> Word:
    """It takes over the value."""
    if not is_space(space):
        return k.FAILED
    release(peek(space.members + 8 * number))
    poke(space.members + 8 * number, value)
    return 0


def truth(x: Word) -> Word:
    """A condition, as 0 or 1. It takes over its argument."""
    found = whole(x)
    release(x)
    return found if below(found, 2) else k.FAILED


def spread(x: Word, count: int) -> Word:
    """A single value, for each of several names."""
    if count_of(x) != 1:
        return k.FAILED
    z = must(vector(count))
    for at in range(count):
        z[at] = retain(item(x, 0))
    return settled(z)


def line_of(x: Word) -> Word:
    """Where `→x` goes, or ABSENT. It takes over its argument."""
    if rank_of(x) > 1:
        return k.FAILED
    line = k.ABSENT if count_of(x) == 0 else k.FAILED if is_box(item(x, 0)) else whole(item(x, 0))
    release(x)
    return k.FAILED if line == k.DECLINED else line


@routine("⎕SIGNAL", 1)
@routine("⎕SIGNAL", 2)
def signal(site: Word, a: Word, w: Word) -> Word:
    """Python makes the error only if it turns out to be the last."""
    if rank_of(w) == 1 and w.count == 0:
        run.shy = 1
        return retain(w)
    number = whole(w)
    if not 0 < number < 1000 or (a != k.ABSENT and (rank_of(a) != 1 or a.kind != k.CHARS)):
        return k.DECLINED
    run.signals += 1
    if run.signals > MOST_ERRORS:
        return k.FAILED
    release(run.signal_name)
    run.error, run.signal_name = number, retain(a)
    return k.FAILED


def note_place(place: int) -> Word:
    """An error is passing this place in the source."""
    if run.trail_length == k.MOST_TRAIL:
        run.error = 0
    else:
        poke(run.trail + 8 * run.trail_length, place)
        run.trail_length += 1
    return 0


def catches(numbers: Word) -> Word:
    """Whether a handler is for the error under way, which is then over."""
    if run.error == 0 or is_signal(numbers) or is_among(numbers, run.error) == 0:
        return 0
    for place in range(run.trail_length):
        poke(run.caught + 8 * place, peek(run.trail + 8 * place))
    run.last_error = run.error
    run.caught_length, run.trail_length, run.error = run.trail_length, 0, 0
    return 1


def is_among(numbers: Word, error: int) -> Word:
    for at in range(count_of(numbers)):
        number = plain(item(numbers, at))
        if number == error or (number == 0 and error < 1000):
            return 1
    return 0


def error_numbers(x: Word) -> Word:
    """0, if these are plainly the numbers of errors."""
    if rank_of(x) > 1:
        return k.FAILED
    for at in range(count_of(x)):
        if not below(plain(item(x, at)), 1000):
            return k.FAILED
    return 0


def listed(x: Word) -> Word:
    """What `:For` goes through, as a box. It takes over its argument."""
    if is_box(x):
        return k.FAILED if x.rank == k.FOREIGN else x
    z = must(vector(1))
    z[0] = x
    return settled(z)


def side_by_side(x: Word) -> Word:
    """What `:InEach` goes through, as boxes of one length. It takes over its argument."""
    z = must(vector(count_of(x)))
    for at in range(z.count):
        z[at] = must(listed(retain(item(x, at))))
        if z[at].count != z[0].count:
            return k.FAILED
    release(x)
    return settled(z) if z.count != 0 else k.FAILED


def across(lists: Word, place: int) -> Word:
    """What one name takes from those."""
    if lists.count == 1:
        return retain(lists[0][place])
    z = must(vector(lists.count))
    for at in range(z.count):
        z[at] = retain(lists[at][place])
    return settled(z)


def count_turns(x: Word) -> Word:
    """For `:For … :In ⍳x`."""
    count = whole(x)
    return count if below(count, run.ceiling >> 3) else k.FAILED
