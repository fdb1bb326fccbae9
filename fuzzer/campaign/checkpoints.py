"""`Checkpoints`: keeps a campaign's state file and its findings' folders in step.

A folder's content is in the saved state before it is written. So whenever the process dies, the
next one can write what is missing, and never finds a folder that the state does not know.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from revizor_rtl.fuzzer.campaign.state import Kept, State
from revizor_rtl.fuzzer.campaign.state_file import StateFile
from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.explain.explanation import explain
from revizor_rtl.fuzzer.findings.minimiser.minimise import MOST_SECONDS, minimise
from revizor_rtl.fuzzer.harness.finding import Finding
from revizor_rtl.fuzzer.harness.samples import sample_of
from revizor_rtl.fuzzer.workers.pool import isolated, run_all
from revizor_rtl.support.errors import RevizorError, ToolError
from revizor_rtl.support.folders import free_name, sweep, write_folder

_LEAST_SECONDS = 1.0  # between saves
_MOST_SHARE = 0.0025  # of the time, for saving


class Checkpoints:
    def __init__(self, state: State, file: StateFile, engine: Engine, folder: Path) -> None:
        self._state, self._file, self._engine, self._folder = state, file, engine, folder
        self._recipe, self._due = engine.recipe, time.monotonic() + _LEAST_SECONDS

    def save(self) -> None:
        start = time.process_time()
        self._state.knowledge = self._engine.knowledge()
        self._file.save(self._state)
        cost = time.process_time() - start
        self._due = time.monotonic() + max(_LEAST_SECONDS, cost / _MOST_SHARE)

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def recover(self) -> None:
        """Finish what an earlier process had begun to write."""
        for kept in self._state.kept.values():
            sweep(self._folder / kept.folder)
            kept.has_folder = storage.holds(self._folder / kept.folder, kept.first, self._recipe)
            kept.is_written &= kept.has_folder
        self.write()

    def add(self, finding: Finding) -> None:
        """A finding of a new signature has its folder after the next `write`."""
        if known := self._state.kept.get(finding.diagnosis.signature):
            known.repeat(finding)
            return
        taken = {kept.folder for kept in self._state.kept.values()}
        path = free_name(self._folder / storage.folder_name(finding, self._recipe), taken)
        self._state.kept[finding.diagnosis.signature] = Kept(path.name, finding)

    def write(self) -> None:
        if not (stale := [kept for kept in self._state.kept.values() if not kept.is_written]):
            return
        self.save()
        for kept in stale:
            files = storage.finding_files(kept.finding, self._recipe)
            try:
                path = write_folder(self._folder / kept.folder, files, replace=kept.has_folder)
            except ToolError as error:
                hint = "Make room on that disk. Then --resume saves the finding, and goes on."
                raise ToolError(error.message, hint) from None
            kept.folder, kept.has_folder, kept.is_written = path.name, True, True
        self.save()

    def keep_lost(self, case: int, data: bytes | None) -> str:
        """Write a case that kills workers, if it can be drawn without the RTL. Say where."""
        recipe = self._recipe
        if recipe.subject:
            return ""
        path = self._folder / f"{recipe.target.design.name}-lost-seed{recipe.seed}-case{case}"
        try:
            witness = isolated(partial(sample_of, recipe, case, data))
            files = storage.sample_files(witness, recipe.target.design, recipe.contract)
            sweep(path)
            return f"; its program and inputs are in {write_folder(path, files, replace=True)}"
        except RevizorError:
            return ""

    def finish(
        self, chosen: list[Kept], jobs: int, stop: Callable[[], bool], seconds: float
    ) -> None:
        """Minimise each signature's first and shortest finding, and keep and explain the less."""
        target, contract = self._recipe.target, self._recipe.contract
        sources = [(kept, x) for kept in chosen for x in (kept.first, kept.shortest) if x]
        # Half of the time is left for confirming and explaining.
        each = min(MOST_SECONDS, seconds / 2 / math.ceil(len(sources) / jobs))
        tasks = [partial(minimise, finding, target, contract, each) for _, finding in sources]
        for (kept, source), result in zip(sources, run_all(tasks, jobs, stop), strict=True):
            if isinstance(result, Finding) and result.minimised_in is not None:
                kept.offer(result, is_first=source is kept.first)
        self.write()

        runnable = [kept for kept in chosen if kept.finding.diagnosis.place != "stuck"]
        questions = [partial(explain, kept.finding.witness, target, contract) for kept in runnable]
        for kept, answer in zip(runnable, run_all(questions, jobs, stop), strict=True):
            kept.explanation = answer if isinstance(answer, dict) else None
        for kept in chosen:
            kept.is_finished = not stop()
        self.save()
