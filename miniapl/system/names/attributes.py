"""What is known about a named array or function: ⎕AT ⎕ATX ⎕SIZE ⎕REFS."""

from __future__ import annotations

from miniapl.compiler.defined import Tradfn, Tradop
from miniapl.errors import nonce_error
from miniapl.runtime.arguments import integer_list, is_text, string
from miniapl.runtime.dots import unqualified
from miniapl.runtime.namespaces import Namespace, Scope
from miniapl.runtime.paths import look_up
from miniapl.runtime.registry import dyad, monad
from miniapl.syntax.lexer import tokens
from miniapl.system.names.data_types import representation
from miniapl.system.names.definitions import shown_lines, typed_lines
from miniapl.system.names.inquiry import class_of, name_list, per_name
from miniapl.system.options import one_of
from miniapl.system.strings import text_matrix, texts
from miniapl.values.arrays import Array, Value, first, from_items, items, shape_of, text, vector
from miniapl.values.functions import Entity, Function, Operator, Role, role_of

_WORD = 8  # bytes
_OPERANDS = {Role.MONADIC_OPERATOR: 1, Role.DYADIC_OPERATOR: 2}


def _syntax(entity: Entity | None) -> tuple[int, int, int]:
    """The result (¯1 if shy), the arguments (¯2 if the left is optional) and the operands."""
    operands = _OPERANDS.get(role_of(entity), 0)
    if isinstance(entity, Tradfn | Tradop):
        header = entity.definition.header
        arguments = -2 if header.ambivalent else bool(header.left) + bool(header.right)
        return -1 if header.shy else int(bool(header.result)), arguments, operands
    return (1, -2, operands) if isinstance(entity, Function | Operator) else (0, 0, 0)


def _attribute(number: int, path: str, scope: Scope) -> Value:
    entity, name = unqualified(look_up(path, scope)), path.rpartition(".")[2]
    kind = class_of(path, scope)
    typed = entity.script if isinstance(entity, Namespace) else typed_lines(entity, name)
    match number:
        case 0:
            return text(name if kind > 0 else "")
        case 10 | 11 | 12:
            return _syntax(entity)[number - 10]
        case 40 | 41 | 42:
            return (int(kind), round(kind % 1 * 10), kind)[number - 40]
        case 60 | 62:
            return texts(typed or [])
        case 61:
            return texts(shown_lines(entity, name) or typed or [])
    raise nonce_error(f"attribute {number} is not kept; there are 0, 10 to 12, 40 to 42, 60 to 62")


@dyad("⎕ATX", "Extended Attributes", example="f←{⍵} ⋄ 11 42 ⎕ATX'f'", scoped=True, pure=False)
def attributes(which: Value, names: Value, scope: Scope) -> Value:
    """The attributes numbered X of each name: 10 to 12 syntax, 40 to 42 class, 60 to 62 source."""
    numbers, what = integer_list(which, "the left argument of ⎕ATX"), "the argument of ⎕ATX"

    def answers(number: int) -> Value:
        found = per_name(names, what, lambda path: _attribute(number, path, scope))
        return first(found) if is_text(names) else found

    found = [answers(number) for number in numbers]
    return from_items(found, shape_of(which)) if shape_of(which) else found[0]


@monad("⎕AT", "Attributes", example="f←{⍵} ⋄ ⊃⎕AT'f'", scoped=True, pure=False)
def summary(names: Value, scope: Scope) -> Value:
    """Each function's syntax; and its time, lock and author, which are zeros or empty here."""
    cells: list[Value] = []
    for path in name_list(names, "the argument of ⎕AT"):
        syntax = vector([*_syntax(unqualified(look_up(path, scope)))])
        cells += [syntax, vector([0] * 7), 0, text("")]
    shape = shape_of(names)[:-1] if is_text(names) else shape_of(names)
    return from_items(cells, (*shape, 4))


@dyad("⎕AT", "Attributes", example="f←{⍵} ⋄ 1 ⎕AT'f'", scoped=True, pure=False)
def summary_as_in_apl2(which: Value, names: Value, scope: Scope) -> Value:
    """Each name's valences (X is 1), time (2) or locks (3), which are zeros here, or size (4)."""
    choice = one_of(1, 2, 3, 4)(which, "the left argument of ⎕AT")
    width, cells = (3, 7, 4, 2)[choice - 1], list[Value]()
    for path in name_list(names, "the argument of ⎕AT"):
        entity = unqualified(look_up(path, scope))
        gives, takes, operands = map(abs, _syntax(entity))
        if choice == 1:
            cells += [gives or int(entity is not None and role_of(entity) is Role.ARRAY)]
            cells += [takes, operands]
        else:
            cells += [first(size(text(path), scope)) if choice == 4 else 0] * width
    shape = shape_of(names)[:-1] if is_text(names) else shape_of(names)
    return from_items(cells, (*shape, width))


def _bytes(value: Value, known: dict[int, int]) -> int:
    """A header, the shape, and the items in their smallest type, in whole words."""
    if not isinstance(value, Array):
        return _WORD * (4 + isinstance(value, complex))
    if id(value) not in known:
        if value.kind == "O":
            data = sum([_WORD + _bytes(each, known) for each in items(value)])
        else:
            data = -(-value.size * (representation(value) // 10) // 64) * _WORD
        known[id(value)] = _WORD * (3 + len(value.shape)) + data
    return known[id(value)]


@monad("⎕SIZE", "Size of Object", example="x←⍳100 ⋄ ⎕SIZE'x'", scoped=True, pure=False)
def size(names: Value, scope: Scope) -> Value:
    """The bytes that each name's array would take in Dyalog; for a function, those of its text."""

    def measure(path: str) -> Value:
        entity = look_up(path, scope)
        if isinstance(entity, Function | Operator):
            entity = text(entity.source or entity.name)
        return 0 if entity is None else _bytes(entity, {})

    return per_name(names, "the argument of ⎕SIZE", measure)


@monad("⎕REFS", "Cross References", example="f←{a+b×⍵} ⋄ ⎕REFS'f'", scoped=True, pure=False)
def references(name: Value, scope: Scope) -> Value:
    """The names that a defined function mentions, as a matrix."""
    path = string(name, "the name of a function").strip()
    lines = typed_lines(unqualified(look_up(path, scope)), path.rpartition(".")[2]) or []
    found = {str(token) for token in tokens("\n".join(lines)) if token.type == "NAME"}
    return text_matrix(sorted(found))
