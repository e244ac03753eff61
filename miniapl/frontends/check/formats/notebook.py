"""Jupyter notebooks: ours, Dyalog's, and Python's with `%%apl` cells."""

# nbformat has few annotations.
# mypy: allow-untyped-calls

from __future__ import annotations

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import nbformat

from miniapl.frontends.check.blocks import (
    Block,
    CheckError,
    Recording,
    Row,
    is_apl,
    rows_of,
)
from miniapl.frontends.check.directives import directives_in, marks_among
from miniapl.frontends.check.formats import markdown
from miniapl.frontends.check.formats.notebook_outputs import rewritten, rows_shown

_MARK_OF_DYALOG = re.compile("language-APL|white-space:pre; font-family: monospace")
_MAGIC = re.compile(r"\s*%%apl\b(.*)\n?")
_PUNCTUATION = re.compile(r"[\s,:]*")


def read(text: str) -> Iterator[Block]:
    start = int(text.startswith("\ufeff"))
    given: Any = {}
    try:
        given = json.loads(text[start:])
        if not isinstance(given, dict) or (version := given.get("nbformat")) not in (3, 4):
            raise CheckError("it is not a notebook: it does not give nbformat as 3 or 4")
        book = nbformat.convert(nbformat.reader.reads(text[start:]), 4)
        yield from list(_blocks(book, text, _cell_places(text, start) if version == 4 else []))
    except json.JSONDecodeError as error:
        message = f"it is not JSON: {error.msg}, at column {error.colno}"
        raise CheckError(message, error.lineno - 1) from None
    except (AttributeError, LookupError, TypeError, ValueError, nbformat.ValidationError) as error:
        raise CheckError(f"it is not a notebook: {_fault(given) or error}") from None


def _fault(book: dict[str, Any]) -> str:
    """Jupyter opens many notebooks that break its schema, so that only explains a failure."""
    if book.get("nbformat") != 4:
        return ""
    minor = book.get("nbformat_minor") if book.get("nbformat_minor") in range(6) else None
    with contextlib.suppress(TypeError):  # nbformat's own, if a cell's type is not a text
        for error in nbformat.validator.iter_validate(book, version=4, version_minor=minor):
            return f"at /{'/'.join(map(str, error.absolute_path))}, {error.message[-200:]}"
    return ""


def _members(text: str, at: int) -> Iterator[tuple[Any, slice]]:
    """The key or index of each member of the JSON object or array here, and where its value is."""

    def skip(at: int) -> int:
        return _PUNCTUATION.match(text, at).end()  # type: ignore[union-attr]

    decode, at = json.JSONDecoder().raw_decode, skip(at)
    has_keys, at = text[at] == "{", skip(at + 1)
    for index in itertools.count():
        if text[at] in "]}":
            return
        key, at = decode(text, at) if has_keys else (index, at)
        start = skip(at)
        end = decode(text, start)[1]
        yield key, slice(start, end)
        at = skip(end)


def _cell_places(text: str, start: int) -> list[dict[str, slice]]:
    cells = dict(_members(text, start))["cells"]
    return [dict(_members(text, cell.start)) for _, cell in _members(text, cells.start)]


def _blocks(book: Any, text: str, places: list[dict[str, slice]]) -> Iterator[Block]:
    kernel = book.metadata.get("kernelspec", {})
    name = kernel.get("name", "dyalog" if _MARK_OF_DYALOG.search(text) else "").lower()
    language = kernel.get("language") or book.metadata.get("language_info", {}).get("name") or name
    name += " " + kernel.get("display_name", "").lower()
    by_dyalog, pending = Recording([], None, name).by_dyalog, ""
    for cell, place in itertools.zip_longest(book.cells, places):
        line = text.count("\n", 0, place["source"].start) if place else 0
        source = "".join(cell.source)
        if cell.cell_type == "markdown":
            blocks = _shown_in(source, line)
            pending += "".join(f"{each} " for _, each in directives_in(rows_of(source)))
            yield from blocks
        elif cell.cell_type == "code" and source.strip():
            block = _code(cell, source, language or "apl", line)
            block.control = pending + marks_among(" ".join(cell.metadata.get("tags", [])))
            rewrite = place and partial(rewritten, text, place["outputs"], cell, by_dyalog)
            rows = [row for output in cell.outputs for row in rows_shown(output) or []]
            block.recording, pending = Recording(rows, rewrite or None, name), ""
            yield block


def _shown_in(source: str, line: int) -> list[Block]:
    """The kernel never ran the blocks of a Markdown cell, and running them could change it."""
    try:
        count = len(list(markdown.blocks_in(rows_of(source))))
    except CheckError:
        count = 1
    return [Block(range(line, line + 1), unread="it is in a Markdown cell") for _ in range(count)]


def _code(cell: Any, source: str, language: str, line: int) -> Block:
    block = Block(range(line, line + 1), language=language)
    if magic := _MAGIC.match(source):
        block.language, source, line = "apl", source[magic.end() :], line + 1
        if re.search(r"-i\b", magic[1]):
            block.unread = "it takes values from Python"
    elif is_apl(language):  # this tells Dyalog's kernel what to do after an error
        source = re.sub(r"(?i)\A\s*%suspend.*", "", source)
    block.rows = [Row(each, line + 1 + n, 0, 0) for n, each in enumerate(source.split("\n"))]
    if cell.outputs and all(rows_shown(output) is None for output in cell.outputs):
        block.doubt = "its result is not text"
    elif not cell.outputs and cell.get("execution_count") is None:
        block.doubt = "it has no recorded result"
    return block
