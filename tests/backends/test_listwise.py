"""Loops over short vectors, written inline, give what the primitives give."""

import random

import pytest
from phrases import exactly

from miniapl import Workspace
from miniapl.backends import profiles
from miniapl.backends.python import lists
from miniapl.python.workspace import session_of

SCALARS = ["0", "1", "2", "¯3", "9", "(1=1)", "0.5", "2E9", "9E15", "'a'", "⊂1 2"]
VECTORS = ["3 0 1 2 1", "1 0 0 1 1", "(0 1 1 0 1=1)", "¯2 5 0 7 7 1", "0.5 2 ¯1.25 0 3", "'banal'"]
VECTORS += ["⍬", "''", ",1", "'ab'", "(5⍴1E15)+⍳5", "5⍴1E200", "5⍴4E15", "20⍴3 1", "70⍴2 0"]
VECTORS += ["'ab' 1 2(3 4)5", "1 'a' 2 'b' 3", "0⍴⊂'ab'", "5 1⍴1"]
DYADS = [*"+-×÷|⌈⌊*=≠<≥∧∨⍲,↑↓⌽/⍴~∊⍳≡", "+.×", "∧.=", "⌈.+", "{⍵[⍺]}", "{⌊⍺÷⍵}"]
MONADS = [*"-|×⌊⌈~÷⌽⍸∪⍋⍒⊃≢", *[f + o for f in "+×⌈⌊∧∨-" for o in "/\\"]]
# The argument as a variable, as the bare list of the last step, and beside a constant.
FORMS = {"x F y": DYADS, "(⌽x)F⌽y": DYADS, "x F 1 0 2 0 1": DYADS, "F y": MONADS, "F⌽y": MONADS}


def results(workspace, source):
    workspace.run(source)
    return exactly(session_of(workspace).root.names["r"])


@pytest.mark.parametrize(("form", "functions"), FORMS.items())
def test_code_for_some_arguments_meets_others(monkeypatch, form, functions):
    monkeypatch.setattr(profiles, "_RUNS_PER_COMPILE", 1)
    chance, written, write = random.Random(form), [], lists.Lists.written
    monkeypatch.setattr(lists.Lists, "written", lambda *given: written.append(0) or write(*given))
    plain, compiled = [Workspace(accelerate=mode, max_bytes=1 << 16) for mode in ("off", "on")]
    for number, function in enumerate(functions * 3):
        phrase = form.replace("F", function)
        phrase = phrase if function[0] != "{" else phrase.replace(function, f" {function} ")
        start = f"⎕IO←{number % 2} ⋄ r←⍬ ⋄ f←{{0::⎕EN ⋄ x y←⍵ ⋄ {number}⊢{phrase}}}"
        lefts = chance.choice([SCALARS[:5], VECTORS[:6]])
        pairs = [(chance.choice(lefts), chance.choice(VECTORS[:6]))] * 6
        pairs += [(chance.choice(SCALARS + VECTORS), chance.choice(VECTORS)) for _ in range(3)]
        pairs += [(pairs[0][0], chance.choice(SCALARS + VECTORS)) for _ in range(5)]
        source = "\n".join([start, *[f"r,←⊂f({x})({y})" for x, y in pairs + pairs[4:]]])
        assert results(compiled, source) == results(plain, source), source
    assert len(written) > len(functions)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("(⍵>1)/⍵", "3 4 5"),
        ("+\\⍵×⍵", "9 10 26 27 52"),
        ("⍵[⍒⍵]~4", "5 3 1 1"),
        ("¯7↑2⌽∪⍵", "0 0 0 4 5 3 1"),
        ("(⍵⍳1 5 9 3 4),⍵+.×⍵", "1 4 5 0 2 52"),
    ],
)
def test_a_hot_phrase_makes_no_ndarray(phrase, expected):
    ws = Workspace()
    ws.run(f"f←{{{phrase}}}\n∇work;i\n:For i :In ⍳500\nr←f 3 1 4 1 5\n:EndFor\n∇\nwork")
    assert type(session_of(ws).root.names["r"]).__name__ == "Ints"
    assert ws.run("r") == expected + "\n"
