"""Reading a transcript: which lines are typed, which are results, and which are prose.

The layout alone cannot say. A row of a matrix may be indented as a prompt is, and the paragraph
after a result may be its next plane. So the reader takes turns with whoever runs the inputs,
and looks at what an input really printed to see where its written result ends.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from miniapl.errors import ERROR_NAMES
from miniapl.syntax.script import is_complete, units

PROMPTS = (3, 6)

_DEFINITION = re.compile(
    r"∇|:(?:Namespace|Class|Interface)\b|\]dinput\b|⍝ *miniapl:|⎕?(?:[^\W\d]|[∆⍙])[\w∆⍙]* *←",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(r"'[^']*'|⍝.*|\{.*")
_PROSE = re.compile(r"(?:\b[^\W\d_]{2,},? +){4}|[^\W\d_]{2}[.:?!]$| \.$")
_DATA = re.compile(r"(?=.*[\d─-╿])(?:[\d¯.EJ ─-╿]+|.*[─-╿].*)")
_LINE_NUMBER = re.compile(r" *\[\d+\]")
_CARET = re.compile(r" *[\^∧] *")
_CUT = re.compile(r"(?<!\S)(?:\.\.\.|…)(?!\S)")
_GLYPH = re.compile(r"[←⌶-⍺⎕⊂⊃⊆⊢⊣⊖⊤⊥⌈⌊∇∊∘∧∨∩∪≡≢≠≤≥×÷¯¨○↑↓⋄]")
_NOTE = re.compile(r"[^⍝←{]*?(\s*⍝.*)")


class Entry(NamedTuple):
    """One input, of one line or several."""

    line: int  # the index of its first line
    source: str
    prompted: bool
    listing: bool  # from a block of code with no prompts, which need show no results


def tidy(line: str) -> str:
    """A line without the differences that nobody can see."""
    return line.replace("\xa0", " ").rstrip()


def _indent(line: str) -> int:
    return PROMPTS[-1] if line.startswith("\t") else len(line) - len(line.lstrip(" "))


def is_prose(line: str) -> bool:
    return bool(_PROSE.search(_NOT_PROSE.sub("", line).rstrip()))


def is_definition(line: str) -> bool:
    return bool(_DEFINITION.match(line)) and not is_prose(line)


def has_glyphs(text: str) -> bool:
    return bool(_GLYPH.search(text))


def _is_code(line: str) -> bool:
    return has_glyphs(line) and not (is_prose(line) or _DATA.fullmatch(line))


def _is_prompted(lines: Sequence[str], at: int) -> bool:
    """A prompt of another width counts if a result follows, or a slip would hide the example."""
    line, below = lines[at], "".join(lines[at + 1 : at + 2])
    if _indent(line) in PROMPTS:
        return True
    if not below or _indent(below) >= _indent(line) or is_prose(line) or _DATA.fullmatch(line):
        return False
    if _DATA.fullmatch(below) or names_error(below):
        return True
    return has_glyphs(line) and not (is_prose(below) or has_glyphs(below) or below.strip() == "}")


def is_transcript(lines: Sequence[str]) -> bool:
    """Whether lines that nobody has marked as APL show an input of it."""
    for at, line in enumerate(lines):
        below = "".join(lines[at + 1 : at + 2])
        answered = _indent(below) < _indent(line) and (_DATA.fullmatch(below) or names_error(below))
        opens = not at or not lines[at - 1]
        is_input = _is_code(line) or (opens and answered and not is_prose(line))
        if is_input and _is_prompted(lines, at):
            return True
    return False


def note_on(row: str, printed: Sequence[str]) -> str:
    """The comment that an author has put beside a row of a result, or in place of one."""
    found = _NOTE.fullmatch(row)
    return found[1] if found and not any("⍝" in each for each in printed) else ""


def without_notes(written: Sequence[str], printed: Sequence[str]) -> list[str]:
    notes = [note_on(row, printed) for row in written]
    return [row.removesuffix(note) for row, note in zip(written, notes) if not row or row != note]


def statement_end(lines: Sequence[str], start: int) -> int:
    """Where the statement that starts here ends. One that never does is one line long."""
    height = 1
    while first := next(units(_source(lines[start : start + height])), None):
        last = min(start + first.text.count("\n") + 1, start + height)
        for end in range(start + 1, last + 1):
            if _fails(lines, end) or (end == last and first.complete):
                return end
        if start + height >= len(lines):
            break
        height *= 4  # so that a long statement is not read again at each of its lines
    return start + 1


def statements(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Where each statement starts, and its source, in lines that hold nothing else."""
    at = 0
    while at < len(lines):
        start, at = at, statement_end(lines, at)
        if lines[start].strip():
            yield start, _source(lines[start:at])


def _fails(lines: Sequence[str], end: int) -> bool:
    """Whether an error is written after the statement that ends here."""
    return end < len(lines) and names_error(lines[end]) != ""


def _source(lines: Sequence[str]) -> str:
    """The lines without their prompt, or the line numbers of Dyalog's ∇ editor."""
    prompt = " " * _indent(lines[0])
    if lines[0].lstrip().startswith("∇"):
        lines = [_LINE_NUMBER.sub("", x, 1) if _LINE_NUMBER.match(x) else x for x in lines]
    return "\n".join([line.removeprefix(prompt) for line in lines])


class Reader:
    """Call `result` after running each of `entries`."""

    def __init__(self, lines: Sequence[str], prose: bool = True) -> None:
        self.lines = [tidy(line) for line in lines]
        self.prose = prose  # whether there may be any
        self.prompt = 0  # the width of the latest one
        self.at = 0
        self.passed_over: list[int] = []  # lines among the prose that may be inputs

    def entries(self) -> Iterator[Entry]:
        ended = 0
        while self.at < len(self.lines):
            start, line = self.at, self.lines[self.at]
            opens_paragraph = start == ended or not self.lines[start - 1]
            prompted = _is_prompted(self.lines, start)
            if prompted or (line and not self.prose) or (opens_paragraph and is_definition(line)):
                self.prompt = _indent(line) if prompted else self.prompt
                self.at = statement_end(self.lines, start)
                listing = not (self.prose or self.prompt)
                yield Entry(start, _source(self.lines[start : self.at]), prompted, listing)
                ended = self.at
            else:
                self.at += 1
                answered = _DATA.fullmatch("".join(self.lines[self.at : self.at + 1]))
                if _is_code(line) and (answered or (opens_paragraph and _indent(line))):
                    self.passed_over.append(start)

    def result(self, printed: Sequence[str], error: str | None = None) -> range:
        """The lines written as the result of the latest entry, without trailing blank ones."""
        start = end = first = self.at
        for at in range(start, len(self.lines)):
            line = self.lines[at]
            if at < end or not line:
                continue
            note = note_on(line, printed)
            if note == line and not (_indent(line) or is_definition(line)):
                first += 1  # which keeps the rows in step with those printed
                continue
            line = line.removesuffix(note) or line
            actual = printed[at - first] if at - first < len(printed) else ""
            if line != actual and not self._continues(range(start, end), at, line, actual):
                break
            is_report = names_error(line, [error] if error else [])
            end = _report_end(self.lines, at) if is_report else at + 1
        self.at = end
        return range(start, end)

    def _continues(self, so_far: range, at: int, line: str, actual: str) -> bool:
        """Whether a line that is not what was printed there is part of the result even so."""
        if not (self.prose or self.prompt):  # in a listing, anything else is code
            return bool(_DATA.fullmatch(line))
        if _indent(line) in ((self.prompt,) if self.prompt else PROMPTS):
            return _indent(actual) >= _indent(line) and bool(_DATA.fullmatch(line))
        if _indent(line) > _indent(actual) and _is_prompted(self.lines, at):
            is_input = has_glyphs(line) or _indent(line) in PROMPTS
            if is_input and not _DATA.fullmatch(line):
                return False
        if is_definition(line):
            return is_definition(actual)
        if at == so_far.stop or not self.prose or line in ERROR_NAMES.values():
            return True
        return bool(_DATA.fullmatch(line) or _CUT.fullmatch(line)) or self._is_plane(so_far, at)

    def _is_plane(self, so_far: range, at: int) -> bool:
        """Whether the paragraph here has the height and width of the one before it."""
        before = list(itertools.takewhile(bool, (self.lines[i] for i in reversed(so_far))))
        here = list(itertools.takewhile(bool, self.lines[at : at + len(before) + 1]))
        here = [line for line in here if _indent(line) != self.prompt]
        if all(map(_DATA.fullmatch, before)):  # the next plane would be numbers too
            return False
        if len(here) != len(before) or is_prose(self.lines[at]):
            return False
        return max(map(len, here)) == max(map(len, before))


def _report_end(lines: Sequence[str], at: int) -> int:
    """An error's name may be followed by its place, its source, a caret and its callers."""
    following = lines[at + 1 : at + 4]
    carets = [i for i, line in enumerate(following) if _CARET.fullmatch(line)]
    if not carets or (carets[0] == 2 and _indent(following[0]) != 2):
        return at + 1
    end = at + 2 + carets[0]
    if lines[at].startswith("⍎") and _CARET.fullmatch("".join(lines[end + 1 : end + 2])):
        end += 2
    while end < len(lines) and lines[end].startswith(("  called from ", "  … ")):
        end += 1
    return end


def names_error(line: str, raised: Sequence[str] = ()) -> str:
    """The error that a line reports, if any. `raised` adds the names that ⎕SIGNAL has made."""
    line = line.removeprefix("⍎")
    for name in raised:
        if line == name or line.startswith(name + ":"):
            return name
    return name if (name := line.partition(":")[0]) in ERROR_NAMES.values() else ""


def error_names_only(lines: Sequence[str], raised: Sequence[str] = ()) -> list[str]:
    """The lines, with the report of each error cut down to its first."""
    kept, at = [], 0
    while at < len(lines):
        kept.append(lines[at])
        has_caret = _CARET.fullmatch("".join(lines[at + 2 : at + 3]))
        at = _report_end(lines, at) if has_caret or names_error(lines[at], raised) else at + 1
    return kept


def has_cuts(written: Sequence[str]) -> bool:
    return any(map(_CUT.search, written))


def agrees(written: Sequence[str], printed: Sequence[str], raised: Sequence[str] = ()) -> bool:
    """Whether a written result shows what was printed, where each error is a row with its name."""
    if not raised:
        return _rows_agree(written, printed)
    rows = error_names_only(written, raised)
    named = [names_error(row, raised) for row in rows]
    if [name for name in named if name in raised][-len(raised) :] != list(raised):
        return False  # an ellipsis never stands for an error
    return _rows_agree([x if x in raised else row for row, x in zip(rows, named)], printed)


def _rows_agree(written: Sequence[str], printed: Sequence[str]) -> bool:
    reached = {0}  # how many printed rows the written ones so far can stand for
    for row in written:
        if _CUT.fullmatch(row.strip()) and reached:
            reached = set(range(min(reached) + 1, len(printed) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(printed) and _row_agrees(row, printed[n])}
    return len(printed) in reached


def _row_agrees(written: str, printed: str) -> bool:
    first, *rest = _CUT.split(written)
    if not rest:
        return written == printed
    at = len(first)
    for piece in rest[:-1]:
        found = printed.find(piece, at)
        if found < 0:
            return False
        at = found + len(piece)
    return printed.startswith(first) and printed[at:].endswith(rest[-1])


def pasted(text: str) -> Reader | None:
    """A reader of this text, if it is a transcript and not plain source."""
    lines = [tidy(line) for line in text.split("\n")]
    starts, at = [], 0
    while at < len(lines):
        starts += [at] if lines[at] else []
        end = statement_end(lines, at)
        if not (is_complete(_source(lines[at:end])) or is_prose(lines[at]) or _fails(lines, end)):
            break  # an unfinished block, whose indents are not prompts
        at = end
    prompts = [_indent(lines[at]) for at in starts if _is_prompted(lines, at)]
    if len(starts) < 2 or not prompts:
        return None
    # A selection often begins after the first prompt.
    first = lines[0]
    if first and lines[1] and not (is_prose(first) or _DATA.fullmatch(first)):
        lines[0] = first if _is_prompted(lines, 0) else " " * prompts[0] + first.lstrip()
    return Reader(lines)
