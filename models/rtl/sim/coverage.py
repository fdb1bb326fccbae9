"""The map of features, one bit for each. The testbench fills half, and the netlist the rest."""

from typing import NamedTuple

TESTBENCH_BYTES, MAP_BYTES = 0x2000, 0x4000


class Part(NamedTuple):
    name: str
    first: int
    per_signal: int

    @property
    def is_of_netlist(self) -> bool:
        return self.first >= 8 * TESTBENCH_BYTES


PARTS = (
    # These follow testbench/coverage.h.
    Part("values", 0, 32),  # that a signal has had
    Part("changes", 0x4000, 16),  # how often it has changed in one run
    Part("deviations", 0x6000, 16),  # how long it has differed between two runs that look alike
    Part("pairs", 0x8000, 128),  # which others were not zero when it left zero
    Part("squashes", 0xFF80, 1),  # by cause, and whether they removed work that had begun
    # And these follow probes.h.
    Part("selects", 0x10000, 2),  # each way that a multiplexer has gone
    Part("comparisons", 0x14000, 16),  # how near one has come to true
    Part("counters", 0x18000, 32),  # how high one has got
    Part("taints", 0x1A000, 8),  # how many of a register's bits have held something hidden
)
