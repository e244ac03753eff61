"""Where names live: a cell for each, in a namespace or in one call of a dfn."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from sys import getrefcount
from typing import TYPE_CHECKING, Any

from miniapl.errors import APLError, syntax_error, value_error
from miniapl.values.arrays import Array, Ref, Value, to_str
from miniapl.values.functions import NOT_ARRAYS, Entity

if TYPE_CHECKING:
    from miniapl.runtime.sessions import Session
    from miniapl.runtime.settings import Settings

SPECIALS = frozenset(("⍺", "⍵", "⍺⍺", "⍵⍵", "∇", "∇∇"))  # a dfn further in has its own


class Cell:
    """What a name holds, or None. It lasts as long as its scope, so compiled code can keep it.

    A subclass may make `value` a property. Only the evaluator reads and writes those.
    """

    __slots__ = ("value",)

    def __init__(self, value: Any = None) -> None:
        self.value = value


# Reading an attribute makes a counted reference on every Python, whereas from 3.14 a local may
# only borrow one. So holders are only ever counted through a cell or another place on the heap.
_probe = Cell(object())
ONE_HOLDER = getrefcount(_probe.value)


stored: Callable[[Cell], Any] = vars(Cell)["value"].__get__  # a cell's value, past any property


store: Callable[[Cell, Any], None] = vars(Cell)["value"].__set__


class Constant(Cell):
    """A ReadOnly field, or a method from outside its class. It is read as fast as any cell."""

    __slots__ = ("name",)
    name: str

    def __init__(self, name: str, value: Any) -> None:
        store(self, value)
        object.__setattr__(self, "name", name)

    def __setattr__(self, attribute: str, value: Any) -> None:
        if value is not None:  # erasing it does nothing
            raise syntax_error(f"{self.name} is read-only")


class Managed(Cell):
    """A cell that runs code when it is read or set. It may also deal with parts of its array."""

    __slots__ = ()

    def select(self, indices: list[Value | None]) -> Value | None:
        """`name[indices]`, or None to have the whole indexed."""
        return None

    def change(self, path: list[Any], function: Any, value: Value) -> bool:
        """Assign to a selection, or give False to have the whole read, changed and set."""
        return False


class Cover(Cell):
    """Stands in the place of a special cell while its name is local. No code is linked to it."""

    __slots__ = ()


class Uncover:
    """Takes the place of a cell among those that a frame restores, to put a whole cell back."""

    def __init__(self, cells: dict[str, Cell], name: str) -> None:
        self.cells, self.name = cells, name

    def _put(self, cell: Cell) -> None:
        self.cells[self.name] = cell

    value = property(None, _put)


def holds_alone(cell: Cell) -> bool:
    """Whether only the cell holds its array, which may then be changed in place."""
    return type(cell) is Cell and getrefcount(cell.value) == ONE_HOLDER


class Scope(MutableMapping[str, Entity]):
    """The names of a namespace, or of one call of a dfn, which has an `outer` scope.

    As a mapping it has only its own names, but `scope[name]` and `find` also look outwards.
    """

    __slots__ = ("cells", "outer", "saved", "space")

    def __init__(self, space: Namespace, cells: dict[str, Cell], outer: Scope | None = None):
        self.space = space
        self.cells = cells
        self.outer = outer
        self.saved: Any = None  # a dfn's `frames.Saved`, since it makes every setting local

    def inner(self) -> Scope:
        return Scope(self.space, {}, self)

    def own(self, name: str) -> Cell | None:
        """The name's cell in this scope, if it has one."""
        return self.cells.get(name)

    def cell(self, name: str) -> Cell:
        """The cell that assigning to the name sets."""
        if (found := self.own(name)) is None:
            watcher = self.space.watcher if self.outer is None else None
            found = self.cells[name] = Cell() if watcher is None else watcher.cell(name, self.space)
        return found

    def nearest(self, name: str) -> Cell:
        """The nearest cell of this name, even if it is empty."""
        scope = self
        while scope.outer is not None and name not in scope.cells:
            scope = scope.outer
        return (type(scope) is Scope and scope.cells.get(name)) or scope.cell(name)

    def holder(self, name: str) -> Scope:
        """The nearest scope in which the name has a value, or else the namespace's own."""
        scope = self
        while scope.outer is not None and name not in scope and name not in SPECIALS:
            scope = scope.outer
        return scope

    def find(self, name: str) -> Entity | None:
        scope: Scope | None = self
        while scope is not None:
            cell = scope.own(name)
            if cell is not None and (found := cell.value) is not None:
                return found  # type: ignore[no-any-return]
            scope = None if name in SPECIALS else scope.outer
        return None

    def peek(self, name: str) -> Entity | None:
        """As `find`, but no code runs: for a property, this is only something of the right role."""
        scope: Scope | None = self
        while scope is not None:
            cell = scope.own(name)
            if cell is not None and (found := stored(cell)) is not None:
                return found  # type: ignore[no-any-return]
            scope = None if name in SPECIALS else scope.outer
        return None

    def on_path(self, name: str) -> Entity | None:
        """The function that ⎕PATH finds, for a name that has no value."""
        search = self.space.session.search_path
        return search(name, self.space) if search and name not in SPECIALS else None

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.outer

    def bind(self, name: str, value: Entity | None) -> None:
        self.cell(name).value = value

    def unbind(self, name: str) -> None:
        if cell := self.own(name):
            cell.value = None

    def set_all(self, values: Mapping[str, Entity | None]) -> None:
        """Bind each name, or unbind it if its value is None."""
        for name, value in values.items():
            self.cell(name).value = value

    def clear(self) -> None:
        for cell in self.cells.values():
            cell.value = None

    def get(self, name: str, default: Any = None) -> Any:
        cell = self.own(name)
        return default if cell is None or (found := cell.value) is None else found

    def __getitem__(self, name: str) -> Entity:
        if (found := self.find(name)) is None and (found := self.on_path(name)) is None:
            raise self.no_value(name)
        return found

    def __contains__(self, name: object) -> bool:
        cell = self.own(name) if isinstance(name, str) else None
        return cell is not None and stored(cell) is not None

    def __iter__(self) -> Iterator[str]:
        return iter([name for name, cell in self.cells.items() if stored(cell) is not None])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        return True

    def __setitem__(self, name: str, value: Entity) -> None:
        self.bind(name, value)

    def __delitem__(self, name: str) -> None:
        self.unbind(name)

    def no_value(self, name: str) -> APLError:
        """The error for a name that has no value here."""
        if name == "⍺" and "⍵" in self:
            return value_error("⍺ has no value: the function was called with no left argument")
        if name in SPECIALS:
            return syntax_error(f"{name} has no meaning outside a {'dop' if name[1:] else 'dfn'}")
        if name.startswith(":"):  # an instance's code finds its base's constructor under one
            return syntax_error(":Implements Constructor belongs in a function of a class")
        error = value_error(f"{name} has no value")
        tables = [scope.cells if scope.outer is None else list(scope) for scope in self.chain()]
        error.advise = lambda: _suggestion(name, tables)
        return error


def _suggestion(name: str, tables: Iterable[Collection[str]]) -> str:
    """This takes a look at every name, so it waits until somebody reads the message."""
    import difflib

    known = {
        each.lower(): each
        for table in tables
        for each in table
        if each != name and (not isinstance(table, dict) or stored(table[each]) is not None)
    }
    near = difflib.get_close_matches(name.lower(), known, 1) if len(name) > 1 else []
    return f"; did you mean {known[near[0]]}?" if near else ""


class Visiting(Scope):
    """A namespace's names, as code from elsewhere sees them: it brings a few of its own."""

    __slots__ = ("brought", "home", "visited")

    def __init__(self, names: Scope, home: Scope, brought: Collection[str]) -> None:
        super().__init__(names.space, names.cells, names.outer)
        self.visited = names
        self.home = home
        self.brought = brought

    def own(self, name: str) -> Cell | None:
        return self.home.own(name) if name in self.brought else self.visited.own(name)

    def cell(self, name: str) -> Cell:
        return (self.home if name in self.brought else self.visited).cell(name)


class Namespace(Ref):
    """A scalar that holds names, and settings of its own.

    It does not hold its `Scope`. Without that cycle, it is freed as soon as it is dropped.
    """

    linked: dict[Any, Any] | None = None  # compiled tradfns, each tied to the cells here
    origin = "", 1  # the file and line of its script
    watcher: Any = None  # its global trigger
    model: Any = None  # the `classes.model.Class` or `Instance` that it belongs to
    declared: Mapping[str, float] = {}  # what ⎕NC says of its members; negative from outside
    unexported: frozenset[str] = frozenset()  # the functions that ⎕PATH passes over

    def __init__(
        self, session: Session, parent: Namespace | None, name: str, settings: Settings
    ) -> None:
        super().__init__(name)
        self.session = session
        self.parent = parent
        self.settings = settings
        self.cells: dict[str, Cell] = {}
        self.display_form: Value | None = None  # simple text of any rank, set by ⎕DF
        self.script: list[str] | None = None  # the source, if ⎕FIX made it

    @property
    def names(self) -> Scope:
        """What code that runs in the namespace sees."""
        return Scope(self, self.cells)

    @property
    def members(self) -> Scope:
        """What a dot sees from outside."""
        return self.names

    @property
    def this(self) -> Namespace:
        """What ⎕THIS gives here."""
        return self

    def record(self, label: str, **values: Value | None) -> Namespace:
        """A namespace of a few values, to be the argument of one call."""
        made = Namespace(self.session, self, label, self.settings.copy())
        made.cells = {name: Cell(value) for name, value in values.items()}
        return made

    def contents(self) -> dict[str, Entity]:
        """Its names and their values; of a class or an instance, only the public data."""
        if self.model is None:  # straight from the cells: ⎕JSON asks this of every record
            return {n: held for n, cell in self.cells.items() if (held := cell.value) is not None}
        cells = {n: cell for n, cell in self.cells.items() if getattr(cell, "is_data", True)}
        found = {name: cell.value for name, cell in cells.items()}
        return {name: each for name, each in found.items() if type(each) not in NOT_ARRAYS}

    def child(self, name: str = "[Namespace]") -> Namespace:
        """A new, empty namespace that starts with this one's settings."""
        made = Namespace(self.session, self, name, self.settings.copy())
        self.session.spaces.add(made)
        return made

    def children(self, name: str, count: int) -> list[Namespace]:
        """As `child`, for many at once."""
        session, copy = self.session, self.settings.copy
        made = [Namespace(session, self, name, copy()) for _ in range(count)]
        session.spaces.add_all(made)
        return made

    def path(self) -> str:
        labels, space = [self.label], self.parent
        while space is not None:
            labels.append(space.label)
            space = space.parent
        return ".".join(reversed(labels))

    def __str__(self) -> str:
        form = self.display_form
        if not isinstance(form, Array):
            return self.path() if form is None else str(form)
        planes = form.data.reshape(-1, *(1, *form.shape)[-2:]) if form.size else form.data[:0]
        return "\n\n".join(["\n".join([to_str(Array(row)) for row in rows]) for rows in planes])
