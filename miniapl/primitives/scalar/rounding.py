"""Floor, ceiling and residue, within the comparison tolerance.

NumPy's remainder divides one item at a time, so only small arrays of integers use it:

    by a power of two       a mask
    by one other number     NumPy's floor division, which is vectorised for a single divisor
    by an array             float division, in the narrowest floats that are exact
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from miniapl.kernels.blocks import blockwise
from miniapl.primitives.scalar.arithmetic import complex_product, divide_complex, negate
from miniapl.primitives.scalar.cases import (
    FLOAT,
    as_integers,
    by_cases,
    from_parts,
    magnitude_of,
    narrowed,
    signed,
)
from miniapl.primitives.scalar.comparison import equal_data
from miniapl.primitives.scalar.pervasion import call, scalar_dyad, scalar_monad
from miniapl.primitives.scalar.rules import LOOSEST, anything, rounding, tolerant_floor
from miniapl.runtime.context import in_decimal, settings
from miniapl.runtime.registry import Form, Primitive, Rule
from miniapl.values.arrays import (
    Array,
    Data,
    Value,
    as_array,
    bounds_of,
    constant,
    from_data,
    like,
    tight_bounds,
)
from miniapl.values.decimals import ALL_DIGITS, context, exact_tolerance, within_tolerance
from miniapl.values.numbers import EXACT_INT, MAX_INT, Bounds, int_type

if TYPE_CHECKING:
    from decimal import Context, Decimal

_MOST_DIRECT = 512  # items, past which it pays to look for a cheaper method
_FRACTION = "w % 1 * (min(w % 1, 1 - w % 1) > settings.ct * abs(w))"


def _floor_scalar(w: float) -> float:
    if isinstance(w, int):
        return +w
    if not -MAX_INT <= w <= MAX_INT:
        return w
    nearest = round(w)
    return nearest - 1 if nearest - w > settings().ct * abs(nearest) else nearest


def _floor_decimal(c: Context, w: Decimal) -> Decimal:
    nearest = c.to_integral_value(w)
    is_floor = nearest <= w or within_tolerance(nearest, w, settings().ct)
    return nearest if is_floor else c.subtract(nearest, 1)


def _floor_data(w: Data) -> Data:
    nearest: Data = np.rint(w)
    leeway = np.abs(nearest)
    leeway *= settings().ct
    nearest -= nearest - w > leeway
    return nearest


def _floor_reals(w: Data) -> Array:
    """The plain floor is right for a block in which no item is just below a whole number."""
    below = narrowed(whole := np.floor(w))
    if below.kind == "i":
        fractions = np.subtract(w, whole, whole)
        largest = fractions.item(fractions.argmax())
        if largest < 1 - (2 * settings().ct + 2**-52) * (magnitude_of(below) + 1):
            return below
    return narrowed(_floor_data(w))


def _floor_complex(w: Data) -> Data:
    """The corner of the unit square below, unless the number is past that square's diagonal."""
    real, imaginary = _floor_data(w.real), _floor_data(w.imag)
    across, up = w.real - real, w.imag - imaginary
    leeway = settings().ct * np.maximum(1, np.maximum(np.abs(w.real), np.abs(w.imag)))
    leeway = np.minimum(leeway, 0.25)
    past, upwards = across + up >= 1 - leeway, across < up - leeway
    return from_parts(real + (past & ~upwards), imaginary + (past & upwards))


def _whole(w: Array) -> Array:
    return w if w.kind == "i" else Array(w.data.astype(np.int8), (0, 1))


@scalar_monad(
    "⌊",
    "Floor",
    example="⌊2.7 ¯2.7",
    aliases="round down",
    scalars=_floor_scalar,
    decimals=_floor_decimal,
    rules=rounding("floor(w)", "w"),
    complexes=_floor_complex,
)
def floor(w: Array) -> Array:
    """Round Y down to a whole number, unless it is within ⎕CT of the one above."""
    if w.kind != "f":
        return _whole(w)
    return blockwise(lambda part: _floor_reals(part.data), w)


@scalar_monad(
    "⌈",
    "Ceiling",
    example="⌈2.3 ¯2.3",
    aliases="round up",
    scalars=lambda w: -_floor_scalar(-w),
    decimals=lambda c, w: c.minus(_floor_decimal(c, c.minus(w))),
    rules=rounding("-floor(-w)", "-w"),
    complexes=lambda w: -_floor_complex(-w),
)
def ceiling(w: Array) -> Array:
    """Round Y up to a whole number, unless it is within ⎕CT of the one below."""
    if w.kind != "f":
        return _whole(w)
    return blockwise(lambda part: negate(_floor_reals(-part.data)), w)


def _residue_scalars(a: float, w: float) -> float:
    if not a:
        return +w
    rest = w % a
    if min(abs(rest), abs(a - rest)) <= settings().ct * abs(w):
        return 0
    return rest


def _residue_decimals(c: Context, a: Decimal, w: Decimal) -> Decimal | int:
    if not a:
        return w
    rest = context(ALL_DIGITS).remainder(w, a)
    distance = min(rest.copy_abs(), c.subtract(a.copy_abs(), rest.copy_abs()))
    if distance <= c.multiply(exact_tolerance(settings().ct), w.copy_abs()):
        return 0
    return c.plus(rest) if (rest < 0) == (a < 0) else c.add(rest, a)


def _residue_complex(a: Data, w: Data) -> Data:
    def by_nonzero(a: Data, w: Data) -> Data:
        quotient = divide_complex(w, a)
        whole = _floor_complex(quotient)
        return np.where(equal_data(quotient, whole), 0, w - complex_product(a, whole))

    return by_cases(a == 0, lambda a, w: w, by_nonzero, a, w)


@scalar_dyad(
    "|",
    "Residue",
    example="3|7 8 9 ¯1",
    aliases="mod modulo remainder",
    scalars=_residue_scalars,
    decimals=_residue_decimals,
    rules=(
        Rule("ii", "w % a", "i", "exact(w)", lambda a, w: (min(a[0], 0), max(a[1], 0))),
        Rule("ii", "w if a == 0 else w % (a + (a == 0))", "i", "exact(w)"),
        Rule("rf", _FRACTION, "f", "a == 1", lambda a, w: (0, 1)),
    ),
    complexes=_residue_complex,
    identity=0,
)
def residue(a: Array, w: Array) -> Array:
    """What is left of Y after dividing by X. It has the sign of X, and 0|Y is Y."""
    if a.kind == "f" or w.kind == "f":
        a = as_integers(a)
        if a.kind != "f" and w.data.size > _MOST_DIRECT:
            w = as_integers(w)
        if a.kind == "f" or w.kind == "f":
            return blockwise(_residue_floats, a, w)
    found = exact_residue(a, w)
    if w.data.itemsize == 8 and magnitude_of(w) * settings().ct >= 1:
        tight_bounds(w)
        if magnitude_of(w) * settings().ct >= 1:
            return blockwise(_tolerated, a, w, found)
    return found


def _tolerated(a: Array, w: Array, rest: Array) -> Array:
    """The residues, but 0 where `w` is within ⎕CT of a multiple of `a`."""
    distance = np.minimum(np.abs(rest.data, dtype=FLOAT), np.abs(a.data - rest.data, dtype=FLOAT))
    kept = distance > settings().ct * np.abs(w.data, dtype=FLOAT)
    bounds = rest.bounds and (min(rest.bounds[0], 0), max(rest.bounds[1], 0))
    return Array(rest.data * kept, bounds)


def _residue_floats(a: Array, w: Array) -> Array:
    x, y = a.data.astype(FLOAT, copy=False), w.data.astype(FLOAT, copy=False)
    try:
        rest = y - np.floor(y) if not x.ndim and x.item() == 1 else np.remainder(y, x)
    except FloatingPointError:  # a divisor is 0, or the unused quotient is out of range
        with np.errstate(all="ignore"):
            rest = np.where(x == 0, y, np.remainder(y, x))
    return _tolerated(Array(x), Array(y), Array(rest))


def exact_residue(a: Array, w: Array) -> Array:
    """The residue of integers, without tolerance."""
    low, high = bounds_of(a)
    if low <= 0 <= high:
        low, high = tight_bounds(a)
        if low <= 0 <= high and not a.data.all():
            return _residue_with_zeros(a, w)
    bounds = (low + 1 if low < 0 else 0), (high - 1 if high > 0 else 0)
    x, y = signed(a), signed(w)
    if (x.size if a.shape == w.shape else x.size * y.size) <= _MOST_DIRECT:
        return Array(np.remainder(y, x), bounds)
    if x.size == 1 and low > 0 and x.ndim <= y.ndim:
        return _residue_by_one(int(x.item()), w)
    most = max(magnitude_of(a), magnitude_of(w))
    if most >= 2**52:
        return Array(np.remainder(y, x), bounds)
    return _residue_through_floats(a, w, most, bounds)


def _residue_with_zeros(a: Array, w: Array) -> Array:
    zero = a.data == 0
    rest = exact_residue(Array(np.asarray(signed(a) + zero)), w)
    (low, high), (least, most) = bounds_of(rest), bounds_of(w)
    return Array(np.where(zero, signed(w), rest.data), (min(low, least), max(high, most)))


def _residue_by_one(modulus: int, w: Array) -> Array:
    low, high = bounds_of(w)
    if low >= 0 and high < modulus:
        return _whole(w)
    bounds = (0, modulus - 1)
    dtype = int_type(*bounds)
    if not modulus & (modulus - 1):
        return Array(np.bitwise_and(signed(w), modulus - 1, dtype=dtype), bounds)
    working = int_type(low, max(high, modulus))

    def kernel(part: Array) -> Array:
        data = part.data.astype(working, copy=False)
        rest = data // modulus
        rest *= modulus  # this may wrap, and the subtraction then wraps back
        np.subtract(data, rest, out=rest)
        return Array(rest.astype(dtype, copy=False), bounds)

    return blockwise(kernel, w)


def _residue_through_floats(a: Array, w: Array, most: int, bounds: Bounds) -> Array:
    dtype, working = int_type(*bounds), int_type(-most, most)
    exact = np.float32 if most < 2**23 else np.float64
    negative = bounds_of(a)[0] < 0 or bounds_of(w)[0] < 0

    def kernel(a: Array, w: Array) -> Array:
        quotient = w.data.astype(exact) / a.data.astype(exact)
        rest = (np.floor(quotient) if negative else quotient).astype(working)
        rest *= a.data.astype(working, copy=False)
        np.subtract(w.data.astype(working, copy=False), rest, out=rest)
        return Array(rest.astype(dtype, copy=False), bounds)

    return blockwise(kernel, a, w)


def _floored_quotient(a: Value, w: Value) -> Value:
    if in_decimal() and (found := _whole_quotient(as_array(a), as_array(w))) is not None:
        return found
    return call("⌊", call("÷", a, w))


def _whole_quotient(a: Array, w: Array) -> Value | None:
    """Of integers, which saves working out each fraction in decimal."""
    if a.kind != "i" or w.kind != "i" or not a.size or (w.shape and a.shape not in (w.shape, ())):
        return None
    if not w.size or not w.data.all() or magnitude_of(a) * settings().ct >= 0.5:
        return None
    return from_data(np.floor_divide(a.data, w.data, dtype=np.int64))


def _floored_quotients(a: Array, w: Array) -> Array:
    """A quotient of 32-bit integers is never within ⎕CT of a whole number that it is not."""
    if a.kind == w.kind == "i" and a.shape and not w.shape and (divisor := w.data.item()) > 0:
        low, high = bounds_of(a)
        if max(-low, high) < EXACT_INT:
            data = a.data.astype(int_type(low, max(high, divisor)), copy=False)
            return Array(data // divisor, (low // divisor, high // divisor))
    return as_array(_floored_quotient(like(a, a.data), like(w, w.data)))


def _floor_divide(a: Value, w: Value) -> Value:
    if type(a) is int and type(w) is int and w and -EXACT_INT < a < EXACT_INT:
        return a // w
    if isinstance(a, Array) and type(w) is int and a.kind == "i" and a.data.size:
        return _floored_quotients(a, constant(w))
    return _floored_quotient(a, w)


# `⌊X÷Y` as one function. No program can name it, but a pass puts it in the place of the two.
FLOORED_QUOTIENT = Primitive("⌊÷")
FLOORED_QUOTIENT.add(
    2,
    Form(
        _floor_divide,
        "⌊÷",
        "Floored Quotient",
        "",
        flat=_floored_quotients,
        rules=(
            Rule("ii", "a // w", "i", "exact(a)"),
            Rule(
                "rr", "floor(a / w)", "i", f"a / w % 1 + abs(a / w) * {LOOSEST} < 0.999", anything
            ),
            Rule("rr", tolerant_floor("a / w"), "i", "", anything),
        ),
    ),
)
