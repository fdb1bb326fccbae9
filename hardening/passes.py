"""`Pass`: a rewriting of `revizor harden` and what it promises. Each defence adds its own."""

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.hardening.facts import Sequential
from revizor_rtl.hardening.fence import fence_branches
from revizor_rtl.hardening.linearize import linearize
from revizor_rtl.hardening.regions.code import CALLEE_SAVED, PRESERVED, TEMPORARIES, Code
from revizor_rtl.hardening.regions.spares import OutOfRegisters, saving
from revizor_rtl.hardening.slh import harden_loads
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.secure_jumps import MAX_DEPTH

if TYPE_CHECKING:  # a campaign needs no toolchain
    from revizor_rtl.models.isa.toolchain.unit.loading import Unit

USUAL_CLASSES = "libra-weak"
"""The contract whose leakage classes a pass goes by, if its own has none."""


class Options(NamedTuple):
    contract: Contract  # for its leakage classes, or else its clauses
    outputs: int = PRESERVED  # the registers that are read after the program
    spare: int = TEMPORARIES  # those that a pass may use where they are dead
    terminating: bool = True
    depth: int = MAX_DEPTH  # of secure jumps
    sequential: Sequential | None = None


class Pass(NamedTuple):
    """One for regions takes a program whose secret branches are marked."""

    apply: Callable[[Program, Options], Program]
    contract: str
    family: Literal["regions", "branches", "procedures"] = "regions"
    program_of: Callable[["Unit"], Program] = attrgetter("program")  # what it starts from
    facts_of: Callable[[Program, Subject], Sequential] | None = None  # what a policy tells it

    def borrowing(self, program: Program, options: Options) -> Program:
        """If the spare registers run out, it uses callee-saved ones that the program does not."""
        try:
            return self.apply(program, options)
        except OutOfRegisters:
            unused = CALLEE_SAVED & ~Code(program).named
            more = options._replace(outputs=options.outputs & ~unused, spare=options.spare | unused)
            return saving(self.apply(program, more), program, unused)


def _linearize(program: Program, options: Options) -> Program:
    return linearize(Code(program, options.outputs), options.contract, options.spare)


def _fence(program: Program, _: Options) -> Program:
    return fence_branches(program)


def _slh(program: Program, options: Options) -> Program:
    return harden_loads(Code(program), options.spare)


FOR_ANY_CORE = {
    "linearize": Pass(_linearize, "ct-seq"),
    "fence": Pass(_fence, "ct-cond", "branches"),
    "slh": Pass(_slh, "ct-cond", "branches"),
}
