"""The taint primitive behind a transient leak in a static constant-time program (section 4.4.2).

In such a program a transmitter's operand is typed public, and so is all that it is computed from.
So going back along what differs between the two runs leads to the instruction that broke a type.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.contracts.clauses import btb, psf, rsb, sls
from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.defences.serberus.security_types import is_static_constant_time
from revizor_rtl.hardening.regions.code import CALLEE_SAVED, Code, is_call, transmitted
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import Function, Instruction, Line, Program
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.registers import GP, SP, ZERO
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.oracles.software.leaks import Leak

_SEEN = tuple(map(Atom, (Source.PC, Source.RS1, Source.RS2, Source.ADDRESS, Source.TARGET)))


class _Step(NamedTuple):
    pc: int
    one: Instruction
    first: dict[Source, int]
    second: dict[Source, int]

    def differing(self) -> list[tuple[int, int]]:
        """Each register that differs, and the bits in which."""
        operands = (self.one.rs1, Source.RS1), (self.one.rs2, Source.RS2)
        bits = ((r, self.first.get(s, 0) ^ self.second.get(s, 0)) for r, s in operands)
        return [(register, changed) for register, changed in bits if changed]


def classified(leaks: list[Leak], subject: Subject, image: Image, contract: Contract) -> list[Leak]:
    """With their primitives, if the program is static constant-time."""
    if not is_static_constant_time(subject):
        return leaks
    model = Model(2 * max(leak.clock or 0 for leak in leaks) + contract.window)

    def primitive(leak: Leak) -> str:
        model.load(filled := image.filling(leak.inputs[0].memory))
        pair = [filled.pack_input(one) for one in leak.inputs]
        return (
            classify(model, filled, contract, pair, leak.scripts, leak.clock) if leak.clock else ""
        )

    return [replace(leak, primitive=primitive(leak)) for leak in leaks]


def classify(
    model: Model,
    image: Image,
    contract: Contract,
    pair: Sequence[bytes],
    scripts: Sequence[Sequence[Directive]],
    clock: int,
) -> str:
    """Empty if there is none, as for a sequential leak. The transmitter is at `clock`."""
    if not scripts[0] or not image.listing[1]:
        return ""
    watching, runs = replace(contract, observation=_SEEN), []
    for packed, script in zip(pair, scripts, strict=True):
        runs.append(steps := list[dict[Source, int]]())
        for event in model.follow(watching, packed, script, clock, whole=True)[1]:
            steps += [{}] * (event.source is Source.PC)
            steps[-1][event.source] = event.value
    path = [
        _Step(a[Source.PC], image.instruction_at(a[Source.PC]), a, b)
        for a, b in zip(*runs, strict=False)
    ]
    return _Walk(image, path, scripts, psf.CLAUSE in contract.execution).primitive()


class _Walk:
    def __init__(
        self,
        image: Image,
        path: list[_Step],
        scripts: Sequence[Sequence[Directive]],
        forwards: bool,
    ) -> None:
        self._image, self._path, self._forwards = image, path, forwards
        self._guesses = {directive.clock - 1: directive for directive in scripts[0]}
        self._transient = min(self._guesses)
        strays = (at for at, d in self._guesses.items() if d.clause in (btb.CLAUSE, rsb.CLAUSE))
        self._astray = min(strays, default=len(path))  # from here, a callee may be the wrong one
        self._has_crossed = False
        self._code = Code(_as_program(image))
        self._numbers = {address: number for number, address in enumerate(image.placed)}

    def primitive(self) -> str:
        """A register that only looks like an argument is none, if nothing else has gone wrong."""
        return self._first_found() or "NARG" * self._has_crossed

    def _first_found(self) -> str:
        at = len(self._path) - 1
        exposed = transmitted(self._path[at].one)
        register = next((r for r, _ in self._path[at].differing() if exposed >> r & 1), 0)
        while register and (at := at - 1) >= 0:
            step = self._path[at]
            if step.one.rd != register:
                if found := self._crossing(at, register):
                    return found
            elif step.one.op not in GROUPS["load"]:
                register = next((r for r, _ in step.differing()), 0)
            elif at < self._transient:
                return ""
            elif self._forwards:
                return "LOAD"
            elif not self._is_constant(at):
                return "NCAL"
            else:
                load, at = at, self._writer(at)
                if at >= self._transient and not self._is_constant(at):
                    return "NCAS"
                if step.one.rs1 == SP and (at < 0 or not self._is_same_variable(at, load)):
                    return "STKL"
                register = self._path[at].one.rs2 if at >= 0 else 0
        return ""

    def _crossing(self, at: int, register: int) -> str:
        step, guess = self._path[at], self._guesses.get(at)
        if guess and guess.clause is sls.CLAUSE:
            return "LINE"
        if at < self._astray or not (step.one.op == "jalr" or is_call(step.one)):
            return ""
        self._has_crossed = True
        meant = step.first[Source.TARGET] if is_call(step.one) else step.pc
        live = self._code.live[self._numbers[meant]] if meant in self._numbers else 0
        return "" if (live & ~CALLEE_SAVED) >> register & 1 else "NARG"

    def _is_constant(self, at: int) -> bool:
        one, number = self._path[at].one, self._numbers.get(self._path[at].pc, 0)
        before = self._code.instructions[max(number - 3, 0) : number]
        if [x[:3] for x in before[1:]] == [(op, one.rs1, one.rs1) for op in ("slli", "srli")]:
            before = before[:1]  # linking for RV64 has extended it with zeros
        return one.rs1 in (ZERO, SP, GP) or [x[:2] for x in before[-1:]] == [("lui", one.rs1)]

    def _writer(self, load: int) -> int:
        """The store that gave the load a byte that differs, or -1 for memory as it was."""
        step, guess = self._path[load], self._guesses.get(load)
        for number in range(OPERATIONS[step.one.op].detail):
            address = step.first[Source.ADDRESS] + number
            stores = [at for at in range(load - 1, -1, -1) if self._byte(at, address) is not None]
            skipped = guess.sources[number] if guess else 0
            for at in stores[skipped : skipped + 1]:
                if self._byte(at, address):
                    return at
        return -1

    def _byte(self, at: int, address: int) -> int | None:
        """The bits in which a store's byte differs, if it writes there."""
        step = self._path[at]
        if step.one.op not in GROUPS["store"]:
            return None
        offset, changed = address - step.first[Source.ADDRESS], dict(step.differing())
        is_inside = 0 <= offset < OPERATIONS[step.one.op].detail
        return changed.get(step.one.rs2, 0) >> 8 * offset & 0xFF if is_inside else None

    def _is_same_variable(self, store: int, load: int) -> bool:
        a, b = self._path[store], self._path[load]
        homes = {self._image.describe(step.pc).partition("+")[0] for step in (a, b)}
        return a.one.rs1 == SP and a.first[Source.RS1] == b.first[Source.RS1] and len(homes) == 1


def _as_program(image: Image) -> Program:
    """The listing, with its labels."""
    start, listing = image.listing
    labels: dict[int, list[str]] = {}
    for name, address in image.symbols.items():
        labels.setdefault(address, []).append(name)
    lines: list[Line] = []
    for address, one in image.placed.items():
        lines += [*labels.get(address, ()), one._replace(short="")]
    lines += labels.get(start + sum(one.length for one in listing), ())
    return Program((Function.of(".Lall", lines),), (), labels[image.entry][0], isa=image.isa)
