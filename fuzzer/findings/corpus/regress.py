"""Replays one case on one design, in many environments: a leak must not pass because it moved."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl import results
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.findings.corpus.store import Expected
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.replay import bench_for, replay
from revizor_rtl.fuzzer.harness.staging import glance, nearby, stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.oracles.hardware.equivalence import Relation
from revizor_rtl.results import Verdict
from revizor_rtl.support.errors import RevizorError


class Outcome(NamedTuple):
    environments: int = 0  # that were tried
    diagnosis: Diagnosis | None = None
    skipped: str = ""  # why the design cannot run it
    is_faulty: bool = False  # it was skipped for no lack of the design's

    @property
    def seen(self) -> Expected:
        return self.diagnosis.kind if self.diagnosis else "clean"


def verdict_of(case: results.ReplayedCase) -> Verdict:
    """Of a case in a report. One that failed and shows nothing could not be replayed."""
    if not case["failed"]:
        return "none"
    return "violation" if case["signature"] else "inconclusive"


def worst(verdicts: Collection[Verdict]) -> Verdict:
    if "violation" in verdicts:
        return "violation"
    return "inconclusive" if "inconclusive" in verdicts else "none"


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
        return Outcome(skipped="its two inputs are the same", is_faulty=True)
    if (
        len(inputs) == 2
        and not witness.secrets
        and bench.relation(*inputs, whole=True) is not Relation.EQUAL
    ):
        return Outcome(skipped=f"on this design, {contract.name} does not call the inputs equal")

    tried = 0
    for tried, varied in enumerate(nearby(witness), 1):
        is_suspect = glance(bench, varied, stage(bench, varied))
        if is_suspect and (diagnosis := replay(varied, target, contract).diagnosis):
            return Outcome(tried, diagnosis)
    return Outcome(tried)
