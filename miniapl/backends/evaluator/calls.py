"""Calling a dfn or tradfn: making its frame, and putting everything back afterwards."""

from __future__ import annotations

from typing import Any

from miniapl.backends.evaluator.steps import run
from miniapl.compiler.defined import LEFT, RIGHT, Dfn, Tradfn
from miniapl.errors import syntax_error
from miniapl.runtime import recursion
from miniapl.runtime.context import session
from miniapl.runtime.frames import Frame, Kind, handed, rebound
from miniapl.runtime.lending import scope_for
from miniapl.runtime.namespaces import Cell, Scope
from miniapl.runtime.statements import GaveFunction
from miniapl.values.arrays import Value
from miniapl.values.functions import NOT_ARRAYS

# A call takes many Python frames here, and one when compiled. Python's limit is raised to suit.
_FRAMES_PER_CALL, _CALLS_PER_GRANT, _MOST_GRANTED = 24, 64, 5


def dfn_frame(dfn: Dfn, a: Value | None, w: Value) -> Frame:
    body = dfn.body
    cells = {name: Cell() for name in body.captured}  # a dfn further in is linked to these
    cells.update({name: Cell(each) for name, each in dfn.operands.items()})
    cells.update({"⍺": Cell(a), "⍵": Cell(w), "∇": Cell(dfn)})
    frame = Frame(body, Scope(dfn.scope.space, cells, dfn.scope), dfn)
    frame.saved = frame.scope.saved = {}
    return frame


def tradfn_frame(function: Tradfn, a: Value | None, w: Value | None) -> Frame:
    """Its locals are bound only when it is run."""
    header, _, body, _ = function.definition
    if a is not None and not header.left:
        raise syntax_error(f"{function.name} takes no left argument")
    session().labels.update(body.labels)
    frame = Frame(body, scope_for(session().space, body.free, body.opens), function)
    frame.slots[LEFT], frame.slots[RIGHT] = a, w
    frame.valence = (a is not None) + (w is not None)
    return frame


def _localise(frame: Frame, function: Tradfn) -> None:
    header, _, body, settings = function.definition
    for name in settings:
        frame.shadow(name)
    values = dict.fromkeys(body.locals) | dict(body.labels) | function.operands
    for slot, names in (LEFT, header.left), (RIGHT, header.right):
        if len(names) == 1 and frame.slots[slot] is not None:
            values[names[0]], frame.slots[slot] = frame.slots[slot], None
    for name, value in values.items():
        frame.hide(name, value)


def finish(frame: Frame, fresh: bool = False) -> Any:
    """Run the frame of a call to its end. Unless it is `fresh`, compiled code has begun it."""
    function, state = frame.function, frame.home.space.session
    lenders, found, allowed = len(state.lenders), None, 0
    try:
        state.evaluating += 1
        if not state.evaluating % _CALLS_PER_GRANT:
            allowed = recursion.grant(
                _CALLS_PER_GRANT * _FRAMES_PER_CALL, _MOST_GRANTED * state.most_frames
            )
        if frame.kind is Kind.DFN:
            if not state.dynamic_names.isdisjoint(frame.body.locals):
                state.lenders.append(frame.body.locals)
        elif fresh and isinstance(function, Tradfn):
            _localise(frame, function)
        found = run(frame)
        if type(found) is tuple:
            found = (*found, handed(frame.saved)) if frame.bounce else rebound(found)
        elif type(found) in NOT_ARRAYS:
            raise GaveFunction(function, found)
        return found
    finally:
        state.evaluating -= 1
        if allowed:
            recursion.allow(allowed)
        try:
            _leave(frame, found, lenders)
        except KeyboardInterrupt:  # it must finish, or the names that it hid are lost
            _leave(frame, found, lenders)
            raise


def _leave(frame: Frame, found: object, lenders: int) -> None:
    del frame.home.space.session.lenders[lenders:]
    frame.unwind()
    if frame.kind is Kind.DFN and type(found) is not tuple:
        frame.scope.clear()  # its inner dfns refer back to it, so it would outlive the call
