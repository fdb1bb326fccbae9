"""Whole campaigns: each design against its contracts, each pass beside a design that fails."""

import json
import os
import signal
import statistics
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from helpers import COMMAND, contents, mutant, revizor, target, write

import revizor_rtl
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.campaign import starting
from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import Workers, caller
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.support.cache import quiet

FOUR = {"pht", "btb", "rsb", "stl"}
BRANCHES_ONLY = {"exclude": ["indirect", "returns"]}


def fuzz(contract, design, programs, **options):
    options = {"seed": 1, "jobs": 1, "minimize": False} | options
    return revizor_rtl.fuzz(contract, design, programs=programs, **options)


def causes(contract, design, programs, **options):
    report = fuzz(contract, design, programs, nonstop=True, **options)
    assert report["verdict"] == "violation"
    assert {(f["kind"], f["blame"]) for f in report["findings"]} == {("leak", "hardware")}
    return {finding["cause"] for finding in report["findings"]}


def check_keeps(contract, design, programs, **options):
    report = fuzz(contract, design, programs, **options)
    assert (report["verdict"], report["findings"]) == ("none", [])
    assert report["compared"] >= 0.9 * 32 * programs
    assert [path.name for path in Path("revizor-findings").iterdir()] == ["campaigns"]
    return report


def test_baseline_breaks_ct_seq_by_exactly_its_four_mechanisms():
    assert causes("ct-seq", "baseline", 200) - {"unknown"} == FOUR


def test_the_buses_alone_show_all_four():
    assert causes("ct-seq", "baseline-buses", 300) >= FOUR


def test_predictive_forwarding_is_caught():
    assert "psf" in causes("ct-seq", "baseline", 500, parameters={"Psf": 1})


def test_exceptions_are_caught():
    assert "exception" in causes("ct-seq", "baseline", 50, include=["faults"])


def test_the_first_finding_comes_early():
    first = [fuzz("ct-seq", "baseline", 500, seed=seed)["findings"][0] for seed in range(20)]
    assert statistics.median(finding["found_at"] for finding in first) <= 2000


@pytest.mark.parametrize("design", ["no-spec", "no-spec-buses"])
@pytest.mark.parametrize("include", [[], ["faults"]])
def test_no_spec_keeps_ct_seq(design, include):
    report = check_keeps("ct-seq", design, 300, include=include)
    assert bool(report["exercised"]["traps"]) == bool(include)
    if design == "no-spec":
        assert report["exercised"]["squashes"].keys() >= {"pht", "btb", "rsb", "flush"}
    else:
        assert report["observers"] == ["bus", "cache"]


def test_delaying_only_transmitters_keeps_ct_seq():
    check_keeps("ct-seq", "baseline", 300, parameters={"IssuePolicy": 1}, include=["faults"])


@pytest.mark.parametrize(
    ("contract", "leak"), [("loads+stores+pc-seq", "division"), ("pc-seq", "load")]
)
def test_no_spec_breaks_finer_contracts_sequentially(contract, leak):
    findings = fuzz(contract, "no-spec", 30, nonstop=True)["findings"]
    assert {finding["cause"] for finding in findings} == {"sequential"}
    assert any(finding["signature"].startswith(f"sequential:{leak}:") for finding in findings)


def test_baseline_keeps_ct_cond_only_without_store_bypass():
    report = check_keeps("ct-cond", "baseline", 400, parameters={"Stl": 0}, **BRANCHES_ONLY)
    assert report["excluded"] == ["indirect", "returns", "faults", "privilege", "interrupts"]
    assert causes("ct-cond", "baseline", 100, **BRANCHES_ONLY) == {"stl"}


def test_pairs_that_only_deeper_speculation_separates_are_counted_and_not_reported():
    options = {"parameters": {"Psf": 1}, "include": ["faults"], **BRANCHES_ONLY}
    assert check_keeps("ct-cond-bpas-psf-fault", "baseline", 200, **options)["discarded"] > 0


def test_picorv32_leaks_shift_amounts_unless_it_has_a_barrel_shifter():
    check_keeps("ct-seq", "picorv32", 200, parameters={"BARREL_SHIFTER": 1}, include=["faults"])
    check_keeps(
        write("c.yaml", "observation: [ct, {expose: rs2, of: shift, mask: 31}]"), "picorv32", 50
    )
    findings = fuzz("ct-seq", "picorv32", 50, nonstop=True)["findings"]
    assert {finding["signature"] for finding in findings} == {"sequential:shift:amount"}


def test_a_deviation_is_a_finding_unless_the_manifest_declares_it():
    strict = write("d.toml", 'extends = "picorv32"\ndeviations = []\nparameters.BARREL_SHIFTER = 1')
    (finding,) = fuzz("ct-seq", strict, 200, include=["faults"])["findings"]
    assert finding["kind"] == "architectural"
    assert "unchanged on the model" in finding["detail"]


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("ooo_issue_policy.sv", "(unresolved_q | doomed_i)", "unresolved_q", ("leak", "exception")),
        ("ooo_cache.sv", "!is_missing(write_line)", "1'b1", ("architectural", "unknown")),
        (
            "ooo_divider.sv",
            "steps_q <= b == '0 ||",
            "if (b == 1) tag_q <= ~exec_i.tag; steps_q <= b == '0 ||",
            ("hang", "unknown"),
        ),
    ],
    ids=["a known trap casts no shadow", "a store overtakes a refill", "a result goes astray"],
)
def test_a_slip_in_no_spec_is_caught_and_replays(file, old, new, expected):
    design = mutant("no-spec", file, old, new)
    report = fuzz("ct-seq", design, 2000, include=["faults"], minimize=True)
    (finding,) = report["findings"]
    assert (finding["kind"], finding["cause"]) == expected
    (again,) = revizor_rtl.reproduce(finding["path"], design=design)["findings"]
    assert again.items() <= finding.items()
    assert revizor_rtl.reproduce(finding["path"], design="no-spec")["verdict"] == "none"


def test_a_campaign_that_compares_nothing_is_inconclusive():
    report = fuzz("ct-seq", "baseline", 5, inputs=1)
    assert (report["verdict"], report["executions"], report["compared"]) == ("inconclusive", 5, 0)


def test_no_observer_of_our_core_is_silent():
    assert fuzz("ct-seq", "no-spec", 10)["silent"] == []


def test_a_sequential_leak_is_pinned_on_the_least_that_explains_it():
    options = {"parameters": {"BARREL_SHIFTER": 1}, "observers": ["timing"], "nonstop": True}
    (finding,) = fuzz("pc-seq", "picorv32", 100, **options)["findings"]
    assert finding["signature"] == "sequential:branch:outcome"


def test_a_case_with_many_inputs_runs_them_all_and_can_stop_early():
    report = fuzz("ct-seq", "no-spec", 2, inputs=203, jobs=2)
    assert (report["programs"], report["executions"], report["compared"]) == (2, 406, 406)
    recipe = Recipe(
        target("baseline"), load_contract("ct-seq"), Features.select(), 1, 100_000, True
    )
    first = CaseRunner(recipe)(Task(9))
    assert (first.tally.executions, bool(first.findings)) == (64, True)


@pytest.mark.parametrize("nonstop", [False, True])
def test_the_number_of_workers_changes_nothing(nonstop):
    one, three = (
        fuzz("ct-seq", "baseline", 12, seed=5, jobs=jobs, nonstop=nonstop, minimize=True)
        for jobs in (1, 3)
    )
    assert one["findings"]
    assert contents(one) == contents(three)


def test_a_program_with_too_many_wrong_paths_to_trace_is_run_all_the_same():
    target = Target.of(load_design("baseline", {"Stl": 0}))
    features = Features.select(exclude=["indirect", "returns"])
    runner = CaseRunner(Recipe(target, load_contract("ct-cond"), features, 1), max_steps=600)
    tallies = [runner(Task(number)).tally for number in range(12)]
    assert [tally.executions for tally in tallies] == [32] * 12


def test_with_overtime_no_case_that_has_begun_is_left_to_repeat():
    with ExitStack() as stack:
        settings = Settings("ct-seq", "no-spec", seed=1, timeout=1e-9, engine="random")
        campaign = starting.started(settings, Path("found"), quiet, stack)
        campaign.overtime = 600
        campaign.run(1)
    assert campaign.state.merged > 1 and not campaign.state.pending


def test_a_timeout_gives_a_prefix():
    reports = (
        fuzz("ct-seq", "baseline", None, timeout=t, jobs=2, nonstop=True) for t in (2, 8, 60)
    )
    timed = next(report for report in reports if report["findings"])
    assert contents(timed) == contents(fuzz("ct-seq", "baseline", timed["programs"], nonstop=True))


@pytest.mark.parametrize(("design", "cue"), [("baseline", "Found"), ("no-spec", "Fuzzing")])
def test_ctrl_c_is_never_a_finding_and_loses_none(design, cue):
    arguments = ["fuzz", "--contract", "ct-seq", "--design", design, "--nonstop", "--seed", "1"]
    process = subprocess.Popen(
        [*COMMAND, *arguments, "-n", "1000000", "--json", "--expect", "violation"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    )
    assert any(line.startswith(cue) for line in process.stderr)
    os.killpg(process.pid, signal.SIGINT)
    output, errors = process.communicate()

    report = json.loads(output)
    assert (process.returncode, report["interrupted"], report["error"]) == (130, True, None)
    assert "Traceback" not in errors
    saved = sorted(str(path.absolute()) for path in Path().glob("revizor-findings/*-case*"))
    assert saved == sorted(finding["path"] for finding in report["findings"])
    assert report["verdict"] == ("violation" if design == "baseline" else "inconclusive")
    assert all(revizor("reproduce", path).returncode == 1 for path in saved[:2])


def test_a_dead_worker_is_replaced_and_a_task_that_always_kills_one_is_reported():
    results = {}
    with Workers(caller, 1) as workers:
        tasks = [partial(abs, -1), partial(os._exit, 9), partial(abs, -2)]
        for task in tasks:
            workers.submit(task)
        while workers.busy:
            results.update(workers.collect(None))
    first, crash, last = (results[task] for task in tasks)
    assert (first, last) == (1, 2)
    assert "died twice on the same test case (exit code 9)" in crash.message
