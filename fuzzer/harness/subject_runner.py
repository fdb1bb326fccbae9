"""What a worker does with a user's program: one case is a batch of its inputs."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.generator.case import Case, ClassPlan
from revizor_rtl.fuzzer.generator.records import HEADER_AT, stream
from revizor_rtl.fuzzer.harness.bench import POLICY_STEPS
from revizor_rtl.fuzzer.harness.execution import check_ended
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Class, Recipe
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.isa.emulator.model import Model, ModelResult, Status, randomise
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.program.subject import BUFFER_PREFIX, MARGIN, Subject, buffer_symbol
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.rtl.sim.environment import Setting, cycle_limit
from revizor_rtl.support.errors import UsageError

_USUAL_INSTRUCTIONS = 100_000  # a random input that takes longer is drawn again, smaller
_REDRAW_INSTRUCTIONS = 2_000_000  # spent on secrets that declassify the same values


class SubjectRunner(CaseRunner):
    """With secrets, a class is inputs that differ only in them, whatever their traces."""

    def __init__(self, recipe: Recipe, subject: Subject) -> None:
        super().__init__(recipe, POLICY_STEPS)
        self._subject, self._policy = subject, subject.policy
        if subject.policy.ranges.keys() & subject.policy.secret_registers:
            raise UsageError(
                "--secret: only `check` takes a range for a secret", "Leave the range out."
            )
        self._secrets, self._domain = subject.policy.secrets, subject.domain
        self._image = image = self._bench.load(
            subject.program, subject.inputs, bool(self._secrets), domain=subject.whole_domain
        )
        self._template = subject.template(image)

        (plain,) = self._bench.model.run(SEQUENTIAL, [image.pack_input(self._template)])
        length = plain.instructions if plain.status == Status.ENDED else 0
        self._drawing = Model(max(_USUAL_INSTRUCTIONS, 4 * length))
        self._drawing.load(image)
        names = [name for name in image.sizes if not name.startswith(".")]
        self._distances = [  # the indices at which an array reaches an input
            image.symbols[to] - image.symbols[name] for to in subject.inputs for name in names[:64]
        ]

    def _case(self, index: int, first_part: bool, tally: Tally) -> Case:
        if index == 0 and first_part:
            tally.programs = 1
        records = stream(self._recipe.seed, index)[:HEADER_AT]
        return Case(self._subject.program, self._template, self._subject.inputs, records)

    def _class(self, case: Case, plan: ClassPlan, size: int, tally: Tally) -> Class | None:
        random, image, bench = Random(plan.seed), self._image, self._bench
        data = [name for name in case.inputs if image.is_data(image.symbols[name])]
        names = [random.choice(data) for _ in plan.environment.warm if data]
        warm = tuple(Pointer(name, random.randrange(image.sizes[name])) for name in names)
        environment = plan.environment._replace(warm=warm)

        values, base, result = self._draw(random, warm)
        inputs = [base]
        if not self._secrets or (random.random() < 0.5 and not bench.contract.needs_policy):
            # Inputs that the contract calls equal, so that the program's leaks hide no others.
            mask = self._mask(values, secret=bool(self._secrets))
            inputs = bench.model.siblings(self._drawn, base, mask, size, plan.seed)[0]
        inputs, expected = self._releasing_alike(inputs, result)
        if self._secrets and len(inputs) < size:
            more = self._other_secrets(random, values, base, result, size - len(inputs))
            inputs, expected = inputs + more[0], expected + more[1]

        rehearsals = [self._draw(random, warm) for _ in range(2 * len(plan.training))]
        length = max(r.instructions for r in (*expected, *(result for _, _, result in rehearsals)))
        training = [packed for _, packed, _ in rehearsals]
        setting = Setting(environment, training, cycle_limit(length, environment))
        return Class(setting, inputs, expected)

    def _draw(self, random: Random, warm: Sequence[Pointer]) -> tuple[Input, bytes, ModelResult]:
        """An input on which the program ends, and if possible one on which it does not trap."""
        image, policy = self._image, self._policy
        for wild in (True, True, False, None):
            registers = dict(self._template.registers)
            for number in image.registers if wild is not None else ():
                if registers.get(number) == 0 and number not in policy.fixed:
                    registers[number] = self._number(random) if wild else random.randrange(16)
            for length in (b.length for b in policy.buffers if b.length is not None):
                registers[length] = random.randint(0, self._subject.max_length) * (wild is not None)
            for number, stated in policy.ranges.items():
                registers[number] = stated.start + random.randrange(stated.stop - stated.start)
            values = replace(self._template, registers=registers)
            packed = image.pack_input(values, warm)
            if wild is not None:
                mask = self._mask(values, secret=None)
                packed = randomise(packed, mask, random.getrandbits(64), self._image.isa.xlen)
            model = self._bench.model if wild is None else self._drawing
            (result,) = model.run(SEQUENTIAL, [packed])
            if result.status == Status.ENDED and result.outcome.trap == NO_TRAP:
                break
        check_ended(result, image)
        return values, packed, result

    def _number(self, random: Random) -> int:
        isa = self._image.isa
        distance = random.choice(self._distances or [0]) + random.randrange(4)
        choices = random.randrange(4), random.randrange(16), random.getrandbits(10), distance
        return random.choice((*choices, random.getrandbits(isa.xlen))) & isa.mask

    def _mask(self, values: Input, secret: bool | None) -> bytes:
        """The secrets; or all that may vary; or with None, the secrets and the input's memory."""
        policy, image = self._policy, self._image
        varying = {*policy.secret_registers}
        if secret is False:
            varying |= {n for n, value in self._template.registers.items() if value == 0}
            varying -= {*policy.fixed, *(b.length for b in policy.buffers if b.length is not None)}
        varying -= policy.ranges.keys()  # random bits would leave a range
        memory = {name: bytes(image.sizes[name]) for name in image.inputs}
        for name, is_secret in policy.symbols.items():
            if is_secret or not secret:
                memory[name] = b"\xff" * image.sizes[name]
        for buffer in (b for b in policy.buffers if b.secret or not secret):
            length = buffer.size if buffer.length is None else values.registers[buffer.length]
            name, inside = buffer_symbol(buffer), b"\xff" * image.resolve(length)
            memory[name] = (bytes(MARGIN) + inside).ljust(image.sizes[name], b"\0")
        for subject, parts in policy.public_parts.items() if secret else ():
            is_symbol = isinstance(subject, str)
            name = str(subject) if is_symbol else BUFFER_PREFIX + REGISTERS[int(subject)]
            places = range(start := 0 if is_symbol else -MARGIN, start + len(memory[name]))
            own = zip(places, memory[name], strict=True)
            memory[name] = bytes(0 if any(at in x for x in parts) else bits for at, bits in own)
        return image.pack_mask(varying, memory)

    def _other_secrets(
        self, random: Random, values: Input, base: bytes, result: ModelResult, count: int
    ) -> tuple[list[bytes], list[ModelResult]]:
        mask, found = self._mask(values, secret=True), dict[bytes, ModelResult]()
        for _ in range(1 + min(_REDRAW_INSTRUCTIONS // (count * result.instructions + 1), 512)):
            drawn = [
                randomise(base, mask, random.getrandbits(64), self._image.isa.xlen)
                for _ in range(count)
            ]
            found.update(zip(*self._releasing_alike(drawn, result), strict=True))
            found.pop(base, None)
            if len(found) >= count:
                break
        else:  # keep the secrets that what is declassified depends on
            drawn = self._bench.model.siblings(SEQUENTIAL, base, mask, count + 1, count)[0][1:]
            found.update(zip(*self._releasing_alike(drawn, result), strict=True))
        return [*found][:count], [*found.values()][:count]

    def _releasing_alike(
        self, inputs: Sequence[bytes], base: ModelResult
    ) -> tuple[list[bytes], list[ModelResult]]:
        model = self._drawing if base.instructions < _USUAL_INSTRUCTIONS else self._bench.model
        kept = [
            (packed, result)
            for packed, result in zip(inputs, model.run(SEQUENTIAL, inputs), strict=True)
            if result.status == Status.ENDED and result.released == base.released
        ]
        return [packed for packed, _ in kept], [result for _, result in kept]


def runner_for(recipe: Recipe) -> CaseRunner:
    return SubjectRunner(recipe, recipe.subject) if recipe.subject else CaseRunner(recipe)
