"""Running source text: scripts, single expressions, and ⍎ as a function."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from miniapl.backends.evaluator.expressions import executing
from miniapl.backends.evaluator.steps import run
from miniapl.backends.profiles import profile_of
from miniapl.compiler.bodies import script_body
from miniapl.compiler.defined import define, install, unnumbered
from miniapl.display.output import show
from miniapl.errors import syntax_error
from miniapl.runtime.arguments import string
from miniapl.runtime.context import Inside, current_space, session
from miniapl.runtime.dots import qualified
from miniapl.runtime.frames import Abort, Frame, Jump, Restart, running
from miniapl.runtime.namespaces import SPECIALS, Namespace, Scope, Visiting
from miniapl.runtime.paths import namespace_named
from miniapl.runtime.registry import FUNCTIONS, dyad, monad
from miniapl.runtime.statements import GaveFunction
from miniapl.syntax.headers import starts_dfn
from miniapl.syntax.literals import only_numbers
from miniapl.syntax.script import Kind, Unit, units
from miniapl.syntax.source import Source
from miniapl.values.arrays import NO_RESULT, Value, result
from miniapl.values.functions import NOT_ARRAYS, Entity

if TYPE_CHECKING:
    from miniapl.classes.fixing import Fixing

_CACHED_LENGTH = 20_000  # longer text is mostly data, which a cache would only keep alive
_LATENT = "⎕LX"


@functools.lru_cache(256)
def _short_script(text: str) -> list[Unit]:
    return list(units(text))


def run_script(
    text: str, file: str = "", line: int = 1, command: Callable[[str], None] | None = None
) -> None:
    """Run a script in the current namespace, printing as the REPL does."""
    show(run_for_value(text, file, line, command))
    session().run_due()


def run_for_value(
    text: str, file: str = "", line: int = 1, command: Callable[[str], None] | None = None
) -> Any:
    """Run a script, but give the value of its last statement instead of printing it."""
    last: Any = NO_RESULT
    for unit in _short_script(text) if len(text) < _CACHED_LENGTH else units(text):
        if unit.text.lstrip().startswith("⍝"):
            continue
        show(last)
        last = NO_RESULT
        if session().due:
            session().run_due()
        if command is not None and (unit.kind is Kind.COMMAND or is_require(unit.text)):
            command(unit.text.strip())
        else:
            try:
                last = run_unit(unit, Source(unit.text, file, line + unit.offset))
            except Restart as restart:
                if file == _LATENT or next(running(), None) is not None:
                    raise
                restart.replace()
                run_latent()
            except (Jump, Abort):  # there is no function to branch in
                pass
    return last


def run_latent() -> None:
    """Execute ⎕LX. Workspaces may load each other without end, so that must take no stack."""
    while True:
        try:
            return run_script(session().latent, _LATENT)
        except Restart as restart:
            if next(running(), None) is not None:
                raise
            restart.replace()


def is_require(text: str) -> bool:
    return text.lstrip()[:8].lower() == ":require"


def run_unit(unit: Unit, source: Source) -> Any:
    if unit.kind is Kind.NAMESPACE:
        fix_namespace(source)
        return NO_RESULT
    if unit.kind is not Kind.TRADFN:
        return run_code(source)
    if not unit.complete:
        raise source.blame(syntax_error("this definition has no closing ∇"), 0)
    lines = unnumbered(unit.text.lstrip()[1:].split("\n")[:-1])
    if starts_dfn(lines[0]):
        return run_code(source._replace(text="\n".join(lines)))
    install(define(lines, source.file, source.line), current_space().names)
    return NO_RESULT


def input_frame(source: Source) -> Frame:
    """It sees the current namespace, and the locals of a function that is suspended there."""
    visible, space = session().visible, current_space()
    if visible is None or visible.space is not space:
        return Frame(script_body(source), space.names)
    return Frame(script_body(source._replace(sets_arguments="⍵" in visible)), visible)


def run_code(source: Source) -> Any:
    """Run statements or control structures."""
    frame = input_frame(source)
    frame.profile = profile_of(frame.body, 0) if frame.body.lines else None
    try:
        return run(frame)
    finally:
        frame.unwind()


def fix_namespace(source: Source, named: bool = True) -> Namespace:
    """Make the namespace, class or interface of a script, and give it its name here."""
    return fixing().fix(source, named)


def fixing() -> Fixing:
    from miniapl.classes.fixing import Fixing

    def run_part(kind: Kind, part: Source) -> None:
        show(run_unit(Unit(kind, part.text, 0, True), part))

    return Fixing(run_part, *session().fixing)


def evaluate(text: str) -> Entity:
    """The array, function or operator that some source gives."""
    found: Entity = result(run_for_value(text))
    return found


def execute_text(code: Value, scope: Scope) -> Any:
    """What the last statement of the text gives, which need not be an array."""
    text = string(code, "the argument of ⍎")
    if (numbers := only_numbers(text)) is not None:
        session().shy = False
        return numbers
    with session().reentered():
        return run(executing(text, scope))


def _array_from(found: Any) -> Any:
    if type(found) in NOT_ARRAYS:
        raise GaveFunction(FUNCTIONS["⍎"], found)
    return found


@monad(
    "⍎",
    "Execute",
    example="⍎'2+3'",
    aliases="eval hydrant",
    scoped=True,
    runs_code=True,
    pure=False,
)
def execute(code: Value, scope: Scope) -> Any:
    """Run text as APL."""
    return _array_from(execute_text(code, scope))


@dyad("⍎", "Execute In", example="(x:2)⍎'x+3'", scoped=True, runs_code=True, pure=False)
def execute_within(space: Value, code: Value, scope: Scope) -> Any:
    """Run text as APL in the namespace X."""
    target = namespace_named(space, scope)
    with Inside(target):
        found = execute_text(code, Visiting(target.members, scope, SPECIALS))
    return _array_from(found if target is scope.space else qualified(target, found))
