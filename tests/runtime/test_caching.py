"""The cache holds code, so it is used only where it is the user's own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from miniapl.runtime.caching import cache_entry, cache_folder

needs_owners = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


def fibonacci(home, cwd):
    command = [sys.executable, "-m", "miniapl", "-e", "{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2}15"]
    settings = {"XDG_CACHE_HOME": str(home), "MINIAPL_ACCELERATE": "force"}
    done = subprocess.run(command, env=os.environ | settings, cwd=cwd, capture_output=True)
    return (done.stdout + done.stderr).split()


def test_tests_leave_the_users_cache_alone(pytestconfig):
    assert Path(cache_folder()).is_relative_to(pytestconfig.rootpath)


def test_a_relative_folder_is_not_used(tmp_path):
    assert fibonacci("cache", tmp_path) == [b"610"]
    assert not list(tmp_path.iterdir())


@needs_owners
def test_a_folder_that_anyone_can_write_is_not_used(tmp_path):
    (folder := tmp_path / "miniapl").mkdir()
    folder.chmod(0o777)
    assert fibonacci(tmp_path, folder) == [b"610"]
    assert not list(folder.iterdir())


@needs_owners
def test_another_users_folder_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == str(tmp_path / "miniapl")
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(PermissionError):
        cache_folder()


def test_stale_versions_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder, day = Path(cache_folder()), 24 * 3600
    ages = {"code-own": 99, "code-a": 1, "code-b": 2, "code-c": 3, "code-d": 4, "other-a": 99}
    for name, days in (ages | {"table-a": 1, "table-b": 99}).items():
        if name.startswith("code"):
            (folder / name / "inside").mkdir(parents=True)
        else:
            (folder / name).touch()
        os.utime(folder / name, (time.time() - days * day,) * 2)
    assert cache_entry("code", "own") == str(folder / "code-own")
    cache_entry("code", "a")
    cache_entry("table", "new")
    left = " ".join(sorted(os.listdir(folder)))
    assert left == "code-a code-b code-c code-own other-a table-a"
