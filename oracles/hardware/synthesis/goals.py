"""The relations that hardware takes shortcuts on, as values that one instruction is to have.

Each stands for a contract that is finer than the one under test: it also shows whether the relation
holds. The list goes by the instruction set. Only the constants come from the design.
"""

from collections.abc import Sequence
from random import Random

from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.oracles.hardware.synthesis.dataflow import Step, Value
from revizor_rtl.oracles.software.symbolic import terms as t

Goal = tuple[tuple[Value, int | None], ...]
"""What each value is to be. None is anything but what it is."""

_PAIRS = 4  # there are many more of them than of single constants


def _constants(design: Sequence[int], random: Random) -> tuple[int, int]:
    """The more bits one has, the less chance finds it. What one expression compares with stands
    side by side in the sources.
    """
    if not design or random.random() < 0.25:
        edges = (0, 0, 0, 1, t.MASK, t.SIGN, t.SIGN - 1, 1 << 16, 0xFFFF)
        return random.choice(edges), random.choice(edges)
    at = max(random.choices(range(len(design)), k=3), key=lambda n: design[n].bit_count())
    return design[at], design[(at + random.choice((1, 1, -1, at))) % len(design)]


def draw_goal(step: Step, earlier: Step, design: Sequence[int], random: Random) -> Goal:
    """`earlier` is the last instruction of the same class."""
    op, a, b, result = step
    first, second = _constants(design, random)
    options: list[Goal]
    if op.effect is Effect.LOAD:
        pointer = a.bits + random.randrange(-64, 64) * 4 & t.MASK
        wanted = (first, pointer, earlier.result.bits)
        options = [((result, value),) for value in wanted]
    elif op.effect is Effect.STORE:
        options = [((b, result.bits),), ((result, b.bits),), ((b, first),), ((b, earlier.b.bits),)]
    else:
        x, y = (a, b) if not b.inputs or (a.inputs and random.random() < 0.5) else (b, a)
        options = [
            ((x, value),) for value in (first, y.bits, -y.bits & t.MASK, y.bits ^ t.MASK, None)
        ]
        options += [((a, first), (b, second)), ((a, earlier.a.bits), (b, earlier.b.bits))]
        options += [options[-2]] * (_PAIRS if a.levers and b.levers else 0)
        if op.effect is Effect.COMPUTE:
            options.append(((result, first),))
    return random.choice(options)
