"""Table 2 of the Libra paper for corpora/branches/: cycles and bytes on `libra`, by pass."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

import revizor_rtl
from revizor_rtl.models.isa.toolchain.loader import load_program

PROGRAMS = Path(__file__).resolve().parent.parent / "corpora" / "branches"
PASSES = {"Balanced": "balance", "Linearized": "linearize", "Folded": "libra"}


def measure(file):
    run = revizor_rtl.run(file, "libra")
    assert not run["mismatches"]
    assert not run["trap"]
    return run["cycles"], 4 * len(load_program(file).instructions())


def main():
    print(f"| Program | Cycles / bytes | {' | '.join(PASSES)} |")
    ratios = {name: [] for name in PASSES.values()}
    with tempfile.TemporaryDirectory() as folder:
        for file in sorted(PROGRAMS.glob("*.c")):
            cycles, size = measure(file)
            for name, found in ratios.items():
                output = Path(folder, f"{name}.s")
                report = revizor_rtl.harden(file, name, output=output, secret=["secret"])
                assert report["verdict"] == "secure", report
                hardened = measure(output)
                found.append((hardened[0] / cycles, hardened[1] / size))
            cells = (f"{found[-1][0]:.2f} / {found[-1][1]:.2f}" for found in ratios.values())
            print(f"| {file.stem} | {cycles:,} / {size:,} | {' | '.join(cells)} |", flush=True)
    means = (map(geometric_mean, zip(*found, strict=True)) for found in ratios.values())
    print(f"| Geometric mean | | {' | '.join(f'{x:.2f} / {y:.2f}' for x, y in means)} |")


if __name__ == "__main__":
    main()
