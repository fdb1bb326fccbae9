"""Prologues and epilogues: on function-private stacks (section 5.2), or on the shared one."""

from collections.abc import Callable
from typing import NamedTuple

from revizor_rtl.defences.serberus.procedures import Procedure
from revizor_rtl.defences.serberus.spills import Spilled
from revizor_rtl.hardening.regions.code import TEMPORARIES, is_call, refusal
from revizor_rtl.hardening.regions.spares import Spares, move
from revizor_rtl.models.isa.program.ir import FENCE, DataObject, Instruction, Relocation, Symbol
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import Isa

_MAX_FRAME = 2032  # what an immediate reaches


def check_frame(procedure: Procedure) -> None:
    if procedure.frame > _MAX_FRAME:
        one = next((one for one in procedure.code if one.source), procedure.code[0])
        problem = f"is in {procedure.name}, whose frame would have over {_MAX_FRAME} bytes"
        raise refusal(one, problem, "Make its large arrays static.")


def _epilogues(procedure: Procedure, lines: list[Instruction]) -> dict[int, list[Instruction]]:
    """A fence before a return stays the last thing before it."""
    returns = (at for at in procedure.exits if not is_call(procedure.code[at]))
    entered = procedure.entered
    return {at - (procedure.code[at - 1] == FENCE and at not in entered): lines for at in returns}


def on_shared_stack(procedure: Procedure, zeroes: bool) -> Procedure:
    if not (size := procedure.frame):
        return procedure
    first, isa = [Instruction("addi", SP, SP, imm=-size)], procedure.isa
    first += [
        Instruction(isa.store, 0, SP, imm=at) for at in range(0, size * zeroes, isa.word_bytes)
    ]
    last = [Instruction("addi", SP, SP, imm=size)]
    return procedure.edited(before=_epilogues(procedure, last), first=first)


class _Stack(NamedTuple):
    switch: list[Instruction]  # puts sp at the procedure's latest frame
    push: list[Instruction]
    pop: list[Instruction]
    data: list[DataObject]


def on_private_stack(
    spilled: Spilled, frames: int, is_entry: bool, fresh: Callable[[str], str]
) -> tuple[Procedure, list[DataObject]]:
    procedure, isa = spilled.procedure, spilled.procedure.isa
    if not procedure.frame:
        return procedure, []
    crossing = spilled.arguments
    for at, registers in zip(procedure.exits, spilled.passed, strict=True):
        crossing |= registers * (not is_call(procedure.code[at]))
    spares = Spares(TEMPORARIES & ~crossing, 0, procedure.code[0])
    name = fresh(f"{procedure.name}.stack")
    if frames == 1:
        stack = _one_frame(name, procedure.frame)
    else:
        pointer = fresh(f"{procedure.name}.sp")
        stack = _many_frames(name, pointer, procedure.frame, frames, spares.take(), isa)

    first, last = [*stack.switch, *stack.push], stack.pop
    if is_entry:
        outside = spares.take()
        first = [move(outside, SP), *first, Instruction(isa.store, 0, SP, outside, spilled.slot)]
        last = [Instruction(isa.load, outside, SP, imm=spilled.slot), *last, move(SP, outside)]
    after = {at: stack.switch for at in procedure.exits if is_call(procedure.code[at])}
    edited = procedure.edited(before=_epilogues(procedure, last), after=after, first=first)
    return edited, stack.data


def _one_frame(stack: str, size: int) -> _Stack:
    switch = [Instruction("lui", SP, symbol=stack), Instruction("addi", SP, SP, symbol=stack)]
    return _Stack(switch, [], [], [DataObject(bytes(size), (Symbol(stack, 0, size),), align=16)])


def _many_frames(
    stack: str, pointer: str, frame: int, frames: int, scratch: int, isa: Isa
) -> _Stack:
    """Figure 3. The highest frame only catches an underflow.

    A load may take each byte of the private stack pointer from another store. So the frame's size
    and `frames` are powers of two and the stack is aligned to both: any such mixture is a frame.
    """
    shift = (frame - 1).bit_length()
    size, end = frames << shift, frames - 1 << shift

    def moved(op: str, limit: int, lower: int, higher: int) -> list[Instruction]:
        """By one frame, unless sp is at the limit."""
        return [
            Instruction("lui", scratch, imm=limit, symbol=stack),
            Instruction("addi", scratch, scratch, imm=limit, symbol=stack),
            Instruction("sltu", scratch, lower, higher),
            Instruction("slli", scratch, scratch, imm=shift),
            Instruction(op, SP, SP, scratch),
            Instruction("lui", scratch, symbol=pointer),
            Instruction(isa.store, 0, scratch, SP, symbol=pointer),
        ]

    switch = [Instruction("lui", SP, symbol=pointer), Instruction(isa.load, SP, SP, symbol=pointer)]
    word = isa.word_bytes
    data = [
        DataObject(
            bytes(word), (Symbol(pointer, 0, word),), (Relocation(0, stack, end, size=word),), word
        ),
        DataObject(bytes(size), (Symbol(stack, 0, size),), align=size),
    ]
    return _Stack(switch, moved("sub", 0, scratch, SP), moved("add", end, SP, scratch), data)
