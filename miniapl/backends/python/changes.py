"""Writing Python that changes an array where it is: for an update, or for a call that is the last
to need its argument. `updates` has what that code calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.backends import seen
from miniapl.backends.python import vectors
from miniapl.backends.python.atoms import Atom, is_a
from miniapl.backends.python.attempts import MOST_TEXT
from miniapl.backends.python.names import Names
from miniapl.backends.python.updates import LONGEST_QUEUE
from miniapl.compiler import ir
from miniapl.compiler.lower import is_harmless
from miniapl.compiler.passes.inline import is_inlinable
from miniapl.compiler.passes.liveness import is_last_use, names_from
from miniapl.compiler.passes.rewriting import glyph_of
from miniapl.operators.compose import Commute
from miniapl.operators.operands import scalar_form
from miniapl.runtime.namespaces import ONE_HOLDER
from miniapl.runtime.registry import FUNCTIONS, OPERATORS
from miniapl.values.functions import Derived, Role, role_of
from miniapl.values.listed import SHORT

# Writes the code that changes the array in a cell. It gives True if it has seen to any kept lists.
Change = Callable[[str], bool | None]

_STORAGE = {seen.INTS: ("Ints", "i"), seen.FLOATS: ("Floats", "r"), seen.BOOLS: ("Bools", "b")}


class Changes(Names):
    statement: ir.Op  # the expression of the step that is being written
    boxes = False  # whether the code needs the cell `box`

    def name(self, name: str, value: Atom) -> None:
        self.path.names = {**self.path.names, name: value}

    def member_cell(self, place: ir.Op, space: Atom) -> str:
        if not isinstance(place, ir.Member) or not self.is_namespace(space):
            raise self.leave()
        return self.assign(
            f"{space.code}.cells[{self.constant(place.name).code}]", seen.SCALAR
        ).code

    def change(self, place: ir.Op, space: Atom | None, change: Change) -> None:
        if isinstance(place, ir.Load) and (old := self.path.names.get(place.name)) is not None:
            self.name(place.name, self._boxed(old, change, place.name))
        else:
            self._change_cell(place, space, change)

    def _change_cell(self, place: ir.Op, space: Atom | None, change: Change) -> str:
        """Gives the code for the cell."""
        assert isinstance(place, (ir.Load, ir.Member))
        if isinstance(place, ir.Load):
            cell = self.cell(place.name)
            self.note_written(place.name)
        else:
            assert space is not None
            cell = self.member_cell(place, space)
            self.guard(f"type({cell}) is not Cell")
            self.path.cached.clear()
            self.path.written = None
        self.release()
        if not change(cell) or isinstance(place, ir.Member):
            self.drop_lists(place.name)
        return cell

    def _boxed(self, old: Atom, change: Change, name: str) -> Atom:
        """Change a variable's array. It is moved into a cell, where its holders can be counted."""
        needed = names_from(self.body, self.at)
        self.path.names = {
            key: each
            for key, each in self.path.names.items()
            if needed is None or key in needed or not _may_hold(each, old)
        }
        self._box(old)
        self.name(name, Atom("box.value"))
        self.release()
        change("box")
        found = self._unboxed(old.kinds & ~sum(seen.LENGTHS) | seen.FEW)
        self.path.names = {key: each for key, each in self.path.names.items() if key != name}
        return found

    def _box(self, array: Atom) -> None:
        self.line(f"box = box or blank(Cell); box.value = {self.made(array)}")
        self.boxes = True

    def _unboxed(self, kinds: int) -> Atom:
        return self.assign("box.value; box.value = None", kinds)

    def quick_change(self, op: ir.Update, atoms: dict[ir.Op | None, Atom]) -> Change | None:
        """How to change one item, to append or to drop, if that is what this does."""
        value, function, kinds = atoms[op.value], atoms[op.function], self.seen(op.place)
        f = function and function.value
        if self.doubted or not seen.only(kinds, seen.VECTOR | seen.MATRIX):
            return None
        if not op.path:
            if f is FUNCTIONS[","]:
                return self._appending(kinds, value)
            drops = isinstance(f, Commute) and f.left is FUNCTIONS["↓"]
            return self._dropping(kinds, value) if drops else None
        if function and not is_inlinable(f):
            return None
        if len(op.path) > 1:
            return None if function else self._putting_within(op, atoms)
        if (layer := op.path[0]).function:
            a = atoms[layer.left]
            return self._selecting(kinds, a, glyph_of(layer.function), f, value) if a else None
        indices = vectors.chosen(self, kinds, [atoms[each] for each in layer.indices])
        if all(vectors.is_whole(self, each) for each in indices):
            return self._putting(kinds, indices, f, value)
        if not function and (change := self._putting_row(kinds, indices, value)):
            return change
        if len(indices) == 1 and indices[0] and not function and not kinds & seen.MATRIX:
            if change := self._putting_pair(kinds, indices[0], value):
                return change
            given = f"{self.made(indices[0])}, {self.made(value)}"
            return lambda cell: self.line(f"put_items({cell}, {given})")
        return None

    def _putting_within(self, op: ir.Update, atoms: dict[ir.Op | None, Atom]) -> Change | None:
        """`(i⊃x)[j]←`, for a simple scalar."""
        inner, outer, value = op.path[0], op.path[-1], atoms[op.value]
        if len(op.path) != 2 or glyph_of(outer.function) != "⊃" or len(inner.indices) != 1:
            return None
        indices = [atoms[outer.left], atoms[inner.indices[0]]]
        if not (self.type_of(value) and all(vectors.is_whole(self, each) for each in indices)):
            return None
        return self._within_item(indices, value)

    def _within_item(self, indices: list[Atom], value: Atom) -> Change:
        self.typed(value)
        given = ", ".join([each.code for each in (value, *map(self.place_of, indices))])
        return lambda cell: self.line(f"put_within({cell}, {given})")

    def _selecting(self, kinds: int, a: Atom, glyph: str, f: object, value: Atom) -> Change | None:
        """`(a⌷x)←` and `(a⊃x)←`, for one item."""
        if glyph not in ("⌷", "⊃"):
            return None
        picks = glyph == "⊃"
        if picks and f is None and self.type_of(value) and (path := vectors.path_of(self, a)):
            return self._within_item(path, value)
        indices = vectors.squad_indices(self, kinds, (picks and a.inside) or a)
        if (
            indices
            and not picks
            and f is None
            and (row := self._putting_row(kinds, indices, value))
        ):
            return row
        if not indices or None in indices or (picks and len(indices) == 2 and not a.inside):
            return None
        if picks and f is FUNCTIONS[","] and len(indices) == 1 and kinds & seen.BOXES:
            given = f"{self.place_of(indices[0]).code}, {self.made(value)}"
            return lambda cell: self.line(f"append_within({cell}, {given})")
        if picks and f is not None and not self.type_of(value):
            return None
        return self._putting(kinds, indices, f, vectors.enclosed(self, value) if picks else value)

    def _stored(self, kinds: int, item: Atom) -> tuple[str, str]:
        """The list that could take an item as it is, if any; and the item as that would hold it."""
        kinds &= seen.ITEMS
        storage, type_ = _STORAGE.get(1 << kinds.bit_length() - 1 if kinds else 0, ("", "b"))
        if not storage or not is_a(self.type_of(item), type_):
            return "", self.made(item)
        converts = self.typed(item, type_).type != "f" and storage == "Floats"
        return storage, f"float({item.code})" if converts else item.code

    def _either(self, cell: str, test: str, quickly: str, slowly: str) -> None:
        if test:
            self.line(f"if {_alone(cell, test)}: {quickly}")
        self.line("else: " * bool(test) + slowly)

    def _putting(self, kinds: int, indices: list[Atom], f: Any, value: Atom) -> Change | None:
        is_matrix = seen.only(kinds, seen.ITEMS | seen.MATRIX)
        if len(indices) != 1 + is_matrix or (kinds & seen.MATRIX and not is_matrix):
            return None
        if not (value.inside or self.type_of(value)):
            return None
        if f and (value.inside or kinds & seen.BOXES) and not scalar_form(f, 2):
            return None
        if not value.inside:
            self.typed(value)
        places = [self.place_of(each) for each in indices]

        def change(cell: str) -> bool:
            item = value.inside or value
            if f is not None:
                old = vectors.item_in(self, cell, places, expected := seen.items_of(kinds))
                item = self.boxed(self.primitive(f, old, item, expected))
            return self._put(cell, kinds, item, [each.code for each in places])

        return change

    def _put(self, cell: str, kinds: int, item: Atom, places: list[str]) -> bool:
        storage, stored = self._stored(kinds, item)
        slowly = f"put_item({cell}, {self.made(item)}, {', '.join(places)})"
        if not storage:
            self.line(slowly)
            return False
        array, store = f"{cell}.value", f"{''.join([f'[{each}]' for each in places])} = {stored}"
        use, test = "listed", f"{array}.__class__ is {storage}"
        if len(places) == 2:
            use = "rows"
            test = f"{array}.__class__ is Rows and {array}.kind == {storage[0].lower()!r}"
        if kept := self.keeping(cell, storage + use):
            self.line(f"if {kept}: {kept}{store}")
            self.line(f"elif {_alone(cell, test)}: {kept} = {array}.{use}; {kept}{store}")
            with self.block("else:"):
                self.line(slowly)
                self.drop_lists(next(name for name, each in self.cells.items() if each == cell))
            return True
        self.line(f"if {_alone(cell, test)}: {array}.{use}{store}")
        if seen.only(kinds, seen.SHORT_VECTOR):  # as when a caller still holds a short record
            copy = f"l = l.copy(); l{store}; {array} = {storage}(); {array}.listed = l"
            self.line(f"elif {test} and len(l := {array}.listed) <= {SHORT}: {copy}")
        self.line(f"else: {slowly}")
        return False

    def _putting_pair(self, kinds: int, where: Atom, value: Atom) -> Change | None:
        """`x[i j]←p q`, as in a swap."""
        if not (where.items and value.items and len(where.items) == len(value.items) == 2):
            return None
        if not all(vectors.is_whole(self, each) for each in where.items):
            return None
        given = [self.place_of(each).code for each in where.items]
        given += [self.made(each) for each in value.items]
        return lambda cell: self.line(f"put_pair({cell}, {', '.join(given)})")

    def _putting_row(self, kinds: int, indices: list[Any], value: Atom) -> Change | None:
        if len(indices) != 2 or indices[1] is not None or not vectors.is_whole(self, indices[0]):
            return None
        if not seen.only(kinds, seen.ITEMS | seen.MATRIX):
            return None
        row, new = self.place_of(indices[0]).code, self.made(value)
        slowly = f"[(None, [{row} + settings.io, None])], None, {new}"
        return lambda cell: self.line(f"put_row({cell}, {new}, {row}) or update({cell}, {slowly})")

    def _appending(self, kinds: int, value: Atom) -> Change:
        if value.inside is not None:
            item = self.made(value.inside)
            return lambda cell: self.line(f"append_item({cell}, {item})")
        storage, stored = self._stored(kinds, value)
        code = value.code if storage else stored
        if kinds & seen.CHARS and self.kinds(value) & (seen.CHAR | seen.CHARS):
            return lambda cell: self._append_text(cell, value, code)

        def change(cell: str) -> None:
            test = storage and f"type({cell}.value) is {storage}"
            self._either(
                cell, test, f"{cell}.value.listed.append({stored})", f"append_to({cell}, {code})"
            )

        return change

    def _append_text(self, cell: str, value: Atom, code: str) -> None:
        text = code if self.type_of(value) == "c" else f"getattr({code}, 'listed', {code})"
        fits = f"type(l := {text}) is str and {_is_text(cell)}"
        self._either(cell, fits, f"{cell}.value.listed += l", f"append_text({cell}, {code})")

    def _dropping(self, kinds: int, count: Atom) -> Change:
        code, storage = self.made(count), _STORAGE.get(kinds & seen.ITEMS, ("", ""))[0]
        if kinds & seen.CHARS and type(count.value) is int:
            rest = f"[:{code}]" if count.value < 0 else f"[{code}:]"
            return lambda cell: self._either(
                cell,
                _is_text(cell),
                f"{cell}.value.listed = {cell}.value.listed{rest}",
                f"drop_from({cell}, {code})",
            )
        known = count.value if storage and type(count.value) is int else 0

        def change(cell: str) -> None:
            test, listed = f"type({cell}.value) is {storage}" * bool(known), f"{cell}.value.listed"
            test += f" and len({listed}) <= {LONGEST_QUEUE}" * (known > 0)
            quickly = f"del {listed}[{code}:]" if known < 0 else f"del {listed}[:{code}]"
            self._either(cell, test, quickly, f"drop_from({cell}, {code})")

        return change

    # Calls whose argument is not needed afterwards

    def _consumer(self, op: ir.Op) -> tuple[ir.Op, list[ir.Op], str] | None:
        """The array that a call changes a little, its other operands in order, and how."""
        if not isinstance(op, ir.Call):
            return None
        w, glyph, found = op.right, glyph_of(op.function), None
        if isinstance(w, ir.Call) and w.left is None and glyph_of(w.function) == "⊢":
            w = w.right
        if op.left is not None and glyph in (",", "↓"):
            found = (op.left, [op.right], glyph) if glyph == "," else (w, [op.left], glyph)
        elif (at := _operands_of_at(op.function, op.left)) is not None:
            found = w, at, "@"
        if found is None or (glyph and not isinstance(found[0], (ir.Load, ir.Member))):
            return None
        if glyph != "," and not all(is_harmless(each) for each in found[1]):
            return None
        self.pos, kinds = op.pos, self.seen(found[0])
        if glyph:
            # No guard will tell us when more than a few items that are not text have become many.
            grows = seen.SOME if glyph == "," and not kinds & seen.CHARS else 0
            suits = seen.only(kinds, seen.VECTOR) and bool(kinds & (seen.LONG | grows))
        else:
            suits = seen.only(kinds, seen.VECTOR | seen.MATRIX)
        return found if suits and not self.doubted else None

    def _consumed(self, op: ir.Op, array: ir.Op, parts: list[ir.Op], how: str) -> Change:
        atoms, kinds = self.each(op, parts), self.seen(array)
        if how != "@":
            return (
                self._appending(kinds, atoms[0]) if how == "," else self._dropping(kinds, atoms[0])
            )
        where, new = vectors.chosen(self, kinds, atoms[:1]), atoms[1]
        is_item = new.role is Role.ARRAY and all(vectors.is_whole(self, each) for each in where)
        if is_item and (change := self._putting(kinds, where, None, new)):
            return change
        given = self.listed(atoms)[1:-1]
        return lambda cell: self.line(f"replace_at({cell}, {given})")

    def in_place_of(self, op: ir.Assign) -> Atom | None:
        """`x←x,y` and the like, where x is in a cell."""
        found = self._consumer(op.value)
        if found is None or op.neighbour or not _is_same_place(op.target, found[0]):
            return None
        array = found[0]
        if isinstance(array, ir.Load) and self.in_dfn and array.name not in self.path.shared:
            return None
        change = self._consumed(op.value, *found)
        space = self.operand(array.space) if isinstance(array, ir.Member) else None
        self.pos = op.value.pos
        cell = self._change_cell(array, space, change)
        self.drop_lists(shared=True)
        return self.assign(f"{cell}.value", self.seen(op))

    def consuming(self, op: ir.Call) -> Atom | None:
        found = self._consumer(op)
        if found is None or not all(map(is_harmless, found[1])):
            return None
        array, _, how = found
        if isinstance(array, ir.Load) and array.name in self.path.names:  # noqa: SIM102
            if is_last_use(self.body, self.at, self.statement, op, array.name):
                change = self._consumed(op, *found)
                made = self._boxed(self.path.names[array.name], change, array.name)
                return made._replace(kinds=self.seen(op))
        if how != "@" or not seen.only(self.seen(array), seen.SHORT_VECTOR):
            return None
        whole = self.operand(array)  # which stays as it is, since it is held here
        change = self._consumed(op, *found)
        self._box(whole)
        change("box")
        return self._unboxed(self.seen(op))


def _alone(cell: str, test: str) -> str:
    return f"{test} and getrefcount({cell}.value) == {ONE_HOLDER}"


def _is_text(cell: str) -> str:
    return f"type({cell}.value) is Chars and len({cell}.value.listed) < {MOST_TEXT}"


def _may_hold(holder: Atom, array: Atom) -> bool:
    nests = holder.kinds & (seen.BOXES | seen.ENCLOSED | seen.OTHER) or not holder.code
    return holder.role is Role.ARRAY and (holder.code == array.code or bool(nests))


def _operands_of_at(function: ir.Op, a: ir.Op | None) -> list[ir.Op] | None:
    """The parts of `a new@indices`, from the right. `new` may be an array or a pure function."""
    match function:
        case ir.Derive(ir.Op() as new, ir.Const(operator), ir.Op() as where):
            pass
        case ir.Const(Derived(operator=operator, left=left, right=right)) if right is not None:
            new, where = ir.Const(left), ir.Const(right)
            new.role, where.role = role_of(left), role_of(right)
        case _:
            return None
    if operator is not OPERATORS["@"] or where.role is not Role.ARRAY:
        return None
    if isinstance(new, ir.Const) and is_inlinable(new.value):
        return [where, new] if a is None else [where, new, a]
    return [where, new] if a is None and new.role is Role.ARRAY else None


def _is_same_place(one: ir.Op, other: ir.Op) -> bool:
    match one, other:
        case ir.Load(name), ir.Load(its):
            return name == its
        case ir.Member(space, name), ir.Member(its_space, its):
            return name == its and _is_same_place(space, its_space)
    return False
