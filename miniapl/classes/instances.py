"""An instance of a class: its making, its spaces, the views of it, and its end."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

from miniapl.classes.members import Method, Simple
from miniapl.classes.model import Class, Level, implementer
from miniapl.classes.spaces import Active, Interior, Mortal, View, runs_code, show
from miniapl.classes.tables import Cells
from miniapl.errors import domain_error, value_error
from miniapl.primitives.assign.triggers import Watched
from miniapl.runtime.context import current_space
from miniapl.runtime.dots import Qualified
from miniapl.runtime.namespaces import Cell, Constant, Namespace, stored
from miniapl.syntax.lexer import BASE
from miniapl.values.arrays import Array, Value, first, items
from miniapl.values.functions import Function

_DEEPEST_RELEASED = 2  # instances that lie between one that is dropped and one with a destructor


class _Interiors(dict[Class, Interior]):
    def __missing__(self, owner: Class) -> Interior:
        raise value_error(f"this is no longer an instance of {owner.face}")


class Instance:
    """Its interiors do not hold its face, so it ends as soon as the program drops that."""

    name_class = 9.2
    alive = False  # whether it has been made, and not yet destroyed
    display_form: Value | None = None

    def __init__(self, face: Namespace, owner: Class) -> None:
        self.owner, face.model = owner, self
        self.interiors = _Interiors()
        self.shown: Cells = {}
        self.reference = self._watching(face)

    def _watching(self, face: Namespace) -> weakref.ref[Namespace]:
        if face.session.has_destructors and not self.owner.mortal:
            return weakref.ref(face, self._dropped)
        return weakref.ref(face)

    def _dropped(self, _: object) -> None:
        if self.holders(_DEEPEST_RELEASED):
            self.owner.face.session.due.append(self.release)

    def waker(self) -> Callable[[], None]:
        """For an instance that has been read from a file, which may never be wanted."""
        held = weakref.ref(self.face)

        def wake() -> None:
            if (face := held()) is not None:
                face.model.alive, face.model.reference = True, face.model._watching(face)

        return wake

    @property
    def face(self) -> Namespace:
        if (face := self.reference()) is None:  # a namespace inside it has outlived it
            inner = self.interiors[self.owner]
            face = Namespace(inner.session, inner.parent, inner.label, inner.settings.copy())
            face.model, face.display_form = self, self.display_form
            self.reference = weakref.ref(face)
            self.furnish(face)
        return face

    def furnish(self, face: Namespace) -> None:
        """Give it the members that its class has now. It keeps its data."""
        owner, before = self.owner, self.interiors
        levels = owner.levels
        self.interiors = _Interiors(
            {e.owner: before.get(e.owner) or Interior(self, face, e.owner) for e in levels}
        )
        public: Cells = {}
        for level in levels:
            public = self._furnish_level(level, public)
            instances = level.owner.instances
            instances.setdefault(weakref.ref(face, instances.pop))
        shown = owner.tables.public | public
        show(face, self.shown, shown)
        self.shown, face.declared, face.blank = shown, owner.tables.outside, owner.blank
        if any(level.owner.tables.default for level in levels):
            cells = {e: e.tables.shared | each.bound for e, each in self.interiors.items()}
            face.default = owner.default_in(cells)
        elif before:
            face.default = None
        kind = Mortal if owner.mortal else Active if runs_code(shown) else Namespace
        if type(face) is not kind:
            face.__class__ = kind

    def _furnish_level(self, level: Level, inherited: Cells) -> Cells:
        tables, interior = level.owner.tables, self.interiors[level.owner]
        held = interior.held()
        bound = interior.bound = tables.bound(
            interior, held, functools.partial(self._watch, level.owner)
        )
        public = {name: cell for name, cell in inherited.items() if name in tables.public_bound}
        cells = level.cells | public | bound
        if level.sees_base:
            cells[BASE] = Cell(self.view(level.owner.base, virtual=False))
        tables.separate(cells, level.separated)
        copies = tables.copies(interior)
        dropped = interior.kept.keys() | level.given
        own = {name: cell for name, cell in held.items() if name not in dropped}
        interior.replace(cells | copies | own)
        for name in tables.triggers.keys() - level.given:
            interior.cells[name] = self._watch(level.owner, name, interior.names.cell(name), False)
        interior.kept = {name: bound[name] for name in tables.fields}
        interior.given, interior.declared = level.given, tables.inside
        interior.public = public | {n: c for n, c in bound.items() if n in tables.public_bound}
        return interior.public

    def _watch(self, owner: Class, name: str, cell: Cell, public: bool) -> Cell:
        """The cell of a field, with its trigger if it has one, in its class or in an heir."""
        for each, interior in reversed(self.interiors.items()):
            if (public or each is owner) and name in each.tables.triggers:
                return Watched(name, interior, each.tables.triggers[name], stored(cell))
            if each is owner:
                break
        return cell

    def construct(self, constructor: Method, argument: Value | None) -> None:
        placed = Qualified(self.interiors[constructor.owner], constructor.function)
        if argument is None:
            placed.niladic()
        else:  # a list of one name takes the item of a vector, as longer lists do
            header = constructor.function.definition.header  # type: ignore[attr-defined]
            placed.monad(first(argument) if header.listed and not header.right[1:] else argument)

    def destroy(self, face: Namespace | None = None) -> None:
        """Holding the `face` keeps it for the destructors to see."""
        if not self.alive or not self.owner.mortal:
            return
        self.alive = False
        for owner, interior in reversed(self.interiors.items()):
            if owner.tables.destructor is not None:
                Qualified(interior, owner.tables.destructor).niladic()
        self.release()

    def release(self) -> None:
        """Let go of other instances now. Its interiors may wait long for the collector."""
        for cell in self.holders(_DEEPEST_RELEASED):
            cell.value = None

    def holders(self, depth: int) -> list[Cell]:
        """Its cells that lead, within so many steps, to an instance that has a destructor."""

        def leads(value: Any) -> bool:
            if isinstance(value, Array):
                return value.kind == "O" and any(leads(each) for each in items(value))
            model = getattr(value, "model", None)
            if not isinstance(model, Instance) or model is self:
                return False
            return model.owner.mortal or bool(depth and model.holders(depth - 1))

        cells = [cell for each in self.interiors.values() for cell in each.held().values()]
        return [cell for cell in cells if leads(stored(cell))]

    def view(self, owner: Any, virtual: bool = True) -> View:
        """The public members that it has as an instance of a base class."""
        cells = owner.tables.public | self.interiors[owner].public
        if virtual:
            level = next(each for each in self.owner.levels if each.owner is owner)
            cells |= {name: Constant(name, method) for name, method in level.overrides.items()}
        return self._view(owner, cells, owner.tables.outside)

    def _view(self, owner: Class, cells: Cells, declared: dict[str, float]) -> View:
        inner = self.interiors[self.owner]
        view = View(inner.session, inner.parent, inner.label, inner.settings)
        view.model, view.declared, view.owner = self, declared, owner
        view.cells.update(cells)
        return view

    def cast(self, to: Class) -> Namespace:
        """`to ⎕CLASS instance`."""
        if to is self.owner:
            return self.face
        if not to.is_whole:
            raise to.incomplete()
        view = self.view(to) if to in self.interiors else self._view(to, *self._implementation(to))
        view.holder = self.face
        return view

    def _implementation(self, interface: Class) -> tuple[Cells, dict[str, float]]:
        for owner, interior in reversed(self.interiors.items()):
            if any(interface in each.lineage() for each in owner.interfaces):
                cells: Cells = {}
                for name in interface.member_names():
                    own = implementer(owner.tables, interface, name) or name
                    if (cell := interior.bound.get(own) or interior.cells.get(own)) is None:
                        continue  # the interface has gained it since the class was fixed
                    is_method = isinstance(function := stored(cell), Function)
                    cells[name] = Constant(name, Method(function, owner)) if is_method else cell
                kinds = {n: -2.3 if isinstance(c, Simple) else -3.1 for n, c in cells.items()}
                return cells, kinds
        raise domain_error(f"{self.face} is not an instance of {interface.face}")


def new_instance(owner: Class, argument: Value | None = None) -> Namespace:
    if not all(each.is_whole for each in owner.lineage()):
        raise next(each for each in owner.lineage() if not each.is_whole).incomplete()
    if owner.name_class != 9.4:
        raise domain_error(f"{owner.face} is an interface, so it has no instances")
    for level in owner.levels:
        if level.owner.includes:
            level.owner.refresh()
    constructor = owner.constructor(argument)
    here = current_space()
    face = Namespace(here.session, here, f"[{owner.face.label}]", owner.face.settings.copy())
    model = Instance(face, owner)
    model.furnish(face)
    model.alive = True
    if owner.mortal:  # its maker is then not compiled, and so holds it no longer than it must
        here.session.due.append(bool)
    if constructor is not None:
        model.construct(constructor, argument)
    return face
