"""Saving and restoring classes and instances. No script or constructor is run again."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from miniapl.backends.scripts import fixing
from miniapl.classes.instances import Instance, new_instance
from miniapl.classes.model import Class
from miniapl.classes.spaces import Incomplete, Interior, View
from miniapl.errors import APLError
from miniapl.runtime.namespaces import Cell, Namespace, stored
from miniapl.syntax.declarations import Outline
from miniapl.syntax.source import Source
from miniapl.values.functions import Entity


def needed_before(space: Namespace) -> list[Namespace]:
    """The namespaces that must exist for this one to be made."""
    model = space.model
    if isinstance(space, Interior | View):
        return [model.face, space.owner.face]
    return [model.owner.face] if isinstance(model, Instance) else []


def own_names(space: Namespace) -> list[tuple[str, Entity]]:
    """What it holds, other than what its class gives it."""
    if isinstance(space, Interior):
        cells = space.held()
    else:
        cells = {} if isinstance(space, View) else space.cells
        cells = {name: cell for name, cell in cells.items() if name not in space.model.shown}
    return [(name, stored(cell)) for name, cell in cells.items() if stored(cell) is not None]


def describe(
    space: Namespace, position: Callable[[Namespace], int], reference: Callable[[Any], Any]
) -> dict[str, Any]:
    """The field that says what part of a class or an instance the namespace is."""
    model = space.model
    if isinstance(space, Interior | View):
        kind = "inside" if isinstance(space, Interior) else "cast"
        return {kind: [position(each) for each in needed_before(space)]}
    if isinstance(model, Instance):
        for interior in model.interiors.values():
            position(interior)
        return {"instance": {"class": position(model.owner.face), "alive": model.alive}}
    position(model.interior)
    described = {
        "base": model.base and position(model.base.face),
        "interfaces": [position(each.face) for each in model.interfaces],
        "includes": [position(each) for each in model.includes],
        "members": list(model.interior.kept),
        "initial": {name: reference(value) for name, value in model.initial.items()},
        "around": {name: reference(cell.value) for name, cell in model.lexical.items()},
        "lacks": model.lacks,
    }
    return {"class": described}


def is_part(saved: dict[str, Any]) -> bool:
    return not saved.keys().isdisjoint(("class", "instance", "inside", "cast"))


class Restoring:
    """First each namespace is made, then its names are set, and then the members are worked out."""

    def __init__(self, space: Callable[[Any], Namespace], entity: Callable[[Any], Any]) -> None:
        self.space, self.entity = space, entity
        self.classes: dict[Class, Any] = {}
        self.instances: list[tuple[Namespace, bool]] = []
        self.views: list[View] = []

    def model(self, position: Any, kind: type = Class) -> Any:
        if not isinstance(model := self.space(position).model, kind):
            raise ValueError("a class or an instance was expected")
        return model

    def make(self, saved: dict[str, Any], parent: Namespace, label: str) -> Namespace:
        if "cast" in saved:
            instance, owner = self.model(saved["cast"][0], Instance), self.model(saved["cast"][1])
            view = View(parent.session, parent, label, parent.settings.copy())
            view.model, view.owner, view.holder = instance, owner, instance.face
            self.views.append(view)
            return view
        if "inside" in saved:
            face, owner = self.space(saved["inside"][0]), self.model(saved["inside"][1])
            if face is owner.face:
                return owner.interior  # type: ignore[no-any-return]
            instance = self.model(saved["inside"][0], Instance)
            interior = instance.interiors[owner] = Interior(instance, face, owner)
            return interior
        face = parent.child(label)
        if "class" in saved:
            outline = Outline(Source("\n".join(saved["script"])))
            self.classes[Class(face, outline, new_instance)] = saved["class"]
        else:
            Instance(face, self.model(saved["instance"]["class"]))
            self.instances.append((face, bool(saved["instance"]["alive"])))
        return face

    def finish(self) -> None:
        waiting = dict(self.classes)
        for model in self.classes:
            self._link(model, waiting)
        for face, _ in self.instances:
            if face.model.owner.lacks:
                raise ValueError("an instance has a class that is not whole")
            face.model.display_form = face.display_form
            face.model.furnish(face)
        for view in self.views:
            with contextlib.suppress(APLError):  # its class may no longer have that base
                made = view.model.cast(view.owner)
                view.cells, view.declared = made.cells, made.declared
        del self.space, self.entity  # they lead back to the reader, which holds every instance

    def _link(self, model: Class, waiting: dict[Class, Any]) -> None:
        if (saved := waiting.pop(model, None)) is None:
            return
        base = None if saved["base"] is None else self.model(saved["base"])
        model.interfaces = [self.model(each) for each in saved["interfaces"]]
        for other in filter(None, [base, *model.interfaces]):
            self._link(other, waiting)
            if other not in self.classes or not other.is_whole:
                raise ValueError("a class derives from itself")
        if base is not None:
            model.derive_from(base)
        model.includes = [self.space(each) for each in saved["includes"]]
        model.initial = {name: self.entity(each) for name, each in dict(saved["initial"]).items()}
        around = {name: each for name, each in dict(saved["around"]).items() if each is not None}
        model.lexical = {name: Cell(self.entity(each)) for name, each in around.items()}
        model.lacks, home = str(saved["lacks"]), model.interior
        if not all(isinstance(name, str) for name in [*saved["members"], *model.initial, *around]):
            raise ValueError("a member's name is not a text")
        home.kept = {name: home.names.cell(name) for name in saved["members"]}
        if model.lacks:
            model.face.__class__ = Incomplete
        else:
            model.restore()

    def wakers(self) -> list[Callable[[], None]]:
        """What wakes each instance, if it is still held. Until then it has no destructor."""
        found: list[Callable[[], None]] = [e.model.waker() for e, alive in self.instances if alive]
        return found + [fixing().waiter(each) for each in self.classes if each.lacks]
