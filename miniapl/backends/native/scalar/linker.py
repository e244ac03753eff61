"""The compiled library, which all workspaces share.

Each function is compiled when it is first needed, to an object file of its own. That takes longer
than most programs do, so the files are kept in the user's cache, as the parser's tables are.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import tempfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from miniapl.backends.native import engine
from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import objects
from miniapl.backends.native.scalar.arithmetic import define_all_rules, define_first_rule
from miniapl.backends.native.scalar.library import machine, pervasion
from miniapl.backends.native.scalar.translator import Translator, source_of
from miniapl.backends.native.scalar.writing import PREFIX, Module, Routine, signature
from miniapl.primitives.scalar.rules import LOOSEST
from miniapl.runtime.caching import cache_entry
from miniapl.runtime.forks import COMPILING
from miniapl.runtime.registry import Form
from miniapl.values.numbers import EXACT_INT, FINE_EXACT_INT

_PASSES = "sroa simplify_cfg always_inliner instruction_combine simplify_cfg tail_call_elimination"
_LIBRARY = machine.__name__.removesuffix("machine")

_addresses: dict[str, int] = dict(objects.ADDRESSES)  # by symbol
_addresses["memmove"] = ctypes.cast(ctypes.memmove, ctypes.c_void_p).value or 0
_forms: dict[str, Form] = {}  # by the last part of a symbol of `pervasion`
_modules: list[engine.Code] = []


def symbol_of(function: Routine, form: Form | None = None) -> str:
    name = f"{function.__module__.removeprefix(_LIBRARY)}.{function.__name__}"
    if form is None or not (function.__module__ == pervasion.__name__ or function in machine.RULES):
        return name
    mark = f"{zlib.crc32(repr([rule[:4] for rule in form.rules]).encode()):x}"
    _forms[mark] = form
    return f"{name}.{mark}"


class Linking(Module):
    """A module that calls the library. It has its own copy of what is inline."""

    def __init__(self) -> None:
        super().__init__()
        self.own: set[str] = set()

    def reference(self, function: Routine, form: Any = None) -> str:
        symbol = symbol_of(function, form)
        name = f"@{PREFIX}{symbol}"
        if symbol in self.own:
            return name
        if function in machine.RULES:
            self.own.add(symbol)
            known = machine.RULES[function]
            rest = "" if known else self.reference(pervasion.any_rule, form)
            define_first_rule(self, form, name, known, rest)
        elif function in machine.INLINE:
            self.define(function, form, "alwaysinline")
        else:
            result, types = signature(function)
            listed = ", ".join(["ptr", *types])
            self.declarations.add(f"declare {result} {self.outside(symbol)}({listed}) nounwind")
        return name

    def define(self, function: Routine, form: Any, attributes: str) -> None:
        self.own.add(symbol := symbol_of(function, form))
        if function is pervasion.any_rule:
            define_all_rules(self, form, f"@{PREFIX}{symbol}")
        else:
            Translator(self, function, form).translate(f"@{PREFIX}{symbol}", attributes)


def _available(made: Any) -> Any:
    if made is None:
        raise Unsupported("this process may not make machine code")
    return made


def compiled(module: Module, passes: str, level: int) -> engine.Code:
    """A module that is not of the library."""
    link(module.needs)
    file = _available(engine.object_code(module.text(), passes, level))
    symbols = {PREFIX + symbol: _addresses[symbol] for symbol in module.needs}
    code: engine.Code = _available(engine.loaded([file], symbols))
    return code


def address_of(function: Routine, form: Form | None = None) -> int:
    if (symbol := symbol_of(function, form)) not in _addresses:
        link([symbol])
    return _addresses[symbol]


def link(symbols: Iterable[str]) -> None:
    with COMPILING:
        files: dict[str, bytes] = {}
        known, wanted = {PREFIX + name: at for name, at in objects.ADDRESSES.items()}, [*symbols]
        for symbol in wanted:
            if symbol.startswith("Py"):
                found = ctypes.cast(getattr(ctypes.pythonapi, symbol), ctypes.c_void_p)
                known[PREFIX + symbol] = found.value or 0
            elif symbol in _addresses:
                known[PREFIX + symbol] = _addresses[symbol]
            elif symbol not in files:
                needs, _, files[symbol] = _object_file(symbol).partition(b"\n")
                wanted += needs.decode().split()
        if files:
            _modules.append(code := _available(engine.loaded([*files.values()], known)))
            _addresses.update({symbol: code.address(PREFIX + symbol) for symbol in files})


def _object_file(symbol: str) -> bytes:
    """A line of the symbols that it needs, and then the file."""
    with contextlib.suppress(OSError):
        kept = (_folder() / symbol).read_bytes()
        if kept[:4] == _checksum(kept[4:]):
            return kept[4:]
    file, name, *mark = symbol.split(".")
    module, function = Linking(), getattr(importlib.import_module(_LIBRARY + file), name)
    module.define(function, _forms[mark[0]] if mark else None, "")
    code: bytes = _available(engine.object_code(module.text(), _PASSES, 2))
    made = f"{' '.join(module.needs)}\n".encode() + code
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=_folder()) as drafts:
        (draft := Path(drafts, symbol)).write_bytes(_checksum(made) + made)
        draft.replace(_folder() / symbol)
    return made


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(b"miniapl" + data).to_bytes(4, "little")


@functools.cache
def _folder() -> Path:
    """Named after all that the files depend on."""
    here = Path(__file__).parent
    names = "words objects writing translator arithmetic linker ../engine ../emitter ../numbers"
    sources = [*[here / f"{name}.py" for name in names.split()], *sorted(here.glob("library/*.py"))]
    facts = f"{engine.target()}{objects.OFFSETS}{LOOSEST, EXACT_INT, FINE_EXACT_INT}"
    text = "".join([facts, *map(source_of, sources)]).encode()
    folder = Path(cache_entry("native", f"{zlib.crc32(text):08x}{zlib.adler32(text):08x}"))
    folder.mkdir(exist_ok=True)
    return folder


def callable_at(address: int, count: int) -> Callable[..., int]:
    """It takes the run's address and so many words. It keeps Python's lock, and may raise."""
    return ctypes.PYFUNCTYPE(*[ctypes.c_int64] * (count + 2))(address)
