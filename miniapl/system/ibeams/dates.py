"""1200⌶: dates as text. Each part of the pattern is written for all the dates at once."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from miniapl.errors import domain_error
from miniapl.primitives.layout import arranged
from miniapl.primitives.structure.shape import ravel
from miniapl.primitives.tabular import with_gaps, without_gaps
from miniapl.runtime.arguments import string
from miniapl.runtime.limits import reserve
from miniapl.runtime.namespaces import Namespace
from miniapl.system.formats.date_patterns import LANGUAGE, Field, Patterns
from miniapl.system.formats.instants import FIRST_DAY, LAST_DAY, Instants, from_date_numbers
from miniapl.system.ibeams import ibeam
from miniapl.system.options import Given, Option, Options
from miniapl.system.strings import EMPTY_TEXT, narrow_text
from miniapl.values.arrays import (
    Array,
    Data,
    Value,
    as_array,
    as_binary,
    empty,
    enclose,
    first,
    shape_of,
)
from miniapl.values.packed import Packed, offsets_of


def _language(value: Value, what: str) -> str:
    if not re.fullmatch(LANGUAGE, language := string(value, what)):
        raise domain_error(f"{what} must be a code such as 'en' or 'en_GB'")
    return language


def _dictionary(value: Value, what: str) -> Namespace:
    if not isinstance(value, Namespace):
        raise domain_error(f"{what} must be a namespace")
    return value


_OPTIONS = Options(
    "1200⌶", None, Language=Option("en", _language), Dictionary=Option(None, _dictionary)
)


@ibeam(1200, 2, "Format Date-time", example="'Dddd Doo Mmmm YYYY'(1200⌶)45352", options=True)
def format_dates(a: Value, w: Value, options: Given = ()) -> Value:
    """Each date number of Y as text, by the pattern X."""
    chosen = _OPTIONS.read(options)
    parts = list(Patterns(chosen["Language"], chosen["Dictionary"]).parts(string(a, "the pattern")))
    shape = shape_of(w)
    if 0 in shape:
        return empty(shape, EMPTY_TEXT)
    days, missing = without_gaps(as_array(ravel(w)))
    if (days := as_binary(days)).kind not in "bif":
        raise domain_error("1200⌶ takes date numbers; 1 ⎕DT makes them from timestamps")
    instants = from_date_numbers(np.where(missing, 0, days.data)).within(FIRST_DAY, LAST_DAY)
    if not instants.valid.all():
        raise domain_error("1200⌶ takes the date numbers of the years 1 to 9999")
    found = with_gaps(_written(parts, instants), missing)
    return arranged(found, shape) if shape else enclose(first(found))


def _written(parts: list[Field | str], instants: Instants) -> Array:
    """Each part gives a block of padded rows. The blocks are joined, and the padding dropped."""
    count, total, units = len(instants.day), 0, _Units(instants)
    blocks, masks = [np.zeros((count, 0), np.uint8)], [np.zeros((count, 0), bool)]
    for part in parts:
        for words, choices in [([part], 0)] if isinstance(part, str) else units.words(part):
            lengths = np.array([len(word) for word in words])
            width = int(lengths.max())
            reserve((count, total := total + width), 4)
            table = narrow_text("".join([word.ljust(width) for word in words])).data
            rows = np.broadcast_to(choices, count)
            blocks.append(table.reshape(len(words), width).take(rows, 0))
            masks.append((np.arange(width) < lengths[:, None]).take(rows, 0))
    kept = np.hstack(masks)
    return Packed(Array(np.hstack(blocks)[kept]), offsets_of(np.count_nonzero(kept, 1)))


class _Units:
    """The numbers that fields stand for. Each sort is worked out when it is first needed."""

    def __init__(self, instants: Instants) -> None:
        self.calendar = functools.cache(instants.calendar)
        self.clock = functools.cache(instants.clock)
        self.week_date = functools.cache(instants.week_date)
        self.ordinal = instants.ordinal

    def numbers(self, unit: str) -> Any:
        for units, source in (
            (("year", "month", "day"), self.calendar),
            (("hour", "minute", "second", "fraction"), self.clock),
            (("week year", "week", "weekday"), self.week_date),
        ):
            if unit in units:
                return source()[units.index(unit)]
        if unit.startswith("short "):
            return self.numbers(unit.removeprefix("short ")) % 100
        if unit == "day of year":
            return self.ordinal()[1]
        hour = self.numbers("hour")
        return hour // 12 + 1 if unit == "half" else (hour + 11) % 12 + 1

    def words(self, field: Field) -> list[tuple[list[str], Data]]:
        """One or more lists of words, each with the choice among them that each date makes."""
        numbers = self.numbers(field.unit)
        if field.unit == "fraction":
            return [(list("0123456789"), numbers // 10 ** (8 - n) % 10) for n in range(field.width)]
        low, high = int(numbers.min()), int(numbers.max())
        if field.width:
            numerals = [str(n).rjust(field.width, field.padding) for n in range(low, high + 1)]
            return [(numerals, numbers - low)]
        if high > len(field.words):
            raise domain_error(f"the Dictionary has no word for {field.unit} {high}")
        return [(list(field.words), numbers - 1)]
