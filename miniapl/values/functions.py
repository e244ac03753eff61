"""Functions and operators as values.

A derived function is data, an operator and its operands, so that inverses, display and batching
can look inside it. Call functions as `f.monad(w)` and `f.dyad(a, w)`, from plain loops and list
comprehensions: a call through `map`, a generator or `*args` uses the C stack, and deep APL
recursion through it would crash Python.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import cached_property
from typing import Any, TypeAlias

from miniapl.errors import domain_error, syntax_error
from miniapl.values.arrays import Value


class Role(Enum):
    """How a name or glyph binds with its neighbours."""

    ARRAY = "array"
    NILADIC = "niladic function"
    FUNCTION = "function"
    HYBRID = "function or operator"  # / ⌿ \ ⍀
    MONADIC_OPERATOR = "monadic operator"
    DYADIC_OPERATOR = "dyadic operator"

    __hash__ = object.__hash__  # Enum's own is slow, and tuples of roles key the compiled code


_ARRAY = Role.ARRAY  # a look-up in an enumeration is slow

# The types of what is not an array, for a test that is quicker than `isinstance`.
NOT_ARRAYS: set[type] = {type(None)}


class Function:
    role = Role.FUNCTION
    name = ""  # a glyph, a ⎕ name, or the name it was defined with
    source: str | None = None  # the text of a dfn or tradfn
    traditional = False  # whether it is a tradfn
    may_be_shy = False  # whether a call leaves `session().shy` saying if its result is shy
    scoped = False  # whether it looks at the names of the code that calls it, as ⍎ does

    def __init_subclass__(cls) -> None:
        NOT_ARRAYS.add(cls)

    @cached_property
    def ordinary(self) -> bool:
        """Whether it takes arguments, and no part of it is `scoped`. Compiled code needs that."""
        parts = parts_of(self, lambda part: getattr(part, "__dict__", {}).get("ordinary", False))
        return self.role is Role.FUNCTION and not any(getattr(e, "scoped", False) for e in parts)

    def niladic(self) -> Value:
        raise syntax_error(f"{self.title()} needs an argument")

    def monad(self, w: Value) -> Value:
        raise syntax_error(f"{self.title()} needs a left argument")

    def dyad(self, a: Value, w: Value) -> Value:
        raise syntax_error(f"{self.title()} takes no left argument")

    def call(self, a: Value | None, w: Value) -> Value:
        return self.monad(w) if a is None else self.dyad(a, w)

    def with_axis(self, axis: Value) -> Function:
        """The function `f[axis]`."""
        raise syntax_error(f"{self.title()} takes no axis")

    def with_options(self, options: Value) -> Function:
        """The function `f⍠options`."""
        raise domain_error(f"{self.title()} has no options for ⍠ to set")

    def as_written(self) -> Function:
        """What a defined operator derived, as a `Derived`; any other function as it is."""
        return self

    def title(self) -> str:
        return self.name or "this function"


class Operator:
    role = Role.MONADIC_OPERATOR
    name = ""
    source: str | None = None
    traditional = False

    def __init_subclass__(cls) -> None:
        NOT_ARRAYS.add(cls)

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        raise NotImplementedError


Operand: TypeAlias = Value | Function
Entity: TypeAlias = Value | Function | Operator  # whatever a name can hold


def role_of(entity: Entity | None) -> Role:
    """A name without a value binds as an array does."""
    return getattr(entity, "role", _ARRAY)


class Derived(Function):
    """An operator with its operands. Each primitive operator is a subclass."""

    def __init__(self, operator: Operator, left: Operand, right: Operand | None = None) -> None:
        self.operator = operator
        self.left = left
        self.right = right

    def title(self) -> str:
        return f"a function derived by {self.operator.name or 'this operator'}"


class Train(Function):
    """`(f g h)`, or `(g h)` when `left` is None. `operators/trains.py` runs them."""

    def __init__(self, left: Operand | None, middle: Function, right: Function) -> None:
        self.left = left
        self.middle = middle
        self.right = right
        self.may_be_shy = middle.may_be_shy


class WithAxis(Function):
    """`function[axis]`. Whatever implements `with_axis` returns a subclass of this."""

    def __init__(self, function: Function, axis: Value) -> None:
        self.function = function
        self.axis = axis

    def title(self) -> str:
        return f"{self.function.title()} with an axis"


class Curried(Operator):
    """A dyadic operator that has its right operand, such as `⍣2`."""

    def __init__(self, operator: Operator, right: Operand) -> None:
        self.operator = operator
        self.right = right

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        return self.operator.derive(left, self.right)


def inside(entity: Entity) -> list[Any]:
    """What a function or operator is directly made of. A part that it lacks is None."""
    if isinstance(entity, Derived):
        return [entity.left, entity.operator, entity.right]
    if isinstance(entity, Train):
        return [entity.left, entity.middle, entity.right]
    if isinstance(entity, Curried):
        return [entity.operator, entity.right]
    return [entity.function] if isinstance(entity, WithAxis) else []


def parts_of(entity: Entity, left_out: Callable[[Any], bool] | None = None) -> list[Any]:
    """A function or operator, and the operands and operators that it is made of, to any depth."""
    found, seen = [entity], {id(entity)}
    for each in found:
        for part in inside(each):
            if part is not None and id(part) not in seen and not (left_out and left_out(part)):
                seen.add(id(part))
                found.append(part)
    return found
