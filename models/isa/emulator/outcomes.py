"""How a run ended, in words."""

from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.native import HALTED, NO_TRAP, Outcome
from revizor_rtl.models.isa.spec.traps import TRAP_CAUSES


def describe_trap(outcome: Outcome, image: Image) -> str:
    if outcome.trap in (NO_TRAP, HALTED):
        return "no trap" if outcome.trap == NO_TRAP else "a halt"
    cause = TRAP_CAUSES.get(outcome.trap, f"trap {outcome.trap}")
    return f"{cause} at {image.describe(outcome.trap_pc)}"
