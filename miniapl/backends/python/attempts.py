"""What compiled code calls for short vectors, where it has no inline case.

An attempt gives None for anything but the plainest case, so errors, fills and tolerance are all
left to the primitive. It is tried only where its arguments have been seen to suit it.
"""

from __future__ import annotations

from collections.abc import Callable
from math import hypot
from typing import Any

from miniapl.backends import seen
from miniapl.primitives.search.match import matches
from miniapl.primitives.structure.nest import first
from miniapl.runtime.context import settings
from miniapl.values.arrays import Array, Value, enclose, shape_of, to_str
from miniapl.values.listed import (
    LISTED_BY_KIND,
    SHORT,
    Chars,
    boxes,
    chars,
    few,
    ints,
    listing,
    note_step,
    part_of,
)
from miniapl.values.numbers import EXACT_INT

Attempt = Callable[..., Value | None]

ATTEMPTS: dict[str, tuple[Attempt, tuple[int, ...]]] = {}  # by phrase, with the kinds that suit it
MOST_SHIFTED = 4 * SHORT  # items of a list that are copied, sooner than make it an array
MOST_TEXT = 1 << 14  # the same for characters, which are far quicker to copy
BITS = frozenset((0, 1))
_ITEM = seen.SCALAR | seen.SPACE | seen.ENCLOSED
LISTS = seen.SHORT_VECTOR
NUMBERS = seen.REAL | LISTS & ~seen.CHARS & ~seen.BOXES
TEXT = seen.CHAR | LISTS & ~seen.ITEMS | seen.CHARS


def attempt_for(phrase: str, *kinds: int) -> Callable[[Attempt], Attempt]:
    def register(attempt: Attempt) -> Attempt:
        ATTEMPTS[phrase] = attempt, kinds
        return attempt

    return register


def suits(kinds: int, allowed: int) -> bool:
    """Whether some of what has been seen is allowed. A failed attempt costs little."""
    both = kinds & allowed
    return bool(both & seen.ITEMS and both & seen.SIZES) or bool(both & ~seen.ITEMS & ~seen.SIZES)


def match(a: Any, w: Any) -> bool:
    if not (isinstance(a, Array) and isinstance(w, Array)):
        is_exact = type(a) is int and type(w) is int and -EXACT_INT < w < EXACT_INT
        return bool(a == w) if is_exact or type(a) is str or type(w) is str else matches(a, w)
    left, right = a.listed or listing(a), w.listed or listing(w)
    if left is not None and right is not None:
        if type(left) is str is type(right) or len(left) != len(right):
            return bool(left == right)
        if a.kind in "ib" and w.kind in "ib" and len(left) <= SHORT and hypot(*left) < EXACT_INT:
            return bool(left == right)
    return matches(a, w)


def whole_items(value: Any) -> Any:
    """The items of a short vector of integers."""
    listed = listing(value)
    return listed if listed is not None and value.kind in "ib" and len(listed) <= SHORT else None


def exact_items(value: Any) -> Any:
    """The same, if ⎕CT cannot matter to them; or the text of a short character vector."""
    listed = listing(value)
    if listed is None or len(listed) > SHORT or value.kind not in "ibu":
        return None
    if value.kind == "i" and listed and not -EXACT_INT < min(listed) <= max(listed) < EXACT_INT:
        return None
    return listed


def stored(kind: str, listed: Any) -> Array:
    made: Array = LISTED_BY_KIND[kind]()
    made.listed = listed
    return made


def places_in(indices: Any, length: int) -> list[int] | None:
    """A short vector of indices, counted from 0, if all are in range."""
    places = whole_items(indices)
    if places and settings().io:
        places = [each - 1 for each in places]
    for place in places or ():
        if place < 0 or place >= length:
            return None
    return places or None


STORED_AS = {int: "i", bool: "b", float: "f", str: "u"}


@attempt_for("x,y", LISTS | _ITEM, LISTS | _ITEM)
def joined(a: Any, w: Any) -> Value | None:
    if isinstance(a, Array):
        left, kind = _few_items(a) if type(a) is Array else a.listed, a.kind
    else:
        left, kind = a if type(a) is str else [a], STORED_AS.get(type(a), "O")
    if isinstance(w, Array):
        right, other = _few_items(w) if type(w) is Array else w.listed, w.kind
    else:
        right, other = w if type(w) is str else [w], STORED_AS.get(type(w), "O")
    if left is None or right is None or not (left or right):
        return None
    if len(left) + len(right) > (MOST_TEXT if kind == other == "u" else MOST_SHIFTED):
        return None
    if kind == other == "O" and isinstance(a, Array) and isinstance(w, Array):
        return boxes([*left, *right], max(a.depth, w.depth))
    if kind != other or kind == "O":
        return few([*left, *right])
    made: Array = LISTED_BY_KIND[kind]()
    made.listed = left + right
    return made


def _few_items(array: Array) -> Any:
    return _vector_items(array) if array.shape else [array.data.item()]


def _vector_items(value: Any) -> Any:
    """More numbers than a few stay with NumPy, or the next primitive would take them back."""
    if not isinstance(value, Array):
        return None
    if type(value) is not Array or value.listed is not None:
        return value.listed
    return listing(value) if value.kind in "uO" or value.data.size <= seen.MOST_FEW else None


@attempt_for("x↓y", seen.WHOLE, seen.VECTOR)
def dropped(a: Value, w: Any) -> Value | None:
    if type(w) is str:  # a word of one letter
        w = chars(w)
    if type(w) is Array and w.kind == "u" and len(w.shape) == 1 and w.shape[0] <= MOST_TEXT:
        w.listed = w.listed or to_str(w)
    if type(a) is not int or (listed := _vector_items(w)) is None:
        return None
    if len(listed) > (MOST_TEXT if type(listed) is str else MOST_SHIFTED):
        return None
    return part_of(w, listed[a:] if a >= 0 else listed[:a])


@attempt_for("x↑y", seen.WHOLE, seen.VECTOR)
def _take(a: Value, w: Any) -> Value | None:
    if type(w) is str:
        w = chars(w)
    if type(a) is not int or (listed := _vector_items(w)) is None or abs(a) > MOST_SHIFTED:
        return None
    if abs(a) > len(listed):
        return chars(listed.ljust(a) if a > 0 else listed.rjust(-a)) if w.kind == "u" else None
    return part_of(w, listed[:a] if a >= 0 else listed[a:])


@attempt_for("↓y", seen.MATRIX | seen.BOOLS | seen.INTS | seen.FLOATS)
def _rows(w: Any) -> Value | None:
    is_small = isinstance(w, Array) and len(w.shape) == 2 and 0 < w.size <= SHORT
    if not is_small or w.kind not in "ifb" or not note_step(w):
        return None
    return boxes([stored(w.kind, row.copy()) for row in w.rows], 2)


@attempt_for("⍳y", seen.WHOLE)
def _count(w: Value) -> Value | None:
    if type(w) is not int or not 0 <= w <= seen.MOST_FEW:
        return None
    origin = settings().io
    return ints(list(range(origin, origin + w)))


@attempt_for("⍴y", seen.VECTOR | seen.MATRIX)
def _shape(w: Value) -> Value | None:
    return ints(list(w.shape)) if isinstance(w, Array) else None


@attempt_for("x⊆y", LISTS, TEXT)
def _partition(a: Any, w: Any) -> Value | None:
    mask, text = listing(a), listing(w)
    if not mask or type(text) is not str or a.kind != "b" or len(mask) != len(text) or "\0" in text:
        return None
    blanked = "".join([each if kept else "\0" for each, kept in zip(text, mask)])
    return _words(blanked, "\0")


@attempt_for("∊y", LISTS)
def _enlist(w: Any) -> Value | None:
    if not (parts := listing(w)) or w.kind != "O" or len(parts) > SHORT or not settings().ml:
        return None
    flat: list[Any] = []
    kind = STORED_AS.get(type(parts[0])) or getattr(parts[0], "kind", "O")
    for each in parts:
        if not isinstance(each, Array):
            if STORED_AS.get(type(each)) != kind:
                return None
            flat.append(each)
        elif each.kind == kind and (listed := each.listed or listing(each)) is not None:
            flat += listed
        elif each.shape != (0,):
            return None
    if kind == "O" or not flat:
        return None
    return chars("".join(flat)) if kind == "u" else stored(kind, flat)


@attempt_for("x⊥y", seen.WHOLE, NUMBERS)
def _decode(a: Value, w: Any) -> Value | None:
    if type(a) is not int or not 0 < a < seen.SMALL or not (digits := whole_items(w)):
        return None
    total = 0
    for digit in digits:
        if not -EXACT_INT < (total := total * a + digit) < EXACT_INT:
            return None
    return total


@attempt_for("x⊤y", NUMBERS, seen.WHOLE)
def _encode(a: Any, w: Value) -> Value | None:
    if type(w) is not int or abs(w) > EXACT_INT or not (radices := whole_items(a)):
        return None
    digits = []
    for radix in reversed(radices):
        if not 0 <= radix < seen.SMALL:
            return None
        w, digit = divmod(w, radix) if radix else (0, w)
        digits.append(digit)
    return ints(digits[::-1])


@attempt_for("⍕y", seen.INT)
def _format(w: Value) -> Value | None:
    return chars(str(w)) if type(w) is int and 0 <= w < 2**31 and settings().pp >= 10 else None


@attempt_for("⎕UCSy", seen.INT | seen.INTS | TEXT)
def _unicode(w: Any) -> Value | None:
    if (listed := listing(w)) and len(listed) <= SHORT:
        if w.kind == "u":
            return ints([*map(ord, listed)])
        are_codes = w.kind == "i" and 0 <= min(listed) <= max(listed) < 0xD800
        return chars("".join(map(chr, listed))) if are_codes else None
    return ord(w) if type(w) is str else chr(w) if type(w) is int and 0 <= w < 0xD800 else None


@attempt_for("⎕Cy", TEXT)
def _fold_case(w: Any) -> Value | None:
    return _convert_case(-1, w)


@attempt_for("x⎕Cy", seen.WHOLE, TEXT)
def _convert_case(a: Value, w: Any) -> Value | None:
    if type(a) is not int or abs(a) != 1 or type(text := listing(w)) is not str:
        return None
    return chars(text.upper() if a == 1 else text.lower()) if text.isascii() else None


@attempt_for("x⍷y", TEXT, TEXT)
def _find(a: Any, w: Any) -> Value | None:
    part, text = listing(a), listing(w)
    if not (type(part) is type(text) is str and part and len(text) <= SHORT):
        return None
    found, place = [False] * len(text), -1
    while (place := text.find(part, place + 1)) >= 0:
        found[place] = True
    return stored("b", found)


@attempt_for("≢¨y", LISTS)
def _tallies(w: Any) -> Value | None:
    if not (listed := listing(w)) or len(listed) > SHORT:
        return None
    return ints([(each.shape or (1,))[0] if isinstance(each, Array) else 1 for each in listed])


@attempt_for("⊃¨y", LISTS)
def _firsts(w: Any) -> Value | None:
    if not (listed := listing(w)) or len(listed) > SHORT or settings().ml > 1:
        return None
    return few([its[0] if (its := listing(each)) else first(each) for each in listed])


def _split(mark: Any, w: Any) -> Value | None:
    if type(mark) is not str or type(text := listing(w)) is not str:
        return None
    return _words(text, mark)


def _words(text: str, mark: str) -> Value | None:
    words = []
    for word in text.split(mark):
        if word:
            words.append(made := Chars())
            made.listed = word
    return boxes(words, 2) if words else None


def _all_among(a: Any, w: Any) -> Value | None:
    text, among = a.listed if type(a) is Chars else listing(a), listing(w)
    return not text.strip(among) if type(text) is type(among) is str else None


# Phrases on text, spelled as the idioms are.
PHRASES: dict[str, Attempt] = {
    "(x≠y)⊆y": _split,
    "(x≠y)⊆x": lambda w, mark: _split(mark, w),
    "(∧/)x∊y": _all_among,
}
ATTEMPTS["x≡y"] = match, (LISTS | _ITEM, LISTS | _ITEM)


def _for_each_pair(attempt: Attempt) -> Attempt:
    """With a few items, that is quicker than the primitive's method for many at once."""

    def each(a: Any, w: Any) -> Value | None:
        left, right = _items_or_one(a), _items_or_one(w)
        if not left or not right or max(len(left), len(right)) > seen.MOST_FEW:
            return None
        if not shape_of(a):
            left = left * len(right)
        elif not shape_of(w):
            right = right * len(left)
        if len(left) != len(right) or not (shape_of(a) or shape_of(w)):
            return None
        found = [attempt(x, y) for x, y in zip(left, right)]
        return None if None in found else few(found)

    return each


def _items_or_one(value: Any) -> Any:
    if not isinstance(value, Array):
        return [value]
    return _few_items(value) if type(value) is Array else value.listed


for _glyph in ",↑↓≡":
    ATTEMPTS[f"x{_glyph}¨y"] = _for_each_pair(ATTEMPTS[f"x{_glyph}y"][0]), (LISTS | _ITEM,) * 2


@attempt_for(",/y", LISTS & ~seen.ITEMS | seen.BOXES)
def _join_all(w: Any) -> Value | None:
    if not (parts := listing(w)) or not 1 < len(parts) <= seen.MOST_FEW:
        return None
    total = parts[-1]
    for each in parts[-2::-1]:
        if (total := joined(each, total)) is None:
            return None
    return enclose(total)
