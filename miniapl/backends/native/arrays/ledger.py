"""When to compile. A job is done the NumPy way until that has taken as long as compiling would.

It is then planned and compiled. If the kernel turns out to be no quicker, it is dropped. Compiling
also draws on an allowance, which grows with the time that passes and the time that kernels save. So
a program with many jobs, each of which stops just as it has paid, is not made twice as slow.
"""

from __future__ import annotations

import contextlib
import ctypes
import math
import time
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from miniapl.backends.native import engine
from miniapl.backends.native.arrays.outlines import counts, is_flat, outline_of
from miniapl.backends.native.numbers import Unsupported
from miniapl.errors import TRAPPABLE
from miniapl.runtime.context import in_decimal, session
from miniapl.runtime.forks import imported
from miniapl.values.arrays import Array, Value, bounds_of
from miniapl.values.functions import Function
from miniapl.values.numbers import int_type

_PLANNING_SECONDS = 0.004
_CALLING_SECONDS = 3e-5  # a job that is quicker than this cannot gain
_LEAST_SECONDS = 2e-10  # that NumPy takes for one step on one item
_COST_SECONDS = 1e-9  # that it takes for what one instruction of a kernel does
_COUNTED = 10_000  # a guess at the steps for each item, if the operand has an ⍳
_MOST_FORCED = 8  # plans for one job; a loop over many shapes would be all compiling
_LOOP_SECONDS = 3e-7  # that Python takes
_MOST_ALLOWED = 0.05  # seconds; one kernel may overdraw it
_ALLOWED_SHARE = 0.15  # of the time that passes
_USUAL = 1.25  # times the best
_AGAIN = 2  # times as much again, for a job that another input asks for too
_TRIALS = 5  # runs in which a kernel must once be quicker than NumPy was
_REMEMBERED = 512
_SIGNATURE = (ctypes.c_bool, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)

_kernels: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()  # by their text
runs: Counter[str] = Counter()  # how often each kind of job has been done natively


class _Account:
    """One job, on inputs of certain shapes and types."""

    spent = 0.0  # seconds that have yet to be put towards a kernel
    best = math.inf  # seconds a step, the NumPy way
    trials = _TRIALS
    rest = pause = 0  # calls to sit out after a failure, and the last such number
    is_closed = False
    plan: Any = None
    kernels: list[Any] | None = None
    steps = 0  # in all, the NumPy way

    def __init__(self) -> None:
        self.first_input = session().inputs

    def charge(self, seconds: float, steps: int) -> None:
        """Every call counts at the best rate yet: a kernel would not save an import, say."""
        before = self.steps and self.steps * self.best
        self.steps, self.best = self.steps + steps, min(self.best, seconds / steps)
        self.spent += _USUAL * (self.steps * self.best - before)
        if session().inputs != self.first_input:  # then it is likely to be wanted many times
            self.spent += _AGAIN * steps * self.best


class Ledger:
    """A workspace's accounts. Its code is freed with it."""

    def __init__(self, force: bool) -> None:
        self.force = force
        self.accounts: dict[Hashable, _Account] = {}
        self.scalars: dict[Hashable, list[Any]] = {}  # a job's inputs, but None for any that vary
        self.pinned: dict[Hashable, None] = {}  # jobs whose integers are built in even so
        self.refused: dict[Hashable, None] = {}  # jobs, each with a rough idea of its inputs
        self.forced: Counter[Hashable] = Counter()  # the plans of each job
        self.saved: dict[str, float] = {}  # towards each kernel, by its text
        self.total = 0.0  # towards loading LLVM
        self.allowance, self.reckoned = _MOST_ALLOWED, time.perf_counter()
        self.is_saving = False  # for the whole of the job that is running, so not for its parts

    def take(self, job: Any, given: list[Any], steps: int, plain: Callable[[], Any]) -> Any:
        """See `natively`. APL may recurse through here, and `__call__` would use the C stack."""
        start, inputs = time.perf_counter(), list(given)
        account = None if self.is_saving else self._account(job, inputs, steps)
        if account and account.kernels and (found := self._run(account, inputs, steps)) is not None:
            runs[job if isinstance(job, str) else type(job).__name__] += 1
            if isinstance(job, Function):
                session().shy = False
            return found
        inputs.clear()
        given.clear()
        if account is None:
            return plain()
        try:
            self.is_saving = account.plan is not None and account.kernels is None
            found = plain()
        finally:
            self.is_saving = False
        seconds = time.perf_counter() - start + (steps * _LOOP_SECONDS if found is None else 0)
        account.charge(seconds, steps)
        return found

    def is_planned(self, job: Any, inputs: list[Any], steps: int) -> bool:
        account = self._account(job, inputs, steps)
        return account is not None and account.plan is not None and not account.pause

    def _account(self, job: Any, inputs: list[Any], steps: int) -> _Account | None:
        """It has kernels if they are now worth having. Any arrays that it needs join the inputs."""
        settings, is_dyadic, outline = session().space.settings, len(inputs) == 2, job
        if isinstance(job, str):
            kinds = [getattr(each, "dtype", None) for each in inputs]
        elif not in_decimal() and all(map(is_flat, inputs)):
            outline = outline_of(job, inputs) if isinstance(job, Function) else job
            kinds = [getattr(each, "kind", "") for each in inputs]
        else:
            return None
        rough = outline, steps.bit_length() // 2, *kinds
        if rough in self.refused and not self.force:
            return None
        described = tuple(kinds) if isinstance(job, str) else self._described(outline, inputs)
        setting = settings.io, settings.ct, settings.ml, settings.div
        key = outline, is_dyadic, described, rough[1], setting
        account = self.accounts.get(key) or _remember(self.accounts, key, _Account())
        if account.kernels is None and not account.is_closed:
            if self.force and (isinstance(job, str) or self.forced[outline] < _MOST_FORCED):
                self.forced[outline] += 1
                self._consider(account, key, math.inf)
            elif account.best * steps < _CALLING_SECONDS:
                account.is_closed, account.plan = True, None
            else:
                self._consider(account, key, steps * _LEAST_SECONDS)
        if account.is_closed and outline not in self.pinned and any(map(_varies, described)):
            _remember(self.pinned, outline, None)  # perhaps a shape depends on that scalar
        elif account.is_closed:
            _remember(self.refused, rough, None)
        return account

    def _described(self, outline: Hashable, inputs: list[Any]) -> tuple[Any, ...]:
        """All that a plan depends on. A scalar is built in until it is seen to vary."""
        last = self.scalars.get(outline)
        if last is None or len(last) != len(inputs):
            last = [None if isinstance(each, Array) else each for each in inputs]
            _remember(self.scalars, outline, last)
        found: list[Any] = []
        for place, each in enumerate(inputs):
            if isinstance(each, Array):
                data = each.data
                found.append((each.shape, data.strides, data.dtype, *_limits(each)))
            elif each == last[place] or (type(each) is int and outline in self.pinned):
                found.append((each, type(each)))
            else:
                last[place] = None
                found.append(_scalar_layout(each))
        return tuple(found)

    def _consider(self, account: _Account, key: Any, expected: float) -> None:
        """`expected` is the least that the NumPy way would take this time."""
        if account.plan is None:
            at_most = account.spent + expected * (_COUNTED if counts(key[0]) else 1)
            if at_most < _PLANNING_SECONDS or not self._may_spend(expected):
                return
            with self._spending():
                account.plan = _planned(*key[:3])
            if account.plan is None:
                account.is_closed = True
                return
        texts, expected = account.plan.texts, max(expected, account.plan.cost * _COST_SECONDS)
        if missing := [text for text in texts if text not in _kernels]:
            saved = _remember(self.saved, missing[0], self.saved.get(missing[0], 0) + account.spent)
            self.total, account.spent = self.total + account.spent, 0
            own = sum(map(_seconds_for, missing))
            if saved + expected < own or self.total + expected < own + engine.seconds_to_load():
                return
            if not self._may_spend(expected):
                return
        with self._spending():
            kernels = list(map(_kernel, texts))
        account.is_closed = not all(kernels)
        account.kernels = None if account.is_closed else kernels

    def _may_spend(self, expected: float) -> bool:
        now = time.perf_counter()
        self.allowance += (now - self.reckoned) * _ALLOWED_SHARE
        self.allowance, self.reckoned = min(self.allowance, _MOST_ALLOWED), now
        return self.allowance + expected > 0

    @contextlib.contextmanager
    def _spending(self) -> Iterator[None]:
        start = time.thread_time()
        yield
        self.allowance -= time.thread_time() - start

    def _run(self, account: _Account, inputs: list[Any], steps: int) -> Value | None:
        if account.rest:
            account.rest -= 1
            return None
        start = time.perf_counter()
        try:
            found: Value | None = account.plan.run(account.kernels, inputs)
        except TRAPPABLE:
            return None
        gain = account.best * steps - (time.perf_counter() - start)
        if found is None:
            account.pause = 2 * account.pause + 1
            account.rest = 0 if self.force else account.pause
        elif gain > 0 or self.force:
            account.trials, self.allowance = 0, self.allowance + min(gain, _MOST_ALLOWED)
        elif account.trials:
            account.trials -= 1
            if not account.trials:
                account.is_closed, account.kernels, account.plan = True, None, None
        return found


def _remember(table: dict[Any, Any], key: Hashable, value: Any) -> Any:
    if len(table) >= _REMEMBERED and key not in table:
        del table[next(iter(table))]
    table[key] = value
    return value


def _rounded(low: int, high: int) -> tuple[int, int]:
    """Bounds that many arrays share, so that they can share a kernel."""
    least = min(low, 1) if low >= 0 else -(1 << (~low).bit_length())
    return max(least, -(2**53)), min((1 << max(high, 1).bit_length()) - 1, 2**53)


def _limits(array: Array) -> tuple[int, int]:
    if array.kind != "i":
        return 0, 1 if array.kind != "u" else min(256**array.data.itemsize, 1 << 21) - 1
    return _rounded(*bounds_of(array))


def _varies(described: object) -> bool:
    return isinstance(described, tuple) and described[:2] == ((), None)


def _scalar_layout(value: Any) -> tuple[Any, ...]:
    if type(value) is float:
        return (), None, np.dtype(float), 0, 0
    if type(value) is str:
        return (), None, np.dtype(np.uint32), 0, (1 << 21) - 1
    low, high = _rounded(value, value)
    if high > 1:  # a counter would otherwise need a kernel for each power of two
        high = min(int(np.iinfo(int_type(low, high)).max) >> 1 | high, 2**53)
    return (), None, int_type(low, high), low, high


def _planned(job: Any, dyadic: bool, described: tuple[Any, ...]) -> Any:
    try:
        if isinstance(job, str):
            return imported(f"{__package__}.routines.declaring").routine_for(job, described)
        return imported(f"{__package__}.tracer").plan_for(job, dyadic, described)
    except (Unsupported, *TRAPPABLE):
        return None


def _seconds_for(text: str) -> float:
    return 0.006 + 8e-5 * text.count("\n")


def _kernel(text: str) -> Any:
    if (found := _kernels.get(text)) is None and (code := engine.compiled(text)):
        found = _kernels[text] = code.function("kernel", *_SIGNATURE)
    return found
