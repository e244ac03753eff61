"""Memory that fills with many small arrays gives WS FULL, and the session goes on."""

import subprocess
import sys

import pytest

from miniapl import APLError, Workspace
from miniapl.values import headroom

PROGRAM = """
import re, resource, sys
from miniapl import APLError, Workspace
ws = Workspace()
ws.run("⎕NS⍬")
used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_AS, (used + (int(sys.argv[2]) << 20),) * 2)
for _ in range(2):
    try:
        print(ws.run(sys.argv[1]).strip())
    except APLError as error:
        print(error.name)
    ws.run(")clear")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("room", [50, 61])
@pytest.mark.parametrize(
    "source",
    [
        "{t←⍵+0.5+⍳1000 ⋄ t+∇ ⍵+1}0",
        "{t←⍵+0.5+⍳10000 ⋄ t+∇ ⍵+1}0",
        "{1::'WS FULL' ⋄ {t←⍵+0.5+⍳1000 ⋄ t+∇ ⍵+1}⍵}0",
        "x←⍬ ⋄ {s←⎕NS⍬ ⋄ s.v←⍵+0.5+⍳1000 ⋄ x,←s ⋄ ∇ ⍵+1}0",
        "x←⍬\n:Repeat\nx,←⊂0.5+⍳1000\n:EndRepeat",
    ],
)
def test_a_hoard_is_ws_full(source, room):
    command = [sys.executable, "-c", PROGRAM, source, str(room)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr) == ("WS FULL\nWS FULL\n", "")


def test_arrays_that_reserve_nothing_are_counted_too(monkeypatch):
    workspace = Workspace(accelerate="off")
    workspace.run("v←0.5+⍳1000")
    monkeypatch.setattr(headroom, "has_room", lambda _: False)
    with pytest.raises(APLError, match="WS FULL"):
        workspace.run("r←(-⍣3000)v")
