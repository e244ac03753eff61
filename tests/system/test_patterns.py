"""Patterns mean what they do in PCRE2, and none can run for ever."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miniapl import Workspace
from miniapl.errors import APLError
from miniapl.system.text import patterns
from miniapl.system.text.patterns import Flags, Pattern

ATOMS = r"""a b A é . \w \W \d \s \S \h \R \N \n \x41 \x{e9} \040 \. \Qa.\E [ab] [^a] []a] [a-c-]
    [\d_] [^\W\d] [[:upper:]] [[:^alpha:]b] \p{Lu} \PL (a|b) (?:ab|a) (?>a+) (?<n>a)\k<n> (b)\1
    (?i:a) { \v \V \H [\h\v] [^\s\S] [\Qa-\E] [a&&b] [+--] [[a] a{e} \cJ \o{141} \e (?'m'b)\k{m}
    (?<o>a|b)\g<o> (?<p>.)\g{p} [[:punct:]]"""
OTHERS = r"^ $ \A \z \Z \b \B | (?=a) (?<!b) (?i) (?-i) (?s) (?m) (?#c)"
repeated = st.builds(
    str.__add__,
    st.sampled_from(ATOMS.split()),
    st.sampled_from(["", "", "*", "+?", "?", "{1,2}", "++"]),
)
sources = st.lists(repeated | st.sampled_from([*OTHERS.split(), "(?x) a #c\n"]), max_size=4).map(
    "".join
)
blocks = st.lists(st.sampled_from([*"abAéÉ1_ .-&[\n\r\v", "\r\n"]), max_size=8).map("".join)


def spans(matches):
    return [match.span() for match in matches]


def by_pcre2(source, flags, block):
    pcre2 = pytest.importorskip("pcre2")
    source = re.sub(r"\\x\{?(\w\w)\}?", r"\\N{U+\1}", source)  # the package has JavaScript's \x
    bits = pcre2.I * flags.ignore_case | pcre2.M * flags.multiline | pcre2.S * flags.dot_all
    try:
        pattern = pcre2.compile(
            "(*ANY)" + "(?U)" * flags.lazy + source, bits | pcre2.A * (not flags.unicode)
        )
    except pcre2.PatternError:  # such as a name given to two groups
        return None
    return spans(pattern.finditer(block))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(sources, st.builds(Flags, *[st.booleans()] * 5), blocks)
def test_matches_are_those_of_pcre2(source, flags, block):
    if (expected := by_pcre2(source, flags, block)) is not None:
        assert spans(Pattern(source, flags).matches(block)) == expected


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize(
    ("source", "printed"),
    [
        (r"'\((?:[^()]|(?R))*\)'⎕S 1⊢'a(b(c))d'", "6"),
        (r"'a\Kb'⎕S 0⊢'abb'", "1"),
        (r"'(*UCP)\w+'⎕S 1⍠'Greedy' 0⊢'éé'", "1 1"),
        (r"'(?U)a+'⎕S 1⊢'aa'", "1 1"),
        (r"'x|\K(a|b)+'⎕S 1⊢'x',(1E5⍴'ab')", "1 100000"),
        (r"'(<)?a(?(1)>)'⎕S 1⊢'<a> a>'", "3 1"),
        (r"'<.*?>(*SKIP)(*F)|a'⎕S 0⊢'<a>a'", "3"),
        (r"'\p{Greek}'⎕S 0⊢'aβ'", "1"),
        (r"'(?<=a|bc)d'⎕S 0⊢'bcd'", "2"),
        (r"'(?x) a # ['⎕S 0⊢'ba'", "1"),
    ],
)
def test_the_length_of_the_text_changes_nothing(source, printed, padding):
    assert Workspace().run(f"{source},{padding}⍴'!'").strip() == printed


@pytest.mark.parametrize("source", ["a(*COMMIT)b", "(*CRLF)a", "a(?U)b*", r"(a)\g{-1}"])
def test_what_the_engine_lacks_is_refused(source):
    with pytest.raises(APLError, match="NONCE ERROR"):
        Workspace().run(f"'{source}'⎕S 0⊢'ab'")


@pytest.mark.parametrize(
    "pattern", ["a{100000000}", "((a{999}|b){999,}){9}", "(?x)(a{2000}) {2000}"]
)
def test_a_pattern_too_large_to_compile_is_refused(pattern):
    with pytest.raises(APLError, match=r"LIMIT ERROR: .* repeats over"):
        Workspace().run(f"'{pattern}'⎕S 0⊢'a'")


def test_repeats_side_by_side_do_not_multiply():
    pattern = r"[(]a{2000}\)(b{2000})c{2000,9999999}"
    assert Workspace().run(f"'{pattern}'⎕S 1⊢1 2000 1 2000 2001/'(a)bc'") == "6003\n"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.02)


@pytest.mark.parametrize("text", ["(60⍴'a'),'!'", "'a',(60⍴'a'),5000⍴'!'"])
def test_endless_backtracking_is_an_error(impatient, text):
    with pytest.raises(APLError, match="LIMIT ERROR"):
        Workspace().run(f"'(a|aa)+$'⎕S 0⊢{text}")


def test_the_operands_time_does_not_count(impatient):
    assert Workspace().run("'a*'⎕R{'-'⊣+/⌽?3E6⍴0}'baaca'") == "-b--c--\n"


def test_a_choice_of_plain_words():
    from miniapl.system.text.patterns import Flags, compile_pattern

    pattern = compile_pattern("ab|abc|é1", Flags())
    assert pattern.words is not None
    assert [found.span() for found in pattern.matches("ab abc\r\né1 AB", 1)] == [(3, 5), (8, 10)]
    assert len(list(compile_pattern("ab|cd", Flags(ignore_case=True)).matches("AB cD"))) == 2
