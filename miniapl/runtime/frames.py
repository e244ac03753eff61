"""The stack of running code, which ⎕SI, traps, lending and the debugger all read.

The evaluator keeps a `Frame` for each call. Compiled code keeps none, so that a call costs nothing:
its frame is made on demand, from its Python frame and a table of its lines. `frames` gives both
kinds in order, so Python's stack is what links them.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from enum import Enum
from types import CodeType, FrameType
from typing import Any

from miniapl.errors import APLError
from miniapl.runtime.context import poll, session
from miniapl.runtime.namespaces import Cell, Cover, Namespace, Scope, Uncover, Visiting
from miniapl.runtime.registry import VARIABLES, Variable, load_system_names
from miniapl.values.arrays import Value
from miniapl.values.functions import Entity, Function

EVALUATORS: set[CodeType] = set()  # each has a `Frame` in its variable `frame`
READER = "apl_frame"  # the global of generated code that gives a Python frame's `Frame`, or None


class Kind(Enum):
    DFN = "dfn"
    TRADFN = "tradfn"
    SCRIPT = "script"


class Handler:
    """A `:Trap` or error guard. Once it is armed, its slot has the numbers that it catches."""

    start = 0  # the step that it goes to

    def __init__(self, slot: int, unwound: frozenset[str] = frozenset()) -> None:
        self.slot = slot
        self.unwound = unwound  # the locals that go back to what they were when it was armed

    def restore(self, earlier: APLError | None) -> None:
        session().dmx = earlier


# What a frame puts back when it ends: its local system variables, and ⎕DMX if a handler has run.
Saved = dict[Variable | Handler, Any]


class Jump(Exception):
    """`→line`, on its way to the tradfn that it branches in."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


class Abort(Exception):
    """A bare `→`, which abandons every running function."""


class Restart(Abort):
    """⎕LOAD or ⎕CLEAR, which replaces the workspace once every running function has ended."""

    def __init__(self, replace: Callable[[], None]) -> None:
        self.replace = replace


class Frame:
    """One running dfn, tradfn, line of input, `⍎` or dotted expression."""

    at = 0  # the step of `body` that it has reached
    pos = 0  # the place in that step's source
    valence = 0  # how many arguments a tradfn was given
    inline = False  # whether it is a part of its caller's statement, as `⍎` is
    remedy = False  # whether it is the expression of a ⎕TRAP
    plain = False  # whether no pass is to change its expressions
    bounce = False  # whether it may hand a tail call back; see `rebound`
    suspended = False  # whether a prompt is running above it
    counted = False  # whether ⎕PROFILE has counted this call
    profile: Any = None  # where the evaluator notes what it sees, if anywhere
    loop: Any = None  # the compiled code that it last ran a loop in
    known: dict[Any, Entity] = {}  # noqa: RUF012  (the parts of the step that are already done)
    pending: BaseException | None = None  # what compiled code met at this step, and left to us
    saved: Saved | None = None
    hidden: dict[str, tuple[Cell | Uncover, Any]] | None = None  # what a tradfn's local names hide
    before: dict[Handler, dict[str, Any]] | None = None  # the locals as each guard found them

    def __init__(self, body: Any, scope: Scope, function: Function | None = None) -> None:
        self.body = body  # a `compiler.ir.Body`
        self.function = function
        self.scope = self.home = scope  # the names that it sees now, and where its locals are
        self.slots: list[Any] = [None] * body.slots

    @property
    def kind(self) -> Kind:
        return self.body.kind  # type: ignore[no-any-return]

    @property
    def step(self) -> Any:
        return self.body.steps[self.at]

    @property
    def line(self) -> int:
        """As ⎕LC counts: the header or opening brace is line 0."""
        site = self.step.source.site(self.pos)
        return site.function_line if site.function else 0

    def localises(self, name: str) -> bool:
        """Whether a tradfn has made the name local."""
        return name in self.body.locals or name in (self.hidden or ())

    def holds(self, name: str) -> bool:
        """Whether a dfn, or one round it, has a local of this name."""
        return self.scope.holder(name).outer is not None

    def capture(self) -> Frame:
        """The frame, made the truth about its call: whatever is changed in it takes effect."""
        return self

    def covered(self) -> dict[str, Any]:
        """What each local name of a tradfn was before this call."""
        hidden = (self.hidden or {}).items()
        return {name: value for name, (cell, value) in hidden if not isinstance(cell, Uncover)}

    def set_covered(self, name: str, value: Any) -> None:
        """Change what one of those will be after this call."""
        assert self.hidden is not None
        self.hidden[name] = self.home.space.names.cell(name), value

    def shadow(self, name: str) -> None:
        """Make a name or system variable local."""
        if name[0] == "⎕":
            self.saved = {} if self.saved is None else self.saved
            save_settings([name], self.saved)
        elif not self.localises(name):
            self.hide(name, None)

    def hide(self, name: str, value: Entity | None) -> None:
        """Shallow binding: the name's own cell takes the new value, until `unwind`."""
        cell, cells = self.home.space.names.cell(name), self.home.space.cells
        if self.hidden is None:
            self.hidden = {}
        if type(cell) is not Cell:  # a property or the like is set aside whole
            self.hidden.setdefault(name, (Uncover(cells, name), cell))
            cells[name] = Cover(value)
            return
        self.hidden.setdefault(name, (cell, cell.value))
        cell.value = value

    def view_of(self, space: Namespace) -> Scope:
        """What the frame sees while it runs in a namespace: its locals go with it."""
        if space is self.home.space:
            return self.home
        return Visiting(space.names, self.home, {*self.body.locals, *(self.hidden or ())})

    def unwind(self) -> None:
        """Put back all that the frame has changed. It may be done twice."""
        if self.kind is Kind.TRADFN:
            self.home.space.session.space = self.home.space
        for cell, value in (self.hidden or {}).values():
            cell.value = value
        restore(self.saved)


def restore(saved: Saved | None) -> None:
    for owner, old in reversed((saved or {}).items()):
        owner.restore(old)
    if saved:
        saved.clear()


def restore_fully(saved: Saved) -> None:
    try:
        restore(saved)
    except KeyboardInterrupt:  # it must finish, or a function's settings would outlive it
        restore(saved)
        raise


def handed(saved: Saved | None) -> Saved:
    """What a dfn that hands a tail call back leaves to be put back once that call has ended."""
    rest = dict(saved or {})
    if saved:
        saved.clear()
    return rest


def save_settings(names: list[str], saved: Saved) -> None:
    load_system_names()
    for name in names:
        if (variable := VARIABLES.get(name.upper())) and variable not in saved:
            saved[variable] = variable.save()


def set_local(saved: Saved | None, variable: Variable, value: Value) -> None:
    """Set a system variable. In a dfn, `saved` remembers what to put back."""
    if saved is not None and len(variable.name) > 1 and variable not in saved:
        saved[variable] = variable.save()
    variable.set(value)


def frame_of(python: FrameType) -> Frame | None:
    """The frame that a Python frame is running, if any."""
    found: Frame | None = None
    if python.f_code in EVALUATORS:
        found = python.f_locals.get("frame")
    elif READER in python.f_globals:
        found = python.f_globals[READER](python)
    return found


def frames() -> Iterator[Frame]:
    """The frames of this workspace, innermost first."""
    state, python = session(), sys._getframe(1)
    while True:
        frame = frame_of(python)
        if frame is not None and frame.home.space.session is state:
            yield frame
        if python.f_back is None:
            return
        python = python.f_back


def running() -> Iterator[Frame]:
    """Those that have begun since the latest suspension."""
    for frame in frames():
        if frame.suspended:
            return
        yield frame


def nearest(kind: Kind) -> Frame | None:
    return next((frame for frame in running() if frame.kind is kind), None)


def rebound(call: tuple[Any, ...]) -> Value:
    """Make a tail call: a dfn, its arguments, and perhaps what its caller has `handed` on.

    A dfn that is told to `bounce` gives its own tail call back like this, so that dfns which call
    each other last use no stack.
    """
    saved: Saved = {}
    try:
        while type(call) is tuple:
            for owner, old in call[3].items() if len(call) > 3 else ():
                saved.setdefault(owner, old)
            poll()
            dfn, a, w = call[:3]
            call = dfn.monad(w, True) if a is None else dfn.dyad(a, w, True)
        return call  # type: ignore[return-value]
    finally:
        if saved:
            restore_fully(saved)
