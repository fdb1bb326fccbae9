"""Experiments that show which wrong guess a leak needs, and which instruction transmits it."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

from revizor_rtl.contracts.clause import Clause, Instead, all_clauses, causes, offering
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.harness.causes.sequential import settled
from revizor_rtl.fuzzer.harness.causes.steps import Step
from revizor_rtl.fuzzer.harness.causes.trial import Trial, jump
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.program.ir import NOP
from revizor_rtl.models.isa.spec.table import GROUPS
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec
from revizor_rtl.oracles.hardware.wrong_paths import Suspect, suspects
from revizor_rtl.oracles.inference.evidence import FINEST

_MOST_TRIALS, _MOST_TRANSMITTERS = 48, 12
_MOST_STEPS = 200_000  # for one of the model's runs, beyond those that its length calls for
_USUAL = frozenset(clause for clause in all_clauses() if clause.is_common)
_BRANCHES = offering(Instead.OTHER_WAY)
_LEFTOVER = offering(Instead.LEFTOVER)  # too many paths to nest with any other
# A jump in place of a return would unbalance the RSB.
_STEERED = offering(Instead.OTHER_WAY, Instead.JUMP_TARGETS)


class Gate(NamedTuple):
    """A fence that closes a guess: before `target`, and with `branch` only on its way there."""

    target: int
    branch: int | None = None

    def closes(self, suspect: Suspect) -> bool:
        if self.branch is None:
            return suspect.passes(self.target)
        return suspect.goes(self.branch, self.target)

    def disturbs(self, run: list[Step]) -> bool:
        """Whether the right path passes it too."""
        if self.branch is None:
            return any(step.pc == self.target for step in run)
        return any(step.pc == self.branch and step.taken for step in run)

    def shut(self, trial: Trial) -> Trial:
        narrow = None if self.branch is None else trial.fenced_if_taken(self.branch)
        return narrow or trial.fenced(self.target)


class Window(NamedTuple):
    """A wrong guess without which the design does not leak."""

    guess: Directive
    gate: Gate
    suspect: Suspect
    has_transmitter: bool = False  # it is that of the suspect
    is_borne_out: bool = False  # the leak outlives a fence directly behind the transmitter


def guessing(core: SpeculationSpec, clauses: frozenset[Clause], nesting: int = 1) -> Contract:
    """Constant time on these wrong paths, with the targets that predictors most often give."""
    observation = load_contract("ct-seq").observation
    return Contract(
        "suspects", observation, clauses, core.window, nesting, "address-taken", "caller"
    )


def reach(core: SpeculationSpec) -> Contract:
    """Exposes all that a core is likely to read."""
    wide = guessing(core, _USUAL if core.window else frozenset())
    return replace(wide, observation=FINEST.observation)


def find_suspects(trial: Trial, contract: Contract) -> list[Suspect]:
    image, traced = trial.patched, replace(contract, passes_fences=trial.rig.target.passes_fences)
    if image.machine.cfi:  # a design may fail to check landing pads in time
        image = replace(image, machine=image.machine._replace(cfi=False))
    if contract.btb_targets == "any" and any(one.copies > 1 for one in image.placed.values()):
        # The no-ops of a gap would use up the steps, and lead only to the code behind it.
        image = replace(image, jump_targets=(*image.placed,), return_sites=(*image.placed,))
        traced = replace(traced, btb_targets="address-taken", rsb_targets="call-sites")
    model = trial.rig.model_of(image)
    with model.within(_MOST_STEPS + 16 * trial.length):
        return [x._replace(contract=contract) for x in suspects(model, traced, *trial.inputs)]


def _is_of(cause: str, window: Window) -> bool:
    return window.guess.clause.cause == cause


def _is_narrower(a: Window, b: Window) -> bool:
    """Of two guesses at one trap, which differ only in what its instruction gives."""
    x, y = a.guess, b.guess
    return (x.pc, x.clause.cause) == (y.pc, y.clause.cause) and x.clause.breadth < y.clause.breadth


class WrongPaths:
    def __init__(self, trial: Trial, contract: Contract, run: list[Step]) -> None:
        """`run` is that of the trial's first input."""
        self._start, self._trial, self._contract, self._run = trial, trial, contract, run
        self._core, measured = (
            trial.rig.target.design.manifest.speculation,
            trial.rig.target.measured,
        )
        self._likely = _USUAL | (measured.clauses if measured else frozenset())
        self._suspects: list[Suspect] = []
        self._shut: list[Gate] = []
        self._tried: dict[Gate, bool | None] = {}  # the others: False if that ended the leak
        self._sources: dict[int, bool | None] = {}  # whether it leaks with a plain jump there

    @property
    def has_closed_any(self) -> bool:
        return bool(self._shut)

    @property
    def closed(self) -> Trial | None:
        """A trial that still leaks with every suspect closed, if there is one."""
        return None if any(map(self._is_open, self._suspects)) else self._trial

    def needed(self, squashed: Sequence[str]) -> list[Window]:
        """Close each suspect in turn, and return those that took the leak with them."""
        for contracts in self._levels(squashed):
            for contract in contracts:
                self._close_each(self._find(contract))
            if windows := self._windows():
                if any(_is_of(cause, window) for cause in squashed[:1] for window in windows):
                    return windows
                # Nested guesses of other kinds may take the same path.
                others = self._likely - {window.guess.clause for window in windows}
                rivals = replace(guessing(self._core, others, 2), rsb_targets="call-sites")
                self._close_each(self._find(rivals))
                return self._windows() or windows
        return []

    def choose(self, windows: list[Window], squashes: Sequence[str]) -> Window | None:
        """The one kind of guess that the experiments leave, with its transmitter if they show it.

        `squashes` are the causes that the design reports, the likeliest first. They settle a tie.
        """
        clean = [
            gate for gate, leaks in self._tried.items() if leaks is False and self._is_clean(gate)
        ]
        tests: list[Callable[[Window], bool]] = [
            lambda window: all(gate.closes(window.suspect) for gate in clean),
            lambda window: len(window.suspect.script) == 1 or self._is_clean(window.gate),
            *(partial(_is_of, cause) for cause in squashes),
            lambda window: not any(_is_narrower(other, window) for other in windows),
        ]
        fewest = min((len(window.suspect.script) for window in windows), default=0)
        for test in tests:
            if len({window.guess.clause for window in windows}) > 1:
                windows = [*filter(test, windows)] or windows
        if len({window.guess.clause for window in windows}) != 1:
            return None
        found, first = self._transmitting(windows), windows[0]
        # A fence on one wrong path shifts the timing of others, and so rules out no simpler rival.
        is_simplest = any(len(window.suspect.script) == fewest for window in windows)
        is_reported = any(_is_of(cause, first) for cause in squashes)
        if not (is_simplest or is_reported or (found and found.is_borne_out)):
            return None
        if found:
            return found
        for contract in self._beyond(first):
            alike = (x for x in self._find(contract) if self._gate(x) == first.gate)
            found = self._transmitting([first._replace(suspect=x) for x in alike])
            if found and (found.is_borne_out or contract.observation != FINEST.observation):
                return found
        if first.suspect.contract.observation == FINEST.observation:
            return None  # any instruction that a secret passes is a suspect there
        return self._needing_its_operand(windows) or first

    def _windows(self) -> list[Window]:
        """A fence at a wrong target closes other ways there too, so the guess is removed too."""
        windows = (
            Window(self._opening(suspect), self._gate(suspect), suspect)
            for suspect in self._suspects
            if self._tried.get(self._gate(suspect)) is False and self._is_open(suspect)
        )
        return [x for x in windows if x.gate.branch or not self._leaks_without(x.guess)]

    def _is_clean(self, gate: Gate) -> bool:
        return not gate.disturbs(self._run)

    def _beyond(self, window: Window) -> Iterator[Contract]:
        """The transmitter may lie behind further guesses, or show more than constant time does."""
        own = window.suspect.contract
        yield replace(own, execution=_USUAL | {window.guess.clause}, nesting=2)
        yield guessing(self._core, _BRANCHES | {window.guess.clause}, 4)
        yield replace(own, observation=FINEST.observation)

    def _levels(self, squashed: Container[str]) -> Iterator[list[Contract]]:
        """From the guesses that cores make most to those that explain nearly anything.

        Running past a jump and forwarding from any store fit many a leak by chance. They are
        suspects only on a core that has been seen to do so.
        """
        core = self._core
        seen = {clause for clause in causes() if clause.cause in squashed} - _LEFTOVER
        likely = self._likely = self._likely | seen
        yield [guessing(core, likely), *[guessing(core, _LEFTOVER)] * bool(self._start.image.cast)]
        yield [replace(guessing(core, likely, n), rsb_targets="call-sites") for n in (1, 2)]
        yield [guessing(core, likely, 3), guessing(core, _BRANCHES, core.nesting)]
        yield [replace(guessing(core, likely), btb_targets="any", rsb_targets="any")]
        yield [replace(guessing(core, likely), observation=FINEST.observation)]

    def _find(self, contract: Contract) -> list[Suspect]:
        return find_suspects(self._start, contract)

    def _opening(self, suspect: Suspect) -> Directive:
        """Its first guess that the contract does not allow."""
        forbidden = (x for x in suspect.script if x.clause not in self._contract.execution)
        return next(forbidden, suspect.script[0])

    def _gate(self, suspect: Suspect) -> Gate:
        guess = self._opening(suspect)
        if guess.clause.is_of_loads:
            return Gate(guess.pc)
        is_taken = (
            guess.clause.instead is Instead.OTHER_WAY
            and guess.target != self._start.following(guess.pc)
        )
        is_read = not self._start.image.tables  # a table would still hold the branch's old target
        return Gate(guess.target, guess.pc if is_taken and is_read else None)

    def _is_open(self, suspect: Suspect) -> bool:
        return not any(gate.closes(suspect) for gate in self._shut)

    def _close_each(self, found: Sequence[Suspect]) -> None:
        """Gates that close only their own guess come first."""
        self._suspects += found
        for suspect in sorted(found, key=lambda one: self._gate(one).branch is None):
            gate = self._gate(suspect)
            if gate in self._tried or not self._is_open(suspect):
                continue
            if len(self._shut) + len(self._tried) >= _MOST_TRIALS:
                return
            if (trial := gate.shut(self._trial)).leaks:
                self._trial = trial
                self._shut.append(gate)
                continue
            self._tried[gate] = trial.leaks

    def _leaks_without(self, guess: Directive) -> bool | None:
        """With a plain jump for the transfer that is guessed wrong. None if it has two targets."""
        if guess.clause in _STEERED and guess.pc not in self._sources:
            targets = {then.pc for step, then in pairwise(self._run) if step.pc == guess.pc}
            self._sources[guess.pc], link = None, self._trial.at(guess.pc).rd
            if len(targets) == 1:
                is_next = targets == {self._trial.following(guess.pc)} and not link
                plain = NOP if is_next else jump(guess.pc, targets.pop(), link)
                self._sources[guess.pc] = self._trial.edited({guess.pc: plain}).leaks
        return self._sources.get(guess.pc) if guess.clause in _STEERED else None

    def _transmitting(self, windows: Sequence[Window]) -> Window | None:
        """A fence before the transmitter ends the leak, and one directly behind it does not.

        What a branch transmits shows only in what follows it, so its second test is to settle it.
        """
        steering, firsts = None, dict[int, Window]()
        for window in windows:
            firsts.setdefault(window.suspect.transmitter, window)
        for address, window in islice(firsts.items(), _MOST_TRANSMITTERS):
            if window.suspect.then is None:
                is_closed = not steering and self._trial.fenced(address).leaks is False
                if is_closed and not self._leaks_if_settled(address):
                    steering = window._replace(has_transmitter=True)
                continue
            behind = self._trial.fenced(window.suspect.then)
            if behind.leaks and behind.fenced(address).leaks is False:
                return window._replace(has_transmitter=True, is_borne_out=True)
        return steering

    def _leaks_if_settled(self, address: int) -> bool:
        """With a branch there whose way depends on nothing, if the right path takes only one."""
        one, ways = self._trial.at(address), {x.taken for x in self._run if x.pc == address}
        if one.op not in GROUPS["branch"] or len(ways) > 1:
            return False
        return bool(self._trial.edited({address: settled(one, any(ways))}).leaks)

    def _needing_its_operand(self, windows: Sequence[Window]) -> Window | None:
        """For a leak that no fence leaves alive: the first transmitter whose removal ends it.

        One whose result the leak needs too may only carry the secret, and yields to a later one.
        """
        trial, found = self._trial, None
        for window in list({x.suspect.transmitter: x for x in windows}.values())[
            :_MOST_TRANSMITTERS
        ]:
            address = window.suspect.transmitter
            one = trial.at(address)
            blind = settled(one, False) if one.op in GROUPS["branch"] else NOP._replace(rd=one.rd)
            if (edited := trial.edited({address: blind})).leaks is False:
                found = window._replace(has_transmitter=True)
                if not one.rd or trial.edited({address: one._replace(rd=0)}).leaks is not False:
                    break
            trial = edited if edited.leaks else trial
        return found
