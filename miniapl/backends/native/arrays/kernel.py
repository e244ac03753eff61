"""The text of one kernel: `i1 @kernel(ptr %slots, ptr %sizes, i64 %start, i64 %stop)`.

It runs its outermost loop from `start` to `stop`, and returns whether it succeeded. Slots hold the
addresses of arrays, and scalars. Sizes hold lengths and strides, so other shapes can use the code.

An instruction goes in the outermost loop that has its operands, and only once. So the text needs
no optimising, which would take longer than the rest of compiling it.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from miniapl.backends.native.emitter import Emitter
from miniapl.backends.native.numbers import BIT, DOUBLE, Number, Unsupported, bits_of
from miniapl.runtime.registry import Form

_NAME = re.compile(r"%v\d+")
_MOST_INSTRUCTIONS = 1500
SMALL = 32  # a length or stride up to this is written into the text


class Index(NamedTuple):
    """A place along an axis: `name + offset` in the first lane, and `step` more in each next."""

    name: str = ""
    offset: int = 0
    step: int = 0


class Level:
    """The body of a loop, or of the whole kernel."""

    def __init__(self, parent: Level | None, trips: int) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.trips: int = trips * (parent.trips if parent else 1)
        self.lines: list[str] = []
        self.failures: dict[Hashable, Number] = {}
        self.carried: list[tuple[str, str, str, str]] = []  # name, type, first value, next value
        self.counter = self.start = self.stop = self.step = ""


class Kernel(Emitter):
    def __init__(self, lanes: int, tolerance: float = 0.0) -> None:
        self.lanes = lanes
        self.ct = tolerance
        self.top = Level(None, 1)
        self.owners: dict[str, Level] = {}
        self.known: dict[Hashable, Any] = {}
        self.declarations: dict[str, None] = {}
        self.sizes: list[int] = []
        self.numbers = itertools.count()
        self.matters: Callable[[Kernel], Number] | None = None  # the lanes whose failures count
        self.checking: str | None = None  # the float whose range is being checked

        # What the choice of lanes goes by.
        self.cost = 0  # instructions that will be run
        self.widest = 8  # bits in a lane
        self.scatters = False  # whether any lanes are loaded one by one
        self.accumulates = False

    def text(self) -> str:
        self._leave_on_failure(self.top)
        header = (
            "define zeroext i1 @kernel(ptr %slots, ptr %sizes, i64 %start, i64 %stop) nounwind {"
        )
        ending = ["ret i1 1", "failed:", "ret i1 0", "}"]
        return "\n".join([*self.declarations, header, *self.top.lines, *ending])

    # What the emitter asks for

    def emit(self, instruction: str) -> str:
        name: str | None = self.known.get(instruction)
        if name is None:
            level = self.level_of(instruction)
            name = self.known[instruction] = self.name_in(level)
            self.line(level, f"{name} = {instruction}")
        return name

    def declare(self, declaration: str) -> None:
        self.declarations[declaration] = None

    def tolerance(self) -> Number:
        return self.constant(self.ct)

    def wide(self, type_: str) -> str:
        self.widest = max(self.widest, 32 if type_ == "float" else bits_of(type_))
        return super().wide(type_)

    def fail_if(self, flag: Number) -> None:
        key = self.checking or flag.code, self.matters
        if self.matters is not None:
            checking, self.checking = self.checking, None
            flag = self.bitwise("and", flag, self.matters(self))
            self.checking = checking
        if flag.low:
            raise Unsupported
        if flag.high:
            self.level_of(flag.code).failures[key] = flag

    def finite(self, x: Number) -> Number:
        if x.reach < float("inf"):
            return x
        self.checking = x.code
        found = super().finite(x._replace(low=-float("inf"), high=float("inf")))
        self.checking = None
        return found

    def apply(self, form: Form, *arguments: Number) -> Number:
        found = super().apply(form, *arguments)
        if form.glyph in "+-×" and (found.code, self.matters) in self.level_of(found.code).failures:
            for each in arguments:
                if each.code != found.code:
                    self.excuse(each)
        return found

    def gcd(self, x: Number, y: Number) -> Number:
        """Euclid's, in floats that are exact, until every lane is done."""
        most = int(max(x.reach, y.reach))
        if most >= 2**51:
            raise Unsupported
        type_, whole = ("float", "i32") if most < 2**22 else (DOUBLE, "i64")
        wide, suffix = self.wide(type_), self.mangled(type_).replace("float", "f32")
        starts = [self.emit(f"sitofp {self.typed(self.cast(e, whole))} to {wide}") for e in (x, y)]
        loop = self.open(self.level_of(" ".join(starts)), "0", "", 1, 2 + most.bit_length() // 2)
        a, b = self.name_in(loop), self.name_in(loop)
        going = self.emit(f"fcmp one {wide} {b}, zeroinitializer")
        times = self.call(f"rint.{suffix}", wide, f"{wide} {self.emit(f'fdiv {wide} {a}, {b}')}")
        rest = self.emit(f"fsub {wide} {a}, {self.emit(f'fmul {wide} {times}, {b}')}")
        choice = f"select {self.wide(BIT)} {going}, {wide}"
        later = self.emit(f"{choice} {b}, {wide} {a}"), self.emit(f"{choice} {rest}, {wide} {b}")
        loop.carried += [(a, wide, starts[0], later[0]), (b, wide, starts[1], later[1])]
        more = self.across(
            "or", Number(BIT, self.emit(f"fcmp one {wide} {later[1]}, zeroinitializer"))
        )
        loop.stop = self.emit(f"select i1 {more}, i64 64, i64 0")  # which ends it, whatever x holds
        self.close(loop)
        self.accumulates = True
        found = self.after(loop, Number(type_, later[0]))
        code = self.emit(f"fptosi {self.typed(found)} to {self.wide(whole)}")
        code = self.emit(f"freeze {self.wide(whole)} {code}")
        return self.magnitude(Number(whole, code, -most, most))

    def excuse(self, x: Number) -> None:
        """Drop the check that a float is finite: if it is not, a later check must fail."""
        if x.type == DOUBLE:
            self.level_of(x.code).failures.pop((x.code, self.matters), None)

    # Loops

    def level_of(self, text: str) -> Level:
        level = self.top
        for name in _NAME.findall(text):
            if self.owners[name].depth > level.depth:
                level = self.owners[name]
        return level

    def name_in(self, level: Level) -> str:
        if len(self.owners) > _MOST_INSTRUCTIONS:
            raise Unsupported
        name = f"%v{len(self.owners)}"
        self.owners[name] = level
        return name

    def line(self, level: Level, *lines: str) -> None:
        level.lines += lines
        self.cost += level.trips * len(lines)

    def open(self, parent: Level, start: str, stop: str, step: int, trips: int) -> Level:
        """A loop, which goes round at least once. A negative step goes down to `stop`."""
        loop = Level(parent, max(trips, 1))
        loop.counter, loop.start, loop.stop, loop.step = self.name_in(loop), start, stop, str(step)
        return loop

    def close(self, loop: Level) -> None:
        assert loop.parent is not None
        self._leave_on_failure(loop)
        label, counter = f"loop{next(self.numbers)}", loop.counter
        test = "sge" if "-" in loop.step else "slt"
        carried = [(counter, "i64", loop.start, f"{counter}.next"), *loop.carried]
        loop.parent.lines += [
            f"br label %{label}.before\n{label}.before:\nbr label %{label}\n{label}:",
            *[
                f"{name} = phi {type_} [{first}, %{label}.before], [{later}, %{label}.end]"
                for name, type_, first, later in carried
            ],
            *loop.lines,
            f"br label %{label}.end\n{label}.end:",
            f"{counter}.next = add i64 {counter}, {loop.step}",
            f"{counter}.more = icmp {test} i64 {counter}.next, {loop.stop}",
            f"br i1 {counter}.more, label %{label}, label %{label}.after\n{label}.after:",
        ]

    def after(self, loop: Level, x: Number) -> Number:
        """The last value that something had in a loop, which is closed."""
        assert loop.parent is not None
        name = self.name_in(loop.parent)
        self.line(loop.parent, f"{name} = freeze {self.typed(x)}")
        return x._replace(code=name)

    def _leave_on_failure(self, level: Level) -> None:
        if level.failures:
            flag = functools.reduce(functools.partial(self.bitwise, "or"), level.failures.values())
            failed, label = self.across("or", flag), f"sound{next(self.numbers)}"
            self.line(level, f"br i1 {failed}, label %failed, label %{label}\n{label}:")

    # Places

    def size(self, value: int) -> str:
        """A length or a stride."""
        if abs(value) <= SMALL:
            return str(value)
        if value not in self.sizes:
            self.sizes.append(value)
        at = self.emit(f"getelementptr i64, ptr %sizes, i64 {self.sizes.index(value)}")
        return self.emit(f"load i64, ptr {at}, align 1")

    def slot(self, number: int, type_: str) -> str:
        at = self.emit(f"getelementptr i64, ptr %slots, i64 {number}")
        return self.emit(f"load {type_}, ptr {at}, align 1")

    def first(self, index: Index) -> str:
        """The place in the first lane."""
        if not (index.name and index.offset):
            return index.name or self.size(index.offset)
        return self.emit(f"add i64 {index.name}, {self.size(index.offset)}")

    def plus(self, one: Index, other: Index) -> Index:
        name = one.name or other.name
        if one.name and other.name:
            name = self.emit(f"add i64 {one.name}, {other.name}")
        return Index(name, one.offset + other.offset, one.step + other.step)

    def times(self, index: Index, factor: int) -> Index:
        name = index.name
        if name and factor != 1:
            name = self.emit(f"mul i64 {name}, {self.size(factor)}")
        return Index(name, index.offset * factor, index.step * factor)

    def limited(self, how: str, place: str, limit: str) -> str:
        """`how` is smin or smax."""
        return self.call(f"{how}.i64", "i64", f"i64 {place}", f"i64 {limit}")

    def clamped(self, place: str, length: int) -> Index:
        """A vector from this place, or else the last whole one, which overlaps the one before."""
        return Index(self.limited("smin", place, self.size(length - self.lanes)), 0, 1)

    # Lanes

    def spread(self, type_: str, code: str) -> str:
        """One value, in every lane."""
        if self.lanes == 1:
            return code
        wide, zeros = self.wide(type_), f"<{self.lanes} x i32> zeroinitializer"
        one = self.emit(f"insertelement {wide} poison, {type_} {code}, i32 0")
        return self.emit(f"shufflevector {wide} {one}, {wide} poison, {zeros}")

    def lane(self, x: Number, number: int) -> str:
        return (
            x.code
            if self.lanes == 1
            else self.emit(f"extractelement {self.typed(x)}, i32 {number}")
        )

    def listed(self, type_: str, values: Iterable[int]) -> str:
        """A constant for each lane."""
        texts = [f"{type_} {value}" for value in values]
        return f"<{', '.join(texts)}>" if self.lanes > 1 else texts[0].split()[1]

    def across(self, name: str, x: Number) -> str:
        """The lanes, combined into one value."""
        if self.lanes == 1:
            return x.code
        return self.call(f"vector.reduce.{name}.{self.mangled(x.type)}", x.type, self.typed(x))

    def address(self, slot: int, places: Iterable[Index]) -> tuple[str, int]:
        """A pointer for the first lane, and the bytes between lanes, given offsets in bytes."""
        pointer, offset, step = self.slot(slot, "ptr"), 0, 0
        for place in sorted(places, key=lambda each: self.level_of(each.name).depth):
            offset, step = offset + place.offset, step + place.step
            if place.name:
                pointer = self.moved(pointer, place.name)
        return self.moved(pointer, self.size(offset)), step

    def moved(self, pointer: str, offset: str) -> str:
        return (
            pointer
            if offset == "0"
            else self.emit(f"getelementptr i8, ptr {pointer}, i64 {offset}")
        )

    def _each_lane(self, pointer: str, step: int) -> list[str]:
        self.scatters = True
        known = abs(step) <= 8 * SMALL
        return [
            self.moved(
                pointer, str(step * n) if known else self.emit(f"mul i64 {self.size(step)}, {n}")
            )
            for n in range(self.lanes)
        ]

    def load(self, type_: str, pointer: str, step: int) -> str:
        if step == bits_of(type_) // 8:
            return self.emit(f"load {self.wide(type_)}, ptr {pointer}, align 1")
        if not step:
            return self.spread(type_, self.emit(f"load {type_}, ptr {pointer}, align 1"))
        return self.gathered(type_, self._each_lane(pointer, step))

    def gathered(self, type_: str, pointers: list[str]) -> str:
        found, self.scatters = "poison", True
        for lane, pointer in enumerate(pointers):
            item = self.emit(f"load {type_}, ptr {pointer}, align 1")
            if self.lanes == 1:
                return item
            found = self.emit(
                f"insertelement {self.wide(type_)} {found}, {type_} {item}, i32 {lane}"
            )
        return found

    def store(self, level: Level, x: Number, pointer: str, step: int) -> None:
        if step == bits_of(x.type) // 8:
            return self.line(level, f"store {self.typed(x)}, ptr {pointer}, align 1")
        for lane, each in enumerate(self._each_lane(pointer, step) if step else [pointer]):
            self.line(level, f"store {x.type} {self.lane(x, lane)}, ptr {each}, align 1")

    def slid(self, before: Number, x: Number, after: Number, by: str) -> Number:
        """The lanes that lie `by` further on than those of x. That is seldom anything but 0."""
        type_ = "i8" if x.type == BIT else x.type
        parts = [self.cast(each, type_) for each in (before, x, after)]
        wide, label = self.wide(type_), f"slide{next(self.numbers)}"
        level = self.level_of(" ".join([by, *[each.code for each in parts]]))
        room = self.emit(f"alloca [3 x {wide}]")
        places = [self.emit(f"getelementptr {wide}, ptr {room}, i64 {n}") for n in range(3)]
        name = self.name_in(level)
        self.line(
            level,
            f"br label %{label}.before\n{label}.before:\n{name}.still = icmp eq i64 {by}, 0",
            f"br i1 {name}.still, label %{label}.after, label %{label}\n{label}:",
        )
        level.lines += [
            *[f"store {self.typed(part)}, ptr {at}, align 1" for part, at in zip(parts, places)],
            f"{name}.at = getelementptr {type_}, ptr {places[1]}, i64 {by}",
            f"{name}.slid = load {wide}, ptr {name}.at, align 1",
            f"br label %{label}.after\n{label}.after:",
            f"{name} = phi {wide} [{parts[1].code}, %{label}.before], [{name}.slid, %{label}]",
        ]
        low, high = min([each.low for each in parts]), max([each.high for each in parts])
        return Number(type_, name, low, high, x.is_character)
