"""Makes a procedure keep to the convention, so that only public arguments cross in registers.

A caller keeps its live registers in its own frame. A secret argument or result goes through memory.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.defences.serberus.convention import SPARED, Convention
from revizor_rtl.defences.serberus.procedures import Procedure
from revizor_rtl.hardening.regions.code import CALLEE_SAVED, TEMPORARIES, members, writes
from revizor_rtl.hardening.regions.spares import Spares
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import Isa


class ByMemory(NamedTuple):
    """For each procedure, the registers that go through the data `symbol`."""

    arguments: dict[int, int]
    results: dict[int, int]
    symbol: str = ""


class Spilled(NamedTuple):
    procedure: Procedure
    passed: list[int]  # in registers, at each of its exits
    arguments: int
    slot: int  # one that is left for the entry's sp


def by_memory(
    convention: Convention, arguments: Mapping[int, int], results: Mapping[int, int], symbol: str
) -> ByMemory:
    """Given those that are secret. What one indirect call may reach must agree."""
    found = ByMemory(dict(arguments), dict(results), symbol)
    for place in convention.outer:
        found.arguments[place] = found.results[place] = 0
    for _ in convention.procedures:
        for place, calls in convention.callees.items():
            for at, callees in calls.items():
                for masks in (found.arguments, found.results):
                    shared = convention.union(masks, place, at)
                    masks.update(dict.fromkeys(callees, shared))
    return found


def spill(convention: Convention, place: int, secrets: ByMemory, named: int) -> Spilled:
    """`named` are the registers of the whole program, of which an entry keeps the saved ones."""
    procedure, is_entry = convention.procedures[place], place in convention.outer
    slots: dict[object, int] = {}
    isa = procedure.isa

    def slot(key: object) -> int:
        return slots.setdefault(key, procedure.frame + isa.word_bytes * len(slots))

    def store(register: int, key: object) -> Instruction:
        return Instruction(isa.store, 0, SP, register, slot(key))

    def load(register: int, key: object) -> Instruction:
        return Instruction(isa.load, register, SP, imm=slot(key))

    outside = members(named & ~TEMPORARIES & ~SPARED & ~(1 << 5) & ~convention.results[place])
    outside *= is_entry
    first = [store(register, register) for register in outside]
    first += _received(convention.arguments[place] & secrets.arguments[place], secrets.symbol, isa)
    before, after, passed = {}, {}, []
    writers = _writers(convention, place)
    for at in procedure.exits:
        one, crossing = procedure.code[at], convention.passed(place, at)
        if at in convention.callees[place]:
            # A slot holds the values of one set of writers, so that it has one security type.
            kept = [(r, (r, writers[r][at])) for r in members(convention.kept(place, at))]
            hidden = crossing & convention.union(secrets.arguments, place, at)
            returned = convention.returned(place, at) & convention.union(secrets.results, place, at)
            before[at] = [store(*entry) for entry in kept]
            after[at] = [load(*entry) for entry in kept] + _received(returned, secrets.symbol, isa)
        else:
            hidden = crossing & secrets.results[place]
            before[at] = [load(register, register) for register in outside]
        passed.append((crossing & ~hidden | 1 << one.rs1) & ~SPARED & ~1)
        if hidden:
            scratch = Spares(TEMPORARIES & ~crossing & ~passed[-1], 0, one).take()
            before[at] += _sent(hidden, scratch, secrets.symbol, isa)

    own = slot(SP) if is_entry else 0
    edited = procedure.edited(before=before, after=after, first=first)
    frame = procedure.frame + isa.word_bytes * len(slots) + 15 & -16
    arguments = convention.arguments[place] | CALLEE_SAVED
    return Spilled(replace(edited, frame=frame), passed, arguments, own)


def _writers(convention: Convention, place: int) -> dict[int, list[int]]:
    """For each register that a call keeps: before each instruction, a mask of its last writers."""
    procedure, calls, found = convention.procedures[place], convention.callees[place], {}
    written = [writes(one) for one in procedure.code]
    for at in calls:
        written[at] |= convention.clobbered(place, at)
    for register in {r for at in calls for r in members(convention.kept(place, at))}:
        own = [2 << at if changed >> register & 1 else 0 for at, changed in enumerate(written)]
        found[register] = procedure.forward({0: 1}, lambda at, before: own[at] or before)  # noqa: B023
    return found


def _sent(registers: int, scratch: int, symbol: str, isa: Isa) -> list[Instruction]:
    return [
        one
        for register in members(registers)
        for one in (
            Instruction("lui", scratch, imm=isa.word_bytes * register, symbol=symbol),
            Instruction(isa.store, 0, scratch, register, isa.word_bytes * register, symbol),
        )
    ]


def _received(registers: int, symbol: str, isa: Isa) -> list[Instruction]:
    return [
        one
        for register in members(registers)
        for one in (
            Instruction("lui", register, imm=isa.word_bytes * register, symbol=symbol),
            Instruction(isa.load, register, register, 0, isa.word_bytes * register, symbol),
        )
    ]
