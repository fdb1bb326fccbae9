"""Speculative load hardening by masks, extended to every transmitter as constant time needs.

One register is zero on the right path, and all ones once a branch has been mispredicted. Each edge
of a branch works that out from the branch's operands. A transmitter's operands are or-ed with it.
"""

from collections.abc import Iterator
from dataclasses import replace

from revizor_rtl.hardening.regions.code import (
    BRANCHES,
    Code,
    after_pad,
    members,
    redirected,
    refusal,
    require_known,
    transmitted,
)
from revizor_rtl.hardening.regions.masks import mask_of
from revizor_rtl.hardening.regions.spares import Spares
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.program.ir import FENCE, NOP, Function, Instruction, Line, Program
from revizor_rtl.models.isa.spec.registers import GP, SP, ZERO
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS


def _keeps_constant(one: Instruction) -> bool:
    """No data gets into the register that it writes."""
    return one.op == "lui" or (one.op == "addi" and one.rs1 in (ZERO, one.rd))


def harden_loads(code: Code, spare: int) -> Program:
    """Each function that another file may call sets the mask up. A direct call goes past that."""
    program, entry = code.program, code.places[code.program.entry]
    for at in sorted(code.reach(code.roots(), calls=True)):
        require_known(code.instructions[at])
    spares = Spares(spare & ~code.named, code.named, code.instructions[entry])
    wrong, scratch = spares.take(), spares.take()

    constant = {SP, GP} - {one.rd for one in code.instructions if not _keeps_constant(one)}

    def noting(branch: Instruction) -> list[Instruction]:
        """On the edge where `branch` is not taken."""
        return [*mask_of(branch, scratch), Instruction("or", wrong, wrong, scratch)]

    def hardened(one: Instruction, before: Instruction) -> Iterator[Line]:
        if one.op in DIRECT_TRANSFERS and (one.imm or not one.symbol):
            raise refusal(one, "jumps by a distance, and the code has to move", "Use a label.")
        exposed = transmitted(one) | (one.op == "jalr") << one.rs1
        for register in members(exposed):
            if register not in constant and before[:2] != ("lui", register):
                yield Instruction("or", register, register, wrong)
        if one.op not in BRANCHES:
            yield one
            return
        inverse, skip = one._replace(op=inverse_branch(one.op)), code.fresh()
        yield from (inverse._replace(symbol=skip), *noting(inverse))
        yield Instruction("jal", symbol=one.symbol)
        yield skip
        yield from noting(one)

    inner = {name: code.fresh() for name in code.outer_functions()}

    def lines(function: Function) -> Iterator[Line]:
        before, body = NOP, list(function.lines())
        if function.name in inner:  # a wrong path must not get to clear the mask
            first, rest = after_pad(function)
            body = [*first, FENCE, Instruction("addi", wrong), inner[function.name], *rest]
        for line in body:
            yield from (line,) if isinstance(line, str) else hardened(line, before)
            before = NOP if isinstance(line, str) else line

    functions = (Function.of(f.name, lines(f)) for f in redirected(program, inner).functions)
    return replace(program, functions=tuple(functions))
