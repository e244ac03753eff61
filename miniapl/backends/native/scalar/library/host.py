"""Asking things of Python, and counting the work until it is next asked to look for Ctrl-C."""

from __future__ import annotations

from miniapl.backends.native.scalar import objects as o
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.machine import inline, must, peek, poke, python, run
from miniapl.backends.native.scalar.words import Word

_OVERDRAFT = 1 << 23  # of fuel


def request(what: int, number: int, x: Word, y: Word) -> Word:
    """What Python answers, or FAILED for None or an exception. It takes over `x` and `y`."""
    given = run.arguments
    poke(given, python.PyLong_FromLongLong(what))
    poke(given + 8, python.PyLong_FromLongLong(number))
    poke(given + 16, x)
    poke(given + 24, y)
    answer = 0
    if peek(given + 8) != 0:
        answer = python.PyObject_Vectorcall(run.host, given, 2 + int(x != 0) + int(y != 0), 0)
    for at in range(4):
        python.Py_DecRef(peek(given + 8 * at))
    if answer == o.NONE:
        python.Py_DecRef(answer)
        return k.FAILED
    return answer if answer != 0 else k.FAILED


@inline
def held(thing: Word) -> Word:
    python.Py_IncRef(thing)
    return thing


def poll() -> Word:
    """Let Python handle signals and switch threads. It refills `run.fuel`."""
    python.Py_DecRef(must(request(k.POLL, 0, 0, 0)))
    return 0


@inline
def toil(count: int) -> None:
    """Work on many items brings the next poll nearer, but is no gain over Python."""
    run.fuel -= count >> 2
    run.idle += count >> 2


@inline
def poll_if_due() -> Word:
    """Gives FAILED if the run is to stop."""
    return poll() if run.fuel < 0 else 0


@inline
def pace(count: int) -> Word:
    toil(count)
    return poll_if_due()


@inline
def is_overdue() -> bool:
    """Whether a recursion that cannot poll must give up. Shared items can stand for any number."""
    return bool(run.fuel < -_OVERDRAFT)
