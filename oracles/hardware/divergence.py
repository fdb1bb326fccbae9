"""Where two runs of the RTL first look different."""

from collections.abc import Iterable
from itertools import groupby, zip_longest
from typing import NamedTuple

from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.models.rtl.sim.simulator import Event, Recording


class Divergence(NamedTuple):
    cycle: int
    observer: Observer
    onsets: dict[Observer, int]  # the cycle for each that sees a difference, sooner or later


def find_divergence(a: Recording, b: Recording, probed: bool) -> Divergence | None:
    """With `probed`, the cache's events come from the probe, after the program."""

    def of(recording: Recording, observer: Observer) -> list[Event]:
        return [event for event in recording.events if event.observer is observer]

    cycles: dict[Observer, int] = {}
    for observer in Observer:
        for left, right in zip_longest(of(a, observer), of(b, observer)):
            if left != right:
                cycles[observer] = min(event.cycle for event in (left, right) if event)
                break
    if probed and Observer.CACHE in cycles:
        cycles[Observer.CACHE] += max(a.result.cycles, b.result.cycles)
    if not cycles:
        return None
    first = min(cycles, key=cycles.__getitem__)
    return Divergence(cycles[first], first, cycles)


def predictor_onsets(
    a: Recording, b: Recording, members: Iterable[tuple[str, int]]
) -> dict[str, int]:
    """The cycle in which each member of `predictor_o` first takes two values, whatever its pace."""

    def changes(run: Recording, mask: int) -> list[tuple[int, int]]:
        states = groupby(run.predictors.items(), lambda state: state[1] & mask)
        return [(next(same)[0], value) for value, same in states]

    onsets, at = {}, 0
    for name, bits in members:
        mask, at = (1 << bits) - 1 << at, at + bits
        for left, right in zip_longest(changes(a, mask), changes(b, mask)):
            if not (left and right and left[1] == right[1]):
                onsets[name] = min(change[0] for change in (left, right) if change)
                break
    return onsets
