"""`Operation` and `Extension`: how an extension's file describes its instructions."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from revizor_rtl.models.isa.spec.expressions import CONSTANT, Expression, Node, nodes_of

Value = Expression | Callable[[int], Expression]
"""One that is long, or that differs with the register width, is a function of that width."""


class Format(IntEnum):
    """Where the operands lie in the word, and so also how assembly spells them."""

    R = 0
    I = 1  # noqa: E741
    SHIFT = 2
    S = 3
    B = 4
    U = 5
    J = 6
    NONE = 7
    LEVEL = 8  # laid out as B, with a `Level` for its immediate
    CSR = 9
    UNARY = 10  # rd and rs1
    SELECT = 11  # as R, with an immediate in the top two bits
    ATOMIC = 12  # as R. The immediate is its ordering bits, and no offset.
    DESTINATION = 13  # rd alone


class Effect(IntEnum):
    COMPUTE = 0
    LOAD = 1
    STORE = 2
    BRANCH = 3
    JAL = 4
    JALR = 5
    FENCE = 6
    TRAP = 7
    LEVEL_BRANCH = 8
    LEVEL_CALL = 9
    CONTEXT = 10
    ATOMIC = 11  # it loads, and stores its `value` of what it has loaded, as rs1, and of rs2


READS, WRITES = (Effect.LOAD, Effect.ATOMIC), (Effect.STORE, Effect.ATOMIC)
ACCESSES = (Effect.LOAD, Effect.STORE, Effect.ATOMIC)


class Encoding(NamedTuple):
    """A word is this instruction if its bits under `mask` are `match`."""

    format: Format
    mask: int
    match: int


class Operation(NamedTuple):
    mnemonic: str
    group: str  # the class that contracts and --exclude name it by
    format: Format
    mask: int
    match: int
    effect: Effect
    value: Value = Expression(CONSTANT)  # a computation's result, or a branch's condition
    # An access's bytes, a trap's cause, 1 for `tlo`, `r.jal` and `csrrs`, or the bound on a shift's
    # amount if that is not the register width.
    detail: int = 0
    is_signed: bool = False  # a load extends the sign
    xlen: int = 0  # the one register width that has it, if the other does not
    is_open: bool = False  # the core chooses its result: a counter, or whether a store fails
    spelling: str = ""  # in assembly, if that is not its mnemonic with its format's operands
    also_in: tuple[str, ...] = ()  # other extensions that have it
    extension: str = ""  # these two are filled in from its `Extension`
    is_custom: bool = False

    def nodes(self, xlen: int, **operands: int) -> list[Node]:
        value = self.value if isinstance(self.value, Expression) else self.value(xlen)
        return nodes_of(value, xlen, **operands)


class Field(NamedTuple):
    """Where a compressed instruction names a register: `base` plus some of its bits."""

    base: int
    shift: int = 0
    mask: int = 0

    def of(self, half: int) -> int:
        return self.base + (half >> self.shift & self.mask)


class Short(NamedTuple):
    """A 16-bit form of the instruction `op`."""

    mnemonic: str
    operands: str  # in assembly
    op: str
    mask: int
    match: int
    registers: tuple[Field, Field, Field]  # rd, rs1 and rs2
    bits: tuple[int, ...]  # the bit of the immediate that each of its bits 2 to 12 gives, or -1
    is_signed: bool  # bit 12 is the immediate's sign
    nonzero: int  # it is another instruction, or none, if all of these bits are zero
    xlen: int


class Extension(NamedTuple):
    """A file of `extensions/` has one as `EXTENSION`, and its name is the extension's."""

    operations: tuple[Operation, ...]
    is_optional: bool = True  # a design has it only if its manifest names it
    is_custom: bool = False  # assemblers do not know it, and the general generator leaves it out
    on_unicorn: bool = False  # otherwise the model computes each `value` itself
    has_secure_jumps: bool = False  # which change what base instructions do
    shorts: tuple[Short, ...] = ()


OP, OP_32, OP_IMM, OP_IMM_32 = 0x33, 0x3B, 0x13, 0x1B
_MASKS = {Format.R: 0xFE00707F, Format.SHIFT: 0xFC00707F, Format.U: 0x7F, Format.J: 0x7F}


def encoded(form: Format, opcode: int, funct3: int = 0, funct7: int = 0) -> Encoding:
    return Encoding(form, _MASKS.get(form, 0x707F), funct7 << 25 | funct3 << 12 | opcode)


def on_registers(funct7: int, funct3: int, opcode: int = OP) -> Encoding:
    return encoded(Format.R, opcode, funct3, funct7)


def by_immediate(funct7: int, funct3: int, opcode: int = OP_IMM) -> Encoding:
    return encoded(Format.SHIFT, opcode, funct3, funct7)


def unary(funct12: int, funct3: int, opcode: int = OP_IMM) -> Encoding:
    return Encoding(Format.UNARY, 0xFFF0707F, funct12 << 20 | funct3 << 12 | opcode)


def computes(
    mnemonic: str, group: str, encoding: Encoding, result: Value, xlen: int = 0, bound: int = 0
) -> Operation:
    """The two opcodes for words are RV64's."""
    xlen = 64 if encoding.match & 0x7F in (OP_32, OP_IMM_32) else xlen
    return Operation(mnemonic, group, *encoding, Effect.COMPUTE, result, bound, xlen=xlen)
