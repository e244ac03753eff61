"""Laying control structures out as a flat list of steps, so that `→` can reach any line."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from lark import Token

from miniapl.compiler import ir
from miniapl.errors import APLError, limit_error, nonce_error, syntax_error
from miniapl.runtime import statements
from miniapl.runtime.frames import Handler, Kind
from miniapl.runtime.limits import MAX_BRACKETS
from miniapl.runtime.registry import VARIABLES, Variable, load_system_names
from miniapl.syntax import structure
from miniapl.syntax.script import units
from miniapl.syntax.source import Source
from miniapl.syntax.structure import Braces, Group, Guarded, Item, Phrase, span
from miniapl.values.arrays import Value

_Step = TypeVar("_Step", bound=ir.Step)

# Through these, code can make or change a name that its text does not mention.
OPENERS = frozenset(("⍎", "⎕VSET", "⎕VGET", "⎕EX", "⎕NC", "⎕NL", "⎕NS", "⎕OR", "⎕"))

# Names that no program can spell, which each instance has for its base class.
BASE_CONSTRUCTOR, NILADIC_BASE_CONSTRUCTOR = ":Base", ":Implements Constructor"


class Clause(NamedTuple):
    """A statement, and the control word that starts it, in lower case."""

    word: str
    phrase: Phrase
    source: Source
    pos: int
    fault: APLError | None = None  # for a line or a structure that does not parse


def step_of(body: ir.Body, line: int) -> int:
    """Where `→line` goes. For a line that there is not, that is the last step."""
    return bisect.bisect_left(body.lines, line) if line > 0 else len(body.lines)


def target_of(names: list[str], pos: int = 0) -> ir.Op:
    """What assigning to one name, or to several, assigns to."""
    loads: list[ir.Op] = [ir.Load(name) for name in names]
    target = loads[0] if len(loads) == 1 else ir.Strand(loads)
    target.pos = pos
    return target


class Steps:
    """Writes the steps of a body."""

    def __init__(self, body: ir.Body, source: Source) -> None:
        self.body = body
        self.source, self.pos = source, 0  # of the next step
        self.handlers: tuple[Handler, ...] = ()
        self.within: int | None = None

    def add(self, step: _Step, phrase: Phrase | None = None) -> _Step:
        body = self.body
        step.source, step.pos = self.source, span(phrase[0])[0] if phrase else self.pos
        step.handlers, step.within = self.handlers, self.within
        if phrase:
            step.late = ir.Late(phrase, self.source, body.kind is Kind.DFN, body.labels)
        body.steps.append(step)
        return step

    def slot(self) -> int:
        self.body.slots += 1
        return self.body.slots - 1

    def place(self, mark: ir.Mark) -> ir.Mark:
        mark.step = len(self.body.steps)
        return mark

    def fail(self, message: str, item: Item) -> None:
        self.add(ir.Raise(self.source.blame(syntax_error(message), span(item)[0])))

    def statement(self, phrase: Phrase, step: ir.Step) -> None:
        """A branch, or else the step given."""
        if phrase[0].type != "ARROW":
            self.add(step, phrase)
        elif self.body.kind is Kind.DFN and len(phrase) > 1:
            self.fail("a dfn cannot branch", phrase[0])
        else:
            self.add(ir.Goto(), phrase[1:]).pos = span(phrase[0])[0]


def clauses_of(source: Source) -> tuple[list[Clause], dict[str, int]]:
    """The clauses of some lines, and the line of each label."""
    clauses, labels = [], dict[str, int]()
    for unit in units(source.text, blocks=False):
        line = source.function_line + unit.offset
        own = source._replace(text=unit.text, line=source.line + unit.offset, function_line=line)
        try:
            found = structure.parse(own)
        except APLError as error:
            clauses.append(Clause("", [], own, 0, error.again()))
            continue
        for statement in found:
            if isinstance(statement, Guarded):
                if [item.type for item in statement.left] != ["NAME"] or statement.colon != ":":
                    raise own.blame(syntax_error("a label is one name"), span(statement.colon)[0])
                labels.setdefault(str(statement.left[0]), line)
                statement = statement.right or []
            if statement:
                word = str(statement[0]).lower() if statement[0].type == "KEYWORD" else ""
                clauses.append(Clause(word, statement[bool(word) :], own, span(statement[0])[0]))
    return clauses, labels


def names_of(clauses: list[Clause]) -> tuple[set[str], bool]:
    """The names that the clauses and their dfns mention, and whether they may use others."""
    names, opens = set[str](), False
    for item in structure.items_in([clause.phrase for clause in clauses]):
        if isinstance(item, Braces):
            names |= _free_in(item)
            opens |= not OPENERS.isdisjoint(item.builtins)
            continue
        if item.type == "NAME":
            names.add(str(item))
        opens |= item.upper() in OPENERS
    return names, opens


def _free_in(dfn: Braces) -> set[str]:
    names = {name for name in dfn.names if name[0] not in "⍺⍵∇"}.union(*map(_free_in, dfn.inner))
    return names.difference(structure.assigned_in(dfn.statements))


def _misfit(message: str, clause: Clause) -> APLError:
    return clause.source.blame(syntax_error(message), clause.pos)


class Layout(Steps):
    """Lays clauses out as steps."""

    def lay_out(self, clauses: list[Clause]) -> None:
        self.pending = clauses[::-1]
        self.loops: list[tuple[ir.Mark, ir.Mark]] = []  # where :Continue and :Leave go
        self.end, self.depth = ir.Mark(), 0
        self.block()
        if self.pending:
            raise _misfit(f"{self.pending[-1].word} does not belong here", self.pending[-1])
        self.place(self.end)
        self.body.lines = [step.source.function_line for step in self.body.steps]

    # Reading clauses

    def take(self, *words: str) -> Clause | None:
        if not self.pending or self.pending[-1].word not in words:
            return None
        clause = self.pending.pop()
        if clause.phrase and (clause.word in _BARE or clause.word in _BARE_CLOSERS):
            raise _misfit(f"nothing can follow {clause.word}", clause)
        self.source, self.pos = clause.source, clause.pos
        return clause

    def close(self, opener: Clause) -> None:
        closer = f":end{opener.word[1:]}"
        if not self.take(closer, ":end"):
            raise _misfit(f"{opener.word} has no {closer}", opener)

    def add_with(self, step: ir.Step, clause: Clause) -> None:
        if clause.phrase:
            self.add(step, clause.phrase)
        elif clause.word != ":elseif":  # published programs use a bare one for :Else
            self.add(ir.Raise(_misfit(f"{clause.word} needs an expression", clause)))

    def keep(self, clause: Clause, read: Callable[[Value], Any]) -> int:
        self.add_with(ir.Keep(slot := self.slot(), read), clause)
        return slot

    def block(self) -> None:
        """Lay out clauses up to a word that continues or ends a structure."""
        self.depth += 1
        if self.depth > MAX_BRACKETS + 1:  # the body itself is the first
            raise limit_error(f"control structures can be nested at most {MAX_BRACKETS} deep")
        while clause := self.take(*STARTERS):
            STARTERS[clause.word](self, clause)
        self.depth -= 1

    def _joiner(self) -> str:
        """The next control word of this structure, past any structures inside it."""
        depth, last = 0, ""
        for clause in reversed(self.pending):
            if not clause.word or (last == ":until" and clause.word in (":andif", ":orif")):
                continue  # those are part of the condition that ends a loop
            last = clause.word
            if clause.word in STARTERS:
                depth += f":end{clause.word[1:]}" in _CLOSERS
            elif not depth:
                return clause.word
            elif clause.word in _CLOSERS:
                depth -= 1
        return ""

    def test(self, clause: Clause, otherwise: ir.Mark) -> None:
        """A condition and its :AndIf or :OrIf clauses. Goes on if it holds."""
        holds, joiners, closes = ir.Mark(), set[str](), clause.word == ":until"
        while True:
            joiner = self._joiner()
            if closes and next((c.word for c in reversed(self.pending) if c.word), "") != joiner:
                joiner = ""  # what follows a loop belongs to the structure round it
            test = ir.Test(holds, None) if joiner == ":orif" else ir.Test(None, otherwise)
            self.add_with(test, clause)
            if joiner not in (":andif", ":orif"):
                break
            joiners.add(joiner)
            if len(joiners) > 1:
                raise _misfit("one condition cannot have both :andif and :orif", clause)
            self.block()
            if (following := self.take(joiner)) is None:
                raise _misfit(f"{joiner} does not belong here", clause)
            clause = following
        self.place(holds)

    def loop(self, done: ir.Mark) -> None:
        again = ir.Mark()
        self.loops.append((again, done))
        self.block()
        self.loops.pop()
        self.place(again)

    # The structures

    def plain(self, clause: Clause) -> None:
        if clause.fault:
            self.add(ir.Raise(clause.fault))
        else:
            self.statement(clause.phrase, ir.Show())

    def if_(self, opener: Clause) -> None:
        done = ir.Mark()
        clause: Clause | None = opener
        while clause:
            otherwise = ir.Mark()
            self.test(clause, otherwise)
            self.block()
            self.add(ir.Jump(done))
            self.place(otherwise)
            clause = self.take(":elseif")
        self._finish(opener, done)

    def _finish(self, opener: Clause, done: ir.Mark) -> None:
        if self.take(":else"):
            self.block()
        self.close(opener)
        self.place(done)

    def while_(self, opener: Clause) -> None:
        top, done = self.place(ir.Mark()), ir.Mark()
        if opener.word == ":while":
            self.test(opener, done)
        self.loop(done)
        if until := self.take(":until"):
            self.test(until, top)
        else:
            self.close(opener)
            self.add(ir.Jump(top))
        self.place(done)

    def for_(self, opener: Clause) -> None:
        words = [i for i, item in enumerate(opener.phrase) if item.type == "KEYWORD"]
        word = str(opener.phrase[words[0]]).lower() if words else ""
        if word not in (":in", ":ineach") or not words[0]:
            raise _misfit(":for needs names, then :In or :InEach", opener)
        target, done = _pattern(opener.phrase[: words[0]], opener), ir.Mark()
        values = opener._replace(phrase=opener.phrase[words[0] + 1 :])
        slot = self.keep(values, statements.in_turn if word == ":in" else statements.in_each)
        top = self.place(ir.Mark())
        self.add(ir.Next(slot, target, done))
        self.loop(done)
        self.close(opener)
        self.add(ir.Jump(top))
        self.place(done)

    def select(self, opener: Clause) -> None:
        slot = self.keep(opener, statements.same)
        self.block()
        self._cases(opener, ir.Mark(), slot)

    def _cases(self, opener: Clause, done: ir.Mark, slot: int | None) -> None:
        while clause := self.take(":case", ":caselist"):
            otherwise = ir.Mark()
            self.add_with(ir.Case(slot, clause.word == ":caselist", otherwise), clause)
            self.block()
            self.add(ir.Jump(done))
            self.place(otherwise)
        self._finish(opener, done)

    def trap(self, opener: Clause) -> None:
        handler, done = Handler(self.slot()), ir.Mark()
        self.add_with(ir.Arm(handler), opener)
        self.handlers += (handler,)
        self.block()
        self.handlers = self.handlers[:-1]
        self.add(ir.Jump(done))
        handler.start = len(self.body.steps)
        self._cases(opener, ir.Mark(), None)
        self.add(ir.Forget(handler))
        self.place(done)

    def with_(self, opener: Clause) -> None:
        outer, self.within = self.within, self.keep(opener, statements.space_of)
        self.block()
        self.within = outer
        self.close(opener)

    def section(self, opener: Clause) -> None:
        self.block()
        self.close(opener)

    def leave(self, clause: Clause) -> None:
        if not self.loops:
            raise _misfit(f"{clause.word} belongs in a loop", clause)
        self.add(ir.Jump(self.loops[-1][clause.word == ":leave"]))

    def return_(self, clause: Clause) -> None:
        self.add(ir.Jump(self.end))

    def implements(self, clause: Clause) -> None:
        """A constructor calls that of its base class here. Other kinds only say what they are."""
        words = [str(item).lower() for item in clause.phrase[:2]]
        if words[:1] != ["constructor"]:
            return
        if words[1:] not in ([], [":base"]):
            raise _misfit("only :Base can follow :Implements Constructor", clause)
        given, (start, end) = clause.phrase[2:], span(clause.phrase[len(words) - 1])
        name = BASE_CONSTRUCTOR if given else NILADIC_BASE_CONSTRUCTOR
        self.add(ir.Show(), [Token("NAME", name, start, end_pos=end), *given])

    def unbuilt(self, clause: Clause) -> None:
        problem = nonce_error(f"{clause.word} is not built: .NET is out of scope")
        raise clause.source.blame(problem, clause.pos)


def _system_variable(name: str) -> Variable | None:
    load_system_names()
    return VARIABLES.get(name.upper())


def _pattern(names: Phrase, clause: Clause) -> ir.Op:
    """The target that the names of a :For make."""
    targets: list[ir.Op] = []
    for item in names:
        inside = item.statements if isinstance(item, Group) else []
        if len(inside) == 1 and isinstance(inside[0], list):
            targets.append(_pattern(inside[0], clause))
        elif item.type == "NAME":
            targets.append(ir.Load(str(item)))
        elif item.type == "SYSTEM" and (variable := _system_variable(str(item))):
            targets.append(ir.Setting(variable))
        else:
            raise _misfit(":for needs names, then :In or :InEach", clause)
    target = targets[0] if len(targets) == 1 else ir.Strand(targets)
    target.pos = span(names[0])[0]
    return target


STARTERS: Mapping[str, Callable[[Layout, Clause], None]] = {
    "": Layout.plain,
    ":if": Layout.if_,
    ":while": Layout.while_,
    ":repeat": Layout.while_,
    ":for": Layout.for_,
    ":select": Layout.select,
    ":trap": Layout.trap,
    ":with": Layout.with_,
    ":section": Layout.section,
    ":hold": Layout.section,  # there is no other thread to hold off
    ":goto": lambda layout, clause: layout.add_with(ir.Goto(), clause),
    ":return": Layout.return_,
    ":leave": Layout.leave,
    ":continue": Layout.leave,
    ":implements": Layout.implements,
    ":disposable": Layout.unbuilt,
} | dict.fromkeys((":access", ":signature", ":attribute"), lambda layout, clause: None)
_STRUCTURES = ("", "if", "while", "repeat", "for", "select", "trap", "with", "section", "hold")
_CLOSERS = frozenset([":until", *[f":end{word}" for word in _STRUCTURES]])
_BARE_CLOSERS = _CLOSERS - {":until", ":endsection"}
_BARE = frozenset((":repeat", ":else", ":return", ":leave", ":continue"))
