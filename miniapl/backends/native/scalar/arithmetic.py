"""The declared rules of the scalar functions, on words."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import re
import sys
from collections.abc import Sequence

from miniapl.backends.native.emitter import Emitter, takes
from miniapl.backends.native.numbers import BIT, DOUBLE, Number, Unsupported
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.memory import narrowed
from miniapl.backends.native.scalar.library.text import whole_power
from miniapl.backends.native.scalar.writing import Module, Writer
from miniapl.runtime.registry import Form, Rule

_CHOICE = re.compile(r"(?:\+\((.+) if (.+) else (.+)\))|(?:(.+) if (.+) else (.+))")


@functools.cache
def _typed_rules(rules: tuple[Rule, ...]) -> list[Rule]:
    """A word is whole or is a float, so a rule that may give either becomes one for each."""
    found = []
    for rule in rules:
        choice = _CHOICE.fullmatch(rule.value) if rule.gives == "n" else None
        if choice is None:
            found.append(rule._replace(gives=rule.gives.replace("n", "r")))
            continue
        yes, test, no = filter(None, choice.groups())
        for value, when in (no, f"not ({test})"), (yes, f"({test})"):
            found.append(
                Rule(rule.takes, value, "r", " and ".join(filter(None, (rule.when, when))))
            )
    return found


def rules_for(form: Form, types: Sequence[str]) -> list[Rule]:
    """Those that take arguments of these types: b, i, f or c."""
    return [rule for rule in _typed_rules(form.rules) if takes(rule, types)]


class WordEmitter(Writer, Emitter):
    otherwise = ""  # where to go if a rule does not hold
    trusting = False  # whether `unpacked` is sure to be given the type that it wants

    def fail_if(self, flag: Number) -> None:
        self.leave_if(flag.code, self.otherwise)

    def tolerance(self) -> Number:
        return Number(DOUBLE, self.load(self.run_field("tolerance"), DOUBLE), 0, 2**-32)

    def by_rule(self, rule: Rule, arguments: Sequence[Number]) -> Number:
        found = super().by_rule(rule, arguments)
        if found.type == DOUBLE:
            self.leave_if_decimal()
        return found

    def leave_if_decimal(self) -> None:
        """When ⎕FR is 1287, a rule that gives a binary float does not hold."""
        self.leave_if(self.equal(self.load(self.run_field("decimal")), 1), self.otherwise)

    def _dyad(self, sign: type, x: Number, y: Number) -> Number:
        if sign is not ast.Pow or y.is_constant or DOUBLE in (x.type, y.type):
            return super()._dyad(sign, x, y)
        found = self.use(whole_power, self.cast(x, "i64").code, self.cast(y, "i64").code)
        return Number("i64", found, -(2**62), 2**62)

    def remainder(self, x: Number, y: Number) -> Number:
        """A branch on the sign keeps the work for negative numbers out of a chain of steps."""
        general = functools.partial(super().remainder, x, y)
        if x.type != "i64" or y.type == DOUBLE or y.high <= 0 or (x.low >= 0 and y.low > 0):
            return general()

        def usual(otherwise: str) -> str:
            self.leave_if(self.compare("<", x, self.constant(0)).code, otherwise)
            self.leave_if(self.compare("<=", y, self.constant(0)).code, otherwise)
            return self.emit(f"urem i64 {x.code}, {self.cast(y, 'i64').code}")

        found = self.either(usual, lambda: self.cast(general(), "i64").code)
        return Number("i64", found, min(y.low + 1, 0), y.high - 1)

    def within(self, x: Number, low: float, high: float) -> Number:
        if x.type != "i64" or (x.low >= low or x.high <= high):
            return super().within(x, low, high)
        self.leave_if(self.among(x.code, int(low), int(high - low) + 1, False), self.otherwise)
        return x._replace(low=low, high=high)

    def unpacked(self, word: str, type_: str) -> Number:
        """A word that must be of this type. With w it may be a Boolean or another whole number."""
        if type_ == "w":
            boolean, number = self.among(word, k.FALSE, 2), self.emit(f"and i64 {word}, 1")
            word = self.emit(f"select i1 {boolean}, i64 {number}, i64 {word}")
        if type_ == "i" and self.trusting:
            return Number("i64", word, -k.MAX_WHOLE, k.MAX_WHOLE)
        if type_ in "iw":
            return self.within(Number("i64", word), -k.MAX_WHOLE, k.MAX_WHOLE)
        if type_ == "f":
            if not self.trusting:
                self.leave_if(self.among(word, -k.GAP, 2 * k.GAP), self.otherwise)
            bits, most = self.emit(f"add i64 {word}, {k.FLOAT_BIAS}"), sys.float_info.max
            return Number(DOUBLE, self.emit(f"bitcast i64 {bits} to double"), -most, most)
        low, count = (k.FALSE, 2) if type_ == "b" else (k.CHARACTER, k.CODE_POINTS)
        self.leave_if(self.among(word, low, count, False), self.otherwise)
        if type_ == "b":
            return Number(BIT, self.emit(f"trunc i64 {word} to i1"), 0, 1)
        return Number("i64", self.emit(f"sub i64 {word}, {low}"), 0, count, True)

    def packed(self, x: Number) -> str:
        if x.type == DOUBLE:
            bits = self.emit(f"bitcast double {x.code} to i64")
            word = self.emit(f"sub i64 {bits}, {k.FLOAT_BIAS}")
            self.leave_if(self.among(word, -k.GAP, 2 * k.GAP), self.otherwise)
            return word
        base = k.CHARACTER if x.is_character else k.FALSE if x.type == BIT else 0
        return self.emit(f"add i64 {self.cast(x, 'i64').code}, {base}")


def define_all_rules(module: Module, form: Form, name: str) -> None:
    valence, writer = len(form.rules[0].takes), WordEmitter(module)
    for types in [*itertools.product("fw", repeat=valence), "c" * valence]:
        _try_rules(writer, form, types, None)
    a, w = writer.use(narrowed, "%a"), writer.use(narrowed, "%w")  # a float may be whole
    unchanged = writer.emit(f"and i1 {writer.equal(a, '%a')}, {writer.equal(w, '%w')}")
    with writer.only_if(writer.emit(f"xor i1 {unchanged}, 1")):
        writer.end(f"ret i64 {writer.emit(f'call i64 {name}(ptr %run, i64 {a}, i64 {w})')}")
    writer.end(f"ret i64 {k.DECLINED}")
    writer.define(f"i64 {name}(ptr %run, i64 %a, i64 %w) nounwind")


def define_first_rule(module: Module, form: Form, name: str, known: str, rest: str) -> None:
    """An inline function for arguments of a `known` type; or for any, falling back on `rest`."""
    writer = WordEmitter(module)
    writer.trusting = bool(known)
    _try_rules(writer, form, (known or "w") * len(form.rules[0].takes), 1)
    found = writer.emit(f"call i64 {rest}(ptr %run, i64 %a, i64 %w)") if rest else k.DECLINED
    writer.end(f"ret i64 {found}")
    writer.define(f"internal i64 {name}(ptr %run, i64 %a, i64 %w) nounwind alwaysinline")


def _try_rules(writer: WordEmitter, form: Form, types: Sequence[str], most: int | None) -> None:
    rules = rules_for(form, [each.replace("w", "i") for each in types])[:most]
    if not rules:
        return
    writer.otherwise = other_types = writer.label()
    numbers = [writer.unpacked(*each) for each in zip(("%a", "%w")[-len(types) :], types)]
    for rule in rules:
        writer.otherwise = writer.label()
        with contextlib.suppress(Unsupported):
            writer.end(f"ret i64 {writer.packed(writer.by_rule(rule, numbers))}")
        writer.place(writer.otherwise)
        if not rule.when and rule.takes[0] != "i":
            break
    writer.place(other_types)
