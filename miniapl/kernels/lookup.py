"""Exact search among integer keys, on which every other search is built.

Keys in a small range index a table directly. Others are hashed into one, all at once: the earliest
key wins each slot, and the keys that lost go round again with another hash.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from miniapl.kernels.blocks import BLOCK
from miniapl.kernels.natively import LARGE, natively
from miniapl.kernels.tables import looked_up
from miniapl.values.arrays import SMALL, Data, extremes
from miniapl.values.numbers import int_type

_MOST_IN_DICT = 300  # keys, up to which a dict is quicker than hashing them all at once
_FEWEST_TABLED = 24  # keys, from which a table is quicker than a dict
_SMALL_TABLE = 1024  # slots
_MULTIPLIER = 0x9E3779B97F4A7C15  # 2*64 divided by the golden ratio


def first_equal(keys: Data) -> Data:
    """For each key, the position of the first that equals it."""
    if len(keys) >= _FEWEST_TABLED and (span := _small_span(keys, keys, 1)):
        return looked_up(_first_table(keys, *span), keys, span[0])
    return _first_of_many(keys)


def first_occurrences(keys: Data) -> Data:
    """The position of the first of each distinct key, in order."""
    if len(keys) >= _FEWEST_TABLED and (span := _small_span(keys, keys, 1)):
        table = _first_table(keys, *span)
        firsts: Data = table.compress(table < len(keys))
        firsts.sort()
        return firsts
    return np.equal(_first_of_many(keys), np.arange(len(keys))).nonzero()[0]


def group_keys(keys: Data) -> tuple[Data, Data]:
    """The group of each key, and the first position in each group, in order of appearance."""
    if len(keys) >= _FEWEST_TABLED and (span := _small_span(keys, keys, 1)):
        table = _first_table(keys, *span)
        firsts = np.sort(table.compress(table < len(keys)))
        table[_slots(keys.take(firsts), span[0])] = np.arange(len(firsts))
        return looked_up(table, keys, span[0]).astype(np.intp), firsts.astype(np.intp)
    earliest = _first_of_many(keys)
    firsts = (earliest == np.arange(len(keys), dtype=earliest.dtype)).nonzero()[0]
    groups = np.empty(len(keys), np.intp)
    groups[firsts] = np.arange(len(firsts))
    return groups.take(earliest), firsts


def find_keys(keys: Data, sought: Data) -> Data:
    """For each key sought, the position of the first equal key, or else the number of keys."""
    if len(sought) == 1:
        equal = keys == sought
        return np.array([place if equal[place := equal.argmax()] else len(keys)])
    if _are_few_bytes(keys, sought):
        table = np.empty(256, np.intp)
        table.fill(len(keys))
        table.put(keys[::-1], np.arange(len(keys) - 1, -1, -1))  # the last write stays
        return table.take(sought)
    if span := _small_span(keys, sought, 1):
        return looked_up(_first_table(keys, *span), sought, span[0])
    return _find_among_many(keys, sought)


def has_keys(keys: Data, sought: Data) -> Data:
    """Whether each key sought is among the keys."""
    if len(keys) == 1:
        return sought == keys  # type: ignore[no-any-return]
    if _are_few_bytes(keys, sought):
        table = np.zeros(256, bool)
        table.put(keys, True)
        return table.take(sought)
    if len(keys) * sought.itemsize <= 16 and len(sought) > SMALL:
        found = np.zeros(len(sought), bool)
        for key in keys:
            found |= sought == key
        return found
    if span := _small_span(keys, sought, 4):
        low, high = span
        return looked_up(_noted(_mark, np.zeros(high - low + 1, bool), keys, low), sought, low)
    return _find_among_many(keys, sought) < len(keys)


def _are_few_bytes(keys: Data, sought: Data) -> bool:
    """Whether the keys can index a table as they are. Negative ones count from its end."""
    return keys.itemsize == 1 and keys.dtype is sought.dtype and len(keys) + len(sought) <= SMALL


def _small_span(keys: Data, sought: Data, allowance: int) -> tuple[int, int] | None:
    """The range of a table with a spare slot at each end, if it would be small enough."""
    least, most = extremes(keys)
    low, high = least - 1, most + 1
    limit = allowance * (4 * (len(keys) + len(sought)) + 4096)
    if low > 0 and (high <= _SMALL_TABLE or (2 * low < high <= limit and keys.itemsize == 8)):
        low = 0  # which saves a subtraction
    return (low, high) if high - low <= limit and -(2**62) < low < high < 2**62 else None


def _slots(keys: Data, low: int) -> Data:
    return np.subtract(keys, low, dtype=np.intp) if low else keys.astype(np.intp, copy=False)


def _noted(note: Callable[[Data, Data, int], Data], table: Data, keys: Data, low: int) -> Data:
    if len(keys) < LARGE:
        return note(table, keys, low)
    plain = functools.partial(note, table, keys, low)
    return natively("note", [table, keys, low], len(keys), plain)


def _mark(table: Data, keys: Data, low: int) -> Data:
    for start in range(0, len(keys), BLOCK):
        table[_slots(keys[start : start + BLOCK], low)] = True
    return table


def _first_table(keys: Data, low: int, high: int) -> Data:
    count = len(keys)
    table = np.empty(high - low + 1, int_type(0, count + 1))
    table.fill(count)
    if count > 4 * BLOCK > 16 * len(table):  # the first block may well hold every key
        early = _first_table(keys[:BLOCK], low, high)
        if early[1:-1].max() < BLOCK:
            np.copyto(table, early, where=early < BLOCK)
            return table
    return _noted(_place, table, keys, low)


def _place(table: Data, keys: Data, low: int) -> Data:
    for start in reversed(range(0, len(keys), BLOCK)):  # backwards, because the last write stays
        block = keys[start : start + BLOCK][::-1]
        places = np.arange(start + len(block) - 1, start - 1, -1, dtype=table.dtype)
        table[_slots(block, low)] = places
    return table


def _hash(keys: Data, multiplier: int, bits: int) -> Data:
    slots: Data = keys.astype(np.int64, copy=False).view(np.uint64) * np.uint64(multiplier)
    slots >>= np.uint64(64 - bits)
    return slots.view(np.int64)


def _hash_table(keys: Data, multiplier: int) -> tuple[Data, Data, int]:
    """The table, the position that won each key's slot, and the bits in a slot's number."""
    bits = (3 * len(keys) // 2).bit_length()
    slots = _hash(keys, multiplier, bits)
    table = _first_table(slots, 0, (1 << bits) - 1)
    return table, table.take(slots), bits


def _next(multiplier: int) -> int:
    return multiplier * _MULTIPLIER % 2**64


def _first_of_many(keys: Data) -> Data:
    plain = functools.partial(_first_hashed, keys, _MULTIPLIER)
    return plain() if len(keys) < LARGE else natively("firsts", [keys], len(keys), plain)


def _find_among_many(keys: Data, sought: Data) -> Data:
    plain = functools.partial(_find_hashed, keys, sought, _MULTIPLIER)
    steps = len(keys) + len(sought)
    return plain() if steps < LARGE else natively("find", [keys, sought], steps, plain)


def _first_hashed(keys: Data, multiplier: int) -> Data:
    if len(keys) <= _MOST_IN_DICT:
        seen: dict[int, int] = {}
        firsts = [seen.setdefault(key, place) for place, key in enumerate(keys.tolist())]
        return np.array(firsts, np.intp)
    _, winners, _ = _hash_table(keys, multiplier)
    lost = np.flatnonzero(keys.take(winners) != keys)
    winners[lost] = lost.take(_first_hashed(keys.take(lost), _next(multiplier)))
    return winners


def _find_hashed(keys: Data, sought: Data, multiplier: int) -> Data:
    count = len(keys)
    if count + len(sought) <= _MOST_IN_DICT:
        places = dict(zip(keys[::-1].tolist(), range(count - 1, -1, -1), strict=True))
        return np.array([places.get(key, count) for key in sought.tolist()], np.intp)
    table, winners, bits = _hash_table(keys, multiplier)
    lost = np.flatnonzero(keys.take(winners) != keys)
    found: Data = table.take(_hash(sought, multiplier, bits))
    missed = keys.take(found, mode="clip") != sought
    # Only a slot that some key lost can hide a match.
    contested = np.zeros(count + 1, bool)
    contested[winners.take(lost)] = True
    again = np.flatnonzero(missed & contested.take(found))
    np.maximum(found, missed * found.dtype.type(count), out=found)
    if len(again):
        later = _find_hashed(keys.take(lost), sought.take(again), _next(multiplier))
        found[again] = np.append(lost, count).take(later)
    return found


def row_keys(rows: Data) -> Data:
    """A key for each row of an integer matrix, the same only for equal rows."""
    count, width = rows.shape
    if width == 1:
        return rows[:, 0]
    low, high = map(int, extremes(rows))
    if width * (high - low).bit_length() < 63:
        return decoded(rows, low, high - low + 1)
    narrow = rows.astype(np.uint8 if low >= 0 and high < 256 else int_type(low, high), copy=False)
    return span_keys(narrow.ravel(), np.full(count, width))


def decoded(rows: Data, low: int, radix: int) -> Data:
    """Each row as a number, whose digits are its items less `low`. It must fit in 63 bits."""
    keys = np.zeros(len(rows), np.int64)
    if radix > 1 and rows.size <= SMALL:
        weights = radix ** np.arange(rows.shape[1] - 1, -1, -1, dtype=np.int64)
        return np.subtract(rows, low, dtype=np.int64).dot(weights, keys)
    for column in rows.T if radix > 1 else ():
        keys *= radix
        keys += np.subtract(column, low, dtype=np.int64)
    return keys


def span_keys(flat: Data, lengths: Data) -> Data:
    """A key for each piece of an integer vector, the same only for equal pieces."""
    padded = np.concatenate([np.ascontiguousarray(flat).view(np.uint8), np.zeros(8, np.uint8)])
    sizes = lengths * flat.itemsize
    return _byte_keys(padded, sizes.cumsum() - sizes, sizes)


def _byte_keys(padded: Data, starts: Data, lengths: Data) -> Data:
    """A key holds up to seven bytes and their count. Longer pieces are numbered instead."""
    if len(starts) <= _MOST_IN_DICT or lengths.sum() > 40 * len(starts):
        data = padded.data
        seen: dict[bytes, int] = {}
        spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
        return np.array([seen.setdefault(data[a:b].tobytes(), len(seen)) for a, b in spans])
    words = np.ndarray(len(padded) - 7, "<i8", padded.data, strides=(1,))  # one at every byte
    keys: Data = words[starts]
    long = np.flatnonzero(lengths > 7)
    heads = keys.take(long)
    keys &= np.array([(1 << 8 * count) - 1 for count in range(8)]).take(lengths, mode="clip")
    keys |= lengths << 56
    if len(long):
        tails = _byte_keys(padded, starts.take(long) + 8, lengths.take(long) - 8)
        keys[long] = ~(first_equal(heads) * np.int64(len(long)) + first_equal(tails))
    return keys
