"""The steps that a manifest's `prepare` can name. Every command applies them before it links."""

from collections.abc import Callable

from revizor_rtl.hardening.fence import fence_branches
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.rtl.design import Design
from revizor_rtl.support.errors import UsageError, suggest

Step = Callable[[Program], Program]

STEPS: dict[str, Step] = {"fence": fence_branches}


def preparation(design: Design) -> tuple[Step, ...]:
    for name in design.manifest.prepare:
        if name not in STEPS:
            raise UsageError(
                f"{design.origin}: prepare: unknown step '{name}'", suggest(name, STEPS)
            )
    return tuple(STEPS[name] for name in design.manifest.prepare)
