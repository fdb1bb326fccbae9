"""Byte-precise memory at symbolic addresses.

Stores are indexed by base and offset, and other bases are ruled out by their ranges. So a load
looks at the few stores that it may meet, and the cost of a run is linear in its length.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.terms import Term, Word

NEVER = 1 << 62
"""The horizon before which every store is, so that none can be bypassed."""

Initial = Callable[[Word, int], Word]
"""Reads an address and size from memory as the run found it."""


@dataclass(slots=True, eq=False)
class Store:
    clock: int
    pc: int
    address: Word
    size: int
    value: Word  # all of the register

    def covers(self, address: Word) -> Word:
        return t.ult(t.sub(address, self.address), self.size)

    def may_meet(self, address: Word, size: int) -> bool:
        """Their ranges may keep them apart, or their offsets from bases that are aligned."""
        (first, last, _), (lo, hi, _) = t.bounds(self.address), t.bounds(address)
        if hi + size <= first or last + self.size <= lo:
            return False
        (own, offset), (base, other) = t.split(self.address), t.split(address)
        step = min(t.stride(own), t.stride(base))
        return (other - offset) % step < self.size or (offset - other) % step < size

    @property
    def data(self) -> Word:
        return t.and_(self.value, (1 << 8 * self.size) - 1)


Transient = Mapping[Store, Word]
"""The stores of a wrong path, each with the condition under which the path has made it."""

Bypass = Callable[[Store, int], Word]
"""Whether a byte of a load bypasses a store."""

_History: TypeAlias = "tuple[Store, _History | None]"


class Memory:
    """The architectural path's stores. With `keeps_history`, also those that were overwritten."""

    def __init__(self, initial: Initial, aligned: bool, keeps_history: bool) -> None:
        self.initial, self.aligned, self._keeps_history = initial, aligned, keeps_history
        self._fixed: dict[int, _History] = {}
        self._based: dict[Term, dict[int, _History]] = {}
        self._reach: dict[Term, tuple[int, int]] = {}

    def copy(self) -> Self:
        other = type(self)(self.initial, self.aligned, self._keeps_history)
        other._fixed, other._reach = dict(self._fixed), dict(self._reach)
        other._based = {base: dict(cells) for base, cells in self._based.items()}
        return other

    def stores(self) -> list[Store]:
        """Those that are the last to some byte, the oldest first."""
        tables = self._fixed, *self._based.values()
        found = {history[0] for cells in tables for history in cells.values()}
        return sorted(found, key=lambda store: store.clock)

    def holding(self, stores: Iterable[Store]) -> Self:
        """Memory as the run found it, after these stores."""
        other = type(self)(self.initial, self.aligned, self._keeps_history)
        for store in stores:
            other.write(store)
        return other

    def write(self, store: Store) -> None:
        base, offset = t.split(store.address)
        cells = self._fixed
        if base is not None:
            cells = self._based.setdefault(base, {})
            first, last, _ = t.bounds(store.address)
            lo, hi = self._reach.get(base, (first, last))
            self._reach[base] = min(lo, first), max(hi, last + store.size - 1)
        alone = store, None
        for at in range(offset, offset + store.size):
            cells[at & t.MASK] = (store, cells.get(at & t.MASK)) if self._keeps_history else alone

    def load(self, address: Word, size: int, transient: Transient) -> Word:
        """The value that a load gets if it bypasses nothing."""
        if isinstance(address, int) and not transient:  # mostly, what one store has written
            history, fixed = self._fixed.get(address), self._fixed
            store = history[0] if history else None
            if store and store.address == address and store.size == size:
                is_whole = all(fixed[at][0] is store for at in range(address + 1, address + size))
                if is_whole and not any(self._others(None, address, address + size - 1)):
                    return store.data
        return self.access(address, size, transient, NEVER).value()

    def access(self, address: Word, size: int, transient: Transient, horizon: int) -> "Access":
        """A load that may bypass the stores made from the clock `horizon` on."""
        base, offset = t.split(address)
        lo, hi, _ = t.bounds(address)
        hi += size - 1

        own = self._fixed if base is None else self._based.get(base, {})
        found: dict[Store, Word] = {}
        floor = NEVER  # all bytes have a store this young that they cannot bypass
        for at in range(offset, offset + size):
            floor = min(floor, _collect(own.get(at & t.MASK), horizon, found))
        for history in self._others(base, lo, hi):
            if history[0].clock > floor and history[0].may_meet(address, size):
                _collect(history, horizon, found)
        for store, present in transient.items():
            if store.may_meet(address, size):
                found[store] = present
        stores = list(found.items())
        if len(stores) > 1:
            stores.sort(key=lambda entry: entry[0].clock)
        return Access(self, address, size, stores, horizon)

    def _others(self, base: Term | None, lo: int, hi: int) -> Iterator[_History]:
        if base is not None:
            fixed = self._fixed
            if hi - lo < len(fixed):
                yield from (fixed[at] for at in range(lo, hi + 1) if at in fixed)
            else:
                yield from (history for at, history in fixed.items() if lo <= at <= hi)
        for other, (first, last) in self._reach.items():
            if other is not base and first <= hi and lo <= last:
                yield from self._based[other].values()


def _collect(history: "_History | None", horizon: int, found: dict[Store, Word]) -> int:
    """Add a byte's stores down to one that cannot be bypassed, and return that one's clock."""
    while history:
        store, history = history
        found[store] = 1
        if store.clock < horizon:
            return store.clock
    return -1


@dataclass(slots=True)
class Access:
    """A load, and the stores that it may meet, the oldest first."""

    memory: Memory
    address: Word
    size: int
    stores: Sequence[tuple[Store, Word]]
    horizon: int

    def value(self, bypass: Bypass | None = None, bytewise: bool = False) -> Word:
        """Without `bytewise`, `bypass` must treat all of a store's bytes alike."""
        address, size, stores = self.address, self.size, self.stores
        uniform = all(store.size == size for store, _ in stores) and (
            self.memory.aligned or size == 1
        )
        if not stores or (uniform and not bytewise):
            return self._choose(
                [(s, t.and_(present, t.eq(s.address, address))) for s, present in stores],
                lambda store: store.data if store else self.memory.initial(address, size),
                bypass,
                0,
            )
        return t.join([self._byte(number, bypass) for number in range(size)])

    def lane(self, number: int) -> list[tuple[Store, Word]]:
        """Each store that may have written one of the bytes, with the condition that it has."""
        place = t.add(self.address, number)
        hits = ((store, t.and_(present, store.covers(place))) for store, present in self.stores)
        return [(store, hit) for store, hit in hits if hit != 0]

    def bypassable(self, number: int) -> list[tuple[Store, Word]]:
        return [(store, hit) for store, hit in self.lane(number) if store.clock >= self.horizon]

    def _byte(self, number: int, bypass: Bypass | None) -> Word:
        place = t.add(self.address, number)

        def supplied(store: Store | None) -> Word:
            if store is None:
                return self.memory.initial(place, 1)
            return t.byte(store.value, t.sub(place, store.address) if store.size > 1 else 0)

        return self._choose(self.lane(number), supplied, bypass, number)

    def _choose(
        self,
        hits: list[tuple[Store, Word]],
        supplied: Callable[[Store | None], Word],
        bypass: Bypass | None,
        number: int,
    ) -> Word:
        """What the youngest store that hits and is not bypassed supplies, or else memory."""
        doubtful, certain = [], None
        for store, hit in reversed(hits):
            if bypass and store.clock >= self.horizon:
                hit = t.and_(hit, t.not_(bypass(store, number)))
            if hit == 1:
                certain = store
                break
            if hit != 0:
                doubtful.append((store, hit))
        value = supplied(certain)
        for store, hit in reversed(doubtful):
            value = t.ite(hit, supplied(store), value)
        return value
