"""Dates from a column of texts, in ISO 8601 or by a pattern.

With every digit made 0, a column has only a few different texts. A regular expression finds the
fields in each of those, and the digits of all the texts like it are then read at once.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.errors import domain_error
from miniapl.operators.key import grouped
from miniapl.primitives.search.index_of import classify
from miniapl.runtime.arguments import is_text, string
from miniapl.system.formats.date_patterns import Field, Patterns
from miniapl.system.formats.instants import (
    SECOND,
    Instants,
    from_calendar,
    from_ordinal,
    from_week_date,
    invalid,
)
from miniapl.system.strings import texts
from miniapl.values.arrays import Array, Data, items, shape_of, to_str
from miniapl.values.packed import Packed

_ISO_TIME = r"""[Tt\ ] (?P<hour>00)
    (?: :?(?P<minute>00) (?: :?(?P<second>00) (?: [.,](?P<fraction>0+) )? )? )?
    (?: [Zz] | \ ?UTC | \ ?(?P<sign>[-+−]) (?P<zone_hour>00) (?: :?(?P<zone_minute>00) )? )?"""
_ISO_DAY = r"""(?P<dash>-?) (?: (?P<month>00) (?P=dash) (?P<day>00) | (?P<day_of_year>000)
    | W (?P<week>00) (?: (?P=dash) (?P<weekday>0) )? )"""
_ISO = rf"(?x) (?P<year>0000) (?: -(?P<month_>00) | {_ISO_DAY} (?: {_ISO_TIME} )? )?"
_ZERO = ord("0")
_LAST_SHORT_YEAR = 68  # that is taken to be in this century, as POSIX has it

_Numbers = dict[str, Any]  # by unit: a vector, or one number for all
_Words = dict[str, dict[str, int]]  # by group of the expression: the value of each word


def read_dates(column: Array, pattern: str) -> tuple[Instants, Data]:
    """The instant in each item of a vector, and which items are blank."""
    expression, words = (re.compile(_ISO), {}) if pattern == "%ISO%" else _expression(pattern)
    column = _packed(column)
    codes, edges = column.flat.data, column.offsets
    is_digit = (codes >= _ZERO) & (codes < _ZERO + 10)
    shapes = np.where(is_digit, codes.dtype.type(_ZERO), codes)
    group_of, firsts = classify(Packed(Array(shapes), edges))
    order, offsets = grouped(group_of, len(firsts))
    found, blank = invalid(column.size), np.zeros(column.size, bool)
    for group, first in enumerate(firsts.tolist()):
        places = order[offsets[group] : offsets[group + 1]]
        shape = to_str(Array(shapes[edges[first] : edges[first + 1]]))
        start, end = len(shape) - len(shape.lstrip()), len(shape.rstrip())
        if not end:
            blank[places] = True
        elif match := expression.fullmatch(shape, start, end):
            digits = _digit_reader(codes, edges[places])
            found.put(places, _instants(_numbers(match, words, digits), len(places)))
    return found, blank


def _packed(column: Array) -> Packed:
    if not (isinstance(column, Packed) and is_text(column.flat)):
        column = texts(
            [string(x, "") if is_text(x) and len(shape_of(x)) < 2 else "?" for x in items(column)]
        )
    assert isinstance(column, Packed)
    return column


def _expression(pattern: str) -> tuple[re.Pattern[str], _Words]:
    """What matches a text of this pattern, once its digits are zeros."""
    pieces, words = [], {}
    parts = [part for part in Patterns().parts(pattern) if part]
    _check_units([part.unit for part in parts if isinstance(part, Field) and not part.words])
    for place, part in enumerate(parts):
        if isinstance(part, str):
            pieces.append(re.escape(re.sub("[0-9]", "0", part)))
            continue
        group = part.unit.replace(" ", "_") + "_" * place  # no two may have one name
        if part.words and re.search("[0-9]", "".join(part.words)):
            raise domain_error(f"to read a {part.unit} that is written with digits, use a number")
        if part.words:
            words[group] = {word.lower(): n for n, word in enumerate(part.words, 1)}
            pieces.append(f"(?P<{group}>{'|'.join(map(re.escape, part.words))})")
        else:
            beside = parts[max(place - 1, 0) : place] + parts[place + 1 : place + 2]
            digits = _digits(part, is_crowded=any(map(_is_number, beside)))
            pieces.append(" ?" * (part.padding == " ") + f"(?P<{group}>{digits})")
    return re.compile("".join(pieces), re.IGNORECASE), words


def _check_units(units: list[str]) -> None:
    """A number that is given twice could disagree with itself, and be split in many ways."""
    for unit, count in Counter(units).items():
        if count > 1:
            raise domain_error(f"a pattern to read by cannot give the {unit} twice")
    if set(units).isdisjoint(("year", "short year", "week year", "short week year")):
        raise domain_error("a pattern to read by needs a year, as in 'DD/MM/YYYY'")


def _is_number(part: Field | str) -> bool:
    return isinstance(part, Field) and not part.words


def _digits(field: Field, is_crowded: bool) -> str:
    """A number may lack its leading zero, unless another number stands right beside it."""
    if field.unit == "fraction":
        return "0+"
    if "year" in field.unit.removeprefix("day of year") or field.unit == "weekday":
        return "0" * field.width
    most = 3 if field.unit == "day of year" else 2
    return "0" * most if is_crowded and field.padding == "0" else f"0{{1,{most}}}"


def _digit_reader(codes: Data, starts: Data) -> Callable[[int, int], Data]:
    def read(first: int, last: int) -> Data:
        number = np.zeros(len(starts), np.int64)
        for place in range(first, last):
            number *= 10
            number += codes[place:].take(starts) - _ZERO
        return number

    return read


def _numbers(match: re.Match[str], words: _Words, digits: Callable[[int, int], Data]) -> _Numbers:
    found: _Numbers = {}
    for group, content in match.groupdict().items():
        unit, (start, end) = group.rstrip("_"), match.span(group)
        if not content or unit == "dash" or (unit == "day" and group in words):  # as in 1st
            continue
        if group in words:
            found[unit] = words[group].get(content.lower(), 0)
        elif unit == "sign":
            found[unit] = 1 if content == "+" else -1
        elif unit == "fraction":
            found[unit] = digits(start, min(end, start + 9)) * 10 ** max(9 - len(content), 0)
        elif unit.startswith("short_"):
            year = digits(start, end)
            century = np.where(year > _LAST_SHORT_YEAR, 1900, 2000)
            found[unit.removeprefix("short_")] = century + year
        else:
            found[unit] = digits(start, end)
    return found


def _instants(numbers: _Numbers, count: int) -> Instants:
    def get(unit: str, default: Any = 0) -> Data:
        return np.broadcast_to(numbers.get(unit, default), count)

    year = get("year", get("week_year"))
    if "week" in numbers and "day" not in numbers:
        days = from_week_date(get("week_year", year), get("week"), get("weekday", 1))
    elif "day_of_year" in numbers:
        days = from_ordinal(year, get("day_of_year"))
    else:
        days = from_calendar(year, get("month", 1), get("day", 1))
    twelve = get("hour_of_twelve", 12)
    hour = get("hour", twelve % 12 + 12 * (get("half", 1) - 1))
    found = days.at(hour, get("minute"), get("second"), get("fraction"))
    found = found.where((twelve >= 1) & (twelve <= 12))
    if "sign" not in numbers:
        return found
    minutes = get("zone_hour") * 60 + get("zone_minute")
    found = found.where((get("zone_hour") < 24) & (get("zone_minute") < 60))
    return found.shifted(0, -numbers["sign"] * minutes * 60 * SECOND)
