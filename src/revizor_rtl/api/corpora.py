"""`regress` and the `corpus` commands."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from revizor_rtl.api.arguments import (
    Parameters,
    check_parameters,
    check_range,
    names,
    with_btu_traces,
)
from revizor_rtl.api.findings import Opened
from revizor_rtl.fuzzer.campaign.plan import checked_contract
from revizor_rtl.fuzzer.campaign.reports import Report
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus import store
from revizor_rtl.fuzzer.findings.corpus.export import export
from revizor_rtl.fuzzer.findings.corpus.junit import junit as junit_xml
from revizor_rtl.fuzzer.findings.corpus.junit import of_regression
from revizor_rtl.fuzzer.findings.corpus.regress import Outcome, verdict_of, worst
from revizor_rtl.fuzzer.findings.corpus.regress import regress as regress_case
from revizor_rtl.fuzzer.findings.stored_design import NeedsManifest, labelled
from revizor_rtl.fuzzer.harness.finding import Verdict
from revizor_rtl.fuzzer.harness.target import STRONG, Target
from revizor_rtl.fuzzer.workers.pool import isolated, run_all
from revizor_rtl.models.rtl.manifest.design import builtin_designs, load_design
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import RevizorError, UsageError
from revizor_rtl.support.folders import write_file, write_folder
from revizor_rtl.support.programs import usable_cores

STATUSES = ("newly leaking", "fails differently", "still leaking", "fixed", "clean", "skipped")
NOT_BUILT_IN = "it names no built-in design: give --design"


def corpus_add(
    finding: str | Path,
    corpus: str | Path = "revizor-corpus",
    *,
    name: str | None = None,
    description: str = "",
    designs: Iterable[str | Path] = (),
    parameters: Parameters | None = None,
    btu_traces: str | None = None,
    progress: Progress = quiet,
) -> Report:
    """Store a finding, minimised, with what its own design and each of `designs` do with it.

    If its own design is not built in, the first manifest among `designs` stands for that.
    `parameters` and `btu_traces` apply to its own design alone.
    """
    if os.path.isfile(Path(corpus, store.CASE)):
        raise UsageError(f"{corpus}: this is a case, and not a corpus", "Name the folder above it.")
    storage.check_writable(Path(corpus))
    others, parameters = list(names(designs)), with_btu_traces(parameters, btu_traces)
    try:
        opened = Opened.of(finding, None, parameters, progress)
    except NeedsManifest:
        if not (manifests := [one for one in others if fold(one) not in builtin_designs()]):
            raise
        others.remove(manifests[0])
        opened = Opened.of(finding, manifests[0], parameters, progress)
    name = store.check_name(opened.stored.folder.resolve().name if name is None else name)
    smaller = opened.minimised()
    observers = () if STRONG in opened.target.requested else opened.target.observers
    expected: dict[str, store.Expected] = {
        store.label(opened.target.design): smaller.diagnosis.kind
    }
    for design in others:
        target = Target.of(load_design(design), progress=progress)
        outcome = isolated(
            partial(regress_case, smaller.witness, target, opened.contract, observers)
        )
        if outcome.skipped:
            progress(f"No verdict for {target.design.name}: {outcome.skipped}")
        else:
            expected[store.label(target.design)] = outcome.seen
    folder = Path(corpus) / name
    description = description or smaller.diagnosis.detail.partition("; ")[0]
    case = store.Case(folder, description, expected, observers)
    store.add_case(case, opened.files(smaller))
    return _listed(case)


def corpus_list(corpus: str | Path | None = None) -> Report:
    """The cases of a corpus, which is the built-in one unless another is named."""
    return {"cases": [_listed(case) for case in store.load_corpus(Path(corpus or store.BUILTIN))]}


def _listed(case: store.Case) -> Report:
    summary = storage.load_summary(case.folder)
    return {
        "name": case.name,
        "path": str(case.folder.absolute()),
        "description": case.description,
        "signature": summary.signature,
        "instructions": summary.instructions,
        "expected": dict(case.expected),
    }


def corpus_export(
    corpus: str | Path | None = None,
    *,
    output: str | Path = "revizor-export",
    design: str | Path = "baseline",
    parameters: Parameters | None = None,
    progress: Progress = quiet,
) -> Report:
    """Write the images of a corpus's cases, or of one finding, linked for a design."""
    path = Path(corpus or store.BUILTIN)
    is_finding = os.path.isfile(path / storage.SUMMARY)
    folders = [path] if is_finding else [case.folder for case in store.load_corpus(path)]
    storage.check_writable(Path(output))
    target, cases = Target.of(load_design(design, parameters), progress=progress), []
    for folder in folders:
        stored, name = storage.load_finding(folder), folder.resolve().name
        try:
            files = isolated(partial(export, stored.witness, target))
            cases.append(
                {
                    "name": name,
                    "path": str(write_folder(Path(output, name).absolute(), files)),
                    "detail": "",
                }
            )
        except UsageError as error:
            cases.append({"name": name, "path": "", "detail": error.message})
    return {"design": store.label(target.design), "cases": cases}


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
) -> Report:
    """Replay a corpus on a design, or else each case on the designs that it has verdicts for."""
    check_range("--jobs", jobs, 1, 1024)
    parameters = with_btu_traces(parameters, btu_traces)
    check_parameters(parameters, design)
    if update and corpus is None:
        raise UsageError(
            "--update does not change the built-in corpus", "Name a corpus of your own."
        )
    if junit:
        storage.check_output(Path(junit), (".xml",))
    cases = store.load_corpus(Path(corpus or store.BUILTIN))
    loaded = [
        (storage.load_finding(c.folder), checked_contract(c.folder / storage.CONTRACT))
        for c in cases
    ]
    chosen = (
        None if design is None else Target.of(load_design(design, parameters), progress=progress)
    )

    @cache
    def named(label: str) -> Target | None:
        builtin = labelled(label)
        return Target.of(builtin, progress=progress) if builtin else None

    rows, tasks = [], []
    for case, (stored, contract) in zip(cases, loaded, strict=True):
        for label in [store.label(chosen.design)] if chosen else case.expected or ["(none)"]:
            if target := chosen or named(label):
                tasks.append(
                    partial(regress_case, stored.witness, target, contract, case.observers)
                )
            rows.append((case, stored.summary, label, target is not None))
    outcomes = iter(run_all(tasks, jobs or usable_cores()))

    results, seen = [], defaultdict[Path, dict[str, store.Expected]](dict)
    for case, summary, label, runs in rows:
        outcome = next(outcomes) if runs else Outcome(skipped=NOT_BUILT_IN, is_faulty=True)
        if isinstance(outcome, RevizorError):
            raise outcome.within(case.folder)
        assert outcome is not None
        results.append(_result(case, summary, label, outcome, strict))
        if not outcome.skipped:
            seen[case.folder][label] = outcome.seen
    for case in cases if update else ():
        if (expected := {**case.expected, **seen[case.folder]}) != case.expected:
            store.update_case(replace(case, expected=expected))

    counts = Counter(result["status"] for result in results)
    none_ran: list[Verdict] = ["inconclusive"] if counts["skipped"] == len(results) else []
    report = {
        "verdict": worst([*map(verdict_of, results), *none_ran]),
        "counts": {status: counts[status] for status in STATUSES},
        "cases": results,
    }
    if junit:
        write_file(Path(junit), junit_xml("revizor regress", of_regression(report)))
    return report


def _result(
    case: store.Case, summary: storage.Summary, label: str, outcome: Outcome, strict: bool
) -> Report:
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
        "signature": found and found.signature,
        "environments": outcome.environments,
        "detail": detail,
    }


def _designs(case: store.Case, summary: storage.Summary) -> set[str]:
    """Those that have run it, with whichever parameters."""
    return {summary.design, *map(store.design_name, case.expected)}


def examples(folder: str | Path = "corpora") -> Report:
    """Copy the programs and findings that the manual's commands name to a new folder."""
    if os.path.lexists(folder):
        raise UsageError(f"{folder}: it exists", "Name another folder.")
    paths = filter(Path.is_file, store.EXAMPLES.rglob("*"))
    files = {str(path.relative_to(store.EXAMPLES)): path.read_bytes() for path in paths}
    return {"path": str(write_folder(Path(folder).absolute(), files)), "files": len(files)}
