"""What a campaign's report says of the runs that were followed through the netlist."""

from functools import lru_cache

from revizor_rtl import results
from revizor_rtl.fuzzer.harness.following import CLEAR, WITNESS
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.rtl.netlist.circuit import Circuit, Place


def of_netlist(circuit: Circuit | str | None, tally: Tally) -> results.Netlist | None:
    """None unless the engine has tried to use it."""
    if isinstance(circuit, Circuit) and tally.followed:
        problem, conditions, states = None, len(circuit.selects), len({*circuit.states})
        idle, reached = _places(circuit, tally.ways, tally.states)
    elif isinstance(circuit, str):
        problem, conditions, states, idle, reached = circuit, 0, 0, [], []
    else:
        return None
    return {
        "problem": problem,
        "followed": tally.followed.total(),
        "clear": tally.followed[CLEAR],
        "witnesses": tally.followed[WITNESS],
        "undecided": {x: n for x, n in tally.followed.most_common() if x not in (CLEAR, WITNESS)},
        "conditions": conditions,
        "unexercised": idle,
        "states": states,
        "reached": reached,
    }


@lru_cache(maxsize=1)  # they seldom change from one report to the next
def _places(
    circuit: Circuit, ways: int, states: int
) -> tuple[list[results.Condition], list[results.Storage]]:
    seen = ((place, ways >> 2 * number & 3) for number, place in enumerate(circuit.selects))
    idle = sorted((place, ("evaluated", "true", "false")[own]) for place, own in seen if own != 3)
    reached = {place for number, place in enumerate(circuit.states) if states >> number & 1}
    return (
        [{**_line(place), "never": never} for place, never in idle],
        [{**_line(place), "name": place.name} for place in sorted(reached)],
    )


def _line(place: Place) -> results.RtlLine:
    return {"module": place.module, "file": place.file, "line": place.line}
