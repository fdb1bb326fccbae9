"""`regress` and `nightly` pass only on what they have replayed, and found to be as it was."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ROOT, mutant, revizor, revizor_json, write

import revizor_rtl

LATEST = Path("revizor-nightly/latest")
NO_SHIFTS = 'extends = "picorv32"\nisa.unsupported = ["shift"]'


@pytest.fixture
def case():
    return Path(shutil.copytree(ROOT / "tests/formats/corpus-v1/shift", "corpus/shift"))


@pytest.fixture
def wrong_shifts():
    """Named `core`, on which the case is a known leak."""
    line = "if (reg_sh == 0) begin\n\t\t\t\t\treg_out <= reg_op1"
    edited = mutant("picorv32", "picorv32.v", line, f"{line} ^ 1")
    return write("core.toml", f'extends = "{edited}"')


def statuses(report):
    return [one["status"] for one in report["cases"]]


def test_a_known_leak_that_turns_into_a_wrong_result_fails(case, wrong_shifts):
    code, report = revizor_json("regress", "corpus", "--design", wrong_shifts)
    assert (code, statuses(report)) == (1, ["fails differently"])

    revizor_rtl.regress("corpus", wrong_shifts, update=True)
    (listed,) = revizor_rtl.corpus_list("corpus")["cases"]
    assert listed["expected"] == {"core": "architectural", "picorv32": "leak", "strict": "leak"}
    assert revizor_rtl.regress("corpus", wrong_shifts)["verdict"] == "none"
    leaks_again = write("core.toml", 'extends = "picorv32"')
    assert statuses(revizor_rtl.regress("corpus", leaks_again)) == ["fails differently"]


def matrix(row="", regressions="", least=1):
    campaign = f'{{ name = "row", design = "core.toml", contract = "ct-seq"{row} }}'
    text = f"min_compared = {least}\nregressions = [{regressions}]\ncampaigns = [{campaign}]"
    return write("night.toml", text)


def night(*arguments, **options):
    return revizor_rtl.nightly(matrix(*arguments, **options), programs=2, seed=1, jobs=1)


def junit_counts(file):
    """Jenkins's xunit schema requires these of each suite."""
    suites = list(ElementTree.parse(file).iter("testsuite"))
    assert all(suite.get("name") for suite in suites)
    return [sum(int(x.attrib[key]) for x in suites) for key in ("tests", "failures", "errors")]


def test_a_night_fails_when_a_kept_and_accepted_leak_turns_into_a_wrong_result(case, wrong_shifts):
    shutil.copytree(case, "revizor-nightly/corpus/row/shift")
    accepted = ', accept = "sequential:shift", exclude = "shift"'
    report = night(accepted, "{ corpus = 'corpus', design = 'core.toml' }")
    assert (report["verdict"], statuses(report["regressions"])) == (
        "violation",
        ["fails differently"],
    )
    assert "which an earlier night kept" in report["campaigns"][0]["problems"][0]["detail"]
    assert junit_counts(LATEST / "junit.xml") == [2, 2, 0]


def test_skipping_the_users_own_design_is_no_pass(case):
    done = revizor("regress", "corpus", "--junit", "r.xml")
    assert (done.returncode, "INCONCLUSIVE" in done.stdout) == (3, True)
    assert junit_counts("r.xml") == [3, 0, 2]

    write("core.toml", 'extends = "picorv32"\nparameters.BARREL_SHIFTER = 1')
    write(case / "case.yaml", "expected: {picorv32: leak, core BARREL_SHIFTER=1: clean}")
    bare, named = "{ corpus = 'corpus' }", "{ corpus = 'corpus', design = 'core.toml' }"
    assert night("", bare)["verdict"] == "inconclusive"
    for both in (f"{bare}, {named}", f"{named}, {bare}"):
        report = night("", both)
        assert (report["verdict"], len(report["regressions"]["cases"])) == ("none", 2)


def test_only_a_design_that_never_ran_a_case_may_skip_it(case):
    shutil.copytree(ROOT / "tests/formats/corpus-v1/wrong-result", "corpus/wrong-result")
    for name, verdict in (("another.toml", "none"), ("core.toml", "inconclusive")):
        report = revizor_rtl.regress("corpus", write(name, NO_SHIFTS), parameters={"ENABLE_MUL": 1})
        assert (report["verdict"], statuses(report)) == (verdict, ["skipped", "clean"])


def test_a_kept_finding_that_can_no_longer_run_is_no_pass(case):
    write("core.toml", NO_SHIFTS)
    assert night()["verdict"] == "none"
    shutil.copytree(case, "revizor-nightly/corpus/row/shift")
    report = night()
    (row,) = report["campaigns"]
    assert (report["verdict"], row["replayed"]) == ("inconclusive", 0)
    assert "does not support sra" in row["problems"][0]["detail"]


def test_a_night_that_only_lacked_time_is_inconclusive():
    write("core.toml", NO_SHIFTS)
    catch = ', control = true, catch = "sequential:shift"'
    done = revizor("nightly", matrix(catch), "--budget", "0.01", "-j", "1")
    assert (done.returncode, done.stdout.split(":")[0]) == (3, "INCONCLUSIVE")
    assert junit_counts(LATEST / "junit.xml") == [1, 0, 1]
    for name in ("index.html", "summary.md"):
        text = (LATEST / name).read_text()
        assert "INCONCLUSIVE" in text and "lacked time" in text and "FAILED" not in text
    assert [night(catch, least=n)["verdict"] for n in (64, 65)] == ["violation", "inconclusive"]
