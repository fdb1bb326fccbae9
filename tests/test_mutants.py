"""Planted bugs are caught. Each needs a build, so benchmarks/mutants.py runs most of them."""

from pathlib import Path

import pytest

import revizor_rtl
from revizor_rtl.models.rtl.mutants import builtin_mutants

MUTANTS = builtin_mutants()


def test_every_mutant_still_applies():
    manifests = [mutant.write(Path(name)) for name, mutant in MUTANTS.items()]
    assert len(manifests) >= 8
    assert all(list(manifest.parent.glob("*.sv")) for manifest in manifests)


@pytest.mark.parametrize("name", ["no-undo", "check-on-target-only"])
def test_an_unguided_campaign_catches(name):
    design, campaign = MUTANTS[name].write(Path(name)), MUTANTS[name].campaign
    report = revizor_rtl.fuzz(design=design, programs=100, seed=1, minimize=False, **campaign)
    assert [finding["blame"] for finding in report["findings"]] == ["hardware"]


def test_a_finding_in_folded_code_is_minimised_slice_by_slice():
    design = MUTANTS["dependencies-after-region"].write(Path("mutant"))
    (finding,) = revizor_rtl.fuzz("libra-strong", design, programs=100, seed=1)["findings"]
    assert finding["signature"] == "sequential:path"
    assert finding["instructions"] <= 10
