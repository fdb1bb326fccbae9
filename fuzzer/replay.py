"""Judges a stored witness afresh."""

from dataclasses import dataclass

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.bench import Bench, Setting, cycle_limit
from revizor_rtl.fuzzer.execution import check_ended
from revizor_rtl.fuzzer.finding import Diagnosis, Verdict, Witness
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.oracles.equivalence import Relation


@dataclass(frozen=True)
class Replay:
    verdict: Verdict
    reason: str
    diagnosis: Diagnosis | None = None


def replay(witness: Witness, target: Target, contract: Contract) -> Replay:
    """Runs RTL, so it belongs in a worker."""
    bench = Bench(target, contract)
    everything = witness.inputs + witness.training
    image = bench.load(
        witness.program, tuple({name: 0 for one in everything for name in one.memory})
    )
    packed = [image.pack_input(one, witness.environment.warm) for one in everything]
    results = bench.model.run(SEQUENTIAL, packed)
    for result in results:
        check_ended(result, image)

    inputs, training = packed[: len(witness.inputs)], packed[len(witness.inputs) :]
    limit = cycle_limit(max(result.instructions for result in results), witness.environment)
    setting = Setting(witness.environment, training, limit)
    for one in inputs:
        if diagnosis := bench.diagnose_result(setting, one):
            return Replay("violation", diagnosis.detail, diagnosis)
    if len(inputs) == 1:
        return Replay("none", "the design's result is the model's")

    a, b = inputs
    relation = bench.relation(a, b)
    if relation is Relation.UNDECIDED:
        return Replay("inconclusive", "there are too many wrong paths for the model to trace")
    if relation is Relation.SEPARATED:
        return Replay("none", f"{contract.name} tells the two inputs apart, so the design may too")
    if diagnosis := bench.diagnose_pair(setting, a, b):
        return Replay("violation", diagnosis.detail, diagnosis)
    return Replay("none", "no observer tells the two inputs apart")
