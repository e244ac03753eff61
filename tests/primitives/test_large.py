"""The methods for large arrays agree with simple models, or with the same work in small pieces."""

import bisect
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miniapl.operators  # noqa: F401
from miniapl import APLError, Workspace
from miniapl.kernels.sorting import fixed_point
from miniapl.primitives.search.match import matches
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.runtime.sessions import Session
from miniapl.values.arrays import Array, bounds_of, items

quick = settings(derandomize=True, deadline=None, database=None, max_examples=25)
seeds = st.integers(0, 1000)

REALS = {
    "int8": lambda rng, count: rng.integers(-128, 128, count, np.int8),
    "small": lambda rng, count: rng.integers(1, 12, count),
    "int32": lambda rng, count: rng.integers(-(2**31), 2**31, count, np.int32),
    "eighths": lambda rng, count: rng.integers(-4000, 4000, count) / 8,
    "one third": lambda rng, count: np.append(rng.integers(0, 99, count - 1) / 2, 1 / 3),
    "any": lambda rng, count: rng.standard_normal(count) * 1e3,
    "close": lambda rng, count: (
        rng.integers(-3, 4, count) * (1 + rng.integers(-3, 4, count) * 6e-15)
    ),
}
reals = st.sampled_from(list(REALS))


def make(storage, count, seed):
    return REALS[storage](np.random.default_rng(seed), count)


def apply(function, *arguments):
    """The result's data. A NumPy argument is an array, and a glyph is that primitive."""
    function = FUNCTIONS.get(function, function)
    values = [Array(each) if isinstance(each, np.ndarray) else each for each in arguments]
    with Session().running():
        found = function.monad(*values) if len(values) == 1 else function.dyad(*values)
    if not isinstance(found, Array):
        return found
    if found.kind == "i":
        low, high = bounds_of(found)
        assert low <= found.data.min() <= found.data.max() <= high
    return found.data


def derive(operator, *glyphs):
    return OPERATORS[operator].derive(*[FUNCTIONS[glyph] for glyph in glyphs])


def in_pieces(glyph, *arguments):
    """A scalar function's result, 250 items at a time."""
    cuts = [slice(start, start + 250) for start in range(0, max(map(np.size, arguments)), 250)]
    parts = [apply(glyph, *[x[cut] if np.ndim(x) else x for x in arguments]) for cut in cuts]
    return np.concatenate(parts)


@quick
@given(reals, seeds)
def test_rounding_and_comparison(storage, seed):
    x, y = make(storage, 5000, seed), make(storage, 5000, seed + 1)
    for glyph in "⌊⌈":
        assert np.array_equal(apply(glyph, x), in_pieces(glyph, x))
    for glyph in "<=≥":
        assert np.array_equal(apply(glyph, x, y), in_pieces(glyph, x, y))
        table = apply(derive("∘.", glyph), x[:120], y[:120])
        assert np.array_equal(table, [apply(glyph, each, y[:120]) for each in x[:120].tolist()])


@pytest.mark.parametrize("glyph", "⌈⌊")
@pytest.mark.parametrize("limit", [True, 5, -300, 2**40])
def test_extremes_with_one_limit(glyph, limit):
    x = make("int8", 40_000, 0)
    wanted = (np.maximum if glyph == "⌈" else np.minimum)(x.astype(int), limit)
    assert np.array_equal(apply(glyph, limit, x), wanted)
    assert np.array_equal(apply(glyph, x, limit), wanted)


@pytest.mark.parametrize("pool", [range(1, 12), [-2, 3, 7], [1, 70]])
def test_tabulated_functions(pool):
    x = np.resize(np.array(pool, np.int8), 5000)
    calls = [("*", x), ("⍟", x), ("*", 2, x), ("*", x, 0.5), ("*", x, -1), ("○", 1, x), ("!", 3, x)]
    for call in [*calls, ("*", x, x)]:
        assert np.array_equal(apply(*call), in_pieces(*call))


@quick
@given(reals, seeds)
def test_order(storage, seed):
    x = make(storage, 5000, seed)
    x = np.sort(x) if seed % 5 == 0 else x
    listed = x.tolist()
    for glyph in "⍋⍒":
        wanted = sorted(range(len(x)), key=listed.__getitem__, reverse=glyph == "⍒")
        assert apply(glyph, x).tolist() == wanted
    edges = sorted(listed[: 17 + seed])
    wanted = [bisect.bisect_right(edges, each) - 1 for each in listed]
    assert apply("⍸", np.array(edges, x.dtype), x).tolist() == wanted
    fixed = fixed_point(x)
    assert (fixed is not None) == (storage == "eighths")
    assert fixed is None or np.array_equal(fixed[0] * fixed[1], x)


@pytest.mark.parametrize("storage", ["int8", "small", "eighths", "one third"])
@pytest.mark.parametrize("count", [5000, 140_000])
def test_search_and_selection(storage, count):
    x = make(storage, count, 1)
    distinct = list(dict.fromkeys(x.tolist()))
    assert apply("∪", x).tolist() == distinct
    places = apply("⍳", np.array(distinct), x)
    assert np.array_equal(np.take(distinct, places), x)


@quick
@given(st.sampled_from(["int8", "int32", "eighths"]), st.integers(3, 300), seeds)
def test_sums(storage, size, seed):
    x = make(storage, 40_000, seed)
    totals = np.append(0, x.cumsum(dtype=float))
    assert np.array_equal(apply(derive("/", "+"), size, x), totals[size:] - totals[:-size])
    assert apply(derive("/", "-"), x) == x[::2].sum() - x[1::2].sum()
    rows = x.reshape(-1, 8)
    assert np.array_equal(apply(derive("⌿", "+"), rows), rows.sum(0))
    assert np.array_equal(apply(derive("⌿", "⌈"), rows), rows.max(0))
    assert apply(derive(".", "+", "×"), x, np.full(len(x), 0.5)) == totals[-1] / 2


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("x←0.125×1000|7919×⍳5000 ⋄ x[⍋x]≡(⊂⍋⊢x)⌷x", 1),
        ("x←⍳40000 ⋄ x≡0 60 60⊥0 60 60⊤x", 1),
        ("⎕CT←0 ⋄ m←30 99⍴1000|7919×⍳2970 ⋄ (10⊥m)≡{⍎'10⊥⍵'}¨↓⍉m", 1),
        ("⎕CT←0 ⋄ k←7|⍳5000 ⋄ ∧/{(k{+/⍵}⌸⍵)≡k{⍎'+/⍵'}⌸⍵}¨(⊂⍳5000)÷8 7", 1),
        ("h←5⍴0 ⋄ h[40000⍴0 1 1 3]+←2 ⋄ h≡2E4 4E4 0 2E4 0", 1),
        ("(⌽⍳9)[40000⍴2 3]≡40000⍴6 5", 1),
        ("(∨\\36 24 0 9)≡36 12 12 3", 1),
    ],
)
def test_identities(source, wanted):
    assert Workspace().run(source) == f"{wanted}\n"


# Vectors of words, packed and not


WORDS = [
    "'to' '' 'be' 'or' (,'a') 'n⍳t'",
    "(1 2)⍬(,300)(0 1 2)",
    "(⌽0.5 1)(1.5 2 3)",
    "'ab' 1 (2 3)",
]
PHRASES = """
    ↑w ⋄ ∊w ⋄ ⊃,/w ⋄ 3,/w ⋄ 2≡/w ⋄ ⍕w ⋄ 1 ⎕C w ⋄ ⌽w ⋄ 7⌽w ⋄ ¯100⌽w ⋄ 2/w ⋄ (3|i)/w
    (0=2|i)/w ⋄ 0/w
    w,w[1] ⋄ 'xy' 'z',w ⋄ w,1 ⋄ w,¨w[0] ⋄ w[0],¨w ⋄ 1↓¨w ⋄ ⍋w ⋄ w[⍋w]⍸w ⋄ ∪w ⋄ w∊'a'
    'ab'⍳w ⋄ i⊃¨⊂w ⋄ (1=7|i)⊂w ⋄ (3|i)⊂w ⋄ (×7|i)⊆w ⋄ 0⊆w ⋄ ∊¨(0=7|i)⊂w
    w[1]@{0=3|i}w ⋄ ⌽@{0=3|i}w ⋄ 0@{0=3|i}w ⋄ w[⌽i]@(⌊i÷2)⊢w ⋄ (5|i){⊂⍵}⌸w ⋄ w{⍺,≢⍵}⌸i
    ⍪w ⋄ ,g ⋄ ↑g ⋄ ∊g ⋄ ≢¨g ⋄ ⌽¨g ⋄ g,¨g ⋄ g,¨w[0] ⋄ g,¨w ⋄ g=g ⋄ ⍉g ⋄ g[1;] ⋄ 10 30⍴g
    ⍕g ⋄ ⍋g ⋄ ≡g
    g∊w ⋄ g,g ⋄ ,/g ⋄ ⊃g ⋄ ,[0.5]g ⋄ g⍳⊖g ⋄ {}¨g ⋄ w[1]@{⍵∊w[0]}g
"""


def outcome(workspace, source):
    try:
        return workspace.run(f"r←{source} ⋄ (⍴r),≡r ⋄ (⎕JSON⍠'HighRank' 'Split'),⊂r")
    except APLError as error:
        return error.name


@pytest.mark.parametrize("words", WORDS)
def test_packing_changes_nothing(words, monkeypatch):
    setup = f"i←⍳300 ⋄ v←{words} ⋄ w←v[(≢v)|i] ⋄ g←20 15⍴w"
    phrases = [each for line in PHRASES.strip().splitlines() for each in line.split("⋄")]

    def outcomes(setup):
        workspace = Workspace()
        return [(workspace.run(setup), outcome(workspace, each))[1] for each in phrases]

    found = outcomes(setup), outcomes(setup.replace("g←", "w←1↓0,w ⋄ g←"))
    assert sum([each.endswith("ERROR") for each in found[0]]) < 5
    monkeypatch.setattr("miniapl.primitives.spans._LONGEST_MEAN", -1)  # so nothing gets packed
    for phrase, wanted, *others in zip(phrases, outcomes(setup), *found, strict=True):
        assert others == [wanted, wanted], phrase


def test_grids_of_indices():
    with Session().running():
        grid = FUNCTIONS["⍳"].monad(Array(np.array([6, 5, 4])))
        wanted = itertools.product(range(6), range(5), range(4))
        assert [tuple(items(each)) for each in items(grid)] == list(wanted)
        assert matches(grid, FUNCTIONS["↓"].monad(FUNCTIONS["↑"].monad(grid)))
    assert Workspace().run("m←20 30⍴⍳600 ⋄ m≡m[⍳⍴m]") == "1\n"


@pytest.mark.parametrize(
    "texts",
    ["'12' '¯7' '007'", "'0.1' '25' '¯3.75'", "'1 2' ''", "'1 2' '34'", "'12' '1+'", "'1E3' '¯.5'"],
)
def test_executing_numerals(texts):
    workspace = Workspace()
    assert outcome(workspace, f"⍎¨30⍴{texts}") == outcome(workspace, f"{{⍎⍵}}¨30⍴{texts}")


def test_formatting_each_float():
    assert Workspace().run("x←(¯20+⍳60)÷7 ⋄ (⍕¨x)≡(⍕x[0]) (⍕x[1]),{⍎'⍕⍵'}¨2↓x") == "1\n"


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("{⍵+⍳1E4}¨⍳1E4", "WS FULL"),
        ("(⍳300)∘.{⍳1E4+⍺}⍳300", "WS FULL"),
        ("(⊂⍳1E4)∘.,⍳1E4", "WS FULL"),
        ("{x}¨⍳1E4", "10000"),  # one array, many times over
        ("1E5⍴(⍳9)(⍳10)", "100000"),  # too large only if packed
        ("{⍵<9:⍵+x ⋄ ⍬}¨⍳1E4", "10000"),
    ],
)
def test_separate_results_count_towards_the_ceiling(source, wanted):
    workspace = Workspace(accelerate="off")
    workspace._session.max_bytes = 1 << 22
    try:
        found = workspace.run(f"x←⍳1E4 ⋄ ≢{source}").strip()
    except APLError as error:
        found = error.name
    assert found == wanted
