"""Running a file's blocks in order, in one workspace."""

from __future__ import annotations

import contextlib
import io
import re
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path

from miniapl.display.output import REDRAW
from miniapl.errors import APLError
from miniapl.frontends.check import dyalog_kernel
from miniapl.frontends.check.blocks import LINE_END, Block, CheckError, Printed, joined
from miniapl.frontends.check.deadline import TooSlow, run_within
from miniapl.frontends.check.directives import directives_of
from miniapl.frontends.check.options import DEFAULT_TIMEOUT, MARKS, Options, layered, parse
from miniapl.frontends.check.outcomes import Outcome, Verdict, trimmed
from miniapl.frontends.notebook.cells import pictures_to, show_briefly, with_glyphs
from miniapl.frontends.transcripts import Reader, agrees, statements, tidy, without_notes
from miniapl.python.workspace import Workspace, session_of

# These reply with how the session was, or when a file was saved, which no reader can repeat.
_REPLIES = re.compile(r"\s*(\](box|boxing|rows)|\)(copy|load|save))\b", re.IGNORECASE)


def run_file(
    name: str, blocks: Sequence[Block], options: Options
) -> Generator[Outcome, None, None]:
    """Run a file's examples in a new workspace, and in the folder that the options name."""
    workspace = Workspace(accelerate=options.get("accelerate"), max_bytes=options.get("max_bytes"))
    with contextlib.ExitStack() as stack:
        if options.get("folder") == "temporary":
            temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            stack.enter_context(contextlib.chdir(stack.enter_context(temporary)))
        else:  # which also undoes an example's own change of folder
            beside = options.get("folder") == "file"
            stack.enter_context(contextlib.chdir(Path(name).parent if beside else "."))
        yield from Run(name, workspace, options).outcomes(blocks)


def with_defaults(blocks: Sequence[Block], *layers: Options) -> Options:
    """The options for a file. A notebook runs as its kernel did, unless they say otherwise."""
    recordings = [block.recording for block in blocks if block.recording]
    implied: Options = {"folder": "file"} if recordings else {}
    if any("dyalog" in recording.kernel for recording in recordings):
        implied["dyalog"] = True
    return layered(implied, *layers)


class Run:
    def __init__(self, name: str, workspace: Workspace, options: Options) -> None:
        self.name, self.workspace, self.options = name, workspace, options
        self.state = session_of(workspace)
        self.state.read_line = lambda: ""  # an example never waits for the keyboard
        self.drawing = dyalog_kernel.Drawing()
        self.timeout = DEFAULT_TIMEOUT
        self.skipping = False

    def outcomes(self, blocks: Sequence[Block]) -> Iterator[Outcome]:
        self._set(self.options, None)
        for block in blocks:
            marks = self._obey(block.control, block.lines.start)
            if block.unread:
                yield Outcome(block, block.lines.start, Verdict.SKIPPED, block.unread)
            elif self.skipping or marks.get("skip"):
                yield _skipped(block, block.lines.start)
            elif block.recording or block.answer is not None:
                yield self._cell(block, marks)
            else:
                yield from self._transcript(block, marks)

    def _obey(self, words: str, line: int) -> Options:
        """Make a directive's settings, which last, and return its marks."""
        options = parse(words, line)
        self._set(options, line)
        return {mark: options[mark] for mark in MARKS if mark in options}

    def _set(self, options: Options, line: int | None) -> None:
        self.timeout = options.get("timeout", self.timeout)
        self.skipping = options.get("skip-rest", self.skipping)
        if "dyalog" in options:
            self.state.generator = int(options["dyalog"])
        sources = []
        if (origin := options.get("io", options.get("dyalog"))) is not None:
            self.state.origin = int(origin)  # which )clear goes back to
            sources.append(f"⎕IO←{origin:d}")
        if "pp" in options:
            sources.append(f"⎕PP←{options['pp']}")
        if (box := options.get("box")) is not None:
            words = box if isinstance(box, str) else "on" if box else "off"
            self.drawing.settle_boxing()
            sources.append("]box " + re.sub(r"^(min|mid|max)\b", r"on -style=\1", words))
        setup = options.get("setup", [])
        for source in sources + ([setup] if isinstance(setup, str) else setup):
            if error := self._execute(source, None, self.timeout).error:
                raise CheckError(f"setting up failed: {error}", line)

    def _marks(self, source: str, line: int, inherited: Options) -> Options:
        """Those of one example. A time limit beside it is for it alone."""
        marks = {}
        for mark in MARKS:
            texts = self.options.get(mark, False)
            marks[mark] = any(x in source for x in texts) if isinstance(texts, list) else texts
        own = parse(directives_of(source), line)
        alone = {key: own.pop(key) for key in ("timeout", *MARKS) if key in own}
        self._set(own, line)
        marks |= {"timeout": self.timeout} | inherited | alone
        marks["skip"] |= self.skipping or source in self.options.get("withheld", ())
        return marks

    def _transcript(self, block: Block, inherited: Options) -> Iterator[Outcome]:
        reader = Reader(block.texts, block.prose)
        pending: Options = {}
        for entry in reader.entries():
            line = block.rows[entry.line].line
            if entry.source.lstrip().startswith("⍝"):
                pending |= self._obey(directives_of(entry.source), line)
                if not entry.prompted:
                    continue
                marks = {"timeout": 0}
            else:
                marks, pending = self._marks(entry.source, line, inherited | pending), {}
            if marks.get("skip"):
                reader.result([])
                yield _skipped(block, line)
                continue
            outcome = Outcome(block, line, Verdict.RAN, source=entry.source)
            started = time.monotonic()
            outcome.outputs = [output := self._execute(entry.source, line, marks["timeout"])]
            outcome.seconds = time.monotonic() - started
            rows = reader.result(outcome.printed, output.rows[-1] if output.error else None)
            outcome.written = without_notes(reader.lines[rows.start : rows.stop], outcome.printed)
            outcome.place = block.rows[rows.start - 1 : rows.stop]
            outcome.is_example = bool(rows) or (entry.prompted and entry.source[:1] != "⍝")
            silent = entry.listing or _REPLIES.match(entry.source) or marks.get("varies")
            yield _judged(outcome, marks, compare=bool(rows) or not silent)
        for at in reader.passed_over:
            why = "it looks like an input, but is not indented as one"
            yield Outcome(block, block.rows[at].line, Verdict.SKIPPED, why)

    def _cell(self, block: Block, inherited: Options) -> Outcome:
        """Run a block whose results all stand together, apart from it."""
        line, source = block.rows[0].line, joined(block.rows).strip("\n")
        marks = self._marks(source, line, inherited)
        if marks["skip"]:
            return _skipped(block, line)
        outcome = Outcome(block, line, Verdict.RAN, source=source, is_example=True)
        recording, started = block.recording, time.monotonic()
        if recording and not recording.by_dyalog:
            outcome.written = trimmed(recording.rows)
            brief = any("Cut short" in row for row in recording.rows)
            self.state.show = show_briefly if brief else None
            outcome.outputs = [self._execute(with_glyphs(source), line, marks["timeout"])]
        else:
            written = recording.rows if recording else [tidy(x.text) for x in block.answer or ()]
            outcome.written, outcome.place = trimmed(written), block.answer or ()
            outcome.outputs = self._line_by_line(block, marks["timeout"])
            outcome.written = without_notes(outcome.written, outcome.printed)
        outcome.seconds = time.monotonic() - started
        return _judged(outcome, marks, compare=True)

    def _line_by_line(self, block: Block, limit: float) -> list[Printed]:
        """As in Dyalog's session, an error ends only its own statement."""
        outputs: list[Printed] = []
        recorded = block.recording.rows if block.recording else []
        for at, source in statements(dyalog_kernel.with_dels(block.texts)):
            rest = recorded[sum(len(each.rows) for each in outputs) :]
            rows, error = self._execute(source, block.rows[0].line + at, limit, rest)
            if _REPLIES.match(source) and block.recording and not error:
                rows = dyalog_kernel.reply(rest)
            if any(rows):
                rows = [""] * (dyalog_kernel.blanks(rest) - dyalog_kernel.blanks(rows)) + rows
            outputs.append(Printed(rows, error))
            if isinstance(error, TooSlow):
                break
        return outputs

    def _execute(
        self, source: str, line: int | None, limit: float, drawn: Sequence[str] = ()
    ) -> Printed:
        """Run some source. `drawn` is what Dyalog showed from here on, in its own way."""
        output = io.StringIO()
        failure: Exception | None = None
        place = ("", 1) if line is None else (self.name, line + 1)

        def likeness(text: str) -> float:
            return dyalog_kernel.alike(_rows(output.getvalue() + text), drawn)

        def run() -> None:
            self.workspace.run(source, output=output, name=place[0], line=place[1])

        self.drawing.notice(source)
        redraw = partial(self.drawing.fit, likeness=likeness, recorded=drawn)
        token = REDRAW.set(redraw if drawn else None)
        try:
            with pictures_to(len):
                run_within(limit, run)
        except SystemExit:
            failure = APLError(11, "an example cannot end the session")
        except Exception as error:
            failure = error
        finally:
            REDRAW.reset(token)
        rows = _rows(output.getvalue())
        if failure is None:
            return Printed(rows)
        name = failure.name if isinstance(failure, APLError) else "INTERNAL ERROR"
        return Printed([*rows, tidy(name)], failure)


def _rows(text: str) -> list[str]:
    rows = LINE_END.split(text)
    return [tidy(row) for row in (rows if rows[-1] else rows[:-1])]


def _skipped(block: Block, line: int) -> Outcome:
    return Outcome(block, line, Verdict.SKIPPED, "it is marked skip", is_example=True)


def _judged(outcome: Outcome, marks: Options, compare: bool) -> Outcome:
    errors = outcome.errors
    names = [output.rows[-1] for output in outcome.outputs if output.error]
    if outcome.timed_out or outcome.is_bug:
        good = False
    elif compare and agrees(outcome.written, outcome.printed, names):
        good = True
    elif errors:
        good = bool(marks.get("may-raise")) and not outcome.written
    else:
        good = bool(marks.get("varies")) or not compare
    if outcome.is_bug:
        outcome.verdict = Verdict.FAILED
    elif outcome.block.doubt and (outcome.block.recording or not good):
        outcome.verdict, outcome.remark = Verdict.SKIPPED, outcome.block.doubt
        outcome.is_example = False
    elif marks.get("xfail") and not good:
        outcome.verdict = Verdict.XFAILED
    elif marks.get("xfail") and outcome.written:
        outcome.verdict, outcome.remark = Verdict.FAILED, "it is marked xfail, but it passes"
    elif good:
        outcome.verdict = Verdict.PASSED if outcome.written else Verdict.RAN
    else:
        outcome.verdict = Verdict.FAILED
        if outcome.timed_out:
            outcome.remark = str(errors[-1])
        elif not compare:
            outcome.remark = "it ends in an error"
    return outcome
