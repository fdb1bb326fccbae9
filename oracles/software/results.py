"""Whether a rewritten program still computes what the original did, on given and random inputs."""

from collections.abc import Iterable, Iterator, Sequence

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.emulator.outcomes import describe_trap
from revizor_rtl.models.isa.emulator.samples import samples
from revizor_rtl.models.isa.program.domain import Domain
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.spec.registers import REGISTERS

_STACK_BYTES = 1 << 16
_ROUNDS, _LEAST_INPUTS, _ENOUGH_STEPS = 100, 6, 2_000_000


def first_difference(
    original: Image,
    rewritten: Image,
    domain: Domain,
    given: Sequence[Input],
    registers: Sequence[int],
    max_steps: int,
    ignored: Iterable[str] = (),
) -> str:
    """Empty if there is none. Their data must lie alike. Addresses of code or stack may differ, as
    may the content of the symbols that are `ignored`.
    """
    before, after, machine = Model(max_steps), Model(20 * max_steps), original.machine
    stack = range(machine.data.end - _STACK_BYTES, machine.data.end)
    own = [range(at := original.symbols[name], at + original.sizes[name]) for name in ignored]

    def is_in(value: int | None, spans: list[range]) -> bool:
        return any((value or 0) in span for span in spans)

    def differs(a: int | None, b: int | None) -> bool:
        movable = [stack, *own], [range(machine.code.address, machine.code.end)]
        return a != b and not any(is_in(a, spans) and is_in(b, spans) for spans in movable)

    steps = 0
    for number, packed in enumerate(_inputs(original, rewritten, domain, given, before, after)):
        if number >= len(given) + _LEAST_INPUTS and steps > _ENOUGH_STEPS:
            break
        old = before.inspect(SEQUENTIAL, packed, trace=False)
        steps += old.result.instructions
        if old.result.status != Status.ENDED or old.result.outcome.trap != NO_TRAP:
            continue
        new = after.inspect(SEQUENTIAL, packed, trace=False)
        if new.result.status != Status.ENDED:
            return "it does not end"
        if new.result.outcome.trap != NO_TRAP:
            trap = new.result.outcome
            return f"{rewritten.locate(trap.trap_pc)} traps: {describe_trap(trap, rewritten)}"
        for register in registers:
            if differs(*(run.result.outcome.registers[register] for run in (old, new))):
                return f"{REGISTERS[register]} ends with another value"
        for address in sorted({*old.changes, *new.changes}):
            values = old.changes.get(address), new.changes.get(address)
            if not is_in(address, [stack, *own]) and differs(*values):
                return f"{original.describe(address)} ends with another value"
    return ""


def _inputs(
    original: Image,
    rewritten: Image,
    domain: Domain,
    given: Sequence[Input],
    before: Model,
    after: Model,
) -> Iterator[bytes]:
    """Each is packed for what the two models have loaded when it is given."""
    for one in given:
        before.load(filled := original.filling(one.memory))
        after.load(rewritten.filling(one.memory))
        yield filled.pack_input(one)
    before.load(original)
    after.load(rewritten)
    yield from samples(original, domain, _ROUNDS)
