"""`Traces`: whole contract traces, event for event as the Unicorn model makes them.

Wrong paths are followed one by one and rolled back. That is exponential, and is kept for what
`Lockstep` cannot do: given inputs, and two executions that may follow different paths.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from revizor_rtl.contracts.clause import Clause, Instead
from revizor_rtl.contracts.contract import Source
from revizor_rtl.oracles.software.symbolic.executor import Coverage, Event, Executor, Path, Thread
from revizor_rtl.oracles.software.symbolic.guesses import Guess
from revizor_rtl.oracles.software.symbolic.limits import Exhausted
from revizor_rtl.oracles.software.symbolic.memory import Store
from revizor_rtl.oracles.software.symbolic.semantics import Semantics, Step, extend
from revizor_rtl.oracles.software.symbolic.solver import Solver
from revizor_rtl.oracles.software.symbolic.terms import Word

_Lanes = Sequence[Sequence[Store]]
"""For each byte of a load, stores to it, the youngest first."""


class Traces(Executor):
    """Calls `receive` with each path that ends. `semantics` must be for whole traces."""

    def __init__(
        self,
        semantics: Semantics,
        solver: Solver,
        coverage: Coverage,
        receive: Callable[[Path], None],
    ) -> None:
        super().__init__(semantics, solver, coverage)
        self._receive = receive
        self._clause: Clause | None = None

    def observe(self, thread: Thread, step: Step, seen: list[tuple[Source, Word]]) -> None:
        trace, clause = self.path.trace, self._clause if thread.depth else None
        trace += [Event(step.op.pc, source, value, thread.depth, clause) for source, value in seen]

    def release(self, step: Step) -> Word:
        self.path.released.append((len(self.path.trace), step.a))
        return step.a

    def complete(self) -> None:
        self._receive(self.path)

    def speculate(self, thread: Thread, step: Step, traps: bool) -> None:
        op, clock, contract = step.op, thread.clock + 1, self.contract
        if clock >= thread.deadline:
            return
        guesses = self._guesses(thread, step, traps)
        if thread.depth >= contract.nesting:
            if next(guesses, None):
                self.coverage.bounds[f"a path has at most {contract.nesting} wrong guesses"] = None
            return
        deadline = thread.deadline if thread.depth else clock + contract.window
        for guess, result in guesses:
            registers = list(thread.registers)
            if op.rd:
                registers[op.rd] = result
            if not thread.depth:
                self._clause = guess.clause
            wrong = replace(thread, pc=guess.pc, registers=registers, clock=clock, hart=guess.hart)
            wrong.depth, wrong.deadline = thread.depth + 1, deadline
            self._follow_wrong(wrong)

    def _follow_wrong(self, thread: Thread) -> None:
        coverage, limits = self.coverage, self.solver.limits
        limits.time_left()
        while thread.clock < thread.deadline:
            coverage.instructions += 1
            if len(self.path.trace) > limits.instructions:
                raise Exhausted("there are too many wrong paths to follow one by one")
            op = self.semantics.fetch(thread.pc)
            if op is None:
                return
            if thread.hart.needs_pad and not self.decide(
                self.semantics.lands(op, thread.registers)
            ):
                return
            if not self.step(thread, op):
                return
        coverage.bounds[f"a wrong path is at most {self.contract.window} instructions long"] = None

    def _guesses(self, thread: Thread, step: Step, traps: bool) -> Iterator[tuple[Guess, Word]]:
        """Each with the instruction's result. The path has settled their conditions."""
        listing = self.guesses.after_trap if traps else self.guesses.after
        for guess in listing(replace(step, traps=0), thread.hart):
            if guess.result is not None:
                yield guess, guess.result
            elif guess.clause.instead is Instead.STALE:
                yield from ((guess, extend(step.op, x)) for x in self._stale(thread, step))
            else:
                stores = self.forwarders(thread.transient, thread.clock + 1)
                yield from ((guess, extend(step.op, store.data)) for store, _ in stores)

    def _stale(self, thread: Thread, step: Step) -> Iterator[Word]:
        size = step.op.size
        access = self.stale_access(step.address, size, thread.transient, thread.clock + 1)
        lanes = [
            [store for store, hit in reversed(access.bypassable(number)) if self.decide(hit)]
            for number in range(size)
        ]
        if self.contract.forwarding == "since-fence":
            choices: Iterator[tuple[int, ...]] = product(*(range(len(one) + 1) for one in lanes))
        else:
            choices = _by_store(lanes, (0,) * size, set(range(size)))
        for counts in filter(any, choices):
            skipped = [lane[:count] for lane, count in zip(lanes, counts, strict=True)]
            yield access.value(_bypassing(skipped), bytewise=True)


def _bypassing(skipped: _Lanes) -> Callable[[Store, int], Word]:
    return lambda store, number: int(store in skipped[number])


def _by_store(
    lanes: _Lanes, counts: tuple[int, ...], waiting: set[int]
) -> Iterator[tuple[int, ...]]:
    """How many stores each byte bypasses, when a store supplies all the bytes it can or none."""
    while heads := {n: lanes[n][counts[n]] for n in waiting if counts[n] < len(lanes[n])}:
        youngest = max(heads.values(), key=lambda store: store.clock)
        covered = {number for number, store in heads.items() if store is youngest}
        yield from _by_store(lanes, counts, waiting - covered)
        counts = tuple(count + (number in covered) for number, count in enumerate(counts))
    yield counts
