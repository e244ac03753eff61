"""Python source under construction, and what is known as each line of it runs.

No APL text is spliced into the source: values and names go in as constants.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from miniapl.backends import seen
from miniapl.backends.profiles import Profile
from miniapl.backends.python.atoms import (
    FACTS,
    KINDS,
    STORAGE,
    Atom,
    Fact,
    Items,
    Point,
    is_a,
    type_for,
)
from miniapl.compiler import ir
from miniapl.runtime.frames import Handler, Kind
from miniapl.values.arrays import MAX_DEPTH, Array
from miniapl.values.functions import Role, role_of
from miniapl.values.listed import ints

UNPLACED = ir.Const(0)  # stands for an operand that is nowhere in the source
_MISFITS = {  # `__class__` is quicker than a call of `type`
    "b": "{}.__class__ is not bool",
    "i": "{}.__class__ is not int",
    "f": "{}.__class__ is not float",
    "r": "type({}) not in REALS",
    "c": "{}.__class__ is not str",
    "s": "{}.__class__ is not Namespace",
}


class Leaves(Exception):
    """The code that was being written has returned or handed over, so none follows."""


class Path:
    """What is known on one path through a block."""

    def __init__(self) -> None:
        self.facts: dict[str, Fact] = {}
        self.names: Mapping[str, Atom] = {}  # replaced, never changed: each `Point` keeps one
        self.before: Mapping[Handler, Mapping[str, Atom | None]] = {}
        self.shared: dict[str, Role] = {}  # the locals of a dfn that are in cells, once assigned
        self.cached: dict[str, Atom] = {}  # what cells hold, until some call may change that
        self.checked: set[str] = set()  # the guards on settings that hold until then too
        self.written: set[str] | None = set()  # the cells set in this block; None after any call
        self.lists: dict[str, Items] = {}  # those of the simple vectors in variables
        self.simple: set[str] = set()  # the variables with simple vectors that were made here
        self.filled: set[int] = set()  # the slots that have been given a value
        self.held: set[str] = set()  # the variables that may keep an array alive

    def fork(self) -> Path:
        twin = Path()
        vars(twin).update({name: copy.copy(each) for name, each in vars(self).items()})
        return twin


class Writer:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.body = profile.body
        self.in_dfn = self.body.kind is Kind.DFN
        self.origin = profile.origin
        self.lines: list[tuple[str, Point]] = []
        self.indent = ""
        self.constants: dict[str, Any] = {}
        self.cells: dict[str, str] = {}  # the variable for each name that is linked to a cell
        self.path = Path()
        self.at = self.pos = self.count = 0
        self.done: tuple[tuple[ir.Op, Atom], ...] = ()
        self.temps: dict[int, Atom] = {}
        self.early = Path()  # the cells and settings that this block read as it found them
        self.calls = False  # whether the code calls any but pure primitives
        self.quiet: set[int] = set()  # the steps of loops that call nothing
        self.kept: dict[str, set[str]] = {}  # by cell; see `keeping`
        self.released: set[str] = set()  # the variables that some path has emptied
        self.trying = False  # whether a guard that fails here only gives up a quicker method

    # Text

    def line(self, code: str, **more: Any) -> None:
        point = Point(self.at, self.pos, self.done, self.path.names, self.path.before, **more)
        self.lines.append((self.indent + code, point))

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(header)
        self.indent += " "
        try:
            yield
        finally:
            self.indent = self.indent[:-1]

    def variable(self) -> str:
        self.count += 1
        return f"t{self.count}"

    def assign(self, code: str, kinds: int = seen.ANYTHING, fact: Fact | None = None) -> Atom:
        name = self.variable()
        self.line(f"{name} = {code}")
        return self.holding(name, kinds, fact)

    def holding(self, name: str, kinds: int, fact: Fact | None = None) -> Atom:
        if fact is not None:
            self.path.facts[name] = fact
        elif not seen.only(kinds, seen.SCALAR | seen.SPACE):
            self.path.held.add(name)
        return Atom(name, kinds)

    def constant(self, value: Any) -> Atom:
        if type(value) in (int, float, bool):
            code = f"({value!r})"
        else:
            known = next((key for key, each in self.constants.items() if each is value), None)
            self.constants[code := known or f"k{len(self.constants)}"] = value
        return Atom(code, seen.kind_of(value), role_of(value), value)

    def cell(self, name: str) -> str:
        if name in self.path.shared:
            return f"own{sorted(self.body.captured).index(name)}"
        return self.cells.setdefault(name, f"c{len(self.cells)}")

    # Guards. Any exception that an inline operation raises is a guard too.

    def guard(self, fails: str) -> None:
        self.line(f"if {fails}: raise Leave")

    def leave(self) -> Leaves:
        return self.end("raise Leave")

    def end(self, code: str) -> Leaves:
        self.line(code)
        return Leaves()

    def guard_setting(self, fails: str) -> None:
        if fails not in self.path.checked:
            self.guard(fails)
            self.path.checked.add(fails)
            if self.path.written is not None:
                self.early.checked.add(fails)

    def listed_items(self, array: str) -> str:
        """Code for a vector's list. It fails for what is no array, so needs no guard on that."""
        needless = f"{self.indent}if type({array}) in NOT_ARRAYS: raise Leave"
        for at in reversed(range(len(self.lines))):
            if self.lines[at][0] == needless:
                del self.lines[at]
            elif self.lines[at][0].endswith(": raise Leave"):
                continue
            break
        return f"{array}.listed"

    def merge_test(self, test: str) -> None:
        """`t = a < b` and then `if t:` become `if (a < b):`, which Python runs much faster."""
        name = test.removeprefix("not ")
        (before, point), (header, _) = self.lines[-2:]
        target, _, value = before.removeprefix(self.indent[:-1]).partition(" = ")
        kept = [*self.path.names.values(), *self.path.cached.values()]
        if target == name and not any(name in each.variables() for each in kept):
            self.lines[-2:] = [(header.replace(name, f"({value})"), point)]

    @property
    def doubted(self) -> bool:
        """Whether guards here have kept failing, so that the code must assume nothing."""
        return (self.at, self.pos) in self.profile.doubted

    @property
    def suspect(self) -> bool:
        """Whether the code here should assume no more than it must."""
        return self.trying or (self.at, self.pos) in self.profile.suspects

    def fact(self, atom: Atom) -> Fact | None:
        if not atom.is_constant:
            return self.path.facts.get(atom.code)
        type_ = type_for(atom.kinds)
        return Fact(type_, atom.value, atom.value) if is_a(type_, "r") else FACTS.get(type_)

    def kinds(self, atom: Atom) -> int:
        fact = self.fact(atom)
        return atom.kinds if fact is None else KINDS[fact.type] & atom.kinds or KINDS[fact.type]

    def type_of(self, atom: Atom) -> str:
        """The type of scalar that it is, or can be guarded to be; or ""."""
        return "" if atom.items or atom.inside or atom.listed else type_for(self.kinds(atom))

    def typed(self, atom: Atom, wanted: str = "") -> Fact:
        """Guard that an atom is what `type_of` says, unless it is known to be what is wanted."""
        fact, type_ = self.fact(atom), self.type_of(atom)
        if fact is not None and is_a(fact.type, wanted or type_):
            return fact
        fails = _MISFITS[type_].format(atom.code)
        if type_ == "i" and atom.kinds & seen.BOOL:
            fails = f"not isinstance({atom.code}, int)"
        self.guard(fails)
        new = FACTS[type_]
        if fact is not None:
            new = Fact(type_, max(fact.low, new.low), min(fact.high, new.high))
        self.path.facts[atom.code] = new
        return new

    def within(self, atom: Atom, low: float, high: float) -> None:
        """Guard that a number is in a range."""
        fact = self.fact(atom)
        assert fact is not None
        if fact.low < low or fact.high > high:
            fails = [f"{atom.code} < {low!r}"] * (fact.low < low)
            self.guard(" or ".join(fails + [f"{atom.code} > {high!r}"] * (fact.high > high)))
            self.path.facts[atom.code] = Fact(fact.type, max(fact.low, low), min(fact.high, high))

    def place_of(self, index: Atom) -> Atom:
        """A whole index, counted from 0, and guarded not to be negative."""
        self.typed(index, "i")
        self.guard_setting(f"settings.io != {self.origin}")
        if index.is_constant:
            if index.value < self.origin:
                raise self.leave()
            return self.constant(index.value - self.origin)
        self.within(index, self.origin, FACTS["i"].high)
        return self.assign(f"{index.code} - 1", seen.INT, FACTS["i"]) if self.origin else index

    # Operands

    @contextmanager
    def operands(self) -> Iterator[None]:
        """What is pushed in this block is waiting to be used until the block ends."""
        before = self.done
        try:
            yield
        finally:
            self.done = before

    def push(self, op: ir.Op, atom: Atom) -> Atom:
        self.done += ((op, atom),)
        return atom

    def release(self, *kept: Atom | None) -> None:
        """Drop the arrays that nothing needs, which could otherwise not be changed in place."""
        needed = [*kept, *[atom for _, atom in self.done], *self.path.names.values()]
        needed += [each for names in self.path.before.values() for each in names.values()]
        live = {name for atom in needed if atom for name in atom.variables()}
        if dead := sorted(self.path.held - live - self.path.facts.keys()):
            self.line(" = ".join([*dead, "None"]))
            self.released.update(dead)
        self.path.held &= live

    def cached(self, name: str) -> Atom | None:
        """What a cell holds, if that is still in a variable."""
        atom = self.path.cached.get(name)
        return None if atom is None or atom.code in self.released else atom

    def note_written(self, name: str) -> None:
        for key in [key for key in self.path.cached if key.rpartition(".")[2] == name]:
            del self.path.cached[key]  # a member of this name may be the same cell
        if self.path.written is not None:
            self.path.written.add(name)

    def forget(self) -> None:
        """Code has run that may have changed any cell or setting."""
        self.path.cached.clear()
        self.path.checked.clear()
        self.path.written = None
        self.calls = True
        self.drop_lists()

    # A quiet loop keeps the list of each array that it steps through in a variable. That is None
    # until a step has found the list, and again after anything that may have made it wrong.

    def keeping(self, cell: str, use: str) -> str:
        """The variable for one use of a cell's list; or "" if none is kept here.

        The use is `listed` or `rows` to read. To write, the storage comes first, as in `Intsrows`.
        """
        if self.at not in self.quiet or cell not in self.cells.values():
            return ""
        self.kept.setdefault(cell, set()).add(use)
        return f"{cell}_{use}"

    def drop_lists(self, name: str = "*", shared: bool = False) -> None:
        """The array of a name has changed; or it may now be `shared`, and so must not change."""
        if self.quiet:
            self.line(f"DROP_LISTS {self.constant(name).code} {int(shared)}")

    def dropping(self, name: str = "*", shared: bool = False) -> str:
        """The code for that, once all the variables are known."""
        cells = [cell for each, cell in self.cells.items() if name in (each, "*")]
        uses = [(cell, use) for cell in cells for use in sorted(self.kept.get(cell, ()))]
        names = [f"{cell}_{use}" for cell, use in uses if not (shared and use.islower())]
        return " = ".join([*names, "None"]) if names else ""

    # Making what has been put off

    def made(self, atom: Atom) -> str:
        """Code for the value itself, which lasts as long as the operands that are waiting."""
        if atom.code:
            return atom.code
        return self.push(UNPLACED, Atom(self._make(atom))).code

    def boxed(self, atom: Atom) -> Atom:
        """An atom that may be kept, or used twice."""
        return atom if atom.listed is None else Atom(self._make(atom), atom.kinds)

    def _make(self, atom: Atom) -> str:
        if (items := atom.listed) is not None and items.fact is not None:
            made = self._listed(STORAGE[items.fact.type], items.code)
            self.path.lists[made] = items
            return made
        if atom.inside is not None:
            return self.assign(f"enclose({self.made(atom.inside)})").code
        if atom.run is not None:
            return self._counted(*atom.run)
        assert atom.items is not None
        parts = [each if each.code else Atom(self.made(each), seen.FEW) for each in atom.items]
        types = [self.type_of(each) for each in parts]
        if self.doubted:
            return self.assign(f"few([{', '.join([each.code for each in parts])}])").code
        types = [self.typed(each).type if type_ else "" for each, type_ in zip(parts, types)]
        codes = [each.code for each in parts]
        if set(types) <= {"b", "i"} or set(types) == {"f"}:
            made = self._listed(STORAGE[max(types)], _display(codes))
            self.path.cached[f"items of {made}"] = Atom("", items=tuple(parts))
            return made
        if "f" in types and all(is_a(each, "r") for each in types):
            floats = [code if it == "f" else f"float({code})" for code, it in zip(codes, types)]
            return self._listed("Floats", _display(floats))
        untyped = [each for each, type_ in zip(parts, types) if not type_]
        if any(map(_is_array, untyped)):
            return self._nested(untyped, codes)
        return self.assign(f"few([{', '.join(codes)}])").code

    def _counted(self, first: Atom, count: Atom) -> str:
        if first.is_constant and count.is_constant:
            return self.constant(ints([*range(first.value, first.value + count.value)])).code
        return self._listed("Ints", f"[*range({first.code}, {first.code} + {count.code})]")

    def _listed(self, storage: str, items: str) -> str:
        made = self.assign(f"{storage}()", seen.FEW).code
        self.line(f"{made}.listed = {items}")
        if storage != "Boxes":
            self.path.simple.add(made)
        return made

    def _nested(self, arrays: list[Atom], codes: list[str]) -> str:
        unknown = [each for each in arrays if not self._is_simple(each)]
        for number, each in enumerate(unknown):
            own = f"{each.code}.depth" if _is_array(each) else f"getattr({each.code}, 'depth', 0)"
            self.line(f"if (n := {own}) > depth: depth = n" if number else f"depth = {own}")
        if unknown:
            self.guard(f"depth >= {MAX_DEPTH}")
        if unknown and not any(map(_is_array, unknown)):
            self.line("depth = depth or 1")
        made = self._listed("Boxes", _display(codes))
        self.line(f"{made}.depth = {'depth + 1' if unknown else 2}")
        return made

    def _is_simple(self, array: Atom) -> bool:
        """Whether it is sure to be an array that has no array in it."""
        if array.is_constant:
            return isinstance(array.value, Array) and array.value.depth == 1
        return array.code in self.path.lists or array.code in self.path.simple


def _display(codes: list[str]) -> str:
    return f"[{', '.join(codes)}]"


def _is_array(atom: Atom) -> bool:
    """Whether it has only ever been an `Array`."""
    if atom.is_constant:
        return isinstance(atom.value, Array)
    return seen.only(atom.kinds, seen.VECTOR | seen.MATRIX)
