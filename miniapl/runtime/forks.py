"""Importing and compiling, which neither a fork nor Ctrl-C may find half done."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

_IMPORTING = threading.RLock()
COMPILING = threading.RLock()  # over every use of LLVM, which may be freeing code during an import

if hasattr(os, "register_at_fork"):
    for _lock in COMPILING, _IMPORTING:  # a fork takes the last first
        os.register_at_fork(
            before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
        )


@contextlib.contextmanager
def undisturbed(lock: Any) -> Iterator[None]:
    """Hold one of the locks, and put off Ctrl-C until the end of the block."""
    handler, pending = signal.getsignal(signal.SIGINT), list[int]()
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        with lock:
            yield
        return
    try:
        signal.signal(signal.SIGINT, lambda number, _: pending.append(number))
        with lock:
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        for number in pending:
            handler(number, sys._getframe())


@functools.cache
def imported(module: str) -> Any:
    """For what a computation imports unasked. A child would wait for ever on half an import."""
    with undisturbed(_IMPORTING):
        return importlib.import_module(module)
