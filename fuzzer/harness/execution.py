"""One execution of a user's program, on the model and, if asked, on a design."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.emulator.model import (
    MAX_OBSERVATIONS,
    Model,
    ModelResult,
    Observation,
    Status,
)
from revizor_rtl.models.isa.emulator.outcomes import describe_trap
from revizor_rtl.models.isa.program.encoding import foreign
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.native import HALTED, NO_TRAP
from revizor_rtl.models.isa.spec.hints import UNIMP
from revizor_rtl.models.isa.spec.registers import RA, REGISTERS
from revizor_rtl.models.rtl.sim.environment import Environment, cycle_limit
from revizor_rtl.models.rtl.sim.simulator import Simulator
from revizor_rtl.oracles.hardware.architecture import describe_mismatches
from revizor_rtl.support.errors import ToolError, UsageError

_SMALLER_BOUNDS = ((250, 2), (32, 2), (32, 1))  # windows and nestings
DEFAULT_MAX_INSTRUCTIONS = 50_000_000

# A core may well execute these, so calling them illegal would blame it for a mismatch.
_PRIVILEGED_OPCODES = (0x0F, 0x73)
_ILLEGAL_INSTRUCTION = 2


@dataclass(frozen=True)
class Execution:
    entry: str
    registers: dict[str, int]  # empty if the design halted, and so could not report them
    instructions: int
    cycles: int | None = None  # None on the model alone
    trap: str | None = None
    memory: dict[str, bytes] = field(default_factory=dict)
    trace: list[Observation] | None = None
    mismatches: list[str] = field(default_factory=list)  # between the design and the model


def check_ended(result: ModelResult, image: Image) -> None:
    if result.status == Status.OUT_OF_STEPS:
        raise ToolError(
            f"the program did not end: it was stopped after {result.instructions:,} instructions",
            "A run ends when the entry function returns. "
            "If it only needs longer, `revizor run` and `traces` take --max-instructions.",
        )
    if result.outcome.trap == _ILLEGAL_INSTRUCTION:
        word = int.from_bytes(image.read(result.outcome.trap_pc, 4), "little")
        if word & 0x7F in _PRIVILEGED_OPCODES and word != UNIMP:
            raise UsageError(
                f"the instruction {word:#010x} at {image.describe(result.outcome.trap_pc)} "
                + foreign(word, image.isa),
                "The manifest has isa.arch for extensions, and stubs.setup for other CSRs.",
            )
    if result.status == Status.UNSPECIFIED:
        raise UsageError(
            f"the instruction at {image.locate(result.outcome.trap_pc)} has no one right result",
            "An actor may use only memory that exists and the CSRs that the model has. "
            "After it changes a page table, its next access must follow a plain `sfence.vma`.",
        )
    if result.status == Status.TOUCHED_IO:
        raise UsageError(
            f"the instruction at {image.describe(result.outcome.trap_pc)} accesses the io region "
            f"at {image.machine.io.address:#x}",
            "That region is reserved for the stubs around the program.",
        )


def execute(
    image: Image,
    values: Input,
    target: Target | None,
    dump: Mapping[str, int],
    contract: Contract | None,
    max_instructions: int,
) -> Execution:
    """`dump` gives the symbols to read afterwards, and their sizes. This belongs in a worker."""
    packed = image.pack_input(values)
    model = Model(max_instructions)
    model.load(image)
    expected = model.inspect(SEQUENTIAL, packed, trace=False)
    check_ended(expected.result, image)
    outcome, changes = expected.result.outcome, expected.changes

    trace = None
    if contract is not None:
        traced = model.inspect(contract, packed)
        if traced.result.status != Status.ENDED or len(traced.trace) >= MAX_OBSERVATIONS:
            problem = f"the {contract.name} trace of this run is too long to list"
            raise ToolError(problem, "Run less of the program, or lower the contract's bounds.")
        trace = traced.trace

    cycles, wrong = None, []
    if target is not None:
        simulator = Simulator(target.build, ())
        simulator.load(target.with_tables(image, values.registers, model))
        limit = cycle_limit(expected.result.instructions, Environment())
        found = simulator.record(Environment(), [], packed, limit, events=False)
        if found.stop:
            wrong = [f"the design stopped the simulation: {found.stop.text}"]
        elif found.result.hung:
            wrong = [f"the model's run ends, and the design's does not within {limit:,} cycles"]
        else:
            sides = (outcome, changes), (found.result.outcome, found.changes)
            wrong = describe_mismatches(*sides, image, target.design.manifest)
        outcome, changes, cycles = found.result.outcome, found.changes, found.result.cycles

    registers = dict(zip(REGISTERS, outcome.registers, strict=True))
    registers[REGISTERS[RA]] = expected.result.outcome.registers[RA]  # the stubs overwrite it
    unreported = outcome.trap == HALTED or (cycles is not None and found.result.hung)
    trapped = expected.result.outcome if outcome.trap == HALTED and not wrong else outcome
    return Execution(
        entry=image.describe(image.cast.actors[0].code.start if image.cast else image.entry),
        registers={} if unreported else registers,
        instructions=expected.result.instructions,
        cycles=cycles,
        trap=None if trapped.trap == NO_TRAP else describe_trap(trapped, image),
        memory={
            name: image.read(image.symbols[name], size, changes) for name, size in dump.items()
        },
        trace=trace,
        mismatches=wrong,
    )


def listable(contract: Contract, image: Image, values: Input, limit: int) -> Contract:
    """The contract, or if its wrong paths are too many to list, the same with smaller bounds."""
    if not contract.execution:
        return contract
    model, packed = Model(limit), [image.pack_input(values)]
    model.load(image)
    smaller = [(min(contract.window, w), min(contract.nesting, n)) for w, n in _SMALLER_BOUNDS]
    for window, nesting in dict.fromkeys([(contract.window, contract.nesting), *smaller]):
        tried = replace(contract, window=window, nesting=nesting)
        with model.within(MAX_OBSERVATIONS // 4):
            if model.run(tried, packed)[0].status == Status.ENDED:
                break
    return tried
