"""Marks the branches that a policy's secrets decide, and refuses what no pass can make safe."""

from collections.abc import Iterator

from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.hardening.regions.code import BRANCHES, refusal
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.caller import unknown_to
from revizor_rtl.models.isa.program.exposure import Role, exposure
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import Instruction, Program, Secret
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.oracles.software.abstract import Depends, Secrecy, secrecy

_MAX_STEPS = 50_000_000
_OPERANDS = {Depends.RS1: Source.RS1, Depends.RS2: Source.RS2}


def policy_secrecy(subject: Subject) -> tuple[Image, Secrecy, list[tuple[int, int]]]:
    """The subject linked, where its secrets go, and the first and last address of each."""
    image = link(subject.program, Machine(isa=subject.program.isa), subject.inputs)
    model, policy = Model(_MAX_STEPS), subject.policy
    model.load(image)
    names = subject.secret_inputs
    domain, unknown = subject.whole_domain, unknown_to(subject, image)
    found = secrecy(model, image, domain, policy.secret_registers, names, unknown)
    return image, found, [(image.symbols[n], image.symbols[n] + image.sizes[n] - 1) for n in names]


def addresses_of(program: Program, image: Image) -> Iterator[int]:
    """Of each instruction in turn. A far branch is laid out as two."""
    listing, addresses, number = image.listing[1], list(image.placed), 0
    for one in program.instructions():
        yield addresses[number]
        number += 1 + (listing[number]._replace(short="") != one._replace(short=""))


def with_secret_branches(program: Program, subject: Subject, contract: Contract) -> Program:
    """`subject` is the program with its policy. Branches that are marked already stay so."""
    image, secrets, _ = policy_secrecy(subject)
    rows, addresses = exposure(contract).rows, addresses_of(program, image)

    def marked(one: Instruction) -> list[Instruction]:
        found = secrets.depends.get(next(addresses), Depends(0))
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
    secrets.require_finished()
    return result
