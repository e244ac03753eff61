"""The functions that are running: ⎕SI ⎕XSI ⎕LC ⎕NSI ⎕RSI ⎕STACK; and ⎕CS, which moves one."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from types import FrameType

from miniapl.compiler.defined import Defined
from miniapl.errors import nonce_error
from miniapl.runtime.context import session
from miniapl.runtime.frames import Frame, Kind, frame_of, frames, running
from miniapl.runtime.namespaces import Namespace, Scope
from miniapl.runtime.paths import namespace_named
from miniapl.runtime.registry import dyad, monad, niladic
from miniapl.system.names.definitions import Represented, typed_lines
from miniapl.system.strings import texts
from miniapl.values.arrays import Value, from_items, text, vector
from miniapl.values.functions import Derived


def calls() -> list[Frame]:
    return [frame for frame in frames() if frame.function is not None]


def entries() -> Iterator[Frame | str]:
    """The calls, with the glyph of each ⍎ or operator between them, and * for each input."""
    python: FrameType | None = sys._getframe()
    latest = None
    while python is not None:
        frame = frame_of(python)
        if frame is None:
            derived = _derived_in(python)
            if derived is not None and derived is not latest:
                yield (latest := derived).operator.name
        elif frame.home.space.session is session():
            latest = None
            if frame.function is not None:
                yield frame
            elif not frame.inline or frame.step.source.function == "⍎":
                yield "⍎" if frame.inline else "*"
        python = python.f_back


def _derived_in(python: FrameType) -> Derived | None:
    owner = python.f_locals.get("self") if python.f_code.co_name in ("monad", "dyad") else None
    return owner if isinstance(owner, Derived) else None


def _callers() -> list[Namespace]:
    """The namespace that each call was made from."""
    return [
        session().home if caller is None else caller.scope.space
        for frame, caller in itertools.pairwise([*frames(), None])
        if frame is not None and frame.function is not None
    ]


@niladic("⎕SI", "State Indicator", example="f←{⎕SI} ⋄ f 0", pure=False)
def names() -> Value:
    """The names of the functions that are running, innermost first."""
    return texts([call.body.name for call in calls()])


@niladic("⎕XSI", "Extended State Indicator", example="f←{⎕XSI} ⋄ f 0", pure=False)
def full_names() -> Value:
    """As ⎕SI, with the namespace of each function before its name."""
    return texts([f"{call.home.space}.{call.body.name}" for call in calls()])


@niladic("⎕LC", "Line Count", example="{⎕LC}0", pure=False)
def lines() -> Value:
    """The line that each running function has reached, innermost first."""
    return vector([call.line for call in calls()])


@niladic("⎕STACK", "State Indicator Stack", example="f←{⎕STACK} ⋄ f 0", pure=False)
def stack() -> Value:
    """A row for each call, innermost first: the ⎕OR of a function, or else a glyph; * is input."""
    cells: list[Value] = []
    for entry in entries():
        cells += [" ", entry[-1]] if isinstance(entry, str) else [_represented(entry), " "]
    return from_items(cells, (len(cells) // 2, 2))


def _represented(call: Frame) -> Value:
    return Represented(call.body.name, running_lines(call))


def running_lines(call: Frame) -> list[str]:
    """The text of a call's function. Of a tradfn that has been replaced, only the code is left."""
    function = call.function
    if isinstance(function, Defined) and function.body is call.body:
        return typed_lines(function, function.name) or []
    known = {
        step.source.function_line + number: line
        for step in call.body.steps
        for number, line in enumerate(step.source.text.split("\n"))
    }
    return [known.get(number, "") for number in range(max(known) + 1)]


@niladic("⎕RSI", "Space Indicator", example="{⎕RSI}0", pure=False)
def callers() -> Value:
    """The namespace that each running function was called from."""
    return vector(list(_callers()))


@niladic("⎕NSI", "Namespace Indicator", example="{⎕NSI}0", pure=False)
def caller_names() -> Value:
    """The name of the namespace that each running function was called from."""
    return texts([str(space) for space in _callers()])


@monad("⎕CS", "Change Space", example="⎕←⎕CS #", scoped=True, shy=True, pure=False)
def change_space(where: Value, scope: Scope) -> Value:
    """Run the rest of the tradfn or session in a namespace. Gives the name of the one it left."""
    state, space = session(), namespace_named(where, scope)
    before, moved = state.space, []
    for frame in frames():
        moved.append(frame)
        if not frame.inline or frame.scope.space is not before:
            break
    if moved and moved[-1].kind is Kind.DFN:
        raise nonce_error("a dfn cannot change its namespace; use a dot")
    for frame in moved:
        frame.capture().scope = frame.view_of(space) if frame.function else space.names
    if before is state.home and not any(frame.function for frame in running()):
        state.home = space
    state.space = space
    return text(before.path())


@dyad("⎕CS", "Change Space", example="{16::'use a dot' ⋄ 'f'⎕CS ⍵}#", pure=False)
def change_space_exporting(names: Value, where: Value) -> Value:
    """Not in miniapl: change namespace, and take the names X along."""
    raise nonce_error("⎕CS cannot take names along; reach them with # or ## and a dot")
