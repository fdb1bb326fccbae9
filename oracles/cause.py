"""Why a design tells apart two inputs that a contract calls equal.

The cause is the smallest set of execution clauses that separates the pair on the model. It is
`sequential` if only a finer observation does. A design's squashes, if it reports them, settle ties.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, zip_longest
from typing import NamedTuple

from revizor_rtl.contracts.contract import (
    CAUSES,
    Atom,
    BtbTargets,
    Clause,
    Contract,
    RsbTargets,
    Source,
)
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.model import Model
from revizor_rtl.models.rtl.manifest import SpeculationSpec
from revizor_rtl.models.rtl.simulator import Squash
from revizor_rtl.oracles.equivalence import Relation, compare

BTU = "btu"

_REPLAYED = (Clause.COND, Clause.RSB, Clause.BTB)
_MAX_NESTING = 4
_PATH = (Source.PC, Source.TARGET, Source.OUTCOME)

# A jump that may go anywhere explains nearly anything, so targets widen only as a last resort.
# Each row has the clause that it widens, the targets, and the most clauses to combine.
_TARGETS: tuple[tuple[Clause | None, BtbTargets, RsbTargets, int], ...] = (
    (None, "address-taken", "caller", 3),
    (Clause.RSB, "address-taken", "call-sites", 3),
    (Clause.BTB, "any", "caller", 1),
    (Clause.RSB, "address-taken", "any", 1),
)

# Beyond constant time, from what hardware most often leaks to everything that a program computes.
_FINER = (
    (Atom(Source.RS2, ("shift",), mask=31),),
    (Atom(Source.RS1, ("multiply",)), Atom(Source.RS2, ("multiply",))),
    (Atom(Source.RS2, ("store",)),),
    (Atom(Source.RS1, ("branch", "shift")), Atom(Source.RS2, ("branch",))),
    (Atom(Source.RS1), Atom(Source.RS2)),
    (Atom(Source.RESULT),),
)


class Attribution(NamedTuple):
    cause: str
    clauses: tuple[Clause, ...] = ()  # what the contract lacks
    transmitter: int | None = None  # the address of the first instruction to expose the difference
    exposes: Source | None = None
    contract: Contract | None = None  # the weaker one that separates the pair


_Candidate = tuple[tuple[Clause, ...], Contract]
"""A weaker contract, and the execution clauses that it adds."""


def attribute(
    model: Model,
    contract: Contract,
    core: SpeculationSpec,
    pair: tuple[bytes, bytes],
    squashes: Sequence[Squash] | None,
    diverged_at: int,
) -> Attribution:
    """`squashes` are those of both runs, or None for a design that reports none."""
    bounds = SpeculationSpec(window=core.window, nesting=min(core.nesting, _MAX_NESTING))
    for clauses, candidate in _candidates(contract, core.window, squashes, diverged_at):
        relation, settled = compare(model, candidate, bounds, *pair)
        if relation is Relation.SEPARATED:
            traces = (model.inspect(settled, packed).trace for packed in pair)
            first = next((x or y for x, y in zip_longest(*traces) if _seen(x) != _seen(y)), None)
            cause = _cause(clauses[0], squashes or ()) if clauses else "sequential"
            return Attribution(cause, clauses, first and first.pc, first and first.source, settled)
    return Attribution("unknown")


def _cause(clause: Clause, squashes: Sequence[Squash]) -> str:
    """A wrong trace sends fetch where a predictor could, and only the design can say which did."""
    seen = {squash.cause for squash in squashes}
    is_replayed = clause in _REPLAYED and BTU in seen and CAUSES[clause] not in seen
    return BTU if is_replayed else CAUSES[clause]


def _seen(observation: tuple[object, ...] | None) -> object:
    return observation and observation[1:]


def _candidates(
    contract: Contract, window: int, squashes: Sequence[Squash] | None, diverged_at: int
) -> Iterator[_Candidate]:
    """The likeliest come first."""
    # If constant time alone separates the pair, so does every later candidate, to no purpose.
    base = replace(contract, both_paths=False)
    if contract.both_paths:
        yield (), base
    for atom in sorted(load_contract("ct-seq").observation, key=lambda a: a.source not in _PATH):
        if atom not in base.observation:
            base = replace(base, observation=(*base.observation, atom))
            yield (), base

    finer = [((), replace(base, observation=base.observation + atoms)) for atoms in _FINER]
    if not window:
        yield from finer
        return

    # The window that was open at the divergence closes with the first squash after it.
    transient = [squash for squash in squashes or () if squash.transient]
    transient.sort(key=lambda s: (s.cycle < diverged_at, abs(s.cycle - diverged_at)))
    by_cause = {cause: clause for clause, cause in CAUSES.items()}
    suspects = [by_cause[squash.cause] for squash in transient if squash.cause in by_cause]
    # These come last: a right trace looks wrong to a branch that got a stale value.
    suspects += _REPLAYED * any(squash.cause == BTU for squash in transient)
    # One squash can remove an instruction that was about to cause another.
    seen = {squash.cause for squash in squashes or ()}
    rest = sorted((c for c in CAUSES if c not in suspects), key=lambda c: CAUSES[c] not in seen)
    others = _speculative(base, window, rest)

    yield from _speculative(base, window, suspects)
    nothing_was_transient = squashes is not None and not transient
    yield from chain(finer, others) if nothing_was_transient else chain(others, finer)


def _speculative(base: Contract, window: int, leaders: Sequence[Clause]) -> Iterator[_Candidate]:
    """The sets of clauses that have one of `leaders` first, smallest first."""
    order = [c for c in dict.fromkeys([*leaders, *CAUSES]) if c not in base.execution]
    for widened, btb, rsb, most in _TARGETS:
        for size in range(1, most + 1):
            for clauses in combinations(order, size):
                if clauses[0] not in leaders or (widened and widened not in clauses):
                    continue
                yield (
                    clauses,
                    replace(
                        base,
                        execution=base.execution | set(clauses),
                        window=window,
                        nesting=1,
                        btb_targets=btb if Clause.BTB in clauses else base.btb_targets,
                        rsb_targets=rsb if Clause.RSB in clauses else base.rsb_targets,
                    ),
                )
