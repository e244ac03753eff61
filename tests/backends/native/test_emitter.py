"""Every declared rule, compiled, against the primitive itself."""

import ctypes
import itertools
import math
import sys

import numpy as np
import pytest

from miniapl import APLError, Workspace
from miniapl.backends.native import engine
from miniapl.backends.native.emitter import Emitter
from miniapl.backends.native.numbers import Number, Unsupported
from miniapl.primitives.scalar.rounding import FLOORED_QUOTIENT
from miniapl.runtime.registry import FUNCTIONS

pytestmark = pytest.mark.skipif(not engine.enabled(), reason="needs the native extra")

WORKSPACE = Workspace(accelerate="off")
SAMPLES = {  # an LLVM type, NumPy's, and values
    "bit": ("i8", np.int8, [0, 1]),
    "small": ("i8", np.int8, [-128, -7, -1, 0, 1, 2, 3, 127]),
    "large": ("i64", np.int64, [-(2**53), -(2**31), -1, 0, 1, 97, 2**40 + 1, 2**53 - 1, 2**53]),
    "float": ("double", float, [-1e308, -2.5, 0, 0.3, 0.1 + 0.2, 1, 3 - 4e-16, 2.9995, 1e17]),
}
FORMS = [
    (function, valence)
    for function in [*FUNCTIONS.values(), FLOORED_QUOTIENT]
    for valence, form in function.forms.items()
    if form.rules
]


class Straight(Emitter):
    def __init__(self, lanes):
        self.lanes, self.lines, self.declared = lanes, [], set()
        self.failed = self.constant(False)

    def emit(self, instruction):
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def declare(self, declaration):
        self.declared.add(declaration)

    def fail_if(self, flag):
        self.failed = self.bitwise("or", self.failed, flag)

    def tolerance(self):
        return self.constant(1e-14)


def text_of(name, form, samples, code):
    """A function of pointers, that stores the result and then whether it failed, as doubles."""
    given = []
    for place, (type_, _, values) in enumerate(samples):
        most = sys.float_info.max
        limits = (-most, most) if type_ == "double" else (min(values), max(values))
        loaded = code.emit(f"load {code.wide(type_)}, ptr %p{place}, align 1")
        given.append(Number(type_, loaded, *limits))
    for place, each in enumerate([code.apply(form, *given), code.failed]):
        each = code.typed(code.cast(each, "double"))
        code.lines.append(f"store {each}, ptr %out{place}, align 1")
    pointers = "ptr %out0, ptr %out1, " + ", ".join(f"ptr %p{n}" for n in range(len(samples)))
    return "\n".join([f"define void @{name}({pointers}) {{", *code.lines, "ret void }"])


@pytest.mark.parametrize("lanes", [1, 4])
@pytest.mark.parametrize(
    ("function", "valence"), FORMS, ids=lambda each: getattr(each, "name", each)
)
def test_a_rule_gives_the_primitives_answer_or_fails(function, valence, lanes):
    texts, declared = {}, set()
    for kinds in itertools.product(SAMPLES, repeat=valence):
        code, samples = Straight(lanes), [SAMPLES[kind] for kind in kinds]
        try:
            texts[kinds] = text_of("_".join(kinds), function.forms[valence], samples, code)
        except Unsupported:
            continue
        declared |= code.declared
    if not texts:
        assert function.name == "*"  # each of its rules needs a constant
        return
    module, answered = engine.compiled("\n".join([*declared, *texts.values()])), 0
    for kinds in texts:
        run = module.function("_".join(kinds), None, *[ctypes.c_void_p] * (2 + valence))
        for values in itertools.product(*[SAMPLES[kind][2] for kind in kinds]):
            arrays = [np.full(lanes, x, SAMPLES[kind][1]) for kind, x in zip(kinds, values)]
            found, failed = np.zeros((2, lanes))
            run(*[each.ctypes.data for each in (found, failed, *arrays)])
            if not failed[-1]:
                answered += 1
                assert found[-1] == plainly(function, arrays), (kinds, values)
    assert answered


def plainly(function, arrays):
    with WORKSPACE._session.running():
        try:
            return function.forms[len(arrays)].kernel(*[each.item(0) for each in arrays])
        except APLError:
            return math.nan
