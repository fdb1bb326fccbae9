"""`Solver`: answers questions about terms by the cheapest means that is still exact.

Cryptography is easy to evaluate and hard to solve. So inputs that are known or random are tried
first, then Z3 on the top of the terms alone, and Z3 on all of them last.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from revizor_rtl.oracles.software.symbolic.limits import Limits, Undecided
from revizor_rtl.oracles.software.symbolic.terms import SMALL, Term, Word
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

if TYPE_CHECKING:
    from revizor_rtl.oracles.software.symbolic.smt_process import SmtProcess

_REMEMBERED = 6  # valuations
_MAX_REMEMBERED_TERMS = 4_000_000
_TOPS = (300, 5000)  # terms that Z3 sees, before it sees them all
_SEEDS = range(1, 9)
_TOP_SECONDS = 2.0
_SLOW_TO_EVALUATE = 5000  # a depth


def frontier(roots: Iterable[Word], budget: int) -> set[Term]:
    """The deep terms at which a breadth-first walk from `roots` has spent its budget."""
    level = {root for root in roots if isinstance(root, Term) and root.depth > SMALL}
    seen = set(level)
    budget += len(level)
    while level and len(seen) <= budget:
        below = {arg for term in level for arg in term.args if type(arg) is Term}
        level = {term for term in below - seen if term.depth > SMALL}
        seen |= level
    return level


class Solver:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.queries = 0  # that reached Z3
        self.seconds = 0.0  # spent on those
        self._recent = [Valuation({})]
        self._random = [Valuation({}, seed) for seed in _SEEDS[:2]]

    def find(self, conditions: Sequence[Word]) -> Valuation | None:
        """Return inputs that satisfy all of `conditions`, or None if there are none.

        Raises `Undecided`.
        """
        return self._search(conditions, thorough=True)

    def try_to_find(self, conditions: Sequence[Word]) -> tuple[bool, Valuation | None]:
        """Whether `conditions` might hold, and inputs if they are easy to find.

        This is for paths: following one that is impossible can lose time, but not a leak.
        """
        try:
            found = self._search(conditions, thorough=False)
        except Undecided:
            return True, None
        return found is not None, found

    def close(self) -> None:
        if self.queries:
            self._smt.close()

    def remember(self, valuation: Valuation) -> Valuation:
        self._recent = [valuation, *(v for v in self._recent if v is not valuation)][:_REMEMBERED]
        for older in (*self._recent[1:], *self._random):
            if len(older.known) > _MAX_REMEMBERED_TERMS // _REMEMBERED:
                older.known.clear()
        return valuation

    def _search(self, conditions: Sequence[Word], thorough: bool) -> Valuation | None:
        self.limits.time_left()
        if 0 in conditions:
            return None
        terms = [condition for condition in conditions if isinstance(condition, Term)]
        terms.sort(key=lambda term: term.depth)
        guesses = [*self._recent, *self._random]
        is_deep = bool(terms) and terms[-1].depth > _SLOW_TO_EVALUATE
        if not is_deep and (found := self._satisfying(guesses, terms)):
            return found

        shallow = [term for term in terms if term.depth <= SMALL]
        if shallow != terms and not is_deep:  # keep what the path needs, and draw the rest anew
            if (near := self._search(shallow, thorough)) is None:
                return None
            needed = near.inputs_of(shallow)
            if found := self._satisfying((Valuation(needed, seed) for seed in _SEEDS), terms):
                return found

        for budget in _TOPS:
            if not (opaque := frontier(terms, budget)):
                break
            with suppress(Undecided):
                if (partial := self._ask(terms, _TOP_SECONDS, opaque)) is None:
                    return None
                guesses = [partial, Valuation(partial.values, 1), *guesses[: 2 * is_deep]]
            if found := self._satisfying(guesses, terms):
                return found
        else:
            if not thorough:
                raise Undecided

        seconds = self.limits.solver_seconds if thorough else _TOP_SECONDS
        if (exact := self._ask(terms, seconds, set())) is None:
            return None
        if found := self._satisfying([exact], terms):
            return found
        raise Undecided("Z3's solution does not satisfy the formula")

    def _satisfying(self, guesses: Iterable[Valuation], terms: list[Term]) -> Valuation | None:
        found = next((guess for guess in guesses if all(map(guess, terms))), None)
        return found and self.remember(found)

    def _ask(self, terms: list[Term], seconds: float, opaque: set[Term]) -> Valuation | None:
        seconds = min(seconds, self.limits.solver_seconds, self.limits.time_left())
        self.queries += 1
        self.seconds -= time.monotonic()
        try:
            values = self._smt.solve(terms, seconds, opaque)
        finally:
            self.seconds += time.monotonic()
        return None if values is None else Valuation(values)

    @cached_property
    def _smt(self) -> "SmtProcess":
        from revizor_rtl.oracles.software.symbolic.smt_process import (
            SmtProcess,
        )  # many never need it

        return SmtProcess()
