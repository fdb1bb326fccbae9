"""Selecting by a mask, which is all ones or all zeros, where a branch would be seen."""

from revizor_rtl.hardening.regions.tree import LOAD_FOR
from revizor_rtl.models.isa.program.ir import Instruction


def mask_of(branch: Instruction, mask: int) -> list[Instruction]:
    """All ones if the branch is taken."""
    if branch.op in ("beq", "bne"):
        flag = [
            Instruction("xor", mask, branch.rs1, branch.rs2),
            Instruction("sltu", mask, 0, mask),
        ]
    else:
        flag = [
            Instruction("sltu" if branch.op[-1] == "u" else "slt", mask, branch.rs1, branch.rs2)
        ]
    if branch.op in ("bne", "blt", "bltu"):
        return [*flag, Instruction("sub", mask, 0, mask)]
    return [*flag, Instruction("addi", mask, mask, imm=-1)]


def masked_store(store: Instruction, mask: int, old: int, new: int) -> list[Instruction]:
    """Where the mask is zero, it writes back what was there."""
    return [
        store._replace(op=LOAD_FOR[store.op], rd=old, rs2=0),
        Instruction("xor", new, old, store.rs2),
        Instruction("and", new, new, mask),
        Instruction("xor", new, new, old),
        store._replace(rs2=new),
    ]
