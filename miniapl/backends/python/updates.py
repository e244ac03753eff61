"""Small changes to the array in a cell, for compiled code.

Each works on a list, if the array has one or has earned one, and otherwise calls the primitive.
"""

from __future__ import annotations

from typing import Any

from miniapl.backends.evaluator.places import update_cell
from miniapl.backends.python.attempts import MOST_TEXT, dropped, joined, places_in
from miniapl.backends.python.items import Leave
from miniapl.errors import TRAPPABLE
from miniapl.operators.at import indices_at
from miniapl.primitives.assign.amend import amend
from miniapl.primitives.assign.writing import lengthen, shorten
from miniapl.primitives.select.indexing import index
from miniapl.runtime.context import settings
from miniapl.runtime.dots import array_cells, member
from miniapl.runtime.namespaces import Cell, Namespace, holds_alone
from miniapl.runtime.registry import FUNCTIONS
from miniapl.values.arrays import MAX_DEPTH, Array, Ref, Shape, Value, aids_of, enclose, items
from miniapl.values.decimals import DecimalFloat
from miniapl.values.functions import NOT_ARRAYS, Function
from miniapl.values.listed import (
    LISTED_BY_KIND,
    SHORT,
    Bools,
    Boxes,
    Chars,
    Floats,
    Ints,
    Rows,
    chars,
    copy_of_rows,
    few,
    ints,
    list_only,
    listing,
    note_step,
)

_WRITABLE = frozenset((Ints, Floats, Bools, Boxes))
_NUMBER_IN: dict[type, type] = {Ints: int, Floats: float, Bools: bool}
_REFUSED = object()
LONGEST_QUEUE = 1 << 14  # items, up to which moving them all is as quick as a step in NumPy


def update(cell: Cell, path: Any, function: Any, value: Value) -> None:
    """Any change. An empty cell is a local that is not yet assigned: the name is further out."""
    if type(cell.value) in NOT_ARRAYS:
        raise Leave
    update_cell(cell, path, function, value)


def update_member(space: Value, name: str, path: Any, function: Any, value: Value) -> None:
    """The same in any one namespace, such as an instance."""
    if not isinstance(space, Namespace) or name not in space.members:
        raise Leave
    update_cell(space.members.cell(name), path, function, value)


def modified(old: Any, function: Any, value: Value) -> Any:
    """`old function value`, for a pure function. An error is left for the evaluator to raise."""
    if type(old) in NOT_ARRAYS:
        raise Leave
    try:
        return function.dyad(old, value)
    except TRAPPABLE:
        raise Leave from None


def _shape(cell: Cell) -> Shape:
    return getattr(cell.value, "shape", ())


def array_member(spaces: Value, name: str) -> Any:
    if type(found := member(spaces, name)) in NOT_ARRAYS:
        raise Leave
    return found


def _own_list(cell: Cell, steps: int = 1) -> Any:
    """The cell's array, as a list that nothing else holds; or None if that would not pay."""
    alone, array = holds_alone(cell), cell.value
    storage = type(array)
    if storage is Array:
        if not array.shape or (array.kind == "u" and len(array.shape) == 1):
            return None
        if not (alone or array.data.size <= SHORT) or not note_step(array, steps, True):
            return None
        if alone:
            list_only(array)
            return array
        if array.listed is None:
            return _own_rows(cell)
        storage = LISTED_BY_KIND[array.kind]
    elif alone and (storage in _WRITABLE or storage is Rows):
        return array
    elif storage not in _WRITABLE:
        if storage in NOT_ARRAYS:
            raise Leave
        return _own_rows(cell) if storage is Rows and array.size <= SHORT else None
    twin = cell.value = storage()
    twin.listed = array.listed.copy()
    if storage is Boxes:
        twin.depth = array.depth
    return twin


def _own_rows(cell: Cell) -> Array:
    cell.value = twin = copy_of_rows(cell.value)
    return twin


def _admitted(array: Array, item: Any, old: Any) -> Any:
    """The item as a list of this kind holds it in the place of `old`, if it can."""
    kind = array.kind
    if kind == "O":
        if isinstance(item, Array):
            if item.depth >= MAX_DEPTH:
                return _REFUSED
            array.depth = max(array.depth, item.depth + 1)
            return item
        if isinstance(item, (Ref, DecimalFloat)) or old is None:
            return item
        alike = not isinstance(old, (Array, Ref, DecimalFloat)) and isinstance(
            old, str
        ) == isinstance(item, str)
        return item if alike else _REFUSED
    if kind == "f":
        return float(item) if type(item) in (float, int, bool) else _REFUSED
    fits = isinstance(item, int) if kind == "i" else type(item) is (bool if kind == "b" else str)
    return item if fits else _REFUSED


def put_item(cell: Cell, item: Value, *places: int) -> None:
    """Replace one item of a vector or matrix. The places count from 0, and are not negative."""
    shape = _shape(cell)
    if len(shape) != len(places) or places[0] >= shape[0] or places[-1] >= shape[-1]:
        raise Leave
    if (array := _own_list(cell)) is not None:
        row = array.listed if len(places) == 1 else array.rows[places[0]]
        if (stored := _admitted(array, item, row[places[-1]])) is not _REFUSED:
            row[places[-1]] = stored
            return
    del array
    origin, alone = settings().io, holds_alone(cell)
    cell.value = amend(cell.value, [each + origin for each in places], enclose(item), None, alone)


def put_row(cell: Cell, new: Any, row: int) -> bool:
    """`matrix[row;]←new`, for a short row, counted from 0. False if it is left to the primitive."""
    shape, values = _shape(cell), listing(new)
    if len(shape) != 2:
        raise Leave  # it may have been spelt with ⌷, which takes any rank
    if row >= shape[0] or not values or len(values) != shape[1]:
        return False
    if (array := _own_list(cell, len(values))) is None:
        return False
    stored = [_admitted(array, each, old) for each, old in zip(values, array.rows[row])]
    if _REFUSED in stored:
        return False
    array.rows[row] = stored
    return True


def put_pair(cell: Cell, here: int, there: int, one: Value, other: Value) -> None:
    """`vector[here there]←one other`, where the places count from 0."""
    storage = type(cell.value)
    if storage is Boxes and isinstance(one, Array) and isinstance(other, Array):
        fits = one.depth < cell.value.depth > other.depth
    else:
        fits = type(one) is type(other) is _NUMBER_IN.get(storage)
    if fits and holds_alone(cell) and here < len(listed := cell.value.listed) > there:
        listed[here], listed[there] = one, other
    else:
        put_items(cell, ints([here + settings().io, there + settings().io]), few([one, other]))


def put_items(cell: Cell, indices: Any, new: Any) -> None:
    """`vector[indices]←new`."""
    if type(new) is int and type(cell.value) is Ints and holds_alone(cell):
        listed = cell.value.listed
        if places := places_in(indices, len(listed)):
            for place in places:
                listed[place] = new
            return
    shape, values = _shape(cell), listing(new)
    is_vector = len(shape) == 1
    if is_vector and type(new) is int and type(indices) in (Ints, Bools) and not indices.listed:
        return
    nests = values and new.kind == "O" and all(isinstance(each, (Array, Ref)) for each in values)
    suits = is_vector and cell.value.kind in ("O" if nests else "if")
    places = places_in(indices, shape[0]) if suits else None
    if places and not isinstance(new, Array):
        values = [new] * len(places)
    if places and values and len(values) == len(places) and (array := _own_list(cell, len(places))):
        stored = [_admitted(array, each, None) for each in values]
        if _REFUSED not in stored:
            for place, each in zip(places, stored):
                array.listed[place] = each
            return
        del array
    update(cell, [(None, [indices])], None, new)


def replace_at(cell: Cell, where: Value, new: Any, a: Value | None = None) -> None:
    """`a new@where`, where `new` is an array or a pure function."""
    if not _shape(cell):
        raise Leave
    indices = indices_at(where, cell.value)
    if isinstance(new, Function):
        new = new.call(a, index(cell.value, indices))
    update(cell, [(None, indices)], None, new)


def append_item(cell: Cell, item: Value) -> None:
    nests = type(cell.value) is Boxes and isinstance(item, Array) and item.depth < cell.value.depth
    if nests and holds_alone(cell):
        cell.value.listed.append(item)
        return
    if type(item) is str and type(cell.value) is Chars:
        return _append_plainly(cell, item)
    array = _own_list(cell) if len(_shape(cell)) == 1 else None
    if array is not None and array.listed and (new := _admitted(array, item, None)) is not _REFUSED:
        array.listed.append(new)
        return
    del array
    if not (type(cell.value) is Array and holds_alone(cell) and lengthen(cell.value, item)):
        _append_plainly(cell, enclose(item))


def _append_plainly(cell: Cell, value: Value) -> None:
    """Join short lists. A vector with a table must go by the primitive, which hands that on."""
    old = cell.value
    is_short = isinstance(old, Array) and (type(old) is not Array or old.size < SHORT)
    found = joined(old, value) if is_short else None
    del old
    if found is None:
        update(cell, [], FUNCTIONS[","], value)
    else:
        cell.value = found


def append_within(cell: Cell, place: int, value: Value) -> None:
    """`(place⊃vector),←value`, where the place counts from 0."""
    if len(shape := _shape(cell)) != 1 or place >= shape[0]:
        raise Leave
    array: Any = _own_list(cell) if cell.value.kind == "O" else None
    old = array.listed[place] if array else None
    new = joined(old, value) if isinstance(old, Array) and old.size < SHORT else None
    if new is not None and _admitted(array, new, old) is new:
        array.listed[place] = new
        return
    del array, old
    update(cell, [(FUNCTIONS["⊃"], place + settings().io)], FUNCTIONS[","], value)


def put_within(cell: Cell, item: Value, outer: int, inner: int) -> None:
    """`(outer inner⊃vector)←item`, for a simple scalar, where the places count from 0."""
    array = _own_list(cell) if len(_shape(cell)) == 1 and cell.value.kind == "O" else None
    if array is None or outer >= len(array.listed):
        del array
        path = ints([outer + settings().io, inner + settings().io])
        return _put_at_path(cell, path, item)
    part, array.listed[outer] = Cell(array.listed[outer]), None  # so that the cell may own it
    try:
        put_item(part, item, inner)
    finally:
        array.listed[outer] = part.value


def _put_at_path(cell: Cell, path: Value, item: Value) -> None:
    try:
        update(cell, [(FUNCTIONS["⊃"], path)], None, item)
    except TRAPPABLE:  # the error depends on how the place was spelt
        raise Leave from None


def modify_members(spaces: Any, name: str, function: Any, value: Any) -> None:
    """`spaces.name function←value`, for a vector of different namespaces and a pure function."""
    cells = array_cells(spaces, name)
    if cells is None or len(set(cells)) < len(cells):
        raise Leave
    if isinstance(value, Array) and value.shape != spaces.shape:
        raise Leave
    parts = items(value) if isinstance(value, Array) else [value] * len(cells)
    found = [modified(cell.value, function, part) for cell, part in zip(cells, parts)]
    for cell, each in zip(cells, found):
        cell.value = each


def append_text(cell: Cell, value: Any) -> None:
    text = value if type(value) is str else listing(value)
    if type(cell.value) is Chars and type(text) is str and len(cell.value.listed) < MOST_TEXT:
        cell.value = chars(cell.value.listed + text)
    else:
        append_to(cell, value)


def append_to(cell: Cell, value: Value) -> None:
    if not isinstance(value, Array):
        return append_item(cell, value)
    if type(cell.value) is Chars:
        return _append_plainly(cell, value)
    added, old = listing(value), cell.value
    fits = added and isinstance(old, Array) and old.kind == value.kind and len(old.shape) == 1
    del old
    if fits and (array := _own_list(cell)) is not None:
        array.listed += added
        if array.kind == "O":
            array.depth = max(array.depth, value.depth)
    else:
        _append_plainly(cell, value)


def drop_from(cell: Cell, count: Value) -> None:
    """`count↓vector`. Only the end of a very long list is quick to drop."""
    if type(cell.value) is Chars and (rest := dropped(count, cell.value)) is not None:
        cell.value = rest
        return
    shape = _shape(cell)
    is_queue = type(count) is int and len(shape) == 1 and 0 < count < shape[0] <= LONGEST_QUEUE
    if is_queue and type(cell.value) in _WRITABLE and holds_alone(cell):
        listed = cell.value.listed
        if cell.value.kind != "O" or isinstance(listed[-1], (Array, Ref)):
            del listed[:count]
            return
    if type(count) is int and len(shape) == 1 and -shape[0] < count < 0:
        array = _own_list(cell)
        if array is not None and (array.kind != "O" or isinstance(array.listed[0], (Array, Ref))):
            del array.listed[count:]
            return
        del array
        if holds_alone(cell) and shorten(cell.value, -count):
            return
    if type(cell.value) in NOT_ARRAYS:
        raise Leave
    if (found := dropped(count, cell.value)) is None:
        found = FUNCTIONS["↓"].dyad(count, cell.value)
        if isinstance(found, Array) and hasattr(cell.value, "aids"):  # so a stack earns its room
            aids_of(found).appends = cell.value.aids.appends
    cell.value = found
