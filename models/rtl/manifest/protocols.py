"""The bus protocols that have adapters, and how a core's ports are matched to their roles."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from revizor_rtl.models.rtl.netlist.ports import Core, Signal


class Role(NamedTuple):
    direction: str  # of the core's port
    aliases: tuple[str, ...]
    is_required: bool


def _roles(outputs: str, inputs: str) -> dict[str, Role]:
    """Each word is a role and its other names, joined by `|`. An optional one ends in `?`."""
    roles = {}
    for direction, words in (("output", outputs), ("input", inputs)):
        for word in words.split():
            names = tuple(word.rstrip("?").split("|"))
            roles[names[0]] = Role(direction, names, not word.endswith("?"))
    return roles


_REQUEST = (
    "address|addr|adr write|we|wen|wr? strobes|wstrb|be|sel|wmask|mask|strb|wbe? "
    "wdata|dat|datw|datmosi|data|dout|wdat? fetch|instr?"
)
_RDATA = "rdata|dat|datr|datmiso|data|din|rdat|rdt"

PROTOCOLS = {
    "axi4": _roles(
        "arvalid araddr arlen? arsize? arburst? arid? arprot? rready? awvalid? awaddr? awlen? "
        "awsize? awburst? awid? wvalid? wdata? wstrb? wlast? bready?",
        "arready rvalid rdata rlast? rid? rresp? awready? wready? bvalid? bid? bresp?",
    ),
    "ahb-lite": _roles(
        "htrans address|haddr hwrite? hsize? hprot? wdata|hwdata?",
        "hready|hreadyout rdata|hrdata err|hresp?",
    ),
    "tilelink-ul": _roles(
        "avalid address|aaddress aopcode asize? asource? amask? wdata|adata? dready?",
        "aready dvalid rdata|ddata dopcode? dsize? dsource? err|derror|ddenied?",
    ),
    "wishbone": _roles(f"cyc stb {_REQUEST}", f"ack {_RDATA} stall? err? rty?"),
    "obi": _roles(f"req {_REQUEST} rready? aid?", f"gnt rvalid {_RDATA} err? rid?"),
    "native": _roles(f"valid {_REQUEST} size? id?", f"ready rvalid {_RDATA} err? rid?"),
    "valid-ready": _roles(f"valid|req|stb|cyc {_REQUEST}", f"ready|ack {_RDATA}"),
    "sram": _roles(f"enable|en|ce|cs|req|valid? read|re|ren|rd? {_REQUEST}", _RDATA),
}
"""A bus that fits several is taken for the first."""

ERRORS = frozenset({"err", "rresp", "bresp"})
"""The roles that tell a core of a bus error."""


def _bare(name: str) -> str:
    return re.sub(r"^(i|o|io)_|_(i|o|in|out)(?=$|\.)", "", name, flags=re.I)


def _squashed(name: str) -> str:
    return re.sub(r"_(bits|payload)_|[_.]", "", name.lower())


def match_roles(
    protocol: str, prefixes: Iterable[str], ports: Mapping[str, Signal]
) -> dict[str, str]:
    """The port for each role that has one: it is named by a prefix and then the role."""
    names = {(_squashed(_bare(name)), port.direction): name for name, port in ports.items()}
    return {
        name: names[key]
        for prefix in prefixes
        for name, role in PROTOCOLS[protocol].items()
        for alias in reversed(role.aliases)
        if (key := (_squashed(_bare(prefix)) + alias, role.direction)) in names
    }


def find_buses(core: Core) -> Iterator[tuple[str, list[str], dict[str, str]]]:
    """The protocol, the prefixes and the roles of each group of ports that makes a whole bus."""
    free = core.leaves
    for protocol, roles in PROTOCOLS.items():
        address = roles.get("address") or roles["araddr"]
        for prefixes in [*_in_structures(core.ports), *_before(address, map(_bare, free))]:
            found = match_roles(protocol, prefixes, free)
            if all(key in found for key, role in roles.items() if role.is_required):
                yield protocol, [x for x in prefixes if match_roles(protocol, [x], free)], found
                free = {key: port for key, port in free.items() if key not in found.values()}


def _before(role: Role, names: Iterable[str]) -> Iterator[list[str]]:
    for name in names:
        cuts = (at for at in range(len(name)) if _squashed(name[at:]) in role.aliases)
        yield from ([name[:at] + "_" * (name[at] == "_")] for at in cuts)


def _in_structures(ports: Mapping[str, Signal]) -> Iterator[list[str]]:
    """For a structure that goes out and one that comes in, the prefixes of all their members."""
    inside = {
        name: [
            *dict.fromkeys([f"{name}.", *(x.rpartition(".")[0] + "." for x in port.leaves(name))])
        ]
        for name, port in ports.items()
        if port.members and not port.dimensions
    }
    pairs = [(a, b) for a in inside for b in inside if ports[a].direction > ports[b].direction]
    pairs.sort(key=lambda pair: -SequenceMatcher(None, *pair).ratio())
    return (inside[a] + inside[b] for a, b in pairs)
