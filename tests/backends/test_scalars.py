"""Scalar cases that the compiler inlines give what the primitives give."""

from hypothesis import given, settings
from hypothesis import strategies as st

from miniapl import APLError, Workspace

EDGES = [0, 1, 2, 7, 2**30 - 2, 2**30, 2**31, 2**32 + 1, 2**46, 10**15, 10**15 + 1, 2**53]
NUMBERS = [str(n) for n in EDGES] + ["0.5", "0.3", "(0.1+0.2)", "1E300", "1E¯300", "3.0000000001"]
SCALARS = st.sampled_from([*NUMBERS, *[f"(-{n})" for n in NUMBERS], "(1=1)", "(1=0)", "'a'", "1J1"])
LEAVES = st.sampled_from(
    ["⍺", "⍵", "⍺", "⍵", "free", "0", "1", "3", "¯2", "0.5", "1000003", "1E15"]
)
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-×÷|⌈⌊=≠<≤>≥∧∨"), inner).map(
            "({0[0]}){0[1]}{0[2]}".format
        )
        | st.tuples(st.sampled_from("-|~⌈⌊≢⊢"), inner).map("".join)
    ),
    max_leaves=5,
)


def outcome(ws, source):
    try:
        found = ws.eval(source)
    except APLError as error:
        return error.name
    return found, isinstance(found, bool)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(EXPRESSIONS, SCALARS, SCALARS, SCALARS, st.sampled_from(["1E¯14", "0", "2*¯32"]))
def test_a_dfn_agrees_with_the_same_line_outside_one(expression, a, w, free, tolerance):
    ws = Workspace(accelerate="force")
    ws.run(f"x←{a} ⋄ y←{w} ⋄ free←{free} ⋄ ⎕CT←{tolerance} ⋄ f←{{{expression}}}")
    expected = outcome(ws, expression.replace("⍺", " x ").replace("⍵", " y "))
    for _ in range(4):  # it is compiled for integers at first, and then for what it has seen
        assert outcome(ws, "x f y") == expected


def test_an_argument_may_outgrow_the_guard_that_let_a_large_product_go_unchecked():
    ws = Workspace(accelerate="force")
    ws.run("f←{12345+⍵×4099}")
    for w in [999_999] * 4 + [2**30, -(2**40), 2**50] * 3:
        assert ws.eval(f"f {w}".replace("-", "¯")) == float(w * 4099) + 12345
