"""Array kernels give what the evaluator gives, bit for bit."""

import random

import numpy as np
import pytest

from miniapl import APLError, Workspace
from miniapl.backends.native import engine
from miniapl.backends.native.arrays import ledger

pytestmark = pytest.mark.skipif(not engine.enabled(), reason="needs the native extra")


def data(seed, length=151):
    rng = np.random.default_rng(seed)
    return {
        "b": rng.random(length) < 0.4,
        "i": rng.integers(-100, 100, length),
        "p": rng.integers(1, 30000, length),
        "g": rng.integers(-(2**40), 2**40, length),
        "x": rng.normal(size=length),
        "y": rng.integers(1, 30, length) * 0.1,
        "m": rng.integers(-500, 500, (11, 70)),
        "n": rng.integers(0, 9, (70, 41)),
        "f": rng.normal(size=(11, 70)),
        "q": rng.random((11, 70)) < 0.4,
        "t": rng.integers(0, 99, (5, 9, 11)),
        "s": rng.integers(0, 1000, (length, 3)),
        "c": "".join(rng.choice(list("ab c⍳"), length)),
        "k": 7,
    }


def outcome(source, names, accelerate):
    workspace = Workspace(accelerate=accelerate)
    for name, value in names.items():
        workspace[name] = value
    try:
        workspace.run(source)
    except APLError as error:
        return str(error)
    found = workspace["r"]
    return found if isinstance(found, str) else (np.shape(found), np.asarray(found).tolist())


def ran_natively(source, names):
    """Whether a kernel gave a result. Either way, the outcome must be the evaluator's."""
    before = ledger.runs.total()
    assert outcome(source, names, "force") == outcome(source, names, "off"), source
    return ledger.runs.total() > before


PHRASES = """
(x×y)+(0.5×x+y)×|x-y
(i>3)∧~b
(c='a')∨c='⍳'
k|p×i
(-k)|i×p
p|g+i
⌊g÷p+1
⌊i÷k+1
⌈10×y
(y×3)=y+y+y
(y×3)≤0.9
1+(|x)*0.5
1+i*3
1+i|p
1+1|y×10
+/+/x∘.<y
(×x)-×i
+/x×y
+/i×p
⌈/x-y
⌊/g+i
∨/i=5
≠/b∧i>0
-/m×2
+/f×f
+⌿f×m
+⌿m>0
⌈⌿m+1
∧/q∨m>¯490
+/,m×m
+/s×s
x-(+/x×y)÷k
+⌿0=(1+⍳90)∘.|⍳70
k|∘.×⍨⍳50
+/x∘.<y
(1⌽i)+¯3⌽i
m+(1⊖m)+¯1⌽m
(1⌽c)=c
(1↓i)×2+¯1↓i
3+/x×2
40⌈/i+1
1+2-/i×p
2×⍉m+1
""".strip().splitlines()

OPERATORS = """
{7+⍵×3+⍵}¨i
{⍵<0:0 ⋄ 0=2|⍵:⍵×⍵ ⋄ 1+3×⍵}¨m
{⍵=0:0 ⋄ ÷⍵+0.0×x[0]}¨i
{⍵>0:⍵ ⋄ x[|⍵]}¨i
i{d←⍺-⍵ ⋄ d>0:d ⋄ -d}¨p
{⍵=' ':'_' ⋄ ⍵}¨c
{⍺←3 ⋄ h←{⍵×k} ⋄ ⍺+h ⍵}¨i
(⊢+×⍨)¨x
{+/10|⌊⍵÷10*⍳5}¨p
({×/⍵}⍤1)s
({+/,⍵×3 3⍴1 2}⌺3 3)m
({(+/,⍵)÷×/⍴⍵}⌺3 3)m
+⌿f
20⌈/x
5+/x
i∘.|p
{+/1=⍵∨⍳⍵}¨|i
{⍵∨g[0]}¨g
(9↑i)∘.{⍺∨⍵}i
{n[⍵;]⍳3}¨⍳70
({+/n[;⍵]}⍤0)⍳41
({m[⍵;]}⍤1)9|s
{⍵∊'ab'}¨c
({y[3]∊⍵}⍤1)9 16⍴y
{+/0=(1+⍳⍵)|⍵}¨|i
{⍵<1:0 ⋄ ⌈/x[⍳⍵]}¨i
{+/÷1+⍳⍵}¨|i
m⌊.+n
f+.⌈n
m∧.≠n
(9↑i)∘.{⍺>⍵:⍺-⍵ ⋄ ⍺+2×⍵}p
s∘.{⍺⌈⍵}⍳5
({+/⍵×⍵>(+/⍵)÷≢⍵}⍤1)m
({+/⍵×⍵>(+/⍵)÷≢⍵}⍤1)s
({⍵-⌊/⍵}⍤1)f
({⍵÷+/⍵}⍤1)1+s
({a b d←⍵ ⋄ (a+b)(b×d)}⍤1)s
({⍵[0],⌈/⍵}⍤1)s
({+/,⍵×⍵}⍤2)t
({+⌿⍵+1}⍤2)t
({⌽⍵+1}⍤1)m
(⍳70)({+/⍺×⍵}⍤1)f
({(⌈/,⍵)-⌊/,⍵}⌺3 3)m
({+/,⍵}⌺3 4)q
({+/⍵}⌺41)x
({⍵[0]}⌺3)c
(({+/,⍵}⌺3 3)⍤2)t
{⍺+2×⍵}/s
{1000|⍺+3×⍵}⌿m
{⍺+0.5×⍵}/f
(3↑m){⍺⌊⍵}.+n
(3↑m)+.{|⍺-⍵}n
n{n[⍺;9|⍵]}.×41↑b
({s←⍵+(1⌽⍵)+¯1⌽⍵ ⋄ t←s+(1⊖s)+¯1⊖s ⋄ (t=3)∨⍵∧t=4}⍣5)q
({0.5×⍵+y÷⍵}⍣≡)y
""".strip().splitlines()

SURPRISES = """
1+i÷i-i
1+(g×g)×g
1+x×1E308×1E9
+/g×30000
1+(-p)*0.5
~i+1
1+i+m
1+c×2
{⍵:1 ⋄ 0}¨i
{u←÷⍵-⍵ ⋄ ⍵}¨i
{u←1÷⍵=3 ⋄ ⍵=3:u ⋄ 0}¨i
{x[⍵]}¨i
{x[⍵]}¨p
{n[⍵;⍵]}¨g
{⍵>0:'a' ⋄ 1}¨i
({⊃1÷⍵>0}⍤1)0,⍨1+s
({≢1÷⍵=3}⍤1)s
1+1↓1÷0,p
{⍺×⍵}/p∘.+⍳40
∨/2×n
{+/⍳⍵}¨i
{⌈/⍳⍵}¨|i
{≢⍳⍵}¨|i
{+/(⍳⍵)+⍳1+⍵}¨|i
{+/÷⍳⍵}¨|i
⎕DIV←1 ⋄ r←1+i÷b
⎕IO←1 ⋄ r←{i[⍵]++/⍳3}¨1+|i
⎕CT←2*¯32 ⋄ r←0+g=g+1
⎕CT←0 ⋄ r←(y×3)=y+y+y
""".strip().splitlines()


@pytest.mark.parametrize("source", PHRASES + OPERATORS)
def test_a_kernel_runs_and_agrees(source):
    assert ran_natively(f"r←{source}", data(1))


@pytest.mark.parametrize("source", SURPRISES)
def test_a_surprise_is_left_to_the_plain_code(source):
    ran_natively(source if "r←" in source else f"r←{source}", data(2))


def expression(rng, leaves, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice([*leaves, *leaves, "2", "¯3", "0.5", "100", "k"])
    right = expression(rng, leaves, depth - 1)
    if rng.random() < 0.2:
        return rng.choice("-|×⌊⌈") + right
    return f"({expression(rng, leaves, depth - 1)}){rng.choice('++--××⌈⌊<≤=≠>÷|')}{right}"


def program(rng):
    def of(*leaves):
        return f"({leaves[-1]}){rng.choice('+-×⌈')}{expression(rng, leaves, rng.randint(1, 3))}"

    vector, matrix, f = rng.choice("bipgxy"), rng.choice("mfq"), rng.choice("++⌈⌊-")
    turned = f"{rng.randint(-80, 80)}{rng.choice('⌽⊖')}m".replace("-", "¯")
    return rng.choice(
        [
            f"1+{of(*rng.sample('bipgxy', 2))}",
            f"{f}/{of(*rng.sample('bipgxy', 2))}",
            f"{f}{rng.choice('/⌿')}{of(matrix, turned)}",
            f"{{({of('⍵')})>0:{of('⍵')} ⋄ {of('⍵')}}}¨{vector}",
            f"(9↑{vector})∘.{{{of('⍺', '⍵')}}}i",
            f"({{{f}/{of(f + '/⍵', '⍵')}}}⍤1){rng.choice('mfqst')}",
            f"({{{f}/,{of('⍵')}}}⌺{rng.randint(1, 4)} {rng.randint(1, 7)}){matrix}",
            f"(2↑{matrix}){f}.{{{of('⍺', '⍵')}}}70 11↑n",
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_generated_programs_agree(seed):
    rng = random.Random(seed)
    names = data(seed, rng.choice([2, 7, 33, 100]))
    assert sum([ran_natively(f"r←{program(rng)}", names) for _ in range(20)]) >= 8


def narrow(rng, names):
    """The same shapes, with one or two values at the edge of a type: limits then decide much."""
    edges = [0, 0, 1, 1, 2, -1, 3, 127, 128, -128, 255, 32767, -32768, 2**31 - 1, -(2**31), 2**52]

    def like(old):
        if not isinstance(old, np.ndarray) or rng.random() < 0.2:
            return old
        values = np.array(rng.sample(edges, rng.choice([1, 1, 2]))).astype(old.dtype)
        return np.resize(rng.choices(values, k=min(old.size, 37)), old.shape)

    return {name: like(each) for name, each in names.items()}


@pytest.mark.parametrize("seed", range(2))
def test_narrow_ranges_agree(seed):
    rng = random.Random(seed)
    sources = [*rng.sample(PHRASES + OPERATORS, 10), *[program(rng) for _ in range(10)]]
    assert sum([ran_natively(f"r←{each}", narrow(rng, data(seed))) for each in sources]) >= 5


@pytest.mark.parametrize("source", ["≠/p>0", "≠⌿(m×0)=0", "{∨/0≤⍳⍵}¨|i", "{∧/0>⍳⍵}¨|i"])
def test_a_boolean_total_of_terms_that_all_agree(source):
    assert ran_natively(
        f"r←{source}", data(1, 70) | {"i": np.arange(70), "m": np.ones((40, 70), int)}
    )


def test_scalars_that_vary():
    source = "r←({+/⍵+x×⍵}¨0.5 2 ¯3E9),{+/⍵+/p+1}¨3 4 5"
    before = ledger.runs["Phrase"]
    assert ran_natively(source.replace("{", "{0::0 ⋄ "), data(3, 40_000))
    assert ledger.runs["Phrase"] - before == 5  # all but the call which shows that ⍵ sets a shape
