"""Zbb: basic bit manipulation."""

from collections.abc import Callable, Iterator
from functools import partial

from revizor_rtl.models.isa.spec.bits import (
    AMOUNT,
    LOW_WORD,
    WORD_AMOUNT,
    extended,
    negated,
    repeated,
    rotated,
    rotated_word,
    swapped,
)
from revizor_rtl.models.isa.spec.expressions import IMM, RS1, RS2, XLEN, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    OP,
    OP_32,
    OP_IMM_32,
    Extension,
    Operation,
    by_immediate,
    computes,
    on_registers,
    unary,
)

_WORD, _SEVEN_BITS = RS1 & LOW_WORD, repeated(0x7F, 8)


def _weight(x: Expression, bits: int) -> Expression:
    for field in (1 << n for n in range(bits.bit_length() - 1)):
        low = repeated((1 << field) - 1, 2 * field)
        x = (x & low) + (x >> field & low)
    return x


def _leading_zeros(x: Expression, bits: int) -> Expression:
    for n in range(bits.bit_length() - 1):
        x |= x >> (1 << n)
    return apply("sub", bits, _weight(x, bits))


def _trailing_zeros(x: Expression, bits: int) -> Expression:
    return _weight(~x & x - 1 & (1 << bits) - 1, bits)


def _counts(
    name: str, funct12: int, count: Callable[[Expression, int], Expression]
) -> Iterator[Operation]:
    yield computes(name, "alu", unary(funct12, 1), partial(count, RS1))
    yield computes(f"{name}w", "alu", unary(funct12, 1, OP_IMM_32), lambda _: count(_WORD, 32))


def _chooses(name: str, funct3: int, less: str, first: Expression, second: Expression) -> Operation:
    value = apply("ite", apply(less, RS1, RS2), first, second)
    return computes(name, "alu", on_registers(0x05, funct3), value)


_NONZERO = ((RS1 & _SEVEN_BITS) + _SEVEN_BITS | RS1) & ~_SEVEN_BITS  # the top bit of such a byte
# Two instructions have another encoding in RV64, and so another name here.
_REV8 = computes("rev8", "alu", unary(0x6B8, 5), swapped(RS1, (8, 16, 32)), xlen=64)
_ZEXT = computes("zext.h", "alu", unary(0x080, 4, OP_32), RS1 & 0xFFFF)
_ALSO_FOR_CRYPTO = (
    computes("andn", "alu", on_registers(0x20, 7), RS1 & ~RS2),
    computes("orn", "alu", on_registers(0x20, 6), RS1 | ~RS2),
    computes("xnor", "alu", on_registers(0x20, 4), ~(RS1 ^ RS2)),
    computes("rev8", "alu", unary(0x698, 5), swapped(RS1, (8, 16)), xlen=32),
    _REV8._replace(mnemonic="rev8.rv64", spelling="rev8 {rd}, {rs1}"),
    computes("rol", "shift", on_registers(0x30, 1), rotated(RS1, negated(RS2) & XLEN - 1)),
    computes("ror", "shift", on_registers(0x30, 5), rotated(RS1, AMOUNT)),
    computes("rori", "shift", by_immediate(0x30, 5), rotated(RS1, IMM)),
    computes(
        "rolw",
        "shift",
        on_registers(0x30, 1, OP_32),
        extended(rotated_word(RS1, negated(RS2) & 31)),
    ),
    computes(
        "rorw", "shift", on_registers(0x30, 5, OP_32), extended(rotated_word(RS1, WORD_AMOUNT))
    ),
    computes(
        "roriw",
        "shift",
        by_immediate(0x30, 5, OP_IMM_32),
        extended(rotated_word(RS1, IMM)),
        bound=32,
    ),
)

EXTENSION = Extension(
    (
        *(one._replace(also_in=("zbkb",)) for one in _ALSO_FOR_CRYPTO),
        *_counts("clz", 0x600, _leading_zeros),
        *_counts("ctz", 0x601, _trailing_zeros),
        *_counts("cpop", 0x602, _weight),
        _chooses("min", 4, "slt", RS1, RS2),
        _chooses("minu", 5, "ult", RS1, RS2),
        _chooses("max", 6, "slt", RS2, RS1),
        _chooses("maxu", 7, "ult", RS2, RS1),
        computes("sext.b", "alu", unary(0x604, 1), extended(RS1, 8)),
        computes("sext.h", "alu", unary(0x605, 1), extended(RS1, 16)),
        computes("zext.h", "alu", unary(0x080, 4, OP), RS1 & 0xFFFF, xlen=32),
        _ZEXT._replace(mnemonic="zext.h.rv64", spelling="zext.h {rd}, {rs1}"),
        computes("orc.b", "alu", unary(0x287, 5), _NONZERO - (_NONZERO >> 7) | _NONZERO),
    )
)
