"""Serberus's passes in their order, for the kinds of speculation that a contract has."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from revizor_rtl.contracts.clause import Clause
from revizor_rtl.contracts.clauses import bpas, psf
from revizor_rtl.defences.serberus.cleaning import clean
from revizor_rtl.defences.serberus.convention import RESULTS, Convention
from revizor_rtl.defences.serberus.fences import insert_fences
from revizor_rtl.defences.serberus.security_types import Types
from revizor_rtl.defences.serberus.spills import by_memory, spill
from revizor_rtl.defences.serberus.stacks import check_frame, on_private_stack, on_shared_stack
from revizor_rtl.hardening.facts import Sequential, Targets
from revizor_rtl.hardening.regions.code import Code, mask
from revizor_rtl.models.isa.program.ir import DataObject, Program, Symbol
from revizor_rtl.models.isa.program.machine import MAX_CALLS

PARTS = ("fences", "stacks", "cleaning")


class Settings(NamedTuple):
    without: Collection[str] = ()  # some of PARTS, to show that each is needed
    frames: int = MAX_CALLS + 1  # in a recursive procedure's stack
    targets: Targets | None = None
    sequential: Sequential | None = None  # without it, the program is taken to be typeable
    fewest_frames: int = 1  # in another's. With one, it needs no stack pointer in memory.


def serberus(program: Program, clauses: Collection[Clause], settings: Settings) -> Program:
    """Code that cannot run is dropped. The entry and what is exported keep the standard calling
    convention, and the program itself must not call them: see entries.py.
    """
    code, facts = Code(program), settings.sequential
    targets = facts.targets if facts else settings.targets or {}
    convention = Convention(code, targets, RESULTS, [code.places[n] for n in program.exported])
    places, outer = list(convention.procedures), convention.outer
    arguments, results = dict.fromkeys(places, 0), dict.fromkeys(places, 0)
    if facts:
        types = Types(convention, facts)
        for broken in types.unsafe_transmitters():
            raise broken
        arguments, results = types.arguments, types.results
    secrets = by_memory(convention, arguments, results, code.fresh("secret.registers"))
    data = list(program.data)
    if any([*secrets.arguments.values(), *secrets.results.values()]):
        size = 32 * (word := program.isa.word_bytes)
        data.append(DataObject(bytes(size), (Symbol(secrets.symbol, 0, size),), align=word))

    named = mask(
        r for p in convention.procedures.values() for i in p.code for r in (i.rd, i.rs1, i.rs2)
    )
    spilled = {place: spill(convention, place, secrets, named) for place in places}
    crossing = reduce(or_, (one for s in spilled.values() for one in s.passed), 0)
    needs_stacks = psf.CLAUSE not in clauses and "stacks" not in settings.without
    functions = []
    for place, (procedure, passed, *_) in spilled.items():
        check_frame(procedure)
        if "fences" not in settings.without:
            procedure = insert_fences(procedure, passed, clauses, place in outer)
        if needs_stacks and bpas.CLAUSE in clauses:
            frames = settings.frames if convention.is_recursive(place) else settings.fewest_frames
            own = spilled[place]._replace(procedure=procedure)
            procedure, objects = on_private_stack(own, frames, place in outer, code.fresh)
            data += objects
        else:
            procedure = on_shared_stack(procedure, zeroes=needs_stacks)
        if "cleaning" not in settings.without:
            procedure = clean(procedure, passed, crossing, named if place in outer else None)
        aliases = [n for n, at in code.places.items() if at == place and n != procedure.name]
        functions.append(procedure.function(code.fresh, aliases))
    return replace(program, functions=tuple(functions), data=tuple(data))
