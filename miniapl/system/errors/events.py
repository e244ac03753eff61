"""Errors as APL code sees them: signalling, trapping and the record of the last one."""

from __future__ import annotations

from typing import Any

from miniapl.errors import ERROR_NAMES, APLError, domain_error, rank_error
from miniapl.runtime.arguments import integer, integer_list, is_text, string
from miniapl.runtime.context import session
from miniapl.runtime.namespaces import Cell
from miniapl.runtime.registry import VARIABLES, Variable, dyad, monad, niladic
from miniapl.runtime.traps import Trap, error_numbers
from miniapl.system.strings import text_matrix, texts
from miniapl.values.arrays import ZILDE, Array, Value, first, items, shape_of, text, vector
from miniapl.values.listed import chars, few

_TEXT_FIELDS = ("Category", "EM", "HelpURL", "Message", "Vendor")
_NO_ERROR: dict[str, Any] = dict.fromkeys(_TEXT_FIELDS, text("")) | {"ENX": 0}
_NO_ERROR |= {"InternalLocation": vector([text(""), 0]), "OSError": vector([0, 0, text("")])}


def _signalled(number: int, name: str, message: str = "") -> APLError:
    if not (0 < number < 1000 or number == 1006):
        raise domain_error("⎕SIGNAL takes an error number from 1 to 999")
    error = APLError(number, message, name or None)
    error.signalled = True
    return error


def _from_fields(fields: Array) -> APLError:
    """The error that pairs of a ⎕DMX name and a value describe."""
    listed = items(fields)
    matrix = len(fields.shape) == 2 and fields.shape[1] == 2
    pairs = zip(listed[::2], listed[1::2]) if matrix else map(items, listed)
    given: dict[str, Any] = {}
    for pair in pairs:
        if len(pair) != 2 or not is_text(pair[0]):
            raise domain_error("⎕SIGNAL takes pairs of a name and a value, as in ⊂('EN' 11)…")
        name = string(pair[0], "a name")
        if name not in (*_TEXT_FIELDS, "EN", "ENX", "OSError"):
            raise domain_error(f"{name} is not a part of ⎕DMX that can be set")
        given[name] = text(string(pair[1], name)) if name in _TEXT_FIELDS else pair[1]
    if "EN" not in given:
        raise domain_error("EN, the error number, must be among the names")
    name, message = (string(given.get(field, ZILDE), field) for field in ("EM", "Message"))
    error = _signalled(integer(given["EN"], "EN"), name, message)
    error.details = given
    return error


@monad("⎕SIGNAL", "Signal Event", example="{11::⎕EN ⋄ ⎕SIGNAL 11}0", shy=True, pure=False)
def signal(event: Value, name: str = "") -> Value:
    """Raise the error with this number, in the caller. An empty argument raises nothing."""
    if len(shape_of(event)) > 1:
        raise rank_error("the argument of ⎕SIGNAL must be a scalar or vector")
    if shape_of(event) == (0,):
        return event
    head = first(event)
    if isinstance(head, Array) and not name:
        raise _from_fields(head)
    if number := integer(head, "the error number"):
        raise _signalled(number, name)
    session().last_error = session().dmx = None
    return event


@dyad("⎕SIGNAL", "Signal Event", example="{8::⊃⎕DM ⋄ 'no'⎕SIGNAL 8}0", shy=True, pure=False)
def signal_named(message: Value, event: Value) -> Value:
    """Raise an error whose name is X."""
    if shape_of(event) == (0,):
        return event
    if first(event) == 0:
        raise domain_error("⎕SIGNAL 0 clears the last error, and takes no left argument")
    return signal(event, string(message, "the left argument of ⎕SIGNAL"))


@niladic("⎕EN", "Event Number", example="{0::⎕EN ⋄ ÷⍵}0", pure=False)
def event_number() -> Value:
    """The number of the last error, or 0."""
    error = session().last_error
    return error.number if error else 0


@monad("⎕EM", "Event Message", example="⎕EM 11")
def event_message(numbers: Value) -> Value:
    """The name of the error with this number."""
    listed = integer_list(numbers, "the argument of ⎕EM")
    if any(number < 0 for number in listed):
        raise domain_error("an error number cannot be negative")
    names = [ERROR_NAMES.get(number, f"ERROR {number}") for number in listed]
    return texts(names) if shape_of(numbers) else text(names[0])


@niladic("⎕DM", "Diagnostic Message", example="{0::↑⎕DM ⋄ ÷⍵}0", pure=False)
def diagnostic_message() -> Value:
    """The last error as three lines: its name, the source and a caret."""
    return _lines_of(session().last_error)


def _lines_of(error: APLError | None) -> Value:
    if error is None:
        return texts([])
    site = next(iter(error.stack), None)
    line, caret = site.excerpt() if site else ("", "")
    if site and site.function:
        place = f"{site.function}[{site.function_line}] "
        line, caret = place + line[6:], " " * len(place) + caret[6:]
    return few([chars(error.name), chars(line), chars(caret.replace("^", "∧"))])


@niladic("⎕DMX", "Extended Diagnostic Message", example="{0::⎕DMX.EM ⋄ ÷⍵}0", pure=False)
def diagnostics() -> Value:
    """The error being handled, or the last that was not, as a namespace: EN, EM, Message…"""
    error, space = session().dmx, session().root.child("⎕DMX")
    fields = _NO_ERROR | {"DM": _lines_of(error), "EN": error.number if error else 0}
    shown: list[str] = []
    if error is not None:
        fields |= {"EM": chars(error.name), "Message": chars(error.message)} | error.details
        shown = [f" EM       {error.name} ", f" Message  {error.message} "]
    space.cells.update(zip(fields, map(Cell, fields.values())))
    space.display_form = text_matrix(shown)
    return space


def _trap(definition: Value) -> Trap:
    numbers, action, source, *_ = *items(definition), ZILDE, ZILDE, ZILDE
    letter = string(action, "the action of a trap")
    if letter not in ("C", "E", "N", "S") or shape_of(definition) not in ((2,), (3,)):
        raise domain_error("a trap is error numbers, one of C E N S, and for C or E an expression")
    return Trap(error_numbers(numbers), letter, text(string(source, "a trap's expression")))


def _set_traps(value: Value) -> None:
    listed = items(value)
    one = len(listed) > 1 and is_text(listed[1])
    session().traps[-1] = [_trap(each) for each in ([value] if one else listed)]


def _get_traps() -> Value:
    traps = session().traps[-1]
    found = [vector([vector(t.numbers), t.action, t.remedy]) for t in traps]
    return vector(found, vector([ZILDE, " ", text("")]))


def _hide_traps() -> tuple[int, APLError | None]:
    traps = session().traps
    traps.append([])
    return len(traps) - 1, session().dmx


def _restore_traps(saved: tuple[int, APLError | None]) -> None:
    count, session().dmx = saved
    del session().traps[count:]


VARIABLES["⎕TRAP"] = Variable(
    "⎕TRAP",
    "Trap Event",
    "What a tradfn does on an error, such as 11 'E' '→failed'.",
    "⍴⎕TRAP",
    _get_traps,
    _set_traps,
    _hide_traps,
    _restore_traps,
)
