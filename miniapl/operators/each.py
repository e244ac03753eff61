"""Each: f¨.

A scalar primitive already works item by item, so it is called once. `each_packed.py` runs common
primitives over all the items at once. Anything else is offered to the back ends, and then looped,
by `call_each` if the items are many.
"""

from __future__ import annotations

import math

from miniapl.operators import each_packed
from miniapl.operators.operands import (
    FEWEST_OFFERED,
    call_each,
    collect,
    no_items,
    not_a_function,
    offer,
    scalar_form,
)
from miniapl.primitives.layout import arranged
from miniapl.primitives.structure.shape import ravel
from miniapl.runtime.arguments import agreed_shape
from miniapl.runtime.context import session
from miniapl.runtime.registry import Primitive, operator
from miniapl.values.arrays import NO_RESULT, Array, Shape, Value, as_array, first, items
from miniapl.values.functions import Derived, Function, Operand, Operator
from miniapl.values.listed import few, listing
from miniapl.values.packed import PackedGrid


def _for_each(argument: Value, count: int) -> list[Value]:
    listed = items(argument)
    return listed if len(listed) == count else listed * count


@operator("¨", "Each", example="≢¨'one' 'three'", aliases="map diaeresis")
class Each(Derived):
    """Apply f to each item, or to each pair of items."""

    left: Function

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        if not isinstance(left, Function):
            raise not_a_function(operator)
        self.operator = operator
        self.left = left
        self.right = None
        self.may_be_shy = left.may_be_shy

    def monad(self, w: Value) -> Value:
        f = self.left
        if type(f) is Primitive and scalar_form(f, 1):
            return f.monad(w)
        listed, apply = listing(w), f.monad
        if listed and len(listed) < FEWEST_OFFERED and session().accelerate != "force":
            results = []
            for each in listed:
                results.append(apply(each))
            return NO_RESULT if NO_RESULT in results else few(results)
        shape = w.shape if isinstance(w, Array) else ()
        count = math.prod(shape)
        if not count:
            return no_items(f, None, first(w), shape)
        if count >= FEWEST_OFFERED or session().accelerate == "force":
            found = self._at_once(None, w, shape)
            return call_each(f, None, items(w), shape) if found is None else found
        return collect([apply(each) for each in items(w)], shape)

    def dyad(self, a: Value, w: Value) -> Value:
        f = self.left
        if type(f) is Primitive and scalar_form(f, 2):
            return f.dyad(a, w)
        left_shape = a.shape if isinstance(a, Array) else ()
        right_shape = w.shape if isinstance(w, Array) else ()
        shape = agreed_shape(left_shape, right_shape)
        count = math.prod(shape)
        if not count:
            return no_items(f, first(a), first(w), shape)
        if count >= FEWEST_OFFERED or session().accelerate == "force":
            found = self._at_once(a, w, shape)
            if found is not None:
                return found
            return call_each(f, _for_each(a, count), _for_each(w, count), shape)
        apply = f.dyad
        if left_shape != shape:
            left = first(a)
            return collect([apply(left, y) for y in items(w)], shape)
        if right_shape != shape:
            right = first(w)
            return collect([apply(x, right) for x in items(a)], shape)
        return collect([apply(x, y) for x, y in zip(items(a), items(w), strict=True)], shape)

    def _at_once(self, a: Value | None, w: Value, shape: Shape) -> Value | None:
        session().shy = False
        found = None
        if math.prod(shape) >= each_packed.FEWEST_AT_ONCE:
            if len(shape) > 1 and (found := self._on_ravels(a, w, shape)) is not None:
                return found
            if a is None:
                found = each_packed.each_monad(self.left, as_array(w))
            else:
                found = each_packed.each_dyad(self.left, a, w, shape)
        return offer(self, a, w) if found is None else found

    def _on_ravels(self, a: Value | None, w: Value, shape: Shape) -> Value | None:
        """The quick methods are for vectors, and the ravel of a packed array is free."""
        if PackedGrid not in (type(a), type(w)):
            return None
        found = self.monad(ravel(w)) if a is None else self.dyad(ravel(a), ravel(w))
        return arranged(found, shape) if isinstance(found, Array) else found
