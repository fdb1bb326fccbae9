"""SeMPE's secure jumps, which run the not-taken path and then the taken one.

Both paths change memory, and the outcome chooses whose registers remain. The two hints are no-ops
on a core without the extension. native/sempe.cpp does the same for the leakage model.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from revizor_rtl.models.isa.spec.hart import Block, Hart

PREFIX, EOSJMP = 0x5E1, 0x5E2
"""The immediates of `sltiu zero, zero`. A branch directly after the first is a secure jump."""

MAX_DEPTH = 30
"""The entries of the jump-back table."""

MISALIGNED, OVERFLOW, UNMATCHED = 0, 24, 25
"""Trap causes."""


class Moved(NamedTuple):
    pc: int
    hart: Hart
    trap: int | None = None


def jump(hart: Hart, registers: list[Any], following: int, target: int, taken: Any) -> Moved:
    if target & 3 or len(hart.blocks) == MAX_DEPTH:
        return Moved(following, hart, MISALIGNED if target & 3 else OVERFLOW)
    blocks = *hart.blocks, Block(target, taken, tuple(registers))
    return Moved(following, hart._replace(blocks=blocks, prefixed=False))


def end_path(hart: Hart, registers: list[Any], following: int, choose: Callable[..., Any]) -> Moved:
    """An `eosjmp`, which changes `registers`. `choose` is the engine's if-then-else."""
    if not hart.blocks:
        return Moved(following, hart, UNMATCHED)
    (*outer, block), own = hart.blocks, tuple(registers)
    if not block.jumped_back:
        registers[:] = block.registers
        blocks = *outer, block._replace(registers=own, jumped_back=True)
        return Moved(block.target, hart._replace(blocks=blocks))
    registers[:] = [choose(block.taken, x, y) for x, y in zip(own, block.registers, strict=True)]
    return Moved(following, hart._replace(blocks=tuple(outer)))
