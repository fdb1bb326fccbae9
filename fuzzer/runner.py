"""What a worker does with one case: classes of inputs, on the model and then on the RTL."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.accepted import unmask
from revizor_rtl.fuzzer.bench import MODEL_STEPS, Bench, Setting, cycle_limit
from revizor_rtl.fuzzer.classes import Classes, Drawing
from revizor_rtl.fuzzer.finding import Diagnosis, Finding, Witness
from revizor_rtl.fuzzer.generator.case import Case, ClassPlan, generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.procedures import skews
from revizor_rtl.fuzzer.generator.profiles import GENERAL, Profile
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.minimiser.narrow import narrow
from revizor_rtl.fuzzer.tally import Tally
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.domain import Domain, domain_of
from revizor_rtl.models.isa.inputs import Input
from revizor_rtl.models.isa.instructions import GROUPS, OPERATIONS
from revizor_rtl.models.isa.model import OFFSET_KINDS, Model, ModelResult, Status
from revizor_rtl.models.isa.native import NO_TRAP
from revizor_rtl.models.isa.subject import Subject
from revizor_rtl.models.rtl.simulator import RtlResult
from revizor_rtl.oracles.equivalence import Relation
from revizor_rtl.support.errors import ToolError, UsageError

if TYPE_CHECKING:
    from revizor_rtl.oracles.synthesis.synthesis import Synthesis

DEFAULT_INPUTS = 32
_CLASSES_PER_TASK = 16
_FLUSHES = "flushes_in_regions"
_FIRST_CHECKS, _CHECK_PERIOD = 4, 512  # a worker's classes that are run from reset too
_SKEWED_STEPS = 5000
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
    accepted: frozenset[str] = frozenset()  # signatures that are only counted
    profile: Profile = GENERAL
    statements: int = 0  # in each program, or 0 for several sizes
    drawing: Drawing = field(default_factory=Drawing)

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


class _Unrepeatable(Exception):
    """A run from reset does not bear out an earlier one."""


class CaseRunner:
    _classes: Classes

    def __init__(self, recipe: Recipe, max_steps: int = MODEL_STEPS) -> None:
        self._recipe = recipe
        self._bench = Bench(recipe.target, recipe.contract, max_steps)
        self._secrets: tuple[str, ...] = ()
        self._domain: Domain = {}
        self._sizes = recipe.drawing.sizes(recipe.inputs)
        self._brief = Model(_SKEWED_STEPS)
        self._reported: dict[str, int] = {}  # the first task that had each signature
        self._trusted = 0  # classes
        self._task = Task(0)
        self._synthesis: Synthesis | None = None

    def __call__(self, task: Task) -> TaskResult:
        self._task, recipe, result = task, self._recipe, TaskResult()
        index, part = divmod(task.number, recipe.tasks_per_case)
        case = self._case(index, part == 0, result.tally)
        if task.measures:
            self._bench.simulator.take_coverage()  # the squashes of earlier tasks
        for number in range(len(self._sizes))[part * _CLASSES_PER_TASK :][:_CLASSES_PER_TASK]:
            plan = recipe.drawing.plan(case, number)
            members = self._class(case, plan, self._sizes[number], result.tally)
            if members and task.measures and number == 0:
                self._bench.simulator.measure()
            if members and (failure := self._run_surely(case, members, result.tally)):
                witness, diagnosis = failure
                result.findings.append(Finding(witness, diagnosis, index, result.tally.executions))
                if not recipe.nonstop:
                    break
        self._take_counters(result.tally)
        result.features = self._bench.simulator.take_coverage() if task.measures else 0
        return result

    def _generate(self, index: int) -> Case:
        return self._recipe.case(index, self._task.data)

    def _case(self, index: int, first_part: bool, tally: Tally) -> Case:
        """Return the case, loaded on the bench."""
        recipe = self._recipe
        case = self._generate(index)
        wipes = recipe.contract.needs_policy  # as a stored finding is run
        image = self._bench.load(
            case.program, case.inputs, wipes, domain=domain_of([case.template])
        )
        entropy = recipe.drawing.entropy
        self._classes = Classes(self._bench.model, image, recipe.contract, case, entropy)
        self._secrets = self._classes.secrets
        if case.profile.skew:
            self._brief.load(image)
        self._synthesis = None
        if self._task.solves:
            from revizor_rtl.oracles.synthesis.synthesis import Synthesis  # a short run needs none

            means = recipe.target.build.constants, self._task.questions
            self._synthesis = Synthesis(self._bench.model, image, recipe.contract, *means)
        if first_part:
            tally.programs = 1
            tally.instructions.update([instruction.op for instruction in image.listing[1]])
        return case

    def _class(self, case: Case, plan: ClassPlan, size: int, tally: Tally) -> Class | None:
        bench, classes = self._bench, self._classes
        base, training = classes.draw(plan)
        if case.profile.is_template:  # any other generated program ends
            _check_ends(bench.model.run(SEQUENTIAL, [base, *training]))
        if (synthesis := self._synthesis) and plan.seed >> 1 & 3 == 3:  # one class in four
            base, drawn = synthesis.reach(base, classes.free, plan.seed), base
            tally.solved += base != drawn
        inputs, expected = classes.members(base, size, plan.seed)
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
        contract = SEQUENTIAL if self._secrets else self._bench.contract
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
        memory = {**values.memory, case.profile.skew: skews(image, case.callees, plan.seed)}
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

    def _run_surely(
        self, case: Case, members: Class, tally: Tally
    ) -> tuple[Witness, Diagnosis] | None:
        """Snapshots miss what a design keeps outside its RTL. Then it does without them."""
        try:
            return self._run_class(case, members, tally)
        except _Unrepeatable:
            if not self._bench.simulator.snapshots:
                raise ToolError(
                    "two runs of one input from reset disagree",
                    "The design is not deterministic: look for DPI code that keeps state.",
                ) from None
            self._bench.drop_snapshots()
            self._trusted = 0
            return self._run_surely(case, members, tally)

    def _run_class(
        self, case: Case, members: Class, tally: Tally
    ) -> tuple[Witness, Diagnosis] | None:
        bench, (setting, inputs, expected) = self._bench, members
        accepted = self._recipe.accepted
        results = bench.run(setting, inputs)
        is_due = self._trusted < _FIRST_CHECKS or not self._trusted % _CHECK_PERIOD
        if is_due and not bench.runs_alike_from_reset(setting, inputs, results):
            raise _Unrepeatable
        self._trusted += 1
        tally.from_reset += not bench.simulator.snapshots
        tally.classes += 1
        tally.executions += len(inputs)
        tally.training_runs += len(setting.training)

        for packed, model, rtl in zip(inputs, expected, results, strict=True):
            tally.traps += model.outcome.trap != NO_TRAP
            tally.faults += model.outcome.trap not in _ORDERLY_ENDS
            if bench.is_wrong(model, rtl):
                diagnosis = _confirmed(bench.diagnose_result(setting, packed))
                if diagnosis.signature not in accepted:
                    return self._witness(case, setting, [packed], True), diagnosis
                tally.accepted[diagnosis.signature] += 1
                return None

        if bench.image.machine.libra:
            self._note_offsets(expected, tally)
        if bench.image.machine.sempe:
            columns = enumerate(zip(*(result.outcomes[:] for result in expected), strict=True), 1)
            tally.depths.update(depth for depth, seen in columns if len(set(seen) - {0}) > 1)
        return self._compare(case, members, results, tally)

    def _compare(
        self, case: Case, members: Class, results: Sequence[RtlResult], tally: Tally
    ) -> tuple[Witness, Diagnosis] | None:
        bench, (setting, inputs, _), accepted = self._bench, members, self._recipe.accepted
        pair = self._find_pair(inputs, results, tally)
        if pair is None:
            return None
        self._take_counters(tally)
        a, b = pair.a, narrow(bench, setting, *pair)
        diagnosis = _confirmed(bench.diagnose_pair(setting, a, b, quick=pair.is_equal))
        number = self._task.number
        if pair.is_equal and self._reported.get(diagnosis.signature, number + 1) > number:
            # A repeat is only counted. Whatever is saved has been replayed from reset.
            diagnosis = _confirmed(bench.diagnose_pair(setting, a, b))
            self._reported[diagnosis.signature] = number
        bench.simulator.take_counters()  # examining a finding is no part of the campaign
        if diagnosis.signature not in accepted:
            return self._witness(case, setting, [a, b], pair.is_equal), diagnosis

        tally.accepted[diagnosis.signature] += 1
        others = (
            self._witness(case, setting, [a, other], pair.is_equal)
            for other in inputs
            if other != a
        )
        return next(filter(None, (unmask(self._spare, one, accepted) for one in others)), None)

    @cached_property
    def _spare(self) -> Bench:
        """For other programs, while the case stays loaded."""
        return Bench(self._recipe.target, self._recipe.contract, self._bench.model.max_steps)

    def _find_pair(
        self, inputs: Sequence[bytes], results: Sequence[RtlResult], tally: Tally
    ) -> Pair | None:
        """Return two inputs that look different and that the contract calls equal, however deep."""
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

        # Some pairs may be equal only within the contract's own bounds: split the class.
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

    def _note_offsets(self, expected: Sequence[ModelResult], tally: Tally) -> None:
        """Count the class under each kind of slice in which its members took different offsets."""
        columns = zip(OFFSET_KINDS, *(result.offsets[:] for result in expected), strict=True)
        kinds = [kind for kind, *digests in columns if len(set(digests)) > 1]
        flushes = tally.events[_FLUSHES]
        self._take_counters(tally)
        if kinds:
            tally.offsets.update(
                ["any", *kinds, *["with_flushes"] * (tally.events[_FLUSHES] > flushes)]
            )

    def _take_counters(self, tally: Tally) -> None:
        cycles, idle, active, squashes, events = self._bench.simulator.take_counters()
        tally.active.update(active)
        tally.cycles += cycles
        tally.idle_cycles += idle
        tally.squashes.update(squashes)
        tally.events.update(dict(zip(self._bench.manifest.events, events, strict=False)))


def _confirmed(diagnosis: Diagnosis | None) -> Diagnosis:
    if diagnosis is None:
        raise _Unrepeatable
    return diagnosis


def _check_ends(results: Sequence[ModelResult]) -> None:
    if any(result.status == Status.OUT_OF_STEPS for result in results):
        raise UsageError(
            f"the template did not end within {MODEL_STEPS:,} instructions",
            "Its registers are random, and it must end whatever they hold: bound its loops.",
        )
