"""Generated whole programs give the evaluator's values, output and errors in every back end.

To look further, run this file with a number of seconds, a first seed, and perhaps `native`.
"""

import random
import re
import sys
import time
from collections import Counter

import pytest
from native_code import needs_native, use_eagerly
from phrases import SETUP, exactly, phrase
from spies import calls

from miniapl import APLError, Workspace
from miniapl.backends import profiles
from miniapl.backends.batch import drivers
from miniapl.backends.python import attempts, items, listwise, units, vectors
from miniapl.python.workspace import session_of

# The capitals are those of `phrases`. F is an earlier function, and X a scalar that may use one.
CALLS = """F S; S F S; +/F¨3↑V; ns.g S; ns.x; (S ns.g S)+ns.x; ⍎'s+u'; ⍎⍕K; ⍎¨⊂'u'; F{⍺⍺ ⍵}S
    (F⍣2)S; {0::⎕EN ⋄ F ⍵}S; {11::s ⋄ ÷⍵}S; ⊃F/S S; {s←⍵ ⋄ F ⍵}S; +/all.x; ns.(x+⊃v); ≢⎕SI; ⊃⎕LC
    ⎕NC'u'; (u←S)+u; s+(s←S); #.F S; ⊃ns.v; (⍎'-')S; named V; ⊃(⍎'ns').v; K⊃S S S S S
    ns⍎'x+1'; ns.⍎'x'; ns.⎕NC'x'; ns.⎕NC'last'; ⎕NC⊃'su'; ⍎'⍵'; ns.{x+⍵}S; ≢ns.⎕NL 2; ⍎'old←s'
    ⍎'÷u'; 'x'ns.{⍎⍺,'←⍵'}S; ns.÷S; K B⊃l; ns ⎕VGET'x'; ⎕EX⊃'yz'; ns.⎕NC⊂,'⍵'
    +/⍎¨⍕¨3↑V; ⊃⍎¨(⍕K)'u'"""
STATEMENTS = """s←X; u←X; s←S; u←S; v←9↑V; v←5↑V; v←{(9⌊≢⍵)↑⍵}V; m←3 3⍴M; t←T; l←L; s+←X; u×←B
    s u←u s; (s u)←2↑V; v[I]←S; v[I]+←S; v[I I]←S S; m[I;I]←S; m[I;I]-←S; v,←S; v←v,S; v,←2↑V
    v↓⍨←¯1; v←1↓v; v←(S@I)v; v←(S S@I I)v; t,←'b'; t[I]←'a'; l,←⊂V; l[I]←⊂V; (I⊃l)←V; (2↑v)←S
        ⎕←X; ⎕←V; ⎕←N; ⎕←M; ⎕←T; old←v; old←m; old←l; ⎕←old; ns.x←X; ns.x+←S; ns.v←v; ns.v[I]←S
    ns.v,←S; v←ns.v; ns.v←ns.v,S; all.x←S; ns.(x+←1); ns←⊃⌽all; all←⌽all; ⍎'s←u+1'; ⍎'v[⎕IO]←s'
    total+←S; list[I]←⌊S; long[I]←S; long,←S; long←¯1↓long; old←long; u←long⍳S; u←words⍳⊂T
    words,←⊂T; named←⌈/; named←+/÷≢; u←+/long×s+long; u←⊃long[⍋long]; v←v+v; v←⌽v; u←⊃m[I;]
    u←+/s u×u s; ⎕←'b'(≠⊆⊢)t; ⎕←(t≠'a')⊆t; u←∧/t∊'ab'; u←⊃⌽v; ⎕←v[K+⍳K]; ⎕←⍳K; ⎕←list[I I]
    old←#.v; old←#.m; u←v[I]+m[I;I]; old←v←(S@I)v; old←#.(v); old←#⍎'v'; #.v[I]←S
    all.x+←S; all.x×←S S; (B⊃l)[I]←S; (B I⊃l)←S; t,←T; v↓⍨←1; ⎕←l,¨S; ⎕←l≡¨⊂V; ⎕←,/l; ⎕←K↑¨l
    ⎕←table[I;]; u←⌊s÷u; s u←F¨S S; ⎕←F¨v; t↓⍨←¯1; t←1↓t; s u+←S K; ⎕←ns.(x v); s←v≡S
    v←S S; v←v+S S; old←v+v; u←m[⊂v]; u←F(S@I)v"""
# Each of these is run too, so that no method for short vectors is left to chance.
SHORT = """s⊣u; ∪v; v~2; ⍕K; ⎕UCS⊃t; ⍴v; K⍴'a'; (t≠'a')⊆⌽t; ∊l; ∊v v; v⍳K; K∊v; t∊'a'; K∊1 2; K⌽v
    K⌽s u; ⌽s u; K↑v; K↓v; v≡⌽v; (v>1)/v; v[I I,⍳B]; K+⍳K; l⍳⊂v; ,s; +/v; v×v; ∧/t∊'ab'; ⌽v
    'b'(≠⊆⊢)t; (t≠'a')⊆t; ⍳4+3×K; v,t; long[⍋long]; {(s u@1 1)⍵}v; -v; 1⎕C ⎕C t; 'ab'⍷t
    2 3⊤K; ⍸v>1; ~K<⍳6; +\\K×⍳6; ∨\\(K<⍳6)∧5>⍳6; K⌈2×⍳6; 3|2×⍳6; 2⊥K+2×⍳6; s⊢u; ≢¨l
    ↓m; v[I]; ⊃⌽v; ⊂v; ≢v; ⊢v; ⊃v; 1⊃v; s,u; ⍋v; ⍒v; ⊃1↓v; ≢1↓v; ≢¨v t; ⊃¨v t; K↑l
    K↓(2|⍵)⊃v 5; K↑(2|⍵)⊃v 5
    {v[0 1 2]←⍵}K; {v[0 1]←⍵ 1}K; l,¨1; ,/l; ⍴m; {(0 1⊃l)←⍵}K; {all.x+←⍵}K; ⍎'s+1'; {t,←'a'}K
    K≢1; ∨/3↑2|v; ⍎¨⍕¨v; K 1≡2↑v"""
UPDATES = """put_item put_pair put_items put_within replace_at append_item append_to append_text
    drop_from modify_members executed each_numerals"""
PLAIN = {"K": "3|⍵", "I": "2|⍵", "B": "⍵>3"}
SELDOM = """⎕IO←B; ⎕CT←0; ⎕ML←K; ⎕DIV←1; ⎕SIGNAL B/500; ⎕EX'old'; named←5; s←1 2; v←S; v←t 1; u←'a'
    s←1E15×S; s←S÷3; ⎕←⎕SI; ⎕←⎕EN; ⎕←⎕DMX.EM; v[S]←S; l←t l; ns.g←{⍵-x}; v←70⍴v; m←9 9⍴m"""
# A letter in angle brackets is a block, and # a number that is not used elsewhere.
STRUCTURES = """:If B|<>|:EndIf; :If B|:AndIf B|<>|:ElseIf B|<>|:Else|<>|:EndIf; →B/0
    :For u :In ⍳K|<>|:EndFor; :For s :In 4↑V|<>|:If B|:Leave|:EndIf|<>|:EndFor
    :For s u :InEach (3↑V)(3↑V)|<>|:EndFor; :For s u :In (S S)(S S)|<>|:EndFor
    i#←0|:While 3>i#←i#+1|<>|:If B|:Continue|:EndIf|<>|:EndWhile
    i#←3|:Repeat|<>|i#-←1|:Until i#≤0; i#←0|top#:→(2<i#←i#+1)/out#|<>|→top#|out#:
    :Trap 0|<>|:EndTrap; :Trap 0|<>|:Else|u←⎕EN|<>|:EndTrap; :Trap 3 11|<>|:Case 3|<>|:EndTrap
    :Select K|:Case 0|<>|:CaseList 1 2|<>|:Else|<>|:EndSelect; →(B,B)/a#,b#|<>|a#:|<>|b#:
    :Select T|:Case 'ab'|<>|:CaseList 'bab' 'a' 1|<>|:EndSelect
    :Select ⊃T|:Case 'a'|<>|:EndSelect; :With ns|x+←1|:EndWith"""
LOCALS = {"s": "s←ARG", "u": "u←2", "v": "v←ARG 1 2 3", "m": "m←3 3⍴ARG 1", "t": "t←'abba'"}
GLOBALS = """s←1 ⋄ u←2 ⋄ v←3 1 2 0 ⋄ m←3 3⍴⍳4 ⋄ t←'bab' ⋄ l←(1 2)(3 4 5)⍬ ⋄ old←0 ⋄ named←+/
all←(x:1 ⋄ v:1 2 3)(x:2 ⋄ v:4 5 6) ⋄ ns←⊃all ⋄ all.⍎⊂'g←{⍺←1 ⋄ x+←1 ⋄ ⍵+⍺×x}' ⋄ f0←{⍺←2 ⋄ ⍺+⍵}"""
WATCHED = ("s", "u", "v", "m", "t", "l", "old", "total", "list", "long", "words")
ARGUMENTS = ["0", "1", "2", "3", "4", "5", "1", "2", "3", "¯1", "0.5", "2E9"]


class Author:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.functions = 1
        self.labels = 0

    def pick(self, forms):
        return self.chance.choice(re.split(r";\s|\n\s*", forms))

    def filled(self, form):
        form = re.sub(r":(?=[A-Z])\w+", lambda word: word[0].upper(), form)
        form = re.sub(r"(?<![A-Z⎕])X(?![A-Z])", lambda _: f"({self.pick(CALLS)})", form)
        earlier = f" f{self.chance.randrange(self.functions)} "
        form = re.sub(r"(?<![A-Z⎕])F(?![A-Z])", earlier, form).replace("#. ", "#.")
        return phrase(self.chance, "S", self.chance.choice([1, 1, 2, 2, 3]), form)[1:-1]

    def statement(self):
        return self.filled(self.pick(SELDOM if self.chance.random() < 0.04 else STATEMENTS))

    def block(self, depth):
        lines = []
        for _ in range(self.chance.randint(1, 3)):
            if depth and self.chance.random() < 0.5:
                self.labels += 1
                for part in self.pick(STRUCTURES).replace("#", str(self.labels)).split("|"):
                    lines += self.block(depth - 1) if part == "<>" else [self.filled(part)]
            else:
                lines.append(self.statement())
        return lines

    def tradfn(self, name):
        own = [each for each in LOCALS if self.chance.random() < 0.6]
        lines = [LOCALS[each].replace("ARG", "y") for each in own]
        if self.chance.random() < 0.1:
            own += ["⎕TRAP"]
            lines += [f"⎕TRAP←0 '{self.chance.choice('CE')}' '→last'"]
        own += ["⎕IO"] * (self.chance.random() < 0.2)
        lines += [*self.block(2), *self.block(2), self.filled("r←X+S"), "last:"]
        return "\n".join([";".join([f"∇r←{{a}} {name} y", *own]), "r←y", *lines, "∇"])

    def dfn(self, name):
        lines = [each.replace("ARG", "⍵") for each in LOCALS.values() if self.chance.random() < 0.7]
        for _ in range(self.chance.randint(1, 6)):
            extra = self.pick("B:X; B:S; 0::S; 3 5::⎕EN; ⍺←S; _←{s+←⍵ ⋄ v[I]←⍵}¨S S; u←{s+⍵}S")
            line = self.filled(extra) if self.chance.random() < 0.3 else self.statement()
            lines.append(f"_←{line}" if line[0] == "⍎" or line.startswith("ns.(") else line)
        return "\n".join([f"{name}←{{", *lines, self.filled(self.pick("X; X; S")), "}"])

    def inputs(self):
        found = [SETUP, GLOBALS]
        for _ in range(self.chance.randint(1, 3)):
            found.append(self.chance.choice([self.tradfn, self.dfn])(f"f{self.functions}"))
            self.functions += 1
        for _ in range(8):
            call = self.pick("F A; F A; F A; A F A; F¨A A A; v←3 1 2 0 ⋄ F A")
            call = re.sub("A", lambda _: self.chance.choice(ARGUMENTS), call)
            found.append(call.replace("F", f"f{self.functions - 1} "))
        return [*found, "all.(x v)", "⎕IO ⎕CT ⎕ML(≢⎕SI)(?1000)"]


class NativeAuthor(Author):
    """It seldom writes what native code cannot do, and so has few runs abandoned."""

    FOREIGN = re.compile(r"⎕←|⍎[^⍕]|⎕EX|⎕[LNT]|⎕SI\b|⎕DMX|J1|named|¯2\{", re.I)

    def filled(self, form):
        for _ in range(20):
            if not self.FOREIGN.search(found := super().filled(form)):
                break
        return found

    def pick(self, forms):
        while self.FOREIGN.search(found := super().pick(forms)) and self.chance.random() < 0.97:
            pass
        return found


class LoopAuthor(Author):
    """It writes a loop that has been compiled by the time that something changes under it."""

    CHANGES = """@←0.5; @←'a'; @←⍬; @←1 2; @←3 3⍴'ab'; old←@; old←@; @←v; _←⎕EX'@'; @←-; @,←0.5
        @[⎕IO]←'a'; ⎕IO←~⎕IO; ⎕CT←0; ⎕ML←3"""
    WAYS = """:If i=20 ⋄ @ ⋄ :EndIf; Change i; ⍎(i=20)/'Change 20'; :If 3=7|i ⋄ @ ⋄ :EndIf
        :Trap 11 ⋄ _←÷i-20 ⋄ :Else ⋄ @ ⋄ :EndTrap"""

    def inputs(self):
        body = [self.filled(self.pick(STATEMENTS)) for _ in range(self.chance.randint(1, 3))]
        used = [name for name in WATCHED if re.search(rf"\b{name}\b", " ".join(body))]
        change = self.pick(self.CHANGES).replace("@", self.chance.choice(used or WATCHED))
        body.insert(self.chance.randint(0, len(body)), self.pick(self.WAYS).replace("@", change))
        own = [name for name in LOCALS if self.chance.random() < 0.3]
        start = [LOCALS[name].replace("ARG", "1") for name in own]
        loop = [";".join(["∇Loop;i", *own]), *start, ":For i :In ⍳30", *body, ":EndFor", "∇"]
        changer = f"∇Change k\n→(k≠20)/0\n{change}\n∇"
        return [SETUP, GLOBALS, changer, "\n".join(loop), "Loop", "≢¨s u v m t l old"]


def transcript(inputs, origin, mode):
    workspace, seen = Workspace(origin, accelerate=mode, max_bytes=1 << 20), []
    for each in inputs:
        try:
            seen.append(workspace.run(each))
        except APLError as error:
            assert error.name != "INTERNAL ERROR", "\n".join([*inputs, str(error)])
            seen.append(error.output + str(error))
        names = session_of(workspace).root.names
        seen.append(watched(names) if len(seen) > 20 or each is inputs[-1] else 0)
    return seen


def watched(names):
    return {name: exactly(names.get(name)) for name in WATCHED}


def compare(seed):
    agree(Author(seed).inputs(), seed % 2)


def agree(inputs, origin):
    expected = transcript(inputs, origin, "off")
    for mode in ("on", "force"):
        assert transcript(inputs, origin, mode) == expected, "\n".join([mode, *inputs[1:]])


def compare_natively(seed):
    inputs = [*NativeAuthor(seed).inputs(), "⎕EN ⎕DM"]
    expected = transcript(inputs, seed % 2, "off")
    assert transcript(inputs, seed % 2, "force") == expected, "\n".join([str(seed), *inputs[1:]])


@pytest.fixture
def taken(monkeypatch):
    """How often each fast path has given a result."""
    counts = Counter()

    def counted(name, function, always=False):
        def wrapper(*arguments):
            found = function(*arguments)
            counts[name] += always or found is not None
            return found

        counts[name] = 0
        return wrapper

    for key, case in vectors.CASES.items():
        monkeypatch.setitem(vectors.CASES, key, counted(f"inline {case.__name__}", case))
    for key, cases in listwise.CASES.items():
        noted = [each._replace(write=counted(f"listwise {key}", each.write)) for each in cases]
        monkeypatch.setitem(listwise.CASES, key, noted)
    for name in ("_mapped", "_running"):
        monkeypatch.setattr(listwise, name, counted(name, getattr(listwise, name)))
    for key, (attempt, kinds) in attempts.ATTEMPTS.items():
        monkeypatch.setitem(attempts.ATTEMPTS, key, (counted(attempt.__name__, attempt), kinds))
    for key, attempt in attempts.PHRASES.items():
        monkeypatch.setitem(attempts.PHRASES, key, counted(attempt.__name__, attempt))
    for name in UPDATES.split():
        monkeypatch.setitem(units.HELPERS, name, counted(name, units.HELPERS[name], True))
    monkeypatch.setitem(units.HELPERS, "attempt_if_large", counted("idiom", items.attempt_if_large))
    for name in ("link", "resume", "_surprised"):
        monkeypatch.setattr(units.Unit, name, counted(name, getattr(units.Unit, name), True))
    monkeypatch.setattr(drivers, "run", counted("batch", drivers.run))
    return counts


def test_every_back_end_agrees_with_the_evaluator(monkeypatch, taken):
    monkeypatch.setattr(profiles, "_RUNS_PER_COMPILE", 1)  # so that "on" compiles what it has seen
    for form in re.split(r";\s|\n\s*", SHORT):
        phrased = re.sub(r"(?<![A-Z⎕])[KIB](?![A-Z])", lambda it: f"({PLAIN[it[0]]})", form)
        agree([SETUP, GLOBALS, f"{{⎕←{phrased} ⋄ 0}}¨⍳12"], 0)
    for seed in range(50):
        compare(seed)
    assert not (idle := [name for name, count in taken.items() if not count]), str(idle)


def test_a_loop_that_is_disturbed_agrees_with_the_evaluator(monkeypatch):
    monkeypatch.setattr(profiles, "_RUNS_PER_COMPILE", 1)
    surprises = calls(monkeypatch, units.Unit, "_surprised")
    for seed in range(60):
        agree(LoopAuthor(seed).inputs(), seed % 2)
    assert len(surprises) > 100


def test_a_missing_result_is_blamed_on_the_call():
    agree(["f←{} ⋄ g←{x←f ⍵ ⋄ x}", *["g 1", "{1+2 f ⍵}1"] * 3], 0)


def test_a_constant_in_a_name_outlives_a_failed_guard():
    agree(["∇r←f i;t\nt←'abba'\nr←(t t)[i]\n∇", "f 1", "f 0"], 0)


@needs_native
def test_native_code_agrees_with_the_evaluator(monkeypatch):
    counts = use_eagerly(monkeypatch)
    for seed in range(25):
        compare_natively(seed)
    assert counts["ended"] > 200


if __name__ == "__main__":
    profiles._RUNS_PER_COMPILE = 1
    end, seed = time.monotonic() + float(sys.argv[1]), int(sys.argv[2])
    counted = use_eagerly(pytest.MonkeyPatch()) if sys.argv[3:] else None
    while time.monotonic() < end:
        (compare if counted is None else compare_natively)(seed := seed + 1)
        agree(LoopAuthor(seed).inputs(), seed % 2)
    print(f"No difference up to seed {seed}", counted.most_common(8) if counted else "")
