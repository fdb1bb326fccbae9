"""Multiplication and division. A design without them lists them as `unsupported`."""

from revizor_rtl.models.isa.spec.expressions import RS1, RS2, apply
from revizor_rtl.models.isa.spec.operations import Extension, computes, on_registers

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
    ),
    is_optional=False,
    on_unicorn=True,
)
