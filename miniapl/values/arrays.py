"""Arrays, and the constructors that keep them in normal form.

A simple scalar is a Python `bool`, `int`, `float`, `complex`, one-character `str` or `Ref`.
Every other value is an `Array`, whose `kind` says how NumPy stores it:

    b  Booleans, which only comparisons and logic make
    i  integers within ±2*53, in any signed type that holds them
    f  finite floats       c  finite complex numbers, not all of them real
    u  characters, as unsigned code points
    O  Python values: a nested or mixed array, or one that holds references or decimal floats

An `O` array always needs that storage; items that could be stored flat are. Values never change
once another holder can see them, so arrays freely share data, in any memory layout.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from miniapl.errors import APLError, limit_error, value_error
from miniapl.values.decimals import DecimalFloat, to_binary
from miniapl.values.headroom import count_bytes
from miniapl.values.numbers import MAX_INT, Bounds, int_type, number

Data: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

MAX_DEPTH = 2000  # of nested arrays
SMALL = 4096  # items; below this, the cost of a call matters and that of memory does not
# One array in so many stands for the rest, in the look at the memory that is left.
_SAMPLED = 127  # a prime, so that it is not always the same array of a loop
_is_sampled = itertools.cycle([*[False] * (_SAMPLED - 1), True])
_OBJECT = np.dtype(object)


class Ref:
    """A simple scalar that is neither a number nor a character. It equals only itself."""

    own_depth = 0  # what ≡ says of it
    default: Any = None  # the property that indexing it reaches, if it has one
    blank: Blank | None = None  # its prototype, if it is an instance of a class

    def __init__(self, label: str) -> None:
        self.label = label

    def __str__(self) -> str:
        return self.label


class Blank(Ref):
    """The prototype of the instances of a class. As a fill, it becomes a new instance."""

    exist = False  # until one does, no fill need be looked at

    def __init__(self, owner: Ref, fill: Callable[[], Ref]) -> None:
        super().__init__(owner.label)
        self.owner, self.fill, self.blank, Blank.exist = owner, fill, self, True

    def __str__(self) -> str:
        return str(self.owner)


NULL = Ref("[Null]")
NO_RESULT = Ref("")  # what a function without a result returns; never stored


class Aids:
    """What a loop leaves on an array, so that its next small step need not touch every item."""

    steps = 0  # taken on single items, through NumPy
    appends = 0  # in a row, that led to this array
    ascending = 0  # its length when ⍸ last found it in order
    marked = False  # by 1500⌶, as worth a table
    searches = 0  # for single items, without a table
    table: dict[Any, int] | None = None  # the first place of each item; see `primitives/hashed.py`
    room: tuple[int, int] | None = None  # to append into; see `primitives/growing.py`


class Array:
    """Any value but a simple scalar. Call this directly only with flat data of rank 1 or more."""

    __slots__ = ("aids", "bounds", "data", "depth", "kind", "listed", "proto", "rows", "shape")

    aids: Aids  # unset until `aids_of` is asked for it

    def __init__(
        self, data: Data, bounds: Bounds | None = None, proto: Value | None = None, depth: int = 1
    ) -> None:
        if next(_is_sampled):
            count_bytes(_SAMPLED * data.nbytes)
        self.data = data
        self.shape: Shape = data.shape
        self.kind: str = data.dtype.kind
        self.bounds = bounds  # no integer lies outside these; None until somebody asks
        self.proto = proto  # the prototype of an empty `O` array
        self.depth = depth  # at least the true depth; it only enforces MAX_DEPTH
        self.listed: Any = None  # the items of a vector, if `listed.py` has them in a sequence
        self.rows: Any = None  # the same for a matrix: a list for each row

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __repr__(self) -> str:
        return f"Array({self.data!r})"


Scalar: TypeAlias = int | float | complex | str | Ref
Value: TypeAlias = Scalar | Array

ZILDE = Array(np.zeros(0, np.int8), (0, 0))


def aids_of(array: Array) -> Aids:
    if not hasattr(array, "aids"):
        array.aids = Aids()
    return array.aids


def result(value: Value) -> Value:
    """A function's result, where one is needed."""
    if value is NO_RESULT:
        raise no_result()
    return value


def no_result() -> APLError:
    return value_error("the function gave no result")


# Looking at a value


def shape_of(value: Value) -> Shape:
    return value.shape if isinstance(value, Array) else ()


def items(value: Value) -> list[Value]:
    """The items in ravel order, disclosed."""
    if not isinstance(value, Array):
        return [value]
    if value.listed is not None:
        return list(value.listed)
    listed: list[Any] = (value.data if len(value.shape) == 1 else value.data.ravel()).tolist()
    if value.kind == "u":
        return [chr(code) for code in listed]
    if value.kind == "c":
        return [z if z.imag else z.real for z in listed]
    return listed


def item(array: Array, position: int) -> Value:
    """The item at a position in ravel order, disclosed."""
    if array.listed is not None:
        return array.listed[position]  # type: ignore[no-any-return]
    if array.rows is not None:
        row, column = divmod(position, array.shape[1])
        return array.rows[row][column]  # type: ignore[no-any-return]
    found: Any = array.data.item(position)
    if array.kind == "u":
        return chr(found)
    return number(found) if array.kind == "c" else found


def first(value: Value) -> Value:
    """The first item, disclosed, or the prototype if there is none."""
    if not isinstance(value, Array):
        return value
    return filled(prototype(value)) if 0 in value.shape else item(value, 0)


def is_decimal(array: Array) -> bool:
    """Whether the items are all numbers, and some are decimal floats."""
    if array.kind != "O" or 0 in array.shape:
        return False
    if type(array) is Array:
        return all(type(each) in _ANY_NUMBERS for each in array.data.flat)
    listed = array.listed or (array.rows and items(array))  # other storage never holds only those
    return bool(listed) and all(type(each) in _ANY_NUMBERS for each in listed)


def bounds_of(array: Array) -> Bounds:
    """Limits on the items of a `b`, `i` or `u` array. They need not be reached."""
    return array.bounds or tight_bounds(array)


def tight_bounds(array: Array) -> Bounds:
    """Measure the bounds, for when those that arithmetic has carried along are too wide."""
    data = array.data
    if array.kind == "b" or not data.size:
        array.bounds = (0, 1)
    else:
        array.bounds = extremes(data)
    return array.bounds


def extremes(data: Data) -> tuple[Any, Any]:
    """The least and greatest of some reals, as Python numbers."""
    if data.size > SMALL:
        return data.min().item(), data.max().item()
    return data.item(data.argmin()), data.item(data.argmax())  # far quicker to start


def prototype(value: Value) -> Value:
    """The fill item, disclosed: the first item with its numbers 0 and its characters blank."""
    if not isinstance(value, Array):
        return type_of(value)
    if value.kind != "O":
        return " " if value.kind == "u" else 0
    return type_of(item(value, 0)) if value.proto is None else value.proto


def type_of(value: Value) -> Value:
    """The same structure, with every number 0 and every character a blank."""
    if isinstance(value, str):
        return " "
    if not isinstance(value, Array):
        return value.blank or NULL if isinstance(value, Ref) else 0
    if 0 in value.shape:
        return value
    if value.kind == "O":
        return from_items([type_of(each) for each in items(value)], value.shape)
    if value.kind == "u":
        return Array(np.full(value.shape, ord(" "), np.uint8))
    return Array(np.zeros(value.shape, np.int8), (0, 0))


def has_blank(value: Value) -> bool:
    if Blank.exist and isinstance(value, Array) and value.kind == "O":
        return any(has_blank(each) for each in items(value))
    return type(value) is Blank


def filled(value: Value) -> Value:
    """The value, with a new instance for each prototype of one."""
    if not has_blank(value):
        return value
    if isinstance(value, Blank):
        return value.fill()
    return from_items([filled(each) for each in items(value)], shape_of(value))


def to_str(array: Array) -> str:
    """The characters of a `u` array, in ravel order."""
    if array.listed is not None:
        return array.listed  # type: ignore[no-any-return]
    if array.data.itemsize == 1:
        return array.data.tobytes().decode("latin-1")
    return array.data.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


# Making a value


def text(string: str) -> Array:
    """A character vector."""
    if string.isascii():
        return Array(np.frombuffer(string.encode(), np.uint8))
    return Array(np.frombuffer(string.encode("utf-32-le", "surrogatepass"), "<u4"))


def enclose(value: Value) -> Value:
    """A scalar that holds the value. A simple scalar holds itself."""
    if not isinstance(value, Array):
        return value
    depth = value.depth + 1 if value.depth < MAX_DEPTH else _depth_over([value])
    data = np.empty((), _OBJECT)
    data[()] = value
    return Array(data, None, None, depth)


def empty(shape: Shape, proto: Value = 0) -> Array:
    """An array with no items, and this prototype."""
    if isinstance(proto, Array | Ref):
        return Array(np.empty(shape, object), None, proto, _depth_over([proto]))
    return Array(np.empty(shape, np.uint8 if isinstance(proto, str) else np.int8))


def vector(values: Sequence[Value], proto: Value = 0) -> Array:
    """A vector of these items, each enclosed, in the simplest storage that holds them."""
    if not values:
        return empty((0,), proto)
    listed: Sequence[Any] = values
    if isinstance(listed[0], Array):
        return _boxes(listed)
    types = {type(each) for each in listed} if len(listed) < 4 else set(map(type, listed))
    if types in _WHOLE:
        ordered = sorted(listed) if len(listed) < 16 else (min(listed), max(listed))
        bounds = low, high = +ordered[0], +ordered[-1]
        if low >= -MAX_INT and high <= MAX_INT:
            return Array(np.array(listed, int_type(low, high)), bounds)
    if types == _BOOLEAN:
        return Array(np.array(listed, bool), (0, 1))
    if types <= _REALS:
        return Array(np.array(listed, np.float64))
    if types <= _NUMBERS:
        return Array(np.array(listed, np.complex128))
    if types == _CHARACTERS:
        return text("".join(listed))
    if types <= _ANY_NUMBERS and complex in types:
        return vector([to_binary(each) for each in listed])
    return _boxes(listed)


_WHOLE, _BOOLEAN, _CHARACTERS = ({int}, {int, bool}), {bool}, {str}
_REALS, _NUMBERS = {bool, int, float}, {bool, int, float, complex}
_ANY_NUMBERS = _NUMBERS | {DecimalFloat}


def _boxes(values: Sequence[Value]) -> Array:
    return Array(np.fromiter(values, _OBJECT, len(values)), None, None, _depth_over(values))


def from_items(values: Sequence[Value], shape: Shape, proto: Value = 0) -> Value:
    """An array of this shape, from its items in ravel order. `proto` serves if there are none."""
    if not shape:
        return enclose(result(values[0]))
    flat = vector(values, proto)
    if len(shape) == 1:
        return flat
    return Array(flat.data.reshape(shape), flat.bounds, flat.proto, flat.depth)


def from_data(data: Any, bounds: Bounds | None = None, proto: Value = 0) -> Value:
    """The value of an ndarray or NumPy scalar of any rank and kind, put in normal form."""
    kind = data.dtype.kind
    if kind == "O":
        return from_items(data.ravel().tolist(), data.shape, proto)
    if not data.ndim:
        return chr(data.item()) if kind == "u" else number(data.item())
    if kind == "c" and not data.imag.any():
        data = data.real
    return Array(data, bounds)


def like(source: Array, data: Any) -> Value:
    """The value of `data`, whose items all come from `source`: cheaper than `from_data`."""
    kind = source.kind
    if kind != "O":
        if data.ndim and kind != "c":
            return Array(data, source.bounds)
        return from_data(data)
    if not isinstance(data, np.ndarray):  # NumPy disclosed the one item that was indexed
        return enclose(data)
    if not data.size:
        return empty(data.shape, prototype(source))
    if isinstance(data.item(0), Array) or (data.ndim and needs_boxes(data)):
        return Array(data, None, None, source.depth)
    return from_data(data)


def needs_boxes(data: Data) -> bool:
    """Whether no flat storage could hold these Python values. The first few usually tell."""
    is_text = isinstance(data.item(0), str)
    return any(
        isinstance(each, (Array, Ref, DecimalFloat)) or isinstance(each, str) != is_text
        for each in data.flat
    )


def _depth_over(values: Sequence[Value]) -> int:
    """The `depth` of an array with these items."""
    deepest = 0
    for value in values:
        if isinstance(value, Array):
            if value.depth > deepest:
                deepest = value.depth
        elif value is NO_RESULT:
            result(value)
    if deepest >= MAX_DEPTH:
        deepest = max([_measure_depth(value, set()) for value in values])
        if deepest >= MAX_DEPTH:
            raise limit_error(f"an array can be nested at most {MAX_DEPTH} deep")
    return deepest + 1


def _measure_depth(value: Value, done: set[int]) -> int:
    if not isinstance(value, Array):
        return 0
    if value.kind == "O" and id(value) not in done:
        done.add(id(value))
        if value.data.base is not None:
            # A view keeps alive items that it hides. Freeing those recurses on the C stack, so
            # they must go before they stop counting towards the depth.
            value.data, value.aids = value.data.copy(), Aids()
        inside = items(value) or [prototype(value)]
        value.depth = 1 + max([_measure_depth(each, done) for each in inside])
    return value.depth


# Changing storage, for code that works on the data


def as_array(value: Value) -> Array:
    """The value as an `Array`. A simple scalar gets rank 0: `like` turns that back."""
    if isinstance(value, Array):
        return value
    if type(value) is int:
        return Array(np.array(value, int_type(value, value)), (value, value))
    if type(value) is float:
        return Array(np.array(value))
    one = vector([value])
    return Array(one.data.reshape(()), one.bounds)


_shared = functools.lru_cache(maxsize=1024, typed=True)(as_array)


def constant(value: Any) -> Array:
    """As `as_array`, but quicker, for a caller that will not change or keep the array."""
    if type(value) in _SHARED_TYPES:
        return _shared(value)
    return value if isinstance(value, Array) else as_array(value)


_SHARED_TYPES = frozenset([bool, int, str])


def as_binary(array: Array) -> Array:
    """An array of decimal floats as binary ones. Any other stays as it is."""
    if not is_decimal(array):
        return array
    return Array(np.array([to_binary(each) for each in items(array)], float).reshape(array.shape))


def objects(array: Array) -> Data:
    """The data as Python values, whatever its kind."""
    if array.kind == "O":
        return array.data
    return np.fromiter(items(array), object, array.data.size).reshape(array.shape)


def common(arrays: Sequence[Array]) -> list[Data]:
    """Each array's data, in types that NumPy can join without changing a value."""
    datas, is_text = [], arrays[0].kind == "u"
    for array in arrays:
        if array.kind == "O" or (array.kind == "u") != is_text:
            return [objects(each) for each in arrays]
        datas.append(array.data)
    return datas
