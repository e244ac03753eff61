"""The one declaration of each primitive, operator and system name.

A declaration feeds dispatch, reductions, inverses, batching, `]help`, completion and the
reference table. The first line of the docstring is the meaning that a user reads:

    @dyad("⌽", "Rotate", example="2⌽'stone'", axis=True, inverse=unrotate)
    def rotate(amounts: Value, array: Value, axis: Value | None = None) -> Value:
        '''Move each row's first X items to its end.'''
"""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from miniapl.errors import syntax_error
from miniapl.runtime.context import session
from miniapl.values.arrays import Array, Value
from miniapl.values.functions import Derived, Function, Operand, Operator, Role, WithAxis

Kernel = Callable[..., Value]
_Declared = TypeVar("_Declared", bound=Callable[..., Any])
_DerivedClass = TypeVar("_DerivedClass", bound=type[Derived])

HYBRIDS = "/⌿\\⍀"


class Rule(NamedTuple):
    """A scalar function's work on simple scalars, in a plain case, as Python in `a` and `w`.

    The compilers put it inline, and leave every other case to the kernel. A type is b for Boolean,
    i for whole, f for float, r for any of those, and c for character.
    """

    takes: str  # a type for each argument
    value: str
    gives: str  # r is f if an argument is; n is r whatever they are
    when: str = ""  # a condition; `exact(x, …)` says that one is too small for ⎕CT to matter
    # The ends of the result's range, from those of the arguments. If they are not known to fit, the
    # result is checked. Without them, it is no larger than its largest argument.
    bounds: Callable[..., tuple[float, float]] | None = None


class Form(NamedTuple):
    """One valence of a function."""

    kernel: Kernel
    glyph: str
    title: str  # Dyalog's name for it
    example: str  # one line that runs in a clear workspace, in either origin
    aliases: str = ""  # other words that find it, such as "iota"

    # Keyword arguments that the kernel takes when it is given them.
    axis: bool = False  # `axis`, from f[k]
    options: bool = False  # `options`, from f⍠o
    scoped: bool = False  # `scope`, the names that the caller can see

    shy: bool | Callable[[Value], bool] = False  # or a test of the result
    runs_code: bool = False  # the code that it runs says whether the result is shy
    pure: bool = True  # no effects, and the same result for the same arguments and settings

    # For a reduction over nothing: a value, or a function of the argument's prototype.
    identity: Value | Callable[[Value], Value] | None = None
    # With z←f w or z←a f w: `inverse(z)` or `inverse(a, z)` is w, and `left_inverse(z, w)` is a.
    inverse: Kernel | None = None
    left_inverse: Kernel | None = None
    # Only a scalar function has this: its work on simple, non-empty `Array`s of any rank, whose
    # data NumPy can broadcast together. `kernel` checks shapes, pervades, and calls it.
    flat: Callable[..., Array] | None = None
    rules: tuple[Rule, ...] = ()  # the first that suits the arguments is used

    @property
    def meaning(self) -> str:
        return _first_line(self.kernel.__doc__)


def _first_line(doc: str | None) -> str:
    return (doc or "").strip().partition("\n")[0]


class Primitive(Function):
    """A primitive or system function. Its kernels stand in for `monad` and `dyad`."""

    def __init__(self, name: str, keywords: dict[str, Any] | None = None) -> None:
        self.name = name
        self.role = Role.HYBRID if name in HYBRIDS else Role.FUNCTION
        self.forms: dict[int, Form] = {}  # by number of arguments
        self.keywords = keywords or {}

    def add(self, valence: int, form: Form) -> None:
        self.forms[valence] = form
        self.may_be_shy = any(each.shy or each.runs_code for each in self.forms.values())
        self.scoped = any(each.scoped for each in self.forms.values())
        if valence == 0:
            self.role = Role.NILADIC
        for each, declared in self.forms.items():
            setattr(self, ("niladic", "monad", "dyad")[each], self._entry(declared))

    def _entry(self, form: Form) -> Kernel:
        accepted = {"options": form.options, "scope": form.scoped}
        keywords = {key: value for key, value in self.keywords.items() if accepted[key]}
        if not keywords and not self.may_be_shy:
            return form.kernel

        def entry(*arguments: Value) -> Value:
            found = form.kernel(*arguments, **keywords)
            if not form.runs_code:
                session().shy = form.shy(found) if callable(form.shy) else form.shy
            return found

        return entry

    def given(self, **keywords: Any) -> Primitive:
        """The same function, with these keyword arguments for its kernels."""
        twin = Primitive(self.name, self.keywords | keywords)
        for valence, form in self.forms.items():
            twin.add(valence, form)
        return twin

    def with_axis(self, axis: Value) -> Function:
        for form in self.forms.values():
            if form.axis:
                return PrimitiveWithAxis(self, axis)
        return super().with_axis(axis)

    def with_options(self, options: Value) -> Function:
        """The kernel gets a tuple: the right operand of each ⍠, innermost first."""
        if any(form.options for form in self.forms.values()):
            return self.given(options=(*self.keywords.get("options", ()), options))
        return super().with_options(options)


class PrimitiveWithAxis(WithAxis):
    function: Primitive

    def monad(self, w: Value) -> Value:
        return self._kernel(1)(w, axis=self.axis)

    def dyad(self, a: Value, w: Value) -> Value:
        return self._kernel(2)(a, w, axis=self.axis)

    def _kernel(self, valence: int) -> Kernel:
        form = self.function.forms.get(valence)
        if form is None or not form.axis:
            used = "monadic" if valence == 1 else "dyadic"
            raise syntax_error(f"{used} {self.function.name} takes no axis")
        return form.kernel


class PrimitiveOperator(Operator):
    """Its operands choose nothing here: the class of derived function looks at them."""

    def __init__(
        self, glyph: str, title: str, example: str, aliases: str, derived: type[Derived]
    ) -> None:
        self.name = glyph
        self.title = title
        self.example = example
        self.aliases = aliases
        self.meaning = _first_line(derived.__doc__)
        self.derived = derived

    def derive(self, left: Operand, right: Operand | None = None) -> Function:
        return self.derived(self, left, right)


class Variable(NamedTuple):
    """A system variable. `save` and `restore` make it local to a function."""

    name: str
    title: str
    meaning: str
    example: str
    get: Callable[[], Value]
    set: Callable[[Value], None]
    save: Callable[[], Any]
    restore: Callable[[Any], None]


# System names are keyed in upper case, with their ⎕. Outer product is "∘.".
FUNCTIONS: dict[str, Primitive] = {}
OPERATORS: dict[str, PrimitiveOperator] = {}
VARIABLES: dict[str, Variable] = {}
UNBUILT: dict[str, str] = {}  # system names that raise NONCE ERROR, and why


def _declare(
    valence: int, glyph: str, title: str, fields: dict[str, Any]
) -> Callable[[_Declared], _Declared]:
    def register(kernel: _Declared) -> _Declared:
        if glyph not in FUNCTIONS:
            FUNCTIONS[glyph] = Primitive(glyph)
        FUNCTIONS[glyph].add(valence, Form(kernel, glyph, title, **fields))
        return kernel

    return register


def niladic(glyph: str, title: str, **fields: Any) -> Callable[[_Declared], _Declared]:
    """Declare a function of no arguments. The fields are those of `Form`."""
    return _declare(0, glyph, title, fields)


def monad(glyph: str, title: str, **fields: Any) -> Callable[[_Declared], _Declared]:
    """Declare a function of one argument. The fields are those of `Form`."""
    return _declare(1, glyph, title, fields)


def dyad(glyph: str, title: str, **fields: Any) -> Callable[[_Declared], _Declared]:
    """Declare a function of two arguments. The fields are those of `Form`."""
    return _declare(2, glyph, title, fields)


def operator(
    glyph: str, title: str, *, example: str, aliases: str = "", dyadic: bool = False
) -> Callable[[_DerivedClass], _DerivedClass]:
    """Declare an operator, on the class of the functions that it derives."""

    def register(derived: _DerivedClass) -> _DerivedClass:
        OPERATORS[glyph] = PrimitiveOperator(glyph, title, example, aliases, derived)
        if dyadic:
            OPERATORS[glyph].role = Role.DYADIC_OPERATOR
        return derived

    return register


def import_modules(package: str) -> None:
    """Run the declarations of every module under a package, so that no list of them is kept."""
    for folder in importlib.import_module(package).__path__:
        for file in sorted(os.listdir(folder)):
            if file.endswith(".py") and not file.startswith("_"):
                importlib.import_module(f"{package}.{file.removesuffix('.py')}")
            elif file.isalpha():
                import_modules(f"{package}.{file}")


@functools.cache
def load_system_names() -> None:
    """The ⎕ names are declared when the first is met, which keeps start-up short."""
    import_modules("miniapl.system")
    import_modules("miniapl.session.functions")
