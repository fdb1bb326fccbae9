"""`Bench`: the model and the RTL side by side, judging inputs of one program at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract, Source
from revizor_rtl.fuzzer.finding import Diagnosis
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.instructions import OPERATIONS
from revizor_rtl.models.isa.model import Model, ModelResult
from revizor_rtl.models.isa.printer import format_instruction
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.rtl.environment import Environment
from revizor_rtl.models.rtl.simulator import Recording, RtlResult, Simulator
from revizor_rtl.oracles import architecture
from revizor_rtl.oracles.cause import attribute
from revizor_rtl.oracles.divergence import find_divergence
from revizor_rtl.oracles.equivalence import Relation, compare

_MODEL_STEPS = 2_000_000


class Setting(NamedTuple):
    """What the members of a class share."""

    environment: Environment
    training: Sequence[bytes]
    max_cycles: int


def cycle_limit(instructions: int, environment: Environment) -> int:
    """A run that takes longer has hung. Each instruction may miss twice, wait and then divide."""
    slowest = (environment.max_latency + 4) * 16 // (16 - environment.stalls)
    return 50_000 + instructions * (200 + 16 * slowest)


class Bench:
    image: Image

    def __init__(self, target: Target, contract: Contract) -> None:
        self.target, self.contract = target, contract
        self.manifest = target.design.manifest
        self.model = Model(_MODEL_STEPS)
        self.simulator = Simulator(target.build, target.observers)

    def load(self, program: Program, inputs: tuple[str, ...]) -> Image:
        self.image = self.target.link(program, inputs, all_registers=False)
        self.model.load(self.image)
        self.simulator.load(self.image)
        return self.image

    def run(self, setting: Setting, inputs: Sequence[bytes]) -> Sequence[RtlResult]:
        return self.simulator.run(setting.environment, setting.training, inputs, setting.max_cycles)

    def is_wrong(self, model: ModelResult, rtl: RtlResult) -> bool:
        parts = architecture.mismatches(model.outcome, rtl.outcome, self.image, self.manifest)
        return bool(rtl.hung) or any(parts)

    def relation(self, a: bytes, b: bytes) -> Relation:
        return compare(self.model, self.contract, self.manifest.speculation, a, b).relation

    def diagnose_result(self, setting: Setting, packed: bytes) -> Diagnosis | None:
        """Replay one input from reset, and say what is wrong with its result, if anything."""
        rtl = self._replay(setting, packed)
        if rtl.result.hung:
            return Diagnosis("hang", "the run ends on the model, and not on the design")
        model = self.model.inspect(SEQUENTIAL, packed, trace=False)
        sides = (model.result.outcome, model.changes), (rtl.result.outcome, rtl.changes)
        details = architecture.describe_mismatches(*sides, self.image, self.manifest)
        return Diagnosis("architectural", "; ".join(details[:3])) if details else None

    def diagnose_pair(self, setting: Setting, a: bytes, b: bytes) -> Diagnosis | None:
        """Replay two inputs of one class from reset, and say why they differ, if they do."""
        first, second = self._replay(setting, a), self._replay(setting, b)
        divergence = find_divergence(first, second, self.target.machine.probe)
        if divergence is None:
            return None
        squashes = first.squashes + second.squashes if self.target.build.reports_squashes else None
        cause, clauses, address, exposes = attribute(
            self.model, self.contract, self.manifest.speculation, (a, b), squashes, divergence.cycle
        )

        detail = f"the {divergence.observer} observer sees a difference at cycle {divergence.cycle}"
        transmitter = ""
        if address is not None:
            instruction = self.image.instruction_at(address)
            transmitter = OPERATIONS[instruction.op].group if instruction.op in OPERATIONS else ""
            if transmitter == "branch" and exposes is Source.TARGET:
                exposes = Source.OUTCOME
            detail = (
                f"`{format_instruction(instruction)}` at {self.image.describe(address)} "
                f"exposes its {exposes}{' on a wrong path' if clauses else ''}; {detail}"
            )
        names = tuple(map(str, clauses))
        channel = str(divergence.observer)
        return Diagnosis("leak", detail, cause, names, transmitter, channel, divergence.cycle)

    def _replay(self, setting: Setting, packed: bytes) -> Recording:
        self._cold.load(self.image)
        return self._cold.record(setting.environment, setting.training, packed, setting.max_cycles)

    @cached_property
    def _cold(self) -> Simulator:
        """No finding rests on a snapshot."""
        return Simulator(self.target.build, self.target.observers, snapshots=False)
