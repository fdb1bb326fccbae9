"""The steps that a manifest's `prepare` can name. Every command that runs RTL applies them."""

from collections.abc import Callable
from typing import NamedTuple

from revizor_rtl.fuzzer.harness.defence import Tabulate, defences
from revizor_rtl.hardening.fence import fence_branches
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.support.errors import UsageError, suggest

Rewrite = Callable[[Program], Program]
_REWRITES: dict[str, Rewrite] = {"fence": fence_branches}


class Preparation(NamedTuple):
    rewrites: tuple[Rewrite, ...]  # before linking
    tabulate: Tabulate | None

    def rewritten(self, program: Program | Executable) -> Program | Executable:
        for rewrite in self.rewrites:
            if not isinstance(program, Program):
                raise UsageError(
                    "the design rewrites programs, and this one has fixed addresses",
                    "Give the object file or source instead.",
                )
            program = rewrite(program)
        return program


def preparation(design: Design) -> Preparation:
    names = design.manifest.prepare
    known = [*_REWRITES, *(step for one in defences() for step in one.steps)]
    for name in names:
        if name not in known:
            raise UsageError(
                f"{design.origin}: prepare: unknown step '{name}'", suggest(name, known)
            )
    tables = (one.tables(design) for one in defences() if one.tables)
    rewrites = tuple(_REWRITES[name] for name in names if name in _REWRITES)
    return Preparation(rewrites, next(filter(None, tables), None))
