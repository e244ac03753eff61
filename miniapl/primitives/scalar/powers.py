"""Powers and logarithms.

Scalars go through the same NumPy functions as arrays, since `math` can differ in the last bit.
A large array of only a few different integers reads a table of their results.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from miniapl.errors import domain_error
from miniapl.kernels.tables import tabulated
from miniapl.primitives.scalar import rules
from miniapl.primitives.scalar.arithmetic import (
    complex_product,
    divide,
    divide_complex,
    divide_decimals,
    times,
    times_scalars,
)
from miniapl.primitives.scalar.cases import (
    by_cases,
    floats,
    from_parts,
    magnitude_of,
    numbers,
    signed,
    to_complex,
    with_complex,
)
from miniapl.primitives.scalar.decimals import WORKING_DIGITS, is_whole
from miniapl.primitives.scalar.pervasion import NUMERIC, call, scalar_dyad, scalar_monad
from miniapl.runtime.registry import Rule
from miniapl.values.arrays import Array, Data, bounds_of, constant, item
from miniapl.values.decimals import context, exact
from miniapl.values.numbers import MAX_INT, Number, int_type

if TYPE_CHECKING:
    from decimal import Context, Decimal

# NumPy works these out in its own way for a single exponent, so all others must follow suit.
_SPECIAL_POWERS: dict[float, np.ufunc] = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}


def exp_complex(w: Data) -> Data:
    """A sine or cosine that is only the rounding error of the angle is 0, so `*○0J1` is ¯1."""
    angle = w.imag.copy()
    noise = np.minimum(np.abs(angle) * 2.0**-52, 1e-13)
    length = np.exp(w.real.copy())
    cosine, sine = [np.where(np.abs(x) < noise, 0, x) for x in (np.cos(angle), np.sin(angle))]
    return from_parts(length * cosine, length * sine)


@scalar_monad(
    "*",
    "Exponential",
    example="*0 1",
    aliases="exp",
    scalars=lambda w: float(np.exp(float(w))),
    decimals=lambda c, w: c.exp(w),
    complexes=exp_complex,
    inverse=lambda z: call("⍟", z),
)
@tabulated
def exponential(w: Array) -> Array:
    """The number e to the power Y."""
    return Array(np.exp(floats(w)))


def _log_complex(w: Data) -> Data:
    if not w.all():
        raise domain_error("0 has no logarithm")
    found: Data = np.log(to_complex(w))
    return found


def _log_scalar(w: float) -> Any:
    return float(np.log(float(w))) if w > 0 else item(natural_logarithm(constant(w)), 0)


@scalar_monad(
    "⍟",
    "Natural Logarithm",
    example="⍟1 10",
    aliases="ln log",
    scalars=_log_scalar,
    decimals=lambda c, w: c.ln(w) if w > 0 else None,
    complexes=_log_complex,
    inverse=lambda z: call("*", z),
)
@tabulated
def natural_logarithm(w: Array) -> Array:
    """The logarithm of Y to the base e."""
    data = floats(w)
    try:
        return Array(np.log(data))
    except FloatingPointError:
        return Array(by_cases(data > 0, np.log, _log_complex, data))


def _logarithm_complex(a: Data, w: Data) -> Data:
    return divide_complex(_log_complex(w), _log_complex(a))


def _logarithm_scalars(a: float, w: float) -> Any:
    if a > 0 and w > 0 and a != 1:
        return float(np.log(float(w)) / np.log(float(a)))
    return item(logarithm(constant(a), Array(np.array([w], float))), 0)


def _logarithm_decimals(c: Context, a: Decimal, w: Decimal) -> Decimal | Number | None:
    if a <= 0 or w <= 0:
        return None
    wide = context(WORKING_DIGITS)
    logarithm = wide.log10 if a == 10 else wide.ln
    return divide_decimals(c, logarithm(w), logarithm(a))


@scalar_dyad(
    "⍟",
    "Logarithm",
    example="2⍟8 1024",
    aliases="log",
    scalars=_logarithm_scalars,
    decimals=_logarithm_decimals,
    complexes=_logarithm_complex,
    inverse=lambda a, z: call("*", a, z),
    left_inverse=lambda z, w: call("*", w, call("÷", z)),
)
@tabulated
def logarithm(a: Array, w: Array) -> Array:
    """The logarithm of Y to the base X."""

    def of_positive(x: Data, y: Data) -> Data:
        return divide(Array(np.log(y)), Array(np.log(x))).data

    x, y = floats(a), floats(w)
    try:
        return Array(of_positive(x, y))
    except FloatingPointError:
        return numbers(by_cases((x > 0) & (y > 0), of_positive, _logarithm_complex, x, y))


def _power_complex(a: Data, w: Data) -> Data:
    def of_zero(a: Data, w: Data) -> Data:
        if (w.real <= 0).any():
            raise domain_error("0 can be raised only to 0 or a positive power")
        return np.zeros(a.shape)

    def in_general(a: Data, w: Data) -> Data:
        found = exp_complex(complex_product(w, np.log(a)))
        return np.sqrt(a, out=found, where=w == 0.5)

    def of_whole(a: Data, w: Data) -> Data:
        return by_cases(w == 2, lambda a, _: complex_product(a, a), np.power, a, w)

    def of_nonzero(a: Data, w: Data) -> Data:
        whole = (w == np.rint(w.real)) & (np.abs(w.real) < 100)  # NumPy multiplies these out
        return by_cases(whole, of_whole, in_general, a, w)

    return by_cases(a == 0, of_zero, of_nonzero, to_complex(a), to_complex(w))


def _power_floats(x: Data, y: Data) -> Data:
    if not y.ndim and y.item() in _SPECIAL_POWERS:
        return np.asarray(_SPECIAL_POWERS[y.item()](x))
    found: Data = np.power(x, y)
    if y.ndim:
        for exponent, special in _SPECIAL_POWERS.items():
            if np.count_nonzero(chosen := y == exponent):
                special(x, out=found, where=chosen)
    return found


def _power_scalars(a: Number, w: Number) -> Any:
    if w == 2:
        return times_scalars(a, a)
    if isinstance(a, int) and isinstance(w, int) and 0 <= w <= 53:
        exact = a**w
        if -MAX_INT <= exact <= MAX_INT:
            return exact
    if not isinstance(a, complex) and not isinstance(w, complex) and a > 0:
        special = _SPECIAL_POWERS.get(w)
        return float(special(float(a)) if special else np.power(float(a), float(w)))
    return item(power(Array(np.array([a * 1.0])), constant(w)), 0)


def _power_decimals(c: Context, a: Decimal, w: Decimal) -> Decimal | None:
    if not a or (a < 0 and not is_whole(w)):
        return None
    return c.sqrt(a) if w == exact(0.5) else c.power(a, w)


@scalar_dyad(
    "*",
    "Power",
    example="2*0 1 10 0.5",
    aliases="exponent root",
    kinds=NUMERIC,
    scalars=_power_scalars,
    decimals=_power_decimals,
    rules=(
        Rule("ii", "a * a", "i", "w == 2", lambda a, w: (0, max(a[0] ** 2, a[1] ** 2))),
        Rule("rr", "a * a", "n", "w == 2", rules.anything),
        Rule("rr", "sqrt(a)", "f", "w == 0.5 and a >= 0", lambda a, w: (0, 1e155)),
        Rule("ii", "a**w", "i", "0 <= w <= 53", rules.anything),
    ),
    identity=1,
    inverse=lambda a, z: call("⍟", a, z),
    left_inverse=lambda z, w: call("*", z, call("÷", w)),
)
def power(a: Array, w: Array) -> Array:
    """X to the power Y."""
    if not w.shape and w.data.item() == 2:
        return times(a, a)
    return _power(a, w)


@tabulated
def _power(a: Array, w: Array) -> Array:
    if a.kind == "c" or w.kind == "c":
        return with_complex(power, _power_complex, a, w)
    if a.kind != "f" and w.kind != "f":
        low, high = bounds_of(w)
        base = max(magnitude_of(a), 1)
        if low >= 0 and (base == 1 or high <= 53) and (most := base**high) <= MAX_INT:
            dtype = int_type(-most, max(most, high))
            bounds = (0 if bounds_of(a)[0] >= 0 else -most, most)
            return Array(np.power(signed(a), signed(w), dtype=dtype), bounds)
    x, y = floats(a), floats(w)
    try:
        return Array(_power_floats(x, y))
    except FloatingPointError:
        real = np.where(x == 0, y >= 0, (x > 0) | (y == np.floor(y)))
        return numbers(by_cases(real, _power_floats, _power_complex, x, y))
