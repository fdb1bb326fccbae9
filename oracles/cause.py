"""Why a design tells apart two inputs that a contract calls equal.

The cause is the smallest set of execution clauses that separates the pair on the model. It is
`sequential` if only a finer observation does. A design's squashes, if it reports them, settle ties.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, zip_longest
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Clause, Contract, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.model import Model
from revizor_rtl.models.rtl.manifest import SpeculationSpec
from revizor_rtl.models.rtl.simulator import Squash
from revizor_rtl.oracles.equivalence import Relation, compare

# Without squashes to go by, a clause that allows fewer paths comes first.
CAUSES = {
    Clause.COND: "pht",
    Clause.BPAS: "stl",
    Clause.FAULT: "exception",
    Clause.RSB: "rsb",
    Clause.BTB: "btb",
    Clause.PSF: "psf",
    Clause.SLS: "sls",
}
_MAX_CLAUSES = 3
_MAX_NESTING = 4
_WIDER_TARGETS = (
    (Clause.RSB, partial(replace, rsb_targets="call-sites")),
    (Clause.BTB, partial(replace, btb_targets="any")),
    (Clause.RSB, partial(replace, rsb_targets="any")),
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
    for clauses, candidate in _candidates(contract, core, _suspects(squashes, diverged_at)):
        relation, settled = compare(model, candidate, bounds, *pair)
        if relation is Relation.SEPARATED:
            traces = (model.inspect(settled, packed).trace for packed in pair)
            first = next((x or y for x, y in zip_longest(*traces) if _seen(x) != _seen(y)), None)
            cause = CAUSES[clauses[0]] if clauses else "sequential"
            return Attribution(cause, clauses, *((first.pc, first.source) if first else ()))
    return Attribution("unknown")


def _seen(observation: tuple[object, ...] | None) -> object:
    return observation and observation[1:]


def _suspects(squashes: Sequence[Squash] | None, diverged_at: int) -> list[Clause] | None:
    """The clauses behind squashes of issued work, first the one open at the divergence."""
    if squashes is None:
        return None
    clauses = {cause: clause for clause, cause in CAUSES.items()}
    nearest = sorted(squashes, key=lambda s: (s.cycle < diverged_at, abs(s.cycle - diverged_at)))
    return list(
        dict.fromkeys(clauses[s.cause] for s in nearest if s.transient and s.cause in clauses)
    )


def _candidates(
    contract: Contract, core: SpeculationSpec, suspects: list[Clause] | None
) -> Iterator[tuple[tuple[Clause, ...], Contract]]:
    """Weaker contracts, likeliest first, each with the execution clauses that it adds."""
    constant_time = (*contract.observation, *load_contract("ct-seq").observation)
    base = replace(contract, observation=tuple(dict.fromkeys(constant_time)))

    def finer(atoms: tuple[Atom, ...]) -> tuple[tuple[Clause, ...], Contract]:
        return (), replace(base, observation=base.observation + atoms)

    def speculative(leaders: Sequence[Clause]) -> Iterator[tuple[tuple[Clause, ...], Contract]]:
        order = [c for c in dict.fromkeys([*leaders, *CAUSES]) if c not in contract.execution]
        for size in range(1, _MAX_CLAUSES + 1):
            for clauses in combinations(order, size):
                if clauses[0] in leaders:
                    yield clauses, _with_clauses(base, clauses, core.window)
        for clause, wider in _WIDER_TARGETS:
            if clause in leaders and clause in order:
                yield (clause,), wider(_with_clauses(base, (clause,), core.window))

    # If constant time alone separates the pair, so does every contract below, to no purpose.
    yield finer(())
    likely = list(CAUSES) if suspects is None else suspects
    if core.window:
        yield from speculative(likely)
    yield from map(finer, _FINER)
    if core.window and suspects is not None:
        yield from speculative([clause for clause in CAUSES if clause not in likely])


def _with_clauses(contract: Contract, clauses: tuple[Clause, ...], window: int) -> Contract:
    """Jumps go wrong only to their likeliest targets: with any target, they explain anything."""
    weaker = replace(
        contract, execution=contract.execution | set(clauses), window=window, nesting=1
    )
    if Clause.BTB in clauses:
        weaker = replace(weaker, btb_targets="address-taken")
    if Clause.RSB in clauses:
        weaker = replace(weaker, rsb_targets="caller")
    return weaker
