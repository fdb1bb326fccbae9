"""The order of the minimiser's passes."""

import time
from dataclasses import replace

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.bench import Bench
from revizor_rtl.fuzzer.finding import Finding
from revizor_rtl.fuzzer.minimiser import code, data, rewrite, slices
from revizor_rtl.fuzzer.minimiser.search import Search
from revizor_rtl.fuzzer.replay import bench_for, replay
from revizor_rtl.fuzzer.staging import stage
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.isa.program import Program

_MODEL_STEPS = 30_000  # finding the cause of a trial that fails otherwise can take millions
_MAX_CONFIRMATIONS = 50


def minimise(finding: Finding, target: Target, contract: Contract) -> Finding:
    """Return a smaller finding, confirmed from reset, or else this one. It belongs in a worker.

    A program with a policy stays as it is if it is the user's own, or if any cut unbalances it.
    """
    started, witness = time.monotonic(), finding.witness
    if finding.diagnosis.place == "stuck":  # each trial would take seconds
        return finding
    bench = bench_for(witness, target, contract)
    if not witness.secrets and not contract.execution:
        length = max(result.instructions for result in stage(bench, witness).expected)
        bench = Bench(target, contract, _MODEL_STEPS + 4 * length)
    search = Search(bench, witness, finding.diagnosis)
    data.calm_environment(search, latencies=False)
    data.narrow_difference(search)
    may_cut = not witness.secrets or (witness.generated and contract.needs_policy)
    if isinstance(witness.program, Program) and may_cut:
        _shorten(search)
        data.narrow_difference(search)
        code.simplify_operands(search)
        _shorten(search)
    search.renew()
    data.calm_environment(search, latencies=True)
    data.clear_inputs(search)
    data.narrow_difference(search)

    # The search judges with a shorter model, so its last few results may not stand.
    for smaller in [search.best, *search.history[::-1]][:_MAX_CONFIRMATIONS]:
        diagnosis = replay(smaller, target, contract).diagnosis
        if diagnosis and search.is_alike(diagnosis):
            finding = replace(finding, witness=smaller, diagnosis=diagnosis)
            break
    return replace(finding, minimised_in=time.monotonic() - started)


def _shorten(search: Search) -> None:
    """After any success the cheap passes go again, before the next dearer one."""
    while not search.is_spent and (
        code.delete_runs(search)
        or slices.delete_slices(search)
        or code.start_later(search)
        or code.bypass(search)
        or rewrite.straighten(search)
        or code.end_sooner(search)
        or code.delete_runs(search, adapt=True)
        or code.delete_pairs(search)
        or rewrite.shorten_delays(search)
        or code.delete_spacing(search)
    ):
        pass
