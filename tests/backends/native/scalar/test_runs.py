"""Whole programs in native code: what they change, and how they stop."""

import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import weakref
from types import SimpleNamespace

import pytest
from native_code import needs_native, use_eagerly

from miniapl import APLError, Workspace
from miniapl.backends.native.scalar import operands as loops
from miniapl.backends.native.scalar import tiering, words
from miniapl.backends.native.scalar.runs import _REQUESTS, Run
from miniapl.operators import operands
from miniapl.python.workspace import session_of

pytestmark = needs_native

BANK = """
∇ account Withdraw amount
  :If amount>balance[account] ⋄ 'too poor'⎕SIGNAL 500 ⋄ :EndIf
  balance[account]-←amount
∇
∇ r←Process orders;balance;who;amount
  balance←3⍴10 ⋄ r←0
  :For who amount :In orders
      :Trap 500 ⋄ who Withdraw amount ⋄ :Else ⋄ r+←1 ⋄ :EndTrap
  :EndFor
  r,←balance
∇
"""
COUNT = """
∇ r←Count n;i
  r←0
  :For i :In ⍳n
      r+←i ⋄ seen←i
      :If i=printed ⋄ ⎕←r ⋄ :EndIf
      r+←0×÷i-broken
  :EndFor
∇
printed←broken←¯1
"""


@pytest.fixture
def counts(monkeypatch):
    return use_eagerly(monkeypatch)


def candidates(workspace):
    found = [profile.native for profile in session_of(workspace).profiles.values()]
    return [*found, *[loop for each in found for loop in each.loops.values()]]


def runs(workspace):
    return sum(each.runs for each in candidates(workspace))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("fib←{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2} ⋄ fib 20", "6765"),
        ("even←{⍵=0:1 ⋄ odd ⍵-1} ⋄ odd←{⍵=0:0 ⋄ even ⍵-1} ⋄ even 3000001", "0"),
        ("1{⍵=0:⍺ ⋄ (⍺×2)∇ ⍵-1}70", "1.180591621E21"),
        ("1{⍵=0:⍺ ⋄ (4294967296|1013904223+1664525×⍺)∇ ⍵-1}3", "2165703038"),
        ("{n←0 ⋄ _←{n+←⍵}¨⍳⍵ ⋄ n}10", "45"),
        ("{⎕IO←1 ⋄ (⍳⍵),{⍳⍵}2}2 ⋄ ⎕IO", "1 2 1 2\n0"),
        ("twice←{⍺⍺ ⍺⍺ ⍵} ⋄ {k←⍵ ⋄ (k∘+twice)twice 0}3", "12"),
        ("{e←(n:⍵) ⋄ f←e ⋄ f.n+←1 ⋄ e.n}1", "2"),
        ("s←(all:⍬) ⋄ s.(put←{all,←⍵}) ⋄ {_←s.put¨⍳⍵ ⋄ 0}3 ⋄ s.all", "0\n0 1 2"),
        ("x←⍳3 ⋄ y←x ⋄ {x[⍵]←9}1 ⋄ x,y", "0 9 2 0 1 2"),
        ("(1 2{⍵=0:⍺⍺ ⋄ x←,⍺⍺ ⋄ ∇ ⍵-⊃⍺⍺})3", "1 2"),
        ("v←⍬ ⋄ :For i :In ⍳4 ⋄ v←(i∘+¨v),i ⋄ :End ⋄ v", "6 6 5 3"),
        ("{o←(a:1 ⋄ b:⍵) ⋄ o.(a b)←o.(b a) ⋄ _←o.(a+←⍵) ⋄ o.a o.b←o.(b,a) ⋄ o.(a-b)}5", "¯9"),
        ("∇r←{a}F o\nr←⎕NC'a'\n:With o ⋄ n+←r ⋄ :End\n∇\nx←(n:1) ⋄ (F x),(0 F x),x.n", "0 2 1"),
        ("{q←1↓,(a:⍵) ⋄ n←⊃q ⋄ q,←(a:2) ⋄ (n≡⎕NULL),q.a}1", "1 2"),
        ("{11::⎕EN ⋄ ⍟⍵}¨1 0", "0 11"),
        ("{+/⍎¨⍕⍵}1234", "10"),
        ("{+/[0]⍵}2 2⍴⍳4", "2 4"),
        ("{11::⎕EN ⋄ ÷⍵}0", "11"),
        (f"{BANK}\nProcess(0 4)(0 7)(1 10)(0 6)(1 1) ⋄ ⊃⎕DM", "2 0 0 10\ntoo poor"),
    ],
)
def test_a_program_runs_to_its_end(source, expected, counts):
    assert Workspace(accelerate="force").run(source).strip() == expected
    assert counts["ended"] and set(counts) <= {"ended", "asked"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (":For a b :InEach(⍳4)(4⍴7) ⋄ r,←a×b ⋄ :End", "0 7 14 21"),
        (":For a b :InEach'xy'(2 1⍴(1 2)3) ⋄ r,←a,b ⋄ :End", "x 1 2 y 3"),
        (":For a :InEach(1 2)(3 4)(5 6) ⋄ r,←10⊥a ⋄ :End", "135 246"),
        (":For a :InEach,⊂(1 2)(3 4) ⋄ r,←10⊥a ⋄ :End", "12 34"),
        (":For a (b c) :InEach(1 2)((3 4)5) ⋄ r,←a b c ⋄ :End", "1 3 4 2 5 5"),
        (":For i :In ⍳3 ⋄ :For a b :InEach i(,5) ⋄ r,←a+b ⋄ :End ⋄ :End", "5 6 7"),
        (":For i :In ⍳3 ⋄ :For a b :InEach(⍳i)(-⍳i) ⋄ r,←a-b ⋄ :End ⋄ :End", "0 0 2"),
        ("r←0 ⋄ :For a b :InEach(⍳3E5)(3E5⍴1 ¯1) ⋄ r+←a×b ⋄ :End", "¯150000"),
        (":For i :In 7 ¯7 0 ⋄ :For j :In 3 ¯3 ⋄ r,←j|i ⋄ :End ⋄ :End", "1 ¯2 2 ¯1 0 0"),
        (":For i :In 0.5×6 8 ⋄ r,←2|i ⋄ :End", "1 0"),
        ("t←2 2⍴'a' 0 'b'(1 2) ⋄ :For i :In 0 0 1 ⋄ t[i;1]+←5 ⋄ :End ⋄ r←∊t", "a 10 b 6 7"),
        (":For i :In ⍳3 ⋄ _←{r∘←r,⍵}i ⋄ :End", "0 1 2"),
        (
            ":For i :In 0 1(1=1)2.5 3 'a' 'b'(,1) ⋄ :Select i ⋄ :Case 1 ⋄ r,←1 ⋄ :CaseList 0 3"
            " ⋄ r,←2 ⋄ :CaseList'az' ⋄ r,←3 ⋄ :Else ⋄ r,←0 ⋄ :End ⋄ :End",
            "2 1 1 0 2 3 0 0",
        ),
    ],
)
@pytest.mark.parametrize("call", ["F 0", "{F ⍵}0"], ids=["as a frame", "as a call"])
def test_a_loop_needs_nothing_of_python(body, expected, call, counts):
    assert Workspace(accelerate="force").run(f"∇r←F w\nr←⍬\n{body}\n∇\n{call}").strip() == expected
    assert set(counts) == {"ended"}


def test_a_loop_with_ineach_stops_to_print_and_goes_on(counts):
    loop = ":For a b :InEach(⍳3)(10×i+⍳3) ⋄ :If a=1 ⋄ ⎕←b ⋄ :End ⋄ r+←b ⋄ :End"
    found = Workspace(accelerate="force").run(f"r←0 ⋄ :For i :In ⍳3 ⋄ {loop} ⋄ :End ⋄ r")
    assert found.split() == ["10", "20", "30", "180"]
    assert set(counts) == {"ended"}


def test_a_named_scalar_function_is_inline(counts, monkeypatch):
    """A call through the library would have to link a routine."""
    monkeypatch.delitem(_REQUESTS, words.LINK)
    source = "less←- ⋄ small←<∘2 ⋄ f←{small ⍵:⍵ ⋄ (f ⍵ less 1)+f ⍵ less 2} ⋄ f 10"
    assert Workspace(accelerate="force").run(source) == "55\n"
    assert set(counts) == {"ended"}


def test_a_tacit_loop_is_compiled_when_another_input_wants_it(monkeypatch):
    ended, commit = [], Run.commit
    monkeypatch.setattr(Run, "commit", lambda *given: ended.append(commit(*given)))
    workspace = Workspace(accelerate="on")
    for expected in 0, 1:
        assert workspace.run("(1∘↓,1+⊃)⍣5000⊢0 0") == "2500 2500\n"
        assert len(ended) == expected


def test_inputs_that_end_between_two_charges_still_count(monkeypatch):
    state, candidate, now = (
        SimpleNamespace(accelerate="on"),
        tiering.Candidate(None),
        itertools.count(),
    )
    monkeypatch.setattr(tiering, "time", SimpleNamespace(perf_counter=lambda: next(now) / 1000))
    monkeypatch.setattr(tiering, "session", lambda: state)
    monkeypatch.setattr(tiering, "_running", lambda: {candidate: []})
    monkeypatch.setattr(tiering, "_advance", lambda *_: False)
    monkeypatch.setattr(tiering, "_Clock", SimpleNamespace(last=0, next_charge=0, owed=0, input=0))
    for state.inputs in range(1, 5):
        for _ in range(8):
            tiering.look()
    assert candidate.seconds >= 0.02


def test_a_run_that_fails_changes_nothing(counts):
    workspace = Workspace(accelerate="force")
    workspace.run("n←0 ⋄ v←⍳3 ⋄ f←{n+←1 ⋄ v[0]+←1 ⋄ v[⍵]}")
    with pytest.raises(APLError, match="INDEX ERROR"):
        workspace.run("f 3")
    assert workspace.run("n,v") == "1 1 1 2\n"
    assert counts["an error, or a case that native code leaves to Python"] == 1


def test_a_run_that_fails_takes_back_its_random_numbers(counts):
    source = "⎕RL←5 ⋄ f←{x←?1000 ⋄ ⍵:x ⋄ ⎕←x} ⋄ f 1 ⋄ _←f 0 ⋄ f 1"
    assert Workspace(accelerate="force").run(source) == Workspace(accelerate="off").run(source)
    assert counts["ended"] == 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("({⎕IO←1 ⋄ (a:⍵)}0).⎕IO", "1"),
        ("inner←{⎕IO←1 ⋄ ()} ⋄ ({(inner ⍵)()}0).⎕IO", "1 0"),
        ("⎕RL←9 ⋄ ⊃({n←() ⋄ x←?⍵ ⋄ n}1000).⎕RL", "9"),
    ],
)
def test_a_new_namespace_has_the_settings_of_its_moment(source, expected, counts):
    assert Workspace(accelerate="force").run(source).strip() == expected
    assert counts["it sets ⎕IO or uses ?, and gives a new namespace"]


@pytest.mark.parametrize(
    ("batch_seconds", "expected"),
    [
        ([9, 1, 1, 1], "batch native native batch batch batch"),
        ([9, 8], "batch native native batch native native"),
        ([900], "batch native native native native native"),
        ([9, None], "batch native native batch native native"),
    ],
)
def test_a_loop_goes_the_way_that_is_quicker_once_warm(batch_seconds, expected, monkeypatch):
    ways, clock, seconds = [], [0], iter(batch_seconds)

    def batch(*_):
        ways.append("batch")
        clock[0] += (taken := next(seconds)) or 0
        return taken

    def native(self, *_):
        ways.append("native")
        self.runs, clock[0] = self.runs + 1, clock[0] + 2
        return 0

    monkeypatch.setattr(tiering.Candidate, "call", native)
    monkeypatch.setattr(loops, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(loops, "session", lambda: session_of(workspace))
    monkeypatch.setattr(tiering, "session", lambda: session_of(workspace))
    workspace, inner = Workspace(accelerate="on"), tiering.Candidate(object())
    for _ in range(6):
        loops._quickest(inner, 0, None, None, 0, batch)
    assert ways == expected.split()


def test_a_loop_stops_to_print_and_goes_on(counts):
    workspace = Workspace(accelerate="force")
    assert workspace.run(f"{COUNT}\nprinted←5000 ⋄ Count 10000") == "12502500\n49995000\n"
    assert counts["ended"] == 2


def test_a_loop_keeps_the_laps_before_an_error(counts):
    workspace = Workspace(accelerate="force")
    workspace.run(f"{COUNT}\nbroken←9000")
    with pytest.raises(APLError, match=r"DOMAIN ERROR.*\n.*Count\[5\]"):
        workspace.run("Count 10000")
    assert workspace["seen"] == 9000
    assert counts["ended"] == 1


def test_a_long_loop_is_taken_over_while_it_runs(monkeypatch):
    monkeypatch.setattr(tiering, "HOT", 0.01)
    workspace = Workspace(accelerate="on")
    assert workspace.run(f"{COUNT}\n(Count 1000000)=499999500000") == "1\n"
    assert runs(workspace)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("({⍵+1}⍣{⍺=5000})0", 5000),
        ("({⍵+1}⍣5000)0", 5000),
        ("{⍺-⍵}/⍳5000", -2500),
        ("n←0 ⋄ +/{n+←1 ⋄ n}¨⍳5000", 5000 * 5001 // 2),
    ],
)
def test_the_rest_of_an_operators_loop_is_taken_over(source, expected, monkeypatch):
    offer = operands.Overtime.offer

    def late(clock, *rest):
        clock.began -= 1e4
        return offer(clock, *rest)

    monkeypatch.setattr(tiering, "HOT", 1000)
    monkeypatch.setattr(operands, "_FIRST_OVERTIME", 1e-4)
    monkeypatch.setattr(operands.Overtime, "offer", late)
    workspace = Workspace(accelerate="on")
    assert workspace.eval(source) == expected
    assert runs(workspace) == 1


def test_what_is_warm_is_compiled_when_another_input_wants_it(monkeypatch):
    monkeypatch.setattr(tiering, "HOT", 1000)
    workspace = Workspace(accelerate="on")
    workspace.run("fib←{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2} ⋄ r←fib 25")
    assert not runs(workspace)
    assert workspace.run("fib 25") == "75025\n"
    assert runs(workspace)


@pytest.mark.parametrize("operand", ["1∘{⍺+⍵}", "{⍵}⍣0∘{1+⍵}", "1{⍺⍺+⍵}"])
def test_a_loop_is_compiled_for_whichever_part_of_its_operand_is_warm(operand, monkeypatch):
    monkeypatch.setattr(tiering, "HOT", 1000)
    workspace = Workspace(accelerate="on")
    workspace.run(f"f←{operand}")
    for _ in range(3):
        assert workspace.run("(f⍣100000)0") == "100000\n"
    assert any(each.runs for each in candidates(workspace) if isinstance(each, loops.Loop))


def test_a_new_definition_is_used_at_once(counts):
    workspace = Workspace(accelerate="force")
    assert workspace.run("g←{⍵+1} ⋄ f←{g ⍵} ⋄ f 1 ⋄ g←{⍵×5} ⋄ f 1 ⋄ g←7 ⋄ f 1") == "2\n5\n7 1\n"
    assert counts["ended"] == 3


def test_the_reason_for_declining_is_kept():
    workspace = Workspace(accelerate="force")
    workspace.run("f←{⍵=0:0 ⋄ _←⎕TS ⋄ ∇ ⍵-1} ⋄ r←f 500")
    assert "f[0]: it uses ⎕TS" in [each.reason for each in candidates(workspace)]


@pytest.mark.parametrize("source", ["⎕FR←1287 ⋄ {⍵÷3}1", "{⍵×⍵}1J2"])
def test_other_kinds_of_scalar_are_left_to_python(source, counts):
    assert Workspace(accelerate="force").run(source) == Workspace(accelerate="off").run(source)
    assert counts and not counts["ended"]


def test_the_memory_ceiling_holds(counts):
    with pytest.raises(APLError, match="WS FULL"):
        Workspace(accelerate="force", max_bytes=1 << 20).run("({⍵,⍵}⍣30)0.5")
    assert counts


def test_nesting_has_its_usual_limit(counts):
    with pytest.raises(APLError, match="LIMIT ERROR"):
        Workspace(accelerate="force").run("x←({⊂⍵}⍣3000)1 2")
    assert counts


@pytest.mark.parametrize("kilobytes", [256, 1024])
def test_endless_recursion_is_ws_full_on_any_stack(kilobytes):
    workspace, errors = Workspace(accelerate="force"), []
    state = session_of(workspace)
    state.most_frames = state.least_frames = 5000  # so that Python gives up sooner

    def recurse():
        try:
            workspace.run("{1+∇ ⍵}0")
        except APLError as error:
            errors.append(error.name)

    before = threading.stack_size(kilobytes << 10)
    try:
        (thread := threading.Thread(target=recurse)).start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert errors == ["WS FULL"]
    assert any(each.reason for each in candidates(workspace))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
@pytest.mark.parametrize(
    "source", ["{∇ ⍵}0", "({⍵+1}⍣{0})0", "{⍵=0:0 ⋄ (∇ ⍵-1)+∇ ⍵-1}99", ":Repeat ⋄ n+←1 ⋄ :End"]
)
def test_ctrl_c_stops_native_code(source, counts):
    workspace = Workspace(accelerate="force")

    def interrupt(_, frame):
        while frame and frame.f_code.co_name != "_poll":
            frame = frame.f_back
        if frame:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        workspace.run("n←0")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
        with pytest.raises((KeyboardInterrupt, APLError)):
            workspace.run(source)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert workspace.run("{⍵+1}1") == "2\n"


@pytest.mark.parametrize(
    "source",
    [
        "{(1 twins ⍵)≡1 twins ⍵}30",
        "{≢0↑1 twins ⍵}24",
        "{(⍵⍴⊂x,0)⍳⊂x,1}1E4",
        "{≢x/⍵ 1⍴1}1E4",
        *[
            f"{{⍵=0:0 ⋄ _←{each} ⋄ ∇⍵-1}}8"
            for each in ("⍸x", "x/x", "0⊥x", "x⍳1", "y⊆x", "⍉9E4 0⍴0")
        ],
        "{m←2 2⍴0 ⋄ m[⍵⍴0;⍵⍴0]←1 ⋄ 0}2E3",
        "{_←↓⍵ 1⍴1 ⋄ 0}3E4",
    ],
)
def test_long_work_with_a_small_result_comes_back_to_python(source, counts, monkeypatch):
    """Only there is Ctrl-C seen."""

    def interrupt(*_):
        raise KeyboardInterrupt

    workspace = Workspace(accelerate="force")
    workspace.run("twins←{⍵=0:⍺ ⋄ (⍺ ⍺)∇⍵-1} ⋄ x←2 3⍳1E5⍴2 ⋄ y←1,1↓x")
    monkeypatch.setitem(_REQUESTS, words.APPLY, interrupt)
    monkeypatch.setitem(_REQUESTS, words.POLL, interrupt)
    with pytest.raises((KeyboardInterrupt, APLError), match=r"^$|INTERRUPT"):
        workspace.run(source)


@pytest.mark.parametrize("source", ["f←{⍵+1} ⋄ r←f 1", f"{COUNT}\nr←Count 9"])
def test_the_code_of_a_dropped_workspace_is_freed(source, counts):
    workspace = Workspace(accelerate="force")
    workspace.run(source)
    (program,) = [p for each in candidates(workspace) for ps in each.programs.values() for p in ps]
    bodies = [each.body for each in session_of(workspace).profiles.values()]
    parts = [program.code, *[each for each in bodies if each.name == "Count"]]  # others are shared
    parts = list(map(weakref.ref, parts))
    del workspace, program, bodies
    gc.collect()
    assert not any(each() for each in parts)


def test_threads_may_all_be_the_first_to_compile():
    source = """if 1:
        import sys
        from concurrent.futures import ThreadPoolExecutor
        from miniapl import Workspace
        sys.setswitchinterval(1e-4)
        workspaces = [Workspace(accelerate="force") for _ in range(4)]
        fibonacci = "{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2}20"
        print(*ThreadPoolExecutor(4).map(lambda each: each.eval(fibonacci), workspaces))
    """
    done = subprocess.run([sys.executable, "-c", source], capture_output=True)
    assert done.stdout.split() == [b"6765"] * 4, done.stderr[-300:]


def test_a_damaged_cache_is_made_again(tmp_path):
    def fibonacci():
        source = "{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2}15"
        settings = {"XDG_CACHE_HOME": str(tmp_path), "MINIAPL_ACCELERATE": "force"}
        command = [sys.executable, "-m", "miniapl", "-e", source]
        return subprocess.run(
            command, env=os.environ | settings, capture_output=True
        ).stdout.split()

    assert fibonacci() == [b"610"]
    (file,) = tmp_path.glob("miniapl/native-*/memory.make")
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    assert fibonacci() == [b"610"]
    assert len(file.read_bytes()) == len(whole)


def test_with_decimal_floats_only_whole_numbers_are_native(monkeypatch):
    counts, workspace = use_eagerly(monkeypatch), Workspace()
    workspace.run("half←0.5 0.25 ⋄ ⎕FR←1287 ⋄ ⎕PP←34")
    workspace.run("steps←{⍵=1:0 ⋄ 2|⍵:1+∇1+3×⍵ ⋄ 1+∇⍵÷2} ⋄ sum←{⍵=0:⍺ ⋄ (⍺+1÷10)∇⍵-1}")
    assert workspace.run("steps 27 ⋄ steps 27") == "111\n111\n"
    assert counts["ended"]
    assert workspace.run("0 sum 30 ⋄ 0 sum 30") == "3\n3\n"
    assert workspace.run("{⍵=0:1 ⋄ 3×∇⍵-1}¨40 40") == f"{3**40} {3**40}\n"
    assert workspace.run("{⍵=0:⎕DR+/half×3 ⋄ ∇⍵-1}¨3 3") == "1287 1287\n"
