"""`Clause`: a kind of speculation that a contract can allow. Each is one module of `clauses/`.

A clause says where the hardware may guess, and what it may do there instead of the right thing.
The leakage model and the symbolic engines interpret those two, and know no clause by its name.
native/contract.h in the ISA model follows the order of the enums.
"""

import re
from collections.abc import Collection, Mapping
from enum import IntEnum
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Self

_LAST = 1 << 16


class Point(IntEnum):
    """A kind of instruction at which a core can guess."""

    BRANCH = 0
    DIRECT_JUMP = 1
    INDIRECT_JUMP = 2  # other than a return
    RETURN = 3
    LOAD = 4
    TRAP = 5  # any instruction that traps on the architectural path


class Instead(IntEnum):
    """The alternatives that a guess chooses among. A trace explores them in this order."""

    OTHER_WAY = 0  # the way that the branch does not go
    STALE = 1  # what the load's address held before some recent stores
    FORWARDED = 2  # the data of a recent store to any address
    VALUES = 3  # the clause's own `values`
    NEXT = 4  # the instruction that follows in memory
    JUMP_TARGETS = 5  # the contract's `btb_targets`
    RETURN_TARGETS = 6  # the contract's `rsb_targets`
    DENIED = 7  # the next instruction, with the data that a load which traps was not to get
    LEFTOVER = 8  # the same, with that at its offset in each other line of the inputs


_POINTS = {
    Instead.OTHER_WAY: {Point.BRANCH},
    Instead.STALE: {Point.LOAD},
    Instead.FORWARDED: {Point.LOAD},
    Instead.VALUES: {Point.LOAD},
    Instead.NEXT: {*Point} - {Point.LOAD},
    Instead.JUMP_TARGETS: {Point.INDIRECT_JUMP},
    Instead.RETURN_TARGETS: {Point.RETURN},
    Instead.DENIED: {Point.TRAP},
    Instead.LEFTOVER: {Point.TRAP},
}


class Clause(str):
    """It is its name, as a contract spells it. There is one object for each."""

    def __new__(cls, name: str, **_: Any) -> Self:
        return super().__new__(cls, name)

    def __init__(
        self,
        name: str,
        *,
        at: Collection[Point],
        instead: Instead,
        cause: str,
        happens: str,
        attack: str,
        values: tuple[int, ...] = (),
        is_common: bool = False,
        listed: int = _LAST,
        breadth: int = _LAST,
    ) -> None:
        if not {*at} <= _POINTS[instead] or bool(values) != (instead is Instead.VALUES):
            raise ValueError(f"the clause '{name}' cannot offer {instead.name} like that")
        if not re.fullmatch("[a-z0-9]+", name):  # a dash would end it in a contract's name
            raise ValueError(f"the clause '{name}' must be named by small letters and digits")
        self.at, self.instead = frozenset(at), instead
        self.values = tuple(value & 0xFFFF_FFFF for value in values)  # a load keeps its own bytes
        self.cause = cause  # what a leak through it is called
        self.happens = happens  # a report's note on the instruction that is guessed wrong
        self.attack = attack  # a step of a witness, from `{here}` and perhaps to `{there}`
        self.is_common = is_common  # it is a suspect even on a core that was not seen to do it
        self.listed = listed  # its place in a contract's name and file
        self.breadth = breadth  # of two that explain a leak, the one with fewer paths is blamed

    def __reduce__(self) -> tuple[Any, ...]:
        return clause_named, (str(self),)

    @property
    def is_of_loads(self) -> bool:
        return Point.LOAD in self.at


@cache
def all_clauses() -> tuple[Clause, ...]:
    package = import_module(f"{__package__}.clauses")
    names = (f"{package.__name__}.{module.name}" for module in iter_modules(package.__path__))
    return tuple(sorted((import_module(x).CLAUSE for x in names), key=lambda x: (x.listed, x)))


def clause_named(name: str) -> Clause:
    return all_clauses()[all_clauses().index(name)]


@cache
def causes() -> Mapping[Clause, str]:
    """The narrowest clause comes first."""
    return {x: x.cause for x in sorted(all_clauses(), key=lambda clause: clause.breadth)}


@cache
def offering(*alternatives: Instead) -> frozenset[Clause]:
    return frozenset(clause for clause in all_clauses() if clause.instead in alternatives)
