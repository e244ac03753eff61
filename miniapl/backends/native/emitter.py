"""A scalar primitive as LLVM text, from the `Rule`s in its declaration."""

from __future__ import annotations

import ast
import functools
import re
import sys
from collections.abc import Sequence

from miniapl.backends.native.numbers import (
    BIT,
    DOUBLE,
    Arithmetic,
    Number,
    Unsupported,
    whole_type,
)
from miniapl.runtime.registry import Form, Rule
from miniapl.values.numbers import EXACT_INT, FINE_EXACT_INT, FINE_TOLERANCE, MAX_INT

_COMBINED = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
_BITWISE = {ast.BitAnd: "and", ast.BitOr: "or", ast.And: "and", ast.Or: "or"}
_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SUITS = {"b": "bir", "i": "ir", "f": "fr", "c": "c"}
_Names = dict[str, Number]


class Emitter(Arithmetic):
    """A subclass supplies what `Arithmetic` asks for, and `tolerance`."""

    def tolerance(self) -> Number:
        """⎕CT, as a double."""
        raise NotImplementedError

    def apply(self, form: Form, *arguments: Number) -> Number:
        """The primitive's result, by the first rule that suits, or a later one for more cases."""
        suited = [each for each in form.rules if takes(each, [type_of(x) for x in arguments])]
        rules = [each for each in suited if may_hold(each, arguments)]
        if not rules:
            raise Unsupported
        rule = rules[0]
        if rule.gives == "n":
            rule = next((each for each in rules if each.gives != "n" and not each.when), rule)
        wider = [e for e in rules if e.takes == rule.takes and e.when in ("", rule.when)][-1]
        if wider.when != rule.when and self._value(_parsed(rule.when), _named(arguments)).low:
            wider = rule
        return self.by_rule(wider, arguments)

    def by_rule(self, rule: Rule, arguments: Sequence[Number]) -> Number:
        """It fails if the rule does not hold, or if its result is out of range.

        Where a rule gives an integer for some arguments and a float for others, this is a float.
        """
        names = _named(arguments)
        if rule.when:
            self.require(self._value(_parsed(rule.when), names))
        found = self._value(_parsed(rule.value), names)
        if rule.gives == "b":
            return self.truth(found)
        if rule.gives == "f" or (found.type == DOUBLE and rule.gives != "i"):
            return self.finite(self.cast(found, DOUBLE))
        found = self.within(found, -MAX_INT, MAX_INT)
        low, high = int(found.low), int(found.high)
        found = self.cast(found, whole_type(low, high))
        return Number(found.type, found.code, low, high)

    def gcd(self, x: Number, y: Number) -> Number:
        """This takes a loop, which only a subclass could write."""
        raise Unsupported

    def finite(self, x: Number) -> Number:
        return self.within(x, -sys.float_info.max, sys.float_info.max)

    def _value(self, node: ast.expr, names: _Names) -> Number:
        def value(part: ast.expr) -> Number:
            return self._value(part, names)

        match node:
            case ast.Name(name):
                return names[name]
            case ast.Constant(int() | float() as constant):
                return self.constant(constant)
            case ast.Attribute(ast.Name("settings"), "ct"):
                return self.tolerance()
            case ast.UnaryOp(ast.UAdd(), operand):
                return value(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self.minus(value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return self.negated(value(operand))
            case ast.BinOp(left, sign, right):
                return self._dyad(type(sign), value(left), value(right))
            case ast.BoolOp(sign, parts):
                join = functools.partial(self.bitwise, _BITWISE[type(sign)])
                return functools.reduce(join, [self.truth(value(part)) for part in parts])
            case ast.Compare(left, signs, others):
                terms = [value(each) for each in (left, *others)]
                tests = map(self.compare, [_SIGNS[type(each)] for each in signs], terms, terms[1:])
                return functools.reduce(functools.partial(self.bitwise, "and"), tests)
            case ast.IfExp(ast.Compare(x, [ast.Gt() | ast.Lt() as sign], [y]), yes, no) if (
                _are_alike(x, yes) and _are_alike(y, no)
            ):  # which has closer limits than any choice of the two
                return self.extreme(max if isinstance(sign, ast.Gt) else min, value(x), value(y))
            case ast.IfExp(test, yes, no):
                return self.select(self.truth(value(test)), value(yes), value(no))
            case ast.Call(ast.Name(name), given):
                return self._function(name, [value(each) for each in given])
        raise Unsupported

    def _dyad(self, sign: type, x: Number, y: Number) -> Number:
        if sign in _COMBINED:
            return self.combine(_COMBINED[sign], x, y)
        if sign in _BITWISE:
            return self.bitwise(_BITWISE[sign], x, y)
        if sign is ast.Pow and y.is_constant and 0 <= y.low < 64:
            times = functools.partial(self.combine, "mul")
            return functools.reduce(times, [x] * int(y.low), self.constant(1))
        divisions = {ast.Div: self.divide, ast.FloorDiv: self.quotient, ast.Mod: self.remainder}
        if sign not in divisions:
            raise Unsupported
        return divisions[sign](x, y)

    def _function(self, name: str, given: list[Number]) -> Number:
        match name, given:
            case "abs", [x]:
                return self.magnitude(x)
            case "sqrt", [x]:
                return self.root(x)
            case "floor" | "round", [x]:
                return self.rounded("floor" if name == "floor" else "rint", x)
            case "min" | "max", [x, y]:
                return self.extreme(min if name == "min" else max, x, y)
            case "gcd", [x, y]:
                return self.gcd(x, y)
            case "exact", _:
                return self._is_exact(min(given, key=lambda each: each.reach))
        raise Unsupported

    def _is_exact(self, x: Number) -> Number:
        if x.reach <= EXACT_INT:
            return self.constant(True)
        fine = self.compare("<=", self.tolerance(), self.constant(FINE_TOLERANCE))
        most = self.select(fine, self.constant(FINE_EXACT_INT), self.constant(EXACT_INT))
        if x.reach <= most.low:
            return self.constant(True)
        return self.compare("<=", self.magnitude(x), most)


def _named(arguments: Sequence[Number]) -> _Names:
    return dict(zip("aw"[-len(arguments) :], arguments))


def _are_alike(x: ast.expr, y: ast.expr) -> bool:
    return ast.dump(x) == ast.dump(y)


def type_of(x: Number) -> str:
    """As a `Rule` names it: b, i, f or c."""
    return "c" if x.is_character else {BIT: "b", DOUBLE: "f"}.get(x.type, "i")


def takes(rule: Rule, types: Sequence[str]) -> bool:
    return all(wanted in _SUITS[type_] for type_, wanted in zip(types, rule.takes))


def may_hold(rule: Rule, arguments: Sequence[Number]) -> bool:
    """False if the rule is for one value of an argument, and that is not a constant with it."""
    named, pins = _named(arguments), re.findall(r"(?:^|and )([aw]) == ([\d.]+)", rule.when)
    return all(named[name].low == float(value) == named[name].high for name, value in pins)


@functools.cache
def _parsed(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body
