"""Each actor's address space, in Sv32 or Sv39.

Code and data lie at their physical addresses. An actor also has its window at `WINDOW`. A user's
space holds the supervisors' pages, which it may not touch, and a supervisor's holds the users'. A
supervisor can rewrite the window of actor number n at `window_table(n)`. Every space has a
superpage of the data at `DIRECT_MAP`, for supervisors, and a misaligned one at `MISALIGNED_MAP`.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from revizor_rtl.models.isa.program.actors import Actor, Cast
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.privileged import PAGE, Mode, Page
from revizor_rtl.support.errors import UsageError

WINDOW, WINDOW_PAGES = 0x2000_0000, 512
DIRECT_MAP, MISALIGNED_MAP = 0x2040_0000, 0x2080_0000

_PRESENT = Page.VALID | Page.READ | Page.ACCESSED
_DATA, _CODE = _PRESENT | Page.WRITE | Page.DIRTY, _PRESENT | Page.EXECUTE


class Tables(NamedTuple):
    spaces: list[int]  # each actor's `satp`
    entries: list[tuple[int, bytes]]  # by address. All others are zero.
    span: range


def window_table(number: int) -> int:
    return WINDOW - PAGE * (number + 1)


def superpage_bits(xlen: int) -> int:
    return 22 if xlen == 32 else 21


def build(cast: Cast, machine: Machine, start: int) -> Tables:
    """The windows' tables come first, from `start`."""
    size, actors = machine.isa.word_bytes, cast.actors
    shifts, index_mask = ((22, 12), 0x3FF) if size == 4 else ((30, 21, 12), 0x1FF)
    first = min(actor.data.start for actor in actors) & -1 << superpage_bits(machine.isa.xlen)
    superpages = (DIRECT_MAP, first, _DATA), (MISALIGNED_MAP, first + PAGE, _DATA)
    free, spaces = count(start + PAGE * len(actors), PAGE), []
    entries: dict[int, int] = {}
    for region in (machine.code, machine.data):
        if region.address < MISALIGNED_MAP + (4 << 20) and region.end > WINDOW - (4 << 20):
            problem = f"paging needs the addresses around {WINDOW:#x}, where the design has memory"
            raise UsageError(problem, "Move that region in its manifest.")

    for number, actor in enumerate(actors):
        root, own = next(free), start + PAGE * number
        for address, page, flags in (*_mappings(cast, actor, start), *superpages):
            table, (*levels, last) = (
                root,
                shifts[: -1 if address in (DIRECT_MAP, MISALIGNED_MAP) else None],
            )
            for shift in levels:
                if (at := table + size * (address >> shift & index_mask)) not in entries:
                    is_window = shift == shifts[-2] and address >> shift == WINDOW >> shift
                    entries[at] = (own if is_window else next(free)) >> 2 | Page.VALID
                table = entries[at] >> 10 << 12
            entries[table + size * (address >> last & index_mask)] = page >> 2 | flags
        asid = number * is_tagged(cast, machine)
        spaces.append((1 << 31 | asid << 22 if size == 4 else 8 << 60 | asid << 44) | root >> 12)
    packed = [(at, int(entry).to_bytes(size, "little")) for at, entry in entries.items()]
    return Tables(spaces, packed, range(start, next(free)))


def is_tagged(cast: Cast, machine: Machine) -> bool:
    """Whether each actor has an ASID of its own, so that a switch needs no fence."""
    return len(cast.actors) <= 1 << machine.privileges.asid_bits


def _mappings(cast: Cast, actor: Actor, start: int) -> Iterator[tuple[int, int, int]]:
    """A virtual address, its page, and that one's flags."""
    if len(actor.window or ()) > WINDOW_PAGES:
        raise UsageError(f"{actor.name}.pages has more than {WINDOW_PAGES} entries")
    for number, word in enumerate(actor.window or [0]):
        yield WINDOW + PAGE * number, word & -PAGE, word & 0xFF
    for number, other in enumerate(cast.actors):
        if other is actor or {other.mode, actor.mode} == {Mode.USER, Mode.SUPERVISOR}:
            user = Page.USER * (other.mode is Mode.USER)
            yield from ((page, page, _CODE | user) for page in other.code[::PAGE])
            yield from ((page, page, _DATA | user) for page in other.data[::PAGE])
        if actor.mode is Mode.SUPERVISOR:
            yield window_table(number), start + PAGE * number, _DATA
    user = Page.USER * (actor.mode is Mode.USER)
    yield from ((page, page, _DATA | user) for page in cast.shared[::PAGE])
