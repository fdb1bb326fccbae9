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
    """Deepen the nesting a level at a time, since each level can multiply the number of paths."""
    if contract.execution and contract.window < core.window:
        contract = replace(contract, window=core.window)
    while True:
        first, second = model.run(contract, [a, b])
        if first.status != Status.ENDED or second.status != Status.ENDED:
            return Comparison(Relation.UNDECIDED, contract)
        if first.trace != second.trace:
            return Comparison(Relation.SEPARATED, contract)
        if not (first.truncated or second.truncated) or contract.nesting >= core.nesting:
            return Comparison(Relation.EQUAL, contract)
        contract = replace(contract, nesting=contract.nesting + 1)
