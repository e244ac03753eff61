"""`miniapl check`, and the reader of transcripts under it."""

import contextlib
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miniapl import Workspace
from miniapl.frontends import transcripts
from miniapl.frontends.check.blocks import CheckError
from miniapl.frontends.check.examples import examples_in
from miniapl.frontends.check.running import Run
from miniapl.frontends.cli import main
from miniapl.frontends.transcripts import pasted

ESSAY = """\
A heading

Some prose, in which x←1 is only mentioned.

   n←3
   2 n⍴1000 1 2 3
1000    1 2
   3 1000 1

n←4 would make the table one column wider.

n+1
n+1+0

twice←{
   ⍵,⍵
}
half←÷∘2

   twice half n
1.5 1.5
   2 2 2⍴'abcdefgh'
ab
cd

ef
gh

Next Section

   2 1 2⍴⍳4
0 1

2 3
   ⍳100
0 1 2 ...
   1 ⋄ ÷0
1
DOMAIN ERROR

The end.
"""
RESULT_LINES = [6, 7, 20, 22, 23, 25, 26, 31, 33, 35, 37, 38]


def outcomes(text, name):
    return Run(name, Workspace(), {}).outcomes(examples_in(text, name))


def verdicts(text, name="a.txt"):
    return [each.passed for each in outcomes(text, name)]


def test_a_brace_that_never_closes_is_not_read_again_at_every_line(monkeypatch):
    read, plain = [], transcripts.units
    monkeypatch.setattr(transcripts, "units", lambda text: read.append(text) or plain(text))
    lines = ["f←{", *["g←{", "⍵", "}"] * 300]
    assert (transcripts.statement_end(lines, 0), transcripts.statement_end(lines, 1)) == (1, 4)
    assert len("".join(read)) < 3 * len("\n".join(lines))


def test_text_is_no_further_plane_of_numbers():
    assert verdicts("      1 2\n1 2\n\n---\n") == [True]
    assert verdicts("      'abc'\nabc\n\ndef\n") == [False]


def test_an_essay_passes(capsys):
    Path("a.txt").write_text(ESSAY, "utf-8")
    assert main(["check", "a.txt"]) == 0
    assert capsys.readouterr().out == "a.txt: 6 passed, 0 failed\n"


@pytest.mark.parametrize("number", RESULT_LINES)
def test_a_changed_lost_or_doubled_row_fails(number):
    lines = ESSAY.split("\n")
    row = lines[number]
    for rows in ([], [row, row], [" " + row], [row[:-1] + "9"]):
        assert not all(verdicts("\n".join([*lines[:number], *rows, *lines[number + 1 :]])))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("      1 2\n1 2   \n\n\n", [True]),
        ("\xa0\xa0\xa01 2\n1\xa02", [True]),
        ("\t3\n3\n\t4\n4", [True, True]),
        ("   1\n1\n\n      1+1\n2", [True, True]),
        ("      ''\n\n      2 1⍴' a'\n\na", [True, True]),
        ("      1", [False]),
        ("      x←1\n1", [False]),
        ("      ⍪⍳2\n0\n1\n\n2\n3", [False]),
        ("      2 2⍴'abcd'\nab\ncd\n\nef\ngh", [False]),
        ("      ⍳20\n0 1 … 18 19\n      ⍳20\n0 ... 7 ... 19", [True, True]),
        ("      ⍳20\n0 ... 70 ... 19\n      10 11\n1 ...", [False, False]),
        ("      ⍪⍳9\n0\n...\n8\n      ⍪⍳2\n0\n1\n...", [True, False]),
        ("      '..#..#'\n..#...", [False]),
        ("      ÷0\nDOMAIN ERROR: Divide by zero\n      ÷0\n      ∧\n      1\n1", [True, True]),
        ("      ÷0\nDOMAIN ERROR\n  in f[0]\n      ÷0\n      ^\n  called from f", [True]),
        ("      ÷0\nRANK ERROR\n      1\nDOMAIN ERROR", [False, False]),
        ("      'oh no'⎕SIGNAL 500\noh no", [True]),
        ("      (1\nSYNTAX ERROR\n      1)\nSYNTAX ERROR", [True, True]),
        ("      {\n      1\n1", [False, True]),
        ("      'f←1'\nf←1\n      'f←1'\nf←2", [True, False]),
        ("      ∇r←f x\n[1]   r←x+1\n[2]   ∇\n      f 1\n2", [True, True]),
        ("      1\n1\n\n    1+1\n3\n\n    An indented line of prose.\n", [True, False]),
        ("      x←1\n\nDOMAIN ERROR", [False]),
        ("      ⎕OFF\n      1\n1", [False, True]),
    ],
)
def test_layouts(text, expected):
    assert verdicts(text) == expected


def test_the_blocks_of_markdown_hold_no_prose():
    page = """\
```apl
x←2
x+1
```
- In a list:

  ~~~ APL
        x
  2

  prose
  ~~~
"""
    assert verdicts(page, "a.md") == [True, True, False]


@pytest.mark.parametrize(
    "page",
    [
        "> ```apl\n>       '' ⋄ 2\n>\n> RESULT\n> ```\n",
        "1. ```apl\n         1+1\n   RESULT\n   ```\n",
        "\t```{.apl}\n\t      1+1\n\tRESULT\n\t```\n",
        "```apl\n    1+1\nRESULT\n```\n",
        "```apl\n1+1\nRESULT\n```\n",
    ],
)
def test_no_block_escapes_checking(page):
    assert verdicts(page.replace("RESULT", "2"), "a.md") == [True]
    assert verdicts(page.replace("RESULT", "3"), "a.md") == [False]


@pytest.mark.parametrize("text", ["      ⍝ a comment\n", "x←1\n"])
def test_a_file_that_tests_nothing_fails(text):
    Path("a.txt").write_text(text, "utf-8")
    assert main(["check", "a.txt"]) == 1


def test_update_never_writes_over_prose(capsys):
    text = "   1+1\n3\nAnd this is what it means.\n"
    Path("a.txt").write_text(text)
    assert main(["check", "--update", "a.txt"]) == 1
    assert Path("a.txt").read_text() == text
    assert "put a blank line above it" in capsys.readouterr().out


def test_a_mismatch_has_a_place_and_a_diff(capsys):
    Path("a.txt").write_text("\n      ⍪⍳2\n0\n2\n      ⍪⍳99\n", "utf-8")
    assert main(["check", "a.txt"]) == 1
    out = capsys.readouterr().out
    assert "a.txt:2: the result differs\n       ⍪⍳2\n 0\n-2\n+1\n" in out
    assert out.endswith("59 more lines\n\na.txt: 0 passed, 2 failed\n")


def test_statuses(capsys):
    Path("none.txt").write_text("Only prose.\n")
    Path("junk.txt").write_bytes(b"\x81\xc3\x28")
    Path("one.txt").write_text("   ⍳2\n1 2\n", "utf-8")
    assert main(["check", "none.txt"]) == 1
    assert main(["check", "junk.txt"]) == 2
    assert main(["check", "one.txt"]) == 1
    assert main(["check", "--io", "1", "one.txt"]) == 0
    assert main(["--dyalog", "check", "absent.txt", "one.txt"]) == 2
    assert "absent.txt" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_update_changes_only_wrong_results(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    frame = "Prose.\xa0 \n\n   ⍪⍳3\n{}\nMore.\n\n   ⍳9\n0 ...  \n   x←1\n{}   ÷0{}"
    path = Path("a.txt")
    path.write_bytes(saved(frame.format("7\n", "1\n", "")))
    path.chmod(0o640)
    mode = path.stat().st_mode
    assert main(["check", "--update", "a.txt"]) == 0
    assert path.read_bytes() == saved(frame.format("0\n1\n2\n", "", "\nDOMAIN ERROR"))
    assert (path.stat().st_mode, os.listdir()) == (mode, ["a.txt"])


def test_update_keeps_the_margin_of_a_block():
    Path("a.md").write_text("  ```apl\n        1+1\n  3\n  ```\n")
    assert main(["check", "--update", "a.md"]) == 0
    assert Path("a.md").read_text() == "  ```apl\n        1+1\n  2\n  ```\n"


def test_a_failed_update_leaves_the_file(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    Path("a.txt").write_text("   1\n2\n")
    assert main(["check", "--update", "a.txt"]) == 2
    assert (Path("a.txt").read_text(), os.listdir()) == ("   1\n2\n", ["a.txt"])


def test_a_bug_never_passes(monkeypatch):
    monkeypatch.setattr(Workspace, "run", lambda *_, **__: [][0])
    Path("a.txt").write_text("   1\nINTERNAL ERROR\n")
    assert main(["check", "--update", "a.txt"]) == 1


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("      1+1", None),
        ("f←{\n      ⍵\n}\nf 1", None),
        ("a←1\nf←{\n   ⍵", None),
        ("x←[\n      1 2", None),
        ("   (1\nSYNTAX ERROR\n   2", ["(1", "2"]),
        ("   1+1\n2\n   x←3", ["1+1", "x←3"]),
        ("1+1\n2\n      x←3", ["1+1", "x←3"]),
        ("2\n      x←3\n      x", ["x←3", "x"]),
    ],
)
def test_what_is_a_pasted_transcript(text, sources):
    reader = pasted(text)
    assert sources == (reader and [entry.source for entry in reader.entries()])


PIECES = ["", "   ", "      ", "1", "⍳3", "f←{", "}", "(", "∇", "...", "^", "```apl", "```", "÷0"]
PIECES += ["DOMAIN ERROR", "Some words of prose here.", "\t", "\r", "2 1 1⍴1000 1", "''"]


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=3).map("".join), max_size=10))
def test_any_text_can_be_read(lines):
    text = "\n".join(lines)
    pasted(text)
    for name in ("a.txt", "a.md", "a.rst", "a.tex", "a.html"):
        with contextlib.suppress(CheckError):
            assert not any(each.is_bug for each in outcomes(text, name))
