"""Classes, instances and triggers: saved, copied, pickled and taken to Python."""

import json
import pickle
import random
import zipfile
from pathlib import Path

import pytest

from miniapl import APLError, Workspace

FIXTURES = Path(__file__).parents[1] / "workspaces"

# What tests/workspaces/classes2.miniapl was saved from. Never change or rebuild that file.
SOURCE = """
:Interface Named
∇r←Name
∇
:EndInterface
:Namespace Extras
∇r←Twice
:Access Public
r←2×Size
∇
:EndNamespace
:Class Base
⎕IO←1
⎕←'fixed'
:Field Public Size←1
:Field Public Shared Made←0
:Field Public ReadOnly Unit←'cm'
∇r←Kind
:Access Public Overridable
r←'base'
∇
∇r←Report
:Access Public
r←Kind,⍕⍳Size
∇
:EndClass
:Class Heir: Base,Named
:Include Extras
:Field Public Changes←0
:Field Public Other
scaled←{⍵×hidden}
:Class Part
:EndClass
∇make n
:Access Public
:Implements Constructor
hidden←10×Size←n ⋄ Made+←1 ⋄ part←⎕NEW Part
∇
∇r←Kind
:Access Public Override
r←'heir of ',⎕BASE.Kind
∇
∇r←label
:Implements Method Named.Name
r←⍕part
∇
∇count
:Implements Trigger Size
Changes+←1
∇
∇end
:Implements Destructor
⎕←'ended',Size
∇
:Property Keyed Default Scaled
:Access Public
∇r←get arg
r←scaled⊃arg.Indexers
∇
:EndProperty
:Property Area
:Access Public
∇r←get
r←Size×Size
∇
:EndProperty
:EndClass
∇log arg
:Implements Trigger watched
seen←arg.NewValue
∇
a←⎕NEW Heir 2 ⋄ b←⎕NEW Heir 3 ⋄ a.Other←a ⋄ a.outside←5 ⋄ a.⎕DF'mine'
named←Named ⎕CLASS a ⋄ none←0⍴⎕NEW Base ⋄ third←{a[⍵]}
⎕FIX':Class Late: Absent' ':EndClass'
"""
CHECKS = {
    "a.Report": "heir of base1 2",
    "a[1 2],b.(Area,Twice,Made),a.outside": "20 40 9 6 2 5",
    "a.Size←4 ⋄ a.(Changes,Area),b.Changes": "2 16 1",
    "(⍕a.Other),' ',named.Name": "mine #.[Heir].[Part]",
    "(⊃none).Unit": "cm",
    "(⎕INSTANCES Heir)≡a b": "1",
    "c←⎕NEW Heir 1 ⋄ Base.Made": "3",
    "watched←7 ⋄ seen": "7",
    "{2::'kept' ⋄ a.Unit←⍵}0": "kept",
    "⎕FIX':Class Absent' ':EndClass' ⋄ ⎕NEW Late": "#.[Late]",
    "⎕EX'b'": "ended 3",
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved():
    workspace = Workspace()
    assert workspace.run(SOURCE + ")save w") == "fixed\nw.miniapl saved\n"
    return workspace


@pytest.mark.parametrize("file", ["w", FIXTURES / "classes2.miniapl"], ids=["now", "version 2"])
def test_a_workspace_comes_back_whole_and_runs_no_code(file):
    saved()
    workspace = Workspace()
    assert workspace.run(f')load "{file}"').count("\n") == 1
    workspace.run(")save again\n)load again")
    assert {source: workspace.run(source).strip() for source in CHECKS} == CHECKS


def test_only_an_instance_that_is_copied_is_ever_destroyed():
    saved()
    workspace = Workspace()
    assert workspace.run(")copy w b\nb.Area\n⎕NC'Heir'") == "w.miniapl copied\n9\n0\n"
    assert workspace.run(")clear") == "ended 3\nclear ws\n"


def test_python_gets_the_public_data_and_can_call_methods():
    workspace = saved()
    assert workspace["b"] == {"Size": 3, "Made": 2, "Unit": "cm", "Changes": 1, "Area": 9}
    assert workspace["b.Report"]() == "heir of base1 2 3"
    workspace["b.Size"] = 5
    assert workspace["b.Changes"] == 2


def test_a_function_that_uses_an_instance_pickles():
    workspace = saved()
    assert pickle.loads(pickle.dumps(workspace["third"]))(3) == 60
    assert pickle.loads(pickle.dumps(workspace["b.Report"]))() == "heir of base1 2 3"


def test_damage_to_the_record_of_a_class_is_an_apl_error():
    saved()
    with zipfile.ZipFile("w.miniapl") as archive:
        text, data = archive.read("workspace.json"), archive.read("data.bin")
    chance, refused = random.Random(1), 0
    for _ in range(150):
        index = json.loads(text)
        space = chance.choice(index["namespaces"])
        kind = next((k for k in ("class", "instance", "inside", "cast") if k in space), "settings")
        keys = range(2) if isinstance(space[kind], list) else list(space[kind])
        space[kind][chance.choice(keys)] = chance.choice([None, "x", [0], chance.randrange(12)])
        with zipfile.ZipFile("bad.miniapl", "w") as archive:
            archive.writestr("workspace.json", json.dumps(index))
            archive.writestr("data.bin", data)
        try:
            Workspace().run(")load bad")
        except APLError as error:
            refused += "bad.miniapl" in error.message
    assert refused > 75


def load_with_member(name):
    saved()
    with zipfile.ZipFile("w.miniapl") as archive:
        index, data = json.loads(archive.read("workspace.json")), archive.read("data.bin")
    for space in index["namespaces"]:
        space.get("class", {}).get("members", []).append(name)
    with zipfile.ZipFile("odd.miniapl", "w") as archive:
        archive.writestr("workspace.json", json.dumps(index))
        archive.writestr("data.bin", data)
    return Workspace().run(")load odd\nb.Area")


def test_the_name_of_a_member_is_no_pattern():
    assert load_with_member("a(b").endswith("9\n")


def test_the_name_of_a_member_must_be_a_text():
    with pytest.raises(APLError, match=r"odd\.miniapl is damaged"):
        load_with_member(float("nan"))


@pytest.mark.parametrize(
    "change",
    [
        "⎕FIX':Interface Named' '∇r←Other2' '∇' ':EndInterface'",
        "⎕FIX':Class Named' ':EndClass'",
        "Extras.⎕FX'r←(f Each)w' ':Access Public' 'r←f¨w'",
    ],
)
def test_a_class_opens_after_what_it_implements_or_includes_has_changed(change):
    saved().run(f"{change}\n)save")
    workspace = Workspace()
    assert workspace.run(")load w\nb.Area").endswith("9\n")
