"""How large and how deep things may get."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Sequence

from miniapl.errors import SPARE, limit_error, set_spare_aside, ws_full
from miniapl.runtime.context import in_decimal, session
from miniapl.values.headroom import count_bytes

MAX_RANK = 15
MAX_BRACKETS = 200  # of nested parentheses, brackets, braces, control structures and scripts
MAX_PHRASE = 5000  # functions and operators in one statement
MAX_FRAMES = 200_000  # Python frames, of which an APL call takes one to eight
MAX_REENTRY = 200  # calls that pass through Python or ⍎ and come back
MAX_LINEAGE = 100  # a class and its base classes
MAX_CASCADE = 10_000  # triggers and destructors that set off others, after one statement
MAX_FOLDERS = 100  # folders within each other, and ways to reach one folder by symbolic links

BOXED_BYTES = 200  # roughly, a small array that is an item of another
_ALWAYS_FITS = 1 << 16
# Where a Linux container finds its share of memory. Past that, the process is simply killed.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def reserve(shape: Sequence[int], item_bytes: int = 8) -> None:
    """Refuse an array that is too large, before anything is allocated for it."""
    if len(shape) > MAX_RANK:
        raise limit_error(f"the result would have rank {len(shape)}; the most is {MAX_RANK}")
    if not SPARE:
        set_spare_aside()
    needed = item_bytes
    for length in shape:
        needed *= length or 1
    count_bytes(needed)
    if needed <= _ALWAYS_FITS:
        return
    if 0 in shape:
        if needed >= 1 << 60:  # NumPy multiplies the other lengths even so
            raise limit_error("the axes of the result would be too long")
    elif needed > session().max_bytes:
        wanted, ceiling = _size(needed), _size(session().max_bytes)
        if wanted == ceiling:
            wanted, ceiling = f"{needed:,} bytes", f"{session().max_bytes:,}"
        raise ws_full(f"the result needs {wanted}; one array may take {ceiling}")


def reserve_numbers(shape: Sequence[int]) -> None:
    """The same, for numbers that are worked out one at a time. A decimal float is an object."""
    reserve(shape, BOXED_BYTES if in_decimal() else 8)


def _size(count: int) -> str:
    if count >= 1 << 70:
        return "more than any memory"
    return f"{count / 2**30:,.1f} GiB" if count >= 1 << 30 else f"{count / 2**20:.1f} MiB"


@functools.cache
def default_max_bytes() -> int:
    """A quarter of this machine's or container's memory, or 4 GiB where that is not known."""
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        memory = 16 << 30
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
            memory = min(memory, int(file.read()))  # it says "max" if there is no limit
    return memory // 4


set_spare_aside()
