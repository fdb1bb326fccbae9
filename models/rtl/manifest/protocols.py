"""The bus protocols that have adapters, and how a core's ports are matched to their roles."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from revizor_rtl.models.rtl.netlist.ports import Signal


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
    "native": _roles(f"valid {_REQUEST} size? id?", f"ready rvalid {_RDATA} rid?"),
    "valid-ready": _roles(f"valid|req|stb|cyc {_REQUEST}", f"ready|ack {_RDATA}"),
    "sram": _roles(f"enable|en|ce|cs|req|valid? read|re|ren|rd? {_REQUEST}", _RDATA),
}
"""A bus that fits several is taken for the first."""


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


def find_buses(ports: Mapping[str, Signal]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The protocol, the prefix and the roles of each group of ports that makes a whole bus."""
    free = dict(ports)
    for protocol, roles in PROTOCOLS.items():
        address = roles.get("address") or roles["araddr"]
        for name in map(_bare, list(free)):
            cuts = (at for at in range(len(name)) if _squashed(name[at:]) in address.aliases)
            for prefix in (name[:at] + "_" * (name[at] == "_") for at in cuts):
                found = match_roles(protocol, [prefix], free)
                if all(key in found for key, role in roles.items() if role.is_required):
                    yield protocol, prefix, found
                    free = {key: port for key, port in free.items() if key not in found.values()}
