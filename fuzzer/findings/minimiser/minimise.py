"""The order of the minimiser's passes."""

import time
from dataclasses import replace

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.findings.minimiser import cast, code, data, rewrite, slices
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Finding, Witness
from revizor_rtl.fuzzer.harness.replay import bench_for, replay
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.actors import has_actors
from revizor_rtl.models.isa.program.ir import NOP, Program

MOST_SECONDS = 240


def minimise(
    finding: Finding,
    target: Target,
    contract: Contract,
    seconds: float = MOST_SECONDS,
    may_name: bool = False,
) -> Finding:
    """Return a smaller finding, confirmed from reset, or else this one. It belongs in a worker.

    After `seconds` it makes no more trials, and confirms its best so far.
    A program with a policy stays as it is if it is the user's own, or if any cut unbalances it.
    `may_name` lets a leak of unknown cause gain one. It could be another leak's, so keep both.
    """
    started, witness = time.monotonic(), finding.witness
    if finding.diagnosis.place == "stuck":  # each trial would take seconds
        return finding
    bench = bench_for(witness, target, contract)
    if (diagnosis := replay(witness, target, contract).diagnosis) is None:
        return finding

    # Experiments cost many runs, so the first search makes none. If it ends at another failure,
    # the second makes them for every step, from the last witness that was still right.
    for hasty in (True, False):
        search = Search(bench, witness, diagnosis, hasty, started + seconds, may_name)
        _shrink(
            search, may_cut=not witness.secrets or (witness.generated and contract.needs_policy)
        )
        witness, diagnosis = _last_alike(search, (witness, diagnosis))
        if witness is search.best:
            break
    taken = time.monotonic() - started
    return replace(finding, witness=witness, diagnosis=diagnosis, minimised_in=taken)


def _last_alike(search: Search, first: tuple[Witness, Diagnosis]) -> tuple[Witness, Diagnosis]:
    """The search's result if it is confirmed from reset, and otherwise one before it that is."""
    steps, found = [*search.history[1:], search.best], first
    low, high, at = 0, len(steps), len(steps) - 1
    while low < high:
        diagnosis = replay(steps[at], search.bench.target, search.bench.contract).diagnosis
        if diagnosis and search.is_alike(diagnosis):
            found, low = (steps[at], diagnosis), at + 1
        else:
            high = at
        at = (low + high) // 2
    return found


def _shrink(search: Search, may_cut: bool) -> None:
    data.calm_environment(search, latencies=False)
    data.narrow_difference(search)
    if isinstance(search.best.program, Program) and may_cut:
        _shorten(search)
        cast.shrink_pages(search)
        data.narrow_difference(search)
        code.simplify_operands(search)
        _shorten(search)
    search.renew()
    data.calm_environment(search, latencies=True)
    data.clear_inputs(search)
    data.narrow_difference(search)


def _shorten(search: Search) -> None:
    """After any success the cheap passes go again, before the next dearer one."""
    while not search.is_spent and (
        cast.simplify(search)
        or code.delete_runs(search)
        or cast.delete_in_step(search)
        or slices.delete_slices(search)
        or code.start_later(search)
        or code.bypass(search)
        or rewrite.straighten(search)
        or code.end_sooner(search)
        or code.delete_runs(search, adapt=True)
        or code.delete_pairs(search)
        or rewrite.shorten_delays(search)
        or code.delete_spacing(search)
        or (has_actors(search.best.program) and code.bypass(search, [NOP]))
    ):
        pass
