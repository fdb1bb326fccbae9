"""`Hart`: all of a hart's state but its program counter, its registers and memory.

It never changes in place. So an engine rolls it back by keeping the old one, and merges two paths
or cuts a loop by comparing it. An extension's state that is put here works in every engine.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

Calls = tuple[int, ...]
"""The return sites of a path's open calls, the innermost last."""


class Block(NamedTuple):
    """A secure jump whose two paths have not met. Its values are of the engine's own kind."""

    target: int
    taken: Any
    registers: Sequence[Any]  # at the jump, or once it has jumped back, after the first path
    jumped_back: bool = False


class Hart(NamedTuple):
    calls: Calls = ()
    needs_pad: bool = False  # the next instruction must be a landing pad
    contexts: int = 0  # see contexts.py
    blocks: tuple[Block, ...] = ()  # see secure_jumps.py
    prefixed: bool = False  # the next instruction is a secure jump
