"""Experiments that show a front end to decode data, because some jump has once gone there."""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

from revizor_rtl.fuzzer.harness.causes.sequential import Differing
from revizor_rtl.fuzzer.harness.causes.steps import Step, steps_of
from revizor_rtl.fuzzer.harness.causes.trial import Trial, jump
from revizor_rtl.models.isa.program.encoding import JUMP_REACH
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.machine import EXECUTE
from revizor_rtl.models.isa.spec.privileged import PAGE
from revizor_rtl.models.isa.spec.table import WRITERS

FETCH, BTB = "fetch", "btb"
_MOST_JUMPS = 8
_ASIDE = -2048  # the furthest that a jump's own offset moves its target


class Fetched(NamedTuple):
    jump: int  # the address of the one behind which the data is fetched
    data: int


def fetched_data(trial: Trial, run: list[Step], differing: Differing) -> Fetched | None:
    """The leak must end when the jumps to the secret go elsewhere, in the same time.

    It must also end when another jump needs no prediction. A predictor has then kept their target.
    """
    strays: dict[int, int] = {}
    trained = (steps_of(trial.on_model(), trial.patched, x) for x in trial.setting.training)
    for steps in (run, *trained):
        strays |= {x.pc: to for x in steps if (to := _stray_target(trial, x)) is not None}
    strays = {pc: to for pc, to in strays.items() if _has_secret(trial, differing, to)}
    aside = {pc: trial.at(pc)._replace(imm=_ASIDE) for pc in strays}
    if not strays or trial.edited(aside).leaks is not False:
        return None
    plain = _plain_jumps(trial, run)
    pairs = [(stray, pc) for stray in strays for pc in plain if pc not in strays]
    # A predictor mixes up addresses that end alike. Any other edit may only shift the timing.
    pairs.sort(key=lambda pair: (apart := pair[0] ^ pair[1]) & -apart, reverse=True)
    for stray, pc in pairs[:_MOST_JUMPS]:
        if trial.edited({pc: plain[pc]}).leaks is False:
            return Fetched(pc, strays[stray])

    def is_closed_by(count: int) -> bool:  # several may each go there
        return trial.edited({at: plain[at] for _, at in pairs[: count + 1]}).leaks is False

    last = bisect_left(range(len(pairs)), True, key=is_closed_by)
    return Fetched(pairs[last][1], strays[pairs[last][0]]) if pairs[last:] else None


def _stray_target(trial: Trial, step: Step) -> int | None:
    """Where an indirect jump goes, if that is no code."""
    if (one := trial.at(step.pc)).op != "jalr":
        return None
    target = step.point.x + one.imm
    code = (x for x in trial.image.regions if x.permissions & EXECUTE)
    return None if any(x.address <= target < x.end for x in code) else target


def _has_secret(trial: Trial, differing: Differing, start: int) -> bool:
    """Whether the page from there differs, from the start or by a store."""
    a, b = (trial.image.with_input(packed).read(start, PAGE) for packed in trial.inputs)
    stores = (x for x, _ in differing if trial.at(x.pc).op in WRITERS)
    return a != b or any(start <= x.point.x < start + PAGE for x in stores)


def _plain_jumps(trial: Trial, run: list[Step]) -> dict[int, Instruction]:
    """For each indirect jump that has one target."""
    targets: dict[int, set[int]] = {}
    for step, then in pairwise(run):
        if trial.at(step.pc).op == "jalr":
            targets.setdefault(step.pc, set()).add(then.pc)
    single = {pc: to.pop() for pc, to in targets.items() if len(to) == 1}
    near = {pc: to for pc, to in single.items() if abs(to - pc) < JUMP_REACH}
    return {pc: jump(pc, to, trial.at(pc).rd) for pc, to in near.items()}
