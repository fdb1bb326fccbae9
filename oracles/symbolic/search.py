"""The search for two inputs that agree on what is public and have different contract traces."""

from dataclasses import dataclass, field

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.image import Image
from revizor_rtl.oracles.symbolic.executor import Coverage, Path
from revizor_rtl.oracles.symbolic.levels import Levels
from revizor_rtl.oracles.symbolic.limits import Exhausted, Limits
from revizor_rtl.oracles.symbolic.lockstep import Enough, Lockstep, Parted
from revizor_rtl.oracles.symbolic.memory import NEVER
from revizor_rtl.oracles.symbolic.parted import PathPairs
from revizor_rtl.oracles.symbolic.placement import Placement
from revizor_rtl.oracles.symbolic.semantics import Semantics
from revizor_rtl.oracles.symbolic.solver import Solver
from revizor_rtl.oracles.symbolic.start import Start
from revizor_rtl.oracles.symbolic.traces import Traces
from revizor_rtl.oracles.symbolic.valuation import Valuation
from revizor_rtl.oracles.symbolic.witness import Violation
from revizor_rtl.oracles.symbolic.wrong_paths import EVERYWHERE, Focus

_FIRST_EFFORT, _SECOND_EFFORT = 2_000, 50_000


@dataclass
class Search:
    coverage: Coverage = field(default_factory=Coverage)
    violations: list[Violation] = field(default_factory=list)
    examples: list[Valuation] = field(default_factory=list)  # inputs that take different paths
    queries: int = 0
    interrupted: bool = False
    cut_short: bool = False  # some wrong paths cost more than the effort that they were given


def search(
    image: Image,
    contract: Contract,
    start: Start,
    limits: Limits,
    first_only: bool = False,
    placement: Placement | None = None,
    focus: Focus = EVERYWHERE,
) -> Search:
    """Ctrl-C ends it with what it has found, and sets `interrupted`.

    With `first_only` it ends at the first leak. Costly wrong paths are cut short at first, so that
    they hide no plain leak further on. Unless there is one, the search then starts again.
    """
    solver, effort = Solver(limits), _FIRST_EFFORT
    while True:
        result = _search(
            image, contract, start, solver, first_only, placement, focus._replace(effort=effort)
        )
        if not result.cut_short or result.coverage.undecided:
            return result
        if result.violations:
            result.coverage.bounds["wrong paths that multiply are cut short after a leak"] = None
            return result
        effort = _SECOND_EFFORT if effort == _FIRST_EFFORT else NEVER


def _search(
    image: Image,
    contract: Contract,
    start: Start,
    solver: Solver,
    first_only: bool,
    placement: Placement | None,
    focus: Focus,
) -> Search:
    result = Search()
    engine = Levels if contract.classes and not contract.execution else Lockstep
    lockstep = engine(
        Semantics(image, contract, placement=placement, start=start),
        solver,
        result.coverage,
        first_only,
        focus,
    )
    pairs = PathPairs(solver, result.coverage)
    try:
        try:
            lockstep.run(start)
            result.cut_short = lockstep.wrong_paths.cut_short
        except Parted:
            whole = Semantics(image, contract, whole_traces=True, placement=placement)
            Traces(whole, solver, result.coverage, pairs.add).run(start)
    except Enough:
        result.cut_short = lockstep.wrong_paths.cut_short and not lockstep.violations
    except (Exhausted, MemoryError) as why:
        result.coverage.undecided[str(why) or "memory ran out"] = None
    except KeyboardInterrupt:
        result.coverage.undecided["the check was interrupted"] = None
        result.interrupted = True

    found = pairs.violations | lockstep.violations
    result.violations = [violation for pc in sorted(found) for violation in found[pc]]
    result.examples, result.queries = lockstep.examples, solver.queries
    return result


def whole_paths(image: Image, contract: Contract, start: Start, limits: Limits) -> list[Path]:
    """Each path with its trace: one, for a given input. Raises `Exhausted`."""
    paths: list[Path] = []
    semantics = Semantics(image, contract, whole_traces=True)
    Traces(semantics, Solver(limits), Coverage(), paths.append).run(start)
    return paths
