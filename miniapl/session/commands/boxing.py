"""The commands that draw arrays, and those that choose how the session draws them."""

from __future__ import annotations

from miniapl.backends.scripts import evaluate
from miniapl.display.boxes import Frames, Grid
from miniapl.display.functions import linear, take_apart
from miniapl.display.notation import has_references, notation
from miniapl.display.output import BOX_DEFAULTS, page, render
from miniapl.display.plain import Layout, is_simple
from miniapl.errors import APLError, domain_error, syntax_error
from miniapl.runtime.context import session
from miniapl.runtime.namespaces import Namespace
from miniapl.session.commands import command
from miniapl.values.arrays import Array, text
from miniapl.values.functions import Entity, Function, Operator

_BOX_CHOICES = {
    "style": ("min", "mid", "max"),
    "trains": ("box", "tree", "parens", "def"),
    "fns": ("off", "on"),
}
_BOX_USAGE = "[on|off|reset|?] [-style=min|mid|max] [-trains=box|tree|parens|def] [-fns=off|on]"
_ROWS_OPTIONS = ("style", "fold", "fns", "dots")


def _completed(start: str, choices: tuple[str, ...]) -> str:
    """The one choice that starts this way."""
    found = [choice for choice in choices if choice.startswith(start)]
    if len(found) != 1:
        raise domain_error(f"{start!r} must name one of: {' '.join(choices)}")
    return found[0]


def _read(
    line: str, words: tuple[str, ...], options: tuple[str, ...]
) -> tuple[str, dict[str, str]]:
    """A command's one word, if it has one, and its -option=value pairs."""
    word, given = "", {}
    for each in line.lower().split():
        if each.startswith("-"):
            name, _, value = each[1:].partition("=")
            given[_completed(name, options)] = value
        elif word:
            raise domain_error(f"give only one of: {' '.join(words)}")
        else:
            word = _completed(each, words)
    return word, given


def _report(message: str) -> None:
    session().write(render(text(message)))


@command("]box", _BOX_USAGE)
@command("]boxing", _BOX_USAGE)
def box(line: str) -> None:
    """Choose whether and how nested arrays and trains are drawn with lines."""
    word, given = _read(line, ("on", "off", "reset", "?"), tuple(_BOX_CHOICES))
    changes = {name: _completed(value, _BOX_CHOICES[name]) for name, value in given.items()}
    old = BOX_DEFAULTS | session().box
    was = [f"-{name}={old[name]}" for name in _BOX_CHOICES if name in changes]
    if word == "reset":
        changes = {name: BOX_DEFAULTS[name] for name in _BOX_CHOICES} | changes
    elif word in ("on", "off"):
        changes["state"] = word
        was.insert(0, old["state"].upper())
    new = session().box = old | changes
    if word in ("reset", "?"):
        options = [f"-{name}={new[name]}" for name in _BOX_CHOICES]
        _report(" ".join(["]boxing", new["state"].upper(), *options]))
    else:
        _report(" ".join(["Was", *was]) if was else f"Is {new['state'].upper()}")


@command("]rows", "[on|off]")
def rows(line: str) -> None:
    """With on, print long rows whole, whatever ⎕PW is."""
    word, given = _read(line, ("on", "off", "?"), _ROWS_OPTIONS)
    old = BOX_DEFAULTS | session().box
    changed = word in ("on", "off") or bool(given)
    if changed:
        session().box = old | {"rows": "off" if word == "off" else "on"}
    _report(f"{'Was' if changed else 'Is'} {old['rows'].upper()}")


def _argument(line: str) -> Entity:
    if not line:
        raise syntax_error("this command needs an expression after it")
    return evaluate(line)


@command("]display", "EXPR")
def display(line: str) -> None:
    """Draw an array with a frame around each part, marked with its shape and type."""
    session().write(framed(_argument(line)))


def framed(found: Entity) -> str:
    return render(found) if isinstance(found, Function | Operator) else page(Frames().block(found))


@command("]disp", "EXPR")
def disp(line: str) -> None:
    """Draw a nested array as a grid, marked with shapes and types."""
    session().write(gridded(_argument(line)))


def gridded(found: Entity) -> str:
    if isinstance(found, Function | Operator):
        return render(found)
    if isinstance(found, Array) and not is_simple(found):
        return page(Grid(marked=True, disp=True).block(found))
    return page(Layout().resolved(found))


@command("]repr", "EXPR")
def represent(line: str) -> None:
    """Print an expression that would make an array, a namespace of arrays or a function."""
    found = _argument(line)
    written = linear(take_apart(found), all_parentheses=True)
    if not isinstance(found, Function | Operator) and has_references(found):
        try:
            written = notation(found)
        except APLError:  # one with code or a cycle in it may still have a name
            if not isinstance(found, Namespace) or "[" in (written := found.path()):
                raise
    session().write(written + "\n")
