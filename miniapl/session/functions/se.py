"""⎕SE, and the tools in it that programs call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.display.expressions import expression
from miniapl.display.notation import has_references, notation
from miniapl.errors import domain_error
from miniapl.runtime.arguments import is_text, string
from miniapl.runtime.context import Inside, session
from miniapl.runtime.frames import frames
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.registry import Form, Kernel, Primitive, niladic
from miniapl.runtime.settings import Settings
from miniapl.system.names.inquiry import name_list
from miniapl.system.strings import text_matrix
from miniapl.values.arrays import Array, Value, from_items, items, result, text, vector
from miniapl.values.functions import Function, Operator

_LINK_VERSION = "4.1.0"  # of Link, whose files and commands these are
_TOOLS: dict[str, tuple[Kernel, tuple[int, ...], bool]] = {}


@niladic("⎕SE", "Session Namespace", example="⎕SE.⎕NL ¯9", aliases="link salt ucmd", pure=False)
def session_space() -> Value:
    """A namespace outside the workspace, which )clear and )load leave alone."""
    state = session()
    if state.own_space is None:
        state.own_space = Namespace(state, None, "⎕SE", Settings(1))
        for path, (kernel, valences, shy) in _TOOLS.items():
            function = Primitive(f"⎕SE.{path}")
            for valence in valences:
                function.add(valence, Form(kernel, function.name, "", "", shy=shy, pure=False))
            _install(state.own_space, path, function)
        _install(state.own_space, "Link.Version", text(_LINK_VERSION))
    return state.own_space


def _install(space: Namespace, path: str, entity: Any) -> None:
    from miniapl.session.link.folders import space_at

    *outer, name = path.split(".")
    space_at(space, outer).names.bind(name, entity)


def _tool(path: str, *valences: int, shy: bool = False) -> Callable[[Kernel], Kernel]:
    """Declare a function of ⎕SE. It takes Y and then any X, and works where it was called from."""

    def register(kernel: Kernel) -> Kernel:
        def run(*arguments: Value) -> Value:
            with Inside(_called_from()):
                return kernel(*reversed(arguments))

        _TOOLS[path] = run, valences or (1,), shy
        return kernel

    return register


def _called_from() -> Namespace:
    for frame in frames():
        if not (frame.inline and frame.scope.space.path().startswith("⎕SE")):  # as in ⎕SE.(…)
            return frame.scope.space
    return session().home


def _printed(action: Callable[[], object]) -> list[str]:
    state, parts = session(), list[str]()
    write, show = state.write, state.show
    state.write, state.show = parts.append, None
    try:
        action()
    finally:
        state.write, state.show = write, show
    return "".join(parts).splitlines()


@_tool("UCMD")
def _user_command(line: Value) -> Value:
    from miniapl.session.commands import run_command

    words = " ".join(name_list(line, "the argument of ⎕SE.UCMD")).lstrip("] ")
    lines = _printed(lambda: run_command("]" + words.removeprefix("←")))
    return text(lines[0]) if len(lines) == 1 else text_matrix(lines)


@_tool("SALT.Load", shy=True)
def _load(line: Value) -> Value:
    from miniapl.session.commands.folders import loaded

    found: list[Value] = []
    for space, name in loaded(string(line, "the argument of ⎕SE.SALT.Load")):
        entity = space.names.peek(name)
        found.append(entity if isinstance(entity, Namespace) else text(name))
    return found[0] if len(found) == 1 else vector(found)


# Link


def _names(value: Value) -> list[str | Namespace]:
    what = "a namespace, name or path"
    if is_text(value):
        return [string(value, what)]
    return [each if isinstance(each, Namespace) else string(each, what) for each in items(value)]


def _options(given: Value | None) -> dict[str, Any]:
    """A namespace of options, or its text in array notation."""
    from miniapl.backends.scripts import evaluate

    if given is None or (isinstance(given, Array) and not given.size):
        return {}
    space = evaluate(string(given, "the options")) if is_text(given) else given
    if not isinstance(space, Namespace):
        raise domain_error("the options are a namespace, as in (overwrite:1)")
    options: dict[str, Any] = {}
    for name, value in space.names.items():
        if isinstance(value, Function | Operator):
            raise domain_error(f"the option {name} must be an array")
        is_number = not isinstance(value, Array | str)
        options[name.lower()] = value if is_number else ",".join(name_list(value, name))
    return options


def _link_tool(name: str, action: str) -> None:
    @_tool(f"Link.{name}", 1, 2)
    def run(arguments: Value, options: Value | None = None) -> Value:
        from miniapl.session.link import actions

        return text(getattr(actions, action)(_names(arguments), _options(options)))


for _name in ("Add", "Create", "Export", "Refresh"):
    _link_tool(_name, _name.lower())
_link_tool("Break", "break_")
_link_tool("Import", "import_")


@_tool("Link.Expunge", shy=True)
def _expunge(names: Value) -> Value:
    from miniapl.session.link import actions

    actions.expunge(listed := _names(names), {})
    return 1 if is_text(names) else vector([1] * len(listed))


@_tool("Link.Status")
def _status(space: Value) -> Value:
    from miniapl.session.link import actions

    if not (rows := actions.status(_names(space))):
        return text(actions.NO_LINKS)
    cells: list[Value] = [text(word) for word in ("Namespace", "Source", "Files")]
    for label, path, count in rows:
        cells += [text(label), text(path), count]
    return from_items(cells, (1 + len(rows), 3))


# Utilities


@_tool("Dyalog.Array.Serialise")
def _serialise(value: Value) -> Value:
    return text_matrix(notation(value, in_lines=True).split("\n"))


@_tool("Dyalog.Array.Deserialise")
def _deserialise(lines: Value) -> Value:
    from miniapl.backends.scripts import run_for_value

    found = result(run_for_value("\n".join(name_list(lines, "the text"))))
    if isinstance(found, Function | Operator):
        raise domain_error("the text must give an array")
    return found


@_tool("Dyalog.Utils.repObj")
def _represent(value: Value) -> Value:
    return text(notation(value) if has_references(value) else expression(value))


@_tool("Dyalog.Utils.display")
def _display(value: Value) -> Value:
    from miniapl.session.commands.boxing import framed

    return text_matrix(framed(value).splitlines())


@_tool("Dyalog.Utils.disp")
def _disp(value: Value) -> Value:
    from miniapl.session.commands.boxing import gridded

    return text_matrix(gridded(value).splitlines())
