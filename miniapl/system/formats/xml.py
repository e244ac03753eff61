"""⎕XML: documents to and from a matrix with a row for each element or piece of text.

A conforming parser would refuse fragments and unknown entities, and would lose the text of
declarations, all of which ⎕XML keeps. So the text is only cut into tokens: no declaration is
acted on, and no entity is ever expanded or fetched.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from miniapl.errors import APLError, domain_error
from miniapl.runtime.arguments import integer, is_text, string
from miniapl.runtime.context import settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import dyad, monad
from miniapl.system.options import Given, Options, Settings, choice
from miniapl.system.strings import EMPTY_TEXT, excerpt, is_nested, numeral, strings, texts
from miniapl.values.arrays import Array, Value, empty, from_items, items, shape_of, text, vector

# What a row holds; an element's code adds up its own and those of its children.
ELEMENT, CHILD, DATA, MARKUP, COMMENT, INSTRUCTION = 1, 2, 4, 8, 16, 32

_OPTIONS = Options(
    "⎕XML",
    None,
    Whitespace=choice("Strip", "Trim", "Preserve"),
    Markup=choice("Strip", "Preserve"),
    UnknownEntity=choice("Replace", "Preserve"),
)
_NEWLINE = "\r"  # as in Dyalog, whose session starts a new line only at a carriage return
_ESCAPE = "\x1b"
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCES = {character: f"&{name};" for name, character in _ENTITIES.items()}
_NAME_START = (  # as XML 1.0 has it, which is not what Python counts as letters
    r":A-Z_a-zÀ-ÖØ-öø-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f\u2c00-\u2fef"
    r"\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME = rf"[{_NAME_START}][-.0-9·\u0300-\u036f\u203f\u2040{_NAME_START}]*+"
_ATTRIBUTE = rf"""({_NAME})\s*=\s*("[^"<]*"|'[^'<]*')"""
_TOKEN = rf"""(?sx) (?P<data> [^<]+ ) | <!\[CDATA\[ (?P<cdata> .*? ) \]\]>
    | </ (?P<end> {_NAME} ) \s*> | < (?P<markup> !--.*?-- | \?.*?\? ) >
    | < (?P<tag> (?P<name>{_NAME}) (?P<attributes> (?:\s+{_ATTRIBUTE})*+ ) \s* /? ) >
    | (?P<declaration> <!(?!--|\[CDATA\[) )"""


@dataclass(slots=True)
class _Row:
    depth: int
    name: str
    data: str
    code: int
    attributes: Sequence[tuple[str, str]] = ()
    whitespace: str = ""  # how the data in it is treated

    def inherit(self, parents: list[_Row], default: str) -> None:
        space = dict(self.attributes).get("xml:space")
        if space not in (None, "default", "preserve"):
            raise domain_error("xml:space must be 'default' or 'preserve'")
        outer = parents[-1].whitespace if parents and space is None else default
        self.whitespace = "Preserve" if space == "preserve" else outer


@monad("⎕XML", "XML Convert", example="⎕XML '<a><b>hi</b></a>'", options=True)
def convert(w: Value, options: Given = ()) -> Value:
    """Read XML as a matrix of depths, names, data, attributes and types, or write such a matrix."""
    chosen = _OPTIONS.read(options)
    if is_text(w):
        return _matrix(_Reader(string(w, "the XML to read"), chosen).rows())
    return text(_document(_rows_of(w), chosen))


@dyad("⎕XML", "XML Convert", example="'markup' 'preserve'⎕XML '<a><!--b--></a>'", options=True)
def convert_with(a: Value, w: Value, options: Given = ()) -> Value:
    """Convert XML, with the options of ⍠ given in lower case as X."""
    nested = any(is_nested(each) for each in items(a))
    words = [word for each in (items(a) if nested else [a]) for word in strings(each, "options")]
    spelled = [word.title().replace("-", "") for word in words if word]
    if len(spelled) % 2:
        raise domain_error("the left argument of ⎕XML must be pairs of an option and its value")
    pairs = [vector(items(texts(spelled[i : i + 2]))) for i in range(0, len(spelled), 2)]
    return convert(w, [*pairs, *options])


def _spaced(data: str, whitespace: str) -> str:
    if whitespace == "Preserve":
        return data
    return (data if whitespace == "Trim" else re.sub("[ \t\r\n]+", " ", data)).strip(" \t\r\n")


class _Reader:
    def __init__(self, source: str, chosen: Settings) -> None:
        self.source = re.sub("\r\n?", "\n", source.removeprefix("\ufeff"))
        self.chosen = chosen
        self.position = 0
        self.found: list[_Row] = []
        self.open: list[_Row] = []
        self.pending: list[tuple[str, bool]] = []  # data, and whether it came from CDATA

    def error(self, problem: str) -> APLError:
        line = self.source.count("\n", 0, self.position) + 1
        return domain_error(f"the text is not XML on line {line}: {problem}")

    def rows(self) -> list[_Row]:
        for kind, content, token in self._tokens():
            if kind in ("data", "cdata"):
                self.pending.append((content, kind == "cdata"))
            elif kind == "tag":
                self._start(token)
            elif kind == "end":
                self._end(content)
            elif self.chosen["Markup"] == "Preserve":
                self._flush()
                code = INSTRUCTION if content[0] == "?" else MARKUP
                code = COMMENT if content.startswith("!--") else code
                self._add(_Row(len(self.open), content, "", code))
        if self.open:
            raise self.error(f"<{self.open[-1].name}> is never closed")
        self._flush()
        return self.found

    def _tokens(self) -> Iterator[tuple[str, str, re.Match[str]]]:
        tokens = re.compile(_TOKEN)
        while self.position < len(self.source):
            token = tokens.match(self.source, self.position)
            if token is None or token.lastgroup is None:
                rest = self.source[self.position :].partition("\n")[0]
                raise self.error(f"{excerpt(rest)} is not a well-formed tag")
            kind, content, end = token.lastgroup, token[token.lastgroup], token.end()
            if kind == "declaration":
                end = self._declaration_end()
                content = self.source[self.position + 1 : end - 1]
            yield kind, content, token
            self.position = end

    def _declaration_end(self) -> int:
        pieces, depth = re.compile(r"""(?s)<!--.*?(?:-->|\Z)|"[^"]*"|'[^']*'|[<>]"""), 0
        for piece in pieces.finditer(self.source, self.position):
            depth += (piece[0] == "<") - (piece[0] == ">")
            if not depth:
                return piece.end()
        raise self.error("a declaration is never closed")

    def _add(self, row: _Row) -> None:
        if self.open:
            self.open[-1].code |= CHILD if row.code == ELEMENT else row.code
        self.found.append(row)

    def _start(self, token: re.Match[str]) -> None:
        self._flush()
        given = re.findall(_ATTRIBUTE, token["attributes"])
        attributes = [(name, self._resolved(quoted[1:-1])) for name, quoted in given]
        row = _Row(len(self.open), token["name"], "", ELEMENT, attributes)
        row.inherit(self.open, self.chosen["Whitespace"])
        self._add(row)
        if not token["tag"].endswith("/"):
            self.open.append(row)

    def _end(self, name: str) -> None:
        if not self.open or self.open[-1].name != name:
            expected = f"<{self.open[-1].name}>" if self.open else "any element"
            raise self.error(f"</{name}> does not close {expected}")
        self._flush()
        element = self.open.pop()
        if element.code == ELEMENT | DATA:
            element.data = self.found.pop().data

    def _flush(self) -> None:
        """Make a row of the data since the last tag. Blanks written as references are kept."""
        whitespace = self.open[-1].whitespace if self.open else self.chosen["Whitespace"]
        raw = [data.replace("&", "&amp;") if literal else data for data, literal in self.pending]
        data = self._resolved(_spaced("".join(raw), whitespace))
        self.pending.clear()
        if data:
            self._add(_Row(len(self.open), "", data, DATA))

    def _resolved(self, data: str) -> str:
        return re.sub(rf"&(?:(#[0-9]+|#x[0-9A-Fa-f]+|{_NAME});)?", self._reference, data)

    def _reference(self, found: re.Match[str]) -> str:
        name = found[1]
        if name is None:
            raise self.error("an & that starts no reference must be written &amp;")
        if name[0] == "#" and len(name) < 20:
            code = int(name[2:], 16) if name[1] == "x" else int(name[1:])
            if code <= 0x10FFFF:
                return chr(code)
        unknown = "?" if self.chosen["UnknownEntity"] == "Replace" else f"{_ESCAPE}{name};"
        return _ENTITIES.get(name, unknown)


def _matrix(rows: list[_Row]) -> Value:
    cells: list[Value] = []
    none = empty((0, 2), EMPTY_TEXT)
    for row in rows:
        pairs: list[Value] = [text(each) for pair in row.attributes for each in pair]
        attributes = from_items(pairs, (len(pairs) // 2, 2)) if pairs else none
        cells += [row.depth, text(row.name), text(row.data), attributes, row.code]
    return from_items(cells, (len(rows), 5))


# Writing


def _rows_of(matrix: Value) -> list[_Row]:
    shape, cells = shape_of(matrix), items(matrix)
    if len(shape) != 2 or shape[1] not in (3, 4, 5):
        raise domain_error("⎕XML takes text, or a matrix of 3 to 5 columns")
    rows: list[_Row] = []
    for start in range(0, len(cells), shape[1]):
        depth, name, data, *rest = cells[start : start + shape[1]]
        row = _Row(integer(depth, "a depth"), string(name, "a name"), _content(data), DATA)
        deepest = rows[-1].depth + (rows[-1].code == ELEMENT) if rows else 0
        if not 0 <= row.depth <= deepest:
            raise domain_error(f"the depth in row {len(rows) + settings().io} does not follow on")
        if row.name.startswith(("!", "?")):
            row.code = MARKUP
        elif row.name:
            row.code, row.name = ELEMENT, _checked_name(row.name)
            row.attributes = _attributes(rest[0]) if rest else []
        rows.append(row)
    return rows


def _content(value: Value) -> str:
    if is_text(value):
        return string(value, "data")
    if len(shape_of(value)) > 1:
        raise domain_error("data in XML must be a scalar or a vector")
    return " ".join([numeral(each, "XML") for each in items(value)])


def _checked_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise domain_error(f"{excerpt(name)} is not a valid name in XML")
    return name


def _attributes(value: Value) -> list[tuple[str, str]]:
    if not isinstance(value, Array) or (value.size and value.shape[-1:] != (2,)):
        raise domain_error("attributes must be a matrix with a name and a value in each row")
    cells = items(value)
    names = [_checked_name(string(each, "an attribute's name")) for each in cells[::2]]
    if len(set(names)) < len(names):
        raise domain_error("an element cannot have two attributes of one name")
    return list(zip(names, [_content(each) for each in cells[1::2]], strict=True))


def _escaped(data: str, special: str, chosen: Settings) -> str:
    def reference(found: re.Match[str]) -> str:
        if found[0] == _ESCAPE:
            return "&" if chosen["UnknownEntity"] == "Preserve" else _ESCAPE
        return _REFERENCES.get(found[0], f"&#{ord(found[0])};")

    return re.sub(f"[&<>\0-\x08\v\f\x0e-\x1f{special}]", reference, data)


def _document(rows: list[_Row], chosen: Settings) -> str:
    pieces: list[str] = []
    parents: list[_Row] = []
    default = "Preserve" if chosen["Whitespace"] == "Preserve" else "Strip"
    reserve([sum(row.depth for row in rows)], 16)

    def emit(piece: str, indent: bool, end_line: bool) -> None:
        pieces.append("  " * len(parents) * indent + piece + _NEWLINE * end_line)

    def laid_out() -> bool:
        return (parents[-1].whitespace if parents else default) != "Preserve"

    for row, next_depth in zip(rows, [*[each.depth for each in rows[1:]], 0]):
        row.inherit(parents, default)
        data = _escaped(_spaced(re.sub("\r\n?", "\n", row.data), row.whitespace), "", chosen)
        pairs = [f' {name}="{_escaped(v, chr(34), chosen)}"' for name, v in row.attributes]
        tag, outside = row.name + "".join(pairs), laid_out()
        if next_depth > row.depth:
            emit(f"<{tag}>", outside, row.whitespace != "Preserve")
            parents.append(row)
            if data:
                emit(data, laid_out(), laid_out())
        elif row.code == ELEMENT:
            emit(f"<{tag}>{data}</{row.name}>", outside, outside)
        elif tag or data:
            emit(f"<{tag}>" if tag else data, outside, outside)
        while len(parents) > next_depth:
            inside = laid_out()
            emit(f"</{parents.pop().name}>", inside, laid_out())
    return "".join(pieces)
