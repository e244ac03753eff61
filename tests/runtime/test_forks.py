import os
import signal
import subprocess
import sys

import pytest
from native_code import needs_native

from miniapl.runtime.forks import imported

# The thread is held up inside the import of one module, and the fork comes just then.
PROGRAM = """
import os, signal, sys, threading, time, warnings
from miniapl import Workspace
warnings.simplefilter("ignore")
inside = threading.Event()

def hold_up(event, given):
    if event == "import" and given[0] == sys.argv[1] and not inside.is_set():
        inside.set()
        time.sleep(0.3)

def work():
    source = "x←+/{⍵<9:0 ⋄ 1+3×⍵}¨⍳99 ⋄ x←{⍵,1}¨⍳99 ⋄ {⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2}12"
    return Workspace(accelerate="force").eval(source)

sys.addaudithook(hold_up)
threading.Thread(target=work).start()
assert inside.wait(20)
if os.fork() == 0:
    signal.alarm(20)
    os._exit(work())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "module",
    [
        "miniapl.backends.python.writer",
        "miniapl.backends.batch.packing",
        pytest.param("miniapl.backends.native.arrays.plans", marks=needs_native),
        pytest.param("miniapl.backends.native.scalar.runs", marks=needs_native),
        pytest.param("llvmlite.binding.dylib", marks=needs_native),
    ],
)
def test_a_fork_waits_for_a_back_end_to_be_imported(module):
    done = subprocess.run([sys.executable, "-c", PROGRAM, module], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("144\n", "")


def test_ctrl_c_waits_for_an_import(tmp_path, monkeypatch):
    source = "import signal\nsignal.raise_signal(signal.SIGINT)\nfinished = True\n"
    (tmp_path / "interrupted.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            imported("interrupted")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert sys.modules.pop("interrupted").finished
