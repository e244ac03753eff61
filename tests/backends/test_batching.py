"""Batching happens where it should, gives way where it must, and keeps within its budget."""

import contextlib
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miniapl import APLError, Workspace
from miniapl.backends import offers
from miniapl.backends.batch import budget, calls, chunks, drivers
from miniapl.backends.batch.rules import indexing, recursion

DATA = """
x←101|7×⍳300 ⋄ y←⌽x ⋄ rows←60 5⍴x ⋄ grid←15 20⍴x ⋄ cubes←20 3 3⍴x÷10 ⋄ keys←20|⍳300
words←60⍴'level' 'tea' 'eat' 'noon' ⋄ parts←(300⍴1 0 1 0 0)⊂x ⋄ pairs←↓(60↑x),⍪words
square←{⍵×⍵} ⋄ twice←{⍺⍺ ⍺⍺ ⍵} ⋄ assert←{⍺←'no' ⋄ 0∊⍵:⍺ ⎕SIGNAL 8 ⋄ shy←0}
"""


@pytest.fixture(autouse=True)
def without_kernels(monkeypatch):
    """They would take some of the work from batches."""
    monkeypatch.setenv("MINIAPL_NATIVE", "off")


@pytest.fixture(autouse=True)
def smaller_batches(monkeypatch):
    """So that the data here can be small, and the loops that check it quick."""
    monkeypatch.setattr(offers, "_IRREGULAR_LEAD", 1)
    monkeypatch.setitem(offers._WORTH, offers.Rank, (offers._cells, 16))


class Watch:
    """Whether each batch gave a result, and how many lanes were run one at a time."""

    def __init__(self, monkeypatch):
        self.results, self.lanes = [], 0
        run, for_each_lane = drivers.run, calls.for_each_lane

        def watched_run(*arguments):
            found = run(*arguments)
            self.results.append(found is not None)
            return found

        def watched_lanes(compute, count):
            self.lanes += count
            return for_each_lane(compute, count)

        monkeypatch.setattr(drivers, "run", watched_run)
        monkeypatch.setattr(calls, "for_each_lane", watched_lanes)
        monkeypatch.setattr(indexing, "for_each_lane", watched_lanes)


@pytest.fixture
def watch(monkeypatch):
    return Watch(monkeypatch)


def printed(source, mode="on"):
    workspace = Workspace(accelerate=mode)
    workspace.run(DATA + "⎕PP←17")
    try:
        return workspace.run(source)
    except APLError as error:
        return str(error)


def check(source):
    found = printed(source)
    assert found == printed(source, "off")
    return found


WHOLLY_BATCHED = r"""
{⍵<10:0 ⋄ 0=2|⍵:square ⍵ ⋄ 1+3×⍵}¨x
{a b←⍵ 2 ⋄ a×←b ⋄ (square twice)a}¨x
{assert ⍵≥0: ⋄ ⍺←⊢ ⋄ ⍺-⍵}¨x
{⍵=0:'zero' ⋄ ⍕⍵}¨x
{+/⍳99×⍵}¨x
{+/⌽⍵↓⍳400}¨x
{⎕IO←1 ⋄ ⍵∘.(+/(⍳(|-)))99×⍵}20↑x
({⎕IO ⎕ML←1 ⋄ ⊃⍳⍵+1}¨x),⎕IO
{+/10⊥⍣¯1⊢⍵}¨x
(x÷7)⊥¨⊂1 2 3 4
{n←⍵ ⋄ +/{n|⍵}¨1+⍳⍵+1}¨x
{({⌊⍵÷2}⍣(4|⍵))⍵}¨x
{({101|⍵×3}⍣9)⍵}¨x
{n←⍵ ⋄ f←{⍺⍺ n+⍵} ⋄ -f ⍵}¨x
{⍵>50:⍵ 1 ⋄ ⍵}¨1000⍴x
(20↑x)∘.{⍺>⍵:⍺-⍵ ⋄ ⍺+2×⍵}20↑y
(20↑x)∘.(+×-)20↑y
grid{x[⍺+⍵]}.{⍺⌊⍵}⍉grid
grid+.{⍺>⍵:⍺÷7 ⋄ 0}⍉grid
({+/⍵×⍵>(+/⍵)÷≢⍵}⍤1)rows
({⍵[⍋⍵]}⍤1)rows
({v←⍵ ⋄ v[2]←0 ⋄ v}⍤1)rows
({⍵+.×⍵}⍤2)cubes
({+/,⍵×3 3⍴0 1}⌺3 3⍤2)cubes
({⍺,⍵}⌺(⍪2 2)⍤1)rows
{⌹⍵+1}¨x
({⌹⍵+99×∘.=⍨⍳3}⍤2)cubes
({⍵[;0 1]⌹⍵+99×∘.=⍨⍳3}⍤2)cubes
({⍵⌹(⍳5)∘.*⍳3}⍤1)rows
({(⍳5)⌹1,⍪⍵}⍤1)rows
rows(⌹⍤1)1+⌽rows
({⍵+.×⍵[0;]}⍤2)cubes
({1 0⍷⍵>50}⍤1)rows
rows({+/(⍺-⍵)*2}⍤1⍤1 2)rows
keys{⍺,(≢⍵),⌈/⍵}⌸x
keys{(+/⍵)÷≢⍵}⌸x÷7
keys{+⌿⍵}⌸x,⍪y
{⍺(≢⍵)}⌸300⍴words
({⍺,(⌈/,⍵)-⌊/,⍵}⌺3 3)grid
{x[⍺]+⍵}/rows
3{x[⍺]⌈⍵}/x
{x[⍺]-⍵}\rows
{+/⍵∊'aeiou'}¨words
{⍵≡⌽⍵}¨words
{(1↓⍵),1 ⎕C⊃⍵}¨words
{∨/'ea'⍷⍵}¨words
{+/'aeiou'∘.=⍵}¨words
{n word←⍵ ⋄ n+≢word}¨pairs
{∊⌽¨(⍵≠'e')⊆⍵}¨words
(20|⍳300){(⊃⍵),⍕+/≢¨⍵}⌸(900⍴1 0 0)⊂900⍴'tea time'
{⌈/+\⍵}¨parts
{a b←2↑⍵ ⋄ a-b}¨parts
{⎕CT←0 ⋄ f←{⍵=⍵+1E¯15} ⋄ g←{⎕CT←1E¯10 ⋄ f ⍵} ⋄ (f ⍵),(g ⍵),f ⍵}¨x÷99
{n←⍵ ⋄ {⍵<2:n ⋄ (∇ ⍵-1)+∇ ⍵-2}6}¨x
{+/3↑⍵↓5000⍴x}¨⍳300
{(⍵>50)⊃'no'(⍕⍵)}¨x
{+/((⍵≠'e')⊆⍵)∊(,'t')(,'l')}¨words
{((⍵≠'e')⊆⍵)~⊂,'t'}¨words
{⊃{⍺,'-',⍵}/(⍵≠'e')⊆⍵}¨words
{a b←(⍵≠' ')⊆⍵ ⋄ b,a}¨300⍴'tea time' 'at noon'
{⊃⍵[⍒≢¨⍵]}¨(900⍴1 0 0 1 0)⊂900⍴words
{≢¨(1,2≠/⍵)⊂⍵}¨words
{∪{⍵[⍋⍵]}(⍵≠' ')⊆⍵}¨300⍴'tea for tea' 'at noon'
({⌈/{≢⍵}⌸3|⍵}⍤1)rows
{{⍵,≢⊃⍺}∘≢⌸(⍵≠' ')⊆⍵}¨300⍴'tea for tea' 'at noon'
{⍺,' ',⍵}/300⍴words
{(⍕⍺),', ',⍵}/x
(⊣,'-',⊢)/300⍴words
""".strip().splitlines()


@pytest.mark.parametrize("source", WHOLLY_BATCHED)
def test_runs_without_a_loop(source, watch):
    assert "ERROR" not in check(source)
    assert (watch.results, watch.lanes) == ([True], 0)


@pytest.mark.parametrize(
    "source",
    [
        "{⌹2 1⍴⍵ 1}¨x",
        "rows+.{⍺>50:⍺,⍵ ⋄ ⍵}5↑x",
        "{n←⍵ ⋄ {⍺,n,≢⍵}⌸n 1.5 1.5}¨x",
        "{n←⍵ ⋄ g←n∘+ ⋄ o←{⍺⍺ n} ⋄ ((n+⊢)o,g o)⌸0.5 1}¨x",
        "{n←⍵ ⋄ p←⍣n ⋄ f←{⍵=0:n ⋄ f ⍵-1} ⋄ {(-p)f≢⍵}⌸0.5 0.5}¨x",
        "{words[⍵ ⍵]}¨60|x",
        "{⍺,' ',⍵}/300⍴'a' 'word'",
        "{≢⍵}¨40⍴(⍳2000)(⍳3000)",
        "{⍵≤1:0 ⋄ 2|⍵:1+∇ 1+3×⍵ ⋄ 1+∇ ⍵÷2}¨⍳600",
        "{⍵≤0:0 ⋄ ⊃∇¨,⍵-1}¨40⍴105",
    ],
)
def test_some_lanes_go_one_at_a_time(source, watch):
    check(source)
    assert watch.lanes


@pytest.mark.parametrize(
    "source",
    [
        "⎕RL←1 ⋄ {?⍵+1}¨x",
        "{⎕←⍵}¨x",
        "n←0 ⋄ {n+←⍵ ⋄ n}¨x",
        "{x[0]←⍵ ⋄ x[0]}¨y",
        "{n←0 ⋄ _←{n+←⍵}⍵ ⋄ n}¨x",
        "{⍎'⍵'}¨x",
        "{0::¯1 ⋄ ÷⍵}¨x",
        "{⎕IO←2|⍵ ⋄ ⊃⍳⍵}¨x",
        "{⍵=7:⊃⍳⍵ ⋄ ⎕IO←1 ⋄ ⊃⍳⍵}¨x",
        "s←⎕NS⍬ ⋄ s.⎕IO←1 ⋄ s.f←{⊃⍳⍵} ⋄ s.f¨x",
        "∇r←f n\nr←n\n∇\n{f ⍵}¨x",
        "{÷⍵}¨x",
        "{x[⍵-1]}¨x",
        "{x[⍵+290]}¨x",
        "{assert ⍵<100: ⋄ ⍵}¨x",
        "{⍵=100: ⋄ ⍵}¨x",
        "{⍵:1 ⋄ 0}¨x",
        "{⍵=100:missing ⋄ ⍵}¨x",
        "{1E300×⍵*⍵}¨x",
        "keys{+/⍵}⌸300⍴1E308",
        "{a b←⍳⍵ ⋄ a}¨x",
        "{+/⍵×⍳5000}¨x",
        "{+/⌽⍳5000+⍵}¨x",
        "{⌽[⍵>50]grid}¨x",
        "{v←⍵ 1 ⋄ v[0 0]+←1 ⋄ v}¨x",
        "{⍵=100:1 ⋄ ⍵=99:2}¨x",
        "{⍵=0:÷⍵ ⋄ ∇ ⍵}¨x",
        "{⍵>3:⍺+∇ ⍵-1 ⋄ ⍺←⍵ ⋄ ⍺}¨x",
        "{≢({⍵ ⍵}⍣20)⍵}¨x",
        "{≡(⊂⍣2500),⍵}¨x",
        "{(≢⍵),⍺,⍵}/x",
        "{⌽⍺,⍵}/x",
        "{⍺>50:⍵ ⋄ ⍺,⍵}/x",
        "{(⊂⍵),⍵⊣⍺}/x",
        "{⍺,⍵}/300⍴⊂2 2⍴1",
        "{⍺,⍵}/(300⍴⊂''),⊂⍬",
    ],
)
def test_gives_way_to_the_loop(source, watch):
    check(source)
    assert not watch.results[0]


@pytest.mark.parametrize(
    ("source", "first"),
    [("(,5)[,¨1 2 3]", 1), ("(2 2⍴5)[0 9,¨7 0]", 7), ("(,5)[,¨0 4,¯1-⍳300]", 4)],
)
def test_the_first_bad_index_is_named_however_the_indices_are_stored(source, first):
    for mode in "on", "off", "force":
        assert f"there is no index {first} on" in printed(source, mode)


def test_only_the_last_call_decides_whether_the_result_is_shy(watch):
    assert check("{⍵=73:r←⍵ ⋄ ⍵}¨x,73") == ""
    assert check("{⍵=73:r←⍵ ⋄ ⍵}¨x,74") != ""
    assert watch.results == [True, True]


def test_an_exit_that_waits_sees_the_names_as_they_were():
    assert check("g←{1} ⋄ 9↑{⍵>1:(g ⍵-2)+∇ ⍵-1 ⋄ g←∇ ⋄ 5}¨600⍴⍳9") == "5 5 6 7 8 9 10 11 12\n"


@pytest.mark.parametrize("last", ["2 2⍴1 2 2 4", "2 2⍴1 1 1,1+1E¯15"])
def test_one_singular_matrix_among_many_is_an_error(last):
    assert "the matrix is singular" in check(f"(⌹⍤2)(99 2 2⍴2 1 1 3)⍪{last}")


@pytest.mark.parametrize("stop", [KeyboardInterrupt, budget.Decline])
def test_settings_come_back_when_a_batch_is_cut_short(stop, monkeypatch):
    def cut_short(*arguments):
        raise stop

    monkeypatch.setattr(calls, "for_each_lane", cut_short)
    workspace = Workspace()
    with contextlib.suppress(APLError, KeyboardInterrupt):
        workspace.run("{⎕IO ⎕DIV←1 ⋄ ⌹2 1⍴⍵ 1}¨⍳300")
    assert workspace.run("⎕IO ⎕DIV") == "0 0\n"


def test_batches_do_not_nest_without_end(monkeypatch):
    depths, run = [0], drivers.run

    def counted_run(*arguments):
        depths.append(depths[-1] + 1)
        found = run(*arguments)
        depths.append(depths[-1] - 1)
        return found

    monkeypatch.setattr(drivers, "run", counted_run)
    assert printed("{⍵≤0:0 ⋄ 1+⌈/∇¨0,⍵-1}900", "force") == "900\n"
    assert max(depths) == 3  # each one takes room on the C stack


def test_a_result_and_its_argument_can_be_changed_apart():
    assert printed("r←{⍵}¨x ⋄ r[0]←5 ⋄ x[1]←6 ⋄ (2↑r),2↑x") == "5 7 0 6\n"


@pytest.mark.parametrize(
    "source",
    [
        "{8=≢⍵:1 ⋄ d←⌽1+⍳≢⍵ ⋄ ⍬≡free←(⍳8)~⍵,(⍵+d),⍵-d:0 ⋄ +/∇¨(⊂⍵),¨free}⍬",
        "ways←{⍵=0:1 ⋄ +/ways¨⍳⍵} ⋄ ways 11",
        "{3=≢⍵:,10⊥⍵ ⋄ ⊃,/∇¨(⊂⍵),¨(⍳9)~⍵}⍬",
    ],
)
def test_a_search_that_starts_with_few_items_is_batched(source, watch):
    assert "ERROR" not in check(source)
    assert watch.results[-1]


def test_a_search_that_stays_small_is_seldom_tried(watch):
    check("f←{0=≡⍵:⍵ ⋄ +/∇¨⍵} ⋄ g←{f ⍵+⍳9} ⋄ (g⍣200)0 ⋄ f 9⍴1(2 3)")
    assert not any(watch.results)
    assert len(watch.results) < 8


def test_small_loops_are_left_alone(watch):
    check("{+/⍳⍵}¨⍳20 ⋄ {⍵+1}¨⍳100 ⋄ ({+/⍵}⍤1)3 100⍴x")
    assert watch.results == []


def test_a_function_that_keeps_failing_is_seldom_tried(watch):
    printed("f←{?⍵+1} ⋄ _←({f¨x}⍣100)0")
    assert 2 <= len(watch.results) <= 7


@pytest.mark.parametrize(
    "source",
    [
        "{⍵>50:⍳⍵ ⋄ ⍵ 1}¨x",
        "{⍵(⍳⍵)}¨x",
        "{⍵=0:'a' ⋄ ⍵}¨x",
        "{⍕⍵÷1+⍳9}¨x",
        "{+/⍵×⍳40|⍵}¨⍳300",
        "{⍵<250:⍵ ⋄ +/⍵×⍳5000}¨⍳300",
        "{⍵<2:⍵ ⋄ (∇ ⍵-1)+∇ ⍵-2}¨300⍴6 7.5",
        "keys{+/,⍵∘.×⍵}⌸x",
        "({⌈/,⍵}⌺3 3)grid",
        "x∘.{⍺,⍵}3↑y",
        "{⍵>50:⍬ ⋄ ⍬}¨x",
        "{⍵=0:1 ⋄ +/∇¨⍳⍵}¨8 9",
        "({⍵[⍒⍵],⍋⍵}⍤1)10 30⍴x",
        "2{⍺,⌽⍵}/parts",
        "{(2-/⍵),2+/1 1,⍵}¨parts",
        "{(⍵∊7 14)/⍳≢⍵}¨parts",
        "({(0@{⍵>9})⍵}⍤1)rows",
        "grid{x[⍺+⍵]}.{⍺⌊⍵}⍉grid",
    ],
)
def test_chunks_join_up(source, monkeypatch, watch):
    for module in chunks, drivers, recursion:
        monkeypatch.setattr(module, "CHUNK", 128)
    for module in budget, calls:
        monkeypatch.setattr(module, "MOST", 2048)
    assert printed(source, "force") == printed(source, "off")
    assert watch.results[0]


def peak_bytes(source, expected):
    tracemalloc.start()
    try:
        assert printed(source) == f"{expected}\n"
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_wide_temporaries_are_made_a_chunk_at_a_time(watch):
    peak = peak_bytes("+/{+/⍵×1000⍴0.5}¨⍳20000", 500 * sum(range(20000)))
    assert watch.results == [True]
    assert peak < 40 << 20  # all at once would take 160 MB


def test_a_large_result_that_lanes_share_is_not_copied(watch):
    peak = peak_bytes("u←1000⍴0.5 ⋄ v←-u ⋄ ≢{2|⍵:u ⋄ v}¨⍳20000", 20000)
    assert watch.results == [True]
    assert peak < 20 << 20  # copies would take 160 MB


def test_unfinished_calls_keep_within_the_budget(monkeypatch):
    monkeypatch.setattr(recursion, "MOST_HELD", 1 << 20)
    source = "⌊+/{⍵<1:0 ⋄ t←1000⍴⍵-⌊⍵ ⋄ (⊃t)+∇ ⍵-1}¨40+(⍳256)÷256"
    assert peak_bytes(source, 40 * sum(range(256)) // 256) < 30 << 20  # all at once, 80 MB


def test_batching_is_not_imported_until_it_is_needed():
    run = "miniapl.Workspace(accelerate='on').run('{⍵+1}¨⍳9')"
    code = f"import sys, miniapl; {run}; print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "miniapl.backends.offers" in found.stdout
    assert "miniapl.backends.batch.drivers" not in found.stdout


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="'on', 'off' or 'force'"):
        Workspace(accelerate="fast")


# From Roger Hui's "88 Hats".
WIN = """
assert←{⍺←'assertion failure' ⋄ 0∊⍵:⍺ ⎕signal 8 ⋄ shy←0}
win←{
  assert ⍵∊⍳m←⍴⍵:
  ⍺←m|∘.+⍨⍳m
  assert(⍴⍺)≡m,m:
  assert ⍺≡⍉⍺:
  G←⍺[0;]⍳⍺
  g←{G[⍺;⍵]}¨
  gi←{G[⍵;]⍳0}¨
  (⍳m) g gi (∘.≠⍨⍳m)g.×⍵
}
"""


@st.composite
def games(draw):
    """A product of two cyclic groups, with its elements shuffled but for the first, and hats."""
    p, q = draw(st.integers(1, 9)), draw(st.integers(2, 5))
    size = p * q
    order = [0, *draw(st.permutations(range(1, size)))]
    table = [[order.index((i // q + j // q) % p * q + (i + j) % q) for j in order] for i in order]
    return table, draw(st.lists(st.integers(0, size - 1), min_size=size, max_size=size))


def guesses(table, hats):
    """Each person names the hat that would make the product of all the hats their own number."""
    found = []
    for person in range(len(hats)):
        seen = 0
        for hat in hats[:person] + hats[person + 1 :]:
            seen = table[seen][hat]
        found.append(table[seen].index(person))
    return found


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(games())
def test_win_agrees_with_a_model_and_exactly_one_person_is_right(game):
    table, hats = game
    labels = " ".join(str(7 * item + 3) for row in table for item in row)
    source = f"{WIN}({len(hats)} {len(hats)}⍴{labels})win {' '.join(map(str, hats))}"
    for mode in "on", "force", "off":
        found = [int(word) for word in Workspace(accelerate=mode).run(source).split()]
        assert found == guesses(table, hats)
        assert sum(guess == hat for guess, hat in zip(found, hats)) == 1


@pytest.mark.parametrize(
    ("source", "is_batched"),
    [
        ("{+/⍵=x}¨⍳40", True),
        ("{+/(⍵=x)/y}¨⍳40", False),
        ("{+/(⍵=x)/y}¨⍳120", True),
        ("{⊃⌽⍵}¨40↑words", False),
    ],
)
def test_lanes_that_differ_must_be_more_to_make_a_batch(source, is_batched, watch, monkeypatch):
    monkeypatch.setattr(offers, "_IRREGULAR_LEAD", 3)
    check(source)
    assert watch.results == [True] * is_batched


def test_a_signal_that_raises_nothing_stays_shy():
    assert Workspace(accelerate="force").run("{⎕SIGNAL(⍵>9)/500}¨⍳3") == ""
