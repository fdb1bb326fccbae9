"""Marks the branches that a policy's secrets decide, and refuses what no pass can make safe."""

from itertools import count

from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.hardening.regions.code import BRANCHES, refusal
from revizor_rtl.models.isa.exposure import Role, exposure
from revizor_rtl.models.isa.linker import link
from revizor_rtl.models.isa.machine import Machine
from revizor_rtl.models.isa.model import Model
from revizor_rtl.models.isa.program import Instruction, Program, Secret
from revizor_rtl.models.isa.subject import Subject, buffer_symbol
from revizor_rtl.oracles.abstract import Depends, secrecy
from revizor_rtl.support.errors import UsageError

_MAX_STEPS = 50_000_000
_OPERANDS = {Depends.RS1: Source.RS1, Depends.RS2: Source.RS2}


def with_secret_branches(program: Program, subject: Subject, contract: Contract) -> Program:
    """`subject` is the program with its policy. Branches that are marked already stay so."""
    image = link(subject.program, Machine(), subject.inputs)
    model, policy = Model(_MAX_STEPS), subject.policy
    model.load(image)
    names = [name for name, is_secret in policy.symbols.items() if is_secret]
    names += [buffer_symbol(buffer) for buffer in policy.buffers if buffer.secret]
    depends, gave_up = secrecy(model, image, subject.whole_domain, policy.secret_registers, names)

    rows, (start, listing), numbers = exposure(contract).rows, image.listing, count()

    def marked(one: Instruction) -> list[Instruction]:
        found = depends.get(start + 4 * (number := next(numbers)), Depends(0))
        if listing[number] != one:  # a far branch, which was laid out as two instructions
            next(numbers)
        exposed = {atom.source for atom in rows[Role.PLAIN, one.op]}
        if Depends.ADDRESS in found:
            hint = "Read the whole table and select, or declare the index public."
            raise refusal(one, "has a secret address", hint)
        if Depends.TARGET in found:
            raise refusal(one, "has a secret target", "Use branches.")
        if any(flag in found and source in exposed for flag, source in _OPERANDS.items()):
            raise refusal(one, "exposes a secret operand", "Compute it without this instruction.")
        is_secret = one.op in BRANCHES and Depends.OUTCOME in found
        return [one._replace(secret=Secret()) if is_secret else one]

    result = program.rewrite(marked)
    if gave_up:
        raise UsageError(
            f"cannot tell where the secrets go: {gave_up}",
            "Declare each pointer as a buffer, as in --public 'a0[32]', and fix counts with --set.",
        )
    return result
