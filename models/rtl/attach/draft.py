"""Drafts a manifest from the names of a core's ports. Each guess that may be wrong gets a note."""

import json
import re
from collections.abc import Iterable, Mapping
from textwrap import wrap
from typing import NamedTuple

from revizor_rtl.models.rtl.manifest.protocols import PROTOCOLS, find_buses
from revizor_rtl.models.rtl.netlist.ports import Core

_START = r"(reset|boot|rst).*(addr|vec|pc)|(addr|pc).*(reset|boot|rst)"
_RETIRES = (  # the surer names first
    r"retire|instr?_?ret(?![a-z])|commit_?(ack|valid|fire)|next_insn|laststageisfiring",
    r"(wb|writeback)_?(valid|fire)",
    r"commit",
)
_MEMORY = """[memory]
code = { base = 0x4000_0000, size = 0x10_0000 }
data = { base = 0x5000_0000, size = 0x40_0000 } # the core must cache this, if it caches anything
io = { base = 0xf000_0000, size = 0x1000 }      # and never this
data_cache = false # if true, give stubs.flush too"""


class Draft(NamedTuple):
    text: str
    notes: list[str]


def _like(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(pattern, name, re.I)]


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.A) else json.dumps(name)


def _entries(table: Mapping[str, object]) -> list[str]:
    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    return [f"{_key(key)} = {text(value)}" for key, value in table.items()]


def _comment(text: str) -> list[str]:
    return wrap(text, 98, initial_indent="# ", subsequent_indent="# ")


def draft(
    core: Core, top: str, files: Mapping[str, list[str]], defines: Mapping[str, str]
) -> Draft:
    """`files` are the manifest's keys that hold paths."""
    ports, notes = core.ports, []
    inputs = [name for name, port in ports.items() if port.direction == "input"]
    bits = [name for name in inputs if ports[name].total_bits == 1]
    enables = _like(r"(^|_|cl(oc)?k)en(a|able)?(_|$)", bits)
    clock = [name for name in _like(r"cl(oc)?k", bits) if name not in enables]
    resets = _like(r"(?<!bu)(?<!fi)rst|reset", bits)
    low = _like(r"(rst|reset)_?[nbl](i|_|\d|$)|(^|_)n_?(rst|reset)", resets)
    notes += ["No input looks like a clock: give `clock`."] * (not clock)
    notes += ["No input looks like a reset: give `reset.port`."] * (not resets)

    head = {"version": 1, "top": top, **{key: paths for key, paths in files.items() if paths}}
    parts = [_entries(head | {"clock": clock})]
    parts += [["[defines]", *_entries(defines)]] * bool(defines)
    reset = {"port": low or resets, "active": "low" if low else "high"}
    parts.append(["[reset]", *_entries(reset)])

    buses = list(find_buses(core))
    buses.sort(key=lambda bus: ("wdata" in bus[2], not _like(r"^i|instr|fetch|code", bus[1])))
    names = ["shared"] if len(buses) == 1 else ["instructions", "data"]
    used = {*clock, *(low or resets)}
    for name, (protocol, prefixes, roles) in zip(names, buses, strict=False):
        prefix = prefixes if prefixes[1:] else prefixes[0]
        parts.append([f"[buses.{name}]", *_entries({"protocol": protocol, "prefix": prefix})])
        used.update(port.partition(".")[0] for port in roles.values())
        notes += [f"buses.{name} is taken to answer in one cycle: see `latency`."] * (
            protocol == "sram"
        )
    notes += ["The core has more than two buses, and the others are tied off."] * (len(buses) > 2)
    if not buses:
        notes.append(
            "No ports look like a bus: fill in [buses], and take its inputs from tie_offs."
        )
        hint = _comment(f"One of {', '.join(PROTOCOLS)}. Name each signal as ports.ROLE.")
        parts.append(["[buses.shared]", *hint, 'protocol = ""', 'prefix = ""'])

    free = [name for name in inputs if name not in used]
    starts = _like(_START, (name for name in free if ports[name].bits == 32))
    tied: dict[str, int | str] = dict.fromkeys(free, 0)
    tied |= dict.fromkeys(_like(r"(fetch|cl(oc)?k)_?en", free), 1)
    parts.append(["[tie_offs]", *_entries(tied | dict.fromkeys(starts, "memory.reset_vector"))])
    notes += [f"These inputs are tied off: {', '.join(free)}."] * bool(free)

    vectors = _like(_START, core.parameters)[:1]
    parts.append(["[parameters]", *_entries(dict.fromkeys(vectors, "memory.reset_vector"))])
    if others := [name for name in core.parameters if name not in vectors]:
        parts[-1] += _comment(f"These keep their defaults: {', '.join(others)}")
    if not starts and not vectors:
        notes.append("Nothing seems to set where the core starts: put memory.code there.")

    flags = {name: one for name, one in core.signals.items() if one.total_bits == 1}
    halted = _like(r"^(o_)?(trap|halt(ed)?)(_o)?$", (n for n in ports if n in flags))[:1]
    parts.append(["[observe]", *_entries({"halted": halted} if halted else {})])
    if "rvfi_valid" not in ports:
        narrow = [name for name, one in core.signals.items() if 0 < one.total_bits <= 8]
        likely = [name for x in _RETIRES for name in sorted(_like(f"({x})[^.]*$", narrow), key=len)]
        guess, *others = [*dict.fromkeys(likely)][:6] or [""]
        parts[-1].append(f"{'# ' * (not guess)}timing = {json.dumps(guess)}")
        notes.append(
            f"observe.timing must be high when an instruction retires: '{guess}' is a guess."
            + f" Other candidates are {', '.join(others)}." * bool(others)
            if guess
            else "For the timing observer, give observe.timing: it is high when one retires."
        )
    isa = {"unsupported": [], "misaligned": "trap", "trap": "halt" if halted else "handler"}
    parts += [[_MEMORY], ["[isa]", *_entries(isa)]]
    parts.append(["[speculation]", "window = 64 # at least its longest wrong path, or 0"])
    return Draft("\n\n".join("\n".join(part) for part in parts) + "\n", notes)
