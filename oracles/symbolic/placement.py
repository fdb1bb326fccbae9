"""Notices a program that depends on where its buffers lie, of which the search tries few places."""

from collections.abc import Collection

from revizor_rtl.models.isa.subject import MARGIN
from revizor_rtl.oracles.symbolic.terms import MASK, Binary, Term, Word, summands

# These make pointers, tell them apart, or gather their low bits for a test of alignment.
_HARMLESS = ("add", "addi", "beq", "bne", "or", "xor")
_MAX_POINTER_DEPTH = 8


class Placement:
    def __init__(self, bases: Collection[Word]) -> None:
        self._bases = frozenset(bases)
        self.matters_at: int | None = None  # the first instruction that shows it

    def watching(self, pc: int, mnemonic: str, function: Binary) -> Binary:
        """An instruction's function, which now also looks at its operands."""
        if not self._bases or mnemonic in _HARMLESS:
            return function

        def watched(x: Word, y: Word) -> Word:
            first, second = self._buffers(x), self._buffers(y)
            if first != second and self.matters_at is None:
                self.matters_at = None if _is_harmless(mnemonic, x, y, bool(second)) else pc
            return function(x, y)

        return watched

    def _buffers(self, x: Word) -> frozenset[Word] | None:
        if isinstance(x, Term) and x.depth <= _MAX_POINTER_DEPTH and not x.secret:
            return self._bases.intersection(summands(x)) or None
        return None


def _is_harmless(mnemonic: str, x: Word, y: Word, second_points: bool) -> bool:
    """For operands of which one is a pointer, or that point into different buffers."""
    constant = x if isinstance(x, int) else y
    if mnemonic == "sub":
        return not second_points or x == 0
    if not isinstance(constant, int):
        return False
    if mnemonic in ("and", "andi"):  # the alignment, or rounding down
        return constant < MARGIN or constant > MASK - MARGIN
    if mnemonic == "slli":
        return 1 << 32 - constant <= MARGIN
    return mnemonic in ("sltu", "sltiu") and constant <= 1  # a test for null
