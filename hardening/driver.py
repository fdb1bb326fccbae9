"""Takes a source file through a pass, leaving more registers free until the pass has enough."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.hardening.passes import FOR_ANY_CORE, USUAL_CLASSES, Options, Pass
from revizor_rtl.hardening.regions.code import PRESERVED, Code, refusal
from revizor_rtl.hardening.regions.secrets import with_secret_branches
from revizor_rtl.hardening.regions.spares import OutOfRegisters
from revizor_rtl.hardening.validation import validate
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.program.secure_hints import hint_of
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.table import CUSTOM, RV32IM
from revizor_rtl.models.isa.toolchain.compiler import OBJECT_FLAGS, STATIC_FLAGS
from revizor_rtl.models.isa.toolchain.unit.loading import Unit, load_unit
from revizor_rtl.models.isa.toolchain.unit.movable import check_movable
from revizor_rtl.oracles.software.check import Checked
from revizor_rtl.support.errors import UsageError

# A jump table has no ways to balance, and a duplicated tail or a tail call hides where two ways
# meet. Merging their accesses would make an address secret.
_REGION_FLAGS = ["-fno-jump-tables", "-fno-optimize-sibling-calls"]
for _option in (
    "-disable-tail-duplicate",
    "-disable-early-taildup",
    "-tail-dup-placement=false",
    "-sink-common-insts=false",
):
    _REGION_FLAGS += ["-mllvm", _option]
_RESERVED = (31, 30, 29, 28, 7, 27, 26, 25, 24, 23)
_FOLDED = frozenset(operation.mnemonic for operation in CUSTOM) - {"mark"}
_TARGETS_BOUND = "each indirect call works only for the targets that it has under this policy"


class Hardened(NamedTuple):
    unit: Unit
    marked: Program  # the input, with its secret branches
    program: Program
    checked: Checked | None  # None without a policy


@dataclass(frozen=True)
class Hardening:
    source: ProgramOptions
    chosen: Pass
    contract: Contract
    terminating: bool
    timeout: float | None

    def run(self) -> Hardened:
        source, family, file = self.source, self.chosen.family, Path(self.source.file)
        own = {"regions": _REGION_FLAGS, "procedures": STATIC_FLAGS}.get(family, OBJECT_FLAGS)
        counts = [0]
        if source.sources.has_c:
            counts += [*[2] * (family == "branches"), len(_RESERVED) // 2, len(_RESERVED)]
        while True:
            reserved = _RESERVED[: counts.pop(0)]
            flags = [*own, *(f"-ffixed-x{register}" for register in reserved)]
            unit = load_unit(
                source.sources,
                source.entry,
                flags,
                source.policy.symbols,
                source.chosen_isa or RV32IM,
            )
            actors.refuse(unit.program, file, "harden")
            is_general = family != "regions" or self.chosen in FOR_ANY_CORE.values()
            if unit.program.isa.xlen != 32 and not is_general:
                problem = f"{file}: this pass is for an extension that only RV32 has"
                raise UsageError(problem, "For secret branches on RV64, use --pass linearize.")
            try:
                _check_plain(unit.program)
                if not reserved:
                    check_movable(unit, file)
                return self._of_unit(unit)
            except UsageError as error:
                if not (isinstance(error, OutOfRegisters) and counts):
                    raise (error if error.is_placed else error.within(file)) from None

    def subject(self, program: Program) -> Subject:
        return self.source.called(program, Machine(isa=program.isa))

    def _of_unit(self, unit: Unit) -> Hardened:
        chosen, program = self.chosen, self.chosen.program_of(unit)
        has_classes = self.contract.classes or chosen.family != "regions"
        rules = self.contract if has_classes else load_contract(USUAL_CLASSES)
        keeps_convention = self.source.sources.has_c or chosen.family == "procedures"
        outputs = PRESERVED if keeps_convention else PRESERVED | Code(program).named
        options = Options(rules, outputs, terminating=self.terminating)
        if chosen.family == "regions":
            marked = _marked(program, self.subject(program), rules)
            return self._attempt(unit, program, marked, options)
        if not (chosen.facts_of and self.source.policy.secrets):
            return self._attempt(unit, program, program, options)

        # Data that the policy fixes may change later, so a call keeps every target if it can.
        facts = chosen.facts_of(program, self.subject(program))
        if facts.targets:
            with suppress(UsageError):
                general = options._replace(sequential=facts._replace(targets={}))
                return self._attempt(unit, program, program, general)
        done = self._attempt(unit, program, program, options._replace(sequential=facts))
        if done.checked and facts.targets:
            done.checked.coverage.bounds[_TARGETS_BOUND] = None
        return done

    def _attempt(self, unit: Unit, program: Program, marked: Program, options: Options) -> Hardened:
        chosen = self.chosen
        hardened = (chosen.apply if chosen.family == "procedures" else chosen.borrowing)(
            marked, options
        )
        original = self.subject(replace(program, data=hardened.data))  # so that the data lies alike
        added = [s.name for data in hardened.data[len(program.data) :] for s in data.symbols]
        rest = self.contract, options.outputs, added, self.timeout
        return Hardened(unit, marked, hardened, validate(original, self.subject(hardened), *rest))


def check_fits(chosen: Pass, contract: Contract) -> None:
    if contract == (own := load_contract(chosen.contract)):
        return
    if own.both_paths and not contract.both_paths:
        raise UsageError(f"{contract.name} does not set both_paths", "Start from sempe.")
    if chosen.family == "regions" and not own.both_paths and not contract.classes:
        raise UsageError(f"{contract.name} has no leakage classes", "Start from libra-strong.")


def _check_plain(program: Program) -> None:
    for one in program.instructions():
        if one.op in _FOLDED or hint_of(one):
            done = "hardened" if hint_of(one) else "folded"
            raise refusal(one, f"is {done} already", "Give the source from before that.")


def _marked(program: Program, subject: Subject, classes: Contract) -> Program:
    if subject.policy.secrets:
        return with_secret_branches(program, subject, classes)
    if not any(one.secret for one in program.instructions()):
        raise UsageError("nothing is secret", "Give --secret, or mark branches as s.b<cc>.")
    return program
