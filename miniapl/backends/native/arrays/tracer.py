"""Running a phrase or a pure function on lazy arrays, which gives a plan.

Both sides of a guard are worked out, and one is chosen. Whatever is not known here raises
`Unsupported`, and so does anything that would be an error whatever the data.
"""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from miniapl.backends.batch.bodies import Line, lines_of
from miniapl.backends.native.arrays import views
from miniapl.backends.native.arrays.kernel import Kernel
from miniapl.backends.native.arrays.lazy import (
    Layout,
    Lazy,
    Place,
    Stored,
    boolean,
    either,
    fixed,
)
from miniapl.backends.native.arrays.operators import Operators, traced_role
from miniapl.backends.native.arrays.outlines import (
    Fork,
    Input,
    Operated,
    Written,
    integers_of,
    is_flat,
    outline_of,
)
from miniapl.backends.native.arrays.plans import Plan
from miniapl.backends.native.numbers import Number, Unsupported
from miniapl.compiler import ir
from miniapl.compiler.bodies import dfn_body
from miniapl.compiler.passes.phrases import Phrase
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.namespaces import SPECIALS
from miniapl.runtime.registry import FUNCTIONS, Form, Primitive, PrimitiveOperator
from miniapl.values.arrays import Array, bounds_of, vector
from miniapl.values.functions import Role

_Names = MutableMapping[str, Any]
_MOST_CALLS = 400
_MOST_FOLDED = 64  # items in a constant that is worked out here


def plan_for(job: Any, dyadic: bool, described: Sequence[Any]) -> Plan:
    """`job` is a phrase, or an outline whose first inputs are ⍵ and perhaps ⍺.

    An input is described by the fields of a `Layout`, or by a scalar that is fixed and its type.
    """
    inputs = [Layout(*each) if len(each) > 2 else each for each in described]
    if not all(each.dtype.isnative for each in inputs if isinstance(each, Layout)):
        raise Unsupported
    tracer = _Tracer(inputs)
    if isinstance(job, Phrase):
        return tracer.plan.finish(tracer.phrase(job.program))
    a = tracer.inputs[1] if dyadic else None
    return tracer.plan.finish(tracer.call(job, a, tracer.inputs[0]))


class _Tracer(Operators):
    def __init__(self, inputs: Sequence[Any]) -> None:
        self.plan, self.calls = Plan(len(inputs)), 0
        self.trace = trace = self.plan.trace
        self.inputs = [
            Stored(trace, slot, each) if isinstance(each, Layout) else trace.scalar(each[0])
            for slot, each in enumerate(inputs)
        ]

    def phrase(self, program: Any) -> Lazy:
        if isinstance(program, int):
            return self.inputs[program]
        a, function, w = program
        right = self.phrase(w)
        return self.call(self.constant(function), None if a is None else self.phrase(a), right)

    def constant(self, value: Any) -> Any:
        if isinstance(value, PrimitiveOperator):
            return value
        if not is_flat(value):
            given: list[Any] = []
            return self._bound(outline_of(value, given), [self.constant(each) for each in given])
        if not isinstance(value, Array):
            return self.trace.scalar(value)
        data, (low, high) = value.data, (0, 0) if value.kind == "f" else bounds_of(value)
        layout = Layout(data.shape, data.strides, data.dtype, low, high)
        found = Stored(self.trace, self.plan.keep(data), layout)
        found.constant = value
        return found

    def _bound(self, outline: Any, inputs: list[Lazy]) -> Any:
        """An outline of primitives, with lazy arrays in the places of its inputs."""
        if isinstance(outline, Input):
            return inputs[outline.number]
        if isinstance(outline, Operated | Fork):
            return type(outline)(*[self._bound(each, inputs) for each in outline])
        return outline

    def array(self, value: Any) -> Lazy:
        value = self.inputs[value.number] if isinstance(value, Input) else value
        if not isinstance(value, Lazy):
            raise Unsupported
        return value

    # Functions

    def call(self, f: Any, a: Lazy | None, w: Lazy) -> Lazy:
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise Unsupported
        match f:
            case Primitive():
                return self._primitive(f, a, w)
            case Written(braces, names):
                own = {"⍵": w, "⍺": a, "∇": Role.FUNCTION}
                outer = (
                    dict(names)
                    if isinstance(names, tuple)
                    else ChainMap(dict.fromkeys(SPECIALS), names)
                )
                scope = ChainMap(own, outer)
                body = lines_of(
                    dfn_body(braces), lambda name: traced_role(scope.get(name)), a is not None
                )
                return self._lines(body or [], scope)
            case Fork(left, middle, right):
                found = self.call(right, a, w)
                if left is not None:
                    a = (
                        self.array(left)
                        if traced_role(left) is Role.ARRAY
                        else self.call(left, a, w)
                    )
                return self.call(middle, None if left is None else a, found)
            case Operated(glyph, left, right) if traced_role(left) is Role.FUNCTION:
                return self.operated(glyph, left, right, a, w)
            case Operated("∘", left, right) if a is None:
                return self.call(right, self.array(left), w)
        raise Unsupported

    def _primitive(self, f: Primitive, a: Lazy | None, w: Lazy) -> Lazy:
        trace, form, rank = self.trace, f.forms.get(1 if a is None else 2), len(w.shape)
        if form and _is_known(form, a, w):
            return self.array(self.constant(f.call(a.constant if a else None, w.constant)))
        if form and form.rules:
            return trace.primitive(form, *([w] if a is None else [a, w]))
        if f.name not in "⊢⊣":
            fixed(a, w)
        axis = rank - 1 if f.name == "⌽" else 0
        match f.name, a:
            case ("⊢", _) | ("⊣", None):
                return w
            case "⊣", Lazy():
                return a
            case ",", None:
                return views.ravel(trace, w)
            case ",", Lazy():
                return views.joined(trace, [a, w])
            case "≢", None:
                return trace.scalar(w.shape[0] if rank else 1)
            case "⍴", None if rank:
                return self.array(self.constant(vector(w.shape)))
            case "⍳", None if type(w.constant) is int and w.constant > 0:
                reserve((w.constant,))
                return trace.counting(w.constant, trace.origin)
            case "⍳", None:
                return trace.counting_to(w)
            case "⍳", Lazy(shape=(length,)) if _is_searched(a, w):
                return self._place_of(a, length, w)
            case "∊", Lazy() if _is_searched(w, a):
                equal = trace.primitive(FUNCTIONS["="].forms[2], a, w)
                return self.reduce(FUNCTIONS["∨"], equal, 0)
            case "⍉", None:
                return views.transpose(trace, w)
            case "⊃", None if settings().ml < 2:
                return views.part(trace, w, [0] * rank)
            case "⌽" | "⊖", None if rank:
                return views.reverse(trace, w, axis)
            case "⌽" | "⊖", Lazy(constant=int(amount)) if rank:
                return views.rotate(trace, amount, w, axis)
            case "↓" | "↑", Lazy() if rank:
                counts = zip(_counts(a, rank), w.shape)
                return views.part(trace, w, [_kept(f.name, count, n) for count, n in counts])
        raise Unsupported

    def _place_of(self, a: Lazy, length: int, w: Lazy) -> Lazy:
        trace = self.trace
        equal = trace.primitive(FUNCTIONS["="].forms[2], a, w)
        places = trace.counting(length, trace.origin), trace.scalar(length + trace.origin)
        return self.reduce(FUNCTIONS["⌊"], trace.itemwise(either, equal, *places), 0)

    # Dfns

    def _lines(self, lines: list[Line], names: ChainMap[str, Any]) -> Lazy:
        for number, line in enumerate(lines):
            if line.expression is None or (line.gives and line.shy):
                break
            if line.condition is not None:
                return self._guarded(line, lines[number + 1 :], names)
            found = self.evaluate(line.expression, names)
            if line.gives:
                return self.array(found)
        raise Unsupported

    def _guarded(self, guard: Line, rest: list[Line], names: ChainMap[str, Any]) -> Lazy:
        assert guard.condition is not None
        trace, before = self.trace, self.trace.matters
        test = self.array(self.evaluate(guard.condition, names))
        if test.shape:
            raise Unsupported
        holds, reached, own, sides = (
            trace.itemwise(boolean, test),
            before or trace.scalar(True),
            names.maps[0],
            [],
        )
        for wanted, lines in (True, [guard._replace(condition=None)]), (False, rest):
            trace.matters, kept = before, dict(own)
            trace.matters = Lazy(trace, (), _path(reached, holds, wanted))
            sides.append(self._lines(lines, names))
            own.clear()
            own.update(kept)
        trace.matters = before
        if sides[0].shape != sides[1].shape:
            raise Unsupported
        return trace.itemwise(either, holds, *sides)

    def evaluate(self, op: ir.Op | None, names: ChainMap[str, Any]) -> Any:
        def each(*parts: ir.Op | None) -> list[Any]:
            return [self.evaluate(part, names) for part in parts[::-1]][::-1]

        match op:
            case None:
                return None
            case ir.Const(value):
                return self.constant(value)
            case ir.Load(name) if names.get(name) is not None:
                return self.array(names[name]) if op.role is Role.ARRAY else names[name]
            case ir.Closure(braces) if braces.role is Role.FUNCTION:
                return Written(braces, names)
            case ir.Call(left, function, right):
                a, f, w = each(left, function, right)
                return self.call(f, a and self.array(a), self.array(w))
            case ir.Strand(items):
                parts = [self.array(part) for part in each(*items)]
                return views.joined(self.trace, [self.shaped(part, ()) for part in parts])
            case ir.Index(array, indices):
                w, *given = each(array, *indices)
                fixed(self.array(w))
                return views.index(self.trace, self.array(w), [i and self.array(i) for i in given])
            case ir.Derive(ir.Op() as left, operator, right):
                f, derives, g = each(left, operator, right)
                if isinstance(derives, PrimitiveOperator):
                    return Operated(derives.name, f, g)
            case ir.Train(left, middle, right):
                return Fork(*each(left, middle, right))
            case ir.Assign(target, value):
                self._assign(target, found := self.evaluate(value, names), names)
                return found
        raise Unsupported

    def _assign(self, target: ir.Op, value: Any, names: _Names) -> None:
        if isinstance(target, ir.Load) and traced_role(
            names.get(target.name, value) or value
        ) is traced_role(value):
            names[target.name] = value
        elif isinstance(target, ir.Strand) and self.array(value).shape == (len(target.items),):
            for place, each in enumerate(target.items):
                self._assign(each, views.part(self.trace, value, [place]), names)
        else:
            raise Unsupported


def _is_known(form: Form, a: Lazy | None, w: Lazy) -> bool:
    """Whether a call is of constants, and is sure to have a small result."""
    if any(each.constant is None or each.size > _MOST_FOLDED for each in (a or w, w)):
        return False
    if form.glyph in "⍳⍴" and (a is None) == (form.glyph == "⍳"):
        lengths = integers_of((a or w).constant)
        return lengths is not None and math.prod(lengths.values) <= _MOST_FOLDED
    return form.flat is not None and form.pure


def _is_searched(among: Lazy, sought: Lazy) -> bool:
    """Whether to look at every item of a vector. A table is better for a long one that is fixed."""
    return not sought.shape and len(among.shape) == 1 and (bool(among.arguments) or among.size < 32)


def _path(reached: Lazy, holds: Lazy, wanted: bool) -> Callable[[Kernel, Place], Number]:
    def item(kernel: Kernel, _: Place) -> Number:
        taken = holds.at(kernel) if wanted else kernel.negated(holds.at(kernel))
        return kernel.bitwise("and", reached.at(kernel), taken)

    return item


def _counts(a: Lazy, rank: int) -> tuple[int, ...]:
    found = integers_of(a.constant)
    if found is None or len(found.shape) > 1 or len(found.values) > rank:
        raise Unsupported
    return found.values


def _kept(glyph: str, count: int, length: int) -> range:
    if glyph == "↑":
        return range(count) if count >= 0 else range(length + count, length)
    return range(count, length) if count >= 0 else range(length + count)
