"""Writing the whole workspace to its file, and replacing it with another."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Callable
from weakref import WeakKeyDictionary

from miniapl.errors import APLError, file_name_error
from miniapl.runtime.context import session
from miniapl.runtime.registry import VARIABLES
from miniapl.runtime.sessions import Session
from miniapl.runtime.unhiding import globals_visible
from miniapl.session.saving.copying import load_library
from miniapl.session.saving.finding import is_library, path_of, read_saved
from miniapl.system.files.disk import write_file
from miniapl.values.arrays import text

# The name that each workspace was last given, and the file that the name meant at that time.
_OWN_FILES: WeakKeyDictionary[Session, tuple[str, str]] = WeakKeyDictionary()


def name_workspace(name: str) -> None:
    _OWN_FILES[session()] = name, os.path.abspath(path_of(name))
    session().wsid = name


def own_file() -> str:
    """The file that a bare )save writes, whatever the current directory has become."""
    state = session()
    name, path = _OWN_FILES.get(state, ("", ""))
    return path if name == state.wsid else state.wsid and os.path.abspath(path_of(state.wsid))


def write_unless_foreign(path: str) -> None:
    """Save the globals. A file that is no workspace is never replaced."""
    if os.path.isfile(path) and os.path.getsize(path) and not zipfile.is_zipfile(path):
        raise file_name_error(f"{path} is not a workspace, so it is not replaced")
    write_workspace(path)


def write_workspace(path: str) -> None:
    from miniapl.session.saving.writer import dump

    state = session()
    traps, state.traps = state.traps, state.traps[:1]
    try:
        with globals_visible():
            contents = dump(state.root)
    finally:
        state.traps = traps
    write_file(path, contents, "replace")
    if state.project is not None:
        state.project.typed.clear()


def loader(name: str) -> Callable[[], None]:
    """Read a workspace, and give what will put it in place of this one."""
    if is_library(name):
        return load_library
    state = session()
    loaded, root, before = read_saved(name, state.root), state.root, state.traps
    try:
        state.traps = [[]]
        VARIABLES["⎕TRAP"].set(loaded.traps)
    except APLError as error:
        raise APLError(23, f"cannot load {path_of(name)}: {error.message}") from None
    finally:
        traps, state.traps = state.traps, before

    def replace() -> None:
        state.clear()
        for each, entity in loaded.staged.names.items():
            root.names.bind(each, entity)
        root.settings.take(loaded.staged.settings)
        root.display_form, root.unexported = loaded.staged.display_form, loaded.staged.unexported
        state.traps, state.latent = traps, loaded.latent
        if loaded.path and not state.path:  # the session's own comes first
            VARIABLES["⎕PATH"].set(text(loaded.path))
        loaded.take_effect()
        name_workspace(name)

    return replace
