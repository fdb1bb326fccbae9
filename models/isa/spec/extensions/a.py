"""Atomic accesses. Whether an `sc` fails is up to the core."""

from collections.abc import Callable, Iterator

from revizor_rtl.models.isa.spec.bits import (
    extended,
)
from revizor_rtl.models.isa.spec.expressions import RS1, RS2, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    Effect,
    Encoding,
    Extension,
    Format,
    Operation,
)

_VALUES: dict[str, tuple[int, Callable[[Expression], Expression]]] = {
    "swap": (0x01, lambda y: y),
    "add": (0x00, lambda y: RS1 + y),
    "xor": (0x04, lambda y: RS1 ^ y),
    "and": (0x0C, lambda y: RS1 & y),
    "or": (0x08, lambda y: RS1 | y),
    "min": (0x10, lambda y: apply("ite", apply("slt", RS1, y), RS1, y)),
    "max": (0x14, lambda y: apply("ite", apply("slt", RS1, y), y, RS1)),
    "minu": (0x18, lambda y: apply("ite", apply("ult", RS1, y), RS1, y)),
    "maxu": (0x1C, lambda y: apply("ite", apply("ult", RS1, y), y, RS1)),
}


def _of_size(suffix: str, size: int) -> Iterator[Operation]:
    def atomic(name: str, funct5: int, value: Expression) -> Operation:
        match = funct5 << 27 | size.bit_length() - 1 << 12 | 0x2F
        encoding = Encoding(Format.ATOMIC, 0xF800707F, match)
        width = 64 * (size == 8)
        return Operation(
            name + suffix, "atomic", *encoding, Effect.ATOMIC, value, size, True, width
        )

    yield atomic("lr", 0x02, RS1)._replace(mask=0xF9F0707F, effect=Effect.LOAD)
    yield atomic("sc", 0x03, RS2)._replace(is_open=True)
    for name, (funct5, value) in _VALUES.items():
        yield atomic(f"amo{name}", funct5, value(extended(RS2, 8 * size)))


EXTENSION = Extension((*_of_size(".w", 4), *_of_size(".d", 8)))
