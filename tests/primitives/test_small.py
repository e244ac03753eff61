"""The methods for small arrays agree with phrases that work an item at a time."""

import pytest

import miniapl
from miniapl.operators import product, rank
from miniapl.primitives.structure import catenate

DATA = """
v←n⍴¯128 5 0 127 ¯1 5 9 ⋄ u←n⍴300 5 ¯1 7 44 ⋄ f←n⍴0.1 0.3 (0.1+0.2) 2 ¯1E¯20 (2-1E¯15)
b←n⍴1 0 0=1 ⋄ t←n⍴'aaab ⍳' ⋄ m←3 n⍴v,1 ⋄ g←n 2⍴f,7 ⋄ w←n⍴'ab' '' (,'a') '⍳b' 'ab' 'c '
place←{⎕IO++/∧\\~⍺≡¨⊂⍵}
"""
PAIRS = [
    ("m+.×u", "m{⍺+⍵}.{⍺×⍵}u"),
    ("b+.×g", "+⌿g×⍤1 0⊢b"),
    ("m⌊.+g", "m{⍺⌊⍵}.{⍺+⍵}g"),
    ("(m>0)∨.∧g>1", "(m>0){⍺∨⍵}.{⍺∧⍵}g>1"),
    ("g-⍤1⍤1 2⊢3 2⍴v", "g{⍺-⍵}⍤1⍤1 2⊢3 2⍴v"),
    ("m-⍤0⍤1⊢u", "m{⍺-⍵}⍤0⍤1⊢u"),
    ("(0,m⍪f),0.5", "↑{0,⍵,0.5}¨(↓m),⊂f"),
    ("(⌈/v)(⌊/f)(+/u)", "⊃¨({⍺⌈⍵}/v)({⍺⌊⍵}/f)({⍺+⍵}/u)"),
    ("(⌊f),⌈f", "({⌊⍵}¨f),{⌈⍵}¨f"),
    ("(v⍳⌽v),(v⍳u),u⍳v", "(v∘place¨(⌽v),u),u∘place¨v"),
    ("(v∊¯128 9),v∊u", "({∨/⍵=¯128 9}¨v),{∨/⍵=u}¨v"),
    ("(f⍳0.1+0.2),(f⍳2),f⍳3", "f∘place¨0.3 2 3"),
    ("(w⍳⌽w),w⍳'a'", "w∘place¨(⌽w),'a'"),
    ("(≠w),≠v", "((⍳n)=w∘place¨w),(⍳n)=v∘place¨v"),
    ("w~'ab' 'c'", "({~⍵≡'ab'}¨w)/w"),
    ("'aa'⍷t", "(t='a')∧1↓(t='a'),0"),
    ("t{⊂⍺ ⍵}⌸f", "{⍵((t=⍵)/f)}¨∪t"),
    ("↑w", "n 2⍴∊2↑¨w"),
    ("m[⎕IO+2 0;⎕IO+2 2⍴1 0 0]", "(⎕IO+2 0)∘.{m[⍺;⍵]}⎕IO+2 2⍴1 0 0"),
    ("m[⎕IO+(3|v),¨n|u]", "(⎕IO+3|v){m[⍺;⍵]}¨⎕IO+n|u"),
    ("{x←⍵ ⋄ x[⎕IO+1;]×←f ⋄ x}m", "{x←⍵ ⋄ x[⎕IO+1;]{⍺×⍵}←f ⋄ x}m"),
    ("24 60 7⊥m", "24 60 7∘⊥¨↓⍉m"),
    ("24 60 7⊤v", "⍉↑24 60 7∘⊤¨v"),
]


@pytest.mark.parametrize(("quick", "plain"), PAIRS)
def test_a_small_method_agrees_with_the_plain_phrase(quick, plain):
    workspace = miniapl.Workspace(accelerate="off")
    for origin, count in (0, 7), (1, 30), (0, 90), (1, 320):
        workspace.run(f"⎕IO←{origin} ⋄ n←{count}{DATA}")
        assert workspace.run(f"({quick})≡{plain}").strip() == "1", count


@pytest.mark.parametrize(
    ("module", "name", "phrase"),
    [
        (product, "_small_product", "m⌊.+g"),
        (rank, "_broadcast", "g-⍤1⍤1 2⊢g"),
        (catenate, "_small_matrix", "m⍪f"),
    ],
)
def test_the_small_method_is_the_one_that_answers(module, name, phrase, monkeypatch):
    workspace, method, found = miniapl.Workspace(accelerate="on"), getattr(module, name), []
    workspace.run(f"n←20{DATA}")
    monkeypatch.setattr(module, name, lambda *given: found.append(method(*given)) or found[-1])
    workspace.run(phrase)
    assert len(found) == 1 and found[0] is not None
