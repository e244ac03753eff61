"""What a dot does, on a namespace or on an array of them.

A function always runs with the namespace that holds it current. One that crosses to another
namespace, as a value or as an operand, is wrapped to take its own along.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from miniapl.errors import domain_error, length_error, nonce_error, rank_error, syntax_error
from miniapl.runtime.arguments import describe
from miniapl.runtime.context import Inside, current_space, session
from miniapl.runtime.namespaces import Cell, Managed, Namespace, Scope
from miniapl.runtime.paths import landmark
from miniapl.values.arrays import (
    NO_RESULT,
    Array,
    Blank,
    Value,
    empty,
    first,
    from_items,
    items,
    type_of,
)
from miniapl.values.functions import NOT_ARRAYS, Entity, Function, Operand, Operator, Role, role_of
from miniapl.values.listed import few

_Found = TypeVar("_Found")


class Qualified(Function):
    """A function, with the namespace that it runs in."""

    def __init__(self, space: Namespace, function: Function) -> None:
        self.space = space
        self.owner = space.this  # an instance lasts as long as its functions are held
        self.function = function
        self.role = function.role
        self.name = function.name
        self.may_be_shy = function.may_be_shy

    def niladic(self) -> Value:
        return self._call(None, None)

    def monad(self, w: Value) -> Value:
        return self._call(None, w)

    def dyad(self, a: Value, w: Value) -> Value:
        return self._call(a, w)

    def _call(self, a: Value | None, w: Value | None) -> Value:
        state, f = self.space.session, self.function
        before = state.space
        try:
            state.space = self.space
            return f.niladic() if w is None else f.monad(w) if a is None else f.dyad(a, w)
        finally:
            state.space = before

    def at_home(self, work: Callable[..., _Found], *arguments: Any) -> _Found:
        """`work(function, …)` under the function's own settings, for code that looks inside it."""
        with Inside(self.space):
            return work(self.function, *arguments)

    def title(self) -> str:
        return self.function.title()

    def with_axis(self, axis: Value) -> Function:
        return Qualified(self.space, self.function.with_axis(axis))

    def with_options(self, options: Value) -> Function:
        return Qualified(self.space, self.function.with_options(options))


class QualifiedOperator(Operator):
    def __init__(self, space: Namespace, operator: Operator) -> None:
        self.space = space
        self.operator = operator
        self.role = operator.role
        self.name = operator.name
        self.source = operator.source

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        here = current_space()
        derived = self.operator.derive(qualified(here, left), qualified(here, right))
        return Qualified(self.space, derived)


def qualified(space: Namespace, entity: Any) -> Any:
    """The entity, as it is seen from outside the namespace."""
    if type(entity) not in NOT_ARRAYS or isinstance(entity, Qualified | QualifiedOperator):
        return entity
    if isinstance(entity, Function):
        return Qualified(space, entity)
    return QualifiedOperator(space, entity) if isinstance(entity, Operator) else entity


def unqualified(entity: Entity | None) -> Entity | None:
    if isinstance(entity, Qualified):
        return entity.function
    return entity.operator if isinstance(entity, QualifiedOperator) else entity


class _Distributed(Function):
    """`spaces.f`: each namespace's function gets the matching item of each argument."""

    may_be_shy = True

    def __init__(
        self, spaces: Array, find: Callable[[Namespace], Any], role: Role, leader: Namespace
    ) -> None:
        self.spaces = spaces
        self.leader = leader
        self.find = find
        self.role = role
        self.source = "(namespaces).function"

    def _apply(self, method: str, *arguments: Value) -> Value:
        def run(space: Namespace, *own: Value) -> Value:
            function = self.find(space)
            found: Value = getattr(function, method)(*own)
            session().shy = function.may_be_shy and session().shy
            return found

        with session().reentered():
            results: Value = each_space(self.spaces, run, arguments, self.leader)
        return results

    def niladic(self) -> Value:
        return self._apply("niladic")

    def monad(self, w: Value) -> Value:
        return self._apply("monad", w)

    def dyad(self, a: Value, w: Value) -> Value:
        return self._apply("dyad", a, w)


def each_space(
    spaces: Value, action: Callable[..., Any], values: Sequence[Value] = (), spare: Any = None
) -> Any:
    """Apply `action(namespace, *items)` across an array of namespaces, to any depth.

    For an empty array of instances, a new one (or `spare`) shows what the items would be like.
    """
    if isinstance(spaces, Namespace):
        return action(spaces, *values) if values else action(spaces)  # `*` uses the C stack
    if not isinstance(spaces, Array) or (spaces.kind != "O" and spaces.size):
        raise syntax_error("a namespace, or an array of them, is needed on the left of the dot")
    if type(spaces.proto) is Blank:
        like = action(spare or spaces.proto.fill(), *[first(value) for value in values])
        if like is None or like is NO_RESULT:
            return NO_RESULT
        return empty(spaces.shape, type_of(like))
    columns = [_matched(value, spaces) for value in values]
    found = [each_space(space, action, own) for space, *own in zip(items(spaces), *columns)]
    if any(each is None or each is NO_RESULT for each in found):
        return NO_RESULT
    return from_items(found, spaces.shape)


def _matched(value: Value, spaces: Array) -> list[Value]:
    if not isinstance(value, Array) or value.size == 1:
        return [first(value)] * spaces.size
    if value.shape != spaces.shape:
        error = length_error if len(value.shape) == len(spaces.shape) else rank_error
        raise error(
            f"the namespaces have {describe(spaces.shape)}, the values {describe(value.shape)}"
        )
    return items(value)


def across(spaces: Value, find: Callable[[Namespace], Any]) -> Any:
    """What `find` gives for a namespace. For an array, that of the first decides the role."""
    if not isinstance(spaces, Array):
        return each_space(spaces, find)
    leader = first_space(first(spaces) if type(spaces.proto) is Blank else spaces)
    if leader is None:
        return each_space(spaces, find)
    found = {leader: find(leader)}

    def same_role(space: Namespace) -> Any:
        entity = found.pop(space) if space in found else find(space)
        if (given := role_of(entity)) is not role:
            raise domain_error(f"one namespace gives a {given.value}, and another a {role.value}")
        return entity

    role = role_of(found[leader])
    if role is Role.ARRAY:
        return each_space(spaces, same_role, (), leader)
    if role in (Role.FUNCTION, Role.NILADIC):
        return _Distributed(spaces, same_role, role, leader)
    raise nonce_error("an operator cannot be taken from an array of namespaces")


def first_space(spaces: Value) -> Namespace | None:
    while isinstance(spaces, Array) and spaces.kind == "O" and spaces.size:
        spaces = first(spaces)
    return spaces if isinstance(spaces, Namespace) else None


def member(spaces: Value, name: str) -> Any:
    """`spaces.name`."""
    if isinstance(spaces, Namespace):
        return landmark(name, spaces) or qualified(spaces, spaces.members[name])
    if (cells := array_cells(spaces, name)) is not None:
        return few([cell.value for cell in cells])
    return across(spaces, lambda space: member(space, name))


def array_cells(spaces: Any, name: str) -> list[Cell] | None:
    """The name's cell in each of a vector of plain namespaces, if all of those hold arrays."""
    if not isinstance(spaces, Array) or spaces.kind != "O" or len(spaces.shape) != 1:
        return None
    cells = []
    for space in spaces.listed or items(spaces):
        cell = space.cells.get(name) if type(space) is Namespace else None
        if type(cell) is not Cell or type(cell.value) in NOT_ARRAYS:
            return None
        cells.append(cell)
    return cells or None


def selected(names: Scope, name: str, indices: list[Value | None]) -> Value | None:
    """`name[indices]`, if the name is that of a property which takes its indices itself."""
    cell = names.holder(name).own(name)
    return cell.select(indices) if isinstance(cell, Managed) else None


def set_member(spaces: Value, name: str, value: Any) -> None:
    """`spaces.name←value`."""
    if role_of(value) is Role.ARRAY:
        each_space(spaces, lambda space, own: space.members.bind(name, own), [value])
    else:
        function = qualified(current_space(), value)
        each_space(spaces, lambda space: space.members.bind(name, function))
