"""What the compiler knows of a function. Every call's function is known before the program runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.compiler import ir
from miniapl.operators.trains import derived, make_train
from miniapl.runtime.registry import OPERATORS, Primitive
from miniapl.syntax.structure import Braces
from miniapl.values.functions import Role

# The system functions that look only at their arguments. A run can take back what ⎕SIGNAL and ? do.
_PLAIN_NAMES = frozenset(("⎕UCS", "⎕C", "⎕VFI", "⎕FMT", "⎕EM"))


@dataclass(eq=False)
class Variable:
    """Where a name's value is. It is in a slot of the run, unless one function has it to itself."""

    name: str
    owner: Instance | None = None  # the function that makes it local
    slot: int | None = None
    cell: int | None = None  # the lookup of its cell, if it has one outside the program
    likely: str = "?"  # the type of an operand, when the program was compiled


@dataclass(eq=False)
class Instance:
    """One valence of a function, compiled for the operands that it has. It is a scope too."""

    function: Any
    valence: int
    number: int
    outer: Instance | Outside | None = None
    space: int = 0  # the lookup of the namespace that it runs in
    variables: dict[Any, Variable] = field(default_factory=dict)
    functions: dict[str, Any] = field(default_factory=dict)  # its local functions

    @property
    def symbol(self) -> str:
        return f"@function{self.number}"


@dataclass(frozen=True)
class Outside:
    """A scope that was there before the program started."""

    lookup: int
    space: int


@dataclass(frozen=True)
class Constant:
    value: Any
    type: type  # so that 1 is not 1.0


@dataclass(frozen=True)
class Builtin:
    """A primitive, perhaps with an axis; or a primitive operator."""

    entity: Any

    @property
    def role(self) -> Role:
        return self.entity.role  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Direct:
    """A dfn or dop. An operand that is an array is a `Constant` or a `Variable`."""

    braces: Braces
    outer: Instance | Outside
    operands: tuple[Any, ...] = ()

    @property
    def role(self) -> Role:
        return Role.FUNCTION if self.operands else self.braces.role


@dataclass(frozen=True)
class Traditional:
    body: ir.Body
    header: Any = field(compare=False)
    space: int = 0
    operands: tuple[Any, ...] = ()

    @property
    def role(self) -> Role:
        if self.header.operands and not self.operands:
            return (Role.MONADIC_OPERATOR, Role.DYADIC_OPERATOR)[len(self.header.operands) - 1]
        return Role.FUNCTION if self.header.right else Role.NILADIC


@dataclass(frozen=True)
class Made:
    """What a primitive operator derives."""

    glyph: str
    left: Any
    right: Any = None
    role = Role.FUNCTION


@dataclass(frozen=True)
class Fork:
    left: Any  # None in a train of two
    middle: Any
    right: Any
    role = Role.FUNCTION


def type_letter(value: object) -> str:
    """b, i, f or c for a simple scalar, and "" for any other value."""
    return {bool: "b", int: "i", float: "f", str: "c"}.get(type(value), "")


def is_array(operand: object) -> bool:
    return isinstance(operand, (Constant, Variable))


def derive(operator: Any, left: Any, right: Any) -> Any:
    if isinstance(operator, Builtin):
        return Made(operator.entity.name, left, right)
    operands = (left,) if right is None else (left, right)
    if isinstance(operator, Direct):
        return Direct(operator.braces, operator.outer, operands)
    return Traditional(operator.body, operator.header, operator.space, operands)


def builtin(primitive: Primitive) -> Builtin:
    if primitive.name in ("⎕SIGNAL", "?") and not primitive.keywords:
        return Builtin(primitive)
    plain = primitive.name[0] != "⎕" or primitive.name in _PLAIN_NAMES
    if not plain or primitive.scoped or not all(each.pure for each in primitive.forms.values()):
        raise Unsupported(f"it uses {primitive.name}")
    return Builtin(primitive)


def in_python(function: Any) -> Any:
    """The same function as a Python object, if it is made only of primitives and constants."""
    match function:
        case Constant(value) | Builtin(value):
            return None if getattr(value, "may_be_shy", False) else value
        case Made(glyph, left, right) if glyph in OPERATORS and glyph[0] not in "⎕⌶&":
            parts = [None if each is None else in_python(each) for each in (left, right)]
            if parts[0] is not None and (right is None or parts[1] is not None):
                return derived(parts[0], OPERATORS[glyph], parts[1])
        case Fork(left, middle, right):
            tines = [None if each is None else in_python(each) for each in (left, middle, right)]
            if None not in tines[1:] and (left is None or tines[0] is not None):
                return make_train(*tines)  # type: ignore[arg-type]
    return None


def sees(function: Any, instance: Instance) -> bool:
    """Whether a function may use the locals of a call of this instance."""
    match function:
        case Variable(owner=owner):
            return owner is instance
        case Instance():
            return function is instance or sees(function.function, instance)
        case Direct(_, outer, operands):
            return any(sees(each, instance) for each in (outer, *operands))
        case Traditional():
            return True
        case Made(_, left, right):
            return sees(left, instance) or sees(right, instance)
        case Fork(left, middle, right):
            return any(sees(each, instance) for each in (left, middle, right))
    return False
