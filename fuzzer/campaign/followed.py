"""What a campaign's report says of the runs that were followed through the netlist."""

from revizor_rtl import results
from revizor_rtl.fuzzer.harness.following import CLEAR, WITNESS
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.models.rtl.netlist.circuit import Circuit, Place


def of_netlist(circuit: Circuit | str | None, tally: Tally) -> results.Netlist | None:
    """None unless the engine has tried to use it."""
    if not (isinstance(circuit, str) or (circuit and tally.followed)):
        return None
    selects, states = ((), ()) if isinstance(circuit, str) else (circuit.selects, circuit.states)
    never = ("evaluated", "true", "false")
    ways = ((place, tally.ways >> 2 * number & 3) for number, place in enumerate(selects))
    idle = [place._replace(name=never[seen]) for place, seen in ways if seen != 3]
    reached = [place for number, place in enumerate(states) if tally.states >> number & 1]
    return {
        "problem": circuit if isinstance(circuit, str) else None,
        "followed": tally.followed.total(),
        "clear": tally.followed[CLEAR],
        "witnesses": tally.followed[WITNESS],
        "undecided": {x: n for x, n in tally.followed.most_common() if x not in (CLEAR, WITNESS)},
        "conditions": len(selects),
        "unexercised": [{**_line(x), "never": x.name} for x in sorted(idle)],
        "states": len({*states}),
        "reached": [{**_line(x), "name": x.name} for x in sorted({*reached})],
    }


def _line(place: Place) -> results.RtlLine:
    return {"module": place.module, "file": place.file, "line": place.line}
