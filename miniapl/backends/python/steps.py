"""Writing Python for each kind of step."""

from __future__ import annotations

from miniapl.backends import seen
from miniapl.backends.python import dotted, vectors
from miniapl.backends.python.atoms import Atom, is_a
from miniapl.backends.python.blocks import Blocks
from miniapl.backends.python.expressions import Calling
from miniapl.backends.python.writer import Leaves
from miniapl.compiler import ir
from miniapl.compiler.control import step_of
from miniapl.compiler.passes.liveness import names_from
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.compiler.resolve import resolve_with
from miniapl.runtime import statements
from miniapl.runtime.frames import Handler
from miniapl.runtime.traps import error_numbers
from miniapl.syntax.tree import walk
from miniapl.values.arrays import Array, items
from miniapl.values.functions import Role

_CONDITIONALS = ("/", "⌿", "⍴", "↑")  # as in →(condition)/label


class Steps(Blocks):
    def resolved(self, step: ir.Step) -> ir.Resolved:
        """The step's phrase as it has always been bound. If there is none, the evaluator has it."""
        found, late = self.profile.resolved.get(self.at), step.late
        assert late is not None
        if self.profile.force and self.at not in self.profile.resolved:
            roles = tuple([self._role(name) for name in late.names])
            found = resolve_with(late, roles, lambda space, name: None, True)
            found = (
                None if any(isinstance(op, ir.Member) for op in walk(found.expression)) else found
            )
        if found is None:
            raise self.leave()
        self.statement = found.expression
        return found

    def _role(self, name: str) -> Role:
        atom = self.path.names.get(name)
        return atom.role if atom else self.path.shared.get(name) or self.profile.role_now(name)

    def array(self, step: ir.Step) -> Atom:
        op = self.resolved(step).expression
        if op.role is not Role.ARRAY:
            raise self.leave()
        return self.operand(op)

    def holds(self, condition: Atom) -> str:
        type_ = self.type_of(condition)
        if not is_a(type_, "i") or self.doubted:
            return f"truth({self.made(condition)})"
        self.typed(condition, "i")
        self.within(condition, 0, 1)
        return condition.code

    def _show(self, step: ir.Show) -> int:
        resolved, function = self.resolved(step), None
        op = resolved.expression
        if resolved.ending is ir.Ending.PASSED and isinstance(op, Calling):
            found, function = self.call(op)
        else:
            found = self.value(op)
        if function is not None:
            shown = (
                f"{found.code} is not NO_RESULT and not ({function.code}.may_be_shy and state.shy)"
            )
            self.line(f"if {shown}: state.shy = False; show({found.code})")
            self._arrive(self.at + 1)
            self.guard("disturbed")
            return self.at
        if not _is_shy(resolved):
            self.line(f"state.shy = False; show({self.made(self.push(op, found))})")
        return self.at + 1

    def _give(self, step: ir.Give) -> int:
        if not self.in_dfn:
            raise self.leave()
        if step.late is None:
            raise self.end("state.shy = False; return NO_RESULT")
        resolved = self.resolved(step)
        op, quiet = resolved.expression, resolved.ending is ir.Ending.QUIET
        if quiet and not step.always:
            self.value(op)
            return self.at + 1
        if op.role is not Role.ARRAY:
            raise self.leave()
        if resolved.ending is ir.Ending.PASSED and isinstance(op, Calling):
            found, function = self._last_call(op, step)
        else:
            found, function = self.value(op), None
        if function is None:
            raise self.end(
                f"state.shy = {_is_shy(resolved)}; return {self.made(self.push(op, found))}"
            )
        self.line("if disturbed: calm()")
        self.line(f"if not {function.code}.may_be_shy: state.shy = False")
        raise self.end(f"return {found.code}")

    def _last_call(self, op: Calling, step: ir.Step) -> tuple[Atom, Atom | None]:
        if step.handlers or not isinstance(op, ir.Call):
            return self.call(op)
        if (
            not isinstance(op.function, (ir.Load, ir.Closure, ir.Derive))
            or op.function.role is Role.HYBRID
        ):
            return self.call(op)
        if (found := self.consuming(op)) is not None:
            return found, None
        function, space, a, w = self.arguments(op)
        is_derived = isinstance(op.function, ir.Derive) and type(op.function.operator) is ir.Const
        if not function.is_constant and not is_derived:  # so it may be a dfn
            a, w = a and Atom(self.made(a), a.kinds), Atom(self.made(w), w.kinds)
            self._tail_call(op, function, a, w)
        return self.apply(op, function, space, a, w)

    def _tail_call(self, op: ir.Call, function: Atom, a: Atom | None, w: Atom) -> None:
        f, given, before = function.code, ", ".join([e.code for e in (a, w) if e]), self.path
        self.calls = True
        if self.profile.valence == 1 + (a is not None):
            with self.block(f"if {f} is self:"):
                self.path = before.fork()
                self.line(f"{'a, w' if a else 'w'} = {given}")
                self.path.held -= {"a", "w"}
                if self.path.held:
                    self.line(" = ".join([*sorted(self.path.held), "None"]))
                if self.body.captured:
                    self.line("scope.clear()")
                self.recurs = True
                self.line("continue" if self.current == 0 else "at = 0; break")
            self.path = before
            if f == "self":
                raise Leaves
        with self.block(f"if type({f}) is Dfn:"):
            self.line(f"if bounce: return HAND_BACK({f}, {a.code if a else None}, {w.code})")
            self.line(f"t = {f}.{'dyad' if a else 'monad'}({given}, True)", finished=True)
            self.line("return rebound(t) if type(t) is tuple else t", finished=True)

    def _default(self, step: ir.Default) -> int:
        if "⍺" not in self.path.names:
            self.name("⍺", self.value(self.resolved(step).expression))
        return self.at + 1

    def _test(self, step: ir.Test) -> int:
        test = self.holds(self.array(step))
        self.branch(test if step.yes is None else f"not {test}", self.at + 1)
        return (step.yes or step.no or ir.Mark()).step

    def _jump(self, step: ir.Jump) -> int:
        return step.to.step

    def _goto(self, step: ir.Goto) -> int | None:
        if step.late is None or not self.body.lines:
            raise self.leave()
        match op := self.resolved(step).expression:
            case ir.Const(int() as line):
                return self._line(line)
            case ir.Call(ir.Op() as test, ir.Const(f) as function, ir.Const(int() as line)) if (
                glyph_of(function) in _CONDITIONALS and seen.only(self.seen(test), seen.WHOLE)
            ):
                condition, self.pos = self.operand(test), op.pos
                if vectors.is_whole(self, condition) and not self.doubted:
                    self.branch(self.holds(condition), step_of(self.body, line))
                    return self.at + 1
                target = self.primitive(f, condition, self.constant(line), self.seen(op))
                self.push(op, target)
            case _:
                target = self.array(step)
        self.pos = step.pos
        line_code = self.assign(f"line_of({self.made(target)})", seen.INT).code
        places = {n: step_of(self.body, n) for n in self.body.labels.values()}
        self.branch(f"{line_code} == 0", len(self.body.lines))
        with self.block(f"if {line_code} is not None:"):
            self.line(f"at = {self.constant(places).code}[{line_code}]; break")
        return self.at + 1

    def _line(self, line: int) -> int:
        at = step_of(self.body, line)
        if at <= self.at and at not in self.starts:
            raise self.leave()
        return at

    def _keep(self, step: ir.Keep) -> int:
        match self.resolved(step).expression:
            case ir.Call(None, ir.Const(f) as function, count) as op if (
                step.read is statements.in_turn and glyph_of(function) == "⍳"
            ):
                atom = self.each(op, [count])[0]
                if vectors.is_whole(self, atom) and not self.doubted:
                    self.typed(atom, "i")
                    self.within(atom, 0, 1 << 27)  # past which ⍳ itself may not fit
                    origin = "settings.io"
                    self.line(f"s{step.slot} = iter(range({origin}, {origin} + {atom.code}))")
                    return self.at + 1
                value = self.primitive(f, None, atom, self.seen(op))
            case _:
                value = self.array(step)
        read = "" if step.read is statements.same else self.constant(step.read).code
        self.line(f"s{step.slot} = {read}({self.made(value)})")
        self.path.filled.add(step.slot)
        return self.at + 1

    def _next(self, step: ir.Next) -> int:
        item = Atom(self.variable())
        self.line(f"for {item.code} in s{step.slot}: break")  # which is quicker than `next`
        self.branch(None, step.done.step)
        self.path.held.add(item.code)
        keep = self.steps[self.at - 1]
        self._share_out(
            step.target, item.code, isinstance(keep, ir.Keep) and keep.read is statements.in_each
        )
        return self.at + 1

    def _share_out(self, target: ir.Op, value: str, is_tuple: bool = False) -> None:
        """Assign to plain names, with no guard: the value could not be had again."""
        if isinstance(target, ir.Load):
            self.note_written(target.name)
            self.drop_lists(target.name)
            return self.line(
                f"{self.cell(target.name)}.value = {f'whole({value})' if is_tuple else value}"
            )
        if isinstance(target, ir.Setting):
            variable = self.constant(target.variable).code
            return self._run_anything(f"set_local(None, {variable}, whole({value}))")
        assert isinstance(target, ir.Strand)
        parts = [self.holding(self.variable(), seen.FEW).code for _ in target.items]
        listed = value if is_tuple else f"getattr({value}, 'listed', None) or listing({value})"
        fits = f"(l := {listed}) and len(l) == {len(parts)}"
        self.line(f"{', '.join(parts)}, = l if {fits} else spread({value}, {len(parts)})")
        for each, part in zip(target.items, parts):
            self._share_out(each, part)

    def _receive(self, step: ir.Receive) -> int:
        with self.block(f"if s{step.slot} is not None:"):
            self._share_out(step.target, f"s{step.slot}")
            self.line(f"s{step.slot} = None")
        return self.at + 1

    def _case(self, step: ir.Case) -> int:
        case, chosen = self.array(step), f"s{step.slot}"
        if step.slot is None:
            test = f"caught({self.made(case)}, {step.listed})"
        elif not step.listed:
            test = vectors.matching(self, chosen, case)
        elif case.is_constant and 0 < len(cases := items(case.value)) <= vectors.MOST_UNMADE:
            tests = [vectors.matching(self, chosen, self.constant(each)) for each in cases]
            test = " or ".join([f"({each})" for each in tests])
        else:
            test = f"is_among({chosen}, {self.made(case)})"
        if step.slot not in self.path.filled:  # as when → leads into the structure
            self.guard(f"{'state.dmx' if step.slot is None else chosen} is None")
        self.branch(test, self.at + 1)
        return step.no.step

    def _arm(self, step: ir.Arm) -> int:
        numbers, handler = self.array(step), step.handler
        if (
            numbers.is_constant
            and (type(numbers.value) is int or getattr(numbers.value, "kind", "") == "i")
            and not (isinstance(numbers.value, Array) and len(numbers.value.shape) > 1)
        ):
            self.line(f"s{handler.slot} = {self.constant(error_numbers(numbers.value)).code}")
        else:
            self.line(f"s{handler.slot} = error_numbers({self.made(numbers)})")
        self.saves = True
        if self.in_dfn:
            self._arm_guard(handler)
        return self.at + 1

    def _arm_guard(self, handler: Handler) -> None:
        """Note what the locals are, and write the guard's own block unless it may use any.

        Those that are assigned only later do not count, since an error undoes that.
        """
        before: dict[str, Atom | None] = {}
        for name in sorted(handler.unwound):
            in_cell = name in self.path.shared
            before[name] = (
                self.assign(f"{self.cell(name)}.value") if in_cell else self.path.names.get(name)
            )
        self.path.before = {**self.path.before, handler: before}
        used, assigned = names_from(self.body, handler.start), self.path.names.keys()
        lost = self.body.locals & assigned | ({"⍺"} - assigned)
        if used is None or not used.isdisjoint(lost) or self.body.captured:
            del self.starts[handler.start]
            return
        path = self.starts[handler.start]
        path.names = {name: atom for name, atom in self.path.names.items() if name[0] in "⍺⍵∇"}
        path.before = {each: {} for each in self.path.before}

    def _forget(self, step: ir.Forget) -> int:
        self.line(f"forget({self.constant(step.handler).code}, saved, state)")
        self.saves = True
        return self.at + 1

    def _end(self, step: ir.End) -> None:
        if self.looping:
            raise self.leave()
        if len(step.names) > 1:
            parts = [self.assign(f"{self.cell(name)}.value") for name in step.names]
            self.guard(" or ".join([f"type({each.code}) in NOT_ARRAYS" for each in parts]))
            raise self.end(f"state.shy = {step.shy}; return few({self.listed(parts)})")
        found = "NO_RESULT"
        for name in step.names:
            cached = self.cached(name)
            found = cached.code if cached and cached.role is Role.ARRAY else ""
            if not found:
                found = self.assign(f"{self.cell(name)}.value").code
                self.line(f"if {found} is None: {found} = NO_RESULT")
                self.guard(f"type({found}) in NOT_ARRAYS")
        self.line(f"state.shy = {step.shy}; return {found}")

    def _raise(self, step: ir.Raise) -> None:
        raise self.leave()


def _is_shy(resolved: ir.Resolved) -> bool:
    """Whether it is an assignment, here or after a dot."""
    phrase = dotted.phrase_of(resolved.expression) if resolved.ending is ir.Ending.PASSED else None
    return phrase.assigns if phrase else resolved.ending is ir.Ending.QUIET
