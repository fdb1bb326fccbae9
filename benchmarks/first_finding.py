"""Executions until a design's first finding, and its first of each cause, over many seeds.

These are counts, so they are the same on every machine. Exits with 1 if the median to the first
finding is over 2,000, or if some seed never shows a cause.
"""

import argparse
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.design import load_design

MAX_EXECUTIONS = 100_000
FOUR = ("any", "pht", "btb", "rsb", "stl")
SUBJECTS = (
    ("baseline", {}, [], FOUR),
    ("baseline", {"Psf": 1}, [], ("psf",)),
    ("baseline", {}, ["faults"], ("exception",)),
    ("baseline-buses", {}, [], FOUR),
    ("picorv32", {}, [], ("sequential",)),
)


def first_findings(target, include, causes, seed):
    recipe = Recipe(target, load_contract("ct-seq"), Features.select(include), seed, nonstop=True)
    runner, first, executions, case = CaseRunner(recipe), {}, 0, 0
    while executions < MAX_EXECUTIONS and not first.keys() >= set(causes):
        result = runner(Task(case))
        for finding in result.findings:
            for cause in ("any", finding.diagnosis.cause):
                first.setdefault(cause, executions + finding.found_at)
        executions += result.tally.executions
        case += 1
    return first


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(1, parser.parse_args().seeds + 1)

    missed = False
    print(f"{'design':34}{'cause':12}{'median':>8}{'worst':>8}")
    with ProcessPoolExecutor() as pool:
        for design, parameters, include, causes in SUBJECTS:
            target = Target.of(load_design(design, parameters))
            runs = list(pool.map(partial(first_findings, target, include, causes), seeds))
            flags = [f"-G {k}={v}" for k, v in parameters.items()]
            label = " ".join([design, *flags, *(f"--include {name}" for name in include)])
            for cause in causes:
                counts = [run.get(cause, float("inf")) for run in runs]
                median = statistics.median(counts)
                print(f"{label:34}{cause:12}{median:8,.0f}{max(counts):8,.0f}", flush=True)
                missed |= max(counts) > MAX_EXECUTIONS or (cause == "any" and median > 2000)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
