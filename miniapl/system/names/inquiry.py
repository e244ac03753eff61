"""Asking about names, and removing or localising them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from miniapl.compiler.defined import Dfn, Dop, Tradfn, Tradop
from miniapl.errors import domain_error, rank_error
from miniapl.runtime.arguments import is_text, string
from miniapl.runtime.context import session
from miniapl.runtime.dots import unqualified
from miniapl.runtime.frames import Kind, frames, nearest
from miniapl.runtime.namespaces import Namespace, Scope
from miniapl.runtime.paths import locate, look_up
from miniapl.runtime.registry import dyad, monad
from miniapl.syntax.lexer import is_name
from miniapl.system.strings import text_matrix, texts
from miniapl.values.arrays import Array, Value, from_items, items, shape_of, to_str
from miniapl.values.functions import Entity, Function, Operator

_SPECIALS = ("⍺", "⍵", "⍺⍺", "⍵⍵")


def name_list(value: Value, what: str) -> list[str]:
    """The names in a character vector, the rows of a matrix, or a vector of vectors."""
    if isinstance(value, Array) and value.kind == "u" and len(value.shape) > 1:
        if len(value.shape) > 2:
            raise rank_error(f"{what} must be a name, or a matrix or vector of names")
        return [to_str(Array(row)).strip() for row in value.data]
    if is_text(value):
        return [string(value, what).strip()]
    return [string(each, f"each item of {what}").strip() for each in items(value)]


def as_written(entity: Entity | None) -> Entity | None:
    """A function without the namespace that it runs in, and with its operands in sight."""
    entity = unqualified(entity)
    return entity.as_written() if isinstance(entity, Function) else entity


def name_class(entity: Entity | None) -> float:
    """The class of what a name holds, with its sub-class as the fraction."""
    entity = as_written(entity)
    if isinstance(entity, Function):
        return 3.1 if isinstance(entity, Tradfn) else 3.2 if isinstance(entity, Dfn) else 3.3
    if isinstance(entity, Operator):
        return 4.1 if isinstance(entity, Tradop) else 4.2 if isinstance(entity, Dop) else 4.3
    if isinstance(entity, Namespace):
        return 9.1 if entity.model is None else float(entity.model.name_class)
    return 0 if entity is None else 2.1


def _declared_class(name: str, scope: Scope) -> float | None:
    """The class of a member of a class, unless a local name hides it."""
    space = scope.space
    if name not in space.declared or scope.holder(name).outer is not None:
        return None
    calls = [each for each in frames() if each.kind is Kind.TRADFN and each.home.space is space]
    return None if any(each.localises(name) for each in calls) else space.declared[name]


def class_of(path: str, scope: Scope) -> float:
    holder, name = locate(path, scope)
    parts = path.split(".")
    if len(parts) > 1 and parts[0].upper() == "⎕SE":
        del parts[0]
    if not all(is_name(part) or part in (*_SPECIALS, "#", "##") for part in parts):
        return -1
    if holder is not None and (declared := _declared_class(name, holder)) is not None:
        return declared or 0
    found = holder.peek(name) if holder is not None and is_name(name) else look_up(path, scope)
    if type(found) is int and holder is scope and _is_label(name):
        return 1
    return name_class(found)


def _is_label(name: str) -> bool:
    call = nearest(Kind.TRADFN) if name in session().labels else None
    return call is not None and name in call.body.labels


def per_name(names: Value, what: str, answer: Callable[[str], Value]) -> Value:
    """One answer for each name, shaped as the names were given."""
    shape = shape_of(names)[:-1] if is_text(names) else shape_of(names)
    return from_items([answer(name) for name in name_list(names, what)], shape)


def _main_class(kind: float) -> int:
    """A member that a class shows, or that is inherited, counts only when sub-classes are asked."""
    return int(kind) if kind >= -1 else 0


@monad("⎕NC", "Name Classification", example="{⎕NC'⍺' '⍵'}0", scoped=True, pure=False)
def classify(names: Value, scope: Scope) -> Value:
    """What each name holds: 0 nothing, 2 an array, 3 a function, 4 an operator, 9 a namespace."""
    detail = _main_class if is_text(names) else lambda found: found
    return per_name(names, "the argument of ⎕NC", lambda name: detail(class_of(name, scope)))


def names_of_class(classes: Value, scope: Scope) -> tuple[list[str], bool]:
    """The visible names of these classes, in order, and whether any class was negative."""
    wanted = items(classes)
    numbers = [each for each in wanted if isinstance(each, int | float)]
    if len(numbers) < len(wanted) or len(shape_of(classes)) > 1:
        raise domain_error("name classes are a number or a vector of numbers, such as 2 3")
    sought = {round(abs(each), 1) for each in numbers}
    visible = {name for each in scope.chain() for name in each if is_name(name)}
    kinds = {name: name_class(scope.peek(name)) for name in sorted(visible)}
    nested = any(each < 0 for each in numbers)
    for name in scope.space.declared:
        if (kind := _declared_class(name, scope)) is not None:
            kinds[name] = abs(kind) if nested else max(kind, 0)
    found = [name for name, kind in kinds.items() if kind and sought & {kind, int(kind)}]
    return sorted(found), nested


@monad("⎕NL", "Name List", example="(a:1 ⋄ b:2).⎕NL ¯2", scoped=True, pure=False)
def list_names(classes: Value, scope: Scope, initials: str | None = None) -> Value:
    """The names of these classes: a matrix, or a vector of names if a class is negative."""
    found, nested = names_of_class(classes, scope)
    found = [name for name in found if initials is None or name[0] in initials]
    return texts(found) if nested else text_matrix(found)


@dyad("⎕NL", "Name List", example="'b'(a:1 ⋄ b:2).⎕NL ¯2", scoped=True, pure=False)
def list_names_beginning(initials: Value, classes: Value, scope: Scope) -> Value:
    """The names of these classes that begin with a letter of X."""
    return list_names(classes, scope, string(initials, "the left argument of ⎕NL"))


@monad("⎕EX", "Expunge", example="x←1 ⋄ ⎕EX'x' ⋄ ⎕NC'x'", scoped=True, shy=True, pure=False)
def expunge(names: Value, scope: Scope) -> Value:
    """Erase names. The shy result is 1 for each that is now free."""

    def erase(path: str) -> Value:
        holder, name = locate(path, scope)
        if holder is not None and is_name(name):
            holder.holder(name).unbind(name)
            return int(name not in holder.space.declared or holder.peek(name) is None)
        return int(is_name(name))

    return per_name(names, "the argument of ⎕EX", erase)


@monad("⎕SHADOW", "Shadow Name", example="⎕SHADOW'x'", scoped=True, shy=True, pure=False)
def shadow(names: Value, scope: Scope) -> Value:
    """Make names local to the running tradfn."""
    listed = [name for row in name_list(names, "the argument of ⎕SHADOW") for name in row.split()]
    for name in listed:
        if not is_name(name.removeprefix("⎕")):
            raise domain_error(f"{name} is not a name")
    if call := nearest(Kind.TRADFN):
        for name in listed:
            call.capture().shadow(name)
    return Array(np.ones(len(listed), np.int8))
