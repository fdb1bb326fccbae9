"""Executions until an unguided campaign catches each planted bug. Fails if one survives."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

import revizor_rtl
from revizor_rtl.models.rtl.mutants import builtin_mutants


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="mutants or designs; all by default")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--programs", type=int, default=100_000)
    options = parser.parse_args()

    survivors = 0
    print("| Mutant | Slip | Found as | Median | Worst |\n| --- | --- | --- | ---: | ---: |")
    for mutant in builtin_mutants().values():
        if options.names and not {mutant.name, mutant.design} & set(options.names):
            continue
        findings = []
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(1, options.seeds + 1):
                report = revizor_rtl.fuzz(
                    design=mutant.write(Path(folder)),
                    programs=options.programs,
                    seed=seed,
                    working_dir=folder,
                    minimize=False,
                    **mutant.campaign,
                )
                if report["interrupted"]:
                    return 130
                findings += report["findings"][:1]
        counts = [finding["found_at"] for finding in findings]
        causes = {f["cause"] if f["kind"] == "leak" else f["kind"] for f in findings}
        figures = f"missed by {options.seeds - len(counts)} seeds | "
        if len(counts) == options.seeds:
            figures = f"{median(counts):,.0f} | {max(counts):,}"
        survivors += len(counts) < options.seeds
        found_as = ", ".join(f"`{cause}`" for cause in sorted(causes))
        print(f"| `{mutant.name}` | {mutant.slip} | {found_as} | {figures} |", flush=True)
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
