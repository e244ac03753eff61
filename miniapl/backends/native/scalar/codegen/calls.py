"""Calls: of primitives, of defined functions, and of what operators derive."""

from __future__ import annotations

from typing import Any

from miniapl.backends.native.numbers import Unsupported
from miniapl.backends.native.scalar import fallbacks
from miniapl.backends.native.scalar import words as k
from miniapl.backends.native.scalar.codegen.holding import Held, Holding
from miniapl.backends.native.scalar.functions import (
    Builtin,
    Constant,
    Direct,
    Fork,
    Made,
    Traditional,
    in_python,
    is_array,
)
from miniapl.backends.native.scalar.library import (
    amending,
    calling,
    host,
    operators,
    pervasion,
    search,
    selection,
    structure,
    text,
)
from miniapl.backends.native.scalar.library.machine import LOOPS, ROUTINES
from miniapl.backends.native.scalar.programs import Site
from miniapl.runtime.registry import Form, Primitive
from miniapl.values.arrays import items, shape_of

_DECLARING = search, structure, text  # imported for their routines
_LOOPS = frozenset(glyph for glyph, _ in LOOPS)
_ROUTERS = frozenset("⍨∘⍛⍥⍤")
_MIGRATING = frozenset("⊃↑∊⊂≡")  # whose meaning depends on ⎕ML


def form_of(function: Any, valence: int) -> Form | None:
    """The declaration of a scalar primitive that has rules."""
    if isinstance(function, Builtin) and isinstance(function.entity, Primitive):
        form = function.entity.forms.get(valence)
        return form if form and form.rules else None
    return None


def _is_loop(function: Any) -> bool:
    if not isinstance(function, Made) or function.glyph not in _LOOPS or is_array(function.left):
        return False
    if function.glyph == "⌺":
        return bool(_window_sizes(function.right))
    return function.glyph != "⍤" or bool(_ranks(function.right))


def _ranks(operand: Any) -> list[int]:
    """Those of ⍤ for one argument, and for the left and right of two. None if not plain."""
    given: list[Any] = items(operand.value) if isinstance(operand, Constant) else []
    plain = len(given) <= 3 and all(type(each) is int and 0 <= each < 16 for each in given)
    return (given * 3)[-3:] if plain and len(shape_of(operand.value if given else 0)) < 2 else []


def _window_sizes(operand: Any) -> int:
    """Those of ⌺, a byte for each, if they are one or two odd numbers; else 0."""
    if not isinstance(operand, Constant) or len(shape_of(operand.value)) > 1:
        return 0
    sizes: list[Any] = items(operand.value)
    plain = all(type(each) is int and 0 < each < 256 and each % 2 for each in sizes)
    return int.from_bytes(sizes, "big") if plain and len(sizes) <= 2 else 0


def is_defined(function: Any) -> bool:
    return isinstance(function, (Direct, Traditional))


class Calls(Holding):
    def invoke(self, function: Any, a: Held | None, w: Held | None) -> Held:
        """It disposes of the arguments. The result may be missing."""
        if is_defined(function):
            return self._call_defined(function, a, w)
        if w is None or is_array(function):
            raise Unsupported("it uses a niladic system function")
        if isinstance(function, Fork):
            return self._call_train(function, a, w)
        if isinstance(function, Builtin) and function.entity.name in ("⊢", "⊣"):
            kept, other = (a, w) if a and function.entity.name == "⊣" else (w, a)
            self.dispose(other)
            kept.may_be_shy = False
            return kept
        if isinstance(function, Made) and (found := self._call_inline(function, a, w)):
            return found
        site = self.site_of(function, 1 if a is None else 2, direct=True)
        if site.python is None:
            self.protect()
        found = self.perform(site, a, w, missing=site.python is None)
        found.may_be_shy = site.python is None and _passes_shyness(function)
        found.may_be_shy |= isinstance(function, Builtin) and function.entity.name == "⎕SIGNAL"
        return found

    def perform(self, site: Site, a: Held | None, w: Held, missing: bool = False) -> Held:
        for each in filter(None, (a, w)):
            self.move(each)
        for each in filter(None, (a, w)):
            self.forget(each)
        lent = (not w.owned) + 2 * (a is not None and not a.owned)
        word = self.use(calling.perform, site.address, a.word if a else k.ABSENT, w.word, lent)
        found = Held(self.check(word, missing), True)
        found.may_be_missing = missing
        return found

    def _call_defined(self, function: Any, a: Held | None, w: Held | None) -> Held:
        instance = self.program.instance(function, (a is not None) + (w is not None))
        left, right = [self.give(each) if each else k.ABSENT for each in (a, w)]
        self.protect()
        word = self.emit(f"call i64 {instance.symbol}(ptr %run, i64 0, i64 {left}, i64 {right})")
        found = Held(self.check(word, allow_nothing=True), True)
        found.may_be_shy = found.may_be_missing = True
        return found

    def result(self, function: Any, a: Held | None, w: Held) -> Held:
        return self.present(self.invoke(function, a, w))

    def _call_train(self, train: Fork, a: Held | None, w: Held) -> Held:
        if train.left is None:
            return self.invoke(train.middle, None, self.result(train.right, a, w))
        if is_array(train.left):
            right = self.result(train.right, a, w)
            return self.invoke(train.middle, self.operand(train.left), right)
        right = self.keep(self.result(train.right, a and self.lend_again(a), self.lend_again(w)))
        return self.invoke(train.middle, self.result(train.left, a, w), right)

    def lend_again(self, held: Held) -> Held:
        """Another use, which is safe whatever is called meanwhile."""
        return self.share(self.keep(held) if held.source else held)

    def _call_inline(self, made: Made, a: Held | None, w: Held) -> Held | None:
        f, g = made.left, made.right
        if made.glyph == "⍣" and not is_array(f) and not _is_inverse(g):
            return self._power(f, g, a, w)
        if made.glyph == "@" and a is None:
            if is_array(g):
                where = self.operand(g)
            else:
                mask = self.give(self.result(g, None, self.lend_again(w)))
                where = Held(self.surely(selection.marked, mask, w.word), True)
            return self.at_(self.operand(f) if is_array(f) else f, where, w)
        if made.glyph not in _ROUTERS or (made.glyph == "⍤" and is_array(g)):
            return None
        if made.glyph == "⍨" and is_array(f):
            self.dispose(a, w)
            return self.operand(f)
        if made.glyph == "∘" and a is None and is_array(f) != is_array(g):
            if is_array(f):
                return self.invoke(g, self.operand(f), w)
            return self.invoke(f, w, self.operand(g))
        if is_array(f) or is_array(g):
            raise Unsupported(f"an operand of {made.glyph} is an array")
        return self._route(made.glyph, f, g, a, w)

    def _route(self, glyph: str, f: Any, g: Any, a: Held | None, w: Held) -> Held:
        if glyph in "⍨⍛" and a is None:
            a = self.keep(self.lend_again(w))
        if glyph == "⍨":
            return self.invoke(f, w, a)
        if glyph == "⍛":
            return self.invoke(g, self.result(f, None, a or w), w)
        if glyph == "⍤":
            return self.invoke(f, None, self.result(g, a, w))
        right = self.result(g, None, w)
        return self.invoke(f, self.result(g, None, a) if a and glyph == "⍥" else a, right)

    def at_(self, new: Any, where: Held, w: Held) -> Held:
        """`new@where⊢w`, where `new` is a value or a function."""
        array = self.give(w)
        if not isinstance(new, Held):
            site = self.program.site("cells", fallbacks.Cells(), selection.major_cells)
            old = self.surely(
                selection.index_vector, site.address, array, self.lend_again(where).word
            )
            new = self.result(new, None, Held(old, True))
        site = self.program.site("@", fallbacks.At())
        given = where.word, amending.MAJOR, new.word
        found = Held(self.surely(amending.amend, site.address, array, *given), True)
        self.dispose(new, where)
        return found

    def _power(self, f: Any, g: Any, a: Held | None, w: Held) -> Held:
        value, turns = self.variable(), self.variable()
        top, done = self.label(), self.label()
        self.store(self.give(w), value)
        a = a and self.keep(a)
        self.store(0, self.run_field("shy"))
        if is_array(g):
            count = self.operand(g)
            self.store(self.surely(operators.times, count.word), turns)
            self.dispose(count)
        self.protect()
        self.place(top)
        old = Held(self.load(value), True)
        if is_array(g):
            self.leave_if(self.equal(left := self.load(turns), 0), done)
            self.store(self.emit(f"sub i64 {left}, 1"), turns)
        self.burn(1)
        new = self.result(f, a and self.share(a), old if is_array(g) else self.share(old))
        self.store(self.give(new), value)
        if not is_array(g):
            shy = self.load(self.run_field("shy"))
            holds = self.surely(calling.truth, self.give(self.result(g, self.share(new), old)))
            self.store(shy, self.run_field("shy"))
            self.leave_if(self.equal(holds, 1), done)
        self.jump(top)
        self.place(done)
        found = Held(self.load(value), True)
        found.may_be_shy = new.may_be_shy
        self.dispose(a)
        return found

    def burn(self, fuel: int) -> None:
        """Count some work, and poll when enough has been done."""
        place = self.run_field("fuel")
        self.store(left := self.emit(f"sub i64 {self.load(place)}, {fuel}"), place)
        with self.only_if(self.emit(f"icmp slt i64 {left}, 0"), seldom=True):
            self.leave_if(self.is_signal(self.use(host.poll)), "failed")

    # Sites

    def site_of(self, function: Any, valence: int, direct: bool = False) -> Site:
        """`direct` says that the function is being called here, so cannot be compiled apart."""
        program, key = self.program, (function, valence)
        if key in program.sites and not (direct and program.sites[key] in program.entered):
            return program.sites[key]
        if isinstance(function, Builtin):
            return self._primitive_site(function, valence)
        if _is_loop(function):
            return self._loop_site(function, valence)
        if not direct:
            instance = program.instance(function, valence)
            program.entered[site := program.site(key, None)] = instance
            site.set(owns=1)
            return site
        if (python := in_python(function)) is None:
            raise Unsupported(f"it has a defined function or a variable under {function.glyph}")
        return program.site((*key, "whole"), python)

    def _primitive_site(self, function: Builtin, valence: int, key: Any = None) -> Site:
        python, form = function.entity, form_of(function, valence)
        routine = pervasion.pervade if form else ROUTINES.get((python.name, valence))
        if self.program.settings.ml != 1 and python.name in _MIGRATING:
            routine = None
        if python.name == "⍕" and self.program.settings.pp < 10:
            routine = None
        if python.name == "⍎" and valence == 2:
            raise Unsupported("it uses ⍎ with a left argument")
        python = fallbacks.Execute() if python.name == "⍎" else python
        python = fallbacks.Signal(python) if function.entity.name == "⎕SIGNAL" else python
        site = self.program.site(key or (function, valence), python, routine, form)
        site.set(glyph=ord(function.entity.name[:1] or " "), scalar=form is not None)
        if (declared := getattr(python, "forms", {}).get(valence)) and declared.flat:
            site.set(direct=id(declared.kernel))
        return site

    def swapped_site(self, function: Builtin) -> Site:
        site = self._primitive_site(function, 2, (function, "swapped"))
        site.set(right=1)
        return site

    def _loop_site(self, made: Made, valence: int) -> Site:
        routine, form, right = LOOPS.get((made.glyph, valence)), None, None
        if made.glyph == "." and not is_array(made.right):
            left = self.site_of(Made("/", made.left), 1)
            scalar = form_of(made.right, 2)
            right = self.site_of(made.right if scalar else Made("¨", made.right), 2)
        else:
            left = self.site_of(made.left, valence if made.glyph in "¨⍤" else 2)
        if made.glyph in "⍤⌸⌺":
            right = self.program.site("mix", fallbacks.Mix(), structure.mix)
        if made.glyph in "/⌿" and valence == 1 and (form := form_of(made.left, 2)):
            routine = pervasion.reduce_flat
        elif made.glyph == "¨" and (form := form_of(made.left, valence)):
            routine = pervasion.pervade
        elif isinstance(made.left, Builtin) and made.glyph in "/⌿\\⍀.":
            routine = None if _has_own_order(made) else routine
        site = self.program.site((made, valence), in_python(made), routine, form)
        site.set(glyph=ord(made.glyph[0]), left=left.address, right=right.address if right else 0)
        if made.glyph == "⌺":
            site.set(ranks=_window_sizes(made.right))
        if made.glyph == "⍤":
            alone, first, second = _ranks(made.right)
            site.set(ranks=alone if valence == 1 else first << 8 | second)
        if form and (identity := k.word_of(form.identity)) is not None:
            site.set(identity=identity)
        return site


def _has_own_order(made: Made) -> bool:
    """A scalar primitive without rules may have its own way of being reduced."""
    form = getattr(made.left.entity, "forms", {}).get(2)
    return bool(form and form.flat and not form.rules)


def _is_inverse(count: Any) -> bool:
    return isinstance(count, Constant) and type(count.value) is int and count.value < 0


def _passes_shyness(function: Any) -> bool:
    if not isinstance(function, Made):
        return not isinstance(function, Builtin)
    return function.glyph not in "/⌿\\⍀.⍤⌸⌺" and _passes_shyness(function.left)
