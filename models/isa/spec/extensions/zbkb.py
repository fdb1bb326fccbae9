"""Zbkb: bit manipulation for cryptography. zbb.py has what the two share."""

from revizor_rtl.models.isa.spec.bits import (
    extended,
    swapped,
)
from revizor_rtl.models.isa.spec.expressions import RS1, RS2, XLEN, Expression
from revizor_rtl.models.isa.spec.operations import (
    OP_32,
    Extension,
    computes,
    on_registers,
    unary,
)

_HALF = XLEN >> 1
_SHUFFLE = {8: 0x0000_FF00, 4: 0x00F0_00F0, 2: 0x0C0C_0C0C, 1: 0x2222_2222}


def _shuffled(order: int) -> Expression:
    x = RS1
    for distance, mask in [*_SHUFFLE.items()][::order]:
        change = (x ^ x >> distance) & mask
        x ^= change ^ change << distance
    return x


EXTENSION = Extension(
    (
        computes("pack", "alu", on_registers(0x04, 4), RS1 << _HALF >> _HALF | RS2 << _HALF),
        computes("packh", "alu", on_registers(0x04, 7), RS1 & 0xFF | (RS2 & 0xFF) << 8),
        computes("packw", "alu", on_registers(0x04, 4, OP_32), extended(RS1 & 0xFFFF | RS2 << 16)),
        computes("brev8", "alu", unary(0x687, 5), swapped(RS1, (1, 2, 4))),
        computes("zip", "alu", unary(0x08F, 1), _shuffled(1), xlen=32),
        computes("unzip", "alu", unary(0x08F, 5), _shuffled(-1), xlen=32),
    )
)
