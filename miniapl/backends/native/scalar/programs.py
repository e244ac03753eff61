"""A program: one function or loop with all that it calls, and the tables that its runs need."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import lookups
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.functions import (
    Builtin,
    Constant,
    Direct,
    Fork,
    Instance,
    Made,
    Outside,
    Traditional,
    Variable,
    builtin,
    derive,
    type_letter,
)
from miniapl.backends.native.scalar.library.calling import NO_ROUTINE, UNLINKED
from miniapl.backends.native.scalar.linker import Linking
from miniapl.backends.native.scalar.writing import Routine
from miniapl.compiler.defined import Dfn, Dop, Tradfn, Tradop
from miniapl.operators.rank import Rank
from miniapl.operators.stencil import Stencil
from miniapl.runtime.dots import Qualified
from miniapl.runtime.namespaces import Cell, Namespace
from miniapl.runtime.registry import Form, Primitive, PrimitiveOperator
from miniapl.syntax.source import Source
from miniapl.values.arrays import Array
from miniapl.values.functions import NOT_ARRAYS, Derived, Train

FIRST_SLOT = k.RUN["slots"].offset // 8  # a slot is counted in words from the start of the run
MOST_NAMES = 160  # that are global to a program, or follow a dot
_MOST_INSTANCES = 64


class Site:
    """A function that native code calls through the library. `python` is what does the rest."""

    def __init__(
        self, number: int, python: Any, routine: Routine | None, form: Form | None
    ) -> None:
        self.python, self.routine, self.form = python, routine, form
        self.fields = (ctypes.c_int64 * len(k.SITE))()
        self.address = ctypes.addressof(self.fields)
        self.set(number=number, routine=UNLINKED if routine else NO_ROUTINE, identity=k.DECLINED)

    def set(self, **fields: int) -> None:
        for name, value in fields.items():
            self.fields[k.SITE[name].offset // 8] = value


class Tables:
    """What is left of a program once it has been compiled."""

    def __init__(self, given: list[Any]) -> None:
        self.lookups = lookups.Lookups(given)
        self.slots: list[int] = []  # the first word in each
        self.sources: dict[int, int | Constant] = {}  # by slot: a constant, or a lookup of a value
        self.written: dict[int, int] = {}  # by slot: the lookup of its cell
        self.names: dict[str, int] = {}  # the place of each in the record of any namespace
        self.written_members: set[str] = set()
        self.records: dict[int, int] = {}  # the first slot of each namespace that is looked up
        self.sites: list[Site] = []
        self.places: list[tuple[Source, int]] = []  # where errors may pass
        self.free: set[str] = set()  # the names that tradfns look for in their callers
        self.kept: dict[tuple[int, str], int] = {}  # ours for those of a frame; see `Steps.kept`
        self.has_handlers = False
        self.sets_origin = False  # to something other than what it begins with
        self.visits = False  # whether it runs phrases inside namespaces that are only values


class Program(Linking):
    def __init__(self, given: list[Any], profiles: dict[Any, Any]) -> None:
        super().__init__()
        self.tables = Tables(given)
        self.lookups = self.tables.lookups
        self.settings = given[lookups.SPACE].settings
        self.profiles = profiles
        self.instances: dict[Any, Instance] = {}
        self.unwritten: list[Instance] = []
        self.globals: dict[Any, Variable] = {}
        self.sites: dict[Any, Site] = {}
        self.entered: dict[Site, Instance] = {}  # the sites whose routines are compiled APL
        self.functions_named: set[str] = set()  # the names taken to be functions throughout
        self.local_functions: set[tuple[str, Any]] = set()  # of tradfns, that inner dfns call
        self.dotted: set[str] = set()
        self.record(lookups.SPACE)

    def slot(self, first: int = k.ABSENT, source: int | Constant | None = None) -> int:
        self.tables.slots.append(first)
        slot = FIRST_SLOT + len(self.tables.slots) - 1
        if source is not None:
            self.tables.sources[slot] = source
        return slot

    def record(self, space: int) -> int:
        records = self.tables.records
        if space not in records:
            if type(self.lookups[space]) is not Namespace:
                raise Unsupported("it runs in a class or an instance")
            if self.lookups.sorts[space][1] != self.lookups.sorts[lookups.SPACE][1]:
                raise Unsupported("it runs in namespaces whose settings differ")
            records[space] = self.slot()
            self.tables.slots += [k.UNREAD] * MOST_NAMES
        return records[space]

    def number_of(self, name: str) -> int:
        names = self.tables.names
        if name[0] in "#⎕" or (name not in names and len(names) == MOST_NAMES):
            raise Unsupported(f"it uses {name}" if name[0] in "#⎕" else "it uses too many names")
        return names.setdefault(name, len(names))

    def slot_of(self, space: int, name: str) -> int:
        return self.record(space) + 1 + self.number_of(name)

    def outside_of(self, space: int) -> Outside:
        return Outside(self.lookups.follow(getattr, space, "names"), space)

    def instance(self, function: Any, valence: int) -> Instance:
        key = function, valence
        if key not in self.instances:
            if len(self.instances) == _MOST_INSTANCES:
                raise Unsupported("it calls too many functions")
            made = Instance(function, valence, len(self.instances))
            if isinstance(function, Direct):
                made.outer, made.space = function.outer, function.outer.space
            elif isinstance(function, Traditional):
                made.outer, made.space = self.outside_of(function.space), function.space
            self.instances[key] = made
            self.unwritten.append(made)
        return self.instances[key]

    def site(
        self, key: Any, python: Any, routine: Routine | None = None, form: Form | None = None
    ) -> Site:
        if key not in self.sites:
            self.sites[key] = Site(len(self.sites), python, routine, form)
            self.tables.sites.append(self.sites[key])
        return self.sites[key]

    # What the workspace holds

    def constant(self, constant: Constant) -> Variable:
        if constant not in self.globals:
            self.globals[constant] = Variable("", slot=self.slot(k.UNREAD, constant))
        return self.globals[constant]

    def look_up(self, scope: Outside, name: str) -> Any:
        """The function that a name has, or else its variable."""
        cell = self.lookups.follow(lookups.cell_in, scope.lookup, name)
        if type(self.lookups[cell]) is not Cell:
            raise Unsupported(f"{name} is a property or has a trigger")
        value = self.lookups.follow(lookups.value_in, cell)
        if self.lookups[value] is not None and type(self.lookups[value]) in NOT_ARRAYS:
            self.functions_named.add(name)
            return self.known(value, scope.space)
        if cell not in self.globals:
            if self.lookups[scope.space].cells.get(name) is self.lookups[cell]:
                self.lookups.follow(lookups.cell_in, self.outside_of(scope.space).lookup, name)
                slot = self.slot_of(scope.space, name)
            else:
                slot = self.slot(k.UNREAD)
            self.tables.sources[slot] = value
            self.globals[cell] = Variable(name, None, slot, cell)
        return self.globals[cell]

    def known(self, lookup: int, space: int) -> Any:
        """What the compiler knows of a function, operator or operand that the workspace has."""
        found, follow = self.lookups[lookup], self.lookups.follow

        def part(name: str) -> Any:
            return self.known(follow(getattr, lookup, name), space)

        def operands(*names: str) -> tuple[Any, ...]:
            given = [follow(lookups.operand_of, lookup, n) for n in names if n in found.operands]
            return tuple([self.known(each, space) for each in given])

        if isinstance(found, (Dfn, Dop)):
            scope = follow(getattr, lookup, "scope")
            outer = Outside(scope, follow(getattr, scope, "space"))
            self.record(outer.space)
            return Direct(found.braces, outer, operands("⍺⍺", "⍵⍵") if type(found) is Dfn else ())
        if type(found) in (Tradfn, Tradop):
            header = found.definition.header
            given = operands(*header.operands) if type(found) is Tradfn else ()
            return Traditional(found.definition.body, header, space, given)
        if type(found) is Qualified:
            self.record(inside := follow(getattr, lookup, "space"))
            return self.known(follow(getattr, lookup, "function"), inside)
        if type(found) not in NOT_ARRAYS:
            return Variable("", slot=self.slot(k.UNREAD, lookup), likely=type_letter(found))
        if isinstance(found, (Rank, Stencil)) and type(found.right) not in NOT_ARRAYS:
            follow(lookups.listed, follow(getattr, lookup, "right"))
            return derive(part("operator"), part("left"), self.fixed(found.right))
        return _taken_apart(found, part)

    def fixed(self, found: Any) -> Any:
        """The same, for a constant."""
        if type(found) not in NOT_ARRAYS:
            return Constant(found, Array if isinstance(found, Array) else type(found))
        return _taken_apart(found, lambda name: self.fixed(getattr(found, name)))

    @functools.cached_property
    def hints(self) -> dict[Any, list[Any]]:
        """The profiles of each body."""
        found: dict[Any, list[Any]] = {}
        for profile in self.profiles.values():
            found.setdefault(profile.body, []).append(profile)
        return found


def _taken_apart(found: Any, part: Callable[[str], Any]) -> Any:
    if found is None:
        return None
    if isinstance(found, Primitive):
        return builtin(found)
    if isinstance(found, PrimitiveOperator):
        return Builtin(found)
    if isinstance(found, Train):
        return Fork(part("left"), part("middle"), part("right"))
    if isinstance(found, Derived):
        return Made(part("operator").entity.name, part("left"), part("right"))
    raise Unsupported("it uses a function with an axis, or one that is not written in APL")
