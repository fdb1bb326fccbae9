"""Regression corpora."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import REGRESSIONS, ROOT, revizor, revizor_json, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.models.isa.program.elf import read_elf


def statuses(report):
    return {case["name"]: case["status"] for case in report["cases"]}


@pytest.fixture
def corpus():
    for name in ("pht-access", "stl-access", "shift-amount"):
        shutil.copytree(REGRESSIONS / name, Path("corpus", name))
    return Path("corpus")


def test_the_built_in_corpus_has_its_expected_verdicts():
    report = revizor_rtl.regress()
    assert report["verdict"] == "none"
    assert {(c["expected"], c["status"]) for c in report["cases"]} == {
        ("leak", "still leaking"),
        ("architectural", "still leaking"),
        ("clean", "clean"),
    }
    assert min(c["environments"] for c in report["cases"] if c["status"] == "clean") >= 32


def test_fixed_still_leaking_and_newly_leaking(corpus):
    write(corpus / "stl-access/case.yaml", "expected: {baseline Stl=0: leak}")
    code, report = revizor_json("regress", corpus, "--design", "baseline", "-G", "Stl=0")
    expected = {"pht-access": "newly leaking", "stl-access": "fixed", "shift-amount": "clean"}
    assert (code, statuses(report)) == (1, expected)
    revizor_rtl.regress(corpus, "baseline", parameters={"Stl": 0}, update=True)
    for flags, code in (((), 0), (("--strict",), 1)):
        status, report = revizor_json(
            "regress", corpus, "--design", "baseline", "-G", "Stl=0", *flags
        )
        assert (status, statuses(report)["pht-access"]) == (code, "still leaking")


def test_a_leak_that_has_moved_does_not_pass():
    case = Path(shutil.copytree(REGRESSIONS / "pht-access", "case"))
    write(case / "environment.json", json.dumps({"flushes": [], "training": ["input-a.json"] * 4}))
    assert revizor_rtl.reproduce(case)["verdict"] == "none"
    (result,) = revizor_rtl.regress(case, "baseline")["cases"]
    assert (result["status"], result["environments"] > 1) == ("still leaking", True)


def test_a_case_that_a_design_cannot_run_is_skipped_with_the_reason(corpus):
    design = write("small.toml", 'extends = "picorv32"\nisa.unsupported = ["shift"]')
    code, report = revizor_json("regress", corpus / "shift-amount", "--design", design)
    assert (code, report["cases"][0]["status"]) == (3, "skipped")
    assert "does not support s" in report["cases"][0]["detail"]


def test_junit_keeps_markup_as_text(corpus):
    (corpus / "pht-access").rename(corpus / '<a b="c">&')
    write(
        corpus / '<a b="c">&' / "case.yaml",
        'description: "]]></x> \\x07"\nexpected: {baseline: clean, mine: leak}',
    )
    assert revizor("regress", corpus, "--junit", "out/r.xml").returncode == 1
    tests = [
        t for t in ElementTree.parse("out/r.xml").iter("testcase") if t.get("name") == '<a b="c">&'
    ]
    assert [[child.tag for child in test] for test in tests] == [
        ["failure", "system-out"],
        ["error", "system-out"],
    ]
    assert tests[0].findtext("system-out").startswith("]]></x>")


def test_add_minimises_records_verdicts_and_overwrites_nothing():
    finding = ROOT / "tests/formats/finding-v1"
    case = revizor_rtl.corpus_add(finding, "mine", name="first", designs=["no-spec"])
    assert case["expected"] == {"baseline": "leak", "no-spec": "clean"}
    assert case["instructions"] <= 10 and revizor_rtl.corpus_list("mine")["cases"] == [case]
    assert not any(str(ROOT) in path.read_text() for path in Path("mine/first").iterdir())
    for name, message in (("first", "such a case already"), ("../x", "cannot be a folder's name")):
        with pytest.raises(UsageError, match=message):
            revizor_rtl.corpus_add("mine/first", "mine", name=name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 3", "version 3 is newer"),
        ("expected: {baseline: ", "not valid YAML"),
        ("expected: {a: b}", "expected"),
    ],
)
def test_a_damaged_case_gets_a_reason(corpus, text, message):
    write(corpus / "pht-access/case.yaml", text)
    with pytest.raises(UsageError, match=f"(?s)case.yaml.*{message}"):
        revizor_rtl.regress(corpus)


def test_export_gives_the_same_bytes_as_elf_and_as_hex_and_the_inputs_differ_in_one():
    (case,) = revizor_rtl.corpus_export(REGRESSIONS / "shift-amount", design="picorv32")["cases"]
    folder, images = Path(case["path"]), []
    summary = json.loads((folder / "export.json").read_text())
    for name in ("input-a", "input-b"):
        elf = read_elf((folder / f"{name}.elf").read_bytes(), folder)
        assert elf.entry == summary["reset_vector"] and "main" in {s.name for s in elf.symbols}
        for section, kind in zip(elf.sections, ("code", "data"), strict=True):
            start, *words = (folder / f"{name}.{kind}.hex").read_text().split()
            assert summary[kind] + 4 * int(start[1:], 16) == section.address
            assert b"".join(bytes.fromhex(word)[::-1] for word in words) == section.content
        images.append(b"".join(section.content for section in elf.sections))
    assert sum(x != y for x, y in zip(*images, strict=True)) == 1


def test_a_manifest_named_like_a_built_in_design_is_not_taken_for_it():
    design = write("picorv32.toml", 'extends = "picorv32"\nisa.unsupported = ["multiply"]')
    (found,) = revizor_rtl.fuzz("ct-seq", design, seed=1)["findings"]
    assert revizor_rtl.corpus_add(found["path"], "mine", name="x")["expected"] == {
        "picorv32.toml": "leak"
    }
    assert statuses(revizor_rtl.regress("mine")) == {"x": "skipped"}
    assert statuses(revizor_rtl.regress("mine", design)) == {"x": "still leaking"}
    with pytest.raises(UsageError, match="is not built in"):
        revizor_rtl.reproduce("mine/x")


def test_a_case_that_can_test_nothing_is_not_called_fixed_and_none_is_left_out(corpus):
    shutil.copy(corpus / "pht-access/input-a.json", corpus / "pht-access/input-b.json")
    (corpus / "stl-access/case.yaml").unlink()
    found = statuses(revizor_rtl.regress(corpus, "baseline"))
    assert (found["pht-access"], found["stl-access"]) == ("skipped", "newly leaking")
    assert statuses(revizor_rtl.regress(corpus))["stl-access"] == "skipped"


def test_an_output_replaces_nothing_of_another_kind(corpus):
    case = corpus / "shift-amount"
    for output in (".", "/", case / "program.s"):
        assert revizor("report", case, "-o", output).returncode == 2
        assert revizor("regress", case, "--junit", output).returncode == 2


def test_the_examples_are_copied_whole_and_replace_nothing():
    report = revizor_rtl.examples("é copy")
    assert report["files"] == sum(path.is_file() for path in REGRESSIONS.parent.rglob("*"))
    with pytest.raises(revizor_rtl.UsageError, match="it exists"):
        revizor_rtl.examples("é copy")
