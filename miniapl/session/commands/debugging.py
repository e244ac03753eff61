"""Looking at suspended functions, stepping through them, and leaving them."""

from __future__ import annotations

import re

from miniapl.backends.scripts import run_script
from miniapl.errors import domain_error, syntax_error
from miniapl.runtime.context import session
from miniapl.runtime.frames import Frame
from miniapl.session.commands import command, run_command
from miniapl.session.debugger import lines, pane
from miniapl.session.debugger.consoles import LineConsole
from miniapl.session.debugger.core import debugger_of
from miniapl.session.debugger.suspension import Pace, Reset
from miniapl.session.debugger.views import local_names
from miniapl.system.names.stack import entries

_MOST_LISTED = 1000  # lines of )si, unless it is given a number
_WHOLE_FUNCTION = 10_000


def _count(rest: str, name: str) -> int | None:
    if rest and not re.fullmatch(r"[¯-]?[0-9]{1,9}", rest):
        raise syntax_error(f"{name} takes at most a number, as in {name} 2")
    return int(rest.replace("¯", "-")) if rest else None


def _list_stack(count: int | None, with_names: bool) -> None:
    found = [each for each in entries() if each != "*"]
    if count is not None:
        found = found[count:] if count < 0 else found[:count]
    shown = found if count is not None or len(found) <= _MOST_LISTED else found[:10]
    rows = [each if isinstance(each, str) else _row(each, with_names) for each in shown]
    if shown is not found:
        rows.append(f"… {len(found) - len(shown)} more; )si ¯10 lists the last ten")
    session().write("".join([row + "\n" for row in rows]))


def _row(frame: Frame, with_names: bool) -> str:
    home, now = frame.home.space, frame.scope.space
    row = f"[{now}] " * (now is not home) + f"{home}.{lines.place(frame)}" + "*" * frame.suspended
    return "  ".join([row, *local_names(frame)]) if with_names else row


@command(")si", "[N]")
def state_indicator(rest: str) -> None:
    """List the calls that have not ended, latest first. * marks one that is suspended."""
    _list_stack(_count(rest, ")si"), with_names=False)


@command(")sinl", "[N]")
def state_indicator_with_names(rest: str) -> None:
    """As )si, with the local names of each call."""
    _list_stack(_count(rest, ")sinl"), with_names=True)


@command(")sic", "[N]")
@command(")reset", "[N]")
def reset(rest: str) -> None:
    """Abandon every suspended function, or the latest N suspensions, and clear ⎕DMX."""
    count, depth = _count(rest, ")reset"), len(debugger_of().suspensions)
    if count is not None and count < 0:
        raise domain_error(")reset cannot clear a negative number of suspensions")
    session().dmx = None
    if depth and count != 0:
        raise Reset(max(depth - (count or depth), 0))


@command("]debug", "[EXPR]")
def debug(source: str) -> None:
    """Step through the functions that a line calls. Alone, show where the last error was."""
    state, debugger = session(), debugger_of()
    if debugger.suspensions and not source:
        state.write(pane.as_text(debugger, _WHOLE_FUNCTION))
        return
    if not source and debugger.last_failure is None:
        raise syntax_error("]debug needs an expression, as in ]debug mean 1 2 3")
    before = debugger.console, state.suspend
    debugger.console = debugger.console or LineConsole(debugger, state.read_line, run_command)
    state.suspend, depth = debugger.on_failure, len(debugger.suspensions)
    try:
        if source:
            debugger.anywhere = True
            debugger.changed()
            run_script(source)
        elif debugger.last_failure is not None:
            debugger.last_failure()
    except Reset as leaving:
        if leaving.depth < depth:
            raise
    finally:
        debugger.console, state.suspend = before
        debugger.tidy()


def _go(pace: Pace, rest: str) -> None:
    if rest:
        raise syntax_error(f"]{pace.value} takes nothing after it")
    debugger_of().go(pace)


@command("]over")
def over(rest: str) -> None:
    """Run the suspended line, and halt at the next."""
    _go(Pace.OVER, rest)


@command("]into")
def into(rest: str) -> None:
    """Halt at the next line that runs, even in a function that this line calls."""
    _go(Pace.INTO, rest)


@command("]out")
def out(rest: str) -> None:
    """Finish the suspended function, and halt in its caller."""
    _go(Pace.OUT, rest)


@command("]continue")
def go_on(rest: str) -> None:
    """Go on from the suspended statement."""
    _go(Pace.CONTINUE, rest)


def _look(levels: int) -> None:
    state, debugger = session(), debugger_of()
    suspension = debugger.latest()
    level = min(max(suspension.level + levels, 0), len(suspension.calls) - 1)
    if levels and level == suspension.level:
        raise domain_error(f"this is the {'first' if levels > 0 else 'latest'} call")
    suspension.level = level
    state.home = suspension.view().space
    if not getattr(debugger.console, "has_pane", False):
        state.write(pane.as_text(debugger))


@command("]up", "[N]")
def up(rest: str) -> None:
    """Look at the caller of a suspended function, and at its locals."""
    _look(_count(rest, "]up") or 1)


@command("]down", "[N]")
def down(rest: str) -> None:
    """Undo ]up."""
    _look(-(_count(rest, "]down") or 1))
