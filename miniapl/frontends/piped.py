"""The REPL without a terminal: no prompt, no colour, and it goes on after an error."""

from __future__ import annotations

import contextlib
import re
import sys
from collections import deque
from typing import TYPE_CHECKING, NoReturn

from miniapl.frontends.streams import StandardInput, complain, describe
from miniapl.python.workspace import Workspace, session_of
from miniapl.syntax.lexer import CLOSERS, OPENERS, tokens
from miniapl.syntax.script import is_complete

if TYPE_CHECKING:
    from miniapl.session.debugger.core import Debugger
    from miniapl.session.debugger.suspension import Suspension

_CLOSING = re.compile(r":end|:until|[∇⍫]\s*(⍝|$)", re.IGNORECASE)


class Piped:
    """Runs each statement as soon as it has arrived. If it `suspends`, it is a `Console`."""

    def __init__(self, workspace: Workspace, source: StandardInput, suspends: bool) -> None:
        self.workspace, self.source = workspace, source
        self.backlog: deque[str] = deque()  # lines that were read in search of a closing bracket
        self.status = 0  # 1 once a statement has failed
        self.debugger: Debugger | None = None
        if suspends:
            from miniapl.session.debugger.core import debugger_of

            self.debugger = debugger = debugger_of(session_of(workspace))
            debugger.console, debugger.state.suspend = self, debugger.on_failure

    def run(self) -> int:
        while True:
            try:
                line = self.source.lines_read + 1 - len(self.backlog)
                if not (block := _next_statement(self.source, self.backlog)):
                    return self.status
                with self.debugger.one_input() if self.debugger else contextlib.nullcontext():
                    self.workspace.run(block, output=sys.stdout, name="stdin", line=line)
            except OSError:
                raise
            except Exception as error:
                complain(describe(error))
                self.status = 1

    def converse(self, suspension: Suspension) -> NoReturn:
        if suspension.error is None:
            print(suspension.place)
        else:
            complain(describe(suspension.error))
            self.status = 1
        raise SystemExit(self.run())


def _next_statement(source: StandardInput, backlog: deque[str]) -> str:
    lines: list[str] = []
    while line := backlog.popleft() if backlog else source.read_line():
        lines.append(line)
        if (len(lines) == 1 or _may_close(line)) and is_complete("".join(lines)):
            return "".join(lines)
    # The input has ended. A stray ( spoils only its line, but a function's body must not run.
    if lines and _opens_only_brackets(lines[0]):
        backlog.extend(lines[1:])
        return lines[0]
    return "".join(lines)


def _opens_only_brackets(line: str) -> bool:
    types = [token.type for token in tokens(line)]
    defines = "KEYWORD" in types or line.lstrip().startswith(("∇", "⍫"))
    return not defines and types.count("LBRACE") == types.count("RBRACE")


def _may_close(line: str) -> bool:
    """Whether a line could end a block. It saves reading a long block again at every line."""
    depth = sum((token.type in OPENERS) - (token.type in CLOSERS) for token in tokens(line))
    return depth < 0 or bool(_CLOSING.search(line))
