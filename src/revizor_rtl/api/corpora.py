"""The `corpus` commands, and `examples`."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus import store
from revizor_rtl.fuzzer.findings.corpus.export import export
from revizor_rtl.fuzzer.findings.corpus.regress import regress as regress_case
from revizor_rtl.fuzzer.findings.stored_design import NeedsManifest
from revizor_rtl.fuzzer.harness.target import STRONG, Target
from revizor_rtl.fuzzer.stored.opened import Opened
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.rtl.manifest.design import (
    Parameters,
    builtin_designs,
    load_design,
    with_btu_traces,
)
from revizor_rtl.support.arguments import names
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.folders import check_writable, write_folder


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
) -> results.Case:
    """Store a finding, minimised, with what its own design and each of `designs` do with it.

    If its own design is not built in, the first manifest among `designs` stands for that.
    `parameters` and `btu_traces` apply to its own design alone.
    """
    if os.path.isfile(Path(corpus, store.CASE)):
        raise UsageError(f"{corpus}: this is a case, and not a corpus", "Name the folder above it.")
    check_writable(Path(corpus))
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


def corpus_list(corpus: str | Path | None = None) -> results.Cases:
    """The cases of a corpus, which is the built-in one unless another is named."""
    return {"cases": [_listed(case) for case in store.load_corpus(Path(corpus or store.BUILTIN))]}


def _listed(case: store.Case) -> results.Case:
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
) -> results.Export:
    """Write the images of a corpus's cases, or of one finding, linked for a design."""
    path = Path(corpus or store.BUILTIN)
    is_finding = os.path.isfile(path / storage.SUMMARY)
    folders = [path] if is_finding else [case.folder for case in store.load_corpus(path)]
    check_writable(Path(output))
    target = Target.of(load_design(design, parameters), progress=progress)
    cases: list[results.Exported] = []
    for folder in folders:
        stored, name = storage.load_finding(folder), folder.resolve().name
        try:
            files = isolated(partial(export, stored.witness, target))
            written = write_folder(Path(output, name).absolute(), files)
            cases.append({"name": name, "path": str(written), "detail": ""})
        except UsageError as error:
            cases.append({"name": name, "path": "", "detail": error.message})
    return {"design": store.label(target.design), "cases": cases}


def examples(folder: str | Path = "corpora") -> results.Examples:
    """Copy the programs and findings that the manual's commands name to a new folder."""
    if os.path.lexists(folder):
        raise UsageError(f"{folder}: it exists", "Name another folder.")
    paths = filter(Path.is_file, store.EXAMPLES.rglob("*"))
    files = {str(path.relative_to(store.EXAMPLES)): path.read_bytes() for path in paths}
    return {"path": str(write_folder(Path(folder).absolute(), files)), "files": len(files)}
