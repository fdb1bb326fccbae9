"""`Content`: memory that holds constants, such as a program's code and tables."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property

from revizor_rtl.oracles.software.symbolic.terms import (
    Word,
    add,
    and_,
    byte,
    join,
    lshr,
    make,
    or_,
    shl,
)


class Content:
    """Later segments overwrite earlier ones, and all else is 0."""

    def __init__(self, segments: Iterable[tuple[int, bytes]]) -> None:
        self.words: dict[int, int] = {}
        for address, content in segments:
            first, end = address & ~3, address + len(content)
            before = self.words.get(first, 0).to_bytes(4, "little")[: address & 3]
            after = self.words.get(end & ~3, 0).to_bytes(4, "little")[end & 3 :] if end & 3 else b""
            for number, (word,) in enumerate(struct.iter_unpack("<I", before + content + after)):
                if word or first + 4 * number in self.words:
                    self.words[first + 4 * number] = word

    @cached_property
    def _addresses(self) -> list[int]:
        return sorted(self.words)

    def nonzero(self, lo: int, hi: int) -> list[int]:
        """The addresses of the words in a range that may not be 0."""
        addresses = self._addresses
        return addresses[bisect_left(addresses, lo & ~3) : bisect_right(addresses, hi)]

    def word(self, address: Word) -> Word:
        """The aligned word that holds `address`."""
        if isinstance(address, int):
            return self.words.get(address & ~3, 0)
        return (
            make("table", (self, address), hi=0xFFFF_FFFF)
            if self.nonzero(address.lo, address.hi)
            else 0
        )

    def at(self, address: int) -> int:
        """The four bytes there, of which an instruction may be the first two."""
        pair = self.words.get(address & ~3, 0) | self.words.get((address & ~3) + 4, 0) << 32
        return pair >> 8 * (address & 3) & 0xFFFF_FFFF

    def read(self, address: Word, size: int, aligned: bool) -> Word:
        """With `aligned`, the result need only be right for an aligned address."""
        if aligned and size == 8:
            return or_(self.word(address), shl(self.word(add(address, 4)), 32))
        if aligned or size == 1:
            shifted = lshr(self.word(address), shl(and_(address, 4 - size), 3))
            return and_(shifted, (1 << 8 * size) - 1)
        places = (add(address, number) for number in range(size))
        return join(byte(self.word(place), and_(place, 3)) for place in places)
