"""Making namespaces, and reading and setting their variables by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from miniapl.compiler.defined import Dfn, Dop, Tradfn, Tradop, close, traditional
from miniapl.errors import domain_error, length_error, rank_error, value_error
from miniapl.operators.trains import mapped
from miniapl.primitives.assign.triggers import Watched
from miniapl.runtime.arguments import is_text, string
from miniapl.runtime.context import Inside, current_space
from miniapl.runtime.namespaces import Namespace, Scope, store
from miniapl.runtime.paths import locate, look_up, namespace_named
from miniapl.runtime.registry import VARIABLES, dyad, monad, niladic
from miniapl.runtime.statements import spread
from miniapl.syntax.lexer import is_name
from miniapl.system.names.inquiry import name_list, names_of_class
from miniapl.system.options import Given, Options, level
from miniapl.system.strings import text_matrix
from miniapl.values.arrays import (
    NULL,
    Array,
    Value,
    first,
    from_items,
    items,
    shape_of,
    text,
    vector,
)
from miniapl.values.functions import (
    Curried,
    Derived,
    Entity,
    Function,
    Role,
    Train,
    WithAxis,
    role_of,
)

_NS_OPTIONS = Options("⎕NS", None, Trigger=level(0, 1))
_VSET_OPTIONS = Options("⎕VSET", None, Trigger=level(1, 0))


@niladic("⎕THIS", "This Space", example="⎕THIS", pure=False)
def this() -> Value:
    """The current namespace."""
    return current_space().this


@monad("⎕DF", "Display Form", example="n←() ⋄ n.⎕DF'mine' ⋄ n", shy=True, pure=False)
def set_display_form(form: Value) -> Value:
    """Set the text that the current namespace is shown as. ⎕NULL puts its name back."""
    if form is not NULL and not is_text(form):
        raise domain_error("the argument of ⎕DF must be simple text or ⎕NULL")
    space = current_space().this
    before, space.display_form = space.display_form, None if form is NULL else form
    if space.model is not None:
        space.model.display_form = space.display_form
    return NULL if before is None else before


def _for_spaces(spaces: Value, action: Callable[[Value], Value]) -> Value:
    """Act on one namespace or name, or on each of an array of them."""
    if is_text(spaces) or not isinstance(spaces, Array):
        return action(spaces)
    return from_items([action(each) for each in items(spaces)], spaces.shape)


# ⎕NS


def copied(entity: Any, source: Namespace, target: Namespace, seen: dict[int, Namespace]) -> Any:
    """The entity as it is in the target: dfns see its names, and child namespaces are cloned."""

    def inner(part: Any) -> Any:
        return copied(part, source, target, seen)

    if isinstance(entity, Namespace) and entity.parent is source and entity.model is None:
        if id(entity) not in seen:
            seen[id(entity)] = clone = target.child(entity.label)
            clone.settings.take(entity.settings)
            clone.display_form, clone.script = entity.display_form, entity.script
            clone.names.update(_copies(entity, clone, seen))
        return seen[id(entity)]
    if isinstance(entity, Function):
        entity = entity.as_written()
    if isinstance(entity, Dfn | Dop):
        return close(entity.braces, target.names)
    if isinstance(entity, Tradfn | Tradop):  # or defining one again would change both
        return traditional(entity.definition)
    is_compound = isinstance(entity, Derived | Train | Curried | WithAxis)
    return mapped(entity, inner) if is_compound else entity


def _copies(source: Namespace, target: Namespace, seen: dict[int, Namespace]) -> dict[str, Any]:
    return {
        name: copied(entity, source, target, seen) for name, entity in source.contents().items()
    }


def _contents(target: Namespace, contents: Value, scope: Scope) -> dict[str, Any]:
    """What the right argument of ⎕NS puts in the target."""
    found: dict[str, Any] = {}
    if isinstance(first(contents), Namespace):
        for source in items(contents):
            found |= _copies(namespace_named(source, scope), target, {id(target): target})
        return found
    for path in filter(None, name_list(contents, "the right argument of ⎕NS")):
        holder, name = locate(path, scope)
        entity = look_up(path, scope)
        if holder is None or entity is None:
            raise value_error(f"{path} has no value")
        found[name] = copied(entity, holder.space, target, {id(target): target})
    return found


@monad("⎕NS", "Namespace", example="n←⎕NS⍬ ⋄ n.x←1 ⋄ n.x", options=True, scoped=True, pure=False)
def new_namespace(contents: Value, scope: Scope, options: Given = ()) -> Value:
    """A new namespace, with copies of these names or of all that these namespaces hold."""
    _NS_OPTIONS.read(options)
    space = current_space().child()
    space.names.update(_contents(space, contents, scope))
    if isinstance(source := first(contents), Namespace):
        space.settings.take(source.settings)
    return space


def _made(path: str, scope: Scope) -> Namespace:
    """The namespace of this name, made if there is none."""
    space: Namespace = scope.space
    for number, name in enumerate(filter(None, path.split("."))):
        names = space.names if number else scope
        found = look_up(name, names)
        if not isinstance(found, Namespace):
            if not is_name(name) or role_of(found) is not Role.ARRAY:
                raise domain_error(f"{name} cannot be the name of a namespace")
            names.holder(name).bind(name, found := space.child(name))
        space = found
    return space


@dyad("⎕NS", "Namespace", example="'n'⎕NS⍬ ⋄ n", options=True, scoped=True, shy=True, pure=False)
def fill_namespaces(spaces: Value, contents: Value, scope: Scope, options: Given = ()) -> Value:
    """Copy into the namespaces X, making any that are named and missing. A name gives its path."""
    triggers = _NS_OPTIONS.read(options)["Trigger"]
    copies: list[tuple[Namespace, dict[str, Any]]] = []

    def fill(space: Value) -> Value:
        named = is_text(space)
        if named:
            target = _made(string(space, "a name").strip(), scope)
        else:
            target = namespace_named(space, scope)
        copies.append((target, _contents(target, contents, scope)))
        return text(target.path()) if named else space

    paths = _for_spaces(spaces, fill)
    for target, names in copies:  # only now, or each copy of a parent would hold all before it
        for name, entity in names.items():
            held = target.names.peek(name)
            if held is None or _is_code(held) == _is_code(entity):  # another class stays as it is
                _set(target.names, name, entity, triggers)
    return paths


def _set(scope: Scope, name: str, entity: Entity, triggers: object) -> None:
    if not triggers and isinstance(cell := scope.cell(name), Watched):
        store(cell, entity)
    else:
        scope.bind(name, entity)


def _is_code(entity: Entity) -> bool:
    return role_of(entity) is not Role.ARRAY


# ⎕VGET and ⎕VSET

_Pair = tuple[str, Value | None]


def _is_matrix(value: Value) -> bool:
    return is_text(value) and len(shape_of(value)) == 2


def _pairs(given: Value) -> tuple[list[_Pair], tuple[int, ...]]:
    """The names, each with its value if it has one, and the shape of the result for them."""
    if is_text(given):
        names = name_list(given, "the right argument")
        return [(name, None) for name in names], shape_of(given)[:-1]
    if len(shape_of(given)) > 1:
        raise rank_error("names and values must be given as a vector")
    if _is_matrix(first(given)):
        names, (_, *values) = name_list(first(given), "the names"), items(given)
        if len(values) > 1:
            raise length_error("a matrix of names is followed by one vector of values")
        found: list[Any] = spread(values[0], len(names)) if values else [None] * len(names)
        return list(zip(names, found)), (len(names),)
    return [_pair(each) for each in items(given)], shape_of(given)


def _pair(given: Value) -> _Pair:
    if is_text(given):
        return string(given, "a name").strip(), None
    if shape_of(given) not in ((1,), (2,)):
        raise domain_error("each item must be a name, or a name and a value")
    name, value, *_ = *items(given), None
    return string(name, "a name").strip(), value


def _get(path: str, fallback: Value | None, scope: Scope) -> Value:
    if path.upper() in VARIABLES:
        with Inside(scope.space):
            return VARIABLES[path.upper()].get()
    found: Any = _variable(path, scope)
    if found is None and fallback is None:
        raise value_error(f"{path} has no value")
    return cast(Value, fallback if found is None else found)


def _variable(path: str, scope: Scope) -> Entity | None:
    if not is_name(path.rpartition(".")[2]):
        raise domain_error(f"'{path}' is not a name")
    found = look_up(path, scope)
    if role_of(found) is not Role.ARRAY:
        raise domain_error(f"{path} is a {role_of(found).value}, not a variable")
    return found


@monad("⎕VGET", "Value Get", example="⎕VGET⊂'absent' 0", scoped=True, pure=False)
def get_values(names: Value, scope: Scope) -> Value:
    """The values of names. A name paired with a value gives that if it has none."""
    if isinstance(first(names), int | float) and shape_of(names) != (0,):
        found, nested = names_of_class(names, scope)
        found = [name for name in found if scope.peek(name) is not None]  # a field may be empty
        values = [_get(name, None, scope) for name in found]
        if nested:
            return vector([vector([text(name), value]) for name, value in zip(found, values)])
        return vector([text_matrix(found), vector(values)])
    pairs, shape = _pairs(names)
    values = [_get(name, fallback, scope) for name, fallback in pairs]
    bare = not shape and (is_text(names) or pairs[0][1] is not None)  # only ⊂'name' encloses
    return values[0] if bare else from_items(values, shape)


@dyad("⎕VGET", "Value Get", example="(a:1 ⋄ b:2)⎕VGET'b'", scoped=True, pure=False)
def get_values_from(spaces: Value, names: Value, scope: Scope) -> Value:
    """The values of names in the namespaces X."""
    return _for_spaces(spaces, lambda space: get_values(names, namespace_named(space, scope).names))


@monad(
    "⎕VSET", "Value Set", example="⎕VSET⊂'x' 1 ⋄ x", options=True, scoped=True, shy=True, pure=False
)
def set_values(given: Value, scope: Scope, options: Given = ()) -> Value:
    """Set variables from pairs of a name and a value."""
    triggers, changes = _VSET_OPTIONS.read(options)["Trigger"], []
    for path, value in _pairs(given)[0]:
        holder, name = locate(path, scope)
        _variable(path, scope)
        if value is None:
            raise domain_error(f"{path} needs a value, as in ⊂'{path}' 1")
        if holder is None:
            raise value_error(f"there is no namespace {path.rpartition('.')[0]}")
        changes.append((holder, name, value))
    for holder, name, value in changes:
        _set(holder, name, value, triggers)
    return scope.space.this


@dyad(
    "⎕VSET",
    "Value Set",
    example="(()⎕VSET⊂'x' 1).x",
    options=True,
    scoped=True,
    shy=True,
    pure=False,
)
def set_values_in(spaces: Value, given: Value, scope: Scope, options: Given = ()) -> Value:
    """Set variables in the namespaces X."""
    _VSET_OPTIONS.read(options)
    return _for_spaces(
        spaces, lambda space: set_values(given, namespace_named(space, scope).names, options)
    )
