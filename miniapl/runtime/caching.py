"""Where parser tables and machine code are kept between runs."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress

_OTHERS_KEPT = 3  # versions of an entry, since several installations may share the folder
_UNUSED_SECONDS = 14 * 24 * 3600  # after which even those go


def cache_folder() -> str:
    """The user's own, for what takes long to build. Raises `OSError` if there is none.

    What is kept there gets run, so nobody else may be able to write it.
    """
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    folder = os.path.join(home or os.path.expanduser("~/.cache"), "miniapl")
    if not os.path.isabs(folder):  # it would be whatever the current folder holds
        raise FileNotFoundError(folder)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if sys.platform != "win32":
        status = os.stat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & stat.S_IWOTH:
            raise PermissionError(folder)
    return folder


def cache_entry(name: str, version: str) -> str:
    """The path of a file or folder there. This counts as a use, and removes stale versions."""
    folder, own, now = cache_folder(), f"{name}-{version}", time.time()
    with suppress(OSError):  # it may be new
        os.utime(os.path.join(folder, own))
    with suppress(OSError), os.scandir(folder) as entries:  # another process may be pruning too
        others = [e for e in entries if e.name.startswith(f"{name}-") and e.name != own]
        others.sort(key=lambda each: -each.stat().st_mtime)
        for place, each in enumerate(others):
            if place >= _OTHERS_KEPT or now - each.stat().st_mtime > _UNUSED_SECONDS:
                _remove(each)
    return os.path.join(folder, own)


def _remove(entry: os.DirEntry[str]) -> None:
    import shutil

    if entry.is_dir(follow_symlinks=False):
        shutil.rmtree(entry, ignore_errors=True)
    else:
        os.remove(entry)
