"""`Violation`: a leak as the solver found it, with the difference between its inputs made small."""

from collections.abc import Sequence
from dataclasses import dataclass

from revizor_rtl.contracts.clause import Clause
from revizor_rtl.contracts.contract import Source
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.oracles.software.symbolic.terms import Word
from revizor_rtl.oracles.software.symbolic.valuation import Key, Valuation, first_of

_MAX_EVALUATIONS = 1_500_000  # terms, to narrow one witness


@dataclass(frozen=True)
class Violation:
    pc: int
    source: Source
    valuation: Valuation
    secrets: Sequence[Key]
    clause: Clause | None  # of the first wrong guess
    # For two executions on one path: the instruction's number on it, and each one's directives.
    clock: int | None = None
    scripts: tuple[Sequence[Directive], Sequence[Directive]] = ((), ())


def differences(valuation: Valuation) -> list[tuple[Key, int]]:
    """Each byte in which the second execution's input differs, as its key and a mask."""
    found = []
    for key in sorted(key for key in valuation.values if key[0].second):
        if (first := valuation.values.get(first_of(key))) is not None:
            masks = (0xFF << shift for shift in range(0, 64, 8))
            found += [(key, mask) for mask in masks if (first ^ valuation.values[key]) & mask]
    return found


def narrowed(valuation: Valuation, conditions: Sequence[Word]) -> Valuation:
    """Return a valuation that satisfies `conditions` too, and in which few secret bytes differ."""
    kept = differences(valuation)
    if len(kept) <= 1 and not valuation.vary:
        return valuation
    source, best = valuation.values, valuation
    firsts = {key: value for key, value in source.items() if not key[0].second}
    # A byte that only the second execution has read keeps its value, in both.
    firsts = {first_of(key): value for key, value in source.items()} | firsts
    trials = max(2, _MAX_EVALUATIONS // max(len(valuation.known), 1))

    def holds(part: list[tuple[Key, int]]) -> bool:
        nonlocal best, trials
        values = dict(firsts)
        for key, mask in part:
            values[key] = values.get(key, firsts[first_of(key)]) & ~mask | source[key] & mask
        trial, trials = Valuation(values, valuation.seed, vary=False), trials - 1
        if found := all(map(trial, conditions)):
            best = trial
        return found

    if any(trials > 0 and holds([one]) for one in kept[:4]):
        return best
    size = max(len(kept) // 2, 1)
    while size and trials > 0:
        at = 0
        while at < len(kept) and trials > 0:
            rest = kept[:at] + kept[at + size :]
            kept, at = (rest, at) if rest and holds(rest) else (kept, at + size)
        size //= 2
    return best
