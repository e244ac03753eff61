"""One run of a program: a transaction, on its own copies of the arrays that it uses.

Nothing in the workspace changes until the run has ended well. So at any surprise it is simply
dropped, and other code does the same work from the start, errors and all.
"""

from __future__ import annotations

import ctypes
import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import linker, objects
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen.compiling import Compiled
from miniapl.backends.native.scalar.functions import Constant
from miniapl.backends.native.scalar.library import crossing, memory
from miniapl.backends.native.scalar.library.calling import MOST_ERRORS, NO_ROUTINE
from miniapl.backends.native.scalar.lookups import fixed_settings
from miniapl.errors import TRAPPABLE, APLError, as_apl_error
from miniapl.runtime.context import session
from miniapl.runtime.namespaces import Cell, Namespace
from miniapl.runtime.registry import FUNCTIONS
from miniapl.runtime.settings import DECIMAL
from miniapl.values.arrays import Array, Value, empty
from miniapl.values.functions import NOT_ARRAYS, Function
from miniapl.values.headroom import uncollected
from miniapl.values.listed import LISTED, Rows
from miniapl.values.numbers import EXACT_INT, FINE_EXACT_INT, FINE_TOLERANCE, int_type
from miniapl.values.packed import Packed, PackedGrid

SECONDS_PER_FUEL = 1e-7  # about what the python back end would take
_FUEL = 1 << 17  # between polls
_LEEWAY = 0.02  # seconds that a run may lose before it is given up
_SECONDS_PER_BYTE = 3e-9  # that copying arrays in and out may take
_EXCUSED = 0.9  # of the time in a primitive, since compiled Python has short cuts to some
_SLICE = 0.1  # seconds, after which a loop saves its work
_MOST_MEMORY = 1 << 33  # bytes; with more, a count of holders could overflow
_MOST_FOREIGN = 1 << 10  # arrays, each of which is kept until the run ends
_STORED = frozenset((Packed, PackedGrid, Rows, *LISTED))
_AT = {name: field.offset // 8 for name, field in k.RUN.items()}
_IO = _AT["io"]


class Abandoned(Exception):
    """The run's work is lost. `Run.reason` says why."""


@functools.cache
def _library(function: Any) -> Callable[..., int]:
    return linker.callable_at(linker.address_of(function), 1)


def prepare() -> None:
    for function in crossing.take_in, crossing.give_out, crossing.new_record, memory.free_all:
        _library(function)


class Run:
    """Use it in a `with` block. `found` is what the program's lookups find now."""

    def __init__(self, program: Compiled, found: list[Any], last_lap: int | None = None) -> None:
        self.program, self.tables, self.found = program, program.tables, found
        self.state = session()
        self.words = program.first_words[:]
        self.address = self.words.buffer_info()[0]
        self.settings = self.state.space.settings
        self.records: dict[Namespace, int] = {}  # the word of each that the run has met
        self.pinned: list[Any] = []  # what boxes point to
        self.error: APLError | None = None
        self.errors = self.foreign = 0
        self.reason = "an error, or a case that native code leaves to Python"
        self.fuel = 0  # used up to the last poll
        self.excused = 0.0  # seconds that Python would have taken too, or that went on compiling
        self.sliced = last_lap is None
        self.host = self._answer
        self.origin, self.generator = self.settings.io, self.settings.rl  # which ? only copies
        self._start(last_lap)

    def _start(self, last_lap: int | None) -> None:
        settings = self.settings
        self.set(
            fuel=_FUEL,
            floor=objects.stack_bottom() + k.STACK_RESERVE,
            io=settings.io,
            decimal=int(settings.fr == DECIMAL),
            fine=FINE_EXACT_INT if settings.ct <= FINE_TOLERANCE else EXACT_INT,
            tolerance=ctypes.c_int64.from_buffer(ctypes.c_double(settings.ct)).value,
            last_lap=last_lap or 1 << 62,
            host=id(self.host),
            ceiling=min(self.state.max_bytes, _MOST_MEMORY),
            last_error=self.state.last_error.number if self.state.last_error else 0,
            names=len(self.tables.names),
        )
        for lookup, slot in self.tables.records.items():
            self.words[slot] = id(self.found[lookup])
            self.records[self.found[lookup]] = k.SPACE + self.address + 8 * slot
        self.began = self.entered = time.thread_time()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            _library(memory.free_all)(self.address, 0)
        finally:
            self.settings.io, self.settings.rl = self.origin, self.generator
            del self.host  # which refers back to the run

    def __getitem__(self, field: str) -> int:
        return self.words[_AT[field]]

    def set(self, **fields: int) -> None:
        for name, value in fields.items():
            self.words[_AT[name]] = value

    def gain(self) -> float:
        """The seconds by which it is likely to be ahead of the python back end."""
        work = self.fuel + _FUEL - self["fuel"] - self["idle"]
        return work * SECONDS_PER_FUEL - (time.thread_time() - self.began - self.excused)

    def _checked(self, word: int) -> int:
        if word in (k.FAILED, k.DECLINED):
            raise Abandoned
        return word

    def word_for(self, value: Value | None) -> int:
        if value is None:
            return k.ABSENT
        self.pinned.append(value)
        return self._checked(_library(crossing.take_in)(self.address, id(value)))

    def call(self, site: int, a: int = k.ABSENT, w: int = k.ABSENT) -> int:
        self.entered = time.thread_time()
        return self._checked(self.program.entry(self.address, site, a, w))

    # Ending well

    def value_of(self, word: int) -> Any:
        """Only once the program has stopped."""
        return None if word == k.ABSENT else self._values_of([word])[0]

    def _values_of(self, words: list[int]) -> list[Value]:
        self.pinned.append(given := list[Value]())
        self.set(result=id(given), sealing=1)
        give_out = _library(crossing.give_out)
        with uncollected():
            for word in words:
                self._checked(give_out(self.address, word))
        return given

    def changes(self) -> list[tuple[Cell, Any]]:
        """The new value of each cell that may have one. Nothing has changed yet."""
        found = [
            (self.found[cell], self.value_of(self.words[slot]))
            for slot, cell in self.tables.written.items()
            if self.words[slot] != k.UNREAD
        ]
        done = 0
        while self.tables.written_members and done < len(self.records):  # a member may be new
            spaces, done = list(self.records)[done:], len(self.records)
            found += self._members_of(spaces)
        if self["signal_name"]:
            self.error = self._signalled(self.value_of(self["signal_name"]), self["last_error"])
        if any(type(cell) is not Cell for cell, _ in found):
            self.reason = "a name that it sets is a property or has a trigger"
            raise Abandoned
        return found

    def _members_of(self, spaces: list[Namespace]) -> list[tuple[Cell, Any]]:
        names, cells, words = self.tables.names, [], []
        written = [(name, at) for name, at in names.items() if name in self.tables.written_members]
        members_at = (ctypes.c_int64 * len(names)).from_address
        for space in spaces:
            members = members_at(self.records[space] - k.SPACE + k.FIELDS["members"].offset)
            for name, at in written:
                if members[at] not in (k.UNREAD, k.ABSENT):
                    cells.append(space.members.cell(name))
                    words.append(members[at])
        return list(zip(cells, self._values_of(words)))

    def _signalled(self, name: Value | None, number: int) -> APLError:
        try:
            FUNCTIONS["⎕SIGNAL"].call(name, number)
        except APLError as error:
            return error.with_traceback(None)
        raise Abandoned

    def commit(self, changes: list[tuple[Cell, Any]]) -> None:
        self.generator = self.settings.rl
        for cell, value in changes:
            cell.value = value
        if self.error is not None:
            passed = self.words[_AT["caught"] :][: self["caught_length"]]
            self.error.trail = [self.tables.places[each] for each in passed]
            self.state.last_error = self.error

    # What native code asks for. None abandons the run.

    def _answer(self, what: int, number: int, x: Any = None, y: Any = None) -> Any:
        try:
            return _REQUESTS[what](self, number, x, y)
        except (Unsupported, *TRAPPABLE) as problem:
            if what == k.POLL and not isinstance(problem, Unsupported):
                raise
            self.reason = str(problem) if isinstance(problem, Unsupported) else self.reason
            return None

    def _poll(self, *_: object) -> bool:
        self.fuel += _FUEL - self["fuel"]
        self.set(fuel=_FUEL)
        if self.state.poll:
            self.state.poll()
        leeway = _LEEWAY + self["held"] * _SECONDS_PER_BYTE
        if self.state.accelerate != "force" and not self["sealing"] and self.gain() < -leeway:
            raise Unsupported("it is no quicker, as it mostly works on whole arrays")
        copying = self.entered - self.began + self["held"] * _SECONDS_PER_BYTE
        if self.sliced and time.thread_time() - self.entered > _SLICE + 20 * copying:
            self.set(last_lap=0)
        return True

    def _apply(self, number: int, w: Any, a: Any) -> Any:
        function, began = self.tables.sites[number].python, time.perf_counter()
        if function is None:
            raise Unsupported("an operator with a defined operand has an empty or large argument")
        self.settings.io = self.words[_IO]
        self.fuel -= k.PRIMITIVE_FUEL  # there is nothing gained by this one
        try:
            found = function.monad(w) if a is None else function.dyad(a, w)
        except TRAPPABLE as exception:
            self.errors += 1
            if isinstance(exception, (MemoryError, RecursionError)) or self.errors > MOST_ERRORS:
                return None
            self.error = as_apl_error(exception).with_traceback(None)
            self.set(error=self.error.number, signal_name=0)
            return None
        finally:
            self.settings.io = self.origin
            if isinstance(function, Function):  # Python is quicker than the other fallbacks
                self.excused += _EXCUSED * (time.perf_counter() - began)
        if hasattr(function, "primitive"):
            self.set(shy=1)
        return found

    def _link(self, number: int, *_: object) -> bool:
        site, began = self.tables.sites[number], time.thread_time()
        site.set(routine=linker.address_of(site.routine, site.form) if site.routine else NO_ROUTINE)
        self.excused += time.thread_time() - began
        return True

    def _fetch(self, number: int, space: Namespace | None, _: None) -> Any:
        if space is not None:
            name = list(self.tables.names)[number]
            cell = space.members.own(name)
            value = cell.value if type(cell) is Cell else None
        else:
            source = self.tables.sources[(number - self.address) // 8]
            value = source.value if isinstance(source, Constant) else self.found[source]
        self.pinned.append(value)
        return None if type(value) in NOT_ARRAYS else value

    def _plain(self, _: int, value: Any, __: None) -> Any:
        if type(value) is Namespace and value.session is self.state:
            if self.tables.visits and fixed_settings(value) != self.tables.lookups.sorts[0][1]:
                raise Unsupported("it runs in namespaces whose settings differ")
            if value not in self.records:
                record = _library(crossing.new_record)(self.address, id(value))
                if record == k.FAILED:
                    return None
                self.records[value] = record
            return self.records[value]
        if not isinstance(value, Array):
            raise Unsupported("it meets a complex or decimal number, or an instance")
        return type(value) in _STORED and Array(value.data, None, value.proto, value.depth)

    def _keep(self, _: int, array: Array, __: None) -> int | None:
        self.foreign += 1
        if array.depth > k.MOST_DEPTH or self.foreign > _MOST_FOREIGN:
            raise Unsupported("it works on complex arrays, or on arrays of rank 3 or more")
        self.pinned.append(array)
        return array.depth

    def _new_space(self, record: int, *_: object) -> Namespace:
        if self.tables.sets_origin or self.settings.rl is not self.generator:
            # It starts with the settings of the moment that it was made, which are not kept.
            raise Unsupported("it sets ⎕IO or uses ?, and gives a new namespace")
        space = self.state.space.child()
        self.records[space] = record
        ctypes.c_int64.from_address(record - k.SPACE).value = id(space)
        return space


def _field(box: int, name: str) -> int:
    field = k.FIELDS[name]
    return int.from_bytes(ctypes.string_at(box + field.offset, int(field.type[1:]) // 8), "little")


def _shape(box: int) -> tuple[int, ...]:
    return (_field(box, "rows"), _field(box, "columns"))[2 - _field(box, "rank") :]


def _flat(run: Run, box: int, *_: object) -> Array:
    shape, kind = _shape(box), _field(box, "kind")
    if 0 in shape:
        return Array(
            np.empty(shape, {k.BOOLS: bool, k.INTS: np.int8, k.FLOATS: float}.get(kind, np.uint8))
        )
    memory_ = (ctypes.c_char * (8 * _field(box, "count"))).from_address(box + k.HEADER)
    words = np.frombuffer(memoryview(memory_), np.int64).reshape(shape)
    if kind == k.INTS:
        bounds = int(words.min()), int(words.max())
        return Array(words.astype(int_type(*bounds)), bounds)
    if kind == k.CHARS:
        codes = words.astype(np.uint32)
        return Array(codes.astype(np.uint8) if codes.max() < 256 else codes)
    return Array(words == k.TRUE) if kind == k.BOOLS else Array((words + k.FLOAT_BIAS).view(float))


def _shaped(run: Run, box: int, listed: list[Value], _: None) -> Array:
    if 0 in (shape := _shape(box)):
        return empty(shape, listed[0])
    data = np.fromiter(listed, object, len(listed)).reshape(shape)
    return Array(data, None, None, _field(box, "depth"))


_REQUESTS: dict[int, Callable[..., Any]] = {
    k.POLL: Run._poll,
    k.APPLY: Run._apply,
    k.LINK: Run._link,
    k.FETCH: Run._fetch,
    k.PLAIN: Run._plain,
    k.KEEP: Run._keep,
    k.FLAT: _flat,
    k.SHAPED: _shaped,
    k.NEW_SPACE: Run._new_space,
}
