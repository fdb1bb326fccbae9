"""What each pass against Spectre costs on corpora/crypto, and how long Z3 takes over the result."""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import revizor_rtl

CRYPTO = Path(__file__).resolve().parent.parent / "corpora" / "crypto"
# The programs that are constant-time, with their secrets and results.
PROGRAMS = {
    "chacha20": ("key,plaintext", "ciphertext"),
    "poly1305": ("key,message", "tag"),
    "sha256": ("message", "digest"),
    "x25519": ("scalar,point", "shared"),
}
# With the parameters of the core that each is for.
PASSES = {
    "serberus": {},
    "serberus-nostl": {"Stl": 0},
    "serberus-psf": {"Psf": 1},
    "serberus-sls": {},
    "fence": {"Stl": 0},
    "slh": {"Stl": 0},
}
TIMED, MOST_SECONDS = ("chacha20", "poly1305"), 60


def cycles(file, result, parameters):
    run = revizor_rtl.run(file, "asp", parameters=parameters, dump=[result])
    assert (run["mismatches"], run["trap"]) == ([], None)
    return run["cycles"], run["memory"]


def main():
    ratios, checks = {name: [] for name in PASSES}, {}
    print(f"| Program | Cycles | {' | '.join(f'`{name}`' for name in PASSES)} |")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "hardened.s")
        for program, (secret, result) in PROGRAMS.items():
            file, cells = CRYPTO / f"{program}.c", []
            plain, expected = cycles(file, result, {})
            for name, parameters in PASSES.items():
                report = revizor_rtl.harden(file, name, output=output, secret=[secret], timeout=1)
                taken, computed = cycles(output, result, parameters)
                assert computed == expected
                ratios[name].append(taken / plain)
                cells.append(f"{taken / plain - 1:.1%} ({report['fences']})")
                if name == "serberus" and program in TIMED:
                    checks[program] = revizor_rtl.check(output, "sct", secret=[secret])
            print(f"| {program} | {plain:,} | {' | '.join(cells)} |", flush=True)
    means = (f"{geometric_mean(column) - 1:.1%}" for column in ratios.values())
    print(f"| Geometric mean | | {' | '.join(means)} |")
    for program, report in checks.items():
        print(f"{program}: {report['verdict']} under sct in {report['seconds']:.1f} s")
    return int(
        any(r["verdict"] != "secure" or r["seconds"] > MOST_SECONDS for r in checks.values())
    )


if __name__ == "__main__":
    sys.exit(main())
