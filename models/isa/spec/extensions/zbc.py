"""Zbc: carry-less multiplication."""

from collections.abc import Callable

from revizor_rtl.models.isa.spec.bits import (
    negated,
    xor_of,
)
from revizor_rtl.models.isa.spec.expressions import RS1, RS2, Expression
from revizor_rtl.models.isa.spec.operations import (
    Extension,
    Operation,
    computes,
    on_registers,
)


def _product(name: str, funct3: int, lowest: Callable[[int], int]) -> Operation:
    """`lowest` gives the bit of the whole product at which the result starts."""

    def value(xlen: int) -> Expression:
        distances = {n: n - lowest(xlen) for n in range(xlen) if n - lowest(xlen) > -xlen}
        return xor_of(
            (RS1 << left if left >= 0 else RS1 >> -left) & negated(RS2 >> n & 1)
            for n, left in distances.items()
        )

    return computes(name, "multiply", on_registers(0x05, funct3), value)


EXTENSION = Extension(
    (
        _product("clmul", 1, lambda _: 0),
        _product("clmulr", 2, lambda xlen: xlen - 1),
        _product("clmulh", 3, lambda xlen: xlen),
    )
)
