"""What a worker does for `infer`: it runs pairs, and says what could tell each apart."""

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from revizor_rtl.contracts.contract import ALL_BITS, Atom, Contract
from revizor_rtl.fuzzer.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.generator.case import STATEMENT_BYTES, STATEMENTS_AT, Case, generate, stream
from revizor_rtl.fuzzer.generator.profiles import one_at_a_time
from revizor_rtl.fuzzer.minimiser.narrow import narrow
from revizor_rtl.fuzzer.runner import CLASS_SIZE, CaseRunner, Class, Recipe
from revizor_rtl.fuzzer.tally import Tally
from revizor_rtl.models.isa.model import Status
from revizor_rtl.models.rtl.simulator import RtlResult
from revizor_rtl.oracles.evidence import FINEST, Guesses, Reason, separating, transient_reasons

_TRIES, _MOST_PAIRS = 24, 2
_BOUNDARIES = (0, 0, 1, 2, 0x8000_0000, ALL_BITS)


class Probe(NamedTuple):
    number: int
    candidate: Contract | None  # without one, any inputs are compared
    guesses: Guesses = frozenset()


class Evidence(NamedTuple):
    """Two inputs that the design tells apart."""

    reasons: frozenset[Reason]
    witness: Witness


@dataclass
class Sample:
    tally: Tally = field(default_factory=Tally)
    differing: list[Evidence] = field(default_factory=list)
    alike: Counter[Atom] = field(default_factory=Counter)  # the pairs that each would tell apart
    failure: tuple[Witness, Diagnosis] | None = None  # a wrong result, a hang or a stop


def _changed(word: int, other: int, random: Random) -> int:
    """Each way keeps some properties of a word, and changes others."""
    noise, i, j = random.getrandbits(32), random.randrange(32), random.randrange(32)
    below_top = (1 << max(word.bit_length() - 1, 0)) - 1
    masks = (1 << i, 1 << i % 5, noise & 3, noise & 31, noise & ~31, noise & below_top, noise)
    swapped = word ^ (word >> i ^ word >> j) % 2 * (1 << i | 1 << j)
    others = (swapped, word + 1, word << 1, word >> i, other, random.choice(_BOUNDARIES))
    return random.choice([*(word ^ mask for mask in masks), *others]) & ALL_BITS


class Prober(CaseRunner):
    """Of four cases, one tries a single instruction and one a short program, on inputs that differ
    in one word. Against a candidate, the other two are those of a campaign.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._singles = list(one_at_a_time(recipe.features).values())
        self._probe, self._sample = Probe(0, None), Sample()

    def probe(self, probe: Probe) -> Sample:
        self._probe, self._sample = probe, Sample()
        sample, self._bench.contract = self._sample, probe.candidate or FINEST
        case = self._case(probe.number, True, sample.tally)
        for number in range(self._recipe.classes):
            members = self._class(case, case.plan(number), CLASS_SIZE, sample.tally)
            if members and self._is_directed:
                members = self._neighbours(members, Random(case.plan(number).seed))
            if members and len(members.inputs) > 1:
                sample.failure = self._run_surely(case, members, sample.tally)
            if sample.failure or (probe.candidate and len(sample.differing) >= _MOST_PAIRS):
                break
        self._take_counters(sample.tally)
        return sample

    @property
    def _is_directed(self) -> bool:
        return self._probe.candidate is None or self._probe.number % 4 < 2

    def _generate(self, index: int) -> Case:
        if not self._is_directed:
            return super()._generate(index)
        recipe, statements = self._recipe, 3 + index // 2 % 10
        features, profile = recipe.features, recipe.profile
        if index % 2 == 0 and self._singles:
            turn, which = divmod(index // (4 if self._probe.candidate else 2), len(self._singles))
            (features, profile), statements = self._singles[which], 1 + turn % 2
        data = stream(recipe.seed, index)[: STATEMENTS_AT + statements * STATEMENT_BYTES]
        return generate(data, features, profile)

    def _neighbours(self, members: Class, random: Random) -> Class:
        """The first input, and others that differ from it in one word that something depends on."""
        model, base, candidate = self._bench.model, members.inputs[0], self._probe.candidate
        first, words = model.inspect(FINEST, base), struct.unpack(f"<{len(base) // 4}I", base)
        used = int.from_bytes(first.exposed, "little") & int.from_bytes(self._free, "little")
        mask = struct.unpack(f"<{len(words)}I", used.to_bytes(len(base), "little"))
        places, others = [at for at, bits in enumerate(mask) if bits], []
        for at in random.choices(places, k=_TRIES) if places else ():
            word = _changed(words[at], words[random.choice(places)], random)
            others.append(base[: 4 * at] + word.to_bytes(4, "little") + base[4 * at + 4 :])
        results = model.run(FINEST, others)
        traces = [one.trace for one in model.run(candidate, [base, *others])] if candidate else []
        kept = {
            result.trace: (packed, result)
            for number, (packed, result) in enumerate(zip(others, results, strict=True), 1)
            if result.status == Status.ENDED and (not traces or traces[number] == traces[0])
        }
        kept.pop(first.result.trace, None)
        inputs, expected = zip((base, first.result), *list(kept.values())[:7], strict=True)
        return Class(members.setting, inputs, expected)

    def _compare(
        self, case: Case, members: Class, results: Sequence[RtlResult], tally: Tally
    ) -> None:
        bench, (setting, inputs, _) = self._bench, members
        if self._probe.candidate:
            if pair := self._find_pair(inputs, results, tally):
                self._note(case, members, pair.a, narrow(bench, setting, *pair))
            return
        tally.compared += len(inputs)
        for other, result in zip(inputs[1:], results[1:], strict=True):
            if result.digests[:] != results[0].digests[:]:
                self._note(case, members, inputs[0], other)
            else:
                self._sample.alike.update(self._separating(inputs[0], other))

    def _separating(self, *pair: bytes) -> set[Atom]:
        traces = (self._bench.model.inspect(FINEST, packed).trace for packed in pair)
        return separating(self._bench.image, *traces)

    def _note(self, case: Case, members: Class, *pair: bytes) -> None:
        bench, core = self._bench, self._bench.manifest.speculation
        reasons = frozenset(map(Reason, self._separating(*pair)))
        if core.window:
            known, is_explained = self._probe.guesses, bool(reasons)
            reasons |= transient_reasons(bench.model, bench.image, core, pair, known, is_explained)
        if all(reasons != known.reasons for known in self._sample.differing):
            witness = self._witness(case, members.setting, pair, True)
            self._sample.differing.append(Evidence(reasons, witness))
