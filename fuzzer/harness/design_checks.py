"""`designs test`: whether a design is attached well enough for a campaign's verdict to count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from revizor_rtl.contracts.clause import causes
from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.generator.actors import CLAIMS
from revizor_rtl.fuzzer.generator.builder import SANDBOX
from revizor_rtl.fuzzer.generator.features import (
    BUS_ERRORS,
    INTERRUPTS,
    PAGING,
    PRIVILEGE,
    Features,
)
from revizor_rtl.fuzzer.generator.profiles import GENERAL, Profile, one_at_a_time, program_of
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.claims import refutations
from revizor_rtl.fuzzer.harness.evidence import STALE, Run, diagnose_addition, diagnose_run
from revizor_rtl.fuzzer.harness.finding import Finding
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import FENCE, NOP, Instruction, Line
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS
from revizor_rtl.models.isa.spec.table import GROUPS, by_class
from revizor_rtl.models.rtl.manifest.design import OF_PRIVILEGE
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.models.rtl.sim.environment import Environment, Setting, cycle_limit
from revizor_rtl.support.errors import ToolError

_A0, _A1 = REGISTER_NUMBERS["a0"], REGISTER_NUMBERS["a1"]
_SECRET = 0x2A0
_PROGRAMS, _PROGRAMS_OF_ONE = 200, 6
_ENVIRONMENTS = [Environment(n, 1 + 3 * n, 1 + 4 * n, 2 * (n % 3)) for n in range(8)]
_LOAD = Instruction("lw", _A1, GP, imm=64)
_CONTROLS: dict[str, Sequence[Line]] = {
    "a secret branch": [Instruction("beq", 0, _A0, symbol=".L0"), _LOAD, *[NOP] * 16, ".L0"],
    "a secret address": [Instruction("add", _A1, _A0, GP), Instruction("lw", _A1, _A1), _LOAD],
}
_BREACH = "a breach of the bus protocol stops every program"
_TRAPS = (
    "Say how the core traps: isa.trap, isa.traps, isa.misaligned, isa.access_faults, and ecall or "
    "ebreak in isa.unsupported."
)
_PROGRAMS_OF_ACTORS = 40
_RARE, _MOST_WRONG = 10, 4  # one program in so many; and the failures that settle the share
_CLAIMED_BY = {
    PRIVILEGE: "isa.modes and isa.pmp. A PMP needs six entries that match by top of range",
    PAGING: "isa.asid_bits and isa.accessed_and_dirty",
    INTERRUPTS: "the ports under [interrupts]",
    BUS_ERRORS: "the data bus's error port, and that its errors trap precisely",
}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    hint: str = ""
    rare: bool = False  # it fails in so few programs that the core is the likelier culprit


class _Sample(NamedTuple):
    wrong: Finding | None  # the first
    agreed: Tally  # of the programs that agreed with the model
    is_rare: bool


def _judged(name: str, problem: str, hint: str, otherwise: str) -> Check:
    return Check(name, "failed", problem, hint) if problem else Check(name, "ok", otherwise)


def examine_design(target: Target) -> Iterator[tuple[Check, Run | None]]:
    """Each check as it ends, with a run that shows its failure. It belongs in a worker."""
    examiner = _Examiner(target)
    for check in examiner.checks():
        yield check, examiner.latest if check.status == "failed" else None


class _Examiner:
    def __init__(self, target: Target) -> None:
        self._target, self._bench = target, Bench(target, SEQUENTIAL)
        self._breaches: list[Finding] = []  # of the bus protocols
        self._programs = 0
        self._active: set[str] = set()  # the observers that saw something of the privileged parts
        self.latest: Run | None = None

    def checks(self) -> Iterator[Check]:
        for gate, otherwise in (
            (self.reset, "nothing else can run"),
            (self.determinism, "no result could be trusted"),
        ):
            yield (check := gate())
            if check.status == "failed":
                yield Check("the rest", "skipped", otherwise)
                return
        yield from self.agreement()
        yield from self.privileges()
        yield from (check() for check in (self.protocol, self.cache, self.claims))
        yield from self.controls()

    def _note(self, finding: Finding) -> Run:
        setting, inputs, _ = stage(self._bench, finding.witness)
        self.latest = Run(self._bench.image, setting, inputs[0])
        return self.latest

    def _hint(self, finding: Finding) -> str:
        return diagnose_run(self._bench, self._note(finding))

    def _staged(self, lines: Sequence[Line]) -> Iterator[tuple[Setting, list[bytes]]]:
        """Two inputs that differ in `a0`, in each of some environments."""
        image = self._bench.load(program_of(lines, self._target.machine.isa), (SANDBOX,))
        inputs = [image.pack_input(Input({GP: Pointer(SANDBOX), _A0: n})) for n in (0, _SECRET)]
        for number, environment in enumerate(_ENVIRONMENTS):
            limit = cycle_limit(len(lines), environment)
            self.latest = Run(image, Setting(environment, inputs[: number % 2], limit), inputs[1])
            yield self.latest.setting, inputs

    def _seeing(self, lines: Sequence[Line]) -> set[Observer]:
        runs = [self._bench.run(*staged) for staged in self._staged(lines)]
        sides = (zip(Observer, a.digests, b.digests, strict=True) for a, b in runs)
        return {observer for side in sides for observer, a, b in side if a != b}

    def reset(self) -> Check:
        staged = self._staged([Instruction("addi", _A1, _A0, imm=1)])
        results = (self._bench.diagnose_result(setting, inputs[1]) for setting, inputs in staged)
        try:
            wrong = next(filter(None, results), None)
        except ToolError as error:
            return Check("reset", "failed", error.message, error.hint)
        if wrong and self.latest:
            hint = diagnose_addition(self._target, self.latest, _A0, _SECRET)
            return Check(
                "reset", "failed", f"it boots, but after one addition {wrong.detail}", hint
            )
        start = self._target.machine.reset_vector
        return Check("reset", "ok", f"it starts at {start:#010x} and runs the stubs")

    def determinism(self) -> Check:
        bench, lines = self._bench, _CONTROLS["a secret branch"]

        def repeats() -> bool:
            runs = ((*staged, bench.run(*staged)) for staged in self._staged(lines))
            return all(bench.runs_alike_from_reset(*run) for run in runs)

        if bench.simulator.snapshots and repeats():
            return Check("determinism", "ok", "runs repeat, from a snapshot and from reset")
        bench.drop_snapshots()
        return _judged(
            "determinism",
            "" if repeats() else "two runs of one input from reset differ",
            "Look for DPI code that keeps state, or reads a clock or a file.",
            "runs repeat from reset. Snapshots do not work on it, so campaigns are slower.",
        )

    def _run(self, features: Features, profile: Profile, count: int) -> _Sample:
        """With one input each, no program can show a leak."""
        runner = CaseRunner(Recipe(self._target, SEQUENTIAL, features, 1, 1, profile=profile))
        agreed, wrong = Tally(), list[Finding]()
        for result in map(runner, map(Task, range(count))):
            self._programs += 1
            if not result.findings:
                agreed.add(result.tally)
            for finding in result.findings[:1]:
                is_breach = finding.diagnosis.place.startswith("revizor_")
                (self._breaches if is_breach else wrong).append(finding)
            if len(wrong) == (_MOST_WRONG if count > _RARE else 1):
                break
        return _Sample(next(iter(wrong), None), agreed, agreed.programs >= _RARE * len(wrong))

    def agreement(self) -> Iterator[Check]:
        unsupported = self._target.design.unsupported
        features, wrong = Features.of(self._target.design), {}
        singles, agreeing = one_at_a_time(features), 0
        if not singles:
            yield Check("instructions", "failed", "isa.unsupported leaves none to run")
            return
        for mnemonic, (own, profile) in singles.items():
            finding, agreed, _ = self._run(own, profile, _PROGRAMS_OF_ONE)
            agreeing += bool(agreed.executions)
            if finding:
                wrong[mnemonic] = finding
        if wrong:
            first, names = next(iter(wrong)), list(by_class(wrong, unsupported))
            hint = f"If the core lacks them, say so: isa.unsupported = {names}".replace("'", '"')
            if all(mnemonic in GROUPS["load"] + GROUPS["store"] for mnemonic in wrong):
                hint = "Compare the bus log with the program, and check isa.misaligned."
            detail = wrong[first].diagnosis.detail.partition("; ")[0]
            problem = f"{', '.join(wrong)} went wrong. With {first}, {detail}"
            yield Check("instructions", "failed", problem, self._hint(wrong[first]) or hint)
            yield Check("programs", "skipped", "they need those instructions")
            return
        if agreeing < len(singles):
            yield Check("instructions", "skipped", f"{_BREACH} for {len(singles) - agreeing}")
        else:
            yield Check("instructions", "ok", f"{agreeing} agree with the model, one at a time")

        # Loads and stores test the manifest's PMP. A jump past it would be the core's own bug.
        faults = replace(Features.of(self._target.design, ["faults"]), denies_fetches=False)
        for name, own, flag in (("programs", features, ""), ("traps", faults, " --include faults")):
            finding, agreed, is_rare = self._run(own, GENERAL, _PROGRAMS)
            count = agreed.traps if name == "traps" else agreed.executions
            if finding:
                hint = self._hint(finding) or _TRAPS * (name == "traps")
                keep = f"`revizor fuzz{flag}` saves such a program, and minimises it."
                hint = f"{hint}\n{keep}".strip()
                yield Check(name, "failed", finding.diagnosis.detail, hint, is_rare)
            elif count:
                which = "that trap " * (name == "traps")
                yield Check(name, "ok", f"{count} random programs {which}agree with the model")
            else:
                yield Check(name, "skipped", "no program traps" if agreed.executions else _BREACH)

    def privileges(self) -> Iterator[Check]:
        """Each part of the privileged architecture that the manifest claims."""
        design = self._target.design
        for name in (name for name in OF_PRIVILEGE if name not in design.unsupported):
            features = Features.of(design, [name])
            profile = CLAIMS if PRIVILEGE in features.allowed else GENERAL
            finding, agreed, is_rare = self._run(features, profile, _PROGRAMS_OF_ACTORS)
            self._active.update(agreed.active)
            if finding:
                keep = f"`revizor fuzz --include {name}` saves such a program, and minimises it."
                hint = self._hint(finding) or f"Check {_CLAIMED_BY[name]}."
                yield Check(name, "failed", finding.diagnosis.detail, f"{hint}\n{keep}", is_rare)
            elif not agreed.executions:
                yield Check(name, "skipped", _BREACH)
            elif name == INTERRUPTS and not agreed.interrupts:
                yield Check(name, "failed", "the core took none", f"Check {_CLAIMED_BY[name]}.")
            else:
                yield Check(name, "ok", f"{agreed.executions} random programs agree with the model")

    def protocol(self) -> Check:
        buses = self._target.design.manifest.buses.present().values()
        checked = [
            bus.protocol for bus in buses if bus.checks and bus.protocol not in ("sram", "native")
        ]
        if not checked:
            return Check("bus protocol", "skipped", "these buses have no rules that are checked")
        hint = "Correct the bus's protocol or ports. If the core means it, set checks = false."
        kept = (
            f"{' and '.join(dict.fromkeys(checked))} kept in {self._programs} programs with stalls"
        )
        if not self._breaches:
            return Check("bus protocol", "ok", kept)
        self._note(first := self._breaches[0])
        return Check("bus protocol", "failed", first.diagnosis.detail.partition(": ")[2], hint)

    def cache(self) -> Check:
        """A cache that the data region bypasses would give a quiet pass."""
        (environment, _, limit), inputs = next(self._staged([_LOAD, FENCE] * 8))
        machine, image = self._target.machine, self._bench.image
        address = (
            image.symbols[SANDBOX] + _LOAD.imm - machine.data.address + machine.data.bus_address
        )
        events = self._bench.simulator.record(environment, [], inputs[0], limit).events
        reads = [e for e in events if e.observer is Observer.BUS and e.value == address]
        is_cached, problem = len(reads) < 8, ""
        hint = STALE if is_cached else "Move memory.data to where the core caches."
        if is_cached != machine.data_cache:
            problem = f"eight loads of one word made {len(reads)} requests, and memory.data_cache "
            problem += f"is {str(machine.data_cache).lower()}"
        return _judged("data cache", problem, hint, f"loads are {'not ' * (not is_cached)}cached")

    def claims(self) -> Check:
        name, found, self.latest = "manifest's claims", self._target.measured, None
        if found is None:
            return Check(name, "skipped", "the programs that measure the core do not run on it")
        if errors := list(refutations(self._target.design, found)):
            problem = "; ".join(error.message for error in errors)
            return Check(name, "failed", problem, "\n".join(error.hint for error in errors))
        seen = "no load was seen on a wrong path"
        if found.window:
            seen = ", ".join(cause for clause, cause in causes().items() if clause in found.clauses)
            seen = f"{seen} seen, to a window of {found.window} and a nesting of {found.nesting}"
            seen += ", and past a fence" * found.passes_fences
        return Check(
            name, "ok", seen + f"; lines of {found.line_bytes} bytes" * bool(found.line_bytes)
        )

    def controls(self) -> Iterator[Check]:
        seen = {name: self._seeing(lines) for name, lines in _CONTROLS.items()}
        noisy = self._seeing([Instruction("xori", _A1, _A0, imm=5), *[NOP] * 4])
        for observer in self._target.observers:
            sees = " and ".join(name for name in seen if observer in seen[name])
            problem, hint = "", ""
            if observer in noisy:
                problem = "it tells inputs apart that only pass through an `xori`"
                hint = "It watches a signal that carries data, so every campaign would find a leak."
            elif observer is Observer.TLB:  # the controls run without paging
                sees = "page walks"
                if observer not in self._active:
                    problem = "it saw nothing in the programs with paging"
                    hint = "Check isa.paging, and the signals of observe.tlb or the wrapper's port."
            elif not sees:
                problem = "it sees neither a secret branch nor a secret address"
                hint = f"Check the signals of observe.{observer}, or the wrapper's port."
            yield _judged(f"{observer} observer", problem, hint, f"it sees {sees}, and no data")
        if Observer.TIMING not in self._target.observers:
            detail = "there is none: give observe.timing, or the wrapper's retire_o"
            yield Check("timing observer", "skipped", detail)
