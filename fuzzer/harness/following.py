"""`NetlistOracle`: has the netlist choose the other members of an input's class, or clear it."""

from dataclasses import replace

from revizor_rtl.contracts.contract import SEQUENTIAL, Atom, Contract, Source
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.isa.emulator.model import Status
from revizor_rtl.models.rtl.netlist.circuit import Circuit
from revizor_rtl.models.rtl.sim.environment import Setting
from revizor_rtl.oracles.hardware.netlist.follower import Follower, Outcome

CLEAR, WITNESS = "clear", "witness"
_UNCONFIRMED = "a witness was not confirmed"
_VERDICTS = {
    Outcome.CLEAR: CLEAR,
    Outcome.WITNESS: WITNESS,
    Outcome.TIMED_OUT: "Z3 reached its limit",
    Outcome.TOO_LARGE: "the run or its terms were too large",
    Outcome.DISAGREES: "the netlist and Verilator disagree at {}",
}
_PATH = replace(SEQUENTIAL, observation=(Atom(Source.PC), Atom(Source.OUTCOME)))


class NetlistOracle:
    def __init__(self, bench: Bench, circuit: Circuit, contract: Contract) -> None:
        """A hidden branch would make all of the core's control symbolic, so its way is held."""
        self._bench, self._follower = bench, Follower(circuit, bench.target.observers)
        self._contract = contract
        self._exposing = [contract] * (not contract.needs_policy) + [
            _PATH
        ] * contract.hides_branches

    def witnesses(
        self, setting: Setting, base: bytes, varying: bytes, most: int, tally: Tally
    ) -> tuple[list[bytes], int]:
        """Return inputs that the design tells from `base`, and the features of its run.

        Each further witness leaves alone the bytes that an earlier one rests on.
        """
        bench, mask, found, features = self._bench, int.from_bytes(varying), list[bytes](), 0
        for contract in self._exposing:
            (result,), exposed = bench.model.run_tainted(contract, [base])
            if result.status != Status.ENDED:
                return [], 0
            mask &= ~int.from_bytes(exposed)
        hidden = mask.to_bytes(len(base))
        # A run that hangs is a finding by itself.
        while len(found) < most and (tapes := bench.simulator.tape(setting, base, bench.briefest)):
            run = self._follower.follow(tapes, base, hidden)
            verdict = _VERDICTS[run.outcome].format(run.port)
            if verdict == WITNESS and not self._confirms(setting, base, run.witness):
                verdict = _UNCONFIRMED
            if not found:
                features, ways, states = self._follower.reached()
                tally.followed[verdict] += 1
                tally.ways, tally.states = tally.ways | ways, tally.states | states
            if verdict != WITNESS:
                break
            found.append(run.witness)
            hidden = run.rest
        return found, features

    def _confirms(self, setting: Setting, base: bytes, other: bytes) -> bool:
        bench = self._bench
        contract = SEQUENTIAL if self._contract.needs_policy else self._contract
        a, b = bench.model.run(contract, [base, other])
        if b.status != Status.ENDED or a.trace != b.trace:
            return False
        first, second = bench.run(setting, [base, other])
        return first.digests[:] != second.digests[:] or bench.is_wrong(b, second)
