"""From a run-length trace to its period, its k-mers trace, and its overlapped pattern set."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_uint32
from itertools import permutations
from typing import NamedTuple

from revizor_rtl.models.isa.emulator.model import RUN, check, library
from revizor_rtl.models.isa.program.native import NativeList

MAX_ROUNDS = 32
"""Algorithm 1 goes on while anything repeats. A bound makes it linear, and no entry has room for
the patterns of more rounds."""

Run = tuple[int, int]
"""A target, and how many times in a row."""

Pattern = tuple[Run, ...]


class Compressed(NamedTuple):
    pattern_set: Pattern
    patterns: list[tuple[int, int]]  # the index and the size of each, in the set
    trace: bytes  # a pattern's number and its repetitions, packed as `RUN`s
    rounds: int

    @property
    def size(self) -> int:
        """In elements, as the paper's Table 1 counts."""
        return len(self.trace) // RUN.size + len(self.pattern_set)


def period(runs: bytes) -> bytes:
    """The shortest trace that gives `runs` when it is repeated a whole number of times."""
    if len(runs) == RUN.size:
        return RUN.pack(RUN.unpack(runs)[0], 1)
    size = library().rvz_period(runs, len(runs) // RUN.size)
    last = runs[-RUN.size :]
    return runs[: size * RUN.size] + last * (last[:4] == runs[:4])


def compress(runs: bytes, most: int, rounds: int = MAX_ROUNDS) -> Compressed:
    """No pattern has more than `most` elements, and no element more than 255 repetitions."""
    done, listed, trace = c_uint32(rounds), NativeList(), NativeList()
    outputs = map(byref, (done, listed, trace))
    check(library().rvz_compress(runs, len(runs) // RUN.size, most, *outputs))
    patterns: list[Pattern] = [()]
    for target, count in listed.unpack(RUN.format):
        patterns[-1:] = [(*patterns[-1], (target, count))] if count else [patterns[-1], ()]
    pattern_set, starts = overlap(patterns[:-1])
    return Compressed(
        pattern_set,
        [(start, len(pattern)) for start, pattern in zip(starts, patterns, strict=False)],
        ctypes.string_at(trace.items, trace.count * RUN.size),
        done.value,
    )


def overlap(patterns: Sequence[Pattern]) -> tuple[Pattern, list[int]]:
    """Return a short sequence that contains each pattern, and where each starts in it."""
    pieces: list[Pattern] = []
    for pattern in sorted((p for p in patterns if len(p) > 1), key=len, reverse=True):
        if all(_find(pattern, piece) < 0 for piece in pieces):
            pieces.append(pattern)
    while len(pieces) > 1:  # join the two that share the most
        a, b = max(permutations(pieces, 2), key=lambda pair: _shared(*pair))
        pieces = [a + b[_shared(a, b) :], *(p for p in pieces if p is not a and p is not b)]

    joined = [*(pieces[0] if pieces else ())]
    places = {run: at for at, run in enumerate(joined)}
    for (run,) in (pattern for pattern in patterns if len(pattern) == 1):
        if places.setdefault(run, len(joined)) == len(joined):
            joined.append(run)
    whole = tuple(joined)
    return whole, [places[p[0]] if len(p) == 1 else _find(p, whole) for p in patterns]


def _find(part: Pattern, whole: Pattern) -> int:
    return next((at for at in range(len(whole)) if whole[at : at + len(part)] == part), -1)


def _shared(a: Pattern, b: Pattern) -> int:
    return next(
        size for size in range(min(len(a), len(b)), -1, -1) if a[len(a) - size :] == b[:size]
    )
