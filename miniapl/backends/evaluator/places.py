"""Assigning to places, and changing the arrays in them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from miniapl.compiler import ir
from miniapl.compiler.bodies import dfn_body
from miniapl.compiler.defined import Dfn, Dop, close
from miniapl.errors import syntax_error
from miniapl.operators.trains import mapped
from miniapl.primitives.assign.selection import Step, assign_selection
from miniapl.primitives.structure.nest import assemble
from miniapl.runtime.context import current_space
from miniapl.runtime.dots import across, each_space, member, qualified, selected, set_member
from miniapl.runtime.frames import Frame, set_local
from miniapl.runtime.namespaces import (
    SPECIALS,
    Cell,
    Managed,
    Namespace,
    Scope,
    Visiting,
    holds_alone,
)
from miniapl.runtime.registry import OPERATORS, Primitive
from miniapl.runtime.statements import spread
from miniapl.values.arrays import Array, Value, first, vector
from miniapl.values.functions import NOT_ARRAYS, Function

Found = Mapping[Any, Any]  # the value of each operation that gives the namespace of a place


class Places:
    frame: Frame
    run: Callable[[Frame], Any]

    def assign(self, target: ir.Op, value: Any, found: Found) -> None:
        match target:
            case ir.Load(name):
                scope = self.frame.scope  # ⍎ changes a dfn's locals, but makes none
                (scope if self.frame.function else scope.holder(name)).bind(name, value)
            case ir.Strand(targets):
                for each, part in zip(targets, spread(value, len(targets))):
                    self.assign(each, part, found)
            case ir.Setting(variable):
                set_local(self.frame.scope.saved, variable, value)
            case ir.Member(space, name):
                set_member(found[space], name, value)
            case ir.Within(space, _, writing):
                each_space(found[space], lambda at, own: self._write(writing, at, own), [value])

    def _write(self, body: ir.Body, space: Namespace, value: Value) -> None:
        giver = space.names.inner()
        giver.bind("⍵", value)
        self._visit(body, Visiting(space.members, giver, ("⍵",)))

    def read_within(self, spaces: Value, op: ir.Within) -> Any:
        """The phrase still sees the ⍺ and ⍵ of the dfn that it is in."""

        def read(space: Namespace) -> Any:
            scope = Visiting(space.members, self.frame.scope, SPECIALS)
            return qualified(space, self._visit(op.reading, scope))

        return across(spaces, read)

    def _visit(self, body: ir.Body, scope: Scope) -> Any:
        frame, state = Frame(body, scope), scope.space.session
        frame.inline, before = True, state.space
        try:
            state.space = scope.space
            return self.run(frame)
        finally:
            state.space = before

    def update(
        self, place: ir.Op, path: list[Step], function: Any, value: Value, found: Found
    ) -> None:
        replaces = function is OPERATORS["∘"]  # `x∘←` sets x where it is, or else globally
        match place:
            case ir.Strand(places) if not path:
                for each, part in zip(places, spread(value, len(places))):
                    self.update(each, path, function, part, found)
            case ir.Load(name) if replaces:
                self.frame.scope.holder(name).bind(name, value)
            case _ if replaces:
                self.assign(place, value, found)
            case ir.Load(name):
                scope = self.frame.scope
                update_cell(_cell_of(scope.holder(name), name, scope), path, function, value)
            case ir.Member(space, name) if not path or isinstance(found[space], Namespace):

                def change(at: Namespace, own: Value) -> None:
                    update_cell(_cell_of(at.members, name, at.members), path, function, own)

                each_space(found[space], change, [value])
            case _:
                old = self._read(place, found)
                self.assign(place, assign_selection(old, False, path, value, function), found)

    def _read(self, place: ir.Op, found: Found) -> Any:
        match place:
            case ir.Strand(places):
                return vector([self._read(each, found) for each in places])
            case ir.Setting(variable):
                return variable.get()
            case ir.Member(space, name):
                return member(found[space], name)
            case ir.Within(space):
                return self.read_within(found[space], place)
        assert isinstance(place, ir.Load)
        return self.frame.scope[place.name]


def _cell_of(holder: Scope, name: str, scope: Scope) -> Cell:
    if name not in holder:
        raise scope.no_value(name)
    return holder.cell(name)


def update_cell(cell: Cell, path: list[Step], function: Function | None, value: Value) -> None:
    if type(cell) is not Cell:
        return _update_special(cell, path, function, value)
    alone, old = holds_alone(cell), cell.value
    if type(old) in NOT_ARRAYS:
        raise syntax_error("only an array can be modified")
    cell.value = assign_selection(old, alone, path, value, function)


def _update_special(cell: Cell, path: list[Step], function: Function | None, value: Value) -> None:
    if isinstance(cell, Managed) and cell.change(path, function, value):
        return
    if type(old := cell.value) in NOT_ARRAYS:
        raise syntax_error("only an array can be modified")
    new = assign_selection(old, False, path, value, function)
    if not (path and new is old and isinstance(old, Namespace)):  # its default property was set
        cell.value = new


def indexed_member(spaces: Value, name: str, indices: list[Value | None]) -> Value | None:
    """`spaces.name[indices]`, if that is a property which takes its indices itself."""
    return selected(spaces.members, name, indices) if isinstance(spaces, Namespace) else None


def rescoped(function: Any, scope: Scope) -> Any:
    """`⍎` and its kin see the names of the code that uses them, under whatever name."""
    if not isinstance(function, Function) or function.ordinary:
        return function

    def here(part: Any) -> Any:
        is_scoped = isinstance(part, Primitive) and part.scoped
        return part.given(scope=scope) if is_scoped else part

    return mapped(function, here)


def as_if_inner(found: Dfn | Dop, scope: Scope) -> Dfn | Dop:
    """In Dyalog, a global dfn that `⍎` names in a dfn sees the locals of that one."""
    *callers, names = scope.chain()
    is_global = found.scope.cells is names.cells and not getattr(found, "operands", None)
    if not (callers and is_global):
        return found
    free = found.braces.mentions - dfn_body(found.braces).locals - set(SPECIALS)
    sees = any(name in caller for caller in callers for name in free)
    return close(found.braces, scope) if sees else found


def notation(values: list[Value], mixed: bool, names: list[str] | None) -> Value:
    """The value of array notation. If `mixed`, each value is a major cell of rank 1 or more."""
    if names is not None:
        space = current_space().child()
        space.cells.update(zip(names, map(Cell, values)))
        return space
    if not mixed:
        return vector(values)
    rows = [row if isinstance(row, Array) and row.shape else vector([first(row)]) for row in values]
    return assemble(list(rows), (len(rows),))
