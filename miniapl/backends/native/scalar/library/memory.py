"""Boxes: making them, counting their holders, and keeping their items in normal form.

A run takes memory in chunks and gives it all back when it ends, so what an error leaves half made
needs no tidying.
"""

from __future__ import annotations

from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import pace, toil
from miniapl.backends.native.scalar.library.machine import (
    below,
    bit_length,
    bits_of,
    inline,
    must,
    peek,
    poke,
    python,
    run,
    with_bits,
)
from miniapl.backends.native.scalar.words import Word

_CHUNK = 1 << 16  # bytes
_PAGE = 512  # items
_LEAST_BLOCK = 6  # which has room for four items
_LONG = 256  # items, from which NumPy is as quick as a routine


# Words


@inline
def is_box(x: Word) -> bool:
    return bool(x >> k.TAG_SHIFT == k.BOX >> k.TAG_SHIFT)


@inline
def is_space(x: Word) -> bool:
    return bool(x >> k.TAG_SHIFT == k.SPACE >> k.TAG_SHIFT)


@inline
def is_int(x: Word) -> bool:
    return bool(below(x + k.MAX_WHOLE, 2 * k.MAX_WHOLE + 1))


@inline
def is_bool(x: Word) -> bool:
    return bool(below(x - k.FALSE, 2))


@inline
def is_float(x: Word) -> bool:
    return not below(x + k.GAP, 2 * k.GAP)


@inline
def is_character(x: Word) -> bool:
    return bool(below(x - k.CHARACTER, k.CODE_POINTS))


@inline
def is_signal(x: Word) -> bool:
    return bool(below(x - k.FAILED, k.SIGNALS))


@inline
def plain(x: Word) -> Word:
    """A Boolean as an integer, and anything else as it is."""
    return x - k.FALSE if is_bool(x) else x


@inline
def real(x: Word) -> float:
    return float(with_bits(x + k.FLOAT_BIAS)) if is_float(x) else float(plain(x))


@inline
def from_real(x: float) -> Word:
    word = bits_of(x) - k.FLOAT_BIAS
    return word if is_float(word) else k.DECLINED


def narrowed(x: Word) -> Word:
    """A float that is whole as an integer, and anything else as it is."""
    if is_float(x) and abs(real(x)) < k.MAX_WHOLE and float(int(real(x))) == real(x):
        return int(real(x))
    return x


def whole(x: Word) -> Word:
    """A single whole number, however it is held, as an integer; or DECLINED."""
    if is_box(x) and x.count == 1 and x.rank == 1:
        x = x[0]
    x = narrowed(x) if is_float(x) else plain(x)
    return x if is_int(x) else k.DECLINED


def scalar_kind(x: Word) -> int:
    if is_int(x):
        return k.INTS
    if is_float(x):
        return k.FLOATS
    if is_bool(x):
        return k.BOOLS
    return k.CHARS if is_character(x) else k.BOXES


@inline
def kind_of(x: Word) -> int:
    return int(x.kind) if is_box(x) else scalar_kind(x)


@inline
def rank_of(x: Word) -> int:
    return int(x.rank) if is_box(x) else 0


@inline
def count_of(x: Word) -> int:
    return int(x.count) if is_box(x) else 1


@inline
def item(x: Word, at: int) -> Word:
    return x[at] if is_box(x) else x


# Holders


@inline
def retain(x: Word) -> Word:
    if is_box(x):
        x.refs += 1
    return x


@inline
def release(x: Word) -> None:
    if is_box(x):
        drop(x)


def drop(x: Word) -> None:
    x.refs -= 1
    if x.refs == 0 and x.kind == k.BOXES:
        _free_nested(x)
    elif x.refs == 0:
        recycle(x)


def _free_nested(x: Word) -> None:
    """This is apart from `drop`, which then has no registers to save."""
    for at in range(max(x.count, 1)):
        release(x[at])
    recycle(x)


@inline
def recycle(x: Word) -> None:
    head = run.free + 8 * x.block
    x.origin = peek(head)
    poke(head, x)


def given_up(z: Word, done: int, signal: Word) -> Word:
    """Free a box of which only some items have been made, and pass a signal on."""
    for at in range(done):
        release(z[at])
    recycle(z)
    return signal


# Making boxes


def allocate(size: int) -> Word:
    """The address of new memory, or FAILED."""
    if run.end - run.next >= size:
        run.next += size
        return run.next - size
    wanted = max(size, _CHUNK) + 64
    run.held += wanted
    chunk = python.PyMem_RawMalloc(wanted) if run.held <= run.ceiling else 0
    if chunk == 0:
        return k.FAILED
    poke(chunk, run.chunks)
    run.chunks = chunk
    start = (chunk + 64) & -64
    if size < _CHUNK:
        run.next, run.end = start + size, chunk + wanted
    return start


def free_all(unused: Word) -> Word:
    while run.chunks != 0:
        chunk = run.chunks
        run.chunks = peek(chunk)
        python.PyMem_RawFree(chunk)
    return 0


def make(rank: int, rows: int, columns: int) -> Word:
    """A box whose items are yet to be written."""
    count = rows * columns
    if not below(rows | columns, k.MOST_ITEMS) or count >= k.MOST_ITEMS:
        return k.FAILED
    block = max(bit_length(8 * count + k.HEADER - 1), _LEAST_BLOCK)
    z = peek(run.free + 8 * block)
    if z != 0:
        poke(run.free + 8 * block, z.origin)
    else:
        z = must(_fresh(block, count))
    if count + rows > _LONG:
        run.fuel -= k.NUMPY_FUEL
        toil(count + rows)
    z.refs, z.kind, z.rank, z.depth, z.count = 1, k.INTS, rank, 1, count
    z.rows, z.columns, z.block, z.origin = rows, columns, block, 0
    return z


def _fresh(block: int, count: int) -> Word:
    """Touching new pages takes longer than most work on them, so it is done here, with polls."""
    z = must(allocate(1 << block)) + k.BOX
    for at in range(0, count, _PAGE):
        z[at] = 0
        must(pace(min(count + 32, _PAGE)))
    return z


def few(count: int, p: Word, q: Word, r: Word, s: Word) -> Word:
    """A vector that takes over up to four items. Those past `count` repeat the first."""
    z = peek(run.free + 8 * _LEAST_BLOCK)
    if z == 0:
        recycle(must(vector(count)))
        return few(count, p, q, r, s)
    poke(run.free + 8 * _LEAST_BLOCK, z.origin)
    z.refs, z.kind, z.rank, z.depth, z.origin = 1, k.INTS, 1, 1, 0
    z.count, z.rows, z.columns, z[0], z[1], z[2], z[3] = count, 1, count, p, q, r, s
    half = k.MAX_WHOLE
    if below((p + half) | (q + half) | (r + half) | (s + half), 2 * half):
        return z
    return settled(z)


@inline
def vector(count: int) -> Word:
    return make(1, 1, count)


@inline
def shaped_as(x: Word) -> Word:
    return make(x.rank, x.rows, x.columns) if is_box(x) else make(0, 1, 1)


@inline
def room(x: Word) -> int:
    return int((1 << x.block) - k.HEADER) >> 3


def cut_to(z: Word, count: int) -> Word:
    """A new vector that has turned out shorter."""
    z.count, z.columns = count, count
    return z


def copy_items(z: Word, to: int, x: Word, start: int, count: int) -> None:
    """Without counting holders. `x` may be a simple scalar, if `count` is 1."""
    if not is_box(x):
        z[to] = x
    elif count > 16:
        first = k.HEADER - k.BOX
        python.memmove(z + first + 8 * to, x + first + 8 * start, 8 * count)
    else:
        for at in range(count):
            z[to + at] = x[start + at]


def settled(z: Word) -> Word:
    """A new box that owns its items, in normal form."""
    count, kinds, depth = z.count, 0, 0
    for at in range(count):
        x = z[at]
        if is_int(x):
            kinds |= k.INTS
        elif is_float(x):
            kinds |= k.FLOATS
        elif is_box(x):
            kinds, depth = kinds | k.BOXES, max(depth, x.depth)
        else:
            kinds |= scalar_kind(x)
    if z.rank == 0 and depth == 0:
        return given_up(z, 0, z[0])
    if depth >= k.MOST_DEPTH:
        return k.FAILED
    z.depth = depth + 1
    if kinds & (kinds - 1) == 0:
        z.kind = kinds if kinds != 0 else k.INTS
    elif kinds > k.NUMBERS:
        z.kind = k.BOXES
    else:
        widen(z, k.FLOATS if kinds > k.WHOLES else k.INTS)
    return z


def widen(z: Word, kind: int) -> None:
    z.kind = kind
    for at in range(z.count):
        z[at] = from_real(real(z[at])) if kind == k.FLOATS else plain(z[at])


def adopted(z: Word) -> Word:
    """The same, for a box whose items were copied from elsewhere."""
    for at in range(z.count):
        retain(z[at])
    return settled(z)


def like(z: Word, source: Word) -> Word:
    """The same, where all the items came from one array, whose prototype it keeps."""
    kind = kind_of(source)
    if kind != k.BOXES and z.rank != 0:
        z.kind = kind
        return z
    if z.count != 0:
        return adopted(z)
    return emptied(z, fill_of(source))


def emptied(z: Word, fill: Word) -> Word:
    """An empty box, given its prototype to own."""
    if is_signal(fill):
        return given_up(z, 0, fill)
    z.kind, z[0], z.depth = scalar_kind(fill), fill, fill.depth + 1 if is_box(fill) else 1
    return z


def fill_of(x: Word) -> Word:
    kind = kind_of(x)
    if kind != k.BOXES:
        return k.BLANK if kind == k.CHARS else 0
    return k.DECLINED if rank_of(x) == k.FOREIGN else typical(item(x, 0))


def typical(x: Word) -> Word:
    """Its like, with 0 for a number and a blank for a character."""
    if is_space(x):
        return k.DECLINED  # it may be an instance, whose fill is a new one
    if not is_box(x):
        return k.NULL if x == k.NULL else k.BLANK if is_character(x) else 0
    if x.rank == k.FOREIGN:
        return k.DECLINED
    if x.count == 0:
        return retain(x)
    z = must(shaped_as(x))
    must(pace(64 + 8 * x.count))  # shared items are made again each time, which takes new memory
    for at in range(x.count):
        z[at] = typical(x[at])
        if is_signal(z[at]):
            return given_up(z, at, z[at])
    return settled(z)


def enclosed(x: Word) -> Word:
    """It borrows `x`."""
    if not is_box(x):
        return x
    z = must(make(0, 1, 1))
    z[0] = retain(x)
    return settled(z)


def copied(x: Word) -> Word:
    z = must(shaped_as(x))
    copy_items(z, 0, x, 0, x.count)
    return like(z, x)


@inline
def paired(a: Word, w: Word) -> Word:
    """The argument whose shape an item-by-item result has, or DECLINED."""
    if rank_of(a) == 0 or rank_of(w) == 0:
        return a if is_box(a) and (a.rank != 0 or not is_box(w)) else w
    if a.rank == w.rank and a.rows == w.rows and a.columns == w.columns:
        return w
    if (a.count == 1) == (w.count == 1) or a.rank == k.FOREIGN or w.rank == k.FOREIGN:
        return k.DECLINED
    return a if w.count == 1 else w
