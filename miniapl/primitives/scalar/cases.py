"""What the kernels of the scalar functions share: changes of storage, and work split by case."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from miniapl.values.arrays import Array, Data, Scalar, bounds_of, extremes, items, vector
from miniapl.values.numbers import INT8, MAX_INT, int_type

FLOAT, COMPLEX = np.dtype(np.float64), np.dtype(np.complex128)


def signed(array: Array) -> Data:
    """The data, with Booleans as integers."""
    return array.data.view(INT8) if array.kind == "b" else array.data


def floats(array: Array) -> Data:
    """Real data as floats, in one layout: NumPy's last bit can depend on the strides."""
    return array.data.astype(FLOAT, order="C", copy=False)


def magnitude_of(array: Array) -> int:
    """A limit on the magnitudes of integers."""
    low, high = bounds_of(array)
    return high if high > -low else -low


def numbers(data: Data) -> Array:
    """An array of floats or complex numbers, which is complex only if it must be."""
    if data.dtype.kind == "c" and not data.item(-1).imag and not data.imag.any():
        data = data.real.copy()
    return Array(data)


def narrowed(whole: Data) -> Array:
    """Floats that are whole numbers, as integers if they are all in range."""
    low, high = map(int, extremes(whole))
    if low < -MAX_INT or high > MAX_INT:
        return Array(whole)
    return Array(whole.astype(int_type(low, high)), (low, high))


def as_integers(array: Array) -> Array:
    """The same real numbers, stored as integers if they can be."""
    if array.kind == "f" and array.data.item(0).is_integer():
        whole = np.floor(array.data)
        if (whole == array.data).all():
            return narrowed(np.asarray(whole))
    return array


def by_cases(
    mask: Data, if_true: Callable[..., Data], if_false: Callable[..., Data], *arguments: Data
) -> Data:
    """One function of the items where the mask holds, and another of the rest."""
    spread = list(arguments)
    if any(each.shape != mask.shape for each in spread):
        mask, *spread = np.broadcast_arrays(mask, *spread)
    count = np.count_nonzero(mask)
    if count in (0, mask.size):
        only = if_true if count else if_false
        return only(*[each.ravel() for each in spread]).reshape(mask.shape)
    rest = ~mask
    yes = if_true(*[each[mask] for each in spread])
    no = if_false(*[each[rest] for each in spread])
    joined = np.empty(mask.shape, np.result_type(yes, no))
    joined[mask], joined[rest] = yes, no
    return joined


def with_complex(
    kernel: Callable[..., Array], complexes: Callable[..., Data], *arrays: Array
) -> Array:
    """`kernel` where the arguments are real, so that their storage is of no account."""
    return numbers(
        by_cases(
            (arrays[0].data.imag == 0) & (arrays[-1].data.imag == 0),
            lambda *parts: kernel(*[Array(part.real) for part in parts]).data,
            lambda *parts: complexes(*[to_complex(part) for part in parts]),
            *[array.data for array in arrays],
        )
    )


def to_complex(data: Data) -> Data:
    """Complex data without negative zeros, which would choose the far side of a branch cut."""
    found: Data = np.add(data, 0j, dtype=COMPLEX)
    return found


def from_parts(real: Data, imaginary: Data) -> Data:
    """Complex data, from parts of one shape."""
    joined = np.empty(real.shape, COMPLEX)
    joined.real, joined.imag = real, imaginary
    return joined


def itemwise(function: Callable[..., Scalar], *arrays: Array) -> Array:
    """A function of Python numbers, for what NumPy cannot do, applied to each item."""
    spread = np.broadcast_arrays(*[array.data for array in arrays])
    columns = [items(Array(data)) for data in spread]
    found = vector([function(*row) for row in zip(*columns, strict=True)])
    return Array(found.data.reshape(spread[0].shape), found.bounds)
