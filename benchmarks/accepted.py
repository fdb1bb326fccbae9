"""What it costs a campaign to look past accepted leaks, against the same core without them.

The two campaigns of a row take turns, with one worker. The measure is compared executions for
each second of processor time. Fails if a row has less than half the speed.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import revizor_rtl

LEAST_RATIO = 0.5
BRANCHES_ONLY = {"design": "baseline", "contract": "ct-cond", "exclude": ["indirect", "returns"]}
ROWS = [  # what is accepted, the campaign that has it, and the change that takes the leak away
    ("sequential:shift", {"design": "picorv32"}, {"parameters": {"BARREL_SHIFTER": 1}}),
    ("sequential:multiply", {"design": "ibex", "parameters": {"RV32M": 1}}, {"parameters": {}}),
    ("stl:*", BRANCHES_ONLY, {"parameters": {"Stl": 0}}),
    ("*:*", {"design": "baseline"}, {"design": "no-spec"}),
]


def run(settings, accepted, programs, seed):
    with tempfile.TemporaryDirectory() as folder:
        (known := Path(folder, "known.txt")).write_text(accepted)
        before = sum(os.times()[:4])
        options = {"programs": programs, "seed": seed, "jobs": 1, "working_dir": folder}
        report = revizor_rtl.fuzz(**settings, **options, accept=known, nonstop=True, minimize=False)
        return report["compared"], sum(os.times()[:4]) - before, sum(report["accepted"].values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=2)
    options, ratios = parser.parse_args(), []
    print("| Design | Accepted | Classes with such a leak | Executions/s | Without | Ratio |")
    for accepted, leaky, change in ROWS:
        sides = (leaky, accepted), (leaky | change, "")
        for side in sides:  # to build it
            run(*side, 1, 1)
        rounds = [[run(*x, options.programs, n + 1) for x in sides] for n in range(options.rounds)]
        (own, seconds, met), (other, theirs, _) = (map(sum, zip(*x)) for x in zip(*rounds))  # noqa: B905
        ratios.append(own / seconds / (other / theirs))
        speeds = f"{own / seconds:,.0f} | {other / theirs:,.0f} | {ratios[-1]:.2f}"
        print(
            f"| `{leaky['design']}` | `{accepted}` | {4 * met / own:.0%} | {speeds} |", flush=True
        )
    return int(min(ratios) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
