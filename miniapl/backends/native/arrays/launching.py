"""Calling a kernel, with its outermost loop shared among the cores."""

from __future__ import annotations

import array
import struct
from typing import Any

import numpy as np

from miniapl.kernels.cores import share


def slot_for(value: Any) -> int:
    """What a slot holds for an array or a scalar."""
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if type(value) is float:
        return struct.unpack("q", struct.pack("d", value))[0]  # type: ignore[no-any-return]
    return ord(value) if type(value) is str else value or 0


def launch(
    kernel: Any, words: list[int], held: object, sizes: bytes, length: int, unit: int, cost: int
) -> bool:
    slots = array.array("q", words).tobytes()

    def task(start: int, stop: int, held: object = held) -> Any:  # a thread keeps the arrays alive
        return kernel(slots, sizes, start, stop)

    return share(task, length, unit, cost)
