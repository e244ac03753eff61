"""Making instances, and asking about classes: ⎕NEW ⎕CLASS ⎕INSTANCES ⎕BASE."""

from __future__ import annotations

from miniapl.classes.instances import Instance, new_instance
from miniapl.classes.model import Class
from miniapl.errors import domain_error, length_error, nonce_error, rank_error, syntax_error
from miniapl.runtime.arguments import is_text
from miniapl.runtime.context import session
from miniapl.runtime.namespaces import Namespace
from miniapl.runtime.registry import dyad, monad, niladic
from miniapl.values.arrays import Value, first, items, shape_of, vector

_EMPTY = "⎕FIX':Class A' ':EndClass'"


def _model(value: Value) -> object:
    if not isinstance(space := first(value), Namespace) or shape_of(value) not in ((), (1,)):
        return None
    if isinstance(space.model, Class) and space.model.lacks:
        session().settle_classes()
    return space.model


@monad("⎕NEW", "New Instance", example=f"⎕NEW {_EMPTY}", pure=False)
def new(given: Value) -> Value:
    """An instance of a class. A second item is the argument for its constructor."""
    if len(shape_of(given)) > 1:
        raise rank_error("the argument of ⎕NEW must be a scalar or vector")
    if is_text(first(given)):
        raise nonce_error("⎕NEW needs a class, not its name; the GUI is out of scope")
    if not isinstance(model := _model(first(given)), Class):
        raise domain_error("⎕NEW needs a class")
    _, *arguments = items(given)
    if len(arguments) > 1:
        raise length_error("a constructor has one argument, as in ⎕NEW Point (3 4)")
    return new_instance(model, arguments[0] if arguments else None)


@monad("⎕CLASS", "Class Hierarchy", example=f"⎕CLASS ⎕NEW {_EMPTY}", pure=False)
def hierarchy(given: Value) -> Value:
    """The class of Y and each of its base classes, each with the interfaces that it has."""
    model = _model(given)
    model = model.owner if isinstance(model, Instance) else model
    if not isinstance(model, Class):
        raise domain_error("⎕CLASS needs a class or an instance")
    lineage = reversed(model.lineage())
    return vector([vector([e.face for e in [each, *each.interfaces[::-1]]]) for each in lineage])


@dyad("⎕CLASS", "Cast", example=f"{{⍵ ⎕CLASS ⎕NEW ⍵}}{_EMPTY}", pure=False)
def cast(to: Value, given: Value) -> Value:
    """The instance Y, with the members that it has from the base class or interface X."""
    wanted, model = _model(to), _model(given)
    if not isinstance(wanted, Class) or not isinstance(model, Instance):
        raise domain_error(
            "⎕CLASS needs a class or interface on its left, an instance on its right"
        )
    return model.cast(wanted)


@monad("⎕INSTANCES", "Instances", example=f"{_EMPTY} ⋄ a←⎕NEW A ⋄ ⎕INSTANCES A", pure=False)
def instances(given: Value) -> Value:
    """Every instance of a class, and of those that derive from it."""
    if not isinstance(first(given), Namespace):
        raise domain_error("⎕INSTANCES needs a class")
    if not isinstance(model := _model(given), Class):
        return vector([])
    session().run_due()
    return vector(list(model.living()), model.blank)


@niladic("⎕BASE", "Base Class", example="{2::'only before a dot' ⋄ ⎕BASE}0", pure=False)
def base() -> Value:
    """In a class, `⎕BASE.Name` is that member of its base class."""
    raise syntax_error("⎕BASE is only used before a dot, as in ⎕BASE.Name")
