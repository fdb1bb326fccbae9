"""`KnownGuesses`: keeps most classes clear of the speculative leaks that the user has accepted.

The experiments that establish a leak's signature cost as much as a hundred executions. So three
classes in four do not vary the bytes that an accepted kind of leak would show. The fourth varies
them all, so that another bug in the same bytes is still found.
"""

from collections.abc import Collection
from dataclasses import replace

from revizor_rtl.contracts.clause import Clause, Point, all_clauses
from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.fuzzer.harness.causes.transient import guessing
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec

_SOURCES = {
    "access": (Source.ADDRESS,),
    "control": (Source.OUTCOME, Source.TARGET),
    "division": (Source.RS1, Source.RS2),
}
_CLAUSES = [clause for clause in all_clauses() if clause.is_common and Point.TRAP not in clause.at]
_MOST_STEPS = 20_000
_WHOLE_BYTES = bytes([0] + [0xFF] * 255)


class KnownGuesses:
    def __init__(
        self, contract: Contract, core: SpeculationSpec, accepted: Collection[str]
    ) -> None:
        clauses: dict[tuple[Source, ...], set[Clause]] = {}
        for clause in (x for x in _CLAUSES if x not in contract.execution and core.window):
            kinds = (kind for kind in _SOURCES if is_among(f"{clause.cause}:{kind}", accepted))
            if sources := tuple(source for kind in kinds for source in _SOURCES[kind]):
                clauses.setdefault(sources, set()).add(clause)
        self._contracts = [
            replace(
                guessing(core, frozenset(some)),
                observation=tuple(atom for atom in contract.observation if atom.source in sources),
            )
            for sources, some in clauses.items()
        ]

    def held(self, model: Model, base: bytes, seed: int) -> int:
        """A mask of the input's bytes that the class of this seed leaves as they are in `base`."""
        mask = 0
        for contract in self._contracts if seed >> 3 & 3 else ():
            with model.within(_MOST_STEPS):
                _, exposed = model.run_tainted(contract, [base])
            mask |= int.from_bytes(exposed.translate(_WHOLE_BYTES))
        return mask
