"""Keeping a workspace in a file, and bringing it back."""

from __future__ import annotations

import os
import re

from miniapl.backends.scripts import run_latent
from miniapl.errors import file_name_error, syntax_error
from miniapl.runtime.context import Inside, session
from miniapl.runtime.frames import frames
from miniapl.session.commands import command
from miniapl.session.link.project import may_drop
from miniapl.session.saving.copying import copy_from
from miniapl.session.saving.finding import is_library, path_of
from miniapl.session.saving.storing import loader, name_workspace, own_file, write_workspace

_VALUE_ERROR = 6
_WORD = re.compile(r'"([^"]*)"|(\S+)')


def _words(line: str) -> list[str]:
    """A name with blanks in it goes between double quotes."""
    if line.count('"') % 2:
        raise syntax_error('a name has no closing "')
    return [quoted or plain for quoted, plain in _WORD.findall(line)]


def _is_same_file(path: str, other: str) -> bool:
    return os.path.exists(other) and os.path.samefile(path, other)


def _one_name(words: list[str], usage: str) -> str:
    if not words or not words[0]:
        raise syntax_error(f"{usage} needs a name, as in {usage} work")
    if options := [word for word in words if word.startswith("-")]:
        raise syntax_error(f"{usage} has no option {options[0]}")
    if len(words) > 1:
        raise syntax_error(f'{usage} takes one name; put a name with blanks in "double quotes"')
    return words[0]


@command(")wsid", "[NAME]")
def identify(line: str) -> None:
    """Show or set the name that )save uses."""
    state = session()
    before = state.wsid or "CLEAR WS"
    if words := _words(line):
        name_workspace(_one_name(words, ")wsid"))
    state.write(f"{'was' if words else 'is'} {before}\n")


@command(")save", "[-force] [NAME]")
def save(line: str) -> None:
    """Save every name and setting. Only -force replaces another workspace's file."""
    state, words = session(), _words(line)
    given, own = [word for word in words if word != "-force"], own_file()
    name = _one_name(given or [state.wsid], ")save")
    path = path_of(name)
    if not given and os.path.abspath(path) != own:
        path = own
    if os.path.exists(path) and "-force" not in words and not _is_same_file(path, own):
        raise file_name_error(f"{path} holds another workspace; )save -force {name} replaces it")
    write_workspace(path)
    if given:
        name_workspace(name)
    is_suspended = any(frame.function for frame in frames())
    state.write(f"{path} saved{', without the suspended calls' * is_suspended}\n")


@command(")load", "NAME")
def load(line: str) -> None:
    """Replace this workspace with a saved one, and execute its ⎕LX."""
    if _replace(_one_name(_words(line), ")load")):
        run_latent()


@command(")xload", "NAME")
def load_only(line: str) -> None:
    """Replace this workspace with a saved one, and run no code."""
    _replace(_one_name(_words(line), ")xload"))


def _replace(name: str) -> bool:
    replace = loader(name)
    if not may_drop("Load"):
        return False
    replace()
    session().write(f"{'dfns' if is_library(name) else path_of(name)} loaded\n")
    return True


@command(")copy", "NAME [NAMES]")
def copy(line: str) -> None:
    """Bring all the names of a saved workspace or of dfns, or just some, into this one."""
    words = _words(line)
    state, name = session(), _one_name(words[:1], ")copy")
    with Inside(state.root):
        copy_from(name, words[1:] or None, _VALUE_ERROR)
    state.write(f"{'dfns' if is_library(name) else path_of(name)} copied\n")
