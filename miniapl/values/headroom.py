"""Stopping short of a limit on memory: Python and NumPy can crash on its very last bytes."""

from __future__ import annotations

import mmap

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
