"""At: f@g."""

from __future__ import annotations

import numpy as np

from miniapl.errors import length_error, rank_error, syntax_error
from miniapl.primitives.assign.amend import amend, conform
from miniapl.primitives.assign.writing import write
from miniapl.primitives.select.indexing import gather, index
from miniapl.primitives.structure.catenate import catenate
from miniapl.primitives.structure.shape import ravel
from miniapl.primitives.tabular import Gapped, with_gaps
from miniapl.runtime.arguments import booleans, describe, is_text
from miniapl.runtime.registry import operator
from miniapl.values.arrays import (
    NULL,
    Array,
    Data,
    Value,
    as_array,
    first,
    result,
    shape_of,
)
from miniapl.values.functions import Derived, Function, Operand


@operator("@", "At", example="('*'@(=∘'a'))'banana'", aliases="amend replace", dyadic=True)
class At(Derived):
    """Replace the items that g selects with new values, or with the result of f on them."""

    right: Operand

    def monad(self, w: Value) -> Value:
        return self.call(None, w)

    def dyad(self, a: Value, w: Value) -> Value:
        if not isinstance(self.left, Function):
            raise syntax_error("@ takes no left argument when its left operand is an array")
        return self.call(a, w)

    def call(self, a: Value | None, w: Value) -> Value:
        new, where = self.left, self.right
        if isinstance(where, Function):
            return self._masked(a, w, result(where.monad(w)))
        indices = indices_at(where, w)
        if isinstance(new, Function):
            old = index(w, indices)
            new = result(new.monad(old) if a is None else new.dyad(a, old))
        return amend(w, indices, new)

    def _masked(self, a: Value | None, w: Value, chosen: Value) -> Value:
        array, new = as_array(w), self.left
        mask = booleans(chosen, "the result of the right operand of @")
        if mask.shape != array.shape:
            error = length_error if len(mask.shape) == len(array.shape) else rank_error
            shapes = describe(mask.shape), describe(array.shape)
            raise error("the mask has {}, the argument has {}".format(*shapes))
        places = mask.ravel().nonzero()[0]
        if isinstance(new, Function):
            old = gather(as_array(ravel(array)), places)
            new = result(new.monad(old) if a is None else new.dyad(a, old))
        values = conform(new, places.shape)
        if not len(places):
            return w
        if isinstance(array, Gapped) and (filled := _filled(array, places, values)):
            return filled
        if new is NULL and array.kind in "bif" and array.shape:
            return with_gaps(array, mask)
        return write(array, places, as_array(ravel(values)), False)


def _filled(array: Gapped, places: Data, new: Array) -> Array | None:
    """The array with numbers in place of numbers or gaps, or one text in place of texts or gaps."""
    values, missing = array.values, array.missing.copy()
    missing.flat[places] = False
    if values.kind == "O" and new.size == 1 and is_text(word := first(new)) and shape_of(word):
        sources = np.arange(values.size)
        sources[places] = values.size
        return with_gaps(as_array(gather(as_array(catenate(values, ravel(new))), sources)), missing)
    if values.kind not in "bif" or new.kind not in "bif":
        return None
    return with_gaps(as_array(write(values, places, as_array(ravel(new)), False)), missing)


def indices_at(where: Value, w: Value) -> list[Value | None]:
    """The right operand as bracket indices: nested ones choose or reach, simple ones pick cells."""
    if isinstance(where, Array) and where.kind == "O":
        return [where]
    if not shape_of(w):
        raise rank_error("a scalar has no major cells for @ to select")
    return [where, *[None] * (len(shape_of(w)) - 1)]
