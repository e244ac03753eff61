"""Code that was compiled for one sort of argument gives the evaluator's result for every other.

To look further, run this file with a number of seconds, a first seed, and perhaps `native`.
"""

import random
import re
import sys
import time

import pytest
from native_code import needs_native, use_eagerly
from phrases import EVERY_FORM, SETUP, exactly
from spies import calls

from miniapl import Workspace
from miniapl.backends import profiles
from miniapl.backends.python import attempts, listwise, units, vectors
from miniapl.python.workspace import session_of

USUAL = {
    "S": ["2", "3", "1.5", "1=1", "¯1", "4E9"],
    "B": ["1=1", "0", "1"],
    "K": ["2", "1", "3"],
    "I": ["1", "1=1"],
    "V": ["1 2", "2 1 4", "1 0=1", "0.5 2", "1+3|⍳7", "1+3|⍳30", "1+3|⍳70", "1 0 1=1", ",1"],
    "M": ["3 3⍴⍳4", "3 3⍴0.5 1", "3 3⍴1 0=1", "3 6⍴⍳4", "4 20⍴⍳7", "3 3⍴'ab'", "2 2⍴'ab' 1"],
    "T": ["'ab'", "'abbab'", "70⍴'abb'"],
    "N": ["(1 2)3", "'ab' 1 2", "(1 2)(3 4)"],
    "L": ["(1 2)(3 4 5)", "'ab' 'bab' 'ba'", "70⍴'ab' 'bab' 'ba'"],
    "R": ["(x:1 ⋄ v:1 2 3)", "(x:0.5 ⋄ v:'abc')", "(x:1 ⋄ v:1 2)(x:2 ⋄ v:3 4)", "⎕NEW Kit"],
}
OTHERS = """0;1;2;¯1;¯2;5;70;1=1;1=0;0.5;1+1E¯15;2-1E¯15;0.5×4;1E15;1+1E15;9E15;1E300;0J1;'a';' '
    ⎕NULL;⊂1 2;⊂'ab';⍬;'';0⍴⊂'ab';,1;,'a';,⊂1 2;1 2;2 1;1 0;0 1=1;1 ¯1;1 2+1E¯15;0.5 2;1E15 1
    9E15 9E15;1E308 1E308;1 0J1;'ab';'a' 1;1 2 3;2 1 4+1E¯15;1 0 1;'bab';(1 2)3;1(2 3);'ab' 'ba'
    ⍬ ⍬;1 ⎕NULL;1+3|⍳7;0.5×⍳7;1+3|⍳30;1+3|⍳70;70⍴'ab';1 1⍴1;1 2⍴1 2;2 1⍴'ab';3 3⍴⍳4;3 3⍴0.5
    3 3⍴'ab';3 3⍴(1 2)3;0 3⍴0;2 2 2⍴⍳8;();(x:'a' ⋄ v:5);,(x:1 ⋄ v:2 3);⎕NEW Kit"""
SETTINGS = ["⎕IO←~⎕IO", "⎕CT←0", "⎕CT←2E¯10", "⎕ML←0", "⎕ML←3", "⎕DIV←1", "⎕PP←1", "⎕FR←1287"]
# What stands for an argument of a phrase that has a method of its own.
SHAPES = "S;S;S;K;I;V;V;V;T;T;M;N;L;S S;I I;K K K;⊂V;⊂T;⊂I I;⍳K;⊃T;1;2;1 4;'a';'ab';⍬"
UPDATES = """V[I]←S; V[I]+←S; V[I I]←S S; V[V]←S; V,←S; V,←V; T,←T; T,←⊃T; V↓⍨←K; V↓⍨←¯1; T↓⍨←1
    M[I;I]←S; M[⊂V]←S; M[I;]←V; (I⊃L)←V; (I I⊃L)←S; (I⊃L),←S; L,←⊂V; L[I I]←V V; (I⌷V)←S
    M[I;I]+←S; (V⊃L)←S; (V⌷M)←S; (I⌷M)←V; S+←S; V+←S; V,←⊂T; T[I]←⊃T; N[I]←S; (K↑V)←S"""
# Each of these sets r, which starts as 0.
STATEMENTS = """:If B ⋄ r←1 ⋄ :EndIf; :If S≡S ⋄ :OrIf B ⋄ r←1 ⋄ :EndIf; →B/0 ⋄ r←1; →B↑0 ⋄ r←1
    :Select K ⋄ :Case 1 ⋄ r←1 ⋄ :CaseList 2 3 ⋄ r←2 ⋄ :Case S ⋄ r←3 ⋄ :EndSelect; →(V=1)/0 ⋄ r←1
    :Select T ⋄ :Case 'ab' ⋄ r←1 ⋄ :CaseList L ⋄ r←2 ⋄ :EndSelect; s u←V ⋄ r←u s; s u+←V ⋄ r←s u
    :For s :In V ⋄ r,←s ⋄ :EndFor; :For s :In ⍳9⌊K ⋄ r+←s ⋄ :EndFor; :For s u :In L ⋄ r←u ⋄ :EndFor
    :For s u :InEach V V ⋄ r,←s u ⋄ :EndFor; u←V ⋄ :For s :In 1 1 ⋄ u[s]+←S ⋄ r,←u[s] ⋄ :EndFor
    u←M ⋄ :For s :In 1 1 ⋄ u[s;s]←S ⋄ r,←u[I;s] ⋄ :EndFor; r← R .x; r← R .(x v); r← R .(x+⊃v)
    r← R .v[I]; r← R ⍎'x'; r← R .⎕NC T; r←⍎⍕V; r←⍎¨⍕¨V; u←⎕NS R ⋄ u.x+←S ⋄ u.v,←S ⋄ r←u.(x v)
    u←⎕NEW Kit ⋄ u.x+←S ⋄ u.v[I]+←S ⋄ r←u.(x v)"""
DERIVED = """F/; F/; F⌿; F\\; F¨; F¨; F⍨; F∘F; F⍤F; F⍥F; F⍛F; F F; F F F; 2 F F; 2∘F; F∘1 2
    ∘.F; F.F; F⍣2; F⍣¯1; F⍤1; F⌸; F@1; F/[⎕IO]; F twice; 1⍨"""
METHODS = sorted({*vectors.CASES, *listwise.CASES, *attempts.ATTEMPTS, *attempts.PHRASES})
METHODS += [f"x{glyph}y" for glyph in "+-×÷|⌈=<∧"] + ["+/y", "∧/y", "⌈\\y", "x+.×y", "x[y]"]
BOUNDED = [form for _, form in EVERY_FORM if not re.search("⍣[K{≡]|steps|fib|count", form)]
_KIND = re.compile(r"(?<![A-Z⎕])[SBKIVMTNLR](?![A-Za-z])")


def listed(forms):
    return re.split(r";\s|\n\s*" if "; " in forms else r";|\n\s*", forms)


def some_function(chance, depth):
    if not depth:
        return chance.choice([*"+-×÷⌈⌊|=<∧,⊢⊣⊃⊂≢⌽⍳∊↑≡", "(/)", "{⍺←1 ⋄ ⍺+⍵}", "helper"])
    form = chance.choice(listed(DERIVED))
    return re.sub("F", lambda _: f" {some_function(chance, chance.randrange(depth))} ", f"({form})")


def some_phrase(chance):
    def argument(_):
        nests = chance.random() < 0.15
        return f"({some_phrase(chance) if nests else chance.choice(listed(SHAPES))})"

    if chance.random() < 0.25:
        return chance.choice(BOUNDED)
    derived = chance.choice(["", "x"]) + some_function(chance, chance.choice([1, 2, 2])) + "y"
    return re.sub("[xy]", argument, chance.choice([chance.choice(METHODS), derived]))


def program(seed):
    """A function of bare names, and a loop that warms it up and then varies one at a time."""
    chance, usual, rarer = random.Random(seed), [], []

    def named(kind):
        usual.append(f"({chance.choice(USUAL[kind[0]])})")
        rarer.append(f"({chance.choice(chance.choice([USUAL[kind[0]], listed(OTHERS)]))})")
        return f" n{len(usual) - 1} "

    update, statement = [chance.choice(listed(each)) for each in (UPDATES, STATEMENTS)]
    forms = (
        f"r←{some_phrase(chance)}",
        f"{chance.choice(['', 'n0←⌽⌽n0 ⋄ '])}{update} ⋄ r←n0",
        statement,
    )
    body = _KIND.sub(named, form := chance.choices(forms, [6, 1, 1])[0])
    names = " ".join([f"n{n}" for n in range(len(usual))] + ["s", "u"])
    define = f"f←{{{names}←⍵ ⋄ {body} ⋄ r}}"
    if form == statement or chance.random() < 0.3:
        define = f"∇r←f y;{names.replace(' ', ';')}\n{names}←y ⋄ r←0\n{body}\n∇"
    rarer = [other if chance.random() < 0.2 else each for each, other in zip(usual, rarer)]
    picked = " ".join(map(str, chance.sample(range(len(listed(OTHERS))), 16)))
    return f"""⎕IO←{seed % 2} ⋄ ⎕CT←1E¯14 ⋄ ⎕ML←1 ⋄ ⎕DIV←0 ⋄ ⎕PP←10 ⋄ ⎕FR←645 ⋄ ⎕EX'f'
{define}
usual←{"".join(usual)} 2 3 ⋄ r←try¨8⍴usual({"".join(rarer)} 2 3)
:If {len(usual)}∊1 2 3 4 5 ⋄ :AndIf failed≢⊃⊃r
    r,←try¨,(¯2↓⍳≢usual)∘.{{(⊂⍵)@⍺⊢usual}}others[⎕IO+{picked}]
    {chance.choice(SETTINGS)} ⋄ r,←⊂try usual
:EndIf"""


def workspace(mode):
    made = Workspace(accelerate=mode, max_bytes=1 << 20)
    others = "".join([f"({each})" for each in listed(OTHERS)])
    made.run(":Class Kit\n:Field Public x←1\n:Field Public v←1 2 3\n:EndClass")
    made.run(f"{SETUP}failed←'failed' ⋄ try←{{0::failed ⎕EN ⋄ ,⊂f ⍵}} ⋄ others←{others}")
    return made


def compare(seeds, mode):
    pair = workspace("off"), workspace(mode)
    for seed in seeds:
        found = []
        for each in pair:
            each.run(source := program(seed))
            found.append(exactly(session_of(each).root.names.get("r"))[1])
        assert found[0] == found[1], source


def keep_first_code(patch):
    patch.setattr(profiles, "_RUNS_PER_COMPILE", 1)
    patch.setattr(profiles.Profile, "refresh", lambda self: None)


def test_generated_python(monkeypatch):
    keep_first_code(monkeypatch)
    surprises = calls(monkeypatch, units.Unit, "_surprised")
    compare(range(300), "on")
    assert len(surprises) > 1000


@needs_native
def test_native_code(monkeypatch):
    counts = use_eagerly(monkeypatch)
    compare(range(300, 330), "force")
    assert counts["ended"] > 200


@needs_native
def test_native_code_fills_with_an_instance(monkeypatch):
    counts = use_eagerly(monkeypatch)
    ws = workspace("force")
    assert ws.run("f←{2↑⍵} ⋄ _←f 1 2 3 ⋄ (f,⎕NEW Kit).x") == "1 1\n"
    assert counts["ended"]


@pytest.mark.parametrize(
    ("body", "usual", "other", "expected"),
    [
        ("⍵∊1 4", "3", "1 2 4", "1 0 1"),
        ("⍵∊1 4", "3", "4+1E¯15", "1"),
        ("⍴⍵⌷2 20⍴0", "1=1", "1=1", "20"),
        ("+∘÷/⍵", "1 2", "3 4", "3.25"),
        ("⍵[1;]", "2 20⍴0", "5", "4"),
        ("⍵[⍳≢⍵]", "1 2 3", "5", "4"),
    ],
)
def test_a_known_case(monkeypatch, body, usual, other, expected):
    monkeypatch.setenv("MINIAPL_NATIVE", "off")
    source = f"f←{{{body}}} ⋄ _←{{≢f {usual}}}⍣500⊢0 ⋄ {{0::⎕EN ⋄ f ⍵}}{other}"
    assert Workspace(accelerate="on").run(source) == expected + "\n"


if __name__ == "__main__":
    (use_eagerly if sys.argv[3:] else keep_first_code)(pytest.MonkeyPatch())
    end, seed = time.monotonic() + float(sys.argv[1]), int(sys.argv[2])
    while time.monotonic() < end:
        compare(range(seed, seed := seed + 50), "force" if sys.argv[3:] else "on")
    print(f"No difference up to seed {seed}")
