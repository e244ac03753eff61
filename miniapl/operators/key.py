"""Key: f⌸."""

from __future__ import annotations

import itertools

import numpy as np

from miniapl.errors import length_error, rank_error
from miniapl.kernels.sorting import stable_order
from miniapl.operators.operands import OfFunction, offer
from miniapl.operators.rank import each_cell, fill_cell, no_cells
from miniapl.primitives.layout import cut
from miniapl.primitives.search.index_of import classify, short_list
from miniapl.primitives.select.indexing import gather
from miniapl.primitives.structure.nest import cells
from miniapl.primitives.structure.shape import index_generator
from miniapl.primitives.tabular import FEWEST_TABULAR, Tabular
from miniapl.runtime.limits import reserve
from miniapl.runtime.registry import operator
from miniapl.values.arrays import Array, Data, Value, as_array, items, like
from miniapl.values.listed import part_of
from miniapl.values.numbers import int_type
from miniapl.values.packed import Packed, offsets_of

_MOST_LISTED = 200  # keys, which a dict groups as quickly as NumPy


@operator("⌸", "Key", example="{⍺,≢⍵}⌸'banana'", aliases="group by")
class Key(OfFunction):
    """Apply f to each distinct key and the major cells, or else the indices, that have it."""

    def monad(self, w: Value) -> Value:
        keys = _with_cells(w, "the argument")
        found = self._at_once(None, keys)
        return self._each_group(keys, positions(keys.shape[0])) if found is None else found

    def dyad(self, a: Value, w: Value) -> Value:
        keys, values = _with_cells(a, "the left argument"), _with_cells(w, "the right argument")
        if keys.shape[0] != values.shape[0]:
            raise length_error(f"there are {keys.shape[0]} keys for {values.shape[0]} major cells")
        found = self._at_once(keys, values)
        return self._each_group(keys, values) if found is None else found

    def _at_once(self, a: Array | None, w: Array) -> Value | None:
        keys = w if a is None else a
        if not keys.shape[0]:
            return None
        if not isinstance(keys, Tabular):
            return offer(self, a, w)
        source = None if self.left.traditional else self.left.source
        if not source or set(source) & set("⍺∇⍎"):
            return None
        # The dfn never looks at its key, so a number can stand for that.
        group_of, firsts = classify(keys)
        numbers = Array(group_of.astype(int_type(0, len(firsts))), (0, len(firsts)))
        return self.dyad(numbers, positions(keys.shape[0]) if a is None else w)

    def _each_group(self, keys: Array, values: Array) -> Value:
        key_rank = len(keys.shape) - 1
        if not keys.shape[0]:
            return no_cells(self.left, fill_cell(keys, key_rank), values, (0,))
        is_listed = len(values.shape) == 1 and values.kind in "bif"
        if is_listed and (listed := short_list(keys, _MOST_LISTED)):
            lists: dict[Value, list[Value]] = {key: [] for key in listed}
            for key, value in zip(listed, items(values), strict=True):
                lists[key].append(value)
            parts: list[Value] = [part_of(values, each) for each in lists.values()]
            return each_cell(self.left, list(lists), parts, (len(parts),))
        group_of, firsts = classify(keys)
        order, offsets = grouped(group_of, len(firsts))
        distinct = cells(gather(keys, firsts), key_rank)
        ordered, edges = as_array(gather(values, order)), itertools.pairwise(offsets.tolist())
        if isinstance(ordered, Packed):
            groups = items(cut(ordered, offsets))
        elif isinstance(ordered, Tabular) and ordered.shape[0] >= FEWEST_TABULAR * len(firsts):
            groups = [gather(ordered, np.arange(start, end)) for start, end in edges]
        else:
            groups = [like(ordered, ordered.data[start:end]) for start, end in edges]
        return each_cell(self.left, distinct, groups, (len(groups),))


def _with_cells(value: Value, what: str) -> Array:
    if not isinstance(value, Array) or not value.shape:
        raise rank_error(f"{what} of f⌸ must have major cells, and a scalar has none")
    reserve(value.shape[:1])  # an empty array can have any number of them
    return value


def positions(count: int) -> Array:
    """What monadic f⌸ groups."""
    return as_array(index_generator(count))


def grouped(group_of: Data, count: int) -> tuple[Data, Data]:
    """Positions ordered by group: those of group i are `order[offsets[i]:offsets[i+1]]`."""
    order = stable_order(group_of.astype(int_type(0, count)))
    return order, offsets_of(np.bincount(group_of, minlength=count))
