"""From a bound phrase to operations. What is the same on every run, such as `+/`, is made here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from lark import Token

from miniapl.compiler import ir
from miniapl.compiler.bodies import expression_body
from miniapl.errors import APLError, syntax_error
from miniapl.operators.trains import derived, make_train
from miniapl.runtime.registry import FUNCTIONS, VARIABLES, Primitive
from miniapl.syntax import tree
from miniapl.syntax.structure import Body, Group, Phrase, span
from miniapl.values.functions import Role

_Op = TypeVar("_Op", bound=ir.Op)


def placed_as(op: _Op, node: tree.Node, role: Role | None = None) -> _Op:
    """The operation, standing for the same source as a node."""
    op.role, op.pos = role or node.role, node.pos
    if isinstance(node, ir.Op):
        op.span, op.neighbour = node.span, node.neighbour
    else:
        op.span = node.start, node.end
    op.parenthesised = node.parenthesised
    return op


def ending_of(node: tree.Node) -> ir.Ending:
    """The one thing that parentheses mean, beyond grouping: they make a result plain."""
    if node.parenthesised:
        return ir.Ending.PLAIN
    if isinstance(node, tree.Assign):
        return ir.Ending.QUIET
    passes = isinstance(node, (tree.Call, tree.Within)) or node.role is Role.NILADIC
    return ir.Ending.PASSED if passes else ir.Ending.PLAIN


class Lowering:
    def __init__(self, late: ir.Late) -> None:
        self.source, self.labels, self.carets = late.source, late.labels, late.carets

    def value(self, node: tree.Node) -> ir.Op:
        op = placed_as(self._op(node), node)
        if isinstance(node, tree.Call):
            op.pos = self.carets.setdefault((node.function.start, node.function.end), op.pos)
        if node.role is not Role.NILADIC:
            return op
        op.span = (*op.span, 0)
        return placed_as(ir.Niladic(op), node, Role.ARRAY)

    def _maybe(self, node: tree.Node | None) -> ir.Op | None:
        return None if node is None else self.value(node)

    def _all(self, nodes: Sequence[tree.Node]) -> list[ir.Op]:
        return [self.value(node) for node in nodes]

    def _op(self, node: tree.Node) -> ir.Op:
        match node:
            case tree.Literal(value):
                return ir.Const(value)
            case tree.Builtin(Primitive(scoped=True) as primitive):
                return ir.Scoped(primitive)
            case tree.Builtin(entity):
                return ir.Const(entity)
            case tree.Name(name):
                return ir.Const(self.labels[name]) if name in self.labels else ir.Load(name)
            case tree.Known():
                return ir.Known()
            case tree.SystemVariable(name):
                return ir.Setting(VARIABLES[name])
            case tree.DfnLiteral(braces):
                return ir.Closure(braces)
            case tree.Strand(items):
                return ir.Strand(self._all(items))
            case tree.Notation(items, mixed):
                return ir.Notation(self._all(items), mixed, None)
            case tree.NamespaceLiteral(names, items):
                return ir.Notation(self._all(items), False, names)
            case tree.Index(array, indices):
                return ir.Index(self.value(array), [self._maybe(each) for each in indices])
            case tree.Call():
                return self._call(node)
            case tree.Result(function):
                made = self.value(function)
                assert isinstance(made, ir.Niladic)
                return made
            case tree.Member(space, name):
                return ir.Member(self.value(space), name)
            case tree.Within(space, phrase):
                return ir.Within(self.value(space), *self._bodies(phrase))
            case tree.Axis(function, axis):
                return ir.Axis(self.value(function), self.value(axis))
            case tree.Fork(left, middle, right):
                return folded(ir.Train(self._maybe(left), self.value(middle), self.value(right)))
            case tree.Derive(left, operator, right):
                return folded(
                    ir.Derive(self._maybe(left), self.value(operator), self._maybe(right))
                )
            case tree.Assign():
                return self._assignment(node)
        assert isinstance(node, tree.Failed), node
        return ir.Fail(node.error)

    def _call(self, node: tree.Call) -> ir.Op:
        function, right = self.value(node.function), self.value(node.right)
        if not node.right.parenthesised:
            right.neighbour = _rightmost_name(function)
        executes = isinstance(function, ir.Scoped) and function.primitive is FUNCTIONS["⍎"]
        if executes and node.left is None:
            return ir.Execute(right)
        return ir.Call(self._maybe(node.left), function, right)

    def _bodies(self, phrase: Phrase) -> tuple[ir.Body, ir.Body]:
        gets = _tokens(*span(phrase[0]), ("GETS", "←"), ("SPECIAL", "⍵"))
        reading = phrase
        match phrase:  # these parentheses only group: the result of `space.(x←1)` stays shy
            case [Group(statements=[list() as inside], bodies=[Body(separated=False)])]:
                reading = inside
        return expression_body(reading, self.source), expression_body(phrase + gets, self.source)

    def _assignment(self, node: tree.Assign) -> ir.Op:
        for each in tree.walk(_place_of(node.target)):
            if isinstance(each, tree.Name) and each.name in self.labels and _is_target(node, each):
                return ir.Fail(syntax_error(f"{each.name} is a label, and cannot be assigned to"))
        value, target = self.value(node.value), node.target
        match node:
            case tree.Assign(tree.Member(space, name), None, tree.DfnLiteral(braces)):
                # `ns.f←{…}` is `ns.(f←{…})`: the dfn uses the names of its new namespace.
                words = _tokens(target.start, target.end, ("NAME", name), ("GETS", "←"))
                body = expression_body([*words, braces], self.source)
                value.span = (*value.span, 0)  # so that it is still braces if it is bound again
                return ir.Assign(placed_as(ir.Within(self.value(space), body, body), target), value)
        if node.function is None and not isinstance(target, (tree.Index, tree.Call)):
            return ir.Assign(self._target(target), value)
        path = []
        while isinstance(target, (tree.Index, tree.Call)):
            if isinstance(target, tree.Index):
                layer = ir.Select(None, None, [self._maybe(each) for each in target.indices])
            else:
                layer = ir.Select(self._maybe(target.left), self.value(target.function), [])
            path.append(placed_as(layer, target))
            target = target.array if isinstance(target, tree.Index) else target.right
        return ir.Update(self._target(target), path, self._maybe(node.function), value)

    def _target(self, node: tree.Node) -> ir.Op:
        if isinstance(node, tree.Strand):
            return placed_as(ir.Strand([self._target(each) for each in node.items]), node)
        return placed_as(self._op(node), node)


def _tokens(start: int, end: int, *words: tuple[str, str]) -> Phrase:
    return [Token(kind, text, start, end_pos=end) for kind, text in words]


def _place_of(target: tree.Node) -> tree.Node:
    while isinstance(target, (tree.Index, tree.Call)):
        target = target.array if isinstance(target, tree.Index) else target.right
    return target


def _is_target(assign: tree.Assign, name: tree.Name) -> bool:
    place = _place_of(assign.target)
    return name is place or (isinstance(place, tree.Strand) and name in place.items)


def _rightmost_name(function: ir.Op) -> ir.Load | ir.Member | None:
    while isinstance(function, (ir.Derive, ir.Train, ir.Axis)):
        if isinstance(function, ir.Axis):
            function = function.function
        elif isinstance(function, ir.Derive):
            function = function.right or function.operator
        else:
            function = function.right
    if isinstance(function, ir.Load):
        return None if function.name[0] in "⍺⍵∇" or function.role is Role.ARRAY else function
    is_path = isinstance(function, ir.Member) and is_harmless(function.space)
    return function if is_path and isinstance(function, ir.Member) else None


def folded(op: ir.Derive | ir.Train) -> ir.Op:
    """A function that is made only of constants, as a constant."""
    middle = op.middle if isinstance(op, ir.Train) else op.operator
    parts: list[Any] = []
    for part in op.left, middle, op.right:
        if part is not None and not isinstance(part, ir.Const):
            return op
        parts.append(None if part is None else part.value)
    try:
        return ir.Const((make_train if isinstance(op, ir.Train) else derived)(*parts))
    except APLError:
        return op  # it will be raised if the statement is reached


def is_pure(entity: object) -> bool:
    """Whether this is a primitive that has no effect, and always gives a result."""
    if not isinstance(entity, Primitive) or entity.may_be_shy:
        return False
    return all(form.pure for form in entity.forms.values())


def is_harmless(op: ir.Op) -> bool:
    """Whether it can be evaluated early, or twice, and nobody can tell."""
    match op:
        case ir.Call(_, ir.Const(function), _) if is_pure(function):
            pass
        case ir.Niladic(ir.Const(Primitive(name="⎕THIS"))):
            return True
        case ir.Const() | ir.Load() | ir.Known() | ir.Member() | ir.Index() | ir.Strand():
            pass
        case _:
            return False
    return all(is_harmless(each) for each in op.children())
