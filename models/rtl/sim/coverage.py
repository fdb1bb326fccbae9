"""The map of features that testbench/coverage.h fills: one bit for each."""

from typing import NamedTuple

MAP_BYTES = 0x2000


class Part(NamedTuple):
    name: str
    first: int
    per_signal: int


PARTS = (
    Part("values", 0, 32),  # that a signal has had
    Part("changes", 0x4000, 16),  # how often it has changed in one run
    Part("deviations", 0x6000, 16),  # how long it has differed between two runs that look alike
    Part("pairs", 0x8000, 128),  # which others were not zero when it left zero
    Part("squashes", 0xFF80, 1),  # by cause, and whether they removed work that had begun
)
