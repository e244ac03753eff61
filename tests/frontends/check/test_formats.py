"""Each format: what is found in it, and that an update changes a result and no other byte."""

import json
import sys
from pathlib import Path

import pytest
from docutils.core import publish_doctree

# In a page, INPUT is an input and RESULT its rows, each with the margin that stands before it.
PAGES = {
    "fence.md": "# Title\n\n```apl\n      INPUT\nRESULT\n```\n\nThe end.",
    "bare.md": "Text\n```\n      INPUT\nRESULT\n```\n",
    "dyalog.md": "~~~ Dyalog title='skip'\n      INPUT\nRESULT\n~~~\n",
    "indented.md": "Text:\n\n          INPUT\n    RESULT\n\nMore.\n",
    "quoted.md": "> 1. ```apl\n>          INPUT\n>    RESULT\n>    ```\n",
    "pair.md": "```APL\n      INPUT\n```\n```\nRESULT\n```\n",
    "output.md": "```apl\nINPUT\n```\n\n**Output:**\n\n```text\nRESULT\n```\n",
    "admonition.md": '???Example "Answer"\n\t```apl\n\t      INPUT\n\tRESULT\n\t```\n',
    "details.md": "<details>\n```apl\n      x←1\n\n      INPUT\nRESULT\n```\n</details>\n",
    "under-text.md": "Text\n     ```apl\n           INPUT\n     RESULT\n     ```\n",
    "pre.md": '- Item\n\n  <pre><code class="language-APL">      INPUT\n  RESULT</code></pre>\n',
    "myst.md": "````{note}\n```{code-block} apl\n:caption: A\n\n      INPUT\nRESULT\n```\n````\n",
    "colons.md": ":::{code-cell} apl\n---\ntags: [a]\n---\n      INPUT\nRESULT\n:::\n",
    "quarto.qmd": "---\na:\n   b: c\n---\n```{apl}\n#| label: a\n      INPUT\nRESULT\n```",
    "code.rst": ".. code-block:: apl\n   :linenos:\n\n         INPUT\n   RESULT\n\n:ref:`a`\n",
    "literal.rst": "- So::\n\n            INPUT\n      RESULT\n\n.. note::\n   Origin zero\n",
    "nested.rst": ".. only:: html\n\n   .. code:: APL\n\n            INPUT\n      RESULT\n",
    "verb.tex": "%\\begin{alltt}\n\\verb|%|\\begin{verbatim}\n      INPUT\nRESULT\n\\end{verbatim}",
    "listing.tex": "\\begin{lstlisting}[a,\n language=APL]\n   INPUT\nRESULT\\end{lstlisting}",
    "minted.tex": "\\begin{minted}[linenos]{apl}\n      INPUT\nRESULT\n\\end{minted}\n",
    "own.tex": "\\lstnewenvironment{run}{}{}\n\\begin{run}\n      INPUT\nRESULT\n\\end{run}\n",
    "plain.html": "<p>A &amp; B<pre>\n      INPUT\nRESULT\n</pre><p>   C</p>",
    "spans.html": '<div class="highlight-apl"><pre>      <b>INPUT</b>\nRESULT</pre></div>',
    "plain.txt": "Title\n\n      INPUT\nRESULT\n\nSome prose.\n",
}


def filled(page, source, rows):
    margin = page.partition("RESULT")[0].rpartition("\n")[2]
    result = "\n".join([(margin + row).rstrip() for row in rows]).removeprefix(margin)
    return page.replace("INPUT", source).replace("RESULT", result)


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(
    ("source", "stale", "right"),
    [
        ("+/⍳4", ["7"], ["6"]),
        ("⌽'abc'", ["abc"], ["cba"]),
        ("2 1 2⍴⍳4", ["0 1"], ["0 1", "", "2 3"]),
        ("⍪⍳2", ["5", "6", "7", "1"], ["0", "1"]),
        ("⍪⍳3", ["2"], ["0", "1", "2"]),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_stale_result_fails_and_is_updated(check, name, source, stale, right, saved):
    before, after = (saved(filled(PAGES[name], source, rows)) for rows in (stale, right))
    assert check(name, after) == (0, f"{name}: 1 passed, 0 failed\n")
    status, report = check(name, before)
    line = PAGES[name].partition("INPUT")[0].count("\n") + 1
    assert status == 1 and report.startswith(f"{name}:{line}: the result differs")
    assert check(name, before, "--update")[0] == 0
    assert Path(name).read_bytes() == after.encode()


def test_html_is_escaped_and_keeps_its_tags(check):
    page = "<pre class=apl>      '&lt;b&gt;&amp;'<br><i class=go>{}</i>\n      1+1\n<i>{}</i></pre>"
    assert check("a.html", page.format("old", "<u>3</u>"), "--update")[0] == 0
    assert Path("a.html").read_text("utf-8") == page.format("&lt;b&gt;&amp;", "<u>2</u>")


def test_a_nested_result_keeps_its_first_blank_in_rst(check):
    page = ".. code:: apl\n\n         'ab' 'cd'\n    ab  {}\n"
    assert check("a.rst", page.format("cx"), "--update")[0] == 0
    assert Path("a.rst").read_text("utf-8") == page.format("cd")
    tree = publish_doctree(page.format("cd"), settings_overrides={"syntax_highlight": "none"})
    assert tree.astext().endswith("ab  cd")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("fence.md", "\n\n```python\nx = 1\n```\n"),
        ("fence.md", "\n\n```\nmake install\n```\n"),
        ("fence.md", "\n\n````\n```apl\n      ÷0\n```\n````\n"),
        ("fence.md", "\n\n```\nR←X f Y\n```\n"),
        ("quarto.qmd", "\n```{python}\nif True:\n   x = 1\n```\n"),
        ("code.rst", "\n.. literalinclude:: a.apl\n"),
        ("code.rst", "\n.. plot:: a\n   :b: c\n      d\n\n   x = 1\n   if x:\n      y\n"),
        ("fence.md", "\n\n```apl\nf←+\n```\n```\nmake\n```\n"),
        ("fence.md", "\n\n```apl\n```\n```\nmake\n```\n"),
        ("minted.tex", "\\lstinputlisting{a.apl}"),
        ("plain.html", "<pre class='language-c'>      1+1\n3</pre>"),
        ("plain.txt", "\n⍳3\n0 1 2\n"),
        ("plain.txt", "\n          ⍳3\n"),
    ],
)
def test_what_is_skipped_is_counted(check, name, other):
    status, report = check(name, filled(PAGES[name], "1+1", ["2"]) + other, "-v")
    assert status == 0 and ": skipped, as it" in report
    assert report.endswith(f"{name}: 1 passed, 0 failed, 1 skipped\n")


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.md", "Text\n\n```apl\n      1\n1\n", "a.md:3: this ``` is never closed"),
        ("a.tex", "\n\\begin{verbatim}\n      1\n", "a.tex:2: this \\begin{verbatim}"),
        ("a.html", "<p>\n<pre>      1\n1", "a.html:2: this <pre>"),
        ("a.rst", "One\ntwo\n      1+1\n3\n", "a.rst:3: Unexpected indentation"),
        ("a.ipynb", '{\n"cells": [,]}', "a.ipynb:2: it is not JSON"),
        ("a.ipynb", "[]", "a.ipynb: it is not a notebook"),
        (
            "a.ipynb",
            '{"cells":[{"cell_type":"markdown"}]}',
            "a.ipynb: it is not a notebook: it does",
        ),
        (
            "a.ipynb",
            '{"nbformat":4,"nbformat_minor":2,"metadata":{},"cells":[{"cell_type":4}]}',
            "a.ipynb: it is not a notebook",
        ),
        (
            "a.ipynb",
            '{"nbformat":4,"nbformat_minor":2,"metadata":{},"cells":[{"cell_type":"code"}]}',
            "a.ipynb: it is not a notebook: at /cells/0",
        ),
    ],
)
def test_a_file_that_cannot_be_parsed_says_where(check, name, text, place):
    status, report = check(name, text, "--update")
    assert status == 2 and report.startswith(place)


def test_a_missing_parser_names_the_extra(check, monkeypatch):
    monkeypatch.delitem(sys.modules, "miniapl.frontends.check.formats.latex", raising=False)
    monkeypatch.setitem(sys.modules, "pylatexenc", None)
    status, report = check("a.tex", "")
    assert status == 2 and "miniapl[check]" in report


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_an_unknown_declaration_is_no_crash(check, name):
    status, report = check(name, "\n<pre>      1+1\n2</pre><![x]>")
    # Newer Pythons take it for a comment, as a browser does.
    assert report.startswith(f"{name}:3: this <! is not HTML" if status else f"{name}: 1 passed")


@pytest.mark.parametrize(
    ("name", "text"), [("a.ipynb", "[" * 10**6), ("a.rst", "- " * 2000 + "a")], ids=["json", "rst"]
)
def test_endless_nesting_is_refused(check, name, text):
    assert check(name, text) == (2, f"{name}: it is nested too deeply to be read\n")


@pytest.mark.parametrize(
    "output", [{"output_type": "error", "ename": None}, {"output_type": "stream", "text": "6"}]
)
def test_a_damaged_output_is_reported_with_its_place(check, output):
    cell = {"cell_type": "code", "source": "1", "metadata": {}, "outputs": [output]}
    book = {"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": [cell]}
    status, report = check("a.ipynb", json.dumps(book), "--update")
    assert status == 2 and report.startswith("a.ipynb: it is not a notebook: at /cells/0")
