"""Which names a class gives to each of its spaces, and to those of its instances."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from miniapl.classes.members import (
    Accessors,
    Alias,
    Method,
    Simple,
    Uncallable,
    property_type,
)
from miniapl.compiler.defined import (
    Dfn,
    Dop,
    Tradfn,
    Tradop,
    close,
    declared_by,
    define_between_dels,
)
from miniapl.errors import nonce_error
from miniapl.operators.trains import make_train
from miniapl.primitives.assign.triggers import EVERY, Watched
from miniapl.runtime.context import Inside
from miniapl.runtime.dots import qualified
from miniapl.runtime.namespaces import Cell, Constant, Namespace, stored
from miniapl.syntax.declarations import Declared, Outline, Property, fault
from miniapl.values.functions import NOT_ARRAYS, Derived, Function, Operator, Role, Train

FIELD, PROPERTY, METHOD, HIDDEN = 2.2, 2.3, 3.1, 0.0  # for `Namespace.declared`
_PLAIN = Declared(frozenset(), [], [])

Cells = dict[str, Cell]


class Tables:
    """The members of one class, with those that it inherits.

    A member is common if one cell serves every instance, and bound if each has a cell of its own.
    """

    def __init__(
        self, owner: Any, outline: Outline, home: Namespace, own: Cells, base: Tables | None
    ) -> None:
        """`own` is what the script has left in the class, with the functions that it includes."""
        self.owner, self.outline, self.home, self.base = owner, outline, home, base
        self.shared: Cells = {}  # what code sees in the class
        self.common: Cells = {}  # and in any instance
        self.public: Cells = {}  # what a dot sees in any instance
        self.public_shared: Cells = {}  # and in the class
        self.inside: dict[str, float] = {}  # the class of each name that is declared
        self.outside: dict[str, float] = {}
        self.fields = {n: words for n, words in outline.fields.items() if "shared" not in words}
        self.variables: Cells = {}  # an instance starts with a copy, since it assigns to them
        self.closures: dict[str, Any] = {}  # each instance has a copy, which sees its names
        self.properties: dict[str, tuple[type[Simple], Accessors]] = {}
        self.public_bound: set[str] = set()
        self.default = ""  # the name of the default property
        self.constructors: dict[int | None, Function] = {}  # by number of items, or None for any
        self.destructor: Function | None = None
        self.overridable: set[str] = set()
        self.overrides: dict[str, Method] = {}
        self.implemented: dict[str, str] = {}  # the name here of each `Interface.Member`
        self.triggers: dict[str, Function] = {}
        self.localised: set[str] = set()
        self.texts: list[str] = []  # of the code that can run in an instance

        self.defined = {*own, *outline.fields, *[n for e in outline.properties for n in e.names]}
        self._inherit()
        for name, cell in own.items():
            if isinstance(stored(cell), (Function, Operator)):
                self._function(name, cell)
        for each in outline.properties:
            self._property(each, own)
        code = "\n".join(self.texts)
        for name, cell in own.items():
            if not isinstance(stored(cell), (Function, Operator)):
                self._variable(name, cell, code)
        for name, words in outline.fields.items():
            self._declare(name, FIELD, words)

    def _inherit(self) -> None:
        if (base := self.base) is None:
            return
        self.public = _without(base.public, self.defined)
        self.public_shared = _without(base.public_shared, self.defined)
        self.outside = _without(base.outside, self.defined)
        for name, kind in list(self.outside.items()):
            if kind == HIDDEN:  # constructors are not inherited
                del self.outside[name], self.public[name]
        self.inside = dict(self.outside)
        self.public_bound = base.public_bound - self.defined
        self.shared, self.common = _inherited(self.public_shared), _inherited(self.public)
        self.overridable = set(base.overridable)

    def _declare(self, name: str, kind: float, words: frozenset[str]) -> None:
        self.inside[name] = kind
        if "public" in words:
            self.outside[name] = -kind
            if "shared" not in words:
                self.public_bound.add(name)

    def _share(self, name: str, cell: Cell, public: bool) -> None:
        self.shared[name] = self.common[name] = cell
        if public:
            self.public[name] = self.public_shared[name] = cell

    def _variable(self, name: str, cell: Cell, code: str) -> None:
        value, words = stored(cell), self.outline.fields.get(name)
        if words is not None:
            if name in self.triggers and "readonly" not in words:
                cell = Watched(name, self.home, self.triggers[name], value)
            elif "readonly" in words:
                cell = Constant(name, value)
            self._share(name, cell, "public" in words)
        elif isinstance(value, Namespace) and (value.parent, value.label) == (self.home, name):
            self._share(name, cell, is_public(value))
        elif re.search(rf"(?<![\w.∆⍙]){re.escape(name)}(?![\w.∆⍙])[^←⋄:\n]*←", code):
            self.shared[name] = self.variables[name] = cell
        else:
            self._share(name, cell, False)

    def _function(self, name: str, cell: Cell) -> None:
        function = stored(cell)
        declared = declared_by(function) if function.name == name else _PLAIN
        words, self.shared[name] = declared.words, cell
        if isinstance(function, Operator):
            is_called = "constructor" in words or declared.implements or declared.triggers
            self._require(not is_called, f"{name} is an operator, so it cannot have :Implements")
        self._note(function, "shared" in words)
        if "shared" in words:
            self.common[name] = Cell(qualified(self.home, function))
        elif moved(function, self.home, self.home) is not function:
            self.closures[name] = function
        else:
            self.common[name] = cell
        self.implemented |= dict.fromkeys(declared.implements, name)
        self.triggers |= dict.fromkeys(declared.triggers, function)
        if EVERY in declared.triggers:
            raise self.outline.source.blame(nonce_error("a class cannot have Trigger *"), 0)
        if "destructor" in words:
            self._require(function.role is Role.NILADIC, f"the destructor {name} has an argument")
            self.destructor = function
        elif "constructor" in words:
            self._constructor(function, words)
        elif "public" in words:
            self._method(name, function, words)

    def _note(self, function: Any, shared: bool) -> None:
        if isinstance(function, (Tradfn, Tradop)):
            self.localised |= function.definition.body.locals
        if not shared:
            self.texts.append(function.source or "")

    def _require(self, condition: object, problem: str) -> None:
        if not condition:
            raise fault(problem, self.outline.source)

    def _method(self, name: str, function: Any, words: frozenset[str]) -> None:
        self.outside[name] = -METHOD
        if "shared" in words:
            cell = Constant(name, qualified(self.home, function))
            self.public[name] = self.public_shared[name] = cell
            return
        self._require(isinstance(function, Function), f"the operator {name} can only be Shared")
        self.public[name] = Constant(name, method := Method(function, self.owner))
        if "override" in words:
            self._require(name in self.overridable, f"no base class has an Overridable {name}")
            self.overrides[name] = method
        elif "overridable" in words:
            self.overridable.add(name)
        else:
            self.overridable.discard(name)

    def _constructor(self, function: Any, words: frozenset[str]) -> None:
        header, name = function.definition.header, function.name
        self._require(not header.left, f"the constructor {name} has a left argument")
        if "public" in words:
            count = len(header.right) if header.listed or not header.right else None
            self._require(count not in self.constructors, f"{name} takes what another does")
            self.constructors[count] = function
            self.public[name], self.outside[name] = Constant(name, Uncallable(function)), HIDDEN
        else:
            self.constructors[-1] = function  # nothing can call it

    def _property(self, declared: Property, own: Cells) -> None:
        words, functions = declared.declared.words, dict[str, Any]()
        for role, source in declared.functions.items():
            with Inside(self.home):  # its ⎕FR says how numbers are read
                functions[role] = function = define_between_dels(source)
            self._note(function, "shared" in words)
            if isinstance(function, Operator):
                raise fault(f"{role.title()} must be a function, not an operator", source)
            if role == "set" and function.role is Role.NILADIC and self.outline.kind == "class":
                raise fault("Set needs an argument, which holds the NewValue", source)
        for name in declared.names:
            clash = name in own or name in self.outline.fields or name in self.properties
            self._require(not clash, f"there are two members called {name}")
            self._declare(name, PROPERTY, words)
            kind, accessors = property_type(words), Accessors(**functions)
            if "shared" in words:
                self._share(name, kind(name, accessors, self.home), "public" in words)
            else:
                self.properties[name] = kind, accessors
        if "default" in words:
            self._require(not self.default, "a class can have only one Default property")
            self.default = declared.names[0]
        self.implemented |= dict.fromkeys(declared.declared.implements, declared.names[0])

    # Making the cells of a space

    def bound(
        self, interior: Namespace, held: Mapping[str, Cell], watch: Callable[..., Any]
    ) -> Cells:
        """The cells of an instance's own members. `held` are those that it has had so far."""
        cells: Cells = {}
        for name, words in self.fields.items():
            value = self.owner.initial.get(name)
            if "readonly" in words:
                cells[name] = Constant(name, value)
            else:
                old = held.get(name)
                cell = old if type(old) is Cell else Cell(value if old is None else stored(old))
                cells[name] = watch(name, cell, "public" in words)
        for name, (kind, accessors) in self.properties.items():
            cells[name] = kind(name, accessors, interior)
        return cells

    def copies(self, interior: Namespace) -> Cells:
        cells = {name: Cell(stored(cell)) for name, cell in self.variables.items()}
        for name, function in self.closures.items():
            cells[name] = Cell(moved(function, self.home, interior))
        return cells

    def separate(self, cells: Cells, names: Iterable[str]) -> None:
        """A tradfn binds its locals in the cells themselves, which other spaces must not see."""
        for name in names:
            value = stored(cells[name])
            is_code = value is not None and type(value) in NOT_ARRAYS
            cells[name] = Cell(value) if is_code else Alias(cells[name])


def moved(function: Any, source: Namespace, target: Namespace) -> Any:
    """The function, with each dfn in it that saw the source's names seeing the target's."""

    def inner(part: Any) -> Any:
        return moved(part, source, target)

    written = function.as_written() if isinstance(function, Function) else function
    if isinstance(written, (Dfn, Dop)) and written.scope.space is source:
        return close(written.braces, target.names)
    if not isinstance(written, (Derived, Train)):
        return function
    middle = written.operator if isinstance(written, Derived) else written.middle
    old = [written.left, middle, written.right]
    left, middle, right = new = [inner(each) for each in old]
    if all(map(operator.is_, old, new)):
        return function
    return middle.derive(left, right) if isinstance(written, Derived) else make_train(*new)


def is_public(space: Namespace) -> bool:
    """Whether a class, or a namespace, shows outside the class that it is nested in."""
    return space.model is not None and bool(space.model.outline.public)


def _without(table: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: each for name, each in table.items() if name not in names}


def _inherited(cells: Cells) -> Cells:
    """Inherited members, as the heir sees them. Compiled code links only to plain cells."""
    return {
        name: Cell(stored(cell)) if isinstance(stored(cell), (Function, Operator)) else cell
        for name, cell in cells.items()
    }
