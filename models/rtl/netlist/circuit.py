"""`Circuit`: a design's netlist, packed for the native simulator, and what its probes watch."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from revizor_rtl.models.rtl.netlist.lowering import Lowering, Memory, Register
from revizor_rtl.models.rtl.netlist.words import ONE, WORD, Op, Piece, Words

_NARROW = 8  # bits of a comparison that chance alone makes true
_MOST_CONSTANTS = 256


class Place(NamedTuple):
    module: str
    file: str
    line: int
    name: str = ""  # of a register or a memory


@dataclass(frozen=True, eq=False)
class Circuit:
    packed: bytes  # see circuit.h
    ports: Mapping[str, list[int]]  # for each 64 bits of each, its node, or 0 if it is left out
    selects: tuple[Place, ...]  # of the conditions of multiplexers
    states: tuple[Place, ...]  # the registers, and then the memories
    constants: tuple[int, ...]  # that something wide is compared with


class _Places:
    """Which module each line of the preprocessed text belongs to."""

    def __init__(self, text: str) -> None:
        self._starts: dict[str, list[tuple[int, str]]] = {}
        file, number = "", 0
        for line in text.split("\n"):
            if moved := re.match(r'\s*`line (\d+) "(?:.*/)?(.*)"', line):
                file, number = moved[2], int(moved[1])
                continue
            if module := re.match(r"\s*module\s+(?:automatic\s+)?(\w+)", line):
                self._starts.setdefault(file, []).append((number, module[1]))
            number += 1

    def of(self, source: str, name: str = "") -> Place:
        if not (found := re.match(r"(?:.*/)?(.*?):(\d+)", source)):
            return Place("", "", 0, name)
        file, line = found[1], int(found[2])
        before = (start for start in self._starts.get(file, ()) if start[0] <= line)
        return Place(max(before, default=(0, file.partition(".")[0]))[1], file, line, name)


def _list(layout: str, rows: Collection[Iterable[int]]) -> bytes:
    one = struct.Struct(f"<{layout}")
    return struct.pack("<I", len(rows)) + b"".join(one.pack(*row) for row in rows)


def _reads(words: Words, number: int) -> list[int]:
    node = words.nodes[number]
    if node.op is Op.GATHER:
        return [piece.node for piece in words.pieces[number]]
    return [node.a, node.b] if node.op in (Op.MUX, Op.ADD, Op.SUB) else []


def _counts(words: Words, register: Register) -> bool:
    """Whether it can be given a sum or a difference of which it is itself an operand."""
    pending, met = [(register.next, False)], set[tuple[int, bool]]()
    while pending and len(met) < 256:
        number, has_added = step = pending.pop()
        if number == register.node and has_added:
            return True
        if step not in met:
            met.add(step)
            adds = words.nodes[number].op in (Op.ADD, Op.SUB)
            pending += [(x, has_added or adds) for x in _reads(words, number)]
    return False


def _constants(words: Words, comparisons: Iterable[int]) -> Iterator[int]:
    for node in (words.nodes[number] for number in comparisons):
        for side in (x for x in (node.a, node.b) if words.pieces.get(x) == []):
            yield words.nodes[side].value


def make_circuit(
    module: Mapping[str, Any], text: str, ignored: Collection[str], own: Collection[str]
) -> Circuit:
    """`ignored` are outputs that nothing needs, and `own` are modules that are not the user's."""
    ports = module["ports"]
    outputs = [x for x in ports if ports[x]["direction"] == "output" and x not in ignored]
    lowered, places = Lowering(module, outputs), _Places(text)
    words, registers = lowered.words, lowered.registers

    nodes, pieces = [], list[Piece]()
    for number, node in enumerate(words.nodes):
        if node.op is Op.GATHER:
            node = node._replace(a=len(pieces), b=len(words.pieces[number]))
            pieces += words.pieces[number]
        nodes.append((node.op, node.width, node.place, node.a, node.b, node.c, node.value))
    clocks = [*dict.fromkeys([x.clock for x in registers] + [x.clock for x in lowered.writes])]
    numbers = {clock: number for number, clock in enumerate(clocks)}
    selects = {bit: places.of(source) for bit, source in lowered.selects.items() if bit > ONE}
    selects = {bit: place for bit, place in selects.items() if place.module not in own}
    sides = {x: (words.nodes[x].a, words.nodes[x].b) for x in sorted(lowered.comparisons)}
    wide = [x for x in sides if max(words.nodes[n].width for n in sides[x]) >= _NARROW]

    packed = [
        _list("3Bx3IQ", nodes),
        _list("2I2Q", pieces),
        _list("2I", clocks),
        _list("3I", [(numbers[x.clock], x.node, x.next) for x in registers]),
        _list("5I", [(numbers[x.clock], *x[1:]) for x in lowered.writes]),
        _list("2I", [(x.anchor, len(x.words)) for x in lowered.memories]),
        _list("Q", [(word,) for x in lowered.memories for word in x.words]),
        _list("2I", [divmod(bit, WORD) for bit in selects]),
        _list("I", [(x,) for x in wide]),
        _list("I", [(x.node,) for x in registers if _counts(words, x)]),
    ]
    states: list[Register | Memory] = [*registers, *lowered.memories]
    rare = [*dict.fromkeys(value for value in _constants(words, wide) if value >> 4)]
    return Circuit(
        b"".join(packed),
        {x: lowered.ports.get(x, [0] * -(-len(ports[x]["bits"]) // WORD)) for x in sorted(ports)},
        tuple(selects.values()),
        tuple(places.of(x.source, x.name) for x in states),
        tuple(rare[:: 1 + len(rare) // _MOST_CONSTANTS]),
    )
