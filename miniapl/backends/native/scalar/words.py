"""How native code holds a value: as one 64-bit word, which may point to a counted box.

A whole number is itself. A float is its bits less `FLOAT_BIAS`, which leaves a gap round zero for
the whole numbers and for the tags below. The few floats that would fall in the gap, near 1E¯304,
have no word. The items of every array are words, so a structural primitive is written once.
"""

from __future__ import annotations

import struct
from typing import Any, NamedTuple, TypeAlias

from miniapl.values import arrays

Word: TypeAlias = Any  # a value, or an address; the library reads `FIELDS` and items through it

MAX_WHOLE = 1 << 53
GAP = 1 << 54  # the words from -GAP up to GAP are not floats
FLOAT_BIAS = 12 << 52
TAG_SHIFT = 52
BOX = 3 << TAG_SHIFT  # plus the address of an array
SPACE = -4 << TAG_SHIFT  # plus the address of a namespace's record
CHARACTER = -3 << TAG_SHIFT  # plus a code point
CODE_POINTS = 0x110000
BLANK = CHARACTER + ord(" ")
FALSE = CHARACTER + (1 << 24)
TRUE = FALSE + 1
NULL = FALSE + 2

# Signals, which are not values.
FAILED = CHARACTER + (1 << 25)  # an error if `run.error` has its number; else the run is abandoned
DECLINED = FAILED + 1  # a routine leaves this case to the primitive itself
NOTHING = FAILED + 2  # the function gave no result
ABSENT = FAILED + 3  # no left argument, no index, or a name without a value
UNREAD = FAILED + 4  # a name whose value is still only in its cell
PAUSED = FAILED + 5  # the run has stopped where other code can carry on
SIGNALS = 6

# The kinds of array, as in `values/arrays.py`. Items of several kinds give the sum.
BOOLS, INTS, FLOATS, CHARS, BOXES = 1, 2, 4, 8, 16
WHOLES = BOOLS | INTS
NUMBERS = WHOLES | FLOATS
FOREIGN = 9  # the rank of a box that only stands for a Python array: complex, or of rank over 2

HEADER = 32  # bytes before a box's items
MOST_ITEMS = 1 << 26  # so that one pass over an array does not keep Ctrl-C waiting
MOST_DEPTH = 500  # so that the library's own recursion fits in `STACK_RESERVE`
STACK_RESERVE = 512 << 10  # bytes, for that and for the Python that native code calls
MOST_LISTED = 64  # items, of a vector that goes back to Python as a list
MOST_TRAIL = 64  # calls that an error may pass through and be caught
REMEMBERED = 256  # Python arrays, so that one which is an item many times is read once

# A step costs one unit of fuel, and these so many: about what each takes in Python.
PRIMITIVE_FUEL = 8
NUMPY_FUEL = 16  # more, if its result is long
NAMESPACE_FUEL = 150

# What native code asks of Python; see `runs.Run`.
POLL, APPLY, LINK, FETCH, PLAIN, KEEP, FLAT, SHAPED, NEW_SPACE = range(9)


class Field(NamedTuple):
    tag: int  # what to take from the word to have an address
    offset: int
    type: str


def _words(names: str, tag: int = 0) -> dict[str, Field]:
    """Fields of a word each. `name*n` has room for n."""
    fields, offset = {}, 0
    for each in names.split():
        name, _, count = each.partition("*")
        fields[name] = Field(tag, offset, "table" if count else "i64")
        offset += 8 * int(count or 1)
    return fields


# A vector has one row, and a scalar one item. An empty nested array has its prototype as item 0.
_BOX = {
    "refs": Field(BOX, 0, "i32"),
    "kind": Field(BOX, 4, "i8"),
    "rank": Field(BOX, 5, "i8"),
    "form": Field(BOX, 4, "i16"),  # the last two together
    "depth": Field(BOX, 6, "i16"),
    "count": Field(BOX, 8, "i32"),
    "rows": Field(BOX, 12, "i32"),
    "columns": Field(BOX, 16, "i32"),
    "block": Field(BOX, 20, "i32"),  # its memory is 2 to this power bytes
    "origin": Field(BOX, 24, "i64"),  # a Python array with the same value, or 0
}
# A function that the program calls, and its operands. `owns` is set if `routine` is compiled APL.
SITE = _words("routine owns number left right glyph scalar direct identity ranks")
RECORD = _words("holder members*0", SPACE)  # `holder` is the Namespace, or 0 for a new one
RUN = _words(
    f"""
    fuel idle floor laps last_lap
    io tolerance decimal fine shy names
    error last_error signal_name signals handling trail_length caught_length
    next end chunks held ceiling free*40
    host sealing result step left_over right_over arguments*4 scratch*{MOST_LISTED}
    trail*{MOST_TRAIL} caught*{MOST_TRAIL} remembered*{2 * REMEMBERED} slots*0
    """
)
FIELDS = _BOX | SITE | RECORD | RUN


def word_of(value: object) -> int | None:
    """The word of a simple scalar, if it has one."""
    if type(value) is bool:
        return FALSE + value
    if type(value) is int:
        return value
    if type(value) is str:
        return CHARACTER + ord(value)
    if type(value) is not float:
        return NULL if value is arrays.NULL else None
    bits: int = struct.unpack("q", struct.pack("d", value))[0]
    word = (bits - FLOAT_BIAS + (1 << 63)) % (1 << 64) - (1 << 63)
    return None if -GAP <= word < GAP else word
