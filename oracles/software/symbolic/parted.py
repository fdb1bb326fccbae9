"""`PathPairs`: compares the whole traces of every two paths, for a contract that hides the path."""

from itertools import zip_longest

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.executor import Coverage, Event, Path
from revizor_rtl.oracles.software.symbolic.limits import Exhausted, Undecided
from revizor_rtl.oracles.software.symbolic.solver import Solver
from revizor_rtl.oracles.software.symbolic.terms import Word
from revizor_rtl.oracles.software.symbolic.witness import Violation, narrowed

_MAX_PATHS, _MAX_PATHS_AFTER_A_LEAK = 1024, 16


class PathPairs:
    def __init__(self, solver: Solver, coverage: Coverage) -> None:
        self.violations: dict[int, list[Violation]] = {}
        self._solver, self._coverage = solver, coverage
        self._paths: list[Path] = []
        self._twin = t.Twins()

    def add(self, path: Path) -> None:
        self._paths.append(path)
        for other in self._paths:
            try:
                self._compare(other, path)
            except Undecided as why:
                self._coverage.undecided[f"{why} on a pair of paths"] = None
        if len(self._paths) >= (_MAX_PATHS_AFTER_A_LEAK if self.violations else _MAX_PATHS):
            raise Exhausted("secrets choose among too many paths to compare each with each")

    def _compare(self, first: Path, second: Path) -> None:
        twin = self._twin
        if any(t.not_(c) in second.implied for c in first.conditions if not t.is_secret(c)):
            return
        agreements = [
            (max(at, other_at), t.eq(value, twin(other)))
            for (at, value), (other_at, other) in zip(first.released, second.released, strict=False)
        ]
        places: list[tuple[Event, Word]] = []
        for position, (a, b) in enumerate(zip_longest(first.trace, second.trace)):
            comparable = a and b and (a.source, a.depth) == (b.source, b.depth)
            differs = t.ne(a.value, twin(b.value)) if comparable else 1
            if differs != 0:
                agreed = (equal for at, equal in agreements if at <= position)
                places.append((a or b, t.fold(t.and_, agreed, differs)))
            if differs == 1:
                break

        conditions = [*first.conditions, *map(twin, second.conditions)]
        conditions.append(t.fold(t.or_, (differs for _, differs in places), 0))
        if found := self._solver.find(conditions):
            found = narrowed(found, conditions)
            event = next(event for event, differs in places if found(differs))
            parting = [c for c in first.conditions if not found(twin(c))][:1]
            secrets = {key for x in (event.value, *parting) for key in found.secrets_in(x)}
            violation = Violation(event.pc, event.source, found, sorted(secrets), event.clause)
            self.violations.setdefault(event.pc, [violation])
