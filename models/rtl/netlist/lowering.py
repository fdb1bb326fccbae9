"""From a module of Yosys's cells to `Words`, with its registers and memories.

Only what can reach the wanted outputs is kept. An undefined bit is zero.
"""

import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from revizor_rtl.models.rtl.netlist.cells import COMBINATIONAL, Cell
from revizor_rtl.models.rtl.netlist.words import (
    ONE,
    WORD,
    ZERO,
    Bits,
    Node,
    Op,
    Unreadable,
    Words,
    chunks,
    constant,
    extended,
)

_FLIP_FLOP = re.compile(r"\$(a|al)?dffe?")
_COMPARISONS = ("$eq", "$ne", "$eqx", "$nex", "$lt", "$le", "$gt", "$ge")
_MOST_WORDS = 1 << 22  # in all memories

Nets = Sequence[int | str]
"""As Yosys writes them: numbers, and strings for constant bits."""


class Clock(NamedTuple):
    """Nodes of one bit. The state changes when `edge` rises, and for as long as `reset` is set."""

    edge: int
    reset: int


class Register(NamedTuple):
    clock: Clock
    node: int
    next: int
    name: str
    source: str


class Memory(NamedTuple):
    """Up to 64 of the columns of one of the design's."""

    anchor: int  # a node that stands for its content
    words: list[int]
    name: str
    source: str


class Write(NamedTuple):
    clock: Clock
    memory: int
    address: int
    data: int
    mask: int


class _Part(NamedTuple):
    """A cell, or one read port of a memory."""

    name: str
    port: int = 0


def _number(cell: Mapping[str, Any], parameter: str) -> int:
    return int(re.sub("[xz]", "0", cell["parameters"].get(parameter, "0")) or "0", 2)


def _source(cell: Mapping[str, Any]) -> str:
    return str(cell["attributes"].get("src", "")).partition("|")[0]


class Lowering:
    def __init__(self, module: Mapping[str, Any], outputs: Collection[str]) -> None:
        self.words = w = Words()
        self.registers: list[Register] = []
        self.memories: list[Memory] = []
        self.writes: list[Write] = []  # of two to one word, the later wins
        self.selects: dict[int, str] = {}  # each bit that steers a multiplexer, with its source
        self.comparisons: set[int] = set()  # nodes
        self.ports: dict[str, list[int]] = {}  # a node for each 64 bits

        self._cells: Mapping[str, Any] = module["cells"]
        self._bits: dict[int | str, int] = {"0": ZERO, "x": ZERO, "z": ZERO, "1": ONE}
        self._drivers = {
            net: _Part(name, at // _number(cell, "WIDTH") if port == "RD_DATA" else 0)
            for name, cell in self._cells.items()
            for port in ("Y", "Q", "RD_DATA")
            for at, net in enumerate(cell["connections"].get(port, ()))
        }
        self._initial = {
            net
            for wire in module["netnames"].values()
            for net, bit in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
            if bit == "1"
        }
        self._columns: dict[str, int] = {}  # the first of `memories` for each of the design's
        self._clocked = deque[tuple[str, Bits]]()  # state whose inputs are still to be lowered
        self._loops: list[tuple[int, Nets]] = []

        for name, port in module["ports"].items():
            if port["direction"] == "input":
                self._bits.update(zip(port["bits"], bits := w.held(len(port["bits"])), strict=True))
                self.ports[name] = [*map(w.word, chunks(bits))]
        for name in outputs:
            self.ports[name] = [*map(w.word, chunks(self._signal(module["ports"][name]["bits"])))]
        while self._clocked:
            name, state = self._clocked.popleft()
            self._flip_flop(name, state) if state else self._write_ports(name)
        for node, nets in self._loops:
            w.connect(node, [self._bits[net] for net in nets])

    def _signal(self, nets: Nets) -> list[int]:
        """Lowers all that drives them first, without recursion, since logic can be very deep."""
        stack, entered = [(None, self._missing(nets))], set[_Part | None]()
        while stack:
            if (part := next((x for x in stack[-1][1] if x not in entered), None)) is not None:
                entered.add(part)
                needs = [net for own in self._inputs(part).values() for net in own]
                stack.append((part, self._missing(needs)))  # type: ignore[arg-type]
            elif (done := stack.pop()[0]) is not None:
                self._lower(done)
        return [self._bits.get(net, ZERO) for net in nets]

    def _missing(self, nets: Nets) -> Iterator[_Part]:
        return (self._drivers[x] for x in nets if x not in self._bits and x in self._drivers)

    def _inputs(self, part: _Part) -> dict[str, Nets]:
        """Those that its output follows within a cycle."""
        cell = self._cells[part.name]
        connections: dict[str, Nets] = cell["connections"]
        if cell["type"] == "$mem_v2":
            size = _number(cell, "ABITS")
            return {"A": connections["RD_ADDR"][size * part.port :][:size]}
        if _FLIP_FLOP.fullmatch(cell["type"]):
            return {}
        return {port: nets for port, nets in connections.items() if port not in ("Y", "Q")}

    def _known(self, nets: Nets) -> list[int]:
        """Words can form a loop where their bits do not. It is closed once all is lowered."""
        waiting = [x for x in dict.fromkeys(nets) if x not in self._bits and x in self._drivers]
        later: dict[int | str, int] = {}
        for at in range(0, len(waiting), WORD):
            own = waiting[at : at + WORD]
            later.update(zip(own, bits := self.words.new(Node(Op.GATHER, len(own))), strict=True))
            self._loops.append((bits[0] // WORD, own))
        return [later.get(net) or self._bits.get(net, ZERO) for net in nets]

    def _lower(self, part: _Part) -> None:
        cell, w = self._cells[part.name], self.words
        kind, connections = cell["type"], cell["connections"]
        inputs = {port: self._known(nets) for port, nets in self._inputs(part).items()}
        nets = connections.get("Y") or connections.get("Q") or ()
        if kind in COMBINATIONAL:
            signs = bool(_number(cell, "A_SIGNED")), bool(_number(cell, "B_SIGNED"))
            first = len(w.nodes)
            bits = COMBINATIONAL[kind](w, Cell(inputs, len(nets), signs))
            if kind in _COMPARISONS:
                made = enumerate(w.nodes[first:], first)
                self.comparisons.update(n for n, node in made if node.op in (Op.EQ, Op.SUB))
            for select in inputs["S"] if kind in ("$mux", "$pmux") else ():
                self.selects.setdefault(select, _source(cell))
        elif kind == "$mem_v2":
            bits = self._read_port(part.name, inputs["A"])
            nets = connections["RD_DATA"][len(bits) * part.port :][: len(bits)]
        elif kind == "$dlatch":
            bits = self._latch(self._level(cell, "EN", inputs["EN"][0]), inputs["D"], nets)
        elif _FLIP_FLOP.fullmatch(kind):
            self._clocked.append((part.name, bits := w.held(len(nets), self._at_power_up(nets))))
        else:
            raise Unreadable(
                f"{_source(cell).rpartition('/')[2]}: the cell {kind} is not supported"
            )
        self._bits.update(zip(nets, extended(bits, len(nets)), strict=True))

    def _at_power_up(self, nets: Nets) -> int:
        return sum(1 << at for at, net in enumerate(nets) if net in self._initial)

    def _level(self, cell: Mapping[str, Any], port: str, bit: int | None = None) -> int:
        """A control input, as a bit that is set when it acts."""
        bit = self._signal(cell["connections"][port])[0] if bit is None else bit
        return bit if _number(cell, f"{port}_POLARITY") else self.words.invert([bit])[0]

    def _latch(self, is_open: int, data: Bits, nets: Nets) -> list[int]:
        """A multiplexer that reads its own output."""
        w, bits, value = self.words, list[int](), self._at_power_up(nets)
        for part in chunks(data):
            given, own = w.word(part), value >> len(bits) & (1 << len(part)) - 1
            bits += w.new(Node(Op.MUX, len(part), len(w.nodes), given, *divmod(is_open, WORD), own))
        return bits

    def _flip_flop(self, name: str, state: Bits) -> None:
        """An asynchronous reset acts once the logic has settled, whatever the clock does."""
        cell, w = self._cells[name], self.words
        connections, reset = cell["connections"], ZERO
        following = self._signal(connections["D"])
        if "EN" in connections:
            following = w.mux(self._level(cell, "EN"), state, following)
        if "ARST" in connections:
            reset = self._level(cell, "ARST")
            following = w.mux(reset, following, constant(_number(cell, "ARST_VALUE"), len(state)))
        if "ALOAD" in connections:
            reset = self._level(cell, "ALOAD")
            following = w.mux(reset, following, self._signal(connections["AD"]))
        clock = Clock(w.word([self._level(cell, "CLK")]), w.word([reset]))
        for now, then in zip(chunks(state), chunks(following), strict=True):
            own = name.removeprefix("$driver$"), _source(cell)
            self.registers.append(Register(clock, now[0] // WORD, w.word(then), *own))

    def _index(self, cell: Mapping[str, Any], address: Bits) -> Bits:
        if len(address) > WORD:
            address = [*address[: WORD - 1], self.words.any_of(address[WORD - 1 :])]
        if offset := _number(cell, "OFFSET"):
            return self.words.add(address, constant(offset, len(address)), Op.SUB)
        return address

    def _read_port(self, name: str, address: Bits) -> list[int]:
        cell, w = self._cells[name], self.words
        width, size = _number(cell, "WIDTH"), _number(cell, "SIZE")
        if name not in self._columns:
            is_plain = _number(cell, "WR_CLK_ENABLE") + 1 == 1 << _number(cell, "WR_PORTS")
            if _number(cell, "RD_CLK_ENABLE") or not is_plain:
                raise Unreadable(f"the memory {name} has a kind of port that is not supported")
            if sum(len(x.words) for x in self.memories) + size * -(-width // WORD) > _MOST_WORDS:
                raise Unreadable(f"with {name}, its memories have over {_MOST_WORDS:,} words")
            self._columns[name], text = len(self.memories), cell["parameters"]["INIT"][::-1]
            self._clocked.append((name, ()))
            rows = [
                re.sub("[xz]", "0", text[width * n :][:width]) for n in range(size * ("1" in text))
            ]
            for at in range(0, width, WORD):
                content = [int(row[at : at + WORD][::-1] or "0", 2) for row in rows] or [0] * size
                self.memories.append(Memory(w.held(1)[0] // WORD, content, name, _source(cell)))
        index, bits = w.word(self._index(cell, address)), list[int]()
        for number, at in enumerate(range(0, width, WORD), self._columns[name]):
            anchor = self.memories[number].anchor
            bits += w.new(Node(Op.READ, min(WORD, width - at), index, anchor, number))
        return bits

    def _write_ports(self, name: str) -> None:
        cell, w = self._cells[name], self.words
        count = _number(cell, "WR_PORTS")
        for port in range(count):
            wholes = (cell["connections"][f"WR_{x}"] for x in ("CLK", "ADDR", "DATA", "EN"))
            edge, address, data, mask = (
                self._signal(nets[len(nets) // count * port :][: len(nets) // count])
                for nets in wholes
            )
            edge = edge if _number(cell, "WR_CLK_POLARITY") >> port & 1 else w.invert(edge)
            clock, index = Clock(w.word(edge), w.word([ZERO])), w.word(self._index(cell, address))
            columns = zip(chunks(data), chunks(mask), strict=True)
            for number, own in enumerate(columns, self._columns[name]):
                self.writes.append(Write(clock, number, index, *map(w.word, own)))
