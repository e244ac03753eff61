"""The steps of a body."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen import visiting
from miniapl.backends.native.scalar.codegen.assignments import Assignments, spaces_are_fixed
from miniapl.backends.native.scalar.codegen.holding import Held
from miniapl.backends.native.scalar.codegen.trees import plain
from miniapl.backends.native.scalar.functions import Builtin, Direct, Variable, sees
from miniapl.backends.native.scalar.library import calling
from miniapl.compiler import ir
from miniapl.compiler.control import step_of
from miniapl.compiler.passes.liveness import names_from
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.compiler.resolve import resolve_with
from miniapl.runtime import statements
from miniapl.runtime.frames import Handler
from miniapl.runtime.registry import FUNCTIONS
from miniapl.syntax.tree import walk
from miniapl.values.arrays import Array, items
from miniapl.values.functions import Role
from miniapl.values.numbers import EXACT_INT

FIRST_CALL = 1  # in place of a site, for the call that a run starts with
_MOST_CASES = 16  # of a :CaseList, that are compared inline


def _loads(op: ir.Op) -> Counter[str]:
    found: Counter[str] = Counter()
    pending = [op]
    while pending:
        if isinstance(op := plain(pending.pop()), ir.Load):
            found[op.name] += 1
        pending += (
            [op.value]
            if isinstance(op, ir.Assign) and not ir.spaces_in(op.target)
            else op.children()
        )
    return found


def _exact_cases(constant: Any, listed: bool) -> list[Any]:
    """What a :Case names, if that is a few characters, or integers that ⎕CT cannot affect."""
    if isinstance(constant, Array) and not (listed and constant.size <= _MOST_CASES):
        return []
    cases: list[Any] = items(constant)
    are_exact = all(type(each) is int and abs(each) < EXACT_INT for each in cases)
    return cases if are_exact or all(type(each) is str for each in cases) else []


class Steps(Assignments):
    body: ir.Body
    is_frame = False  # whether it carries on a frame that the evaluator has begun
    paths: dict[int, set[str]]  # the steps that something goes to, and a dfn's locals there
    catching: dict[tuple[Handler, ...], str]
    answer = next_call = caught = ""  # variables
    tail_calls = False

    # Going elsewhere

    def go(self, at: int) -> None:
        self.paths.setdefault(at, set(self.assigned))
        if at <= self.at_step:
            self.burn(1 + (self.at_step - at) // 2)
            if self.is_frame:
                with self.only_if(self.is_last_lap(), seldom=True):
                    self.pause(at)
        self.jump(f"step{at}")

    def go_if(self, test: str, yes: int, no: int) -> None:
        labels = self.label(), self.label()
        self.branch(test, *labels)
        for label, at in zip(labels, (yes, no)):
            self.place(label)
            self.go(at)

    def is_last_lap(self) -> str:
        place = self.run_field("laps")
        self.store(laps := self.emit(f"add i64 {self.load(place)}, 1"), place)
        return self.emit(f"icmp sge i64 {laps}, {self.load(self.run_field('last_lap'))}")

    def pause(self, at: int) -> None:
        self.store(at, self.run_field("step"))
        self.finish(k.PAUSED)

    def finish(self, word: object) -> None:
        self.store(word, self.answer)
        self.jump("leave")

    def kept(self, slot: int, part: str = "") -> Variable:
        """A variable for a slot of the body. Those of a frame are seen by `entering`."""
        variable = self.local((slot, part))
        if self.is_frame and variable.slot is None:
            variable.slot = self.program.slot()
            self.program.tables.kept[slot, part] = variable.slot
        return variable

    # Statements

    def resolved(self, step: ir.Step) -> ir.Resolved:
        assert step.late is not None
        if step.within is not None:
            return self._resolved_inside(step.late, step.within)
        roles = tuple([self._role_of(name) for name in step.late.names])
        found = resolve_with(step.late, roles, self._peek, True)
        op = found.expression
        self.unread, self.needed = _loads(op), None
        if self.in_dfn and not step.handlers:
            self.needed = names_from(self.body, self.at_step, after=True)
            if self.needed and isinstance(op, ir.Assign) and isinstance(op.target, ir.Load):
                self.needed = self.needed - {op.target.name}
            if any(isinstance(each, ir.Closure) for each in walk(op)) and self.body.opens:
                self.needed = None
        return found

    def _resolved_inside(self, late: ir.Late, slot: int) -> ir.Resolved:
        found = resolve_with(late, (Role.ARRAY,) * len(late.names), lambda *_: Role.ARRAY, True)
        holder = self.visited(self.read(self.kept(slot)))
        moved = visiting.inside(found.expression, holder, self.body.locals)
        return ir.Resolved(moved, found.ending, found.tree)

    def _role_of(self, name: str) -> Role:
        try:
            return getattr(self.look_up(name)[0], "role", Role.ARRAY)
        except Unsupported:
            if name[0] in "⍺⍵∇":
                return Role.ARRAY
            raise

    def _peek(self, space: ir.Op, name: str) -> Role | None:
        try:
            lookup = self.static_space(space)
        except Unsupported:
            return Role.ARRAY
        if name[0] == "#":
            return Role.ARRAY
        found = self.program.look_up(self.program.outside_of(lookup), name)
        return getattr(found, "role", Role.ARRAY)

    def array(self, step: ir.Step) -> Held:
        return self.value(self.resolved(step).expression)

    def write_step(self, step: ir.Step) -> None:
        onward = self.at_step + 1
        if step.within is not None and isinstance(step, ir.Next):
            raise Unsupported("it has :For inside :With")
        match step:
            case ir.Show():
                self._show(self.resolved(step))
            case ir.Give(always):
                self._give(step, always)
            case ir.Default():
                self._default(step)
            case ir.Test(yes, no):
                test = self.condition(self.resolved(step).expression)
                self.go_if(test, yes.step if yes else onward, no.step if no else onward)
            case ir.Jump(to):
                self.go(to.step)
            case ir.Goto() if step.late is not None:
                self._goto(plain(self.resolved(step).expression))
            case ir.Keep(slot, statements.same):
                self.write(self.kept(slot), self.give(self.array(step)))
            case ir.Keep(slot, statements.space_of):
                self.visited(space := self.array(step))
                self.write(self.kept(slot), space.word)
            case ir.Keep(slot, statements.in_turn):
                self._start_loop(slot, plain(self.resolved(step).expression))
            case ir.Keep(slot, statements.in_each):
                lists = self.surely(calling.side_by_side, self.give(self.array(step)))
                first = self.load(self.item_place(lists, 0))
                self._set_loop(slot, lists, "0", self.field(first, "count"))
            case ir.Next(slot, target, done):
                self._next(slot, target, done.step)
            case ir.Receive(slot, target):
                word = self.load(place := self.place_of(self.kept(slot)))
                with self.only_if(self.emit(f"icmp ne i64 {word}, {k.ABSENT}")):
                    self.store(k.ABSENT, place)
                    self.dispose(self.bind(target, Held(word, True)))
            case ir.Case(slot, listed, no):
                self.go_if(self._fits(slot, listed, self.array(step)), onward, no.step)
            case ir.Arm(handler):
                self._arm(handler, self.array(step))
            case ir.Forget():
                self._forget()
            case ir.End(names, shy) if not self.is_frame:
                self._end(names, shy)
            case _:
                raise Unsupported("it has a faulty line, or a bare →")

    def _show(self, resolved: ir.Resolved) -> None:
        op = resolved.expression
        if op.role is not Role.ARRAY:
            return self.define_function(op)
        found = self.outcome(op) if resolved.ending is not ir.Ending.PLAIN else None
        if found is None or (resolved.ending is ir.Ending.PASSED and not found.may_be_shy):
            raise Unsupported("it prints")
        if resolved.ending is ir.Ending.PASSED:
            with self.only_if(self.emit(f"icmp ne i64 {found.word}, {k.NOTHING}")):
                self.leave_if(self.equal(self.load(self.run_field("shy")), 0), "failed")
        return self.dispose(found)

    def _give(self, step: ir.Step, always: bool) -> None:
        if self.is_frame:
            raise Unsupported("the script ends")
        resolved = self.resolved(step) if step.late else None
        if resolved is None or resolved.expression.role is not Role.ARRAY:
            if resolved is not None:
                self.define_function(resolved.expression)
            if always:
                self.store(0, self.run_field("shy"))
                self.finish(k.NOTHING)
            return
        op, ending = plain(resolved.expression), resolved.ending
        if ending is ir.Ending.QUIET and not always:
            return self.dispose(self.value(op))
        self.needed = None if step.handlers else ()
        if ending is not ir.Ending.PASSED:
            found = self.value(op)
        elif isinstance(op, ir.Call) and isinstance(op.function, (ir.Load, ir.Member)):
            function, a, w = self.parts(op)
            if not step.handlers and self._tail_call(function, a, w):
                return
            found = self.invoke(function, a, w)
        else:
            found = self.outcome(op)
        self.give_back(found, ending is ir.Ending.QUIET)

    def give_back(self, found: Held, shy: bool = False) -> None:
        if not found.may_be_shy:
            self.store(int(shy), self.run_field("shy"))
        self.finish(self.give(found))

    def _tail_call(self, function: Any, a: Held | None, w: Held) -> bool:
        if not isinstance(function, Direct):
            return False
        callee = self.program.instance(function, 1 if a is None else 2)
        if callee is not self.instance and (self.sets_origin or sees(function, self.instance)):
            return False
        left, right = self.give(a) if a else k.ABSENT, self.give(w)
        if callee is not self.instance:
            self.tail_calls = True
            for part, word in enumerate((f"ptrtoint (ptr {callee.symbol} to i64)", left, right)):
                self.store(word, f"{self.next_call}.{part}")
            self.jump("leave")
            return True
        for name in sorted(self.assigned - {"∇", "∇∇", "⍺⍺", "⍵⍵"}):
            self.write(self.local(name), {"⍺": left, "⍵": right}.get(name, k.ABSENT))
        if self.instance.number == 0 and not self.sets_origin:
            first = self.equal("%site", FIRST_CALL)
            with self.only_if(first), self.only_if(self.is_last_lap(), seldom=True):
                for word, field in (left, "left_over"), (right, "right_over"):
                    self.retain(str(word))
                    self.store(word, self.run_field(field))
                self.finish(k.PAUSED)
        self.jump("again")
        return True

    def _default(self, step: ir.Step) -> None:
        if "⍺" in self.assigned:
            return
        op = self.resolved(step).expression
        if op.role is Role.ARRAY:
            self.dispose(self.bind(ir.Load("⍺"), self.value(op)))
        else:
            self.name_function("⍺", self.function(op))

    def _end(self, names: list[str], shy: bool) -> None:
        if any(name in self.instance.functions for name in names):
            raise Unsupported("its result is a function")
        found = Held(k.NOTHING, simple=True)
        if len(names) > 1:
            found = self.vector([self.read(self.local(name)) for name in names])
        elif names:
            word = self.load(place := self.place_of(self.local(names[0])))
            self.store(k.ABSENT, place)
            missing = self.equal(word, k.ABSENT)
            found = Held(self.emit(f"select i1 {missing}, i64 {k.NOTHING}, i64 {word}"), True)
        self.give_back(found, shy)

    # Control structures

    def _goto(self, op: ir.Op) -> None:
        body, onward = self.body, self.at_step + 1
        if not body.lines:
            raise Unsupported("it branches from outside a function")
        match op:
            case ir.Const(int() as line):
                return self.go(step_of(body, line))
            case ir.Call(ir.Op() as test, function, ir.Const(int() as line)) if glyph_of(
                function
            ) in ("/", "⍴") and self.likely_type(plain(test)) in ("b", "w", "?"):
                return self.go_if(self.condition(test), step_of(body, line), onward)
        found = self.use(calling.line_of, self.give(self.value(op)))
        known = {k.ABSENT: onward, 0: step_of(body, 0)}
        for line, at in (known | {n: step_of(body, n) for n in body.labels.values()}).items():
            with self.only_if(self.equal(found, line)):
                self.go(at)
        return self.jump("failed")

    def _start_loop(self, slot: int, op: ir.Op) -> None:
        """A loop has an array, or 0 for consecutive numbers; the next place in it; and the end."""
        if not (isinstance(op, ir.Call) and op.left is None and glyph_of(op.function) == "⍳"):
            array = self.surely(calling.listed, self.give(self.value(op)))
            return self._set_loop(slot, array, "0", self.field(array, "count"))
        count, start = self.value(op.right), self.load(self.run_field("io"))
        end = self.emit(f"add i64 {start}, {self.surely(calling.count_turns, count.word)}")
        self.dispose(count)
        return self._set_loop(slot, "0", start, end)

    def _set_loop(self, slot: int, array: str, start: str, end: str) -> None:
        self.write(self.kept(slot), array)
        self.store(start, self.place_of(self.kept(slot, "next")))
        self.store(end, self.place_of(self.kept(slot, "end")))
        self.store(0, self.place_of(self.kept(slot, "more")))

    def _next(self, slot: int, target: ir.Op, done: int) -> None:
        array, at, end, more = [
            self.place_of(self.kept(slot, n)) for n in ("", "next", "end", "more")
        ]
        box, here = self.load(array), self.load(at)
        with self.only_if(self.emit(f"icmp sge i64 {here}, {self.load(end)}"), seldom=True):
            self.leave_if(self.equal(box, k.ABSENT), "failed")
            if self.is_frame:  # it may have been given only some of the items
                with self.only_if(self.equal(self.load(more), 1)):
                    self.pause(self.at_step)
            self.go(done)
        self.store(self.emit(f"add i64 {here}, 1"), at)
        self.needed, before = None, self.block
        if getattr(self.body.steps[self.at_step - 1], "read", None) is statements.in_each:
            return self._next_of_each(target, box, here)
        with self.only_if(self.emit(f"icmp ne i64 {box}, 0")):
            self.retain(item := self.load(self.item_place(box, here)))
            after = self.block
        item = self.emit(f"phi i64 [{here}, %{before}], [{item}, %{after}]")
        return self.dispose(self.bind(target, Held(item, True)))

    def _next_of_each(self, target: ir.Op, lists: str, here: str) -> None:
        if not (isinstance(target, ir.Strand) and spaces_are_fixed(target)):
            row = Held(self.surely(calling.across, lists, here), True)
            return self.dispose(self.bind(target, row))
        self.unless(self.equal(self.field(lists, "count"), len(target.items)), "failed")
        for at, name in enumerate(target.items):
            item = self.load(self.item_place(self.load(self.item_place(lists, at)), here))
            self.dispose(self.bind(name, Held(item)))
        return None

    def _fits(self, slot: int | None, listed: bool, case: Held) -> str:
        if slot is None:
            self.surely(calling.error_numbers, case.word)
            found = self.use(calling.is_among, case.word, self.load(self.caught))
            self.leave_if(self.equal(self.load(self.caught), 0), "failed")
            self.dispose(case)
            return self.equal(found, 1)
        chosen = self.read(self.kept(slot))

        def by_calls() -> str:
            left = self.share(chosen)
            left = self.invoke(Builtin(FUNCTIONS["⊂"]), None, left) if listed else left
            test = Builtin(FUNCTIONS["∊" if listed else "≡"])
            return self.as_truth(self.invoke(test, left, self.share(case)))

        def by_words(otherwise: str) -> str:
            self.otherwise = otherwise
            x = self.unpacked(chosen.word, "c" if type(cases[0]) is str else "w")
            tests = [self.compare("==", x, self.literal(each)) for each in cases]
            return functools.reduce(functools.partial(self.bitwise, "or"), tests).code

        cases = _exact_cases(case.constant, listed)
        found = self.either(by_words, by_calls, "i1") if cases else by_calls()
        self.dispose(chosen, case)
        return found

    def _arm(self, handler: Handler, numbers: Held) -> None:
        if handler.unwound & self.assigned:
            raise Unsupported("a name changes after an error guard")
        if not (type(numbers.constant) is int and 0 <= numbers.constant < 1000):
            self.surely(calling.error_numbers, numbers.word)
        self.write(self.kept(handler.slot, "numbers"), self.give(numbers))
        self.paths[handler.start] = set(self.assigned)
        self.program.tables.has_handlers = True

    def _forget(self) -> None:
        """A frame cannot stop inside a handler that it has entered here, for ⎕DMX is not set."""
        if self.is_frame:
            open_ = self.load(place := self.run_field("handling"))
            with self.only_if(self.equal(open_, 0)):
                self.pause(self.at_step)
            self.store(self.emit(f"sub i64 {open_}, 1"), place)

    def write_catching(self, handlers: tuple[Handler, ...], label: str) -> None:
        self.place(label)
        self.use(calling.note_place, self.load(self.where))
        self.store(self.load(self.run_field("error")), self.caught)
        for handler in reversed(handlers):
            numbers = self.load(self.place_of(self.kept(handler.slot, "numbers")))
            with self.only_if(self.equal(self.use(calling.catches, numbers), 1)):
                for name in sorted(handler.unwound & self.instance.variables.keys()):
                    self.write(self.local(name), k.ABSENT)
                if self.is_frame:
                    place = self.run_field("handling")
                    self.store(self.emit(f"add i64 {self.load(place)}, 1"), place)
                self.jump(f"step{handler.start}" if handler.start in self.paths else "failed")
        self.finish(k.FAILED)
