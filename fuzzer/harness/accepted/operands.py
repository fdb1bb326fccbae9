"""`KnownOperands`: accepted leaks that the model can foresee, so that they need no experiments."""

from collections.abc import Collection, Hashable, Sequence
from itertools import zip_longest

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.causes.alone import runs_alone
from revizor_rtl.fuzzer.harness.causes.properties import View, views
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.table import OPERATIONS

_MOST_EVENTS = 1 << 16
_MOST_WORDS = 12  # that are tried one by one

Shown = list[tuple[str, Hashable]]
"""For each instruction of a run that has an accepted leak: its signature, and what it shows."""


class KnownOperands:
    def __init__(self, bench: Bench, patterns: Collection[str]) -> None:
        """Which property each instruction shows is measured on the design, and not assumed."""
        self._bench = bench
        self._views: dict[str, tuple[str, View]] = {}
        known = views(bench.target.machine.isa.xlen)
        for op in OPERATIONS.keys() - bench.target.design.unsupported:
            head, twin = f"sequential:{OPERATIONS[op].group}", runs_alone(op)
            accepted = [name for name in known if is_among(f"{head}:{name}", patterns)]
            if accepted and twin and OPERATIONS[op].effect is Effect.COMPUTE:
                name = bench.laboratory.alone.leak(twin).view
                self._views |= {op: (f"{head}:{name}", known[name])} if name in accepted else {}
        ops = tuple(sorted(self._views))
        self._contract = Contract("operands", (Atom(Source.RS1, ops), Atom(Source.RS2, ops)))

    def __bool__(self) -> bool:
        return bool(self._views)

    def shown(self, packed: bytes) -> Shown:
        events, at = (
            self._bench.model.events(self._contract, packed, _MOST_EVENTS),
            self._bench.image,
        )
        views = (self._views[at.instruction_at(pc).op] for pc in events[0::8])
        operands = zip(views, events[2::8], events[6::8], strict=True)
        return [(signature, view(x, y)) for (signature, view), x, y in operands]

    def levelled(self, inputs: Sequence[bytes]) -> tuple[list[bytes], set[str]]:
        """The inputs, changed as little as need be to show the accepted leaks what the first does,
        and the signatures for which any had to change.
        """
        base, *others = inputs
        wanted, signatures, levelled = self.shown(base), set(), [base]
        _, depends = self._bench.model.run_tainted(self._contract, [base])
        words = [at for at in range(0, len(base), 4) if any(depends[at : at + 4])]
        for other in others:
            sides = zip_longest(wanted, self.shown(other))
            if first := next((x or y for x, y in sides if x != y), None):
                signatures.add(first[0])
                other = self._nearest(base, other, words, wanted)
            levelled.append(other)
        return levelled, signatures

    def _nearest(self, base: bytes, other: bytes, words: list[int], wanted: Shown) -> bytes:
        differing = [at for at in words if base[at : at + 4] != other[at : at + 4]]
        mixed = bytearray(other)
        for at in differing:
            mixed[at : at + 4] = base[at : at + 4]
        for at in differing[:_MOST_WORDS] if differing[1:] else ():
            mixed[at : at + 4] = other[at : at + 4]
            if self.shown(bytes(mixed)) != wanted:
                mixed[at : at + 4] = base[at : at + 4]
        return bytes(mixed)
