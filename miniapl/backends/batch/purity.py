"""Whether a function can have an effect, judged from its text and the names that it mentions.

Every statement counts, reached or not. A pure function may be called for the lanes in any order,
and again by the operator's loop if the batch is given up.
"""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from enum import IntEnum

from miniapl.backends.batch.bodies import Line, assigned_by, lines_of, operations_of
from miniapl.backends.batch.closures import reachable
from miniapl.compiler import ir
from miniapl.compiler.bodies import dfn_body
from miniapl.compiler.defined import Dfn, Dop
from miniapl.runtime.context import current_space, session
from miniapl.runtime.namespaces import Cell
from miniapl.runtime.registry import Primitive, PrimitiveOperator
from miniapl.syntax.structure import Braces
from miniapl.syntax.tree import walk
from miniapl.values.functions import (
    Curried,
    Derived,
    Entity,
    Function,
    Operator,
    Role,
    Train,
    WithAxis,
    parts_of,
    role_of,
)


class Purity(IntEnum):
    IMPURE = 0
    SHY = 1  # pure, but some result may be shy
    PURE = 2


_DOUBTFUL = (ir.Member, ir.Within, ir.Scoped, ir.Execute)
_SETTINGS = {"⎕IO", "⎕CT", "⎕DIV", "⎕ML", "⎕PP"}  # the system variables that a batch may use


def purity(function: Function) -> Purity:
    return min([_of_entity(entity) for entity in reachable(function)])


def may_never_end(function: Function) -> bool:
    """Whether a pure function has a ⍣, or a dfn that could lead back to itself."""
    parts = list(reachable(function))
    dfns = [each.braces for each in parts if isinstance(each, (Dfn, Dop))]
    names = {name for braces in dfns for name in braces.mentions}
    if any(getattr(each, "name", "") == "⍣" for each in parts):
        return True
    return any("⍣" in e.text or "∇" in e.text or _names_a_dfn(e, names) for e in dfns)


def _names_a_dfn(braces: Braces, names: set[str]) -> bool:
    return braces.name in names or any(_names_a_dfn(inner, names) for inner in braces.inner)


def _of_entity(entity: Entity) -> Purity:
    """The purity of one function or operator, leaving aside those that it refers to."""
    if isinstance(entity, (Dfn, Dop)):
        if entity.scope.space is not current_space():  # it would run under other settings
            return Purity.IMPURE
        if (watcher := session().watcher) and watcher.watches(dfn_body(entity.braces)):
            return Purity.IMPURE  # it has a stop, say
        scope, mentions = entity.scope, entity.braces.mentions
        if any(type(scope.holder(name).own(name) or Cell()) is not Cell for name in mentions):
            return Purity.IMPURE  # a property runs code
        names = [(name, role_of(scope.peek(name))) for name in mentions]
        return _of_braces(entity.braces, frozenset(names))
    if isinstance(entity, Primitive):
        if entity.name == "⎕SIGNAL":  # the error gives the batch up, and the loop signals it again
            return Purity.SHY
        if entity.scoped or not all(form.pure for form in entity.forms.values()):
            return Purity.IMPURE
        return Purity.SHY if entity.may_be_shy else Purity.PURE
    if isinstance(entity, PrimitiveOperator):  # ⎕R, ⎕S and ⌶ can read and write files
        return Purity.IMPURE if entity.name[0] in "⎕⌶" else Purity.PURE
    if isinstance(entity, (Derived, Train, Curried, WithAxis)):
        return Purity.PURE
    return Purity.IMPURE if isinstance(entity, (Function, Operator)) else Purity.PURE


@functools.lru_cache(maxsize=1024)
def _of_braces(braces: Braces, names: frozenset[tuple[str, Role]]) -> Purity:
    """The purity of a dfn's own text, however it is called and whatever its operands are."""
    operands = [name for name in ("⍺⍺", "⍵⍵") if name in braces.names]
    found = Purity.PURE
    for chosen in itertools.product([Role.FUNCTION, Role.ARRAY], repeat=len(operands)):
        roles = dict(names) | dict(zip(operands, chosen))
        for dyadic in False, True:
            known = defaultdict(lambda: Role.ARRAY, roles)
            body = lines_of(dfn_body(braces), known.__getitem__, dyadic)
            found = min(found, Purity.IMPURE if body is None else _of_body(body, roles))
    return found


def _of_body(body: list[Line], outer: dict[str, Role]) -> Purity:
    found = [Purity.SHY if any(line.gives and line.shy for line in body) else Purity.PURE]
    local: dict[str, Role] = {}
    opening = list(itertools.takewhile(lambda line: not line.gives, body))
    for line in body:
        if line in opening and _sets_constants(line.expression):
            continue
        found += [_of_operation(op, local) for op in operations_of([line])]
        certain = line.condition or line.expression
        for name, role in assigned_by(certain) if certain else ():
            if local.setdefault(name, role) is not role:
                return Purity.IMPURE
    names = frozenset((outer | local).items())
    inner = [op.braces for op in operations_of(body) if isinstance(op, ir.Closure)]
    return min(found + [_of_braces(braces, names) for braces in inner])


def _sets_constants(op: ir.Op | None) -> bool:
    """Whether it is like `⎕IO ⎕ML←0 1`. Before any guard, that does the same in every lane."""
    if not isinstance(op, ir.Assign):
        return False
    targets = op.target.items if isinstance(op.target, ir.Strand) else [op.target]
    if not all(isinstance(e, ir.Setting) and e.variable.name in _SETTINGS for e in targets):
        return False
    return isinstance(op.value, ir.Const) or _sets_constants(op.value)


def _of_operation(op: ir.Op, local: dict[str, Role]) -> Purity:
    match op:
        case ir.Const(value):
            return min([_of_entity(each) for each in parts_of(value)])
        case ir.Setting(variable):
            is_pure = variable.name in _SETTINGS
        case ir.Assign(target):  # it makes a local
            is_pure = all(isinstance(each, (ir.Load, ir.Strand)) for each in walk(target))
        case ir.Update(place, path):  # it changes a name wherever it finds it
            is_plain = len(path) <= 1 and all(layer.function is None for layer in path)
            is_pure = is_plain and isinstance(place, ir.Load) and place.name in local
        case ir.Notation(names=names):
            is_pure = names is None
        case _:
            is_pure = not isinstance(op, _DOUBTFUL)
    return Purity.PURE if is_pure else Purity.IMPURE
