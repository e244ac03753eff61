"""Files of source: what kind each is, and loading one so that a failure leaves nothing behind."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from miniapl.backends.scripts import run_for_value, run_script
from miniapl.classes.model import Class
from miniapl.compiler.defined import Tradfn, Tradop, define, install, unnumbered
from miniapl.errors import APLError, domain_error
from miniapl.runtime.context import current_space, session
from miniapl.runtime.namespaces import Namespace, store, stored
from miniapl.runtime.registry import VARIABLES, load_system_names
from miniapl.runtime.sessions import Session
from miniapl.syntax.headers import is_header, parse_header
from miniapl.syntax.lexer import is_name
from miniapl.syntax.source import Source, decode
from miniapl.system.files.disk import read_file
from miniapl.system.strings import text_matrix, texts
from miniapl.values.arrays import NO_RESULT, Value, text
from miniapl.values.functions import NOT_ARRAYS, Function

Command = Callable[[str], None] | None  # runs a ) or ] line

DEFINING = (".aplf", ".aplo", ".apln", ".aplc", ".apli", ".dyalog", ".mipage")
_REQUIRE = re.compile(r"(?im)^[ \t]*(?:⍝!)?:require[ \t]+([^⍝\n]*)")
_CASE_CODE = re.compile(r"-[0-7]+$")  # Link adds this where file names would differ only in case
LINE_ENDS = {".cr": "\r", ".lf": "\n", ".crlf": "\r\n"}  # of a text that is kept as a plain file
# Link exports these with every namespace. They govern Classic, the GUI's input and .NET.
_UNSET = ("⎕AVU", "⎕RTL", "⎕USING")


def version(entity: object) -> object:
    """What changes when a name is defined again. A tradfn itself stays, and a namespace may."""
    if isinstance(entity, Tradfn | Tradop):
        return entity.definition
    return (entity.script or entity) if isinstance(entity, Namespace) else entity


def _is_alias(name: str, entity: object, space: Namespace) -> bool:
    """Whether the name only refers to what is defined under another."""
    if isinstance(entity, Namespace):
        return entity.parent is not space or entity.label != name
    return isinstance(entity, Tradfn | Tradop) and entity.name != name


class _Before:
    """One namespace as it was."""

    def __init__(self, space: Namespace) -> None:
        self.space, self.cells = space, dict(space.cells)
        self.values = {name: stored(cell) for name, cell in space.cells.items()}
        self.versions = {name: version(each) for name, each in self.values.items()}
        models = [each.model for each in self.values.values() if isinstance(each, Namespace)]
        self.undoers = [model.undoer() for model in models if isinstance(model, Class)]
        self.state = space.settings.copy(), space.display_form, space.script

    def changed(self) -> list[str]:
        now = {name: stored(cell) for name, cell in self.space.cells.items()}
        return [
            name
            for name, entity in now.items()
            if entity is not None and self.versions.get(name) is not version(entity)
            if not (entity is self.values.get(name) and _is_alias(name, entity, self.space))
        ]

    def restore(self) -> None:
        for undo in self.undoers:  # a class is fixed again in place
            undo()
        if self.space.script and self.space.model is None:  # and so is a namespace
            self.space.cells.update(self.cells)
        for name, cell in self.space.cells.items():
            store(cell, old := self.values.get(name))
            if isinstance(old, Tradfn | Tradop):
                old.definition = self.versions[name]  # type: ignore[assignment]
            if isinstance(old, Tradfn):
                old.unlink()
        settings, self.space.display_form, self.space.script = self.state
        self.space.settings.take(settings)


class Loading:
    """One load, which may be a part of another."""

    def __init__(self) -> None:
        self.before: dict[Namespace, _Before] = {}
        self.files: dict[tuple[str, Namespace], list[str]] = {}  # the names that each defined

    def watch(self, space: Namespace) -> None:
        """Note how a namespace is, with its children, before it is changed."""
        if space not in self.before:
            self.before[space] = _Before(space)
            for each in self.before[space].values.values():
                if isinstance(each, Namespace) and each.parent is space:
                    self.watch(each)


_LOADS: WeakKeyDictionary[Session, Loading] = WeakKeyDictionary()


@contextmanager
def all_or_nothing() -> Iterator[Loading]:
    """A failure puts the current namespace back. The outermost block restores every named one."""
    state, load = session(), Loading()
    if outer := _LOADS.get(state):
        load.files, load.before[state.space] = outer.files, _Before(state.space)
    else:
        load.watch(state.root)
        load.watch(state.space)
        load.before.setdefault(state.space, _Before(state.space))
    _LOADS[state], read = load, len(load.files)
    waiting = dict(state.waiting)
    prompting = state.suspend, state.visible  # a load neither halts half done, nor sees locals
    try:
        state.suspend = state.visible = None
        with state.reentered():
            yield load
            if not outer:
                state.settle_classes()
    except (APLError, KeyboardInterrupt):
        for each in load.before.values():
            each.restore()
        state.waiting = {model: resume for model, resume in waiting.items() if not model.failure}
        while len(load.files) > read:
            load.files.popitem()
        raise
    finally:
        state.suspend, state.visible = prompting
        del _LOADS[state]
        if outer:
            _LOADS[state] = outer


def read_source(path: str) -> Source:
    return Source(decode(read_file(path), path), path)


def stem_of(path: str) -> str:
    """The name that a file's own name suggests. macOS may keep its accents apart."""
    stem = unicodedata.normalize("NFC", os.path.basename(path)).partition(".")[0]
    return _CASE_CODE.sub("", stem)


def header_line(source: Source) -> int | None:
    """Where the header is, if the file is one tradfn with no ∇ before it."""
    lines = source.text.split("\n")
    start = next((n for n, line in enumerate(lines) if _is_code(line)), None)
    return start if start is not None and is_header(lines[start]) else None


def _is_code(line: str) -> bool:
    return bool(line.partition("⍝")[0].strip()) and not _REQUIRE.match(line)


def _starts_with_call(source: Source) -> bool:
    """`r←f x` may be a header or a statement. It is a statement if another file has defined `f`."""
    if (start := header_line(source)) is None:
        return False
    line = source.text.split("\n")[start]
    name = parse_header(Source(line, source.file, start + 1)).name
    known = isinstance(current_space().names.peek(name), Function)
    return known and name.lower() != stem_of(source.file).lower() and ";" not in line


def with_required(source: Source) -> Source:
    """Load the files of each `:Require`, and give the source without those lines."""

    def require(found: re.Match[str]) -> str:
        name = found[1].strip()
        try:
            if not name.lower().startswith("file://"):
                raise domain_error(":Require takes a file, as in :Require file://util.apln")
            load_file(os.path.join(os.path.dirname(source.file), name[7:].replace("\\", "/")))
        except APLError as error:
            error.trail.append((source, found.start(1)))
            raise
        return ""

    return source._replace(text=_REQUIRE.sub(require, source.text))


def _run(source: Source, command: Command) -> None:
    if (start := header_line(source)) is None:
        run_script(source.text, source.file, source.line, command)
        return
    lines = unnumbered(source.text.split("\n")[start:])
    while lines[-1].strip() in ("∇", ""):
        lines.pop()
    install(define(lines, source.file, source.line + start), current_space().names)


def run_file(source: Source, command: Command) -> None:
    """Run a file as the command line does. What a script did before an error stays done."""
    extension = os.path.splitext(source.file)[1].lower()
    if extension == ".apla":
        load_array(source)
        return
    with all_or_nothing() as load:
        load.files[os.path.realpath(source.file), current_space()] = []
        source = with_required(source)
    if extension in DEFINING and not _starts_with_call(source):
        _run(source, command)
    else:
        run_script(source.text, source.file, source.line, command)


def load_source(source: Source, command: Command = None) -> list[str]:
    """Define what a text holds in the current namespace, and give the names."""
    with all_or_nothing() as load:
        key = os.path.realpath(source.file), current_space()
        load.files[key] = []  # in case it requires itself, by way of others
        if source.file.lower().endswith(".apla"):
            load.files[key] = [load_array(source)]
        else:
            rest = with_required(source)
            before = load.before[key[1]] if rest == source else _Before(key[1])
            _run(rest, command)
            load.files[key] = before.changed()
        return load.files[key]


def load_file(path: str, command: Command = None) -> list[str]:
    """The same for a file. One load reads it only once, however many others require it."""
    load = _LOADS.get(session())
    names = load.files.get((os.path.realpath(path), current_space())) if load else None
    return load_source(read_source(path), command) if names is None else names


def load_array(source: Source) -> str:
    """Set the name or system variable that an .apla file is called after."""
    load_system_names()
    name = stem_of(source.file)
    variable = VARIABLES.get(name.upper()) if name[1:] else None
    if variable is None and not is_name(name):
        if name.upper() in _UNSET:
            return name
        raise domain_error(f"{source.file} would define {name}, which is not an APL name")
    value = _array(source)
    try:
        variable.set(value) if variable else current_space().names.bind(name, value)
    except APLError as error:
        raise source.blame(error, 0) from None
    return name


def _array(source: Source) -> Value:
    form = os.path.splitext(os.path.splitext(source.file)[0])[1].lower()
    lines = source.text.removesuffix("\n").split("\n")
    if form in LINE_ENDS:
        return text("".join([line + LINE_ENDS[form] for line in lines]))
    if form in (".vec", ".mat"):
        return texts(lines) if form == ".vec" else text_matrix(lines)
    value: Value = run_for_value(source.text, source.file)
    if value is NO_RESULT or type(value) in NOT_ARRAYS:
        raise source.blame(domain_error("an .apla file must hold an array"), 0)
    return value
