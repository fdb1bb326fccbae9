"""What a worker does for `infer`: it runs pairs, and says what could tell each apart."""

import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from random import Random
from typing import NamedTuple

from revizor_rtl.contracts.contract import ALL_BITS, SEQUENTIAL, Atom, Contract
from revizor_rtl.fuzzer.generator.case import Case, generate
from revizor_rtl.fuzzer.generator.profiles import one_at_a_time, only
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.classes import CLASS_SIZE
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.narrow import narrow
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Class, Recipe
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.isa.emulator.model import Status
from revizor_rtl.models.isa.program.ir import Instruction, Program
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, OPTIONAL
from revizor_rtl.models.rtl.sim.environment import Setting
from revizor_rtl.models.rtl.sim.simulator import RtlResult
from revizor_rtl.oracles.hardware.equivalence import shallow
from revizor_rtl.oracles.inference.evidence import (
    FINEST,
    Guesses,
    Reason,
    separating,
    transient_reasons,
)
from revizor_rtl.support.errors import RevizorError

_TRIES, _MOST_SWAPPED = 24, 4
_SWAPPABLE = {m for g in ("load", "store", "multiply", "division", "branch") for m in GROUPS[g]}
# Instructions that meet in a queue, a cache or a predictor, and how many statements that takes.
_CROWDS = [(("load", "store", "division"), count) for count in (3, 5, 8)] + [(("branch",), 48)]
_BOUNDARIES = (0, 0, 1, 2, 0x8000_0000, ALL_BITS)


class Probe(NamedTuple):
    number: int
    candidate: Contract | None  # without one, any inputs are compared
    guesses: Guesses = frozenset()
    explores: bool = False


class Evidence(NamedTuple):
    """Two inputs that the design tells apart."""

    reasons: frozenset[Reason]
    witness: Witness
    refutes: bool  # the candidate calls them equal


@dataclass
class Sample:
    tally: Tally = field(default_factory=Tally)
    differing: list[Evidence] = field(default_factory=list)
    alike: Counter[Atom] = field(default_factory=Counter)  # the pairs that each would tell apart
    failure: tuple[Witness, Diagnosis] | None = None  # a wrong result, a hang or a stop


def _with_word_changed(packed: bytes, places: Sequence[int], random: Random) -> bytes:
    """At one of these offsets. Each way keeps some properties of the word, and changes others."""
    at, elsewhere = random.choices(places, k=2)
    word, other = (int.from_bytes(packed[n : n + 4], "little") for n in (at, elsewhere))
    noise, i, j = random.getrandbits(32), random.randrange(32), random.randrange(32)
    below_top = (1 << max(word.bit_length() - 1, 0)) - 1
    masks = (1 << i, 1 << i % 5, noise & 3, noise & 31, noise & ~31, noise & below_top, noise)
    swapped = word ^ (word >> i ^ word >> j) % 2 * (1 << i | 1 << j)
    lowest = (1 << word.bit_count()) - 1
    others = (swapped, lowest, word + 1, word << 1, word >> i, other, random.choice(_BOUNDARIES))
    word = random.choice([*(word ^ mask for mask in masks), *others]) & ALL_BITS
    return packed[:at] + word.to_bytes(4, "little") + packed[at + 4 :]


def _swapped(program: Program, old: Instruction, op: str) -> Program:
    return program.rewrite(lambda one: [one._replace(op=op) if one is old else one])


class Prober(CaseRunner):
    """Cases take turns: a single instruction, a short program, and a crowd of one kind, each on
    inputs that differ in one word. Against a candidate, every fourth is that of a campaign.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._singles = list(one_at_a_time(recipe.features).values())
        self._probe, self._sample = Probe(0, None), Sample()

    def probe(self, probe: Probe) -> Sample:
        self._probe, self._sample = probe, Sample()
        sample, self._bench.contract = self._sample, probe.candidate or FINEST
        self._drawn = shallow(self._bench.contract, self._bench.manifest.speculation)
        case = self._case(probe.number, True, sample.tally)
        for number in range(self._recipe.drawing.classes(self._recipe.inputs)):
            members = self._class(case, case.plan(number), CLASS_SIZE, sample.tally)
            if members and self._is_directed:
                members = self._neighbours(members, Random(case.plan(number).seed))
            if members and len(members.inputs) > 1:
                sample.failure = self._run_surely(case, members, sample.tally)
            if sample.failure or (probe.candidate and sample.differing):
                break
        if probe.explores and sample.differing:
            self._explore(sample.differing[0].witness, Random(probe.number))
        self._take_counters(sample.tally)
        return sample

    @property
    def _is_directed(self) -> bool:
        return self._probe.candidate is None or self._probe.number % 4 < 3

    def _generate(self, index: int) -> Case:
        if not self._is_directed:
            return super()._generate(index)
        recipe, (turn, kind) = self._recipe, divmod(index, 4 if self._probe.candidate else 3)
        features, profile, statements = recipe.features, recipe.profile, 3 + turn % 10
        if kind == 0 and self._singles:
            lap, which = divmod(turn, len(self._singles))
            (features, profile), statements = self._singles[which], 1 + lap % 2
        elif kind == 2:
            groups, statements = _CROWDS[turn % len(_CROWDS)]
            profile = (
                only(*groups) if features.allowed >= {*GROUPS[groups[0]]} - OPTIONAL else profile
            )
        return generate(stream(recipe.seed, index, statements), features, profile)

    def _neighbours(self, members: Class, random: Random) -> Class:
        """The first input, and others that differ from it in one word that something depends on."""
        model, base = self._bench.model, members.inputs[0]
        first = model.inspect(FINEST, base)
        used = int.from_bytes(first.exposed, "little") & int.from_bytes(
            self._classes.free, "little"
        )
        mask = struct.iter_unpack("<I", used.to_bytes(len(base), "little"))
        places = [4 * number for number, (bits,) in enumerate(mask) if bits]
        others = [_with_word_changed(base, places, random) for _ in range(_TRIES * bool(places))]
        if self._probe.candidate:
            others = self._equal(base, others)
        kept = {
            result.trace: (packed, result)
            for packed, result in zip(others, model.run(FINEST, others), strict=True)
            if result.status == Status.ENDED
        }
        kept.pop(first.result.trace, None)
        inputs, expected = zip((base, first.result), *list(kept.values())[:7], strict=True)
        return Class(members.setting, inputs, expected)

    def _compare(
        self, case: Case, members: Class, results: Sequence[RtlResult], tally: Tally
    ) -> None:
        bench, (setting, inputs, _) = self._bench, members
        if not self._probe.candidate:
            tally.compared += len(inputs)
            self._note_all(self._witness(case, setting, inputs[:1], True), inputs, results, 1)
        elif pair := self._find_pair(inputs, results, tally):
            like = self._witness(case, setting, inputs[:1], True)
            self._note(like, (pair.a, narrow(bench, setting, *pair)), refutes=True)

    def _explore(self, witness: Witness, random: Random) -> None:
        """A rare pair has many reasons. Pairs near it say which is the true one, and for what else.

        Those have other values in the words that differ, or another instruction of the same class.
        """
        bench = self._bench
        setting, (a, b), _ = stage(bench, witness)
        words = [at for at in range(0, len(a), 4) if a[at : at + 4] != b[at : at + 4]]
        near = [_with_word_changed(one, words, random) for one in (a, b) * (_TRIES // 2)]
        traces = (bench.model.inspect(FINEST, one).trace for one in (a, b))
        exposing = [
            bench.image.instruction_at(x.pc) for x, y in zip(*traces, strict=False) if x != y
        ]
        self._run_freely(witness, setting, [a, b, *near])

        swappable = [one for one in exposing if one.op in _SWAPPABLE]
        for old in list({id(one): one for one in swappable}.values())[:_MOST_SWAPPED]:
            for op in GROUPS[OPERATIONS[old.op].group]:
                if op in self._recipe.features.allowed - {old.op} and isinstance(
                    witness.program, Program
                ):
                    other = replace(witness, program=_swapped(witness.program, old, op))
                    with suppress(RevizorError):  # it no longer ends
                        self._run_freely(other, *stage(bench, other)[:2])

    def _run_freely(self, witness: Witness, setting: Setting, inputs: Sequence[bytes]) -> None:
        """Of the inputs, only those count that trap no more than the generator's would."""
        bench, may_trap = self._bench, "faults" in self._recipe.features.allowed
        kept = [
            (one, result)
            for one, result in zip(inputs, bench.model.run(SEQUENTIAL, inputs), strict=True)
            if result.status == Status.ENDED and (may_trap or result.outcome.trap == NO_TRAP)
        ]
        inputs = [one for one, _ in kept]
        results = bench.run(setting, inputs)
        if not any(bench.is_wrong(x, y) for (_, x), y in zip(kept, results, strict=True)):
            self._note_all(witness, inputs, results, 2)

    def _note_all(
        self, like: Witness, inputs: Sequence[bytes], results: Sequence[RtlResult], firsts: int
    ) -> None:
        """Each of the first few inputs is paired with all after it."""
        for i, j in (pair for pair in combinations(range(len(inputs)), 2) if pair[0] < firsts):
            if results[i].digests[:] != results[j].digests[:]:
                self._note(like, (inputs[i], inputs[j]))
            elif not self._probe.candidate:
                self._sample.alike.update(self._separating(inputs[i], inputs[j]))

    def _separating(self, *pair: bytes) -> set[Atom]:
        traces = (self._bench.model.inspect(FINEST, packed).trace for packed in pair)
        return separating(self._bench.image, *traces)

    def _note(self, like: Witness, pair: Sequence[bytes], refutes: bool = False) -> None:
        bench, core = self._bench, self._bench.manifest.speculation
        reasons = frozenset(map(Reason, self._separating(*pair)))
        if not refutes and any(known.reasons <= reasons for known in self._sample.differing):
            return
        if core.window:
            known, is_explained = self._probe.guesses, bool(reasons)
            reasons |= transient_reasons(
                bench.model,
                bench.image,
                core,
                pair,
                known,
                is_explained,
                bench.target.passes_fences,
            )
        inputs = tuple(bench.image.unpack_input(packed, like.inputs[0]) for packed in pair)
        self._sample.differing.append(Evidence(reasons, replace(like, inputs=inputs), refutes))
