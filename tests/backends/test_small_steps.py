"""The steps of everyday loops stay in compiled code, and give what the evaluator gives."""

import itertools
import random
import weakref

import pytest
from spies import calls

from miniapl import APLError, Workspace
from miniapl.backends.evaluator import expressions
from miniapl.backends.python import attempts, units, updates, writer
from miniapl.operators.each import Each
from miniapl.primitives.order import grade
from miniapl.primitives.search import index_of, sets
from miniapl.primitives.structure import shape
from miniapl.python.workspace import session_of
from miniapl.values import listed as values_listed
from miniapl.values.arrays import Array

ARRAYS = ["⍳4", "'abcd'", "4⍴0.5", "(⍳2)'ab' 3 ⍬", "2 3⍴⍳6", "2 2⍴'a' 1 'bc' 2", "⍳70", "7", "⍬"]
PLACES = ["1", "1 0", "0 9", "¯1", ",1", "0.5 1"]
VALUES = ["5", "'z'", "1 2", "⊂'pq'", "'pq' 'r'"]
MOST = 30  # cases of each change
CHANGES = [
    *["x[⊂p]←v", "x[⊂p]+←v", "(p⌷x)←v", "(p⊃x)←v", "(p⊃x),←v", "(p⊃x)+←v", "((⊂p)⊃x)←v"],
    *["x[p]←v", "x,←v", "x↓⍨←p", "x←x[⊂p]", "x←p⌷x", "x←(⊂p)⊃x", "x←(⊂v)∊x", "x←⊃x"],
    *["x←v@p⊢x", "x←v@(⊂p)⊢x", "x←v+@p⊢x", "x←⌽@p⊢x", "x←v(,@1)x", "x←7 8@0 1⊢x", "x←v(1@p)x"],
    *["x[0 1]←x[1 0]", "x[(⊃p)1]←(⊃v)2", "(0⊃x)[p]←v", "((⊃p)1⊃x)←v", "x←(⊃p)1⊃x"],
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_step_agrees_with_the_evaluator(change):
    """Each function is compiled for its own arguments, and then meets the next ones."""
    plain, compiled = [Workspace(accelerate=mode) for mode in ("off", "force")]
    values = VALUES if "v" in change else ["0"]
    cases = [*itertools.product(ARRAYS, PLACES, values)]
    for ws in plain, compiled:
        ws.run("]box on -style=max")
    for number, given in enumerate(random.Random(change).sample(cases, min(len(cases), MOST))):
        arguments = "".join([f"({each})" for each in given])
        source = f"r←f¨3⍴⊂{arguments} ⋄ ⊃⌽r"
        if number % 2 == 0:
            source = f"f←{{0::⎕EN ⋄ x p v←⍵ ⋄ old←x ⋄ {change} ⋄ old x⊣{number}}} ⋄ {source}"
        assert compiled.run(source) == plain.run(source), source


@pytest.mark.parametrize(
    ("phrase", "arguments"),
    [
        *[("x⊥y", "10(1 ¯2 3)"), ("x⊤y", "(3 0 24 60)¯4000"), ("⎕UCSy", ",⊂97 9075")],
        *[("x⍷y", "'aa' 'aaab'"), ("x⎕Cy", "1 'aB1'"), ("⎕Cy", ",⊂'aB'")],
        *[("x↓y", "297(300⍴'ab⍳')"), ("≢¨y", ",⊂'ab' 1(⊂⍳2)")],
    ],
)
def test_an_attempt_on_a_short_vector(monkeypatch, phrase, arguments):
    names = "x y" if "x" in phrase else "(y)"
    spaced = phrase.replace("y", " y")
    source = f"⎕IO←1 ⋄ f←{{{names}←{'' if 'x' in phrase else '⊃'}⍵ ⋄ {spaced}}}"
    source += f" ⋄ f {arguments}" * 3
    compiled = Workspace(accelerate="force")
    attempt, kinds = attempts.ATTEMPTS[phrase]
    found = []

    def noted(*given):
        found.append(attempt(*given))
        return found[-1]

    monkeypatch.setitem(attempts.ATTEMPTS, phrase, (noted, kinds))
    assert compiled.run(source) == Workspace(accelerate="off").run(source)
    assert found[-1] is not None


def loop(start, body, result):
    ws = Workspace()
    return ws.run(f"{start}\n∇work;i\n:For i :In ⍳2000\n{body}\n:EndFor\n∇\nwork\n{result}").strip()


@pytest.mark.parametrize(
    ("start", "body", "result", "expected"),
    [
        ("m←3 3⍴0", "p←3|i,1 ⋄ m[⊂p]+←1 ⋄ (p⌷m)+←1", "m[;1]", "1334 1334 1332"),
        ("s←''", "s←(7|i)↑s ⋄ s,←'a' ⋄ s,←'bc'", "s", "aaaaabc"),
        ("s←100⍴'a'", "s,←'b'", "+/s='b'", "2000"),
        ("b←100⍴⊂⍬", "((100|i)⊃b),←i", "+/3⊃b", "19060"),
        ("h←↓100 2⍴⍳200", "j←99|i ⋄ h[j 99]←h[99 j]", "(⍳200)≡{⍵[⍋⍵]}∊h", "1"),
        ("q←,⊂0 0", "q←1↓q,⊂i 0 ⋄ q,←⊂i 1", "(≢q),⊃q", "2001 999 1"),
        ("d←⍕¨⍳100", "k←⍕100+⌊i÷2 ⋄ :If ~(⊂k)∊d ⋄ d,←⊂k ⋄ :EndIf", "d≡⍕¨⍳1100", "1"),
    ],
)
def test_an_update_seldom_needs_the_primitive(monkeypatch, start, body, result, expected):
    slow = calls(monkeypatch, updates, "update_cell")
    assert loop(start, body, result) == expected
    assert len(slow) < 200


@pytest.mark.parametrize(
    "between",
    [
        *["old←v", "old←#.v", "old←#.(v)", "old←#⍎'v'", "old←v←(i@1)v", "old←v 1", "old←⌽⌽v"],
        *["#.v[2]←i", "#.v←⌽v", "v←⌽v", "v,←i", "v[3]←i÷2", "v[2 3 4]←i", "#.(v[2]+←1)"],
        ":Trap 3 ⋄ old←v ⋄ v[i]←1 ⋄ :EndTrap",
    ],
)
def test_a_loop_keeps_a_list_no_longer_than_it_may(monkeypatch, between):
    kept = calls(monkeypatch, writer.Writer, "keeping")
    body = f"v[0]+←1 ⋄ :If 0=7|i ⋄ {between} ⋄ :EndIf ⋄ v[0]+←v[2] ⋄ r+←v[3]+⊃∊old"
    source = f"v←⍳99 ⋄ old r←0\n∇work;i\n:For i :In ⍳300\n{body}\n:EndFor\n∇\nwork ⋄ r v old"
    assert Workspace().run(source) == Workspace(accelerate="off").run(source)
    assert kept


def test_names_listed_after_a_dot_are_compiled(monkeypatch):
    slow = calls(monkeypatch, expressions.Places, "_visit")
    assert loop("s←(a:0 ⋄ b:1)", "a b←s.(a b) ⋄ s.(a b)←b(a+1)", "s.(a b)") == "1000 1001"
    assert len(slow) < 400


@pytest.mark.parametrize(
    ("body", "result", "expected"),
    [
        ("⍎'n+←i'", "n", "1999000"),
        ("n+←s⍎'a+2'", "n", "4000"),
        ("k←'v',⍕5|i ⋄ :If 0=s.⎕NC k ⋄ n+←1 ⋄ :EndIf ⋄ k s.{⍎⍺,'←⍵'}i", "n s.v3", "5 1998"),
        ("n+←⎕NC⊃'nz'[2|i]", "n", "2000"),
        ("all.a+←1 2", "all.a", "2000 4005"),
    ],
)
def test_names_given_as_text_stay_in_compiled_code(monkeypatch, body, result, expected):
    left = calls(monkeypatch, units.Unit, "_surprised")
    assert loop("n←0 ⋄ s←(a:0) ⋄ all←s(a:5)", body, result) == expected
    assert len(left) < 400


@pytest.mark.parametrize("mode", ["off", "on", "force"])
@pytest.mark.parametrize("phrase", ["{⍵×s}1", "{{⍵×s}⍵}1", "{⍵×⍎'s'}1", "{⎕NC'q'}1"])
def test_a_dfn_in_a_tradfn_sees_the_locals_of_a_dfn_that_called_that(mode, phrase):
    ws = Workspace(accelerate=mode)
    ws.run(f"s←1\n∇r←f n;i\nr←0\n:For i :In ⍳n\nr+←{phrase}\n:EndFor\n∇")
    assert ws.run("{s q←2 ⋄ (f 500),+/f¨⍵⍴1}500") == "1000 1000\n"


def test_a_guard_that_fails_deep_in_a_recursion_is_given_up(monkeypatch):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")
    ws = Workspace()
    ws.run("g←{⍵=0:0 ⋄ (⍵∧6)+((⊃⍵ 1÷1)+∇ ⍵-1)} ⋄ r←g¨3⍴2000")
    left = calls(monkeypatch, units.Unit, "_surprised")
    assert ws.run("r≡g¨3⍴2000") == "1\n"
    assert len(left) < 100


def test_text_that_grows_is_not_listed_at_each_step(monkeypatch):
    listed = calls(monkeypatch, values_listed, "_list")
    assert loop("t←20000⍴'a'", "t,←'bc' ⋄ r←t[20000+i]", "r") == "c"
    assert len(listed) < 50


def test_a_name_after_a_dot_may_stop_being_an_array():
    ws = Workspace(accelerate="force")
    ws.run("s←(a:2 ⋄ b:1) ⋄ f←{⍵.(a b)} ⋄ r←f¨4⍴s ⋄ s.a←-")
    assert ws.run("f s") == "¯1\n"
    with pytest.raises(APLError, match="VALUE ERROR"):
        ws.run("f ()")


@pytest.mark.parametrize(
    ("start", "body", "result", "expected"),
    [
        ("m←500 2⍴⍳1000 ⋄ r←0", "r+←m⍳0 1+2×i", "r", "874750"),
        ("m←↑4↑¨⍕¨⍳100", "k←4↑⍕⌊i÷2 ⋄ :If (≢m)=m⍳k ⋄ m⍪←k ⋄ :EndIf", "m≡↑4↑¨⍕¨⍳1000", "1"),
        ("v←⍳200", "v,←(i+0 1)~v", "v≡⍳2001", "1"),
        ("v←⍳200", "v∪←i+0 1", "v≡⍳2001", "1"),
    ],
)
def test_repeated_searches_keep_a_table(monkeypatch, start, body, result, expected):
    slow = [calls(monkeypatch, index_of, "find_cells"), calls(monkeypatch, sets, "membership")]
    assert loop(start, body, result) == expected
    assert sum(map(len, slow)) < 200


def test_the_table_of_a_matrix_follows_its_changes():
    body = "r+←(m⍳'00')+m⍳'zz' ⋄ :If i=999 ⋄ m[5;]←'zz' ⋄ m[0;0]←'x' ⋄ :EndIf"
    assert loop("m←100 2⍴'00',198⍴'ab' ⋄ r←0", body, "r") == str(1000 * 100 + 1000 * 105)


DOTTED = [
    *["s.(a+b)", "s.(a b)", "s.(v[b])", "s.(⍳b)", "s.((+/÷≢)v)", "s.(a÷b-2)", "s.(v[⍋v])"],
    *["s.(a←b+1)", "(s.(a←b+1))", "s.(a+←1)", "s.(v[b]←9)", "s.((b↑v)×←2)", "s.(v,←a)"],
    *["s.(a b)←b a", "s.(a b)+←1 2", "s.(a a)+←1", "a b+←1", "(a b),←s.b 'x'", "(a s.a)÷←1,s.b-2"],
    *["s⍎'a'", "s⍎'a+1'", "s ⎕VGET'b'", "s ⎕VGET⊂'c' 7", "_←s ⎕VSET⊂'a' b", "r[⎕IO]+←1"],
    *["r[1]×←2", "r[1],←2", "r[1]+←⊂1 2", "u[1],←2", "u[1]+←⊂1 2", "u[1]⊢←⊂1 2", "a b←two s.b"],
]
RECORDS = """∇(p q)←two y
p←y ⋄ →(y=2)/0 ⋄ q←⍳y
∇
new←{(a:5 ⋄ b:⍵ ⋄ v:3 1 2)} ⋄ all←new¨1 1 1 1 2 1 1 1 1 ⋄ all[5].⎕IO←1 ⋄ all[6].b←⍬
x←all[7].⎕EX'a' ⋄ all[7].a←- ⋄ a←b←1 ⋄ r←4(5 6)'a' ⋄ u←1 2 3 ⋄ kept←all.v"""


@pytest.mark.parametrize("statement", DOTTED)
@pytest.mark.parametrize(
    "function",
    [
        "f←{0::⎕←⎕EN ⋄ s←⍵ ⋄ a b←3 4 ⋄ ⎕←S ⋄ a b}",
        "f←{0::⎕EN ⋄ s←⍵ ⋄ S}",
        "∇f s\n:Trap 0\nS\n:Else\n⎕DM\n:EndTrap\n∇",
    ],
)
def test_a_step_on_a_record_agrees_with_the_evaluator(function, statement):
    calls = "".join([f"f {place}⊃all\n" for place in range(9)])
    source = f"{RECORDS}\n{function.replace('S', statement)}\n{calls}a b r u kept all.(b v)"
    assert Workspace(accelerate="force").run(source) == Workspace(accelerate="off").run(source)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("s.(a+←b)", "2000 1"),
        ("s.a←s.(a+b×2)", "4000 1"),
        ("s.(a b)+←1 2", "2000 4001"),
        ("p q+←1 ⋄ s.a←p+q", "4000 1"),
        ("s ⎕VSET⊂'a'((s⍎'a')+s ⎕VGET'b')", "2000 1"),
        ("s.(a b)←two i", "1999 2000"),
    ],
)
def test_a_step_on_a_record_stays_compiled(monkeypatch, body, expected):
    slow = calls(monkeypatch, units.Unit, "_surprised")
    start = "s←(a:0 ⋄ b:1) ⋄ p←q←0\n∇(c d)←two y\nc←y ⋄ d←y+1\n∇"
    assert loop(start, body, "s.(a b)") == expected
    assert len(slow) < 100


@pytest.mark.parametrize(
    ("start", "body", "result", "expected"),
    [
        ("v←5000⍴1000", "v←1+@(7|i)⊢v", "v[0 6 7]", "1286 1285 1000"),
        ("v←⍳5000", "v←⌽@i(i+1)⊢v", "v[0 1999 2000]", "1 2000 0"),
        ("v←5000 2⍴1000", "v←3@(⊂i 1)⊢v", "+⌿v", "5000000 3006000"),
        ("v←5000 2⍴1000", "v←3 4@i⊢v", "+⌿v", "3006000 3008000"),
        ("v←50000⍴⊂1 2", "v←¯1↓v ⋄ v,←⊂i 1", "(≢v),∊¯2↑v", "50000 1 2 1999 1"),
        ("v←50000⍴'ab' 1", "v,←⊂i 1 ⋄ v,←i ⋄ v↓⍨←¯2", "(≢v),⊃⌽v", "50000 1"),
        ("v←⍳50000", "v←¯1↓v ⋄ v,←i", "¯2↑v", "49998 1999"),
    ],
)
def test_a_long_array_is_seldom_copied(monkeypatch, start, body, result, expected):
    made, original = [], Array.__init__

    def noted(array, data, *more):
        whole = data if data.base is None else data.base
        if data.size > 4000 and (not made or made[-1]() is not whole):
            made.append(weakref.ref(whole))
        original(array, data, *more)

    monkeypatch.setattr(Array, "__init__", noted)
    assert loop(start, body, result) == expected
    assert len(made) < 400


def test_the_order_of_intervals_is_checked_once(monkeypatch):
    checks = calls(monkeypatch, grade, "ascends")
    assert loop("v←2×⍳5000 ⋄ r←0", "r+←v⍸i", "r") == "999000"
    assert len(checks) == 1


@pytest.mark.parametrize("change", ["v[3]←¯1", "v,←0", "v←¯1↓v ⋄ v,←0", "v←1↓v,0", "(1↑v)←1E4"])
def test_a_change_to_intervals_is_noticed(change):
    with pytest.raises(APLError, match="ascending"):
        loop("v←⍳200", f"v,←200+i ⋄ r←v⍸i ⋄ :If i=1999 ⋄ {change} ⋄ :EndIf", "v⍸5")


MATRICES = ["3 2⍴⍳6", "3 2⍴0.5", "3 2⍴1=1", "3 2⍴'ab'", "3 2⍴'a' 1 'bc'", "3 2⍴⊂⍳2", "40 2⍴⍳9"]
ROWS = ["2 3", "0.5 1", "'xy'", "'pq' 7", "(⍳2)⍬", "9", "1 2 3", "1 2⍴4"]


@pytest.mark.parametrize("origin", [0, 1])
@pytest.mark.parametrize("step", ["x[p;]←v", "(p⌷x)←v", "x←(↓x)⍳⊂v", "x←(⊂v)∊↓x", "x[⍳0;]←v"])
def test_a_step_on_a_row_agrees_with_the_evaluator(step, origin):
    plain, compiled = [Workspace(accelerate=mode, io=origin) for mode in ("off", "force")]
    for number, (matrix, row) in enumerate(itertools.product(MATRICES, ROWS)):
        source = f"]box on -style=max\nf←{{0::⎕EN ⋄ x p v←⍵ ⋄ old←x ⋄ {step} ⋄ old x⊣{number}}}"
        source += f"\n⊃⌽f¨3⍴⊂({matrix})2({row})\nf({matrix})40({row})"
        assert compiled.run(source) == plain.run(source), source


def test_rows_are_replaced_and_found_without_a_primitive(monkeypatch):
    ws = Workspace(accelerate="on")
    ws.run("f←{m←⍵ ⋄ m[1;]←⍺,7 ⋄ (2⌷m)←⍺ 8 ⋄ (↓m)⍳⊂⍺ 8} ⋄ m←3 2⍴⍳6 ⋄ _←{⍵ f m}⍣200⊢0")
    monkeypatch.setattr(updates, "update_cell", None)
    monkeypatch.setattr(index_of, "look_up", None)
    assert ws.run("(5 f m),,m") == "2 0 1 2 3 4 5\n"


def test_a_literal_table_is_made_once_and_never_changed(monkeypatch):
    ws = Workspace(accelerate="on")
    ws.run("f←{m←2 2⍴1 2 3 4 ⋄ m[0;]←⍵,m[0;0] ⋄ m[0;1]} ⋄ n←f⍣200⊢0")
    monkeypatch.setattr(shape, "_lengths", None)
    assert ws.run("n,f 9") == "1 1\n"


def test_each_of_a_pair_is_two_calls(monkeypatch):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")
    loops = calls(monkeypatch, Each, "monad")
    assert loop("r←0 ⋄ f←{⍵×2}", "a b←f¨i 1 ⋄ r+←a-b", "r") == str(1999 * 2000 - 4000)
    assert len(loops) < 400


@pytest.mark.parametrize("last", ["7 8", "8 7", "7 8 9", "5", "0 1", "2 2⍴1", "'ab'", "(1 2)3"])
def test_each_of_a_pair_meets_other_arguments(last):
    source = "f←{⎕←⍵ ⋄ 7≢⍵:÷⍵} ⋄ g←{0::⎕DM ⋄ ⌽f¨⍵} ⋄ r←{≢g 1 2}⍣300⊢0" + f" ⋄ g {last}"
    assert Workspace().run(source) == Workspace(accelerate="off").run(source)


@pytest.mark.parametrize(
    ("start", "body", "result", "expected"),
    [
        ("s←''", "s,←'abc'[3|i] ⋄ s,←'x' ⋄ s↓⍨←¯1", "(≢s),¯3↑s", "2000 cab"),
        ("r←0", "r+←∨/(2|i),0,0=3|i", "r", "1334"),
        ("r←0 ⋄ v←'ab'(1 2)0", "r+←('ab'≡j)+2×0≡j←(3|i)⊃v", "r", "1999"),
        ("r←0 ⋄ f←{⍺+⍵}", "r+←f/i 1 2", "r", "2005000"),
    ],
)
def test_a_small_step_makes_no_ndarray(monkeypatch, start, body, result, expected):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")
    made = calls(monkeypatch, Array, "__init__")
    assert loop(start, body, result) == expected
    assert len(made) < 1000


def test_a_field_of_an_instance_is_updated_by_compiled_code(monkeypatch):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")
    updated = calls(monkeypatch, expressions.Evaluation, "update")
    start = "k←⎕NEW ⎕FIX':Class K' ':Field Public N←0' ':Field Public V←0 0' ':EndClass'"
    assert loop(start, "k.N+←i ⋄ k.V[2|i]+←1", "k.N,k.V") == "1999000 1000 1000"
    assert len(updated) < 1000


def test_indexing_leaves_a_long_list_as_it_is():
    vector = values_listed.ints([*range(0, 2000, 2)])
    ws = Workspace(accelerate="off")
    session_of(ws).root.names["v"] = vector
    assert ws.run("v[7],v[3 999 1]") == "14 6 1998 2\n"
    assert type(vector) is values_listed.Ints
