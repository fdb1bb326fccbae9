"""SeMPE's open secure jumps. Their outcomes stay terms, so a path never forks at one."""

from collections.abc import Sequence
from typing import NamedTuple

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.terms import Word


class Block(NamedTuple):
    target: int
    taken: Word
    registers: Sequence[Word]  # at the jump, or once it has jumped back, after the first path
    jumped_back: bool = False


Blocks = tuple[Block, ...]


def end_path(blocks: Blocks, registers: list[Word], following: int) -> tuple[Blocks, int]:
    """Execute an eosjmp on `registers`, and return the blocks and the address after it."""
    block, own = blocks[-1], tuple(registers)
    if not block.jumped_back:
        registers[:] = block.registers
        return (*blocks[:-1], block._replace(registers=own, jumped_back=True)), block.target
    pairs = zip(own, block.registers, strict=True)
    registers[:] = [x if x is y else t.ite(block.taken, x, y) for x, y in pairs]
    return blocks[:-1], following


def is_false_path(blocks: Blocks) -> Word:
    """Whether a core without SeMPE would not be here."""
    return t.fold(t.or_, (t.not_(b.taken) if b.jumped_back else b.taken for b in blocks), 0)
