"""Which registers cross each call and return: the paper's calling convention A, inferred.

A procedure's arguments are what it reads before writing. Its results are what it may write and a
caller then reads. Whatever else is live across a call, the caller must keep.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from revizor_rtl.defences.serberus.procedures import Procedure, procedures_of
from revizor_rtl.hardening.facts import Targets
from revizor_rtl.hardening.regions.code import (
    ACCESSES,
    CALLEE_SAVED,
    Code,
    is_call,
    mask,
    reads,
    writes,
)
from revizor_rtl.models.isa.spec.registers import GP, RA, REGISTER_NUMBERS, SP

SPARED = mask([RA, SP, GP])
"""These are public, and never cleaned."""

RESULTS = mask(REGISTER_NUMBERS[name] for name in ("a0", "a1"))


class Convention:
    """Procedures go by their places. They no longer save s0 to s11 for their callers."""

    def __init__(
        self, code: Code, targets: Targets, outputs: int, others: Sequence[int] = ()
    ) -> None:
        """The entry and `others` are called from outside.

        `outputs` are their results, beside saved registers that they do not save.
        """
        self.procedures, saved = dict[int, Procedure](), {}
        for place, procedure in procedures_of(code, others).items():
            self.procedures[place], saved[place] = _without_saves(procedure)
        self.entry = next(iter(self.procedures))
        self.outer = {self.entry, *others}
        self.callees = {
            place: {
                at: [code.places[one.symbol]]
                if (one := procedure.code[at]).op == "jal" and one.symbol
                else [n for n in targets.get(procedure.origins[at], code.taken) if n in saved]
                for at in procedure.exits
                if is_call(procedure.code[at])
            }
            for place, procedure in self.procedures.items()
        }
        self.written = {
            place: mask(one.rd for one in procedure.code) & ~saved[place] & ~SPARED
            for place, procedure in self.procedures.items()
        }
        for _ in self.procedures:
            for place, calls in self.callees.items():
                for at in calls:
                    self.written[place] |= self.clobbered(place, at) & ~saved[place]

        self.arguments = dict.fromkeys(self.procedures, 0)
        self.results = dict.fromkeys(self.procedures, 0)
        for place in self.outer:
            self.results[place] = outputs | self.written[place] & CALLEE_SAVED
        self.live: dict[int, list[int]] = {}
        before = None
        while before != (before := (dict(self.arguments), dict(self.results))):
            for place in self.procedures:
                self._update(place)

    def _update(self, place: int) -> None:
        procedure, calls = self.procedures[place], self.callees[place]
        passed = {at: self.passed(place, at) for at in procedure.exits}
        killed = {at: self.clobbered(place, at) for at in calls}
        self.live[place] = live = _liveness(procedure, passed, killed)
        self.arguments[place] = (live[0] | (reads(procedure.pad) if procedure.pad else 0)) & ~SPARED
        for at, callees in calls.items():
            for callee in callees:
                self.results[callee] |= self.returned(place, at)

    def union(self, masks: Mapping[int, int], place: int, call: int) -> int:
        """Over what a call may reach."""
        found = 0
        for callee in self.callees[place][call]:
            found |= masks[callee]
        return found

    def clobbered(self, place: int, call: int) -> int:
        """A call that cannot run has no callee, and the standard convention's results."""
        return self.union(self.written, place, call) if self.callees[place][call] else RESULTS

    def passed(self, place: int, at: int) -> int:
        """At a call or a return."""
        is_a_call = at in self.callees[place]
        return self.union(self.arguments, place, at) if is_a_call else self.results[place]

    def returned(self, place: int, call: int) -> int:
        return self.live[place][call + 1] & self.clobbered(place, call)

    def kept(self, place: int, call: int) -> int:
        return self.live[place][call + 1] & ~self.clobbered(place, call) & ~SPARED

    def is_recursive(self, place: int) -> bool:
        reached, pending = set[int](), [place]
        while pending:
            callees = {n for some in self.callees[pending.pop()].values() for n in some}
            pending += callees - reached
            reached |= callees
        return place in reached


def _liveness(
    procedure: Procedure, passed: Mapping[int, int], killed: Mapping[int, int]
) -> list[int]:
    steps = [
        (at, reads(one) | passed.get(at, 0), ~(writes(one) | killed.get(at, 0)))
        for at, one in enumerate(procedure.code)
    ][::-1]
    live, changed, successors = [0] * len(steps), True, procedure.successors
    while changed:
        changed = False
        for at, read, surviving in steps:
            after = 0
            for successor in successors[at]:
                after |= live[successor]
            changed |= live[at] != (now := read | after & surviving)
            live[at] = now
    return live


def _without_saves(procedure: Procedure) -> tuple[Procedure, int]:
    """Also returns those registers. A save stores its caller's value, for loads that are dead."""
    code, isa = procedure.code, procedure.isa
    touched = procedure.forward({}, lambda at, before: before | writes(code[at]))
    live, slots = _liveness(procedure, {}, {}), dict[int, list[int]]()
    for at, one in enumerate(code):
        if one.op in ACCESSES and one.rs1 == SP:
            slots.setdefault(one.imm & -isa.word_bytes, []).append(at)

    def saved_in(accesses: list[int]) -> int:
        ops, registers = (
            {code[at].op for at in accesses},
            {*(code[at].rd | code[at].rs2 for at in accesses)},
        )
        register = mask(registers) & CALLEE_SAVED if len(registers) == 1 else 0
        spoilt = (touched[at] if code[at].op == isa.store else live[at + 1] for at in accesses)
        is_save = (
            register
            and ops <= {isa.store, isa.load}
            and isa.store in ops
            and not any(x & register for x in spoilt)
        )
        return register if is_save and is_restored(register, accesses) else 0

    def is_restored(register: int, accesses: list[int]) -> bool:
        loads = {at for at in accesses if code[at].op == isa.load}
        changed = procedure.forward(
            {}, lambda at, before: 0 if at in loads else before | writes(code[at]) & register
        )
        return all(loads and not changed[at] for at in procedure.exits if not is_call(code[at]))

    saves = {slot: register for slot, accesses in slots.items() if (register := saved_in(accesses))}
    dropped: dict[int, tuple[()]] = {at: () for slot in saves for at in slots[slot]}
    origins = [n for at, n in enumerate(procedure.origins) if at not in dropped]
    return replace(procedure.edited(instead=dropped), origins=origins), sum(set(saves.values()))
