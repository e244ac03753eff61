"""Indexed assignment, `x[i]←v` and `x[i]f←v`.

`owned` says that nothing else holds the `Array`, which may then be changed in place. Every new item
is worked out before any is written, so a failure leaves the old value whole.

A scalar function modifies all the items at once if no index is repeated. With repeats, arithmetic
uses `ufunc.at`. Any other function is called an item at a time.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from sys import getrefcount
from typing import Any, TypeGuard

import numpy as np

from miniapl.errors import length_error
from miniapl.kernels.blocks import BLOCK
from miniapl.primitives.assign.writing import (
    admit,
    holds_alone,
    unshared,
    write,
)
from miniapl.primitives.select.indexing import index, item_at
from miniapl.primitives.select.indices import Subscript, chosen, locate, reach_path, subscripts
from miniapl.runtime.arguments import describe
from miniapl.runtime.context import in_decimal, settings
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import Primitive
from miniapl.values.arrays import (
    MAX_DEPTH,
    Array,
    Data,
    Shape,
    Value,
    as_array,
    constant,
    enclose,
    items,
    like,
    result,
    shape_of,
    vector,
)
from miniapl.values.functions import Function
from miniapl.values.numbers import MAX_INT

_MOST_ONE_BY_ONE = 8  # items, up to which a loop beats whole-array arithmetic
_ACCUMULATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "×": np.multiply,
    "⌈": np.maximum,
    "⌊": np.minimum,
}


def amend(
    array: Value,
    indices: list[Value | None],
    value: Value,
    function: Function | None = None,
    owned: bool = False,
) -> Value:
    """The array after `array[indices]←value`, or after `array[indices]function←value`."""
    if isinstance(array, Array) and not (isinstance(value, Array) and value.shape):
        place = _one_place(array.shape, indices)
        if place is not None and is_plain(function):
            if isinstance(value, Array):
                value = item_at(value, 0)
            if function is not None:
                value = result(function.dyad(item_at(array, place), value))
            return _replace_item(array, place, value, owned)
    target, only = as_array(array), indices[0]
    if len(indices) == 1 and only is None:
        if not target.shape:
            return modify(target, np.zeros(1, np.intp), conform(value, ()), function, owned)
        indices = [None] * len(target.shape)
    elif len(indices) == 1 and isinstance(only, Array) and only.kind == "O":
        new, places = conform(value, only.shape), chosen(only, target.shape)
        if places is None:
            return _amend_paths(array, items(only), spread(new, only.size), function, owned)
        return modify(target, places, new, function, owned) if only.size else array
    wanted, shape = subscripts(target.shape, indices)
    new = conform(value, shape)
    if 0 in shape:
        return array
    if len(wanted) == 1 and isinstance(wanted[0], np.ndarray):
        return modify(target, wanted[0].ravel(), new, function, owned)
    reserve(shape, 1)
    if _is_scalar(function) and np.ndarray not in map(type, wanted):
        given = like(new, new.data.reshape(shape) if new.shape else new.data)
        changed = function.dyad(index(target, indices), given)  # no place is met twice
        new, function = conform(changed, shape), None
    if function is not None:
        return modify(target, _places(wanted, target.shape), new, function, owned)
    key, grid = _numpy_key(wanted, target.shape)
    return write(target, key, _reshaped(new, grid) if new.shape else new, owned)


def _is_scalar(function: Function | None) -> TypeGuard[Primitive]:
    form = function.forms.get(2) if isinstance(function, Primitive) else None
    return form is not None and form.flat is not None


def _one_place(shape: Shape, indices: list[Value | None]) -> int | None:
    """The place in ravel order, if the indices are plain integers that are in range."""
    if len(indices) == 1 and isinstance(only := indices[0], Array):
        chooses = only.kind == "O" and not only.shape and len(shape) > 1
        step = item_at(only, 0) if chooses else None
        if not isinstance(step, Array) or step.kind != "i" or len(step.shape) != 1:
            return None
        indices = step.data.tolist()
    if len(shape) != len(indices):
        return None
    origin, place, axis = settings().io, 0, 0
    for each in indices:
        if type(each) is not int or not 0 <= each - origin < shape[axis]:
            return None
        place = place * shape[axis] + each - origin
        axis += 1  # noqa: SIM113 (`enumerate` is slower)
    return place


def _replace_item(array: Array, place: int, value: Value, owned: bool) -> Value:
    target = array
    if not (owned and unshared(array)):
        target = Array(array.data.copy(), array.bounds, None, array.depth)
    if array.shape and (stored := admit(target, place, value)) is not None:
        target.data.flat[place] = stored
        return target
    return write(target, np.array([place]), as_array(enclose(value)), True)


def conform(value: Value, shape: Shape) -> Array:
    """The items to assign to a selection of this shape: a vector, or a scalar for them all."""
    new = constant(value)
    if new.shape == shape and len(shape) < 2:
        return new
    if new.size == 1:
        return _reshaped(new, ())
    if new.shape != shape and [n for n in new.shape if n != 1] != [n for n in shape if n != 1]:
        shapes = f"the selection has {describe(shape)}, the value has {describe(new.shape)}"
        raise length_error(shapes)  # as in Dyalog, even if the ranks differ
    return _reshaped(new, (new.size,))


def spread(new: Array, count: int) -> list[Value]:
    """An item for each of `count` places, from what `conform` gave."""
    return items(new) if new.shape else items(new) * count


def _reshaped(array: Array, shape: Shape) -> Array:
    if array.shape == shape:
        return array
    return Array(array.data.reshape(shape), array.bounds, array.proto, array.depth)


def _numpy_key(wanted: list[Subscript], shape: Shape) -> tuple[tuple[Any, ...], Shape]:
    """An index for NumPy that crosses the subscripts, and the shape that it selects."""
    if sum([isinstance(each, np.ndarray) for each in wanted]) > 1:
        lists = _listed(wanted, shape)
        return np.ix_(*lists), tuple([len(each) for each in lists])
    key: list[Any] = []
    grid = []
    for each, length in zip(wanted, shape, strict=True):
        if isinstance(each, np.ndarray):
            key.append(each.ravel())
            grid.append(each.size)
        else:
            key.append(slice(None) if each is None else slice(each, each + 1))
            grid.append(length if each is None else 1)
    return tuple(key), tuple(grid)


def _listed(wanted: list[Subscript], shape: Shape) -> list[Data]:
    return [
        np.arange(length) if each is None else np.asarray(each, np.intp).ravel()
        for each, length in zip(wanted, shape, strict=True)
    ]


def _places(wanted: list[Subscript], shape: Shape) -> Data:
    """The places in ravel order of all that the subscripts select."""
    places, *others = _listed(wanted, shape)
    reserve([len(places), math.prod([len(each) for each in others])])
    for each, length in zip(others, shape[1:], strict=True):
        places = np.add.outer(places * length, each).ravel()
    return places


def modify(
    array: Array, places: Data, new: Array, function: Function | None, owned: bool = False
) -> Value:
    """Assign at one or more places in ravel order. `new` is as `conform` gives it."""
    if function is not None:
        holders = getrefcount(array)
        places, new = _modified(array, places, new, function)
        owned = owned and getrefcount(array) == holders  # the function may have kept the array
    return write(array, places, new, owned)


def _modified(array: Array, places: Data, new: Array, function: Function) -> tuple[Data, Array]:
    """The places without repeats, and what the function leaves at each."""
    if _is_scalar(function) and len(places) > _MOST_ONE_BY_ONE:
        accumulates = function.name in _ACCUMULATORS and array.kind in "bif" and new.kind in "bif"
        if accumulates and in_decimal():  # only if the totals are sure to be exact
            widest = max(array.data.itemsize, new.data.itemsize)
            accumulates = function.name != "×" and widest <= 4 and len(places) < MAX_INT >> 32
        if accumulates and array.size < len(places):  # some places are sure to repeat
            distinct, slots = np.arange(array.size), places
        else:
            distinct, slots = _distinct(places, array.size)
        if len(distinct) == len(places):
            old = like(array, array.data.take(places))
            return places, as_array(function.dyad(old, like(new, new.data)))
        if accumulates:
            totals = array.data.take(distinct).astype(np.float64)
            terms = np.broadcast_to(new.data, slots.shape)
            for start in range(0, len(slots), BLOCK):
                block = slice(start, start + BLOCK)
                _ACCUMULATORS[function.name].at(
                    totals, slots[block].astype(np.intp), terms[block].astype(np.float64)
                )
            whole = "f" not in (array.kind, new.kind) and np.abs(totals).max() <= MAX_INT
            return distinct, Array(totals.astype(np.int64) if whole else totals)
    changed: dict[int, Value] = {}
    for place, value in zip(places.tolist(), spread(new, len(places)), strict=True):
        old = changed[place] if place in changed else item_at(array, place)
        changed[place] = result(function.dyad(old, value))
    return np.array(list(changed)), vector(list(changed.values()))


def _distinct(places: Data, size: int) -> tuple[Data, Data]:
    """The distinct places, and which of them each place is."""
    if size > 16 * len(places):
        return np.unique(places, return_inverse=True)
    used = np.zeros(size, bool)
    used[places] = True
    distinct = np.flatnonzero(used)
    slots = np.empty(size, np.intp)
    slots[distinct] = np.arange(len(distinct))
    return distinct, slots.take(places)


def _amend_paths(
    array: Value, paths: list[Value], values: list[Value], function: Function | None, owned: bool
) -> Value:
    """Reach assignment. Paths go one at a time, since each may change where the next leads."""
    owned = owned and len(paths) == 1  # or a later path could fail after one was written
    for path, value in zip(paths, values, strict=True):
        steps = reach_path(path, len(shape_of(array)))
        array = change_picked(array, steps, partial(assigned, value, function), owned)
        owned = bool(steps)  # it is our own copy now, unless it was replaced whole
    return array


def is_plain(function: Function | None) -> bool:
    """Whether an assignment with this function runs no APL code, which could see the array."""
    return function is None or isinstance(function, Primitive)


def assigned(value: Value, function: Function | None, old: Value, owned: bool) -> Value:
    """What `old←value`, or `old function←value`, leaves."""
    return value if function is None else result(function.dyad(old, value))


def change_picked(
    array: Value, steps: list[Value], change: Callable[[Value, bool], Value], owned: bool
) -> Value:
    """The array with the item at the end of a path changed. `change` learns if it is owned."""
    trail = []
    inner, alone = array, owned
    for step in steps:
        holder, place = as_array(inner), locate(step, shape_of(inner))
        trail.append((holder, place, alone))
        alone = alone and holds_alone(holder, place) and holder.depth < MAX_DEPTH // 2
        inner = item_at(inner, place)
    holders = getrefcount(array)
    changed = change(inner, alone)
    kept = getrefcount(array) != holders  # by the function that `change` called
    for holder, place, alone in reversed(trail):
        changed = _replace_item(holder, place, changed, alone and not kept)
    return changed
