"""Numbers as text: one alone, a row of them, and a column aligned on the decimal point.

Dyalog ignores ⎕PP for an array that it stores as 32-bit integers. Here the values decide that,
never the storage: see `precision_for`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from miniapl.values.arrays import Array
from miniapl.values.decimals import DIGITS, DecimalFloat
from miniapl.values.numbers import EXACT_INT, Number

# Significant digits without trailing zeros (so none for zero), and the power of ten of the first.
Digits: TypeAlias = tuple[str, int]

_MAX_DIGITS = 17  # enough to tell any two floats apart
_SURE_DIGITS = 15  # no decimal this short is changed by being held as a float
_INTEGER_DIGITS = 10
_SMALLEST_PLAIN_EXPONENT = -6


def is_integer(value: Number) -> bool:
    """Whether Dyalog would hold the number as an integer."""
    if type(value) is DecimalFloat:
        return False
    return not value.imag and -EXACT_INT <= value.real < EXACT_INT and not value.real % 1


def all_integers(array: Array) -> bool:
    """Whether `is_integer` holds for every item of a numeric array that is not empty."""
    data = array.data
    if array.kind == "b" or (array.kind == "i" and data.itemsize <= 4):
        return True
    if array.kind in "cO" or data.min() < -EXACT_INT or data.max() >= EXACT_INT:
        return False
    return array.kind == "i" or bool((np.floor(data) == data).all())


def precision_for(value: Number, pp: int) -> int:
    """The significant digits shown of a number that is not part of a simple numeric array."""
    return _INTEGER_DIGITS if pp < _INTEGER_DIGITS and is_integer(value) else pp


def decimal_digits(magnitude: float) -> Digits:
    """The fewest digits that identify the number."""
    shown = f"{magnitude.exact:e}" if type(magnitude) is DecimalFloat else repr(float(magnitude))
    mantissa, _, exponent = shown.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    if not digits:
        return "", 0
    return digits.rstrip("0"), int(exponent or 0) + len(digits) - len(fraction) - 1


def rounded(number: Digits, count: int) -> Digits:
    """Keep this many digits. A half goes away from zero, where Python's would go to even."""
    digits, exponent = number
    if count >= len(digits):
        return number
    if count < 0 or digits[count] < "5":
        kept = digits[: max(count, 0)].rstrip("0")
        return kept, exponent if kept else 0
    raised = str(int("0" + digits[:count]) + 1)
    return raised.rstrip("0"), exponent + len(raised) - count


def _scaled(value: float, precision: int) -> str:
    digits, exponent = rounded(decimal_digits(abs(value)), precision)
    mantissa = f"{digits[0]}.{digits[1:]}" if len(digits) > 1 else digits or "0"
    return f"{'¯' * (value < 0)}{mantissa}E{exponent}".replace("-", "¯")


def _real(value: float, precision: int) -> str:
    if not value:
        return "0"
    is_decimal = type(value) is DecimalFloat
    if precision < _SURE_DIGITS and not is_decimal:
        short = f"{value:.{precision + 1}g}"
        has_half = short[-1] == "5" and len(short) > precision
        if "e" not in short and not has_half:  # the common case
            short = f"{value:.{precision}g}"
            if "e" not in short:
                return short.replace("-", "¯")
    digits, exponent = rounded(decimal_digits(abs(value)), precision)
    most_digits = min(precision, DIGITS if is_decimal else _MAX_DIGITS)
    if not _SMALLEST_PLAIN_EXPONENT <= exponent < most_digits:
        return _scaled(value, precision)
    sign = "¯" * (value < 0)
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    whole, fraction = digits[: exponent + 1].ljust(exponent + 1, "0"), digits[exponent + 1 :]
    return f"{sign}{whole}.{fraction}" if fraction else sign + whole


def written(value: Number, precision: int) -> str:
    """A number to this many significant digits."""
    if not isinstance(value, complex):
        return _real(value, precision)
    if not value.imag:
        return _real(value.real, precision)
    return f"{_real(value.real, precision)}J{_real(value.imag, precision)}"


def scalar_text(value: Number, pp: int) -> str:
    if isinstance(value, int) and -EXACT_INT <= value < EXACT_INT:
        return f"{value:d}" if value >= 0 else f"¯{-value}"
    return written(value, precision_for(value, pp))


def column(values: Sequence[Number], precisions: Sequence[int]) -> list[str]:
    """Numbers as texts of one width, with their points, and any E or J, above each other."""
    if any(value.imag for value in values):
        return _complex_column(values, precisions)
    reals = [value.real for value in values]
    texts = list(map(_real, reals, precisions))
    if any("E" in each for each in texts):
        return _align_scaled(list(map(_scaled, reals, precisions)))
    return _align_points(texts)


def _align_points(texts: list[str]) -> list[str]:
    parts = [each.partition(".") for each in texts]
    before = max(len(whole) for whole, _, _ in parts)
    after = max(len(point) + len(fraction) for _, point, fraction in parts)
    return [
        whole.rjust(before) + (point + fraction).ljust(after) for whole, point, fraction in parts
    ]


def _align_scaled(texts: list[str]) -> list[str]:
    mantissas, _, exponents = zip(*[each.partition("E") for each in texts], strict=True)
    parts = [each.partition(".") for each in mantissas]
    before = max(len(whole) for whole, _, _ in parts)
    after = max(len(fraction) for _, _, fraction in parts)
    last = max(map(len, exponents))
    point = "." if after else ""
    return [
        f"{whole:>{before}}{point}{fraction.ljust(after, '0')}E{exponent:<{last}}"
        for (whole, _, fraction), exponent in zip(parts, exponents, strict=True)
    ]


def _complex_column(values: Sequence[Number], precisions: Sequence[int]) -> list[str]:
    """The parts are aligned separately, and zeros close any gap on either side of the J."""
    reals = column([value.real for value in values], precisions)
    imaginaries = column([value.imag for value in values], precisions)
    return [
        f"{_zeros_after(real)}J{_zeros_before(imaginary)}"
        if value.imag
        else real + " " * (1 + len(imaginary))
        for value, real, imaginary in zip(values, reals, imaginaries, strict=True)
    ]


def _zeros_after(field: str) -> str:
    number = field.rstrip()
    if number == field:
        return field
    if "E" in number:
        mantissa, _, exponent = field.partition("E")
        return f"{mantissa}E{_zeros_before(exponent.rstrip().rjust(len(exponent)))}"
    return (number if "." in number else number + ".").ljust(len(field), "0")


def _zeros_before(field: str) -> str:
    number = field.lstrip()
    sign = "¯" * number.startswith("¯")
    return sign + number.removeprefix(sign).rjust(len(field) - len(sign), "0")
