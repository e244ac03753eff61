"""When the whole loop of an operator is worth native code, rather than a batch or Python's loop."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from miniapl.backends.native import engine
from miniapl.backends.native.scalar.tiering import Candidate, is_due
from miniapl.compiler.defined import Defined
from miniapl.operators.each import Each
from miniapl.operators.operands import Overtime
from miniapl.operators.power import Power
from miniapl.operators.product import Outer
from miniapl.operators.rank import Rank
from miniapl.operators.reduce import Reduce
from miniapl.runtime.context import session
from miniapl.runtime.registry import Primitive
from miniapl.runtime.sessions import Shortcut
from miniapl.values.arrays import Array, Value
from miniapl.values.functions import Derived, parts_of

_QUICK_BATCH = 1e-7  # seconds for each item, that native code would not beat
_COLD_BATCH = 20  # times as long, that a first batch may take, with its imports and analysis
_SECONDS_PER_CHARACTER = 4.5e-8  # of a defined operand's text, that one call is likely to take
_SECONDS_PER_PRIMITIVE = 3e-7  # of a tacit operand, that one call takes at the least
_MOST_TACIT = 1024  # operands that a workspace keeps track of


class Loop(Candidate):
    """One operator on one operand. Its `seconds` are the operand's."""

    batch_seconds = native_seconds = math.inf  # the best, for each item
    batches = 0  # that have been timed, or have had their second chance

    def prefers_batch(self) -> bool:
        """A batch that has been timed only once gets a second chance, if it might then win."""
        allowance = _COLD_BATCH if self.batches == 1 else 1
        return self.batch_seconds / allowance < self.native_seconds < math.inf


def with_native(
    shortcuts: dict[type, Shortcut], profile_for: Callable[[Defined, int], Any]
) -> dict[type, Shortcut]:
    """The shortcuts, each after an attempt to run the operator's whole loop in native code."""
    tacit: dict[tuple[str, ...], Candidate] = {}  # by their glyphs, since they have no profiles

    def candidate(operand: Any, valence: int) -> tuple[Candidate | None, float]:
        """With a guess at the seconds that one call takes."""
        parts, valences = [operand], [valence]
        if hasattr(operand, "left"):  # any part may be where the time goes, with either valence
            parts, valences = parts_of(operand), [1, 2]
        if defined := [each for each in parts if isinstance(each, Defined)]:
            profiles = [profile_for(each, n) for each in defined for n in valences]
            found = [each.native for each in profiles if each and each.native]
            guess = len(defined[0].source or "") * _SECONDS_PER_CHARACTER
            return max(found, key=lambda each: each.seconds, default=None), guess
        key = tuple([each.name for each in parts if isinstance(each, Primitive)])
        if len(key) > 1 and key not in tacit and len(tacit) < _MOST_TACIT:
            tacit[key] = Candidate(None)
        return tacit.get(key), len(key) * _SECONDS_PER_PRIMITIVE

    def first(other: Shortcut | None) -> Shortcut:
        def attempt(derived: Derived, a: Value | None, w: Value, age: float = 0) -> Value | None:
            valence = 2 if a is not None or isinstance(derived, (Reduce, Outer)) else 1
            operand, guess = candidate(derived.left, valence)
            if operand is None:
                return other and other(derived, a, w)
            operand.charge(max(age - operand.seconds, 0))
            return _quickest(operand, guess, derived, a, w, other)

        return attempt

    looping = (Each, Outer, Rank, Reduce, Power, Overtime) if engine.enabled() else ()
    return shortcuts | {kind: first(shortcuts.get(kind)) for kind in looping}


def _calls(derived: Derived, a: Value | None, w: Value) -> int:
    if isinstance(derived, Power):
        return max(derived.right, 1) if type(derived.right) is int else 1
    return max([each.size if isinstance(each, Array) else 1 for each in (a, w)]) or 1


def _quickest(
    operand: Candidate, guess: float, derived: Derived, a: Any, w: Any, batch: Shortcut | None
) -> Value | None:
    """The result, from native code or a batch; or None, for the operator's own loop."""
    key, calls, is_tacit = (type(derived), a is None), _calls(derived, a, w), not operand.profile
    if (loop := operand.loops.get(key)) is None:
        loop = operand.loops[key] = Loop(operand.profile)
    loop.seconds = operand.seconds
    # What it will surely take counts too, unless a batch may yet be quicker.
    ahead = 0 if is_tacit or isinstance(derived, (Each, Outer, Rank)) else calls * guess
    due = is_due(max(operand.seconds, ahead)) or operand.is_wanted_again()
    if due and loop.is_awake() and session().watcher is None and not loop.prefers_batch():
        began, compiled = time.perf_counter(), loop.runs
        found: Value | None = loop.call(derived, a, w)
        if found is not None:
            if compiled:
                each = (time.perf_counter() - began) / calls
                loop.native_seconds = min(loop.native_seconds, each)
            return found
    began = time.perf_counter()
    found = batch and batch(derived, a, w)
    loop.batches += found is not None or loop.prefers_batch()
    if found is not None and session().accelerate != "force":
        seconds = time.perf_counter() - began
        loop.batch_seconds = min(loop.batch_seconds, seconds / calls)
        if loop.batch_seconds > _QUICK_BATCH and not is_tacit:
            operand.charge(seconds)
    elif found is None and is_tacit and not isinstance(derived, Rank):
        operand.charge(calls * guess)  # for no compiled code will count it
    return found
