"""Declaring a routine, and calling its kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from string import Template
from typing import Any, NamedTuple

import numpy as np

from miniapl.backends.native.arrays.launching import launch, slot_for
from miniapl.backends.native.numbers import Unsupported
from miniapl.runtime.forks import imported

Kernels = Sequence[Any]


class Routine(NamedTuple):
    texts: list[str]
    work: Callable[..., Any]  # takes the kernels, then the inputs; it may give None
    cost: int = 0  # which is not known beforehand

    def run(self, kernels: Kernels, inputs: Sequence[Any]) -> Any:
        return self.work(kernels, *inputs)


_FAMILIES = "sums", "selecting", "searching", "ordering", "bits"
_MAKERS: dict[str, Callable[..., Routine]] = {}


def routine(maker: Callable[..., Routine]) -> Callable[..., Routine]:
    """Declare the job whose first word is the maker's name. It takes the rest, then the types."""
    _MAKERS[maker.__name__] = maker
    return maker


def routine_for(job: str, dtypes: Sequence[Any]) -> Routine:
    for family in _FAMILIES:
        imported(f"{__package__}.{family}")
    name, *words = job.split()
    given = [each for each in dtypes if each is not None]
    if not all(each.kind in "biuf" and each.isnative for each in given):
        raise Unsupported
    return _MAKERS[name](*words, *given)


def text_of(slots: str, body: str, declared: str = "", **words: object) -> str:
    """A kernel, from a body whose first block is `entry`. A slot is a name, after : its type."""
    lines = [
        declared,
        "define zeroext i1 @kernel(ptr %slots, ptr, i64 %start, i64 %stop) nounwind {",
        "entry:",
    ]
    for number, (name, _, type_) in enumerate([each.partition(":") for each in slots.split()]):
        lines.append(f"%{name}.slot = getelementptr i64, ptr %slots, i64 {number}")
        lines.append(f"%{name} = load {type_ or 'ptr'}, ptr %{name}.slot, align 1")
    return Template("\n".join([*lines, body, "done:", "ret i1 1", "}"])).substitute(words)


def whole(dtype: np.dtype[Any]) -> str:
    """The integer type of the same width."""
    return f"i{8 * dtype.itemsize}"


def widened(dtype: np.dtype[Any]) -> str:
    """The instruction that makes such an integer an i64."""
    return "bitcast" if dtype.itemsize == 8 else "sext" if dtype.kind == "i" else "zext"


def shared(kernel: Any, given: list[Any], length: int, unit: int, cost: int) -> bool:
    """Run a kernel over a length, on as many cores as it is worth."""
    return launch(kernel, list(map(slot_for, given)), given, b"", length, unit, cost)


def in_order(kernel: Any, given: list[Any], length: int, step: int = 1 << 22) -> bool:
    """Run a kernel over a length, with pauses for Ctrl-C, unless it fails."""
    slots = np.array(list(map(slot_for, given)), np.int64).tobytes()
    return all(kernel(slots, b"", at, min(at + step, length)) for at in range(0, length, step))
