"""The steps of AES, as FIPS 197 defines them, for the two extensions that compute its rounds."""

from collections.abc import Sequence
from functools import cache

from revizor_rtl.models.isa.spec.bits import byte, extended, from_bytes, rotated_word, xor_of
from revizor_rtl.models.isa.spec.expressions import CONSTANT, IMM, RS1, RS2, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    Encoding,
    Format,
    Operation,
    computes,
    on_registers,
)

FORWARD, INVERSE, UNMIXED = (2, 1, 1, 3), (14, 9, 13, 11), (1, 0, 0, 0)
"""The first column of a matrix that mixes the bytes of a column."""


@cache
def _box(is_inverse: bool) -> bytes:
    powers = [1]  # of 3, which generates the field
    while len(powers) < 255:
        powers.append(powers[-1] ^ powers[-1] << 1 ^ 0x11B * (powers[-1] >> 7))
    inverses = [0, *(powers[-powers.index(x)] for x in range(1, 256))]
    spread = (x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4 for x in inverses)
    box = bytes((x ^ x >> 8 ^ 0x63) & 0xFF for x in spread)
    return bytes(map(box.index, range(256))) if is_inverse else box


def looked_up(table: bytes, index: Expression) -> Expression:
    """The table's length is a power of two, and at least four."""
    if len(table) == 4:
        return (
            Expression(CONSTANT, value=int.from_bytes(table, "little")) >> (index << 3 & 24) & 0xFF
        )
    half = len(table) // 2
    low, high = looked_up(table[:half], index), looked_up(table[half:], index)
    return apply("ite", apply("eq", index & half, 0), low, high)


def substituted(x: Expression, is_inverse: bool = False) -> Expression:
    return looked_up(_box(is_inverse), x)


def _times(x: Expression, factor: int) -> Expression:
    if factor < 2:
        return x & -factor
    doubled = _times(x << 1 ^ (x >> 7) * 0x11B, factor >> 1)
    return doubled ^ x if factor & 1 else doubled


def mixed(state: Sequence[Expression], matrix: Sequence[int]) -> Expression:
    """Of two columns."""
    return from_bytes(
        xor_of(_times(state[column + n], matrix[row - n]) for n in range(4))
        for column in (0, 4)
        for row in range(4)
    )


def quarter_round(mnemonic: str, funct5: int, matrix: Sequence[int], is_inverse: bool) -> Operation:
    """RV32's: what one byte of rs2 adds to the column in rs1."""

    def value(_: int) -> Expression:
        one = substituted(RS2 >> (IMM << 3) & 0xFF, is_inverse)
        column = from_bytes(_times(one, factor) for factor in matrix)
        return RS1 ^ extended(rotated_word(column, apply("sub", 0, IMM << 3) & 31))

    encoding = Encoding(Format.SELECT, 0x3E00707F, funct5 << 25 | 0x33)
    return computes(mnemonic, "crypto", encoding, value, xlen=32)


def half_round(mnemonic: str, funct7: int, matrix: Sequence[int], is_inverse: bool) -> Operation:
    """RV64's: two columns of the next state, from all four in rs1 and rs2."""

    def value(_: int) -> Expression:
        places = ((n + (-4 if is_inverse else 4) * (n % 4)) % 16 for n in range(8))
        state = [substituted(byte((RS1, RS2)[at // 8], at % 8), is_inverse) for at in places]
        return from_bytes(state) if matrix == UNMIXED else mixed(state, matrix)

    return computes(mnemonic, "crypto", on_registers(funct7, 0), value, xlen=64)
