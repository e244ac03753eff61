"""Characters: the alphabets, code points, case, and numbers read from text."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from miniapl.errors import APLError, domain_error, rank_error
from miniapl.primitives.spans import packed_if_many
from miniapl.runtime.arguments import integer, integers, string
from miniapl.runtime.context import in_decimal
from miniapl.runtime.limits import reserve_numbers
from miniapl.runtime.registry import dyad, monad, niladic
from miniapl.syntax.literals import read_number
from miniapl.values.arrays import (
    NULL,
    ZILDE,
    Array,
    Data,
    Value,
    as_array,
    from_data,
    from_items,
    items,
    text,
    to_str,
    vector,
)
from miniapl.values.listed import SHORT, few
from miniapl.values.numbers import Number, int_type
from miniapl.values.packed import Packed

_LAST_CODE_POINT = 0x10FFFF
_LETTERS = text("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_DIGITS = text("0123456789")


@niladic("⎕A", "Alphabetic Characters", example="3↑⎕A", aliases="alphabet letters")
def letters() -> Value:
    """The capital letters A to Z."""
    return _LETTERS


@niladic("⎕D", "Digits", example="⌽⎕D")
def digits() -> Value:
    """The characters 0 to 9."""
    return _DIGITS


@niladic("⎕NULL", "Null Item", example="⎕NULL=1 ⎕NULL")
def null() -> Value:
    """A scalar that stands for no value, and equals only itself."""
    return NULL


# Code points


def unicode(w: Value) -> Value:
    """The code point of each character, or the character at each code point."""
    if isinstance(w, str):
        return ord(w)
    if type(w) is int and 0 <= w <= _LAST_CODE_POINT:
        return chr(w)
    if isinstance(w, Array) and w.kind == "u":
        return _signed(w.data)
    if isinstance(w, Array) and w.kind == "O":
        raise domain_error("⎕UCS takes a simple array: all characters, or all code points")
    codes = integers(w, "code points")
    high = _highest(codes, _LAST_CODE_POINT, "a code point")
    return from_data(codes.astype(np.uint8 if high < 256 else np.uint32))


monad("⎕UCS", "Unicode Convert", example="⎕UCS 'APL'", aliases="ord chr", inverse=unicode)(unicode)


def _signed(codes: Data) -> Array:
    high = int(codes.max(initial=0))
    return Array(codes.astype(int_type(0, high)), (0, high))


def _highest(codes: Data, limit: int, what: str) -> int:
    high = int(codes.max(initial=0))
    if high > limit or codes.min(initial=0) < 0:
        raise domain_error(f"{what} must be from 0 to {limit}")
    return high


_SCHEMES = {
    "UTF-8": ("utf-8", "u1", 0xFF),
    "UTF-16": ("utf-16-le", "<u2", 0xFFFF),
    "UTF-32": ("utf-32-le", "<u4", _LAST_CODE_POINT),
}


def encoded(a: Value, w: Value) -> Value:
    """Encode text as the code units of 'UTF-8', 'UTF-16' or 'UTF-32', or decode them."""
    scheme, signed = _scheme(a)
    codec, unit, limit = _SCHEMES[scheme]
    array = as_array(w)
    if len(array.shape) > 1:
        raise rank_error("with an encoding, ⎕UCS takes a vector")
    try:
        if array.kind == "u":
            units = np.frombuffer(string(w, "the text").encode(codec), unit)
            return Array(units.view(np.int8)) if signed else _signed(units)
        units = integers(w, "code units")
        if scheme == "UTF-8":  # bytes may be signed
            units = np.where((units < 0) & (units >= -128), units + np.int64(256), units)
        _highest(units, limit, f"a code unit of {scheme}")
        return text(units.astype(unit).tobytes().decode(codec))
    except UnicodeError as error:
        reason = getattr(error, "reason", "")
        raise domain_error(f"the argument is not valid in {scheme}: {reason}") from None


dyad("⎕UCS", "Unicode Convert", example="'UTF-8'⎕UCS 'né'", inverse=encoded)(encoded)


def _scheme(a: Value) -> tuple[str, bool]:
    """The encoding's name, and whether its bytes are to be signed."""
    parts = items(a) if isinstance(a, Array) and a.kind == "O" else [a]
    name = string(parts[0], "the encoding") if 1 <= len(parts) <= 2 else ""
    kind = integer(parts[1], "the type of the code units") if len(parts) == 2 else 0
    if name not in _SCHEMES or (kind and (name, kind) != ("UTF-8", 83)):
        raise domain_error("the encoding must be 'UTF-8', 'UTF-16' or 'UTF-32'")
    return name, bool(kind)


# Case. Each character maps to exactly one, so shapes never change.


def _upper(character: str) -> str:
    return next((c for c in (character.upper(), character.title()) if len(c) == 1), character)


def _lower(character: str) -> str:
    return character.lower()[0]


def _fold(character: str) -> str:
    return next((c for c in (character.casefold(), character.lower()) if len(c) == 1), character)


CASES: dict[int, Callable[[str], str]] = {1: _upper, -1: _lower, -3: _fold}


def recased(characters: str, case: int) -> str:
    """The text in the case that this left argument of ⎕C names."""
    if characters.isascii():
        return characters.upper() if case == 1 else characters.lower()
    return characters.translate({ord(c): CASES[case](c) for c in set(characters)})


@monad("⎕C", "Case Convert", example="⎕C 'Mixed Case'", aliases="casefold lowercase")
def fold_case(w: Value) -> Value:
    """Fold the case of all characters, for comparing text without regard to it."""
    return _recase(w, -3, {})


@dyad("⎕C", "Case Convert", example="1 ⎕C 'Mixed Case'", aliases="uppercase lowercase")
def convert_case(a: Value, w: Value) -> Value:
    """Put all characters in upper case (X is 1) or lower case (¯1), or fold them (¯3)."""
    case = integer(a, "the left argument of ⎕C")
    if case not in CASES:
        raise domain_error("the left argument of ⎕C must be 1 (upper), ¯1 (lower) or ¯3 (fold)")
    return _recase(w, case, {})


def _recase(value: Value, case: int, done: dict[int, Value]) -> Value:
    if not isinstance(value, Array):
        return CASES[case](value) if isinstance(value, str) else value
    if value.kind == "u":
        return Array(text(recased(to_str(value), case)).data.reshape(value.shape))
    if len(value.shape) == 1 and (words := packed_if_many(value)):
        return Packed(as_array(_recase(words.flat, case, done)), words.offsets)
    if value.kind != "O" or 0 in value.shape:
        return value
    if id(value) not in done:
        inside = [_recase(each, case, done) for each in items(value)]
        done[id(value)] = from_items(inside, value.shape)
    return done[id(value)]


# Numbers in text

_REAL = r"¯?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]¯?[0-9]+)?"
_NUMBER = re.compile(rf"({_REAL})(?:[jJ]({_REAL}))?")


def _read_number(field: str) -> Number | None:
    if len(field) < 16 and field.isascii() and field.isdigit():
        return int(field)
    if not _NUMBER.fullmatch(field):
        return None
    try:
        return read_number(field.replace("¯", "-").lower(), in_decimal())
    except APLError:  # it is out of range
        return None


def _verified(fields: list[str]) -> Value:
    if not fields:
        return vector([ZILDE, ZILDE])
    reserve_numbers([len(fields)])
    numbers = [_read_number(field) for field in fields]
    store = few if len(numbers) <= SHORT else vector
    valid = store([int(each is not None) for each in numbers])
    return few([valid, store([each or 0 for each in numbers])])


@monad("⎕VFI", "Verify & Fix Input", example="⎕VFI '12 ab ¯3.5'", aliases="parse number")
def verify(w: Value) -> Value:
    """Which of the blank-separated fields are numbers, and their values."""
    return _verified([field for field in string(w, "the argument of ⎕VFI").split(" ") if field])


@dyad("⎕VFI", "Verify & Fix Input", example="','⎕VFI '12,ab,,4'")
def verify_separated(a: Value, w: Value) -> Value:
    """Which of the fields separated by any character of X are numbers, and their values."""
    separators = string(a, "the left argument of ⎕VFI")
    source = string(w, "the right argument of ⎕VFI")
    if not separators or not source:
        return verify(w)
    unified = source.translate(dict.fromkeys(map(ord, separators), separators[0]))
    return _verified([field.strip(" ") or "0" for field in unified.split(separators[0])])
