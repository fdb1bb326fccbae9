"""The processor time of whole commands, in turn with another checkout's. None may be 10% more."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

CORPORA = Path(__file__).resolve().parent.parent / "corpora"
FUZZ = "fuzz --seed {} -j 1 -n 200"
COMMANDS = {
    "`no-spec`": f"{FUZZ} --design no-spec",
    "`baseline`, `ct-cond`": f"{FUZZ} --contract ct-cond -G Stl=0 --exclude indirect,returns",
    "`asp`, `sct`": f"{FUZZ} --contract sct --design asp -n 20",
    "`libra`": f"{FUZZ} --contract libra-strong -n 50",
    "`picorv32`": f"{FUZZ} --design picorv32 -G BARREL_SHIFTER=1",
    "`ibex`": f"{FUZZ} --design ibex",
    "`check`, a litmus case": "check litmus/pht-bounds-check.s --contract ct-cond --secret secret "
    "--expect violation",
    "`check`, SHA-256": "check crypto/sha256.c --contract ct-seq --entry sha256 --public a0[32] "
    "--secret a1[a2]",
    "`check`, Poly1305, `ct-cond`": "check crypto/poly1305.c --contract ct-cond --secret key",
}
MOST = 1.1


def seconds(revizor, command, folder):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, words = used(), [revizor, *command.split(), "-w", folder]
    subprocess.run(words, cwd=CORPORA, check=True, capture_output=True)
    return used() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout's .venv/bin/revizor")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    both, ratios = (options.other.absolute(), Path(sys.executable).with_name("revizor")), []
    with tempfile.TemporaryDirectory() as folder:
        for name, command in COMMANDS.items():
            _, *rounds = (  # the first builds the design
                [seconds(one, command.format(seed), folder) for one in both]
                for seed in range(options.rounds + 1)
            )
            theirs, ours = map(median, zip(*rounds, strict=True))
            ratios.append(ours / theirs)
            print(f"| {name} | {theirs:.2f} s | {ours:.2f} s | {ratios[-1]:.2f} |", flush=True)
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
