"""The shape of the generated code: its blocks and loops.

A step that can be reached in one way is written where it is reached, and keeps all that is known
there. Any other starts a block, `if at == step:`, and the blocks of a loop share a `while`.
"""

from __future__ import annotations

import contextlib
from collections import Counter

from miniapl.backends import seen
from miniapl.backends.profiles import Profile
from miniapl.backends.python.assignments import Assignments
from miniapl.backends.python.atoms import is_a
from miniapl.backends.python.writer import Leaves, Path
from miniapl.compiler import ir
from miniapl.compiler.control import step_of
from miniapl.syntax.tree import walk

_DEEPEST = 60  # levels of indentation; Python takes 100
_MOST_LOOPS = 12  # one inside another; Python takes 20 blocks in all
_MOST_COPIED = 3  # steps, of a short way from a join to the end or to the top of a loop


class Blocks(Assignments):
    recurs = False  # whether a dfn calls itself last

    def __init__(self, profile: Profile, looping: bool) -> None:
        super().__init__(profile)
        self.looping = looping
        self.closures = {}
        self.steps = self.body.steps
        self.starts: dict[int, Path] = {}  # the blocks, each with what is known on entering it
        self.loops: dict[int, int] = {}  # the step past the end of each, by its first
        self.current = 0  # the block that is being written
        self.carried = Path()  # what its loop keeps in variables from one turn to the next
        self.repeats = False  # whether it can go round with no call on the way

    def find_blocks(self) -> None:
        ways = Counter([0])
        for at in range(len(self.steps)):
            for target in self._successors(at):
                ways[target] += 1
                if target <= at:
                    self.loops[target] = at + 1
        starts = {at for at, count in ways.items() if count > 1 and not self._is_short(at)}
        starts |= {0, *self.loops, *[step_of(self.body, n) for n in self.body.labels.values()]}
        starts |= {each.handler.start for each in self.steps if isinstance(each, ir.Arm)}
        if self.looping:
            starts |= {at + 1 for at in range(len(self.steps) - 1) if self._needs_evaluator(at)}
        self.starts = {at: Path() for at in sorted(starts)}
        loops = [range(*each) for each in self.loops.items()]
        self.quiet = {at for loop in loops if not any(map(self._calls, loop)) for at in loop}

    def _calls(self, at: int) -> bool:
        """A guess at whether a step calls more than primitives."""
        resolved = self.profile.resolved.get(at)
        return resolved is not None and any(
            isinstance(op, ir.Niladic)
            or (isinstance(op, ir.Call) and type(op.function) is not ir.Const)
            for op in walk(resolved.expression)
        )

    def _successors(self, at: int) -> list[int]:
        step = self.steps[at]
        marks = [each.step for each in vars(step).values() if isinstance(each, ir.Mark)]
        if isinstance(step, ir.Goto) and step.late is not None:
            labels = self.body.labels
            marks = [step_of(self.body, labels[name]) for name in step.late.names if name in labels]
        return marks if isinstance(step, (ir.Jump, ir.End, ir.Give)) else [*marks, at + 1]

    def _is_short(self, at: int) -> bool:
        for _ in range(_MOST_COPIED):
            step = self.steps[at]
            if isinstance(step, ir.End) or (isinstance(step, ir.Jump) and step.to.step <= at):
                return True
            if not isinstance(step, (ir.Show, ir.Forget, ir.Jump)):
                break
            at = step.to.step if isinstance(step, ir.Jump) else at + 1
        return False

    def _needs_evaluator(self, at: int) -> bool:
        resolved = self.profile.resolved.get(at)
        if resolved is None:
            return at in self.profile.resolved or self.steps[at].within is not None
        return any(
            isinstance(op, (ir.Execute, ir.Scoped, ir.Within)) for op in walk(resolved.expression)
        )

    def blocks(self, starts: list[int], depth: int = 0, whole: int = -1) -> None:
        while starts:
            start, end = starts[0], self.loops.get(starts[0], 0)
            inside = [each for each in starts if each < end]
            if len(inside) > 1 and start != whole and depth < _MOST_LOOPS:
                with self.block(f"while {start} <= at <= {inside[-1]}:"):
                    self.blocks(list(inside), depth + 1, start)
                starts = starts[len(inside) :]
            else:
                test = f"at == {starts.pop(0)}"
                with self.block(f"if {test if self.looping or len(self.starts) > 1 else True}:"):
                    self.write_block(start, self.starts[start])

    def write_block(self, start: int, path: Path) -> None:
        self.current, self.carried = start, Path()
        self._arrive(start)
        if start in self.loops and not self.in_dfn and not self.suspect:
            self._hoist(start, path)
            self._arrive(start)  # the trial run has moved on
        self.path = path
        with self.block("while True:"):
            if not self.in_dfn and (start in self.loops or start == 0):
                self.tick()
            self.run_from(start)

    def tick(self) -> None:
        """Count a call or a turn of a loop, towards native code."""
        if self.profile.native is not None and self.profile.native.watched:
            self.line("if watched and next(ticks) and look(): alert()")

    def _arrive(self, at: int) -> None:
        self.at, self.pos, self.done = at, self.steps[at].pos, ()

    def _hoist(self, start: int, path: Path) -> None:
        """Read before a loop the scalars and settings that a trial run of its writing finds."""
        written, self.early, self.path, self.repeats = len(self.lines), Path(), Path(), False
        self.run_from(start)
        del self.lines[written:]
        if not self.repeats:
            return
        self.path, early = path, self.early
        self._arrive(start)
        for fails in sorted(early.checked):
            self.guard_setting(fails)
        for name, like in early.cached.items():
            atom = path.cached[name] = self.assign(f"{self.cell(name)}.value", like.kinds)
            if self.typed(atom).type == "i" and not like.kinds & seen.BIG:
                self.within(atom, -seen.SMALL, seen.SMALL)
        self.carried = path.fork()

    def _go_round(self) -> bool:
        """Bring what the loop carries up to date, if that is all still known."""
        self.repeats |= self.path.written is not None
        now = {name: self.path.cached.get(name) for name in self.carried.cached}
        moves = {self.carried.cached[name].code: atom for name, atom in now.items() if atom}
        if len(moves) < len(now) or not self.carried.checked <= self.path.checked:
            return False
        facts = [(self.fact(atom), self.carried.facts[old]) for old, atom in moves.items()]
        if not all(fact and is_a(fact.type, wanted.type) for fact, wanted in facts):
            return False
        self._arrive(self.current)
        for atom, (_, wanted) in zip(moves.values(), facts):
            if wanted.type == "i":
                self.within(atom, wanted.low, wanted.high)
        if moves := {old: atom for old, atom in moves.items() if old != atom.code}:
            self.line(f"{', '.join(moves)} = {', '.join([each.code for each in moves.values()])}")
        return True

    def run_from(self, at: int | None) -> None:
        """Write steps until the path ends. Each gives the step that comes next, if any does."""
        with contextlib.suppress(Leaves):
            while at is not None:
                step = self.steps[at]
                self._arrive(at)
                if step.within is not None or len(self.indent) > _DEEPEST:
                    raise self.leave()
                at = getattr(self, f"_{type(step).__name__.lower()}")(step)
                at = None if at is None else self._onwards(at)

    def _onwards(self, at: int) -> int | None:
        self.done = ()
        if at not in self.starts:
            return at
        self.release()
        self.line("continue" if at == self.current and self._go_round() else f"at = {at}; break")
        return None

    def branch(self, test: str | None, at: int) -> None:
        """Go to a step if the test holds; with none, if the last line's loop had no turn."""
        before = self.path, self.at, self.pos, self.done
        with self.block("else:" if test is None else f"if {test}:"):
            if test is not None:
                self.merge_test(test)
            self.path = self.path.fork()
            self.run_from(self._onwards(at))
        self.path, self.at, self.pos, self.done = before
