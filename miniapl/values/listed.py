"""Arrays held in Python's own lists and strings, on which a small step costs a tenth of NumPy's.

Code that knows nothing of these classes reads `data`, which turns one into a plain `Array`. A list
belongs to one array, and changes only when nothing else holds that array.

A plain `Array` may keep a list of its items beside its data. Making one takes a pass over all the
items, so a long array gets it only after enough single steps to pay for that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from miniapl.values.arrays import (
    MAX_DEPTH,
    Aids,
    Array,
    Data,
    Ref,
    aids_of,
    empty,
    items,
    prototype,
    text,
    to_str,
    vector,
)
from miniapl.values.numbers import int_type

SHORT = 64  # items, which are listed as soon as that would help
_ITEMS_PER_STEP = 64  # listing this many costs what one step through NumPy does
LISTING_COSTS: dict[type, int] = {Array: 1}  # for an item, in each storage that can earn a list
_MOST_LISTED = 1 << 22  # items; a list takes up to forty times the room


class Listed(Array):
    """A vector whose items are in `listed`. Make one with no arguments, and then set that."""

    __slots__ = ()
    __init__ = object.__init__

    bounds = proto = rows = None
    listed: Any

    @property
    def shape(self) -> tuple[int]:  # type: ignore[override]
        return (len(self.listed),)

    @property
    def size(self) -> int:
        return len(self.listed)

    @property
    def data(self) -> Data:  # type: ignore[override]
        listed, made = self.listed, self._stored()
        _become(self, made)
        if len(listed) <= SHORT:
            self.listed = listed
        return made.data

    def _stored(self) -> Array:
        return vector(self.listed)


class Ints(Listed):
    __slots__ = ()
    kind, depth = "i", 1

    def _stored(self) -> Array:
        listed = self.listed
        bounds = (+min(listed), +max(listed)) if listed else (0, 0)
        return Array(np.array(listed, int_type(*bounds)), bounds)


class Bools(Listed):
    __slots__ = ()
    kind, depth = "b", 1

    def _stored(self) -> Array:
        return Array(np.array(self.listed, bool), (0, 1))


class Floats(Listed):
    __slots__ = ()
    kind, depth = "f", 1

    def _stored(self) -> Array:
        return Array(np.array(self.listed, np.float64))


class Chars(Listed):
    """`listed` is a `str`."""

    __slots__ = ()
    kind, depth = "u", 1

    def _stored(self) -> Array:
        return text(self.listed)


class Boxes(Listed):
    """Items that no flat storage could hold, so there is at least one. It needs its `depth` set."""

    __slots__ = ()
    kind = "O"

    def _stored(self) -> Array:
        return Array(np.fromiter(self.listed, object, len(self.listed)), None, None, self.depth)


class Rows(Array):
    """A matrix that is not empty, as a list for each row. It was a plain `Array` before."""

    __slots__ = ()

    bounds = None
    rows: Any

    @property
    def data(self) -> Data:  # type: ignore[override]
        flat = LISTED_BY_KIND[self.kind]()
        listed = [each for row in self.rows for each in row]
        flat.listed = "".join(listed) if self.kind == "u" else listed
        if self.kind == "O":
            flat.depth = self.depth
        _become(self, Array(flat.data.reshape(self.shape), flat.bounds, None, flat.depth))
        return self.data


LISTED_BY_KIND: dict[str, Any] = {"i": Ints, "b": Bools, "f": Floats, "u": Chars, "O": Boxes}
LISTED = frozenset(LISTED_BY_KIND.values())


def _become(array: Array, stored: Array) -> None:
    array.__class__ = Array
    Array.__init__(array, stored.data, stored.bounds, None, stored.depth)


def copy_of_rows(matrix: Array) -> Array:
    """A matrix that may be changed, from one that has its `rows`."""
    made: Array = object.__new__(Rows)
    made.shape, made.kind, made.depth = matrix.shape, matrix.kind, matrix.depth
    made.listed = made.proto = None
    made.rows = [row.copy() for row in matrix.rows or ()]
    return made


def chars(string: str) -> Array:
    made: Array = Chars()
    made.listed = string
    return made


def ints(listed: list[int]) -> Array:
    made: Array = Ints()
    made.listed = listed
    return made


def floats(listed: list[Any]) -> Array:
    made: Array = Floats()
    made.listed = listed
    return made


def boxes(listed: list[Any], depth: int) -> Array:
    made: Array = Boxes()
    made.listed = listed
    made.depth = depth
    return made


_SIMPLE_STORAGE: dict[frozenset[type], Callable[[], Array]] = {
    frozenset([bool]): Bools,
    **{frozenset([int, *more]): Ints for more in ([], [bool])},
    **{frozenset([float, *more]): Floats for more in ([], [int], [bool], [int, bool])},
}


def few(values: list[Any]) -> Array:
    """`vector(values)`, for a list that is not empty and that the caller gives up."""
    for each in values:
        if type(each) is not int:
            break
    else:
        return ints(values)
    deepest = 0
    for each in values:
        if isinstance(each, Array) and each.depth > deepest:
            deepest = each.depth
    made: Array
    if deepest or isinstance(values[0], Ref):
        if deepest >= MAX_DEPTH:
            return vector(values)
        made = Boxes()
        made.depth = deepest + 1
    elif storage := _SIMPLE_STORAGE.get(types := frozenset(map(type, values))):
        made = storage()
        if storage is Floats and len(types) > 1:
            values = list(map(float, values))
    elif len(types) == 1 and str in types:
        return chars("".join(values))
    else:
        return vector(values)
    made.listed = values
    return made


def part_of(source: Array, listed: Any) -> Array:
    """A vector of some of the items of another."""
    made: Array = LISTED_BY_KIND[source.kind]()
    if type(made) is Boxes:
        if not listed or not isinstance(listed[0], (Array, Ref)):
            return few(listed) if listed else empty((0,), prototype(source))
        made.depth = source.depth
    made.listed = listed
    return made


def listing(value: Any) -> Any:
    """The items of a vector that is short or already listed; else None. Do not change them."""
    if type(value) is not Array:
        return value.listed if isinstance(value, Array) else None
    if value.listed is None and len(shape := value.shape) == 1 and shape[0] <= SHORT:
        _list(value)
    return value.listed


def note_step(array: Array, steps: int = 1, writing: bool = False) -> bool:
    """Count steps on single items, and list the items once that pays. Gives whether they are."""
    if writing and aids_of(array).searches and array.aids.appends:
        return False  # it is searched as it grows, and only a plain array keeps a table for that
    if array.listed is not None or array.rows is not None:
        return True
    if type(array) not in LISTING_COSTS or not 1 <= len(array.shape) <= 2:
        return False
    if (size := array.size * LISTING_COSTS[type(array)]) > SHORT:
        aids = aids_of(array)
        aids.steps += steps
        if aids.steps * _ITEMS_PER_STEP < size or size > _MOST_LISTED:
            return False
        aids.steps = 0  # an array that is appended to hands its aids on, but not its list
    _list(array)
    return array.listed is not None or array.rows is not None


def _list(array: Array) -> None:
    kind = array.kind
    if len(array.shape) == 1:
        if kind == "u":
            array.listed = to_str(array)
        elif kind in "ifb" or (kind == "O" and array.shape[0]):
            array.listed = array.data.tolist()
    elif kind in "ifbuO" and array.data.size:
        flat, width = items(array), array.shape[1]
        array.rows = [flat[start : start + width] for start in range(0, len(flat), width)]


def list_only(array: Array) -> None:
    """Drop the data of a plain vector or matrix, so that a list is the truth."""
    if array.listed is None and array.rows is None and 1 <= len(array.shape) <= 2:
        _list(array)
    if array.listed is not None or array.rows is not None:
        storage = Rows if array.listed is None else LISTED_BY_KIND[array.kind]
        del array.data
        array.__class__ = storage
        array.aids = Aids()


def forget_items(array: Array) -> None:
    """Drop all that a plain array has beside its data, which is about to be changed."""
    aids = getattr(array, "aids", None)
    if aids is not None:
        aids.table, aids.searches, aids.marked, aids.ascending = None, 0, False, 0
        if array.listed is not None or array.rows is not None:
            aids.steps = 0
    array.listed = array.rows = None
