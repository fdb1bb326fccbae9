"""`Merging`: a search that asks nothing about branches on public data, and merges their paths.

A solver may take hours over a branch on a hash, and a few dozen such branches give too many paths.
But if both ways are safe, it does not matter which is possible. So at such a branch the state
forgets how its data was computed, and keeps only each value's range and whether it is secret. Both
ways are followed, and a state that has been seen before is not followed again.

That covers every real path, and perhaps more. So it can clear a program, but shows no leak.
"""

from collections.abc import Sequence
from dataclasses import replace

from revizor_rtl.contracts.clause import Instead, offering
from revizor_rtl.contracts.contract import Source
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.executor import Coverage, Cut, Path, Thread
from revizor_rtl.oracles.software.symbolic.lockstep import Lockstep
from revizor_rtl.oracles.software.symbolic.semantics import Op, Semantics
from revizor_rtl.oracles.software.symbolic.solver import Solver
from revizor_rtl.oracles.software.symbolic.terms import SMALL, Origin, Term, Word
from revizor_rtl.oracles.software.symbolic.valuation import Valuation
from revizor_rtl.oracles.software.symbolic.wrong_paths import Focus, Obligation

_FORGOTTEN = "forgotten "
_MANY_PATHS = 300  # after which a branch on any data is treated so. One unknown count gives fewer.
_MAX_VALUES = 3_000_000  # in all the states that are remembered


class Inexact(Exception):
    """Something may be wrong on a path that may not exist, or the paths do not merge."""


class Merging(Lockstep):
    """It is exact until `has_forgotten`."""

    def __init__(
        self,
        semantics: Semantics,
        solver: Solver,
        coverage: Coverage,
        first_only: bool,
        focus: Focus,
    ) -> None:
        super().__init__(semantics, solver, coverage, first_only, focus)
        # Under these clauses a state also has the ages of its stores, and so few are alike.
        self._may_merge = not self.contract.execution & offering(Instead.STALE, Instead.FORWARDED)
        self._seen: set[object] = set()
        self._values = 0
        self._unasked: set[Word] = set()  # conditions that were followed both ways
        self._leaves: dict[Term, frozenset[Term]] = {}

    def step(self, thread: Thread, op: Op) -> bool:
        hart = thread.hart
        is_plain = not (hart.blocks or hart.prefixed or self.violations)
        if op.effect is Effect.BRANCH and is_plain and self._may_merge:
            registers = thread.registers
            if self._is_on_data(self._pin(op.function(registers[op.rs1], registers[op.rs2]))):
                self._merge(self.path)
                taken = op.function(registers[op.rs1], registers[op.rs2])
                if isinstance(taken, Term):
                    self._unasked |= {taken, t.not_(taken)}
                    self._fork(taken, self.path.example, 1)
                    self._assume(self.path, t.not_(taken))
        return super().step(thread, op)

    def _is_on_data(self, condition: Word) -> bool:
        if isinstance(condition, int) or condition.secret:
            return False
        if condition in self.path.implied or t.not_(condition) in self.path.implied:
            return False
        if condition.depth > SMALL or self._is_vague(condition):
            return True
        # The place and the length of a buffer have narrower ranges, and stay exact.
        return self.coverage.paths > _MANY_PATHS and all(
            leaf.op != "variable" or leaf.hi == t.MASK for leaf in self._leaves_of(condition)
        )

    def _leaves_of(self, x: Term) -> frozenset[Term]:
        if x not in self._leaves:
            found = (term for term in t.postorder([x]) if term.op in ("variable", "element"))
            self._leaves[x] = frozenset(found)
        return self._leaves[x]

    def _is_vague(self, x: Term) -> bool:
        return any(leaf.args[0].name.startswith(_FORGOTTEN) for leaf in self._leaves_of(x))

    def _general(self, x: Word, place: str) -> Word:
        """A value that is a small function of the registers at the start stays as it is."""
        if isinstance(x, int):
            return x
        is_small = x.depth < SMALL and all(leaf.op == "variable" for leaf in self._leaves_of(x))
        if is_small and not self._is_vague(x):
            return x
        origin = Origin(f"{_FORGOTTEN}{place} {x.lo} {x.hi}", x.secret)
        return t.and_(t.variable(origin, x.lo, x.hi), -t.stride(x) & t.MASK)

    def _merge(self, path: Path) -> None:
        if self.has_forgotten and self.coverage.doubts:
            raise Inexact
        self.check_strays()
        self.has_forgotten, thread = True, path.thread
        thread.registers[:] = [self._general(x, f"x{n}") for n, x in enumerate(thread.registers)]
        stores = [
            replace(
                store,
                address=self._general(store.address, f"address {number}"),
                value=self._general(store.value, f"value {number}"),
            )
            for number, store in enumerate(path.memory.stores())
        ]
        path.memory = path.memory.holding(stores)
        path.conditions = {
            x: None
            for x in path.conditions
            if isinstance(x, Term) and x not in self._unasked
            if x.depth <= SMALL and not self._is_vague(x)
        }
        path.pinned = {x: value for x, value in path.pinned.items() if not self._is_vague(x)}
        path.implied, path.cleared, path.released = set(path.conditions), set(), []
        path.forks.pop(thread.pc, None)

        memory = tuple([(store.address, store.size, store.value) for store in stores])
        state = thread.pc, thread.hart, *thread.registers, memory, frozenset(path.conditions)
        if state in self._seen:
            raise Cut
        self._seen.add(state)
        self._values += len(thread.registers) + len(stores)
        if self._values > _MAX_VALUES:
            raise Inexact

    def _assume(self, path: Path, condition: Word) -> None:
        if condition in self._unasked:
            path.conditions[condition] = None
            path.implied.add(condition)
        else:
            super()._assume(path, condition)

    def _report(
        self, obligation: Obligation, source: Source, found: Valuation, conditions: Sequence[Word]
    ) -> None:
        if self.has_forgotten:
            raise Inexact
        super()._report(obligation, source, found, conditions)
