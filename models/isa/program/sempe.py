"""SeMPE's two hints, which a core without it executes as no-ops. native/decoder.h has the same."""

from revizor_rtl.models.isa.program.ir import Instruction

PREFIX = Instruction("sltiu", imm=0x5E1)
"""A branch that runs directly after it is a secure jump: `sjmp.b<cc>`."""

EOSJMP = Instruction("sltiu", imm=0x5E2)
HINTS = {PREFIX: "sjmp", EOSJMP: "eosjmp"}
MAX_DEPTH = 30
"""The entries of the jump-back table."""

OVERFLOW, UNMATCHED = 24, 25
"""Trap causes."""


def hint_of(instruction: Instruction) -> Instruction | None:
    bare = instruction._replace(source=None)
    return bare if bare in HINTS else None
