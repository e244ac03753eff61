"""Writing Python for the operations of an expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from miniapl.backends import seen
from miniapl.backends.profiles import MANY
from miniapl.backends.python import attempts, listwise, vectors
from miniapl.backends.python.atoms import FACTS, Atom, type_for
from miniapl.backends.python.primitives import Primitives
from miniapl.compiler import ir
from miniapl.compiler.passes import improve
from miniapl.compiler.passes.inline import inlined, is_inlinable
from miniapl.compiler.passes.rewriting import glyph_of, spelled
from miniapl.runtime.registry import OPERATORS, PrimitiveOperator
from miniapl.syntax.tree import walk
from miniapl.values.arrays import NO_RESULT
from miniapl.values.functions import Role

Calling = ir.Call | ir.Niladic | ir.Execute
_LARGE = seen.LONG | seen.MATRIX | seen.OTHER


class Expressions(Primitives):
    """`value` writes an operation, and gives the atom that then has its value."""

    looping = False
    closures: dict[str, str]  # the variable for each inner dfn, by its constant

    def assignment(self, op: ir.Assign | ir.Update) -> Atom:
        raise NotImplementedError

    def consuming(self, op: ir.Call) -> Atom | None:
        """A call that can change its argument in place, if this is one."""
        raise NotImplementedError

    def within_space(self, op: ir.Within) -> Atom:
        raise NotImplementedError

    def by_name(self, op: ir.Call | ir.Execute) -> tuple[Atom, Atom | None] | None:
        """As `call`, if this is one that takes names as text, or follows a dot."""
        raise NotImplementedError

    def seen(self, op: ir.Op) -> int:
        """What has not run yet is taken for a small integer. If it is not, it will then be seen."""
        found = self.profile.kinds.get((self.at, op.span), 0) & ~seen.MISSING
        if not found and isinstance(op, ir.Load):
            found = self._seen_elsewhere(op.name)
        return found or (seen.INT if len(op.span) == 2 else seen.ANYTHING)

    def _seen_elsewhere(self, name: str) -> int:
        """A recursion can get hot before it has once reached the left of its statement."""
        found = 0
        for at, resolved in self.profile.resolved.items():
            for op in walk(resolved.expression) if resolved else ():
                if isinstance(op, ir.Load) and op.name == name:
                    found |= self.profile.kinds.get((at, op.span), 0)
        return found

    def operand(self, op: ir.Op, once: bool = False) -> Atom:
        return self.push(op, self.value(op, once))

    def each(self, whole: ir.Op, parts: Sequence[ir.Op | None], once: bool = False) -> list[Any]:
        """Write an operation's parts, in the order given. A missing one is None."""
        atoms = [None if part is None else self.operand(part, once) for part in parts]
        self.ready(whole)
        return atoms

    def ready(self, op: ir.Op) -> None:
        if op.neighbour is not None:
            with self.operands():
                self.function(op.neighbour)
        self.pos = op.pos

    def value(self, op: ir.Op, once: bool = False) -> Atom:
        """A value that is used only `once` may be left as a bare list."""
        with self.operands():
            atom = self._value(op)
        atom = atom if once else self.boxed(atom)
        if atom.kinds & _LARGE and isinstance(op, (ir.Call, ir.Index)):
            self.release(atom)
        return atom._replace(role=op.role)

    def _value(self, op: ir.Op) -> Atom:
        self.pos = op.pos
        match op:
            case ir.Const(value):
                return self.constant(value)
            case ir.Temp(number):
                return self.temps[number]
            case ir.Load():
                return self.load(op)
            case ir.Member():
                return self._member(op)
            case ir.Within():
                return self.within_space(op)
            case ir.Call() | ir.Niladic() | ir.Execute() if op.role is Role.ARRAY:
                return self._each_of_few(op) or self.needed(op, *self.call(op))
            case ir.Assign() | ir.Update():
                return self.assignment(op)
            case ir.Index(ir.Member() as named, indices) if self._may_be_property(op, named):
                *subscripts, space = self.each(op, [*indices[::-1], named.space])
                place = f"{self.made(space)}, {self.constant(named.name).code}"
                listed = self.listed(subscripts[::-1])
                self.forget()
                found = self.assign(f"indexed_member({place}, {listed})", self.seen(op))
                whole = f"index(array_member({place}), {listed})"
                self.line(f"if {found.code} is None: {found.code} = {whole}")
                return found
            case ir.Index(array, indices):
                subscripts = [each and self.operand(each, once=True) for each in indices[::-1]]
                if item := self._kept_item(op, subscripts[::-1]):
                    return item
                found = self._index(op, self.each(op, [array], once=True)[0], subscripts[::-1])
                self.after_indexing()
                return found
            case ir.Strand(parts):
                atoms = tuple(self.each(op, parts[::-1])[::-1])
                if len(atoms) <= vectors.MOST_UNMADE:
                    return Atom("", self.seen(op), items=atoms)
                return self.assign(f"few({self.listed(atoms)})", self.seen(op))
            case ir.Let(number, value, body):
                self.temps[number] = self.each(op, [value])[0]
                found = self.value(body)
                return (
                    found if found.kinds != seen.ANYTHING else found._replace(kinds=self.seen(op))
                )
            case ir.Shortcut():
                return self._shortcut(op)
            case ir.Closure(braces):
                return self._closure(self.constant(braces).code)
            case ir.Setting(variable) if len(variable.name) > 1:
                return self.assign(f"{self.constant(variable.get).code}()", self.seen(op))
            case ir.Notation([], _, []):
                return self.assign("state.space.child()", seen.SPACE, FACTS["s"])
            case ir.Notation(parts, mixed, names):
                given = f"{self.listed(self.each(op, parts))}, {mixed}, {self.constant(names).code}"
                return self.assign(f"notation({given})", self.seen(op))
            case ir.Derive(ir.Op() as left, ir.Const(PrimitiveOperator() as operator), right):
                given = self.listed([self.constant(operator), *self.each(op, [right, left])[::-1]])
                make = self.constant(operator.derived).code
                return self.assign(f"{make}({given[1:-1]})", seen.SCALAR)
            case ir.Derive(left, middle, right) | ir.Train(left, middle, right):
                make = "derived" if isinstance(op, ir.Derive) else "make_train"
                given = self.listed(self.each(op, [right, middle, left])[::-1])
                return self.assign(f"{make}({given[1:-1]})", seen.SCALAR)
            case ir.Axis(function, axis):
                along, applied = self.each(op, [axis, function])
                return self.assign(f"{applied.code}.with_axis({self.made(along)})", seen.SCALAR)
        raise self.leave()

    def listed(self, atoms: Sequence[Atom | None]) -> str:
        return f"[{', '.join(['None' if each is None else self.made(each) for each in atoms])}]"

    def _closure(self, braces: str) -> Atom:
        name = self.closures.setdefault(braces, f"d{len(self.closures)}")
        if scope := self.closing_scope():
            self.line(f"if {name} is None: {name} = close({braces}, {scope})")
        return Atom(name)

    def closing_scope(self) -> str:
        """Code for the names that an inner dfn sees, if those differ from call to call."""
        if self.looping:
            return "outer"
        if self.in_dfn:
            return "scope" if self.body.captured else ""
        return "scope_for(space, (), True)" if self.body.opens else ""

    # Names

    def load(self, op: ir.Load) -> Atom:
        name, kinds = op.name, self.seen(op)
        if name[0] == "#":
            return self.assign(f"landmark({self.constant(name).code}, space)", kinds)
        atom = self.path.names.get(name) or self.cached(name)
        if atom is None:
            if self.in_dfn and name[0] in "⍺⍵∇":
                raise self.leave()
            if op.role is Role.ARRAY:
                self.drop_lists(name, shared=True)
            return self.read(op, f"{self.cell(name)}.value", name)
        if atom.role is not op.role:
            raise self.leave()
        if op.role is not Role.ARRAY:
            return self._specialised(op, atom)
        return atom if atom.is_constant or not atom.code else atom._replace(kinds=kinds)

    def read(self, op: ir.Op, place: str, name: str = "") -> Atom:
        """Read a cell, and guard its role. A guard on its type does that as well."""
        if op.role is not Role.ARRAY:
            atom = self._specialised(op, self.assign(place, seen.SCALAR)._replace(role=op.role))
            if op.role is Role.FUNCTION and not atom.is_constant:
                self.guard(f"not {atom.code}.ordinary")
            elif not atom.is_constant:
                self.guard(f"{atom.code}.role is not {self.constant(op.role).code}")
        else:
            atom = self.read_array(place, self.seen(op))
        if name:
            self.path.cached[name] = atom
            if self.path.written is not None and name not in self.path.written and self.fact(atom):
                self.early.cached.setdefault(name, atom)
        return atom

    def read_array(self, place: str, kinds: int) -> Atom:
        if self.type_of(atom := self.assign(place, kinds)) and not self.doubted:
            self.typed(atom)
        else:
            self.guard(f"type({atom.code}) in NOT_ARRAYS")
        return atom

    def _specialised(self, op: ir.Op, atom: Atom) -> Atom:
        """A function as a constant, if it has always been the same few primitives."""
        function = self.profile.functions.get((self.at, op.span), MANY)
        if function is MANY or atom.is_constant or self.doubted or isinstance(op, ir.Member):
            return atom
        self.guard(f"{atom.code} is not {self.constant(function).code}")
        return self.constant(function)

    def is_namespace(self, atom: Atom) -> bool:
        if self.type_of(atom) != "s" or self.doubted:
            return False
        return bool(self.typed(atom))

    def _may_be_property(self, op: ir.Op, named: ir.Member) -> bool:
        """Unless a guard will find it in a plain namespace, where no name is a property."""
        self.pos = named.pos
        doubted, self.pos = self.doubted, op.pos
        return doubted or self.seen(named.space) != seen.SPACE

    def _member(self, op: ir.Member) -> Atom:
        space, name = self.each(op, [op.space])[0], self.constant(op.name).code
        if op.role is Role.ARRAY and op.name[0] != "#" and self.is_namespace(space):
            self.drop_lists(op.name, shared=True)
            return self.read(op, f"{space.code}.cells[{name}].value")
        self.forget()  # it may be a property
        found = self.assign(f"member({self.made(space)}, {name})", self.seen(op))
        self.push(op, found)
        self.guard(f"role_of({found.code}) is not {self.constant(op.role).code}")
        return found

    def function(self, op: ir.Op) -> tuple[Atom, Atom | None]:
        """A function to call, and the namespace to call it in if that is another."""
        if isinstance(op, ir.Member) and self.seen(op.space) == seen.SPACE:
            space, self.pos = self.operand(op.space), op.pos
            if self.is_namespace(space):
                return self._member_function(op, space), space
            self.done = self.done[:-1]
            return self.push(
                op, self.assign(f"member({self.made(space)}, {self.constant(op.name).code})")
            ), None
        return self.operand(op), None

    def _member_function(self, op: ir.Member, space: Atom) -> Atom:
        key = f"{space.code}.{op.name}"
        if (known := self.path.cached.get(key)) is not None and known.role is op.role:
            return known
        return self.read(op, f"{space.code}.cells[{self.constant(op.name).code}].value", key)

    # Calls

    def call(self, op: Calling) -> tuple[Atom, Atom | None]:
        """Gives the result; and the function too, if that may have given none, or a shy one."""
        if isinstance(op, ir.Niladic):
            function, space = self.function(op.function)
            self.ready(op)
            return self.invoke(op, function, space, "niladic()"), function
        if (called := self.by_name(op)) is not None:
            return called
        assert isinstance(op, ir.Call)
        if found := self._last(op) or self._phrase(op) or self.consuming(op):
            return found, None
        return self.apply(op, *self.arguments(op))

    def arguments(self, op: ir.Call) -> tuple[Atom, Atom | None, Atom | None, Atom]:
        w = self.operand(op.right, once=True)
        function, space = self.function(op.function)
        return function, space, self.each(op, [op.left], once=True)[0], w

    def apply(
        self, op: ir.Call, function: Atom, space: Atom | None, a: Atom | None, w: Atom
    ) -> tuple[Atom, Atom | None]:
        if is_inlinable(function.value):
            if not isinstance(op.function, ir.Const) and (found := self._named(op, function, a, w)):
                return found, None
            return self.primitive(function.value, a, w, self.seen(op)), None
        given = ", ".join([self.made(each) for each in (a, w) if each is not None])
        if function.code == "self" and self.profile.valence == 1 + (a is not None):
            return self.invoke(op, function, None, f"run({given})"), function
        return self.invoke(op, function, space, f"{'dyad' if a else 'monad'}({given})"), function

    def _named(self, op: ir.Call, function: Atom, a: Atom | None, w: Atom) -> Atom | None:
        """A train or the like that has a name, written out in the place of its call."""
        body = inlined(op, function.value)
        for atom in [w] if a is None else [w, a]:
            if not isinstance(body, ir.Let):
                return None
            self.temps[body.number], body = self.boxed(atom), body.body
        found = self.value(improve(body))
        return found._replace(kinds=self.seen(op)) if found.kinds == seen.ANYTHING else found

    def invoke(
        self, op: ir.Op, function: Atom, space: Atom | None, call: str, finished: bool = False
    ) -> Atom:
        """Call a function that may do anything."""
        self.release()
        name = self.variable()
        code = f"{name} = {call if call.startswith('run(') else f'{function.code}.{call}'}"
        if space is not None:
            code = f"state.space = {space.code}; {code}; state.space = space"
        self.line(code, call=(op, function, space), finished=finished)
        self.forget()
        return self.holding(name, self.seen(op))

    def needed(self, op: ir.Op, atom: Atom, function: Atom | None) -> Atom:
        """Check that a call gave a result, and that nobody has changed this frame meanwhile."""
        if function is not None:
            self.push(op, atom)
            self.guard(f"{atom.code} is NO_RESULT or disturbed")
        return atom

    def _each_of_few(self, op: ir.Op) -> Atom | None:
        """`f¨vector` as a call for each item, if there have always been the same few."""
        match op:
            case ir.Call(None, ir.Derive(ir.Load() | ir.Closure() as f, ir.Const(used)), vector):
                count = seen.length_of(self.seen(vector)) if used is OPERATORS["¨"] else 0
            case _:
                return None
        is_primitive = self.profile.functions.get((self.at, f.span), MANY) is not MANY
        if not count or is_primitive or f.role is not Role.FUNCTION or self.suspect:
            return None
        whole = self.made(self.operand(vector))
        function = self.each(op, [f])[0]
        found = [self.holding(self.variable(), seen.items_of(self.seen(op))) for _ in range(count)]
        codes = [each.code for each in found]
        self.release(*found)
        self.line(f"{', '.join(codes)}, = {whole}.listed or listing({whole})")
        self.line("; ".join([f"{code} = {function.code}.monad({code})" for code in codes]))
        self.forget()
        lacking = " or ".join([f"{code} is NO_RESULT" for code in codes])
        with self.block(f"if {lacking}:"), self.operands():
            self.push(op, self.constant(NO_RESULT))
            self.line("raise Leave")
        results = self.push(op, Atom("", self.seen(op), items=tuple(found)))
        self.guard("disturbed")
        return results

    def _kept_item(self, op: ir.Index, indices: list[Any]) -> Atom | None:
        """One simple item of a named array in a quiet loop, without a hold on the array."""
        array, kinds, self.pos = op.array, self.seen(op), op.pos
        if self.at not in self.quiet or self.doubted or not isinstance(array, ir.Load):
            return None
        sizes = {1: seen.VECTOR, 2: seen.ITEMS | seen.MATRIX}.get(len(indices), 0)
        if array.name[0] == "#" or not seen.only(self.seen(array), sizes & ~seen.BOXES):
            return None
        if not type_for(kinds) or not all(vectors.is_whole(self, e) for e in indices):
            return None
        self.ready(op)
        places = [self.place_of(each) for each in indices]
        found = vectors.item_in(self, self.cell(array.name), places, kinds)
        self.typed(found)
        return found

    def _index(self, op: ir.Index, array: Atom, indices: list[Atom | None]) -> Atom:
        kinds, index = self.seen(op), indices[0] if len(indices) == 1 else None
        if array.listed and index and vectors.is_whole(self, index) and not self.suspect:
            item = f"{array.listed.code}[{self.place_of(index).code}]"
            return self.assign(item, kinds, array.listed.fact)
        if index is None or not index.listed:
            array, indices = self.boxed(array), [each and self.boxed(each) for each in indices]
            if not self.doubted and (found := vectors.indexed(self, array, indices, kinds)):
                return found

        def plain() -> Atom:
            return self.assign(f"index({self.made(array)}, {self.listed(indices)})", kinds)

        case = index and listwise.case_for(self, None, "x[y]", [array, index], kinds)
        return self.by_case(case, [array, index], kinds, plain) if index and case else plain()

    def _shortcut(self, op: ir.Shortcut) -> Atom:
        """The attempt, and then the plain calls, if an input has ever been large enough."""
        kinds = [self.seen(e) for e in op.inputs if not isinstance(e, ir.Const)]
        if op.least > 1 and not any(each & _LARGE and each != seen.ANYTHING for each in kinds):
            return self.value(op.plain)
        inputs = [self.made(each) for each in self.each(op, op.inputs)]
        attempt = (
            f"attempt_if_large({self.constant(op.attempt).code}, {op.least}, {', '.join(inputs)})"
        )
        return self.or_else(self.assign(attempt, self.seen(op)), lambda: self.value(op.plain))

    def _phrase(self, op: ir.Call) -> Atom | None:
        """The same for a phrase that has a method for short text."""
        inputs: list[ir.Op] = []
        attempt = attempts.PHRASES.get(spelled(op, inputs))
        kinds = [seen.kind_of(e.value) if isinstance(e, ir.Const) else self.seen(e) for e in inputs]
        if attempt is None or not all(attempts.suits(each, attempts.TEXT) for each in kinds):
            return None
        given = self.listed(self.each(op, inputs))[1:-1]
        found = self.assign(f"{self.constant(attempt).code}({given})", self.seen(op))
        return self.or_else(found, lambda: self.apply(op, *self.arguments(op))[0])

    def _last(self, op: ir.Call) -> Atom | None:
        """`⊃⌽vector`."""
        self.pos = op.pos
        match op:
            case ir.Call(None, first, ir.Call(None, reverse, vector)) if not self.doubted:
                kinds, glyphs = self.seen(vector), glyph_of(first) + glyph_of(reverse)
                if glyphs == "⊃⌽" and seen.only(kinds, seen.VECTOR & ~seen.LENGTHS[0]):
                    whole = Atom(self.made(self.each(op, [vector])[0]))
                    self.guard_setting("settings.ml > 1")
                    return vectors.item_of(self, whole, self.constant(-1), self.seen(op))
        return None
