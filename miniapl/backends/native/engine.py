"""LLVM text to machine code for this processor.

Floats are computed as written: nothing here turns on fast-math, and LLVM fuses a multiplication
with an addition only where the text asks for it.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import weakref
from typing import Any

from miniapl.runtime.forks import COMPILING, undisturbed
from miniapl.values.headroom import has_room

_LOADING_SECONDS = 0.045  # roughly, to import llvmlite
_ROOM = 128 << 20  # bytes. LLVM ends the process if it runs out, so it is not started with fewer

_refused = False  # LLVM would not load, or the system forbids executable memory


class Code:
    """Loaded machine code. It is freed when neither it nor a function of it is in use."""

    def __init__(self, engine: Any) -> None:
        self._engine = engine
        weakref.finalize(self, _free, engine).atexit = False

    def address(self, name: str) -> int:
        """Of a function that the text defines. It is good for as long as this object lives."""
        with COMPILING:
            return int(self._engine.get_function_address(name))

    def function(self, name: str, result: Any, *arguments: Any) -> Any:
        """Something to call without the GIL, given the ctypes types of its result and arguments."""
        function: Any = ctypes.CFUNCTYPE(result, *arguments)(self.address(name))
        function.code = self
        return function


def _free(engine: Any) -> None:
    with COMPILING:
        engine.close()


def enabled() -> bool:
    """Whether native code may be tried. This does not load LLVM, so `compiled` may yet decline."""
    return os.environ.get("MINIAPL_NATIVE") != "off" and _installed() and not _refused


def seconds_to_load() -> float:
    """Roughly what loading LLVM would add to the next compiling."""
    return 0 if _llvm.cache_info().currsize else _LOADING_SECONDS


def target() -> str:
    """All that an object file depends on, apart from its text. This loads LLVM."""
    with undisturbed(COMPILING):
        llvm = _llvm() if enabled() else None
        return repr(llvm and (llvm.llvm_version_info, llvm.get_process_triple(), _processor()))


def compiled(text: str) -> Code | None:
    """A module that needs no optimising, ready to run; or None if this process cannot have that."""
    file = object_code(text, "", 1)
    return None if file is None else loaded([file], {})


def object_code(text: str, passes: str, level: int) -> bytes | None:
    """A module as an object file, after only the passes named. Level 0 is five times as quick."""
    with undisturbed(COMPILING):
        if (llvm := _usable()) is None:
            return None
        machine = _shared_machine(level)
        # Types and constants are freed only with their context.
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            module.verify()
            if passes:
                _run_passes(llvm, module, machine, passes)
            return bytes(machine.emit_object(module))


def loaded(objects: list[bytes], symbols: dict[str, int]) -> Code | None:
    """Object files, ready to run.

    What they lack must be in the C library, or among the symbols given now or before. LLVM ends the
    process if it cannot find one.
    """
    with undisturbed(COMPILING):
        if (llvm := _usable()) is None:
            return None
        for name, address in symbols.items():
            llvm.add_symbol(name, address)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(0))
        for each in objects:
            engine.add_object_file(llvm.ObjectFileRef.from_data(each))
        engine.finalize_object()
        return Code(engine)


def _machine(level: int) -> Any:
    target = _llvm().Target.from_triple(_llvm().get_process_triple())
    return target.create_target_machine(*_processor(), opt=level, jit=True)


_shared_machine = functools.cache(_machine)  # an engine cannot share one, for it frees its own


def _run_passes(llvm: Any, module: Any, machine: Any, names: str) -> None:
    with (
        llvm.create_pipeline_tuning_options(1) as tuning,
        llvm.create_pass_builder(machine, tuning) as builder,  # which serves only one run
    ):
        passes = llvm.create_new_module_pass_manager()
        for name in names.split():
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, builder)
        llvm.NewPassManager._dispose(passes)  # its own `close` frees nothing
        passes.detach()


def _usable() -> Any:
    return _llvm() if enabled() and has_room(_ROOM) else None


@functools.cache
def _installed() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


@functools.cache
def _llvm() -> Any:
    global _refused
    try:
        llvm: Any = importlib.import_module("llvmlite.binding")
        llvm.check_jit_execution()
    except (ImportError, OSError):
        _refused = True
        return None
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@functools.cache
def _processor() -> tuple[str, str]:
    try:
        return _llvm().get_host_cpu_name(), _llvm().get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot ask this system
        return "", ""
