"""`Executed`: which instructions of a case its executions have really run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.fuzzer.generator.profiles import HOLE
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.causes.transient import reach
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.isa.emulator.model import MAX_OBSERVATIONS

_PATH = Contract("path", (Atom(Source.PC),))


class Executed:
    def __init__(self, bench: Bench, has_holes: bool) -> None:
        """For the case that is on the bench."""
        self._bench = bench
        self._counts: dict[int, Counter[int]] = {}  # by the executions that each stands for
        self._reached: set[int] = set()
        # A template's hole may be meant for a wrong path.
        self._paths = None
        if has_holes:
            self._paths = replace(reach(bench.manifest.speculation), observation=_PATH.observation)

    def note(self, inputs: Sequence[bytes], take_one_path: bool) -> None:
        """An instruction that traps counts too."""
        counts = self._counts.setdefault(len(inputs) if take_one_path else 1, Counter())
        for packed in inputs[:1] if take_one_path else inputs:
            counts.update(self._bench.model.events(_PATH, packed, MAX_OBSERVATIONS)[::4])
            if self._paths:
                events = self._bench.model.events(self._paths, packed, MAX_OBSERVATIONS)
                self._reached.update(events[::4])

    def add_to(self, tally: Tally) -> None:
        at = self._bench.image.instruction_at
        for executions, counts in self._counts.items():
            for pc, count in counts.items():
                tally.instructions[at(pc).op] += count * executions
        sources = filter(None, (at(pc).source for pc in self._reached))
        tally.holes.update(source.line for source in sources if source.file == HOLE)
