"""`Pool`: for each feature that few cases have had, the latest case that had it."""

import re
from collections.abc import Iterator
from random import Random

from revizor_rtl.models.rtl.signals import MAP_BYTES

_RIVALS = 8
_RARE = 16  # a feature stays rare while fewer than one case in so many has it
_NONZERO = re.compile(rb"[^\0]")
_BITS = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]


def _members(features: int) -> Iterator[int]:
    data = features.to_bytes(MAP_BYTES, "little")
    for match in _NONZERO.finditer(data):
        at = match.start()
        for bit in _BITS[data[at]]:
            yield 8 * at + bit


class Pool:
    """Its memory is bounded by the number of features, however long the campaign."""

    def __init__(self) -> None:
        self._cases = 0
        self._common = 0  # features that are no longer counted
        self._counts: dict[int, int] = {}
        self._holders: dict[int, bytes] = {}
        self._rare: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, data: bytes, features: int) -> None:
        self._cases += 1
        counts, limit, common = self._counts, 4 + self._cases // _RARE, 0
        for feature in _members(features & ~self._common):
            if feature not in counts:
                self._rare.append(feature)
            counts[feature] = count = counts.get(feature, 0) + 1
            self._holders[feature] = data
            if count > limit:
                common |= 1 << feature
                del counts[feature], self._holders[feature]
        if common:
            self._common |= common
            self._rare = [feature for feature in self._rare if feature in counts]

    def choose(self, random: Random) -> bytes:
        """A case with one of the rarest features. Choosing it makes that one less rare."""
        feature = min(random.choices(self._rare, k=_RIVALS), key=self._counts.__getitem__)
        self._counts[feature] += 1
        return self._holders[feature]
