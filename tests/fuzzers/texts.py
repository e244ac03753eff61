"""A generated or damaged text is checked, or refused unchanged. One that is updated then passes."""

import contextlib
import html
import io
import json
import textwrap
from pathlib import Path

from fuzzers.workspaces import damage_bytes, damage_json
from miniapl.frontends.check.command import UNREADABLE, Check

INPUTS = [
    *("1+1", "⍳3", "2 3⍴⍳6", "2 2 2⍴⍳8", "x←5", "÷0", "⊂1 2", "''", "÷3", "⍪10 200", "1 ⋄ 2"),
    *("'<b>&amp;'", "'```'", "'      1'", "'\\end{verbatim}'", "'a ⍝ b'", "⍪'.. x::'", "]box on"),
    *("f←{\n  ⍵\n}", "∇r←g\nr←1\n∇", "(1\n2)", "⎕UCS 9 13 12 65", "'\"\\'", "3 ⍝ miniapl: xfail"),
]
RESULTS = ["2", "0 1 2", "0 1 2\n3 4 5", "0 1\n\n2 3", "DOMAIN ERROR", "9 ⍝ note", "...", "?", " 1"]
PROSE = [
    "Some words, of no account.",
    "Output:",
    "# Title",
    "-----",
    "=====",
    "é\x0c\x85",
    "x←1",
    "",
]
PROSE += ["<!-- miniapl: skip -->", "% miniapl: io=1", ".. miniapl: pp=3", "⍝ miniapl: varies"]
NOISE = [*"\n\n\r\t <>&{}[]\\%`~:.|*-=\"'\0\x0b\x1c\u2028\u2029\ufeff⍝∇", "    ", "```", "::"]
NOISE += ["<!--", "-->", "<![", "<?", "&#10;", "&#x0;", "<br>", "</pre>", "<pre>", "\\begin{", "> "]
# $ is a transcript, and @ more of the text. Each has the margin of its line.
MARKUP = {
    ".md": [
        *("```apl\n$\n```", "```\n$\n```", "~~~{.apl skip}\n$\n~~~", "    $", "> @", "- a\n\n  @"),
        *("```{code-cell} apl\n:tags: [x]\n$\n```", ":::{code-block} apl\n$\n:::", "1. a\n   @"),
        *("````{note}\n@\n````", '!!! note "a"\n    @', "<pre>\n$\n</pre>", "<div>\n@\n</div>"),
        *("```apl\n1+1\n```\n\n```\n$\n```", "```{apl}\n#| error: true\n$\n```", "[a]: b\n@"),
    ],
    ".rst": [
        *("A::\n\n   $", ".. code:: apl\n\n   $", ".. code-block:: apl\n   :name: a\n\n   $"),
        *(".. note::\n\n   @", "* a\n\n  @", ".. highlight:: apl", "Title\n=====", ":a: b\n\n   @"),
        *("== ==\na  ::\n\n    1\n== ==", ".. |a| replace:: b", ".. _a: b", ".. include:: x"),
        *("+-+\n|a|\n+-+", ".. [1] a\n\n   @", "::\n\n> 1", "`a <b>`_ |a| :c:`d`", ">>> 1"),
    ],
    ".tex": [
        *("\\begin{verbatim}\n$\n\\end{verbatim}", "\\begin{minted}{apl}\n$\n\\end{minted}"),
        *("\\begin{lstlisting}[language=apl]\n$\\end{lstlisting}", "\\verb|\\begin{alltt}|"),
        *("\\begin{quote}\n  @\n\\end{quote}", "\\begin{apl}$\n\\end{apl}", "\\verbatiminput{x}"),
    ],
    ".html": [
        *(
            "<pre>$</pre>",
            '<pre><code class="language-apl">\n$\n</code></pre>',
            "<script>@</script>",
        ),
        *('<div class="highlight-apl">\n@\n</div>', "<pre lang=apl><b>$</b><br>1<!-- a --></pre>"),
        *('<p style="white-space: pre">$</p>', '<pre class="output">$</pre>', "<!-- @ -->"),
    ],
    ".txt": ["$"],
}
KERNELS = ["dyalog-kernel", "miniapl", "python3"]


def transcript(rng):
    lines = []
    for _ in range(rng.randrange(1, 4)):
        lines.append(textwrap.indent(rng.choice(INPUTS), " " * rng.choice([6, 6, 6, 6, 3, 0, 5])))
        lines += rng.choices(RESULTS, k=rng.choice([0, 1, 1, 1, 2]))
    return "\n".join(lines)


def piece(rng, suffix, depth=0):
    if rng.random() < 0.2 or depth > 3:
        return rng.choice(PROSE)
    markup = rng.choice(MARKUP[suffix])
    before, mark, after = markup.partition("$" if "$" in markup else "@")
    if not mark:
        return markup
    inner = transcript(rng) if mark == "$" else piece(rng, suffix, depth + 1)
    inner = html.escape(inner) if mark == "$" and "<" in before else inner
    margin = before.rpartition("\n")[2]
    return before + inner.replace("\n", "\n" + margin * (not margin.strip("> "))) + after


def output(rng):
    text = rng.choice(RESULTS) + "\n"
    data = rng.choice(
        [{"text/plain": text}, {"text/html": [f"<pre>{text}", "</pre>"]}, {"image/png": ""}]
    )
    return rng.choice(
        [
            {"output_type": "stream", "name": rng.choice(["stdout", "stderr"]), "text": [text]},
            {"output_type": "execute_result", "data": data, "metadata": {}, "execution_count": 1},
            {"output_type": "error", "ename": "DOMAIN ERROR", "evalue": "", "traceback": []},
        ]
    )


def cell(rng, magic):
    if rng.random() < 0.2:
        return {"cell_type": "markdown", "metadata": {}, "source": piece(rng, ".md")}
    return {
        "cell_type": "code",
        "execution_count": rng.choice([1, 1, None]),
        "metadata": {"tags": rng.choice([[], [], [], ["raises-exception"]])},
        "outputs": [output(rng) for _ in range(rng.choice([0, 1, 1, 2]))],
        "source": (magic + "\n".join(rng.choices(INPUTS, k=rng.choice([1, 2])))).splitlines(True),
    }


def notebook(rng):
    name = rng.choice(KERNELS)
    cells = [cell(rng, "%%apl\n" * (name == "python3")) for _ in range(rng.randrange(1, 4))]
    kernel = {"name": name, "display_name": name, "language": name.strip("3")}
    book = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    if rng.random() < 0.1:
        book = {"worksheets": [{"cells": cells}], "metadata": {"name": ""}, "nbformat": 3}
    while rng.random() < 0.4:
        damage_json(rng, book, str)
    return json.dumps(book, indent=rng.choice([None, 1]), ensure_ascii=rng.random() < 0.5)


def contents(rng, suffix):
    pieces = (piece(rng, suffix) for _ in range(rng.randrange(1, 5)))
    text = notebook(rng) if suffix == ".ipynb" else rng.choice(["\n\n"] * 4 + ["\n"]).join(pieces)
    while rng.random() < (0.1 if suffix == ".ipynb" else 0.5):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(NOISE) * rng.randrange(3) + text[at + rng.randrange(3) :]
    text = text.replace("\n", rng.choice(["\n"] * 6 + ["\r\n", "\r"]))
    data = text.encode(rng.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16"]), "backslashreplace")
    return damage_bytes(rng, data) if rng.random() < 0.03 else data


def update(path):
    """The exit status."""
    report = io.StringIO()
    with contextlib.redirect_stdout(report), contextlib.redirect_stderr(report):
        status = Check({}, update=True, verbose=True, allow_empty=True).run([path.name])
    assert "INTERNAL ERROR" not in report.getvalue(), report.getvalue()
    return status


def case(rng, note):
    path = Path("text" + rng.choice([*MARKUP, ".md", ".ipynb", ".ipynb"]))
    path.write_bytes(before := contents(rng, path.suffix))
    note(f"{path}: {before.decode(errors='backslashreplace')}")
    status, after = update(path), path.read_bytes()
    if status == UNREADABLE:
        assert after == before
    elif after != before:
        note(f"updated: {after.decode(errors='backslashreplace')}")
        assert update(path) <= status
        assert status or path.read_bytes() == after
    return status != UNREADABLE
