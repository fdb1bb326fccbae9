"""What a worker does with one case: classes of inputs, on the model and then on the RTL."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract, Source
from revizor_rtl.fuzzer.generator.case import Case, ClassPlan, generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import GENERAL, Profile
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.accepted.guesses import KnownGuesses
from revizor_rtl.fuzzer.harness.accepted.operands import KnownOperands
from revizor_rtl.fuzzer.harness.accepted.unmasking import Failure, Tangled, unmask
from revizor_rtl.fuzzer.harness.bench import MODEL_STEPS, Bench, Unrepeatable
from revizor_rtl.fuzzer.harness.classes import Classes, Drawing
from revizor_rtl.fuzzer.harness.defence import defences
from revizor_rtl.fuzzer.harness.executed import Executed
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Finding, Witness
from revizor_rtl.fuzzer.harness.following import NetlistOracle
from revizor_rtl.fuzzer.harness.narrow import narrow
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.emulator.model import Model, ModelResult, Status
from revizor_rtl.models.isa.program.domain import Domain, domain_of
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.models.rtl.netlist.circuit import Circuit
from revizor_rtl.models.rtl.sim.environment import Setting, cycle_limit
from revizor_rtl.models.rtl.sim.simulator import Ending, RtlResult, Simulator
from revizor_rtl.oracles.hardware.equivalence import Relation, shallow
from revizor_rtl.support.errors import ToolError, UsageError

if TYPE_CHECKING:
    from revizor_rtl.oracles.hardware.synthesis.synthesis import Synthesis

DEFAULT_INPUTS = 32
_CLASSES_PER_TASK = 16
_FIRST_CHECKS, _CHECK_PERIOD = 4, 512  # a worker's classes that are run from reset too
_SHARING = 4  # classes in a row that start from one training, on a core with a large cache
_SKEWED_STEPS = 5000
_MOST_WITNESSES = 3
_MOST_EXCUSED = 8  # failures in a generated program, after which a new one is the better buy
_ORDERLY_ENDS = (NO_TRAP, *(OPERATIONS[name].detail for name in GROUPS["system"]))


@dataclass(frozen=True)
class Recipe:
    """Together with the task itself, all that its result depends on."""

    target: Target
    contract: Contract
    features: Features
    seed: int
    inputs: int = DEFAULT_INPUTS
    nonstop: bool = False
    subject: Subject | None = None  # a program to run in place of generated ones
    accepted: frozenset[str] = frozenset()  # patterns of the signatures that are only counted
    profile: Profile = GENERAL
    statements: int = 0  # in each program, or 0 for several sizes
    drawing: Drawing = field(default_factory=Drawing)
    circuit: Circuit | str | None = None  # if the engine wants it; or why there is none

    def case(self, index: int, data: bytes | None = None) -> Case:
        data = stream(self.seed, index, self.statements) if data is None else data
        return generate(data, self.features, self.profile)

    @property
    def tasks_per_case(self) -> int:
        """A case with many inputs is split, so that a campaign can stop inside it."""
        return -(-self.drawing.classes(self.inputs) // _CLASSES_PER_TASK)


class Task(NamedTuple):
    """A case, or part of one."""

    number: int
    data: bytes | None = None  # the case's, if it is not that of the seed's stream
    measures: bool = False  # its coverage is wanted
    solves: bool = False  # some of its inputs are synthesised
    questions: int = 0  # the most that Z3 gets for that
    follows: bool = False  # the netlist follows its first input
    samples: bool = True  # it has any other inputs than that, and the netlist's witnesses


@dataclass
class TaskResult:
    """A finding's `found_at` counts from the start of the task."""

    tally: Tally = field(default_factory=Tally)
    findings: list[Finding] = field(default_factory=list)
    features: int = 0  # a bit for each


class Class(NamedTuple):
    setting: Setting
    inputs: Sequence[bytes]
    expected: Sequence[ModelResult]


class Pair(NamedTuple):
    """Two inputs that look different on the RTL."""

    a: bytes
    b: bytes
    is_equal: bool = True  # under the contract


class CaseRunner:
    _classes: Classes

    def __init__(self, recipe: Recipe, max_steps: int = MODEL_STEPS) -> None:
        self._recipe = recipe
        self._bench = Bench(recipe.target, recipe.contract, max_steps)
        core = recipe.target.design.manifest.speculation
        self._drawn = shallow(recipe.contract, core)
        self._guesses = KnownGuesses(recipe.contract, core, recipe.accepted)
        self._secrets: tuple[str, ...] = ()
        self._domain: Domain = {}
        self._sizes = recipe.drawing.sizes(recipe.inputs)
        self._brief = Model(_SKEWED_STEPS)
        self._reported: dict[str, int] = {}  # the first task that had each signature
        self._trusted = 0  # classes
        self._training: Sequence[bytes] = ()  # of the task's last class
        self._excused = 0  # the task's accepted failures that took experiments
        self._notes = [
            one.coverage.note
            for one in defences()
            if one.coverage and one.coverage.applies(recipe.target.machine)
        ]
        self._task, self._executed = Task(0), Executed(self._bench, False)
        self._synthesis: Synthesis | None = None

    def __call__(self, task: Task) -> TaskResult:
        self._task, recipe, result = task, self._recipe, TaskResult()
        self._training, self._excused = (), 0
        index, part = divmod(task.number, recipe.tasks_per_case)
        case = self._case(index, part == 0, result.tally)
        self._executed = Executed(self._bench, case.profile.is_template)
        if task.measures:
            self._bench.simulator.take_coverage()  # the squashes of earlier tasks
        sizes, is_spent = self._sizes if task.samples else [1], False
        patience = min(_MOST_EXCUSED, len(self._sizes))
        for number in range(len(sizes))[part * _CLASSES_PER_TASK :][:_CLASSES_PER_TASK]:
            plan = self._plan(case, number)
            members = self._class(case, plan, sizes[number], result.tally)
            if members and task.follows and number == 0:
                members = self._followed(members, result)
            if members and task.measures and number == 0:
                self._bench.simulator.measure()
            if members and (failure := self._run_surely(case, members, result.tally)):
                witness, diagnosis = failure
                result.findings.append(Finding(witness, diagnosis, index, result.tally.executions))
                if not recipe.nonstop:
                    break
            if is_spent := self._excused >= patience and self._is_generated(case):
                break
        self._take_counters(result.tally)
        self._executed.add_to(result.tally)
        result.features |= self._bench.simulator.take_coverage() if task.measures else 0
        result.features *= not is_spent  # or the search would keep returning to its leaks
        return result

    def _is_generated(self, case: Case) -> bool:
        return not (self._recipe.subject or case.profile.is_template)

    def _plan(self, case: Case, number: int) -> ClassPlan:
        """The simulator keeps the state that the last training left."""
        plan = self._recipe.drawing.plan(case, number)
        if self._bench.briefest is Ending.WHOLE:
            return plan
        first = self._recipe.drawing.plan(case, number - number % _SHARING)
        return ClassPlan(plan.seed, first.training, plan.environment.trained_as(first.environment))

    def _followed(self, members: Class, result: TaskResult) -> Class:
        """With the netlist's witnesses first. One may be of a leak that is accepted."""
        setting = members.setting._replace(environment=members.setting.environment.zeroed())
        (base, *others), most = members.inputs, _MOST_WITNESSES if self._recipe.accepted else 1
        subject = setting, base, self._classes.varying
        found, result.features = self._netlist.witnesses(*subject, most, result.tally)
        if not found:
            return members._replace(setting=setting)
        inputs = [base, *found, *others[len(found) :]]
        return Class(setting, inputs, self._bench.model.run(SEQUENTIAL, inputs))

    @cached_property
    def _netlist(self) -> NetlistOracle:
        assert isinstance(self._recipe.circuit, Circuit)
        return NetlistOracle(self._bench, self._recipe.circuit, self._drawn)

    def _generate(self, index: int) -> Case:
        return self._recipe.case(index, self._task.data)

    def _case(self, index: int, first_part: bool, tally: Tally) -> Case:
        """Return the case, loaded on the bench."""
        recipe = self._recipe
        case = self._generate(index)
        wipes = recipe.contract.needs_policy  # as a stored finding is run
        domain = domain_of([case.template])
        image = self._bench.load(case.program, case.inputs, wipes, domain=domain, generated=True)
        entropy = recipe.drawing.entropy
        self._classes = Classes(self._bench.model, image, self._drawn, case, entropy)
        self._secrets = self._classes.secrets
        if case.profile.skew:
            self._brief.load(image)
        self._synthesis = None
        if self._task.solves:
            from revizor_rtl.oracles.hardware.synthesis.synthesis import (
                Synthesis,
            )  # a short run needs none

            means = recipe.target.build.constants, self._task.questions
            self._synthesis = Synthesis(self._bench.model, image, self._drawn, *means)
        if first_part:
            tally.programs = 1
        return case

    def _class(self, case: Case, plan: ClassPlan, size: int, tally: Tally) -> Class | None:
        bench, classes = self._bench, self._classes
        base, training = classes.draw(plan)
        if case.profile.is_template:  # any other generated program ends
            _check_ends(bench.model.run(SEQUENTIAL, [base, *training]))
        if (synthesis := self._synthesis) and plan.seed >> 1 & 3 == 3:  # one class in four
            base, drawn = synthesis.reach(base, classes.free, plan.seed), base
            tally.solved += base != drawn
        held = 0 if case.profile.is_template else self._guesses.held(bench.model, base, plan.seed)
        inputs, expected = classes.members(base, size, plan.seed, held)
        if synthesis and expected[0].status == Status.ENDED:
            solved = self._equal(
                base, synthesis.siblings(base, classes.varying, size - 1, plan.seed)
            )
            inputs = [*inputs[: size - len(solved)], *solved]
            expected = bench.model.run(SEQUENTIAL, inputs)
            tally.solved += len(solved)
        if expected[0].status != Status.ENDED:
            tally.undecided += 1
            return None

        if case.callees and training and plan.seed & 1:
            training[-1] = self._skewed(case, plan, training[-1])
        rehearsed = bench.model.run(SEQUENTIAL, training)
        length = max(result.instructions for result in (*expected, *rehearsed))
        setting = Setting(plan.environment, training, cycle_limit(length, plan.environment))
        return Class(setting, inputs, expected)

    def _equal(self, base: bytes, others: Sequence[bytes]) -> list[bytes]:
        """Those that belong in the class of `base`."""
        contract = SEQUENTIAL if self._secrets else self._drawn
        first, *results = self._bench.model.run(contract, [base, *others])
        return [
            packed
            for packed, result in zip(others, results, strict=True)
            if result.status == Status.ENDED and result.trace == first.trace
        ]

    def _skewed(self, case: Case, plan: ClassPlan, packed: bytes) -> bytes:
        """A training run whose indirect calls go where an attacker likes, if it still ends."""
        image = self._bench.image
        values = image.unpack_input(packed, case.template)
        assert case.profile.skews
        memory = {
            **values.memory,
            case.profile.skew: case.profile.skews(image, case.callees, plan.seed),
        }
        skewed = image.pack_input(Input(values.registers, memory), plan.environment.warm)
        return skewed if self._brief.run(SEQUENTIAL, [skewed])[0].status == Status.ENDED else packed

    def _witness(
        self, case: Case, setting: Setting, inputs: Sequence[bytes], is_equal: bool
    ) -> Witness:
        """A generated pair that the contract calls equal needs no policy, and may then shrink."""

        def unpack(packed: Sequence[bytes]) -> tuple[Input, ...]:
            return tuple(self._bench.image.unpack_input(one, case.template) for one in packed)

        secrets = () if is_equal and not self._recipe.subject else self._secrets
        shared = setting.environment, unpack(setting.training), secrets, self._domain
        return Witness(case.program, unpack(inputs), *shared, not self._recipe.subject)

    def _run_surely(self, case: Case, members: Class, tally: Tally) -> Failure | None:
        """Snapshots miss what a design keeps outside its RTL. Then it does without them."""
        try:
            return self._run_class(case, members, tally)
        except Unrepeatable:
            if not self._bench.simulator.snapshots:
                raise ToolError(
                    "two runs of one input from reset disagree",
                    "The design is not deterministic: look for DPI code that keeps state.",
                ) from None
            self._bench.drop_snapshots()
            vars(self).pop("_spare", None)
            self._trusted = 0
            return self._run_surely(case, members, tally)

    def _run_class(self, case: Case, members: Class, tally: Tally) -> Failure | None:
        bench, (setting, inputs, expected) = self._bench, members
        results = bench.run(setting, inputs, ending := bench.briefest)
        if ending is not Ending.WHOLE and not self._passes(expected, results):
            results = bench.run(setting, inputs, ending := Ending.WHOLE)
        is_due = self._trusted < _FIRST_CHECKS or not self._trusted % _CHECK_PERIOD
        if is_due and not bench.runs_alike_from_reset(setting, inputs, results, ending):
            raise Unrepeatable
        self._trusted += 1
        tally.from_reset += not bench.simulator.snapshots
        tally.classes += 1
        tally.executions += len(inputs)
        tally.training_runs += len(setting.training) * (setting.training != self._training)
        self._training = setting.training
        self._executed.note(inputs, not self._secrets and bench.contract.exposes(Source.PC))

        for packed, model, rtl in zip(inputs, expected, results, strict=True):
            tally.traps += model.handled + (model.outcome.trap != NO_TRAP)
            tally.faults += model.outcome.trap not in _ORDERLY_ENDS
            if bench.is_wrong(model, rtl):
                if self._recipe.accepted:
                    return self._look_past(case, setting, inputs, True, tally)
                diagnosis = _confirmed(bench.diagnose_result(setting, packed))
                return self._witness(case, setting, [packed], True), diagnosis

        for note in self._notes:
            note(expected, tally, partial(self._take_counters, tally))
        return self._compare(case, members, results, tally)

    def _compare(
        self, case: Case, members: Class, results: Sequence[RtlResult], tally: Tally
    ) -> Failure | None:
        bench, (setting, inputs, _) = self._bench, members
        if (pair := self._find_pair(inputs, results, tally)) is None:
            return None
        self._take_counters(tally)
        if self._recipe.accepted:
            others = [other for other in inputs if other != pair.a]
            return self._look_past(case, setting, [pair.a, *others], pair.is_equal, tally)

        a, b, is_equal = pair.a, narrow(bench, setting, *pair), pair.is_equal
        if is_equal and bench.relation(a, b, whole=True) is not Relation.EQUAL:
            is_equal = False
            if not self._secrets:
                tally.discarded += 1
                return None
        diagnosis = _confirmed(bench.diagnose_pair(setting, a, b, quick=is_equal))
        if is_equal and self._is_first(diagnosis):
            diagnosis = _confirmed(bench.diagnose_pair(setting, a, b))
        bench.simulator.take_counters()  # examining a finding is no part of the campaign
        return self._witness(case, setting, [a, b], is_equal), diagnosis

    def _is_first(self, diagnosis: Diagnosis) -> bool:
        """A repeat is only counted. Whatever is saved has been replayed from reset."""
        first = self._reported.get(diagnosis.signature, self._task.number + 1)
        self._reported[diagnosis.signature] = min(first, self._task.number)
        return first > self._task.number

    def _look_past(
        self, case: Case, setting: Setting, inputs: Sequence[bytes], is_equal: bool, tally: Tally
    ) -> Failure | None:
        """A failure among these inputs that is not accepted. Each accepted one is counted once."""
        bench, accepted = self._bench, self._recipe.accepted
        levelled, excused = set[str](), list[str]()
        self._take_counters(tally)
        try:
            # Another generated program will show what leaks from the very same bytes.
            if self._is_generated(case) and self._known:
                inputs, levelled = self._known.levelled(inputs)
                if levelled and self._are_alike(setting, inputs):
                    return None
            witness = self._witness(case, setting, inputs, is_equal)
            if (found := unmask(self._spare, witness, accepted, excused)) is None:
                return None
            if not self._is_first(found[1]):
                return found
            setting, (first, *second), _ = stage(self._spare, found[0])
            diagnosis = _confirmed(
                self._spare.diagnose_pair(setting, first, second[0])
                if second
                else self._spare.diagnose_result(setting, first)
            )
            return None if is_among(diagnosis.signature, accepted) else (found[0], diagnosis)
        except Tangled:
            tally.tangled += 1
            return None
        finally:
            tally.accepted.update({*levelled, *excused})
            self._excused += len(excused)
            bench.simulator.take_counters()

    def _are_alike(self, setting: Setting, inputs: Sequence[bytes]) -> bool:
        bench = self._bench
        expected = bench.model.run(SEQUENTIAL, inputs)
        if any(result.status != Status.ENDED for result in expected):
            return False
        return self._passes(expected, bench.run(setting, inputs))

    def _passes(self, expected: Sequence[ModelResult], results: Sequence[RtlResult]) -> bool:
        """Whether the design computes the right result for each, and tells none of them apart."""
        is_right = not any(map(self._bench.is_wrong, expected, results))
        return is_right and all(one.digests[:] == results[0].digests[:] for one in results)

    @cached_property
    def _known(self) -> KnownOperands:
        return KnownOperands(self._bench, self._recipe.accepted)

    @cached_property
    def _spare(self) -> Bench:
        """For other programs, while the case stays loaded."""
        spare = Bench(self._recipe.target, self._recipe.contract, self._bench.model.max_steps)
        spare.simulator = Simulator(
            spare.target.build, spare.target.observers, self._bench.simulator.snapshots
        )
        spare.laboratory = self._bench.laboratory
        return spare

    def _find_pair(
        self, inputs: Sequence[bytes], results: Sequence[RtlResult], tally: Tally
    ) -> Pair | None:
        """Return two inputs that look different and that the contract calls equal on the core."""
        digests = [result.digests[:] for result in results]
        if digests.count(digests[0]) == len(digests):
            tally.compared += len(inputs) if len(inputs) > 1 else 0
            return None

        if self._secrets:
            tally.compared += len(inputs)
            other = next(x for x, seen in zip(inputs, digests, strict=True) if seen != digests[0])
            is_traceable = not self._recipe.contract.needs_policy
            is_equal = is_traceable and self._bench.relation(inputs[0], other) is Relation.EQUAL
            return Pair(inputs[0], other, is_equal)

        # Some pairs may be equal only within the bounds that they were drawn with: split the class.
        groups: list[list[int]] = []
        pair = None
        for member, packed in enumerate(inputs):
            for group in sorted(groups, key=lambda group: digests[group[0]] == digests[member]):
                differs = digests[group[0]] != digests[member]
                relation = (
                    self._bench.relation(inputs[group[0]], packed) if differs else Relation.EQUAL
                )
                if relation is Relation.EQUAL:
                    pair = pair or (Pair(inputs[group[0]], packed) if differs else None)
                    group.append(member)
                    break
                tally.discarded += relation is Relation.SEPARATED
                tally.undecided += relation is Relation.UNDECIDED
            else:
                groups.append([member])
        tally.compared += sum(len(group) for group in groups if len(group) > 1)
        return pair

    def _take_counters(self, tally: Tally) -> None:
        cycles, idle, interrupts, active, squashes, events = self._bench.simulator.take_counters()
        tally.active.update(active)
        tally.cycles += cycles
        tally.interrupts += interrupts
        tally.idle_cycles += idle
        tally.squashes.update(squashes)
        tally.events.update(dict(zip(self._bench.manifest.events, events, strict=False)))


def _confirmed(diagnosis: Diagnosis | None) -> Diagnosis:
    if diagnosis is None:
        raise Unrepeatable
    return diagnosis


def _check_ends(results: Sequence[ModelResult]) -> None:
    if any(result.status == Status.OUT_OF_STEPS for result in results):
        raise UsageError(
            f"the template did not end within {MODEL_STEPS:,} instructions",
            "Its registers are random, and it must end whatever they hold: bound its loops.",
        )
