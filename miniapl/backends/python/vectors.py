"""Inline cases of the structural functions: single items, and vectors that need not be made.

Each is looked up by its phrase, with x and y for the arguments. It gives None, having written
nothing, if what has been seen does not suit it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.backends import seen
from miniapl.backends.python import attempts
from miniapl.backends.python.atoms import FACTS, Atom, Fact, is_a
from miniapl.backends.python.scalars import Scalars
from miniapl.values.arrays import to_str
from miniapl.values.listed import SHORT, listing

_Write = Callable[..., Atom | None]
CASES: dict[str, _Write] = {}
MOST_UNMADE = 8  # items
_RUN = seen.INTS | seen.FEW
_LENGTH = Fact("i", 0, 2**40)


def _case(*phrases: str) -> Callable[[_Write], _Write]:
    def register(case: _Write) -> _Write:
        CASES.update(dict.fromkeys(phrases, case))
        return case

    return register


def is_vector(atom: Atom) -> bool:
    return bool(atom.code) and seen.only(atom.kinds, seen.VECTOR)


def is_matrix(atom: Atom) -> bool:
    return seen.only(atom.kinds, seen.ITEMS | seen.MATRIX)


def is_whole(code: Scalars, atom: Atom | None) -> bool:
    return atom is not None and is_a(code.type_of(atom), "i")


def enclosed(code: Scalars, item: Atom) -> Atom:
    if code.type_of(item):
        code.typed(item)
        return item
    return Atom("", seen.ENCLOSED, inside=item)


def item_of(code: Scalars, vector: Atom, place: Atom, kinds: int) -> Atom:
    """An item, disclosed. A place past the end fails the guard."""
    if vector.is_constant and listing(vector.value) is not None:
        return code.assign(f"{code.constant(vector.value.listed).code}[{place.code}]", kinds)
    if known := code.path.lists.get(vector.code):
        return code.assign(f"{known.code}[{place.code}]", kinds)
    listed = code.listed_items(vector.code)
    return code.assign(f"({listed} or stepping({vector.code}))[{place.code}]", kinds)


def cell_of(code: Scalars, matrix: str, row: Atom, column: Atom, kinds: int) -> Atom:
    slowly = f"step_cell({matrix}, {row.code}, {column.code})"
    found = f"{slowly} if (l := {matrix}.rows) is None else l[{row.code}][{column.code}]"
    return code.assign(found, kinds)


def item_in(code: Scalars, cell: str, places: list[Atom], kinds: int) -> Atom:
    """An item of the vector or matrix in a cell, disclosed."""
    array, use = f"{cell}.value", "listed" if len(places) == 1 else "rows"
    listed = f"{array}.{use}"
    if kept := code.keeping(cell, use):
        listed = f"{kept} or ({kept} := {listed})"
    if len(places) == 1:
        return code.assign(f"({listed} or stepping({array}))[{places[0].code}]", kinds)
    row, column = [each.code for each in places]
    slowly = f"step_cell({array}, {row}, {column})"
    return code.assign(f"{slowly} if (l := {listed}) is None else l[{row}][{column}]", kinds)


def _disclosed(kinds: int) -> int:
    return kinds if seen.only(kinds, seen.SCALAR | seen.SPACE) else seen.ANYTHING


def _coordinates(code: Scalars, kinds: int, pair: Atom) -> list[Atom] | None:
    """The row and column that a vector of two integers names, in an array of these kinds."""
    if not seen.only(kinds, seen.ITEMS | seen.MATRIX):
        return None
    is_pair = seen.only(pair.kinds, seen.BOOLS | seen.INTS | seen.LENGTHS[2])
    found = code.numbers_of(pair) if pair.items or (is_pair and pair.code) else None
    return found if found and len(found) == 2 else None


def chosen(code: Scalars, kinds: int, indices: list[Any]) -> list[Any]:
    """The indices of `m[i;j]` in the place of those of `m[⊂i j]`."""
    if len(indices) == 1 and indices[0] and (pair := indices[0].inside):
        return _coordinates(code, kinds, pair) or indices
    return indices


def squad_indices(code: Scalars, kinds: int, a: Atom) -> list[Any] | None:
    """The indices in brackets that choose what `a⌷` does, if that is one item or one row."""
    if not is_whole(code, a):
        pair = _coordinates(code, kinds, a)
        return pair if pair and all(is_whole(code, each) for each in pair) else None
    return [a] if seen.only(kinds, seen.VECTOR) else [a, None]


@_case("x⌷y")
def _squad(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    indices = squad_indices(code, w.kinds, a)
    return indexed(code, w, indices, kinds) if indices else None


def indexed(code: Scalars, array: Atom, indices: list[Any], kinds: int) -> Atom | None:
    """`array[indices]`, for one item, a few items, or a short row."""
    indices = chosen(code, array.kinds, indices)
    whole = [is_whole(code, each) for each in indices]
    if whole == [True] and (array.items or is_vector(array)):
        found = _pick(code, _disclosed(kinds), indices[0], array)
    elif whole == [True, True] and is_matrix(array):
        row, column = [code.place_of(each) for each in indices]
        found = cell_of(code, array.code, row, column, _disclosed(kinds))
    elif whole == [True, False] and indices[1] is None and is_matrix(array):
        return _row(code, array, indices[0], kinds)
    elif len(indices) == 1 and indices[0] and indices[0].run and is_vector(array):
        first, count = indices[0].run
        return code.assign(
            f"slice_of({array.code}, {first.code}, {count.code}, settings.io)", kinds
        )
    elif len(indices) == 1 and indices[0] and indices[0].items and is_vector(array):
        if not all(is_whole(code, each) for each in indices[0].items):
            return None
        places = [code.place_of(each) for each in indices[0].items]
        item = seen.items_of(array.kinds)
        return Atom("", kinds, items=tuple([item_of(code, array, at, item) for at in places]))
    else:
        return None
    return found and enclosed(code, found)


def _row(code: Scalars, matrix: Atom, index: Atom, kinds: int) -> Atom | None:
    if not (length := seen.length_of(kinds)):
        return code.assign(f"row_of({matrix.code}, {code.place_of(index).code})", kinds)
    row, item = code.place_of(index).code, seen.items_of(kinds)
    found = [code.holding(code.variable(), item) for _ in range(length)]
    slowly = f"step_row({matrix.code}, {row})"
    names = ", ".join([each.code for each in found])
    code.line(f"{names}, = {slowly} if (l := {matrix.code}.rows) is None else l[{row}]")
    return Atom("", kinds, items=tuple(found))


def path_of(code: Scalars, a: Atom) -> list[Atom] | None:
    """The two places of `i j⊃`."""
    pair = _coordinates(code, seen.MATRIX, a)
    return pair if pair and all(is_whole(code, each) for each in pair) else None


@_case("x⊃y")
def _pick(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    if is_vector(w) and not code.suspect and (path := path_of(code, a)):
        places = [code.place_of(each) for each in path]
        return item_of(code, item_of(code, w, places[0], seen.VECTOR), places[1], kinds)
    if a.inside and (pair := squad_indices(code, w.kinds, a.inside)) and len(pair) == 2 and pair[1]:
        return cell_of(code, w.code, code.place_of(pair[0]), code.place_of(pair[1]), kinds)
    if not is_whole(code, a) or not (w.items or is_vector(w)):
        return None
    place = code.place_of(a)
    if w.items is None:
        return item_of(code, w, place, kinds)
    if place.is_constant and place.value < len(w.items):
        return w.items[place.value]  # type: ignore[no-any-return]
    return code.assign(
        f"({', '.join([code.made(each) for each in w.items])},)[{place.code}]", kinds
    )


@_case("⊃y")
def _first(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if not (w.items or w.inside or is_vector(w)) or w.kinds & seen.LENGTHS[0]:
        return None
    code.guard_setting("settings.ml > 1")
    if w.items or w.inside:
        return w.inside or (w.items or ())[0]
    if w.kinds & seen.LONG and not w.is_constant:
        return code.assign(f"l[0] if (l := {w.code}.listed) else first_of({w.code})", kinds)
    return item_of(code, w, code.constant(0), kinds)


@_case("⊂y")
def _enclose(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    return enclosed(code, w)


@_case("⊢y", "⊣y", "x⊢y")
def _right(code: Scalars, kinds: int, *arguments: Atom) -> Atom:
    return arguments[-1]


@_case("x⊣y")
def _left(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom:
    return a


@_case("≢y")
def _tally(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if w.items:
        return code.constant(len(w.items))
    if not w.code or not seen.only(w.kinds, seen.VECTOR | seen.MATRIX):
        return None
    return _length(code, w)


def _length(code: Scalars, w: Atom) -> Atom:
    if known := code.path.lists.get(w.code):
        return code.assign(f"len({known.code})", seen.INT, _LENGTH)
    length = f"{w.code}.shape[0] if (l := {code.listed_items(w.code)}) is None else len(l)"
    return code.assign(length, seen.INT, _LENGTH)


@_case("⍴y")
def _shape(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if not w.code or not is_matrix(w):
        return None
    lengths = [code.holding(code.variable(), seen.INT, _LENGTH) for _ in range(2)]
    code.line(f"{lengths[0].code}, {lengths[1].code} = {w.code}.shape")
    return Atom("", kinds, items=tuple(lengths))


@_case("≢¨y")
def _tallies(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if not w.items or not all(is_vector(each) for each in w.items):
        return None
    return Atom("", kinds, items=tuple([_length(code, each) for each in w.items]))


@_case("⍳y")
def _count(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if not is_whole(code, w) or not seen.only(kinds, seen.SHORT_VECTOR):
        return None
    if w.is_constant and not 0 <= w.value <= SHORT:
        return None
    code.typed(w, "i")
    code.within(w, 0, SHORT)
    code.guard_setting(f"settings.io != {code.origin}")
    if w.is_constant and 0 < w.value < seen.FEWEST_LISTED:
        return Atom(
            "", kinds, items=tuple([code.constant(code.origin + n) for n in range(w.value)])
        )
    return Atom("", _RUN, run=(code.constant(code.origin), w))


@_case("x+y")
def _shift(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    run, by = (w.run, a) if w.run else (a.run, w)
    if run is None or not is_whole(code, by) or by.kinds & seen.BIG or not run[0].is_constant:
        return None
    code.typed(by, "i")
    code.within(by, -seen.SMALL, seen.SMALL)
    if by.is_constant:
        return Atom("", _RUN, run=(code.constant(run[0].value + by.value), run[1]))
    first = by
    if run[0].value or by.kinds & seen.BOOL:
        first = code.assign(f"{by.code} + {run[0].code}", seen.INT, FACTS["i"])
    return Atom("", _RUN, run=(first, run[1]))


def _items(code: Scalars, atom: Atom) -> tuple[Atom, ...] | None:
    return (atom,) if code.type_of(atom) else (atom.inside,) if atom.inside else atom.items


@_case("x,y")
def _catenate(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    left, right = _items(code, a), _items(code, w)
    if left is None or right is None or len(left + right) > MOST_UNMADE:
        return None
    for each in a, w:
        if code.type_of(each):
            code.typed(each)
    return Atom("", kinds, items=left + right)


@_case(",y")
def _ravel(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    if code.type_of(w):
        code.typed(w)
    return None if (found := _items(code, w)) is None else Atom("", kinds, items=found)


@_case("⌽y")
def _reverse(code: Scalars, kinds: int, w: Atom) -> Atom | None:
    return w._replace(items=w.items[::-1]) if w.items else None


@_case("x⌽y")
def _swap(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    if not is_whole(code, a) or len(w.items or ()) != 2:
        return None
    code.typed(a, "i")
    one, other = [code.made(each) for each in w.items or ()]
    either = (w.items or ())[0].kinds | (w.items or ())[1].kinds
    pairs = (other, one), (one, other)
    found = [code.assign(f"{odd} if {a.code} & 1 else {even}", either) for odd, even in pairs]
    return Atom("", kinds, items=tuple(found))


@_case("x∊y")
def _member(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    is_long = is_vector(w) and w.kinds & seen.LONG
    if (a.inside and is_vector(w)) or (is_long and code.type_of(a) and code.typed(a)):
        return code.assign(f"has_item({w.code}, {code.made(a.inside or a)})", kinds)
    if code.type_of(a) == "c" and seen.only(w.kinds, seen.SHORT_VECTOR) and w.code:
        code.typed(a)
        within = f"({w.code}.listed or listing({w.code}))"
        if w.is_constant and w.value.kind == "u":
            within = code.constant(to_str(w.value)).code
        return code.assign(f"{a.code} in {within}", seen.BOOL, FACTS["b"])
    if not is_whole(code, a) or not (w.items or w.is_constant):
        return None
    among = code.numbers_of(w)
    if among is None or not all(is_whole(code, each) for each in among):
        return None
    for each in among:
        code.exact([each, a])
    test = " or ".join([f"{a.code} == {each.code}" for each in among])
    return code.assign(test, seen.BOOL, FACTS["b"])


def matching(code: Scalars, value: str, other: Atom) -> str:
    """Code for `value≡other`, which is inline where that is a literal word or small integer."""
    literal = other.value
    slowly = f"{code.constant(attempts.match).code}({value}, {code.made(other)})"
    if type(literal) is str:
        return f"{value} == {other.code}"
    if type(literal) is int and abs(literal) < seen.SMALL:
        unlike = f"type({value}) not in NO_NUMBERS and {slowly}"
        return f"{value} == {other.code} if type({value}) is int else {unlike}"
    if other.is_constant and type(word := listing(literal)) is str:
        is_text = f"type(l := getattr({value}, 'listed', None)) is str"
        return f"l == {code.constant(word).code} if {is_text} else {slowly}"
    return slowly


def _match_items(code: Scalars, vector: Atom, strand: Atom) -> Atom | None:
    """Where both have always been the same few integers."""
    parts = strand.items or ()
    if not parts or not all(is_whole(code, each) for each in parts) or code.suspect:
        return None
    if not seen.only(vector.kinds, seen.BOOLS | seen.INTS | seen.SIZES):
        return None
    others = code.numbers_of(vector) if seen.length_of(vector.kinds) == len(parts) else None
    if not others or not all(is_whole(code, each) for each in others):
        return None
    for pair in zip(parts, others):
        code.exact(pair)
    test = " and ".join([f"{x.code} == {y.code}" for x, y in zip(parts, others)])
    return code.assign(test, seen.BOOL, FACTS["b"])


@_case("x≡y")
def _match(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    value, literal = (w, a) if a.is_constant else (a, w)
    if (found := _match_items(code, a, w) or _match_items(code, w, a)) is not None:
        return found
    if not literal.is_constant or not seen.only(literal.kinds, seen.SCALAR | seen.SHORT_VECTOR):
        return None
    return code.assign(matching(code, code.made(value), literal), seen.BOOL, FACTS["b"])


@_case("x≢y")
def _differ(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    found = _match(code, kinds, a, w)
    return found and code.assign(f"not {found.code}", seen.BOOL, FACTS["b"])


@_case("x⍳y")
def _index_of(code: Scalars, kinds: int, a: Atom, w: Atom) -> Atom | None:
    if not is_vector(a):
        return None
    if w.inside is None and not (a.kinds & seen.LONG and code.type_of(w) and code.typed(w)):
        return None
    code.guard_setting(f"settings.io != {code.origin}")
    place = f"place_of_item({a.code}, {code.made(w.inside or w)})" + " + 1" * code.origin
    return code.assign(place, kinds)
