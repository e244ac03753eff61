"""Functions to text and back: ⎕FX ⎕FIX ⎕CR ⎕NR ⎕VR ⎕OR ⎕SRC."""

from __future__ import annotations

from collections.abc import Callable

from miniapl.backends.scripts import fix_namespace
from miniapl.compiler.defined import Dfn, Dop, Tradfn, Tradop, close, define, install, unnumbered
from miniapl.errors import APLError, domain_error, nonce_error, value_error
from miniapl.runtime.arguments import integer, is_text, string
from miniapl.runtime.context import current_space, session, settings
from miniapl.runtime.namespaces import Scope
from miniapl.runtime.paths import look_up, namespace_named
from miniapl.runtime.registry import dyad, monad
from miniapl.syntax import structure
from miniapl.syntax.canonical import canonical_lines
from miniapl.syntax.headers import starts_dfn
from miniapl.syntax.script import Kind, units
from miniapl.syntax.source import Source, tidy
from miniapl.system.names.inquiry import as_written
from miniapl.system.names.sources import all_or_nothing, load_source, read_source, with_required
from miniapl.system.options import Given, Options, choice, level
from miniapl.system.strings import text_matrix, texts
from miniapl.values.arrays import Array, Ref, Value, empty, items, text, to_str, vector
from miniapl.values.functions import (
    Curried,
    Derived,
    Entity,
    Function,
    Operator,
    Role,
    Train,
    WithAxis,
    role_of,
)

# The first two concern Dyalog's status window, so they change nothing here.
_FIX_OPTIONS = Options(
    "⎕FIX",
    None,
    Quiet=level(0, 1),
    FixWithErrors=level(1, 0, 2),
    AllowLateBinding=level(1, 0),
    InjectReferences=choice("InClasses", "None", "All"),
)


class Represented(Ref):
    """What ⎕OR makes of a function or operator: a scalar that ⎕FX turns back."""

    own_depth = 1

    def __init__(self, name: str, lines: list[str]) -> None:
        super().__init__(f"∇{name}")
        self.lines = lines


@monad("⎕OR", "Object Representation", example="f←{⍵} ⋄ ⎕FX ⎕OR'f'", scoped=True, pure=False)
def object_representation(name: Value, scope: Scope) -> Value:
    """The value of a variable; for a defined function, a scalar that ⎕FX turns back into it."""
    path = string(name, "the argument of ⎕OR").strip()
    entity, last = as_written(look_up(path, scope)), path.rpartition(".")[2]
    if entity is None:
        raise value_error(f"{path} has no value")
    if not isinstance(entity, Function | Operator):
        return entity
    if (lines := typed_lines(entity, last)) is None:
        raise nonce_error("⎕OR of a derived function or train is not built; use ⍎ on its name")
    return Represented(last, lines)


def _lines(value: Value, what: str) -> list[str]:
    if isinstance(value, Represented):
        return value.lines
    if isinstance(value, Array) and value.kind == "u" and len(value.shape) == 2:
        return [to_str(Array(row)).rstrip() for row in value.data]
    if is_text(value):
        return tidy(string(value, what)).split("\n")
    return [string(each, f"each line of {what}") for each in items(value)]


def fixed(lines: list[str], scope: Scope, file: str = "", line: int = 1) -> Function | Operator:
    """The tradfn, tradop, or named dfn or dop with these lines. It may stand between ∇s."""
    while len(lines) > 1 and lines[-1].strip() in ("∇", ""):
        lines = lines[:-1]
    lines = [lines[0].lstrip().removeprefix("∇"), *lines[1:]]
    if starts_dfn(lines[0]):
        source = Source("\n".join(lines), file, line)
        match structure.parse(source):
            case [[_, _, structure.Braces() as braces]]:
                return close(braces, scope)
        raise source.blame(domain_error("a definition holds one dfn, and nothing after it"), 0)
    return define(lines, file, line)


@monad(
    "⎕FX",
    "Fix Definition",
    example="⎕FX'r←double x' 'r←2×x' ⋄ double 4",
    scoped=True,
    shy=is_text,
    pure=False,
)
def fix_function(definition: Value, scope: Scope) -> Value:
    """Define a function from its lines. Gives its name, or the index of the line at fault."""
    lines = unnumbered(_lines(definition, "the argument of ⎕FX"))
    names = scope.space.names
    try:
        function = fixed(lines or [""], names)
    except APLError as error:
        return settings().io + (error.stack[0].line - 1 if error.stack else 0)
    if function.name in names and role_of(names[function.name]) is Role.ARRAY:
        return settings().io
    install(function, names)
    return text(function.name)


@monad(
    "⎕FIX",
    "Fix Script",
    example="(⎕FIX':Namespace' 'x←1' ':EndNamespace').x",
    options=True,
    shy=True,
    pure=False,
)
def fix_script(script: Value, options: Given = ()) -> Value:
    """Make a namespace or class from the lines of a script, or from 'file://path'."""
    return fix_as(1, script, options)


@dyad("⎕FIX", "Fix Script", example="2 ⎕FIX⊂'f←{⍵+1}' ⋄ f 1", options=True, shy=True, pure=False)
def fix_as(how: Value, script: Value, options: Given = ()) -> Value:
    """With 0, leave the namespace unnamed; with 2, define several things and give their names."""
    chosen, state = _FIX_OPTIONS.read(options), session()
    before, state.fixing = state.fixing, (chosen["InjectReferences"], chosen["AllowLateBinding"])
    try:
        return _fix(integer(how, "the left argument of ⎕FIX"), _script(script))
    finally:
        state.fixing = before


def _fix(mode: int, source: Source) -> Value:
    if mode not in (0, 1, 2):
        raise domain_error("the left argument of ⎕FIX must be 0, 1 or 2")
    if mode == 2:
        return texts(load_source(source))
    with all_or_nothing():
        source = with_required(source)
        found = [unit for unit in units(source.text) if not unit.text.lstrip().startswith("⍝")]
        if [unit.kind for unit in found] != [Kind.NAMESPACE]:
            raise domain_error("⎕FIX needs one :Namespace or :Class; 2 ⎕FIX also takes functions")
        return fix_namespace(Source(found[0].text, source.file, 1 + found[0].offset), mode == 1)


def _script(value: Value) -> Source:
    if not (is_text(value) and len(lines := _lines(value, "a script")) == 1):
        return Source("\n".join(_lines(value, "the argument of ⎕FIX")))
    return read_source(lines[0].removeprefix("file://"))


def typed_lines(entity: Entity | None, name: str) -> list[str] | None:
    """The lines of a defined function or operator. A dfn is assigned to the name, if any."""
    if isinstance(entity, Tradfn | Tradop):
        return entity.definition.lines
    if isinstance(entity, Dfn | Dop):
        return (f"{name}←{entity.source}" if name else str(entity.source)).split("\n")
    return None


def shown_lines(entity: Entity | None, name: str) -> list[str] | None:
    """The lines as Dyalog formats them."""
    if (lines := typed_lines(entity, name)) is None:
        return None
    head, *body = canonical_lines(lines)
    return [head if name or not isinstance(entity, Dfn | Dop) else head.lstrip(), *body]


def _represent(entity: Entity | None, name: str, form: Callable[[list[str]], Value]) -> Value:
    """A definition in the given form; a derived function as the vector of its parts."""
    entity = as_written(entity)
    if (lines := shown_lines(entity, name)) is not None:
        return form(lines)
    parts: list[Entity | None]
    match entity:
        case Derived(operator=operator) if operator.name == "∘.":
            parts = ["∘", ".", entity.left]
        case Derived():
            parts = [entity.left, entity.operator, entity.right]
        case Train():
            parts = [entity.left, entity.middle, entity.right]
        case Curried():
            parts = [entity.operator, entity.right]
        case WithAxis():
            parts = [entity.function, "[", entity.axis, "]"]
        case Function() | Operator():
            return entity.name if len(entity.name) == 1 else text(entity.name)
        case _:
            assert entity is not None
            return entity
    return vector([_represent(part, "", form) for part in parts if part is not None])


def _representation(name: Value, scope: Scope, form: Callable[[list[str]], Value]) -> Value:
    path = string(name, "the name of a function").strip()
    entity = look_up(path, scope)
    if role_of(entity) is Role.ARRAY:
        return form([])
    found = _represent(entity, path.rpartition(".")[2], form)
    if typed_lines(as_written(entity), "") is None and not isinstance(found, Array):
        return vector([found])
    system = isinstance(entity, Function | Operator) and entity.name.startswith("⎕")
    return vector([found]) if system else found


@monad("⎕CR", "Canonical Representation", example="f←{⍵+1} ⋄ ⎕CR'f'", scoped=True, pure=False)
def canonical(name: Value, scope: Scope) -> Value:
    """The lines of a function, as a matrix."""
    return _representation(name, scope, text_matrix)


@monad("⎕NR", "Nested Representation", example="f←{⍵+1} ⋄ ⎕NR'f'", scoped=True, pure=False)
def nested(name: Value, scope: Scope) -> Value:
    """The lines of a function, as a vector of vectors."""
    return _representation(name, scope, texts)


def _numbered(lines: list[str]) -> Value:
    if not lines:
        return empty((0,), " ")
    body = [f"{f'[{number}]':<6}{line}" for number, line in enumerate(lines[1:], 1)]
    return text("\r".join(["     ∇" + lines[0], *body, "     ∇"]))


@monad("⎕VR", "Vector Representation", example="f←{⍵+1} ⋄ ⎕VR'f'", scoped=True, pure=False)
def listing(name: Value, scope: Scope) -> Value:
    """The lines of a function, numbered, as one vector."""
    return _representation(name, scope, _numbered)


@monad("⎕SRC", "Source", example="⎕SRC ⎕FIX':Namespace' ':EndNamespace'", pure=False)
def script_of(space: Value) -> Value:
    """The script that a namespace was made from."""
    script = namespace_named(space, current_space().names).script
    if script is None:
        raise domain_error("this namespace was not made from a script")
    return texts(script)
