"""Zba: the addresses of the elements of arrays."""

from revizor_rtl.models.isa.spec.bits import (
    LOW_WORD,
)
from revizor_rtl.models.isa.spec.expressions import IMM, RS1, RS2
from revizor_rtl.models.isa.spec.operations import (
    OP_32,
    OP_IMM_32,
    Extension,
    by_immediate,
    computes,
    on_registers,
)

_WORD = RS1 & LOW_WORD

EXTENSION = Extension(
    (
        *(
            computes(f"sh{n}add", "alu", on_registers(0x10, 2 * n), (RS1 << n) + RS2)
            for n in (1, 2, 3)
        ),
        *(
            computes(f"sh{n}add.uw", "alu", on_registers(0x10, 2 * n, OP_32), (_WORD << n) + RS2)
            for n in (1, 2, 3)
        ),
        computes("add.uw", "alu", on_registers(0x04, 0, OP_32), _WORD + RS2),
        computes("slli.uw", "shift", by_immediate(0x04, 1, OP_IMM_32), _WORD << IMM),
    )
)
