"""The path to a transmitter, and the chain of instructions along it that carries the secret."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from revizor_rtl.contracts.clause import Instead
from revizor_rtl.contracts.contract import SEQUENTIAL, Atom, Contract, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.harness.bench import Bench, Examination
from revizor_rtl.fuzzer.harness.causes.laboratory import PAST_FENCE
from revizor_rtl.fuzzer.harness.causes.steps import side_by_side, steps_of
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.oracles.hardware.equivalence import shallow
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import search
from revizor_rtl.oracles.software.symbolic.start import SIDE, either
from revizor_rtl.oracles.software.symbolic.terms import workspace

_MAX_STEPS = 200  # before the transmitter
_SECONDS = 20.0
_VALUES = tuple(map(Atom, (Source.PC, Source.RS1, Source.RS2, Source.ADDRESS)))


class Step(NamedTuple):
    clock: int
    pc: int
    values: dict[Source, tuple[int, int]]  # in each run

    def differs(self, source: Source) -> bool:
        return len(set(self.values.get(source, ()))) > 1


@dataclass(frozen=True)
class Flow:
    directives: Sequence[Directive]
    path: list[Step]  # its last is the transmitter
    chain: list[Step]


def flow_of(bench: Bench, examination: Examination, pair: tuple[bytes, bytes]) -> Flow | None:
    """Along the path that the experiments, or for software the contract, have singled out."""
    why, known, subject = (
        examination.why,
        examination.judgement.separation,
        (bench.model, bench.image),
    )
    if known and known.clock:
        return _along(*subject, bench.contract, pair, known.scripts, known.clock)
    if known and bench.image.cast:
        return None  # the symbolic search has no actors
    if known:
        return _find(*subject, shallow(bench.contract, bench.manifest.speculation), pair, known.pc)
    if why.property.endswith(PAST_FENCE):
        return None  # the model's paths end there
    if why.window:
        suspect = why.window.suspect
        return _along(*subject, suspect.contract, pair, [suspect.script] * 2, suspect.clock)
    steps = enumerate(side_by_side(*(steps_of(*subject, packed) for packed in pair)), 1)
    clock = next((n for n, (x, y) in steps if x.pc == why.transmitter and x != y), None)
    return _along(*subject, SEQUENTIAL, pair, [(), ()], clock) if clock else None


def _find(
    model: Model, image: Image, contract: Contract, pair: tuple[bytes, bytes], transmitter: int
) -> Flow | None:
    """None if the runs differ on different paths."""
    atoms = (*contract.observation, *load_contract("loads+stores+pc-seq").observation)
    contract = replace(contract, observation=tuple(dict.fromkeys(atoms)))
    with workspace(image.isa.xlen):
        start = either(image, *pair)
        found = search(image, contract, start, Limits(_SECONDS), first_only=True).violations
        if found and transmitter != found[0].pc:
            found = search(image, contract, start, Limits(_SECONDS)).violations
    violation = next((v for v in found if transmitter == v.pc), None)
    if violation is None or violation.clock is None:
        return None
    scripts = violation.scripts[:: -1 if violation.valuation.values[SIDE, 0] else 1]
    return _along(model, image, contract, pair, scripts, violation.clock)


def _along(
    model: Model,
    image: Image,
    contract: Contract,
    pair: tuple[bytes, bytes],
    scripts: Sequence[Sequence[Directive]],
    last: int,
) -> Flow:
    path, everything = [], replace(contract, observation=_VALUES)
    for clock in range(max(1, last - _MAX_STEPS), last + 1):
        first, second = (
            model.follow(everything, packed, [d for d in script if d.clock < clock], clock)[1]
            for packed, script in zip(pair, scripts, strict=True)
        )
        values = {x.source: (x.value, y.value) for x, y in zip(first, second, strict=False)}
        path.append(Step(clock, first[0].pc, values))
    return Flow(scripts[0], path, _slice(image, path, scripts[0]))


def _slice(image: Image, path: list[Step], script: Sequence[Directive]) -> list[Step]:
    """Go backwards, through the registers and stores whose values differ."""
    forwarders = {d.clock: d.sources[0] for d in script if d.clause.instead is Instead.FORWARDED}
    registers: set[int] = set()
    stores: set[int] = set()  # by clock
    chain: list[Step] = []
    for step in reversed(path):
        instruction = image.instruction_at(step.pc)
        if chain and instruction.rd not in registers and step.clock not in stores:
            continue
        chain.append(step)
        registers.discard(instruction.rd)
        operands = (instruction.rs1, Source.RS1), (instruction.rs2, Source.RS2)
        registers.update(number for number, source in operands if step.differs(source))
        if _size(image, step, Effect.LOAD) and not step.differs(Source.ADDRESS):
            address, size = step.values[Source.ADDRESS][0], _size(image, step, Effect.LOAD)
            writers = [
                earlier.clock
                for earlier in path
                if earlier.clock < step.clock and _writes(image, earlier, address, size)
            ]
            stores.update([forwarders[step.clock]] if step.clock in forwarders else writers[-1:])
    return chain[::-1]


def _size(image: Image, step: Step, effect: Effect) -> int:
    operation = OPERATIONS.get(image.instruction_at(step.pc).op)
    return operation.detail if operation and operation.effect is effect else 0


def _writes(image: Image, step: Step, address: int, size: int) -> bool:
    """Whether a step stores something that differs to one of these bytes."""
    if not (written := _size(image, step, Effect.STORE)) or not step.differs(Source.RS2):
        return False
    return -written < step.values[Source.ADDRESS][0] - address < size
