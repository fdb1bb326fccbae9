"""Whether a signature stands for one root cause: the planted bugs, each alone and then in pairs.

Alone, no sequential bug may be given a speculative cause, and nine in ten may give at most two
signatures. In a pair, accepting the signatures of either must leave the other to be seen.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import revizor_rtl
from revizor_rtl.contracts.contract import CAUSES
from revizor_rtl.models.rtl.mutants import builtin_mutants

MUTANTS = builtin_mutants()
SPECULATIVE = {*CAUSES.values(), "btu"}
PROGRAMS, MOST_SIGNATURES, LEAST_SHARE = 625, 2, 0.9  # each program has 32 executions
PAIRS = [
    ("zero-skipping-multiplier", "cancelling-operands"),
    ("zero-skipping-multiplier", "operand-pair"),
    ("zero-skipping-multiplier", "reused-product"),
    ("cancelling-operands", "operand-pair"),
    ("silent-store", "full-write-queue"),
    ("silent-store", "pointer-prefetcher"),
    ("silent-store", "zero-skipping-multiplier"),
    ("pointer-prefetcher", "one-result"),
    ("silent-store", "full-checkpoints"),
    ("trains-in-region", "dependencies-after-region"),
    ("sjmp-trains", "vector-by-outcome"),
    ("table-one-short", "inner-writes-forgotten"),
    ("lost-checkpoint", "stl-unknown-store"),
]


def signatures(mutant, accepted=(), programs=PROGRAMS, nonstop=True):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "known.txt").write_text("\n".join(accepted))
        report = revizor_rtl.fuzz(
            design=mutant.write(folder),
            programs=programs,
            seed=1,
            nonstop=nonstop,
            minimize=False,
            accept=folder / "known.txt",
            working_dir=folder,
            **mutant.campaign,
        )
    if report["interrupted"] or report["error"]:
        sys.exit(report["error"] or 130)
    return {finding["signature"]: finding for finding in report["findings"]}


def listed(found):
    return ", ".join(f"`{name}` {one['count']}" for name, one in found.items()) or "none"


def alone(names):
    """Return each mutant's findings, and whether the targets are met."""
    found, misblamed = {}, []
    for name in names:
        found[name] = signatures(MUTANTS[name])
        causes = {finding["cause"] for finding in found[name].values()}
        misblamed += [name] * bool(causes & SPECULATIVE and not MUTANTS[name].transient)
        print(f"| `{name}` | {listed(found[name])} |", flush=True)
    few = sum(len(one) <= MOST_SIGNATURES for one in found.values())
    silent = sum(not one for one in found.values())
    print(f"\n{few} of {len(found)} give at most two signatures, and {silent} of those none")
    print(f"Sequential bugs with a speculative cause: {', '.join(misblamed) or 'none'}\n")
    return found, few >= LEAST_SHARE * len(found) and not misblamed


def paired(pairs, known):
    """A bug is seen if a signature comes that it gives alone."""

    def own(name):
        if not known.get(name):  # a rare one needs longer
            known[name] = signatures(MUTANTS[name], programs=20 * PROGRAMS, nonstop=False)
        return known[name].keys()

    apart = 0
    for pair in pairs:
        both, shown = MUTANTS[pair[0]].beside(MUTANTS[pair[1]]), []
        for accepted, other in (pair, pair[::-1]):
            found = signatures(both, own(accepted), 20 * PROGRAMS, nonstop=False)
            if not found.keys() & own(other):
                found = signatures(both, own(accepted))
            shown.append(bool(found.keys() & own(other)))
            print(f"| `{accepted}` | `{other}` | {listed(found)} |", flush=True)
        apart += all(shown)
    print(f"\nIn {apart} of {len(pairs)} pairs, accepting either bug still shows the other")
    return apart == len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="mutants or designs")
    parser.add_argument("--only", choices=["alone", "pairs"])
    options = parser.parse_args()
    wanted = set(options.names)
    names = [x.name for x in MUTANTS.values() if not wanted or wanted & {x.name, x.design}]
    known, is_met = alone(names) if options.only != "pairs" else ({}, True)
    pairs = [pair for pair in PAIRS if {*pair} <= {*names}]
    if options.only != "alone":
        known |= {x: signatures(MUTANTS[x]) for x in sorted(set().union(*pairs) - known.keys())}
        is_met &= paired(pairs, known)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
