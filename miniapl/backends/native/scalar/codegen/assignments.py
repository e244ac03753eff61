"""Assignment, and updates in place."""

from __future__ import annotations

import functools
from typing import Any

from miniapl.backends import seen
from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import fallbacks
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen import visiting
from miniapl.backends.native.scalar.codegen.calls import form_of
from miniapl.backends.native.scalar.codegen.expressions import Expressions
from miniapl.backends.native.scalar.codegen.holding import Held
from miniapl.backends.native.scalar.codegen.trees import plain
from miniapl.backends.native.scalar.functions import Builtin, Made, Variable, in_python
from miniapl.backends.native.scalar.library import amending, calling
from miniapl.compiler import ir
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.syntax.tree import walk
from miniapl.values.arrays import items
from miniapl.values.functions import Role

_FIXED_SETTINGS = {"⎕CT": "binary_ct", "⎕DIV": "div", "⎕ML": "ml", "⎕PP": "pp", "⎕FR": "fr"}


class Assignments(Expressions):
    sets_origin = False

    def define_function(self, op: ir.Op) -> None:
        if not (isinstance(op, ir.Assign) and isinstance(op.target, ir.Load)):
            raise Unsupported("a statement gives a function")
        self.name_function(op.target.name, self.function(op.value))

    def name_function(self, name: str, function: Any) -> None:
        if (name in self.instance.variables) == self.in_dfn or name in self.instance.functions:
            raise Unsupported(f"{name} is given a function, and is not local or has another value")
        self.instance.functions[name] = function
        self.write(self.local(name), k.NOTHING, self.in_dfn)
        self.assigned |= {name} if self.in_dfn else set()

    def assign(self, op: ir.Assign) -> Held:
        if appending := self._as_update(op):
            self.dispose(self.update(appending))
            return self.value(appending.place)
        value = self.value(op.value)
        self.pos = op.pos
        return self.bind(op.target, value)

    def _as_update(self, op: ir.Assign) -> ir.Update | None:
        """`x←x,y` in a tradfn, which can then append in place."""
        match op.target, plain(op.value):
            case ir.Load(name), ir.Call(ir.Load() as left, function, right) as call if (
                left.name == name and glyph_of(function) == "," and not self.in_dfn
            ):
                made = ir.Update(left, [], function, right)
                made.pos = call.pos
                return made
        return None

    def variable_named(self, name: str) -> Variable:
        found = self.look_up(name)[0]
        if not isinstance(found, Variable):
            raise Unsupported(f"{name} is both a function and an array")
        return found

    def bind(self, target: ir.Op, value: Held) -> Held:
        """Gives the value, still to be disposed of."""
        match target:
            case ir.Load(name):
                if name in self.instance.functions:
                    raise Unsupported(f"{name} is both a function and an array")
                word, is_new = self.give(value), self.in_dfn and name not in self.assigned
                self.assigned |= {name} if self.in_dfn else set()
                self.write(variable := self.variable_named(name), word, is_new)
                self.unread[name] = max(self.unread[name], 0) + 1  # it is not to be moved again
                found = self.lend(word, variable)
                found.simple, found.constant = value.simple, value.constant
                return found
            case ir.Within(space, _, writing):
                inner, phrase = self.visited(self.value(space)), visiting.phrase_of(writing)
                if not isinstance(phrase, ir.Assign):
                    raise Unsupported("it modifies a phrase inside a namespace")
                return self.bind(visiting.inside(phrase.target, inner, ()), value)
            case ir.Strand(targets) if spaces_are_fixed(target):
                spread = self._spread(self.keep(value), len(targets))
                for at, each in enumerate(targets):
                    part = Held(self.load(self.item_place(spread, at)))
                    if value.constant is not None and len(items(value.constant)) == len(targets):
                        part.constant = items(value.constant)[at]
                    self.dispose(self.bind(each, part))
                with self.only_if(self.emit(f"icmp ne i64 {spread}, {value.word}"), seldom=True):
                    self.release(spread)
            case ir.Member(space, name):
                holder = self.value(space)
                self.set_member(holder.word, name, self.share(self.keep(value)))
                self.dispose(holder)
            case ir.Setting(variable):
                self._set(variable.name, value.constant)
            case _:
                raise Unsupported("it assigns to several names in a namespace")
        return value

    def _spread(self, value: Held, count: int) -> str:
        """A vector with an item for each of several names: the value, or else one to release."""

        def fitting(otherwise: str) -> str:
            self.unless(self.is_box(word := value.word), otherwise)
            self.unless(self.equal(self.field(word, "count"), count), otherwise)
            self.unless(self.equal(self.field(word, "rank"), 1), otherwise)
            return word

        return self.either(fitting, lambda: self.surely(calling.spread, value.word, count))

    def _set(self, name: str, value: Any) -> None:
        """Only ⎕IO can change. A dfn or a header may set the others to what they are."""
        settings = self.program.settings
        if name in _FIXED_SETTINGS and value == getattr(settings, _FIXED_SETTINGS[name]):
            return
        local = self.in_dfn or name in map(str.upper, self.header_locals())
        if name != "⎕IO" or not local or value not in (0, 1):
            raise Unsupported(f"it sets {name}")
        self.sets_origin = True
        self.program.tables.sets_origin |= value != settings.io
        self.store(int(value), self.run_field("io"))

    def header_locals(self) -> list[str]:
        header = getattr(self.instance.function, "header", None)
        return header.locals if header else []

    # Updates

    def update(self, op: ir.Update) -> Held:
        value = self.value(op.value)
        function = op.function and self.function(op.function)
        if function is not None and function.role not in (Role.FUNCTION, Role.HYBRID):
            if op.path or function != Builtin(OPERATORS["∘"]):
                raise Unsupported("it modifies an array with an operator")
            function = Builtin(FUNCTIONS["⊢"])  # which `x∘←` is, if x has a value
        layers = [self._layer(each) for each in op.path]
        self.pos = op.pos
        self.lend_again(value)
        place = self._place(op.place)
        old = self.load(place)
        if not layers:
            new = self._modified(op, function, place, value)
        elif (
            len(layers) == 1
            and layers[0][0] is None
            and layers[0][1] != [None]
            and not layers[0][1][2:]
        ):
            new = self._amended(op, function, old, layers[0][1], value)
        else:
            new = self._selected(function, old, layers, value)
        self.store(new, place)
        self.dispose(*[each for _, arrays in layers for each in arrays])
        return value

    def _layer(self, layer: ir.Select) -> tuple[Any, list[Held | None]]:
        if layer.function is None:
            return None, self.values(layer.indices)
        return self.function(layer.function), [self.maybe(layer.left)]

    def _place(self, place: ir.Op) -> str:
        """The address of a word that is there, and that nothing borrows."""
        if isinstance(place, ir.Load):
            variable = self.variable_named(place.name)
            if not variable.name or variable.name in ("⍺⍺", "⍵⍵"):
                raise Unsupported("it changes an operand")
            self.unread[place.name] -= 1
            self.protect(variable)
            self.forget(self.read(variable))
            self.note_written(variable)
            return self.place_of(variable)
        if not isinstance(place, ir.Member):
            raise Unsupported("it modifies several names, or a system variable")
        holder = self.value(place.space)
        self.forget(holder)
        self.protect()
        self.program.tables.written_members.add(place.name)
        given = holder.word, self.member(place.name)
        return self.either(
            functools.partial(self.member_place, holder.word, place.name),
            lambda: self.address(self.surely(calling.member_place, *given)),
            "ptr",
        )

    def _modified(self, op: ir.Update, function: Any, place: str, value: Held) -> str:
        old = Held(self.load(place))
        old.likely = self.likely_type(op.place)
        swapped = isinstance(function, Made) and function.glyph == "⍨"
        primitive = function.left if swapped else function
        is_inline = old.likely and value.likely and form_of(primitive, 2)
        if isinstance(primitive, Builtin) and not is_inline:
            site = self.swapped_site(primitive) if swapped else self.site_of(primitive, 2)
            given = old.word, self.give(self.share(value))
            return self.surely(amending.modify, site.address, *given)
        if in_python(function) is None:
            raise Unsupported("it modifies a name with a defined function")
        found = self.keep(self.result(function, self.share(old), self.share(value)))
        self.release(old.word)
        return found.word

    def _pure(self, function: Any) -> Any:
        if function is not None and (function := in_python(function)) is None:
            raise Unsupported("it modifies part of an array with a defined function")
        return function

    def _amended(
        self, op: ir.Update, function: Any, old: str, indices: list[Held | None], value: Held
    ) -> str:
        given = tuple([each is not None for each in indices])
        words = [each.word if each else str(k.ABSENT) for each in indices]

        def by_call(function: Any, new: Held) -> str:
            python = fallbacks.Amend(given, self._pure(function))
            site = self.program.site(("←", given, function), python)
            if form_of(function, 2):
                site.set(left=self.site_of(function, 2).address)
            elif function is not None:
                whole = self.site_of(function, 2).address if isinstance(function, Builtin) else 0
                site.set(left=amending.NOT_SCALAR, right=whole)
            both = [*words, amending.ONLY][:2]
            return self.surely(amending.amend, site.address, old, *both, new.word)

        def one_item(otherwise: str) -> str:
            place, new = self.flat_item(old, words, otherwise), value
            if function is not None:
                self.leave_if(self.is_box(value.word), otherwise)
                item = Held(self.load(place), simple=True)
                item.likely = "f" if self.kinds_of(op.place) & seen.FLOATS else "i"
                new = self.result(function, item, self.share(value))
            stored = functools.partial(self._store_number, old, place, new.word)
            return self.either(stored, lambda: by_call(None, new))

        scalars = value.likely and all(each and each.likely for each in indices)
        if scalars and (function is None or form_of(function, 2)):
            return self.either(one_item, lambda: by_call(function, value))
        return by_call(function, value)

    def _store_number(self, array: str, place: str, word: str, otherwise: str) -> str:
        """In place, if nothing else holds the array and it has numbers of that kind."""
        whole = self.among(word, -k.MAX_WHOLE, 2 * k.MAX_WHOLE + 1)
        real = self.among(word, -k.GAP, 2 * k.GAP, False)
        kind = self.emit(f"select i1 {real}, i64 {k.FLOATS}, i64 0")
        kind = self.emit(f"select i1 {whole}, i64 {k.INTS}, i64 {kind}")
        self.unless(self.equal(self.field(array, "kind"), kind), otherwise)
        self.unless(self.equal(self.field(array, "refs"), 1), otherwise)
        self.store(word, place)
        self.store(0, self.at(self.address(array, k.BOX), k.FIELDS["origin"].offset))
        return array

    def _selected(
        self, function: Any, old: str, layers: list[tuple[Any, list[Held | None]]], value: Held
    ) -> str:
        """Selective assignment is Python's, except for its plainest cases."""
        done, ends = self.label(), []
        if (word := self._selected_plainly(function, old, layers, value)) is not None:
            with self.only_if(self.emit(f"icmp ne i64 {word}, {k.DECLINED}")):
                ends.append(f"[{self.check(word)}, %{self.block}]")
                self.jump(done)
        outline = [(self._pure(f), [each is not None for each in arrays]) for f, arrays in layers]
        site = self.program.site(object(), fallbacks.Selection(outline, self._pure(function)))
        parts = [*[each for _, arrays in layers for each in arrays if each], value]
        boxed = self.vector([self.vector([self.share(each)]) for each in parts])
        word = self.perform(site, Held(old), boxed).word
        self.release(old)
        ends.append(f"[{word}, %{self.block}]")
        self.place(done)
        return self.emit(f"phi i64 {', '.join(ends)}")

    def _selected_plainly(
        self, function: Any, old: str, layers: list[tuple[Any, list[Held | None]]], value: Held
    ) -> str | None:
        *outer, (selector, (left, *_)) = layers
        if not isinstance(selector, Builtin) or left is None:
            return None
        if not isinstance(function, Builtin | None):
            return None
        modifier = self.site_of(function, 2).address if function else 0
        glyph, plainly = selector.entity.name, self.program.settings.ml == 1
        if glyph == "⊃" and plainly and not outer:
            return self.use(amending.amend_picked, modifier, old, left.word, value.word)
        if function is not None and not form_of(function, 2):
            return None
        if glyph in ("↑", "↓", "/", "⌿") and not outer:
            site = self.site_of(selector, 2).address
            return self.use(amending.amend_selected, modifier, old, site, left.word, value.word)
        match outer:
            case [(None, [Held() as index])] if glyph == "⊃" and plainly:
                given = left.word, index.word, value.word
                return self.use(amending.amend_inside, modifier, old, *given)
        return None


def spaces_are_fixed(target: ir.Op) -> bool:
    """Whether assigning to some of the places cannot change which namespaces the others are in."""
    spaces = ir.spaces_in(target)
    used = [each.name for each in spaces if isinstance(each, ir.Load)]
    loads = [each for each in walk(target) if isinstance(each, ir.Load) and each.name in used]
    return all(isinstance(each, (ir.Load, ir.Temp)) for each in spaces) and len(loads) == len(used)
