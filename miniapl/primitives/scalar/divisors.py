"""Greatest common divisors and lowest common multiples.

many integers with one          a table of that one's divisors, sieved from its factors
many integers with small ones   a table of every pair of small integers
other integers                  NumPy's Euclid
fractions                       the simplest ratio that is within ⎕CT of theirs
complex numbers                 Euclid, with the result turned into the first quadrant
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from miniapl.kernels.blocks import blockwise
from miniapl.primitives.scalar.arithmetic import magnitude, times
from miniapl.primitives.scalar.cases import magnitude_of, signed
from miniapl.primitives.scalar.decimals import is_whole
from miniapl.primitives.scalar.rounding import exact_residue
from miniapl.runtime.context import settings
from miniapl.values.arrays import Array, Data, bounds_of, constant
from miniapl.values.numbers import MAX_INT, Number, int_type, number

if TYPE_CHECKING:
    from decimal import Context, Decimal

_MOST_UNTABLED = 128  # items, for which no table is worth making
_TABLE_ROOM = 8  # a table may have this many entries for each item that is looked up in it


def integer_gcd(a: Array, w: Array) -> Array:
    if a.data.size > w.data.size:
        a, w = w, a
    size = w.data.size
    if size > _MOST_UNTABLED and a.data.size == 1 and a.data.ndim <= w.data.ndim:
        single = abs(a.data.item())
        if 0 < single <= _TABLE_ROOM * size:
            return _gcd_with_one(single, w)
    if magnitude_of(a) > magnitude_of(w):
        a, w = w, a
    most = magnitude_of(w)
    if size > _MOST_UNTABLED:
        side, pairs = magnitude_of(a) + 1, np.broadcast(a.data, w.data).size
        fits = side * max(side, _MOST_UNTABLED) <= _TABLE_ROOM * pairs
        if fits and (most < side or a.data.all()):
            return _gcd_with_small(a, w)
    return Array(np.gcd(signed(a), signed(w), dtype=int_type(0, most)), (0, most))


def _gcd_with_one(single: int, w: Array) -> Array:
    table = np.ones(single, int_type(0, single))
    for prime, power in _prime_powers(single):
        table[::power] *= prime
    low, high = bounds_of(w)
    if low < 0 or high >= single:
        w = exact_residue(constant(single), w)
    return Array(table.take(signed(w)), (1, single))


def _prime_powers(count: int) -> list[tuple[int, int]]:
    """Each power of a prime that divides a number, with that prime."""
    found = []
    prime = 2
    while prime * prime <= count:
        power = 1
        while not count % prime:
            count //= prime
            power *= prime
            found.append((prime, power))
        prime += 1 if prime == 2 else 2
    return [*found, (count, count)] if count > 1 else found


def _gcd_with_small(a: Array, w: Array) -> Array:
    """`a` is small. So is `w`, or else `a` has no zero, and one step of Euclid makes it so."""
    most = magnitude_of(a)
    table: Data = np.ones((most + 1, most + 1), int_type(0, most))
    for divisor in range(2, most + 1):
        table[::divisor, ::divisor] = divisor
    table[0, 0] = 0

    def kernel(rows: Array, columns: Array) -> Array:
        return Array(table.take(rows.data.astype(np.intp) * (most + 1) + columns.data), (0, most))

    a = magnitude(a)
    return blockwise(kernel, a, exact_residue(a, w) if magnitude_of(w) > most else magnitude(w))


def integer_lcm(a: Array, w: Array) -> Array:
    divisor = np.maximum(integer_gcd(a, w).data, 1)
    most = magnitude_of(w)
    return times(a, Array(signed(w) // divisor, (-most, most)))


def gcd(a: Number, w: Number) -> Number:
    if isinstance(a, int) and isinstance(w, int):
        return math.gcd(a, w)
    if isinstance(a, complex) or isinstance(w, complex):
        return _complex_gcd(complex(a), complex(w))
    small, large = sorted([abs(a), abs(w)])
    if not small:
        return large
    if small % 1 == 0 and large % 1 == 0:
        return float(math.gcd(int(small), int(large)))
    above, below = _simplest_ratio(large, small)
    # A whole number has no rounding error, so it gives the better answer.
    source, parts = (large, above) if large % 1 == 0 else (small, below)
    top, bottom = source.as_integer_ratio()
    return top / (bottom * parts)


def decimal_gcd(c: Context, a: Decimal, w: Decimal) -> Decimal | int:
    small, large = sorted([c.abs(a), c.abs(w)])
    if not small:
        return large
    if is_whole(small) and is_whole(large):
        return math.gcd(int(small), int(large))
    above, below = _simplest_ratio(large, small)
    return c.divide(large, above) if is_whole(large) else c.divide(small, below)


def decimal_lcm(c: Context, a: Decimal, w: Decimal) -> Decimal | int:
    divisor = decimal_gcd(c, a, w)
    return c.multiply(a, c.to_integral_value(c.divide(w, divisor))) if divisor else 0


def _simplest_ratio(large: float | Decimal, small: float | Decimal) -> tuple[int, int]:
    """The first convergent of the continued fraction of large÷small that is within ⎕CT of it."""
    (a, b), (c, d) = large.as_integer_ratio(), small.as_integer_ratio()
    top, bottom = a * d, b * c
    leeway, scale = settings().ct.as_integer_ratio()
    above, below, last_above, last_below = 1, 0, 0, 1
    x, y = top, bottom
    while True:
        term, rest = divmod(x, y)
        above, last_above = term * above + last_above, above
        below, last_below = term * below + last_below, below
        if abs(above * bottom - below * top) * scale <= leeway * below * top:
            return above, below
        x, y = y, rest


def _complex_gcd(a: complex, w: complex) -> Number:
    parts = [a.real, a.imag, w.real, w.imag]
    whole = all(part.is_integer() for part in parts)
    # Exact arithmetic, on the parts as multiples of one small power of two.
    scale = max([part.as_integer_ratio()[1] for part in parts])
    p, q, r, s = [top * (scale // bottom) for top, bottom in map(float.as_integer_ratio, parts)]
    leeway, unit = (0, 1) if whole else (1024 * settings().ct).as_integer_ratio()
    noise = min(p * p + q * q, r * r + s * s) * leeway**2 // unit**2
    while (norm := r * r + s * s) > noise:
        x = (2 * (p * r + q * s) + norm) // (2 * norm)
        y = (2 * (q * r - p * s) + norm) // (2 * norm)
        p, q, r, s = r, s, p - x * r + y * s, q - x * s - y * r
    p, q = [part if part * part > noise else 0 for part in (p, q)]
    while (p or q) and not (p > 0 and q >= 0):
        p, q = -q, p
    return number(complex(p / scale, q / scale))


def lcm(a: Number, w: Number) -> Number:
    divisor = gcd(a, w)
    if not divisor:
        return 0
    parts = number(w / divisor)  # a whole number, but for rounding
    if isinstance(parts, complex):
        return number(a * complex(round(parts.real), round(parts.imag)))
    return number(a * (round(parts) if abs(parts) <= MAX_INT else parts))
