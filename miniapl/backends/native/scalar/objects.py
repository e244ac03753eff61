"""Where things lie in this Python's objects, and in its threads' stacks.

The library reads arrays without calling Python. Each offset is found or checked here, on a real
object, and there is no native scalar code in a process where one is not as expected.
"""

from __future__ import annotations

import ctypes
import sys
import threading

import numpy as np

from miniapl.errors import TRAPPABLE
from miniapl.values import arrays, listed
from miniapl.values.arrays import Array

_HEAD = object.__basicsize__
_NO_STACK = 1 << 62

NONE, TRUE, FALSE, NULL = id(None), id(True), id(False), id(arrays.NULL)
INT, FLOAT, BOOL, STR, LIST, ARRAY = map(id, (int, float, bool, str, list, Array))
BOOLS, INTS, FLOATS, CHARS, BOXES = [id(listed.LISTED_BY_KIND[kind]) for kind in "bifuO"]
ERRORS = id(TRAPPABLE)
ADDRESSES = {
    name: each for name, each in dict(vars()).items() if type(each) is int and name[0] != "_"
}

TYPE = _HEAD - 8
# NumPy's C interface fixes these, for an ndarray and for its dtype.
BYTES, NDIM, SHAPE, STRIDES, _, DTYPE = range(_HEAD, _HEAD + 48, 8)
TYPE_CODE = _HEAD + 9
INT64 = ord(np.dtype(np.int64).char)
SWAPPED = ord(">")

_SUITED = (sys.implementation.name, sys.byteorder, sys.maxsize) == ("cpython", "little", 2**63 - 1)


def _word_at(address: int) -> int:
    return ctypes.c_int64.from_address(address).value


def _slot(name: str) -> int:
    probe, mark = object.__new__(Array), object()
    setattr(probe, name, mark)
    places = range(_HEAD, Array.__basicsize__, 8) if _SUITED else ()
    return next((at for at in places if _word_at(id(probe) + at) == id(mark)), 0)


DATA, LISTED, DEPTH, PROTO = map(_slot, ("data", "listed", "depth", "proto"))
OFFSETS = TYPE, BYTES, INT64, DATA, LISTED, DEPTH, PROTO


def are_as_expected() -> bool:
    if not all((DATA, LISTED, DEPTH, PROTO)):
        return False
    probe = np.zeros((3, 5), np.int16)
    found = [_word_at(id(probe) + at) for at in (TYPE, BYTES, DTYPE)]
    if found != [id(np.ndarray), probe.ctypes.data, id(probe.dtype)]:
        return False
    lengths = [_word_at(_word_at(id(probe) + at)) for at in (SHAPE, STRIDES)]
    return lengths == [3, 10] and ctypes.string_at(id(probe.dtype) + TYPE_CODE, 1) == b"h"


_threads = threading.local()


def stack_bottom() -> int:
    """The lowest address of this thread's stack. If that is not known, it is above any stack."""
    if not hasattr(_threads, "bottom"):
        try:
            _threads.bottom = _stack_bottom() or _NO_STACK
        except (AttributeError, OSError):
            _threads.bottom = _NO_STACK
    return int(_threads.bottom)


def _stack_bottom() -> int:
    low, size = ctypes.c_size_t(), ctypes.c_size_t()
    if sys.platform == "win32":
        ctypes.windll.kernel32.GetCurrentThreadStackLimits(ctypes.byref(low), ctypes.byref(size))
        return low.value
    c = ctypes.CDLL(None)
    c.pthread_self.restype = ctypes.c_size_t
    thread = ctypes.c_size_t(c.pthread_self())
    if sys.platform == "darwin":
        c.pthread_get_stackaddr_np.restype = c.pthread_get_stacksize_np.restype = ctypes.c_size_t
        return int(c.pthread_get_stackaddr_np(thread) - c.pthread_get_stacksize_np(thread))
    attributes = (ctypes.c_int64 * 32)()
    if c.pthread_getattr_np(thread, attributes):
        return 0
    c.pthread_attr_getstack(attributes, ctypes.byref(low), ctypes.byref(size))
    c.pthread_attr_destroy(attributes)
    return low.value
