"""By which means a design gives away an outcome that the contract hides."""

from revizor_rtl.contracts.clause import causes
from revizor_rtl.fuzzer.harness.causes.trial import Trial
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, Observer
from revizor_rtl.oracles.hardware.divergence import find_divergence

_GUESSES = {ANY_CAUSE, *(cause for clause, cause in causes().items() if not clause.is_of_loads)}


def means(trial: Trial) -> str:
    """`predictor` if the predictors' states explain all that differs, and otherwise `timing`.

    States that differ change nothing else unless a run is mispredicted afterwards.
    """
    runs = trial.recordings()
    seen = find_divergence(*runs, trial.image.machine.probe)
    a, b = ([x.value for x in run.events if x.observer is Observer.PREDICTOR] for run in runs)
    if seen is None or a == b or seen.cycle < (onset := seen.onsets[Observer.PREDICTOR]):
        return "timing"
    squashes = (x for run in runs for x in run.squashes if x.cause in _GUESSES)
    is_mispredicted = any(x.cycle >= onset for x in squashes)
    may_be = is_mispredicted or not trial.rig.target.build.reports_squashes
    return "predictor" if may_be or len(seen.onsets) == 1 else "timing"
