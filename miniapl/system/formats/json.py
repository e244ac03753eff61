"""⎕JSON: its options, and the choice between import and export."""

from __future__ import annotations

from miniapl.errors import domain_error
from miniapl.runtime.arguments import is_text, string
from miniapl.runtime.context import current_space
from miniapl.runtime.registry import dyad, monad
from miniapl.system.formats.json_export import Writer
from miniapl.system.formats.json_import import parse, to_data, to_matrix
from miniapl.system.options import Given, Option, Options, choice, level, one_of
from miniapl.system.strings import is_nested, narrow_text, rows
from miniapl.values.arrays import NULL, Array, Value, enclose, first, shape_of, text
from miniapl.values.headroom import uncollected


def _null(value: Value, what: str) -> Value:
    if value is NULL:
        return value
    enclosed_text = is_nested(value) and not shape_of(value) and is_text(first(value))
    if not enclosed_text or string(first(value), what) != "null":
        raise domain_error(f"{what} must be ⊂'null' or ⎕NULL")
    return value


_OPTIONS = Options(
    "⎕JSON",
    "Format",
    Format=choice("D", "M"),
    Compact=level(1, 0),
    Null=Option(enclose(text("null")), _null),
    HighRank=choice("Error", "Split"),
    Charset=choice("Unicode", "ASCII"),
    Dialect=choice("JSON", "JSON5"),
)


@monad("⎕JSON", "JSON Convert", example="⎕JSON '[1,[2,3]]'", options=True, pure=False)
def convert(w: Value, options: Given = ()) -> Value:
    """Read text as JSON, or write any other array as JSON."""
    return convert_as(int(not is_text(w)), w, options)


@dyad("⎕JSON", "JSON Convert", example="1 ⎕JSON 'ab' (1 2)", options=True, pure=False)
def convert_as(a: Value, w: Value, options: Given = ()) -> Value:
    """Read JSON (X is 0) or write it (X is 1). Objects are namespaces."""
    chosen = _OPTIONS.read(options)
    as_matrix = chosen["Format"] == "M"
    if one_of(0, 1)(a, "the left argument of ⎕JSON"):
        writer = Writer(chosen)
        with uncollected():
            return narrow_text(writer.matrix(w) if as_matrix else writer.data(w))
    if isinstance(w, Array) and is_text(w) and len(w.shape) == 2:
        source = "\n".join(rows(w))
    else:
        source = string(w, "the JSON to read")
    with uncollected():
        document = parse(source, chosen["Dialect"] == "JSON5", as_matrix)
        if as_matrix:
            return to_matrix(document, chosen["Null"])
        return to_data(document, chosen["Null"], current_space())
