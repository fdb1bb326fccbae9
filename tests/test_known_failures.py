"""`regress` and `nightly` pass only on what they have replayed, and found to be as it was."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, mutant, revizor_json, write

import revizor_rtl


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
