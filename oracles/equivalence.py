"""Whether a contract tells two inputs apart, when it speculates at least as far as a core does."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.model import Model, Status
from revizor_rtl.models.rtl.manifest import SpeculationSpec


class Relation(Enum):
    EQUAL = auto()
    SEPARATED = auto()
    UNDECIDED = auto()  # there are too many wrong paths to trace


class Comparison(NamedTuple):
    relation: Relation
    contract: Contract  # with the bounds at which that was settled


def compare(
    model: Model, contract: Contract, core: SpeculationSpec, a: bytes, b: bytes
) -> Comparison:
    if contract.execution and contract.window < core.window:
        contract = replace(contract, window=core.window)
    whole = _deepen(model, contract, core.nesting, a, b)
    if whole.relation is Relation.UNDECIDED:
        # Jumps to anywhere are too many to follow, but a difference on some paths is a difference.
        fewer = replace(contract, btb_targets="address-taken", window=core.window or 1)
        if fewer.rsb_targets == "any":
            fewer = replace(fewer, rsb_targets="call-sites")
        if (part := _deepen(model, fewer, core.nesting, a, b)).relation is Relation.SEPARATED:
            return part
    return whole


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
        contract = replace(contract, nesting=contract.nesting + 1)
