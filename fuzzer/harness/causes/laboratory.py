"""`Laboratory`: the order of the experiments, and what they establish."""

from collections.abc import Container, Sequence
from functools import partial
from typing import NamedTuple

from revizor_rtl.contracts.clause import Instead, offering
from revizor_rtl.contracts.contract import Contract, Source
from revizor_rtl.fuzzer.harness.causes import hidden, results, sequential
from revizor_rtl.fuzzer.harness.causes.alone import ADDRESS, Alone
from revizor_rtl.fuzzer.harness.causes.cutting import kind_of, last_needed
from revizor_rtl.fuzzer.harness.causes.fetching import BTB, fetched_data
from revizor_rtl.fuzzer.harness.causes.sequential import Transmitter
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.transient import Window, WrongPaths, find_suspects
from revizor_rtl.fuzzer.harness.causes.trial import Rig, Trial
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import FENCE
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, BTU
from revizor_rtl.models.rtl.sim.environment import Setting
from revizor_rtl.models.rtl.sim.simulator import Recording
from revizor_rtl.oracles.hardware.divergence import Divergence

SEQUENTIAL_CAUSE, UNKNOWN, PAST_FENCE = "sequential", "unknown", "past-fence"
AT = "at-"
_REPLAYED = offering(Instead.OTHER_WAY, Instead.RETURN_TARGETS, Instead.JUMP_TARGETS)
_FORWARDING = offering(Instead.DENIED, Instead.LEFTOVER)  # they share their cause with `fault`
_MOST_PARTINGS = 64  # transfers that are made to go one way
_MOST_LEAKS = 3  # that are closed in a pair, in search of its first


class Attribution(NamedTuple):
    cause: str
    transmitter: int | None = None  # the address of the instruction that shows the difference
    exposes: Source | None = None
    property: str = ""  # the rest of the signature
    window: Window | None = None  # of a transient one
    shows_at: int | None = None  # without a transmitter: an instruction that the leak needs
    fetched: int | None = None  # the address of data that the front end decodes behind that one


class Laboratory:
    def __init__(self, target: Target, max_steps: int, snapshots: bool) -> None:
        self._rig = Rig(target, max_steps, snapshots)
        self._core = target.design.manifest.speculation
        self.alone = Alone(self._rig)

    def locate(self, image: Image, setting: Setting, packed: bytes) -> results.Fault:
        """Where a run goes wrong."""
        return results.locate(self.alone, Trial.of(self._rig, image, setting, [packed]))

    def attribute(
        self,
        image: Image,
        contract: Contract,
        setting: Setting,
        pair: tuple[bytes, bytes],
        recordings: Sequence[Recording],
        divergence: Divergence,
    ) -> Attribution:
        """Why the design tells a pair apart."""
        trial, hides = Trial.of(self._rig, image, setting, pair), False
        for _ in range(_MOST_PARTINGS):
            a, b = trial.steps()
            hides |= any(x.taken != y.taken for x, y in zip(a, b, strict=False))
            if (parted := sequential.parting(trial, a, b)) is None:
                break
            transfer, joined = parted
            if not (joined and joined.leaks):
                return _sequential(transfer, contract, trial)
            trial = joined
        else:
            return _unexplained(trial)

        differing = sequential.differing_steps(a, b)
        for experiment in (sequential.by_itself, sequential.by_a_miss, sequential.by_a_meeting):
            if found := experiment(self.alone, trial, differing):
                return _sequential(found, contract, trial)

        if fetched := fetched_data(trial, a, differing):
            return Attribution(BTB, shows_at=fetched.jump, fetched=fetched.data)

        squashed = _squashed(recordings, divergence)
        window, rivals, closed = self._window(trial, contract, a, squashed, divergence)
        # A fence on the right path ends many a leak that needs no guess. So that is not enough
        # unless the design shows some sign of guessing, and even then other experiments come first.
        is_clean = window is not None and not window.gate.disturbs(a)
        guesses = bool(squashed) or self._may_guess_unseen(rivals)
        is_plausible = guesses and (squashed or not self._is_far_fetched(window))
        last_resort = window if window and self._speaks_for_itself(window, differing) else None
        if not (is_clean or is_plausible):
            window, rivals, closed = None, [], closed or trial
        if differing and not (window and window.is_borne_out and (is_clean or squashed)):
            has_rival = None if closed else partial(_has_rival, rivals)
            subject = self.alone, closed or trial, a, differing
            if found := sequential.in_place(*subject, has_rival, guesses):
                return _sequential(found, contract, trial)
        window = window or last_resort
        if window is None or self._is_belied(window, squashed):
            return _unexplained(trial)
        if not (is_clean or squashed) and (found := _on_the_right_path(window, differing)):
            return _sequential(found, contract, trial)
        if contract.hides_branches and (
            _may_be_hidden_state(trial, window, hides or not is_clean)
            or (_ends_otherwise(window, squashed) and not (is_clean and window.is_borne_out))
        ):
            return _unexplained(trial)
        return _transient(image, window, squashed)

    def _is_belied(self, window: Window, squashed: Container[str]) -> bool:
        """Only one fence speaks for the guess, and a design that reports such guesses has none.

        A load is found out late, and so often falls to an older squash that hides its own.
        """
        if window.guess.clause.is_of_loads:
            return False
        cause = window.guess.clause.cause
        is_unseen = self._rig.target.reports(cause) and not any(
            x in squashed for x in (cause, BTU, ANY_CAUSE)
        )
        return is_unseen and not window.is_borne_out

    def _speaks_for_itself(self, window: Window, differing: sequential.Differing) -> bool:
        """Its transmitter's operands differ only on the wrong path, which no squash could show."""
        if not window.has_transmitter or self._rig.target.reports(window.guess.clause.cause):
            return False
        return all(x.pc != window.suspect.transmitter for x, _ in differing)

    def _is_far_fetched(self, window: Window | None) -> bool:
        """It has no transmitter, and the design has not been seen to make such a guess."""
        measured = self._rig.target.measured
        if not (window and measured) or window.has_transmitter:
            return False
        return window.guess.clause.cause not in {clause.cause for clause in measured.clauses}

    def _may_guess_unseen(self, rivals: Sequence[Window]) -> bool:
        target = self._rig.target
        named = [window.guess.clause.cause for window in rivals] or [ANY_CAUSE]
        return not all(map(target.reports, named)) and (
            not target.measured or target.measured.window > 0
        )

    def _window(
        self,
        trial: Trial,
        contract: Contract,
        run: list[Step],
        squashed: Sequence[str],
        divergence: Divergence,
    ) -> tuple[Window | None, list[Window], Trial | None]:
        """The guess that the leak needs, all that it may need, and a trial that needs none."""
        if not self._core.window:
            return None, [], trial
        window, rivals = None, list[Window]()
        for _ in range(_MOST_LEAKS):
            paths = WrongPaths(trial, contract, run)
            rivals += (needed := paths.needed(squashed))
            if (found := paths.choose(needed, squashed)) is None:
                return window, rivals, None if rivals else paths.closed
            window = found
            # One of those that were closed may have been a leak too, and the first to show.
            trial = window.gate.shut(trial)
            left = trial.divergence() if paths.has_closed_any else None
            if left is None or left.cycle != divergence.cycle:
                break
        return window, rivals, None


def _squashed(recordings: Sequence[Recording], divergence: Divergence) -> list[str]:
    """The window that was open at the divergence closes with the first squash after it."""
    squashes = [squash for run in recordings for squash in run.squashes if squash.transient]
    squashes.sort(key=lambda s: (s.cycle < divergence.cycle, abs(s.cycle - divergence.cycle)))
    return list(dict.fromkeys(squash.cause for squash in squashes))


def _may_be_hidden_state(trial: Trial, window: Window, is_doubtful: bool) -> bool:
    """A design that hides branches may show their outcomes, or lose track of them at a flush.

    A fence can mask either by its timing. `is_doubtful` says that the pair's outcomes differ, or
    that the fence is on the right path too.
    """
    if not window.is_borne_out and (is_doubtful or not window.has_transmitter):
        return True
    return trial.setting.environment.is_disturbed and not any(x.leaks for x in trial.unflushed())


def _on_the_right_path(window: Window, differing: sequential.Differing) -> Transmitter | None:
    """Its transmitter, if that has two addresses without any guess."""
    pc, exposes = window.suspect.transmitter, window.suspect.exposes
    is_apart = any(x.pc == pc and x.point.x != y.point.x for x, y in differing)
    is_shown = window.has_transmitter and exposes is Source.ADDRESS and is_apart
    return Transmitter(pc, exposes, ADDRESS) if is_shown else None


def _ends_otherwise(window: Window, squashed: Sequence[str]) -> bool:
    """Whether the squash that followed the divergence is not that of this guess."""
    return bool(squashed) and squashed[0] not in (window.guess.clause.cause, ANY_CAUSE)


def _has_rival(rivals: Sequence[Window], trial: Trial) -> bool:
    """With none to go by, the experiments have not ruled out any."""
    ends = {window.suspect.transmitter for window in rivals}
    contracts = dict.fromkeys(window.suspect.contract for window in rivals)
    found = (suspect for contract in contracts for suspect in find_suspects(trial, contract))
    return not rivals or any(suspect.transmitter in ends for suspect in found)


def _unexplained(trial: Trial) -> Attribution:
    """So that accepting it excuses no more than it must, it is named by where it first shows."""
    stretch = last_needed(trial, lambda cut: bool(cut.leaks))
    name = f"{AT}{kind_of(trial, stretch) or UNKNOWN}"
    return Attribution(UNKNOWN, property=name, shows_at=stretch[0].pc if stretch else None)


def _sequential(found: Transmitter, contract: Contract, trial: Trial) -> Attribution:
    if contract.hides_branches and found.property == sequential.OUTCOME:
        found = hidden.narrowed(trial, contract, found)
    return Attribution(SEQUENTIAL_CAUSE, *found)


def _transient(image: Image, window: Window, squashed: Container[str]) -> Attribution:
    """A wrong branch trace sends fetch where a predictor could. Only a squash says which did."""
    clause, suspect = window.guess.clause, window.suspect
    is_replayed = clause in _REPLAYED and BTU in squashed and clause.cause not in squashed
    cause = BTU if is_replayed else clause.cause
    passes = any(image.instruction_at(pc).op == FENCE.op for pc in suspect.path) * PAST_FENCE
    words = ":".join(filter(None, [str(clause) * (clause in _FORWARDING), passes]))
    if not window.has_transmitter:
        return Attribution(cause, property=words, window=window, shows_at=window.guess.pc)
    return Attribution(cause, suspect.transmitter, suspect.exposes, words, window)
