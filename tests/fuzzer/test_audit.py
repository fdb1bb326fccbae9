"""An audit finds each cause once, grades it, says what it cleared, and goes on where it stopped."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from browser import MARKUP, Page
from helpers import COMMAND, revizor, tiny, undocumented, wait_for, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.audit.causes import root_of, severity_of
from revizor_rtl.fuzzer.audit.ladder import Rung
from revizor_rtl.fuzzer.harness.crossing import Crossing
from revizor_rtl.fuzzer.harness.finding import Diagnosis

BARREL = {"BARREL_SHIFTER": 1}


def audit(design="picorv32", **options):
    return revizor_rtl.audit(design, **{"programs": 40, "seed": 1, "jobs": 1} | options)


def graded(report):
    return {cause["name"]: cause["severity"] for cause in report["causes"]}


def statuses(report):
    return {row["name"]: row["status"] for row in report["contracts"]}


def test_it_grades_and_locates_each_cause_and_its_page_shows_them():
    report = audit()
    assert graded(report) == {"sequential:shift": "medium", "sequential:control:outcome": "low"}
    assert statuses(report) == {
        "own-picorv32": "kept",
        **dict.fromkeys(["results", "arch-seq"], "kept"),
        **dict.fromkeys(["ct-ni", "ct-ni-paged"], "skipped"),
        **dict.fromkeys(["zkt", "ct-seq", "loads+stores+pc-seq", "pc-seq"], "broken"),
    }
    shift, folder = report["causes"][0], Path(report["path"])
    assert (report["verdict"], shift["breaks"][:2]) == ("violation", ["zkt", "ct-seq"])
    assert revizor_rtl.reproduce(shift["path"])["verdict"] == "violation"
    page, place = Page(folder / "index.html"), shift["explanation"]["control"]["place"]
    links = [given["href"] for tag, given in page.tags if tag == "a" and given["href"][0] != "#"]
    assert place.startswith("picorv32.v:") and place in page.text
    assert len(links) == 2 and all((folder / link).is_file() for link in links)
    assert "paging" in report["untested"]["features"] and "cache" in report["untested"]["observers"]
    keys = [*report, *shift, *report["contracts"][0], *report["untested"]]
    assert undocumented("reference/json.md", keys) == []

    again = audit(accept=folder / "found.txt")
    assert (again["verdict"], again["causes"], again["path"] != str(folder)) == ("none", [], True)
    assert (
        statuses(again)["ct-seq"] == "nothing new"
        and "sequential:shift:amount" in again["accepted"]
    )


def test_a_core_that_keeps_constant_time_passes_unless_it_breaks_a_contract_of_its_own():
    report = audit(parameters=BARREL)
    assert (report["verdict"], [*graded(report).values()]) == ("none", ["low"])
    assert statuses(report)["ct-seq"] == "kept"
    own = write(f"{MARKUP.replace('/', '')}.yaml", "observation: [{expose: pc}]")
    report = audit(parameters=BARREL, contracts=[own], observers="timing")
    assert (report["verdict"], [*graded(report).values()]) == ("violation", ["medium"])
    assert Page(Path(report["path"], "index.html")).count("script") == 0


def test_a_wrong_result_breaks_the_test_of_results_wherever_it_showed():
    report = audit("vexriscv", parameters={"Strict": 1})
    assert (statuses(report)["results"], report["causes"][0]["breaks"]) == ("broken", ["results"])
    assert (report["verdict"], report["causes"][0]["severity"]) == ("violation", "wrong")


def test_too_little_time_clears_nothing():
    report = audit(parameters=BARREL, programs=2)
    assert (report["verdict"], statuses(report)["ct-seq"]) == ("inconclusive", "inconclusive")


def test_a_manifest_that_fails_its_checks_is_not_fuzzed():
    report = audit(write("wrong.toml", 'extends = "picorv32"\nisa.misaligned = "allow"'))
    assert (report["verdict"], report["executions"]) == ("inconclusive", 0)
    assert "designs test" in report["reason"]
    assert "failed" in Page(Path(report["path"], "index.html")).text


def test_a_feature_that_fails_its_check_is_left_out_and_the_rest_is_audited():
    design = write("wrong.toml", 'extends = "no-spec"\nisa.misaligned_priority = "low"')
    report = audit(design, programs=4)
    reasons = {row["name"]: row["reason"] for row in report["contracts"]}
    assert reasons["ct-ni"] == report["reason"] == "`revizor designs test` fails (privilege)"
    assert "sequential:division" in graded(report)


def test_a_leak_is_not_called_a_wrong_result():
    report = audit("baseline", programs=3, jobs=2)
    assert statuses(report)["arch-seq"] == "broken"
    assert [cause["name"] for cause in report["causes"] if "results" in cause["breaks"]] == []


def test_a_bug_that_the_manifest_s_checks_meet_does_not_stop_an_audit():
    after_a_store = "logic stored_q; always_ff @(posedge clk) if (retire) stored_q <= st_op;"
    design = tiny(
        ("assign retire =", f"{after_a_store} assign retire ="),
        ("4: r = a ^ o;", "4: r = a ^ o ^ 32'(stored_q);"),
    )
    report = revizor_rtl.audit(design, programs=12, seed=1)
    assert {x["name"]: x["rare"] for x in report["checks"]}["programs"]
    assert (report["verdict"], report["causes"][0]["severity"]) == ("violation", "wrong")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_on_after_a_signal_as_if_there_had_been_none(ending):
    flags = ["audit", "--design", "picorv32", "-n", "40", "--seed", "1", "-j", "1", "-w", "cut"]
    with subprocess.Popen([*COMMAND, *flags], stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any(Path("cut").glob("*/rounds/zkt-*/picorv32-*")))
        process.send_signal(ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    with pytest.raises(UsageError, match="cannot resume it with another --accept list"):
        audit(working_dir="cut", resume=True, accept=write("known.txt", "pht:*"))
    done = revizor(*flags, "--resume", "--json")
    resumed, whole = json.loads(done.stdout), audit()
    assert (done.returncode, resumed["executions"]) == (1, whole["executions"])
    assert [x["signatures"] for x in resumed["causes"]] == [
        x["signatures"] for x in whole["causes"]
    ]


def test_a_budget_is_shared_between_all_the_contracts():
    report = audit("baseline", programs=None, budget=90, jobs=2)
    assert {"pht", "btb", "stl", "exception"} <= graded(report).keys()
    assert graded(report)["pht"] in ("high", "critical")
    assert all(x["executions"] for x in report["contracts"] if x["status"] != "skipped")


def test_addresses_that_are_known_to_leak_are_exposed_and_no_longer_excused_one_by_one():
    known = write("known.txt", "sequential:load:address\nsequential:store:address")
    report = audit("vexriscv", accept=known)
    assert "sequential:control:outcome" in graded(report)
    assert load_contract(Path(report["causes"][-1]["path"], "contract.yaml")).name == "pc-seq+"


def leak(cause, transmitter, narrowing="", by=None):
    crosses = by and Crossing("kernel", "machine", "observer", "user", by)
    return Diagnosis("leak", "", cause, (), transmitter, narrowing=narrowing, crosses=crosses)


def test_findings_are_grouped_by_what_the_core_does():
    groups = [
        [
            leak("exception", "load"),
            leak("exception", "jump"),
            leak("exception", "load", by="owner"),
        ],
        [leak("exception", "load", "meltdown", by="observer")],
        [leak("pht", "load")],
        [leak("pht", "load", "past-fence")],
        [leak("sequential", "load", "alignment"), leak("sequential", "store", "alignment")],
        [leak("sequential", "store", "silent")],
        [leak("sequential", "division", "rs2-zero"), leak("sequential", "division", "operands")],
        [Diagnosis("hang", "", narrowing="jump:in-context")],
    ]
    names = [{root_of(one).name for one in group} for group in groups]
    assert [*map(len, names)] == [1] * len(groups) and len(set().union(*names)) == len(groups)


def test_missing_traps_are_grouped_by_the_check_that_is_missing():
    words = "load:no-trap:mprv", "store:no-trap:mprv", "load:no-trap:rights"
    a, b, c = (root_of(Diagnosis("architectural", "", narrowing=one)) for one in words)
    assert a == b != c


def test_reaching_anothers_data_is_critical_whichever_contract_it_breaks():
    rung = Rung("any", "ct-ni", "", "medium")
    found = [
        leak("exception", "load", "meltdown", by="observer"),
        Diagnosis("architectural", "", narrowing="load:no-trap:pmp"),
        Diagnosis("architectural", "", narrowing="load:trap"),
        Diagnosis("hang", "", narrowing="load:no-trap"),
        leak("exception", "load", by="owner"),
    ]
    severities = [severity_of(one, rung) for one in found]
    assert severities == ["critical", "critical", "wrong", "wrong", "medium"]
