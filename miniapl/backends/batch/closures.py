"""What a function refers to. One that was made inside a batch may refer to batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from miniapl.backends.batch.lanes import Held
from miniapl.compiler.defined import Dfn, Dop
from miniapl.operators.trains import mapped
from miniapl.runtime.registry import Primitive
from miniapl.values.arrays import Value
from miniapl.values.functions import Entity, Function, inside


def reachable(start: Entity) -> Iterator[Entity]:
    """A function, its parts, and whatever the names in them stand for."""
    pending: list[Entity | None] = [start]
    seen = set()
    while pending:
        entity = pending.pop()
        if entity is None or id(entity) in seen:
            continue
        seen.add(id(entity))
        yield entity
        if isinstance(entity, (Dfn, Dop)):
            pending += [entity.scope.peek(name) for name in entity.braces.mentions]
            pending += entity.operands.values() if isinstance(entity, Dfn) else []
        else:
            pending += inside(entity)


def stands_alone(function: Function) -> bool:
    """Whether the function refers to no batch, so that it can be called in the ordinary way."""
    return isinstance(function, Primitive) or not _refers_to_batch(function)


def _refers_to_batch(entity: Entity) -> bool:
    return any(isinstance(each, Held) for each in reachable(entity))


def released(function: Function, value_of: Callable[[Held], Value]) -> Function:
    """A copy of the function that refers to one lane's values in place of batches."""
    copies: dict[int, Any] = {}

    def copy(entity: Any) -> Any:
        if isinstance(entity, Held):
            return value_of(entity)
        if id(entity) in copies or not _refers_to_batch(entity):
            return copies.get(id(entity), entity)
        return copy_braces(entity) if isinstance(entity, (Dfn, Dop)) else mapped(entity, copy)

    def copy_braces(original: Dfn | Dop) -> Dfn | Dop:
        braces, scope = original.braces, original.scope.inner()
        twin = Dop(braces, scope) if isinstance(original, Dop) else Dfn(braces, scope, {})
        copies[id(original)] = twin  # before its names, which may lead back to it
        for name in braces.mentions:
            if (found := original.scope.find(name)) is not None:
                scope[name] = copy(found)
        if isinstance(original, Dfn) and isinstance(twin, Dfn):
            twin.operands = {name: copy(each) for name, each in original.operands.items()}
        return twin

    found: Function = copy(function)
    return found
