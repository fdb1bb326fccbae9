"""`reproduce`, `minimize` and `report`: what can be done with a stored finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from revizor_rtl.api.arguments import Parameters, checked_contract, with_btu_traces
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer import reports, storage
from revizor_rtl.fuzzer.finding import Finding, Witness
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.minimiser.data import differences
from revizor_rtl.fuzzer.minimiser.minimise import minimise
from revizor_rtl.fuzzer.replay import replay
from revizor_rtl.fuzzer.reports import Report
from revizor_rtl.fuzzer.runner import Recipe
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.fuzzer.workers import isolated
from revizor_rtl.models.rtl.design import builtin_designs, load_design
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import ToolError, UsageError
from revizor_rtl.support.folders import Files, write_folder

Result = TypeVar("Result")


@dataclass(frozen=True)
class Opened:
    """A stored finding, with its own design, contract and observers unless others are given."""

    stored: storage.StoredFinding
    target: Target
    contract: Contract

    @classmethod
    def of(
        cls,
        finding: str | Path,
        design: str | Path | None,
        parameters: Parameters | None,
        progress: Progress,
        contract: str | Path | None = None,
        observers: Iterable[str] = (),
    ) -> "Opened":
        stored = storage.load_finding(Path(finding))
        checked = checked_contract(contract or stored.folder / storage.CONTRACT)
        own: str | Path = stored.folder / storage.DESIGN
        if design is None and not Path(own).exists():  # a corpus's case only names its design
            if stored.summary.design not in builtin_designs():
                problem = f"{stored.folder}: its design, {stored.summary.design}, is not built in"
                raise UsageError(problem, "Name its manifest with --design.")
            own, parameters = (
                stored.summary.design,
                {**stored.summary.parameters, **(parameters or {})},
            )
        chosen = load_design(design or own, parameters)
        if design is None:
            chosen = replace(chosen, name=stored.summary.design)
        return cls(
            stored, Target.of(chosen, observers or stored.summary.observers, progress), checked
        )

    def run(self, function: Callable[[Witness, Target, Contract], Result]) -> Result:
        try:
            return isolated(partial(function, self.stored.witness, self.target, self.contract))
        except UsageError as error:
            raise error.within(self.stored.folder) from None

    def confirmed(self) -> Finding:
        result, summary = self.run(replay), self.stored.summary
        if result.diagnosis is None:
            raise ToolError(
                f"{self.stored.folder}: it does not reproduce on {self.target.design.name}: "
                f"{result.reason}",
                "Name a design on which it does with --design.",
            )
        return Finding(
            self.stored.witness, result.diagnosis, summary.case or 0, summary.found_at or 0
        )

    def minimised(self) -> Finding:
        return isolated(partial(minimise, self.confirmed(), self.target, self.contract))

    def files(self, finding: Finding) -> Files:
        seed = self.stored.summary.seed or 0
        return storage.finding_files(
            finding, Recipe(self.target, self.contract, Features.select(), seed)
        )


def reproduce(
    finding: str | Path,
    *,
    design: str | Path | None = None,
    parameters: Parameters | None = None,
    contract: str | Path | None = None,
    observers: Iterable[str] = (),
    btu_traces: str | None = None,
    progress: Progress = quiet,
) -> Report:
    """Replay a finding, with its own design, contract and observers unless others are given."""
    parameters = with_btu_traces(parameters, btu_traces)
    opened = Opened.of(finding, design, parameters, progress, contract, observers)
    return reports.of_replay(opened.run(replay), opened.stored, opened.target, opened.contract)


def minimize(
    finding: str | Path,
    *,
    output: str | Path | None = None,
    design: str | Path | None = None,
    parameters: Parameters | None = None,
    progress: Progress = quiet,
) -> Report:
    """Write a smaller finding of the same signature to a new folder."""
    opened = Opened.of(finding, design, parameters, progress)
    folder = opened.stored.folder.resolve()
    destination = Path(output) if output else folder.with_name(f"{folder.name}-min")
    storage.check_writable(destination.absolute().parent)
    smaller = opened.minimised()
    return {
        "path": str(write_folder(destination.absolute(), opened.files(smaller))),
        "instructions": smaller.witness.instructions,
        "instructions_before": opened.stored.witness.instructions,
        "differing_bytes": len(differences(smaller.witness)),
        "kind": smaller.diagnosis.kind,
        "cause": smaller.diagnosis.cause,
        "signature": smaller.diagnosis.signature,
        "seconds": round(smaller.minimised_in or 0, 3),
    }
