"""Judges a stored witness afresh."""

from dataclasses import dataclass, replace

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.harness.bench import MODEL_STEPS, POLICY_STEPS, Bench
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.oracles.hardware.equivalence import Relation, shallow
from revizor_rtl.oracles.hardware.recorded import classes_of
from revizor_rtl.results import Verdict


@dataclass(frozen=True)
class Replay:
    verdict: Verdict
    reason: str
    diagnosis: Diagnosis | None = None


def bench_for(witness: Witness, target: Target, contract: Contract) -> Bench:
    return Bench(target, contract, POLICY_STEPS if witness.secrets else MODEL_STEPS)


def replay(witness: Witness, target: Target, contract: Contract) -> Replay:
    """Runs RTL, so it belongs in a worker."""
    bench = bench_for(witness, target, contract)
    setting, inputs, results = stage(bench, witness)
    for one in inputs:
        if diagnosis := bench.diagnose_result(setting, one):
            return Replay("violation", diagnosis.detail, diagnosis)
    if len(inputs) == 1:
        return Replay("none", "the design's result is the model's")

    a, b = inputs
    allowed = Replay("none", f"{contract.name} tells the two inputs apart, so the design may too")
    if witness.secrets and results[0].released != results[1].released:
        return Replay("none", "the two inputs declassify different values")
    if not witness.secrets and not contract.needs_policy:
        relation = bench.relation(a, b, whole=True)
        if relation is Relation.UNDECIDED:
            return Replay("inconclusive", "there are too many wrong paths for the model to trace")
        if relation is Relation.SEPARATED:
            return allowed
    if (diagnosis := bench.diagnose_pair(setting, a, b)) is None:
        return Replay("none", "no observer tells the two inputs apart")
    if diagnosis.blame == "software" and not witness.secrets:
        return allowed
    return Replay("violation", diagnosis.detail, diagnosis)


def most_telling(witness: Witness, target: Target, contract: Contract) -> Witness:
    """Of many inputs, a pair or one that the design fails, or else a pair that it could have."""
    bench = bench_for(witness, target, contract)
    traced = shallow(contract, bench.manifest.speculation)
    if contract.needs_policy:
        traced = Contract(contract.name, contract.observation)
    traces = [result.trace for result in bench.model.run(traced, stage(bench, witness).inputs)]
    classes = [[witness.inputs[at] for at in members] for members in classes_of(traces).values()]
    choices: list[tuple[Input, ...]] = [(x[0], other) for x in classes for other in x[1:]]
    choices = (choices or [witness.inputs[:2]]) + [(x[0],) for x in classes if not x[1:]]
    witnesses = [replace(witness, inputs=inputs) for inputs in choices]
    return next((x for x in witnesses if replay(x, target, contract).diagnosis), witnesses[0])
