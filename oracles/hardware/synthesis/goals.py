"""Values for one instruction to have: the constants that the design itself compares with."""

from collections.abc import Sequence
from random import Random

from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.oracles.hardware.synthesis.dataflow import Step, Value
from revizor_rtl.oracles.software.symbolic import terms as t

Goal = tuple[tuple[Value, int | None], ...]
"""What each value is to be. None is anything but what it is."""


def _constant(design: Sequence[int], random: Random) -> int | None:
    """The more bits one has, the less chance finds it."""
    if not design or random.random() < 0.25:
        return random.choice((None, None, 0, 0, 0, 1, t.MASK, t.SIGN, t.SIGN - 1, 1 << 16, 0xFFFF))
    return max(random.choices(design, k=3), key=int.bit_count) & t.MASK


def draw_goal(step: Step, design: Sequence[int], random: Random) -> Goal:
    values = [step.b, step.result] if step.op.effect in (Effect.LOAD, Effect.STORE) else step[1:]
    value = random.choice([one for one in values if one.inputs] or values)
    return ((value, _constant(design, random)),)
