"""Generated and damaged input gives a result or an APL error.

For a long run, on Linux: python tests/test_fuzz.py FUZZER CPU_SECONDS [FIRST_SEED]
"""

import contextlib
import gc
import random
import signal
import sys
import tempfile
import time
import traceback

import pytest
from fuzzers import folders, scripts, statements, texts, workspaces

FUZZERS = {
    each.__name__.partition(".")[2]: each
    for each in (statements, scripts, workspaces, folders, texts)
}
SECONDS_A_CASE, MOST_BYTES = 10, 4 << 30


def shown(text):
    print(text)
    return text


@pytest.mark.parametrize(
    ("name", "cases"),
    [("statements", 800), ("scripts", 25), ("workspaces", 120), ("folders", 80), ("texts", 100)],
)
def test_fuzzer(name, cases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    accepted = sum(FUZZERS[name].case(random.Random(seed), shown) for seed in range(cases))
    assert cases / 20 < accepted


class Overdue(BaseException):
    pass


def overdue(*_):
    raise Overdue


def long_run(fuzzer, seconds, first):
    """Print the input of the first case that shows each kind of fault. SIGTERM ends the run."""
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, overdue)
    seed, accepted, faults, notes = first, 0, set(), []
    stopped = []
    signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
    while seed == first or not (stopped or time.process_time() > seconds):
        notes.clear()
        if (seed - first) % 20 == 1:  # or each full collection would walk all that is imported
            gc.collect()
            gc.freeze()
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CASE, 1)
        try:
            accepted += fuzzer.case(random.Random(seed), lambda text: notes.append(text) or text)
        except (Exception, Overdue) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (frame.filename, frame.lineno, type(error))) not in faults:
                faults.add(place)
                print(f"==== seed {seed}", *notes, sep="\n")
                print(*traceback.format_exception(error, limit=-4), flush=True)
        seed += 1
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{seed - first} cases in {time.process_time():.0f} s, {accepted} accepted,", end=" ")
    print(len(faults), "kinds of fault")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        long_run(FUZZERS[sys.argv[1]], float(sys.argv[2]), int([*sys.argv, 0][3]))
