"""Which boundary between actors a leak crosses, and whose code carried the secret over it."""

import typing
from dataclasses import asdict, dataclass

from revizor_rtl import results
from revizor_rtl.models.isa.program.actors import OBSERVER, Actor, Cast
from revizor_rtl.models.isa.program.image import Image


@dataclass(frozen=True)
class Crossing:
    owner: str
    owner_mode: str
    observer: str
    observer_mode: str
    by: typing.Literal["owner", "observer", "other", "unknown"]

    def as_result(self) -> results.Crossing:
        return typing.cast(results.Crossing, asdict(self))


def crossing(image: Image, pair: tuple[bytes, bytes], culprit: int | None) -> Crossing | None:
    """None unless the inputs differ in what another actor than the observer owns."""
    if not (cast := image.cast):
        return None
    observer = next((actor for actor in cast.actors if actor.name == OBSERVER), None)
    owners = [actor for actor in _owners(image, cast, pair) if actor is not observer]
    if not (observer and owners):
        return None
    running = None if culprit is None else cast.running(culprit)
    owner = running if running and running in owners else owners[0]
    sides = owner.name, owner.mode.name.lower(), observer.name, observer.mode.name.lower()
    if running is None:
        return Crossing(*sides, "unknown")
    return Crossing(
        *sides, "observer" if running is observer else "owner" if running is owner else "other"
    )


def _owners(image: Image, cast: Cast, pair: tuple[bytes, bytes]) -> list[Actor]:
    """Of the data that differs, and then the actors that read a register that does."""
    a, b = (image.with_input(packed) for packed in pair)
    found = [
        x
        for x in cast.actors
        if a.read(x.data.start, len(x.data)) != b.read(x.data.start, len(x.data))
    ]
    first, second = (image.block.unpack_from(packed) for packed in pair)
    differing = {number for number in image.registers if first[number] != second[number]}
    readers = (at for at, one in image.placed.items() if differing & {one.rs1, one.rs2})
    return [*dict.fromkeys([*found, *filter(None, map(cast.running, readers))])]
