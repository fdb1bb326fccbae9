"""Experiments that show where a run first goes wrong or hangs, and what that needs."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.fuzzer.harness.causes.alone import Alone, runs_alone
from revizor_rtl.fuzzer.harness.causes.sequential import IN_CONTEXT
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.trial import Trial, jump
from revizor_rtl.models.isa.program.encoding import JUMP_REACH
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.secure_hints import HINTS, PREFIX, hint_of
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.oracles.hardware.architecture import is_wrong

FLUSH, ILLEGAL = "flush", "illegal"
_MOST_POINTS = 256


class Fault(NamedTuple):
    pc: int | None  # of the instruction after which the run has first gone wrong
    name: str  # the rest of the signature


def locate(alone: Alone, trial: Trial) -> Fault:
    """The trial has one input, on which it fails."""
    trial = next(filter(_hangs, _trainings(trial)), trial)
    (run,) = trial.steps()
    firsts: dict[int, int] = {}
    for number, step in enumerate(run):
        firsts.setdefault(step.pc, number)
    cuts = [number for pc, number in firsts.items() if _may_cut(trial, run, pc, number)]

    def fails_before(cut: int) -> bool:
        return _fails(trial.edited({run[cut].pc: _ending(trial, run[cut].pc)}))

    # Only an instruction's first execution can be cut at, so a loop's later rounds stay together.
    count = bisect_left(cuts, True, key=fails_before)
    stretch = run[cuts[count - 1] if count else 0 : cuts[count] if cuts[count:] else len(run)]
    if found := _wrong_by_itself(alone, trial, stretch):
        return found

    # A secure jump's branch goes with its prefix.
    own = stretch[:1] if len(stretch) == 2 and _is_prefix(trial.at(stretch[0].pc)) else stretch
    kinds = {_kind(trial.at(step.pc)) for step in own}
    pc = stretch[0].pc if len(kinds) == 1 else None
    if trial.setting.environment.flushes and not any(map(_fails, trial.unflushed())):
        return Fault(pc, FLUSH)
    return Fault(pc, "unknown" if pc is None else f"{kinds.pop()}:{IN_CONTEXT}")


def _trainings(trial: Trial) -> Iterator[Trial]:
    """Each training run as a trial of its own. One that hangs takes those after it with it."""
    environment, training, limit = trial.setting
    for number, packed in enumerate(training):
        setting = Setting(Environment(environment.seed), training[:number], limit)
        yield replace(trial, setting=setting, inputs=[packed])


def _hangs(trial: Trial) -> bool:
    return trial.results is not None and bool(trial.results[1][0].hung)


def _wrong_by_itself(alone: Alone, trial: Trial, stretch: list[Step]) -> Fault | None:
    cases: dict[str, list[Step]] = {}
    for step in list(dict.fromkeys(stretch))[:_MOST_POINTS]:
        if (op := runs_alone(trial.at(step.pc).op)) and not hint_of(trial.at(step.pc)):
            cases.setdefault(op, []).append(step)
    for op, steps in cases.items():
        for step, wrong in zip(steps, alone.wrong(op, [x.point for x in steps]), strict=True):
            if wrong:
                parts = OPERATIONS[op].group, op, alone.why_wrong(op, step.point)
                return Fault(step.pc, ":".join(filter(None, parts)))
    return None


def _kind(one: Instruction) -> str:
    if hint := hint_of(one):
        return HINTS[hint]
    return OPERATIONS[one.op].group if one.op in OPERATIONS else ILLEGAL


def _may_cut(trial: Trial, run: list[Step], pc: int, number: int) -> bool:
    """A secure jump and its prefix are one instruction."""
    is_near = abs(pc - trial.image.exit) < JUMP_REACH
    return (is_near or _traps(trial)) and not (number and _is_prefix(trial.at(run[number - 1].pc)))


def _is_prefix(one: Instruction) -> bool:
    return hint_of(one) == PREFIX


def _traps(trial: Trial) -> bool:
    return trial.image.machine.trap_handler and "ecall" not in trial.rig.target.design.unsupported


def _ending(trial: Trial, pc: int) -> Instruction:
    """A trap ends a run from anywhere, but only a handler reports the registers."""
    return Instruction("ecall") if _traps(trial) else jump(pc, trial.image.exit)


def _fails(trial: Trial) -> bool:
    if trial.results is None:
        return False
    (expected,), (found,) = trial.results
    return is_wrong(expected, found, trial.image, trial.rig.target.design.manifest)
