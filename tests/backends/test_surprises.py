"""Compiled code gives the right answer when it meets what it was not written for."""

import pytest

from miniapl import Workspace
from miniapl.python.workspace import session_of


def compiled(source):
    ws = Workspace(accelerate="on")
    ws.run(source)
    assert any(each.units for each in session_of(ws).profiles.values())
    return ws


@pytest.fixture(autouse=True)
def _no_native_code(monkeypatch):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")


def hot(statement):
    return f"\n∇warm;i\n:For i :In ⍳400\n{statement}\n:EndFor\n∇\nwarm"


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
