"""⎕SE, ⎕PATH, saving and loading from code, and the commands that look at namespaces."""

import os
import re
import traceback

import pytest

from miniapl import APLError, Workspace
from miniapl.frontends.cli import main
from miniapl.session.saving import storing


@pytest.fixture(params=["off", "force"])
def ws(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(accelerate=request.param)


def test_the_session_namespace(ws):
    ws.run("'⎕SE.util'⎕NS⍬ ⋄ ⎕SE.util.v←5 ⋄ ⎕SE.f←{⍵+1}\n)clear")
    assert ws.run("⎕SE.util ⋄ ⎕SE.f ⎕SE.util.v ⋄ ⎕NC'⎕SE.util.v'") == "⎕SE.util\n6\n2\n"
    assert ws.run("⎕SE.UCMD']box on'") == "Was OFF\n"
    assert ws.eval("⎕SE.Dyalog.Array.(Deserialise∘Serialise≡⊢)2 2⍴1 'ab' ⍬ 4") == 1
    ws.run("tool←⎕SE.UCMD")
    with pytest.raises(APLError, match=r"tool cannot be saved: .*⎕SE"):
        ws.run(")save w")


def test_the_path(ws):
    ws.run("'u' 'v' 'u.w'⎕NS¨⊂⍬ ⋄ u.(k←1) ⋄ u.(f←{k+⍵}) ⋄ v.(f←{-⍵}) ⋄ v.(op←{⍺⍺ ⍺⍺ ⍵}) ⋄ top←{9}")
    ws.run("⎕PATH←'gone #.u #.v ↑' ⋄ g←{f op ⍵}\n∇r←t y\nr←f y\n∇")
    assert ws.run("(g¨⍳3),(t¨⍳2),(u.w.top 0),⎕NC'f'") == "2 3 4 1 2 9 0\n"
    assert ws.run("0 ⎕EXPORT'u.f' ⋄ (t¨1 2),⎕EXPORT'u.f' 'v.f' 'u.k'") == "¯1 ¯2 0 1 0\n"
    assert ws.run("f←{7} ⋄ t 0") == "7\n"
    with pytest.raises(APLError, match="k has no value"):
        ws.run("k")
    ws.run(")erase f\n)save w")
    assert Workspace().run(")load w\nt 1") == "w.miniapl loaded\n¯1\n"


def test_the_latent_expression(ws, capsys):
    ws.run("go←{'hello'} ⋄ ⎕LX←'go 0' ⋄ ⎕SAVE'w'\n)clear")
    assert ws.run("≢⎕LX\n)xload w\n)load w") == "0\nw.miniapl loaded\nw.miniapl loaded\nhello\n"
    assert main(["w.miniapl"]) == 0
    assert capsys.readouterr().out == "hello\n"


def test_workspaces_that_load_each_other_take_no_stack(ws, monkeypatch):
    depths = []

    def loader(name, plain=storing.loader):
        depths.append(len(traceback.extract_stack()))
        return plain(name)

    monkeypatch.setattr(storing, "loader", loader)
    ws.run("n←0 ⋄ go←{n=5:n ⋄ n+←1 ⋄ _←0 ⎕SAVE'w' ⋄ ⎕LOAD'w'} ⋄ ⎕LX←'go 0' ⋄ ⎕SAVE'w'")
    assert ws.run(")load w") == "w.miniapl loaded\n5\n"
    assert len(depths) == 5
    assert max(depths) == depths[0]


def test_saving_and_loading_in_a_function(ws):
    ws.run("x←1\n∇build x;y;⎕IO\ny←⎕IO←1\n0 ⎕SAVE'w'\n⎕←x y ⎕IO\n∇\n∇go x\n⎕LOAD'w'\n'no'\n∇")
    assert ws.run("build¨5 6") == "5 1 1\n6 1 1\n"
    assert ws.run("x←2 ⋄ go 3 ⋄ 'no'\nx ⎕IO,⎕NC'y'\n⎕WSID") == "1 0 0\nw\n"
    with pytest.raises(APLError, match="NONCE ERROR"):
        ws.run("{⎕SAVE ⍵}'w'")
    assert ws.run("{11::'kept' ⋄ ⎕LOAD ⍵}'gone'\n{⎕CLEAR}0\n≢⎕NL 2 3") == "kept\n0\n"


def test_save_replaces_only_a_workspace(ws, tmp_path):
    (tmp_path / "w.miniapl").write_text("precious")
    with pytest.raises(APLError, match=r"DOMAIN ERROR: .* not a workspace"):
        ws.run("⎕WSID←'w' ⋄ ⎕SAVE ⎕WSID")
    assert (tmp_path / "w.miniapl").read_text() == "precious"


def test_i_beams_of_calls(ws):
    ws.run("∇r←{a}f w;x\nx←'f'\nr←(900⌶⍬),{x←'d' ⋄ ⍵(86⌶)'x'}w\n∇\nx←'g'")
    assert ws.run("∊(f 0)(0 f 1)(f 2)(f 2),900⌶⍬") == "1 d 0 f 1 g 1 g 0\n"
    assert ws.run("{y←⍵ ⋄ 0(85⌶)'y←y+1'}¨1 2") == "2 3\n"
    assert ws.run("1 0{85::⎕EN ⋄ ⍺(85⌶)⍵}¨'a←1' ''") == "85 85\n"


def test_looking_at_namespaces(ws):
    ws.run(")ns a.b\nv←1 ⋄ a.b.op←{⍺⍺ ⍵} ⋄ a.up←# ⋄ sum←+/ ⋄ f←{⍵} ⋄ long←{\n⍵\n}")
    lines = ["#", "·   ~ v", "·   ∇ f long sum", "·   a", "·   ·   b", "·   ·   ·   ∘ op"]
    assert ws.run("]map").splitlines() == [*lines, "·   ·   up → #"]
    assert ws.run("]defs\n]defs l*") == "  f ← {⍵}\nsum ← +/\nlong ← {\n⍵\n}\n"
    assert ws.run("]repr (b:(c:'x') ⋄ a:1 2) 3") == "((a:1 2 ⋄ b:(c:'x')) ⋄ 3)\n"
    assert ws.run("]repr a.b") == "#.a.b\n"
    with pytest.raises(APLError, match="holds itself"):
        ws.run("n←() ⋄ n.n←n\n]repr n")


def test_runtime_and_cd(ws, tmp_path):
    report = ws.run('n←0\n]runtime "n+←1" -repeat=3\nn')
    assert re.fullmatch(r'\* Benchmarking "n\+←1", repeat=3\n.*\n CPU.*\n Elapsed.*\n3\n', report)
    assert ws.run("]runtime 'n+←≢''ab''' 'n+←1'\nn").endswith("\n6\n")
    os.mkdir("a b")
    assert ws.run(']cd "a b"\n]cd') == f"{tmp_path}\n{tmp_path / 'a b'}\n"


def test_what_test_frameworks_ask(ws):
    ws.run("∇{z}←{l}(f op)r\n∇\n∇z←g\n∇")
    assert ws.eval("(¯1 ¯2 1)(1 0 0)(0 0 0)≡⊣/⎕AT'op' 'g' 'none'") == 1
    assert ws.run("(⍴⎕AT'g'),(⍴⎕AT↑'g' 'op'),2↑2250⌶0") == "4 2 4 ¯1 0\n"


def test_executing_cannot_make_a_function_the_result_of_a_dfn():
    ws = Workspace()
    with pytest.raises(APLError, match="result of a dfn must be an array"):
        ws.run("{⍎'+'}0")
    assert ws.run("{⍎'plus←+'}0\n1 plus 2") == "3\n"
