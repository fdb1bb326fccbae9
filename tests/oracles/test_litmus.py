"""corpora/litmus: each verdict, cause and transmitter."""

import pytest
from litmus import litmus_cases

import revizor_rtl

CASES = list(litmus_cases())
MECHANISMS = {"pht": "ct-cond", "stl": "ct-bpas", "btb": "sct", "rsb": "sct", "psf": "ct-psf"}
CAUSES = {"seq": "sequential", "fault": "exception"}


def test_the_corpus_has_leaks_and_repairs_for_every_mechanism():
    assert len({case.path for case in CASES}) >= 40
    for prefix, contract in MECHANISMS.items():
        own = [c for c in CASES if c.path.name.startswith(prefix) and c.contract == contract]
        assert {case.verdict for case in own} == {"secure", "leak"}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_verdict(case):
    report = revizor_rtl.check(case.path, case.contract, **case.policy)
    assert (report["verdict"], report["reason"]) == (case.verdict, "")
    assert {leak["line"] for leak in report["leaks"]} <= case.lines
    if case.verdict == "leak":
        mechanism = case.path.name.partition("-")[0]
        cause = "psf" if "psf" in case.contract else CAUSES.get(mechanism, mechanism)
        assert cause in {leak["cause"] for leak in report["leaks"]}
        assert all(x["outside"] or (x["secrets"] and x["differences"]) for x in report["leaks"])
