"""The findings that earlier nights have kept for one row."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

from revizor_rtl.fuzzer import storage
from revizor_rtl.fuzzer.corpus import store
from revizor_rtl.fuzzer.corpus.regress import Outcome, regress
from revizor_rtl.fuzzer.finding import Diagnosis, Finding
from revizor_rtl.fuzzer.runner import Recipe
from revizor_rtl.fuzzer.workers import run_all
from revizor_rtl.support.errors import RevizorError


def replayed(folder: Path, recipe: Recipe, jobs: int) -> Iterator[tuple[Path, Diagnosis | None]]:
    """Each case, and how it fails on tonight's design and contract."""
    cases = store.load_corpus(folder) if any(folder.glob(f"[!.]*/{store.CASE}")) else []
    witnesses = [storage.load_finding(case.folder).witness for case in cases]
    tasks = [partial(regress, witness, recipe.target, recipe.contract) for witness in witnesses]
    for case, outcome in zip(cases, run_all(tasks, jobs), strict=True):
        if isinstance(outcome, RevizorError):
            raise outcome.within(case.folder)
        yield case.folder, (outcome or Outcome()).diagnosis


def keep(folder: Path, finding: Finding, recipe: Recipe) -> None:
    """Under its signature, with a number if an earlier bug had that too."""
    name = quote(finding.diagnosis.signature.replace(":", "-"), safe="")
    taken = sum(os.path.isdir(path) for path in folder.glob(f"{name}*"))
    expected: dict[str, store.Expected] = {store.label(recipe.target.design): "leak"}
    path = folder / (f"{name}-{taken + 1}" if taken else name)
    case = store.Case(path, finding.diagnosis.detail.partition("; ")[0], expected)
    store.add_case(case, storage.finding_files(finding, recipe))
