"""A statement without habits: any few instructions, each executed directly after the one before.

The other statements prepare a transfer's operands just before it, and jump backwards only to end a
loop. Here the operands are ready beforehand, and the code lies in pieces that are in any order.
"""

from collections.abc import Callable, Sequence

from revizor_rtl.fuzzer.generator.builder import Builder, Choices
from revizor_rtl.models.isa.program.ir import NOP, Instruction, Line
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS

_LENGTH = 3
_GAPS = (*[0] * 48, *[1, 2, 3, 5] * 3, 16, 17, 70, 130)  # no-ops that a transfer passes over
_ON_EQUALS = {op: OPERATIONS[op].nodes(32, rs1=0, rs2=0)[-1].value for op in GROUPS["branch"]}

Plain = Callable[[Builder, Choices], None]
"""Emits one instruction that goes on with the next."""


def chain(plain: Sequence[Plain], may_be_indirect: bool, b: Builder, c: Choices) -> None:
    before, entry, end = b.routine.lines, b.label(), b.label()
    pieces: list[list[Line]] = [[entry]]
    bases = [b.scratch, b.spare, b.divisor]
    for _ in range(_LENGTH):
        own, b.routine.lines = b.take(), pieces[-1]
        kind = own.pick(("plain",) * 4 + ("taken", "taken", "passed", "passed", "jal", "jalr"))
        target = b.label()
        if kind == "passed" and (ops := _branches(b, False)):
            value, places = b.steering(own), (own.pick(pieces)[0], end)
            b.emit(own.pick(ops), 0, value, value, to=str(own.pick(places)))
            continue
        if kind == "taken" and (ops := _branches(b, True)):
            b.emit(own.pick(ops), 0, value := b.steering(own), value, to=target)
            if plain and own.below(2):  # which only a wrong path runs
                own.pick(plain)(b, own)
            b.emit("jal", to=end)
        elif kind == "jalr" and may_be_indirect:
            b.emit("jalr", rs1=(base := bases.pop()))
            b.routine.lines = before
            b.address_of(base, target)
        elif kind == "plain" and plain:
            own.pick(plain)(b, own)
            continue
        else:
            b.emit("jal", to=target)
        pieces[-1] += [NOP] * own.pick(_GAPS)
        pieces.append([target])
    b.routine.lines, b.routine.cost = before, b.routine.cost + _LENGTH * b.repeats
    _lay_out(pieces, b, c, end)
    if b.word == 8 and b.allowed >= {"addi", "sw", "lw"} and not c.below(8):
        _through_the_stack(b, c)


def _through_the_stack(b: Builder, c: Choices) -> None:
    """Calls keep whole registers there, and so on RV64 never a word."""
    offset = 4 * c.below(4)
    b.emit("addi", SP, SP, imm=-16)
    b.emit("sw", 0, SP, b.source(c), imm=offset)
    b.emit("lw", b.spare, SP, imm=offset)
    b.emit("addi", SP, SP, imm=16)


def _branches(b: Builder, is_taken: bool) -> list[str]:
    return [op for op in b.ops["branch"] if _ON_EQUALS[op] == is_taken]


def _lay_out(pieces: list[list[Line]], b: Builder, c: Choices, end: str) -> None:
    order: list[list[Line]] = []
    for piece in pieces:
        order.insert(c.below(len(order) + 1), piece)
    if order[-1] is not pieces[-1]:
        pieces[-1].append(Instruction("jal", symbol=end))
    if order[0] is not pieces[0]:
        b.emit("jal", to=str(pieces[0][0]))
    b.routine.lines += [*(line for piece in order for line in piece), end]
