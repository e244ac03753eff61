"""A write does all that was asked, or changes nothing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from miniapl import APLError, Workspace

OLD = b"tea,3\n" * 10


@pytest.fixture
def full_disk(monkeypatch):
    """The file `t` has room for 100 bytes."""
    write = os.write

    def limited(descriptor, data):
        if not os.path.samestat(os.fstat(descriptor), os.stat("t")):
            return write(descriptor, data)
        if (room := 100 - os.lseek(descriptor, 0, os.SEEK_CUR)) <= 0:
            raise OSError(28, "No space left on device")
        return write(descriptor, data[:room])

    monkeypatch.setattr(os, "write", limited)


@pytest.mark.parametrize("flag", [1, 2])
def test_a_failed_write_to_a_linked_file_changes_nothing(ws, full_disk, flag):
    Path("t").write_bytes(OLD)
    os.link("t", "link")
    with pytest.raises(APLError, match="No space"):
        ws.run(f"(⊂20⍴⊂'marmalade,12')⎕NPUT't' {flag}")
    assert {each.name: each.read_bytes() for each in Path().iterdir()} == {"t": OLD, "link": OLD}


def test_a_failed_append_leaves_no_new_file(ws, full_disk):
    with pytest.raises(APLError, match="No space"):
        ws.run("(200⍴'a')⎕NPUT't' 2")
    assert not os.listdir()


@pytest.mark.parametrize("length", [3, 300])
def test_replacing_keeps_hard_links(ws, length):
    Path("t").write_bytes(OLD)
    os.link("t", "link")
    ws.run(f"({length}⍴'a')''10 ⎕NPUT't' 1")
    assert Path("link").read_bytes() == b"a" * length + b"\n"
    assert os.path.samefile("t", "link")
    assert sorted(os.listdir()) == ["link", "t"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev")
@pytest.mark.parametrize("target", ["'/dev/stdout' 1", "'/dev/stdout' 2", "'/dev/fd/1' 1"])
def test_redirected_output_is_kept_in_order(tmp_path, target):
    with open(tmp_path / "log", "wb") as log:
        source = f"'first' ⋄ 'middle'⎕NPUT{target} ⋄ 'last'"
        subprocess.run([sys.executable, "-m", "miniapl", "-e", source], stdout=log, check=True)
    assert (tmp_path / "log").read_text().split() == ["first", "middle", "last"]


@pytest.mark.skipif(not os.path.exists("/dev/zero"), reason="it needs a file with no end")
@pytest.mark.parametrize(
    "source", ["⎕NGET'/dev/zero'", "⎕CSV'/dev/zero'", "⎕FIX'file:///dev/zero'"]
)
def test_a_file_with_no_end_stops_at_the_ceiling(source):
    with pytest.raises(APLError, match=r"WS FULL: .* one array may take 1\.0 MiB"):
        Workspace(max_bytes=1 << 20).run(source)
