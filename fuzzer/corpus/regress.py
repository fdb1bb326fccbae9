"""Replays one case on one design, in many environments: a leak must not pass because it moved."""

from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.corpus.store import Expected
from revizor_rtl.fuzzer.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.replay import bench_for, replay
from revizor_rtl.fuzzer.staging import glance, nearby, stage
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.rtl.interface import Observer
from revizor_rtl.oracles.equivalence import Relation
from revizor_rtl.support.errors import RevizorError


class Outcome(NamedTuple):
    environments: int = 0  # that were tried
    diagnosis: Diagnosis | None = None
    skipped: str = ""  # why the design cannot run it

    @property
    def seen(self) -> Expected:
        return self.diagnosis.kind if self.diagnosis else "clean"


def regress(
    witness: Witness, target: Target, contract: Contract, observers: tuple[Observer, ...] = ()
) -> Outcome:
    """Runs RTL, so it belongs in a worker."""
    if absent := [observer for observer in observers if observer not in target.observers]:
        return Outcome(skipped=f"the design has no {absent[0]} observer")
    target = replace(target, observers=observers or target.observers)
    code = witness.program.instructions() if isinstance(witness.program, Program) else ()
    if lacking := sorted(target.design.unsupported.intersection(i.op for i in code)):
        return Outcome(skipped=f"the design does not support {', '.join(lacking)}")
    bench = bench_for(witness, target, contract)
    try:
        inputs = stage(bench, witness).inputs
    except RevizorError as error:
        return Outcome(skipped=error.message)
    if len(set(inputs)) < len(inputs):
        return Outcome(skipped="its two inputs are the same")
    if len(inputs) == 2 and not witness.secrets and bench.relation(*inputs) is not Relation.EQUAL:
        return Outcome(skipped=f"on this design, {contract.name} does not call the inputs equal")

    tried = 0
    for tried, varied in enumerate(nearby(witness), 1):
        if glance(bench, varied, stage(bench, varied)):
            return Outcome(tried, replay(varied, target, contract).diagnosis)
    return Outcome(tried)
