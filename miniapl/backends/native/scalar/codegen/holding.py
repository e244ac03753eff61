"""Values while an expression is being compiled: who holds them, and the variables they are in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

from miniapl.backends.native.numbers import DOUBLE, Number, Unsupported
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.arithmetic import WordEmitter
from miniapl.backends.native.scalar.functions import (
    Constant,
    Instance,
    Outside,
    Variable,
    type_letter,
)
from miniapl.backends.native.scalar.library import calling, memory
from miniapl.backends.native.scalar.programs import Program
from miniapl.backends.native.scalar.writing import Routine
from miniapl.compiler import ir
from miniapl.runtime.frames import Kind
from miniapl.runtime.settings import DECIMAL
from miniapl.values.arrays import Array

ONLY_WITH_HANDLERS = ";handlers "  # starts a line that is a comment unless the program has some


class Held:
    """A word. If it is `owned`, whoever uses it last must release it."""

    def __init__(self, word: object, owned: bool = False, simple: bool = False) -> None:
        self.word = str(word)
        self.owned = owned and not simple
        self.simple = simple  # known not to be a box
        self.source: Variable | None = None  # what it is borrowed from
        self.constant: Any = None
        self.likely = "?"  # its type; see `Trees.likely_type`
        self.may_be_shy = False  # whether `run.shy` says if it is
        self.may_be_missing = False


class Holding(WordEmitter):
    def __init__(self, program: Program, instance: Instance, body: ir.Body | None) -> None:
        super().__init__(program)
        self.program, self.instance, self.body = program, instance, body
        self.in_dfn = body is not None and body.kind is Kind.DFN
        self.assigned: set[str] = set()  # the locals of a dfn that have values on this path
        self.lent: list[Held] = []  # those in use that are borrowed from variables
        self.places: dict[Variable, str] = {}
        self.unread: Counter[str] = Counter()  # the uses of each name left in this statement
        self.needed: Container[str] | None = None  # by later statements; None if any may be
        self.failure = "erred"  # the block that an error goes to
        self.source, self.pos = body.steps[0].source if body else None, 0
        self.where = self.variable()

    def leave_if_decimal(self) -> None:
        if self.program.settings.fr == DECIMAL:
            raise Unsupported("⎕FR is 1287")

    def tolerance(self) -> Number:
        return self.constant(self.program.settings.ct, DOUBLE)

    # Failure

    def check(self, word: str, allow_nothing: bool = False) -> str:
        """Fail if a call has given a signal."""
        if self.source is not None:
            self.program.tables.places.append((self.source, self.pos))
            number = len(self.program.tables.places) - 1
            self.do(f"{ONLY_WITH_HANDLERS}store i64 {number}, ptr {self.where}")
        self.leave_if(
            self.equal(word, k.FAILED) if allow_nothing else self.is_signal(word), self.failure
        )
        return word

    def surely(self, function: Routine, *arguments: object) -> str:
        return self.check(self.use(function, *arguments))

    def present(self, held: Held) -> Held:
        if held.may_be_missing:
            self.leave_if(self.is_signal(held.word), "failed")
            held.may_be_missing = False
        return held

    # Holders

    def is_box(self, word: str) -> str:
        return self.equal(self.emit(f"lshr i64 {word}, {k.TAG_SHIFT}"), k.BOX >> k.TAG_SHIFT)

    def retain(self, word: str) -> None:
        with self.only_if(self.is_box(word)):
            place = self.address(word, k.BOX)
            self.store(self.emit(f"add i32 {self.load(place, 'i32')}, 1"), place, "i32")

    def release(self, word: str) -> None:
        with self.only_if(self.is_box(word)):
            self.use(memory.drop, word)

    def keep(self, held: Held) -> Held:
        """Make it safe from whatever happens to the variable or value that lent it."""
        self.move(held)
        self.forget(held)
        if not (held.owned or held.simple):
            self.retain(held.word)
            held.owned = True
        return held

    def forget(self, held: Held) -> None:
        if held.source is not None:
            self.lent.remove(held)
            held.source = None

    def give(self, held: Held) -> str:
        """The word, for something that takes it over."""
        return self.keep(held).word

    def dispose(self, *values: Held | None) -> None:
        for held in filter(None, values):
            self.forget(held)
            if held.owned:
                self.release(held.word)

    def share(self, held: Held) -> Held:
        """Another use, which must be over before the value itself is disposed of."""
        twin = Held(held.word, simple=held.simple)
        twin.constant, twin.likely = held.constant, held.likely
        return twin

    def move(self, held: Held) -> None:
        """At the last use of a dfn's local, take its value, which may then be changed in place."""
        source = held.source
        if source is None or not self.is_private(source) or self.needed is None:
            return
        if not self.unread[source.name] and source.name not in self.needed:
            self.forget(held)
            self.protect(source)
            self.store(k.ABSENT, self.place_of(source))
            held.owned = True

    def is_private(self, variable: Variable) -> bool:
        if (
            not self.in_dfn
            or variable.owner is not self.instance
            or variable.name in ("", "⍺⍺", "⍵⍵")
        ):
            return False
        return self.body is not None and variable.name not in self.body.captured

    def protect(self, changing: Variable | None = None) -> None:
        """A variable is about to change; or with None, any that another function can reach."""
        for held in list(self.lent):
            source = held.source
            if source and (
                source is changing or not (self.is_private(source) or (changing and changing.owner))
            ):
                self.forget(held)
                self.keep(held)

    # Items

    def field(self, box: str, name: str) -> str:
        field = k.FIELDS[name]
        found = self.load(self.at(self.address(box, k.BOX), field.offset), field.type)
        return self.emit(f"zext {field.type} {found} to i64")

    def unless(self, test: str, label: str) -> None:
        self.leave_if(self.emit(f"xor i1 {test}, 1"), label)

    def flat_item(self, array: str, indices: Sequence[str], otherwise: str) -> str:
        """The address of one item of a simple vector or matrix."""
        self.unless(self.is_box(array), otherwise)
        form = self.emit(f"and i64 {self.field(array, 'form')}, {0xFF00 | k.BOXES}")
        self.unless(self.equal(form, len(indices) << 8), otherwise)
        origin, at = self.load(self.run_field("io")), "0"
        for index, axis in zip(indices, ("rows", "columns")[-len(indices) :]):
            index, length = self.emit(f"sub i64 {index}, {origin}"), self.field(array, axis)
            self.leave_if(self.emit(f"icmp uge i64 {index}, {length}"), otherwise)
            at = self.emit(f"add i64 {self.emit(f'mul i64 {at}, {length}')}, {index}")
        return self.item_place(array, at)

    # Variables

    def place_of(self, variable: Variable) -> str:
        if variable.owner is not self.instance:
            variable.slot = variable.slot or self.program.slot()
        if variable not in self.places:
            self.places[variable] = f"%name{len(self.places)}"
        return self.places[variable]

    def local(self, name: Any) -> Variable:
        """One of the function's own variables. One whose name is not text is hidden."""
        variables = self.instance.variables
        if name not in variables:
            variables[name] = Variable(name if isinstance(name, str) else "", self.instance)
        return variables[name]

    def look_up(self, name: str) -> Any:
        """A variable; or a function, with the variable that says if it has been defined."""
        scope: Instance | Outside | None = self.instance
        if name in self.assigned or (name in scope.variables and not self.in_dfn):  # type: ignore[union-attr]
            return self.instance.functions.get(name) or self.local(name), self.local(name)
        if name[0] in "⍺⍵∇":
            raise Unsupported(f"{name} has no value")
        scope = self.instance.outer
        while isinstance(scope, Instance):
            is_dynamic = not hasattr(scope.function, "braces")
            if name in scope.functions:
                if is_dynamic:
                    self.program.local_functions.add((name, scope.function.body))
                return scope.functions[name], scope.variables[name]
            if name in scope.variables and not is_dynamic:
                return scope.variables[name], None
            scope = scope.outer
        assert scope is not None
        return self.program.look_up(scope, name), None

    def read(self, variable: Variable) -> Held:
        place = self.place_of(variable)
        word = self.load(place)
        if variable.owner is None:
            before = self.block
            with self.only_if(self.is_signal(word), seldom=True):
                fetched = self.use(calling.read, self.emit(f"ptrtoint ptr {place} to i64"))
                self.leave_if(self.is_signal(fetched), "failed")
                after = self.block
            word = self.emit(f"phi i64 [{word}, %{before}], [{fetched}, %{after}]")
        elif not (self.in_dfn and variable.owner is self.instance):
            self.leave_if(self.is_signal(word), "failed")
        return self.lend(word, variable)

    def lend(self, word: str, variable: Variable) -> Held:
        held = Held(word)
        held.likely = variable.likely
        if variable.name or variable.owner:  # a constant never changes
            held.source = variable
            self.lent.append(held)
        return held

    def write(self, variable: Variable, word: object, is_empty: bool = False) -> None:
        """The variable takes the word over."""
        self.protect(variable)
        self.note_written(variable)
        place = self.place_of(variable)
        if not is_empty:
            self.release(self.load(place))
        self.store(word, place)

    def note_written(self, variable: Variable) -> None:
        if variable.cell is not None and variable.slot is not None:
            self.program.tables.written[variable.slot] = variable.cell

    def operand(self, operand: Constant | Variable) -> Held:
        if isinstance(operand, Variable):
            return self.read(operand)
        if isinstance(operand.value, Array):
            held = self.read(self.program.constant(operand))
        elif (word := k.word_of(operand.value)) is not None:
            held = Held(word, simple=True)
        else:
            raise Unsupported("it has a complex or decimal number")
        held.constant, held.likely = operand.value, type_letter(operand.value)
        return held
