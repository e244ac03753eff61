"""Writing Python that works on the lists of short vectors, in the place of NumPy.

A `Case` is written with guards where its arguments have always suited it. Where they only sometimes
have, it goes inside a `try`, and the primitive is called if it gives up.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from miniapl.backends import seen
from miniapl.backends.python.atoms import FACTS, ITEM_TYPES, KINDS, Atom, Fact, Items, is_a
from miniapl.backends.python.scalars import Scalars
from miniapl.backends.python.writer import Leaves
from miniapl.values.listed import SHORT, listing
from miniapl.values.numbers import EXACT_INT

ANY = "v"  # the type of items that may be anything
_STORED = {"b": "b", "i": "i", "f": "f", "c": "u"}
_MIXED = {"i": "ib", "r": "ifb", ANY: "ifbuO"}  # the kinds of array that have such items
_FEW = seen.SHORT_VECTOR & ~seen.SOME


class Case(NamedTuple):
    """`write` is given the code, and an `Atom` for a scalar or `Items` for a vector."""

    # The type of each argument, in capitals for a vector. W is a vector that may be long.
    takes: str
    write: Callable[..., Atom]
    sized: int = seen.ANYTHING  # the kinds of result that it is worth writing for
    eager: bool = False  # whether it beats NumPy by enough to pay for listing any short vector


def item_type(kinds: int) -> str:
    found = kinds & seen.ITEMS
    if found in ITEM_TYPES:
        return ITEM_TYPES[found]
    if seen.only(found, seen.BOOLS | seen.INTS):
        return "i"
    return "r" if seen.only(found, seen.BOOLS | seen.INTS | seen.FLOATS) else ANY


class Lists(Scalars):
    def signature(self, atom: Atom) -> str:
        """Its type, as in `Case.takes`; or "" if it is no scalar, and has never been a vector."""
        if type_ := self.type_of(atom):
            return type_
        if known := atom.listed or self.path.lists.get(atom.code):
            return (known.fact.type if known.fact else ANY).upper()
        kinds = atom.kinds
        if kinds == seen.ANYTHING or not kinds & seen.VECTOR & ~seen.ITEMS:
            return ""
        return item_type(kinds).upper()

    def suits(self, case: Case, arguments: Sequence[Atom], kinds: int) -> bool:
        for atom, wanted in zip(arguments, case.takes):
            found = self.signature(atom)
            if not found or found.isupper() != wanted.isupper():
                return False
            if wanted not in "VW" and (found == "V" or not is_a(found.lower(), wanted.lower())):
                return False
            is_short = atom.listed or atom.kinds & seen.SHORT_VECTOR & ~seen.ITEMS
            if wanted.isupper() and wanted != "W" and not is_short:
                return False
        return seen.only(kinds, case.sized)

    def is_sure(self, case: Case, arguments: Sequence[Atom]) -> bool:
        """Whether the arguments have always been such that the case is best."""
        pairs = zip(arguments, case.takes)
        return not self.suspect and all(self._is_sure(case, *pair) for pair in pairs)

    def _is_sure(self, case: Case, atom: Atom, wanted: str) -> bool:
        if wanted.islower() or atom.listed or atom.code in self.path.lists:
            return True
        if wanted == "W":
            return seen.only(atom.kinds, seen.VECTOR)
        is_numeric = item_type(atom.kinds) not in ("c", ANY)
        return seen.only(atom.kinds, _FEW if is_numeric and not case.eager else seen.SHORT_VECTOR)

    def written(self, case: Case, arguments: Sequence[Atom]) -> Atom:
        pairs = zip(arguments, case.takes)
        return case.write(self, *[self._given(*pair) for pair in pairs])

    def tried(self, case: Case, arguments: Sequence[Atom], kinds: int) -> Atom:
        """The same, but with None for a result if any guard fails."""
        found, before = self.assign("None", kinds), self.path
        self.path, self.trying = before.fork(), True
        most = SHORT if case.eager or self.profile.force else seen.MOST_FEW
        pairs = zip(arguments, case.takes)
        tests = [self._admits(atom, most) for atom, it in pairs if it.isupper() and it != "W"]
        with self.block(f"if {' and '.join(filter(None, tests)) or True}:"), self.operands():
            with self.block("try:"), contextlib.suppress(Leaves):
                self.line(f"{found.code} = {self.made(self.written(case, arguments))}")
                self.release(found)
            self.line("except MISFITS: pass")
        self.path, self.trying = before, False
        return found

    def _admits(self, atom: Atom, most: int) -> str:
        """Turning a vector away by a test is far quicker than by an exception."""
        if not atom.code or atom.is_constant or atom.code in self.path.lists:
            return ""
        kinds, items = self._expected(atom, self.variable() if item_type(atom.kinds) != ANY else "")
        if not items.code:
            return f"short_items({atom.code}, {kinds!r}, {most}) is not None"
        self.path.lists[atom.code] = items
        return f"({items.code} := short_items({atom.code}, {kinds!r}, {most})) is not None"

    # The items of an argument

    def _given(self, atom: Atom, wanted: str) -> Atom | Items:
        if wanted.islower():
            fact = self.typed(atom)
            if fact.type == "i" and not (atom.is_constant or atom.kinds & seen.BIG or self.suspect):
                self.within(atom, -seen.SMALL, seen.SMALL)  # once, and not for each item
            return atom
        if known := atom.listed or self.path.lists.get(atom.code):
            return known
        if atom.run is not None:
            first, count = atom.run
            if first.is_constant and count.is_constant:
                return self._given(self.constant(self.constants[self.made(atom)]), wanted)
            start = self.fact(first) or FACTS["i"]
            fact = Fact("i", start.low, start.high + SHORT)
            return Items(self.local(f"[*range({first.code}, {first.code} + {count.code})]"), fact)
        types = {self.type_of(each) for each in atom.items or ()}
        if atom.items and types in ({"b"}, {"i"}, {"f"}) and not self.suspect:
            for each in atom.items:
                self.typed(each)
            listed = self.local(f"[{', '.join([each.code for each in atom.items])}]")
            return Items(listed, FACTS[types.pop()])
        if atom.is_constant and (listed := listing(atom.value)) is not None:
            return self._constant_items(atom, listed)
        array = Atom(self.made(atom), atom.kinds)
        return self.path.lists.get(array.code) or self._read_items(array, wanted == "W")

    def _constant_items(self, atom: Atom, listed: Any) -> Items:
        items = self._expected(atom, self.constant(listed).code)[1]
        if items.fact is None or items.fact.type == "c" or not listed:
            return items
        return items._replace(fact=Fact(items.fact.type, min(listed), max(listed)))

    def _expected(self, atom: Atom, code: str) -> tuple[str, Items]:
        """The kinds of array that a vector has been, and what is then sure of its items."""
        type_ = item_type(atom.kinds)
        if atom.kinds & seen.ITEMS in ITEM_TYPES:
            return _STORED[type_], Items(code, FACTS[type_])
        return _MIXED[type_], Items(code, FACTS.get(type_), atom.code)

    def _read_items(self, atom: Atom, may_be_long: bool) -> Items:
        listed = f"{self.listed_items(atom.code)} or {'stepping' if may_be_long else 'short'}"
        kinds, items = self._expected(atom, self.local(f"{listed}({atom.code})"))
        other = f"{atom.code}.kind {'!=' if len(kinds) == 1 else 'not in'} {kinds!r}"
        fails = [other] * bool(items.fact or may_be_long)  # `short` refuses complex numbers
        self.guard(" or ".join(fails + [f"len({items.code}) > {SHORT}"] * (not may_be_long)))
        if items.fact is None or may_be_long:
            self.path.held.add(items.code)
        else:
            self.path.lists[atom.code] = items
        return items

    # What the cases are made of

    def local(self, code: str) -> str:
        """A variable for what keeps no array alive."""
        self.line(f"{(name := self.variable())} = {code}")
        return name

    def vector(self, code: str, fact: Fact) -> Atom:
        """A vector of one type, from a list that nothing else has."""
        return Atom("", listed=Items(code if code.isidentifier() else self.local(code), fact))

    def part(self, whole: Items, code: str) -> Atom:
        """A vector of some of the items of another, from a list or string like its own."""
        if whole.fact is not None and not whole.source:
            return self.vector(code, whole.fact)
        return self.assign(f"part_of({whole.source}, {code})")

    def chosen(self, whole: Items, iterable: str) -> Atom:
        """The same, from any iterable of items."""
        text, listed = f"''.join({iterable})", f"[*{iterable}]"
        listed = iterable if iterable.isidentifier() else listed
        if whole.fact is None:
            return self.part(whole, f"{text} if {whole.source}.kind == 'u' else {listed}")
        return self.part(whole, text if whole.fact.type == "c" else listed)

    @contextlib.contextmanager
    def each_item(self, one: Items, other: Items | None = None) -> Iterator[list[Atom]]:
        """A loop over one vector, or over two together. It may have no turns."""
        items = [self._item(each) for each in (one, other) if each is not None]
        if other is not None:
            self.guard(f"len({one.code}) != len({other.code})")
            self.line("n = 0")  # which is quicker than `zip`
        before, self.path = self.path, self.path.fork()
        try:
            with self.block(f"for {items[0].code} in {one.code}:"):
                if other is not None:
                    self.line(f"{items[1].code} = {other.code}[n]; n += 1")
                yield items
        finally:
            self.path = before

    def _item(self, items: Items) -> Atom:
        assert items.fact is not None
        return self.holding(self.variable(), KINDS[items.fact.type] & ~seen.BIG, items.fact)

    def exact_items(self, *sides: Items | Atom) -> None:
        """Guard that one side has only characters, or integers too small for ⎕CT to matter."""
        facts = [each.fact if isinstance(each, Items) else self.fact(each) for each in sides]
        if not any(fact and (fact.type == "c" or fact.reach < EXACT_INT) for fact in facts):
            spread = "*" * isinstance(sides[0], Items)
            self.guard(f"hypot({spread}{sides[0].code}) >= {float(EXACT_INT)}")

    def mask(self, items: Items) -> str:
        if items.fact is None or items.fact.low < 0 or items.fact.high > 1:
            self.guard(f"not BITS.issuperset({items.code})")
        return items.code

    def bounded(self, count: Atom, low: int, high: int) -> None:
        if count.is_constant and not low <= count.value <= high:
            raise self.leave()
        self.within(count, low, high)

    def in_origin(self, code: str) -> str:
        self.guard_setting(f"settings.io != {self.origin}")
        return f"{code} + 1" if self.origin else code
