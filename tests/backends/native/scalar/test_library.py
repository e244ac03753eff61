"""Each routine gives what its primitive does, and leaves its arguments alone.

To look further, run this file with a number of cases for each phrase and a seed.
"""

import random
import sys

import pytest
from native_code import needs_native, use_eagerly
from phrases import exactly

from miniapl import APLError, Workspace
from miniapl.python.workspace import session_of
from miniapl.values.arrays import item

pytestmark = needs_native

VALUES = """0; 1; 2; 3; ¯1; ¯2; 5; 1=1; 1=0; 0.5; 2.5×2; ¯1.25; 1E¯304; 1E300; 9E15; 3E9; 1+1E¯15
    'a'; ' '; '7'; ⍬; ''; ,1; ,2; ,'a'; 1 2; 2 1; 0 1; 1 1; 2 ¯1; 2 2; 1 0 1; 1 1 2; 3 1 2; ⍳4
    4⍴1 0; 1 1 0 1; 1 2 2 0; 0 0 1=0
    1 0=1; 1 0 1=0; 0.5 1 2; 0.1 0.2 0.3; 1.5 2; 3 1 4 1 5; 9E15 9E15 1; 'ab'; 'abc'; 'Ab a'; '12'
    'é⍴b'; 'a' 1; 1 'a' 2.5; ⊂1 2; ⊂,1; ⊂'ab'; (1 2)(2 1); (1 2)3; 1(2 3)4; 'ab' 'c' ''; 'ab' 'abc'
    ⍬ ⍬; 1(2(3 4)); 0⍴⊂1 2; 0⍴⊂''; ,⊂1 2; 2 2⍴1 2 3 4; 2 3⍴⍳6; 3 2⍴0.5×⍳6; 2 2⍴1 0=1; 2 3⍴'abcdef'
    1 1⍴2; 1 2⍴1; 0 2⍴0; 2 0⍴''; 2 2⍴(1 2)3 'a' ⍬; ⍉3 2⍴⍳6; ⌽⍳70; 70⍴'abc'; 2 2 2⍴⍳8; 1 2J1
    (1 2J1)3; 1 (2 2 2⍴1); ,¨1 2 3; 0⍴0.5; ⎕NULL; 1 ⎕NULL; ⎕NULL'ab'; 0⍴⎕NULL; 0 2⍴⊂⎕NULL 1"""
MONADS = """- × ÷ ⌊ ⌈ | ~ ≢ ⍴ , ⍪ ⍳ ⊂ ⊆ ⊃ ⌽ ⊖ ⍉ ↑ ↓ ∊ ∪ ⍸ ⍋ ⍒ ⍕ ⎕UCS ⎕C ⊃⌽ +/ -/ ×/ ⌈/ ⌊⌿ +⌿ ∧/ ∨/
    ≠/ ,/ ⊢/ ⊣⌿ +\\ ⌈\\ ×\\ ∧\\ ≠\\ 2-/ 2,/ ≢¨ ⌽¨ {⍵,1}¨ {⍺,⍵}/ {⍺-⍵}⌿ {⍺-⍵}\\ (+/⍤1) ({⌽⍵}⍤1) ⊢¨
    ≡ +⍀ {⍺-⍵}⍀ 3+/ 3{⍺,⍵}/ ({⊂⍺⍵}⌺3) ({⍺,⍵}⌺1)
    ≠ ({⍵,1}⍤0) ({⊂⍵}⍤2) {⍺(≢⍵)}⌸ {⊂⍵}⌸ (-@(≠∘1)) (0@{⍵=⌽⍵})"""
DYADS = """+ - × ÷ ⌊ ⌈ | * = ≠ < ≥ ∧ ∨ ⍲ ⍴ , ⍪ ⊃ ⌷ ↑ ↓ ⌽ ⊖ / ⌿ ⍳ ∊ ~ ∩ ∪ ≡ ≢ ⊆ ⊂ ⊥ ⊤ ⍷ ⎕C ,¨ +¨
    {⍺⍵}¨ ∘.+ ∘., ∘.{⍺⍵} +.× ∧.= ⌈.{⍺+⍵} (,⍤1) (⌊÷) \\ ⍸ ({⍺,⍵}⍤0) {⍺,⊃⍵}⌸"""
PHRASES = [f"{each} ⍵" for each in MONADS.split()] + [f"⍺ {each} ⍵" for each in DYADS.split()]
PHRASES += """⍵[⍺]; ⍵[⍺;]; ⍵[;⍺]; ⍵[⍺;⍺]; ⍵[1;⍺]; ⌊⍺÷⍵; x←⍵ ⋄ x[1],←⊂⍺ ⋄ x
    x←⍵ ⋄ (⍺↑x)←7 ⋄ x; x←⍵ ⋄ (1↓x)←⍺ ⋄ x; x←⍵ ⋄ (⍺/x)+←1 ⋄ x; x←⍵ ⋄ (⍺/x)←⍺/⌽x ⋄ x
    x←⍵ ⍵ ⋄ (1⊃x)[1]←⍺ ⋄ x; x←⍵ ⍵ ⋄ (1⊃x)[⍺]+←2 ⋄ x; x←⍵ ⍵ ⋄ (1 1⊃x)←⍺ ⋄ x; x←⍵ ⍵ ⋄ (⍺⊃x)×←2 ⋄ x
    ({⊂⍺⍵}⌺1 1)⍵; ({⊂⍺⍵}⌺3 3)3 4⍴⍵; 1 ¯1⌽⍵; 4 1⊖⍵; ⍟⊃⍵; (⊃⍺)!⊃⍵
    ⍺+⍵×2; ⍵[⊂⍺]; (⊂⍺)⊃⍵
    ⍺({⍺,⍵}⍤0 1)⍵; x←⍵ ⋄ x[⊂⍺]←5 ⋄ x; (5@(⊂⍺))⍵; (⍺@1)⍵; (7@⍺)⍵; (⍺@⍺)⍵; (-@⍺)⍵; x y←⍵ ⋄ y x
    x←⍵ ⋄ x[1]←⍺ ⋄ x; x←⍵ ⋄ x[⍺]←0.5 ⋄ x; x←⍵ ⋄ x[⍺]←⍺ ⋄ x; x←⍵ ⋄ x[⍺]←'z' ⋄ x; x←⍵ ⋄ x[1;]←⍺ ⋄ x
    x←⍵ ⋄ x[⍺;1]←⊂⍺ ⋄ x; x←⍵ ⋄ x[⍺]+←⍺ ⋄ x; x←⍵ ⋄ x[1;1]×←⍺ ⋄ x; x←⍵ ⋄ x[1]-←⍺ ⋄ x
    (⊃⍺)|2×0.5×⍵; (0.5×⍺)∧⍵; (2×0.5×⍺)*⍵; ~0.5×⍵; (⊃⍺)⊃⍵; ⍺ ⍵ 1; ⍺ ⍵ ⍺ ⍵ 2; x←⍵ ⋄ x[1]=←⍺ ⋄ x
    x←⌽⍵ ⋄ x,←⍺ ⋄ x,←x ⋄ x; x←⌽⍵ ⋄ x↓⍨←⍺ ⋄ x; x←⌽⍵ ⋄ y←x ⋄ x,⍨←⍺ ⋄ x y; x←⌽⍵ ⋄ (1⊃x)←⍺ ⋄ x
    x←⌽⍵ ⋄ y←x ⋄ (1⊃x),←⍺ ⋄ x y; x←⌽⍵ ⋄ (1⊃x)+←⍺ ⋄ x; x←⌽⍵ ⋄ x[1]←⊂x ⋄ x; (⌽⍵),⍺; ⍺↑⌽⍵""".replace(
    "\n   ", ";"
).split("; ")


def outcome(workspace, source, **places):
    names = session_of(workspace).root.names
    names.update({name: item(names["values"], at) for name, at in places.items()})
    try:
        workspace.run(source)
    except APLError as error:
        return error.name
    return exactly(names["r"])


def compare(phrase, cases, seed, counts):
    """Gives how many of the cases were done wholly in native code."""
    chance, done = random.Random(f"{phrase}{seed}"), 0
    values = VALUES.replace("\n   ", ";").split("; ")
    both = [Workspace(seed % 2, accelerate=mode, max_bytes=1 << 20) for mode in ("off", "force")]
    for workspace in both:
        workspace.run(f"f←{{{phrase}}} ⋄ values←{''.join(f'({each})' for each in values)}")
    for _ in range(cases):
        a, w = [chance.randrange(len(values)) for _ in "aw"]
        before = counts.copy()
        expected, found = [outcome(workspace, "r←a f w", a=a, w=w) for workspace in both]
        assert found == expected, f"({values[a]}){{{phrase}}}{values[w]}: {found} {expected}"
        done += counts["ended"] > before["ended"] and counts["asked"] == before["asked"]
    assert outcome(both[0], "r←values") == outcome(both[1], "r←values"), phrase
    return done


@pytest.mark.parametrize("phrase", PHRASES)
def test_a_routine_agrees_with_its_primitive(phrase, monkeypatch):
    counts = use_eagerly(monkeypatch)
    assert any(compare(phrase, 25, seed, counts) for seed in range(len(phrase), 99))


if __name__ == "__main__":
    counted = use_eagerly(pytest.MonkeyPatch())
    for each in sys.argv[3:] or PHRASES:
        try:
            print(each, compare(each, int(sys.argv[1]), int(sys.argv[2]), counted), end="; ")
        except AssertionError as difference:
            print(f"\nDIFFERENT: {difference}")
