"""Notebooks, as our kernel, Dyalog's and Python's record them."""

import json
from pathlib import Path

import nbformat
import pytest

SPAN = '<span style="white-space:pre; font-family: monospace">{}</span>'
PICTURE = {"data": {"image/png": "AAAA"}, "metadata": {}, "output_type": "display_data"}


def stream(text, name="stdout"):
    return {"name": name, "output_type": "stream", "text": text.splitlines(keepends=True)}


def html(text, frame='<pre class="language-APL">{}</pre>'):
    data = {"text/html": frame.format(text).splitlines(keepends=True)}
    return {"data": data, "execution_count": 1, "metadata": {}, "output_type": "execute_result"}


def error(name, message=""):
    heading = f"{name}: {message}"
    return {"ename": name, "evalue": message, "output_type": "error", "traceback": [heading]}


def cell(source, *outputs, count=1, tags=()):
    metadata = {"tags": list(tags)}
    fields = {"execution_count": count, "metadata": metadata, "outputs": list(outputs)}
    return {"cell_type": "code", **fields, "source": source.splitlines(keepends=True)}


def prose(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def book(*cells, kernel="dyalog-kernel", language="apl", **layout):
    metadata = {"kernelspec": {"display_name": "A", "language": language, "name": kernel}}
    whole = {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}
    return json.dumps(whole, **(layout or {"indent": 1, "ensure_ascii": False})) + "\n"


@pytest.mark.parametrize(
    "cells",
    [
        [cell("⍳3\n'<&'", html("1 2 3\n"), html("&lt;&amp;\n", SPAN))],
        [cell("÷0\n1", stream("DOMAIN ERROR: No\n      ÷0\n      ∧\n", "stderr"), html("1\n"))],
        [cell("'no'⎕SIGNAL 8\nx", stream("no\n  a\n  ∧\nVALUE ERROR\n  x\n  ∧\n", "stderr"))],
        [cell("]box on\n]rows on\n1", html("Was ON\n"), html("Was OFF\n"), html("1\n"))],
        [cell("⎕←1(2 3)", html("┌─┬───┐\n│1│2 3│\n└─┴───┘\n"))],
        [cell("1 2", html("┌→──┐\n│1 2│\n└~──┘\n"))],
        [cell("÷3", html("0.333333\n"))],
        [cell(")copy dfns gcd", html("/opt/ws/dfns.dws saved Tue Dec  1 20:08:40 2020\n"))],
        [cell("1\n2", html("\nRebuilding user command cache... done\n"), html("1\n\n2\n\n"))],
        [cell("]dinput\nf←{\n  ⍵+1\n}"), cell("f 1", html("2\n"))],
        [cell("]dinput\nr←f x\nr←x+1"), cell("f 1", html("2\n"))],
        [cell("∇:Namespace n\na←2\n:EndNamespace\n∇"), cell("n.a", html("2\n"))],
        [prose("<!-- miniapl: io=0 -->"), cell("⍳2", html("0 1\n"))],
    ],
)
def test_what_dyalogs_kernel_records(check, cells):
    assert check("a.ipynb", book(*cells)) == (0, "a.ipynb: 1 passed, 0 failed\n")


@pytest.mark.parametrize(
    "cells",
    [
        [cell("1(2 4)", html("┌─┬───┐\n│1│2 3│\n└─┴───┘\n"))],
        [cell("⎕PP←10"), cell("÷3", html("0.333333\n"))],
        [cell("÷3", html("0.33\n"))],
        [cell("0.5000001", html("0.5\n"))],
        [cell("2 1 1⍴1", html("1\n1\n"))],
        [cell("1 2+3 4 5", stream("RANK ERROR\n  x\n  ∧\n", "stderr"))],
        [cell("1")],
    ],
)
def test_what_differs_even_so(check, cells):
    assert check("a.ipynb", book(*cells))[1].endswith("a.ipynb: 0 passed, 1 failed\n")


def test_a_result_may_be_folded_at_any_width(check):
    def folded(last):
        return cell("20⍴100", html("100 " * 11 + "\n      " + "100 " * 8 + f"{last}\n"))

    boxed = ["┌" + "─" * 44, "│" + "a" * 44, "└" + "─" * 44, "      ──┐", "      aa│", "      ──┘"]
    cells = [folded(100), cell("⊂46⍴'a'", html("\n".join(boxed))), cell("⎕PW", html("80\n"))]
    assert check("a.ipynb", book(*cells)) == (0, "a.ipynb: 3 passed, 0 failed\n")
    assert check("a.ipynb", book(folded(101)))[0] == 1
    assert check("a.ipynb", book(cell("⎕PW←60"), folded(100)))[0] == 1


def test_an_option_settles_the_boxing(check):
    text = book(cell("1(2 3)", html("┌─┬───┐\n│1│2 3│\n└─┴───┘\n")))
    assert check("a.ipynb", text, "--box", "off")[0] == 1


def test_what_is_skipped(check):
    text = book(
        prose("```apl\n      1\n2\n```"),
        cell("x←2 ⋄ x", count=None),
        cell("]plot ⍳3", PICTURE),
        cell("x←3 ⋄ x", html("4\n"), tags=["skip-execution"]),
        cell("x", html("2\n")),
    )
    assert check("a.ipynb", text) == (0, "a.ipynb: 1 passed, 0 failed, 4 skipped\n")


def test_the_apl_cells_of_a_python_notebook(check):
    cells = [cell("1+1"), cell("%%apl -i a\na", stream("1\n")), cell("%%apl\n`i2", stream("0 1\n"))]
    cells.append(cell("%%apl\n÷0", error("APLError", "DOMAIN ERROR: by zero\n      ÷0")))
    text = book(*cells, kernel="python3", language="python")
    assert check("a.ipynb", text) == (0, "a.ipynb: 2 passed, 0 failed, 2 skipped\n")


def test_a_notebook_runs_in_its_own_folder(check):
    Path("in").mkdir()
    Path("in/data").write_text("7")
    assert check("in/a.ipynb", book(cell("⊃⊃⎕NGET'data' 1", html("7\n"))))[0] == 0


@pytest.mark.parametrize(
    "layout", [{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}, {"indent": None}]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("kernel", "source", "stale", "right"),
    [
        ("miniapl", "-⍪1 2", [stream("3\n")], [stream("¯1\n¯2\n")]),
        (
            "miniapl",
            "1\n⎕SIGNAL 5\n2",
            [],
            [stream("1\n"), error("LENGTH ERROR") | {"traceback": ["LENGTH ERROR"]}],
        ),
        ("miniapl", "]plot ⍳3\n1", [PICTURE, stream("2\n")], [PICTURE, stream("1\n")]),
        ("dyalog-kernel", "⊂1 2", [html("┌─┐ \n│9│\n└─┘\n")], [html("┌───┐\n│1 2│\n└───┘\n")]),
        ("dyalog-kernel", "⍪1 2", [html("1 \n3\n")], [html("1 \n2\n")]),
        ("dyalog-kernel", "1\n'<'", [html("1\n"), html("a\n")], [html("1\n"), html("&lt;\n")]),
        (
            "dyalog-kernel",
            "÷0\n1",
            [html("2\n", SPAN)],
            [stream("DOMAIN ERROR\n", "stderr"), html("1\n", SPAN)],
        ),
    ],
)
def test_update_changes_only_the_outputs(check, layout, newline, kernel, source, stale, right):
    before, after = (
        book(prose('"outputs": ⍳'), cell(source, *outputs), kernel=kernel, **layout).replace(
            "\n", newline
        )
        for outputs in (stale, right)
    )
    assert check("a.ipynb", before)[0] == 1
    assert check("a.ipynb", before, "--update")[0] == 0
    assert Path("a.ipynb").read_bytes() == after.encode()
    nbformat.validate(nbformat.read("a.ipynb", 4))
    assert check("a.ipynb", after)[0] == 0
