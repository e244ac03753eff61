"""The value of each operation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import fallbacks, lookups
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen import visiting
from miniapl.backends.native.scalar.codegen.holding import Held
from miniapl.backends.native.scalar.codegen.trees import Trees, plain
from miniapl.backends.native.scalar.functions import (
    Builtin,
    Constant,
    Direct,
    Fork,
    Variable,
    derive,
    in_python,
)
from miniapl.backends.native.scalar.library import calling, crossing, memory, selection, text
from miniapl.compiler import ir
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.registry import Primitive
from miniapl.values.arrays import items, shape_of
from miniapl.values.functions import Role


class Expressions(Trees):
    temps: dict[int, Held]

    def assign(self, op: ir.Assign) -> Held:
        raise NotImplementedError

    def update(self, op: ir.Update) -> Held:
        raise NotImplementedError

    def value(self, op: ir.Op) -> Held:
        found = self.present(self.outcome(op))
        found.may_be_shy, found.likely = False, self.likely_type(plain(op))
        return found

    def maybe(self, op: ir.Op | None) -> Held | None:
        return None if op is None else self.value(op)

    def values(self, ops: Sequence[ir.Op | None]) -> list[Held | None]:
        """Evaluated from right to left."""
        return [self.maybe(op) for op in ops[::-1]][::-1]

    def outcome(self, op: ir.Op) -> Held:
        match op := plain(op):
            case _ if op.role is not Role.ARRAY:
                raise Unsupported("a function stands where an array is needed")
            case ir.Const(value):
                return self.operand(self.program.fixed(value))
            case ir.Load("#"):
                return self.space_word(self.static_space(op))
            case ir.Load(name):
                self.unread[name] -= 1
                found = self.look_up(name)[0]
                if not isinstance(found, (Constant, Variable)):
                    raise Unsupported(f"{name} is both a function and an array")
                return self.operand(found)
            case ir.Temp(number):
                return self.share(self.temps[number])
            case ir.Let(number, value, body):
                held = self.value(value)
                self.temps[number] = self.lend_again(held)
                found = self.keep(self.value(body))
                self.dispose(held)
                return found
            case ir.Call():
                return self._call(op)
            case ir.Niladic(ir.Const(Primitive(name="⎕EN"))):
                return Held(self.load(self.run_field("last_error")), simple=True)
            case ir.Niladic(function):
                return self.invoke(self.function(function), None, None)
            case ir.Strand(items):
                return self.vector([self.keep(self.value(each)) for each in items[::-1]][::-1])
            case ir.Notation(items, False, names):
                return self._notation([self.keep(self.value(each)) for each in items], names)
            case ir.Index(array, indices):
                return self._index(op, array, indices)
            case ir.Member(space, name):
                return self._member_of(self.value(space), name)
            case ir.Within(space, reading):
                holder = self.visited(self.value(space))
                phrase = visiting.inside(visiting.phrase_of(reading), holder, ("⍺", "⍵"))
                if isinstance(phrase, (ir.Assign, ir.Update)):
                    found = self.value(phrase)
                    self.store(1, self.run_field("shy"))
                    found.may_be_shy = True
                    return found
                return self.value(phrase)
            case ir.Execute(source):
                site = self.program.site("⍎", fallbacks.Execute(), text.execute)
                return self.perform(site, None, self.value(source))
            case ir.Setting(variable) if variable.name == "⎕IO":
                return Held(self.load(self.run_field("io")), simple=True)
            case ir.Setting(variable):
                raise Unsupported(f"it uses {variable.name}")
            case ir.Assign():
                return self.assign(op)
            case ir.Update():
                return self.update(op)
        raise Unsupported("it has a faulty statement, or one in array notation")

    def visited(self, space: Held) -> ir.Op:
        """An operation for one namespace, in which code is to run."""
        self.forget(space)
        self.leave_if(self.among(space.word, k.SPACE, 1 << k.TAG_SHIFT, False), "failed")
        self.program.tables.visits, self.needed = True, None
        self.temps[self.count] = Held(space.word, simple=True)
        return ir.Temp(self.count)

    def member(self, name: str) -> int:
        self.program.dotted.add(name)
        return self.program.number_of(name)

    def member_place(self, space: str, name: str, otherwise: str) -> str:
        """The address of one namespace's member, if the run already has its value."""
        self.leave_if(self.among(space, k.SPACE, 1 << k.TAG_SHIFT, False), otherwise)
        offset = k.FIELDS["members"].offset + 8 * self.member(name)
        place = self.at(self.address(space, k.SPACE), offset)
        self.leave_if(self.is_signal(self.load(place)), otherwise)
        return place

    def _member_of(self, spaces: Held, name: str) -> Held:
        def at_hand(otherwise: str) -> str:
            self.retain(word := self.load(self.member_place(spaces.word, name, otherwise)))
            return word

        def by_call() -> str:
            word = self.surely(calling.member, spaces.word, self.member(name))
            self.dispose(spaces)
            return word

        return Held(self.either(at_hand, by_call), True)

    def vector(self, items: Sequence[Held]) -> Held:
        words = [self.give(each) for each in items]
        if 0 < len(words) <= 4:
            return Held(self.surely(memory.few, len(words), *(words + words[:1] * 3)[:4]), True)
        box = self.surely(memory.make, 1, 1, len(words))
        for at, word in enumerate(words):
            self.store(word, self.item_place(box, at))
        return Held(self.surely(memory.settled, box), True)

    def _notation(self, items: list[Held], names: list[str] | None) -> Held:
        if names is None:
            return self.vector(items)
        if self.instance.space != lookups.SPACE:
            raise Unsupported("it makes a namespace inside another")
        record = self.surely(crossing.new_record, 0)
        for name, each in zip(names, items):
            self.set_member(record, name, each)
        return Held(record, simple=True)

    def set_member(self, space: str, name: str, value: Held) -> None:
        word = self.give(value)
        self.protect()
        self.program.tables.written_members.add(name)
        self.surely(calling.set_member, space, self.member(name), word)

    def _index(self, op: ir.Op, array: ir.Op, indices: list[ir.Op | None]) -> Held:
        whole, *given = self.values([array, *indices])
        assert whole is not None
        self.pos = op.pos
        found = self.indexed(whole.word, given, bool(self.likely_type(op)))
        self.dispose(whole, *given)
        return found

    def indexed(self, array: str, indices: list[Held | None], inline: bool) -> Held:
        given = tuple([each is not None for each in indices])
        words = [each.word if each else str(k.ABSENT) for each in indices]
        routine = selection.gather if given == (True,) else None
        site = self.program.site(given, fallbacks.Index(given), routine)
        if len(given) != 2 and given != (True,):
            parts = [self.share(each) if each else Held(0, simple=True) for each in indices]
            return self.perform(site, Held(array), self.vector(parts))

        def by_call() -> str:
            function = selection.index_matrix if given[1:] else selection.index_vector
            return self.surely(function, site.address, array, *words)

        def one_item(otherwise: str) -> str:
            return self.load(self.flat_item(array, words, otherwise))

        return Held(self.either(one_item, by_call) if inline and all(given) else by_call(), True)

    # Functions

    def function(self, op: ir.Op) -> Any:
        """What is known of a function, operator or operand. An array is put in a variable."""
        match op:
            case ir.Const(value):
                return self.program.fixed(value)
            case _ if op.role is Role.ARRAY:
                variable, held = self.local(op), self.value(op)
                self.write(variable, self.give(held))
                variable.likely = held.likely
                return variable
            case ir.Load(name):
                found, mark = self.look_up(name)
                if mark is not None and not (self.in_dfn and mark.owner is self.instance):
                    defined = self.load(self.place_of(mark))
                    self.leave_if(self.equal(defined, k.ABSENT), "failed")
                return found
            case ir.Closure(braces):
                is_root = self.instance.function is None
                return Direct(braces, (is_root and self.instance.outer) or self.instance)
            case ir.Derive(ir.Op() as left, operator, right):
                later = right and self.function(right)
                return derive(self.function(operator), self.function(left), later)
            case ir.Train(left, middle, right):
                tines = [each and self.function(each) for each in (right, middle, left)]
                return Fork(*tines[::-1])
            case ir.Axis(function, ir.Const(axis)) if pure := in_python(self.function(function)):
                return Builtin(pure.with_axis(axis))
            case ir.Member(space, name):
                lookup, holder = self.static_space(space), self.value(space)
                other = self.emit(f"icmp ne i64 {holder.word}, {self.space_word(lookup).word}")
                self.leave_if(other, "failed")
                self.dispose(holder)
                return self.program.look_up(self.program.outside_of(lookup), name)
            case ir.Scoped(Primitive(name="⍎") as primitive):
                return Builtin(primitive)
            case ir.Scoped(primitive):
                raise Unsupported(f"it uses {primitive.name}")
        raise Unsupported("it has a function that is not known before it runs")

    def static_space(self, op: ir.Op) -> int:
        """The lookup of the namespace that an operation gives as things stand."""
        program, found = self.program, None
        if isinstance(op, ir.Load) and op.name == "#":
            return program.lookups.follow(lookups.root_of, lookups.SPACE)
        if isinstance(op, ir.Load):
            found = self.look_up(op.name)[0]
        elif isinstance(op, ir.Member) and op.name[0] != "#":
            found = program.look_up(program.outside_of(self.static_space(op.space)), op.name)
        source = (
            program.tables.sources.get(found.slot or 0) if isinstance(found, Variable) else None
        )
        if not isinstance(source, int) or not isinstance(program.lookups[source], Namespace):
            raise Unsupported("it calls a function in a namespace that is not known before it runs")
        return program.lookups.follow(lookups.itself, source)

    def _class_of_local(self, name: Any) -> Held:
        """`⎕NC'a'`, as a tradfn asks of an optional argument."""
        letters = items(name) if len(shape_of(name)) < 2 else []
        name = "".join(letters) if all(type(each) is str for each in letters) else ""  # type: ignore[arg-type]
        header = getattr(self.instance.function, "header", None)
        if header is None or name not in header.left or name in self.instance.functions:
            raise Unsupported("it uses ⎕NC")
        absent = self.equal(self.load(self.place_of(self.local(name))), k.ABSENT)
        return Held(self.emit(f"select i1 {absent}, i64 0, i64 2"), simple=True)

    def space_word(self, lookup: int) -> Held:
        record = self.emit(
            f"ptrtoint ptr {self.at('%run', 8 * self.program.record(lookup))} to i64"
        )
        return Held(self.emit(f"add i64 {record}, {k.SPACE}"), simple=True)

    def parts(self, op: ir.Call) -> tuple[Any, Held | None, Held]:
        w, function = self.value(op.right), self.function(op.function)
        a = self.maybe(op.left)
        self.pos = op.pos
        return function, a, w

    def _call(self, op: ir.Call) -> Held:
        if self.is_inline(op):
            return Held(self.tree(op), True)
        right = plain(op.right)
        match op.left, op.function, right:
            case None, ir.Derive(ir.Op() as new, at, ir.Op(role=Role.ARRAY) as where), _ if (
                isinstance(at, ir.Const) and getattr(at.value, "name", "") == "@"
            ):
                w, places = self.value(right), self.value(where)
                made = self.value(new) if new.role is Role.ARRAY else self.function(new)
                self.pos = op.pos
                return self.at_(made, places, w)
            case None, ir.Scoped(Primitive(name="⎕NC")), ir.Const(name) if not self.in_dfn:
                return self._class_of_local(name)
            case None, first, ir.Call(None, reverse, whole) if (
                glyph_of(first) + glyph_of(reverse) == "⊃⌽" and self.program.settings.ml == 1
            ):
                site = self.program.site("⊃⌽", fallbacks.Last(), selection.last)
                return self.perform(site, None, self.value(whole))
            case ir.Op() as place, pick, _ if glyph_of(pick) == "⊃" and self.likely_type(op):
                if self.likely_type(plain(place)) in ("i", "w") and self.program.settings.ml < 2:
                    return self._picked(*self.parts(op))
        return self.invoke(*self.parts(op))

    def _picked(self, pick: Builtin, place: Any, array: Held) -> Held:
        def one_item(otherwise: str) -> str:
            return self.load(self.flat_item(array.word, [place.word], otherwise))

        def by_call() -> str:
            return self.invoke(pick, self.share(place), self.share(array)).word

        found = Held(self.either(one_item, by_call), True)
        self.dispose(place, array)
        return found
