"""Private copies, in registers, of the places that a region stores to.

Each path loads its own copy and works on that. The hardware merges the copies as it does any
register, and one store after the join writes the result back. A place gets a copy if its address is
known before the region, and no other access of the region can overlap it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from revizor_rtl.hardening.regions.code import effect, members
from revizor_rtl.hardening.regions.spares import move
from revizor_rtl.hardening.regions.tree import (
    LOAD_FOR,
    Body,
    Call,
    Choice,
    Loop,
    Node,
    Plain,
    Uses,
    descendants,
    is_private,
    with_parts,
)
from revizor_rtl.models.isa.program.ir import Instruction, Program
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import OPERATIONS

_ACCESSES = (Effect.LOAD, Effect.STORE)


class Place(NamedTuple):
    base: int | None  # a register that the region does not change, or None for the symbol's `lui`
    symbol: str | None
    offset: int
    size: int


class _Access(NamedTuple):
    one: Instruction
    place: Place | None  # None if it is not known
    is_certain: bool  # no public branch or loop decides whether it runs


class Copies:
    def __init__(self, region: Choice, program: Program, uses: Uses) -> None:
        self._region, self._uses, self._changed = region, uses, uses((region,)).changed
        self._symbols = {s.name: (n, s) for n, one in enumerate(program.data) for s in one.symbols}
        self._accesses: list[_Access] = []
        self._visit((region,), {}, True, self._note)

    def _note(self, access: _Access) -> Instruction:
        self._accesses.append(access)
        return access.one

    def candidates(self) -> dict[Place, Instruction]:
        """Each with a store to it."""
        for node in descendants((self._region,)):
            is_opaque = isinstance(node, Call) and _reaches_outside(node.callee.body)
            if is_opaque or (isinstance(node, Plain) and node.one.rd == SP):
                return {}
        return {
            place: one
            for one, place, is_certain in self._accesses
            if place and is_certain and effect(one) is Effect.STORE
            if all(self._is_compatible(place, other) for other in self._accesses)
        }

    def _is_compatible(self, a: Place, access: _Access) -> bool:
        if (b := access.place) is None:
            return False
        if a == b:  # a narrow load would have to extend the copy
            return a.size == 4 or effect(access.one) is Effect.STORE
        if a[:2] == b[:2]:
            return a.offset + a.size <= b.offset or b.offset + b.size <= a.offset
        if not (first := self._home(a)) or not (second := self._home(b)):
            return False
        return first[0] != second[0] or first[2] <= second[1] or second[2] <= first[1]

    def _home(self, place: Place) -> tuple[int, int, int] | None:
        """The number of the object that it lies in, and its symbol's extent there."""
        if place.base == SP:
            return -1, 0, 1
        number, symbol = self._symbols.get(place.symbol or "", (0, None))
        if symbol is None or not 0 <= place.offset <= symbol.size - place.size:
            return None
        return number, symbol.offset, symbol.offset + symbol.size

    def using(self, registers: Mapping[Place, int]) -> Choice:
        """The region, with moves for its accesses to these places."""

        def redirect(access: _Access) -> Instruction:
            one, place, _ = access
            if place is None or not (copy := registers.get(place)):
                return one
            moved = move(copy, one.rs2) if effect(one) is Effect.STORE else move(one.rd, copy)
            return moved._replace(source=one.source)

        (region,) = self._visit((self._region,), {}, True, redirect)
        assert isinstance(region, Choice)
        return region

    def _visit(
        self,
        body: Body,
        highs: Mapping[int, tuple[str | None, int]],
        is_certain: bool,
        change: Callable[[_Access], Instruction],
    ) -> Body:
        """`highs` are the registers that hold a symbol's high part."""
        nodes: list[Node] = []
        for node in body:
            changed = members(self._uses((node,)).changed)
            kept = {register: high for register, high in highs.items() if register not in changed}
            if not isinstance(node, Plain):
                inner = kept if isinstance(node, Loop) else highs
                always = is_certain and isinstance(node, Choice) and bool(node.branch.secret)
                node = with_parts(node, lambda part: self._visit(part, inner, always, change))  # noqa: B023
            elif effect(one := node.one) in _ACCESSES:
                place = Place(one.rs1, one.symbol, one.imm, OPERATIONS[one.op].detail)
                if one.symbol and highs.get(one.rs1) == (one.symbol, one.imm):
                    place = place._replace(base=None)
                is_known = place.base is None or not self._changed >> place.base & 1
                new = change(_Access(one, place if is_known else None, is_certain))
                node = node if new == one else Plain(new)
            elif one.op == "lui" and one.symbol:
                kept[one.rd] = one.symbol, one.imm
            nodes.append(node)
            highs = kept
        return tuple(nodes)


def _reaches_outside(callee: Body) -> bool:
    """Whether it accesses anything but its own frame."""
    return any(
        _reaches_outside(node.callee.body)
        if isinstance(node, Call)
        else isinstance(node, Plain) and effect(node.one) in _ACCESSES and not is_private(node, 0)
        for node in descendants(callee)
    )


def fill(place: Place, store: Instruction, copy: int) -> list[Instruction]:
    return _at(place, store._replace(op=LOAD_FOR[store.op], rd=copy, rs2=0), copy)


def write_back(place: Place, store: Instruction, copy: int, scratch: int) -> list[Instruction]:
    return _at(place, store._replace(rs2=copy), scratch)


def _at(place: Place, access: Instruction, scratch: int) -> list[Instruction]:
    if place.base is not None:
        return [access]
    high = Instruction("lui", scratch, imm=place.offset, symbol=place.symbol)
    return [high, access._replace(rs1=scratch)]
