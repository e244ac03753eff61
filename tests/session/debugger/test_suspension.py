"""Suspending, looking, mending and resuming, under each back end."""

import pytest

from miniapl import APLError, Workspace

ERROR = "DOMAIN ERROR"
LOOP = """
∇r←total v;x
r←0
:For x :In v
r+←12÷x
:EndFor
∇
"""


def test_a_dfn_shows_and_takes_its_arguments_and_locals(typed):
    lines = "f←{\nk←⍺+1\nk÷⍵\n}\n5 f 0\n⍺ ⍵ k ⎕LC\n⍵←2\nk←10\nnew←7\n→⎕LC\nnew\nk\n⍵←2"
    assert typed(lines) == [ERROR, "5 0 6  2", "5", "7", "VALUE ERROR", "SYNTAX ERROR"]


@pytest.mark.parametrize("count", [3, 3000])
def test_a_batched_or_compiled_dfn_suspends_at_the_failing_item(typed, count):
    lines = f"f←{{d←⍵-{count - 2} ⋄ 0×⍵÷d}}\n≢f¨⍳{count}\n⍵ d\n⍵←0\n→⎕LC\n)si"
    assert typed(lines) == [ERROR, f"{count - 2} 0", str(count)]


def test_the_locals_of_a_compiled_dfn_round_the_suspended_one(typed):
    lines = "f←{hid←⍵+1 ⋄ n←⍵ ⋄ 1+{÷n-⍵}900}\n≢f¨⍳1000\nhid n ⍵\n]up\n⍵"
    found = typed(lines)
    assert (found[:2], found[-1]) == ([ERROR, "901 900 900"], "900")


def test_arguments_are_changed_in_any_way(typed):
    lines = "f←{⍺÷⍵}\n2 4 f 0 0\n⍵[0]←1\n⍵+←1\n(⍺ ⍵)←⍺ (2×⍵)\n{⍵←1}0\n→\n→⎕LC"
    assert typed(lines) == [ERROR, "SYNTAX ERROR", "0.5 2"]


def test_a_compiled_loop_goes_on_where_it_was(typed):
    assert typed(LOOP + "total (5000⍴1),0 2\nr x\nx←3\n→⎕LC") == [ERROR, "60000 0", "60010"]


def test_branches(typed):
    assert typed(LOOP + "total 1 0 2\n→⍬\n→4\ntotal 1 0 2\n→0\n⎕LC≡⍬") == [
        ERROR,
        "18",
        ERROR,
        "12",
        "1",
    ]


def test_the_stack_is_listed_as_in_dyalog(typed):
    lines = LOOP + "ns←⎕NS⍬\n∇go;a\na←total¨(1 2)(0 1)\n∇\n⍎'go'\ntotal 0\n)si\n)sinl ¯2\n⎕SI\n⎕LC"
    stack = ["#.total[3]*", "#.total[3]*", "¨", "#.go[1]", "⍎"]
    assert typed(lines + "\n⊢/⎕STACK\n⎕STACK[1;0]") == [
        *[ERROR, ERROR, *stack, "#.go[1]  a", "⍎", "total  total  go", "3 3 1"],
        "* * ¨ ⍎*",
        "∇total",
    ]


def test_abandoning_puts_the_globals_back(typed):
    lines = LOOP + "x←'global'\ntotal 0\ntotal 0\ntotal 0\n→\n≢⎕SI\n)reset 1\nx\n)sic\nx"
    assert typed(lines) == [ERROR] * 3 + ["2", "0", "global"]


def test_a_bare_branch_in_a_function_leaves_earlier_suspensions(typed):
    assert typed(LOOP + "∇quit\n→\n∇\ntotal 0\nquit\n⎕SI") == [ERROR, "total"]


def test_a_mended_tradfn_keeps_its_loop_and_gains_its_new_locals(typed):
    mended = LOOP.replace(";x", ";x;safe").replace("12÷x", "12÷safe←1⌈x")
    lines = LOOP + "safe←9\ntotal (999⍴12),0 0 6" + mended + "→⎕LC\nsafe"
    assert typed(lines) == [ERROR, "1025", "9"]


@pytest.mark.parametrize("count", [4, 2000])
def test_the_other_items_get_the_mended_dfn(typed, count):
    lines = f"f←{{6÷⍵}}\n+/f¨({count}⍴6),0 0 0\nf←{{6÷1⌈⍵}}\n→⎕LC"
    assert typed(lines) == [ERROR, str(count + 18)]


def test_a_dfn_inside_the_mended_one(typed):
    lines = "f←{\n1++/{\n6÷⍵\n}¨⍵\n}\nf 3 0 0\n⎕LC\nf←{\n1++/{\n6÷1⌈⍵\n}¨⍵\n}\n→⎕LC"
    assert typed(lines) == [ERROR, "2 3", "15"]


def test_a_pendent_function_keeps_its_text(typed):
    lines = "g←{÷⍵}\n∇r←f x\nr←g x\nr+←1\n∇\nf 0\n∇r←f x\nr←g x\nr+←100\n∇\n⍵←1\n→⎕LC\nf 1"
    assert typed(lines) == [ERROR, "2", "101"]


def test_a_function_defined_at_a_suspension_does_not_keep_its_locals(typed):
    lines = "k←1\n{k←50 ⋄ ÷⍵}0\n⊃{⍵+k}¨⍳999\ng←{⍵+k}\ng 0\n→\ng 0"
    assert typed(lines) == [ERROR, "50", "1", "1"]


def test_a_whole_script_is_mended(typed):
    script = ":Namespace ns\ng←{6÷⍵}\n∇r←f x\nr←1+g x\n∇\nall←{+/f¨⍵}\n:EndNamespace\n"
    mended = script.replace("6÷⍵", "6÷1⌈⍵").replace("1+g", "100+g")
    assert typed(f"{script}ns.all 0 0\n⎕CS #\n{mended}→⎕LC") == [ERROR, "113"]


def test_a_missing_function_is_supplied(typed):
    assert typed("f←{1+g ⍵}\nf 3\ng←{⍵×2}\n→⎕LC") == ["VALUE ERROR", "7"]


def test_a_trapped_error_does_not_suspend(typed):
    lines = "g←{÷⍵}\nf←{11::0 ⋄ 1+g ⍵}\n+/f¨3000⍴0 1\n≢⎕SI"
    assert typed(lines) == ["3000", "0"]


def test_a_suspended_caller_traps_nothing_that_is_typed(typed):
    lines = "g←{÷⍵}\nf←{5::'caught' ⋄ 1+g ⍵}\nf 0\n1 2+1 2 3\n{⍵+1 2}⍳3\n≢⎕SI\n⎕EN"
    assert typed(lines) == [ERROR, "LENGTH ERROR", "LENGTH ERROR", "3", "5"]


def test_a_signal_suspends_the_caller(typed):
    lines = "check←{1+{⎕SIGNAL 11}⍵}\nf←{1+check ⍵}\ncheck 0\n≢⎕SI\nf 0\n⎕SI"
    assert typed(lines) == [ERROR, "0", ERROR, "f"]


def test_a_suspension_is_in_the_namespace_of_its_function(typed):
    script = ":Namespace ns\nk←4\nf←{k÷⍵}\n:EndNamespace\nns.f 0\n⎕THIS\nk←0\n→⎕LC\n⎕THIS"
    assert typed(script) == [ERROR, "#.ns", "1", "#"]


def test_a_caller_s_hidden_local_can_be_read(typed):
    lines = "∇r←down n\nr←÷n\nr+←down n-1\n∇\ndown 500\n]up 2\nn\nn←1\n]down 2\nn"
    found = [line for line in typed(lines) if line in (ERROR, "2", "0")]
    assert found == [ERROR, "2", ERROR, "0"]


def test_clearing_drops_the_stack_and_what_it_hid(typed):
    lines = "x←1\n∇f;x;⎕IO\n⎕IO←x←1\n÷0\n∇\n⎕IO←1\nf\n)clear\n≢⎕SI\n⎕NC'x'\n⎕IO\ny←2\n{⍵+y}1"
    assert typed(lines) == [ERROR, "clear ws", "0", "0", "0", "3"]


def test_locals_are_not_saved_as_globals(typed, tmp_path):
    path = tmp_path / "work.miniapl"
    lines = f'{LOOP}x←7\n_←total¨500⍴1\ntotal 0\n)save "{path}"\nx\n)load "{path}"\nx ⎕LC'
    assert typed(lines) == [
        ERROR,
        f"{path} saved, without the suspended calls",
        "0",
        f"{path} loaded",
        "7",
    ]


def test_suspensions_without_end(typed):
    found = typed("f←{÷⍵}\n" + "f 0\n" * 250 + "100<≢⎕SI\n)reset\n≢⎕SI")
    assert found == [ERROR] * 250 + ["1", "0"]


def test_python_never_waits():
    workspace = Workspace()
    with pytest.raises(APLError, match=ERROR):
        workspace.run(LOOP + "total 0")
    assert workspace.run(")si\n)reset\n≢⎕LC") == "0\n"


def test_reset_clears_the_last_diagnostic(typed):
    assert typed("f←{÷⍵}\nf 0\n⎕DMX.EN\n)reset\n⎕DMX.EN") == [ERROR, "11", "0"]
