"""`Synthesis`: changes a few words of an input, so that goals hold and all else stays as it is.

The same seed gives the same inputs on any machine. They are proposals: the model confirms them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from random import Random
from typing import TYPE_CHECKING

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.oracles.hardware.synthesis.dataflow import Dataflow, Value
from revizor_rtl.oracles.hardware.synthesis.goals import Goal, draw_goal
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.limits import Undecided
from revizor_rtl.oracles.software.symbolic.semantics import Semantics
from revizor_rtl.oracles.software.symbolic.terms import COSTLY, Origin, Word

if TYPE_CHECKING:
    from revizor_rtl.oracles.software.symbolic.smt import Smt

_GOALS = 8  # that are tried for one input
_EFFORT = 20_000  # Z3's steps for one
_DEEPEST = 24
_INPUT = Origin("input")


def _bits(mask: int) -> list[int]:
    found = []
    while mask:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return found


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


class Synthesis:
    """For the image that is on the model. Z3 gets at most `questions`, in all."""

    def __init__(
        self,
        model: Model,
        image: Image,
        contract: Contract,
        constants: Sequence[int],
        questions: int,
    ) -> None:
        self._model, self._semantics, self._constants = model, Semantics(image, contract), constants
        self._questions = questions

    def reach(self, packed: bytes, free: bytes, seed: int) -> bytes:
        """An input that turns the other way at some branch, or else has rare operands anywhere."""
        with t.workspace(self._semantics.image.isa.xlen):
            flow, random = Dataflow(self._semantics, self._model, packed, free), Random(seed)
            turns = [step for step in flow.steps if step.op.effect is Effect.BRANCH]
            equalities = [step for step in turns if step.op.mnemonic in ("beq", "bne")]
            if turns and random.random() < 0.5:
                _, a, b, outcome = step = random.choice(equalities or turns)
                goal: Goal = ((outcome, 1 - outcome.bits),)
                if step in equalities and a.bits != b.bits:
                    goal = ((a, b.bits), (b, b.bits)) if a.inputs else ((b, a.bits),)
                return self._meeting(flow, flow.path[: flow.path.index(outcome)], [goal], random)
            return self._meeting(
                flow, flow.path, self._goals(flow, flow.path, 1, random)[0], random
            )

    def siblings(self, packed: bytes, free: bytes, count: int, seed: int) -> list[bytes]:
        """Up to `count` inputs that expose what this one does, and meet goals that it does not."""
        with t.workspace(self._semantics.image.isa.xlen):
            flow, random = Dataflow(self._semantics, self._model, packed, free), Random(seed)
            kept = flow.path + flow.exposed
            batches = self._goals(flow, kept, count, random)
            found = [self._meeting(flow, kept, goals, random) for goals in batches]
            return [one for one in dict.fromkeys(found) if one != packed]

    def _goals(
        self, flow: Dataflow, kept: Sequence[Value], count: int, random: Random
    ) -> list[list[Goal]]:
        """Each class of instructions gets the same share, however rare it is. Within a class,
        most goes to those whose operands can be anything.
        """
        steps, loose = flow.steps, ~_union(value.inputs for value in kept)
        sizes, weights = Counter[str](), []
        groups = [OPERATIONS[step.op.mnemonic].group for step in steps]
        for step, group in zip(steps, groups, strict=True):
            weights.append(4 ** sum(bool(value.levers & loose) for value in step[1:]))
            sizes[group] += 1
        shares = [weight / sizes[group] for weight, group in zip(weights, groups, strict=True)]
        chosen = random.choices(range(len(steps)), shares, k=_GOALS * count) if steps else []
        goals = [draw_goal(steps[at], self._constants, random) for at in chosen]
        return [goals[first::count] for first in range(count)]

    def _meeting(
        self, flow: Dataflow, kept: Sequence[Value], goals: Iterable[Goal], random: Random
    ) -> bytes:
        """Goals that share no word are met one by one, and the others are passed over."""
        packed, taken = bytearray(flow.packed), 0
        cells = memoryview(packed).cast("Q" if t.XLEN == 64 else "I")
        loose = ~_union(value.inputs for value in kept)
        for goal in goals:
            unmet = [value for value, wanted in goal if value.bits != wanted]
            involved = _union(value.inputs for value, _ in goal)
            if not unmet or involved & taken or not all(value.inputs for value in unmet):
                continue
            chosen = [random.choice(_bits(v.levers & loose or v.inputs)) for v in unmet]
            changed = _union(1 << word for word in chosen)
            if changed & ~loose:
                goal = (*goal, *((value, value.bits) for value in kept if value.inputs & changed))
                involved = _union(value.inputs for value, _ in goal)
            if involved & taken or any(value.depth > _DEEPEST for value, _ in goal):
                continue
            present = {word: cells[word] for word in chosen}
            if words := _guess(goal, chosen, present, random) or self._ask(goal, present):
                taken |= involved
                for word, bits in words.items():
                    cells[word] = bits
        return bytes(packed)

    def _ask(self, goal: Goal, present: Mapping[int, int]) -> Mapping[int, int]:
        if not self._questions:
            return {}
        origins = {word: _INPUT._replace(name=f"word{n}") for n, word in enumerate(present)}
        with t.workspace(t.XLEN):
            conditions = [*_conditions(goal, {w: t.variable(o) for w, o in origins.items()})]
            if 0 in conditions or any(x.op in COSTLY for x in t.postorder(conditions)):
                return {}
            self._questions -= 1
            try:
                found = self._smt.solve(conditions, 0)
            except Undecided:
                return {}
        return {w: found[o, 0] for w, o in origins.items() if found and (o, 0) in found}

    @cached_property
    def _smt(self) -> "Smt":
        from revizor_rtl.oracles.software.symbolic.smt import Smt

        return Smt(_EFFORT)


def _conditions(goal: Goal, words: Mapping[int, Word]) -> Iterator[Word]:
    changed, known = sum(1 << word for word in words), dict[Value, Word]()
    for value, wanted in goal:
        now = value.under(words, changed, known)
        yield t.ne(now, value.bits) if wanted is None else t.eq(now, wanted)


def _guess(
    goal: Goal, chosen: Sequence[int], present: Mapping[int, int], random: Random
) -> Mapping[int, int]:
    """Most values are a word, or the sum, the difference or the xor of one and something else."""
    unmet = [(value.bits, wanted) for value, wanted in goal if value.bits != wanted]
    for way in range(3 if any(value.made for value, _ in goal[:2]) else 1):
        words = dict(present)
        for word, (bits, wanted) in zip(chosen, unmet, strict=True):
            wanted, now = random.getrandbits(t.XLEN) if wanted is None else wanted, present[word]
            options = now ^ bits ^ wanted, now + wanted - bits, now - wanted + bits
            words[word] = options[way] & t.MASK
        if all(_conditions(goal, words)):
            return words
    return {}
