"""What a campaign's report says of the runs that were followed through the netlist."""

from functools import lru_cache

from revizor_rtl import results
from revizor_rtl.fuzzer.harness.following import CLEAR, WITNESS
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.rtl.netlist.circuit import Circuit, Place


def of_netlist(circuit: Circuit | str | None, tally: Tally) -> results.Netlist | None:
    """None unless the engine has tried to use it."""
    if not (isinstance(circuit, str) or (circuit and tally.followed)):
        return None
    selects, states = ((), ()) if isinstance(circuit, str) else (circuit.selects, circuit.states)
    idle, reached = (
        ([], []) if isinstance(circuit, str) else _places(circuit, tally.ways, tally.states)
    )
    return {
        "problem": circuit if isinstance(circuit, str) else None,
        "followed": tally.followed.total(),
        "clear": tally.followed[CLEAR],
        "witnesses": tally.followed[WITNESS],
        "undecided": {x: n for x, n in tally.followed.most_common() if x not in (CLEAR, WITNESS)},
        "conditions": len(selects),
        "unexercised": idle,
        "states": len({*states}),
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
