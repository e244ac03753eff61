"""Who handles an error: the nearest frame with an error guard, a `:Trap` or a `⎕TRAP` for it.

That is decided where the error arises, before anything unwinds. If nobody handles it, a front end
that has set `Session.suspend` is called there and then. A suspended function, and its callers,
handle nothing that arises at the prompt above it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from miniapl.errors import APLError
from miniapl.runtime.arguments import integer_list
from miniapl.runtime.frames import Frame, Handler, Kind, Saved, running
from miniapl.runtime.sessions import Session
from miniapl.values.arrays import Value


class Trap(NamedTuple):
    """One definition in `⎕TRAP`."""

    numbers: list[int]
    action: str  # C cut back, E execute, N next, S stop
    remedy: Value  # the text to execute


class Verdict(NamedTuple):
    """`action` is that of a `Trap`, H for the nearest handler, or S if there is nobody."""

    action: str
    remedy: Value = 0
    level: int = 0  # of the ⎕TRAP, in `Session.traps`


HANDLED, UNHANDLED = Verdict("H"), Verdict("S")


def error_numbers(value: Value) -> list[int]:
    return integer_list(value, "the numbers of the errors to trap")


def catches(numbers: Sequence[int], error: APLError) -> bool:
    """0 stands for every error, and 1000 for every interrupt."""
    return error.number in numbers or (0 if error.number < 1000 else 1000) in numbers


def handler_for(handlers: Sequence[Handler], slots: Any, error: APLError) -> Handler | None:
    for handler in reversed(handlers):
        if catches(slots[handler.slot] or (), error):
            return handler
    return None


def owns_traps(frame: Frame) -> bool:
    return any(getattr(each, "name", "") == "⎕TRAP" for each in frame.saved or ())


def decide(error: APLError, state: Session) -> Verdict:
    """Who is to handle an error that has arisen in the innermost frame."""
    may_suspend = state.suspend is not None and not error.overflowed
    if state.speculating or not (may_suspend or any(state.traps)):  # no need to look, then
        return HANDLED
    return search(error, state)


def search(error: APLError, state: Session) -> Verdict:
    level = len(state.traps) - 1
    left = error.signalled  # ⎕SIGNAL leaves before ⎕TRAP is looked at
    for frame in running():
        if handler_for(frame.step.handlers, frame.slots, error):
            return HANDLED
        if level and owns_traps(frame):
            if not left and (verdict := _by_traps(state.traps[level], level, error)):
                return verdict
            level -= 1
        left = left and frame.remedy  # in a trap's expression, it leaves the function too
    return _by_traps(state.traps[0], 0, error) or UNHANDLED


def _by_traps(traps: Iterable[Trap], level: int, error: APLError) -> Verdict | None:
    for trap in traps:
        if catches(trap.numbers, error):
            return None if trap.action == "N" else Verdict(trap.action, trap.remedy, level)
    return None


def is_leaving(frame: Frame, error: APLError) -> bool:
    """Whether ⎕SIGNAL has yet to leave the frame: it ends a tradfn, or a dfn and those round it."""
    if not error.signalled:
        return False
    first, latest = error.trail[0][0], error.trail[-1][0]
    return len(error.trail) == 1 or (frame.kind is Kind.DFN and first == latest)


def falls_to(frame: Frame, error: APLError, state: Session) -> bool:
    """Whether this frame is the one to execute the expression of the ⎕TRAP that took an error."""
    action, _, level = error.verdict
    if frame.inline or (frame.kind is Kind.DFN and not owns_traps(frame)):
        return False
    if frame.kind is not Kind.SCRIPT and is_leaving(frame, error):
        return False
    if action == "E" or frame.kind is Kind.SCRIPT:
        return True
    here = len(state.traps) - 1
    return here < level or (here == level and owns_traps(frame))


def catch(error: APLError, handler: Handler, saved: Saved, state: Session) -> None:
    """Make a caught error the latest, and note what ⎕DMX was before."""
    saved.setdefault(handler, state.dmx)
    state.record(error.with_traceback(None))


def forget(handler: Handler, saved: Saved | None, state: Session) -> None:
    if saved and handler in saved:
        state.dmx = saved.pop(handler)
