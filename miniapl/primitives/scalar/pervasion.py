"""How a scalar function reaches the simple scalars of its arguments.

A function is declared on its kernel for flat arrays, and the rest is done here:

    two Python scalars          its `scalars` function if it has one, or else the kernel
    flat arrays                 the kernel, after singleton extension
    complex numbers             its `complexes` function, but the kernel for any that are real
    many short vectors          the kernel, once, on all their items (`pervade_packed`)
    other nested arrays         item by item; an item that is met again is not worked out again
    empty arrays                no kernel: only the structure of the prototypes counts

When ⎕FR is 1287 a twin of the function takes over, whose parts `decimals.py` makes from these.
"""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.errors import APLError, domain_error, length_error, rank_error
from miniapl.kernels.blocks import Flat
from miniapl.kernels.natively import natively
from miniapl.primitives.layout import PLAIN
from miniapl.primitives.scalar.cases import with_complex
from miniapl.primitives.scalar.decimals import TESTS, Decimals, decimal_kernel, decimal_scalars
from miniapl.primitives.scalar.pervade_packed import FEWEST_VECTORS, apply_packed
from miniapl.primitives.tabular import FEWEST_TABULAR, Gapped, without_gaps
from miniapl.runtime.arguments import agreed_shape, axes_of, describe
from miniapl.runtime.context import settings
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.runtime.registry import FUNCTIONS, dyad, monad
from miniapl.runtime.settings import DECIMAL, EVER_DECIMAL
from miniapl.values.arrays import (
    NULL,
    Array,
    Data,
    Scalar,
    Shape,
    Value,
    as_array,
    as_binary,
    constant,
    empty,
    first,
    from_items,
    is_decimal,
    item,
    items,
    like,
    prototype,
    shape_of,
)
from miniapl.values.decimals import DecimalFloat, to_binary

REAL, NUMERIC, SIMPLE = "bif", "bifc", "bifcu"  # the kinds of array that a kernel takes
_SCALAR_TYPES = {"b": bool, "i": int, "f": float, "c": complex, "u": str}

_KERNEL_ITEMS = 1 << 18  # from which one function is offered to native code
_REAL_TOLERANCE = 1e-14

_Known = dict[tuple[Value, ...], Value]


class ScalarFunction:
    """One valence of a scalar function."""

    def __init__(
        self,
        glyph: str,
        kernel: Flat,
        kinds: str = REAL,
        scalars: Callable[..., Scalar] | None = None,
        complexes: Callable[..., Data] | None = None,
        others: Callable[..., Scalar] | None = None,
        keeps_type: bool = False,
        decimals: Decimals | None = None,
    ) -> None:
        self.glyph = glyph
        self.kernel = self.binary_kernel = kernel
        self.kinds = kinds
        self.types = frozenset([_SCALAR_TYPES[kind] for kind in kinds])
        self.scalars = scalars or self._through_arrays
        self.complexes = complexes
        self.others = others  # for scalars of any other type, references among them
        self.keeps_type = keeps_type  # whether characters give characters
        # The function itself. Its declaration puts a quicker one here.
        self.entry: Callable[..., Value] = lambda *values: self.pervade([*values], {})
        self.decimals = decimals
        self.valence = 0  # until it is declared
        self.is_twin = False

    @functools.cached_property
    def twin(self) -> ScalarFunction:
        """The function as it is when ⎕FR is 1287."""
        twin = copy.copy(self)
        twin.is_twin, twin.types = True, self.types | {DecimalFloat}
        twin.scalars = decimal_scalars(self.scalars, self.decimals)
        twin.kernel = decimal_kernel(self.glyph, self.kernel, twin.scalars)
        twin.entry = _ENTRIES.get(self.valence, lambda _: self.entry)(twin)
        return twin

    def _through_arrays(self, *scalars: Scalar) -> Any:
        *left, right = [constant(each) for each in scalars]
        return item(self._own_flat(*left, Array(right.data.reshape(1), right.bounds)), 0)

    def flat(self, *arrays: Array) -> Array:
        """The result for simple, non-empty arrays whose data NumPy can broadcast together."""
        if EVER_DECIMAL and not self.is_twin and settings().fr == DECIMAL:
            return self.twin.flat(*arrays)
        return self._own_flat(*arrays)

    def _own_flat(self, *arrays: Array) -> Array:
        a, w = arrays[0], arrays[-1]
        if not (a.shape or w.shape):
            return as_array(self.pervade([first(array) for array in arrays], {}))
        if a.kind in self.kinds and w.kind in self.kinds:
            return self.kernel(*arrays)
        if a.kind == "O" or w.kind == "O":
            spread = np.broadcast_arrays(*[array.data for array in arrays])
            values = [like(array, data) for array, data in zip(arrays, spread, strict=True)]
            return as_array(self.pervade(values, {}))
        if a.kind == "u" or w.kind == "u":
            raise self._refusal("characters")
        if self.complexes is None:
            return self.kernel(*[self._real(array) for array in arrays])
        return with_complex(self.binary_kernel, self.complexes, *arrays)

    def offered(self, size: int, *values: Value) -> Value:
        """The kernel's result for so many items that native code may be quicker."""
        arrays = [each if isinstance(each, Array) else constant(each) for each in values]
        return natively(FUNCTIONS[self.glyph], [*values[::-1]], size, lambda: self.kernel(*arrays))

    def _real(self, array: Array) -> Array:
        """As in Dyalog, a complex number that is real but for rounding will do for a real one."""
        if array.kind != "c":
            return array
        real = array.data.real
        if (np.abs(array.data.imag) > _REAL_TOLERANCE * np.maximum(1, np.abs(real))).any():
            raise self._refusal("complex numbers")
        return Array(real)

    def _refusal(self, what: str) -> APLError:
        return domain_error(f"{self.glyph} does not work on {what}")

    def pervade(self, values: list[Any], known: _Known) -> Value:
        """The result for any one or two arguments."""
        if EVER_DECIMAL and not self.is_twin and settings().fr == DECIMAL:
            return self.twin.pervade(values, known)
        a, w = values[0], values[-1]
        if not (isinstance(a, Array) or isinstance(w, Array)):
            return self._simple_scalars(values)
        key = tuple(values)
        found = known.get(key)
        if found is None:
            found = known[key] = self._arrays(values, agreed_shape(shape_of(a), shape_of(w)), known)
        return found

    def _simple_scalars(self, values: list[Any]) -> Scalar:
        types = {type(values[0]), type(values[-1])}
        if types <= self.types:
            return self.scalars(*values)
        if DecimalFloat in types:
            return self._simple_scalars([to_binary(each) for each in values])
        if self.others is not None:
            return self.others(*values)
        if types - self.types == {complex}:
            found: Scalar = self._through_arrays(*values)
            return found
        if NULL in values:
            raise self._refusal("⎕NULL, a missing value; x≠⎕NULL finds the numbers that are there")
        raise self._refusal("characters" if str in types else "references")

    def _gives_booleans(self, values: list[Any]) -> bool:
        if self.glyph in ("∧", "∨"):
            return all(as_array(value).kind == "b" for value in values)
        return self.glyph in TESTS

    def _arrays(self, values: list[Any], shape: Shape, known: _Known) -> Value:
        if 0 in shape:
            fill = self if self.keeps_type else _ZEROS
            none = empty(shape, fill.pervade([prototype(value) for value in values], {}))
            # Python uses the result as a mask, even when it is empty.
            is_mask = none.kind == "i" and self._gives_booleans(values)
            return Array(np.empty(shape, bool)) if is_mask else none
        arrays = [_extended(value, shape) for value in values]
        if arrays[0].kind != "O" and arrays[-1].kind != "O":
            return self.flat(*arrays)
        if not self.is_twin and all(x.kind != "O" or is_decimal(x) for x in arrays):
            return self.flat(*[as_binary(array) for array in arrays])
        count = math.prod(shape)
        if count >= FEWEST_TABULAR and self.glyph in ("=", "≠") and (found := self._gapped(arrays)):
            return found
        if count >= FEWEST_VECTORS and (packed := apply_packed(self.flat, arrays, shape)):
            return packed
        columns = [items(array) for array in arrays]
        for column in columns:
            if len(column) < count:
                if isinstance(column[0], Array):
                    reserve(shape, BOXED_BYTES + 4 * column[0].size)
                column *= count
        depth = max(arrays[0].depth, arrays[-1].depth)
        rows = zip(*columns, strict=True)
        if depth == 1 or (depth == 2 and count < FEWEST_VECTORS):  # little can be met twice
            entry = self.entry
            return from_items([entry(*row) for row in rows], shape)
        return from_items([self.pervade([*row], known) for row in rows], shape)

    def _gapped(self, arrays: list[Array]) -> Array | None:
        """= or ≠ of simple arrays with ⎕NULLs among their items. ⎕NULL equals only itself."""
        if not all(isinstance(x, Gapped) or x.kind != "O" or not x.shape for x in arrays):
            return None
        (a, a_missing), (w, w_missing) = map(without_gaps, arrays)
        if a.kind == "O" or w.kind == "O":
            return None
        is_equal = self.glyph == "="
        alike = (a_missing == w_missing) == is_equal
        if a_missing.all() or w_missing.all():
            return Array(alike, (0, 1))
        return Array(np.where(a_missing | w_missing, alike, self.flat(a, w).data), (0, 1))


def _zeros(*arrays: Array) -> Array:
    return Array(np.zeros(np.broadcast(arrays[0].data, arrays[-1].data).shape, np.int8), (0, 0))


_ZEROS = ScalarFunction("", _zeros, SIMPLE, lambda *_: 0, others=lambda *_: 0)


def _extended(value: Value, shape: Shape) -> Array:
    """An argument as an array of this shape, or of rank 0."""
    if not isinstance(value, Array):
        return constant(value)
    if value.shape == shape:
        return value
    return Array(value.data.reshape(()), value.bounds, None, value.depth)


def _along_axes(function: ScalarFunction, a: Value, w: Value, axis: Value) -> Value:
    """`a f[axis] w`: the argument of lower rank lies along these axes of the other."""
    pair = [constant(a), constant(w)]
    side = int(len(pair[0].shape) > len(pair[1].shape))
    low, high = pair[side], pair[1 - side]
    if isinstance(axis, Array) and len(axis.shape) > 1:
        raise rank_error("the axes must be a scalar or vector")
    axes = axes_of(axis, len(high.shape))
    lengths, wanted = [1] * len(high.shape), []
    for each in axes:
        lengths[each] = high.shape[each]
        wanted.append(lengths[each])
    if low.size == 1:
        return function.pervade([a, w], {})
    if low.shape != (needed := tuple(wanted)):
        error = length_error if len(low.shape) == len(axes) else rank_error
        raise error(f"the axes have {describe(needed)}, but the argument has {describe(low.shape)}")
    data = low.data if axes == sorted(axes) else low.data.transpose(np.argsort(axes))
    data = data.reshape(lengths)
    if 0 not in high.shape and low.kind != "O" and high.kind != "O":
        pair[side] = Array(data, low.bounds)
        return function.flat(*pair)
    pair[side] = as_array(like(low, np.broadcast_to(data, high.shape)))
    return function.pervade(pair, {})


def _monad_entry(function: ScalarFunction) -> Callable[..., Value]:
    kinds, types = function.kinds, function.types
    scalars, kernel = function.scalars, function.kernel
    may_be_decimal = set() if function.is_twin else EVER_DECIMAL

    def entry(w: Any) -> Value:
        if may_be_decimal and settings().fr == DECIMAL:
            return function.twin.entry(w)
        if type(w) in types:
            return scalars(w)
        if type(w) in PLAIN and w.kind in kinds and (size := w.data.size):
            return kernel(w) if size < _KERNEL_ITEMS else function.offered(size, w)
        return function.pervade([w], {})

    return entry


def _dyad_entry(function: ScalarFunction) -> Callable[..., Value]:
    kinds, types = function.kinds, function.types
    scalars, kernel = function.scalars, function.kernel
    may_be_decimal = set() if function.is_twin else EVER_DECIMAL

    def entry(a: Any, w: Any, axis: Value | None = None) -> Value:
        if may_be_decimal and settings().fr == DECIMAL:
            return function.twin.entry(a, w, axis)
        if axis is not None:
            return _along_axes(function, a, w, axis)
        if type(a) in PLAIN:
            if a.kind in kinds and (size := a.data.size):
                if type(w) in PLAIN:
                    if w.kind in kinds and a.shape == w.shape:
                        if size >= _KERNEL_ITEMS:
                            return function.offered(size, a, w)
                        return kernel(a, w)
                elif type(w) in types:
                    if size >= _KERNEL_ITEMS:
                        return function.offered(size, a, w)
                    return kernel(a, constant(w))
        elif type(a) in types:
            if type(w) in types:
                return scalars(a, w)
            if type(w) in PLAIN and w.kind in kinds and (size := w.data.size):
                if size >= _KERNEL_ITEMS:
                    return function.offered(size, a, w)
                return kernel(constant(a), w)
        return function.pervade([a, w], {})

    return entry


_ENTRIES = {1: _monad_entry, 2: _dyad_entry}


def _function(valence: int, glyph: str, kernel: Flat, fields: dict[str, Any]) -> ScalarFunction:
    own = {"kinds", "scalars", "complexes", "others", "keeps_type", "decimals"} & fields.keys()
    function = ScalarFunction(glyph, kernel, **{key: fields.pop(key) for key in own})
    function.valence = valence
    function.entry = _ENTRIES[valence](function)
    function.entry.__doc__ = kernel.__doc__
    return function


def scalar_monad(glyph: str, title: str, **fields: Any) -> Callable[[Flat], Flat]:
    """Declare a monadic scalar function. The fields are those of `ScalarFunction` and `Form`."""

    def declare(kernel: Flat) -> Flat:
        function = _function(1, glyph, kernel, fields)
        monad(glyph, title, flat=function.flat, **fields)(function.entry)
        return kernel

    return declare


def scalar_dyad(glyph: str, title: str, **fields: Any) -> Callable[[Flat], Flat]:
    """Declare a dyadic scalar function. The fields are those of `ScalarFunction` and `Form`."""

    def declare(kernel: Flat) -> Flat:
        function = _function(2, glyph, kernel, fields)
        dyad(glyph, title, axis=True, flat=function.flat, **fields)(function.entry)
        return kernel

    return declare


def call(glyph: str, *arguments: Value) -> Value:
    """Apply a primitive to one argument or two. Inverses are written with this."""
    return FUNCTIONS[glyph].forms[len(arguments)].kernel(*arguments)
