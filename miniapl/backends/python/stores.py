"""Writing Python that gives names, members and settings new values."""

from __future__ import annotations

from collections.abc import Callable

from miniapl.backends import seen
from miniapl.backends.python import vectors
from miniapl.backends.python.atoms import Atom
from miniapl.backends.python.names import Names
from miniapl.compiler import ir
from miniapl.runtime.context import session
from miniapl.runtime.settings import BINARY
from miniapl.values.functions import Role


class Stores(Names):
    saves = False  # whether the code makes a system variable local

    def store_all(self, target: ir.Op, value: Atom, spaces: dict[ir.Op, Atom]) -> None:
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
        if self.in_dfn or name not in self.body.locals or self.body.opens:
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

    def name(self, name: str, value: Atom) -> None:
        self.path.names = {**self.path.names, name: value}

    def _set_cell(self, name: str, value: Atom, code: str) -> None:
        if self.in_dfn:
            self.path.shared[name] = value.role
        self._write_cell(name, value, code)

    def _write_cell(self, name: str, value: Atom, code: str) -> None:
        self.line(f"{self.cell(name)}.value = {code}")
        self.note_written(name)
        self.drop_lists(name)
        if self.fact(value) is not None:
            self.path.cached[name] = value
