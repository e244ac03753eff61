"""The inline cases of functions on short vectors.

A scalar function's come from its `Rule`s, and so do those of its reduction and scan. Any other is
looked up by its phrase. Errors, fills of nested arrays and tolerance are left to the primitive.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from miniapl.backends import seen
from miniapl.backends.python.atoms import FACTS, KINDS, Atom, Fact, Items
from miniapl.backends.python.lists import ANY, Case, Lists
from miniapl.operators.operands import scalar_form
from miniapl.operators.product import Inner
from miniapl.runtime.registry import Form, Primitive, Rule
from miniapl.values.listed import SHORT

CASES: dict[str, list[Case]] = defaultdict(list)
_PLACE = Fact("i", 0, 2**20)  # in a short vector, or its length
_FILLS = {"b": "[False]", "i": "[0]", "f": "[0.0]", "c": "' '"}
_FROM_THE_LEFT = "+×⌈⌊∧∨"  # the functions whose reductions and scans may go that way
_BUILT_IN = {"+b": "sum", "⌈i": "max", "⌈f": "max", "⌊i": "min", "⌊f": "min"}
_BUILT_IN |= {"∧b": "all", "∨b": "any"}
_Write = Callable[..., Atom]


def case_for(
    code: Lists, function: Any, phrase: str, arguments: Sequence[Atom], kinds: int
) -> Case | None:
    takes = "".join([code.signature(each) or ANY for each in arguments])
    cases = [*CASES.get(phrase, ()), _by_rules(code, function, phrase, arguments, takes)]
    return next((each for each in cases if each and code.suits(each, arguments, kinds)), None)


def _case(phrase: str, takes: str, **more: Any) -> Callable[[_Write], _Write]:
    def register(write: _Write) -> _Write:
        CASES[phrase] += [Case(each, write, **more) for each in takes.split()]
        return write

    return register


# Scalar functions


def _by_rules(
    code: Lists, function: Any, phrase: str, arguments: Sequence[Atom], takes: str
) -> Case | None:
    if takes.islower() or ANY in takes.lower():
        return None
    like = [_stand_in(it) if it.isupper() else each for each, it in zip(arguments, takes)]
    if isinstance(function, Primitive):
        rule = _rule(code, function.forms.get(len(takes)), like)
        return rule and Case(takes, functools.partial(_mapped, rule))
    if isinstance(function, Inner) and takes.isupper() and len(takes) == 2:
        rule = _rule(code, scalar_form(function.right, 2), like)
        terms = rule and _type_given(rule, takes.lower())
        fold = _folding(code, scalar_form(function.left, 2), terms) if terms else None
        return rule and fold and Case(takes, functools.partial(_inner, fold, rule))
    if phrase[1:] not in ("/y", "⌿y", "\\y", "⍀y"):
        return None
    form, is_scan = scalar_form(function.left, 2), phrase[1] in "\\⍀"
    if not is_scan and takes == "I" and form is not None and form.glyph in "∧∨":
        return Case(takes, functools.partial(_of_bits, form.glyph), seen.BOOL, eager=True)
    write = _scanning(code, form, takes.lower()) if is_scan else _folding(code, form, takes.lower())
    return write and Case(takes, write, eager=not is_scan)


def _stand_in(type_: str) -> Atom:
    return Atom("item", KINDS[type_.lower()] & ~seen.BIG)


def _rule(code: Lists, form: Form | None, like: Sequence[Atom]) -> Rule | None:
    """Unlike a scalar, a vector is all floats if one item must be."""
    if form is None:
        return None
    has_float = any(code.type_of(each) == "f" for each in like)
    rules = tuple([each for each in form.rules if each.gives != "n" or has_float])
    return code.rule_for(form._replace(rules=rules), like)


def _type_given(rule: Rule, types: str) -> str:
    return "f" if rule.gives in "rn" and "f" in types else rule.gives


def _mapped(rule: Rule, code: Lists, *given: Atom | Items) -> Atom:
    found = code.local("[]")
    with code.each_item(*[each for each in given if isinstance(each, Items)]) as items:
        row = [items.pop(0) if isinstance(each, Items) else each for each in given]
        item = code.scalar(rule, row, seen.INT | seen.FLOAT)
        code.line(f"{found}.append({f'float({item.code})' if rule.gives == 'n' else item.code})")
        fact = code.path.facts[item.code]
    if rule.gives == "n":
        return code.vector(found, fact._replace(type="f"))
    if fact.type != "r":
        return code.vector(found, fact)
    code.guard(f"not {found}")
    return code.assign(f"few({found})")


def _inner(fold: _Write, rule: Rule, code: Lists, a: Items, w: Items) -> Atom:
    code.guard(f"not {a.code}")
    return fold(code, _mapped(rule, code, a, w).listed)


def _step(code: Lists, form: Form | None, type_: str) -> Rule | None:
    """The rule for a total so far and the next item, if that gives another such total."""
    if form is None or form.glyph not in _FROM_THE_LEFT or type_ not in "bif":
        return None
    type_ = "i" if type_ == "b" and form.glyph not in "∧∨" else type_
    rule = _rule(code, form, [_stand_in(type_)] * 2)
    return rule if rule and rule.gives != "n" and _type_given(rule, type_) == type_ else None


def _folding(code: Lists, form: Form | None, type_: str) -> _Write | None:
    if form is not None and (name := _BUILT_IN.get(form.glyph + type_)):
        return functools.partial(_built_in, name)
    if form is not None and form.glyph + type_ == "+i":
        return _sum
    rule = _step(code, form, type_)
    return rule and functools.partial(_running, rule, False)


def _scanning(code: Lists, form: Form | None, type_: str) -> _Write | None:
    if form is not None and form.glyph in "∧∨" and type_ == "b":
        return lambda code, w: code.vector(f"latched({w.code}, {form.glyph == '∨'})", w.fact)
    rule = _step(code, form, type_)
    return rule and functools.partial(_running, rule, True)


def _built_in(name: str, code: Lists, w: Items) -> Atom:
    return code.assign(f"{name}({w.code})", fact=_PLACE if name == "sum" else w.fact)


def _of_bits(glyph: str, code: Lists, w: Items) -> Atom:
    return _built_in(_BUILT_IN[glyph + "b"], code, Items(code.mask(w), FACTS["b"]))


def _sum(code: Lists, w: Items) -> Atom:
    code.exact_items(w)
    return code.assign(f"sum({w.code})", fact=Fact("i", -(2**51), 2**51))


def _running(rule: Rule, is_scan: bool, code: Lists, w: Items) -> Atom:
    assert w.fact is not None
    fact = FACTS[_type_given(rule, w.fact.type)]
    total = code.assign(f"{w.code}[0]", KINDS[fact.type] & ~seen.BIG, fact)
    found = code.local(f"[{total.code}]") if is_scan else ""
    with code.each_item(w._replace(code=f"{w.code}[1:]")) as items:
        new = code.scalar(rule, [total, *items], seen.INT | seen.FLOAT)
        code.line(f"{total.code} = {new.code}" + f"; {found}.append({total.code})" * is_scan)
    return code.vector(found, fact) if is_scan else total


# Selection


@_case("≢y", "V")
def _tally(code: Lists, w: Items) -> Atom:
    return code.assign(f"len({w.code})", fact=_PLACE)


@_case("⊃y", "R C")
def _first(code: Lists, w: Items) -> Atom:
    assert w.fact is not None
    code.guard_setting("settings.ml > 1")
    fill = "' '" if w.fact.type == "c" else "0"
    return code.assign(f"{w.code}[0] if {w.code} else {fill}")


@_case("x[y]", "WI")
def _index(code: Lists, vector: Items, indices: Items) -> Atom:
    found = code.local("[]")
    code.in_origin("")
    with code.each_item(indices) as (index,):
        code.line(f"{found}.append({vector.code}[{code.place_of(index).code}])")
    return code.chosen(vector, found)


@_case("x↓y", "iV")
def _drop(code: Lists, a: Atom, w: Items) -> Atom:
    return code.part(w, _by_sign(a, f"{w.code}[{a.code}:]", f"{w.code}[:{a.code}]"))


@_case("x↑y", "iV", sized=seen.SHORT_VECTOR)
def _take(code: Lists, a: Atom, w: Items) -> Atom:
    code.bounded(a, -SHORT, SHORT)
    lack, early, late = f"abs({a.code}) - len({w.code})", w.code, w.code
    if w.fact is None or w.source:
        code.guard(f"{lack} > 0")
    else:
        fill = f"{_FILLS[w.fact.type]} * n"
        early = f"({w.code} + {fill} if (n := {lack}) > 0 else {w.code})"
        late = f"({fill} + {w.code} if (n := {lack}) > 0 else {w.code})"
    return code.part(w, _by_sign(a, f"{early}[:{a.code}]", f"{late}[{a.code}:]"))


def _by_sign(count: Atom, positive: str, negative: str) -> str:
    if count.is_constant:
        return negative if count.value < 0 else positive
    return f"{negative} if {count.code} < 0 else {positive}"


@_case("⌽y", "V")
def _reverse(code: Lists, w: Items) -> Atom:
    return code.part(w, f"{w.code}[::-1]")


@_case("x⌽y", "iV")
def _rotate(code: Lists, a: Atom, w: Items) -> Atom:
    code.line(f"n = {a.code} % len({w.code})")
    return code.part(w, f"{w.code}[n:] + {w.code}[:n]")


@_case("x/y", "IV")
def _compress(code: Lists, a: Items, w: Items) -> Atom:
    code.guard(f"len({a.code}) != len({w.code})")
    return code.chosen(w, f"compress({w.code}, {code.mask(a)})")


@_case("x/y", "iV")
def _all_or_none(code: Lists, a: Atom, w: Items) -> Atom:
    code.bounded(a, 0, 1)
    return code.part(w, f"{w.code} * {a.code}")


@_case("⍸y", "I")
def _where(code: Lists, w: Items) -> Atom:
    return code.vector(f"[*compress(count({code.in_origin('0')}), {code.mask(w)})]", _PLACE)


# Structure


def _as_items(code: Lists, given: Atom | Items) -> Items:
    if isinstance(given, Items):
        return given
    fact = code.typed(given)
    return Items(given.code if fact.type == "c" else f"[{given.code}]", fact)


@_case("x,y", "II Ii iI FF Fr rF CC Cc cC")
def _catenate(code: Lists, a: Atom | Items, w: Atom | Items) -> Atom:
    left, right = _as_items(code, a), _as_items(code, w)
    assert left.fact is not None and right.fact is not None
    if left.source or right.source:  # Booleans, unless some item is not
        code.guard(f"not ({left.code} or {right.code})")
        return code.assign(f"few({left.code} + {right.code})")
    type_ = max(left.fact.type, right.fact.type, key="cbirf".index)
    sides = [
        f"[float({each.code})]" if isinstance(each, Atom) and type_ == "f" else items.code
        for each, items in ((a, left), (w, right))
    ]
    low, high = min(left.fact.low, right.fact.low), max(left.fact.high, right.fact.high)
    return code.vector(" + ".join(sides), Fact(type_, low, high))


# More numbers than a few are likely to be for NumPy.
@_case("x⍴y", "ii if iR", sized=seen.SHORT_VECTOR & ~seen.SOME)
@_case("x⍴y", "ic iC", sized=seen.SHORT_VECTOR)
@_case("x/y", "ii if ic", sized=seen.SHORT_VECTOR & ~seen.SOME)
def _repeat(code: Lists, a: Atom, w: Atom | Items) -> Atom:
    code.bounded(a, 0, SHORT)
    items = _as_items(code, w)
    if isinstance(w, Items):
        return code.part(w, f"({w.code} * ({a.code} // len({w.code}) + 1))[:{a.code}]")
    if code.type_of(w) == "i" and w.kinds & seen.BOOL:
        code.guard(f"type({w.code}) is bool")
    return code.part(items, f"{items.code} * {a.code}")


# Searching and sorting


@_case("∪y", "I C", eager=True)
def _unique(code: Lists, w: Items) -> Atom:
    code.exact_items(w)
    return code.chosen(w, f"dict.fromkeys({w.code})")


def _container(code: Lists, w: Atom | Items) -> str:
    """What `in` is quickest with, for several look-ups."""
    items = _as_items(code, w)
    if isinstance(w, Atom) or (w.fact is not None and w.fact.type == "c"):
        return items.code if items.code.isidentifier() else code.local(items.code)
    return code.local(f"set({w.code})")


@_case("x~y", "II Ii CC Cc", eager=True)
def _without(code: Lists, a: Items, w: Atom | Items) -> Atom:
    if isinstance(w, Atom) and code.type_of(w) == "c":
        return code.part(a, f"{a.code}.replace({w.code}, '')")
    code.exact_items(w, a) if isinstance(w, Atom) else code.exact_items(a, w)
    found, unwanted = code.local("[]"), _container(code, w)
    with code.each_item(a) as (item,):
        code.line(f"if {item.code} not in {unwanted}: {found}.append({item.code})")
    return code.chosen(a, found)


@_case("x∊y", "iI cC II CC", eager=True)
def _member(code: Lists, a: Atom | Items, w: Items) -> Atom:
    code.exact_items(a, w)
    if isinstance(a, Atom):
        return code.assign(f"{a.code} in {w.code}", fact=FACTS["b"])
    found, among = code.local("[]"), _container(code, w)
    with code.each_item(a) as (item,):
        code.line(f"{found}.append({item.code} in {among})")
    return code.vector(found, FACTS["b"])


@_case("x⍳y", "Ii Cc CC", eager=True)
@_case("x⍳y", "II", sized=seen.SHORT_VECTOR & ~seen.SOME, eager=True)
def _index_of(code: Lists, a: Items, w: Atom | Items) -> Atom:
    code.exact_items(w, a)
    place = code.in_origin(f"({a.code}.index({{0}}) if {{0}} in {a.code} else len({a.code}))")
    if isinstance(w, Atom):
        return code.assign(place.format(w.code), fact=_PLACE)
    found = code.local("[]")
    with code.each_item(w) as (item,):
        code.line(f"{found}.append({place.format(item.code)})")
    return code.vector(found, _PLACE)


def _grade(is_down: bool, code: Lists, w: Items) -> Atom:
    keys = f"[0, *{w.code}]" if code.origin else w.code
    places = f"range({code.origin}, {code.in_origin(f'len({w.code})')})"
    return code.vector(f"sorted({places}, key={keys}.__getitem__, reverse={is_down})", _PLACE)


_case("⍋y", "R C")(functools.partial(_grade, False))
_case("⍒y", "R C")(functools.partial(_grade, True))
