"""The rows of a campaign's summary that say what the netlist showed."""

from collections.abc import Sequence
from textwrap import wrap

from revizor_rtl import results

_MOST_MODULES, _MOST_LINES, _WIDTH = 4, 5, 84


def netlist_rows(netlist: results.Netlist) -> dict[str, str]:
    if netlist["problem"]:
        return {"netlist": f"not used: {netlist['problem']}"}
    runs = [f"{netlist['followed']:,} runs followed, "]
    runs[0] += f"{netlist['clear']:,} clear whatever their hidden bytes hold"
    runs[0] += f", {netlist['witnesses']:,} with a witness" * bool(netlist["witnesses"])
    runs += [f"{count:,} undecided: {why}" for why, count in netlist["undecided"].items()]
    idle, reached = netlist["unexercised"], netlist["reached"]
    one_way = f"{len(idle):,} of {netlist['conditions']:,} conditions in those runs"
    tainted = f"reached {len(reached):,} of {netlist['states']:,} registers and memories"
    return {
        "netlist": "\n".join(runs),
        "one way": "\n".join([one_way, *_by_module(idle)]),
        "secrets": "\n".join([tainted, *_by_module(reached)]),
    }


def _by_module(places: Sequence[results.RtlLine]) -> list[str]:
    """The modules with the most lines. The report's page and `--json` have them all."""
    modules: dict[str, list[int]] = {}
    for place in places:
        lines = modules.setdefault(place["module"], [])
        lines += [place["line"]] * (place["line"] not in lines)
    ranked = sorted(modules.items(), key=lambda item: -len(item[1]))
    parts = [
        f"{name}:{','.join(map(str, lines[:_MOST_LINES]))}{',...' * bool(lines[_MOST_LINES:])}"
        for name, lines in ranked[:_MOST_MODULES]
    ]
    more = [f"and {len(ranked) - len(parts)} more"] * (len(ranked) > len(parts))
    return wrap(" ".join(parts + more), _WIDTH, break_long_words=False)
