"""The base integer instructions."""

from revizor_rtl.models.isa.spec.bits import AMOUNT, LOW_WORD, WORD_AMOUNT, extended
from revizor_rtl.models.isa.spec.expressions import IMM, PC, RS1, RS2, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    OP_32,
    OP_IMM_32,
    Effect,
    Encoding,
    Extension,
    Format,
    Operation,
    by_immediate,
    computes,
    encoded,
    on_registers,
)

_UNSIGNED, _SIGNED = RS1 & LOW_WORD, extended(RS1)


def _on_immediate(funct3: int) -> Encoding:
    return encoded(Format.I, 0x13, funct3)


def _word(mnemonic: str, group: str, encoding: Encoding, result: Expression) -> Operation:
    return computes(mnemonic, group, encoding, extended(result), bound=32)


def _load(mnemonic: str, funct3: int, size: int, is_signed: bool) -> Operation:
    encoding = encoded(Format.I, 0x03, funct3)
    return Operation(mnemonic, "load", *encoding, Effect.LOAD, detail=size, is_signed=is_signed)


def _store(mnemonic: str, funct3: int, size: int) -> Operation:
    return Operation(mnemonic, "store", *encoded(Format.S, 0x23, funct3), Effect.STORE, detail=size)


def _branch(mnemonic: str, funct3: int, condition: Expression) -> Operation:
    return Operation(mnemonic, "branch", *encoded(Format.B, 0x63, funct3), Effect.BRANCH, condition)


def _trap(mnemonic: str, word: int, cause: int) -> Operation:
    return Operation(mnemonic, "system", Format.NONE, 0xFFFFFFFF, word, Effect.TRAP, detail=cause)


EXTENSION = Extension(
    (
        computes("addi", "alu", _on_immediate(0), RS1 + IMM),
        computes("slti", "alu", _on_immediate(2), apply("slt", RS1, IMM)),
        computes("sltiu", "alu", _on_immediate(3), apply("ult", RS1, IMM)),
        computes("xori", "alu", _on_immediate(4), RS1 ^ IMM),
        computes("ori", "alu", _on_immediate(6), RS1 | IMM),
        computes("andi", "alu", _on_immediate(7), RS1 & IMM),
        computes("add", "alu", on_registers(0x00, 0), RS1 + RS2),
        computes("sub", "alu", on_registers(0x20, 0), RS1 - RS2),
        computes("slt", "alu", on_registers(0x00, 2), apply("slt", RS1, RS2)),
        computes("sltu", "alu", on_registers(0x00, 3), apply("ult", RS1, RS2)),
        computes("xor", "alu", on_registers(0x00, 4), RS1 ^ RS2),
        computes("or", "alu", on_registers(0x00, 6), RS1 | RS2),
        computes("and", "alu", on_registers(0x00, 7), RS1 & RS2),
        computes("lui", "alu", encoded(Format.U, 0x37), IMM),
        computes("auipc", "alu", encoded(Format.U, 0x17), PC + IMM),
        computes("slli", "shift", by_immediate(0x00, 1), apply("shl", RS1, IMM)),
        computes("srli", "shift", by_immediate(0x00, 5), apply("lshr", RS1, IMM)),
        computes("srai", "shift", by_immediate(0x20, 5), apply("ashr", RS1, IMM)),
        computes("sll", "shift", on_registers(0x00, 1), apply("shl", RS1, AMOUNT)),
        computes("srl", "shift", on_registers(0x00, 5), apply("lshr", RS1, AMOUNT)),
        computes("sra", "shift", on_registers(0x20, 5), apply("ashr", RS1, AMOUNT)),
        _word("addiw", "alu", encoded(Format.I, OP_IMM_32), RS1 + IMM),
        _word("addw", "alu", on_registers(0x00, 0, OP_32), RS1 + RS2),
        _word("subw", "alu", on_registers(0x20, 0, OP_32), RS1 - RS2),
        _word("slliw", "shift", by_immediate(0x00, 1, OP_IMM_32), RS1 << IMM),
        _word("srliw", "shift", by_immediate(0x00, 5, OP_IMM_32), _UNSIGNED >> IMM),
        _word("sraiw", "shift", by_immediate(0x20, 5, OP_IMM_32), _SIGNED >> IMM),
        _word("sllw", "shift", on_registers(0x00, 1, OP_32), RS1 << WORD_AMOUNT),
        _word("srlw", "shift", on_registers(0x00, 5, OP_32), _UNSIGNED >> WORD_AMOUNT),
        _word("sraw", "shift", on_registers(0x20, 5, OP_32), _SIGNED >> WORD_AMOUNT),
        _load("lw", 2, 4, is_signed=True),
        _load("lh", 1, 2, is_signed=True),
        _load("lhu", 5, 2, is_signed=False),
        _load("lb", 0, 1, is_signed=True),
        _load("lbu", 4, 1, is_signed=False),
        _load("lwu", 6, 4, is_signed=False)._replace(xlen=64),
        _load("ld", 3, 8, is_signed=True)._replace(xlen=64),
        _store("sw", 2, 4),
        _store("sh", 1, 2),
        _store("sb", 0, 1),
        _store("sd", 3, 8)._replace(xlen=64),
        _branch("beq", 0, apply("eq", RS1, RS2)),
        _branch("bne", 1, apply("eq", RS1, RS2) ^ 1),
        _branch("blt", 4, apply("slt", RS1, RS2)),
        _branch("bge", 5, apply("slt", RS1, RS2) ^ 1),
        _branch("bltu", 6, apply("ult", RS1, RS2)),
        _branch("bgeu", 7, apply("ult", RS1, RS2) ^ 1),
        Operation("jal", "jump", *encoded(Format.J, 0x6F), Effect.JAL),
        Operation("jalr", "jump", *encoded(Format.I, 0x67), Effect.JALR),
        Operation("fence", "fence", *encoded(Format.NONE, 0x0F), Effect.FENCE),
        _trap("ecall", 0x00000073, cause=11),
        _trap("ebreak", 0x00100073, cause=3),
    ),
    is_optional=False,
    on_unicorn=True,
)
