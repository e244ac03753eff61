"""Trees of scalar functions, written inline for the types that their leaves have had."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from miniapl.backends import seen
from miniapl.backends.native.emitter import may_hold, type_of
from miniapl.backends.native.numbers import Number, Unsupported
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.arithmetic import rules_for
from miniapl.backends.native.scalar.codegen.calls import Calls, form_of
from miniapl.backends.native.scalar.codegen.holding import Held
from miniapl.backends.native.scalar.functions import Builtin, type_letter
from miniapl.backends.native.scalar.library import calling
from miniapl.compiler import ir
from miniapl.runtime.registry import Form
from miniapl.syntax.tree import walk

_Leaves = dict[ir.Op, Held]
_SEEN_TYPES = {"b": seen.BOOL, "i": seen.INT | seen.BIG, "w": seen.WHOLE}
_SEEN_TYPES |= {"f": seen.FLOAT, "r": seen.REAL, "c": seen.CHAR}
_SIMPLE_LEAVES = (ir.Const, ir.Load, ir.Temp)


def plain(op: ir.Op) -> ir.Op:
    while isinstance(op, ir.Shortcut):
        op = op.plain
    return op


def scalar_form(op: ir.Op) -> Form | None:
    if isinstance(op, ir.Call) and isinstance(op.function, ir.Const):
        return form_of(Builtin(op.function.value), 1 if op.left is None else 2)
    return None


def _arguments(op: ir.Op) -> list[ir.Op]:
    assert isinstance(op, ir.Call)
    return [plain(each) for each in (op.left, op.right) if each is not None]


def _is_simple(op: ir.Op) -> bool:
    """Whether evaluating it early can make no difference."""
    if scalar_form(op):
        return all(map(_is_simple, _arguments(op)))
    return isinstance(op, _SIMPLE_LEAVES)


def _divides(op: ir.Op) -> bool:
    """Whether whole arguments may give it a whole result or a float."""
    form = scalar_form(op)
    return form is not None and (form.rules[0].takes, form.rules[0].gives) == ("ii", "n")


class Trees(Calls):
    at_step = 0
    profiles: Sequence[Any] = ()

    def value(self, op: ir.Op) -> Held:
        raise NotImplementedError

    def kinds_of(self, op: ir.Op) -> int:
        kinds = 0
        for profile in self.profiles:
            kinds |= profile.kinds.get((self.at_step, op.span), 0)
        return kinds

    def likely_type(self, op: ir.Op) -> str:
        """As `unpacked` has them, or r for any number, ? if unknown and "" for an array."""
        if isinstance(op, ir.Const):
            return type_letter(op.value)
        kinds = self.kinds_of(op)
        for type_, allowed in _SEEN_TYPES.items():
            if seen.only(kinds, allowed):
                return type_
        return "" if kinds else "?"

    def is_inline(self, op: ir.Op) -> bool:
        return bool(scalar_form(op)) and all(map(self.likely_type, _arguments(op)))

    def condition(self, op: ir.Op) -> str:
        if self.is_inline(op := plain(op)):
            return self.tree(op, is_test=True)
        return self.as_truth(self.value(op))

    def as_truth(self, held: Held) -> str:
        self.forget(held)
        word, before = held.word, self.block
        with self.only_if(self.among(word, k.FALSE, 2, False), seldom=True):
            if not held.owned:
                self.retain(word)
            other, after = self.surely(calling.truth, word), self.block
        word = self.emit(f"phi i64 [{word}, %{before}], [{other}, %{after}]")
        return self.emit(f"trunc i64 {word} to i1")

    def _gather_leaves(self, op: ir.Op, leaves: _Leaves, inline: bool = True) -> None:
        if op in leaves:
            return
        if not (inline and self.is_inline(op)):
            leaves[op] = self.value(op)
            return
        *left, right = _arguments(op)
        self._gather_leaves(right, leaves, all(map(_is_simple, left)))
        for each in left:
            self._gather_leaves(each, leaves)

    def tree(self, op: ir.Op, is_test: bool = False) -> str:
        leaves: _Leaves = {}
        self._gather_leaves(op, leaves)
        return self._arithmetic(op, leaves, is_test)

    def _arithmetic(self, op: ir.Op, leaves: _Leaves, is_test: bool) -> str:
        """Inline if the leaves are as they have been, else by calls. A test gives an i1."""
        for held in leaves.values():
            self.forget(held)
        done, ends = self.label(), []
        for guess in self._guesses(op, leaves):
            self.otherwise = self.label()
            with contextlib.suppress(Unsupported):
                number = self._number(op, leaves, guess)
                word = self._as_test(number) if is_test else self.packed(number)
                ends.append(f"[{word}, %{self.block}]")
                self.jump(done)
            self.place(self.otherwise)
        held = self._by_calls(op, leaves)
        word = self.equal(self.surely(calling.truth, held.word), 1) if is_test else held.word
        ends.append(f"[{word}, %{self.block}]")
        self.place(done)
        return self.emit(f"phi {'i1' if is_test else 'i64'} {', '.join(ends)}")

    def _as_test(self, number: Number) -> str:
        if type_of(number) not in "bi":
            raise Unsupported
        return self.truth(self.within(number, 0, 1)).code

    def _guesses(self, op: ir.Op, leaves: _Leaves) -> list[str]:
        """Each has a type for the leaves that were floats, for those that were either, and for the
        quotients. A float may well be whole next time, since a batch makes floats of both.
        """
        likely = {each.likely for each in leaves.values() if each.constant is None}
        quotients = {self.likely_type(q) for q in walk(op) if _divides(q) and q not in leaves}
        found = ["fww"] + ["fwf"] * bool(quotients & {"r", "?"}) + ["fff"] * ("r" in likely)
        fractional = any(type(each.constant) is float for each in leaves.values())
        return found + ["www"] * ("f" in likely and not fractional)

    def _number(self, op: ir.Op, leaves: _Leaves, guess: str) -> Number:
        held = leaves.get(op)
        likely = (held.likely if held else self.likely_type(op)).replace("f", guess[0])
        if held:
            if isinstance(held.constant, (int, float, str)):
                return self.literal(held.constant)
            return self.unpacked(held.word, guess[1] if likely in "r?" else likely)
        form = scalar_form(op)
        assert form is not None
        numbers = [self._number(each, leaves, guess) for each in _arguments(op)]
        rules = rules_for(form, [type_of(each) for each in numbers])
        rules = [each for each in rules if may_hold(each, numbers)]
        if _divides(op) and (guess[2] if likely in "r?" else likely) == "f":
            rules = [each for each in rules if "//" not in each.value]
        if not rules:
            raise Unsupported
        return self.by_rule(rules[0], numbers)

    def _by_calls(self, op: ir.Op, leaves: _Leaves) -> Held:
        if op in leaves:
            return leaves[op]
        assert isinstance(op, ir.Call) and isinstance(op.function, ir.Const)
        w, *a = [self._by_calls(each, leaves) for each in _arguments(op)[::-1]]
        self.pos = op.pos
        site = self.site_of(Builtin(op.function.value), 1 + len(a))
        return self.perform(site, a[0] if a else None, w)

    def invoke(self, function: Any, a: Held | None, w: Held | None) -> Held:
        """A scalar primitive is inline even if it is reached through a name or an operator."""
        given = [each for each in (a, w) if each]
        if not (form_of(function, len(given)) and all(each.likely for each in given)):
            return super().invoke(function, a, w)
        leaves: _Leaves = {ir.Temp(0): each for each in given}
        *left, right = leaves
        call = ir.Call(left[0] if left else None, ir.Const(function.entity), right)
        call.pos = self.pos
        found = Held(self._arithmetic(call, leaves, False), True)
        if _divides(call) or any(each.likely in "fr" for each in given):
            found.likely = "r"
        return found
