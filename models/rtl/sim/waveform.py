"""Reads the VCD files that the testbench writes. It dumps cycle n at times 2n and 2n + 1."""

import re
from bisect import bisect_right
from dataclasses import dataclass

Name = tuple[str, ...]
"""The scopes below the wrapper, and then a signal's own name."""


@dataclass(frozen=True)
class Waveform:
    signals: dict[Name, list[str]]  # the identifiers of each, one for each element of an array
    changes: dict[str, tuple[list[int], list[int]]]  # cycles, and values before the rising edge
    cycles: range

    def value(self, identifier: str, cycle: int) -> int:
        cycles, values = self.changes[identifier]
        return values[at - 1] if (at := bisect_right(cycles, cycle)) else 0

    def number(self, name: Name, cycle: int) -> int | None:
        """None unless the signal is one vector."""
        identifiers = self.signals.get(name, [])
        return self.value(identifiers[0], cycle) if len(identifiers) == 1 else None


def read_vcd(text: str, top: str) -> Waveform:
    header, _, body = text.partition("$enddefinitions")
    signals: dict[Name, list[str]] = {}
    changes: dict[str, tuple[list[int], list[int]]] = {}
    scopes: list[str] = []
    for kind, *words in filter(None, map(str.split, header.splitlines())):
        if kind == "$scope":
            scopes.append(words[1])
        elif kind == "$upscope":
            scopes.pop()
        elif kind == "$var":
            changes[words[2]] = [], []
            if top in scopes:
                below = scopes[scopes.index(top) + 1 :]
                name = re.sub(r"[(\[].*", "", words[3])
                path = (*below, name) if name else tuple(below)  # an array may be a scope
                signals.setdefault(path, []).append(words[2])

    times: list[int] = []
    cycle = 0
    for line in body.splitlines()[1:]:
        if line.startswith("#"):
            times.append(int(line[1:]))
            cycle = (times[-1] + 1) // 2  # what an edge changes shows in the next cycle
        elif line[:1] in ("0", "1", "b"):
            value, identifier = line[1:].split() if line[0] == "b" else (line[0], line[1:])
            changes[identifier][0].append(cycle)
            changes[identifier][1].append(int(value, 2))
    return Waveform(
        signals, changes, range(times[0] // 2, times[-1] // 2 + 1) if times else range(0)
    )
