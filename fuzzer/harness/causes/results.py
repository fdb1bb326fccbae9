"""Experiments that show where a run first goes wrong or hangs, and what that needs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.causes.alone import Alone, runs_alone
from revizor_rtl.fuzzer.harness.causes.cutting import ILLEGAL, cut_after, kind_of, last_needed
from revizor_rtl.fuzzer.harness.causes.sequential import IN_CONTEXT
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.trial import Trial, jump
from revizor_rtl.models.isa.emulator.model import Denial
from revizor_rtl.models.isa.program.actors import Event
from revizor_rtl.models.isa.program.ir import NOP, RET
from revizor_rtl.models.isa.program.monitor import DELEGATE
from revizor_rtl.models.isa.program.secure_hints import hint_of
from revizor_rtl.models.isa.spec.registers import RA
from revizor_rtl.models.isa.spec.table import OPERATIONS, READERS, WRITERS
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.oracles.hardware.architecture import is_wrong

FLUSH, INTERRUPT, NO_TRAP, TRAP = "flush", "interrupt", "no-trap", "trap"
DENIALS = {
    Denial.UNMAPPED.word: "no page is mapped there",
    Denial.MODE.word: "the page is another mode's",
    Denial.RIGHTS.word: "the page does not allow that kind of access",
    Denial.SUPERPAGE.word: "the superpage is misaligned",
    Denial.ACCESSED_DIRTY.word: "the page lacks its A or D bit",
    Denial.PMP.word: "the PMP denies it",
    Denial.MPRV.word: "it has only the rights of a lower mode, by MPRV",
    Denial.MISALIGNED.word: "it is misaligned",
    Denial.BUS_ERROR.word: "the bus answers with an error",
}
_CAUSES, _OF_ACCESSES, _OF_FETCHES = range(16), (4, 5, 6, 7, 13, 15), (1, 12)
_MOST_POINTS = 256


class Fault(NamedTuple):
    pc: int | None  # of the instruction after which the run has first gone wrong
    name: str  # the rest of the signature


def locate(alone: Alone, trial: Trial) -> Fault:
    """The trial has one input, on which it fails."""
    trial = next(filter(_hangs, _trainings(trial)), trial)
    stretch = last_needed(trial, _fails)
    cut = cut_after(trial, stretch)
    found = next(filter(None, (_wrong_trap(one, stretch) for one in _counting_traps(cut))), None)
    if found := found or _runs_denied_code(cut, stretch) or _wrong_by_itself(alone, trial, stretch):
        return found
    kind = kind_of(trial, stretch)
    pc = stretch[0].pc if kind else None
    if (environment := trial.setting.environment).is_disturbed and not any(
        map(_fails, trial.unflushed())
    ):
        setting = trial.setting._replace(environment=environment._replace(flushes=()))
        return Fault(pc, INTERRUPT if _fails(replace(trial, setting=setting)) else FLUSH)
    if kind == ILLEGAL:  # no such word is tried by itself
        return Fault(pc, kind)
    return Fault(pc, f"{kind}:{IN_CONTEXT}" if kind else "unknown")


def _trainings(trial: Trial) -> Iterator[Trial]:
    """Each training run as a trial of its own. One that hangs takes those after it with it."""
    environment, training, limit = trial.setting
    for number, packed in enumerate(training):
        setting = Setting(Environment(environment.seed), training[:number], limit)
        yield replace(trial, setting=setting, inputs=[packed])


def _hangs(trial: Trial) -> bool:
    return trial.results is not None and bool(trial.results[1][0].hung)


def _counting_traps(trial: Trial) -> Iterator[Trial]:
    """With actors, the trial. And again without delegation, which goes past the monitor."""
    if not (cast := trial.image.cast):
        return
    yield trial
    if any(handler.event is Event.DELEGATED for handler in cast.handlers):
        own = (step.pc for step in trial.steps()[0] if not cast.running(step.pc))
        yield trial.edited({pc: NOP for pc in own if trial.at(pc) == DELEGATE})


def _lacking(trial: Trial) -> dict[str, int]:
    """By actor, what the design's sum of its traps falls short of the model's."""
    if not (cast := trial.image.cast) or trial.results is None or _hangs(trial):
        return {}
    expected = trial.on_model().inspect(SEQUENTIAL, trial.inputs[0], trace=False).changes
    found = trial.recordings()[0].changes
    places = {actor.name: trial.image.symbols[f"traps.{actor.name}"] for actor in cast.actors}
    return {name: expected.get(at, 0) - found.get(at, 0) for name, at in places.items()}


def _wrong_trap(trial: Trial, stretch: list[Step]) -> Fault | None:
    """The monitor adds up each actor's traps, so one more or less shows by its address.

    A neighbour with another cause gives the same sum, so only the stretch is suspected.
    """
    if not (cast := trial.image.cast) or not trial.results or not (lacking := _lacking(trial)):
        return None
    suspects = {step.pc for step in stretch}
    for step, then in pairwise(trial.steps()[0]):
        if step.pc in suspects and (actor := cast.running(step.pc)):
            traps = not cast.running(then.pc)
            is_access = trial.at(step.pc).op in READERS | WRITERS
            cause = (lacking[actor.name] * (1 if traps else -1) - step.pc) % (1 << 32)
            if (traps or is_access) and cause in (_CAUSES if traps else _OF_ACCESSES):
                words = [kind_of(trial, [step]), NO_TRAP if traps else TRAP]
                if traps and is_access and (denial := trial.results[0][0].denial):
                    words.append(Denial(denial).word)
                return Fault(step.pc, ":".join(map(str, words)))
    return None


def _runs_denied_code(trial: Trial, stretch: list[Step]) -> Fault | None:
    """Another actor's code could do anything to the sum, so the jump goes to a return behind it."""
    if not (cast := trial.image.cast) or not stretch or trial.at(stretch[0].pc).op != "jalr":
        return None
    pc, target = stretch[0].pc, stretch[0].point.x + trial.at(stretch[0].pc).imm
    actor, owner = cast.running(pc), cast.running(target)
    if not actor or not owner or not owner.room:
        return None
    spot = owner.room.stop - 4
    lacking = _lacking(trial.edited({pc: jump(pc, spot, RA), spot: RET})).get(actor.name, 0)
    is_denied = (lacking - spot) % (1 << 32) in _OF_FETCHES
    return Fault(pc, f"{kind_of(trial, stretch[:1])}:{NO_TRAP}") if is_denied else None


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


def _fails(trial: Trial) -> bool:
    if trial.results is None:
        return False
    (expected,), (found,) = trial.results
    return is_wrong(expected, found, trial.image, trial.rig.target.design.manifest)
