"""The session itself: ⎕ and ⍞, arguments, and leaving."""

from __future__ import annotations

from typing import NoReturn

from miniapl.backends.scripts import execute
from miniapl.display.output import render
from miniapl.display.plain import Layout
from miniapl.errors import APLError, domain_error
from miniapl.runtime.arguments import integer, string
from miniapl.runtime.context import current_space, session
from miniapl.runtime.registry import VARIABLES, Variable, monad, niladic
from miniapl.system.strings import texts
from miniapl.values.arrays import Value, result, text

_END_OF_INPUT = 1005


def _read_line() -> str:
    line = session().read_line()
    if not line:
        raise APLError(_END_OF_INPUT, "there is no more input")
    return line.rstrip("\r\n")


def _read_value() -> Value:
    if session().show:  # somebody is watching
        session().write("⎕:\n      ")
    while not (line := _read_line()).strip():
        pass
    return result(execute(text(line), current_space().names))


def _print(value: Value) -> None:
    state = session()
    state.prompt = ""
    state.write(render(value))


def _prompt(value: Value) -> None:
    state, shown = session(), "\n".join(Layout().block(value).lines)
    state.write(shown)
    state.prompt = (state.prompt + shown).rpartition("\n")[2]


def _read_text() -> Value:
    """As in Dyalog, a typed answer begins with the prompt that it follows on the line."""
    prompt, session().prompt = session().prompt, ""
    return text(prompt + _read_line())


VARIABLES["⎕"] = Variable(
    "⎕",
    "Evaluated Input and Output",
    "Assign to it to print a value; read it to evaluate a line of input.",
    "1+⎕←2",
    _read_value,
    _print,
    lambda: None,
    lambda _: None,
)
VARIABLES["⍞"] = Variable(
    "⍞",
    "Character Input and Output",
    "Assign to it to print without ending the line; read it for a line of input as text.",
    "⍞←'no' ⋄ 'where'",
    _read_text,
    _prompt,
    lambda: None,
    lambda _: None,
)


@niladic("⎕ARGS", "Arguments", example="≢⎕ARGS", pure=False)
def arguments() -> Value:
    """What follows -- on the command line, as a vector of texts. Not in Dyalog."""
    return texts(session().arguments)


def _name_workspace(name: Value) -> None:
    given = string(name, "⎕WSID").strip()
    session().wsid = "" if given == "CLEAR WS" else given


VARIABLES["⎕WSID"] = Variable(
    "⎕WSID",
    "Workspace Identification",
    "The name that the workspace is saved under.",
    "⎕WSID",
    lambda: text(session().wsid or "CLEAR WS"),
    _name_workspace,
    lambda: session().wsid,
    lambda old: setattr(session(), "wsid", old),
)


@niladic("⎕OFF", "Sign Off", example="{⍵:⎕OFF ⋄ 'stay'}0", pure=False)
def leave() -> NoReturn:
    """End the program."""
    session().destroy_instances()
    raise SystemExit(0)


@monad("⎕OFF", "Sign Off", example="{⍵:⎕OFF 3 ⋄ 'stay'}0", pure=False)
def leave_with(status: Value) -> NoReturn:
    """End the program with this exit status."""
    code = integer(status, "the exit status")
    if not 0 <= code <= 255:
        raise domain_error("an exit status is from 0 to 255")
    session().destroy_instances()
    raise SystemExit(code)
