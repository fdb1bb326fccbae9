"""The engines whose cases depend only on the seed and on the results of earlier cases."""

from random import Random
from typing import NamedTuple

from revizor_rtl.fuzzer.engines.engine import Engine
from revizor_rtl.fuzzer.engines.pool import Pool
from revizor_rtl.fuzzer.generator.records import mutate, stream
from revizor_rtl.fuzzer.runner import Recipe, Task

_LEAST_LAG, _MOST_LAG = 16, 4096
_SHORT, _QUESTIONS = 12, 8


class Mix(NamedTuple):
    """What share of the cases, after the first `plain` ones, is of each kind."""

    mutated: float = 0.0
    solved: float = 0.0
    plain: int = 0
    asking: float = 1.0  # of the solved ones, which otherwise meet only goals that need no Z3


MIXES = {
    "guided": Mix(0.5, 0.125, 32, 0.25),
    "random": Mix(),
    "solver": Mix(solved=1.0),
}


def _horizon(case: int) -> int:
    """A case knows the results of those before this one, so that later ones can run beside it."""
    return case - min(_LEAST_LAG + case // 16, _MOST_LAG)


class Seeded(Engine):
    def __init__(self, recipe: Recipe, name: str) -> None:
        super().__init__(recipe)
        self.name, self._mix, self._pool = name, MIXES[name], Pool()
        self._results: dict[int, tuple[bytes, int]] = {}  # that the pool is not to know yet
        self._learnt = 0  # cases

    def case(self, index: int) -> Task | None:
        seed, statements, mix = self.recipe.seed, self.recipe.statements, self._mix
        while mix.mutated and self._learnt < _horizon(index):
            if self._learnt not in self._results:
                return None
            self._pool.add(*self._results.pop(self._learnt))
            self._learnt += 1

        random, is_plain = Random(f"{seed}/{index}/engine"), index < mix.plain
        solves = not is_plain and random.random() < mix.solved
        if solves and random.random() < 0.75:  # in a short program, operands are near the input
            data = stream(seed, index, statements or _SHORT)
        elif not is_plain and self._pool and random.random() < mix.mutated:
            data = mutate(self._pool.choose(random), random, statements)
        else:
            data = stream(seed, index, statements)
        questions = _QUESTIONS * (solves and random.random() < mix.asking)
        return Task(0, data, bool(mix.mutated), solves, questions)

    def learn(self, index: int, data: bytes, features: int) -> None:
        self._results[index] = data, features
