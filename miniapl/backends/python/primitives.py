"""Choosing how to write a call of a primitive: inline, by an attempt, or as a plain call."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from miniapl.backends.python import attempts, listwise, vectors
from miniapl.backends.python.atoms import Atom
from miniapl.backends.python.lists import Case, Lists
from miniapl.backends.python.writer import Leaves
from miniapl.operators.operands import scalar_form
from miniapl.runtime.context import session
from miniapl.runtime.registry import FUNCTIONS, Primitive
from miniapl.values.functions import Derived, parts_of


class Primitives(Lists):
    def primitive(self, function: Any, a: Atom | None, w: Atom, kinds: int) -> Atom:
        """Call a function that is made of pure primitives. The result may be a bare list."""
        found = self._best_way(function, [w] if a is None else [a, w], kinds)
        if any(each is FUNCTIONS["⌷"] for each in parts_of(function)):
            self.after_indexing()
        return found

    def after_indexing(self) -> None:
        """An instance's default property may have run, and that can do anything."""
        if session().has_defaults:
            self.forget()

    def _best_way(self, function: Any, arguments: list[Atom], kinds: int) -> Atom:
        phrase = "x" * (len(arguments) - 1) + _spelling(function) + "y"
        case = listwise.case_for(self, function, phrase, arguments, kinds)
        if case is None or not any(each.listed for each in arguments):
            arguments = [self.boxed(each) for each in arguments]
            if not self.doubted and (found := self._inline(function, phrase, arguments, kinds)):
                return found

        def plain() -> Atom:
            return self._called(function, phrase, arguments, kinds)

        if case is None or (phrase in attempts.ATTEMPTS and not self.is_sure(case, arguments)):
            return plain()
        return self.by_case(case, arguments, kinds, plain)

    def by_case(
        self, case: Case, arguments: Sequence[Atom], kinds: int, plain: Callable[[], Atom]
    ) -> Atom:
        if self.is_sure(case, arguments):
            return self.written(case, arguments)._replace(kinds=kinds)
        return self.or_else(self.tried(case, arguments, kinds), plain)

    def or_else(self, found: Atom, plain: Callable[[], Atom]) -> Atom:
        before = self.path
        with self.block(f"if {found.code} is None:"), self.operands():
            self.path = before.fork()
            with contextlib.suppress(Leaves):
                self.line(f"{found.code} = {self.made(plain())}")
                self.release(found)
        self.path = before
        return found

    def _inline(self, function: Any, phrase: str, arguments: list[Atom], kinds: int) -> Atom | None:
        """The cases for single items, and for vectors that have always had the same few."""
        if (case := vectors.CASES.get(phrase)) and (found := case(self, kinds, *arguments)):
            return found
        if isinstance(function, Primitive) and (form := function.forms.get(len(arguments))):
            if rule := self.rule_for(form, arguments):
                return self.scalar(rule, arguments, kinds)
            return self.itemwise(form, arguments, kinds) if form.rules else None
        if phrase[1:] in ("/y", "⌿y") and (form := scalar_form(function.left, 2)):
            return self.folded(form, arguments[0], kinds)
        return None

    def _called(self, function: Any, phrase: str, arguments: list[Atom], kinds: int) -> Atom:
        given = ", ".join([self.made(each) for each in arguments])
        method = function.monad if len(arguments) == 1 else function.dyad
        code = f"{self.constant(method).code}({given})"
        attempt, allowed = attempts.ATTEMPTS.get(phrase, (None, ()))
        suited = [attempts.suits(self.kinds(each), it) for each, it in zip(arguments, allowed)]
        if attempt is None or not (self.profile.force or all(suited)):
            return self.assign(code, kinds)
        found = self.assign(f"{self.constant(attempt).code}({given})", kinds)
        self.line(f"if {found.code} is None: {found.code} = {code}")
        return found


def _spelling(function: Any) -> str:
    if isinstance(function, Primitive):
        return "?" if function.keywords else function.name
    if isinstance(function, Derived) and function.right is None:
        return _spelling(function.left) + function.operator.name
    return "?"
