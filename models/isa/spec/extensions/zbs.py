"""Zbs: single bits."""

from collections.abc import Callable, Iterator

from revizor_rtl.models.isa.spec.bits import (
    AMOUNT,
)
from revizor_rtl.models.isa.spec.expressions import IMM, RS1, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    Extension,
    Operation,
    by_immediate,
    computes,
    on_registers,
)


def _both(
    name: str, funct7: int, funct3: int, value: Callable[[Expression], Expression]
) -> Iterator[Operation]:
    yield computes(name, "shift", on_registers(funct7, funct3), value(AMOUNT))
    yield computes(f"{name}i", "shift", by_immediate(funct7, funct3), value(IMM))


EXTENSION = Extension(
    (
        *_both("bclr", 0x24, 1, lambda at: RS1 & ~apply("shl", 1, at)),
        *_both("bext", 0x24, 5, lambda at: RS1 >> at & 1),
        *_both("binv", 0x34, 1, lambda at: RS1 ^ apply("shl", 1, at)),
        *_both("bset", 0x14, 1, lambda at: RS1 | apply("shl", 1, at)),
    )
)
