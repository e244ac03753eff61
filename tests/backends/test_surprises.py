"""Compiled code gives the right answer when it meets what it was not written for."""

import pytest

from miniapl import Workspace
from miniapl.backends.python import attempts, items, units
from miniapl.python.workspace import session_of


def compiled(source):
    ws = Workspace(accelerate="on")
    ws.run(source)
    assert units_of(ws)
    return ws


def units_of(ws):
    return [unit for each in session_of(ws).profiles.values() for unit in each.units.values()]


@pytest.fixture(autouse=True)
def _no_native_code(monkeypatch):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")


def hot(statement):
    return f"\n∇warm;i\n:For i :In ⍳400\n{statement}\n:EndFor\n∇\nwarm"


def test_a_local_in_a_strand_of_names_becomes_a_function():
    loop = ":For i :In ⍳400\n:If i=300 ⋄ Turn ⋄ :EndIf\nr u←1 2\n:EndFor"
    assert compiled(f"∇Turn\nu←+\n∇\n∇r←F;i;u\n{loop}\n∇\nx←F").run("x") == "101 201\n"


@pytest.mark.parametrize("length", [3, 99])
def test_code_that_indexes_nested_vectors_meets_complex_numbers(length):
    ws = compiled("f←{⍵[⍺]}" + hot(f"r←0 1 2 1 0 f {length}⍴'ab' 'c' 1"))
    assert ws.run(f"0 1 2 1 0 f {length}⍴1J2 3 4") == "1J2 3 4 3 1J2\n"


@pytest.mark.parametrize(
    ("body", "given", "expected"),
    [
        ("1⌷⍵", "4 5 6", "5"),
        ("1⌷⍵", "2 1 2⍴⍳4", "2 3"),
        ("x←⍵ ⋄ (1⌷x)←9 ⋄ x", "4 5 6", "4 9 6"),
        ("x←⍵ ⋄ (1⌷x)←9 ⋄ x", "2 1 2⍴⍳4", "0 1 9 9"),
    ],
)
def test_code_for_a_row_meets_another_rank(body, given, expected):
    ws = compiled(f"f←{{{body}}}" + hot("r←f 2 6⍴i"))
    assert ws.run(f",f {given}") == expected + "\n"


def test_a_strand_of_scalars_is_simple_where_it_once_had_vectors():
    ws = compiled("f←{x←⍵ ⋄ n←x+1 ⋄ ⍺:x y ⋄ n} ⋄ y←⊂1 2 ⋄ r←1 f 1 2" + hot("r←0 f 3"))
    assert ws.run("y←2 ⋄ ⎕DR 1 f 3") == "83\n"


def test_text_is_executed_with_the_representation_of_its_namespace():
    ws = compiled("n←⎕NS⍬ ⋄ n.⎕FR←1287 ⋄ f←{n⍎⍵}" + hot("r←f'0.1'"))
    assert ws.run("⎕DR r") == "1287\n"


COUNTING = """
:Class Counting
:Property Default items
:Access Public
∇r←get
#.count+←1 ⋄ #.v←#.v+1 ⋄ r←⍳3
∇
∇set new
∇
:EndProperty
:EndClass
c←⎕NEW Counting ⋄ count←total←0 ⋄ v←9⍴0 ⋄ n←(c:c)
"""


@pytest.mark.parametrize("use", ["r←c[1]", "r←1⌷c", "r←⌷c", "r←⌷¨c c", "r←n.(c[1])", "c[1 2]←7"])
def test_a_loop_sees_what_a_default_property_changes(use):
    source = COUNTING + hot(f"total-←count+v[1] ⋄ {use} ⋄ total+←count+v[1]")
    assert compiled(source).run("(count≥400),total=2×count") == "1 1\n"


def counted(monkeypatch, owner, name):
    made, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: made.append(0) or function(*given))
    return made


def test_an_error_guard_is_compiled_though_a_tradfn_uses_the_name_of_a_later_local(monkeypatch):
    left = counted(monkeypatch, units.Unit, "_hand_over")
    start = "x←7 ⋄ r←0 ⋄ f←{0::x ⋄ x←⍵ ⋄ 2|x:1 ⋄ ⎕SIGNAL 11}\n∇other\nx\n∇"
    assert compiled(start + hot("r+←f i") + "\nwarm" * 4).run("r") == f"{1000 * 7 + 1000}\n"
    assert len(left) < 200


@pytest.mark.parametrize(
    ("phrase", "given", "expected"),
    [
        ("⊃¨⍵", "(3 'ab')(,0.5)7 ⍬", "3 0.5 7 0"),
        ("⊃¨⍵", "'ab' '' 'c'(2 2⍴'de')", "'a cd'"),
        ("⊃¨⍵", "((1 2)3)(0⍴⊂'ab')", "(1 2)'  '"),
        ("≡⍵,⊂⊂⍵", "'ab' 'cd'", "¯4"),
        ("≡(⊂⍵),⍵", "1 'a'", "¯2"),
    ],
)
def test_an_attempt_on_nested_vectors(phrase, given, expected):
    ws = compiled(f"f←{{{phrase}}} ⋄ x←{given}" + hot("r←f x"))
    assert ws.run(f"r≡{expected}") == "1\n"
    used = [each.globals.values() for each in units_of(ws)]
    assert any(it is attempts._firsts or it is attempts.joined for each in used for it in each)


def test_a_list_of_whole_cases_needs_no_match(monkeypatch):
    matches = counted(monkeypatch, items, "match")
    ws = compiled("r←0" + hot(":Select 10|i\n:CaseList 4 6 9\nr+←1\n:EndSelect"))
    assert (ws.run("r"), matches) == ("120\n", [])


def test_a_vector_that_was_short_when_compiled_grows_in_place():
    ws = compiled("x←⍬" + hot("x←x,i"))
    assert type(session_of(ws).root.names["x"]).__name__ == "Ints"
    assert ws.run("x≡⍳400") == "1\n"
