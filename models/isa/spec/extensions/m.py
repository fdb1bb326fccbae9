"""Multiplication and division."""

from revizor_rtl.models.isa.spec.bits import LOW_WORD, extended
from revizor_rtl.models.isa.spec.expressions import RS1, RS2, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    OP_32,
    Extension,
    Operation,
    computes,
    on_registers,
)

_SIGNED, _UNSIGNED = (extended(RS1), extended(RS2)), (RS1 & LOW_WORD, RS2 & LOW_WORD)


def _word(mnemonic: str, group: str, funct3: int, result: Expression) -> Operation:
    return computes(mnemonic, group, on_registers(1, funct3, OP_32), extended(result))


EXTENSION = Extension(
    (
        computes("mul", "multiply", on_registers(1, 0), RS1 * RS2),
        computes("mulh", "multiply", on_registers(1, 1), apply("high_signed", RS1, RS2)),
        computes("mulhsu", "multiply", on_registers(1, 2), apply("high_mixed", RS1, RS2)),
        computes("mulhu", "multiply", on_registers(1, 3), apply("high_unsigned", RS1, RS2)),
        computes("div", "division", on_registers(1, 4), apply("sdiv", RS1, RS2)),
        computes("divu", "division", on_registers(1, 5), apply("udiv", RS1, RS2)),
        computes("rem", "division", on_registers(1, 6), apply("srem", RS1, RS2)),
        computes("remu", "division", on_registers(1, 7), apply("urem", RS1, RS2)),
        _word("mulw", "multiply", 0, RS1 * RS2),
        _word("divw", "division", 4, apply("sdiv", *_SIGNED)),
        _word("divuw", "division", 5, apply("udiv", *_UNSIGNED)),
        _word("remw", "division", 6, apply("srem", *_SIGNED)),
        _word("remuw", "division", 7, apply("urem", *_UNSIGNED)),
    ),
    is_optional=False,
    on_unicorn=True,
)
