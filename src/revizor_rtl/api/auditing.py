"""`audit`: what one design leaks, under one contract after another."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.api.designs import designs_test
from revizor_rtl.fuzzer.audit import record, summary
from revizor_rtl.fuzzer.audit.climbing import Climb, Step
from revizor_rtl.fuzzer.audit.ladder import Rung, ladder, own_rungs
from revizor_rtl.fuzzer.audit.report import of_audit
from revizor_rtl.fuzzer.campaign import starting
from revizor_rtl.fuzzer.campaign.identity import identity
from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.findings.corpus.store import label
from revizor_rtl.fuzzer.harness.runner import DEFAULT_INPUTS
from revizor_rtl.fuzzer.harness.signatures import read_accepted
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.rtl.build.library import build, building_with
from revizor_rtl.models.rtl.manifest.design import OF_PRIVILEGE, Parameters, load_design
from revizor_rtl.models.rtl.manifest.promises import kept_contract
from revizor_rtl.support.arguments import check_range, check_seconds, names, picked
from revizor_rtl.support.cache import Progress, content_key, quiet
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.folders import check_writable, free_name, locked
from revizor_rtl.support.programs import usable_cores

_BUDGET = 600.0


def audit(
    design: str | Path,
    *,
    parameters: Parameters | None = None,
    budget: float | None = None,
    programs: int | None = None,
    contracts: Iterable[str | Path] = (),
    observers: Iterable[str] = (),
    accept: str | Path | None = None,
    working_dir: str | Path = "revizor-audit",
    resume: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> results.Audit:
    """Test a design, fuzz it under each contract in turn, and write a page of the root causes.

    Ctrl-C ends it cleanly, with a page of what has been found.
    """
    check_seconds("--budget", budget)
    check_range("-n", programs, 1, 1 << 40)
    check_range("--seed", seed, 0, (1 << 64) - 1)
    check_range("--jobs", jobs, 1, 1024)
    starting.check_scheduler(scheduler)
    shared = replace(picked(Settings, locals()), nonstop=True, seed=0)
    chosen, top = load_design(design, parameters), Path(working_dir).absolute()
    own = own_rungs([*names(contracts), *filter(None, [kept_contract(chosen)])])
    for rung in own:  # before any build
        checked_contract(rung.contract)
    if accept is not None:
        read_accepted(Path(accept))
    check_writable(top)

    earlier = record.latest(top, chosen.name, label(chosen), seed) if resume else None
    if resume and not earlier:
        progress(f"There is no audit of {label(chosen)} to resume in {top}, so this is a new one")
    seed = secrets.randbits(32) if seed is None else seed
    folder = earlier or free_name(top / f"{chosen.name}-seed{seed}")

    with building_with(jobs):
        target = Target.unchecked(chosen, shared.observers, progress)
        with locked(folder, "audit"):
            new = record.Record(design=label(chosen), seed=seed, budget=_BUDGET)
            done = record.load(folder) if earlier else new
            if not done.rounds:
                progress(f"Testing {label(chosen)}'s manifest")
                tested = designs_test(design, parameters=parameters, working_dir=folder, jobs=jobs)
                done = done.model_copy(update={"checks": tested["checks"]})
            failed = {
                str(x["name"]) for x in done.checks if x["status"] == "failed" and not x.get("rare")
            }
            rungs, is_sound = [*ladder(target, own, failed)], failed <= {*OF_PRIVILEGE}
            steps = [_step(x, shared, progress) for x in rungs if is_sound and not x.skipped]
            parts = _identity(steps)
            if done.rounds and (changed := [x for x in parts if parts[x] != done.identity.get(x)]):
                raise UsageError(
                    f"{folder}: cannot resume it with another {' and another '.join(changed)}",
                    "Go back to what it had, or drop --resume to start a new audit beside it.",
                )
            done = done.model_copy(update={"budget": budget or done.budget, "identity": parts})
            done.save(folder)
            if steps:
                build(target.design, progress, traced=True)

            climb = Climb(folder, done, steps, jobs or usable_cores(), scheduler, progress)
            try:
                climb.run()
            except KeyboardInterrupt:
                climb.interrupted = True
            report = of_audit(climb, target, rungs)
            summary.write_reports(report, folder)
    return report


def _step(rung: Rung, shared: Settings, progress: Progress) -> Step:
    settings = replace(shared, contract=rung.contract, include=rung.include, exclude=rung.exclude)
    settings = replace(settings, observers=rung.observers or shared.observers, inputs=rung.inputs)
    if shared.programs and rung.inputs:  # as many executions as the other rungs have
        settings = replace(settings, programs=shared.programs * DEFAULT_INPUTS // rung.inputs)
    plan = starting.checked_plan(settings, progress)
    return Step(rung, settings, plan, starting.recipe_of(settings, plan, progress))


def _identity(steps: list[Step]) -> dict[str, str]:
    each = [identity(one.settings, one.plan, one.recipe, "") for one in steps]
    parts = ("RTL", "manifest", "contract", "set of observers", "--accept list")
    return {part: content_key(sorted({one[part] for one in each})) for part in parts}
