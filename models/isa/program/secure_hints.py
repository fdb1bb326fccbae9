"""The two hints of secure jumps, as instructions of a program."""

from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.spec import secure_jumps

PREFIX = Instruction("sltiu", imm=secure_jumps.PREFIX)
EOSJMP = Instruction("sltiu", imm=secure_jumps.EOSJMP)
HINTS = {PREFIX: "sjmp", EOSJMP: "eosjmp"}


def hint_of(instruction: Instruction) -> Instruction | None:
    bare = instruction._replace(source=None)
    return bare if bare in HINTS else None
