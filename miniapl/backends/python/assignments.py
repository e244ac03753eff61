"""Writing Python that gives names, members and settings new values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from miniapl.backends import seen
from miniapl.backends.python import vectors
from miniapl.backends.python.atoms import Atom
from miniapl.backends.python.changes import Changes
from miniapl.backends.python.writer import UNPLACED
from miniapl.compiler import ir
from miniapl.compiler.passes.inline import is_inlinable
from miniapl.operators.operands import scalar_form
from miniapl.runtime.context import session
from miniapl.runtime.registry import OPERATORS
from miniapl.runtime.settings import BINARY
from miniapl.values.functions import Role


class Assignments(Changes):
    saves = False  # whether the code makes a system variable local

    def assignment(self, op: ir.Assign | ir.Update) -> Atom:
        if isinstance(op, ir.Update):
            return self._update(op)
        if (found := self.in_place_of(op)) is not None:
            return found
        spaces = ir.spaces_in(op.target)
        atoms: list[Atom] = self.each(op, [op.value, *spaces])
        value, *found_spaces = atoms
        self._store_all(op.target, value, dict(zip(spaces, found_spaces)))
        return value

    def _store_all(self, target: ir.Op, value: Atom, spaces: dict[ir.Op, Atom]) -> None:
        """Every guard comes before the first store, since the evaluator would make them again."""
        shares = self._shares(target, value, spaces)
        stores = [self._store(each, part, spaces) for each, part in shares]
        for store in stores:
            store()

    def _shares(
        self, target: ir.Op, value: Atom, spaces: dict[ir.Op, Atom]
    ) -> list[tuple[ir.Op, Atom]]:
        target = self._spelled_out(target, spaces)
        if not isinstance(target, ir.Strand):
            return [(target, value)]
        count, parts = len(target.items), value.items
        for each in target.items[: -1 if target.parenthesised or self.in_dfn else None]:
            self._guard_not_function(each, target)
        if parts is None or len(parts) != count:
            whole, item = self.made(value), seen.items_of(value.kinds)
            parts = tuple([self.holding(self.variable(), item) for _ in target.items])
            code = f"spread({whole}, {count})"
            if vectors.is_vector(value) and not self.doubted:
                code = f"{self.listed_items(whole)} or listing({whole})"
            self.line(f"{', '.join([each.code for each in parts])}, = {code}")
        return [share for pair in zip(target.items, parts) for share in self._shares(*pair, spaces)]

    def _spelled_out(self, target: ir.Op, spaces: dict[ir.Op, Atom]) -> ir.Op:
        """`space.(a b)` as `space.a space.b`."""
        if not isinstance(target, ir.Within) or len(target.names) < 2:
            return target
        if not self.is_namespace(spaces[target.space]):
            raise self.leave()
        return ir.Strand([ir.Member(target.space, name) for name in target.names])

    def _guard_not_function(self, target: ir.Op, strand: ir.Op) -> None:
        """`f x←y` assigns to both names only while f is not a function."""
        if not isinstance(target, ir.Load) or not target.span or target.role is not Role.ARRAY:
            return
        name = target.name
        if self.in_dfn and (strand.parenthesised or name in self.path.names):
            return
        if (known := self.cached(name)) is None or known.role is not Role.ARRAY:
            held = f"{self.cell(name)}.value"
            self.guard(f"{held} is not None and type({held}) in NOT_ARRAYS")

    def _store(self, target: ir.Op, value: Atom, spaces: dict[ir.Op, Atom]) -> Callable[[], None]:
        if isinstance(target, ir.Load) and self.in_dfn and target.name not in self.body.captured:
            return lambda: self.name(target.name, value)
        if isinstance(target, ir.Within):
            raise self.leave()
        code = self.made(value)
        if isinstance(target, ir.Load):
            return lambda: self._set_cell(target.name, value, code)
        if isinstance(target, ir.Setting):
            if target.variable.name == "⎕FR" and not session().has_decimals:
                # This code takes every float to be binary, so it must end before that changes.
                self.guard(f"type({code}) is not int or {code} != {BINARY}")
            self.saves |= self.in_dfn
            variable = self.constant(target.variable).code
            line = f"set_local({'saved' if self.in_dfn else None}, {variable}, {code})"
        else:
            assert isinstance(target, ir.Member)
            space, name = spaces[target.space], self.constant(target.name).code
            if value.role is Role.ARRAY and self.is_namespace(space):
                cell = self.assign(
                    f"{space.code}.cells.get({name}) or new_member({space.code}, {name})",
                    seen.SCALAR,
                )
                self.guard(
                    f"type({cell.code}) is not Cell or isinstance({cell.code}.value, Function)"
                )
                line = f"{cell.code}.value = {code}"
            else:
                line = f"set_member({self.made(space)}, {name}, {code})"
        return lambda: self._run_anything(line)

    def _run_anything(self, code: str) -> None:
        self.line(code)
        self.forget()

    def _set_cell(self, name: str, value: Atom, code: str) -> None:
        if self.in_dfn:
            self.path.shared[name] = value.role
        self._write_cell(name, value, code)

    def _write_cell(self, name: str, value: Atom, code: str) -> None:
        self.line(f"{self.cell(name)}.value = {code}")
        self.note_written(name)
        self.drop_lists(name)
        if value.is_constant or self.fact(value) is not None:
            self.path.cached[name] = value
        elif value.role is Role.ARRAY:
            self.path.cached[name] = Atom(code, value.kinds)

    # Modified and selective assignment

    def _update(self, op: ir.Update) -> Atom:
        place = op.place
        if not isinstance(place, (ir.Load, ir.Member)):
            return self._update_several(op)
        layers = [[*layer.indices[::-1], layer.function, layer.left] for layer in op.path]
        parts = [op.value, op.function, *[each for layer in layers for each in layer]]
        parts += ir.spaces_in(place)
        atoms = dict(zip(parts, self.each(op, parts)))
        value: Atom = atoms[op.value]
        function = atoms[op.function]
        space = atoms[place.space] if isinstance(place, ir.Member) else None
        if function and function.value is OPERATORS["∘"]:
            self._replace(place, value)
        elif space and isinstance(place, ir.Member) and seen.only(space.kinds, seen.VECTOR):
            if op.path or not is_inlinable(function.value):
                raise self.leave()
            given = self.listed([space, self.constant(place.name), function, value])[1:-1]
            self._run_anything(f"modify_members({given})")
        elif space and isinstance(place, ir.Member) and not self.is_namespace(space):
            given = f"{self.made(space)}, {self.constant(place.name).code}"
            self.release()
            self._run_anything(f"update_member({given}, {self._how(op, atoms)})")
        elif (change := self.quick_change(op, atoms)) is not None:
            self.change(place, space, change)
            self.after_indexing()
        elif not op.path and is_inlinable(function.value):
            self._modify(place, space, function, value, op.pos)
        else:
            given = self._how(op, atoms)
            self.change(place, space, lambda cell: self.line(f"update({cell}, {given})"))
            self.forget()
        return value

    def _how(self, op: ir.Update, atoms: dict[ir.Op | None, Atom]) -> str:
        """Code for the path, the function and the value that `update` takes."""
        steps = [
            f"(None, {self.listed([atoms[each] for each in layer.indices])})"
            if layer.function is None
            else self.listed([atoms[layer.function], atoms[layer.left]])
            for layer in reversed(op.path)
        ]
        return f"[{', '.join(steps)}], *{self.listed([atoms[op.function], atoms[op.value]])}"

    def _update_several(self, op: ir.Update) -> Atom:
        """`a b+←c d`. All are worked out before any is stored, so any error is the evaluator's."""
        holders = ir.spaces_in(op.place)
        if op.path or not isinstance(op.function, ir.Const) or not is_inlinable(op.function.value):
            raise self.leave()
        atoms: list[Atom] = self.each(op, [op.value, *holders])
        value, *found = atoms
        spaces: dict[ir.Op, Atom] = dict(zip(holders, found))
        shares = self._shares(op.place, value, spaces)
        places = [each for each, _ in shares if isinstance(each, (ir.Load, ir.Member))]
        if len({each.name for each in places}) < len(shares):
            raise self.leave()
        changes = []
        for place, (_, part) in zip(places, shares):
            own, cell = self.path.names.get(place.name), ""
            if isinstance(place, ir.Member):
                own, cell = None, self.member_cell(place, spaces[place.space])
                self.guard(f"type({cell}) is not Cell")
            old = self.made(own) if own else f"{cell or self.cell(place.name)}.value"
            new = self._modified(old, op.function.value, part)
            changes.append((place.name, own, cell, new))
        for name, own, cell, new in changes:
            if cell:
                self._run_anything(f"{cell}.value = {new.code}")
            elif own:
                self.name(name, new)
            else:
                self._write_cell(name, new, new.code)
        return value

    def _modified(self, old: str, function: Any, part: Atom) -> Atom:
        """`old function part`. The old value was not seen, so is taken to be like the part."""
        form = scalar_form(function, 2)
        if form and not self.suspect and (rule := self.rule_for(form, [part, part])):
            return self.scalar(rule, [self.assign(old, part.kinds), part], part.kinds)
        return self.assign(f"modified({old}, {self.constant(function).code}, {self.made(part)})")

    def _replace(self, place: ir.Op, value: Atom) -> None:
        """`x∘←`, where x has a value."""
        if not isinstance(place, ir.Load):
            raise self.leave()
        if place.name in self.path.names:
            return self.name(place.name, value)
        code = self.made(value)
        self.guard(f"{self.cell(place.name)}.value is None")
        self._write_cell(place.name, value, code)

    def _modify(self, place: ir.Op, space: Atom | None, f: Atom, value: Atom, pos: int) -> None:
        cell = "" if space is None else self.member_cell(place, space)
        old = self.read(place, f"{cell}.value") if cell else self.value(place)
        with self.operands():
            self.push(UNPLACED, old)
            self.pos = pos
            new = self.boxed(self.primitive(f.value, old, value, old.kinds))
        if not isinstance(place, ir.Load):
            self.line(f"{cell}.value = {self.made(new)}")
            self.forget()
        elif place.name in self.path.names:
            self.name(place.name, new)
        else:
            self._write_cell(place.name, new, self.made(new))
