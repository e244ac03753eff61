"""Making a namespace, class or interface from its script."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.classes.instances import new_instance
from miniapl.classes.model import Class
from miniapl.classes.spaces import Incomplete
from miniapl.classes.tables import Cells
from miniapl.compiler.defined import Tradfn, Tradop, install
from miniapl.errors import APLError, limit_error
from miniapl.runtime.context import Inside, current_space, session
from miniapl.runtime.frames import frames
from miniapl.runtime.limits import MAX_BRACKETS
from miniapl.runtime.namespaces import Cell, Cover, Namespace, store, stored
from miniapl.runtime.paths import look_up
from miniapl.runtime.unhiding import globals_visible
from miniapl.syntax.declarations import Outline, fault
from miniapl.syntax.headers import starts_dfn
from miniapl.syntax.lexer import tokens
from miniapl.syntax.script import Kind
from miniapl.syntax.source import Source
from miniapl.values.functions import NOT_ARRAYS

_TRADITIONAL = (Tradfn, Tradop)


class Fixing:
    """`run` runs a statement, or defines a tradfn, in the current namespace.

    `inject` says who sees the classes and namespaces round it in the script, as ⎕FIX's option does.
    Unless `late`, a class must find its base class, its interfaces and what it includes.
    """

    def __init__(self, run: Callable[[Kind, Source], None], inject: str, late: bool) -> None:
        self.run, self.inject, self.late = run, inject, late
        self.undoers: list[Callable[[], None]] = []  # of what has been fixed again in place
        self.reused: set[Cell] = set()
        self.depth = 0  # of scripts within each other

    def fix(self, source: Source, named: bool) -> Namespace:
        here, outline = current_space(), Outline(source)
        name = outline.name if named else ""
        try:
            with session().reentered():
                old = here.names.peek(name) if name else None
                space: Namespace = self._fix(outline, here, old, {}, {})
        except BaseException:
            for undo in reversed(self.undoers):
                undo()
            raise
        finally:
            if self.undoers:  # compiled code holds the cells that were there
                session().forget_code()
        if name:
            here.names.bind(name, space)
        session().settle_classes()
        return space

    def _fix(self, outline: Outline, here: Namespace, old: Any, above: Cells, beside: Cells) -> Any:
        """`old` is what had its name. `above` and `beside` are its ancestors and its siblings."""
        if not isinstance(old, Namespace) or old.path() != f"{here.path()}.{outline.name}":
            old = None
        if outline.kind != "namespace":
            return self._class(outline, here, old, above, beside)
        is_again = old is not None and old.script and old.model is None
        space = old if is_again else here.child(outline.name or "[Namespace]")
        with globals_visible([e for e in frames() if e.home.space is space] if is_again else []):
            old = self._empty(space, here) if is_again else old
            space.script, space.origin = outline.lines, (outline.source.file, outline.source.line)
            if self.inject == "All":
                space.cells.update(beside)
            self._body(outline, space, old, above | _named(outline, space))
            if is_again:
                _keep_tradfns(old, space)
        return space

    def _empty(self, space: Namespace, here: Namespace) -> Namespace:
        """Ready a namespace for a new script, so that references follow. Gives what it held.

        Its plain cells stay, since a function that is running there may have made them local.
        """
        cells, fields, settings = dict(space.cells), dict(vars(space)), space.settings.copy()
        values = {name: stored(cell) for name, cell in cells.items()}
        definitions = [(e, e.definition) for e in values.values() if isinstance(e, _TRADITIONAL)]

        def undo() -> None:
            with globals_visible([each for each in frames() if each.home.space is space]):
                vars(space).update(fields, watcher=fields.get("watcher"))
                space.settings.take(settings)
                space.cells.clear()
                space.cells.update(cells)
                for name, cell in cells.items():
                    store(cell, values[name])
            for function, definition in definitions:
                function.definition = definition
                if isinstance(function, Tradfn):
                    function.unlink()

        self.undoers.append(undo)
        for name, cell in cells.items():
            if type(cell) in (Cell, Cover):
                cell.value = None
                self.reused.add(cell)
            else:
                del space.cells[name]
        space.parent, space.display_form, space.watcher, space.linked = here, None, None, None
        space.settings.take(here.settings)
        held = space.record(space.label)
        held.cells = {name: Cell(value) for name, value in values.items()}
        return held

    def _class(
        self, outline: Outline, here: Namespace, old: Any, above: Cells, beside: Cells
    ) -> Any:
        if (
            old is None
            or not isinstance(old.model, Class)
            or old.model.outline.kind != outline.kind
        ):
            model = Class(here.child(outline.name or "[Unnamed]"), outline, new_instance)
            self._build(model, None, above, beside)
            return model.face
        if not (old.model.is_whole or old.model.lacks):
            raise old.model.incomplete()
        model, interior = old.model, old.model.interior  # its instances and heirs follow it
        self.undoers.append(model.undoer())
        old.parent, old.display_form = here, None
        old.settings.take(here.settings)
        model.begin(outline)
        self._build(model, interior, above, beside)
        return old

    def _build(self, model: Class, old: Namespace | None, above: Cells, beside: Cells) -> None:
        outline, home, state = model.outline, model.interior, session()
        own = _named(outline, model.face)
        model.lexical = {} if self.inject == "None" else above | beside | own
        model.lacks = _lacking(model, above | beside)
        state.waiting.pop(model, None)
        if model.lacks and (not self.late or model.instances or model.heirs):
            raise fault(f"{model.face} needs {model.lacks}, which is not defined", outline.source)
        if model.lacks:
            model.face.__class__ = Incomplete
            state.waiting[model] = lambda: self._resume(model, above, beside)
            return
        _connect(model, above | beside)
        model.surround()
        given = {name: stored(cell) for name, cell in home.cells.items()}
        self._body(outline, home, old, above | own)
        made = {n: c for n, c in home.cells.items() if stored(c) is not given.get(n)}
        model.settle({n: cell for n, cell in made.items() if cell is not model.lexical.get(n)})

    def waiter(self, model: Class) -> Callable[[], None]:
        """What puts a class that has been loaded from a workspace back among those that wait."""
        return lambda: session().waiting.update({model: lambda: self._resume(model, {}, {})})

    def _resume(self, model: Class, above: Cells, beside: Cells) -> None:
        """Run the script of a class that has waited, if all that it needs has come."""
        undo = model.undoer()
        try:
            if not _lacking(model, above | beside):
                model.begin(model.outline)
                self._build(model, None, above, beside)
        except APLError as error:
            undo()
            model.failure = error.message
            session().waiting.pop(model, None)  # or every later ⎕FIX would fail with it
            raise

    def _body(
        self, outline: Outline, space: Namespace, old: Namespace | None, above: Cells
    ) -> None:
        """Its lines may use any of its tradfns and classes, wherever they stand."""
        nested = {part: Outline(part) for kind, part in outline.parts if kind is Kind.NAMESPACE}
        beside = {each.name: Cell() for each in nested.values() if each.name}
        for name in {*beside, *_assigned(outline)} & space.cells.keys():
            if space.cells[name] not in self.reused:
                del space.cells[name]  # its own names hide those from round about

        def fix(part: Source) -> None:
            if (inner := nested.pop(part, None)) is None:
                return
            needed = {name for path in inner.bases + inner.includes for name in path.split(".")}
            for other in [key for key, each in nested.items() if each.name in needed]:
                fix(other)
            before = old and old.names.peek(inner.name)
            if self.depth + 1 >= MAX_BRACKETS:
                raise part.blame(limit_error(f"scripts nest at most {MAX_BRACKETS} deep"), 0)
            try:
                self.depth += 1
                made = self._fix(inner, space, before, above, beside)
            finally:
                self.depth -= 1
            if inner.name:
                space.cells[inner.name] = Cell(made)
                beside[inner.name].value = made

        with Inside(space):
            for kind, part in sorted(outline.parts, key=lambda each: each[0] is not Kind.TRADFN):
                if kind is Kind.NAMESPACE:
                    fix(part)
                    continue
                classes = {key: e.name for key, e in nested.items() if e.kind != "namespace"}
                if classes and kind is Kind.CODE and _may_use(part, {*classes.values()}, space):
                    for each in classes:
                        fix(each)
                self._statement(kind, part, outline)

    def _statement(self, kind: Kind, part: Source, outline: Outline) -> None:
        try:
            self.run(kind, part)
        except APLError as error:
            if part not in outline.initialisers:
                raise
            problem = f"this field cannot be given its value ({error.name}: {error.message})"
            raise fault(problem, part) from None


def _keep_tradfns(old: Namespace, space: Namespace) -> None:
    """Give each new definition to the old function, which others may be holding."""
    for name, before in old.names.items():
        now = space.names.peek(name)
        if isinstance(before, _TRADITIONAL) and isinstance(now, _TRADITIONAL) and now.name == name:
            space.names.bind(name, before)
            install(now, space.names)


def _named(outline: Outline, space: Namespace) -> Cells:
    return {outline.name: Cell(space)} if outline.name else {}


def _assigned(outline: Outline) -> set[str]:
    code = [part.text for kind, part in outline.parts if kind is Kind.CODE]
    return {each.partition("←")[0].strip() for each in code}


def _may_use(part: Source, classes: set[str], space: Namespace) -> bool:
    """Whether a statement names one of the classes, or a function that could."""
    if starts_dfn(part.text):
        return False
    names = {str(token) for token in tokens(part.text) if token.type == "NAME"}
    called = [each for name in names if (each := space.names.peek(name)) is not None]
    return bool(names & classes) or any(type(each) in NOT_ARRAYS for each in called)


def _lacking(model: Class, near: Cells) -> str:
    """The name of something that a class derives from or includes, and that is not there yet."""
    for path in model.outline.bases + model.outline.includes:
        if not isinstance(space := _find(path, model, near), Namespace):
            return path
        if isinstance(other := space.model, Class) and not other.is_whole and other is not model:
            return path
    return ""


def _connect(model: Class, near: Cells) -> None:
    """Give a class what it derives from and includes."""
    outline = model.outline
    found = {path: _find(path, model, near) for path in outline.bases + outline.includes}
    model.interfaces, model.includes = [], [found[path] for path in outline.includes]
    for number, path in enumerate(outline.bases):
        other = found[path].model
        if not isinstance(other, Class) or (number and other.outline.kind == "class"):
            raise fault(f"{path} is not {'an interface' if number else 'a class'}", outline.source)
        if other is model or (other.outline.kind == outline.kind and not number):
            model.derive_from(other)
        else:
            model.interfaces.append(other)


def _find(path: str, model: Class, near: Cells) -> Any:
    """A name is sought in the script, and then where the class is. ## is tried from both."""
    head, _, rest = path.partition(".")
    if head in near and (found := near[head].value) is not None:
        return look_up(rest, found.names) if rest else found
    assert model.face.parent is not None
    found = look_up(path, model.face.parent.names)
    return look_up(path, model.interior.names) if found is None and head == "##" else found
