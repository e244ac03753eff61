"""How an argument is stored never changes a result, and every result is in normal form.

To look further, run this file with a number of seconds and a first seed.
"""

import random
import re
import sys
import time

import numpy as np
from phrases import exactly

from miniapl import Workspace
from miniapl.primitives.tabular import Columns, Gapped
from miniapl.python.workspace import session_of
from miniapl.values.arrays import NULL, Array, as_array, from_items, items, needs_boxes, vector
from miniapl.values.listed import list_only, listing
from miniapl.values.packed import Packed, PackedGrid

FILLINGS = """0 1 1=1; 1; 1 2; 2 0 1; 1 ¯1 0 3; 127 ¯128 2; 32767 1; 3E9 2 1; 0.5 2 ¯1; 'ab b'
    'a⍳𝔸'; 1 'a'; 'ab' 'b ' '' 'ab'; (1 2)(,1)⍬(2 1 0); (1 1)(1 0)(2 1); (0.5 1)(2 2.5); (1 2)3'ab'
    1 ⎕NULL 2; 'ab'⎕NULL(,'b'); 1J1 2; (⊂⊂1 2)1; (0 1=1)(1 1 1=1)"""
SHAPES = "⍬; ⍬; ⍬; 0; 1; 2; 2; 3; 3; 3; 70; 70; 300; 1 1; 3 3; 2 3; 3 2; 70 3; 3 70; 0 3; 2 3 3"
WS_FULL = (2,), [0, 1]
SCALAR = [*"+-×÷|⌈⌊*=≠<≥∧∨"]
OTHERS = [*"⍴,⍪⌽⊖⍉↑↓⊂⊆⊃∊⍷⍳⍸∪∩~≡≢⍋⍒⌷⊥⊤⍕≠"] * 2 + ["(/)", "(⌿)", "(\\)", "⎕C", "⎕UCS"]
FORMS = """F y; F y; x F y; x F y; x F y; x F y; F¨y; x F¨y; (⊂x)F¨y; x F¨⊂y; F/y; F⌿y; F\\y; 2 F/y
    x∘.F 2↑y; x F.F y; (F⍤1)y; x(F⍤1)y; x(F⍤0 1)y; {⍺(F ⍵)}⌸y; x{F ⍵}⌸y; x F[⎕IO]y; F[⎕IO]y; x[y]
    x[y;]; x[;y]; (x@1)y; (x@{⍵=⍵})y; (1@x)y; ({F ⍵}⌺3)y; z⊣z[1]←y⊣z←x; z⊣(z,←y)⊣z←x
    z⊣((F z)←y)⊣z←x; z⊣((1 F z)←y)⊣z←x; z⊣(z[y]←⊂x)⊣z←x; F F y; F x F y"""


def pick(chance, choices):
    return chance.choice(re.split(r";\s|\n\s*", choices))


def plain(value):
    """A copy in which every array is only an ndarray."""
    if not isinstance(value, Array):
        return value
    if value.kind != "O" or not value.size:
        return Array(value.data.copy(), None, value.proto, value.depth)
    return from_items([plain(each) for each in items(value)], value.shape)


def as_listed(array):
    if array.kind == "O" and array.size:
        array.data.ravel()[:] = [as_listed(e) if isinstance(e, Array) else e for e in items(array)]
    list_only(array)
    return array


def as_both(array):
    listing(array)
    return array


def as_wide(array):
    wider = {"i": np.int64, "u": np.uint32, "b": np.int8}.get(array.kind)
    bounds = None if array.kind == "u" else (-(2**40), 2**40)
    return Array(array.data.astype(wider), bounds) if wider else array


def as_view(array):
    data = np.asfortranarray(np.flip(array.data)) if array.shape else array.data
    return Array(np.flip(data), None, array.proto, array.depth) if array.shape else array


def as_packed(array):
    parts = items(array) if array.shape else []
    if not parts or not all(isinstance(each, Array) and len(each.shape) == 1 for each in parts):
        return array
    if {each.kind for each in parts} not in ({"u"}, {"i"}, {"f"}, {"b"}):
        return array
    flat = Array(np.concatenate([each.data for each in parts]))
    made = Packed(flat, np.cumsum([0, *[each.size for each in parts]]))
    return made if len(array.shape) == 1 else PackedGrid(made, array.shape)


def as_table(array):
    if array.kind != "O" or not array.size or not array.shape:
        return array
    missing = np.array([each is NULL for each in items(array)]).reshape(array.shape)
    if missing.any() and not missing.all():
        stand_in = next(each for each in items(array) if each is not NULL)
        values = from_items([stand_in if e is NULL else e for e in items(array)], array.shape)
        if values.kind in "bif" or type(values := as_packed(values)) is Packed:
            return Gapped(values, missing)
    if len(array.shape) == 2:
        columns = [as_packed(vector(each.tolist())) for each in array.data.T]
        return Columns(columns) if any(each.kind == "O" for each in columns) else array
    return array


STORAGES = [as_listed, as_both, as_wide, as_view, as_packed, as_table]


def check_normal(value):
    if not isinstance(value, Array):
        assert type(value) in (bool, int, float, complex, str) or value is NULL
        return 0
    assert value.shape or isinstance(items(value)[0], Array)
    assert value.data.shape == value.shape and value.data.dtype.kind == value.kind
    if value.size and value.kind == "i" and value.bounds:
        assert value.bounds[0] <= value.data.min() and value.data.max() <= value.bounds[1]
    if value.kind != "O" or not value.size:
        return 1
    assert needs_boxes(value.data)
    depth = 1 + max(map(check_normal, items(value)))
    assert value.depth >= depth
    return depth


def compare(ws, seed):
    """Gives the classes of the arguments, if there was a result."""
    chance, names = random.Random(seed), session_of(ws).root.names
    shapes = [pick(chance, SHAPES) for _ in "xy"]
    shapes = chance.choice([shapes, shapes, shapes[:1] * 2])
    x, y = [f"{shape}⍴{pick(chance, FILLINGS)}" for shape in shapes]
    phrase = re.sub("F", lambda _: chance.choice(SCALAR + OTHERS), pick(chance, FORMS))
    ws.run(start := f"⎕IO←{seed % 2} ⋄ x←{x} ⋄ y←{y}")
    given, found = {name: names.get(name) for name in "xy"}, []
    storages = [chance.choices(STORAGES, k=2) for _ in range(3)]
    for pair in [[plain, plain], *storages]:
        for (name, value), store in zip(given.items(), pair):
            names.cell(name).value = store(plain(value)) if as_array(value) is value else value
        classes = {type(names.get(name)).__name__ for name in given}
        ws.run(f"r←{{0::0 ⎕EN ⋄ ,⊂{phrase}}}0")
        source = f"{start} ⋄ {phrase} {[each.__name__ for each in pair]}"
        found.append(exactly(names.get("r")))
        assert found[0] == found[-1] or WS_FULL in found, source
        assert [exactly(names.get(e)) for e in given] == [*map(exactly, given.values())], source
        check_normal(names.get("r"))
        if found[0][0] == (1,):
            yield from classes


def test_every_storage_gives_the_same():
    ws = Workspace(max_bytes=1 << 19)
    used = {each for seed in range(600) for each in compare(ws, seed)}
    assert used >= {"Ints", "Chars", "Boxes", "Rows", "Packed", "PackedGrid", "Gapped", "Columns"}


if __name__ == "__main__":
    end, seed = time.monotonic() + float(sys.argv[1]), int(sys.argv[2])
    ws = Workspace(max_bytes=1 << 19)
    while time.monotonic() < end:
        list(compare(ws, seed := seed + 1))
    print(f"No difference up to seed {seed}")
