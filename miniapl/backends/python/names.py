"""Writing Python for what finds its names as it runs: `space.(phrase)`, ⍎, ⎕NC and their kin."""

from __future__ import annotations

from miniapl.backends import seen
from miniapl.backends.python import attempts, dotted
from miniapl.backends.python.atoms import Atom
from miniapl.backends.python.expressions import Expressions
from miniapl.compiler import ir
from miniapl.runtime.registry import FUNCTIONS, OPERATORS, Primitive
from miniapl.values.arrays import Array, to_str
from miniapl.values.functions import Role

_Called = tuple[Atom, Atom | None]
_ASKING = ("⎕NC", "⎕NL", "⎕NS", "⎕EX", "⎕VGET", "⎕VSET")  # which need names, but no frame


class Names(Expressions):
    def within_space(self, op: ir.Within) -> Atom:
        phrase, space = dotted.phrase_of(op), self.each(op, [op.space])[0]
        if phrase is None or not self.is_namespace(space):
            raise self.leave()
        if not phrase.arguments <= self._arguments().keys():
            raise self.leave()
        if (names := dotted.names_of(op)) and not self.suspect:
            return self._members(op, space, names)
        given = self._dictionary(phrase.arguments)
        self.drop_lists()
        if phrase.assigns:
            self.release()
            self.forget()
        code = f"{self.constant(phrase.run).code}({space.code}, {space.code}.cells, {given})"
        found = self.assign(code, self.seen(op))
        self.after_indexing()
        return found

    def _members(self, op: ir.Within, space: Atom, names: list[str]) -> Atom:
        """`space.(a b)`."""
        found = []
        for name in names:
            self.drop_lists(name, shared=True)
            place = f"{space.code}.cells[{self.constant(name).code}].value"
            found.append(self.read_array(place, seen.items_of(self.seen(op))))
        return Atom("", self.seen(op), items=tuple(found))

    def _arguments(self) -> dict[str, Atom]:
        found = {name: self.path.names.get(name) for name in "⍺⍵"}
        return {name: atom for name, atom in found.items() if atom and atom.role is Role.ARRAY}

    def _dictionary(self, wanted: frozenset[str] = frozenset("⍺⍵")) -> str:
        pairs = [(name, atom) for name, atom in self._arguments().items() if name in wanted]
        return f"{{{', '.join([f'{self.constant(n).code}: {self.made(e)}' for n, e in pairs])}}}"

    def by_name(self, op: ir.Call | ir.Execute) -> _Called | None:
        if isinstance(op, ir.Execute):
            return self._execute(op, self.each(op, [op.text])[0], None)
        if found := self._name_class(op) or self._each_executed(op):
            return found, None
        if isinstance(op.function, ir.Within):
            return self._after_dot(op, op.function)
        if not isinstance(op.function, ir.Scoped):
            return None
        primitive = op.function.primitive
        w, a = self.each(op, [op.right, op.left])
        if a and primitive.name in ("⍎", "⎕VGET", "⎕VSET") and self.is_namespace(a):
            if primitive.name == "⍎":
                return self._execute(op, w, a)
            if primitive.name == "⎕VGET" and seen.only(w.kinds, attempts.TEXT):
                self.drop_lists()
                found = self.assign(f"named({a.code}, {self.made(w)})", self.seen(op))
                self.guard(f"{found.code} is None")
                return found, None
            return self._ask(op, primitive, "space.names", None, a, w)
        if self.in_dfn or primitive.name not in _ASKING:
            raise self.leave()
        scope = "outer" if self.looping else "scope_for(space, (), True)"
        return self._ask(op, primitive, scope, None, a, w)

    def _after_dot(self, op: ir.Call, within: ir.Within) -> _Called:
        """`space.⎕NC name`, `space.{…}⍵` and the like."""
        w, function = self.operand(op.right), dotted.function_of(within)
        space = self.each(within, [within.space])[0]
        if function is None or not self.is_namespace(space):
            raise self.leave()
        a = self.each(op, [op.left])[0]
        match function:
            case ir.Scoped(Primitive(name="⍎")) if a is None:
                return self._execute(op, w, space)
            case ir.Scoped(primitive) if primitive.name in _ASKING:
                if primitive.name == "⎕NC" and a is None and seen.only(w.kinds, attempts.TEXT):
                    code = f"class_in({space.code}, {self.made(w)})"
                    return self.assign(code, self.seen(op)), None
                scope = f"visiting({space.code}, {self._dictionary()})"
                return self._ask(op, primitive, scope, space, a, w)
            case ir.Closure(braces):
                code = f"close({self.constant(braces).code}, {space.code}.members)"
            case ir.Const(value):
                code = self.constant(value).code
            case _:
                raise self.leave()
        return self.apply(op, self.assign(code, seen.SCALAR), space, a, w)

    def _ask(
        self, op: ir.Call, asked: Primitive, scope: str, space: Atom | None, a: Atom | None, w: Atom
    ) -> _Called:
        function = self.assign(f"{self.constant(asked.given).code}(scope={scope})", seen.SCALAR)
        return self.apply(op, function, space, a, w)

    def _execute(self, op: ir.Op, text: Atom, space: Atom | None) -> _Called:
        """Text that is only numbers, or only arrays and pure primitives. Any other leaves."""
        if op.role is not Role.ARRAY:
            raise self.leave()
        if space is not None:
            where = f"{space.code}.members, ()"
        elif self.in_dfn:
            where = f"outer, {self.constant(self.body.locals).code}"
        else:  # a tradfn sees the locals of the dfns that call it
            where = "outer, ()" if self.looping else "outer, state.dfn_locals"
        code, given = self.made(text), self._dictionary()
        self.release()
        first = f"named({space.code}, {code})" if space else f"numerals({code})"
        found = self.assign(first, self.seen(op))
        self.line(f"if {found.code} is None: {found.code} = executed({code}, {where}, {given})")
        self.line("else: state.shy = False")
        self.forget()
        return found, self.constant(FUNCTIONS["⍎"])

    def _each_executed(self, op: ir.Call) -> Atom | None:
        """`⍎¨texts`, which leaves unless each is only numbers."""
        match op:
            case ir.Call(None, ir.Derive(ir.Scoped(Primitive(name="⍎")), ir.Const(used)), texts):
                if used is OPERATORS["¨"]:
                    given = self.made(self.each(op, [texts])[0])
                    return self.assign(f"each_numerals({given})", self.seen(op))
        return None

    def _name_class(self, op: ir.Call) -> Atom | None:
        """`⎕NC'⍺'`, or the same for an argument of a tradfn, which asks only about the valence."""
        match op:
            case ir.Call(None, ir.Scoped(Primitive(name="⎕NC")), ir.Const(str() | Array() as text)):
                if isinstance(text, Array) and (text.kind != "u" or len(text.shape) != 1):
                    return None
                name = text if isinstance(text, str) else to_str(text)
            case _:
                return None
        if self.in_dfn and name == "⍺":
            given = self.path.names.get(name)
            value = "None" if given is None else self.made(given)
        elif not self.in_dfn and name in self.body.locals and name not in self.body.labels:
            value = f"{self.cell(name)}.value"
        else:
            return None
        self.guard(f"isinstance({value}, (Namespace, Function, Operator))")
        return self.assign(f"0 if ({value},)[0] is None else 2", seen.INT)
