"""`check --design`: each leak's two inputs, tried on RTL."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.campaign import reports
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.demonstration import demonstrate
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.rtl.manifest.design import Parameters, load_design
from revizor_rtl.oracles.software.check import Checked
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.folders import check_writable, write_folder

_MAX_PAIRS = 8


class Demonstrator:
    def __init__(
        self, design: str | Path, parameters: Parameters | None, folder: Path, progress: Progress
    ) -> None:
        chosen = load_design(design, parameters)
        check_writable(folder)
        self.target = Target.of(chosen, progress=progress)
        self._folder, self._progress = folder, progress

    def add_to(
        self, report: results.Check, checked: Checked, subject: Subject, contract: Contract
    ) -> None:
        """Leaks that have the same two inputs share one attempt."""
        report["design"] = self.target.design.name
        recipe = Recipe(self.target, contract, Features.select(), seed=0)
        attempts: dict[str, results.Demonstration] = {}
        for number, (leak, entry) in enumerate(zip(checked.leaks, report["leaks"], strict=True)):
            pair = str(entry["inputs"])
            if not leak.outside and pair not in attempts and len(attempts) < _MAX_PAIRS:
                self._progress(
                    f"Trying leak {number + 1}, at {entry['location']}, on {report['design']}"
                )
                arguments = subject, self.target, contract, checked.examples, leak
                shown, path = isolated(partial(demonstrate, *arguments)), None
                if shown.finding:
                    finding = replace(shown.finding, case=number)
                    path = self._folder / storage.folder_name(finding, recipe)
                    path = write_folder(path, storage.finding_files(finding, recipe))
                attempts[pair] = reports.of_demonstration(shown, path, self.target)
            entry["on_design"] = attempts.get(pair)
