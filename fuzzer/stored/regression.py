"""`regress`: replays a corpus, and compares what happens with what its cases expect."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus import store
from revizor_rtl.fuzzer.findings.corpus.junit import junit as junit_xml
from revizor_rtl.fuzzer.findings.corpus.junit import of_regression
from revizor_rtl.fuzzer.findings.corpus.regress import Outcome, verdict_of, worst
from revizor_rtl.fuzzer.findings.corpus.regress import regress as regress_case
from revizor_rtl.fuzzer.findings.stored_design import labelled
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import run_all
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.rtl.build.library import building_with
from revizor_rtl.models.rtl.manifest.design import (
    Parameters,
    check_parameters,
    load_design,
    with_btu_traces,
)
from revizor_rtl.results import Verdict
from revizor_rtl.support.arguments import check_range
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError, UsageError
from revizor_rtl.support.folders import check_output, write_file
from revizor_rtl.support.programs import usable_cores

STATUSES = ("newly leaking", "fails differently", "still leaking", "fixed", "clean", "skipped")
NOT_BUILT_IN = "it names no built-in design: give --design"


def regress(
    corpus: str | Path | None = None,
    design: str | Path | None = None,
    *,
    parameters: Parameters | None = None,
    junit: str | Path | None = None,
    strict: bool = False,
    update: bool = False,
    jobs: int | None = None,
    btu_traces: str | None = None,
    progress: Progress = quiet,
) -> results.Regression:
    """Replay a corpus on a design, or else each case on the designs that it has verdicts for."""
    check_range("--jobs", jobs, 1, 1024)
    parameters = with_btu_traces(parameters, btu_traces)
    check_parameters(parameters, design)
    if update and corpus is None:
        raise UsageError(
            "--update does not change the built-in corpus", "Name a corpus of your own."
        )
    if junit:
        check_output(Path(junit), (".xml",))
    cases = store.load_corpus(Path(corpus or store.BUILTIN))
    loaded = [
        (storage.load_finding(c.folder), checked_contract(c.folder / storage.CONTRACT))
        for c in cases
    ]

    @cache
    @building_with(jobs)
    def named(label: str) -> Target | None:
        builtin = labelled(label)
        return Target.of(builtin, progress=progress) if builtin else None

    with building_with(jobs):
        chosen = (
            None
            if design is None
            else Target.of(load_design(design, parameters), progress=progress)
        )

    rows, tasks = [], []
    for case, (stored, contract) in zip(cases, loaded, strict=True):
        for label in [store.label(chosen.design)] if chosen else case.expected or ["(none)"]:
            if target := chosen or named(label):
                tasks.append(
                    partial(regress_case, stored.witness, target, contract, case.observers)
                )
            rows.append((case, stored.summary, label, target is not None))
    outcomes = iter(run_all(tasks, jobs or usable_cores()))

    replayed, seen = [], defaultdict[Path, dict[str, store.Expected]](dict)
    for case, summary, label, runs in rows:
        outcome = next(outcomes) if runs else Outcome(skipped=NOT_BUILT_IN, is_faulty=True)
        if isinstance(outcome, RevizorError):
            raise outcome.within(case.folder)
        assert outcome is not None
        replayed.append(_result(case, summary, label, outcome, strict))
        if not outcome.skipped:
            seen[case.folder][label] = outcome.seen
    for case in cases if update else ():
        if (expected := {**case.expected, **seen[case.folder]}) != case.expected:
            store.update_case(replace(case, expected=expected))

    counts = Counter(result["status"] for result in replayed)
    none_ran: list[Verdict] = ["inconclusive"] if counts["skipped"] == len(replayed) else []
    report: results.Regression = {
        "verdict": worst([*map(verdict_of, replayed), *none_ran]),
        "counts": {status: counts[status] for status in STATUSES},
        "cases": replayed,
    }
    if junit:
        write_file(Path(junit), junit_xml("revizor regress", of_regression(report)))
    return report


def _result(
    case: store.Case, summary: storage.Summary, label: str, outcome: Outcome, strict: bool
) -> results.ReplayedCase:
    expected, found = case.expected.get(label), outcome.diagnosis
    was_failing = expected not in (None, "clean")
    if outcome.skipped:
        status, detail = "skipped", outcome.skipped
    elif found and store.is_expected(found.kind, expected, summary.kind):
        status, detail = "still leaking", found.detail
    elif found:
        status, detail = "fails differently" if was_failing else "newly leaking", found.detail
    else:
        status = "fixed" if was_failing else "clean"
        detail = f"nothing in {outcome.environments} environments"
    failing = {
        "newly leaking": True,
        "fails differently": True,
        "still leaking": strict,
        "skipped": outcome.is_faulty or store.design_name(label) in _designs(case, summary),
    }
    return {
        "name": case.name,
        "description": case.description,
        "design": label,
        "expected": expected,
        "status": status,
        "failed": failing.get(status, False),
        "signature": found.signature if found else None,
        "environments": outcome.environments,
        "detail": detail,
    }


def _designs(case: store.Case, summary: storage.Summary) -> set[str]:
    """Those that have run it, with whichever parameters."""
    return {summary.design, *map(store.design_name, case.expected)}
