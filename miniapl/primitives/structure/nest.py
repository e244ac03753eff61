"""Adding and removing a level of nesting: enclose, nest, split, first, mix, enlist and depth.

A split of a simple matrix with many rows is packed, and the other functions read a packed
argument as it is. Mix joins items of one shape directly, pads simple vectors all at once, and
pads anything else an item at a time.
"""

from __future__ import annotations

import math

import numpy as np

from miniapl.errors import domain_error, index_error, length_error, syntax_error
from miniapl.kernels.natively import LARGE, natively
from miniapl.primitives.layout import (
    arranged,
    blank,
    boxes,
    cut_rows,
    fills,
    new_axis,
    part,
    same_kind,
    with_fills,
)
from miniapl.primitives.spans import packed_if_many
from miniapl.primitives.structure.catenate import concatenated, joined
from miniapl.runtime.arguments import axes_of, axis_of, integer_list
from miniapl.runtime.context import settings
from miniapl.runtime.limits import BOXED_BYTES, reserve
from miniapl.runtime.registry import monad
from miniapl.values import arrays
from miniapl.values.arrays import (
    SMALL,
    Array,
    Data,
    Ref,
    Shape,
    Value,
    as_array,
    common,
    empty,
    from_items,
    item,
    items,
    prototype,
    shape_of,
    text,
    to_str,
    type_of,
    vector,
)
from miniapl.values.listed import Bools, Floats, Ints, part_of
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed

_MOST_BOXED = 16  # rows, which are cut out one at a time
_LISTED_NUMBERS = Bools, Ints, Floats

# Adding a level


def cells(w: Value, rank: int) -> list[Value]:
    """The cells of this rank, in order. Cells of rank 0 are scalars, so they are still enclosed."""
    if not isinstance(w, Array) or rank >= len(w.shape):
        return [w]
    if rank:
        return list(_subarrays(w, w.data, len(w.shape) - rank))
    return [arrays.enclose(each) for each in items(w)] if w.kind == "O" else items(w)


def _subarrays(source: Array, data: Data, frame_rank: int) -> list[Array]:
    count = math.prod(data.shape[:frame_rank])
    reserve((count,), BOXED_BYTES)
    stacked = data if frame_rank == 1 else data.reshape(count, *data.shape[frame_rank:])
    if source.kind in "Oc":
        return [same_kind(source, cell) for cell in stacked]
    bounds = source.bounds
    return [Array(stacked[at], bounds) for at in range(count)]  # an ndarray is slow to iterate


def _enclose_axes(w: Value, axes: list[int]) -> Value:
    if not isinstance(w, Array):
        return w
    if not axes:
        return from_items(cells(w, 0), w.shape, arrays.enclose(prototype(w)))
    others = [k for k in range(len(w.shape)) if k not in axes]
    data = w.data.transpose(others + axes)
    frame, cell = data.shape[: len(others)], data.shape[len(others) :]
    if 0 in frame:
        return empty(frame, blank(w, cell))
    if len(cell) == 1 and math.prod(frame) > _MOST_BOXED:
        return cut_rows(same_kind(w, data.ravel()), frame)
    return boxes(_subarrays(w, data, len(frame)), frame, w.depth)


def _disclose(z: Value, axis: Value | None = None) -> Value:
    if axis is not None:
        return mix(z, axis)
    if shape_of(z):
        raise domain_error("only a scalar can be the result of ⊂")
    return first(z)


@monad("⊂", "Enclose", example="⊂'stone'", aliases="box", axis=True, inverse=_disclose)
def enclose(w: Value, axis: Value | None = None) -> Value:
    """A scalar that holds Y. With axes, an array of Y's parts along those axes."""
    if axis is None:
        return arrays.enclose(w)
    return _enclose_axes(w, axes_of(axis, len(shape_of(w))))


def is_nested(w: Array) -> bool:
    if w.kind != "O":
        return False
    if type(w) is Packed:  # like the next case, this needs no list of the items
        return True
    if type(w) is Array and 0 not in w.shape and isinstance(item(w, 0), Array):
        return True
    for each in w.listed or _contents(w):  # noqa: SIM110 (`any` is slower)
        if isinstance(each, Array):
            return True
    return False


def _contents(w: Array) -> list[Value]:
    """The items, or the prototype in their place."""
    return items(w) or [prototype(w)]


def _unnest(z: Value) -> Value:
    inside = first(z) if isinstance(z, Array) and not z.shape else None
    return inside if isinstance(inside, Array) and not is_nested(inside) else z


@monad("⊆", "Nest", example="⊆'stone'", aliases="enclose-if-simple", inverse=_unnest)
def nest(w: Value) -> Value:
    """Y enclosed if it is simple, and unchanged if it is already nested."""
    return w if not isinstance(w, Array) or is_nested(w) else arrays.enclose(w)


@monad(
    "↓",
    "Split",
    example="↓2 3⍴'abcdef'",
    aliases="rows",
    axis=True,
    inverse=lambda z, axis=None: mix(z, axis),
)
def split(w: Value, axis: Value | None = None) -> Value:
    """An array of Y's rows."""
    rank = len(shape_of(w))
    if axis is None and rank == 2 and isinstance(w, Array) and 0 < w.shape[0] <= _MOST_BOXED:
        return boxes(_subarrays(w, w.data, 1), w.shape[:1], w.depth)
    if axis is not None:
        return _enclose_axes(w, [axis_of(axis, rank)])
    return _enclose_axes(w, [rank - 1] if rank else [])


# Removing a level


def first(w: Value) -> Value:
    if type(w) is Packed:
        return part(w.flat, w.flat.data[: w.offsets[1]])
    return arrays.first(w)


def _unmix(z: Value, axis: Value | None = None) -> Value:
    if axis is None:
        return split(z)
    place = new_axis(axis, len(shape_of(z)) - 1)
    return enclose(z, axis) if place is None else _enclose_axes(z, [place])


@monad(
    "⊃",
    "First",
    example="⊃'key' 'stone'",
    aliases="disclose",
    axis=True,
    inverse=lambda z, axis=None: _unmix(z, axis) if settings().ml >= 2 else enclose(z),
)
def first_or_mix(w: Value, axis: Value | None = None) -> Value:
    """The first item, disclosed. When ⎕ML is 2 or more, it is Mix."""
    if settings().ml >= 2:
        return mix(w, axis)
    if axis is not None:
        raise syntax_error("First takes no axis")
    return first(w)


@monad(
    "↑",
    "Mix",
    example="↑'key' 'stone'",
    axis=True,
    inverse=lambda z, axis=None: _unmix(z, axis) if settings().ml < 2 else enclose(z),
)
def mix_or_first(w: Value, axis: Value | None = None) -> Value:
    """One array made of Y's items, padded to the same shape. When ⎕ML is 2 or more, it is First."""
    if settings().ml < 2:
        return mix(w, axis)
    if axis is not None:
        raise syntax_error("First takes no axis")
    return first(w)


def mix(w: Value, axis: Value | None = None) -> Value:
    mixed: Value
    if not isinstance(w, Array) or w.kind != "O":
        mixed = w
    elif rows := packed_if_many(w):
        mixed = pad_rows(rows.flat, rows.lengths(), w.shape)
    elif 0 in w.shape:
        cell = prototype(w)
        reserve(w.shape + shape_of(cell))
        mixed = empty(w.shape + shape_of(cell), prototype(cell))
    else:
        mixed = assemble(items(w), w.shape)
    return mixed if axis is None else _place_axes(mixed, len(shape_of(w)), axis)


def _place_axes(mixed: Value, frame_rank: int, axis: Value) -> Value:
    """Move the axes that came from the items to where `axis` says."""
    rank = len(shape_of(mixed))
    inner = rank - frame_rank
    start = new_axis(axis, frame_rank)
    if start is None:
        named = integer_list(axis, "the axes")
        if len(named) == 1:
            start = named[0] - settings().io
            if not 0 <= start <= frame_rank:
                raise index_error(f"the items' axes do not fit there in a result of rank {rank}")
        elif len(named) != inner:
            raise length_error(f"{len(named)} axes are named, but the items have {inner}")
    places = axes_of(axis, rank) if start is None else range(start, start + inner)
    if not isinstance(mixed, Array) or not inner:
        return mixed
    data = np.moveaxis(mixed.data, range(frame_rank, rank), places)
    return Array(data, mixed.bounds, mixed.proto, mixed.depth)


def assemble(cells: list[Value], frame: Shape) -> Value:
    """One array with this frame, of one or more cells, each padded with its own fill."""
    shapes = {cell.shape if isinstance(cell, Array) else () for cell in cells}
    if shapes == {()}:
        return from_items([arrays.first(cell) for cell in cells], frame)
    parts = [cell if isinstance(cell, Array) else as_array(cell) for cell in cells]
    common_shape = parts[0].shape if len(shapes) == 1 else _covering(shapes)
    lengths, storage = frame + common_shape, type(parts[0])
    if len(shapes) == 1 and storage in _LISTED_NUMBERS and {*map(type, parts)} == {storage}:
        reserve(lengths)
        return arranged(part_of(parts[0], [x for each in parts for x in each.listed]), lengths)
    are_few_rows = len(common_shape) == 1 and len(parts) * common_shape[0] <= SMALL
    if are_few_rows and {each.kind for each in parts} == {"u"}:
        reserve(lengths, 1)
        rows = [to_str(each).ljust(common_shape[0]) for each in parts]
        return arranged(text("".join(rows)), lengths)
    reserve(lengths, parts[0].data.itemsize)
    if 0 in lengths:
        return empty(lengths, prototype(parts[0]))
    if len(shapes) > 1:
        kinds = {each.kind for each in parts}
        if len(common_shape) == 1 and (kinds == {"u"} or kinds <= {"b", "i", "f"}):
            flat = Array(np.concatenate([each.data for each in parts], axis=None))
            return pad_rows(flat, np.array([each.data.size for each in parts]), frame)
        parts = [_pad(each, common_shape) for each in parts]
    return joined(parts, np.concatenate(common(parts)).reshape(lengths))


def _covering(shapes: set[Shape]) -> Shape:
    """The least shape that holds each of these, once it has leading axes to make up its rank."""
    rank = max([len(shape) for shape in shapes])
    raised = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    return tuple([max(lengths) for lengths in zip(*raised, strict=True)])


def _pad(cell: Array, shape: Shape) -> Array:
    if cell.shape == shape:
        return cell
    data = fills(cell, shape)
    raised = (1,) * (len(shape) - len(cell.shape)) + cell.shape
    data[tuple([slice(length) for length in raised])] = cell.data
    return with_fills(cell, data)


def pad_rows(flat: Array, lengths: Data, frame: Shape) -> Array:
    """Rows of these lengths, cut from a simple vector and padded to the longest."""
    width = int(lengths.max())
    if width * len(lengths) == flat.shape[0]:
        return same_kind(flat, flat.data.reshape(*frame, width))
    data = fills(flat, (len(lengths), width))

    def masked() -> Data:
        narrow = int_type(0, width)
        data[np.arange(width, dtype=narrow) < lengths.astype(narrow)[:, None]] = flat.data
        return data

    inputs = [data, flat.data, lengths]
    padded = masked() if data.size < LARGE else natively("rows", inputs, data.size, masked)
    return with_fills(flat, padded.reshape(*frame, width))


# Looking through every level. An array may be an item many times over, so each is visited once.


@monad("∊", "Enlist", example="∊(1 2)(3(4 5))", aliases="flatten epsilon type")
def enlist_or_type(w: Value) -> Value:
    """Every simple scalar in Y, as one vector. When ⎕ML is 0, it is Type: Y made of fills."""
    return enlist(w) if settings().ml else type_of(w)


def enlist(w: Value) -> Array:
    if not isinstance(w, Array):
        return vector([w])
    if w.depth > 2:
        reserve((_count_scalars(w, {}),), 1)
    return _enlist(w, {})


def _count_scalars(w: Array, known: dict[int, int]) -> int:
    if type(w) is Packed:
        return w.flat.size
    if w.kind != "O":
        return w.data.size
    if id(w) not in known:
        known[id(w)] = sum(
            [_count_scalars(x, known) if isinstance(x, Array) else 1 for x in items(w)]
        )
    return known[id(w)]


def _enlist(w: Array, known: dict[int, Array]) -> Array:
    if w.kind != "O":
        return w if len(w.shape) == 1 else Array(w.data.ravel(), w.bounds)
    if id(w) not in known and (pieces := packed_if_many(w)):
        known[id(w)] = pieces.flat
    if id(w) not in known:
        parts: list[Array] = []
        scalars: list[Value] = []
        for each in items(w):
            if not isinstance(each, Array):
                scalars.append(each)
                continue
            if scalars:
                parts.append(vector(scalars))
                scalars = []
            simple = each.kind != "O" and len(each.shape) == 1
            parts.append(each if simple else _enlist(each, known))
        if scalars:
            parts.append(vector(scalars))
        known[id(w)] = _chain(parts) if parts else empty((0,), _first_scalar(w))
    return known[id(w)]


def _first_scalar(w: Value) -> Value:
    while isinstance(w, Array):
        w = first(w)
    return w


def _chain(parts: list[Array]) -> Array:
    """Simple vectors, end to end."""
    present = [each for each in parts if each.shape[0]]
    if len(present) < 2:
        return (present or parts)[0]
    reserve((sum([each.shape[0] for each in present]),), present[0].data.itemsize)
    return concatenated(present)


@monad("≡", "Depth", example="≡(1 2)(3 4)", aliases="nesting")
def depth(w: Value) -> Value:
    """How many levels of nesting Y has; negative if its items differ in that."""
    if not isinstance(w, (Array, Ref)):
        return 0
    found = w.own_depth if isinstance(w, Ref) else _depth(w, {})
    return abs(found) if found < 0 and settings().ml >= 2 else found


def _depth(w: Value, known: dict[int, int]) -> int:
    if not isinstance(w, Array):
        return 0
    if w.kind != "O":
        return 1
    if type(w) is Packed:
        return 2
    if id(w) not in known:
        depths = {_depth(each, known) for each in _contents(w)}
        deepest = 1 + max(max(depths), -min(depths))
        known[id(w)] = deepest if len(depths) == 1 and min(depths) >= 0 else -deepest
    return known[id(w)]
