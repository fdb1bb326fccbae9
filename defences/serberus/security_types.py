"""Whether a program is security-typeable (section 4.3.2), by inferring its least typing.

Abstract interpretation says which loads and variables can be secret on a sequential path. The rules
then spread that along every path, feasible or not. Such a typing keeps all of them but three:
those for transmitters (TYP.2, with TYP.6) and for arguments (TYP.9).
"""

from collections.abc import Iterator
from dataclasses import replace

from revizor_rtl.defences.serberus.convention import SPARED, Convention
from revizor_rtl.defences.serberus.procedures import BrokenRule, Procedure, procedures_of
from revizor_rtl.hardening.facts import Sequential
from revizor_rtl.hardening.regions.code import Code, mask, members, reads, transmitted, writes
from revizor_rtl.hardening.regions.secrets import addresses_of, policy_secrecy
from revizor_rtl.models.isa.program.encoding import signed
from revizor_rtl.models.isa.program.ir import Program, declassifies
from revizor_rtl.models.isa.program.return_sites import is_folded
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.registers import GP, RA, REGISTERS, SP, ZERO
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.oracles.software.abstract import Depends
from revizor_rtl.support.errors import UsageError

_EXPOSED = Depends.OUTCOME | Depends.ADDRESS | Depends.TARGET


def sequential_facts(program: Program, subject: Subject) -> Sequential:
    """Raises `BrokenRule` if it is not well-formed, and `UsageError` if the analysis gives up."""
    code = Code(program)
    procedures_of(code)
    image, found, inputs = policy_secrecy(subject)
    found.require_finished()
    places = {address: at for at, address in enumerate(addresses_of(program, image))}
    indirect = (at for at, one in enumerate(code.instructions) if one[:2] == ("jalr", RA))
    targets: dict[int, list[int]] = {at: [] for at in indirect}
    for call, target in found.calls:
        targets.setdefault(places.get(call, -1), []).append(places.get(target, -1))
    frames: dict[int, list[tuple[int, int]]] = {}
    spans = []
    for owner, first, last in found.stored:
        if owner:
            frames.setdefault(places[owner], []).append((signed(first, 32), signed(last, 32)))
        else:
            spans.append((first, last))
    depends = {places[pc]: flags for pc, flags in found.depends.items() if pc in places}
    gp = image.resolve(subject.policy.fixed.get(GP, image.global_pointer))
    registers = mask(subject.policy.secret_registers)
    return Sequential(
        depends, targets, inputs, spans, frames, registers, image.symbols, gp, found.unfollowed
    )


class Types:
    """Masks of the secret registers. Without `stores`, no store makes a variable secret."""

    def __init__(self, convention: Convention, facts: Sequential, stores: bool = True) -> None:
        self._convention, self._facts, self._stores = convention, facts, stores
        self.arguments = dict.fromkeys(convention.procedures, 0)
        self.results = dict.fromkeys(convention.procedures, 0)
        self.arguments[convention.entry] = facts.secret_registers
        self.registers: dict[int, list[int]] = {}  # before each instruction
        self._secret_bytes: set[tuple[int | None, int]] = set()  # in a frame, or else anywhere
        before = None
        while before != (before := self._progress()):
            for place, procedure in convention.procedures.items():
                self._infer(place, procedure)

    def _progress(self) -> object:
        return dict(self.arguments), dict(self.results), len(self._secret_bytes)

    def _infer(self, place: int, procedure: Procedure) -> None:
        convention, facts = self._convention, self._facts

        def step(at: int, secret: int) -> int:
            one = procedure.code[at]
            if at in convention.callees[place]:
                for callee in convention.callees[place][at]:
                    self.arguments[callee] |= secret & convention.arguments[callee]
                changed = convention.clobbered(place, at) | writes(one)
                return secret & ~changed | convention.union(self.results, place, at) & changed
            if one.op == "jalr":
                self.results[place] |= secret & convention.results[place]
            is_secret = bool(secret & reads(one))
            if one.op in GROUPS["store"] and secret >> one.rs2 & 1 and self._stores:
                self._secret_bytes.update(self._variable(place, procedure, at))
            elif one.op in GROUPS["atomic"]:
                is_secret = Depends.RESULT in facts.depends.get(procedure.origins[at], Depends(0))
            elif one.op in GROUPS["load"]:
                is_secret = Depends.RESULT in facts.depends.get(procedure.origins[at], Depends(0))
                is_secret |= any(map(self._is_secret, self._variable(place, procedure, at)))
            elif declassifies(one):
                return secret & ~reads(one)
            return secret & ~writes(one) | writes(one) * is_secret

        self.registers[place] = procedure.forward({0: self.arguments[place]}, step)

    def _variable(self, place: int, procedure: Procedure, at: int) -> list[tuple[int | None, int]]:
        """The bytes of an access with a constant address."""
        one, symbols = procedure.code[at], self._facts.symbols
        if not procedure.has_constant_address(at):
            return []
        address = one.imm + {GP: self._facts.gp, SP: -procedure.frame}.get(one.rs1, 0)
        if one.symbol:
            address = symbols[one.symbol] + one.imm
        elif one.rs1 not in (ZERO, SP, GP):
            address += procedure.code[at - 1].imm << 12
        owner = place if one.rs1 == SP else None
        return [(owner, address + n) for n in range(OPERATIONS[one.op].detail)]

    def _is_secret(self, byte: tuple[int | None, int]) -> bool:
        (owner, address), facts = byte, self._facts
        spans = facts.secret_data if owner is None else facts.secret_frames.get(owner, ())
        is_stored_to = self._stores and any(first <= address <= last for first, last in spans)
        is_input = owner is None and any(a <= address <= b for a, b in facts.secret_inputs)
        return is_input or is_stored_to or byte in self._secret_bytes

    def unsafe_transmitters(self) -> Iterator[BrokenRule]:
        unshared = None
        for place, procedure in self._convention.procedures.items():
            for at, one in enumerate(procedure.code):
                exposed = reads(one) if one.op == "jalr" else transmitted(one)  # a return's too
                if not (secret := self.registers[place][at] & exposed):
                    continue
                unshared = unshared or Types(self._convention, self._facts, stores=False)
                flags = self._facts.depends.get(procedure.origins[at])
                is_division = one.op in GROUPS["division"]
                what = f"exposes {_names(secret)}, which"
                if flags and flags & (Depends.RS1 | Depends.RS2 if is_division else _EXPOSED):
                    hint = "Make the program constant-time first: see `check --contract ct-seq`."
                    yield BrokenRule("TYP.2", one, f"{what} is secret", hint)
                elif unshared.registers[place][at] & secret:
                    hint = "Keep the secret from it on every path, even one that cannot run."
                    yield BrokenRule("TYP.2", one, f"{what} is secret on some path", hint)
                else:
                    problem = f"{what} comes from a variable that may also hold a secret"
                    yield BrokenRule("TYP.3", one, problem, "Give each its own variable or slot.")

    def secret_arguments(self) -> Iterator[BrokenRule]:
        """The entry's results leave by a return that is never mispredicted."""
        convention = self._convention
        for place, procedure in convention.procedures.items():
            for at in procedure.exits:
                secret = self.registers[place][at] & convention.passed(place, at) & ~SPARED
                if secret and (place != convention.entry or at in convention.callees[place]):
                    problem = f"passes a secret in {_names(secret)}"
                    yield BrokenRule("TYP.9", procedure.code[at], problem, "Pass its address.")


def _names(registers: int) -> str:
    return " and ".join(REGISTERS[register] for register in members(registers))


def broken_rules(program: Program, subject: Subject) -> list[BrokenRule]:
    """Empty if it is static constant-time. Raises `UsageError` if that cannot be told."""
    try:
        facts = sequential_facts(program, subject)
    except BrokenRule as broken:
        return [broken]
    types = Types(Convention(Code(program), facts.targets, 0), facts)
    rules = [*types.unsafe_transmitters(), *types.secret_arguments()]
    if facts.unfollowed and not rules:
        raise UsageError(facts.unfollowed)
    return rules


def is_static_constant_time(subject: Subject) -> bool:
    program = subject.program
    if not isinstance(program, Program) or is_folded(program.instructions()):
        return False  # the rules say nothing of these
    program = program.rewrite(lambda one: [one._replace(short="")])
    try:
        return not broken_rules(program, replace(subject, program=program))
    except UsageError:
        return False
