"""`Sequential`: what an analysis of a program under its policy can tell a pass."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from revizor_rtl.oracles.software.abstract import Depends

Targets = Mapping[int, Sequence[int]]
"""By places in the code: those of an indirect call. One that is not listed may have any."""


class Sequential(NamedTuple):
    """What sequential runs may do, by places in the code."""

    depends: Mapping[int, Depends]
    targets: Targets
    secret_inputs: list[tuple[int, int]]  # first and last address
    secret_data: list[tuple[int, int]]  # where a store through a pointer may put a secret
    secret_frames: Mapping[int, list[tuple[int, int]]]  # from sp at the procedure's entry
    secret_registers: int
    symbols: Mapping[str, int]
    gp: int
    unfollowed: str = ""
