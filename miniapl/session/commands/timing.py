"""`]time` and `]runtime`."""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from miniapl.backends.scripts import run_code
from miniapl.errors import syntax_error
from miniapl.runtime.context import current_space, session
from miniapl.runtime.frames import Abort, Jump
from miniapl.session.commands import command
from miniapl.session.commands.words import split
from miniapl.syntax.lexer import CLOSERS, OPENERS, tokens
from miniapl.syntax.source import Source
from miniapl.values.functions import Role, role_of

_BUDGET = 0.2  # seconds for each expression, unless one run takes longer
_BATCH = 0.002  # seconds; long enough for the clock's own cost not to matter
_BAR = 24  # characters, for the slowest of several expressions
_CLOCKS = ("CPU (avg):", "Elapsed:")
_MODIFIER = re.compile(r"(?<!\S)-(?:c|co|com|comp|compare|r[a-z]*=\S+)(?!\S)")
_SINGLY_QUOTED = re.compile(r"'((?:[^']|'')*)'")
_QUOTED = re.compile(r'"((?:\'[^\']*\'|[^"])*)"')


@command("]time", 'EXPR | "EXPR" "EXPR"...')
def time_expressions(line: str) -> None:
    """Time an expression, or compare several."""
    sources, write = split_expressions(line), session().write
    with _quietly():
        seconds = [_best_time(functools.partial(run_code, Source(each))) for each in sources]
    width = max(map(len, sources))
    for source, taken in zip(sources, seconds):
        row = f"{source:{width}}  {duration(taken):>8}"
        if len(sources) > 1:
            row += f"  {taken / min(seconds):7.1f}×  " + "█" * round(_BAR * taken / max(seconds))
        write(row.rstrip() + "\n")


@command("]runtime", 'EXPR | "EXPR"... [-repeat=N|Ns] [-compare]')
def run_time(line: str) -> None:
    """Time expressions as Dyalog's command does: one run of each, unless more are asked for."""
    given = split(" ".join(_MODIFIER.findall(line)), ["repeat", "compare"])[1]
    line, repeat = _MODIFIER.sub("", line).strip(), str(given.get("repeat", 1))
    if not _SINGLY_QUOTED.sub("", line).strip():  # Dyalog's commands take either quote
        line = _SINGLY_QUOTED.sub(lambda text: '"' + text[1].replace("''", "'") + '"', line)
    if "compare" in given:
        return time_expressions(line)
    if not (amount := re.fullmatch(r"([1-9]\d{0,9})(s?)", repeat)):
        raise syntax_error("-repeat takes a count or seconds, as in -repeat=100 or -repeat=2s")
    least, seconds = (1, int(amount[1])) if amount[2] else (int(amount[1]), 0)
    for source in split_expressions(line):
        count, start, cpu = 0, time.perf_counter(), time.process_time()
        with _quietly():
            while count < least or time.perf_counter() - start < seconds:
                run_code(Source(source))
                count += 1
        taken = time.process_time() - cpu, time.perf_counter() - start
        title = f'* Benchmarking "{source}"' + f", repeat={repeat}" * (repeat != "1")
        rows = [f" {name:11}{1000 * each / count:10.3f}" for name, each in zip(_CLOCKS, taken)]
        session().write("\n".join([title, f"{'(ms)':>22}", *rows, ""]))


@contextmanager
def _quietly() -> Iterator[None]:
    current = session()
    write, show, suspend = current.write, current.show, current.suspend
    current.suspend = None
    current.write, current.show = len, None  # what they print would be printed a thousand times
    try:
        yield
    except (Jump, Abort):
        raise syntax_error("a branch cannot be timed") from None
    finally:
        current.write, current.show, current.suspend = write, show, suspend


def split_expressions(line: str) -> list[str]:
    """Those in double quotes; or the words, if each is a whole expression; or else the line."""
    if line.startswith('"'):
        sources = [source.strip() for source in _QUOTED.findall(line)]
        if all(sources) and not _QUOTED.sub("", line).strip():
            return sources
    elif line:
        words = _words(line)
        return words if all(_stands_alone(word) for word in words) else [line]
    raise syntax_error('give ]time an expression, or several in quotes: ]time "+/⍳9" "9×4"')


def _words(line: str) -> list[str]:
    """The line, split at the blanks that are outside brackets, strings and runs of numbers."""
    starts, depth, end = [0], 0, 0
    for token in tokens(line):
        start = token.start_pos or 0
        if not depth and start > end:
            starts.append(start)
        depth += (token.type in OPENERS) - (token.type in CLOSERS)
        end = token.end_pos or 0
    return [line[start:stop].strip() for start, stop in zip(starts, [*starts[1:], None])]


def _stands_alone(word: str) -> bool:
    """Whether it applies some function, and ends with an array."""
    found = list(tokens(word))
    last, names = found[-1], current_space().names
    ends_well = last.type in ("NUMBERS", "STRING", "RPAR", "RSQB") or (
        last.type == "NAME" and role_of(names.find(last.value)) is Role.ARRAY
    )
    depth, applies = 0, False
    for token in found:
        depth += (token.type in OPENERS) - (token.type in CLOSERS)
        applies |= not depth and token.type in ("FUNCTION", "HYBRID", "MONADIC", "RBRACE")
    return ends_well and applies


def _best_time(run: Callable[[], object]) -> float:
    """The time of one run, in the fastest of several batches."""
    deadline, best, count = time.perf_counter() + _BUDGET, float("inf"), 1
    while best == float("inf") or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(count):
            run()
        taken = max(time.perf_counter() - start, 1e-9)
        best = min(best, taken / count)
        count *= 1 + (taken < _BATCH)
    return best


def duration(seconds: float) -> str:
    for unit, size in (("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.2f} s"
