"""Matrix inverse and matrix divide.

A square system is solved by LU factors, and a tall one is first made square by QR factors. LAPACK
notices only exact singularity, so a few extra right-hand sides measure how near to it a matrix is.
"""

from __future__ import annotations

import functools

import numpy as np

from miniapl.errors import APLError, domain_error, length_error, rank_error
from miniapl.kernels.blas import matrix_product
from miniapl.primitives.numeric import decimals
from miniapl.primitives.numeric.radix import numeric
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.values.arrays import Data, Shape, Value, as_array, from_data, shape_of

_PROBES = 3
_MOST_GROWTH = 2e14  # of a solution over its right-hand side; past this, it is only rounding error


def _matrix(value: Value, is_decimal: bool = False) -> Data:
    """A scalar or vector is one column."""
    array = as_array(value) if is_decimal else numeric(value, "⌹")
    if len(array.shape) > 2:
        raise rank_error(f"⌹ needs arrays of rank 2 or less, not {len(array.shape)}")
    reserve(array.shape)
    rows, columns = (*array.shape, 1, 1)[:2]
    if is_decimal:
        return decimals.exact_data(array).reshape(rows, columns)
    return array.data.reshape(rows, columns).astype(complex if array.kind == "c" else float)


def _tall(value: Value, is_decimal: bool) -> Data:
    matrix = _matrix(value, is_decimal)
    rows, columns = matrix.shape
    if rows < columns:
        raise length_error(f"the matrix has {columns} columns, so it needs more than {rows} rows")
    return matrix


def _singular() -> APLError:
    return domain_error("the matrix is singular")


def _scales(matrix: Data, axis: int) -> Data:
    """Powers of two, which scale exactly, that bring each row or column's largest item near 1."""
    exponents = np.frexp(np.abs(matrix).max(axis, keepdims=True))[1]
    scales: Data = np.ldexp(1.0, -np.maximum(exponents, -1000))
    return scales


@functools.lru_cache(maxsize=16)
def _probes(rows: int) -> Data:
    return np.sin(np.arange(1.0, rows * _PROBES + 1) ** 2).reshape(rows, _PROBES)


def _largest(matrix: Data) -> Data:
    largest: Data = np.maximum.reduce(np.abs(matrix), (-2, -1))
    return largest


def solve(matrix: Data, sides: Data | None) -> Data:
    """The least-squares solution. No `sides` stands for the identity matrix.

    Both may be stacks of matrices, if these are square or have no fewer columns than `sides`.
    """
    if matrix.dtype == object:
        return decimals.solve(matrix, sides)
    *stack, rows, columns = matrix.shape
    if not columns:
        return np.zeros((0, rows if sides is None else sides.shape[1]))
    if rows == columns:
        row_scales = _scales(matrix, -1)
        matrix = matrix * row_scales
        sides = (np.eye(rows) if sides is None else sides) * row_scales
    else:
        matrix = np.asfortranarray(matrix)  # its columns are the long way
    column_scales = _scales(matrix, -2)
    matrix = matrix * column_scales
    if sides is not None and rows > columns >= sides.shape[-1]:  # Q itself is not needed
        factor = np.linalg.qr(np.concatenate((matrix, sides), -1), "raw")[0].mT[..., :columns, :]
        places = np.arange(columns)
        matrix, sides = factor[..., :columns] * (places[:, None] <= places), factor[..., columns:]
    elif sides is None or rows > columns:
        q, matrix = np.linalg.qr(matrix)
        sides = q.conj().T if sides is None else matrix_product(q.conj().T, sides)
    probes = _probes(columns)
    probes = np.broadcast_to(probes, (*stack, *probes.shape)) if stack else probes
    try:
        solved = np.linalg.solve(matrix, np.concatenate((probes, sides), -1))
    except np.linalg.LinAlgError:
        raise _singular() from None
    if np.count_nonzero(np.isfinite(solved)) < solved.size:
        raise _singular()
    if np.count_nonzero(_largest(solved[..., :_PROBES]) > _MOST_GROWTH / _largest(matrix)):
        raise _singular()
    scaled: Data = solved[..., _PROBES:] * column_scales.mT
    return scaled


def _shaped(solution: Data, shape: Shape) -> Value:
    if solution.dtype == object:
        return decimals.rounded(solution, shape)
    return from_data(solution.reshape(shape) + 0.0)  # adding 0 turns ¯0 into 0


def _invert(w: Value) -> Value:
    return _shaped(solve(_tall(w, decimals.are_for_decimals(w)), None), shape_of(w)[::-1])


@monad("⌹", "Matrix Inverse", example="⌹2 2⍴2 0 0 4", aliases="domino", inverse=_invert)
def invert(w: Value) -> Value:
    """The inverse of a square matrix, or the left inverse of a tall one."""
    return _invert(w)


def _multiply(z: Value, w: Value) -> Value:
    """The X for which X⌹w is z."""
    is_decimal = decimals.are_for_decimals(z, w)
    matrix, solution = _matrix(w, is_decimal), _matrix(z, is_decimal)
    if len(shape_of(w)) < 2:
        solution = solution.reshape(1, -1)
    if matrix.shape[1] != len(solution):
        raise length_error(f"the matrix has {matrix.shape[1]} columns for {len(solution)} rows")
    lengths = shape_of(w)[:1] + shape_of(z)[len(shape_of(w)) // 2 :]
    reserve(lengths)
    if is_decimal:
        return _shaped(decimals.product(matrix, solution), lengths)
    product = matrix_product(matrix, solution)
    if not np.isfinite(product).all():
        raise domain_error("the inner product is too large for a number")
    return _shaped(product, lengths)


@dyad(
    "⌹",
    "Matrix Divide",
    example="5 6⌹2 2⍴1 2 0 3",
    aliases="domino solve least-squares",
    inverse=lambda a, z: _multiply(invert(z), a),
    left_inverse=_multiply,
)
def divide(a: Value, w: Value) -> Value:
    """The R for which Y+.×R is X, or is nearest to it."""
    is_decimal = decimals.are_for_decimals(a, w)
    sides, matrix = _matrix(a, is_decimal), _tall(w, is_decimal)
    if len(sides) != len(matrix):
        raise length_error(f"left has {len(sides)} rows, right has {len(matrix)}")
    lengths = shape_of(w)[1:] + shape_of(a)[1:]
    reserve(lengths)
    return _shaped(solve(matrix, sides), lengths)
