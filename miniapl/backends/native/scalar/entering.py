"""Taking a call or a frame into native code, and bringing its results back."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from miniapl.backends.evaluator.calls import dfn_frame, finish
from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import runs
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen.compiling import Compiled, compile_call, compile_frame
from miniapl.backends.native.scalar.codegen.steps import FIRST_CALL
from miniapl.backends.native.scalar.runs import Abandoned, Run
from miniapl.backends.native.scalar.tiering import Candidate
from miniapl.compiler import ir
from miniapl.compiler.control import step_of
from miniapl.compiler.defined import Dfn, Tradfn
from miniapl.runtime import statements, traps
from miniapl.runtime.context import session
from miniapl.runtime.frames import Frame
from miniapl.runtime.lending import borrows
from miniapl.values.arrays import NO_RESULT, Array, Value
from miniapl.values.listed import boxes

_MOST_VARIANTS = 4  # programs for one body, each with other functions or settings
_MOST_LOSS = 0.003  # seconds, after which a body is left to Python for a while
_ENTRY_SECONDS = 2e-5  # that a run does not count itself
_ITEMS_GIVEN = 1 << 18  # to a run, of those that a :For has yet to take
_PART, _WHOLE = 1, 2  # in a loop's `more`, if its items came from the frame

_loops = WeakKeyDictionary[ir.Body, tuple[set[int], set[int]]]()  # a tradfn goes with its workspace


def _program(
    candidate: Candidate, key: Any, given: list[Any], compiler: Callable[[], Compiled]
) -> tuple[Compiled, list[Any]] | None:
    """One that suits the workspace as it is, and what its lookups find."""
    known = candidate.programs.setdefault(key, [])
    for program in known:
        if (found := program.tables.lookups.again(given)) is not None:
            break
    else:
        try:
            if len(known) == _MOST_VARIANTS:
                raise Unsupported("the functions that it calls keep changing")
            known.insert(0, program := compiler())
            runs.prepare()
        except Unsupported as problem:
            candidate.rest(str(problem), for_ever=True)
            return None
        except RecursionError:  # the stack is nearly full, so there is no room to compile in
            candidate.rest("the stack is nearly full")
            return None
        found = program.tables.lookups.again(given)
    if found is None or borrows(given[0], frozenset(program.tables.free)):
        candidate.rest("a tradfn may use the locals of a dfn that is running")
        return None
    return program, found


def _settle(candidate: Candidate, run: Run) -> None:
    candidate.runs += 1
    candidate.credit = min(candidate.credit + run.gain() - _ENTRY_SECONDS, 1.0)
    if candidate.credit < -_MOST_LOSS and session().accelerate != "force":
        reason = "it does too little each time to pay for copying its arrays"
        candidate.rest(reason, -candidate.credit)


def _attempt(
    candidate: Candidate, ready: tuple[Compiled, list[Any]], work: Callable[[Run], Any]
) -> Any:
    """What `work` gives, or None. If a loop fails part of the way, its earlier laps are kept."""
    began, last_lap, outcome = time.thread_time(), None, None
    while True:
        run = Run(*ready, last_lap)
        try:
            with run:
                outcome = work(run)
            if last_lap is None:
                _settle(candidate, run)
                return outcome
        except Abandoned:
            if last_lap is None and run["laps"] > 1:
                last_lap, reason = run["laps"], run.reason
                continue
        candidate.rest(reason if last_lap else run.reason, time.thread_time() - began - run.excused)
        return outcome


def _fully(save: Callable[[], None]) -> None:
    try:
        save()
    except KeyboardInterrupt:  # it must finish, or the names would be of two different times
        save()
        raise


def call(candidate: Candidate, function: Any, a: Value | None, w: Value | None) -> Any:
    state, valence = session(), (a is not None) + (w is not None)
    if isinstance(function, Tradfn) and _loops_of(function.body)[0]:
        return None  # the evaluator begins it, so that it can stop at any turn of a loop
    given = [state.space, function]
    ready = _program(candidate, valence, given, lambda: compile_call(given, valence))
    if ready is None:
        return None
    held = [a, w]

    def work(run: Run) -> Any:
        word = run.call(FIRST_CALL, run.word_for(held[0]), run.word_for(held[1]))
        found: Any
        if word == k.PAUSED:
            found = function, run.value_of(run["left_over"]), run.value_of(run["right_over"])
        else:
            found = NO_RESULT if word == k.NOTHING else run.value_of(word)
        _fully(functools.partial(run.commit, run.changes()))
        state.shy = bool(run["shy"])
        return found

    try:
        return _attempt(candidate, ready, work)
    except KeyboardInterrupt as interrupt:
        if not isinstance(function, Dfn) or w is None:
            raise
        frame = dfn_frame(function, a, w)  # so that the debugger has a call to show
        frame.pending = interrupt
    return finish(frame)


# Frames


def _loops_of(body: ir.Body) -> tuple[set[int], set[int]]:
    """The steps that are gone back to, and all that are inside loops."""
    if body in _loops:
        return _loops[body]
    heads, inside = set[int](), set[int]()
    for at, step in enumerate(body.steps):
        marks = [getattr(step, name, None) for name in ("to", "yes", "no")]
        targets = [mark.step for mark in marks if mark is not None]
        if isinstance(step, ir.Goto) and step.late is not None:
            named = [body.labels[name] for name in step.late.names if name in body.labels]
            targets = [step_of(body, line) for line in named]
        for target in targets:
            if target <= at:
                heads.add(target)
                inside.update(range(target, at + 1))
    return _loops.setdefault(body, (heads, inside))


def resume(candidate: Candidate, frame: Frame) -> None:
    state, (heads, inside) = session(), _loops_of(frame.body)
    if frame.scope is not frame.home or frame.inline:
        return
    if frame.scope.outer is not None or frame.scope.space is not state.space:
        return
    given = [state.space, frame.scope]
    compiler = functools.partial(compile_frame, given, frame.body, heads, inside)

    def work(run: Run) -> bool:
        kept = run.tables.kept
        for slot, part in kept:
            if not part and frame.slots[slot] is not None:
                _take_slot(run, slot, frame.slots[slot])
        run.call(frame.at)
        if run["handling"]:
            raise Abandoned
        changes = run.changes()
        slots = {s: _slot_after(run, frame, s, part) for s, part in kept if part in ("", "numbers")}

        def save() -> None:
            run.commit(changes)
            for slot, value in slots.items():
                frame.slots[slot] = value
            frame.at = run["step"]

        _fully(save)
        return run["laps"] > 0

    while candidate.ripe and frame.at in heads:
        ready = _program(candidate, 0, given, compiler)
        if not (ready and _attempt(candidate, ready, work)):
            break


def _take_slot(run: Run, slot: int, value: Any) -> None:
    kept, words = run.tables.kept, run.words
    if (slot, "next") not in kept:
        words[kept[slot, ""]] = run.word_for(value)
        return
    rests = [statements.turns_left(each) for each in _columns(value)] or [range(0)]
    if isinstance(rest := rests[0], range):
        array, start, end, more = 0, rest.start, rest.stop, _WHOLE
    else:
        parts = [each[:_ITEMS_GIVEN] for each in rests]
        parts = [boxes(each, 1) if isinstance(each, list) else Array(each) for each in parts]
        array = run.word_for(boxes(parts, 2) if isinstance(value, zip) else parts[0])
        start, end = 0, min(len(rest), _ITEMS_GIVEN)
        more = _PART if len(rest) > end else _WHOLE
    for name, word in ("", array), ("next", start), ("end", end), ("more", more):
        words[kept[slot, name]] = word


def _columns(turns: Any) -> Any:
    """The iterators of a :For. One with :InEach has several."""
    return turns.__reduce__()[1] if isinstance(turns, zip) else [turns]


def _slot_after(run: Run, frame: Frame, slot: int, part: str) -> Any:
    kept, words, old = run.tables.kept, run.words, frame.slots[slot]
    word = words[kept[slot, part]]
    if word == k.ABSENT:
        return old
    if part == "numbers":
        return traps.error_numbers(run.value_of(word))
    if (slot, "next") not in kept:
        return run.value_of(word)
    at, end, more = [words[kept[slot, name]] for name in ("next", "end", "more")]
    if word == 0 or (at >= end and more != _PART):
        return iter(range(at, end))
    if not more:
        steps = [each for each in frame.body.steps if isinstance(each, ir.Keep)]
        read: Any = next(each.read for each in steps if each.slot == slot)
        return read(run.value_of(word), at)
    columns = [_after(each, at) for each in _columns(old)]
    return zip(*columns) if isinstance(old, zip) else columns[0]


def _after(turns: Any, taken: int) -> Any:
    rest = statements.turns_left(turns)
    if isinstance(rest, (list, range)):
        return iter(rest[taken:])
    return statements.in_turn(Array(rest), taken)
