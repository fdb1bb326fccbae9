"""The steps that a manifest's `prepare` can name. Every command that runs RTL applies them."""

from collections.abc import Callable
from typing import NamedTuple

from revizor_rtl.hardening.btu.compiler import TraceCompiler
from revizor_rtl.hardening.btu.encoding import MAX_ELEMENTS, TABLE_BYTES
from revizor_rtl.hardening.fence import fence_branches
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.domain import Domain
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.rtl.manifest.design import BTU_TRACES, Design
from revizor_rtl.support.errors import UsageError, suggest

Rewrite = Callable[[Program], Program]
Tabulate = Callable[[Image, Domain, Model], Image]
"""Adds a defence's tables to the image that is on the model."""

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
    names, known = design.manifest.prepare, [*_REWRITES, BTU_TRACES]
    for name in names:
        if name not in known:
            raise UsageError(
                f"{design.origin}: prepare: unknown step '{name}'", suggest(name, known)
            )
    wants_traces = BTU_TRACES in names or "btu_traces" in design.own
    return Preparation(
        tuple(_REWRITES[name] for name in names if name in _REWRITES),
        trace_compiler(design) if wants_traces else None,
    )


def trace_compiler(design: Design) -> TraceCompiler:
    manifest = design.manifest
    if BTU_TRACES not in manifest.prepare:
        raise UsageError(
            f"the design '{design.name}' takes no branch traces",
            f"Choose a Cassandra design, or name {BTU_TRACES} in the manifest's `prepare`.",
        )
    if not manifest.memory.tables or manifest.memory.tables.size < TABLE_BYTES:
        raise UsageError(
            f"{design.origin}: {BTU_TRACES} needs a memory.tables of {TABLE_BYTES:#x} bytes"
        )
    elements = manifest.parameters.get("BtuElements", MAX_ELEMENTS)
    if not isinstance(elements, int) or not 2 <= elements <= MAX_ELEMENTS:
        raise UsageError(f"BtuElements must be a number from 2 to {MAX_ELEMENTS}, not {elements}")
    return TraceCompiler(manifest.btu_traces, elements)
