"""Whether a signature stands for one root cause: the planted bugs, each alone and then in pairs.

Alone, no sequential bug may be given a speculative cause, and nine in ten may give at most two
signatures. In a pair, accepting the signatures of either must leave the other to be seen.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import revizor_rtl
from revizor_rtl.contracts.clause import causes
from revizor_rtl.fuzzer.harness.signatures import matches
from revizor_rtl.models.rtl.mutants import builtin_mutants

MUTANTS = builtin_mutants()
SPECULATIVE = {*causes().values(), "btu"}
PROGRAMS, MOST_SIGNATURES, LEAST_SHARE = 625, 2, 0.9  # each program has 32 executions
LONGER = 20 * PROGRAMS
MOST_SECONDS = 150  # Z3 judges each finding under `sct`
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
    ("dependencies-in-region", "dependencies-after-region"),
    ("stops-at-own-line", "prefetch-by-pc"),
    ("own-line-only", "dependencies-in-region"),
    ("faster-taken", "dependencies-after-region"),
    ("faster-taken", "stops-at-own-line"),
    ("return-trains-btb", "offset-in-rsb"),
    ("trains-in-region", "offset-in-rsb"),
    ("restores-true-path-only", "vector-by-outcome"),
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
            jobs=1,
            timeout=MOST_SECONDS,
            nonstop=nonstop,
            minimize=False,
            working_dir=folder,
            **{**mutant.campaign, "accept": folder / "known.txt"},
        )
    if report["interrupted"] or report["error"]:
        sys.exit(report["error"] or 130)
    return {finding["signature"]: finding for finding in report["findings"]}, report["executions"]


def listed(found):
    return ", ".join(f"`{name}` {one['count']}" for name, one in found.items()) or "none"


def alone(names, pool):
    """Return each mutant's findings, and whether the targets are met."""
    found, misblamed = {}, []
    runs = pool.map(signatures, [MUTANTS[name] for name in names])
    for name, (findings, executions) in zip(names, runs, strict=True):
        found[name] = findings
        causes = {finding["cause"] for finding in found[name].values()}
        misblamed += [name] * bool(causes & SPECULATIVE and not MUTANTS[name].transient)
        print(f"| `{name}` | {executions:,} | {listed(found[name])} |", flush=True)
    few = sum(len(one) <= MOST_SIGNATURES for one in found.values())
    silent = sum(not one for one in found.values())
    print(f"\n{few} of {len(found)} give at most two signatures, and {silent} of those none")
    print(f"Sequential bugs with a speculative cause: {', '.join(misblamed) or 'none'}\n")
    return found, few >= LEAST_SHARE * len(found) and not misblamed


def shows(found, own):
    """A signature that names two predictors shows the bug of each."""
    return any(x == y or ("+" in y and matches(x, y)) for x in own for y in found)


def in_pair(pair, known):
    """What shows once either's signatures are accepted. A rare bug is given longer to show."""
    own = {x: known.get(x) or signatures(MUTANTS[x], (), LONGER, False)[0] for x in pair}
    both, rows = MUTANTS[pair[0]].beside(MUTANTS[pair[1]]), []
    for accepted, other in (pair, pair[::-1]):
        found, _ = signatures(both, own[accepted], LONGER, nonstop=False)
        if not shows(found, own[other]):
            found, _ = signatures(both, own[accepted])
        rows.append((accepted, other, found, shows(found, own[other])))
    return rows


def paired(pairs, known, pool):
    """A bug is seen if a signature comes that it gives alone."""
    apart = 0
    for rows in pool.map(in_pair, pairs, [known] * len(pairs)):
        for accepted, other, found, _ in rows:
            print(f"| `{accepted}` | `{other}` | {listed(found)} |", flush=True)
        apart += all(is_shown for *_, is_shown in rows)
    print(f"\nIn {apart} of {len(pairs)} pairs, accepting either bug still shows the other")
    return apart == len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="mutants or designs")
    wanted = set(parser.parse_args().names)
    names = [x.name for x in MUTANTS.values() if not wanted or wanted & {x.name, x.design}]
    with ProcessPoolExecutor() as pool:
        known, is_met = alone(names, pool)
        is_met &= paired([pair for pair in PAIRS if {*pair} <= {*names}], known, pool)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
