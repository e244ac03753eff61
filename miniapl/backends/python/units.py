"""Compiled code, and the way back from any line of it to a frame that the evaluator can run."""

from __future__ import annotations

import builtins
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from miniapl.backends.evaluator import places
from miniapl.backends.evaluator.calls import finish
from miniapl.backends.evaluator.expressions import note_known
from miniapl.backends.linking import call_tradfn
from miniapl.backends.profiles import Profile
from miniapl.backends.python import attempts, dotted, items, updates
from miniapl.backends.python.atoms import STORAGE, Atom, Point
from miniapl.backends.python.items import Leave
from miniapl.compiler import defined
from miniapl.display.output import show
from miniapl.errors import SPARE, TRAPPABLE, APLError, as_apl_error
from miniapl.operators import trains
from miniapl.primitives.select.indexing import index
from miniapl.runtime import dots, frames, namespaces, paths, statements, traps
from miniapl.runtime.arguments import truth
from miniapl.runtime.context import poll, session
from miniapl.runtime.frames import READER, Frame, Jump, Kind
from miniapl.runtime.lending import scope_for
from miniapl.runtime.namespaces import Cell, Constant, Scope
from miniapl.values import arrays, functions, listed

# What an inline operation raises for a value that it was not written for.
_GUARDS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
_HALTING = (Jump, KeyboardInterrupt)  # which need a frame if a function can be suspended
_WS_FULL = 1

# The globals of all generated code.
HELPERS: dict[str, Any] = {}
for _module in (
    *(builtins, arrays, functions, listed, namespaces, paths, dots, frames, statements, traps),
    *(trains, defined, places, attempts, dotted, items, updates),
):
    HELPERS |= {name: each for name, each in vars(_module).items() if name[0] != "_"}
HELPERS |= {each.__name__: each for each in (finish, call_tradfn, show, index, truth, scope_for)}
HELPERS |= {
    "blank": object.__new__,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "gcd": math.gcd,
    "hypot": math.hypot,  # the quickest bound on the items of a list
    "compress": itertools.compress,
    "count": itertools.count,
    "MISFITS": (Leave, *_GUARDS),
    "REALS": frozenset((int, float, bool)),
    "NO_NUMBERS": frozenset((str, namespaces.Namespace, arrays.Array, *listed.LISTED)),
}
HELPERS |= {"getrefcount": sys.getrefcount, "check_depth": lambda: None}


class Unit:
    """`points` says, for each line, where in the APL it is. `entries` are where it can start."""

    def __init__(
        self,
        profile: Profile,
        looping: bool,
        text: str,
        constants: dict[str, Any],
        names: list[str],
        points: list[Point | None],
        entries: set[int],
    ) -> None:
        self.profile, self.looping, self.text = profile, looping, text
        self.names, self.points, self.entries = names, points, entries
        self.body = profile.body
        self.disturbed: dict[FrameType | None, Frame | None] = {}  # calls whose frames were changed
        self.globals: dict[str, Any] = {"__builtins__": HELPERS, READER: self.read, "stale": False}
        self.globals |= constants
        self.globals |= {"disturbed": self.disturbed, "recover": self.recover}
        self.globals |= {"alert": self.alert, "calm": self.calm}
        self.globals["leave_if_between_steps"] = self.leave_if_between_steps
        exec(compile(text, "<apl>", "exec"), self.globals)

    def link(self, function: Any, scope: Scope) -> Callable[..., Any] | None:
        """The code, tied to the cells that its names have in a scope; None if one is special."""
        cells, space = [], scope.space
        for name in self.names:
            cells.append(cell := scope.nearest(name))
            if type(cell) is not Cell and (type(cell) is not Constant or name in self.body.locals):
                return None
        link: Callable[..., Callable[..., Any]] = self.globals["link"]
        return link(function, scope, space, space.session, *cells)

    def resume(self, frame: Frame) -> None:
        """Run a frame from the step that it has reached, as far as this code can."""
        if frame.loop is None or frame.loop[0] is not self:
            frame.loop = self, self.link(frame.function, frame.scope)
        if frame.loop[1] is not None:
            frame.loop[1](frame)

    def retire(self, at_once: bool = False) -> None:
        """No new call may use this code. `at_once`, those that are running leave it too."""
        self.globals["stale"] = True
        if at_once:
            self.disturbed[None] = None

    def alert(self) -> None:
        poll()
        if self.globals["stale"]:
            raise Leave

    def leave_if_between_steps(self, python: FrameType) -> None:
        """For a trace function: at the head of a block, send a running call to the evaluator."""
        line = self.text.split("\n")[python.f_lineno - 1]
        if self.points[python.f_lineno] is not None and line.strip() == "while True:":
            raise Leave

    def calm(self) -> None:
        self.disturbed.pop(sys._getframe(1), None)

    def read(self, python: FrameType) -> Frame | None:
        """The frame of a running call. A loop's is the evaluator's, brought up to date."""
        point = self.points[python.f_lineno] if python.f_code.co_name == "run" else None
        if point is None or point.finished:
            return None
        frame = self._frame(python, point)
        return None if self.looping else frame

    def _frame(self, python: FrameType, point: Point) -> Frame:
        variables = python.f_locals
        frame = variables["frame"] if self.looping else self.disturbed.get(python)
        if frame is None:
            frame = _Compiled(self, python, point)
        frame.at, frame.pos = point.at, point.pos
        frame.slots = [variables.get(f"s{number}") for number in range(self.body.slots)]
        return frame

    def recover(self, exception: BaseException, *_: object) -> int | Frame:
        """Deal with what the code has raised: give a step to go on from, or a frame to evaluate."""
        if type(exception) is MemoryError:
            SPARE.clear()  # before anything more is allocated
        trace = exception.__traceback__
        if trace is None or trace.tb_frame is not sys._getframe(1):  # there was no room to add it
            raise exception.with_traceback(None)
        python, point, state = trace.tb_frame, self.points[trace.tb_lineno], session()
        if point is None or point.finished:
            raise exception
        if point.call is not None and point.call[2] is not None:
            state.space = python.f_locals["space"]
        if type(exception) is Leave or (trace.tb_next is None and isinstance(exception, _GUARDS)):
            exception.__traceback__ = None  # a cycle, which would keep the frame's values alive
            return self._surprised(python, point, point.done)
        del trace  # through which each caller's `recover` would keep all the deeper frames alive
        if isinstance(exception, statements.GaveFunction) and point.call and exception.maker:
            op, called, space = [_value(each, python.f_locals) for each in point.call]
            if exception.is_from(called):
                given = exception.claim(called if space is None else dots.qualified(space, called))
                return self._surprised(python, point, (*point.done, (op, Atom("", value=given))))
        if isinstance(exception, TRAPPABLE) and not self.disturbed:
            exception = as_apl_error(exception)
            if (at := self._pass_or_catch(exception, python, point)) is not None:
                return at
        elif not (self.disturbed or isinstance(exception, _HALTING if state.suspend else Jump)):
            raise exception
        frame = self._hand_over(python, point)
        frame.pending = exception
        return frame

    def _pass_or_catch(self, error: APLError, python: FrameType, point: Point) -> int | None:
        """The usual cases of an error, without the cost of a frame. None for any other."""
        state, step = session(), self.body.steps[point.at]
        if error.verdict is not traps.HANDLED and any(state.traps):
            return None
        handler = None
        if step.handlers:
            variables = python.f_locals
            slots = {each.slot: variables[f"s{each.slot}"] for each in step.handlers}
            handler = traps.handler_for(step.handlers, slots, error)
        if handler.start not in self.entries if handler else self.looping:
            return None
        if handler is None and state.suspend is not None:
            if error.verdict is None and _is_caught_nearby(error, python.f_back):
                error.verdict = traps.HANDLED
            error.verdict = error.verdict or traps.decide(error, state)
            if error.verdict is not traps.HANDLED:
                return None
        error.trail.append((step.source, point.pos))
        if isinstance(error, statements.GaveFunction):
            error.maker = None
        if handler is None:
            if error.number == _WS_FULL:  # its traceback would keep every call's arrays alive
                error.__traceback__ = error.__context__ = None
            raise error from error.__cause__
        traps.catch(error, handler, variables["saved"], state)
        return handler.start

    def _surprised(self, python: FrameType, point: Point, done: Any) -> Frame:
        frame, variables = self._hand_over(python, point), python.f_locals
        frame.known = {}
        for op, atom in done:
            value = _value(atom, variables)
            if value is not None:
                note_known(frame.known, op, value)
                self.profile.observe(point.at, op, value)
        if any(each is arrays.NO_RESULT for each in frame.known.values()):
            frame.known, frame.pending = {}, arrays.no_result()
        self.profile.note_failure(point.at, point.pos)
        return frame

    def _hand_over(self, python: FrameType, point: Point) -> Frame:
        frame = self._frame(python, point).capture()
        self.disturbed.pop(python, None)
        self.profile.refresh()
        if self.globals["stale"] and isinstance(frame.function, defined.Defined):
            frame.function.unlink()
        return frame


def _is_caught_nearby(error: APLError, python: FrameType | None) -> bool:
    """Whether a compiled caller has a handler. It is what `decide` finds, but makes no frames."""
    while python is not None and python.f_code not in frames.EVALUATORS:
        if (read := python.f_globals.get(READER)) and python.f_code.co_name == "run":
            unit = read.__self__
            point = unit.points[python.f_lineno]
            for handler in unit.body.steps[point.at].handlers if point else ():
                if traps.catches(python.f_locals[f"s{handler.slot}"] or (), error):
                    return True
        python = python.f_back
    return False


class _Compiled(Frame):
    """The frame of a compiled call. Until it is captured, a dfn's lacks its Python variables."""

    hid: dict[str, Any] = {}  # noqa: RUF012  (what the code of a tradfn will put back)

    def __init__(self, unit: Unit, python: FrameType, point: Point) -> None:
        variables, body = python.f_locals, unit.body
        if body.kind is Kind.DFN:
            scope = variables.get("scope") or variables["self"].scope.inner()
        else:
            scope = scope_for(variables["space"], body.free, body.opens)
        super().__init__(body, scope, variables["self"])
        self.saved, self.bounce = variables.get("saved"), variables.get("bounce", False)
        self.valence = unit.profile.valence
        self.profile = None if None in unit.disturbed else unit.profile
        self.origin: tuple[Unit, FrameType, Point] | None = unit, python, point

    def holds(self, name: str) -> bool:
        return super().holds(name) or (self.origin is not None and name in self.origin[2].names)

    def covered(self) -> dict[str, Any]:
        return self.hid | super().covered()

    def set_covered(self, name: str, value: Any) -> None:
        if name in self.hid:
            self.hid[name] = value
        else:
            super().set_covered(name, value)

    def capture(self) -> Frame:
        if self.origin is not None:
            (unit, python, point), self.origin = self.origin, None
            if (known := unit.disturbed.get(python)) is not None:  # another reading of this call
                self.__dict__ = known.__dict__
                return known
            unit.disturbed[python], variables = self, python.f_locals
            if self.kind is Kind.DFN:
                self.scope.saved = self.saved = {} if self.saved is None else self.saved
                self.scope.set_all(_values(point.names, variables))
                self.before = {key: _values(each, variables) for key, each in point.before.items()}
            else:
                names = enumerate(sorted(self.body.locals))
                self.hid = {name: variables[f"h{number}"] for number, name in names}
        return self


def _values(atoms: Mapping[str, Atom | None], variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _value(atom, variables) for name, atom in atoms.items()}


def _value(atom: Any, variables: Mapping[str, Any]) -> Any:
    if not isinstance(atom, Atom):
        return atom
    if atom.is_constant:
        return atom.value
    if atom.items is not None:
        return arrays.vector([_value(each, variables) for each in atom.items])
    if atom.inside is not None:
        return arrays.enclose(_value(atom.inside, variables))
    if atom.listed is not None and atom.listed.fact is not None:
        made = HELPERS[STORAGE[atom.listed.fact.type]]()
        made.listed = variables[atom.listed.code]
        return made
    if atom.run is not None:
        first, count = [_value(each, variables) for each in atom.run]
        return listed.ints([*range(first, first + count)])
    name, _, in_cell = atom.code.partition(".")
    return variables[name].value if in_cell else variables.get(name)
