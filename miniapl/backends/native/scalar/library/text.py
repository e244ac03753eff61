"""Routines between numbers, digits and text."""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import toil
from miniapl.backends.native.scalar.library.machine import below, must, routine
from miniapl.backends.native.scalar.library.memory import (
    count_of,
    given_up,
    is_int,
    item,
    kind_of,
    plain,
    rank_of,
    retain,
    settled,
    shaped_as,
    vector,
    whole,
)
from miniapl.backends.native.scalar.words import Word
from miniapl.values.numbers import EXACT_INT

_ZERO = k.CHARACTER + ord("0")


def _digits(number: int) -> int:
    count, rest = 1 + int(number < 0), abs(number)
    while rest >= 10:
        count, rest = count + 1, rest // 10
    return count


@routine("⍕", 1)
def format_(site: Word, a: Word, w: Word) -> Word:
    """Whole numbers that no ⎕PP shortens."""
    if kind_of(w) == k.CHARS:
        return retain(w)
    if kind_of(w) > k.WHOLES or rank_of(w) > 1 or count_of(w) == 0:
        return k.DECLINED
    length = -1
    for at in range(count_of(w)):
        if abs(plain(item(w, at))) >= EXACT_INT:
            return k.DECLINED
        length += 1 + _digits(plain(item(w, at)))
    z, end = must(vector(length)), -1
    for at in range(count_of(w)):
        number = plain(item(w, at))
        start, rest = end + 1, abs(number)
        end = start + _digits(number)
        for place in range(end - start):
            z[end - 1 - place], rest = _ZERO + rest % 10, rest // 10
        if number < 0:
            z[start] = k.CHARACTER + ord("¯")
        if end < length:
            z[end] = k.BLANK
    z.kind = k.CHARS
    return z


@routine("⍎", 1)
def execute(site: Word, a: Word, w: Word) -> Word:
    """Only text that is one whole number."""
    if kind_of(w) != k.CHARS or rank_of(w) > 1 or not 0 < count_of(w) < 16:
        return k.DECLINED
    number = 0
    for at in range(count_of(w)):
        if not below(item(w, at) - _ZERO, 10):
            return k.DECLINED
        number = 10 * number + item(w, at) - _ZERO
    return number


@routine("⎕UCS", 1)
def unicode(site: Word, a: Word, w: Word) -> Word:
    if (kind_of(w) != k.CHARS and kind_of(w) != k.INTS) or count_of(w) == 0:
        return k.DECLINED
    z, shift = must(shaped_as(w)), k.CHARACTER if kind_of(w) == k.INTS else -k.CHARACTER
    for at in range(z.count):
        if kind_of(w) == k.INTS and not below(item(w, at), 0xD800):
            return given_up(z, 0, k.DECLINED)
        z[at] = item(w, at) + shift
    return settled(z)


@routine("⎕C", 1)
def fold_case(site: Word, a: Word, w: Word) -> Word:
    return change_case(site, -1, w)


@routine("⎕C", 2)
def change_case(site: Word, a: Word, w: Word) -> Word:
    """Only ASCII."""
    if kind_of(w) != k.CHARS or (a != 1 and a != -1):
        return k.DECLINED
    z, start = must(shaped_as(w)), k.CHARACTER + (ord("a") if a == 1 else ord("A"))
    for at in range(z.count):
        letter = item(w, at)
        if letter >= k.CHARACTER + 128:
            return given_up(z, 0, k.DECLINED)
        z[at] = letter ^ 32 if below(letter - start, 26) else letter
    z.kind = k.CHARS
    return z if z.rank != 0 else settled(z)


@routine("⊥", 2)
def decode(site: Word, a: Word, w: Word) -> Word:
    if max(kind_of(a), kind_of(w)) > k.WHOLES or rank_of(w) != 1 or rank_of(a) > 1:
        return k.DECLINED
    if w.count == 0 or (rank_of(a) == 1 and a.count != w.count):
        return k.DECLINED
    toil(w.count)
    total = 0
    for at in range(w.count):
        base = plain(item(a, at))
        if abs(float(total) * float(base)) + abs(float(plain(w[at]))) >= k.MAX_WHOLE >> 2:
            return k.DECLINED
        total = total * base + plain(w[at])
    return total


@routine("⊤", 2)
def encode(site: Word, a: Word, w: Word) -> Word:
    rest = whole(w)
    if rank_of(a) != 1 or a.kind > k.WHOLES or not is_int(w) or not below(rest, EXACT_INT):
        return k.DECLINED
    z = must(vector(a.count))
    for back in range(a.count):
        at = a.count - 1 - back
        base = plain(a[at])
        if base < 0:
            return given_up(z, 0, k.DECLINED)
        z[at], rest = (rest % base, rest // base) if base != 0 else (rest, 0)
    return z


def whole_power(base: int, exponent: int) -> Word:
    """Something out of range, if the power is."""
    found = 1
    for _ in range(min(exponent, 64)):
        if abs(float(found) * float(base)) > 2 * k.MAX_WHOLE:
            return 2 * k.MAX_WHOLE
        found *= base
    return found
