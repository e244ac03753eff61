"""What compiled code calls for single items of arrays, and for its guards and cases."""

from __future__ import annotations

from typing import Any

from miniapl.backends.python.attempts import Attempt, exact_items, match
from miniapl.backends.seen import MOST_FEW
from miniapl.primitives.hashed import first_place
from miniapl.primitives.select.indexing import index, item_at
from miniapl.runtime.context import session, settings
from miniapl.runtime.namespaces import Cell, Namespace
from miniapl.runtime.registry import FUNCTIONS
from miniapl.runtime.traps import catches, error_numbers
from miniapl.syntax.literals import only_numbers
from miniapl.values.arrays import Array, Value, enclose, item, items, to_str
from miniapl.values.listed import (
    LISTED,
    SHORT,
    Boxes,
    Ints,
    Rows,
    few,
    ints,
    listing,
    note_step,
    part_of,
)
from miniapl.values.numbers import EXACT_INT


class Leave(Exception):
    """A guard has failed, before anything was changed. The evaluator is to go on from there."""


class _Steps:
    """Stands for the list of a vector that has not yet earned one."""

    __slots__ = ("vector",)
    vector: Array

    def __getitem__(self, place: int) -> Value:
        length = self.vector.shape[0]
        if not -length <= place < length:
            raise Leave
        return item_at(self.vector, place % length)


def first_of(vector: Array) -> Value:
    """`⊃vector`. It earns no list, since the next vector is likely to be the rest of this one."""
    if len(vector.shape) != 1 or not vector.shape[0]:
        raise Leave
    return item(vector, 0) if type(vector) is Array else item_at(vector, 0)


def stepping(vector: Array) -> Any:
    """What to index for one item of a vector whose `listed` is empty or missing."""
    if len(vector.shape) != 1:
        raise Leave
    if note_step(vector) and vector.listed:
        return vector.listed
    steps = _Steps()
    steps.vector = vector
    return steps


def short(vector: Array) -> Any:
    """The items of a short vector whose `listed` is empty or missing."""
    if (listed := listing(vector)) is None:
        raise Leave
    return listed


def short_items(vector: Any, kinds: str, most: int) -> Any:
    """The items of a short vector of these kinds, or None. NumPy keeps over `most` numbers."""
    if type(vector) is Array:
        if vector.kind not in kinds or (vector.data.size > most and vector.kind not in "uO"):
            return None
        listed = vector.listed or listing(vector)
    elif type(vector) in LISTED and vector.kind in kinds:
        listed = vector.listed
    else:
        return None
    return listed if listed is None or len(listed) <= SHORT else None


def latched(mask: list[bool], value: bool) -> list[bool]:
    """The scan that keeps this value once it has met it."""
    before = mask.index(value) if value in mask else len(mask)
    return [not value] * before + [value] * (len(mask) - before)


def slice_of(vector: Value, first: int, count: int, origin: int) -> Value:
    """`vector[first+⍳count]`."""
    if not isinstance(vector, Array):
        raise Leave
    start, listed = first - origin, vector.listed or (note_step(vector) and vector.listed)
    if listed and 0 <= start < start + count <= len(listed):
        return part_of(vector, listed[start : start + count])
    return index(vector, [ints([*range(first, first + count)])])


def step_cell(matrix: Array, row: int, column: int) -> Value:
    if len(shape := matrix.shape) != 2 or row >= shape[0] or column >= shape[1]:
        raise Leave
    note_step(matrix)
    return item(matrix, row * shape[1] + column)


def row_of(matrix: Value, row: int) -> Value:
    """`matrix[row;]`, where the row counts from 0."""
    if not isinstance(matrix, Array) or len(shape := matrix.shape) != 2 or row >= shape[0]:
        raise Leave  # it may have been spelt with ⌷, which takes any rank
    if type(matrix) is Rows or (shape[1] <= MOST_FEW and note_step(matrix)):
        listed = matrix.rows[row]
        return part_of(matrix, "".join(listed) if matrix.kind == "u" else listed.copy())
    if type(matrix) is Array and matrix.kind in "bifu":
        return Array(matrix.data[+row].copy(), matrix.bounds)  # NumPy takes a bool for a mask
    return index(matrix, [row + settings().io, None])


def step_row(matrix: Array, row: int) -> list[Value]:
    if len(matrix.shape) != 2 or matrix.shape[1] > SHORT:
        raise Leave
    return [step_cell(matrix, row, column) for column in range(matrix.shape[1])]


def _place_in(vector: Any, sought: Any) -> int | None:
    """By the vector's table, or by a scan of a short list of vectors that has yet to earn one."""
    if not isinstance(vector, Array) or len(vector.shape) != 1:
        return None
    place = first_place(vector, sought)
    if place is not None or type(vector) is not Boxes or len(vector.listed) > SHORT:
        return place
    if not (wanted := exact_items(sought)) or sought.kind == "u":
        return None
    if {*map(type, vector.listed)} != {Ints}:
        return None
    rows = [each.listed for each in vector.listed]
    return rows.index(wanted) if wanted in rows else len(rows)


def place_of_item(vector: Any, sought: Any) -> Value:
    """`vector⍳⊂sought`, counted from 0."""
    if isinstance(sought, Array) and type(word := sought.listed or listing(sought)) is str:
        try:  # a word, in a vector that has its table
            [length] = vector.shape
            return vector.aids.table.get(word, length)  # type: ignore[no-any-return]
        except (AttributeError, ValueError):
            pass
    if (place := _place_in(vector, sought)) is not None:
        return place
    return FUNCTIONS["-"].dyad(FUNCTIONS["⍳"].dyad(vector, enclose(sought)), settings().io)


def has_item(vector: Any, sought: Any) -> Value:
    """`(⊂sought)∊vector`."""
    if isinstance(vector, Array) and len(shape := vector.shape) == 1:
        return place_of_item(vector, sought) != shape[0]
    return FUNCTIONS["∊"].dyad(enclose(sought), vector)


def new_member(space: Namespace, name: str) -> Cell:
    if space.watcher is not None:
        return space.names.cell(name)
    cell = space.cells[name] = Cell()
    return cell


def numerals(text: Any) -> Value | None:
    """What ⍎ gives, if the text is only numbers."""
    if isinstance(text, Array) and type(text.listed) is str:
        return only_numbers(text.listed)
    if isinstance(text, Array) and text.kind == "u" and len(text.shape) == 1:
        return only_numbers(listing(text) or to_str(text))
    return only_numbers(text) if type(text) is str else None


def each_numerals(texts: Value) -> Value:
    found = [numerals(each) for each in listing(texts) or ()]
    if not found or None in found:
        raise Leave
    return few(found)


def is_among(value: Value, cases: Any) -> bool:
    if type(value) is type(listed := listing(cases)) is str:
        return value in listed
    if type(value) is int and listed and cases.kind == "i" and -EXACT_INT < value < EXACT_INT:
        return value in listed
    return any(match(value, each) for each in items(cases))


def caught(cases: Value, listed: bool) -> bool:
    error = session().dmx
    assert error is not None
    return any(
        [catches(error_numbers(each), error) for each in items(cases)]
        if listed
        else [catches(error_numbers(cases), error)]
    )


def attempt_if_large(attempt: Attempt, least: int, *inputs: Value) -> Value | None:
    for each in inputs:
        if isinstance(each, Array) and each.size >= least:
            return attempt(*inputs)
    return None
