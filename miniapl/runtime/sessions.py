"""The state of one workspace that is not in a namespace."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.errors import APLError, limit_error
from miniapl.runtime import recursion
from miniapl.runtime.collecting import Spaces
from miniapl.runtime.context import Inside
from miniapl.runtime.limits import MAX_CASCADE, MAX_FRAMES, MAX_REENTRY, default_max_bytes
from miniapl.runtime.namespaces import Cell, Namespace, Scope
from miniapl.runtime.settings import Settings
from miniapl.values.arrays import Value
from miniapl.values.functions import Function

Shortcut = Callable[[Any, Value | None, Value], Value | None]


class Session:
    """Where output goes, how it is drawn, what went wrong last, and the root namespace."""

    # Each compiled call reads the last four, and slots are quickest.
    __slots__ = ("__dict__", "__weakref__", "lenders", "poll", "shy", "space")

    def __init__(self, io: int = 0, generator: int = 0) -> None:
        self.root = Namespace(self, None, "#", Settings(io))
        self.home = self.root  # where the next input runs; ⎕CS changes it
        self.space = self.root  # where code is running now
        self.spaces = Spaces()
        self.origin = io
        self.generator = generator  # which one an unseeded ⎕RL names
        self.wsid = ""
        self.latent = self.path = ""  # ⎕LX, and ⎕PATH, which outlives the workspace
        self.search_path: Callable[[str, Namespace], Any] | None = None  # once ⎕PATH is set
        self.own_space: Namespace | None = None  # ⎕SE, once it has been used
        self.project: Any = None  # the links to files; see `session.link.project`
        self.attended = False  # whether somebody is there to answer a question
        self.arguments: list[str] = []  # a script's, from the command line
        self.max_bytes = default_max_bytes()

        self.write: Callable[[str], object] = lambda text: None
        self.read_line: Callable[[], str] = sys.stdin.readline if sys.stdin else str
        self.show: Callable[[Value | Function], object] | None = None  # replaces plain printing
        self.prompt = ""  # what ⍞← has left on the current line
        self.page_width: int | None = None  # ⎕PW; None until it is set, and nothing folds
        self.box: dict[str, str] = {}  # the options that ]box has set

        # What `backends.install` sets.
        self.accelerate = "off"  # "on", "off" or "force"
        self.link: Callable[[Any, int], Any]  # gives the code for one valence of a dfn or tradfn
        self.profiles: dict[Any, Any] = {}  # what has been learnt of each body, and its code
        self.shortcuts: dict[type, Shortcut] = {}  # by class of derived function; each may decline
        self.ledger: Callable[[], Any] | None = None  # gives what takes offers of native kernels
        self.has_decimals = False  # whether ⎕FR has ever been 1287, so that code must check it
        self.has_defaults = False  # whether a class has a default property, so [] may run APL
        self.speculating = 0  # runs whose errors nobody will see, such as batches
        self.poll: Callable[[], None] | None = None  # what a loop or recursion calls, if anything

        # A tradfn sees the locals of the dfns that call it. These say when that may matter.
        self.dynamic_names: set[str] = set()  # that some tradfn uses, and does not make local
        self.labels: set[str] = set()  # of the tradfns that have run, so ⎕NC seldom needs the stack
        self.dfn_locals: set[str] = set()  # that some dfn which has run assigns
        self.lenders: list[frozenset[str]] = []  # the dynamic names that running dfns assign

        self.due: list[Callable[[], object]] = []  # triggers and destructors; see `run_due`
        self.running_due = False
        self.unwatched = False  # whether global triggers are held back
        self.held_back: list[Callable[[], object]] = []
        self.has_destructors = False
        self.fixing: tuple[Any, Any] = "InClasses", True  # ⎕FIX's options; see `classes/fixing.py`
        self.waiting: dict[Any, Callable[[], None]] = {}  # see `settle_classes`

        self.shy = False  # whether the function that returned last wants its result hidden
        self.last_error: APLError | None = None
        self.dmx: APLError | None = None  # the same, but put back once an error has been handled
        self.traps: list[list[Any]] = [[]]  # the global ⎕TRAP, and then each local one
        self.reentries = 0
        self.inputs = 0  # how many times it has been set running from outside
        self.evaluating = 0  # calls that the evaluator is running
        self.most_frames = self.least_frames = MAX_FRAMES

        # What `session.debugger` sets.
        self.debugger: Any = None
        self.suspend: Callable[[Any, BaseException], bool] | None = None  # see `traps.py`
        self.watcher: Any = None  # takes each step for the evaluator, and `watches` some bodies
        self.visible: Scope | None = None  # what input sees while a function is suspended

    def clear(self) -> None:
        """Forget every name, and put the settings back as they began."""
        self.destroy_instances()
        self.root.watcher, self.unwatched, self.held_back, self.waiting = None, False, [], {}
        self.root.names.clear()
        for name in [name for name, cell in self.root.cells.items() if type(cell) is not Cell]:
            del self.root.cells[name]
        if self.debugger is not None:
            self.debugger.clear()
        self.root.settings.take(Settings(self.origin))
        self.root.display_form, self.root.unexported, self.latent = None, frozenset(), ""
        if self.project is not None:
            self.project.forget()
        self.home = self.space = self.root
        self.wsid, self.last_error, self.dmx, self.traps = "", None, None, [[]]

    def run_due(self) -> None:
        """Between statements, call the triggers and destructors that the last one set off."""
        if self.running_due or self.speculating:
            return
        # Each instance may have a destructor that lets the next one go, and that does end.
        due, allowed = self.due, MAX_CASCADE + len(self.due) + len(self.spaces)
        shy, others, self.running_due = self.shy, len(due), True
        try:
            while due:
                others = len(due) - 1
                due.pop(0)()
                if len(due) > others and (allowed := allowed - 1) < 0:
                    others = 0
                    problem = f"triggers or destructors set each other off {MAX_CASCADE:,} times"
                    raise limit_error(problem)
        except BaseException:
            del due[others:]  # or one that sets itself off would stop every later input too
            raise
        finally:
            self.shy, self.running_due = shy, False

    def destroy_instances(self) -> None:
        """Run the destructor of every instance, since the workspace is about to go."""
        if self.has_destructors:
            models = dict.fromkeys([space.model for space in self.spaces])
            self.due += [each.destroy for each in models if getattr(each, "alive", False)]
            self.run_due()

    def settle_classes(self) -> None:
        """Finish the classes that were fixed before what they derive from or include."""
        count = None
        while self.waiting and count != (count := len(self.waiting)):
            for model, resume in list(self.waiting.items()):
                if model in self.waiting:
                    resume()

    def forget_code(self, at_once: bool = True) -> None:
        """Let no compiled code be called again. `at_once`, what is running leaves it too."""
        for profile in self.profiles.values():
            profile.discard(at_once)
        self.profiles.clear()

    def note_dynamic(self, names: frozenset[str]) -> None:
        """A new tradfn uses these names, so a dfn that assigns one must say when it is running."""
        new = names - self.dynamic_names
        self.dynamic_names |= new
        if not new.isdisjoint(self.dfn_locals):
            for profile in self.profiles.values():
                if not new.isdisjoint(profile.body.locals):
                    profile.discard()

    def record(self, error: APLError) -> APLError:
        self.last_error = self.dmx = error
        return error

    def close(self) -> None:
        """Give back the memory of a session that will never run again.

        Python's collector cannot see inside an ndarray, so an array of namespaces, each of which
        leads back to the root, would keep the whole workspace for ever.
        """
        for space in [self.root, *self.spaces]:
            for cell in space.cells.values():
                if type(cell) is Cell:
                    cell.value = None
        self.profiles.clear()

    def running(self) -> _Running:
        """A `with` block that sets the process up to run APL here, and puts it back afterwards."""
        return _Running(self)

    def reentered(self) -> _Reentered:
        """A `with` block for a call that may use the C stack, whose overflow cannot be caught."""
        return _Reentered(self)


class _Reentered:
    def __init__(self, session: Session) -> None:
        self.session = session

    def __enter__(self) -> None:
        if self.session.reentries >= MAX_REENTRY:
            through = "⍎ as an operand, ⎕FIX, :Require, properties, arrays of namespaces or Python"
            raise limit_error(f"calls through {through} nest at most {MAX_REENTRY} deep")
        self.session.reentries += 1

    def __exit__(self, *_: object) -> None:
        self.session.reentries -= 1


class _Running(_Reentered):
    def __enter__(self) -> None:
        super().__enter__()
        self.session.inputs += self.session.reentries == 1
        self.inside = Inside(self.session.home)
        self.errors = np.errstate(over="raise", invalid="raise", divide="raise", under="ignore")
        self.inside.__enter__()
        self.errors.__enter__()
        self.frames = recursion.allow(self.session.least_frames)

    def __exit__(self, *_: object) -> None:
        recursion.allow(self.frames)
        self.errors.__exit__(None, None, None)
        self.inside.__exit__()
        super().__exit__()
