"""Puts a witness on a bench, and varies what its two runs share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.execution import check_ended
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.models.isa.emulator.model import Model, ModelResult
from revizor_rtl.models.isa.program.domain import domain_of
from revizor_rtl.models.isa.program.inputs import Pointer
from revizor_rtl.models.isa.program.linker import Executable, with_buffers
from revizor_rtl.models.isa.program.stubs import WARM_LINES
from revizor_rtl.models.isa.program.subject import BUFFER_PREFIX
from revizor_rtl.models.rtl.sim.environment import Setting, cycle_limit
from revizor_rtl.oracles.hardware.equivalence import Relation


class Staged(NamedTuple):
    setting: Setting
    inputs: Sequence[bytes]
    expected: Sequence[ModelResult]  # for the inputs, and then for the training


def stage(bench: Bench, witness: Witness, brief: Model | None = None) -> Staged:
    """Raises `RevizorError` if a run does not end, on `brief` if that is given."""
    everything, program = witness.inputs + witness.training, witness.program
    sizes = {name: len(content) for one in everything for name, content in one.memory.items()}
    if isinstance(program, Executable):  # its file does not have the policy's buffers
        buffers = {n: size for n, size in sizes.items() if n.startswith(BUFFER_PREFIX)}
        lacking = {name: size for name, size in buffers.items() if name not in program.symbols}
        program = with_buffers(program, bench.target.machine, lacking)
    pointed_to = {
        v.symbol for one in everything for v in one.registers.values() if isinstance(v, Pointer)
    }
    domain = domain_of(everything, witness.domain)
    facts = bool(witness.secrets), pointed_to, domain, witness.generated
    image = bench.load(program, tuple(sizes), *facts)
    packed = [image.pack_input(one, witness.environment.warm) for one in everything]
    if brief:
        brief.load(image)
    results = (brief or bench.model).run(SEQUENTIAL, packed)
    for result in results:
        check_ended(result, image)

    count = len(witness.inputs)
    limit = cycle_limit(max(result.instructions for result in results), witness.environment)
    return Staged(Setting(witness.environment, packed[count:], limit), packed[:count], results)


def glance(bench: Bench, witness: Witness, staged: Staged, why: bool = False) -> Diagnosis | None:
    """What is wrong with a staged witness, from snapshots and without a second judge.

    Only with `why` are the experiments made that its signature needs.
    """
    setting, inputs, expected = staged
    results = bench.run(setting, inputs)
    for packed, model, rtl in zip(inputs, expected, results, strict=False):
        if bench.is_wrong(model, rtl):
            return bench.diagnose_result(setting, packed, quick=True, why=why)
    if results[0].digests[:] == results[-1].digests[:]:
        return None
    a, b = inputs
    if witness.secrets:
        alike = expected[0].released == expected[1].released
        return bench.diagnose_pair(setting, a, b, hasty=True, why=why) if alike else None
    if bench.relation(a, b, whole=True) is not Relation.EQUAL:
        return None
    return bench.diagnose_pair(setting, a, b, quick=True, why=why)


def differing_bytes(witness: Witness) -> list[Pointer]:
    a, b = witness.inputs[0].memory, witness.inputs[-1].memory
    return [
        Pointer(name, at)
        for name in a
        if a[name] != b.get(name, a[name])
        for at, (x, y) in enumerate(zip(a[name], b[name], strict=False))
        if x != y
    ]


def nearby(witness: Witness) -> Iterator[Witness]:
    """The witness, and then the same under other environments. A change to the RTL or to the
    program moves the timing that a leak needs, and one of these often brings it back.
    """
    yield witness
    own, secret = witness.environment, tuple(differing_bytes(witness)[:1])
    warms = dict.fromkeys([own.warm, secret, (*secret, *own.warm)[:WARM_LINES], ()])
    trainings = (witness.training, witness.training * 2, (), witness.inputs[:1])
    for latency, warm, (number, training) in product(
        (24, 8, 60, 3, 1), warms, enumerate(trainings)
    ):
        if number != 1 or witness.training:
            environment = own._replace(
                seed=number, min_latency=latency, max_latency=latency, stalls=0, warm=warm
            )
            yield replace(witness, environment=environment, training=training)
    for seed in range(1, 17):
        flushes = tuple(max(1, cycle + seed - 8) for cycle in own.flushes)
        varied = own._replace(
            seed=seed, max_latency=min(own.max_latency + seed, 255), flushes=flushes
        )
        yield replace(witness, environment=varied)
