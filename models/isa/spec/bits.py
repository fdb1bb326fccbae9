"""Expressions that several extensions are built from."""

from collections.abc import Iterable
from functools import reduce

from revizor_rtl.models.isa.spec.expressions import RS2, XLEN, Expression, apply

LOW_WORD = 0xFFFF_FFFF
AMOUNT, WORD_AMOUNT = RS2 & XLEN - 1, RS2 & 31


def extended(x: Expression, bits: int = 32) -> Expression:
    """Its low bits, with their sign."""
    return apply("ashr", x << XLEN - bits, XLEN - bits)


def negated(x: Expression) -> Expression:
    return apply("sub", 0, x)


def repeated(pattern: int, bits: int) -> int:
    """Through a register of any width."""
    return sum(pattern << at for at in range(0, 64, bits))


def rotated(x: Expression, right: Expression) -> Expression:
    return x >> right | x << (negated(right) & XLEN - 1)


def rotated_word(x: Expression, right: Expression | int) -> Expression:
    """Only the low 32 bits of the result count."""
    left = -right & 31 if isinstance(right, int) else negated(right) & 31
    return (x & LOW_WORD) >> right | x << left


def swapped(x: Expression, distances: Iterable[int]) -> Expression:
    """For each distance in turn, neighbouring fields of that many bits change places."""
    for distance in distances:
        low = repeated((1 << distance) - 1, 2 * distance)
        x = (x & low) << distance | x >> distance & low
    return x


def xor_of(parts: Iterable[Expression]) -> Expression:
    return reduce(Expression.__xor__, parts)


def byte(x: Expression, number: int) -> Expression:
    return x >> 8 * number & 0xFF


def from_bytes(parts: Iterable[Expression]) -> Expression:
    """The lowest comes first."""
    return reduce(Expression.__or__, (part << 8 * number for number, part in enumerate(parts)))
