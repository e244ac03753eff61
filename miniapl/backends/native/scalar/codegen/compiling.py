"""Whole functions, and whole programs."""

from __future__ import annotations

import array
from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import linker, lookups, objects
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen.holding import ONLY_WITH_HANDLERS, Held
from miniapl.backends.native.scalar.codegen.steps import Steps
from miniapl.backends.native.scalar.functions import (
    Direct,
    Instance,
    Outside,
    Traditional,
    Variable,
    is_array,
)
from miniapl.backends.native.scalar.library import calling
from miniapl.backends.native.scalar.programs import FIRST_SLOT, Program, Tables
from miniapl.compiler import ir
from miniapl.compiler.bodies import dfn_body
from miniapl.compiler.defined import LEFT, RIGHT
from miniapl.errors import APLError
from miniapl.runtime.context import session

_PASSES = "sroa simplify_cfg"
_MOST_OPTIMISED = 3000  # lines of LLVM text; a longer program is compiled quickly instead
_MOST_LINES = 40_000
_ARGUMENTS = "ptr %run, i64 %site, i64 %a, i64 %w"


class _Function(Steps):
    def __init__(self, program: Program, instance: Instance, body: Any, loops: Any = None) -> None:
        super().__init__(program, instance, body)
        self.is_frame, self.loops = loops is not None, loops
        self.temps, self.paths, self.catching = {}, {}, {}
        self.answer, self.caught, self.next_call = self.variable(), self.variable(), "%next"
        self.profiles = program.hints.get(body, ())

    def write_all(self) -> None:
        function = self.instance.function
        self.store(0, self.caught)
        if self.is_frame:
            self._enter_frame()
        elif isinstance(function, Direct):
            self._enter_dfn(function)
        elif isinstance(function, Traditional):
            self._enter_tradfn(function)
        else:
            a, w = Held("%a", True), Held("%w", True)
            a.likely = w.likely = "r"  # a guess, since a tacit function has no profile
            self._check_stack()
            self.burn(1)
            left = a if self.instance.valence == 2 else None
            return self.give_back(self.invoke(function, left, w))
        for at, step in enumerate(self.body.steps):
            self.at_step = at
            if self.block or self.at_step in self.paths or self.body.labels or self.is_frame:
                self._write_or_leave(step)
        for handlers, label in self.catching.items():
            self.write_catching(handlers, label)
        return None

    def _enter_frame(self) -> None:
        self._check_stack()
        for at in sorted(self.loops[0]):
            with self.only_if(self.equal("%site", at)):
                self.jump(f"step{at}")
        self.jump("failed")

    def _take_operands(self, names: Any, operands: tuple[Any, ...]) -> None:
        for name, operand in zip(names, operands):
            if is_array(operand):
                word = self.give(self.operand(operand))
            else:
                self.instance.functions[name], word = operand, str(k.NOTHING)
            self.store(word, self.place_of(self.local(name)))

    def _enter_dfn(self, function: Direct) -> None:
        given = ["⍵", "⍺"][: self.instance.valence]
        for name, word in zip(given, ("%w", "%a")):
            self.store(word, self.place_of(self.local(name)))
        operands = ["⍺⍺", "⍵⍵"][: len(function.operands)]
        self._take_operands(operands, function.operands)
        self.instance.functions["∇"] = function
        self.instance.functions["∇∇"] = Direct(function.braces, function.outer)
        self.assigned = {*given, *operands, "∇", "∇∇"}
        self._check_stack()
        self.place("again")
        self.burn(1 + len(self.body.steps) // 2)

    def _enter_tradfn(self, function: Traditional) -> None:
        header, valence = function.header, self.instance.valence
        self.program.tables.free |= self.body.free
        for name in sorted(self.body.locals):
            self.local(name)
        for name, line in self.body.labels.items():
            self.store(line, self.place_of(self.local(name)))
        self._take_operands(header.operands, function.operands)
        for slot, names, word in [(RIGHT, header.right, "%w"), (LEFT, header.left, "%a")][:valence]:
            self.store(
                word, self.place_of(self.local(names[0]) if len(names) == 1 else self.kept(slot))
            )
        if (not header.left if valence == 2 else header.needs_left) or "⎕TRAP" in map(
            str.upper, header.locals
        ):
            self.jump("failed")
        self._check_stack()
        self.burn(1 + len(self.body.steps) // 4)

    def _check_stack(self) -> None:
        floor = self.load(self.run_field("floor"))
        self.leave_if(self.emit(f"icmp ult i64 {self.stack_top()}, {floor}"), "failed")

    def _write_or_leave(self, step: ir.Step) -> None:
        """A step that cannot be compiled abandons the run, or in a frame ends it."""
        at = self.at_step
        if self.in_dfn and not self.block:
            self.assigned = set(self.paths[at])
        self.place(f"step{at}")
        if self.is_frame and at not in self.loops[1]:
            return self.pause(at)
        self.source, self.pos, self.lent, written = step.source, step.pos, [], len(self.lines)
        self.failure = "erred"
        if step.handlers:
            self.failure = self.catching.setdefault(step.handlers, self.label())
        try:
            self.write_step(step)
        except (Unsupported, APLError) as problem:
            del self.lines[written:]
            self.block = f"step{at}"
            if self.is_frame:
                return self.pause(at)
            if any(at in profile.resolved for profile in self.profiles):
                line = step.source.site(step.pos).function_line
                raise Unsupported(f"{self.body.name or 'a dfn'}[{line}]: {problem}") from None
            self.jump("failed")
        return None

    def close(self) -> None:
        """Write the way in and the way out, now that it is known which variables are shared."""
        self.place("erred")
        if self.program.tables.has_handlers and self.source is not None:
            self.use(calling.note_place, self.load(self.where))
        self.place("failed")
        self.finish(k.FAILED)
        self.place("leave")
        self.store_first(0, self.where)
        if not self.is_frame:
            for variable in self.instance.variables.values():
                self.place_of(variable)
        for variable, place in self.places.items():
            self._bind(variable, place)
        if self.sets_origin:
            self.opening.append(f"%io = getelementptr i8, ptr %run, i64 {k.RUN['io'].offset}")
            self.opening.append("%origin = load i64, ptr %io")
            self.store("%origin", "%io")
        if self.tail_calls:
            self._make_tail_call()
        self.end(f"ret i64 {self.load(self.answer)}")
        self.define(f"i64 {self.instance.symbol}({_ARGUMENTS}) nounwind")

    def store_first(self, word: object, place: str) -> None:
        self.opening.append(f"store i64 {word}, ptr {place}")

    def _bind(self, variable: Variable, place: str) -> None:
        """A shared local is shallow-bound: its slot's old word is put back at the end."""
        is_own = variable.owner is self.instance and not self.is_frame
        if variable.slot is None:
            self.opening.append(f"{place} = alloca i64")
            self.store_first(k.ABSENT, place)
        else:
            self.opening.append(f"{place} = getelementptr i64, ptr %run, i64 {variable.slot}")
        if not is_own:
            return
        if variable.slot is not None:
            self.opening.append(f"{place}.old = load i64, ptr {place}")
            self.store_first(k.ABSENT, place)
        key = next(key for key, each in self.instance.variables.items() if each is variable)
        if key not in self.instance.functions and not (
            isinstance(key, tuple) and key[1] in _COUNTS
        ):
            self.release(self.load(place))
        if variable.slot is not None:
            self.store(f"{place}.old", place)

    def _make_tail_call(self) -> None:
        self.opening += [f"{self.next_call}.{part} = alloca i64" for part in range(3)]
        self.store_first(0, f"{self.next_call}.0")
        callee, a, w = [self.load(f"{self.next_call}.{part}") for part in range(3)]
        with self.only_if(self.emit(f"icmp ne i64 {callee}, 0")):
            given = f"ptr %run, i64 0, i64 {a}, i64 {w}"
            self.end(f"ret i64 {self.emit(f'musttail call i64 {self.address(callee)}({given})')}")


_COUNTS = "next", "end", "more"  # the parts of a :For that are not values


def _share_dynamic_names(program: Program) -> None:
    """A tradfn's local is in its name's slot, if any other code uses that name."""
    used = program.dotted | {each.name for each in program.globals.values()}
    bodies = [each for each in program.instances.values() if isinstance(each.function, Traditional)]
    for instance in program.instances.values():
        names = {each.name for each in instance.variables.values()} - {""}
        clash = program.tables.free & names
        if instance in bodies:
            clash = names & program.functions_named | instance.functions.keys() & used
            clash |= {
                n
                for n, seen_in in program.local_functions
                if n in names and seen_in != instance.function.body
            }
            for name in names & used:
                instance.variables[name].slot = program.slot_of(instance.space, name)
        if clash:
            raise Unsupported(f"the local name {min(clash)} hides what another function uses")
    if program.tables.written_members & program.functions_named:
        raise Unsupported("a function in a namespace is replaced")
    random = any(getattr(site.python, "name", "") == "?" for site in program.tables.sites)
    if (random or program.tables.sets_origin) and (
        program.tables.records.keys() != {lookups.SPACE} or program.tables.visits
    ):
        raise Unsupported("it sets ⎕IO or uses ?, and runs in more than one namespace")


class Compiled:
    """`entry` takes the run, the step to start at or else `steps.FIRST_CALL`, and two arguments."""

    def __init__(self, program: Program, written: list[_Function]) -> None:
        while program.unwritten:
            instance = program.unwritten.pop(0)
            function = instance.function
            body = dfn_body(function.braces) if isinstance(function, Direct) else None
            written.append(_Function(program, instance, getattr(function, "body", body)))
            written[-1].write_all()
        _share_dynamic_names(program)
        for each in written:
            each.close()
        lines = sum([each.count("\n") for each in program.definitions])
        if lines > _MOST_LINES:
            raise Unsupported("it is too long")
        if program.tables.has_handlers:
            program.definitions = [d.replace(ONLY_WITH_HANDLERS, "") for d in program.definitions]
        self.code = linker.compiled(program, _PASSES, int(lines < _MOST_OPTIMISED))
        for site, instance in program.entered.items():
            site.set(routine=self.code.address(instance.symbol[1:]))
        self.entry = linker.callable_at(self.code.address("function0"), 3)
        self.tables: Tables = program.tables
        self.tables.lookups.found = []
        self.first_words = array.array("q", bytes(8 * FIRST_SLOT)) + array.array(
            "q", self.tables.slots
        )


def _program(given: list[Any]) -> Program:
    if not objects.are_as_expected():
        raise Unsupported("this Python keeps its objects in an unknown way")
    return Program(given, session().profiles)


def compile_call(given: list[Any], valence: int) -> Compiled:
    """`given` is the current namespace and a function."""
    program = _program(given)
    program.instance(program.known(lookups.START, lookups.SPACE), valence)
    return Compiled(program, [])


def compile_frame(given: list[Any], body: ir.Body, entries: set[int], steps: set[int]) -> Compiled:
    """`given` is the current namespace and the frame's scope. Any other step ends the run."""
    program = _program(given)
    instance = program.instances[None] = Instance(None, 0, 0, Outside(lookups.START, lookups.SPACE))
    function = _Function(program, instance, body, (entries, steps))
    function.write_all()
    return Compiled(program, [function])
