"""Judges a stored witness afresh."""

from dataclasses import dataclass

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.bench import MODEL_STEPS, Bench, Setting, cycle_limit
from revizor_rtl.fuzzer.execution import check_ended
from revizor_rtl.fuzzer.finding import Diagnosis, Verdict, Witness
from revizor_rtl.fuzzer.subject_runner import MAX_INSTRUCTIONS
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.linker import Executable, with_buffers
from revizor_rtl.models.isa.subject import BUFFER_PREFIX
from revizor_rtl.oracles.equivalence import Relation


@dataclass(frozen=True)
class Replay:
    verdict: Verdict
    reason: str
    diagnosis: Diagnosis | None = None


def replay(witness: Witness, target: Target, contract: Contract) -> Replay:
    """Runs RTL, so it belongs in a worker."""
    bench = Bench(target, contract, MAX_INSTRUCTIONS if witness.secrets else MODEL_STEPS)
    everything = witness.inputs + witness.training
    sizes = {name: len(content) for one in everything for name, content in one.memory.items()}
    program = witness.program
    if isinstance(program, Executable):  # its file does not have the policy's buffers
        buffers = {n: size for n, size in sizes.items() if n.startswith(BUFFER_PREFIX)}
        lacking = {name: size for name, size in buffers.items() if name not in program.symbols}
        program = with_buffers(program, target.machine, lacking)
    image = bench.load(program, tuple(sizes), bool(witness.secrets))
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
    allowed = Replay("none", f"{contract.name} tells the two inputs apart, so the design may too")
    if witness.secrets and results[0].released != results[1].released:
        return Replay("none", "the two inputs declassify different values")
    if not witness.secrets and not contract.needs_policy:
        relation = bench.relation(a, b)
        if relation is Relation.UNDECIDED:
            return Replay("inconclusive", "there are too many wrong paths for the model to trace")
        if relation is Relation.SEPARATED:
            return allowed
    if (diagnosis := bench.diagnose_pair(setting, a, b)) is None:
        return Replay("none", "no observer tells the two inputs apart")
    if diagnosis.blame == "software" and not witness.secrets:
        return allowed
    return Replay("violation", diagnosis.detail, diagnosis)
