"""All that a program assumes of the workspace, as a list of lookups that each entry repeats.

A lookup is known by its number. The first few are given. Each of the others starts from an earlier
one, and must find something of the same sort as when the program was compiled. So the program holds
no data, and serves every closure of the same text.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.compiler.defined import Dfn, Dop, Tradfn, Tradop
from miniapl.runtime.namespaces import Cell, Namespace, Scope
from miniapl.runtime.registry import Primitive, PrimitiveOperator
from miniapl.values.arrays import items, shape_of
from miniapl.values.functions import NOT_ARRAYS

_Find = Callable[[Any, Any], Any]
SPACE, START = 0, 1  # the lookups that are given: the current namespace, and a function or scope


def cell_in(scope: Scope, name: str) -> Cell:
    return scope.holder(name).cell(name)


def value_in(cell: Cell, _: None) -> Any:
    return cell.value if type(cell) is Cell else None


def operand_of(function: Any, name: str) -> Any:
    return function.operands[name]


def root_of(space: Namespace, _: None) -> Namespace:
    return space.session.root


def itself(found: Any, _: None) -> Any:
    return found


def listed(array: Any, _: None) -> Any:
    """A lookup that must give the very same value."""
    return (shape_of(array), *items(array))


def fixed_settings(space: Namespace) -> tuple[float, ...]:
    settings = space.settings
    return settings.io, settings.ct, settings.div, settings.ml, settings.pp, settings.fr


def _sort_of(found: Any, find: _Find | None, lookup: int, met: dict[int, int]) -> Any:
    """Two lookups of one cell, scope or namespace must still be to one."""
    kind = type(found)
    if (find is value_in and kind not in NOT_ARRAYS) or found is None:
        return None
    if kind is Dfn or kind is Dop:
        return kind, found.braces, len(getattr(found, "operands", ()))
    if kind is Tradfn or kind is Tradop:
        return kind, found.definition.body, len(getattr(found, "operands", ()))
    if kind is Primitive or kind is PrimitiveOperator:
        return found
    if isinstance(found, Namespace):
        return kind, fixed_settings(found), met.setdefault(id(found), lookup)
    if isinstance(found, (Cell, Scope)):
        return kind, met.setdefault(id(found.cells if type(found) is Scope else found), lookup)
    return found if find is listed else kind if kind in NOT_ARRAYS else "array"


def _sorts_of(given: list[Any], met: dict[int, int]) -> list[Any]:
    return [_sort_of(each, None, lookup, met) for lookup, each in enumerate(given)]


class Lookups:
    def __init__(self, given: list[Any]) -> None:
        self.steps: list[tuple[_Find, int, Any]] = []
        self.found = list(given)  # only until the program has been written
        self._met: dict[int, int] = {}
        self._made: dict[tuple[_Find, int, Any], int] = {}
        self.sorts = _sorts_of(given, self._met)

    def __getitem__(self, lookup: int) -> Any:
        return self.found[lookup]

    def follow(self, find: _Find, lookup: int, argument: Any = None) -> int:
        """The number of a further lookup. A cell, scope or namespace has only one."""
        step = find, lookup, argument
        if step not in self._made:
            found, new = find(self.found[lookup], argument), len(self.found)
            self.steps.append(step)
            self.found.append(found)
            self.sorts.append(_sort_of(found, find, new, self._met))
            unique = isinstance(found, (Cell, Scope, Namespace)) and self.sorts[-1] is not None
            self._made[step] = self.sorts[-1][-1] if unique else new
        return self._made[step]

    def again(self, given: list[Any]) -> list[Any] | None:
        """What each lookup finds now, or None if the program does not suit that."""
        met: dict[int, int] = {}
        sorts, found = self.sorts, list(given)
        if _sorts_of(given, met) != sorts[: len(given)]:
            return None
        for lookup, (find, start, argument) in enumerate(self.steps, len(given)):
            found.append(each := find(found[start], argument))
            if _sort_of(each, find, lookup, met) != sorts[lookup]:
                return None
        return found
