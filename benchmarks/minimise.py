"""How small the first finding on `baseline` gets, and how long that takes, over 20 seeds.

Each is then replayed from another folder. Exits with 1 if a median misses its target.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import revizor_rtl
from revizor_rtl.fuzzer.findings.minimiser.data import differences
from revizor_rtl.fuzzer.findings.storage import load_finding

TARGETS = {"instructions": 10, "bytes": 1, "bits": 8, "seconds": 5}


def measure(seed, folder):
    (found,) = revizor_rtl.fuzz("ct-seq", seed=seed, working_dir=folder, jobs=1)["findings"]
    moved = Path(shutil.move(found["path"], folder / f"moved {seed}"))
    masks = differences(load_finding(moved).witness).values()
    again = [one["signature"] for one in revizor_rtl.reproduce(moved)["findings"]]
    if again != [found["signature"]]:
        sys.exit(f"seed {seed}: {found['signature']} replays as {again}")
    row = (
        found["instructions"],
        len(masks),
        sum(map(int.bit_count, masks)),
        found["minimize_seconds"],
    )
    print(seed, found["signature"], *row, flush=True)
    return row


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(seed, Path(folder)) for seed in range(1, 21)]
    missed = False
    for (name, target), values in zip(TARGETS.items(), zip(*rows, strict=True), strict=True):
        median = statistics.median(values)
        share = f"{median / target:.2f} of {target}"
        print(f"{name:13} median {median:g} ({share}), worst {max(values):g}")
        missed |= median > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
