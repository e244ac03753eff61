"""⎕SAVE ⎕LOAD ⎕CY ⎕CLEAR, and the ⎕LX that a loaded workspace runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from miniapl.errors import APLError, domain_error, nonce_error
from miniapl.runtime.arguments import string
from miniapl.runtime.context import session
from miniapl.runtime.frames import Restart, frames
from miniapl.runtime.registry import VARIABLES, Variable, dyad, monad, niladic
from miniapl.syntax.lexer import is_name
from miniapl.system.names.inquiry import name_list
from miniapl.system.options import one_of
from miniapl.system.strings import texts
from miniapl.values.arrays import Value, text

_DOMAIN_ERROR = 11
_UNUSABLE = (19, 22, 23)  # the errors of the commands for a file, each a DOMAIN ERROR here


def _set_latent(value: Value) -> None:
    session().latent = string(value, "⎕LX")


VARIABLES["⎕LX"] = Variable(
    "⎕LX",
    "Latent Expression",
    "What is executed when this workspace is loaded.",
    "⎕LX←'1+1' ⋄ ⎕LX",
    lambda: text(session().latent),
    _set_latent,
    lambda: session().latent,
    lambda old: setattr(session(), "latent", old),
)


def _name(value: Value, function: str) -> str:
    if not (name := string(value, f"for {function}, the name of a workspace").strip()):
        raise domain_error(f"{function} needs the name of a workspace")
    return name


@contextmanager
def _as_domain_errors() -> Iterator[None]:
    try:
        yield
    except APLError as error:
        if error.number in _UNUSABLE:
            raise domain_error(error.message) from None
        raise


@monad("⎕SAVE", "Save Workspace", example="{⍵:⎕SAVE'work' ⋄ 'not now'}0", shy=True, pure=False)
def save(name: Value) -> Value:
    """Write the workspace to a file."""
    return save_as(1, name)


@dyad("⎕SAVE", "Save Workspace", example="{⍵:0 ⎕SAVE'work' ⋄ 'not now'}0", shy=True, pure=False)
def save_as(resumable: Value, name: Value) -> Value:
    """With X as 0, write the workspace as it will be when the running functions have ended."""
    from miniapl.session.saving.finding import path_of
    from miniapl.session.saving.storing import write_unless_foreign

    running = any(frame.function for frame in frames())
    if one_of(0, 1)(resumable, "the left argument of ⎕SAVE") and running:
        raise nonce_error("a running function cannot be saved; 0 ⎕SAVE saves all the rest")
    with _as_domain_errors():
        write_unless_foreign(path_of(_name(name, "⎕SAVE")))
    return 1


@monad("⎕LOAD", "Load Workspace", example="{⍵:⎕LOAD'work' ⋄ 'not now'}0", pure=False)
def load(name: Value) -> NoReturn:
    """End every running function, replace the workspace with a saved one, and execute its ⎕LX."""
    from miniapl.session.saving.storing import loader

    with _as_domain_errors():
        replace = loader(_name(name, "⎕LOAD"))
    raise Restart(replace)


def _copy(names: list[str] | None, workspace: Value) -> Value:
    from miniapl.session.saving.copying import copy_from

    with _as_domain_errors():
        copy_from(_name(workspace, "⎕CY"), names, _DOMAIN_ERROR)
    return texts([])


@monad("⎕CY", "Copy Workspace", example="⎕CY'dfns' ⋄ factors 360", shy=True, pure=False)
def copy_all(workspace: Value) -> Value:
    """Bring every name of a saved workspace, or of dfns, into this namespace."""
    return _copy(None, workspace)


@dyad("⎕CY", "Copy Workspace", example="'to'⎕CY'dfns' ⋄ 3 to 7", shy=True, pure=False)
def copy_some(names: Value, workspace: Value) -> Value:
    """Bring the names X from a saved workspace, or from dfns, into this namespace."""
    # Blanks part names too: 'disp display' is two, as it would be for )copy.
    wanted = " ".join(name_list(names, "the left argument of ⎕CY")).split()
    for path in wanted:
        if not all(is_name(part) for part in path.removeprefix("#.").lstrip("⎕").split(".")):
            raise domain_error(f"'{path}' is not a name")
    return _copy(wanted, workspace)


@niladic("⎕CLEAR", "Clear Workspace", example="{⍵:⎕CLEAR ⋄ 'not now'}0", pure=False)
def clear() -> NoReturn:
    """End every running function, and remove every name."""
    raise Restart(session().clear)
