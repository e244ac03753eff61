"""Which of the operators' offers are worth a batch.

This runs before every loop, so it only counts the calls that the loop would make. `batching` is
imported when the first offer is taken up.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Hashable
from typing import Any

from miniapl.backends.batch.budget import LEAST_ITEMS
from miniapl.backends.native import engine
from miniapl.compiler.defined import Dfn
from miniapl.kernels import natively as hook
from miniapl.operators.each import Each
from miniapl.operators.key import Key
from miniapl.operators.operands import glyph_of, is_worth_offering, scalar_form
from miniapl.operators.product import Inner, Outer
from miniapl.operators.rank import Rank, frame_of
from miniapl.operators.reduce import Reduce
from miniapl.operators.scan import Scan
from miniapl.operators.stencil import Stencil
from miniapl.runtime.context import session
from miniapl.runtime.forks import imported
from miniapl.runtime.registry import FUNCTIONS
from miniapl.runtime.sessions import Shortcut
from miniapl.syntax.lexer import tokens
from miniapl.syntax.structure import Braces
from miniapl.values.arrays import Array, Value, shape_of
from miniapl.values.functions import Derived, Function, Train, parts_of

_REMEMBERED = 1024  # functions that failed
_MOST_OPEN = 3  # batches, each started by a lane of the last; they use the C stack


def _size(value: Value | None) -> int:
    return math.prod(value.shape) if isinstance(value, Array) else 1


def _items(derived: Derived, a: Value | None, w: Value) -> int:
    return max(_size(a), _size(w))


def _pairs(derived: Derived, a: Value, w: Value) -> int:
    return _size(a) * _size(w)


def _terms(derived: Derived, a: Value, w: Value) -> int:
    return _size(a) * math.prod(shape_of(w)[1:])


def _cells(derived: Rank, a: Value | None, w: Value) -> int:
    left, right = derived.ranks(a, w)
    return math.prod(frame_of(w, right) or (() if a is None else frame_of(a, left)))


def _rows(derived: Reduce, a: Value | None, w: Value) -> int:
    shape = shape_of(w)
    if a is None and len(shape) == 1 and _may_prefix(derived.left):
        return shape[0] // 2  # its steps are cheap while they are few
    return _size(w) // (shape[derived.axis(len(shape))] if a is None else 1)


def _may_prefix(f: object) -> bool:
    """A guess at whether the operand of a fold catenates onto its right argument."""
    if isinstance(f, Train):
        return glyph_of(f.middle) == ","
    return isinstance(f, Dfn) and _prefixes(f.braces)


# For each operator: a measure of its loop, and the least at which a batch usually wins.
_WORTH: dict[type, tuple[Callable[[Any, Any, Any], int], int]] = {
    Each: (_items, LEAST_ITEMS),
    Outer: (_pairs, 48),
    Inner: (_terms, 48),
    Reduce: (_rows, 48),
    Scan: (_items, 100),
    Rank: (_cells, 32),
    Stencil: (_items, 32),
    Key: (_items, 300),
}
# The operators that may have native kernels, and a measure of their work.
_STEPS = {Each: _items, Outer: _pairs, Inner: _terms, Reduce: _items, Rank: _items, Stencil: _items}
_KERNEL_STEPS = 64  # items, from which a kernel could be quicker than a batch
_GIVE_ITEMS = (Each, Outer, Inner, Reduce, Scan)
_ARITHMETIC_LEAD = 8  # compiled arithmetic on scalars is so quick that it takes this many more
_IRREGULAR_LEAD = 3  # the same for lanes that differ, which make each step of a batch dearer
_IRREGULAR = re.compile(r"[:~⍸∪∩⊂⊆↑↓]|[\w⍺⍵\]]/")  # a guard, or what gives items of many lengths


def _is_worth_trying(derived: Derived, a: Value | None, w: Value, calls: int, least: int) -> bool:
    if calls >= least * _ARITHMETIC_LEAD or _branches(derived):
        return True
    if calls < least or _is_arithmetic(derived, a, w):
        return False
    return calls >= least * _IRREGULAR_LEAD or not _is_irregular(derived, a, w)


def _is_irregular(derived: Derived, a: Value | None, w: Value) -> bool:
    """A guess at whether the calls would take different paths, or differ in their shapes."""
    if isinstance(derived, (Key, Scan)):
        return False
    if any(getattr(x, "kind", "") == "O" and _size(x) > 1 for x in (a, w)):
        return True
    return any(isinstance(f, Dfn) and _has_irregular_step(f.braces) for f in parts_of(derived))


@functools.lru_cache(maxsize=_REMEMBERED)
def _has_irregular_step(braces: Braces) -> bool:
    return _IRREGULAR.search(_glyphs(braces)) is not None


def _branches(derived: Derived) -> bool:
    """Whether the operand of ¨ calls itself with ¨, so that a few items may lead to many."""
    f = derived.left
    return isinstance(derived, Each) and isinstance(f, Dfn) and _maps_itself(f.braces)


def _glyphs(braces: Braces) -> str:
    """A dfn's tokens, without the blanks, comments and parentheses that make no difference."""
    unspelt = ("COMMENT", "LPAR", "RPAR", "STRING")
    return "".join([token for token in tokens(braces.text, 1) if token.type not in unspelt])


@functools.lru_cache(maxsize=_REMEMBERED)
def _maps_itself(braces: Braces) -> bool:
    glyphs = _glyphs(braces)
    return "∇¨" in glyphs or (braces.name != "" and f"{braces.name}¨" in glyphs)


@functools.lru_cache(maxsize=_REMEMBERED)
def _prefixes(braces: Braces) -> bool:
    return ",⍵" in _glyphs(braces)


def _is_arithmetic(derived: Derived, a: Value | None, w: Value) -> bool:
    """A guess at whether the loop would only do scalar functions on simple scalars."""
    if not isinstance(derived, _GIVE_ITEMS) or any(getattr(x, "kind", "") == "O" for x in (a, w)):
        return False
    return all(
        f is None or scalar_form(f, 2) or (isinstance(f, Dfn) and _is_all_arithmetic(f.braces))
        for f in (derived.left, derived.right)
    )


@functools.lru_cache(maxsize=_REMEMBERED)
def _is_all_arithmetic(braces: Braces) -> bool:
    source = _glyphs(braces)
    functions = [FUNCTIONS[glyph] for glyph in set(source) if glyph in FUNCTIONS]
    return "[" not in source and all(scalar_form(f, 2) or f.name == "~" for f in functions)


def shortcuts(force: bool) -> dict[type, Shortcut]:
    """The shortcuts for one session."""
    failures, open_batches = _Failures(), 0

    def shortcut(measure: Callable[[Any, Any, Any], int], least: int) -> Shortcut:
        def attempt(derived: Derived, a: Value | None, w: Value) -> Value | None:
            nonlocal open_batches
            if open_batches >= _MOST_OPEN:
                return None
            calls = measure(derived, a, w)
            if not (force or _is_worth_trying(derived, a, w, calls, least)):
                return None
            if failures.still_waiting(key := _outline(derived), calls):
                return None
            before = open_batches
            try:
                open_batches += 1
                found: Value | None = imported("miniapl.backends.batch.drivers").run(derived, a, w)
            finally:
                open_batches = before
            failures.record(key, calls, failed=found is None)
            return found

        return attempt

    return {operator: shortcut(measure, least) for operator, (measure, least) in _WORTH.items()}


def with_kernels(
    batches: dict[type, Shortcut], others: dict[type, Shortcut], force: bool
) -> dict[type, Shortcut]:
    """The other shortcuts, each after an offer to the native array kernels."""

    def first(measure: Any, batch: Shortcut, other: Shortcut) -> Shortcut:
        def attempt(derived: Derived, a: Value | None, w: Value) -> Value | None:
            steps = measure(derived, a, w)
            if getattr(w, "kind", "") == "O" or not is_worth_offering(steps, _KERNEL_STEPS):
                return other(derived, a, w)
            if not (force or _is_worth_trying(derived, a, w, steps, _KERNEL_STEPS)):
                return other(derived, a, w)
            inputs = [w] if a is None else [w, a]

            def plain() -> Value | None:
                # A job that is going to have a kernel needs nothing else compiled.
                return (batch if hook.is_planned(derived, inputs, steps) else other)(derived, a, w)

            return hook.natively(derived, [*inputs], steps, plain)

        return attempt

    if not engine.enabled():
        return others
    return others | {each: first(n, batches[each], others[each]) for each, n in _STEPS.items()}


def _taker() -> Any:
    try:
        state = session()
    except LookupError:  # no workspace is running
        return None
    return state.ledger() if state.ledger and state.shortcuts else None


hook.taker = _taker


def ledger(force: bool) -> Callable[[], Any] | None:
    """What gives a session's ledger of kernels, which is made when it is first needed."""

    @functools.cache
    def made() -> Any:
        return imported("miniapl.backends.native.arrays.ledger").Ledger(force)

    return made if engine.enabled() else None


class _Failures:
    """After each failure in a row, a function's loops must do twice as much before it is tried."""

    def __init__(self) -> None:
        self.waits: dict[Hashable, list[int]] = {}  # the calls still to wait, and the failures

    def still_waiting(self, key: Hashable, calls: int) -> bool:
        wait = self.waits.get(key)
        if wait is None:
            return False
        wait[0] -= calls
        return wait[0] >= 0

    def record(self, key: Hashable, calls: int, failed: bool) -> None:
        _, failures = self.waits.pop(key, (0, 0))
        if failed:
            if len(self.waits) >= _REMEMBERED:
                self.waits.clear()
            self.waits[key] = [max(calls, LEAST_ITEMS) << (failures + 1), failures + 1]


def _outline(operand: Any, depth: int = 12) -> Hashable:
    """What stays the same each time that the text of a function is evaluated.

    It stops at some depth, because hashing a very deep tuple overflows the C stack.
    """
    if not depth or not isinstance(operand, Function):
        return None
    depth -= 1
    if isinstance(operand, Dfn):
        return operand.braces, _outline(operand.operands.get("⍺⍺"), depth)
    if isinstance(operand, Derived):
        return operand.operator.name, _outline(operand.left, depth), _outline(operand.right, depth)
    if isinstance(operand, Train):
        parts = operand.left, operand.middle, operand.right
        return tuple([_outline(part, depth) for part in parts])
    return operand.name
