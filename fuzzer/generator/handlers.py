"""The handlers through which a trap or an interrupt passes from one actor to another.

A handler starts in the middle of another actor's statement, so it has only its own actor's
variables and pointers, and none of the scratch registers.
"""

from revizor_rtl.fuzzer.generator.builder import (
    MAX_DISPLACEMENT,
    SANDBOX_BYTES,
    Builder,
    Choices,
    Routine,
)
from revizor_rtl.fuzzer.generator.statements import access, alu
from revizor_rtl.models.isa.program.actors import HANDLER_STACK, Event, handler_label
from revizor_rtl.models.isa.program.ir import WORD, Function
from revizor_rtl.models.isa.spec.privileged import PAGE, SRET, Access, Csr, csr_word
from revizor_rtl.models.isa.spec.registers import RA, SP, ZERO
from revizor_rtl.models.isa.spec.table import OPERATIONS

KEPT_BYTES = 64
"""Behind an actor's other data. An interrupt handler reads them, and no statement writes them."""
GLOBAL_AT = 0x140
"""In an actor's data: a variable that most trap handlers read last."""


def handler(b: Builder, c: Choices, actor: str, event: Event) -> Function:
    """`b` must be using that actor's registers."""
    b.routine = Routine(handler_label(actor, event))
    for _ in range(1 + c.below(4)):
        (_keep if event is Event.INTERRUPT else _step)(b, b.take())
    if event is not Event.INTERRUPT and "lw" in b.allowed and c.below(4):
        b.emit("lui", b.pool[0], to=f"{actor}.data")
        b.emit("lw", b.pool[0], b.pool[0], imm=GLOBAL_AT)
    if event is Event.DELEGATED:
        register = b.pool[0]
        b.emit(WORD, imm=csr_word(Access.SET, Csr.SEPC, rd=register))
        b.emit("addi", register, register, imm=4)
        b.emit(WORD, imm=csr_word(Access.WRITE, Csr.SEPC, register))
        b.emit(WORD, imm=SRET)
    else:
        b.emit("ecall")
    b.emit("jal", to=b.routine.name)  # it is never reached
    return Function.of(b.routine.name, b.routine.lines)


def _step(b: Builder, c: Choices) -> None:
    ops, end = b.ops["load"] + b.ops["store"], b.label()
    if b.ops["branch"] and not c.below(4):
        b.emit(c.pick(b.ops["branch"]), 0, b.source(c), ZERO, to=end)
    if ops and c.below(4):
        op = c.pick(ops)
        access(b, c, op, c.pick(b.pointers), c.below(MAX_DISPLACEMENT) & -OPERATIONS[op].detail)
    else:
        alu(b, c)
    b.place(end)


def _keep(b: Builder, c: Choices) -> None:
    if b.ops["load"]:
        op = c.pick(b.ops["load"])
        size = OPERATIONS[op].detail
        offset = SANDBOX_BYTES + (c.below(KEPT_BYTES) & -size) - (PAGE - HANDLER_STACK)
        b.emit(op, RA, SP, imm=offset)
        for store in (x for x in b.ops["store"] if OPERATIONS[x].detail == size and c.below(2)):
            b.emit(store, 0, SP, RA, offset)
