"""Whether a contract tells two inputs apart.

A contract's bounds may allow more wrong paths than can be listed. Those that a core can take are
always traced, and the others as far as a budget of steps goes.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from revizor_rtl.contracts.clause import Instead, offering
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec

_FEW_GUESSES = offering(Instead.OTHER_WAY, Instead.STALE)
_FURTHER_STEPS = 100_000  # for a run, on the paths that the core cannot take


class Relation(Enum):
    EQUAL = auto()
    SEPARATED = auto()
    UNDECIDED = auto()  # there are too many wrong paths to trace


class Comparison(NamedTuple):
    relation: Relation
    contract: Contract  # with the bounds at which that was settled


def shallow(contract: Contract, core: SpeculationSpec) -> Contract:
    """The contract with bounds that are quick to trace, and yet cover most of what a core does."""
    if not contract.execution or contract.needs_policy:
        return contract
    nesting = min(contract.nesting, core.nesting, 2 if contract.execution <= _FEW_GUESSES else 1)
    return replace(contract, window=min(contract.window, core.window) or 1, nesting=nesting)


def shorter(contract: Contract) -> Iterator[Contract]:
    """The contract with ever shorter wrong paths, for a program that has too many long ones."""
    while contract.execution and contract.window > 1:
        yield (contract := replace(contract, window=contract.window // 2))


def compare(
    model: Model,
    contract: Contract,
    core: SpeculationSpec,
    a: bytes,
    b: bytes,
    *,
    whole: bool = False,
) -> Comparison:
    """Without `whole`, only on the wrong paths that both the contract and the core have."""
    start, nesting = shallow(contract, core), min(contract.nesting, core.nesting)
    found = _deepen(model, start, nesting, a, b)
    if found.relation is Relation.UNDECIDED:
        # Jumps to anywhere are too many to follow, but a difference on some paths is a difference.
        fewer = replace(start, btb_targets="address-taken")
        if fewer.rsb_targets == "any":
            fewer = replace(fewer, rsb_targets="call-sites")
        parts = (_deepen(model, one, nesting, a, b) for one in (fewer, *shorter(fewer)))
        part = next((one for one in parts if one.relation is not Relation.UNDECIDED), found)
        if part.relation is Relation.SEPARATED:
            return part
    elif found.relation is Relation.EQUAL and whole and contract.execution:
        with model.within(_FURTHER_STEPS):
            further = _deepen(model, replace(contract, nesting=1), contract.nesting, a, b)
        if further.relation is Relation.SEPARATED:
            return further
    return found


def _deepen(model: Model, contract: Contract, nesting: int, a: bytes, b: bytes) -> Comparison:
    """Nest a level at a time, since each level can multiply the number of paths."""
    while True:
        first, second = model.run(contract, [a, b])
        if first.status != Status.ENDED or second.status != Status.ENDED:
            return Comparison(Relation.UNDECIDED, contract)
        if first.trace != second.trace:
            return Comparison(Relation.SEPARATED, contract)
        if not (first.truncated or second.truncated) or contract.nesting >= nesting:
            return Comparison(Relation.EQUAL, contract)
        deeper = contract.nesting + 1 + contract.nesting // 8
        contract = replace(contract, nesting=min(deeper, nesting))
