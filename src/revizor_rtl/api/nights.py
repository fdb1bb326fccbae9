"""`nightly`: regressions, and then a matrix of campaigns that share a time budget."""

import fcntl
import os
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from dataclasses import replace as changed
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import NamedTuple

from revizor_rtl.api import campaigns, corpora, reporting
from revizor_rtl.api.arguments import check_range, check_seconds, names
from revizor_rtl.fuzzer.campaign.loop import Campaign
from revizor_rtl.fuzzer.campaign.plan import Plan, Settings
from revizor_rtl.fuzzer.campaign.reports import Report
from revizor_rtl.fuzzer.campaign.state import Kept
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.corpus.regress import verdict_of, worst
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.nightly import corpus, judging, summary
from revizor_rtl.fuzzer.nightly.matrix import Row, load_matrix
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError, UsageError
from revizor_rtl.support.programs import usable_cores

_LATEST, _CORPUS, _QUEUES, _LOCK = "latest", "corpus", "queues", "lock"
_PATIENCE = 4  # times its share, for a campaign that has yet to catch what it must
_RESERVE = 0.02  # of the budget, for the last campaign's findings and the reports
_FAIR = 0.5  # of its share of the matrix's budget: with less, a campaign has lacked time
_LEAST_SECONDS, _MINIMISING_SECONDS = 1.0, 60.0  # that a row has, however late it is
_STRAY = (
    "no campaign has this folder's name, so its findings are not replayed. "
    "If you have changed their campaign, give the folder the name that it has in latest/. "
    "Otherwise delete it."
)
_UNPLAYABLE = "An earlier night kept it. If it no longer applies, delete that folder."
_MOST_PAGES = 3  # of findings, since each design needs another build for them


def nightly(
    matrix: str | Path,
    *,
    working_dir: str | Path = "revizor-nightly",
    budget: float | None = None,
    programs: int | None = None,
    only: Iterable[str] = (),
    replace: Mapping[str, str | Path] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> Report:
    """Run a night, and write its reports to `latest` in the working folder.

    Ctrl-C ends it cleanly, with the reports of what has run.
    """
    check_seconds("--budget", budget)
    check_range("-n", programs, 1, 1 << 48)
    check_range("--seed", seed, 0, (1 << 64) - 1)
    check_range("--jobs", jobs, 1, 1024)
    campaigns.check_scheduler(scheduler)
    start, path, folder = time.monotonic(), Path(matrix), Path(working_dir).absolute()
    started = datetime.now(UTC).isoformat(timespec="seconds")
    if os.path.exists(folder / _LOCK):
        with _holding(folder):  # whatever stops this night, the last one's verdict is not its own
            for name in summary.FILES:
                (folder / _LATEST / name).unlink(missing_ok=True)
    declared = load_matrix(path)
    replacements, budget = declared.replacements(replace or {}), budget or declared.budget
    seed = secrets.randbits(32) if seed is None else seed

    entries = []
    for row in declared.chosen(names(only)):
        own = Random(f"{seed}/{row.slug}").getrandbits(32)
        settings = row.settings(path.parent, replacements)
        settings = changed(settings, seed=own, programs=programs or row.programs)
        try:
            plan = campaigns.checked_plan(settings, progress)
        except UsageError as error:
            raise error.within(f"{path}: {row.title}") from None
        entries.append(_Entry(row, settings, plan, row.min_compared or declared.min_compared))

    with _holding(folder):
        shutil.rmtree(folder / _LATEST, ignore_errors=True)
        deadline = start + budget * (1 - _RESERVE)
        pace = declared.budget / sum(row.weight for row in declared.campaigns)
        night = _Night(folder, deadline, pace, jobs or usable_cores(), scheduler, progress)
        for stray in corpus.strays(folder / _CORPUS, {row.slug for row in declared.campaigns}):
            night.fail(str(stray), None, _STRAY)
        try:
            for regression in () if only else declared.regressions:
                night.regress(regression.arguments(path.parent, replacements))
            night.hunt(entries)
        except KeyboardInterrupt:
            night.interrupted = True
        times = {"seed": seed, "budget": budget, "seconds": round(time.monotonic() - start, 3)}
        report = night.report(entries) | {"started": started} | times
        summary.write_reports(report, folder / _LATEST)
    return report


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Keep other nights out of the folder."""
    storage.check_writable(folder)
    if os.path.lexists(folder / _LATEST) and not os.path.exists(folder / _LOCK):
        problem = f"{folder / _LATEST}: a night replaces this folder, and no night has made it"
        raise UsageError(problem, "Name another folder with -w.")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            problem = f"{folder}: another night is running in it"
            raise UsageError(problem, "Wait for it, or name another folder with -w.") from None
        yield


_Replay = tuple[Path | None, str, str]  # a corpus, a case and a design


class _Entry(NamedTuple):
    row: Row
    settings: Settings
    plan: Plan
    least: int  # executions to compare


@dataclass
class _Night:
    folder: Path
    deadline: float
    seconds_per_weight: float  # that the matrix allows
    jobs: int
    scheduler: str | None
    progress: Progress
    interrupted: bool = False
    cases: list[Report] = field(default_factory=list)
    results: dict[str, Report] = field(default_factory=dict)  # by slug
    pages: int = 0
    tried: set[_Replay] = field(default_factory=set)
    lacking: dict[_Replay, Report] = field(default_factory=dict)  # a manifest

    def regress(self, arguments: Report) -> None:
        try:
            report = corpora.regress(**arguments, jobs=self.jobs, progress=self.progress)
            self._note(arguments["corpus"], report["cases"])
            is_idle = all(x["status"] == "skipped" and not x["failed"] for x in report["cases"])
            why = "none of its cases could run" * is_idle
        except RevizorError as error:
            why = str(error)
        if why:
            self.fail(str(arguments["corpus"] or "built-in"), arguments["design"], why)

    def _note(self, corpus: Path | None, cases: list[Report]) -> None:
        """One regression may give the manifest that another one of the same corpus lacks."""
        for case in cases:
            key = corpus, case["name"], case["design"]
            if case["detail"] != corpora.NOT_BUILT_IN:
                self.tried.add(key)
                lacking = self.lacking.pop(key, None)
                self.cases = [one for one in self.cases if one is not lacking] + [case]
            elif key not in self.tried and key not in self.lacking:
                self.lacking[key] = case
                self.cases.append(case)

    def fail(self, corpus: str, design: str | None, why: str) -> None:
        about = {"name": corpus, "description": "", "design": design or "any design", "detail": why}
        self.cases.append(about | {"status": judging.BROKEN, "failed": True, "signature": None})

    def hunt(self, entries: list[_Entry]) -> None:
        """Builds come first, and then the controls, which leave their unused time to the others."""
        ready = []
        for entry in entries:
            with self._reporting(entry):
                ready.append(
                    (entry, campaigns.recipe_of(entry.settings, entry.plan, self.progress))
                )
        ready.sort(key=lambda pair: (not pair[0].row.control, not pair[0].row.catch))
        for number, (entry, recipe) in enumerate(ready):
            if self.interrupted:
                return
            share = entry.row.weight / sum(later.row.weight for later, _ in ready[number:])
            with self._reporting(entry), ExitStack() as stack:
                self._run(entry, recipe, share, stack)
            self.progress(f"{entry.row.title}: {summary.outcome(self._result(entry))}")

    @contextmanager
    def _reporting(self, entry: _Entry) -> Iterator[None]:
        """One row's trouble does not cost the others their night."""
        try:
            yield
        except RevizorError as error:
            self._add(entry, [judging.problem(judging.BROKEN, str(error))])

    def _run(self, entry: _Entry, recipe: Recipe, share: float, stack: ExitStack) -> None:
        row, latest = entry.row, self.folder / _LATEST
        cases, failing = self.folder / _CORPUS / row.slug, set()
        for case, outcome in corpus.replayed(cases, recipe, self.jobs):
            if outcome.skipped:
                detail = f"{case}: {outcome.skipped}. {_UNPLAYABLE}"
                self._add(entry, [judging.problem(judging.BROKEN, detail)])
                continue
            self._result(entry)["replayed"] += 1
            if (found := outcome.diagnosis) and row.is_new(found.signature, found.kind):
                failing.add(found.signature)
                detail = f"{found.signature}, which an earlier night kept as {case}: {found.detail}"
                self._add(entry, [judging.problem(judging.NEW, detail)])

        # A known leak could hide another, so it is looked past. A control has no need of that.
        recipe = recipe if row.control else changed(recipe, accepted=row.known)
        place, queue = latest / row.slug, self.folder / _QUEUES / row.slug
        campaign = campaigns.begin(entry.settings, entry.plan, recipe, place, quiet, stack, queue)
        timeout = self._limit(campaign, row, share)
        stored: dict[str, Path] = {}  # by signature

        def is_new(kept: Kept) -> bool:
            return row.is_new(kept.finding.diagnosis.signature, kept.finding.diagnosis.kind)

        def keep(again: bool = False) -> None:
            """At once, since the next night clears `latest` however this one ends."""
            for name, kept in campaign.state.kept.items():
                if is_new(kept) and name not in failing and (again or name not in stored):
                    stored[name] = corpus.keep(cases, kept.finding, recipe, stored.get(name))

        campaign.run(self.jobs, keep, campaigns.cluster(self.scheduler, recipe, self.progress))
        fair = max(_FAIR * row.weight * self.seconds_per_weight, _LEAST_SECONDS)
        is_hurried = timeout <= min(fair, campaign.state.seconds)
        seconds = max(_PATIENCE * share * (self.deadline - time.monotonic()), _MINIMISING_SECONDS)
        campaign.minimise(self.jobs, self.progress, is_new, seconds)
        report, self.interrupted = campaigns.recorded(campaign), campaign.interrupted
        findings: list[Report] = [one | {"page": None} for one in judging.new_findings(row, report)]
        counts = {key: report[key] for key in ("programs", "executions", "compared", "seconds")}
        result = self._result(entry)
        result |= counts | {"signatures": judging.signatures(report), "findings": findings}
        self._add(entry, judging.problems(row, report, campaign.doubt, entry.least, is_hurried))

        keep(again=True)
        result["page"] = self._page(place)
        if findings and self.pages < _MOST_PAGES and not self.interrupted:
            self.pages += 1
            findings[0]["page"] = self._page(Path(findings[0]["path"]), entry.settings)

    def _limit(self, campaign: Campaign, row: Row, share: float) -> float:
        left, state = self.deadline - time.monotonic(), campaign.state
        seconds = max(left * share, _LEAST_SECONDS)

        def is_enough() -> bool:
            is_due = row.control or state.seconds >= seconds
            return is_due and not row.missed({*state.kept, *state.tally.accepted})

        campaign.timeout = max(min(_PATIENCE * seconds, left), seconds)
        campaign.is_enough = is_enough
        return campaign.timeout

    def _page(self, subject: Path, found_with: Settings | None = None) -> str:
        on = found_with or Settings()
        made = reporting.report(
            subject, design=on.design, parameters=on.parameters, progress=self.progress
        )
        return str(Path(made["path"]).relative_to(self.folder / _LATEST))

    def _result(self, entry: _Entry) -> Report:
        blank: Report = {
            "name": entry.row.title,
            "design": entry.plan.design.name,
            "contract": entry.plan.contract.name,
            "seed": entry.settings.seed,
            "verdict": "none",
            "failed": False,
            "problems": [],
            **dict.fromkeys(("programs", "executions", "compared", "seconds", "replayed"), 0),
            "signatures": {},
            "findings": [],
            "page": None,
        }
        return self.results.setdefault(entry.row.slug, blank)

    def _add(self, entry: _Entry, problems: Iterable[Report]) -> None:
        result = self._result(entry)
        result["problems"] += problems
        result["failed"] = bool(result["problems"])
        result["verdict"] = judging.verdict(result["problems"])

    def report(self, entries: list[_Entry]) -> Report:
        for entry in entries:
            if not (self._result(entry)["page"] or self._result(entry)["failed"]):
                self._add(entry, [judging.problem(judging.BROKEN, "the night was interrupted")])
        rows = [self._result(entry) for entry in entries]
        counts = dict(Counter(case["status"] for case in self.cases))
        return {
            "verdict": worst([*(row["verdict"] for row in rows), *map(verdict_of, self.cases)]),
            "interrupted": self.interrupted,
            "path": str(self.folder / _LATEST),
            "campaigns": rows,
            "regressions": {"counts": counts, "cases": self.cases},
        }
