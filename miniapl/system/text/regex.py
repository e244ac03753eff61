"""⎕R and ⎕S: replacing and searching with patterns."""

from __future__ import annotations

import functools
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from miniapl.errors import domain_error, length_error, rank_error
from miniapl.runtime.arguments import integer, integer_list, is_text, string
from miniapl.runtime.context import current_space, session
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import operator
from miniapl.system.files.encodings import UTF8, Encoding, read_encoding
from miniapl.system.files.ties import is_tie_number, tied
from miniapl.system.options import Given, Option, Options, Settings, choice, level
from miniapl.system.strings import (
    LINE_BREAK,
    LINE_BREAKS,
    excerpt,
    is_nested,
    split_lines,
    strings,
    texts,
)
from miniapl.system.text.characters import recased
from miniapl.system.text.patterns import Flags, Pattern, check_encodable, compile_pattern
from miniapl.values.arrays import NO_RESULT, Array, Value, empty, result, shape_of, text, vector
from miniapl.values.functions import Derived, Function, Operand
from miniapl.values.packed import Packed

Match: TypeAlias = re.Match[str]

_ENDINGS = {
    "CRLF": "\r\n",
    "CR": "\r",
    "LF": "\n",
    "VT": "\v",
    "NEL": "\x85",
    "FF": "\f",
    "LS": "\u2028",
    "PS": "\u2029",
}


def _regex_flags(value: Value, what: str) -> tuple[int, int]:
    """Whether the search patterns, and the transformation patterns, are more than plain text."""
    flags = integer_list(value, what)
    if len(flags) not in (1, 2) or not set(flags) <= {0, 1}:
        raise domain_error(f"{what} must be one or two Booleans")
    return flags[0], flags[-1]


def _output_encoding(value: Value, what: str) -> Encoding | None:
    implied = is_text(value) and string(value, what) == "Implied"
    return None if implied else read_encoding(value, what)


_STREAM_ENCODING = Option(None, read_encoding)
_SHARED = {
    "IC": level(0, 1),
    "Mode": choice("L", "D", "M"),
    "DotAll": level(0, 1),
    "EOL": choice(*_ENDINGS),
    "NEOL": level(0, 1),
    "ML": Option(0, integer),
    "Greedy": level(1, 0),
    "UCP": level(0, 1),
    "Regex": Option((1, 1), _regex_flags),
    "InEnc": _STREAM_ENCODING,
    "OutEnc": Option(None, _output_encoding),
    "Enc": _STREAM_ENCODING,
}


class Hit(NamedTuple):
    match: Match
    pattern: int
    block: int


class Matcher:
    """Patterns, and the options that say how they are applied to a document."""

    def __init__(self, sources: list[str], chosen: Settings) -> None:
        if chosen["DotAll"] and chosen["Mode"] == "L":
            raise domain_error("DotAll has no meaning in line mode; add ⍠'Mode' 'D'")
        multiline, lazy = chosen["Mode"] == "M", not chosen["Greedy"]
        flags = Flags(chosen["IC"], multiline, chosen["DotAll"], lazy, chosen["UCP"])
        spelled = sources if chosen["Regex"][0] else [re.escape(each) for each in sources]
        self.sources = sources
        self.patterns = [compile_pattern(each, flags) for each in spelled]
        self.chosen = chosen

    def blocks(self, document: Value) -> tuple[list[str], list[str]]:
        """The pieces that are searched one at a time, and the line ending after each."""
        ending = _ENDINGS[self.chosen["EOL"]]
        lines = strings(document, "the text to search")
        if self.chosen["NEOL"]:
            lines = [LINE_BREAK.sub(ending, line) for line in lines]
        for line in lines:
            check_encodable(line)
        if self.chosen["Mode"] != "L":
            return ([ending.join(lines)], [""]) if lines else ([], [])
        blocks, endings = [], []
        for line in lines:
            blocks += LINE_BREAK.split(line)
            endings += [*LINE_BREAK.findall(line), ending]
        if len(blocks) > 1 and not blocks[-1] and not is_nested(document):
            return blocks[:-1], endings[:-1]
        return blocks, [*endings[:-1], ""] if blocks else []

    def hits(self, block: str, number: int) -> Iterator[Hit]:
        if self.chosen.get("OM"):
            found = self._overlapping(block, number)
        elif len(self.patterns) == 1:
            found = (Hit(match, 0, number) for match in self.patterns[0].matches(block))
        else:
            found = self._competing(block, number)
        limit = self.chosen["ML"]
        return itertools.islice(found, max(0, -limit - 1), abs(limit)) if limit else found

    def _overlapping(self, block: str, number: int) -> Iterator[Hit]:
        found = []
        for index, pattern in enumerate(self.patterns):
            start = 0
            while start <= len(block) and (match := next(pattern.matches(block, start), None)):
                found.append(Hit(match, index, number))
                start = match.start() + 1
        return iter(sorted(found, key=lambda hit: hit.match.start()))

    def _competing(self, block: str, number: int) -> Iterator[Hit]:
        """The earliest match of any pattern wins, and the others look again from its end."""
        streams = [pattern.matches(block) for pattern in self.patterns]
        ahead = [next(stream, None) for stream in streams]
        while waiting := [(m.start(), index, m) for index, m in enumerate(ahead) if m]:
            _, winner, match = min(waiting)
            yield Hit(match, winner, number)
            span = match.span()
            for start, index, other in waiting:
                if index != winner and start < span[1]:
                    streams[index] = self.patterns[index].matches(block, span[1])
                elif other.span() != span:
                    continue
                ahead[index] = next(streams[index], None)


# Transformation patterns

_CASES = {"u": 1, "l": -1, "f": -3}
_LITERALS = {"n": "\n", "r": "\r", "\\": "\\", "%": "%", "&": "&"}
_PIECE = r"""(?sx) (?: \\(?P<case>[ulf]) )? (?P<whole>[%&])
    | \\(?P<group_case>[ulf])? (?: (?P<digit>[0-9]) | \((?P<group>[0-9]{1,2})\) | <(?P<name>\w+)> )
    | \\x\{(?P<hex>[0-9A-Fa-f]{1,6})\} | \\(?P<escaped>.?) | [^\\%&]+"""
_BLOCK = -1  # in place of a group's number


class _Placeholder(NamedTuple):
    group: int
    case: int | None


def _template(source: str, pattern: Pattern) -> list[str | _Placeholder]:
    pieces: list[str | _Placeholder] = []
    for found in re.finditer(_PIECE, source):
        case = _CASES.get(found["case"] or found["group_case"])
        numbered, name = found["digit"] or found["group"], found["name"]
        if found["whole"]:
            pieces.append(_Placeholder(_BLOCK if found["whole"] == "%" else 0, case))
        elif numbered and int(numbered) < len(pattern.names):
            pieces.append(_Placeholder(int(numbered), case))
        elif name in pattern.names:
            pieces.append(_Placeholder(pattern.names.index(name), case))
        elif not numbered and not name:  # a group that this pattern lacks stands for nothing
            pieces.append(_literal(found, source))
    return pieces


def _literal(found: Match, source: str) -> str:
    if found["hex"] and 0 < int(found["hex"], 16) <= sys.maxunicode:
        return chr(int(found["hex"], 16))
    if not found[0].startswith("\\"):
        return found[0]
    if found["escaped"] not in _LITERALS:
        raise domain_error(
            f"{found[0]} means nothing in the transformation {excerpt(source)};"
            " a backslash is written \\\\"
        )
    return _LITERALS[found["escaped"]]


def _expand(template: list[str | _Placeholder], match: Match) -> str:
    expanded = ""
    for piece in template:
        if isinstance(piece, str):
            expanded += piece
        else:
            taken = match.string if piece.group == _BLOCK else match[piece.group] or ""
            expanded += recased(taken, piece.case) if piece.case else taken
    return expanded


class _PatternFunction(Derived):
    """What ⎕R and ⎕S share. The patterns are compiled at the first call."""

    table: Options
    given: Given = ()
    may_be_shy = True

    def with_options(self, options: Value) -> Function:
        twin = type(self)(self.operator, self.left, self.right)
        twin.given = (*self.given, options)
        return twin

    def apply(self, document: Value, from_file: bool) -> Value:
        raise NotImplementedError

    def monad(self, w: Value) -> Value:
        document, encoding = self._read(w)
        found = self.apply(document, encoding is not None)
        session().shy = False
        return found

    def dyad(self, a: Value, w: Value) -> Value:
        """Append the result to the tied file X, and give that file's size."""
        tie, chosen = tied(a), self.matcher.chosen
        document, implied = self._read(w)
        lines = strings(self.apply(document, False), "what is written to a file")
        ending, breaks = _ENDINGS[chosen["EOL"]], tuple(LINE_BREAKS)
        ended = [line if line.endswith(breaks) else line + ending for line in lines]
        tie.append_text("".join(ended), chosen["OutEnc"] or chosen["Enc"] or implied or UTF8)
        session().shy = True
        return tie.size

    def _read(self, w: Value) -> tuple[Value, Encoding | None]:
        """The document, and its encoding if it comes from a tied file."""
        if not is_tie_number(w):
            return w, None
        tie, chosen = tied(w), self.matcher.chosen
        asked = chosen["InEnc"] or chosen["Enc"] or (tie.seek() and tie.encoding) or UTF8
        content, encoding = tie.read_text(asked)
        return text(content) if content else texts([]), encoding

    @functools.cached_property
    def matcher(self) -> Matcher:
        return Matcher(self._texts(self.left, "the search patterns"), self.table.read(self.given))

    @functools.cached_property
    def templates(self) -> list[list[str | _Placeholder]]:
        """One for each search pattern."""
        sources, patterns = self._texts(self.right, "the transformation"), self.matcher.patterns
        if len(sources) == 1:
            sources *= len(patterns)
        if len(sources) != len(patterns):
            raise length_error(
                f"there are {len(sources)} transformations for {len(patterns)} search patterns;"
                " give one, or one for each"
            )
        if not self.matcher.chosen["Regex"][1]:
            return [[source] for source in sources]
        return [_template(*pair) for pair in zip(sources, patterns, strict=True)]

    def _texts(self, operand: Operand | None, what: str) -> list[str]:
        if operand is None or isinstance(operand, Function):
            raise domain_error(f"{what} of {self.operator.name} must be text")
        return strings(operand, what)

    def expander(self) -> Callable[[Hit], str]:
        templates, size = self.templates, 0

        def expand(hit: Hit) -> str:
            nonlocal size
            expanded = _expand(templates[hit.pattern], hit.match)
            size += len(expanded)
            if size > 1 << 20:  # % can square the size of a document
                reserve([size], 4)
            return expanded

        return expand

    def caller(self, function: Function, replacing: bool) -> Callable[[Hit], Value]:
        """Calls the function with one namespace, in which it may keep names between matches."""
        space, matcher = current_space().child(), self.matcher
        block_text = functools.lru_cache(1)(text)

        def call(hit: Hit) -> Value:
            match, names = hit.match, matcher.patterns[hit.pattern].names
            spans = [match.span(group) for group in range(len(names))]
            while spans[-1][0] < 0:
                spans.pop()
            fields: dict[str, Value] = {
                "Block": block_text(match.string),
                "BlockNum": hit.block,
                "Pattern": text(matcher.sources[hit.pattern]),
                "PatternNum": hit.pattern,
                "Match": text(match[0]),
                "Offsets": vector([start for start, _ in spans]),
                "Lengths": vector([end - start if start >= 0 else -1 for start, end in spans]),
                "Names": vector([text(name) for name in names[: len(spans)]]),
                "ReplaceMode": int(replacing),
                "TextOnly": int(replacing),
            }
            for name, value in fields.items():
                space.names.bind(name, value)
            return function.monad(space)

        return call


@operator(
    "⎕R", "Replace", example="'[aeiou]'⎕R'\\u&'⊢'banana'", aliases="regex substitute", dyadic=True
)
class Replace(_PatternFunction):
    """Replace each match of the left operand's patterns as the right operand says."""

    table = Options("⎕R", "IC", **_SHARED, ResultText=choice("Implied", "Simple", "Nested"))

    def apply(self, document: Value, from_file: bool) -> Value:
        matcher, right = self.matcher, self.right
        transform = self.caller(right, True) if isinstance(right, Function) else self.expander()
        blocks, endings = matcher.blocks(document)
        changed = []
        for number, block in enumerate(blocks):
            pieces, done = [], 0
            for hit in matcher.hits(block, number):
                start, end = hit.match.span()
                pieces += [block[done:start], _replacement(transform(hit))]
                done = end
            changed.append("".join(pieces) + block[done:])
        form = matcher.chosen["ResultText"]
        if is_nested(document) and form != "Simple":
            return texts([line for block in changed for line in LINE_BREAK.split(block)])
        joined = "".join([block + end for block, end in zip(changed, endings, strict=True)])
        nested = form == "Nested" or (from_file and form == "Implied")
        return texts(split_lines(joined) or [""]) if nested else text(joined)


def _replacement(value: Value) -> str:
    return string(result(value), "the result of the function given to ⎕R")


@operator("⎕S", "Search", example="'\\d+'⎕S'&'⊢'7 of 12'", aliases="regex match grep", dyadic=True)
class Search(_PatternFunction):
    """One item for each match of the left operand's patterns, made as the right operand says."""

    table = Options("⎕S", "IC", **_SHARED, OM=level(0, 1))

    def apply(self, document: Value, from_file: bool) -> Value:
        matcher, right = self.matcher, self.right
        blocks, _ = matcher.blocks(document)
        hits = [hit for number, block in enumerate(blocks) for hit in matcher.hits(block, number)]
        if isinstance(right, Function):
            call = self.caller(right, False)
            results = [call(hit) for hit in hits]
            return vector([each for each in results if each is not NO_RESULT])
        if right is None or is_text(right) or is_nested(right):
            expand = self.expander()
            return texts([expand(hit) for hit in hits])
        return _by_codes(right, hits)


def _by_codes(operand: Value, hits: list[Hit]) -> Value:
    if len(shape_of(operand)) > 1:
        raise rank_error("the transformation codes of ⎕S must be a scalar or vector")
    codes = integer_list(operand, "the transformation codes of ⎕S")
    if not set(codes) <= {0, 1, 2, 3}:
        raise domain_error("the codes of ⎕S are 0 (offset), 1 (length), 2 (line) and 3 (pattern)")
    facts = []
    for match, pattern, block in hits:
        start, end = match.span()
        facts.append((start, end - start, block, pattern))
    if not isinstance(operand, Array):
        return vector([each[codes[0]] for each in facts])
    if not facts:
        return empty((0,), vector([0] * len(codes)))
    flat = vector([each[code] for each in facts for code in codes])
    return Packed(flat, np.arange(len(facts) + 1, dtype=np.int64) * len(codes))
