"""Locks that a fork waits for, so that the child never finds another thread's work half done."""

from __future__ import annotations

import functools
import importlib
import os
import threading
from typing import Any

_IMPORTING = threading.RLock()
COMPILING = threading.RLock()  # over every use of LLVM, which may be freeing code during an import

if hasattr(os, "register_at_fork"):
    for _lock in COMPILING, _IMPORTING:  # a fork takes the last first
        os.register_at_fork(
            before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
        )


@functools.cache
def imported(module: str) -> Any:
    """For what a computation imports unasked. A child would wait for ever on half an import."""
    with _IMPORTING:
        return importlib.import_module(module)
