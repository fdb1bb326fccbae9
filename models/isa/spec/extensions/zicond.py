"""Zicond: conditional zeroing, from which a conditional move is made without a branch."""

from revizor_rtl.models.isa.spec.expressions import RS1, RS2, apply
from revizor_rtl.models.isa.spec.operations import Extension, computes, on_registers

_IS_ZERO = apply("eq", RS2, 0)

EXTENSION = Extension(
    (
        computes("czero.eqz", "alu", on_registers(7, 5), apply("ite", _IS_ZERO, 0, RS1)),
        computes("czero.nez", "alu", on_registers(7, 7), apply("ite", _IS_ZERO, RS1, 0)),
    )
)
