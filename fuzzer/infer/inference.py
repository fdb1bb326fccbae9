"""The loop of `infer`. Its rounds have fixed sizes, so a seed gives one result on any machine."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.fuzzer.generator.profiles import one_at_a_time
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.infer.probing import Evidence, Probe, Prober, Sample
from revizor_rtl.fuzzer.workers.pool import Workers
from revizor_rtl.models.isa.spec.table import by_class
from revizor_rtl.oracles.inference.evidence import Reason, speculating
from revizor_rtl.oracles.inference.fitting import Fit, fit, rank
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.errors import RevizorError

_SURVEY, _LEAST_ROUND, _MOST_ROUND = 12, 40, 320  # cases; the first for each instruction


def _prober(recipe: Recipe) -> Callable[[Probe], Sample]:
    return Prober(recipe).probe


def merged(atoms: frozenset[Atom], recipe: Recipe) -> dict[Atom, frozenset[Atom]]:
    """One atom for all the instructions that expose alike, and those that it stands for."""

    def view(atom: Atom) -> tuple[int, int]:
        return list(Source).index(atom.source), rank(atom)

    lacking = recipe.target.design.unsupported
    groups = [frozenset(same) for _, same in groupby(sorted(atoms, key=view), view)]
    return {
        Atom(
            a.source, by_class((m for one in group for m in one.of), lacking), a.property, a.mask
        ): group
        for group in groups
        for a in [next(iter(group))]
    }


@dataclass
class Inference:
    recipe: Recipe
    executions: int  # that a candidate must survive
    timeout: float | None

    best: Fit = field(default_factory=Fit)
    tally: Tally = field(default_factory=Tally)
    survived: int = 0
    rounds: int = 0  # of fitting
    differing: dict[frozenset[Reason], Witness] = field(default_factory=dict)
    alike: Counter[Atom] = field(default_factory=Counter)
    failure: tuple[Witness, Diagnosis] | None = None
    unexplained: Witness | None = None
    is_refuted: bool = False  # by a pair that came up after the last round
    _cases: int = 0
    _started: float = field(default_factory=time.monotonic)

    @property
    def is_late(self) -> bool:
        return self.timeout is not None and time.monotonic() - self._started > self.timeout

    def contract(self, chosen: Fit | None = None) -> Contract:
        atoms, guesses = chosen or self.best
        design = self.recipe.target.design
        sequential = Contract(f"{design.name}-inferred", tuple(merged(atoms, self.recipe)))
        return speculating(
            sequential, guesses, design.manifest.speculation, self.recipe.target.passes_fences
        )

    def workers(self, jobs: int) -> Workers[Probe, Sample]:
        return Workers(partial(_prober, self.recipe), jobs)

    def run(self, workers: Workers[Probe, Sample], progress: Progress) -> None:
        size = _LEAST_ROUND
        survey = _SURVEY * (len(one_at_a_time(self.recipe.features)) or 1)
        self._learn(self.round(workers, survey, None))
        self._refit(progress)
        while self.survived < self.executions and not (self.failure or self.unexplained):
            if self.is_late:
                return
            before = self.tally.compared
            if self._learn(self.round(workers, size, self.best)):
                self._refit(progress)
                size = _LEAST_ROUND
            elif self.tally.compared == before:
                return
            else:
                self.survived += self.tally.compared - before
                size = min(2 * size, _MOST_ROUND)

    def round(
        self, workers: Workers[Probe, Sample], size: int, candidate: Fit | None
    ) -> Iterator[Evidence]:
        """The pairs that differ on the design, and that `candidate` calls equal.

        Once time is up, no more cases start.
        """
        contract = candidate and self.contract(candidate)
        numbers = range(self._cases, self._cases + size)
        explores = candidate is self.best
        probes = [Probe(n, contract, self.best.guesses, explores) for n in reversed(numbers)]
        self._cases, samples = numbers.stop, dict[int, Sample | RevizorError]()
        while True:
            while probes and workers.has_room and not self.is_late:
                workers.submit(probes.pop())
            if not workers.busy:
                break
            samples |= {probe.number: sample for probe, sample in workers.collect(None)}
        for sample in map(samples.__getitem__, sorted(samples)):
            if isinstance(sample, RevizorError):
                raise sample
            self.tally.add(sample.tally)
            self.alike.update(sample.alike)
            self.failure = self.failure or sample.failure
            yield from sample.differing

    def _learn(self, found: Iterator[Evidence]) -> bool:
        """A pair is unexplained if no contract that can be inferred would call it different."""
        evidence = list(found)
        for reasons, witness, refutes in evidence:
            if not reasons or (refutes and self.best.explains(reasons)):
                self.unexplained = self.unexplained or witness
            elif witness.instructions < self.differing.setdefault(reasons, witness).instructions:
                self.differing[reasons] = witness
        return bool(evidence)

    def _refit(self, progress: Progress) -> None:
        self.best, self.survived = fit(self.differing, self.alike), 0
        self.rounds += 1
        atoms = len(merged(self.best.atoms, self.recipe))
        progress(
            f"Round {self.rounds}: {atoms} atom{'s' * (atoms != 1)}"
            + "".join(f", {guess}" for guess in sorted(self.best.guesses))
            + f" after {self.tally.executions:,} executions"
        )
