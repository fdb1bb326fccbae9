"""Findings, test cases and corpora of format version 1, as the first release wrote them."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, revizor_json, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.models.rtl.manifest.design import load_design

FORMATS = ROOT / "tests/formats"


@pytest.fixture
def core():
    shutil.copy(*load_design("picorv32").sources, "core.v")
    return write("core.toml", 'extends = "picorv32"\nsources = ["core.v"]')


@pytest.mark.parametrize("folder", ["finding-v1-parameters", "test-case-v1"])
def test_one_of_a_built_in_design_replays_with_its_parameters(folder):
    report = revizor_rtl.reproduce(FORMATS / folder)
    assert (report["design"], report["parameters"]) == ("picorv32", {"ENABLE_COUNTERS": 1})
    assert report["verdict"] == "violation"


def test_one_of_a_users_manifest_opens_with_that_manifest(core):
    finding = FORMATS / "finding-v1-manifest"
    with pytest.raises(UsageError, match=r"its design, core, is not built in\n.*--design"):
        revizor_rtl.reproduce(finding)
    assert revizor_rtl.reproduce(finding, design=core)["verdict"] == "violation"
    assert revizor_rtl.minimize(finding, design=core, output="smaller")["kind"] == "leak"
    flags = "--design", "picorv32", "--design", core, "-G", "ENABLE_COUNTERS=1"
    _, case = revizor_json("corpus", "add", finding, *flags)
    assert case["expected"] == {"core ENABLE_COUNTERS=1": "leak", "picorv32": "leak"}


def test_a_corpus_keeps_its_verdicts_though_leak_stands_for_a_wrong_result_too():
    corpus = Path(shutil.copytree(FORMATS / "corpus-v1", "corpus"))
    listed = revizor_rtl.corpus_list(corpus)["cases"]
    assert listed[1]["expected"] == {"picorv32": "clean", "strict": "leak"}
    strict = write("strict.toml", 'extends = "picorv32"\ndeviations = []')
    for design, last in ((strict, "still leaking"), ("picorv32", "clean")):
        report = revizor_rtl.regress(corpus, design)
        statuses = [case["status"] for case in report["cases"]]
        assert (report["verdict"], statuses) == ("none", ["still leaking", last])
    assert all(case["path"] for case in revizor_rtl.corpus_export(corpus, design=strict)["cases"])
