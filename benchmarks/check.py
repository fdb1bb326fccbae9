"""How long `revizor check` takes: on the litmus programs, on cryptography, and as messages grow.

Each figure is a whole process, compiling included, and is shown as a share of its target. Growth is
the ratio of two checks in this run. Exits with 1 if a target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from litmus import litmus_cases  # noqa: E402

# What is public and what is secret, for each function.
FUNCTIONS = {
    "chacha20": ("a0[a2],a4[12]", "a1[a2],a3[32]"),
    "poly1305": ("a0[16]", "a1[a2],a3[32]"),
    "sha256": ("a0[32]", "a1[a2]"),
}
SHORT, LONG, MAX_GROWTH = 4096, 40960, 13


def check(file, contract, verdict, *options):
    """Return the process's seconds and peak megabytes, and the seconds of the check alone."""
    command = [sys.executable, "-m", "revizor_rtl", "check", file, "--contract", contract, "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    report = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    if report["verdict"] != verdict:
        sys.exit(f"{file} under {contract}: {report['verdict']}, not {verdict}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, report["seconds"]


def crypto(name, verdict, *options):
    return check(ROOT / "corpora" / "crypto" / f"{name}.c", "ct-seq", verdict, *options)


def function(name, *options):
    public, secret = FUNCTIONS[name]
    return crypto(name, "secure", "--entry", name, "--public", public, "--secret", secret, *options)


def show(subject, value, unit, target=None):
    share = f"  {value / target:.2f} of {target:g}" if target else ""
    print(f"{subject:44}{value:9.2f} {unit:2}{share}", flush=True)
    return target is None or value <= target


def main():
    times = []
    for case in litmus_cases():
        policy = [word for flag, (value,) in case.policy.items() for word in (f"--{flag}", value)]
        times.append(check(case.path, case.contract, case.verdict, *policy)[0])
    met = [show(f"litmus, median of {len(times)}", statistics.median(times), "s", 1)]
    show("litmus, worst", max(times), "s")

    for name, secret in (
        ("chacha20", "key,plaintext"),
        ("poly1305", "key,message"),
        ("sha256", "message"),
    ):
        met.append(
            show(f"{name}, its test vector", crypto(name, "secure", "--secret", secret)[0], "s", 10)
        )
        met.append(show(f"{name}, every length up to 128", function(name)[0], "s", 10))
        show(f"{name}, proved for every length", function(name, "--prove")[0], "s")
        rounds = [[function(name, "--set", f"a2={n}")[2] for n in (SHORT, LONG)] for _ in range(3)]
        growth = statistics.median(long / short for short, long in rounds)
        met.append(show(f"{name}, {LONG:,} bytes over {SHORT:,}", growth, "x", MAX_GROWTH))

    seconds, megabytes, _ = crypto("x25519", "secure", "--secret", "scalar,point")
    met += [show("x25519", seconds, "s", 600), show("x25519", megabytes, "MB", 4096)]
    show("aes", crypto("aes", "leak", "--secret", "key")[0], "s")
    show("modexp", crypto("modexp", "leak", "--secret", "exponent")[0], "s")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
