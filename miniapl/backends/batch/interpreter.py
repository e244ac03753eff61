"""One call of a dfn, for all the lanes at once.

Making a `Frame` runs the statements. At each guard the lanes that leave are parted from those that
go on, and their result is worked out at once, so that an error there ends the batch before the
other lanes do work that a loop would never reach. Only an exit that calls the dfn again waits for
`finish`, so that `recursion` can gather those calls.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from miniapl.backends.batch.batches import (
    Batch,
    Dense,
    Lifted,
    Listed,
    Ragged,
    is_scalar,
    lane_shape,
    values_of,
)
from miniapl.backends.batch.blending import blended, is_whole, terms_of
from miniapl.backends.batch.bodies import lines_of
from miniapl.backends.batch.budget import Decline
from miniapl.backends.batch.calls import apply, apply_both
from miniapl.backends.batch.joining import merge
from miniapl.backends.batch.lanes import Held, Lanes
from miniapl.backends.batch.packing import nested, parts_of, tight, unlisted
from miniapl.backends.batch.rules.indexing import amended, index
from miniapl.compiler import ir
from miniapl.compiler.defined import Dfn, close
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.operators.trains import derived, make_train
from miniapl.runtime.arguments import booleans, single
from miniapl.runtime.namespaces import SPECIALS
from miniapl.runtime.registry import FUNCTIONS
from miniapl.syntax.tree import walk
from miniapl.values.arrays import Data, result, vector
from miniapl.values.functions import Entity, Function, Role, role_of


class Exit(NamedTuple):
    """Lanes that leave the dfn with the value of one expression."""

    lanes: Lanes
    expression: ir.Op
    value: Lifted | None  # None if it has to wait for `calls`
    calls: list[ir.Call]  # of the dfn itself
    locals: dict[str, Entity]  # as they were then: the lanes that go on may assign them again
    leaving: Data | None = None  # among the lanes that reached the guard; None if all did
    staying: Data | None = None


class Frame:
    def __init__(self, lanes: Lanes, dfn: Dfn, a: Lifted | None, w: Lifted) -> None:
        self.dfn = dfn
        self.dyadic = a is not None
        self.scope = dfn.scope.inner()
        self.scope.set_all(dict.fromkeys(dfn.body.captured))
        self.own: dict[str, Entity] = {"⍵": lanes.hold(w), "∇": dfn, **dfn.operands}
        if a is not None:
            self.own["⍺"] = lanes.hold(a)
        self.known: dict[ir.Op, Lifted] = {}  # calls that `recursion` has already made
        self.exits: list[Exit] = []

    def find(self, name: str) -> Entity | None:
        return self.own.get(name) if name in SPECIALS else self.scope.find(name)

    def _role(self, name: str) -> Role:
        return role_of(self.find(name))

    def start(self, lanes: Lanes) -> None:
        """Calls recurse through here, so it is not in `__init__`, which would use the C stack."""
        body = lines_of(self.dfn.body, self._role, self.dyadic)
        if not body:
            raise Decline
        for number, line in enumerate(body):
            if line.condition is not None:
                last = body[-1].expression if number == len(body) - 2 else None
                going_on = self._guard(lanes, line.condition, line.expression, last)
                if going_on is None:
                    return
                lanes = going_on
            elif line.gives or line.expression is None:
                return self._leave(lanes, line.expression)
            else:
                self.evaluate(lanes, line.expression)

    def _guard(
        self, lanes: Lanes, condition: ir.Op, body: ir.Op | None, last: ir.Op | None
    ) -> Lanes | None:
        """Record the lanes that leave, and give those that go on. `last` is all that follows."""
        holds = truths(self.evaluate(lanes, condition))
        count = np.count_nonzero(holds)
        if not count:
            return lanes
        if count == len(holds):
            self._leave(lanes, body)
            return None
        if last and (both := self._blend(lanes, holds, [body, last])):
            self.exits.append(Exit(lanes, condition, both, [], {}))
            return None
        leaving, staying = holds.nonzero()[0], (~holds).nonzero()[0]
        self._leave(lanes.chosen(leaving), body, leaving, staying)
        return lanes.chosen(staying)

    def _blend(self, lanes: Lanes, holds: Data, branches: list[Any]) -> Dense | None:
        for terms in map(terms_of, branches):
            if terms is None or not all(self._is_whole(lanes, term) for term in terms):
                return None
        return blended(holds, *self._each_of(lanes, branches))

    def _is_whole(self, lanes: Lanes, term: ir.Op) -> bool:
        if isinstance(term, ir.Load) and self.find(term.name) is None:
            return False
        return is_whole(self.evaluate(lanes, term))

    def _leave(
        self,
        lanes: Lanes,
        expression: ir.Op | None,
        leaving: Data | None = None,
        staying: Data | None = None,
    ) -> None:
        if expression is None or expression.role is not Role.ARRAY:
            raise Decline
        before, calls = self._locals(), self._own_calls(expression)
        value = None if calls else self.evaluate(lanes, expression)
        self._restore(before)
        self.exits.append(Exit(lanes, expression, value, calls, before, leaving, staying))

    def _locals(self) -> dict[str, Entity]:
        return {name: cell.value for name, cell in self.scope.cells.items()}

    def _restore(self, names: dict[str, Entity]) -> None:
        for name, cell in self.scope.cells.items():
            cell.value = names.get(name)

    def _own_calls(self, expression: ir.Op) -> list[ir.Call]:
        """The calls of this dfn, with the valence it has now, that can be made early."""
        return [
            call
            for name, call in _innermost_calls(expression)
            if (call.left is not None) == self.dyadic and self.find(name) is self.dfn
        ]

    def at(self, way_out: Exit, node: ir.Op) -> Lifted:
        """The value of part of an exit's expression."""
        self._restore(way_out.locals)
        found: Lifted = self.evaluate(way_out.lanes, node)
        return found

    def finish(self) -> Lifted:
        *values, found = [
            self.at(each, each.expression) if each.value is None else each.value
            for each in self.exits
        ]
        for way_out, value in zip(self.exits[-2::-1], values[::-1]):
            leaving, staying = way_out.leaving, way_out.staying
            assert leaving is not None and staying is not None
            found = merge(len(leaving) + len(staying), [(value, leaving), (found, staying)])
        return found

    def evaluate(self, lanes: Lanes, node: ir.Op) -> Any:
        """An array, a batch, a function or an operator, as the node's role says."""
        evaluator = _EVALUATORS.get(type(node))
        if evaluator is None:
            raise Decline
        return evaluator(self, lanes, node)

    def _name(self, lanes: Lanes, node: ir.Load) -> Any:
        found = self.find(node.name)
        if isinstance(found, Held):
            return lanes.read(found)
        if found is None:
            raise Decline
        return found

    def _niladic(self, lanes: Lanes, node: ir.Niladic) -> Any:
        return result(self.evaluate(lanes, node.function).niladic())

    def _call(self, lanes: Lanes, node: ir.Call) -> Lifted:
        if node in self.known:
            return self.known[node]
        inner = node.right
        is_chain = isinstance(inner, ir.Call) and node.left is inner.left is None
        if is_chain and isinstance(inner, ir.Call) and glyph_of(inner.function) == "⍳":
            w = self.evaluate(lanes, inner.right)
            return apply_both(lanes, self.evaluate(lanes, node.function), FUNCTIONS["⍳"], w)
        w = self.evaluate(lanes, node.right)
        function = self.evaluate(lanes, node.function)
        a = None if node.left is None else self.evaluate(lanes, node.left)
        return apply(lanes, function, a, w)

    def _each_of(self, lanes: Lanes, nodes: list[Any]) -> list[Any]:
        """The values of nodes, or None where there is none, evaluated from right to left."""
        return [None if node is None else self.evaluate(lanes, node) for node in nodes[::-1]][::-1]

    def _strand(self, lanes: Lanes, node: ir.Strand) -> Lifted:
        return nested((len(node.items),), self._each_of(lanes, node.items), lanes.count)

    def _index(self, lanes: Lanes, node: ir.Index) -> Lifted:
        array, *indices = self._each_of(lanes, [node.array, *node.indices])
        return index(lanes, array, indices)

    def _derive(self, lanes: Lanes, node: ir.Derive) -> Any:
        left, operator, right = self._each_of(lanes, [node.left, node.operator, node.right])
        return derived(lanes.hold(left), operator, lanes.hold(right))

    def _fork(self, lanes: Lanes, node: ir.Train) -> Any:
        left, middle, right = self._each_of(lanes, [node.left, node.middle, node.right])
        return make_train(lanes.hold(left), middle, right)

    def _axis(self, lanes: Lanes, node: ir.Axis) -> Any:
        function, axis = self._each_of(lanes, [node.function, node.axis])
        if isinstance(axis, Batch):
            raise Decline
        return function.with_axis(axis)

    def _assign(self, lanes: Lanes, node: ir.Assign) -> Any:
        self._store(lanes, node.target, value := self.evaluate(lanes, node.value))
        return value

    def _update(self, lanes: Lanes, node: ir.Update) -> Any:
        value = new = self.evaluate(lanes, node.value)
        function = None if node.function is None else self.evaluate(lanes, node.function)
        if node.path:  # `purity` has seen that it is one pair of brackets
            array, *indices = self._each_of(lanes, [node.place, *node.path[0].indices])
            if function is not None:
                if not all(map(is_scalar, indices)):
                    raise Decline  # an index that repeats applies the function again
                new = apply(lanes, function, index(lanes, array, indices), value)
            new = amended(lanes, array, indices, new)
        elif isinstance(function, Function):
            new = apply(lanes, function, self.evaluate(lanes, node.place), value)
        self._store(lanes, node.place, new)
        return value

    def _store(self, lanes: Lanes, target: ir.Op, value: Any) -> None:
        if isinstance(target, ir.Load) and target.name == "⍺":
            if any(way_out.calls for way_out in self.exits):
                raise Decline  # an exit that is waiting must not see this ⍺
            self.own["⍺"] = lanes.hold(value)
        elif isinstance(target, ir.Load):
            self.scope.bind(target.name, lanes.hold(value))
        elif isinstance(target, ir.Strand):
            for each, part in zip(target.items, _shared_out(lanes, value, len(target.items))):
                self._store(lanes, each, part)
        elif isinstance(target, ir.Setting) and not lanes.calls.tracing:
            target.variable.set(value)  # `purity` has seen that all the lanes agree
        else:
            raise Decline


_EVALUATORS: dict[type, Callable[[Frame, Lanes, Any], Any]] = {
    ir.Const: lambda frame, lanes, node: node.value,
    ir.Setting: lambda frame, lanes, node: node.variable.get(),
    ir.Closure: lambda frame, lanes, node: close(node.braces, frame.scope),
    ir.Load: Frame._name,
    ir.Niladic: Frame._niladic,
    ir.Call: Frame._call,
    ir.Strand: Frame._strand,
    ir.Index: Frame._index,
    ir.Derive: Frame._derive,
    ir.Train: Frame._fork,
    ir.Axis: Frame._axis,
    ir.Assign: Frame._assign,
    ir.Update: Frame._update,
}


@functools.lru_cache(maxsize=1024)
def _innermost_calls(expression: ir.Op) -> list[tuple[str, ir.Call]]:
    """Calls of named functions that can be made early: none is within a call of the same name."""
    if any(isinstance(node, (ir.Assign, ir.Update)) for node in walk(expression)):
        return []
    return [
        (name, call)
        for name, call in _named_calls(expression)
        if [inner for inner, _ in _named_calls(call)].count(name) == 1
    ]


def _named_calls(expression: ir.Op) -> list[tuple[str, ir.Call]]:
    return [
        (node.function.name, node)
        for node in walk(expression)
        if isinstance(node, ir.Call) and isinstance(node.function, ir.Load)
    ]


def truths(condition: Lifted) -> Data:
    """A Boolean for each lane, or just one if they all agree."""
    condition = tight(condition)
    if isinstance(condition, Dense) and condition.size == condition.count:
        return booleans(condition.array, "a condition").reshape(-1)
    if isinstance(condition, Ragged) and (condition.lengths == 1).all():
        return booleans(condition.flat, "a condition")
    singles = [single(each, "a condition") for each in values_of(condition, 1)]
    return booleans(vector(singles), "a condition")


def _shared_out(lanes: Lanes, value: Lifted, count: int) -> list[Lifted]:
    """The values that `count` names get from one assignment."""
    value = tight(value)
    if isinstance(value, Ragged) and (value.lengths == count).all():
        value = value.alike(np.arange(lanes.count), count)
    elif isinstance(value, Listed) and (value.places.lengths == count).all():
        value = unlisted(value)
    shape = lane_shape(value)
    if shape not in [(), (count,)]:
        raise Decline
    return parts_of(value) * (1 if shape else count)
