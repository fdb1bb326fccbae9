"""Programs with secret branches, which our own passes then harden.

Two registers are public, and all that steers comes from them: addresses, the operands of divisions,
and the conditions of ordinary branches and loops. The other registers and all memory are secret.
"""

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator import statements
from revizor_rtl.fuzzer.generator.builder import Builder, Choices
from revizor_rtl.fuzzer.generator.profiles import LOOPS, Profile
from revizor_rtl.fuzzer.generator.statements import CALLS, Kind
from revizor_rtl.hardening.passes import USUAL_CLASSES, Options, Pass
from revizor_rtl.hardening.regions.code import mask
from revizor_rtl.models.isa.program.ir import NOP, Instruction, Program, Secret
from revizor_rtl.models.isa.spec.contexts import MAX_WIDTH
from revizor_rtl.models.isa.spec.registers import GP, SP, T0, ZERO

NEEDS = frozenset({"addi", "andi", "jal", "beq", "bne", "mul"})
MAX_NESTING = 4
_ANY_DEPTH = 1 << 16  # a nest that overflows the hardware is a test of it too


def compose(b: Builder) -> None:
    b.public = (b.reserve(), b.reserve())
    b.allowed -= {"indirect"}
    b.routine.lines += [NOP] * b.take().below(8)  # every place in a cache line
    b.whole()


def condition(b: Builder, c: Choices) -> tuple[int, int, str]:
    """Often on one bit, so that both ways are likely however deep it is."""
    value, other, op = b.source(c), c.pick([*b.pool, ZERO]), c.pick(b.ops["branch"])
    if c.below(4):
        b.emit("andi", b.scratch, c.pick(b.pool), imm=1 << c.below(11))
        value, other, op = b.scratch, ZERO, c.pick(("beq", "bne"))
    return value, other, op


def on_secret(b: Builder, c: Choices, to: str) -> None:
    value, other, op = condition(b, c)
    b.routine.lines.append(Instruction(op, 0, value, other, symbol=to, secret=Secret()))


def _tree(b: Builder, c: Choices, leaves: int, length: int) -> None:
    if leaves == 1:
        b.body(c.below(length + 1))
        return
    own, taken, end = b.take() if leaves > 2 else c, b.label(), b.label()
    first = max(1, min(leaves - 1, leaves // 2 + own.below(3) - 1))
    on_secret(b, own, taken)
    _tree(b, own, first, length)
    b.emit("jal", to=end)
    b.place(taken)
    _tree(b, own, leaves - first, length)
    b.place(end)


def secret_choice(b: Builder, c: Choices) -> None:
    """Two ways, of which either may be empty."""
    if b.nesting < MAX_NESTING:
        b.nesting += 1
        _tree(b, c, 2, 5)
        b.nesting -= 1


def secret_tree(b: Builder, c: Choices) -> None:
    """Up to as many ways as a level can hold, with little in each."""
    if not b.nesting and not b.depth and not b.has_large:
        b.has_large, b.nesting = True, MAX_NESTING
        _tree(b, c, 3 + c.below(MAX_WIDTH - 2), 1)
        b.nesting = 0


def stir(b: Builder, c: Choices) -> None:
    """Change a public register, where no secret decides whether that happens."""
    if not b.nesting and not b.depth:
        b.emit("addi", c.pick(b.public), c.pick(b.public), imm=c.below(4096) - 2048)


def fault(b: Builder, c: Choices) -> None:
    """An access that traps for some public values."""
    b.point(b.scratch, c, 1)
    b.emit("lw", b.destination(c), b.scratch)


REGION_KINDS = (
    Kind(statements.alu, 50, "alu"),
    Kind(statements.shift, 10, "shift"),
    Kind(statements.multiply, 20, "multiply"),
    Kind(statements.divide, 5, "division"),
    Kind(statements.load, 25, "load"),
    Kind(statements.store, 14, needs=frozenset({"sb", "sh", "sw", "lbu", "lhu", "lw"})),
    Kind(statements.conditional, 7, "branch"),
    Kind(statements.loop, 5),
    Kind(statements.call, 10, needs=CALLS),
    Kind(statements.fence, 1, "fence"),
    Kind(secret_choice, 34),
    Kind(secret_tree, 6),
    Kind(stir, 4),
    Kind(fault, 3, needs=frozenset({"faults", "lw", "add"})),
)


SECRET_BRANCHES = Profile("", REGION_KINDS, compose, NEEDS, LOOPS.flushes, LOOPS.flush_cycles)
"""A defence makes its own profile of this, with a name and a pass."""


def hardened(chosen: Pass, program: Program, b: Builder) -> Program:
    outputs = mask([SP, GP, *b.variables])
    spare = mask(range(GP + 1, 32)) & ~outputs & ~mask([T0])
    terminating = len(program.instructions()) % 4 > 0
    options = Options(load_contract(USUAL_CLASSES), outputs, spare, terminating, _ANY_DEPTH)
    return chosen.apply(program, options)
