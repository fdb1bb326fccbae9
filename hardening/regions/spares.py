"""Registers that a pass may use for itself."""

from dataclasses import replace

from revizor_rtl.hardening.regions.code import Code, after_pad, members, redirected
from revizor_rtl.models.isa.program.ir import RET, Function, Instruction, Program
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.registers import RA, SP
from revizor_rtl.support.errors import UsageError


class OutOfRegisters(UsageError):
    """C can be compiled again with some kept free."""


class Spares:
    def __init__(self, free: int, named: int, culprit: Instruction) -> None:
        """Those that the program never names go first, and then the highest."""
        self._free = sorted(
            members(free), key=lambda register: (not named >> register & 1, register)
        )
        self._culprit = culprit

    def take(self) -> int:
        if not self._free:
            source = self._culprit.source
            error = OutOfRegisters(
                f"too few registers are free at `{format_instruction(self._culprit)}`",
                "Make the region smaller. If a secret can end a loop early, let the loop run on.",
            )
            source = self._culprit.source
            raise error.within(f"{source.file}:{source.line}") if source else error
        return self._free.pop()


def saving(program: Program, original: Program, borrowed: int) -> Program:
    """Wrap each function that another file may call, so that it keeps the `borrowed` registers."""
    code, before = Code(program), Code(original)
    if not (used := members(code.named & borrowed)):
        return program
    kept, isa = [RA, *used], program.isa
    size = isa.word_bytes * len(kept) + 15 & -16
    bodies = {name: code.fresh(f"{name}.body") for name in before.outer_functions()}
    functions = []
    for function in redirected(program, bodies).functions:
        if function.name not in bodies:
            functions.append(function)
            continue
        before.check_frame_can_move(before.places[function.name])
        first, body = after_pad(function)
        lines = [
            *first,
            Instruction("addi", SP, SP, imm=-size),
            *(Instruction(isa.store, 0, SP, r, isa.word_bytes * at) for at, r in enumerate(kept)),
            Instruction("jal", RA, symbol=bodies[function.name]),
            *(Instruction(isa.load, r, SP, imm=isa.word_bytes * at) for at, r in enumerate(kept)),
            Instruction("addi", SP, SP, imm=size),
            RET,
        ]
        functions += [Function.of(function.name, lines), Function.of(bodies[function.name], body)]
    return replace(program, functions=tuple(functions))


def move(to: int, source: int) -> Instruction:
    return Instruction("addi", to, source)
