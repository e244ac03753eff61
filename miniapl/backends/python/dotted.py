"""`space.(phrase)` and `⍎phrase` in compiled code, for a phrase of arrays and pure primitives.

The namespace may differ at each call, so the phrase is tied to no cells: it becomes nested
functions that look its names up. Only the last thing that it does can have an effect, so after any
surprise or error the evaluator can start it again.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from miniapl.backends.evaluator.places import update_cell
from miniapl.backends.python.items import Leave, attempt_if_large
from miniapl.backends.python.vectors import MOST_UNMADE
from miniapl.compiler import ir
from miniapl.compiler.bodies import script_body
from miniapl.compiler.passes.inline import is_inlinable
from miniapl.compiler.resolve import resolve_with
from miniapl.errors import TRAPPABLE, APLError
from miniapl.primitives.select.indexing import index
from miniapl.runtime.context import in_decimal
from miniapl.runtime.namespaces import Cell, Namespace, Scope, Visiting
from miniapl.syntax.lexer import is_name
from miniapl.syntax.source import Source, tidy
from miniapl.syntax.tree import walk
from miniapl.values.arrays import Value
from miniapl.values.functions import NOT_ARRAYS, Function, Operator, Role
from miniapl.values.listed import SHORT, few, listing

_Part = Callable[[dict[str, Cell], dict[Any, Value]], Any]  # given the cells, and ⍺, ⍵ and temps

_ARGUMENTS = frozenset("⍺⍵")
_CODE = Function, Operator


class _Unfit(Exception):
    pass


class Phrase(NamedTuple):
    part: _Part
    names: frozenset[str]  # the user's
    arguments: frozenset[str]  # which of ⍺ and ⍵ it uses
    assigns: bool

    def run(self, space: Namespace, cells: dict[str, Cell], given: dict[Any, Value]) -> Value:
        state = space.session
        before = state.space
        try:
            state.space = space
            return self.part(cells, given)  # type: ignore[no-any-return]
        except TRAPPABLE:
            raise Leave from None
        finally:
            state.space = before


def phrase_of(op: ir.Op) -> Phrase | None:
    return _phrase(op.reading) if isinstance(op, ir.Within) and op.role is Role.ARRAY else None


def names_of(op: ir.Within) -> list[str]:
    """The names that follow the dot, if there is only a short strand of those."""
    resolved = _resolved(op.reading)
    strand = resolved.expression if resolved else None
    if not isinstance(strand, ir.Strand) or len(strand.items) > MOST_UNMADE:
        return []
    names = [e.name for e in strand.items if isinstance(e, ir.Load) and is_name(e.name)]
    return names if len(names) == len(strand.items) else []


def function_of(op: ir.Within) -> ir.Op | None:
    """What follows the dot, if that needs no names to be a function."""
    resolved = _resolved(op.reading)
    return resolved.expression if resolved and resolved.expression.role is Role.FUNCTION else None


def _resolved(body: ir.Body) -> ir.Resolved | None:
    """A body of one statement, with every name taken for an array."""
    step = body.steps[0]
    if not isinstance(step, ir.Give) or step.late is None:
        return None
    roles = (Role.ARRAY,) * len(step.late.names)
    return resolve_with(step.late, roles, lambda space, name: None, True)


def _phrase(body: ir.Body) -> Phrase | None:
    try:
        if (resolved := _resolved(body)) is None:
            return None
        whole, assigns = resolved.expression, resolved.ending is ir.Ending.QUIET
        part = _change(whole) if assigns else _part(whole)
    except (_Unfit, APLError):
        return None
    used = frozenset([each.name for each in walk(whole) if isinstance(each, ir.Load)])
    return Phrase(part, used - _ARGUMENTS, used & _ARGUMENTS, assigns)


@functools.lru_cache(1024)
def _phrase_in(text: str, is_decimal: bool) -> Phrase | None:
    try:
        return _phrase(script_body(Source(tidy(text), function="⍎")))
    except APLError:
        return None


def executed(text: Any, scope: Scope, hidden: Collection[str], given: dict[Any, Value]) -> Value:
    """`⍎text`. The `hidden` names may not be what the scope has."""
    code = text if type(text) is str else listing(text)
    phrase = _phrase_in(code, in_decimal()) if type(code) is str and len(code) <= SHORT else None
    if phrase is None or not phrase.arguments <= given.keys():
        raise Leave
    if scope.space.settings.fr != scope.space.session.space.settings.fr:
        raise Leave  # its numbers were read by the wrong ⎕FR
    cells = {}
    for name in phrase.names:
        if name in hidden:
            raise Leave
        cells[name] = scope.holder(name).cell(name)
    found = phrase.run(scope.space, cells, given)
    scope.space.session.shy = phrase.assigns
    return found


def class_in(space: Namespace, text: Any) -> int:
    """`space.⎕NC text`, for the name of an array or of nothing."""
    name = text if type(text) is str else listing(text)
    if type(name) is not str or not is_name(name) or name in space.session.labels:
        raise Leave
    if (cell := space.cells.get(name)) is None:
        return 0
    if type(cell) is not Cell or isinstance(cell.value, (Namespace, Function, Operator)):
        raise Leave
    return 0 if cell.value is None else 2


def named(space: Namespace, text: Value) -> Value | None:
    """The array that has this name in a plain namespace, if any has."""
    name = text if type(text) is str else listing(text)
    cell = space.cells.get(name) if type(name) is str else None
    return None if type(cell) is not Cell or type(cell.value) in NOT_ARRAYS else cell.value


def visiting(space: Namespace, given: dict[str, Value]) -> Scope:
    """What follows a dot sees the namespace's names, and the arguments of the dfn that it is in."""
    cells = {name: Cell(value) for name, value in given.items()}
    return Visiting(space.members, Scope(space, cells, space.names), given)


def _cell(cells: dict[str, Cell], name: str) -> Cell:
    cell = cells.get(name)
    if type(cell) is not Cell or type(cell.value) in NOT_ARRAYS:
        raise Leave
    return cell


def _change(op: ir.Op) -> _Part:
    match op:
        case ir.Assign(ir.Load(name), value) if name[0] not in "⍺⍵":
            new, path, function = _part(value), None, None
        case ir.Update(ir.Load(name), layers, modifier, value):
            new, function = _part(value), None if modifier is None else _function(modifier)
            path = [_layer(each) for each in reversed(layers)]
        case _:
            raise _Unfit

    def change(cells: dict[str, Cell], given: dict[Any, Value]) -> Any:
        found = new(cells, given)
        if path is None:
            if type(cell := cells.get(name)) is not Cell or isinstance(cell.value, _CODE):
                raise Leave
            cell.value = found
        else:
            update_cell(_cell(cells, name), [each(cells, given) for each in path], function, found)
        return found

    return change


def _layer(layer: ir.Select) -> _Part:
    function = layer.function and _function(layer.function)
    part = _maybe(layer.left) if function else _all(layer.indices)
    return lambda cells, given: (function, part(cells, given))


def _function(op: ir.Op) -> Any:
    if not isinstance(op, ir.Const) or not is_inlinable(op.value):
        raise _Unfit
    return op.value


def _maybe(op: ir.Op | None) -> _Part:
    return (lambda cells, given: None) if op is None else _part(op)


def _all(ops: list[Any]) -> _Part:
    parts = [_maybe(each) for each in ops]
    return lambda cells, given: [each(cells, given) for each in parts]


def _part(op: ir.Op) -> _Part:
    match op:
        case _ if op.role is not Role.ARRAY:
            pass
        case ir.Const(value):
            return lambda cells, given: value
        case ir.Load("⍺" | "⍵" as key) | ir.Temp(key):
            return lambda cells, given: given[key]
        case ir.Load(name) if name[0] not in "#⍺⍵∇":
            return lambda cells, given: _cell(cells, name).value
        case ir.Strand(items):
            listed = _all(items)
            return lambda cells, given: few(listed(cells, given))
        case ir.Index(array, indices):
            subject, places = _part(array), _all(indices)
            return lambda cells, given: index(subject(cells, given), places(cells, given))
        case ir.Call(None, function, right):
            monad, w = _function(function).monad, _part(right)
            return lambda cells, given: monad(w(cells, given))
        case ir.Call(ir.Op() as left, function, right):
            a, dyad, w = _part(left), _function(function).dyad, _part(right)
            return lambda cells, given: dyad(a(cells, given), w(cells, given))
        case ir.Let(number, bound, body):
            first, then = _part(bound), _part(body)
            return lambda cells, given: then(cells, {**given, number: first(cells, given)})
        case ir.Shortcut():
            return _shortcut(op)
    raise _Unfit


def _shortcut(op: ir.Shortcut) -> _Part:
    inputs, plain = _all(op.inputs), _part(op.plain)

    def either(cells: dict[str, Cell], given: dict[Any, Value]) -> Any:
        found = attempt_if_large(op.attempt, op.least, *inputs(cells, given))
        return plain(cells, given) if found is None else found

    return either
