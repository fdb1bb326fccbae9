"""Tries to make a leak that `check` has found show on a design.

The two inputs stay as they are. What is searched is the attacker's part: how to train the
predictors, which lines to warm, and how slow memory is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.harness.bench import POLICY_STEPS, Bench
from revizor_rtl.fuzzer.harness.execution import check_ended
from revizor_rtl.fuzzer.harness.finding import Finding, Witness
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.domain import domain_of
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.stubs import WARM_LINES
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.rtl.sim.environment import Environment, Setting, cycle_limit
from revizor_rtl.oracles.software.leaks import Leak
from revizor_rtl.support.errors import RevizorError

_ENVIRONMENTS = 500
_MAX_CYCLES = 10_000_000  # for one pair of inputs
_SLACK_INSTRUCTIONS = 10_000


class Demonstration(NamedTuple):
    executions: int
    finding: Finding | None
    reason: str = ""  # why there is none


def demonstrate(
    subject: Subject, target: Target, contract: Contract, examples: Sequence[Input], leak: Leak
) -> Demonstration:
    """`examples` take different paths through the program. Runs RTL, so it belongs in a worker."""
    bench = Bench(target, contract, POLICY_STEPS)
    filled, leak, examples = _filling_alike(subject, target, leak, examples)
    candidates = (*examples, *_variants(subject, leak))
    domain = domain_of((*leak.inputs, *candidates), subject.domain)
    image = bench.load(subject.program, filled, secrets=True, domain=domain)
    expected = bench.model.run(SEQUENTIAL, [image.pack_input(one) for one in leak.inputs])
    try:
        for result in expected:
            check_ended(result, image)
    except RevizorError as error:
        return Demonstration(0, None, error.message)
    if expected[0].released != expected[1].released:
        return Demonstration(0, None, "the inputs go on to declassify different values")

    longest = 2 * max(result.instructions for result in expected) + _SLACK_INSTRUCTIONS
    model = Model(longest)
    model.load(image)
    trainers = [
        one
        for one in candidates
        if model.run(SEQUENTIAL, [image.pack_input(one)])[0].status == Status.ENDED
    ]

    random, executions, cycles = Random(0), 0, 0
    while executions < 2 * _ENVIRONMENTS and cycles < _MAX_CYCLES:
        environment = _environment(random, image, leak)
        training = [random.choice(trainers)] * random.choice((0, 1, 2, 4)) if trainers else []
        a, b, *rehearsals = (
            image.pack_input(x, environment.warm) for x in (*leak.inputs, *training)
        )
        setting = Setting(environment, rehearsals, cycle_limit(longest, environment))
        results = bench.run(setting, [a, b])
        executions, cycles = executions + 2, cycles + bench.simulator.take_counters().cycles

        inputs: tuple[Input, ...] = leak.inputs
        diagnosis = None
        for values, packed, wanted, rtl in zip(leak.inputs, (a, b), expected, results, strict=True):
            if diagnosis is None and bench.is_wrong(wanted, rtl):
                inputs, diagnosis = (values,), bench.diagnose_result(setting, packed)
        if diagnosis is None and results[0].digests[:] != results[1].digests[:]:
            diagnosis = bench.diagnose_pair(setting, a, b)
        if diagnosis:
            shared = environment, tuple(training), subject.policy.secrets, domain
            witness = Witness(subject.program, inputs, *shared)
            return Demonstration(executions, Finding(witness, diagnosis, 0, executions))
    return Demonstration(
        executions, None, f"no observer saw a difference in {executions // 2} environments"
    )


def _filling_alike(
    subject: Subject, target: Target, leak: Leak, examples: Sequence[Input]
) -> tuple[tuple[str, ...], Leak, list[Input]]:
    """The memory that the leak's inputs or an example's symbols fill, and each with all of it."""
    named = (name for one in examples for name in one.memory if not name.startswith("."))
    names = tuple(dict.fromkeys([*leak.inputs[0].memory, *named]))
    image = target.link(subject.program, names)
    linked = {name: image.read(image.symbols[name], image.sizes[name]) for name in names}
    a, b, *others = (
        Input(one.registers, {name: one.memory.get(name, linked[name]) for name in names})
        for one in (*leak.inputs, *examples)
    )
    return names, replace(leak, inputs=(a, b)), others


def _variants(subject: Subject, leak: Leak) -> Iterator[Input]:
    """The first input with one register changed, which may make a wrong path the right one."""
    first, policy = leak.inputs[0], subject.policy
    yield first
    lengths = {buffer.length for buffer in policy.buffers}
    for number, value in first.registers.items():
        if isinstance(value, int) and number not in policy.fixed and (value or 10 <= number < 14):
            targets = [] if number in lengths else [d.target for d in leak.directives]
            for other in {0, 1, *targets} - {value}:
                yield replace(first, registers={**first.registers, number: other})


def _environment(random: Random, image: Image, leak: Leak) -> Environment:
    """A window is long enough when the secret is cached and what the guess waits for is not."""
    a, b = (one.memory for one in leak.inputs)
    secrets = [Pointer(n, at) for n in a for at, byte in enumerate(a[n]) if byte != b[n][at]]
    secrets = [pointer for pointer in secrets if image.is_data(image.resolve(pointer))]
    named = [n for n in image.sizes if image.sizes[n] and image.is_data(image.symbols[n])]
    others = [Pointer(name) for name in random.sample(named, min(len(named), random.randrange(3)))]
    latency = random.choice((1, 4, 12, 24, 48))
    return Environment(
        seed=random.getrandbits(16),
        min_latency=latency,
        max_latency=latency + random.choice((0, 3)),
        warm=(*secrets[: random.choice((0, 1, 1, 2))], *others)[:WARM_LINES],
    )
