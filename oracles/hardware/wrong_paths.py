"""The wrong paths on which the model tells two inputs apart. Each might be why a design does."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.image import Image

_SOURCES = list(Source)
_PC = _SOURCES.index(Source.PC)
_STEERING = (Source.TARGET, Source.OUTCOME)
_MOST_EVENTS = 1 << 20

_Stretch = tuple[Sequence[int], dict[int, Directive]]
"""The events from one wrong guess on the right path to the next, and the guesses among them."""


class Suspect(NamedTuple):
    """One way from a wrong guess to an instruction that would expose the difference."""

    script: tuple[Directive, ...]  # the guesses, in their order
    path: tuple[int, ...]  # from the first that is guessed wrong, to the transmitter
    exposes: Source
    then: int | None  # the next instruction, unless the runs part here
    contract: Contract

    @property
    def transmitter(self) -> int:
        return self.path[-1]

    @property
    def clock(self) -> int:
        """The transmitter's."""
        return self.script[0].clock + len(self.path) - 1

    def passes(self, address: int) -> bool:
        """Whether a fence before that instruction would end it. One before a load settles it."""
        return address in self.path[not self.script[0].clause.is_of_loads :]

    def goes(self, source: int, target: int) -> bool:
        return (source, target) in pairwise(self.path)


def suspects(model: Model, contract: Contract, a: bytes, b: bytes) -> list[Suspect]:
    """`contract` exposes the program counter. Empty too if it has too many paths to follow."""
    first, second = model.run(contract, [a, b])
    if first.trace == second.trace or {first.status, second.status} != {Status.ENDED}:
        return []
    left, right = (_stretches(model, contract, packed) for packed in (a, b))
    return [
        suspect
        for guess, stretch in left.items()
        if guess in right and stretch[0] != right[guess][0]
        for suspect in _along(stretch, right[guess][0], contract, model.image)
    ]


def _stretches(model: Model, contract: Contract, packed: bytes) -> dict[Directive, _Stretch]:
    events = model.events(contract, packed, _MOST_EVENTS)
    # A wrong path that ends at once has no event of its own.
    guesses = {
        4 * at: guess
        for at, guess in model.guesses()
        if 4 * at < len(events) and events[4 * at] == guess.target and events[4 * at + 3]
    }
    found: dict[Directive, _Stretch] = {}
    starts = [at for at in guesses if events[at + 3] == 1]
    ends = dict(pairwise([*starts, len(events)]))
    start = 0
    for at, guess in guesses.items():
        if at in ends:
            start, found[guess] = at, (events[at : ends[at]], {})
        if start in ends:
            found[guesses[start]][1][at - start] = guess
    return found


def _along(
    stretch: _Stretch, others: Sequence[int], contract: Contract, image: Image
) -> Iterator[Suspect]:
    (events, guesses), path = stretch, list[int]()
    script: list[Directive] = []
    for at in range(0, min(len(events), len(others)), 4):
        pc, source, value, depth = events[at : at + 4]
        if not depth or (pc, source, depth) != (others[at], others[at + 1], others[at + 3]):
            return
        if at in guesses:
            script[depth - 1 :] = [guesses[at]]
            path[guesses[at].clock - script[0].clock :] = [guesses[at].pc]
        elif depth < len(script):
            del path[script[depth].clock - script[0].clock + 1 :], script[depth:]
        if source == _PC:
            path.append(pc)
        elif value != others[at + 2]:
            then = None if _SOURCES[source] in _STEERING else image.following(pc)
            yield Suspect(tuple(script), tuple(path), _SOURCES[source], then, contract)
