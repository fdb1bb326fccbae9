"""`harden`: rewrite a program for a defence, and check what comes out."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from revizor_rtl.api.arguments import (
    DEFAULT_MAX_LENGTH,
    check_range,
    check_seconds,
)
from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.defences.serberus.entries import with_entries
from revizor_rtl.defences.serberus.security_types import sequential_facts
from revizor_rtl.fuzzer.campaign.plan import checked_contract
from revizor_rtl.fuzzer.campaign.reports import Report
from revizor_rtl.fuzzer.findings.storage import check_output
from revizor_rtl.fuzzer.harness.defence import passes
from revizor_rtl.hardening.passes import Options, Pass
from revizor_rtl.hardening.regions.code import PRESERVED, Code, members, refusal
from revizor_rtl.hardening.regions.secrets import with_secret_branches
from revizor_rtl.hardening.regions.spares import OutOfRegisters
from revizor_rtl.models.isa.program.caller import assumptions, called
from revizor_rtl.models.isa.program.domain import UpTo
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import Program, is_barrier
from revizor_rtl.models.isa.program.linker import link, without_stubs
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import parse_policy
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.program.secure_hints import hint_of
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.table import CUSTOM, Isa
from revizor_rtl.models.isa.toolchain.compiler import OBJECT_FLAGS, STATIC_FLAGS
from revizor_rtl.models.isa.toolchain.unit.loading import load_unit
from revizor_rtl.models.isa.toolchain.unit.movable import check_movable
from revizor_rtl.models.isa.toolchain.unit.writing import format_unit
from revizor_rtl.oracles.software.check import Checked, check
from revizor_rtl.oracles.software.results import first_difference
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, suggest
from revizor_rtl.support.folders import write_file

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
_MAX_STEPS = 20_000_000
_WAYS_SECONDS = 10.0
_TARGETS_BOUND = "each indirect call works only for the targets that it has under this policy"
_LAYOUT_HINT = "The pass moves code and frames, so the program must not rely on where they lie."
_BOTH_WAYS_HINT = (
    "Each way of a secret branch must be safe to run when it is not chosen. "
    "Declare each pointer as a buffer, as in --public 'a1[32]'."
)


def harden(
    file: str | Path,
    name: str,
    *,
    output: str | Path,
    entry: str | None = None,
    secret: Iterable[str] = (),
    public: Iterable[str] = (),
    registers: Mapping[str, int | str] | None = None,
    linked: Iterable[str] = (),
    max_length: int | None = None,
    contract: str | Path | None = None,
    tlo: bool = True,
    timeout: float | None = None,
) -> Report:
    """Apply the pass `name`. Nothing is written if the output leaks, or computes something else."""
    started, file = time.monotonic(), Path(file)
    check_range("--max-length", max_length, 1, 1 << 20)
    check_seconds("--timeout", timeout)
    if fold(name) not in passes():
        raise UsageError(f"unknown pass '{name}'", suggest(name, passes()))
    chosen, policy = passes()[fold(name)], parse_policy(secret, public, registers or {}, linked)
    promised = checked_contract(contract or chosen.contract)
    if contract:
        _check_fits(chosen, promised)
    is_own = promised.classes or chosen.family != "regions"
    rules = promised if is_own else checked_contract("libra-weak")
    path = check_output(Path(output), (".s", ".asm"))
    if os.path.realpath(path) == os.path.realpath(file):
        raise UsageError(f"{output}: this is the input", "Name another file with -o.")

    def subject(program: Program) -> Subject:
        placed = Subject.of(program, policy, Machine(), max_length or DEFAULT_MAX_LENGTH)
        return called(placed, Machine(), file)

    def attempt(
        program: Program, marked: Program, options: Options
    ) -> tuple[Program, Checked | None]:
        hardened = (chosen.apply if by_procedures else chosen.borrowing)(marked, options)
        original = subject(replace(program, data=hardened.data))  # so that the data lies alike
        added = [s.name for data in hardened.data[len(program.data) :] for s in data.symbols]
        return hardened, _validate(
            original, subject(hardened), promised, options.outputs, added, timeout
        )

    def with_facts(program: Program, options: Options) -> tuple[Program, Checked | None]:
        """Data that the policy fixes may change later, so a call keeps every target if it can."""
        facts = sequential_facts(program, subject(program))
        if facts.targets:
            with suppress(UsageError):
                general = options._replace(sequential=facts._replace(targets={}))
                return attempt(program, program, general)
        hardened, checked = attempt(program, program, options._replace(sequential=facts))
        if checked and facts.targets:
            checked.coverage.bounds[_TARGETS_BOUND] = None
        return hardened, checked

    is_c, by_procedures = file.suffix.lower() == ".c", chosen.family == "procedures"
    own_flags = {"regions": _REGION_FLAGS, "procedures": STATIC_FLAGS}.get(
        chosen.family, OBJECT_FLAGS
    )
    for reserved in (0, *[2] * (chosen.family == "branches"), len(_RESERVED) // 2, len(_RESERVED)):
        flags = [*own_flags, *(f"-ffixed-x{register}" for register in _RESERVED[:reserved])]
        unit = load_unit(file, entry, flags, policy.symbols)
        marked = program = unit.program
        outputs = PRESERVED if is_c or by_procedures else PRESERVED | Code(program).named
        options = Options(rules, outputs, terminating=tlo)
        try:
            _check_plain(program)
            if not reserved:
                check_movable(unit, file)
            if by_procedures:
                marked = program = with_entries(unit)
            if chosen.family == "regions":
                marked = _marked(program, subject(program), rules)
            if by_procedures and policy.secrets:
                hardened, checked = with_facts(program, options)
            else:
                hardened, checked = attempt(program, marked, options)
            break
        except UsageError as error:
            if not isinstance(error, OutOfRegisters) or not is_c or reserved == len(_RESERVED):
                raise (error if error.is_placed else error.within(file)) from None

    write_file(path, format_unit(unit, hardened, file))
    sites = [one for one in marked.instructions() if one.secret]
    return {
        "path": str(path),
        "pass": fold(name),
        "contract": promised.name,
        "verdict": checked.verdict if checked else "unchecked",
        "reason": "; ".join(checked.coverage.doubts) if checked else "--secret names nothing",
        "bounds": list(checked.coverage.bounds) if checked else [],
        "notes": list(checked.coverage.notes) if checked else [],
        "assumed": assumptions(subject(program)),
        "branches": [
            (f"{one.source.file}:{one.source.line}: " if one.source else "")
            + format_instruction(one)
            for one in sites
        ],
        "fences": sum(map(is_barrier, hardened.instructions())),
        "instructions": len(hardened.instructions()),
        "instructions_before": len(unit.program.instructions()),
        "seconds": round(time.monotonic() - started, 3),
    }


def _check_fits(chosen: Pass, contract: Contract) -> None:
    own = checked_contract(chosen.contract)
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


def _validate(
    original: Subject,
    hardened: Subject,
    contract: Contract,
    outputs: int,
    added: list[str],
    timeout: float | None,
) -> Checked | None:
    """None without a policy, for which alone a contract can be checked."""
    before, after = (link(one.program, Machine(), one.inputs) for one in (original, hardened))
    domain, checked = original.whole_domain, None
    inputs = [Input({n: bound for n, bound in domain.items() if not isinstance(bound, UpTo)})]
    if original.policy.secrets:
        seconds = timeout or Limits.seconds
        checked = _checked(hardened, after, contract, seconds)
        # Random inputs miss a way such as `pin == 1234`. Z3's witnesses of its leak take both.
        ways = _checked(original, before, checked_contract("ct-seq"), min(seconds, _WAYS_SECONDS))
        found = [*checked.examples, *(one for leak in ways.leaks for one in leak.inputs)]
        inputs += map(original.aligned, found)
    for pc in sorted(checked.coverage.false_traps) if checked else ():
        problem = "could fault on the path that is not chosen"
        raise refusal(without_stubs(after).instruction_at(pc), problem, _BOTH_WAYS_HINT)
    for isa in (Isa(), *[Isa().with_secure_jumps()] * contract.both_paths):  # any core runs them
        image = replace(after, machine=Machine(isa=isa, cfi=contract.needs_policy))
        registers = members(outputs & ~2)
        if wrong := first_difference(before, image, domain, inputs, registers, _MAX_STEPS, added):
            hint = _LAYOUT_HINT if contract.execution else _BOTH_WAYS_HINT
            raise UsageError(f"cannot be hardened, since then {wrong}", hint)
    for leak in checked.leaks if checked else ():
        hint = "One way of a secret branch may change what steers the other."
        if contract.execution and not leak.directives:
            hint = "This pass needs a program that is constant-time: see `check --contract ct-seq`."
        elif contract.execution or leak.exposes in (Source.SLICE, Source.LEVEL, Source.PC):
            hint = f"This pass may not be enough for {contract.name}."
        problem = f"cannot be made safe: it still exposes its {leak.exposes}"
        raise refusal(without_stubs(after).instruction_at(leak.pc), problem, hint)
    return checked


def _checked(subject: Subject, image: Image, contract: Contract, seconds: float) -> Checked:
    checked = check(subject, without_stubs(image), contract, Limits(seconds))
    if checked.interrupted:
        raise KeyboardInterrupt
    return checked
