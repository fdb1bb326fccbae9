"""Zknh: the four mixing functions of SHA-256, and those of SHA-512."""

from revizor_rtl.models.isa.spec.bits import (
    LOW_WORD,
    extended,
    rotated_word,
    xor_of,
)
from revizor_rtl.models.isa.spec.expressions import RS1, RS2
from revizor_rtl.models.isa.spec.operations import (
    Extension,
    Operation,
    computes,
    on_registers,
    unary,
)


def _sha256(name: str, funct12: int, rotations: tuple[int, ...], *shifts: int) -> Operation:
    parts = [*(rotated_word(RS1, n) for n in rotations), *((RS1 & LOW_WORD) >> n for n in shifts)]
    return computes(f"sha256{name}", "crypto", unary(funct12, 1), extended(xor_of(parts)))


def _sha512(name: str, funct12: int, rotations: tuple[int, ...], *shifts: int) -> Operation:
    parts = [*(RS1 >> n | RS1 << 64 - n for n in rotations), *(RS1 >> n for n in shifts)]
    return computes(f"sha512{name}", "crypto", unary(funct12, 1), xor_of(parts), xlen=64)


def _half(name: str, funct7: int, rotations: tuple[int, ...], *shifts: int) -> Operation:
    """RV32's: the half of the result that lies where rs1 does. The other half is in rs2."""
    parts = [RS1 >> n for n in shifts]
    for n in rotations:
        own, other = (RS1, RS2) if n < 32 else (RS2, RS1)
        parts.append(own >> n % 32 | other << 32 - n % 32)
    return computes(f"sha512{name}", "crypto", on_registers(funct7, 0), xor_of(parts), xlen=32)


EXTENSION = Extension(
    (
        _sha256("sum0", 0x100, (2, 13, 22)),
        _sha256("sum1", 0x101, (6, 11, 25)),
        _sha256("sig0", 0x102, (7, 18), 3),
        _sha256("sig1", 0x103, (17, 19), 10),
        _sha512("sum0", 0x104, (28, 34, 39)),
        _sha512("sum1", 0x105, (14, 18, 41)),
        _sha512("sig0", 0x106, (1, 8), 7),
        _sha512("sig1", 0x107, (19, 61), 6),
        _half("sum0r", 0x28, (28, 34, 39)),
        _half("sum1r", 0x29, (14, 18, 41)),
        _half("sig0l", 0x2A, (1, 8, 7)),
        _half("sig1l", 0x2B, (19, 61, 6)),
        _half("sig0h", 0x2E, (1, 8), 7),
        _half("sig1h", 0x2F, (19, 61), 6),
    )
)
