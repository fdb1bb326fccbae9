"""Programs that mix crypto and other code: the eight scenarios in Table 2 of the Cassandra paper.

A scenario is a branch and, behind it, a gadget that exposes a register or a loaded value. Each is
in crypto code or not. A program has one scenario, a few times over, between stretches of ordinary
crypto code. A branch outside crypto code tests only what is public, since on a wrong path it would
be a gadget itself, and so another scenario.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import count
from typing import NamedTuple

from revizor_rtl.defences.cassandra.encoding import MAX_RANGES
from revizor_rtl.defences.cassandra.ranges import BEGIN, END
from revizor_rtl.fuzzer.generator.builder import SANDBOX_REACH, Builder, Choices
from revizor_rtl.fuzzer.generator.loops import fixed_loop
from revizor_rtl.fuzzer.generator.statements import INDIRECT, jump_to_one_of
from revizor_rtl.models.isa.program.ir import FENCE, RET
from revizor_rtl.models.isa.spec.registers import GP, RA, ZERO

NEEDS = frozenset({"addi", "andi", "add", "lw", "divu", "beq", "bne", "jal"})


class Scenario(NamedTuple):
    crypto_branch: bool
    crypto_gadget: bool
    loads: bool  # the gadget exposes memory, and not a register


SCENARIOS = {
    1: Scenario(True, True, False),
    2: Scenario(True, True, True),
    3: Scenario(True, False, False),
    4: Scenario(True, False, True),
    5: Scenario(False, True, True),
    6: Scenario(False, True, False),
    7: Scenario(False, False, False),
    8: Scenario(False, False, True),
}


class _Marks:
    """Places the labels that say which code is crypto."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._numbers = builder, count()
        self._open: int | None = None

    def enter(self, crypto: bool) -> None:
        if crypto and self._open is None:
            self._open = next(self._numbers)
            self._builder.place(f"{BEGIN}{self._open}")
        elif not crypto and self._open is not None:
            self._builder.place(f"{END}{self._open}")
            self._open = None


def compose(numbers: Sequence[int], b: Builder) -> None:
    scenario, marks = SCENARIOS[b.take().pick(numbers)], _Marks(b)
    public = b.reserve()
    b.emit("divu", ZERO, public, public)  # which every constant-time contract exposes
    for _ in range(MAX_RANGES - 1):
        c = b.take()
        marks.enter(crypto=True)
        b.body(c.below(6))
        with fixed_loop(b, c, 2 + c.below(4)) if c.below(2) else nullcontext():
            marks.enter(scenario.crypto_branch)
            gadget, skip = b.label(), b.label()
            _guard(b, c, c.pick([public, *b.looping]), gadget, skip)
            marks.enter(scenario.crypto_gadget)
            b.place(gadget)
            _gadget(b, b.take(), scenario.loads)
            if scenario == SCENARIOS[8]:  # nothing is promised here, so any code will do
                b.body(c.below(8))
            marks.enter(crypto=True)
            b.place(skip)
        if scenario.crypto_branch and scenario.crypto_gadget:
            marks.enter(crypto=False)
            b.emit("addi", b.scratch, public, imm=1)
    marks.enter(crypto=True)  # the return, and the functions


def _guard(b: Builder, c: Choices, value: int, gadget: str, skip: str) -> None:
    """Emit what goes on to `gadget`, which comes next, or to `skip`, by a bit of `value`."""

    def branch(to: str) -> None:
        b.emit("andi", b.scratch, value, imm=c.pick((1, 2, 4)))
        b.maybe_delay(b.scratch, c)
        b.emit(c.pick(("beq", "bne")), 0, b.scratch, ZERO, to=to)

    way = c.below(5)
    if way == 1:  # the gadget is the target
        branch(gadget)
        b.emit("jal", to=skip)
    elif way == 2:  # a direct jump away
        branch(skip)
        b.emit("jal", to=gadget)
        b.routine.lines.append(FENCE)
    elif way == 3 and b.allowed >= INDIRECT:
        jump_to_one_of(b, c, [gadget, skip], ZERO, value)
    elif way == 4 and b.allowed >= {"returns", "jalr", "lui", "sw"}:  # a return site
        function, call, stay = b.label(), b.label(), b.label()
        b.emit("jal", to=call)
        b.place(function)
        branch(stay)
        b.address_of(RA, skip)
        b.place(stay)
        b.maybe_delay(RA, c)
        b.routine.lines += [RET, call]
        b.emit("jal", RA, to=function)
        b.routine.height = max(b.routine.height, 1)
    else:  # it is fallen into
        branch(skip)


def _gadget(b: Builder, c: Choices, loads: bool) -> None:
    """What it computes goes nowhere, so that a register gadget never exposes a loaded value."""
    value = c.pick(b.pool)
    if loads:
        b.emit("lw", value := b.spare, GP, imm=c.below(c.pick((64, SANDBOX_REACH))) & -4)
    if c.below(2):
        b.emit("divu", b.spare, value, c.pick(b.pool))
    else:
        b.emit("andi", b.scratch, value, imm=0x7E0)
        b.emit("add", b.scratch, b.scratch, GP)
        b.emit("lw", b.spare, b.scratch)
