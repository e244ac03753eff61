"""`○`: multiples of pi, and the trigonometric, hyperbolic and complex functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from miniapl.errors import domain_error
from miniapl.kernels.tables import tabulated
from miniapl.primitives.scalar.arithmetic import complex_magnitude, complex_product, times
from miniapl.primitives.scalar.cases import (
    by_cases,
    floats,
    from_parts,
    itemwise,
    numbers,
    to_complex,
)
from miniapl.primitives.scalar.decimals import by_mpmath
from miniapl.primitives.scalar.pervasion import NUMERIC, call, scalar_dyad, scalar_monad
from miniapl.primitives.scalar.powers import exp_complex
from miniapl.runtime.arguments import integer, integers
from miniapl.values.arrays import Array, Data, Value, constant, item
from miniapl.values.decimals import decimal_number
from miniapl.values.numbers import Number, number

if TYPE_CHECKING:
    from decimal import Context, Decimal

_PI = "3.141592653589793238462643383279503"
_MOST_ONE_BY_ONE = 16  # items, which are quicker one by one than sorted by function

_OfData = Callable[[Any], Any]


class _Circular(NamedTuple):
    of_real: _OfData
    of_complex: _OfData
    stays_real: _OfData | None = None  # which real arguments `of_real` is for, if not all


def _root(w: Data) -> Any:
    return np.sqrt(to_complex(w))


def _square(w: Data) -> Data:
    return complex_product(w, w)


def _below_cut(w: Data) -> Data:
    """Past 1, the inverse sine and cosine are continuous with the lower half plane."""
    return np.where((w.imag == 0) & (w.real > 1), w.conjugate(), w)


def _within_one(w: Any) -> Any:
    return abs(w) <= 1


def _turned(w: Any) -> Data:
    return from_parts(-w.imag, w.real)


def _only_complex(function: _OfData) -> _Circular:
    return _Circular(lambda w: function(to_complex(np.atleast_1d(w))), function)


_FUNCTIONS = {
    0: _Circular(lambda w: np.sqrt(1 - w * w), lambda w: _root(1 - _square(w)), _within_one),
    1: _Circular(np.sin, np.sin),
    2: _Circular(np.cos, np.cos),
    3: _Circular(np.tan, np.tan),
    4: _Circular(lambda w: np.hypot(1, w), lambda w: _root(1 + _square(w))),
    5: _Circular(np.sinh, np.sinh),
    6: _Circular(np.cosh, np.cosh),
    7: _Circular(np.tanh, np.tanh),
    8: _only_complex(lambda w: _root(-1 - _square(w))),
    9: _Circular(np.positive, lambda w: w.real),
    10: _Circular(np.abs, complex_magnitude),
    11: _Circular(np.zeros_like, lambda w: w.imag),
    12: _Circular(lambda w: np.where(w < 0, math.pi, 0.0), np.angle),
    -1: _Circular(np.arcsin, lambda w: np.arcsin(_below_cut(w)), _within_one),
    -2: _Circular(np.arccos, lambda w: np.arccos(_below_cut(w)), _within_one),
    -3: _Circular(np.arctan, np.arctan),
    -4: _Circular(
        lambda w: np.copysign(np.sqrt(abs(w) - 1) * np.sqrt(abs(w) + 1), w),
        lambda w: complex_product(w + 1, _root((w - 1) / (w + 1))),
        lambda w: abs(w) >= 1,
    ),
    -5: _Circular(np.arcsinh, np.arcsinh),
    -6: _Circular(np.arccosh, np.arccosh, lambda w: w >= 1),
    -7: _Circular(np.arctanh, np.arctanh, _within_one),
    -8: _only_complex(lambda w: -_root(-1 - _square(w))),
    -9: _Circular(np.positive, np.positive),
    -10: _Circular(np.positive, np.conjugate),
    -11: _only_complex(_turned),
    -12: _only_complex(lambda w: exp_complex(_turned(w))),
}


def _chosen(code: int) -> _Circular:
    if code not in _FUNCTIONS:
        raise domain_error("the left argument of ○ must be from ¯12 to 12")
    return _FUNCTIONS[code]


def _apply(code: int, w: Array) -> Data:
    of_real, of_complex, stays_real = _chosen(code)
    if w.kind != "c" and stays_real is None:
        found: Data = of_real(floats(w))
        return found
    data = w.data if w.kind == "c" else floats(w)
    real = data.imag == 0
    if stays_real is not None:
        real &= stays_real(data.real)
    return by_cases(
        real, lambda x: of_real(x.real.copy()), lambda z: of_complex(to_complex(z)), data
    )


def _circular_scalars(a: Number, w: Number) -> Any:
    if type(a) is int:
        of_real, of_complex, stays_real = _chosen(a)
        if isinstance(w, complex):
            return number(of_complex(np.array([w + 0j])).item())
        if stays_real is None or stays_real(w):
            return number(of_real(float(w)).item())
    return item(circular(constant(a), Array(np.array([w]))), 0)


_OF_DECIMALS: dict[int, Callable[[Any, Any], Any]] = {
    0: lambda mp, w: mp.sqrt(1 - w * w),
    4: lambda mp, w: mp.hypot(1, w),
    -4: lambda mp, w: mp.sign(w) * mp.sqrt(w * w - 1) if w else mp.j,
    12: lambda mp, w: mp.arg(w),
    10: lambda mp, w: abs(w),
    11: lambda mp, w: 0,
    **dict.fromkeys([9, -9, -10], lambda mp, w: w),
}
_NAMES = {1: "sin", 2: "cos", 3: "tan", 5: "sinh", 6: "cosh", 7: "tanh"}
_LARGEST_HYPERBOLIC = 15_000  # past this, sinh and cosh are over 1E6145


def _circular_decimals(_: Context, a: Decimal, w: Decimal) -> Decimal | None:
    code = integer(decimal_number(a), "the left argument of ○")
    if code in (5, 6) and w.copy_abs() > _LARGEST_HYPERBOLIC:
        raise OverflowError  # mpmath would take minutes to write the exponent out
    if name := _NAMES.get(abs(code)):
        return by_mpmath(lambda mp, x: getattr(mp, "a" * (code < 0) + name)(x), w)
    return by_mpmath(_OF_DECIMALS[code], w) if code in _OF_DECIMALS else None


def _inverse(a: Value, z: Value) -> Value:
    return call("○", call("-", a), z)


@scalar_dyad(
    "○",
    "Circular",
    example="1 2○○0.25",
    aliases="trig sin cos tan circle",
    kinds=NUMERIC,
    scalars=_circular_scalars,
    decimals=_circular_decimals,
    inverse=_inverse,
)
@tabulated
def circular(a: Array, w: Array) -> Array:
    """Function number X of Y: 1 2 3 are sine, cosine and tangent, and ¯1 ¯2 ¯3 their inverses."""
    codes = integers(a, "the left argument of ○")
    if not codes.ndim:
        return numbers(_apply(codes.item(), w))
    if w.data.size * codes.size <= _MOST_ONE_BY_ONE:
        return itemwise(_circular_scalars, Array(codes), w)
    spread, data = np.broadcast_arrays(codes, w.data)
    found = np.empty(data.shape, complex)
    for code in set(codes.ravel().tolist()):
        chosen = spread == code
        found[chosen] = _apply(code, Array(data[chosen]))
    return numbers(found)


@scalar_monad(
    "○",
    "Pi Times",
    example="○1 2",
    aliases="pi",
    kinds=NUMERIC,
    scalars=lambda w: number(math.pi * w),
    decimals=lambda c, w: c.multiply(c.create_decimal(_PI), w),
    inverse=lambda z: call("÷", z, call("○", 1)),
)
def pi_times(w: Array) -> Array:
    """Y times pi."""
    return times(constant(math.pi), w)
