"""A campaign: tasks run in any order on the workers, and merge in the order of their numbers.

Under every engine but AFL++, a task depends only on the recipe, its number and earlier results. So
a campaign's findings and counts depend only on how many it merged.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from revizor_rtl.fuzzer.campaign.checkpoints import Checkpoints
from revizor_rtl.fuzzer.campaign.state import Kept, State
from revizor_rtl.fuzzer.campaign.state_file import StateFile
from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.harness.defence import defences
from revizor_rtl.fuzzer.harness.following import CLEAR
from revizor_rtl.fuzzer.harness.runner import Task, TaskResult
from revizor_rtl.fuzzer.harness.subject_runner import runner_for
from revizor_rtl.fuzzer.workers.pool import Crew, Died, Workers
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.results import Verdict
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError, ToolError

LEAST_COMPARED, LEAST_CLEARED = 50, 10
_LOOKAHEAD = 64  # tasks per worker that may be finished before an earlier one is
_GRACE_SECONDS = 5.0  # for the tasks under way at an interruption
_TICK_SECONDS = 0.2
_MOST_LOST = 4  # cases, beyond half of all
_MOST_LOSSES = 16  # that are listed and written

CaseCrew = Crew[Task, TaskResult]


@dataclass
class Campaign:
    engine: Engine
    folder: Path
    file: StateFile
    state: State = field(default_factory=State)
    programs: int | None = None
    timeout: float | None = None
    overtime: float = 0.0  # for the tasks under way at the end, which a later run would repeat
    is_enough: Callable[[], bool] = bool  # a further reason to end
    interrupted: bool = False
    error: RevizorError | None = None  # what ended it early

    def __post_init__(self) -> None:
        self.recipe = self.engine.recipe
        self.engine.restore(self.state.knowledge)
        self._checkpoints = Checkpoints(self.state, self.file, self.engine, self.folder)
        self._submitted = self.state.merged
        self._results: dict[int, TaskResult | RevizorError] = {}  # that wait for earlier ones

    @property
    def findings(self) -> list[Kept]:
        return [kept for kept in self.state.kept.values() if kept.has_folder]

    @property
    def silent(self) -> list[Observer]:
        """The observers that never saw anything happen."""
        return [o for o in self.recipe.target.observers if o not in self.state.tally.active]

    @property
    def doubt(self) -> str:
        """Why finding nothing would mean nothing, if that is so."""
        recipe, tally = self.recipe, self.state.tally
        if self.error or self.interrupted:
            return "the campaign did not run to its end"
        if self.state.lost:
            return f"the simulator died on {self.state.lost:,} of the programs"
        if not (tally.compared or tally.followed):
            return "no two executions were compared"
        if recipe.subject and tally.faults == tally.executions:
            return "the program always trapped: declare its pointers as buffers, such as a0[32]"
        if recipe.profile.is_template and tally.faults == tally.executions:
            return "the template always trapped: its registers are random, so address through gp"
        for coverage in (one.coverage for one in defences() if one.coverage and not recipe.subject):
            is_tested = coverage.applies(recipe.target.machine)
            if is_tested and (doubt := coverage.doubt(recipe.contract, recipe.profile, tally)):
                return doubt
        if not tally.active:
            return "no observer saw anything happen: check the wrapper's observation ports"
        if idle := sorted(recipe.profile.holes - tally.holes):
            lines = ", ".join(map(str, idle[:_MOST_LOSSES]))
            return f"no execution reached the template's hole on line{'s' * bool(idle[1:])} {lines}"
        if tally.tangled:
            return f"{tally.tangled:,} classes had too many accepted failures to look past them all"
        if tally.undecided:
            return f"{tally.undecided:,} pairs had too many wrong paths for the model to trace"
        if tally.followed and not self.engine.samples:
            cleared = tally.followed[CLEAR]
            needs = f"the netlist cleared only {cleared} programs, and a pass needs {LEAST_CLEARED}"
            return needs * (cleared < LEAST_CLEARED)
        if tally.compared < LEAST_COMPARED:
            return (
                f"only {tally.compared} executions were compared, and a pass needs {LEAST_COMPARED}"
            )
        return ""

    @property
    def verdict(self) -> Verdict:
        return "violation" if self.findings else "inconclusive" if self.doubt else "none"

    def run(
        self,
        jobs: int,
        watch: Callable[[], None] = lambda: None,
        cluster: AbstractContextManager[CaseCrew] | None = None,
    ) -> None:
        """Ctrl-C ends it cleanly and sets `interrupted`. Calls `watch` a few times a second."""
        start = time.monotonic() - self.state.seconds
        jobs = min(jobs, self._tasks or jobs)
        with self._guarded():
            self._checkpoints.recover()
            if not self._is_over():
                crew = cluster or Workers(partial(runner_for, self.recipe), jobs)
                with crew as workers, self._driving(jobs):
                    self._drive(workers, start, watch)
                self.state.timeline.append(self.state.moment())
        with self._guarded():
            self._checkpoints.save()
        watch()

    def minimise(
        self,
        jobs: int,
        progress: Progress = quiet,
        wanted: Callable[[Kept], bool] = bool,
        seconds: float = math.inf,
    ) -> None:
        """Each finding is as small as it has become within `seconds`."""
        deadline = time.monotonic() + seconds
        chosen = [kept for kept in self.findings if wanted(kept) and not kept.is_finished]
        if chosen and not self.interrupted:
            progress(f"Minimising {len(chosen)} finding{'s' * (len(chosen) > 1)}")
            with self._guarded():
                self._checkpoints.finish(
                    chosen, jobs, lambda: self.interrupted or time.monotonic() > deadline, seconds
                )

    def _drive(self, workers: CaseCrew, start: float, watch: Callable[[], None]) -> None:
        state = self.state
        watch()
        while not self._is_over() and not self.interrupted:
            while self._wants_more(workers) and (task := self._next()):
                workers.submit(task)
            self._collect(workers, self._wants_more(workers))
            before, state.seconds = state.seconds, time.monotonic() - start
            if state.seconds // _TICK_SECONDS > before // _TICK_SECONDS:
                state.note_moment()
                self._checkpoints.save_if_due()
                watch()

        is_cut_short = not (self.interrupted or self._has_stopped() or state.merged == self._tasks)
        if is_cut_short and state.merged and workers.is_missing_work:
            raise ToolError(
                "time ran out while the campaign's workers were dead or blocked",
                "Go on with --resume and a longer --timeout.",
            )

        end = time.monotonic()
        while workers.busy and time.monotonic() - end < self._grace:
            self._collect(workers, False)
            state.seconds = time.monotonic() - start

    @property
    def _grace(self) -> float:
        return _GRACE_SECONDS if self.interrupted else self.overtime * (not self.is_enough())

    @property
    def _tasks(self) -> int | None:
        return self.programs and self.programs * self.recipe.tasks_per_case

    def _wants_more(self, workers: CaseCrew) -> bool:
        is_near = self._submitted < self.state.merged + workers.size * _LOOKAHEAD
        return workers.has_room and is_near and self._submitted != self._tasks

    def _next(self) -> Task | None:
        """The engine makes each task once, whichever process comes to run it."""
        number, pending = self._submitted, self.state.pending
        if task := pending.get(number) or self.engine.task(number):
            pending[number] = task
            self._submitted += 1
        return task

    def _collect(self, workers: CaseCrew, wants_more: bool) -> None:
        for task, result in workers.collect(_TICK_SECONDS, self.engine.sockets * wants_more):
            self.engine.finish(task, 0 if isinstance(result, RevizorError) else result.features)
            self._results[task.number] = result
        while self.state.merged in self._results and not self._has_stopped():
            self._merge(self._results.pop(self.state.merged))

    def _has_stopped(self) -> bool:
        return bool(self.state.kept) and not self.recipe.nonstop

    def _is_over(self) -> bool:
        out_of_time = self.timeout is not None and self.state.seconds >= self.timeout
        is_done = self._tasks is not None and self.state.merged >= self._tasks
        return self._has_stopped() or is_done or out_of_time or self.is_enough()

    def _merge(self, result: TaskResult | RevizorError) -> None:
        state = self.state
        case = state.merged // self.recipe.tasks_per_case
        if isinstance(result, Died) and state.lost < _MOST_LOST + state.merged // 2:
            state.lost += 1
            if case not in state.losses and len(state.losses) < _MOST_LOSSES:
                where = self._checkpoints.keep_lost(case, state.pending[state.merged].data)
                state.losses[case] = result.message + where
            result = TaskResult()
        if isinstance(result, RevizorError):
            raise result.within(f"case {case}")
        for finding in result.findings:
            self._checkpoints.add(
                replace(finding, found_at=state.tally.executions + finding.found_at)
            )
        state.tally.add(result.tally)
        state.features |= result.features
        del state.pending[state.merged]
        state.merged += 1
        if result.findings:
            self._checkpoints.write()

    @contextmanager
    def _driving(self, jobs: int) -> Iterator[None]:
        try:
            self.engine.start(jobs)
            yield
        finally:
            self.engine.stop()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """An error is kept for the report. A signal only sets a flag, and so cuts nothing short."""

        def note(*_: object) -> None:
            self.interrupted = True

        is_main = threading.current_thread() is threading.main_thread()
        before = {n: signal.signal(n, note) for n in (signal.SIGINT, signal.SIGTERM) if is_main}
        try:
            yield
        except RevizorError as error:
            self.error = self.error or error
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
