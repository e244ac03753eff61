"""Python's recursion limit, which all threads share: the highest that any of them needs.

APL needs a high one, and uses little of the C stack. Other Python code may use a lot, and then
only the usual limit stops an endless recursion from crashing the process.

For as long as that limit is raised, full garbage collections are rarer too. A program that builds
nested data would otherwise spend half of its time in them.
"""

from __future__ import annotations

import gc
import sys
import threading

_lock = threading.RLock()  # a signal handler may run APL while it is held
_needs: dict[int, int] = {}  # by thread
_usual = 0
_usual_thresholds = gc.get_threshold()
_FULL_COLLECTION = 100  # after this many collections of the middle generation; Python's own is 10


def allowed() -> int:
    """The frames that this thread has asked for, or 0."""
    return _needs.get(threading.get_ident(), 0)


def allow(frames: int) -> int:
    """Ask for this many frames, or with 0 for no more than usual. Gives the last request."""
    global _usual, _usual_thresholds
    thread = threading.get_ident()
    with _lock:
        if not _needs:
            _usual, _usual_thresholds = sys.getrecursionlimit(), gc.get_threshold()
            gc.set_threshold(*_usual_thresholds[:2], max(_usual_thresholds[2], _FULL_COLLECTION))
        before, _needs[thread] = _needs.get(thread, 0), frames
        sys.setrecursionlimit(max(_usual, *_needs.values()))
        if not frames:
            del _needs[thread]
        if not _needs:
            gc.set_threshold(*_usual_thresholds)
    return before


def grant(frames: int, most: int) -> int:
    """Ask for more frames than at the last request, which it gives."""
    return allow(max(allowed(), min(allowed() + frames, most)))


def usual_from_here() -> int:
    """A limit that leaves about the usual room above the frames now in use."""
    depth = 128
    try:
        while sys._getframe(depth):
            depth *= 2
    except ValueError:  # the stack is not that deep
        pass
    return _usual + 2 * depth  # calls of C functions may count too
