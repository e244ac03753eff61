"""`+ - × ÷`, magnitude, maximum and minimum.

The bounds of integer arguments give those of the result, and so its type. NumPy may wrap while it
casts the arguments to that type, but a result that fits is right even so. If the bounds pass 2*53
they are measured again, and only then is the work done in floats.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from miniapl.errors import APLError, domain_error
from miniapl.kernels.blocks import BLOCK, blockwise
from miniapl.primitives.scalar import rules
from miniapl.primitives.scalar.cases import COMPLEX, FLOAT, by_cases, from_parts, numbers, signed
from miniapl.primitives.scalar.pervasion import (
    NUMERIC,
    SIMPLE,
    call,
    scalar_dyad,
    scalar_monad,
)
from miniapl.runtime.context import settings
from miniapl.runtime.registry import Rule
from miniapl.values.arrays import Array, Data, bounds_of, constant, tight_bounds
from miniapl.values.numbers import INT8, MAX_INT, Bounds, Number, int_type, number

if TYPE_CHECKING:
    from decimal import Context, Decimal

_SQUARE_LIMIT = 1e290


def _sum_bounds(a: Bounds, w: Bounds) -> Bounds:
    return a[0] + w[0], a[1] + w[1]


def _difference_bounds(a: Bounds, w: Bounds) -> Bounds:
    return a[0] - w[1], a[1] - w[0]


def _product_bounds(a: Bounds, w: Bounds) -> Bounds:
    if a[0] >= 0 and w[0] >= 0:
        return a[0] * w[0], a[1] * w[1]
    corners = a[0] * w[0], a[0] * w[1], a[1] * w[0], a[1] * w[1]
    return min(corners), max(corners)


def _combine(ufunc: np.ufunc, rule: Callable[..., Bounds], a: Array, w: Array) -> Array:
    """Add, subtract or multiply. `rule` gives the bounds of an integer result."""
    if a.kind in "ib" and w.kind in "ib":
        low, high = bounds = rule(a.bounds or tight_bounds(a), w.bounds or tight_bounds(w))
        x = a.data if a.kind == "i" else a.data.view(INT8)
        y = w.data if w.kind == "i" else w.data.view(INT8)
        if low >= -128 and high < 128 and x.dtype is INT8 is y.dtype:  # as short vectors mostly are
            return Array(ufunc(x, y), bounds)
        if low < -MAX_INT or high > MAX_INT:
            low, high = bounds = rule(tight_bounds(a), tight_bounds(w))
            if low < -MAX_INT or high > MAX_INT:
                return Array(ufunc(x, y, dtype=FLOAT))
        return Array(ufunc(x, y, dtype=int_type(low, high)), bounds)
    if a.kind == "c" or w.kind == "c":
        return numbers(ufunc(a.data, w.data))
    return Array(ufunc(a.data, w.data))


@scalar_dyad(
    "+",
    "Plus",
    example="1 2 3+10",
    aliases="add sum",
    kinds=NUMERIC,
    scalars=lambda a, w: number(a + w),
    decimals=lambda c, a, w: c.add(a, w),
    rules=rules.arithmetic("+", operator.add),
    identity=0,
    inverse=lambda a, z: call("-", z, a),
    left_inverse=lambda z, w: call("-", z, w),
)
def plus(a: Array, w: Array) -> Array:
    """Add X and Y."""
    return _combine(np.add, _sum_bounds, a, w)


@scalar_dyad(
    "-",
    "Minus",
    example="10-1 2 3",
    aliases="subtract difference",
    kinds=NUMERIC,
    scalars=lambda a, w: number(a - w),
    decimals=lambda c, a, w: c.subtract(a, w),
    rules=rules.arithmetic("-", operator.sub),
    identity=0,
    inverse=lambda a, z: call("-", a, z),
    left_inverse=lambda z, w: call("+", z, w),
)
def minus(a: Array, w: Array) -> Array:
    """Subtract Y from X."""
    return _combine(np.subtract, _difference_bounds, a, w)


def complex_product(a: Data, w: Data) -> Data:
    """NumPy's own fuses a multiply with an add, so that `z×+z` would not be real."""
    product = np.empty(np.broadcast(a, w).shape, COMPLEX)
    np.subtract(a.real * w.real, a.imag * w.imag, out=product.real)
    np.add(a.real * w.imag, a.imag * w.real, out=product.imag)
    return product


def times_scalars(a: Number, w: Number) -> Number:
    if type(a) is complex and type(w) is complex:
        return number(complex(a.real * w.real - a.imag * w.imag, a.real * w.imag + a.imag * w.real))
    return number(a * w)


@scalar_dyad(
    "×",
    "Times",
    example="2×1 2 3",
    aliases="multiply product",
    kinds=NUMERIC,
    scalars=times_scalars,
    decimals=lambda c, a, w: c.multiply(a, w),
    rules=rules.arithmetic("*", operator.mul),
    identity=1,
    inverse=lambda a, z: call("÷", z, a),
    left_inverse=lambda z, w: call("÷", z, w),
)
def times(a: Array, w: Array) -> Array:
    """Multiply X by Y."""
    if a.kind == "c" or w.kind == "c":
        return blockwise(lambda x, y: numbers(complex_product(x.data, y.data)), a, w)
    return _combine(np.multiply, _product_bounds, a, w)


def _zero_divisor() -> APLError:
    return domain_error("division by zero")


def _divide_scalars(a: float, w: float) -> Number:
    if not w:
        if settings().div:
            return 0
        if a:
            raise _zero_divisor()
        return 1
    if isinstance(a, int) and isinstance(w, int) and not a % w:
        return a // w
    return number(a / w)


def divide_decimals(c: Context, a: Decimal | int, w: Decimal) -> Decimal | Number:
    return c.divide(a, w) if w else _divide_scalars(bool(a), 0)


def _over_zero(a: Data, w: Data) -> Data:
    if settings().div:
        return np.zeros(a.shape)
    if a.any():
        raise _zero_divisor()
    return np.ones(a.shape)


def _complex_quotient(a: Data, w: Data) -> Data:
    # Scaling by a power of two is exact, so a quotient of Gaussian integers is as well.
    _, exponent = np.frexp(np.maximum(np.abs(w.real), np.abs(w.imag)))
    real, imaginary = np.ldexp(w.real, -exponent), np.ldexp(w.imag, -exponent)
    top, norm = complex_product(a, from_parts(real, -imaginary)), real**2 + imaginary**2
    return from_parts(np.ldexp(top.real / norm, -exponent), np.ldexp(top.imag / norm, -exponent))


def divide_complex(a: Data, w: Data) -> Data:
    return by_cases(w == 0, _over_zero, _complex_quotient, a, w)


@scalar_dyad(
    "÷",
    "Divide",
    example="1 2 3÷2",
    aliases="quotient",
    scalars=_divide_scalars,
    decimals=divide_decimals,
    rules=(
        Rule("ii", "a / w if a % w else a // w", "n"),
        Rule("rr", "a / w", "f", "", rules.anything),
    ),
    complexes=divide_complex,
    identity=1,
    inverse=lambda a, z: call("÷", a, z),
    left_inverse=lambda z, w: call("×", z, w),
)
def divide(a: Array, w: Array) -> Array:
    """Divide X by Y. 0÷0 is 1, but if ⎕DIV is 1 every division by zero gives 0."""
    try:
        return Array(np.divide(a.data, w.data))
    except FloatingPointError:
        return Array(by_cases(w.data == 0, _over_zero, np.divide, a.data, w.data))


def _extreme(ufunc: np.ufunc, choose: Callable[[int, int], int], a: Array, w: Array) -> Array:
    if a.kind == "f" or w.kind == "f":
        return Array(ufunc(a.data, w.data))
    x, y = signed(a), signed(w)
    bounds = None
    if a.bounds and w.bounds:
        bounds = choose(a.bounds[0], w.bounds[0]), choose(a.bounds[1], w.bounds[1])
    if x.size + y.size > BLOCK and not (a.shape and w.shape):
        data, limit = (x, y) if a.shape else (y, x)  # only `clip` is vectorised for one limit
        whole = np.iinfo(np.result_type(x, y))
        ends = (limit, whole.max) if ufunc is np.maximum else (whole.min, limit)
        return Array(data.clip(*np.array(ends, whole.dtype)), bounds)
    return Array(ufunc(x, y), bounds)


@scalar_dyad(
    "⌈",
    "Maximum",
    example="3⌈1 5 2",
    aliases="max larger",
    scalars=lambda a, w: +a if a > w else +w,
    decimals=lambda c, a, w: max(a, w),
    rules=rules.extreme(">"),
    identity=-sys.float_info.max,
)
def maximum(a: Array, w: Array) -> Array:
    """The larger of X and Y."""
    return _extreme(np.maximum, max, a, w)


@scalar_dyad(
    "⌊",
    "Minimum",
    example="3⌊1 5 2",
    aliases="min smaller",
    scalars=lambda a, w: +a if a < w else +w,
    decimals=lambda c, a, w: min(a, w),
    rules=rules.extreme("<"),
    identity=sys.float_info.max,
)
def minimum(a: Array, w: Array) -> Array:
    """The smaller of X and Y."""
    return _extreme(np.minimum, min, a, w)


def _conjugate_scalar(w: Any) -> Any:
    return w.conjugate() if isinstance(w, int | complex) else w


@scalar_monad(
    "+",
    "Conjugate",
    example="+3J4 5",
    kinds=SIMPLE,
    scalars=_conjugate_scalar,
    decimals=lambda c, w: w,
    others=_conjugate_scalar,
    keeps_type=True,
    inverse=lambda z: call("+", z),
)
def conjugate(w: Array) -> Array:
    """Y with each imaginary part negated. Anything else stays as it is."""
    if w.kind == "b":
        return Array(w.data.astype(INT8), (0, 1))
    return Array(w.data.conjugate()) if w.kind == "c" else w


@scalar_monad(
    "-",
    "Negate",
    example="-3 ¯4 0",
    aliases="negative",
    kinds=NUMERIC,
    scalars=lambda w: -w,
    decimals=lambda c, w: c.minus(w),
    rules=(Rule("i", "-w", "i"), Rule("r", "-w", "r")),
    inverse=lambda z: call("-", z),
)
def negate(w: Array) -> Array:
    """Y with its sign changed."""
    if w.kind in "fc":
        return Array(np.negative(w.data))
    low, high = bounds_of(w)
    return Array(np.negative(signed(w), dtype=int_type(-high, -low)), (-high, -low))


def _complex_direction(w: Data) -> Data:
    larger = np.maximum(np.abs(w.real), np.abs(w.imag))
    _, exponent = np.frexp(larger)
    real, imaginary = np.ldexp(w.real, -exponent), np.ldexp(w.imag, -exponent)
    length = np.hypot(real, imaginary)
    return from_parts(real / length, imaginary / length)


@scalar_monad(
    "×",
    "Direction",
    example="×¯2.5 0 7",
    aliases="sign signum",
    scalars=lambda w: (w > 0) - (w < 0),
    decimals=lambda c, w: (w > 0) - (w < 0),
    rules=(Rule("r", "(w > 0) - (w < 0)", "i", "", lambda w: (-1, 1)),),
    complexes=_complex_direction,
)
def direction(w: Array) -> Array:
    """The sign of Y: ¯1, 0 or 1. A complex number is scaled to magnitude 1."""
    return Array(np.sign(signed(w)).astype(INT8, copy=False), (-1, 1))


@scalar_monad(
    "÷",
    "Reciprocal",
    example="÷1 2 4",
    scalars=lambda w: _divide_scalars(1, w),
    decimals=lambda c, w: divide_decimals(c, 1, w),
    rules=(Rule("r", "1 / w", "f", "", rules.anything),),
    complexes=lambda w: _complex_quotient(np.ones_like(w), w),
    inverse=lambda z: call("÷", z),
)
def reciprocal(w: Array) -> Array:
    """1 divided by Y."""
    return divide(constant(1), w)


def _magnitude_scalar(w: Number) -> Number:
    if not isinstance(w, complex):
        return abs(w)
    square = w.real * w.real + w.imag * w.imag
    if 1 / _SQUARE_LIMIT < square < _SQUARE_LIMIT:
        return math.sqrt(square)
    return float(np.hypot(w.real, w.imag))


def complex_magnitude(w: Data) -> Data:
    """`hypot` is slow, so it is kept for squares that would be out of range."""
    with np.errstate(over="ignore"):
        square = w.real * w.real + w.imag * w.imag
    extreme = (square <= 1 / _SQUARE_LIMIT) | (square >= _SQUARE_LIMIT)
    found: Data = np.hypot(w.real, w.imag, out=np.sqrt(square), where=extreme)
    return found


@scalar_monad(
    "|",
    "Magnitude",
    example="|¯3 4 3J4",
    aliases="abs absolute",
    kinds=NUMERIC,
    scalars=_magnitude_scalar,
    decimals=lambda c, w: c.abs(w),
    rules=(Rule("i", "abs(w)", "i"), Rule("r", "abs(w)", "r")),
)
def magnitude(w: Array) -> Array:
    """The distance of Y from 0."""
    if w.kind == "f":
        return Array(np.abs(w.data))
    if w.kind == "c":
        return blockwise(lambda part: Array(complex_magnitude(part.data)), w)
    low, high = bounds_of(w)
    most = max(high, -low)
    return Array(np.abs(signed(w), dtype=int_type(0, most)), (max(low, -high, 0), most))
