"""Every idiom is recognised, and gives what the plain phrase gives, errors included."""

import itertools

import pytest

import miniapl
from miniapl.compiler.passes import idioms

VALUES = [
    "60⍴3 1 2 1",
    "60⍴130 ¯7 2 0 1 1",
    "60⍴2.5 0 ¯1",
    "60⍴'b⍳a'",
    "0=3|⍳60",
    "60⍴0 1 1",
    "60⍴1J1 2",
    "60⍴'ab' 1",
    "(600⍴1 1 0)⊆600⍴⎕A",
    "60 3⍴'a b  c '",
    "6 10⍴1 2",
    "1(2(3 4))",
]
PHRASES = [
    "x[⍋x]",
    "x[⍒x]",
    "{⍵[⍋⍵]}x",
    "(⊂⍋x)⌷x",
    "(⊂⍒x)⌷x",
    "x⌷⍨⊂⍋x",
    "⊃⍋x",
    "0=≡x",
    "1≠≡x",
    "(1<|≡x),2<|≡x",
    "(2>|≡x),3>|≡x",
    "⊃⍒x",
    "3↑⍋x",
    "3↑⍒x",
    "⍋⍋x",
    "⍋⍒x",
    "x/⍳60",
    "x/⍳≢x",
    "x/⍳⍴x",
    "x/⍳⍴y",
    "x⊃¨⊂y",
    "1 2⊃¨⊂x",
    "⊃⌽x",
    "⊃⌽,x",
    "~∘' '¨↓x",
    "(↓x)~¨' '",
]


def outcome(workspace, source):
    try:
        return workspace.run(f"r←{source} ⋄ (⍴r),≡r ⋄ r")
    except miniapl.APLError as error:
        return error.name


@pytest.mark.parametrize("phrase", PHRASES)
def test_an_idiom_agrees_with_the_plain_phrase(phrase, monkeypatch):
    answered = []

    def watched(attempt):
        def watch(*inputs):
            found = attempt(*inputs)
            answered.append(found is not None)
            return found

        return watch

    monkeypatch.setattr(idioms, "_IDIOMS", {k: watched(f) for k, f in idioms._IDIOMS.items()})
    fast, plain = [miniapl.Workspace(accelerate=mode) for mode in ("on", "off")]
    for origin, value in itertools.product([0, 1], VALUES):
        for workspace in fast, plain:
            workspace.run(f"⎕IO←{origin} ⋄ x←{value} ⋄ y←60⍴'one' 2 'c'")
        assert outcome(fast, phrase) == outcome(plain, phrase), value
    assert any(answered)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x←⌽⍳60 ⋄ x[⍋x]←⍳60 ⋄ 2↑x", "59 58"),
        ("x←⌽⍳60 ⋄ y←⍳60 ⋄ 2↑x[⍋y]", "59 58"),
        ("x←⌽⍳60 ⋄ ⎕ML←2 ⋄ ⍴⊃⍋x", "60"),
        ("x←⌽⍳60 ⋄ ⍴(⊂⍋x)⌷⍪x", "60 1"),
    ],
)
def test_a_phrase_that_only_looks_like_an_idiom(source, expected):
    assert miniapl.Workspace(accelerate="on").run(source).strip() == expected
