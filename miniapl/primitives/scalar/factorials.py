"""Factorial and binomial: exact for whole numbers, and through the gamma function for the rest."""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from miniapl.errors import APLError, domain_error
from miniapl.kernels.tables import tabulated
from miniapl.primitives.scalar.cases import itemwise, signed
from miniapl.primitives.scalar.decimals import by_mpmath, is_whole
from miniapl.primitives.scalar.pervasion import NUMERIC, ScalarFunction, scalar_dyad, scalar_monad
from miniapl.runtime.arguments import INTEGER_TOLERANCE
from miniapl.values.arrays import Array, Value, bounds_of
from miniapl.values.numbers import Number, number

if TYPE_CHECKING:
    from decimal import Context, Decimal

_LARGEST = 170  # whose factorial is a float
_LARGEST_DECIMAL = 2123
_BINARY_BITS, _DECIMAL_BITS = 1024, 20414  # in the largest number
_POLE = "a negative integer has no factorial"
_TOO_LARGE = "the result of ! is too large for a number"
# The Bernoulli numbers B(2k) ÷ 2k(2k-1), for Stirling's series.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)


def _snapped(w: Number) -> Number:
    """The number, as an `int` if it is whole but for rounding."""
    if isinstance(w, float) and abs(w - round(w)) <= INTEGER_TOLERANCE * abs(w):
        return round(w)
    return w


def _is_pole(w: Number) -> bool:
    return isinstance(w, int) and w < 0


def _log_factorial(w: Number) -> complex:
    """A logarithm of the factorial, on any branch."""
    z = w + 1 + 0j
    if not z.imag:
        negative = z.real < 0 and math.floor(z.real) % 2
        return complex(math.lgamma(z.real), math.pi if negative else 0)
    if z.real < 0.5:  # reflect; the sine is written so that it cannot overflow
        turn = 1j * math.copysign(math.pi, z.imag) * z
        log_sine = cmath.log((cmath.exp(2 * turn) - 1) / math.copysign(2, z.imag) / 1j) - turn
        return math.log(math.pi) - log_sine - _log_factorial(-z)
    shift = 1 + 0j
    while abs(z) < 10:
        shift *= z
        z += 1
    return (z - 0.5) * cmath.log(z) - z + math.log(math.tau) / 2 + _series(z) - cmath.log(shift)


def _series(z: complex) -> complex:
    return sum([term * (1 / z) ** (2 * k + 1) for k, term in enumerate(_STIRLING)])


def _log_rise(x: float, step: float) -> complex:
    """The logarithm of Γ(x+step)÷Γ(x) for large numbers, whose own logarithms would cancel."""
    top = x + step
    main = (x - 0.5) * math.log1p(step / x) + step * math.log(top) - step
    return main + _series(top) - _series(x)


def _in_range(compute: Callable[[], Number]) -> Number:
    try:
        return number(compute())
    except (OverflowError, ValueError):  # how `math` reports an infinite result
        raise domain_error(_TOO_LARGE) from None


def _factorial(w: Number) -> Number:
    w = _snapped(w)
    if _is_pole(w):
        raise domain_error(_POLE)
    if isinstance(w, complex):
        return _in_range(lambda: cmath.exp(_log_factorial(w)))
    if w > _LARGEST + 1:
        raise domain_error(_TOO_LARGE)
    return _in_range(lambda: math.factorial(w) if isinstance(w, int) else math.gamma(w + 1))


def _factorial_decimal(_: Context, w: Decimal) -> Decimal | int | None:
    if w > _LARGEST_DECIMAL + 1:
        raise domain_error(_TOO_LARGE)
    if not is_whole(w):
        return by_mpmath(lambda mp, x: mp.factorial(x), w)
    if w < 0:
        raise domain_error(_POLE)
    return math.factorial(int(w))


def _bisect(is_short: Callable[[float], bool], low: float, high: float) -> Number:
    """The point in a range at which a test stops holding."""
    while low < (middle := low / 2 + high / 2) < high:
        low, high = (middle, high) if is_short(middle) else (low, middle)
    return _snapped(middle)


def _unfactorial(z: Number) -> Number:
    """The number from 1 up whose factorial this is, by bisection."""
    if isinstance(z, complex) or z < 1:
        raise domain_error("the inverse of ! needs real numbers of at least 1")
    sought = math.log(z)
    return _bisect(lambda w: math.lgamma(w + 1) < sought, 1.0, _LARGEST + 1.0)


def _pervasive(scalars: Callable[..., Number]) -> Callable[..., Value]:
    function = ScalarFunction("!", functools.partial(itemwise, scalars), NUMERIC, scalars)
    return lambda *values: function.pervade([*values], {})


@scalar_monad(
    "!",
    "Factorial",
    example="!3 4 5",
    aliases="gamma",
    kinds=NUMERIC,
    scalars=_factorial,
    decimals=_factorial_decimal,
    inverse=_pervasive(_unfactorial),
)
def factorial(w: Array) -> Array:
    """The product of the integers from 1 to Y. In general, the gamma function of Y+1."""
    if w.kind in "bi":
        low, high = bounds_of(w)
        if low >= 0 and high <= min(w.size, _LARGEST):
            table = itemwise(_factorial, Array(np.arange(high + 1)))
            return Array(table.data.take(signed(w)), table.bounds)
    return itemwise(_factorial, w)


def _choose(k: int, n: int, most_bits: int = _BINARY_BITS) -> int:
    """The binomial of any two integers, as the limit of the gamma functions."""
    if n < 0:
        if k < 0:
            k = n - k
        return 0 if k < 0 else (-1 if k % 2 else 1) * _choose(k, k - n - 1, most_bits)
    if not 0 <= k <= n:
        return 0
    k = min(k, n - k)
    if k and k * (math.log2(n) - math.log2(k)) > most_bits:
        raise domain_error(_TOO_LARGE)
    return math.comb(n, k)


def _binomial(a: Number, w: Number) -> Number:
    a, w = _snapped(a), _snapped(w)
    if isinstance(a, int) and isinstance(w, int):
        return number(_choose(a, w))
    rest = _snapped(number(w - a))
    if _is_pole(w):
        raise domain_error("X!Y needs a whole X when Y is a negative integer")
    if _is_pole(a) or _is_pole(rest):
        return 0
    for count in (a, rest):
        if isinstance(count, int) and count <= _LARGEST:
            product: Number = 1
            for step in range(count):
                product = product * (w - step) / (step + 1)
            return number(product)
    return _in_range(lambda: _gamma_ratio(a, w, rest))


def _binomial_decimals(_: Context, a: Decimal, w: Decimal) -> Decimal | int | None:
    if is_whole(a) and is_whole(w):
        return _choose(int(a), int(w), _DECIMAL_BITS)
    return by_mpmath(lambda mp, k, n: mp.binomial(n, k), a, w)


def _gamma_ratio(a: Number, w: Number, rest: Number) -> Number:
    reals = [each for each in (w, a, rest) if not isinstance(each, complex)]
    if len(reals) == 3 and max(map(abs, reals)) < 100:
        top, left, right = [math.gamma(each + 1) for each in reals]
        return top / left / right
    if len(reals) == 3 and reals[0] > 10 and (larger := max(reals[1:])) > 10:
        smaller = min(reals[1:])
        return cmath.exp(_log_rise(larger + 1, smaller) - _log_factorial(smaller)).real
    found = cmath.exp(_log_factorial(w) - _log_factorial(a) - _log_factorial(rest))
    return found.real if len(reals) == 3 else found


def _unbinomial(a: Number, z: Number) -> Number:
    """The w for which a!w is z. From a-1 up, where a!w is 0, it only rises."""
    if isinstance(a, complex) or isinstance(z, complex) or a <= 0 or z < 0:
        raise domain_error("the inverse of X! needs a positive X, and results that are at least 0")
    low, reach = a - 1, 1.0

    def is_short(w: float) -> bool:
        try:
            return _binomial(a, w).real < z
        except APLError:  # too large for a number
            return False

    while is_short(low + reach):
        reach *= 2
        if math.isinf(low + reach):
            raise domain_error(_TOO_LARGE)
    return number(_bisect(is_short, low, low + reach) if z else low)


@scalar_dyad(
    "!",
    "Binomial",
    example="2!4 5 6",
    aliases="choose combinations",
    kinds=NUMERIC,
    scalars=_binomial,
    decimals=_binomial_decimals,
    identity=1,
    inverse=_pervasive(_unbinomial),
)
@tabulated
def binomial(a: Array, w: Array) -> Array:
    """The number of ways to choose X things from Y."""
    return itemwise(_binomial, a, w)
