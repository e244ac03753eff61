"""A class: working out its members, again when what it depends on changes."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import Any

from miniapl.classes.members import Method, Simple
from miniapl.classes.spaces import Active, Interior, runs_code, show
from miniapl.classes.tables import FIELD, HIDDEN, Cells, Tables, moved
from miniapl.compiler.control import BASE_CONSTRUCTOR, NILADIC_BASE_CONSTRUCTOR
from miniapl.errors import APLError, length_error, limit_error, value_error
from miniapl.runtime.context import current_space
from miniapl.runtime.limits import MAX_LINEAGE
from miniapl.runtime.namespaces import Cell, Namespace, stored
from miniapl.syntax.declarations import Outline, fault
from miniapl.syntax.lexer import BASE
from miniapl.values.arrays import NO_RESULT, Blank, Value, shape_of
from miniapl.values.functions import Function, Operator, Role


class Class:
    """A class or an interface. `face` is the value that stands for it."""

    tables: Tables
    levels: list[Level]
    mortal = False  # whether its instances have a destructor

    def __init__(
        self, face: Namespace, outline: Outline, new: Callable[[Class], Namespace]
    ) -> None:
        """`new` makes an instance, where an array of them needs a fill."""
        self.face, face.model = face, self
        self.instances: dict[weakref.ref[Namespace], None] = {}  # its own, and those of its heirs
        self.heirs: weakref.WeakSet[Class] = weakref.WeakSet()
        self.shown: Cells = {}  # the members that `face` has
        self.blank = Blank(face, lambda: new(self))
        self.begin(outline)

    def begin(self, outline: Outline) -> None:
        """Start afresh, for a script that has yet to run."""
        face = self.face
        self.outline, face.script = outline, outline.lines
        face.origin = outline.source.file, outline.source.line
        self.name_class = 9.4 if outline.kind == "class" else 9.5
        self.interior = Interior(self, face, self)
        self.base: Class | None = None
        self.interfaces: list[Class] = []
        self.includes: list[Namespace] = []
        self.included: dict[str, Any] = {}
        self.lexical: Cells = {}  # the classes and namespaces round it in its script
        self.initial: dict[str, Value] = {}  # of instance fields
        self.lacks = ""  # a base class or the like that it is waiting for
        self.failure = ""  # what went wrong when that came
        self.is_whole = False  # whether its script has run, and its members are worked out

    def undoer(self) -> Callable[[], None]:
        """What puts the class back as it is now, with those in it, if it has been fixed again."""
        face, before = self.face, dict(vars(self))
        cells, place = dict(face.cells), (face.parent, face.script, type(face))
        home, resume = self.interior, face.session.waiting.get(self)
        held = [stored(cell) for cell in home.cells.values()]
        spaces = [each for each in held if isinstance(each, Namespace) and each.parent is home]
        inner = [each.model.undoer() for each in spaces if isinstance(each.model, Class)]

        def undo() -> None:
            if self.interior is home:
                return
            for each in inner:
                each()
            vars(self).update(before)
            face.cells.clear()
            face.cells.update(cells)
            face.parent, face.script, face.__class__ = place
            face.session.waiting.pop(self, None)
            if self.is_whole:
                self.restore()
            elif resume is not None:
                face.session.waiting[self] = resume
            face.session.forget_code()

        return undo

    def derive_from(self, base: Class) -> None:
        if self in base.lineage():
            raise fault(f"{self.face} cannot derive from itself", self.outline.source)
        self.base = base
        base.heirs.add(self)

    def lineage(self) -> list[Class]:
        """Its furthest base class first, and itself last."""
        return [*(self.base.lineage() if self.base else []), self]

    def inclusions(self) -> dict[str, Any]:
        """The functions and operators of the namespaces that it includes, as they are now."""
        return {
            name: (space, stored(cell))
            for space in self.includes
            for name, cell in space.cells.items()
            if isinstance(stored(cell), (Function, Operator))
        }

    def refresh(self) -> None:
        """Follow any change to the functions that it includes."""
        now = self.inclusions()
        if now.keys() != self.included.keys() or any(
            function is not self.included[name][1] for name, (_, function) in now.items()
        ):
            self.link()
            self.face.session.forget_code()

    def surround(self) -> None:
        """Give the script what it may use before the class is whole."""
        inherited = self.base.tables.public_shared if self.base else {}
        cells = self.lexical | {name: Cell(stored(cell)) for name, cell in inherited.items()}
        cells |= {name: cell for name, cell in inherited.items() if isinstance(cell, Simple)}
        cells |= self._included_cells()
        for name in self.outline.fields:
            cells.pop(name, None)
        self.interior.cells.update(cells)

    def _included_cells(self) -> Cells:
        self.included = self.inclusions()
        home = self.interior
        return {name: Cell(moved(f, space, home)) for name, (space, f) in self.included.items()}

    def settle(self, own: Cells) -> None:
        """Take what the script has left, and make the members."""
        for name, words in self.outline.fields.items():
            cell = own.setdefault(name, Cell())
            if "shared" not in words and own.pop(name).value is not None:
                self.initial[name] = cell.value
        self.interior.kept = own
        self.interior.given = frozenset(self.interior.cells)
        self.face.cells.clear()
        self.link()

    def restore(self) -> None:
        """Link a class that was whole once. What it implements or includes may have changed."""
        try:
            self.link(checked=False)
        except APLError:  # `refresh` will meet this error again, when the class is next used
            includes, self.includes = self.includes, []
            self.link(checked=False)
            self.includes = includes

    def link(self, checked: bool = True) -> None:
        """Work out the members, here and in all that depends on this class."""
        home, face = self.interior, self.face
        if len(self.lineage()) > MAX_LINEAGE:
            problem = f"a class can derive from at most {MAX_LINEAGE - 1} others"
            raise self.outline.source.blame(limit_error(problem), 0)
        extra = {name: cell for name, cell in home.held().items() if name not in home.kept}
        declared = {*self.outline.fields, *[n for e in self.outline.properties for n in e.names]}
        included = {n: cell for n, cell in self._included_cells().items() if n not in declared}
        base = self.base.tables if self.base else None
        tables = Tables(self, self.outline, home, included | home.kept, base)
        if checked:
            self._check_interfaces(tables)
        self.tables, self.is_whole = tables, True
        home.kept = {name: tables.shared[name] for name in home.kept}
        cells = self.lexical | tables.shared
        tables.separate(cells, tables.localised.intersection(cells))
        if self.base and self.mentions_base:
            cells[BASE] = Cell(self.base.face)
        home.given = frozenset(cells)
        home.replace(extra | cells)
        home.declared = {n: kind for n, kind in tables.inside.items() if n in tables.shared}
        show(face, self.shown, tables.public_shared)
        self.shown = tables.public_shared
        face.declared = {n: kind for n, kind in tables.outside.items() if n in face.cells}
        face.settings.take(home.settings)
        if tables.default and not face.session.has_defaults:
            face.session.has_defaults = True
            face.session.forget_code()  # which took indexing to have no effects
        face.default = self.default_in({each: each.tables.shared for each in self.lineage()})
        face.__class__ = Active if runs_code(face.cells) else Namespace
        self.levels = self._levels()
        if self.includes:
            face.session.waiting[self] = self.refresh
        self.mortal = any(each.tables.destructor for each in self.lineage())
        face.session.has_destructors |= self.mortal
        for heir in list(self.heirs):
            if heir.base is self and heir.is_whole:
                heir.link() if checked else heir.restore()
        for instance in self.living():
            if instance.model.owner is self:
                instance.model.furnish(instance)

    @property
    def mentions_base(self) -> bool:
        return BASE in "\n".join([*self.outline.lines, *self.tables.texts]).upper()

    def default_in(self, cells: dict[Class, Cells]) -> Cell | None:
        nearest = next((e for e in reversed(self.lineage()) if e.tables.default), None)
        return cells[nearest].get(nearest.tables.default) if nearest else None

    def _check_interfaces(self, tables: Tables) -> None:
        for interface in self.interfaces:
            for name in interface.member_names():
                if implementer(tables, interface, name) is None:
                    problem = f"{self.face} does not implement {interface.face.label}.{name}"
                    raise fault(problem, self.outline.source)

    def member_names(self) -> list[str]:
        return sorted({name for each in self.lineage() for name in each.tables.defined})

    def _levels(self) -> list[Level]:
        """For each class of the lineage, what every instance of this one has there."""
        levels, overrides = [], dict[str, Method]()
        for each in reversed(self.lineage()):
            tables = each.tables
            overrides = {n: m for n, m in overrides.items() if n in tables.overridable}
            levels.append(Level(each, overrides))
            overrides = tables.overrides | overrides
        return levels[::-1]

    def living(self) -> Iterator[Namespace]:
        for reference in list(self.instances):
            if (face := reference()) is not None and face.model.alive:
                yield face

    def incomplete(self) -> APLError:
        if self.failure:
            return value_error(f"{self.face} must be fixed again: {self.failure}")
        if self.lacks:
            return value_error(f"{self.face} needs {self.lacks}, which is not defined")
        return value_error(f"{self.face} cannot be used until its script has ended")

    def constructor(self, argument: Value | None) -> Method | None:
        """The one that takes this argument. With no argument, there need not be any."""
        known = self.tables.constructors
        if argument is None and not known:
            return self.base.constructor(None) if self.base else None
        shape = () if argument is None else shape_of(argument)
        count = 0 if argument is None else shape[0] if len(shape) == 1 and shape[0] else None
        function = known.get(count) or (None if argument is None else known.get(None))
        if function is None:
            raise self._no_constructor(argument, count)
        return Method(function, self)

    def _no_constructor(self, argument: Value | None, count: int | None) -> APLError:
        given = "this argument" if count is None else f"{count} item{'s' * (count > 1)}"
        hint = "; one lacks :Access Public" * (-1 in self.tables.constructors)
        takes = "no argument" if argument is None else given
        return length_error(f"{self.face} has no constructor that takes {takes}{hint}")


def implementer(tables: Tables, interface: Class, name: str) -> str | None:
    """The member of a class that implements one of an interface."""
    labels = [each.face.label for each in interface.lineage()]
    for path, own in tables.implemented.items():
        *_, label, member = "", *path.split(".")
        if member == name and label in labels:
            return own
    return name if tables.outside.get(name, HIDDEN) not in (HIDDEN, -FIELD) else None


class Level:
    """What one class of its lineage gives to every instance of a class."""

    def __init__(self, owner: Class, overrides: dict[str, Method]) -> None:
        tables = owner.tables
        self.owner, self.overrides = owner, overrides
        self.cells = owner.lexical | tables.common | {n: Cell(m) for n, m in overrides.items()}
        self.cells[BASE_CONSTRUCTOR] = Cell(_BaseConstructor(owner, Role.FUNCTION))
        self.cells[NILADIC_BASE_CONSTRUCTOR] = Cell(_BaseConstructor(owner, Role.NILADIC))
        self.sees_base = owner.base is not None and owner.mentions_base
        bound = {*tables.fields, *tables.properties, *tables.public_bound}
        self.given = frozenset([*self.cells, *bound, *tables.closures, BASE])
        private = {name for name, words in tables.fields.items() if "public" not in words}
        self.separated = (tables.localised & self.given) - private - {*tables.closures}


class _BaseConstructor(Function):
    """What `:Implements Constructor` calls."""

    def __init__(self, owner: Class, role: Role) -> None:
        self.base, self.role = owner.base, role
        self.owner = owner

    def niladic(self, argument: Value | None = None) -> Value:
        if self.base is None and argument is not None:
            raise length_error(f"{self.owner.face} has no base class to construct")
        if constructor := self.base and self.base.constructor(argument):
            current_space().model.construct(constructor, argument)
        return NO_RESULT

    monad = niladic  # type: ignore[assignment]
