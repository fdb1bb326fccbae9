"""Statements for SeMPE: deep nests of secret branches for our pass, and bare secure jumps."""

from collections.abc import Callable

from revizor_rtl.fuzzer.generator import regions, statements
from revizor_rtl.fuzzer.generator.builder import Builder, Choices
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, Kind
from revizor_rtl.models.isa.program.secure_hints import EOSJMP, PREFIX
from revizor_rtl.models.isa.spec.secure_jumps import MAX_DEPTH

_DEPTHS = (5, 8, 12, 20, MAX_DEPTH, MAX_DEPTH, MAX_DEPTH + 1, MAX_DEPTH + 3)


def _chain(b: Builder, c: Choices, jump: Callable[[Choices, str], None], is_marked: bool) -> None:
    """Each branch has the next on one of its ways, and little else."""
    if b.nesting or b.depth or b.looping or b.has_large:
        return
    b.has_large, b.nesting = True, regions.MAX_NESTING
    open_ways, bits = [], Choices(b"")
    for level in range(c.pick(_DEPTHS)):
        bits = bits if level % 3 else b.take()
        taken, end, nests_in_taken = b.label(), b.label(), bits.below(2)
        jump(bits, taken)
        b.body(bits.below(4) // 3)
        if nests_in_taken:
            b.emit("jal", to=end)
            b.place(taken)
        open_ways.append((None if nests_in_taken else taken, end, bits.below(2)))
    b.body(c.below(4))
    for other, end, length in reversed(open_ways):
        if other:
            b.emit("jal", to=end)
            b.place(other)
        b.body(length)
        b.place(end)
        b.routine.lines += [EOSJMP] * (not is_marked)
    b.nesting = 0


def secret_nest(b: Builder, c: Choices) -> None:
    _chain(b, c, lambda bits, to: regions.on_secret(b, bits, to), is_marked=True)


def _sjmp(b: Builder, c: Choices, to: str) -> None:
    rs1, rs2, op = regions.condition(b, c)
    b.routine.lines.append(PREFIX)
    b.emit(op, 0, rs1, rs2, to=to)


def secure_nest(b: Builder, c: Choices) -> None:
    _chain(b, c, lambda bits, to: _sjmp(b, bits, to), is_marked=False)


def secure_jump(b: Builder, c: Choices) -> None:
    """Any statements on either path. Both paths' stores stay."""
    taken, end = b.label(), b.label()
    b.maybe_delay(b.source(c), c)
    _sjmp(b, c, taken)
    b.nesting += 1
    b.body(c.below(5))
    if length := c.below(5):
        b.emit("jal", to=end)
    b.place(taken)
    b.body(length)
    b.nesting -= 1
    b.place(end)
    b.routine.lines.append(EOSJMP)


def idle_prefix(b: Builder, c: Choices) -> None:
    """One that no branch follows, or one that a jump to its branch passes by."""
    if c.below(2):
        b.routine.lines.append(PREFIX)
        b.emit("addi", b.destination(c), b.source(c))
        return
    branch, end = b.label(), b.label()
    b.emit("jal", to=branch)
    b.routine.lines += [PREFIX, branch]
    b.emit("bne", 0, b.source(c), to=end)
    b.body(1)
    b.place(end)


def unmatched(b: Builder, c: Choices) -> None:
    """An eosjmp of no sjmp traps, and an sjmp with no eosjmp stays open when the run ends."""
    if b.depth or b.looping or b.nesting:
        return
    if c.below(2):
        b.routine.lines.append(EOSJMP)
    else:
        _sjmp(b, c, end := b.label())
        b.place(end)


NESTED_KINDS = (
    *(kind for kind in regions.REGION_KINDS if kind.generate is not regions.secret_tree),
    Kind(regions.secret_tree, 2),
    Kind(secret_nest, 8),
    Kind(statements.conditional, 9, "branch"),
)
MULTIPATH_KINDS = (
    *GENERAL_KINDS,
    Kind(secure_jump, 24),
    Kind(secure_nest, 2),
    Kind(idle_prefix, 2),
    Kind(unmatched, 1, needs=frozenset({"faults"})),
)
