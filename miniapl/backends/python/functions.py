"""Writing the Python function for a whole call, or for the loops of a frame that is running."""

from __future__ import annotations

import sys

from miniapl.backends import seen
from miniapl.backends.profiles import Profile
from miniapl.backends.python.atoms import Atom
from miniapl.backends.python.steps import Steps
from miniapl.backends.python.units import Unit
from miniapl.compiler import ir
from miniapl.compiler.defined import LEFT, RIGHT
from miniapl.runtime.context import session
from miniapl.values.functions import Role

_ARGUMENTS = ("", "w", "a, w")
_BODY = " " * 5  # the indentation of the blocks


def compiled(profile: Profile, looping: bool) -> Unit:
    writer = _Function(profile, looping)
    unit = writer.build()
    if profile.native is not None:
        profile.native.watch(unit.globals, writer.calls or writer.recurs or bool(writer.loops))
    return unit


class _Function(Steps):
    def build(self) -> Unit:
        self.indent = _BODY
        self.outside: list[str] = []  # what runs once, when the code is linked
        self.opening: list[str] = []  # what runs first in each call
        self.entering: list[str] = []  # the same, but with `closing` sure to follow
        self.closing: list[str] = []
        self.find_blocks()
        if self.in_dfn:
            self._dfn()
        else:
            self.blocks(list(self.starts))
            self._loop() if self.looping else self._tradfn()
        return self._assembled()

    def _dfn(self) -> None:
        path = self.starts[0]
        path.names = {"⍵": Atom("w"), "∇": Atom("self", role=Role.FUNCTION)}
        path.names |= {"⍺": Atom("a")} if self.profile.valence == 2 else {}
        path.held = {"a", "w"} if self.profile.valence == 2 else {"w"}
        for number, (name, role) in enumerate(self.profile.operands.items()):
            self.outside.append(f"o{number} = self.operands[{self.constant(name).code}]")
            path.names |= {name: Atom(f"o{number}", seen.ANYTHING, role)}
        self.path, guarded = path, len(self.starts) > 1
        with self.block("if at == 0:" if guarded else "if True:"), self.block("while True:"):
            self.line("if ALERT: alert()")
            self.tick()
            self.run_from(0)
        for start, known in list(self.starts.items())[1:]:
            if known.names:
                with self.block(f"if at == {start}:"):
                    self.write_block(start, known)
            else:
                del self.starts[start]
        self.opening += ["at = 0"] * guarded
        self._dfn_scope()

    def _dfn_scope(self) -> None:
        body = self.body
        if body.captured:
            names = [self.constant(name).code for name in sorted(body.captured)]
            cells = ", ".join([f"{name}: (own{n} := Cell())" for n, name in enumerate(names)])
            self.opening.append(f"scope = Scope(space, {{{cells}}}, outer); kept = False")
            self.closing.append("if not kept: scope.clear()")  # its inner dfns refer back to it
        if self.calls and not session().dynamic_names.isdisjoint(body.locals):
            self.opening.append("lent = len(state.lenders)")
            self.entering.append(f"state.lenders.append({self.constant(body.locals).code})")
            self.closing.append("del state.lenders[lent:]")

    def _tradfn(self) -> None:
        header, _, body, settings = self.profile.definition
        given = _ARGUMENTS[self.profile.valence]
        elsewhere = "state.space is not space or state.lenders or stale"
        arguments = ("None, None", "None, w", "a, w")[self.profile.valence]
        self.opening.append(
            f"if ({elsewhere}) and not checked: return call_tradfn(self, {arguments})"
        )
        values = dict.fromkeys(sorted(body.locals), "None")
        values |= {name: str(line) for name, line in body.labels.items()}
        for number, name in enumerate(header.operands):
            self.outside.append(f"o{number} = self.operands[{self.constant(name).code}]")
            values[name] = f"o{number}"
        slots = dict.fromkeys(range(body.slots), "None")
        for slot, names, argument in (LEFT, header.left, "a"), (RIGHT, header.right, "w"):
            if argument in given and len(names) == 1:
                values[names[0]] = argument
            elif argument in given:
                slots[slot] = argument
        used = {step.slot for step in body.steps if isinstance(step, ir.Receive)}
        self.opening += [f"s{n} = {code}" for n, code in slots.items() if n > RIGHT or n in used]
        for number, (name, value) in enumerate(values.items()):
            self.opening.append(f"h{number} = {self.cell(name)}.value")
            self.entering.append(f"{self.cell(name)}.value = {value}")
            self.closing.append(f"{self.cell(name)}.value = h{number}")
        self.entering += [f"{given.replace(',', ' =')} = None"] * bool(given)
        if settings:
            self.entering.append(f"save_settings({self.constant(settings).code}, saved)")
            self.saves = True
        self.opening += ["at = 0"] * (len(self.starts) > 1)

    def _loop(self) -> None:
        slots = "".join([f"s{number}, " for number in range(self.body.slots)])
        self.opening += ["at = frame.at", f"[{slots}] = frame.slots"]
        if self.saves:
            self.opening.append("saved = frame.saved = frame.saved or {}")
        self.saves = False

    def _assembled(self) -> Unit:
        if self.in_dfn and self.body.slots:
            self.opening.append(" = ".join([*[f"s{n}" for n in range(self.body.slots)], "None"]))
        self.opening += ["box = None"] * self.boxes + [self.dropping()]
        for braces, name in self.closures.items():
            if self.closing_scope():
                self.opening.append(f"{name} = None")
            else:
                self.outside.append(f"{name} = close({braces}, outer)")
        if self.saves:
            self.opening.append("saved = {}")
            self.closing.append("if saved: restore_fully(saved)")
        if sys.version_info[:2] == (3, 13):  # it skips its limit in a call that uses a default
            self.opening.append("check_depth()")
        last = "frame" if self.looping else "bounce=False" if self.in_dfn else "checked=False"
        given = ", ".join(
            filter(None, ["" if self.looping else _ARGUMENTS[self.profile.valence], last])
        )
        head = [
            f"def link(self, outer, space, state, {', '.join(self.cells.values())}):",
            *_indented(1, ["settings = space.settings", *self.outside, f"def run({given}):"]),
            *_indented(2, [*self.opening, "try:" if self.closing else "if True:"]),
            *_indented(3, [*self.entering, "while True:", " try:"]),
        ]
        # Python leaves out of a frame whatever its code does not mention.
        linked = ", ".join(["self", "space", *[each.split()[0] for each in self.outside]])
        foot = [
            *_indented(4, ["except BaseException as error:", f" at = recover(error, {linked})"]),
            *_indented(4, ["else: continue", self.dropping(), "if type(at) is not int:"]),
            *_indented(5, self._hand_over()),
            *_indented(2, ["finally:", *_indented(1, self.closing)] if self.closing else []),
            " return run",
        ]
        lines = [self._filled_in(code) for code, _ in self.lines]
        points = [None] * (len(head) + 1) + [point for _, point in self.lines] + [None] * len(foot)
        text = "\n".join([*head, *lines, *foot])
        return Unit(
            self.profile,
            self.looping,
            text,
            self.constants,
            list(self.cells),
            points,
            set(self.starts),
        )

    def _hand_over(self) -> list[str]:
        """`at` is now a frame for the evaluator, which may change what a tradfn's locals hide."""
        if self.looping:
            return ["return"]
        if self.in_dfn:
            return [f"{'kept = True; ' * bool(self.body.captured)}return finish(at)"]
        hidden = ", ".join([f"h{number}" for number in range(len(self.body.locals))])
        return ["try: return finish(at)", f"finally: [{hidden}] = at.hid.values()"]

    def _filled_in(self, code: str) -> str:
        """A line, with what could not be known until the whole body had been written."""
        if "ALERT" in code:  # only a function that calls others can go on for ever
            return code.replace("ALERT", "stale or state.poll" if self.calls else "stale")
        if "DROP_LISTS" in code:
            indent, _, rest = code.partition("DROP_LISTS ")
            name, shared = rest.split()
            return indent + self.dropping(self.constants[name], shared == "1")
        if "HAND_BACK" in code:
            start, _, call = code.partition("return HAND_BACK")
            kept = "kept = True; " * bool(self.body.captured)
            undo = ", handed(saved)" * self.saves
            return f"{start}{kept}return {call[:-1]}{undo})"
        return code


def _indented(depth: int, lines: list[str]) -> list[str]:
    return [" " * depth + line for line in lines]
