"""When a body is worth native code.

Compiled Python counts its calls and turns of loops, and after every so many the time since the last
look is added to each body on the stack. A body that is warm is hooked, so that its calls come here.
It is compiled once it has run for several times as long as that takes; or sooner, if it was warm
in one input and is wanted again by another, for then it is likely to be wanted many times.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
import time
from typing import Any

from miniapl.backends.native import engine
from miniapl.compiler.defined import Defined
from miniapl.runtime.caching import cache_folder
from miniapl.runtime.context import session
from miniapl.runtime.forks import imported
from miniapl.runtime.frames import EVALUATORS, READER, Frame
from miniapl.syntax.structure import items_in
from miniapl.values.arrays import Value

TICKS_PER_LOOK = 48
WARM = 0.005  # seconds
HOT = 0.75  # seconds: about five times what a first program takes to compile
_SLOWEST_TICK = 5e-4  # seconds; slower steps are work on large arrays, where Python is as quick
_MOST_MISSES = 64  # calls in a row that come here for nothing, before a body is unhooked
_DEEP = 6  # calls of one body on the stack, which are then likely to have long ones among them
_COLD = 4  # times as long, that compiling takes with an empty cache
_CHARGES_APART = 100  # times what one takes
_MOST_FRAMES = 2000  # of Python, that a look goes through
_MOST_RESTS = 6
_ENTERING = f"{__package__}.entering"


class Candidate:
    """One profile's chances. `reason` says why it has no native code, if it has been refused."""

    def __init__(self, profile: Any) -> None:
        self.profile = profile
        self.seconds = 0.0
        self.warm_in: int | None = None  # the input in which it became warm
        self.hooked = self.ripe = False
        self.watched = True  # whether its compiled Python counts
        self.may_run_long = True  # whether it has a loop or a call
        self.is_brief = False  # whether it has been called many times in one input
        self.misses = self.rests = 0
        self.resting_until = 0.0  # in its own seconds
        self.credit = 0.0  # seconds that native code has saved
        self.programs: dict[Any, list[Any]] = {}
        self.loops: dict[Any, Any] = {}  # a `Loop` for each operator that it is an operand of
        self.runs = 0  # that ended well
        self.reason = ""

    def charge(self, seconds: float) -> None:
        self.seconds += seconds
        if self.warm_in is None and self.seconds >= WARM:
            self.warm_in = session().inputs

    def is_awake(self) -> bool:
        return self.seconds >= self.resting_until

    def is_wanted_again(self) -> bool:
        return self.warm_in not in (None, session().inputs)

    def wants(self, in_loop: bool = True) -> bool:
        """Whether this call of a hooked body is to be tried in native code.

        A tail call or a turn of a loop says nothing of how brief its calls are.
        """
        if not self.ripe and self.is_wanted_again():
            self.ripe = True
        self.misses = 0 if self.ripe else self.misses + (not in_loop)
        if self.misses > _MOST_MISSES:
            self.hooked, self.is_brief = False, True
        return self.ripe and session().watcher is None

    def rest(self, reason: str, lost: float = 0.0, for_ever: bool = False) -> None:
        """Leave the body to Python, for many times as long as native code has wasted."""
        self.reason, self.hooked, self.ripe, self.credit = reason, False, False, 0.0
        self.rests += 1
        self.resting_until = self.seconds + (WARM + 4 * lost) * 4**self.rests
        if for_ever or self.rests > _MOST_RESTS:
            self.resting_until = float("inf")
            self.programs.clear()
            self.stop_watching()

    def watch(self, names: dict[str, Any], may_run_long: bool) -> None:
        """Give compiled Python the globals that it counts with."""
        ticks = itertools.cycle([*[False] * (TICKS_PER_LOOK - 1), True])
        names |= {"watched": self.watched, "ticks": ticks, "look": look}
        phrases = [step.late.phrase for step in self.profile.body.steps if step.late]
        self.may_run_long = may_run_long or "∇" in [*items_in(phrases)]

    def stop_watching(self) -> None:
        self.watched = False
        for unit in self.profile.units.values() if self.profile else ():
            unit.globals["watched"] = False

    def call(self, function: Any, a: Value | None, w: Value | None) -> Any:
        """The result, or None. A dfn may give a tail call."""
        return imported(_ENTERING).call(self, function, a, w)

    def resume(self, frame: Frame) -> None:
        """Run a frame from the head of a loop, as far as native code can."""
        imported(_ENTERING).resume(self, frame)


def candidate_for(profile: Any) -> Candidate | None:
    return Candidate(profile) if engine.enabled() else None


class _Clock:
    """Every look times the ticks since the last, but only some can afford to go up the stack."""

    last = next_charge = owed = 0.0
    input = 0


def look() -> bool:
    """Charge the bodies on the stack, and move the outermost that is due one stage on.

    Gives whether the code that asked should see if it is still in use.
    """
    now, state, longest = time.perf_counter(), session(), _SLOWEST_TICK * TICKS_PER_LOOK
    forced = state.accelerate == "force"
    if (seconds := now - _Clock.last) and _Clock.input == state.inputs:
        _Clock.owed += min(seconds, longest**2 / seconds)  # the slower, the less it counts
    _Clock.last, _Clock.input = now, state.inputs
    if now < _Clock.next_charge and not forced:
        return False
    running = _running()
    for candidate in running:
        candidate.charge(HOT if forced else _Clock.owed)
    for candidate, calls in reversed(running.items()):
        if _advance(candidate, calls):
            break
    _Clock.last, _Clock.owed = time.perf_counter(), 0.0
    _Clock.next_charge = _Clock.last + min(_CHARGES_APART * (_Clock.last - now), longest / 2)
    return True


def _running() -> dict[Candidate, list[Any]]:
    """Innermost first, each with its Python frames."""
    found: dict[Candidate, list[Any]] = {}
    python: Any = sys._getframe(1)
    for _ in range(_MOST_FRAMES):
        profile = None
        if READER in python.f_globals:
            profile = python.f_globals[READER].__self__.profile
        elif python.f_code in EVALUATORS:
            profile = python.f_locals["frame"].profile
        if profile is not None and profile.native is not None:
            found.setdefault(profile.native, []).append(python)
        if (python := python.f_back) is None:
            break
    return found


def _advance(candidate: Candidate, calls: list[Any]) -> bool:
    if candidate.warm_in is None or candidate.ripe or not candidate.is_awake():
        return False
    is_hot = is_due(candidate.seconds) or bool(candidate.programs)
    if candidate.is_brief or not candidate.may_run_long:  # it is compiled as a part of its caller
        if len(calls) < _DEEP:
            if is_hot or not candidate.may_run_long:
                candidate.stop_watching()
            return False
        is_hot |= candidate.is_wanted_again()
    if not is_hot and (candidate.hooked or candidate.is_brief):
        return False
    candidate.hooked, candidate.ripe = True, is_hot
    variables = calls[-1].f_locals
    function = variables["frame"].function if "frame" in variables else variables.get("self")
    if isinstance(function, Defined):
        function.unlink()
    if is_hot:
        candidate.profile.discard()  # which sends a loop that is running back to the evaluator
    return True


def is_due(seconds: float) -> bool:
    """The very first program on a machine takes longer, for it has the library to compile."""
    if seconds < HOT or seconds > _COLD * HOT or session().accelerate == "force":
        return seconds >= HOT
    return _has_library()


@functools.cache
def _has_library() -> bool:
    try:
        return any(name.startswith("native-") for name in os.listdir(cache_folder()))
    except OSError:
        return False
