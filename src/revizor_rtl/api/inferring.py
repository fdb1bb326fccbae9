"""`infer`: the most precise contract that the evidence supports."""

import secrets
from collections.abc import Iterable
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.generator.actors import plain_profile
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.target import STRONG, Target
from revizor_rtl.fuzzer.infer.running import infer_contract
from revizor_rtl.models.rtl.build.library import building_with
from revizor_rtl.models.rtl.manifest.design import Parameters, load_design
from revizor_rtl.oracles.inference.evidence import FINEST
from revizor_rtl.support.arguments import check_range, check_seconds
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.folders import check_output, check_writable
from revizor_rtl.support.programs import usable_cores

_EXECUTIONS, _SECONDS = 100_000, 1800.0


def infer(
    design: str | Path,
    *,
    output: str | Path,
    parameters: Parameters | None = None,
    observers: Iterable[str] = (STRONG,),
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    executions: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    working_dir: str | Path = "revizor-findings",
    progress: Progress = quiet,
) -> results.Inference:
    """Write the contract to `output`, even if it has not survived: its description then says so."""
    check_range("--executions", executions, 1, 1 << 48)
    check_range("--seed", seed, 0, (1 << 64) - 1)
    check_range("--jobs", jobs, 1, 1024)
    check_seconds("--timeout", timeout)
    path, folder = check_output(Path(output), (".yaml", ".yml")), Path(working_dir)
    check_writable(folder)
    chosen = load_design(design, parameters)
    features = Features.of(chosen, include, exclude)
    with building_with(jobs):
        target = Target.of(chosen, observers, progress)
    seed = secrets.randbits(32) if seed is None else seed
    profile = plain_profile(features)
    recipe = Recipe(target, FINEST, features, seed, profile=profile)
    limits = executions or _EXECUTIONS, timeout or _SECONDS, jobs or usable_cores()
    return infer_contract(recipe, *limits, path, folder, progress)
