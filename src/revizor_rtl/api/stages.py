"""`generate` and `analyse`: a campaign's first and last stages, on their own."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.campaign.plan import Settings, config_of
from revizor_rtl.fuzzer.campaign.starting import checked_plan, seed_of
from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.samples import sample
from revizor_rtl.models.rtl.manifest.design import Parameters
from revizor_rtl.oracles.hardware import recorded
from revizor_rtl.support.arguments import picked
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.folders import check_writable, write_folder


def generate(
    contract: str | Path | None = None,
    design: str | Path | None = None,
    *,
    parameters: Parameters | None = None,
    programs: int = 5,
    inputs: int = 100,
    seed: int | None = None,
    working_dir: str | Path = "revizor-cases",
    permit_overwrite: bool = False,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    profile: str | None = None,
    program_size: int | None = None,
    template: str | Path | None = None,
    config: str | Path | None = None,
    include_dir: str | Path | None = None,
    progress: Progress = quiet,
) -> results.Samples:
    """Write the test cases that `fuzz --engine random` would run, and build no RTL."""
    settings = picked(Settings, locals())
    plan, folder = checked_plan(settings, progress), Path(working_dir).absolute()
    check_writable(folder)
    for old in folder.glob("tc*"):
        if old.name[2:].isdecimal() and int(old.name[2:]) < programs:
            _check_replaceable(old, permit_overwrite)

    seed, cases = seed_of(settings, plan), list[results.Sample]()
    draw = partial(
        sample,
        contract=plan.contract,
        design=plan.design,
        machine=plan.design.machine(),
        inputs=inputs,
    )
    for index in range(programs):
        witness = draw(plan.case(stream(seed, index, plan.statements)), drawing=plan.drawing)
        files = storage.sample_files(witness, plan.design, plan.contract)
        path = write_folder(folder / f"tc{index}", files, replace=True)
        size, count = witness.instructions, len(witness.inputs)
        cases.append({"path": str(path), "instructions": size, "inputs": count})
    return {
        "design": plan.design.name,
        "contract": plan.contract.name,
        "seed": seed,
        "cases": cases,
    }


def _check_replaceable(folder: Path, is_permitted: bool) -> None:
    if not os.path.isfile(folder / storage.ENVIRONMENT):
        raise UsageError(
            f"{folder}: it exists, and is no test case", "Name another folder with -w."
        )
    if not is_permitted:
        raise UsageError(f"{folder}: it exists", "Give --permit-overwrite, or another -w.")


def analyse(
    ctraces: str | Path,
    htraces: str | Path,
    *,
    config: str | Path | None = None,
    include_dir: str | Path | None = None,
    progress: Progress = quiet,
) -> results.Analysis:
    """Compare recorded contract and hardware traces. Line n of each file is of input n."""
    config_of(config, include_dir, progress)
    contract, hardware = (recorded.read_traces(Path(file)) for file in (ctraces, htraces))
    if len(contract) != len(hardware):
        problem = f"{ctraces} has {len(contract):,} traces, and {htraces} has {len(hardware):,}"
        raise UsageError(problem, "Each needs one line for each input.")
    classes = recorded.compared(contract, hardware)
    violations: list[results.SplitClass] = [
        {"ctrace": trace, "groups": [{"htrace": h, "inputs": x} for h, x in groups.items()]}
        for trace, groups in classes.items()
        if len(groups) > 1
    ]
    return {
        "verdict": "violation" if violations else "none" if classes else "inconclusive",
        "reason": "" if classes else "no two inputs have the same contract trace",
        "inputs": len(contract),
        "ignored": hardware.count(recorded.IGNORED),
        "compared": sum(len(x) for groups in classes.values() for x in groups.values()),
        "classes": len(classes),
        "violations": violations,
    }
