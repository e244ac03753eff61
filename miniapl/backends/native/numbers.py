"""Arithmetic as LLVM text, on one number or on a vector of them, with no branches.

Each number carries limits on its value. They choose the narrowest integer type, and decide many
tests beforehand. No instruction can trap, whatever its operands hold: code may go on after a
failure, and test for that later.
"""

from __future__ import annotations

import itertools
import math
import operator
import struct
from collections.abc import Callable
from typing import NamedTuple

DOUBLE, BIT = "double", "i1"
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
}
_FLOAT_TESTS = {"==": "oeq", "<": "olt", "<=": "ole"}
_WHOLE_TESTS = {"==": "eq", "<": "slt", "<=": "sle"}


class Unsupported(Exception):
    """There is no native code for this."""


class Number(NamedTuple):
    """An LLVM value. `type` is that of one lane: i1 for a Boolean, i8 to i64, or double."""

    type: str
    code: str
    low: float = -math.inf
    high: float = math.inf
    is_character: bool = False

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)

    @property
    def is_constant(self) -> bool:
        return self.low == self.high


def bits_of(type_: str) -> int:
    return 64 if type_ == DOUBLE else int(type_[1:])


def whole_type(low: float, high: float) -> str:
    """The narrowest type for integers between these."""
    reach = max(-low - 1, high)
    return next((f"i{bits}" for bits in (8, 16, 32) if reach < 1 << bits - 1), "i64")


class Arithmetic:
    """A subclass says where instructions go, and what happens on a failure."""

    lanes = 1

    def emit(self, instruction: str) -> str:
        """Add an instruction, and return the name of its value."""
        raise NotImplementedError

    def declare(self, declaration: str) -> None:
        """Put this line in the module, unless it is there."""
        raise NotImplementedError

    def fail_if(self, flag: Number) -> None:
        """Where this Boolean is 1, the results mean nothing, and other code must do the work."""
        raise NotImplementedError

    def require(self, holds: Number) -> None:
        if not holds.low:
            self.fail_if(self.negated(holds))

    def wide(self, type_: str) -> str:
        return type_ if self.lanes == 1 else f"<{self.lanes} x {type_}>"

    def typed(self, x: Number) -> str:
        return f"{self.wide(x.type)} {x.code}"

    def mangled(self, type_: str) -> str:
        """A type as the name of an intrinsic spells it."""
        return ("" if self.lanes == 1 else f"v{self.lanes}") + type_.replace(DOUBLE, "f64")

    def call(self, name: str, gives: str, *arguments: str) -> str:
        """Call an intrinsic. Each argument is a type and a value."""
        types = [
            each[: each.index(">") + 1] if each[0] == "<" else each.split()[0] for each in arguments
        ]
        self.declare(f"declare {gives} @llvm.{name}({', '.join(types)})")
        return self.emit(f"call {gives} @llvm.{name}({', '.join(arguments)})")

    def intrinsic(self, name: str, *given: Number) -> str:
        type_ = given[0].type
        return self.call(f"{name}.{self.mangled(type_)}", self.wide(type_), *map(self.typed, given))

    def constant(self, value: float, type_: str = "") -> Number:
        if not type_:
            type_ = {bool: BIT, float: DOUBLE}.get(type(value)) or whole_type(value, value)
        code = f"0x{struct.pack('>d', value).hex()}" if type_ == DOUBLE else str(int(value))
        return Number(type_, code if self.lanes == 1 else f"splat ({type_} {code})", value, value)

    def literal(self, value: float | str) -> Number:
        """A constant that may be a character."""
        if isinstance(value, str):
            return self.constant(ord(value))._replace(is_character=True)
        return self.constant(value)

    def cast(self, x: Number, type_: str) -> Number:
        """The same number in another type. A float must be whole, and must fit."""
        if x.type == type_:
            return x
        if x.is_constant:
            return self.constant(x.low, type_)._replace(is_character=x.is_character)
        if x.type == DOUBLE:
            found = self.emit(f"fptosi {self.typed(x)} to {self.wide(type_)}")
            return x._replace(type=type_, code=self.emit(f"freeze {self.wide(type_)} {found}"))
        if type_ == DOUBLE:
            x = self.cast(x, "i32") if x.reach < 2**31 else x  # which processors convert in vectors
        narrower = bits_of(type_) < bits_of(x.type)
        widen = "sext" if x.low < 0 else "zext"
        how = "sitofp" if type_ == DOUBLE else "trunc" if narrower else widen
        return x._replace(
            type=type_, code=self.emit(f"{how} {self.typed(x)} to {self.wide(type_)}")
        )

    def alike(self, x: Number, y: Number, low: float = 0, high: float = 0) -> tuple[Number, Number]:
        """Both in one type that is not Boolean, and that holds these limits too."""
        type_ = whole_type(min(x.low, y.low, low), max(x.high, y.high, high))
        type_ = DOUBLE if DOUBLE in (x.type, y.type) else type_
        return self.cast(x, type_), self.cast(y, type_)

    def within(self, x: Number, low: float, high: float) -> Number:
        """Fail unless it lies between these."""
        if low == -high and x.low < low and x.type == DOUBLE:
            self.require(self.compare("<=", self.magnitude(x), self.constant(float(high))))
        else:
            self.require(self.compare("<=", self.constant(low), x))
            self.require(self.compare("<=", x, self.constant(high)))
        if x.low > high or x.high < low:
            raise Unsupported
        return x._replace(low=max(x.low, low), high=min(x.high, high))

    # Booleans

    def truth(self, x: Number) -> Number:
        return x if x.type == BIT else self.compare("!=", x, self.constant(0))

    def negated(self, x: Number) -> Number:
        return self.bitwise("xor", self.truth(x), self.constant(True))

    def bitwise(self, name: str, x: Number, y: Number) -> Number:
        """`name` is and, or or xor."""
        if x.type == y.type == BIT:
            x, y = (y, x) if x.is_constant else (x, y)
            if y.is_constant and name != "xor":
                return y if bool(y.low) == (name == "or") else x
            if x.is_constant:
                return self.constant(x.low != y.low)
            return Number(BIT, self.emit(f"{name} {self.typed(x)}, {y.code}"), 0, 1)
        x, y = self.alike(x, y)
        if x.type == DOUBLE:
            raise Unsupported
        most = 1 << int(max(x.reach, y.reach)).bit_length()
        low = max(-most, -(1 << bits_of(x.type) - 1)) if min(x.low, y.low) < 0 else 0
        high = min(most, 1 << bits_of(x.type) - 1) - 1
        return Number(x.type, self.emit(f"{name} {self.typed(x)}, {y.code}"), low, high)

    def compare(self, sign: str, x: Number, y: Number) -> Number:
        """An exact comparison, whose sign is Python's."""
        if sign == "!=":
            return self.negated(self.compare("==", x, y))
        if sign[0] == ">":
            return self.compare(sign.replace(">", "<"), y, x)
        if x.is_constant and y.is_constant and x.low == y.low:
            return self.constant(sign != "<")
        if x.high < y.low or (sign == "<=" and x.high == y.low):
            return self.constant(sign != "==")
        if x.low > y.high or (sign == "<" and x.low == y.high):
            return self.constant(False)
        x, y = self.alike(x, y)
        test = f"fcmp {_FLOAT_TESTS[sign]}" if x.type == DOUBLE else f"icmp {_WHOLE_TESTS[sign]}"
        return Number(BIT, self.emit(f"{test} {self.typed(x)}, {y.code}"), 0, 1)

    def select(self, test: Number, x: Number, y: Number) -> Number:
        if test.is_constant:
            return x if test.low else y
        if not x.type == y.type == BIT:
            x, y = self.alike(x, y)
        code = self.emit(f"select {self.typed(test)}, {self.typed(x)}, {self.typed(y)}")
        return x._replace(code=code, low=min(x.low, y.low), high=max(x.high, y.high))

    # Numbers

    def combine(self, name: str, x: Number, y: Number) -> Number:
        """`name` is add, sub or mul. It fails if integers pass 64 bits."""
        low, high = _limits(_OPERATIONS[name], x, y)
        x, y = self.alike(x, y, low, high)
        if x.type == DOUBLE:
            return Number(DOUBLE, self.emit(f"f{name} {self.typed(x)}, {y.code}"), low, high)
        if max(-low, high) < 2**63:
            if low == high:
                return self.constant(int(low))
            return Number(x.type, self.emit(f"{name} {self.typed(x)}, {y.code}"), low, high)
        pair = f"{{{self.wide('i64')}, {self.wide(BIT)}}}"
        checked = f"s{name}.with.overflow.{self.mangled('i64')}"
        both = self.call(checked, pair, self.typed(x), self.typed(y))
        self.fail_if(Number(BIT, self.emit(f"extractvalue {pair} {both}, 1"), 0, 1))
        code = self.emit(f"extractvalue {pair} {both}, 0")
        return Number("i64", code, max(low, -(2**63)), min(high, 2**63 - 1))

    def minus(self, x: Number) -> Number:
        if x.type != DOUBLE:
            return self.combine("sub", self.constant(0), x)
        return Number(DOUBLE, self.emit(f"fneg {self.typed(x)}"), -x.high, -x.low)

    def magnitude(self, x: Number) -> Number:
        if x.low >= 0:
            return x
        found = self.extreme(max, x, self.minus(x)) if x.type != DOUBLE else None
        found = found or x._replace(code=self.intrinsic("fabs", x))
        return found._replace(low=max(0, -x.high), high=x.reach)

    def extreme(self, choose: Callable[[float, float], float], x: Number, y: Number) -> Number:
        """`choose` is min or max."""
        found = self.select(self.compare(">" if choose is max else "<", x, y), x, y)
        return found._replace(low=choose(x.low, y.low), high=choose(x.high, y.high))

    def rounded(self, name: str, x: Number) -> Number:
        """`name` is floor or rint. A float stays a float."""
        if x.type != DOUBLE:
            return x
        low, high = (x.low // 1, -(-x.high // 1)) if x.reach < math.inf else (-math.inf, math.inf)
        return Number(DOUBLE, self.intrinsic(name, x), low, high)

    def root(self, x: Number) -> Number:
        code = self.intrinsic("sqrt", self.cast(x, DOUBLE))
        return Number(DOUBLE, code, 0, math.sqrt(max(x.high, 0)))

    def divide(self, x: Number, y: Number) -> Number:
        """A float. It fails on a divisor of 0."""
        self.require(self.truth(y))
        low, high = (-x.reach, x.reach) if y.type != DOUBLE else (-math.inf, math.inf)
        if y.low > 0 or y.high < 0:
            low, high = _limits(operator.truediv, x, y)
        x, y = self.cast(x, DOUBLE), self.cast(y, DOUBLE)
        return Number(DOUBLE, self.emit(f"fdiv {self.typed(x)}, {y.code}"), low, high)

    def quotient(self, x: Number, y: Number) -> Number:
        """Python's `//` of integers. It fails on a divisor of 0."""
        if DOUBLE in (x.type, y.type):
            raise Unsupported
        self.require(self.truth(y))
        low, high = (-x.reach, x.reach)
        if y.low > 0:
            low, high = _limits(operator.floordiv, x, y)
        x, y = self.alike(x, y, -x.reach - 1, x.reach)
        if y.is_constant and y.low > 0 and not int(y.low) & int(y.low) - 1:
            shift = self.constant(int(y.low).bit_length() - 1, x.type)
            code = self.emit(f"ashr {self.typed(x)}, {shift.code}")
        elif self.lanes > 1 and not y.is_constant and max(x.reach, y.reach) < 2**52:
            code = self._through_floats(x, y)
        else:
            code = self._floored(x, y)
        return Number(x.type, code, low, high)

    def _through_floats(self, x: Number, y: Number) -> str:
        """No processor divides vectors of integers. Floats with a bit to spare are exact."""
        single = max(x.reach, y.reach) < 2**23
        floats, suffix = self.wide("float" if single else DOUBLE), "f32" if single else "f64"
        whole = "i64" if x.type == "i64" else "i32"
        top, under = [
            self.emit(f"sitofp {self.typed(self.cast(each, whole))} to {floats}") for each in (x, y)
        ]
        found = self.emit(f"fdiv {floats} {top}, {under}")
        if min(x.low, y.low) < 0:
            found = self.call(f"floor.{self.mangled(suffix)}", floats, f"{floats} {found}")
        found = self.emit(f"fptosi {floats} {found} to {self.wide(whole)}")
        return self.cast(
            Number(whole, self.emit(f"freeze {self.wide(whole)} {found}")), x.type
        ).code

    def _floored(self, x: Number, y: Number) -> str:
        """Division traps on 0, and on the least integer over ¯1, so it is never given those."""
        type_, wide, one = x.type, self.wide(x.type), self.constant(1, x.type)
        top, under = x.code, y.code
        if not (y.is_constant and y.low > 0):
            zero = self.emit(f"icmp eq {wide} {under}, zeroinitializer")
            under = self.emit(f"select {self.wide(BIT)} {zero}, {self.typed(one)}, {wide} {under}")
        if x.low >= 0 and y.low >= 0:
            return self.emit(f"udiv {wide} {top}, {under}")
        top = self.intrinsic("smax", x, self.constant(1 - (1 << bits_of(type_) - 1), type_))
        cut = self.emit(f"sdiv {wide} {top}, {under}")
        rest = self.emit(f"sub {wide} {top}, {self.emit(f'mul {wide} {cut}, {under}')}")
        signs = Number(type_, self.emit(f"xor {wide} {rest}, {under}"), -1, 1)
        inexact = self.emit(f"icmp ne {wide} {rest}, zeroinitializer")
        below = self.emit(f"icmp slt {self.typed(signs)}, zeroinitializer")
        over = self.cast(
            Number(BIT, self.emit(f"and {self.wide(BIT)} {inexact}, {below}"), 0, 1), type_
        )
        return self.emit(f"sub {wide} {cut}, {over.code}")

    def remainder(self, x: Number, y: Number) -> Number:
        """Python's `%`, of integers or by 1. It fails on a divisor of 0."""
        if x.type == DOUBLE and y.low == y.high == 1:
            return self.combine("sub", x, self.rounded("floor", x))._replace(low=0, high=1)
        if DOUBLE not in (x.type, y.type) and x.low >= 0 and x.high < y.low:
            return x
        times = self.quotient(x, y)
        low, high = min(y.low + 1, 0), max(y.high - 1, 0)
        type_ = whole_type(-y.reach, y.reach)  # the product may wrap, and then wraps back
        x, y, times = [self.cast(each._replace(high=math.inf), type_) for each in (x, y, times)]
        product = self.emit(f"mul {self.typed(times)}, {y.code}")
        return Number(type_, self.emit(f"sub {self.typed(x)}, {product}"), low, high)


def _limits(
    operation: Callable[[float, float], float], x: Number, y: Number
) -> tuple[float, float]:
    corners = [operation(*pair) for pair in itertools.product((x.low, x.high), (y.low, y.high))]
    return (-math.inf, math.inf) if any(map(math.isnan, corners)) else (min(corners), max(corners))
