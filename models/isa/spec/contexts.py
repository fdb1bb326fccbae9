"""Libra's contexts, and how each kind of instruction moves through a folded region (its Figure 3).

Two contexts are one word, as the CSR shows them: the current one in the low half, and the caller's
above it. In each, bits 3:0 are the level's width less one, bits 7:4 the offset, and bits 13:8 the
words from this slice's start to the end of a terminating level, or else 0.
"""

from typing import NamedTuple

CSR = 0x7FF
MAX_WIDTH, MAX_TERMINATING_WIDTH, MAX_TERMINATING_SLICES = 16, 8, 7
SHAPE = 0x3F0F_3F0F
"""All of both contexts but their offsets."""

_CURRENT, _MASK, _MAX_LEFT = 0xFFFF, 0xFFFF_FFFF, 63

Place = tuple[int, int]
"""An address, and the contexts there."""


class Level(NamedTuple):
    """The operand of a level-offset branch."""

    if_true: int
    if_false: int
    width: int
    slices: int | None = None  # of a terminating level

    @classmethod
    def of(cls, immediate: int, terminating: bool) -> "Level":
        if terminating:
            slices, last, if_true, if_false = (immediate >> at & 7 for at in (1, 4, 7, 10))
            return cls(if_true, if_false, last + 1, slices)
        last, if_true, if_false = (immediate >> at & 15 for at in (1, 5, 9))
        return cls(if_true, if_false, last + 1)

    @property
    def immediate(self) -> int:
        if self.slices is None:
            return self.if_false << 9 | self.if_true << 5 | self.width - 1 << 1
        return self.if_false << 10 | self.if_true << 7 | self.width - 1 << 4 | self.slices << 1

    @property
    def is_valid(self) -> bool:
        most = MAX_WIDTH if self.slices is None else MAX_TERMINATING_WIDTH
        fits = (self.slices or 0) <= MAX_TERMINATING_SLICES
        return max(self.if_true, self.if_false) < self.width <= most and fits

    def __str__(self) -> str:
        return ":".join(str(field) for field in self if field is not None)


def _fields(contexts: int) -> tuple[int, int, int]:
    return (contexts & 15) + 1, contexts >> 4 & 15, contexts >> 8 & _MAX_LEFT


def slice_of(pc: int, contexts: int) -> int:
    return pc - 4 * _fields(contexts)[1] & _MASK


def advance(pc: int, contexts: int, length: int = 4) -> Place:
    """A machine that has contexts has no instruction of another `length`."""
    width, _, left = _fields(contexts)
    if 0 < left <= width:
        return slice_of(pc, contexts) + 4 * width & _MASK, contexts & ~_CURRENT
    return pc + length * width & _MASK, contexts - (width << 8 if left else 0)


def jump(pc: int, contexts: int, target: int) -> Place:
    """The context stays, and so does the end of a terminating level. A jump out of it ends it."""
    _, offset, left = _fields(contexts)
    distance = (target - pc + (1 << 31) & _MASK) - (1 << 31) >> 2
    if not left:
        return target, contexts
    inside = offset < left - distance <= _MAX_LEFT
    return target, contexts - (distance << 8) if inside else contexts & ~_CURRENT


def enter(pc: int, contexts: int, level: Level, taken: int) -> Place:
    following, caller = slice_of(pc, contexts) + 4 * _fields(contexts)[0], contexts & ~_CURRENT
    if level.slices == 0:
        return following & _MASK, caller
    offset, left = level.if_true if taken else level.if_false, (level.slices or 0) * level.width
    return following + 4 * offset & _MASK, caller | left << 8 | offset << 4 | level.width - 1


def call(pc: int, contexts: int, target: int, side: int | None = None) -> Place:
    """With a `side`, it is a level-offset call."""
    caller = (advance(pc, contexts)[1] & _CURRENT) << 16
    return (target, caller) if side is None else (target + 4 * side, caller | side << 4 | 1)


def leave(contexts: int, target: int) -> Place:
    return target, contexts >> 16


def restore(contexts: int, word: int) -> int:
    """A write to the CSR sets the caller's context. One with no such offset is the initial one."""
    width, offset, _ = _fields(word >> 16)
    return contexts & _CURRENT | (word & 0x3FFF_0000 if offset < width else 0)
