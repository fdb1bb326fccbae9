"""`Leak`: two inputs that a program's contract trace tells apart, replayed and put into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from revizor_rtl.contracts.clause import Clause
from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.oracles.software.objects import Objects, describe, meant_for
from revizor_rtl.oracles.software.symbolic.witness import Violation


@dataclass(frozen=True)
class Leak:
    pc: int  # of the transmitter
    exposes: Source
    cause: str
    directives: Sequence[Directive]
    inputs: tuple[Input, Input]
    observed: tuple[int, int] | None  # None if the two executions follow different paths
    secrets: Sequence[str]
    outside: str = ""  # the objects that an access has left
    clock: int | None = None  # the transmitter's number on the path, and each input's directives
    scripts: Sequence[Sequence[Directive]] = ()
    primitive: str = ""


def cause_of(clause: Clause | None) -> str:
    return clause.cause if clause else "sequential"


def exposed(image: Image, pc: int, source: Source) -> Source:
    """A branch's target says no more than its outcome, which is the word that people use."""
    is_branch = image.instruction_at(pc).op in GROUPS["branch"] + GROUPS["level-branch"]
    return Source.OUTCOME if is_branch and source is Source.TARGET else source


def replay(
    model: Model,
    image: Image,
    contract: Contract,
    violation: Violation,
    inputs: tuple[Input, Input],
    secrets: Sequence[str],
) -> Leak | None:
    """Return the leak if Unicorn, given the inputs and the directives, sees the difference too."""
    packed = [image.pack_input(one) for one in inputs]
    source, observed = exposed(image, violation.pc, violation.source), None
    if violation.clock is None:
        a, b = model.run(contract, packed)
        if a.trace == b.trace or a.status != Status.ENDED or b.status != Status.ENDED:
            return None
    else:
        (a, first), (b, second) = (
            model.follow(contract, one, script, violation.clock)
            for one, script in zip(packed, violation.scripts, strict=True)
        )
        differing = {
            x.source: (x.value, y.value)
            for x, y in zip(first, second, strict=False)
            if x.pc == y.pc == violation.pc and x.value != y.value
        }
        ended = a.status == b.status == Status.ENDED
        if not ended or a.released != b.released or violation.source not in differing:
            return None
        observed = differing.get(source, differing[violation.source])
    cause, scripts = cause_of(violation.clause), violation.scripts
    leak = Leak(violation.pc, source, cause, scripts[0], inputs, observed, secrets)
    return replace(leak, clock=violation.clock, scripts=scripts)


def replay_unsafe(
    model: Model,
    image: Image,
    contract: Contract,
    violation: Violation,
    inputs: tuple[Input, Input],
    objects: Objects,
) -> Leak | None:
    """Return the leak if, on Unicorn, the access of either input leaves its objects."""
    pc, watching = violation.pc, replace(contract, observation=(Atom(Source.ADDRESS),))
    for one, script in zip(inputs, violation.scripts, strict=True):
        result, seen = model.follow(watching, image.pack_input(one), script, violation.clock or 0)
        if result.status != Status.ENDED or [event.pc for event in seen] != [pc]:
            continue
        registers = {n: image.resolve(value) for n, value in one.registers.items()}
        address, width = seen[0].value, OPERATIONS[image.instruction_at(pc).op].detail
        extents = (each.extent(registers) for each in meant_for(objects, pc))
        if not any(first <= address <= first + size - width for first, size in extents):
            cause, left = cause_of(violation.clause), describe(objects, pc)
            return Leak(pc, Source.MEMORY, cause, script, (one, one), (address, address), (), left)
    return None


def in_words(image: Image, directive: Directive, transmitter: int) -> str:
    """Lines of the transmitter's own file go by their numbers alone."""
    home = image.instruction_at(transmitter).source

    def place(address: int) -> str:
        source = image.instruction_at(address).source
        is_near = source and home and source.file == home.file
        return f"line {source.line}" if source and is_near else image.locate(address)

    return directive.clause.attack.format(here=place(directive.pc), there=place(directive.target))
