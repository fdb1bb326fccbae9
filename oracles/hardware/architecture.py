"""Whether a design computed what the model did, as far as the design can report it."""

from collections.abc import Iterator, Mapping

from revizor_rtl.models.isa.emulator.model import ModelResult
from revizor_rtl.models.isa.emulator.outcomes import describe_trap
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.native import HALTED, NO_TRAP, Outcome
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.rtl.manifest.schema import Manifest
from revizor_rtl.models.rtl.sim.simulator import RtlResult

Run = tuple[Outcome, Mapping[int, int]]
"""An outcome, and the words of memory that the run changed."""

_MISALIGNED_LOAD, _MISALIGNED_STORE = 4, 6
_DEVIATIONS = {
    _MISALIGNED_LOAD: "misaligned-load-writes",
    _MISALIGNED_STORE: "misaligned-store-writes",
}


def mismatches(model: Outcome, rtl: Outcome, image: Image, manifest: Manifest) -> Iterator[str]:
    """Yield `trap`, a register's name, or `memory` for each part that differs."""
    if model.open & 1:  # a counter or a failed `sc` may have steered the run
        return
    is_halted, excused = rtl.trap == HALTED, _DEVIATIONS.get(model.trap)
    excused = excused if any(one.kind == excused for one in manifest.deviations) else None
    if is_halted:
        is_right = model.trap != NO_TRAP and not image.machine.trap_handler
    else:
        is_right = (model.trap, model.trap_pc) == (rtl.trap, rtl.trap_pc)
    if not is_right:
        yield "trap"
    elif not rtl.open and (expected := model.registers[:]) != (found := rtl.registers[:]):
        unknown = model.open | (1 << image.decoded(model.trap_pc).rd if excused else 0)
        wrong = (n for n in image.registers if expected[n] != found[n] and not unknown >> n & 1)
        yield from (REGISTERS[n] for n in wrong)

    if model.memory != rtl.memory and excused != _DEVIATIONS[_MISALIGNED_STORE]:
        yield "memory"


def is_wrong(model: ModelResult, rtl: RtlResult, image: Image, manifest: Manifest) -> bool:
    return bool(rtl.hung) or any(mismatches(model.outcome, rtl.outcome, image, manifest))


def describe_mismatches(model: Run, rtl: Run, image: Image, manifest: Manifest) -> list[str]:
    parts = mismatches(model[0], rtl[0], image, manifest)
    return [_describe(part, model, rtl, image) for part in parts]


def _describe(part: str, model: Run, rtl: Run, image: Image) -> str:
    sides = model, rtl
    if part == "trap":
        expected, found = (describe_trap(outcome, image) for outcome, _ in sides)
        return f"the model ends with {expected}, and the design with {found}"
    if part == "memory":
        address = min(at for at in {*model[1], *rtl[1]} if model[1].get(at) != rtl[1].get(at))
        part = f"the word at {image.describe(address)}"
        expected, found = (
            f"{changes[address]:#010x}" if address in changes else "unchanged"
            for _, changes in sides
        )
    else:
        number = REGISTERS.index(part)
        expected, found = (f"{outcome.registers[number]:#010x}" for outcome, _ in sides)
    return f"{part} is {expected} on the model and {found} on the design"
