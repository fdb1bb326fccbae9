"""A folded region as a list of slices: its last improvements, and its layout."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from revizor_rtl.hardening.regions.code import (
    BRANCHES,
    TEMPORARIES,
    Code,
    is_call,
    is_return,
    members,
    refusal,
)
from revizor_rtl.models.isa.program.encoding import BRANCH_REACH
from revizor_rtl.models.isa.program.ir import Instruction, Line
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.registers import SP, T0
from revizor_rtl.models.isa.spec.table import TRANSFERS


@dataclass
class Slice:
    instructions: list[Instruction]
    levels: list[Level] = field(default_factory=list)  # if they are to be level-offset branches
    labels: list[list[str]] = field(default_factory=list)  # each has one for every member


def saving_context(slices: list[Slice], code: Code, starts: Iterable[int]) -> list[Slice]:
    """The core holds two contexts, so a function that calls keeps its caller's on the stack."""
    for start in starts:
        code.check_frame_can_move(start)

    free = members(TEMPORARIES & ~code.named)
    register = free[-1] if free else T0
    keep = [Instruction("sw", 0, SP, register, 4)] * (not free)
    back = [Instruction("lw", register, SP, imm=4)] * (not free)
    save = [Instruction("csrrs", register), Instruction("sw", 0, SP, register)]
    load = [Instruction("lw", register, SP), Instruction("csrrw", 0, register)]
    enter = [Instruction("addi", SP, SP, imm=-16), *keep, *save, *back]
    leave = [*keep, *load, *back, Instruction("addi", SP, SP, imm=16)]

    result = [Slice([one] * len(slices[0].instructions)) for one in enter]
    for one in slices:
        if is_return(one.instructions[0]):
            result += [Slice([x] * len(one.instructions)) for x in leave]
            result[-len(leave)].labels, one.labels = one.labels, []
        result.append(one)
    return result


def terminated(slices: list[Slice]) -> list[Slice]:
    """Drop the branches that only end a short last level which no jump enters or leaves."""
    kept: list[Slice] = []
    opener = None
    for one in slices:
        first = one.instructions[0]
        if one.labels or (first.op in TRANSFERS and not one.levels and not is_call(first)):
            opener = None
        if one.levels and one.levels[0].width == 1 and opener is not None:
            length = len(kept) - 1 - opener
            levels = [level._replace(slices=length) for level in kept[opener].levels]
            if length and levels[0].is_valid:
                kept[opener].levels, opener = levels, None
                continue
        if one.levels:
            opener = len(kept)
        kept.append(one)
    return kept


def interleaved(slices: list[Slice]) -> list[Line]:
    """Algorithm 2."""
    lines: list[Line] = []
    places: dict[str | None, int] = {}
    instructions: list[Instruction] = []
    for one in slices:
        for offset, instruction in enumerate(one.instructions):
            if one.levels:
                level = one.levels[offset]
                op = f"{'lo' if level.slices is None else 'tlo'}.{instruction.op}"
                instruction = instruction._replace(
                    op=op, imm=level.immediate, symbol=None, secret=None
                )
            places |= {labels[offset]: len(instructions) for labels in one.labels}
            lines += [*(labels[offset] for labels in one.labels), instruction]
            instructions.append(instruction)

    for at, branch in enumerate(instructions):  # a far one would be laid out as two instructions
        if branch.op in BRANCHES and 4 * abs(places[branch.symbol] - at) >= BRANCH_REACH:
            raise refusal(
                branch, "cannot reach its target once folded", "Make its body a function."
            )
    return lines
