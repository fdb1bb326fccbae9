"""`Climb`: shares an audit's time between the rungs, and looks past whatever it has found."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from random import Random
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.fuzzer.audit.examining import Examiner
from revizor_rtl.fuzzer.audit.ladder import Rung
from revizor_rtl.fuzzer.audit.record import Record, Round
from revizor_rtl.fuzzer.campaign import starting
from revizor_rtl.fuzzer.campaign.loop import LEAST_COMPARED, Campaign
from revizor_rtl.fuzzer.campaign.plan import Plan, Settings
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.harness.signatures import exactly, is_among
from revizor_rtl.support.cache import Progress, content_key, quiet

ROUNDS = "rounds"
_LEAST_SECONDS, _FIRST_SECONDS = 3.0, 30.0  # of a turn; and the most for a rung's first
_RESERVE, _MOST_RESERVE = 0.04, 60.0  # for the last campaign's findings: a share, and seconds
_EXAMINING = 0.5  # of a rung's time, at the most, for one campaign's findings
_REPEATS = 8  # after so many, a finding costs more than a new campaign that accepts it


class Step(NamedTuple):
    rung: Rung
    settings: Settings
    plan: Plan
    recipe: Recipe  # with the user's accepted patterns


def _conceding(contract: Contract, accepted: frozenset[str]) -> Contract:
    """Where nearly every access leaks, excusing them one by one would leave no time to search."""
    known = [
        x for x in ("load", "store", "atomic") if is_among(f"sequential:{x}:address", accepted)
    ]
    if not known:
        return contract
    atoms = (*contract.observation, Atom(Source.ADDRESS, tuple(known)))
    return replace(contract, name=f"{contract.name}+", observation=atoms)


@dataclass
class Climb:
    folder: Path
    record: Record
    steps: list[Step]
    jobs: int
    scheduler: str | None
    progress: Progress
    interrupted: bool = False
    errors: dict[str, str] = field(default_factory=dict)  # by rung, which gets no more turns

    def run(self) -> None:
        while not self.interrupted and self._left > 0 and (waiting := self._waiting()):
            with ExitStack() as stack:
                self._turn(*self._next(waiting), stack)

    @property
    def _left(self) -> float:
        budget = self.record.budget
        return budget - min(_RESERVE * budget, _MOST_RESERVE) - self.record.seconds()

    def excused(self, step: Step, kind: str | None = None) -> set[str]:
        """The signatures of the audit's own that this rung looks past.

        A leak is looked for again on the weaker rungs, since it is worse if it breaks those.
        """
        rungs = takewhile(lambda rung: rung != step.rung, (one.rung for one in self.steps))
        names = {step.rung.name, *(rung.name for rung in rungs if not rung.is_own)}
        known = (x for x in self.record.sightings if x.rung in names or x.kind != "leak")
        return {one.signature for one in known if kind in (None, one.kind)}

    def _accepted(self, step: Step) -> frozenset[str]:
        return step.recipe.accepted | {*map(exactly, self.excused(step))}

    def _name(self, step: Step) -> str:
        """Until something more is accepted, a rung's campaign goes on with what it has learnt."""
        return f"{step.rung.name}-{content_key(sorted(self._accepted(step)))[:8]}"

    def _waiting(self) -> list[Step]:
        def is_done(step: Step) -> bool:
            last, most = self.record.rounds.get(self._name(step)), step.settings.programs
            return bool(last and most and last.tally.programs >= most)

        return [x for x in self.steps if x.rung.name not in self.errors and not is_done(x)]

    def _next(self, waiting: list[Step]) -> tuple[Step, float]:
        """Turns double in length, so that every rung has had one early."""
        if waiting[0].settings.programs:  # then no choice depends on the clock
            return waiting[0], self._left
        spent = self.record.seconds
        step = min(waiting, key=lambda one: spent(one.rung.name) / one.rung.weight)
        share, own = self._share(step), spent(step.rung.name)
        seconds = min(max(own, min(share / 3, _FIRST_SECONDS)), share - own)
        return step, max(min(seconds, self._left), _LEAST_SECONDS)

    def _share(self, step: Step) -> float:
        weights = sum(one.rung.weight for one in self.steps if one.rung.name not in self.errors)
        return (self._left + self.record.seconds()) * step.rung.weight / weights

    def _turn(self, step: Step, seconds: float, stack: ExitStack) -> None:
        start, name, rung = time.monotonic(), self._name(step), step.rung
        campaign = self._campaign(step, name, stack)
        state, before = campaign.state, self.record.rounds.get(name)
        campaign.timeout = state.seconds + seconds
        campaign.overtime = min(seconds, self._left - seconds)
        if not step.settings.programs:
            campaign.is_enough = lambda: sum(x.count for x in state.kept.values()) >= _REPEATS
        self.progress(f"{self.record.seconds():.0f} s: testing {rung.name}")
        now, found = self.record.seconds() - state.seconds, dict[str, float]()

        def watch() -> None:
            for signature in state.kept.keys() - found.keys():
                found[signature] = now + state.seconds
                self.progress(f"Found {signature}")

        campaign.run(self.jobs, watch, starting.cluster(self.scheduler, campaign.recipe, quiet))
        starting.recorded(campaign)

        left = self.record.budget - self.record.seconds() - (time.monotonic() - start)
        patience = left if step.settings.programs else min(left, _EXAMINING * self._share(step))
        examiner = Examiner(self.folder, campaign, rung, self.jobs)
        self.record.sightings.extend(examiner.sightings(found, self.record.sightings, patience))
        self.interrupted = campaign.interrupted or examiner.interrupted
        if campaign.error:
            self.errors[rung.name] = str(campaign.error)
            self.progress(f"error: {rung.name}: {campaign.error}")

        taken = time.monotonic() - start + (before.seconds if before else 0)
        is_telling = state.tally.compared >= LEAST_COMPARED and not campaign.error
        self.record.rounds[name] = Round(
            rung=rung.name, tally=state.tally, seconds=taken, doubt=campaign.doubt * is_telling
        )
        if not self.interrupted:  # or else the campaign's own state has it, still to be examined
            self.record.save(self.folder)

    def _campaign(self, step: Step, name: str, stack: ExitStack) -> Campaign:
        seed = Random(f"{self.record.seed}/{name}").getrandbits(32)
        accepted = self._accepted(step)
        contract = _conceding(step.recipe.contract, accepted)
        recipe = replace(step.recipe, seed=seed, accepted=accepted, contract=contract)
        return starting.continued(
            step.settings, step.plan, recipe, self.folder / ROUNDS / name, stack
        )
