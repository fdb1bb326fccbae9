"""A campaign: tasks run in any order on the workers, and merge in the order of their numbers.

Under every engine but AFL++, a task depends only on the recipe, its number and earlier results. So
a campaign's findings and counts depend only on how many it merged.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.explain.explanation import Explanation, explain
from revizor_rtl.fuzzer.finding import Finding, Verdict
from revizor_rtl.fuzzer.minimiser.minimise import minimise
from revizor_rtl.fuzzer.runner import CaseRunner, Recipe, Task, TaskResult
from revizor_rtl.fuzzer.storage import finding_files, save_finding
from revizor_rtl.fuzzer.subject_runner import SubjectRunner
from revizor_rtl.fuzzer.tally import Tally
from revizor_rtl.fuzzer.workers import Died, Workers, run_all
from revizor_rtl.models.rtl.interface import Observer
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError
from revizor_rtl.support.folders import write_folder

_LOOKAHEAD = 64  # tasks per worker that may be finished before an earlier one is
_GRACE_SECONDS = 5.0  # for the tasks under way at an interruption
_TICK_SECONDS = 0.2
_MOST_LOST = 4  # cases, beyond half of all


class Moment(NamedTuple):
    seconds: float
    executions: int
    coverage: int  # the features, observers and kinds of instruction, squash and event seen so far
    signatures: int


@dataclass
class SavedFinding:
    finding: Finding
    path: Path
    count: int = 1  # of the findings with its signature
    explanation: Explanation | None = None
    smallest: Finding | None = None  # of those, if it is not the first


@dataclass
class Campaign:
    recipe: Recipe
    engine: Engine
    folder: Path
    programs: int | None = None
    timeout: float | None = None
    minimises: bool = True

    tally: Tally = field(default_factory=Tally)
    findings: dict[str, SavedFinding] = field(default_factory=dict)  # the first of each signature
    seconds: float = 0.0  # without minimising
    timeline: list[Moment] = field(default_factory=list)
    interrupted: bool = False
    error: RevizorError | None = None  # what ended it early
    lost: dict[int, str] = field(default_factory=dict)  # the cases that killed their workers
    features: int = 0  # a bit for each that the engine has had measured
    _merged: int = 0  # tasks

    @property
    def silent(self) -> list[Observer]:
        """The observers that never saw anything happen."""
        return [o for o in self.recipe.target.observers if o not in self.tally.active]

    @property
    def _tasks(self) -> int | None:
        return self.programs and self.programs * self.recipe.tasks_per_case

    @property
    def doubt(self) -> str:
        """Why finding nothing would mean nothing, if that is so."""
        if self.error or self.interrupted:
            return "the campaign did not run to its end"
        if self.lost:
            return f"the simulator died on {len(self.lost):,} of the programs"
        if not self.tally.compared:
            return "no two executions were compared"
        if self.recipe.subject and self.tally.faults == self.tally.executions:
            return "the program always trapped: declare its pointers as buffers, such as a0[32]"
        if self.recipe.profile.extension and not self.recipe.subject and not self.tally.offsets:
            return "no two compared executions took different level offsets"
        tests_blocks = self.recipe.contract.both_paths and self.recipe.target.machine.sempe
        if tests_blocks and not self.recipe.subject and not self.tally.depths:
            return "no two compared executions differed in a secure jump's outcome"
        if not self.tally.active:
            return "no observer saw anything happen: check the wrapper's observation ports"
        if self.tally.undecided:
            return f"{self.tally.undecided:,} pairs had too many wrong paths for the model to trace"
        return ""

    @property
    def verdict(self) -> Verdict:
        return "violation" if self.findings else "inconclusive" if self.doubt else "none"

    def run(self, jobs: int, watch: Callable[[], None], progress: Progress = quiet) -> None:
        """Ctrl-C ends it cleanly and sets `interrupted`. Calls `watch` a few times a second."""
        start = time.monotonic()
        submitted = 0
        waiting: dict[int, TaskResult | RevizorError] = {}
        jobs = min(jobs, self._tasks or jobs)
        runner: Callable[[], CaseRunner] = partial(CaseRunner, self.recipe)
        if self.recipe.subject:
            runner = partial(SubjectRunner, self.recipe, self.recipe.subject)
        with self._catching_signals(), Workers(runner, jobs) as workers, self._driving(jobs):
            watch()
            while not self._is_over() and not self.interrupted:
                limit = self._merged + jobs * _LOOKAHEAD
                while workers.has_room and submitted not in (limit, self._tasks):
                    if (task := self._next(submitted)) is None:
                        break
                    workers.submit(task)
                    submitted += 1
                waiting.update(self._collect(workers, submitted not in (limit, self._tasks)))
                while self._merged in waiting and not self._has_stopped():
                    self._merge(waiting.pop(self._merged))
                before, self.seconds = self.seconds, time.monotonic() - start
                if self.seconds // _TICK_SECONDS > before // _TICK_SECONDS:
                    self._note_moment()
                    watch()

            if self.interrupted:
                deadline = time.monotonic() + _GRACE_SECONDS
                while workers.busy and time.monotonic() < deadline:
                    waiting.update(self._collect(workers, False))
                for index in sorted(waiting):
                    if not self._has_stopped():
                        self._merge(waiting[index])
                self.seconds = time.monotonic() - start
        self.timeline.append(self._moment())
        if self.findings and self.minimises and not self.interrupted:
            watch()
            self._minimise(jobs, progress)

    @contextmanager
    def _driving(self, jobs: int) -> Iterator[None]:
        try:
            self.engine.start(jobs)
            yield
        finally:
            self.engine.stop()

    def _next(self, number: int) -> Task | None:
        try:
            return self.engine.task(number)
        except RevizorError as error:
            self.error = error
            return None

    def _collect(
        self, workers: Workers[Task, TaskResult], wants_more: bool
    ) -> Iterator[tuple[int, TaskResult | RevizorError]]:
        sockets = self.engine.sockets if wants_more and workers.has_room else ()
        for task, result in workers.collect(_TICK_SECONDS, sockets):
            try:
                self.engine.finish(task, 0 if isinstance(result, RevizorError) else result.features)
            except RevizorError as error:
                self.error = error
            yield task.number, result

    def _moment(self) -> Moment:
        tally = self.tally
        coverage = len(tally.instructions) + len(tally.squashes) + len(tally.active)
        coverage += len(+tally.events) + self.features.bit_count()
        return Moment(round(self.seconds, 3), tally.executions, coverage, len(self.findings))

    def _note_moment(self) -> None:
        """Moments grow sparser, so that a night's campaign has some hundreds."""
        if not self.timeline or self.seconds >= 1.02 * self.timeline[-1].seconds:
            self.timeline.append(self._moment())

    def _minimise(self, jobs: int, progress: Progress) -> None:
        """Minimise each signature's first and shortest finding, and keep and explain the less."""
        recipe, saved = self.recipe, list(self.findings.values())
        progress(f"Minimising {len(saved)} finding{'s' * (len(saved) > 1)}")
        sources = [
            (one, finding) for one in saved for finding in (one.finding, one.smallest) if finding
        ]
        tasks = [
            partial(minimise, finding, recipe.target, recipe.contract) for _, finding in sources
        ]
        with self._catching_signals():
            results = run_all(tasks, jobs, lambda: self.interrupted)
            for (one, _), result in zip(sources, results, strict=True):
                if isinstance(result, Finding) and result.minimised_in is not None:
                    is_smaller = result.witness.instructions < one.finding.witness.instructions
                    if is_smaller or one.finding.minimised_in is None:
                        write_folder(one.path, finding_files(result, recipe), replace=True)
                        one.finding = result
            leaks = [one for one in saved if one.finding.diagnosis.kind == "leak"]
            questions = [
                partial(explain, one.finding.witness, recipe.target, recipe.contract)
                for one in leaks
            ]
            for one, answer in zip(
                leaks, run_all(questions, jobs, lambda: self.interrupted), strict=True
            ):
                one.explanation = answer if isinstance(answer, dict) else None

    def _has_stopped(self) -> bool:
        return self.error is not None or (bool(self.findings) and not self.recipe.nonstop)

    def _is_over(self) -> bool:
        out_of_time = self.timeout is not None and self.seconds >= self.timeout
        return self._has_stopped() or self._merged == self._tasks or out_of_time

    def _merge(self, result: TaskResult | RevizorError) -> None:
        try:
            case = self._merged // self.recipe.tasks_per_case
            if isinstance(result, Died) and len(self.lost) < _MOST_LOST + self._merged // 2:
                self.lost[case], result = result.message, TaskResult()
            if isinstance(result, RevizorError):
                raise result.within(f"case {case}")
            for finding in result.findings:
                if known := self.findings.get(finding.diagnosis.signature):
                    known.count += 1
                    if (
                        finding.witness.instructions
                        < (known.smallest or known.finding).witness.instructions
                    ):
                        known.smallest = replace(finding, found_at=known.finding.found_at)
                    continue
                finding = replace(finding, found_at=self.tally.executions + finding.found_at)
                path = save_finding(finding, self.recipe, self.folder)
                self.findings[finding.diagnosis.signature] = SavedFinding(finding, path)
            self.tally.add(result.tally)
            self.features |= result.features
            self._merged += 1
        except RevizorError as error:
            self.error = error

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """A signal only sets a flag, so it can never cut short the saving of a finding."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(*_: object) -> None:
            self.interrupted = True

        before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
