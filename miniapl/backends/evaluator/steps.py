"""Running the steps of a frame, and handling the errors that reach it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.backends.evaluator.expressions import Evaluation, Surprise, executing
from miniapl.compiler import ir
from miniapl.compiler.control import step_of
from miniapl.compiler.resolve import resolve
from miniapl.display.output import show
from miniapl.errors import TRAPPABLE, APLError, as_apl_error, syntax_error, value_error
from miniapl.primitives.search.match import matches
from miniapl.runtime import traps
from miniapl.runtime.arguments import string, truth
from miniapl.runtime.frames import EVALUATORS, Abort, Frame, Jump, Kind
from miniapl.runtime.namespaces import Managed
from miniapl.runtime.statements import GaveFunction, line_of, unentered, whole
from miniapl.values.arrays import NO_RESULT, Value, items, result, vector
from miniapl.values.functions import NOT_ARRAYS, Role


def run(frame: Frame) -> Any:
    """Run a frame from the step that it has reached. A dfn may give a tail call, as a tuple."""
    machine = _Machine(frame, run)
    due = machine.state.due
    state = machine.state
    while True:
        try:
            if frame.pending is not None:
                pending, frame.pending = frame.pending, None
                raise pending
            while True:
                at, step = frame.at, frame.body.steps[frame.at]
                frame.pos = step.pos
                if (watcher := state.watcher) is not None:
                    found = watcher.step(frame, machine.advance)
                elif step.within is None:
                    found = _STEPS[type(step)](machine, step)
                else:
                    found = machine.step_within(step)
                if due:
                    machine.run_due(at)
                if found is not None:
                    return found
                if frame.profile is not None:
                    frame.profile.after_step(frame, at)
                    if frame.pending is not None:
                        break
        except Jump as jump:
            if not machine.takes_branches():
                raise
            frame.at = step_of(frame.body, jump.line)
        except TRAPPABLE as exception:
            error = as_apl_error(exception)
            error.trail.append((frame.step.source, frame.pos))
            if not machine.handles(error):
                if error is exception:
                    raise
                raise error from None
            if machine.answer is not None:
                return machine.answer
        except KeyboardInterrupt as interrupt:
            if not machine.suspends(interrupt):
                raise


EVALUATORS.add(run.__code__)


def _names_managed(late: ir.Late, frame: Frame) -> bool:
    """Whether a phrase in a class names a property, or the like."""
    cells = frame.scope.space.cells
    return any(isinstance(cells.get(name), Managed) for name in late.names)


class _Machine(Evaluation):
    """Each step gives the frame's result, or None after setting `frame.at` to the next step."""

    answer: Any = None  # the result, if a ⎕TRAP has given one

    def takes_branches(self) -> bool:
        return self.frame.kind is Kind.TRADFN or bool(self.frame.body.lines)

    def statement(self, step: ir.Step, tail: bool = False) -> tuple[Any, ir.Resolved]:
        """The value of a step's phrase, which may be missing, and how it was bound."""
        frame, improved = self.frame, self.state.accelerate != "off" and not self.frame.plain
        assert step.late is not None
        try:
            while True:
                resolved = resolve(step.late, frame.scope, frame.known, improved)
                if frame.profile is not None and not frame.known:
                    frame.profile.note_resolved(frame.at, resolved)
                    if frame.scope.space.model is not None and _names_managed(step.late, frame):
                        frame.profile.note_surprise(frame.at)  # the other steps can be compiled
                try:
                    op = resolved.expression
                    if resolved.ending is not ir.Ending.PASSED:
                        return self.value(op), resolved
                    return self.outcome(op, tail), resolved
                except Surprise as surprise:
                    surprise.__traceback__ = None  # a cycle, which would keep its values alive
                    frame.known = frame.known | surprise.known
                    if frame.profile is not None:
                        frame.profile.note_surprise(frame.at)
        finally:
            frame.known = Frame.known

    def array(self, step: ir.Step) -> Value:
        found = result(self.statement(step)[0])
        if type(found) in NOT_ARRAYS:
            self.frame.pos = step.pos
            raise syntax_error("an array is needed here, not a function or operator")
        return found

    def entity(self, step: ir.Step, tail: bool = False) -> tuple[Any, ir.Ending]:
        """What a statement gives, with `Session.shy` saying whether to show it."""
        found, resolved = self.statement(step, tail)
        if resolved.ending is not ir.Ending.PASSED:
            self.state.shy = resolved.ending is ir.Ending.QUIET
        if resolved.ending is ir.Ending.QUIET and resolved.expression.role is not Role.ARRAY:
            found = NO_RESULT
        return found, resolved.ending

    def run_due(self, at: int) -> None:
        """Call the triggers and destructors that a step has set off, as a part of that step."""
        frame, state = self.frame, self.state
        if frame.inline or state.running_due:
            return
        if frame.profile is not None:  # compiled code would not wait for them
            frame.profile.give_up()
        following, frame.at = frame.at, at
        state.run_due()
        frame.at = following

    def go(self, mark: ir.Mark | None = None) -> None:
        self.frame.at = self.frame.at + 1 if mark is None else mark.step

    def slot(self, slot: int) -> Any:
        if self.frame.slots[slot] is None:
            raise unentered()
        return self.frame.slots[slot]

    def advance(self) -> Any:
        """Take the step that the frame is at now."""
        step = self.frame.step
        self.frame.pos = step.pos
        return _STEPS[type(step)](self, step) if step.within is None else self.step_within(step)

    def step_within(self, step: ir.Step) -> Any:
        frame, state = self.frame, self.state
        assert step.within is not None
        before = frame.scope, state.space
        try:
            state.space = self.slot(step.within)
            frame.scope = frame.view_of(state.space)
            return _STEPS[type(step)](self, step)
        finally:
            frame.scope, state.space = before

    def _show(self, step: ir.Show) -> None:
        show(self.entity(step)[0])
        self.go()

    def _give(self, step: ir.Give) -> Any:
        if step.late is None:
            self.state.shy = False
            return NO_RESULT
        frame = self.frame
        in_dfn = frame.kind is Kind.DFN
        found, ending = self.entity(step, in_dfn and not step.handlers)
        if ending is ir.Ending.QUIET and not step.always:
            return self.go()
        if in_dfn and type(found) in NOT_ARRAYS:
            frame.pos = step.pos
            raise syntax_error("the result of a dfn must be an array, not a function or operator")
        return found

    def _default(self, step: ir.Default) -> None:
        if "⍺" not in self.frame.scope:
            self.frame.scope.bind("⍺", result(self.statement(step)[0]))
        self.go()

    def _test(self, step: ir.Test) -> None:
        self.go(step.yes if truth(self.array(step)) else step.no)

    def _goto(self, step: ir.Goto) -> None:
        if step.late is None:
            self._offer_branch(None)
            raise Abort
        target = self.array(step)
        self.frame.pos = step.pos
        if (line := line_of(target)) is None:
            return self.go()
        if not self.takes_branches():
            self._offer_branch(line)
            raise Jump(line)
        self.frame.at = step_of(self.frame.body, line)

    def _offer_branch(self, line: int | None) -> None:
        """One that is typed while a function is suspended is for that function."""
        if self.state.debugger is not None:
            self.state.debugger.branch(line)

    def _keep(self, step: ir.Keep) -> None:
        self.frame.slots[step.slot] = step.read(self.array(step))
        self.go()

    def _next(self, step: ir.Next) -> None:
        item = next(self.slot(step.slot), None)
        if item is not None:
            self.assign(step.target, whole(item), {})
        self.go(step.done if item is None else None)

    def _receive(self, step: ir.Receive) -> None:
        slots = self.frame.slots
        if slots[step.slot] is not None:
            self.assign(step.target, slots[step.slot], {})
            slots[step.slot] = None
        self.go()

    def _case(self, step: ir.Case) -> None:
        value = self.array(step)
        cases = items(value) if step.listed else [value]
        if step.slot is not None:
            fits = any(matches(self.slot(step.slot), case) for case in cases)
        elif (error := self.state.dmx) is None:
            raise unentered()
        else:
            fits = any(traps.catches(traps.error_numbers(case), error) for case in cases)
        self.go(None if fits else step.no)

    def _arm(self, step: ir.Arm) -> None:
        frame, handler = self.frame, step.handler
        frame.slots[handler.slot] = traps.error_numbers(self.array(step))
        if handler.unwound:
            before = {name: frame.scope.get(name) for name in handler.unwound}
            frame.before = (frame.before or {}) | {handler: before}
        self.go()

    def _forget(self, step: ir.Forget) -> None:
        traps.forget(step.handler, self.frame.saved, self.state)
        self.go()

    def _end(self, step: ir.End) -> Any:
        found = [self.frame.home.get(name) for name in step.names]
        self.state.shy = step.shy
        if len(found) <= 1:
            return NO_RESULT if not found or found[0] is None else found[0]
        if any(type(each) in NOT_ARRAYS for each in found):
            raise value_error(f"{self.frame.body.name} did not set each name of its result")
        return vector(found)

    def _raise(self, step: ir.Raise) -> None:
        error = step.error.again()
        self.frame.pos = error.trail.pop()[1] if error.trail else step.pos
        raise error

    # Errors

    def handles(self, error: APLError) -> bool:
        """Deal with an error if that falls to this frame, and say where to go on."""
        frame, state = self.frame, self.state
        state.space = frame.scope.space
        if isinstance(error, GaveFunction):
            error.maker = None
        verdict = error.verdict = error.verdict or traps.decide(error, state)
        if verdict is traps.HANDLED:
            handler = traps.handler_for(frame.step.handlers, frame.slots, error)
            if handler is not None:
                frame.saved = {} if frame.saved is None else frame.saved
                traps.catch(error, handler, frame.saved, state)
                frame.scope.set_all((frame.before or {}).get(handler, {}))
                frame.at = handler.start
            return handler is not None
        if verdict.action == "S":
            return not traps.is_leaving(frame, error) and self.suspends(error)
        if not traps.falls_to(frame, error, state):
            return False
        state.record(error)
        self._remedy(string(verdict.remedy, "a trap's expression"))
        return True

    def suspends(self, failure: BaseException) -> bool:
        """Whether somebody has looked into a failure here, and wants the frame to go on."""
        frame, state = self.frame, self.state
        if state.suspend is None or frame.function is None or state.speculating:
            return False
        state.space, frame.known = frame.scope.space, Frame.known
        return state.suspend(frame, failure)

    def _remedy(self, text: str) -> None:
        frame, remedy = self.frame, executing(text, self.frame.scope)
        remedy.remedy = True
        try:
            found = run(remedy)
        except APLError as error:
            if error.signalled and len(error.trail) == 1:  # as if the function had signalled it
                error.trail[0] = frame.step.source, frame.pos
            raise
        except Jump as jump:
            if not self.takes_branches():
                raise
            frame.at = step_of(frame.body, jump.line)
            return
        if self.takes_branches():
            show(found)
            frame.at = step_of(frame.body, frame.step.source.function_line + 1)
        else:
            self.answer = found


_STEPS: dict[type, Callable[[_Machine, Any], Any]] = {
    ir.Show: _Machine._show,
    ir.Give: _Machine._give,
    ir.Default: _Machine._default,
    ir.Test: _Machine._test,
    ir.Jump: lambda self, step: self.go(step.to),
    ir.Goto: _Machine._goto,
    ir.Keep: _Machine._keep,
    ir.Next: _Machine._next,
    ir.Receive: _Machine._receive,
    ir.Case: _Machine._case,
    ir.Arm: _Machine._arm,
    ir.Forget: _Machine._forget,
    ir.End: _Machine._end,
    ir.Raise: _Machine._raise,
}
