"""CSV text to a table. Records come a batch at a time, and are stored at once in flat columns."""

from __future__ import annotations

import functools
import itertools
import math
import re
import sys
from typing import NamedTuple

import numpy as np

from miniapl.errors import APLError, domain_error, length_error
from miniapl.primitives.tabular import side_by_side, with_gaps
from miniapl.runtime.context import in_decimal
from miniapl.runtime.limits import reserve
from miniapl.system.formats.csv_dialect import Dialect, long_fields, spelled_option
from miniapl.system.formats.numerals import Numerals, narrowed
from miniapl.system.options import Settings
from miniapl.system.strings import EMPTY_TEXT, excerpt, narrow_text, strings, text_matrix, texts
from miniapl.values.arrays import (
    NULL,
    ZILDE,
    Array,
    Data,
    Value,
    as_array,
    empty,
    from_data,
    items,
    vector,
)
from miniapl.values.decimals import read_decimal, to_decimal
from miniapl.values.packed import Packed, offsets_of

# The types of column
SKIP, TEXT, NUMBER, NUMBER_OR_FILL, NUMBER_OR_TEXT, NUMBER_OR_EMPTY = range(6)
_BATCH = 512  # records; more would outlive the collector's youngest generation, and be slower
_WIDEST = 100  # characters in a field that is worth padding
# Integers are read quicker as such, but an older NumPy would quietly take 1.5 for one.
_WHOLE = "i8" if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else "f8"
_INTEGERS = r"(?:\s*-?[0-9]{1,18}\s*,)*+"


class _Batch(NamedTuple):
    """Records as they were cut, blank lines among them."""

    records: list[list[str]]
    start: int  # where the piece of text that they came from begins
    before: int  # the number of records in earlier batches of that piece


class _Column:
    """One that is skipped. Each kind takes fields as strings, or in the NumPy type it asks for."""

    def stored_type(self, letter: str) -> str:
        return letter + "1"

    def fits(self, data: Data) -> bool:
        return True

    def add(self, fields: list[str]) -> None:
        pass

    def add_typed(self, data: Data) -> None:
        pass

    def array(self) -> Array:
        raise NotImplementedError


class _Texts(_Column):
    def __init__(self, blanks: str) -> None:
        self.blanks = blanks
        self.flat: list[Data] = []
        self.lengths: list[Data] = []
        self.room = 1  # more than the longest field so far

    def stored_type(self, letter: str) -> str:
        return f"{letter}{self.room}" if self.room <= _WIDEST else "O"

    def fits(self, data: Data) -> bool:
        """NumPy cuts a long field short, and says nothing."""
        return data.dtype.kind == "O" or not _codes(data)[:, -1].any()

    def add(self, fields: list[str]) -> None:
        self.room = max(self.room, max(map(len, fields)) + 4)
        if self.blanks:
            fields = list(map(str.strip, fields, itertools.repeat(self.blanks)))
        self.flat.append(narrow_text("".join(fields)).data)
        self.lengths.append(np.fromiter(map(len, fields), np.int32, len(fields)))

    def add_typed(self, data: Data) -> None:
        if self.blanks:
            data = np.strings.strip(data, np.array(self.blanks, data.dtype.kind))
        flat = _codes(np.ascontiguousarray(data)).ravel()
        self.flat.append(flat.compress(flat != 0))
        self.lengths.append(np.strings.str_len(data).astype(np.int32))

    def array(self) -> Array:
        if not self.flat:
            return texts([])
        return Packed(Array(np.concatenate(self.flat)), offsets_of(np.concatenate(self.lengths)))


def _codes(padded: Data) -> Data:
    """A vector of NumPy's strings as a matrix of code points."""
    return padded[:, None].view(np.uint8 if padded.dtype.kind == "S" else np.uint32)


class _NotANumberError(Exception):
    def __init__(self, field: str) -> None:
        self.field = field


class _Numbers(_Column):
    def __init__(self, kind: int, chosen: Settings, blanks: str) -> None:
        self.kind, self.chosen = kind, chosen
        self.numerals = Numerals(chosen["Decimal"], chosen["Thousands"])
        self.reals: list[Data] = [np.zeros(0)]  # with NaN for each field that holds no number
        self.others = _Texts(blanks)
        self.type = "O" if chosen["Decimal"] == "," or chosen["Thousands"] else _WHOLE  # so far

    def stored_type(self, letter: str) -> str:
        return self.type

    def fits(self, data: Data) -> bool:
        return data.dtype.kind == "O" or bool(np.isfinite(data).all())

    def add_typed(self, data: Data) -> None:
        self.reals.append(data.astype(np.float64))

    def add(self, fields: list[str]) -> None:
        self.reals.append(self.numerals.read(fields))
        failed = np.isnan(self.reals[-1])
        if self.type == "i8" and not re.fullmatch(_INTEGERS, ",".join([*fields, ""])):
            self.type = "f8"
        if failed.any():
            self.type = "O"
            others = list(itertools.compress(fields, failed.tolist()))
            if self.kind == NUMBER_OR_TEXT:
                self.others.add(others)
                return
            for field in dict.fromkeys(others):
                if not self._takes_fill(field):
                    raise _NotANumberError(field)

    def _takes_fill(self, field: str) -> bool:
        """A number in another convention is not replaced, unless Decimal says that it is wrong."""
        if not field.strip(" \t"):
            return self.kind != NUMBER
        is_junk = self.chosen["Decimal"] or not _options_that_read(field)
        return self.kind == NUMBER_OR_FILL and bool(is_junk)

    def array(self) -> Array:
        reals, fill = np.concatenate(self.reals), self.chosen["Fill"]
        failed = np.isnan(reals)
        if not failed.any():
            return narrowed(reals)
        if self.kind == NUMBER_OR_TEXT and failed.all():
            return self.others.array()
        if self.kind == NUMBER_OR_TEXT:
            cells = narrowed(np.where(failed, 0, reals)).data.astype(object)
            cells[failed] = self.others.array().data
            return Array(cells, None, None, 2)
        if fill is NULL:
            return with_gaps(narrowed(np.where(failed, 0, reals)), failed)
        filled = np.where(failed, fill, reals)
        return as_array(from_data(filled)) if isinstance(fill, complex) else narrowed(filled)


class _Decimals(_Numbers):
    """A binary float keeps all the digits of a short numeral, so only others are read again."""

    def __init__(self, kind: int, chosen: Settings, blanks: str) -> None:
        super().__init__(kind, chosen, blanks)
        self.type = "O"
        self.count = 0
        self.long: dict[int, float] = {}

    def add(self, fields: list[str]) -> None:
        short = list(fields)
        for place, field in enumerate(fields):
            is_long = len(field) > 15 or "e" in field or "E" in field
            if is_long and self.numerals.pattern.fullmatch(field):
                self.long[self.count + place] = read_decimal(self.numerals.plain(field.strip()))
                short[place] = "0"
        super().add(short)
        self.count += len(fields)

    def array(self) -> Array:
        found = super().array()
        if found.kind == "i" and not self.long:
            return found
        return vector([self.long.get(at, to_decimal(x)) for at, x in enumerate(items(found))])


@functools.lru_cache(maxsize=256)
def _options_that_read(field: str) -> str:
    """The other conventions under which the field is a number, as advice."""
    readings: dict[float, str] = {}
    marks = [each for each in ",. '\xa0\u202f" if each in field]
    for thousands in ("", *marks) if marks and not any(map(str.isalpha, field[:2])) else ():
        for mark in ".,".replace(thousands, ""):
            if not math.isnan(value := Numerals(mark, thousands).read([field]).item()):
                grouping = f"⍠'Thousands' {spelled_option(thousands)}" if thousands else ""
                readings.setdefault(value, f"⍠'Decimal' '{mark}'{grouping}")
    return " or ".join(readings.values())


class Reader:
    """Reads one text, whose lines end in line feeds."""

    def __init__(self, document: str, chosen: Settings, has_header: bool) -> None:
        self.chosen, self.has_header = chosen, has_header
        self.dialect = Dialect(chosen)
        self.document, self.blanks = self.dialect.tidied(document)
        self.width, self.height = 0, 0
        self.columns: list[_Column] = []
        self.labels: list[str] = []
        self.left = chosen["Records"] + has_header if chosen["Records"] else sys.maxsize

    def read(self, kinds: list[int], one_kind: bool) -> Value:
        """The table, or the table and its header. With `one_kind`, all columns are alike."""
        import csv

        with long_fields(self.document):
            try:
                self.width = self._width(len(self.dialect.widths) or len(kinds) * (not one_kind))
                kinds = kinds * self.width if one_kind else kinds
                if len(kinds) == self.width:
                    self.columns = [self._column(kind) for kind in kinds]
                self._fill()  # even with no columns: a title above the table is reported as that
            except csv.Error:
                raise self.dialect.fault(self.document) from None
        if len(kinds) != self.width:
            problem = f"the data has {self.width} columns, but there are {len(kinds)} column types"
            if self.width == len(kinds) + 1:
                problem += "; if each line ends with a separator, add type 0 for the empty column"
            raise length_error(problem)
        arrays = [column.array() for column in itertools.compress(self.columns, kinds)]
        table = self._arranged(arrays, [kind for kind in kinds if kind != SKIP], self.height)
        labels = [label.strip(self.blanks) for label in itertools.compress(self.labels, kinds)]
        return vector([table, texts(labels)]) if self.has_header else table

    def _width(self, expected: int) -> int:
        if self.chosen["Ragged"] and not expected:
            raise domain_error(
                "Ragged needs the number of columns: give a type for each, or Widths"
            )
        if self.chosen["Ragged"] or self.dialect.widths:
            return expected
        records = self.dialect.records(self.document)
        first = next(itertools.filterfalse(self._is_blank, records), None)
        return len(first) if first else expected or int(bool(self.document))

    def _column(self, kind: int) -> _Column:
        if kind in (SKIP, TEXT):
            return _Texts(self.blanks) if kind else _Column()
        return (_Decimals if in_decimal() else _Numbers)(kind, self.chosen, self.blanks)

    def _is_blank(self, record: list[str]) -> bool:
        if len(record) != 1 or self.dialect.widths:
            return not record
        return bool(record[0]) and not record[0].strip(self.blanks)

    def _fill(self) -> None:
        for start, piece, is_regular in self.dialect.pieces(self.document):
            if not (is_regular and self._add_typed(piece)):
                records, before = self.dialect.records(piece), 0
                while cut := list(itertools.islice(records, min(self.left, _BATCH))):
                    self._add(_Batch(cut, start, before))
                    before += len(cut)
            if not self.left:
                return
            reserve((self.height, len(self.columns)))

    def _add_typed(self, piece: str) -> bool:
        if not self.height or not self.columns or self.left < len(piece):
            return False
        letter = "S" if narrow_text(piece).data.itemsize == 1 else "U"
        typed = self.dialect.typed(piece, [column.stored_type(letter) for column in self.columns])
        if typed is None or not all(c.fits(data) for c, data in zip(self.columns, typed)):
            return False
        try:
            for column, data in zip(self.columns, typed):
                column.add(data.tolist()) if data.dtype.kind == "O" else column.add_typed(data)
        except _NotANumberError:  # which the other way will meet too, and say where
            return False
        self.height, self.left = self.height + len(typed[0]), self.left - len(typed[0])
        return True

    def _add(self, batch: _Batch) -> None:
        records, width = batch.records, self.width
        if set(map(len, records)) != {width} or (self.dialect.widths and self.chosen["Ragged"]):
            records = [self._fitted(batch, place) for place in self._kept(records)]
        self.left -= len(records)
        if self.has_header and not self.labels and records:
            self.labels, records = records[0], records[1:]
        self.height += len(records)
        fields = list(itertools.chain.from_iterable(records))
        for place, column in enumerate(self.columns if records else ()):
            try:
                column.add(fields[place::width])
            except _NotANumberError as failure:
                raise self._not_a_number(
                    failure.field, batch, place, fields[place::width]
                ) from None

    def _arranged(self, columns: list[Array], kinds: list[int], height: int) -> Value:
        if self.chosen["Invert"] == 1:
            columns = [
                text_matrix(strings(column, "")) if kind == TEXT else column
                for column, kind in zip(columns, kinds)
            ]
        if self.chosen["Invert"]:
            return vector(columns, ZILDE)
        if height and columns:
            return side_by_side(columns)
        return empty((height, len(columns)), EMPTY_TEXT if kinds[:1] in ([], [TEXT]) else 0)

    def _kept(self, records: list[list[str]]) -> list[int]:
        """The places of those that count. A blank line does only in a table of one column."""
        return [n for n, each in enumerate(records) if self.width == 1 or not self._is_blank(each)]

    def _fitted(self, batch: _Batch, place: int) -> list[str]:
        record, width, widths = batch.records[place], self.width, self.dialect.widths
        if len(record) != width and record and not self.chosen["Ragged"]:
            other = "Widths" if widths else f"line {self._first_line()}"
            raise domain_error(
                f"line {self._line(batch, place)} has {len(record)} fields, but {other} has"
                f" {width}; check Separator, drop any lines that are not part of the table, or"
                " add ⍠'Ragged' 1"
            )
        fields = (record + [""] * width)[:width]
        return list(map(str.ljust, fields, widths)) if widths and self.chosen["Ragged"] else fields

    def _line(self, batch: _Batch, place: int) -> int:
        """The line on which a record starts."""
        records = self.dialect.records(self.document[batch.start :])
        earlier = itertools.islice(records, batch.before + place)
        within = sum([1 + "".join(record).count("\n") for record in earlier])
        return 1 + self.document.count("\n", 0, batch.start) + within

    def _first_line(self) -> int:
        blank = itertools.takewhile(self._is_blank, self.dialect.records(self.document))
        return 1 + len(list(blank))

    def _not_a_number(self, field: str, batch: _Batch, column: int, fields: list[str]) -> APLError:
        place = self._kept(batch.records)[fields.index(field) - len(fields)]
        line, field = self._line(batch, place), field.strip(" \t")
        if self.width > 1 and not "".join(batch.records[place]).strip():
            advice = "the whole row is empty; read it with column type 5, and then drop it"
        elif not field:
            advice = "column type 5 accepts empty fields, and ⍠'Fill' ⎕NULL marks them as missing"
        elif options := _options_that_read(field):
            advice = f"it would be with {options}"
        elif line == self._first_line():
            advice = "if that line is a header, end the argument with the header flag 1"
        else:
            advice = "column type 4 keeps such a field as text, and type 3 replaces it"
        where = f"field {column + 1} on line {line}"
        return domain_error(f"{where}, {excerpt(field)}, is not a number; {advice}")
