"""The steps of a dfn or a script."""

from __future__ import annotations

import functools

from miniapl.compiler import ir
from miniapl.compiler.control import OPENERS, Layout, Steps, clauses_of
from miniapl.runtime.context import in_decimal
from miniapl.runtime.frames import Handler, Kind
from miniapl.syntax import structure
from miniapl.syntax.source import Source
from miniapl.syntax.structure import Braces, Guarded, Phrase, Statement

_CACHED_LENGTH = 20_000  # longer text is mostly data, which a cache would only keep alive


# Dfns


def dfn_body(braces: Braces) -> ir.Body:
    if braces.body is None:
        braces.body = _dfn_body(braces)
    body: ir.Body = braces.body
    return body


def _dfn_body(braces: Braces) -> ir.Body:
    body = ir.Body(Kind.DFN, braces.source.function)
    body.locals = frozenset(structure.assigned_in(braces.statements))
    body.opens = not OPENERS.isdisjoint(braces.builtins)
    body.captured = body.locals & braces.captured
    if any(not OPENERS.isdisjoint(inner.builtins) for inner in braces.inner):
        body.captured = body.locals
    if "⎕VSET" in braces.builtins:  # it may make a local of any name
        body.captured |= braces.captured - {"⍺⍺", "⍵⍵", "∇∇"}
    steps, later = Steps(body, braces.source), []
    for number, statement in enumerate(braces.statements):
        if not isinstance(statement, Guarded):
            _dfn_statement(steps, statement, ends=number == len(braces.statements) - 1)
        elif statement.colon == ":":
            otherwise = ir.Mark()
            steps.add(ir.Test(None, otherwise), statement.left)
            _last_statement(steps, statement.right)
            steps.place(otherwise)
        else:
            unwound = structure.assigned_in(braces.statements[number + 1 :])
            handler = Handler(steps.slot(), frozenset(unwound))
            steps.add(ir.Arm(handler), statement.left)
            later.append((handler, steps.handlers, statement.right))
            steps.handlers += (handler,)
    steps.pos = braces.end_pos - 1
    steps.add(ir.Give(True))
    for handler, steps.handlers, phrase in later:
        handler.start = len(body.steps)
        _last_statement(steps, phrase)
    return body


def _is_default(phrase: Phrase) -> bool:
    return phrase[:2] == ["⍺", "←"]


def _dfn_statement(steps: Steps, phrase: Phrase, ends: bool) -> None:
    if _is_default(phrase):
        steps.add(ir.Default(), phrase[2:] or phrase)  # a bare ⍺← fails only if it is needed
    else:
        steps.statement(phrase, ir.Give(ends))


def _last_statement(steps: Steps, phrase: Phrase | None) -> None:
    if phrase:
        _dfn_statement(steps, phrase, ends=True)
    if not phrase or _is_default(phrase):
        steps.add(ir.Give(True))


# Scripts


def expression_body(phrase: Phrase, source: Source) -> ir.Body:
    return _plain_body([phrase], source)


def _plain_body(found: list[Statement], source: Source) -> ir.Body:
    steps = Steps(ir.Body(Kind.SCRIPT), source)
    for statement in found:
        if isinstance(statement, Guarded):
            steps.fail("a guard belongs in a dfn, and a label in a ∇ function", statement.colon)
        else:
            steps.statement(statement, ir.Give(True) if statement is found[-1] else ir.Show())
    steps.add(ir.Give(True))
    return steps.body


def _script_body(source: Source) -> ir.Body:
    found = structure.parse(source)
    if not any(isinstance(each, list) and each[0].type == "KEYWORD" for each in found):
        return _plain_body(found, source)
    source = source._replace(function_line=1)
    layout = Layout(ir.Body(Kind.SCRIPT), source)
    layout.lay_out(clauses_of(source)[0])
    layout.add(ir.Give(True))
    return layout.body


_short_script_body = functools.lru_cache(1024)(_script_body)


def script_body(source: Source) -> ir.Body:
    """Statements, whose last gives the result; or control structures outside any function."""
    if in_decimal():
        source = source._replace(decimal=True)
    return (_short_script_body if len(source.text) < _CACHED_LENGTH else _script_body)(source)
