"""What a design gives away of a branch whose outcome the contract hides, and by which means.

The contract calls the two runs equal, so their steps stand side by side even on different paths.
"""

import math
import re
from collections.abc import Iterator

from revizor_rtl.contracts.clause import causes
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.harness.causes import folded
from revizor_rtl.fuzzer.harness.causes.cutting import needed
from revizor_rtl.fuzzer.harness.causes.sequential import OUTCOME, Transmitter, settled
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.trial import Trial
from revizor_rtl.models.isa.program.secure_hints import EOSJMP, PREFIX, hint_of
from revizor_rtl.models.isa.spec.registers import LINKS
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, TRANSFERS
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, MAX_OBSERVED_BITS, Observer
from revizor_rtl.oracles.hardware.divergence import find_divergence, predictor_onsets

_GUESSES = {ANY_CAUSE, *(cause for clause, cause in causes().items() if not clause.is_of_loads)}
_UNKNOWN = "unknown"
_MOST_ROUNDS = 4  # of a loop, in which a region is examined
_MOST_BRANCHES = 64  # that are made to go one way

_Pairs = list[tuple[Step, Step]]


def narrowed(trial: Trial, contract: Contract, found: Transmitter) -> Transmitter:
    """The last secret branch that the leak needs, with the words that describe the leak."""
    trial, pc = _isolated(trial, found.pc)
    pairs = _pairs(trial)
    regions = _regions(trial, pairs, pc)
    is_folded = trial.at(pc).op in GROUPS["level-branch"]
    rounds = [pairs[x.start : x.stop] for x in regions[:_MOST_ROUNDS]]
    if _is_in_predictors(trial):
        words = ["predictor", "+".join(_predictors(trial, pairs, rounds if is_folded else None))]
    elif is_folded:
        tried = (folded.shown(trial, contract, steps) for steps in rounds)
        words = ["timing", next(filter(None, tried), _UNKNOWN)]
    else:
        words = ["timing", _place(trial, pairs, regions)]
    return found._replace(pc=pc, property=":".join(words))


def _pairs(trial: Trial) -> _Pairs:
    return list(zip(*trial.steps(), strict=False))


def _isolated(trial: Trial, first: int) -> tuple[Trial, int]:
    """One branch's path can decide a later one's outcome, and that may be the one that leaks."""
    for _ in range(_MOST_BRANCHES):
        parted = (x for x, y in _pairs(trial)[::-1] if x.pc == y.pc != first and x.taken != y.taken)
        if (last := next(parted, None)) is None:
            break
        joined = trial.edited({last.pc: settled(trial.at(last.pc), last.taken)})
        if not joined.leaks:
            return trial, first if joined.leaks is None else last.pc
        trial = joined
    return trial, first


def _regions(trial: Trial, pairs: _Pairs, pc: int) -> list[range]:
    """The steps from each time that the branch goes two ways until the runs are together again."""
    regions, hints = [], [hint_of(trial.at(x.pc)) for x, _ in pairs]
    for start, (x, y) in enumerate(pairs):
        if x.pc == y.pc == pc and x.taken != y.taken:
            end, calls = start + 1, 0
            paths = 2 * (hints[start - 1] == PREFIX)  # of secure jumps, that are still to end
            while end < len(pairs) and (paths or calls or pairs[end][0].pc != pairs[end][1].pc):
                paths += 2 * (hints[end] == PREFIX) - (hints[end] == EOSJMP and paths > 0)
                kind = _transfer(trial, pairs[end][0])
                end, calls = end + 1, calls + (kind == "call") - (kind == "return" and calls > 0)
            regions.append(range(start, end))
    return regions


def _is_in_predictors(trial: Trial) -> bool:
    """States that differ change nothing else unless a run is mispredicted afterwards."""
    runs = trial.recordings()
    seen = find_divergence(runs[0], runs[1], trial.image.machine.probe)
    a, b = ([x.value for x in run.events if x.observer is Observer.PREDICTOR] for run in runs)
    if seen is None or a == b or seen.cycle < (onset := seen.onsets[Observer.PREDICTOR]):
        return False
    squashes = (x for run in runs for x in run.squashes if x.cause in _GUESSES)
    is_mispredicted = any(x.cycle >= onset for x in squashes)
    return is_mispredicted or not trial.rig.target.build.reports_squashes or len(seen.onsets) == 1


def _place(trial: Trial, pairs: _Pairs, regions: list[range]) -> str:
    """Whether the leak is complete when the branch's region ends. A predictor's is another leak."""

    def shows(cut: Trial) -> bool:
        seen = cut.divergence() if cut.leaks else None
        return bool(seen and seen.onsets.keys() - {Observer.PREDICTOR})

    last = needed(trial, shows, pairs)
    if any(last[-1] in region and last.start >= region.start - 1 for region in regions):
        return "inside"
    return _UNKNOWN if any(n in region for region in regions for n in last) else "after"


def _predictors(trial: Trial, pairs: _Pairs, rounds: list[_Pairs] | None) -> Iterator[str]:
    """Each that differs before anything else does, with what it has learnt. Each is a behaviour of
    its own. Only a folded branch has `rounds`: any other's outcome and path are one.
    """
    onsets, seen = _onsets(trial), trial.divergence()
    others = [at for x, at in seen.onsets.items() if x is not Observer.PREDICTOR] if seen else []
    end = max(min(others, default=math.inf), min(onsets.values(), default=0))
    tried = filter(None, (folded.by_outcome(trial, steps) for steps in rounds or ()))
    by_outcome = {name for pair in tried for name in _onsets(*pair)}
    for name in sorted(name for name, at in onsets.items() if at <= end) or [""]:
        learnt = OUTCOME if rounds is None or name in by_outcome else _trainer(trial, pairs, name)
        yield "-".join(filter(None, (re.sub(r"\W", "", name.lower()), learnt)))


def _onsets(*trials: Trial) -> dict[str, int]:
    """For two inputs of one trial, or one of each of two. A plain vector is one member, unnamed."""
    if not all(trial.results for trial in trials):
        return {}
    a, b = (run for trial in trials for run in trial.recordings())
    members = trials[0].rig.target.build.predictors or [("", MAX_OBSERVED_BITS)]
    return predictor_onsets(a, b, members)


def _trainer(trial: Trial, pairs: _Pairs, predictor: str) -> str:
    """The kind of transfer that leaves its place in that predictor."""
    last = needed(trial, lambda cut: predictor in _onsets(cut), pairs)
    kinds = {_transfer(trial, pairs[n][0]) for n in last} - {""}
    return kinds.pop() if len(kinds) == 1 else _UNKNOWN


def _transfer(trial: Trial, step: Step) -> str:
    one = trial.at(step.pc)
    if one.op not in TRANSFERS:
        return ""
    if one.rd in LINKS or one.op in GROUPS["level-call"]:
        return "call"
    return "return" if one.op == "jalr" and one.rs1 in LINKS else OPERATIONS[one.op].group
