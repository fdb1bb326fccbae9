"""The third-party cores that `revizor setup --design` installs."""

import pytest
from helpers import ROOT, installed, write

import revizor_rtl

CRYPTO = sorted((ROOT / "corpora/crypto").glob("*.c"))
DESIGNS = ["cva6-64", "cva6", "rocket", "cv32e40p", "cv32e40s", "coreblocks", "cva5", "blackparrot"]


def test_an_rv64_core_computes_as_the_model_does_and_leaks_behind_a_trap():
    design = installed("cva6-64")
    assert revizor_rtl.run(ROOT / "corpora/crypto/chacha20.c", design)["mismatches"] == []
    report = revizor_rtl.fuzz("ct-seq", design, programs=40, inputs=1, seed=1)
    assert (report["findings"], report["executions"]) == ([], 40)
    assert {"addw", "ld", "sd"} <= {*report["exercised"]["instructions"]}
    (found,) = revizor_rtl.fuzz("ct-seq", design, seed=1, include=["faults"])["findings"]
    assert (found["signature"], found["instructions"] <= 5) == ("exception:access", True)


@pytest.mark.parametrize(("target", "is_wrong"), [(0, True), (4, False)])
def test_cva6_runs_past_a_return_to_zero_with_an_empty_stack(target, is_wrong):
    emptying = "la t0, 1f; jr t0; 1: la t0, 2f; jr t0; 2:"
    program = write("p.s", f"main: {emptying} li t0, {target}; jr t0; ret")
    assert bool(revizor_rtl.run(program, installed("cva6-64"))["mismatches"]) == is_wrong


@pytest.mark.parametrize("design", DESIGNS)
def test_a_large_core_passes_every_check_and_runs_the_crypto_corpus(design):
    checks = revizor_rtl.designs_test(installed(design))["checks"]
    assert [one for one in checks if one["status"] == "failed"] == []
    assert [path.name for path in CRYPTO if revizor_rtl.run(path, design)["mismatches"]] == []


def test_a_large_core_that_runs_out_of_order_has_spectre():
    (found,) = revizor_rtl.fuzz("ct-seq", installed("coreblocks"), seed=1, programs=200)["findings"]
    assert (found["signature"], found["instructions"] <= 12) == ("pht:access", True)
    seen = found["explanation"]["divergence"]  # one word's address, and other byte selects
    assert (seen["signal"], len({*seen["seen"]})) == ("dbus_attributes_o", 2)


@pytest.mark.parametrize(
    ("name", "design", "signature"),
    [
        ("loop-past-fences", "coreblocks", "pht:control"),
        ("division-feeds-a-load", "coreblocks", "pht:access"),
        ("denied-load-beside-a-fetch", "cva6", "btb:fetch:by-owner"),
        ("stored-and-then-fetched", "cva6", "btb:fetch:by-owner"),
        ("many-jumps-fetch-it", "cva6", "btb:fetch:by-owner"),
        ("load-waits-for-a-store", "cva6", "sequential:store:address"),
        ("load-meets-a-store", "cva6", "sequential:store:address"),
        ("store-behind-a-store", "cva6", "sequential:store:address"),
    ],
)
def test_a_large_core_s_leak_gets_its_true_cause(name, design, signature):
    finding = ROOT / "tests/fuzzer/misblamed" / name
    (found,) = revizor_rtl.reproduce(finding, design=installed(design))["findings"]
    assert found["signature"] == signature


def test_a_large_core_that_keeps_its_predictors_fetches_another_actor_s_data():
    options = {"seed": 1, "programs": 400, "exclude": ["paging"], "engine": "random"}
    accept = write("known.txt", "exception:*")
    (found,) = revizor_rtl.fuzz("ct-ni", installed("cva6"), accept=accept, **options)["findings"]
    assert found["signature"] == "btb:fetch:by-owner"
    assert found["explanation"]["fetched"] == "owner.data"


def test_a_large_core_that_forwards_a_denied_load_shows_a_handler_s_data_to_a_user():
    accept = write("known.txt", "btb:*\nexception:access:leftover:by-owner")
    options = {"seed": 1, "programs": 400, "accept": accept, "minimize": False}
    (found,) = revizor_rtl.fuzz("ct-ni", installed("cva6"), **options)["findings"]
    assert found["signature"] == "exception:access:meltdown:by-observer"
