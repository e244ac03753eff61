"""Scalar functions inline, by the `Rule`s in their declarations."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from miniapl.backends import seen
from miniapl.backends.python.atoms import FACTS, ITEM_TYPES, KINDS, MOST_FLOAT, Atom, Fact, is_a
from miniapl.backends.python.writer import Writer
from miniapl.runtime.context import session
from miniapl.runtime.registry import Form, Rule
from miniapl.runtime.settings import BINARY
from miniapl.values.arrays import items
from miniapl.values.numbers import EXACT_INT, FINE_EXACT_INT, FINE_TOLERANCE, MAX_INT

_ARGUMENT = re.compile(r"\b[aw]\b")
_MODEST = 1e30  # floats up to this need no check for overflow in the next few steps


class Scalars(Writer):
    def rule_for(self, form: Form, arguments: Sequence[Atom]) -> Rule | None:
        types = [self.type_of(each) for each in arguments]
        for rule in form.rules:
            if all(map(is_a, types, rule.takes)) and _may_hold(rule, arguments):
                return rule
        return None

    def scalar(self, rule: Rule, arguments: Sequence[Atom], kinds: int) -> Atom:
        """Write a rule out. `kinds` is what its result has been seen to be."""
        facts = [self.typed(each, wanted) for each, wanted in zip(arguments, rule.takes)]
        named = dict(zip("aw"[-len(arguments) :], arguments))

        def written(code: str) -> str:
            return _ARGUMENT.sub(lambda name: named[name[0]].code, code)

        for condition in filter(None, rule.when.split(" and ")):
            if condition.startswith("exact("):
                self.exact([named[name] for name in _ARGUMENT.findall(condition)])
            elif not all(named[name].is_constant for name in _ARGUMENT.findall(condition)):
                self.guard(f"not ({written(condition)})")
        if rule.bounds and rule.gives != "i" and not self.suspect:
            for each, fact in zip(arguments, facts):
                if fact.type == "f" and fact.reach > MOST_FLOAT / _MODEST and not each.is_constant:
                    self.within(each, -_MODEST, _MODEST)
        if rule.takes == "ii" and kinds & seen.BIG and not self.suspect:
            self._keep_small(rule, arguments)
        facts = [self.fact(each) or fact for each, fact in zip(arguments, facts)]
        type_ = "r" if rule.gives == "n" else rule.gives
        if rule.gives == "r" and any(each.type == "f" for each in facts):
            type_ = "f"
        reach = max([each.reach for each in facts])
        low, high = rule.bounds(*[each[1:] for each in facts]) if rule.bounds else (-reach, reach)
        kinds = kinds & KINDS[type_] & ~seen.BOOL or KINDS[type_] & ~seen.BOOL or seen.BOOL
        fact = FACTS["b"] if type_ == "b" else Fact(type_, low, high)
        found = self.assign(written(rule.value), kinds, fact)
        most = MOST_FLOAT if type_ == "f" else float(MAX_INT) if type_ == "r" else MAX_INT
        if rule.bounds and fact.reach > most:
            likely = {"i": most if kinds & seen.BIG else seen.SMALL, "f": _MODEST}.get(type_, most)
            end = most if self.suspect else likely
            self.within(found, low if low >= -most else -end, high if high <= most else end)
        if type_ in ("f", "r") and session().has_decimals:
            self.guard(f"settings.fr != {BINARY} and type({found.code}) is float")
        return found

    def _keep_small(self, rule: Rule, arguments: Sequence[Atom]) -> None:
        """Small integers are quicker to compare, so guard those if a large result then must fit."""
        facts = [self.typed(each, "i") for each in arguments]
        small = [
            not each.kinds & seen.BIG and fact.reach > seen.SMALL
            for each, fact in zip(arguments, facts)
        ]
        ranges = [(-seen.SMALL, seen.SMALL) if it else fact[1:] for it, fact in zip(small, facts)]
        if rule.bounds and max(map(abs, rule.bounds(*ranges))) <= MAX_INT:
            for each in itertools.compress(arguments, small):
                self.within(each, -seen.SMALL, seen.SMALL)

    def exact(self, numbers: Sequence[Atom]) -> None:
        """Guard that these are integers, and one is too small for ⎕CT to make it equal another."""
        if min([self.typed(each, "i").reach for each in numbers]) < EXACT_INT:
            return
        small = [each for each in numbers if not each.kinds & seen.BIG]
        if small and not self.suspect:
            self.within(small[0], -seen.SMALL, seen.SMALL)
        else:
            self.within(numbers[0], -FINE_EXACT_INT, FINE_EXACT_INT)
            self.guard_setting(f"settings.ct > {FINE_TOLERANCE!r}")

    # Vectors of a few numbers, as that many scalars

    def _stand_ins(self, atom: Atom) -> list[Atom] | None:
        """Atoms like the items of a vector, if it has always had the same few numbers."""
        if known := self._known_items(atom):
            return known
        length, kinds = seen.length_of(atom.kinds), atom.kinds & seen.ITEMS
        if not length or not seen.only(kinds, seen.BOOLS | seen.INTS | seen.FLOATS):
            return None
        if atom.is_constant:
            return [self.constant(each) for each in items(atom.value)]
        type_ = ITEM_TYPES.get(kinds, "r" if kinds & seen.FLOATS else "i")
        return [Atom("item", KINDS[type_] & ~seen.BIG)] * length

    def _known_items(self, atom: Atom) -> list[Atom]:
        return list(self.path.cached.get(f"items of {atom.code}", atom).items or ())

    def numbers_of(self, atom: Atom) -> list[Atom] | None:
        """The items of such a vector, each in a variable."""
        like = self._stand_ins(atom)
        if like is None or self._known_items(atom) or atom.is_constant:
            return like
        type_ = self.type_of(like[0])
        allowed = {"i": "not in 'ib'", "r": "not in 'ifb'"}.get(type_, f"!= {type_!r}")
        self.guard(f"{atom.code}.kind {allowed}")
        found = [self.holding(self.variable(), like[0].kinds, FACTS[type_]) for _ in like]
        names = ", ".join([each.code for each in found])
        self.line(f"{names}, = {atom.code}.listed or listing({atom.code})")
        self.path.cached[f"items of {atom.code}"] = Atom("", items=tuple(found))
        return found

    def itemwise(self, form: Form, arguments: Sequence[Atom], kinds: int) -> Atom | None:
        """A scalar function of such vectors, and of scalars."""
        like = [[each] if self.type_of(each) else self._stand_ins(each) for each in arguments]
        lengths = {len(it or ()) for it, each in zip(like, arguments) if not self.type_of(each)}
        if len(lengths) != 1 or not (length := lengths.pop()):
            return None
        columns = [it * (length // len(it)) for it in like if it]
        rules = [self.rule_for(form, row) for row in zip(*columns)]
        if not all(rule and rule.gives != "n" for rule in rules):
            return None
        columns = [
            [each] * length if self.type_of(each) else self.numbers_of(each) or []
            for each in arguments
        ]
        rows = zip(rules, zip(*columns))
        found = [self.scalar(rule, row, seen.INT | seen.FLOAT) for rule, row in rows if rule]
        return Atom("", kinds, items=tuple(found))

    def folded(self, form: Form, vector: Atom, kinds: int) -> Atom | None:
        """A reduction of such a vector, where going from the left is right."""
        like = self._stand_ins(vector)
        if not like or len(like) < 2 or not (len(like) == 2 or form.glyph in "+⌈⌊∧∨"):
            return None
        if not all(is_a(self.type_of(each), "r") for each in like):
            return None
        if self.rule_for(form, like[:2]) is None:
            return None
        total, *rest = self.numbers_of(vector) or []
        for each in rest:
            if (rule := self.rule_for(form, [total, each])) is None:
                raise self.leave()
            total = self.scalar(rule, [total, each], kinds)
        return total


def _may_hold(rule: Rule, arguments: Sequence[Atom]) -> bool:
    """False if constants rule it out. A test for one value needs a constant."""
    named = dict(zip("aw"[-len(arguments) :], arguments))
    for condition in filter(None, rule.when.split(" and ")):
        used = {name: named[name] for name in _ARGUMENT.findall(condition)}
        if all(each.is_constant for each in used.values()) and "exact" not in condition:
            try:
                if not eval(condition, {name: each.value for name, each in used.items()}):
                    return False
            except ArithmeticError:
                return False
        elif re.fullmatch(r"[aw] == [\d.]+", condition):
            return False
    return True
