"""Each root cause of the catalogue has a change that closes it alone, and is on its page."""

import json
import re
import shutil
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from helpers import ROOT, installed, write

import revizor_rtl
from revizor_rtl.fuzzer.findings.stored_design import labelled
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.models.rtl.manifest.promises import kept_contract
from revizor_rtl.models.rtl.mutants import at_lines

CATALOGUE = ROOT / "corpora/catalogue"
CAUSES = tomllib.loads((CATALOGUE / "causes.toml").read_text())


def labels():
    cases = revizor_rtl.corpus_list(CATALOGUE)["cases"]
    return {case["name"]: next(iter(case["expected"])) for case in cases}


def patched(design, patch):
    return at_lines("patched", design.name, patch).write(Path("patched"))


def failures(design, parameters):
    report = revizor_rtl.regress("cases", design, parameters=parameters)
    assert not report["counts"]["skipped"]
    return {case["name"]: case["signature"] for case in report["cases"] if case["signature"]}


@pytest.mark.parametrize("name", CAUSES)
def test_a_cause_is_closed_by_its_change_which_leaves_the_others(name):
    cause, known = CAUSES[name], labels()
    core = installed(known[name].split()[0])
    design = labelled(known[name])
    for other, label in known.items():
        if label.split()[0] == core:
            shutil.copytree(CATALOGUE / other, Path("cases", other))

    before = failures(core, design.overrides)
    assert is_among(before[name], [cause.get("signature", before[name])])
    changed = patched(design, cause["patch"]) if "patch" in cause else core
    changed = write("closed.toml", f'extends = "{changed}"\n{cause.get("manifest", "")}')
    after = failures(changed, design.overrides | cause.get("closed_by", {}))
    assert before.keys() - after.keys() == {name, *cause.get("also", ())}
    assert after.items() <= before.items()


def test_the_patches_for_a_core_s_wrong_results_apply_together():
    patches = {}
    for case in revizor_rtl.corpus_list(CATALOGUE)["cases"]:
        ((label, outcome),) = case["expected"].items()
        if outcome != "leak":
            patches.setdefault(label.split()[0], []).append(CAUSES[case["name"]]["patch"])
    assert len(patches["vexriscv"]) > 1
    for core, each in patches.items():
        if len(each) > 1:
            mended = at_lines("mended", installed(core), chain.from_iterable(each))
            assert all(old != new for _, old, new in mended.edits)


def test_a_shipped_contract_allows_its_core_s_leaks_that_need_no_guess():
    blames = {}
    for name, label in labels().items():
        installed(label.split()[0])
        cause = json.loads((CATALOGUE / name / "finding.json").read_text())["cause"]
        if cause == "sequential" and (contract := kept_contract(labelled(label))):
            found = revizor_rtl.reproduce(CATALOGUE / name, contract=contract)["findings"]
            blames[name] = [one["blame"] for one in found]
    assert len(blames) > 20 and not [name for name in blames if "hardware" in blames[name]]


def test_the_page_has_each_cause_with_its_line_and_counts_them():
    page = (ROOT / "docs/reference/catalogue.md").read_text()
    assert labels().keys() == CAUSES.keys()
    standings = []
    for name, cause in CAUSES.items():
        (row,) = re.findall(
            rf"^\| \[`{name}`\]\(\.\./\.\./corpora/catalogue/{name}\).*", page, re.M
        )
        assert cause["place"].endswith(re.search(r"`([\w.]+:\d+)`", row)[1])
        standings += re.findall(r"\| (Documented|Published|Unreported)\b", row)
    counts = [standings.count(word) for word in ("Documented", "Published", "Unreported")]
    said = re.search(r"(\d+) root causes.*?(\d+) are.*?(\d+) are.*?(\d+) are", page)
    assert [*map(int, said.groups())] == [len(CAUSES), *counts] and sum(counts) == len(CAUSES)
