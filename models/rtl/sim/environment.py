"""What the runs of one class share, besides their program."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from revizor_rtl.models.isa.program.inputs import Pointer

MAX_FLUSHES = 8  # and as many interrupts
MAX_LATENCY = 255
_POWER_UPS = 8  # as in testbench/testbench.h
_LAYOUT = struct.Struct(f"<Q3I{2 * (1 + MAX_FLUSHES)}I4x")


class Environment(NamedTuple):
    seed: int = 0  # chooses each latency, and the cycles that stall
    min_latency: int = 1
    max_latency: int = 1
    stalls: int = 0  # the share of cycles in which memory accepts nothing, in sixteenths
    flushes: tuple[int, ...] = ()  # cycles after the start marker, on a design with a flush input
    warm: tuple[Pointer, ...] = ()  # lines that start in the data cache
    interrupts: tuple[int, ...] = ()  # cycles too: even ones are the timer's, and odd ones external

    @property
    def is_disturbed(self) -> bool:
        return bool(self.flushes or self.interrupts)

    def trained_as(self, other: "Environment") -> "Environment":
        """With all that training depends on from `other`: the state at power-up, and warm lines."""
        seed = self.seed - self.seed % _POWER_UPS + other.seed % _POWER_UPS
        return self._replace(seed=seed, warm=other.warm)

    def zeroed(self) -> "Environment":
        """With zeros in what no reset reaches, as the netlist has."""
        return self._replace(seed=self.seed - self.seed % _POWER_UPS + _POWER_UPS - 2)

    def packed(self) -> bytes:
        """The form of Environment in testbench/testbench.h."""
        lists = (
            word
            for cycles in (self.flushes, self.interrupts)
            for word in (len(cycles), *[*sorted(cycles), *[0] * MAX_FLUSHES][:MAX_FLUSHES])
        )
        return _LAYOUT.pack(*self[:4], *lists)


class Setting(NamedTuple):
    environment: Environment
    training: Sequence[bytes]
    max_cycles: int


def cycle_limit(instructions: int, environment: Environment) -> int:
    """A run that takes longer has hung. Each instruction may miss twice, wait and then divide."""
    slowest = (environment.max_latency + 4) * 16 // (16 - environment.stalls)
    return 50_000 + instructions * (200 + 16 * slowest)
