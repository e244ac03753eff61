"""The value of each operation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from miniapl.backends.evaluator.places import (
    Places,
    as_if_inner,
    indexed_member,
    notation,
    rescoped,
)
from miniapl.compiler import ir
from miniapl.compiler.bodies import script_body
from miniapl.compiler.defined import Dfn, Dop, close
from miniapl.operators.trains import derived, make_train
from miniapl.primitives.select.indexing import index
from miniapl.runtime.arguments import string
from miniapl.runtime.dots import member, qualified, selected
from miniapl.runtime.frames import Frame
from miniapl.runtime.namespaces import SPECIALS, Managed, Namespace, Visiting
from miniapl.runtime.paths import landmark
from miniapl.runtime.registry import FUNCTIONS
from miniapl.runtime.statements import GaveFunction
from miniapl.syntax.literals import only_numbers
from miniapl.syntax.source import Source, tidy
from miniapl.values.arrays import NO_RESULT, Array, items, result, vector
from miniapl.values.functions import NOT_ARRAYS, Role

_ARRAY = Role.ARRAY


class Surprise(Exception):
    """A value has not the role that its statement was bound with. `known` is what has been done."""

    def __init__(self) -> None:
        self.known: dict[ir.Span, Any] = {}


def note_known(known: dict[ir.Span, Any], op: ir.Op | None, value: Any) -> None:
    if isinstance(op, ir.Strand) and not op.parenthesised:  # it may turn out to be longer
        for part, each in zip(op.items, items(value)):
            known.update({part.span: each} if _stands_for_source(part) else {})
    elif op is not None and _stands_for_source(op):
        known[op.span] = value
        whole = op.plain if isinstance(op, ir.Shortcut) else op
        is_call = isinstance(whole, (ir.Call, ir.Execute, ir.Let)) and not op.parenthesised
        if is_call and _is_array(value):  # or it could join an array on its left, as in f⍤1 g x
            known[op.span[0], op.span[0]] = FUNCTIONS["⊢"]


def _stands_for_source(op: ir.Op) -> bool:
    return len(op.span) == 2 and not isinstance(op, (ir.Const, ir.Scoped))


class Evaluation(Places):
    """Evaluates expressions in a frame. `run` runs another frame to its end."""

    def __init__(self, frame: Frame, run: Callable[[Frame], Any]) -> None:
        self.frame = frame
        self.run = run
        self.state = frame.home.space.session
        self.temps: dict[int, Any] = {}

    def value(self, op: ir.Op) -> Any:
        """An operand: it must have a value, and the role that was expected of it."""
        return result(self.outcome(op))

    def outcome(self, op: ir.Op, tail: bool = False) -> Any:
        """The same, but it may be missing. A `tail` call of a dfn is given back as a tuple."""
        if tail and isinstance(op, ir.Call):
            if type(found := self._call(op, tail)) is tuple:
                return found
        else:
            found = _OPERATIONS[type(op)](self, op)
        if (found.role if type(found) in NOT_ARRAYS else _ARRAY) is not op.role:
            self._check(op, found)
        if self.frame.profile is not None:
            self.frame.profile.observe(self.frame.at, op, found)
        return found

    def _check(self, op: ir.Op, found: Any) -> None:
        if found is not NO_RESULT and not isinstance(op, (ir.Const, ir.Scoped)):
            surprise = Surprise()
            note_known(surprise.known, op, found)
            raise surprise

    def operands(self, op: ir.Op, parts: Sequence[ir.Op | None]) -> list[Any]:
        """The values of an operation's parts, in the order given. A missing one is None."""
        done: list[Any] = []
        try:
            for part in parts:
                done.append(None if part is None else self.value(part))
            if op.neighbour is not None:
                self.value(op.neighbour)
        except Surprise as surprise:
            for part, each in zip(parts, done):
                note_known(surprise.known, part, each)
            raise
        self.frame.pos = op.pos
        return done

    def _load(self, op: ir.Load) -> Any:
        self.frame.pos, scope = op.pos, self.frame.scope
        found = (op.name[0] == "#" and landmark(op.name, scope.space)) or scope[op.name]
        if type(found) not in NOT_ARRAYS:
            return found
        if isinstance(scope, Visiting) and op.name in scope.brought:
            return qualified(scope.home.space, found)
        if op.name in SPECIALS:
            return found
        if self.frame.inline and isinstance(found, Dfn | Dop):
            return as_if_inner(found, scope)
        return rescoped(found, scope)

    def _setting(self, op: ir.Setting) -> Any:
        self.frame.pos = op.pos
        return op.variable.get()

    def _fail(self, op: ir.Fail) -> Any:
        self.frame.pos = op.pos
        raise op.error.again()

    def _strand(self, op: ir.Strand) -> Any:
        return vector(self.operands(op, op.items[::-1])[::-1])

    def _index(self, op: ir.Index) -> Any:
        if isinstance(op.array, ir.Member):
            return self._index_member(op, op.array)
        if isinstance(op.array, ir.Load):
            scope, name = self.frame.scope, op.array.name
            if isinstance(scope.holder(name).own(name), Managed):
                indices = self.operands(op, op.indices[::-1])[::-1]
                found = selected(scope, name, indices)
                return index(self.value(op.array), indices) if found is None else found
        *indices, array = self.operands(op, [*op.indices[::-1], op.array])
        return index(array, indices[::-1])

    def _index_member(self, op: ir.Index, named: ir.Member) -> Any:
        """A property must have its indices before it is read."""
        parts = [*op.indices[::-1], named.space]
        *indices, space = done = self.operands(named, parts)
        try:
            found = indexed_member(space, named.name, indices[::-1])
            if found is None:
                array = self._checked(named, member(space, named.name))
                self.operands(op, ())
                return index(result(array), indices[::-1])
            self.operands(op, ())
            return found
        except Surprise as surprise:
            for part, each in zip(parts[:-1], done):
                note_known(surprise.known, part, each)
            if named.span not in surprise.known:
                note_known(surprise.known, named.space, space)
            raise

    def _checked(self, op: ir.Op, found: Any) -> Any:
        if type(found) in NOT_ARRAYS:
            self._check(op, found)
        if self.frame.profile is not None:
            self.frame.profile.observe(self.frame.at, op, found)
        return found

    def _call(self, op: ir.Call, tail: bool = False) -> Any:
        w, function, a = self.operands(op, (op.right, op.function, op.left))
        if tail and type(function) is Dfn:
            return function, a, w
        return self._apply(function, a, w)

    def _niladic(self, op: ir.Niladic) -> Any:
        return self._apply(self.operands(op, [op.function])[0], None, None)

    def _apply(self, f: Any, a: Any, w: Any) -> Any:
        try:
            found = f.niladic() if w is None else f.monad(w) if a is None else f.dyad(a, w)
        except GaveFunction as error:
            found, self.state.shy = error.claim(f), False
        self.state.shy = f.may_be_shy and self.state.shy
        return found

    def _execute(self, op: ir.Execute) -> Any:
        text = string(self.operands(op, [op.text])[0], "the argument of ⍎")
        if (numbers := only_numbers(text)) is not None:
            self.state.shy = False
            return numbers
        return self.run(executing(text, self.frame.scope))

    def _member(self, op: ir.Member) -> Any:
        return member(self.operands(op, [op.space])[0], op.name)

    def _within(self, op: ir.Within) -> Any:
        return self.read_within(self.operands(op, [op.space])[0], op)

    def _let(self, op: ir.Let) -> Any:
        self.temps[op.number] = held = self.operands(op, [op.value])[0]
        try:
            return self.value(op.body)
        except Surprise as surprise:
            note_known(surprise.known, op.value, held)
            raise
        finally:
            del self.temps[op.number]
            self.state.shy = False

    def _shortcut(self, op: ir.Shortcut) -> Any:
        scope = self.frame.scope  # a fault in a name is for the plain code to find, in its turn
        if all(_is_array(scope.peek(e.name)) for e in op.inputs if isinstance(e, ir.Load)):
            inputs = self.operands(op, op.inputs)
            forced = self.state.accelerate == "force"
            if any(isinstance(e, Array) and (forced or e.size >= op.least) for e in inputs):
                self.state.shy = False
                if (found := op.attempt(*inputs)) is not None:
                    return found
        return self.outcome(op.plain)

    def _derive(self, op: ir.Derive) -> Any:
        right, operator, left = self.operands(op, (op.right, op.operator, op.left))
        return derived(left, operator, right)

    def _axis(self, op: ir.Axis) -> Any:
        axis, function = self.operands(op, (op.axis, op.function))
        return function.with_axis(axis)

    def _train(self, op: ir.Train) -> Any:
        right, middle, left = self.operands(op, (op.right, op.middle, op.left))
        return make_train(left, middle, right)

    def _assign(self, op: ir.Assign) -> Any:
        spaces = ir.spaces_in(op.target)
        value, *found = self.operands(op, [op.value, *spaces])
        self.assign(op.target, value, dict(zip(spaces, found)))
        return value

    def _update(self, op: ir.Update) -> Any:
        layers = [[*layer.indices[::-1], layer.function, layer.left] for layer in op.path]
        parts = [op.value, op.function, *[each for layer in layers for each in layer]]
        parts += ir.spaces_in(op.place)
        values = dict(zip(parts, self.operands(op, parts)))
        path = [
            (None, [values[each] for each in layer.indices])
            if layer.function is None
            else (values[layer.function], values[layer.left])
            for layer in reversed(op.path)
        ]
        if self.frame.profile is not None:
            self._observe_place(op.place, values)
        self.update(op.place, path, values[op.function], values[op.value], values)
        return values[op.value]

    def _observe_place(self, place: ir.Op, values: dict[Any, Any]) -> None:
        old = None
        if isinstance(place, ir.Load):
            old = self.frame.scope.peek(place.name)
        elif isinstance(place, ir.Member) and isinstance(values[place.space], Namespace):
            old = values[place.space].members.peek(place.name)
        if _is_array(old):
            self.frame.profile.observe(self.frame.at, place, old)


def _is_array(entity: object) -> bool:
    return type(entity) not in NOT_ARRAYS


def executing(text: str, scope: Any) -> Frame:
    """The frame of `⍎text`."""
    frame = Frame(script_body(Source(tidy(text), function="⍎")), scope)
    frame.inline = True
    return frame


_OPERATIONS: dict[type, Callable[[Evaluation, Any], Any]] = {
    ir.Const: lambda self, op: op.value,
    ir.Closure: lambda self, op: close(op.braces, self.frame.scope),
    ir.Scoped: lambda self, op: op.primitive.given(scope=self.frame.scope),
    ir.Temp: lambda self, op: self.temps[op.number],
    ir.Known: lambda self, op: self.frame.known[op.span[:2]],
    ir.Notation: lambda self, op: notation(self.operands(op, op.items), op.mixed, op.names),
    ir.Load: Evaluation._load,
    ir.Setting: Evaluation._setting,
    ir.Fail: Evaluation._fail,
    ir.Strand: Evaluation._strand,
    ir.Index: Evaluation._index,
    ir.Call: Evaluation._call,
    ir.Niladic: Evaluation._niladic,
    ir.Execute: Evaluation._execute,
    ir.Member: Evaluation._member,
    ir.Within: Evaluation._within,
    ir.Let: Evaluation._let,
    ir.Shortcut: Evaluation._shortcut,
    ir.Derive: Evaluation._derive,
    ir.Axis: Evaluation._axis,
    ir.Train: Evaluation._train,
    ir.Assign: Evaluation._assign,
    ir.Update: Evaluation._update,
}
