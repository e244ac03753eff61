"""What a workspace has learnt of a body by evaluating it, and the code compiled from that.

A body is compiled once the evaluator has spent about as long on it as compiling will take. The code
only handles what has been seen. For anything else it hands its frame back to the evaluator, which
learns more, and in time the body is compiled again.
"""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any

from miniapl.backends import seen
from miniapl.backends.native.scalar import tiering
from miniapl.compiler import ir
from miniapl.compiler.passes.inline import is_inlinable
from miniapl.runtime.context import session, settings
from miniapl.runtime.forks import imported
from miniapl.runtime.frames import Frame, Kind
from miniapl.runtime.namespaces import Scope
from miniapl.values.functions import NOT_ARRAYS, Role, role_of

_RUNS_PER_COMPILE = 24  # of each step, that take as long as compiling it
_MOST_PATIENCE = 64  # times as long as at first, before a body is compiled yet again
_MOST_PROFILES = 4096  # ⍎ and ⎕FX can make bodies without end
_FAILURES_TO_GIVE_UP = 3  # of one guard
MANY = object()  # stands for a function that was not always the same, or cannot be inlined


class Profile:
    def __init__(self, body: ir.Body, valence: int, operands: dict[str, Role], force: bool) -> None:
        self.body = body
        self.valence = valence
        self.operands = operands
        self.force = force
        self.definition: Any = None  # a tradfn's
        self.origin = 0  # ⎕IO, when it was last evaluated
        self.scope: Scope | None = None  # where it is running, while it is being compiled
        self.kinds: dict[tuple[int, ir.Span], int] = {}  # by step and operation; see `seen`
        self.settled: set[tuple[int, ir.Span]] = set()  # the operations that have run twice
        self.functions: dict[tuple[int, ir.Span], Any] = {}
        self.resolved: dict[int, ir.Resolved | None] = {}  # by step; None if it has changed
        self.failures: Counter[tuple[int, int]] = Counter()  # of guards, by step and place
        self.suspects: set[tuple[int, int]] = set()  # those that failed in earlier code
        self.doubted: set[tuple[int, int]] = set()  # and again, so that nothing is assumed there
        self.units: dict[bool, Any] = {}  # the code for a whole call, and that for a loop
        self.heat = 0  # steps evaluated since the last compiling
        self.patience = 1
        self.learnt = False
        self.native = tiering.candidate_for(self)

    # What the evaluator tells it

    def observe(self, at: int, op: ir.Op, value: Any) -> None:
        if type(op) is ir.Const:
            return
        key = at, op.span
        if type(value) in NOT_ARRAYS:
            self._observe_function(key, value)
            return
        before = after = self.kinds.get(key, 0)
        if self.patience == 1 and key not in self.settled:
            after = 0  # the first value is often unlike the rest, as when a total starts at 0
            if before:
                self.settled.add(key)
        if (after := after | seen.kind_of(value)) != before:
            self.kinds[key], self.learnt = after, True

    def _observe_function(self, key: tuple[int, ir.Span], function: Any) -> None:
        before = self.functions.get(key)
        if before is not function and before is not MANY:
            inlinable = before is None and is_inlinable(function) and seen.is_light(function)
            self.functions[key], self.learnt = function if inlinable else MANY, True

    def note_resolved(self, at: int, resolved: ir.Resolved) -> None:
        before, self.origin = self.resolved.get(at, resolved), settings().io
        if at not in self.resolved or before not in (resolved, None):
            self.resolved[at], self.learnt = resolved if before is resolved else None, True

    def note_surprise(self, at: int) -> None:
        self.learnt |= self.resolved.get(at) is not None
        self.resolved[at] = None

    def note_failure(self, at: int, pos: int) -> None:
        self.heat += 2
        if self.resolved.get(at) is None and not isinstance(self.body.steps[at], ir.Next):
            return  # that was no guard: the code lacks this step
        self.failures[at, pos] += 1
        self.learnt |= (
            self.failures[at, pos] >= _FAILURES_TO_GIVE_UP and (at, pos) not in self.doubted
        )

    def after_step(self, frame: Frame, was_at: int) -> None:
        """Go on in compiled code, if the frame is in a loop that has any."""
        self.heat += 1
        if frame.kind is Kind.DFN:
            return
        if frame.at <= was_at and self.native and self.native.hooked and self.native.wants():
            self.native.resume(frame)
            unit = None
        elif frame.at <= was_at:
            unit = self.unit(True, frame.scope)
        else:
            unit = self.units.get(True) if frame.loop else None
        if unit is not None and frame.scope is frame.home and frame.at in unit.entries:
            unit.resume(frame)

    # Compiling

    def _is_ripe(self) -> bool:
        if self.force:
            return self.patience < _MOST_PATIENCE or self.heat > _RUNS_PER_COMPILE**2
        return self.heat > _RUNS_PER_COMPILE * (len(self.resolved) + 2) * self.patience

    def refresh(self) -> None:
        """Drop the code if enough has been learnt since, and enough time lost, to do better."""
        if self.units and self.learnt and self._is_ripe():
            failed = {key for key, n in self.failures.items() if n >= _FAILURES_TO_GIVE_UP}
            self.doubted |= failed & self.suspects
            self.suspects |= failed
            self.discard()

    def give_up(self) -> None:
        """Leave the body to the evaluator for good."""
        self.discard()
        self.heat, self.patience = -sys.maxsize, _MOST_PATIENCE

    def role_now(self, name: str) -> Role:
        return role_of(None if self.scope is None else self.scope.peek(name))

    def discard(self, at_once: bool = False) -> None:
        for unit in self.units.values():
            unit.retire(at_once)
        self.units.clear()
        self.failures.clear()

    def unit(self, looping: bool, scope: Scope) -> Any:
        """The compiled code, if there is any or it is time that there was."""
        self.refresh()
        if looping not in self.units and self._is_ripe():
            compiler = imported("miniapl.backends.python.functions")
            try:
                self.scope = scope
                self.units[looping] = compiler.compiled(self, looping)
            except RecursionError:  # the stack is nearly full, so there is no room to compile in
                return None
            finally:
                self.scope = None
            self.heat, self.learnt = 0, False
            self.patience = min(2 * self.patience, _MOST_PATIENCE)
        return self.units.get(looping)


def profile_of(body: ir.Body, valence: int, operands: dict[str, Role] = {}) -> Profile | None:  # noqa: B006
    """None if only the evaluator may run the body."""
    state = session()
    if state.accelerate == "off" or (state.watcher is not None and state.watcher.watches(body)):
        return None
    key = body, valence, *operands.values()
    if (found := state.profiles.get(key)) is None:
        if len(state.profiles) >= _MOST_PROFILES:
            forget_code(at_once=False)
        found = state.profiles[key] = Profile(body, valence, operands, state.accelerate == "force")
    return found


def forget_code(at_once: bool = True) -> None:
    """Send every function back to the evaluator. `at_once`, a running one goes after its call."""
    session().forget_code(at_once)
