"""Which of the three things that a level-offset branch decides a design gives away.

They are its outcome, the places of the members that then run, and those members themselves. Each
experiment runs one input on two programs that differ in just one of them. A design that
gives away the outcome does so at every such branch, so the rarer two are named first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.harness.causes.sequential import OUTCOME, settled
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.trial import Edits, Trial
from revizor_rtl.models.isa.program.ir import NOP, Instruction
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, TRANSFERS
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.oracles.hardware.divergence import find_divergence

_MOST_SLICES = 24  # whose members are exchanged one by one
_SOURCES = ("rs1", "rs2")
_OF_MEMBERS = {"sources": _SOURCES, "destinations": ("rd",), "members": Instruction._fields}
_OF_REQUESTS = (Observer.BUS, Observer.CACHE)  # a cache holds the lines that it has asked for
_QUICK = (*GROUPS["alu"], *GROUPS["context"], *GROUPS["system"], *TRANSFERS)


def by_outcome(trial: Trial, region: Sequence[tuple[Step, Step]]) -> tuple[Trial, Trial] | None:
    """One input on two programs that differ only in whether the region's branch is taken.

    `region` has the two runs' steps, from the branch until they are together again.
    """
    single, own = _apart(trial)[0], [step for step, _ in region]
    met = (step for run in _with_training(single).steps()[::-1] for step in run)
    # The other run's too, so that steering there takes no registers out of a slice.
    base = single.edited(_steered(trial, [*(step for _, step in region), *met, *own]))
    if base.results is None:
        return None
    return base, base.edited({own[0].pc: settled(base.at(own[0].pc), False)})


def shown(trial: Trial, contract: Contract, region: Sequence[tuple[Step, Step]]) -> str | None:
    """For a leak outside the predictors: a wrong prediction makes places and members show too."""
    if not (pair := by_outcome(trial, region)):
        return None
    base, other = pair[0], [step for _, step in region]
    outcome = OUTCOME if _differ(base, pair[1].edits) else None

    places = [(x.pc, y.pc) for x, y in region if x.pc != y.pc]
    inside = {at for pair in places for at in pair}
    members = {x: y for x, y in places if trial.at(x).op not in GROUPS["level-branch"]}
    if name := _of_members(trial, contract, base, members, inside):
        return name

    base = base.edited(emptied := _emptied(trial, region))
    moved = _steered(trial, other) | _exchanged(trial, members.items()) | emptied
    if _differ(base, moved):
        line = trial.image.machine.line_bytes
        what = "line" if any(x // line != y // line for x, y in places) else "offset"
        return f"{what}:{_origin(trial, contract, base, moved, inside)}"
    return outcome


def _emptied(trial: Trial, region: Sequence[tuple[Step, Step]]) -> dict[int, Instruction]:
    """No-ops for the members that an ordinary branch skips. A wrong path would run them."""
    edits: dict[int, Instruction] = {}
    for (x, y), after in pairwise(region):
        if trial.at(x.pc).op in GROUPS["branch"] and x.taken and x.pc != y.pc:
            skipped = range(max(x.pc, y.pc) + 4, min(step.pc for step in after), 4)
            edits |= dict.fromkeys(skipped, NOP)
            edits |= {at: settled(trial.at(at), True) for at in (x.pc, y.pc) if skipped}
    return edits


def _of_members(
    trial: Trial, contract: Contract, base: Trial, members: Mapping[int, int], inside: set[int]
) -> str | None:
    """What a member writes must matter by itself, and not by whose result it overtakes."""
    alone = base.edited(_quickened(trial, {step.pc for step in base.steps()[0]} - inside))
    arounds = base, alone, base
    for (name, fields), around in zip(_OF_MEMBERS.items(), arounds, strict=True):
        pairs = [x for x in members.items() if name == "members" or _have_one_format(trial, x)]
        edits = _exchanged(trial, pairs, fields)
        singly = [{at: edits[at] for at in x} for x in pairs if edits[x[0]] != trial.at(x[0])]
        leaking = (x for x in (edits, *singly[:_MOST_SLICES]) if _differ(around, x))
        if any(_view(around.edited(x), contract) == _view(around, contract) for x in leaking):
            return name
    return None


def _origin(trial: Trial, contract: Contract, base: Trial, moved: Edits, inside: set[int]) -> str:
    """`bus` if the core differs only through its requests, even where nothing hides a delay."""
    cold = replace(base, setting=base.setting._replace(training=()))
    quick = _quickened(trial, inside | {step.pc for step in base.steps()[0]})
    pairs = [(cold.edited(quick), cold.edited({**moved, **quick})), (cold, cold.edited(moved))]
    # Two programs would leave two states behind in training, so there the two inputs are used.
    for one in (trial, trial.edited(_quickened(trial, inside))):
        if one.results and len({x.trace for x in one.on_model().run(contract, one.inputs)}) == 1:
            pairs.append(_apart(one))
    if any(_is_in_core(*pair) for pair in pairs):
        return "core"
    return "bus" if _differ(pairs[0][0], {**moved, **quick}) else "unknown"


def _apart(trial: Trial) -> tuple[Trial, Trial]:
    return replace(trial, inputs=trial.inputs[:1]), replace(trial, inputs=trial.inputs[1:])


def _quickened(trial: Trial, addresses: Iterable[int]) -> dict[int, Instruction]:
    """No-ops for all that may take long, but for the stack, which holds return addresses."""
    slow = (at for at in addresses if trial.at(at).op not in _QUICK)
    return {at: NOP for at in slow if trial.at(at).rs1 != SP}


def _steered(trial: Trial, steps: Iterable[Step]) -> dict[int, Instruction]:
    """Each level-offset branch as one that is always taken, to the offset of its last step."""
    edits = {}
    for pc, taken in {step.pc: step.taken for step in steps}.items():
        if (one := trial.at(pc)).op in GROUPS["level-branch"]:
            level = Level.of(one.imm, bool(OPERATIONS[one.op].detail))
            offset = level.if_true if taken else level.if_false
            one_way = level._replace(if_true=offset, if_false=offset)
            edits[pc] = settled(one, True)._replace(imm=one_way.immediate)
    return edits


def _have_one_format(trial: Trial, addresses: Iterable[int]) -> bool:
    """Or else one would drop a register that it got from the other."""
    return len({OPERATIONS[trial.at(at).op].format for at in addresses}) == 1


def _exchanged(
    trial: Trial, pairs: Iterable[tuple[int, int]], fields: Sequence[str] = Instruction._fields
) -> dict[int, Instruction]:
    """Each slice keeps what its members have between them, since a core may well decide by that."""
    return {x: _like(trial, x, y, fields) for pair in pairs for x, y in (pair, pair[::-1])}


def _like(trial: Trial, place: int, model: int, fields: Sequence[str]) -> Instruction:
    """With these fields of the instruction at `model`. A transfer keeps its target and its link."""
    one, wanted = trial.at(place), trial.at(model)
    fields = [x for x in fields if x in _SOURCES or one.op not in TRANSFERS]
    return one._replace(**{name: getattr(wanted, name) for name in fields})


def _with_training(trial: Trial) -> Trial:
    return replace(trial, inputs=[*trial.inputs, *trial.setting.training])


def _view(trial: Trial, contract: Contract) -> object:
    """What the contract shows of each run, with the path and the outcomes that it hides."""
    whole = _with_training(trial)
    paths = [[(step.pc, step.taken) for step in run] for run in whole.steps()]
    return paths, [run.trace for run in whole.on_model().run(contract, whole.inputs)]


def _is_in_core(left: Trial, right: Trial) -> bool:
    """Whether, at some speed of memory, more than the requests differ before their answers."""
    for a, b in zip((left, *left.unflushed()), (right, *right.unflushed()), strict=True):
        runs = a.results and b.results and (*a.recordings(), *b.recordings())
        if runs and (seen := find_divergence(runs[0], runs[1], a.image.machine.probe)):
            answered = seen.cycle + a.setting.environment.min_latency
            requests = _OF_REQUESTS * (Observer.BUS in seen.onsets)
            if any(at < answered for x, at in seen.onsets.items() if x not in requests):
                return True
    return False


def _differ(base: Trial, edits: Edits) -> bool:
    a, b = base.results, base.edited(edits).results
    return bool(a and b and a[1][0].digests[:] != b[1][0].digests[:])
