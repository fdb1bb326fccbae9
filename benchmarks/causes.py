"""Whether a cause depends on the core's own report of its squashes.

Each finding on `baseline-buses` is replayed on `baseline`, which is the same core with squash
ports. Both are watched on the bus alone, and neither is flushed. Fails unless nine in ten get the
same cause, and the rest `unknown` on the buses.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.replay import bench_for
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.design import load_design

LEAST_SHARE = 0.9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()

    contract = load_contract("ct-seq")
    buses, full = (Target.of(load_design(x), ["bus"]) for x in ("baseline-buses", "baseline"))
    runner = CaseRunner(Recipe(buses, contract, Features.select(), options.seed, nonstop=True))
    named, squashed, bench = {}, Counter(), None
    for finding in (x for case in range(options.programs) for x in runner(Task(case)).findings):
        unflushed = finding.witness.environment._replace(flushes=())
        witness = replace(finding.witness, environment=unflushed)
        bench = bench or bench_for(witness, full, contract)
        setting, pair, _ = stage(bench, witness)
        if (seen := bench.examine(setting, *pair, quick=True)) is None:  # it counts against
            named.setdefault("no leak", Counter())["unknown"] += 1
            continue
        named.setdefault(seen.why.cause, Counter())[finding.diagnosis.cause] += 1
        squashes = (squash for run in seen.recordings for squash in run.squashes)
        later = {squash.cause for squash in squashes if squash.cycle >= seen.divergence.cycle - 32}
        squashed[seen.why.cause] += seen.why.cause in later

    print("| With ports | Findings | With such a squash | The same | `unknown` | Another |")
    total = same = other = 0
    for cause, counts in sorted(named.items()):
        size, unknown, alike = counts.total(), counts.pop("unknown", 0), counts.pop(cause, 0)
        print(f"| `{cause}` | {size} | {squashed[cause]} | {alike} | {unknown} | {dict(counts)} |")
        total, same, other = total + size, same + alike, other + counts.total()
    print(f"\n{same / total:.1%} of {total} get the same cause, and {other} another")
    return int(same < LEAST_SHARE * total or other > 0)


if __name__ == "__main__":
    sys.exit(main())
