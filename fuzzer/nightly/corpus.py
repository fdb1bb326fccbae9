"""The findings that earlier nights have kept for one row."""

from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus import store
from revizor_rtl.fuzzer.findings.corpus.regress import Outcome, regress
from revizor_rtl.fuzzer.harness.finding import Finding
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.workers.pool import run_all
from revizor_rtl.support.errors import RevizorError
from revizor_rtl.support.folders import free_name


def replayed(folder: Path, recipe: Recipe, jobs: int) -> Iterator[tuple[Path, Outcome]]:
    """Each case, and how it fails on tonight's design and contract."""
    cases = store.load_corpus(folder) if _has(folder) else []
    witnesses = [storage.load_finding(case.folder).witness for case in cases]
    tasks = [partial(regress, witness, recipe.target, recipe.contract) for witness in witnesses]
    for case, outcome in zip(cases, run_all(tasks, jobs), strict=True):
        if isinstance(outcome, RevizorError):
            raise outcome.within(case.folder)
        yield case.folder, outcome or Outcome()


def strays(folder: Path, slugs: Container[str]) -> list[Path]:
    """The corpora in this folder that no row would replay."""
    return [path for path in sorted(folder.glob("*")) if path.name not in slugs and _has(path)]


def _has(folder: Path) -> bool:
    return any(any(folder.glob(f"[!.]*/{name}")) for name in (store.CASE, storage.SUMMARY))


def keep(folder: Path, finding: Finding, recipe: Recipe, earlier: Path | None = None) -> Path:
    """In place of its `earlier` form, or else under its signature."""
    name = quote(finding.diagnosis.signature.replace(":", "-"), safe="")
    expected: dict[str, store.Expected] = {
        store.label(recipe.target.design): finding.diagnosis.kind
    }
    path = earlier or free_name(folder / name)
    case = store.Case(path, finding.diagnosis.detail.partition("; ")[0], expected)
    store.add_case(case, storage.finding_files(finding, recipe), replace=bool(earlier))
    return path
