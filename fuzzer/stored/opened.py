"""`Opened`: a stored finding, ready to run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.campaign.choices import default_design
from revizor_rtl.fuzzer.campaign.config import Config
from revizor_rtl.fuzzer.campaign.plan import contract_of
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.findings.minimiser.minimise import MOST_SECONDS, minimise
from revizor_rtl.fuzzer.findings.stored_design import own_design
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.finding import Finding, Witness
from revizor_rtl.fuzzer.harness.replay import most_telling, replay
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.rtl.manifest.design import Parameters, builtin_designs, load_design
from revizor_rtl.support.arguments import names
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.errors import ToolError, UsageError
from revizor_rtl.support.folders import Files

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
        inputs: Iterable[str | Path] = (),
        most: int | None = None,
        config: Config | None = None,
    ) -> "Opened":
        """Of more than two inputs, or of the `most` first, it keeps those that tell the most."""
        stored = storage.load_test_case(Path(finding), [Path(file) for file in names(inputs)])
        config = config or Config()
        has_contract = stored.is_finding or (stored.folder / storage.CONTRACT).exists()
        if contract is None and has_contract and not config.names_contract:
            contract = stored.folder / storage.CONTRACT
        checked = contract_of(contract, config)
        own = None if design else own_design(stored, parameters)
        if own and own.name not in builtin_designs():
            progress(f"{own.name} is as it was stored. For your manifest as it is, give --design.")
        chosen = own or load_design(design or default_design(checked), parameters)
        target = Target.of(chosen, observers or stored.summary.observers, progress)
        witness = replace(stored.witness, inputs=stored.witness.inputs[:most])
        opened = cls(replace(stored, witness=witness), target, checked)
        if witness.inputs[2:]:
            opened = replace(opened, stored=replace(stored, witness=opened.run(most_telling)))
        return opened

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

    def minimised(self, seconds: float = MOST_SECONDS, may_name: bool = False) -> Finding:
        subject = self.confirmed(), self.target, self.contract
        return isolated(partial(minimise, *subject, seconds, may_name))

    def files(self, finding: Finding) -> Files:
        seed = self.stored.summary.seed or 0
        return storage.finding_files(
            finding, Recipe(self.target, self.contract, Features.select(), seed)
        )
