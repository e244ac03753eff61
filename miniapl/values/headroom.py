"""Memory: pausing the collector, and stopping short of a limit, on whose last bytes Python and
NumPy can crash."""

from __future__ import annotations

import contextlib
import gc
import mmap
from collections.abc import Iterator

_HEADROOM, _BYTES_PER_CHECK = 12 << 20, 1 << 19
_AMPLE = 15  # checks that are skipped when there is room for them all: each is a system call
_unchecked = 0  # bytes taken since the headroom was last checked


def has_room(size: int) -> bool:
    """Whether this many bytes could be had. They are never touched, so it costs almost nothing."""
    try:
        mmap.mmap(-1, size, access=mmap.ACCESS_COPY).close()
    except OSError:
        return False
    return True


def count_bytes(size: int) -> None:
    """Note memory that is being taken. Raises `MemoryError` if little would be left."""
    global _unchecked
    _unchecked += size
    if _unchecked > _BYTES_PER_CHECK:
        _unchecked = size - _AMPLE * _BYTES_PER_CHECK
        if not has_room((_AMPLE + 1) * _HEADROOM):
            _unchecked = 0
            if not has_room(_HEADROOM):
                raise MemoryError


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Hold off the garbage collector, whose passes over many new objects can double the time."""
    collecting = gc.isenabled()
    try:
        if collecting:  # if not, another thread may be about to turn it on again
            gc.disable()
        yield
    finally:
        if collecting:
            gc.enable()
