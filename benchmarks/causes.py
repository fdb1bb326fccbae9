"""How often the model alone names the cause that the core's own squashes point to.

Each of `baseline`'s findings is replayed on the same core attached by its buses alone.
"""

import argparse
from collections import Counter

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.replay import replay
from revizor_rtl.fuzzer.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.target import Target
from revizor_rtl.models.rtl.design import load_design


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    programs = parser.parse_args().programs

    contract = load_contract("ct-seq")
    full, buses = (Target.of(load_design(name)) for name in ("baseline", "baseline-buses"))
    runner = CaseRunner(Recipe(full, contract, Features.select(), seed=1, nonstop=True))
    named = {}
    for case in range(programs):
        for finding in runner(Task(case)).findings:
            blind = replay(finding.witness, buses, contract).diagnosis
            named.setdefault(finding.diagnosis.cause, Counter())[blind and blind.cause] += 1

    print(f"{'with squashes':14}{'findings':>9}{'on the buses':>13}{'same cause':>11}  others")
    for cause, counts in sorted(named.items()):
        unseen, same = counts.pop(None, 0), counts.pop(cause, 0)
        seen = same + counts.total()
        print(f"{cause:14}{seen + unseen:9}{seen:13}{same:11}  {dict(counts.most_common())}")


if __name__ == "__main__":
    main()
