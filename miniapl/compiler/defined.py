"""Dfns and tradfns as values. Each asks its session for code when it is first called."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from miniapl.compiler import ir
from miniapl.compiler.bodies import dfn_body
from miniapl.compiler.control import Clause, Layout, clauses_of, names_of, target_of
from miniapl.errors import APLError, syntax_error
from miniapl.primitives.assign.triggers import connect
from miniapl.runtime.context import in_decimal, session
from miniapl.runtime.frames import Kind
from miniapl.runtime.namespaces import Scope
from miniapl.syntax.declarations import Declared, declarations
from miniapl.syntax.headers import Header, parse_header
from miniapl.syntax.source import Source
from miniapl.syntax.structure import Braces
from miniapl.values.functions import Derived, Entity, Function, Operand, Operator, Role

METHODS = ("niladic", "monad", "dyad")  # by number of arguments
LEFT, RIGHT = 0, 1  # the slots of a tradfn's arguments, where its header has several names for one

_LINE_NUMBER = re.compile(r"^\s*\[\d+\] *")
_LOCALS_LINE = re.compile(r"\s*(;|⍝|$)")


class _Linked:
    """Stands for a method until it is first asked for. The code then takes its place."""

    def __init__(self, valence: int) -> None:
        self.valence = valence

    def __get__(self, function: Defined, owner: type) -> Callable[..., Any]:
        if self.valence == 1 and isinstance(function, Tradfn) and function.needs_left:
            return function.without_left
        run: Callable[..., Any] = session().link(function, self.valence)
        setattr(function, METHODS[self.valence], run)
        return run


class Defined(Function):
    """A dfn or tradfn, or what such an operator derives from its `operands`."""

    __slots__ = ("may_be_shy", "ordinary")  # each call reads these, and slots are quickest
    operands: dict[str, Entity]

    monad, dyad = _Linked(1), _Linked(2)

    @property
    def body(self) -> ir.Body:
        raise NotImplementedError

    def unlink(self) -> None:
        """Ask for code again at the next call."""
        for method in METHODS:
            vars(self).pop(method, None)


class Dfn(Defined):
    """Its methods take a last argument `bounce`; see `frames.rebound`."""

    def __init__(self, braces: Braces, scope: Scope, operands: dict[str, Entity]) -> None:
        self.ordinary = self.may_be_shy = True
        self.braces = braces
        self.scope = scope
        self.operands = operands

    @property
    def body(self) -> ir.Body:
        return dfn_body(self.braces)

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.braces.name

    @property
    def source(self) -> str:  # type: ignore[override]
        return self.braces.text

    def as_written(self) -> Function:
        given: dict[str, Any] = self.operands
        return Derived(given["∇∇"], given["⍺⍺"], given.get("⍵⍵")) if given else self


class Dop(Operator):
    def __init__(self, braces: Braces, scope: Scope) -> None:
        self.braces = braces
        self.scope = scope
        self.role = braces.role
        self.name = braces.name
        self.source = braces.text

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        operands: dict[str, Entity] = {"⍺⍺": left, "∇∇": self}
        if right is not None:
            operands["⍵⍵"] = right
        return Dfn(self.braces, self.scope, operands)


def close(braces: Braces, scope: Scope) -> Dfn | Dop:
    """The value of `{…}` where it stands."""
    return Dfn(braces, scope, {}) if braces.role is Role.FUNCTION else Dop(braces, scope)


class Definition(NamedTuple):
    """A tradfn or tradop, parsed."""

    header: Header
    lines: list[str]
    body: ir.Body
    settings: list[str]  # the local system variables

    @property
    def text(self) -> str:
        return "∇" + "\n".join(self.lines) + "\n∇"


class Tradfn(Defined):
    """It has no namespace of its own, and runs in the current one."""

    traditional = True
    niladic = _Linked(0)

    def __init__(self, definition: Definition, operands: dict[str, Entity]) -> None:
        self.definition = definition
        self.operands = operands
        self.name = definition.header.name
        self.role = Role.FUNCTION if definition.header.right else Role.NILADIC
        self.ordinary, self.may_be_shy = self.role is Role.FUNCTION, True

    @property
    def body(self) -> ir.Body:
        return self.definition.body

    @property
    def needs_left(self) -> bool:
        return self.definition.header.needs_left

    def without_left(self, *_: object) -> Any:
        raise syntax_error(f"{self.name} needs a left argument, unless its header has it in braces")

    @property
    def source(self) -> str:  # type: ignore[override]
        return self.definition.text

    def as_written(self) -> Function:
        given: list[Any] = list(self.operands.values())
        return Derived(Tradop(self.definition), *given) if given else self


class Tradop(Operator):
    traditional = True

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.header.name
        if len(definition.header.operands) == 2:
            self.role = Role.DYADIC_OPERATOR

    @property
    def source(self) -> str:  # type: ignore[override]
        return self.definition.text

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        given = [left] if right is None else [left, right]
        return Tradfn(self.definition, dict(zip(self.definition.header.operands, given)))


def traditional(definition: Definition) -> Tradfn | Tradop:
    return Tradop(definition) if definition.header.operands else Tradfn(definition, {})


def install(function: Function | Operator, scope: Scope) -> None:
    """Name a definition. As in Dyalog, a new tradfn replaces the old wherever it is held."""
    old = scope.peek(function.name) if function.name in scope else None
    watches = _mentions_trigger(function) or _mentions_trigger(old)
    triggers = declared_by(function).triggers if watches else []
    _bind(function, old, scope)
    if watches and scope.space.model is None:  # a class connects its own
        connect(scope.space, scope.get(function.name), triggers)


def _mentions_trigger(entity: object) -> bool:
    return isinstance(entity, Tradfn) and "trigger" in entity.source.lower()


def declared_by(function: Function | Operator) -> Declared:
    """What its :Access and :Implements statements say."""
    if not isinstance(function, (Tradfn, Tradop)):
        return Declared(frozenset(), [], [])
    definition = function.definition
    return declarations(definition.lines, definition.body.steps[-1].source)


def _bind(function: Function | Operator, old: Entity | None, scope: Scope) -> None:
    if isinstance(function, (Tradfn, Tradop)) and isinstance(old, (Tradfn, Tradop)):
        is_derived = isinstance(old, Tradfn) and old.operands
        if (old.name, old.role) == (function.name, function.role) and not is_derived:
            old.definition = function.definition
            if isinstance(old, Tradfn):
                old.unlink()
            return
    scope.bind(function.name, function)


def unnumbered(lines: list[str]) -> list[str]:
    """The lines without the `[1]`, `[2]`… of a listing."""
    return [_LINE_NUMBER.sub("", line) for line in lines]


def define(
    lines: list[str], file: str = "", line: int = 1, decimal: bool | None = None
) -> Tradfn | Tradop:
    """The function or operator with these lines, of which the first is its header."""
    header, code = parse_header(Source(lines[0], file, line)), lines[1:]
    for number, text in enumerate(code):
        if not _LOCALS_LINE.match(text):
            break
        header.add_locals(Source(text, file, line + 1 + number))
        code[number] = ""
    decimal = in_decimal() if decimal is None else decimal
    top = Source(lines[0], file, line, header.name, 0, in_function=True, decimal=decimal)
    clauses, labels = clauses_of(top._replace(text="\n".join(code), line=line + 1, function_line=1))
    try:
        body = _body(header, top, clauses, labels)
    except APLError as error:  # as in Dyalog, a faulty structure is reported at the call
        source, pos = error.trail[-1] if error.trail else (top, 0)
        fault = Clause("", [], cast(Source, source), pos, error.again())
        body = _body(header, top, [fault], labels)
    session().note_dynamic(body.free)
    settings = [name for name in header.locals if name[0] == "⎕"]
    return traditional(Definition(header, lines, body, settings))


def define_between_dels(source: Source) -> Tradfn | Tradop:
    lines = unnumbered(source.text.lstrip()[1:].split("\n")[:-1])
    return define(lines, source.file, source.line)


def _body(header: Header, top: Source, clauses: list[Clause], labels: dict[str, int]) -> ir.Body:
    body = ir.Body(Kind.TRADFN, header.name)
    body.labels, body.slots = labels, 2
    names = [name for name in header.locals if name[0] != "⎕"]
    body.locals = frozenset([*names, *labels, *header.operands])
    mentioned, body.opens = names_of(clauses)
    body.free = frozenset(mentioned - body.locals)
    layout = Layout(body, top)
    for slot, given in (LEFT, header.left), (RIGHT, header.right):
        if len(given) > 1:
            layout.add(ir.Receive(slot, target_of(given)))
    layout.lay_out(clauses)
    layout.source, layout.pos = top, 0
    layout.add(ir.End(header.result, header.shy))
    return body
