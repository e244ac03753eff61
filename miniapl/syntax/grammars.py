"""Loading a lark grammar as a parser that is fed tokens."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable
from typing import Any

import lark
from lark import Lark, Token
from lark.lexer import Lexer

from miniapl.runtime.caching import cache_entry


class _Fed(Lexer):
    """Stands where lark wants a lexer: `run` feeds the parser tokens itself."""

    def __init__(self, *_: object) -> None:
        pass

    def lex(self, *_: object) -> Any:
        return iter(())


def load(name: str, start: str, builder: object) -> Lark:
    """An LALR parser that calls `builder`'s method for each rule as it reduces it."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        grammar = file.read()
    options = {"parser": "lalr", "lexer": _Fed, "start": start, "transformer": builder}
    with contextlib.suppress(OSError):
        return Lark(grammar, cache=_cache_file(name), **options)
    return Lark(grammar, **options)


def _cache_file(name: str) -> str:
    """Building the tables would double start-up."""
    return cache_entry(name, f"{lark.__version__}-{sys.implementation.cache_tag}")


def run(parser: Lark, tokens: Iterable[Token]) -> Any:
    """Parse the tokens. Raises lark's `UnexpectedToken`."""
    state = parser.parse_interactive()
    for token in tokens:
        state.feed_token(token)
    return state.feed_eof()  # type: ignore[no-untyped-call]
