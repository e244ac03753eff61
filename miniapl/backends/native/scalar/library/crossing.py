"""Values from Python, and back. The run holds Python's lock, and reads its objects directly."""

from __future__ import annotations

from miniapl.backends.native.scalar import objects as o
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.library.host import held, pace, request
from miniapl.backends.native.scalar.library.machine import (
    inline,
    must,
    peek,
    poke,
    python,
    run,
    stack_top,
    with_bits,
)
from miniapl.backends.native.scalar.library.memory import (
    allocate,
    emptied,
    from_real,
    is_bool,
    is_box,
    is_character,
    is_float,
    is_int,
    is_space,
    make,
    real,
    release,
    retain,
    settled,
)
from miniapl.backends.native.scalar.words import Word

# From Python


def inward(thing: Word, lasting: bool) -> Word:
    """The word for a value. If that is `lasting`, something holds it until the run ends."""
    type_ = peek(thing + o.TYPE)
    if type_ == o.INT:
        return python.PyLong_AsLongLong(thing)
    if type_ == o.FLOAT:
        word = from_real(python.PyFloat_AsDouble(thing))
        return word if is_float(word) else k.FAILED
    if type_ == o.BOOL:
        return k.FALSE + int(thing == o.TRUE)
    if type_ == o.STR:
        return k.CHARACTER + python.PyUnicode_ReadChar(thing, 0)
    if thing == o.NULL:
        return k.NULL
    must(pace(16))
    if type_ == o.ARRAY:
        z = _from_array(thing, lasting)
    elif type_ == o.CHARS or type_ == o.INTS or type_ == o.BOXES or type_ == o.FLOATS:
        z = _from_list(thing, lasting)
    else:
        z = _from_other(thing, lasting)
    if z == k.DECLINED:
        z = _foreign(thing)
    elif lasting and is_box(z):
        z.origin = thing
    return z


def _from_other(thing: Word, lasting: bool) -> Word:
    """Python gives a plain array, the word of a namespace, or False."""
    answer = must(request(k.PLAIN, 0, held(thing), 0))
    if peek(answer + o.TYPE) == o.ARRAY:
        z = _from_array(answer, False)
    elif peek(answer + o.TYPE) == o.BOOL:
        z = k.DECLINED
    else:
        z = python.PyLong_AsLongLong(answer)
    python.Py_DecRef(answer)
    return z


def _foreign(thing: Word) -> Word:
    depth = must(request(k.KEEP, 0, held(thing), 0))
    z = must(make(k.FOREIGN, 0, 0))
    z.depth = python.PyLong_AsLongLong(depth)
    python.Py_DecRef(depth)
    z.kind, z.origin, z[0] = k.BOXES, thing, 0
    return z


def _inner(thing: Word, lasting: bool) -> Word:
    if not lasting:
        return inward(thing, False)
    place = run.remembered + 16 * ((thing >> 5 ^ thing >> 13) & (k.REMEMBERED - 1))
    if peek(place) == thing:
        return retain(peek(place + 8))
    z = must(inward(thing, True))
    if is_box(z):
        release(peek(place + 8))
        poke(place, thing)
        poke(place + 8, retain(z))
    return z


def _from_list(thing: Word, lasting: bool) -> Word:
    listed, type_ = peek(thing + o.LISTED), peek(thing + o.TYPE)
    if type_ == o.BOXES and python.PyLong_AsLongLong(peek(thing + o.DEPTH)) > k.MOST_DEPTH:
        return k.FAILED
    if peek(listed + o.TYPE) != (o.STR if type_ == o.CHARS else o.LIST):
        return _from_other(thing, lasting)
    z = must(make(1, 1, python.PyObject_Size(listed)))
    if type_ == o.CHARS:
        for at in range(z.count):
            z[at] = k.CHARACTER + python.PyUnicode_ReadChar(listed, at)
        z.kind = k.CHARS
        return z
    for at in range(z.count):
        each = must(_inner(python.PyList_GetItem(listed, at), lasting))
        if type_ == o.FLOATS:
            each = from_real(real(each))
        z[at] = each - k.FALSE if type_ == o.INTS and is_bool(each) else each
    return settled(z)


def _from_array(thing: Word, lasting: bool) -> Word:
    data = peek(thing + o.DATA)
    rank, dtype = peek(data + o.NDIM, 32), peek(data + o.DTYPE)
    code = peek(dtype + o.TYPE_CODE, 8)
    if rank > 2 or peek(dtype + o.TYPE_CODE + 1, 8) == o.SWAPPED:
        return k.DECLINED
    if code == ord("O") and python.PyLong_AsLongLong(peek(thing + o.DEPTH)) > k.MOST_DEPTH:
        return k.FAILED
    shape, strides = peek(data + o.SHAPE), peek(data + o.STRIDES)
    rows, down = (peek(shape), peek(strides)) if rank == 2 else (1, 0)
    last = 8 * (rank - 1)
    columns, across = (peek(shape + last), peek(strides + last)) if rank != 0 else (1, 0)
    z = must(make(rank, rows, columns))
    kind = k.BOXES if code == ord("O") else _flat_kind(code)
    if kind == 0 or (kind == k.BOXES and z.count == 0 and peek(thing + o.PROTO) == o.NONE):
        return k.DECLINED
    if kind == k.BOXES and z.count == 0:
        fill = must(inward(peek(thing + o.PROTO), lasting))
        return emptied(z, fill) if is_box(fill) or fill == k.NULL else k.DECLINED
    for row in range(rows):
        start = peek(data + o.BYTES) + row * down
        if kind != k.BOXES:
            must(_read_row(z, row * columns, start, across, code))
            continue
        for at in range(columns):
            z[row * columns + at] = must(_inner(peek(start + at * across), lasting))
    if kind == k.BOXES:
        return settled(z)
    z.kind = kind
    return z


def _flat_kind(code: int) -> int:
    if code == ord("b") or code == ord("h") or code == ord("i") or code == o.INT64:
        return k.INTS
    if code == ord("B") or code == ord("H") or code == ord("I"):
        return k.CHARS
    return k.FLOATS if code == ord("d") else k.BOOLS if code == ord("?") else 0


def _read_row(z: Word, to: int, start: int, step: int, code: int) -> Word:
    base = k.FALSE if code == ord("?") else k.CHARACTER if code < ord("Z") else 0
    mask = 255 if code == ord("B") else 65535 if code == ord("H") else -1
    letter, count = code | 32, z.columns
    if letter == ord("b"):
        for at in range(count):
            z[to + at] = base + (peek(start + at * step, 8) & mask)
    elif letter == ord("h"):
        for at in range(count):
            z[to + at] = base + (peek(start + at * step, 16) & mask)
    elif letter == ord("i"):
        for at in range(count):
            z[to + at] = base + peek(start + at * step, 32)
    elif letter == ord("?"):
        for at in range(count):
            z[to + at] = base + int(peek(start + at * step, 8) != 0)
    elif letter == ord("d"):
        for at in range(count):
            z[to + at] = must(from_real(with_bits(peek(start + at * step))))
    else:
        for at in range(count):
            z[to + at] = peek(start + at * step)
    return 0


def new_record(holder: Word) -> Word:
    """The word of a namespace: one that Python has, or with 0 a new and empty one."""
    record = must(allocate((8 * run.names + 71) & -64)) + k.SPACE
    record.holder = holder
    run.fuel -= k.NAMESPACE_FUEL if holder == 0 else 0
    for at in range(run.names):
        poke(record.members + 8 * at, k.UNREAD if holder != 0 else k.ABSENT)
    return record


# To Python


@inline
def _made(thing: Word) -> Word:
    return thing if thing != 0 else k.FAILED


def outward(x: Word) -> Word:
    """A new reference to the Python value, or FAILED."""
    if is_int(x):
        return _made(python.PyLong_FromLongLong(x))
    if is_float(x):
        return _made(python.PyFloat_FromDouble(real(x)))
    if is_bool(x):
        return held(o.TRUE if x == k.TRUE else o.FALSE)
    if is_character(x):
        return _made(python.PyUnicode_FromOrdinal(x - k.CHARACTER))
    if is_space(x):
        return held(x.holder) if x.holder != 0 else request(k.NEW_SPACE, x, 0, 0)
    if not is_box(x):
        return held(o.NULL) if x == k.NULL else k.FAILED
    if x.origin != 0:
        return held(x.origin)
    must(pace(16 + x.count))
    thing = must(_array(x))
    if run.sealing != 0:  # what is made then is kept, so it can be shared
        x.origin = thing
    return thing


def _array(x: Word) -> Word:
    short = x.rank == 1 and 0 < x.count <= k.MOST_LISTED
    if x.kind != k.BOXES and not short:
        return request(k.FLAT, x - k.BOX, 0, 0)
    listed = must(_text(x) if x.kind == k.CHARS else _list(x))
    if not short:
        return request(k.SHAPED, x - k.BOX, listed, 0)
    type_ = o.INTS if x.kind == k.INTS else o.FLOATS if x.kind == k.FLOATS else o.BOOLS
    type_ = o.BOXES if x.kind == k.BOXES else o.CHARS if x.kind == k.CHARS else type_
    thing = python.PyType_GenericAlloc(type_, 0)
    if thing == 0:
        python.Py_DecRef(listed)
        return k.FAILED
    poke(thing + o.LISTED, listed)
    if x.kind == k.BOXES:
        poke(thing + o.DEPTH, python.PyLong_FromLongLong(x.depth))
    return thing


def _text(x: Word) -> Word:
    for at in range(x.count):
        poke(run.scratch + 4 * at, x[at] - k.CHARACTER, 32)
    return _made(python.PyUnicode_FromKindAndData(4, run.scratch, x.count))


def _list(x: Word) -> Word:
    count = max(x.count, 1)
    listed = must(_made(python.PyList_New(0)))
    for at in range(count):
        each = outward(x[at])
        if each == k.FAILED:
            python.Py_DecRef(listed)
            return each
        failed = python.PyList_Append(listed, each)
        python.Py_DecRef(each)
        if failed != 0:
            python.Py_DecRef(listed)
            return k.FAILED
    return listed


# What Python calls


def take_in(thing: Word) -> Word:
    return inward(thing, True) if stack_top() > run.floor else k.FAILED


def give_out(x: Word) -> Word:
    """Put the value on the end of the list in `run.result`."""
    thing = must(outward(x))
    python.PyList_Append(run.result, thing)
    python.Py_DecRef(thing)
    return 0
