"""Measures what a manifest claims of its core: how far it speculates, and its data cache.

Each program has a beacon, a load that only a wrong path reaches and that the bus then shows. What
is measured is a lower bound, so it can refute a claim and cannot prove one.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from revizor_rtl.contracts.clause import Clause, Instead, Point, all_clauses
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    NOP,
    RET,
    DataObject,
    Function,
    Instruction,
    Line,
    Program,
    Symbol,
)
from revizor_rtl.models.isa.spec.registers import GP, RA
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.models.rtl.sim.environment import MAX_LATENCY, Environment, cycle_limit
from revizor_rtl.models.rtl.sim.simulator import Recording, Simulator
from revizor_rtl.support.errors import ToolError

Link = Callable[[Program, tuple[str, ...], bool], Image]

_ROOMS = 0x1000, 0x4000  # enough for one actor's data, and for three

_LONGEST, _DEEPEST, _WIDEST_LINE = 512, 64, 128
_BUFFER, _BUFFER_BYTES, _HALF_PAGE = "buffer", 0x2000, 0x800
_SLOW, _STALE, _BEACON, _STRIDE = 0x000, 0x200, 0x400, 0x80  # offsets in it
_LATE, _BASE, _ADDRESS, _VALUE, _SAVED = range(10, 15)
_END, _WRONG = ".Lend", ".Lwrong"
_PAD = Instruction("auipc")  # a landing pad, which is a no-op elsewhere
_SLOWEST = Environment(0, MAX_LATENCY, MAX_LATENCY, warm=(Pointer(_BUFFER, _STALE),))


class Measured(NamedTuple):
    window: int = 0
    nesting: int = 0
    line_bytes: int | None = None  # None without a data cache
    passes_fences: bool = False  # a wrong path has gone on behind one
    room: int = 0  # the data cache holds so many bytes in a row, and evicts none of them
    writes_through: bool = False  # a store that hits is in memory after a fence
    clauses: frozenset[Clause] = frozenset()  # the kinds of wrong guess that it was seen to make


class _Guesses(NamedTuple):
    """Code that guesses wrong once `_LATE`, which is 4, arrives. In training it is 0."""

    lines: Sequence[Line]
    passed: int = 0  # the instructions among them that follow the first guess
    strides: int = 0  # that the guesses add to `_ADDRESS`


def _branches_and_loads(branches: int, loads: int) -> _Guesses:
    store = [
        Instruction("andi", _BASE, _LATE),
        Instruction("add", _BASE, _BASE, GP),
        Instruction("sw", 0, _BASE, 0, _STALE),
    ]
    load = [
        Instruction("lw", _VALUE, GP, imm=_STALE),
        Instruction("add", _ADDRESS, _ADDRESS, _VALUE),
    ]
    guesses = [Instruction("bne", 0, _LATE, symbol=_END)] * branches + load * loads
    return _Guesses([*store * bool(loads), *guesses], len(guesses) - 1, loads)


def _through(register: int) -> list[Line]:
    """In training it goes to `_WRONG`, and otherwise past that to a jump to the end."""
    return [
        Instruction("lui", register, symbol=".Ltable"),
        Instruction("addi", register, register, symbol=".Ltable"),
        *[Instruction("add", register, register, _LATE)] * 2,
        Instruction("jalr", 0, register),
    ]


_PROBES = {
    (Point.BRANCH, Instead.OTHER_WAY): _branches_and_loads(1, 0),
    (Point.LOAD, Instead.STALE): _branches_and_loads(0, 1),
    (Point.INDIRECT_JUMP, Instead.JUMP_TARGETS): _Guesses(
        [
            *_through(_BASE),
            *(".Ltable", _PAD, Instruction("jal", symbol=_WRONG)),
            *(_PAD, Instruction("jal", symbol=_END), _WRONG),
        ],
        passed=2,
    ),
    (Point.RETURN, Instead.RETURN_TARGETS): _Guesses(
        [
            Instruction("jal", symbol=".Lcall"),
            *(".Lcallee", *_through(RA), ".Ltable", NOP, NOP, Instruction("jal", symbol=_END)),
            *(".Lcall", Instruction("jal", RA, symbol=".Lcallee")),
        ]
    ),
    (Point.DIRECT_JUMP, Instead.NEXT): _Guesses([Instruction("jal", symbol=_END)]),
    (Point.LOAD, Instead.FORWARDED): _Guesses(
        [
            Instruction("add", _BASE, _LATE, GP),
            Instruction("addi", _VALUE, imm=2 * _STRIDE),
            Instruction("sw", 0, _BASE, _VALUE, _STALE),
            *_branches_and_loads(0, 1).lines[-2:],
        ],
        passed=1,
        strides=2,
    ),
    (Point.TRAP, Instead.NEXT): _Guesses(
        [Instruction("add", _BASE, _LATE, GP), Instruction("lw", 0, _BASE, imm=1)]
    ),
}
_SOURCES = {
    clause: guesses
    for (point, instead), guesses in _PROBES.items()
    for clause in all_clauses()
    if point in clause.at and clause.instead is instead
}


def measure(build: Build, link: Link, design: Design) -> Measured:
    """Runs RTL, so it belongs in a worker. Raises `ToolError` if a program does not run."""
    meter = _Meter(build, link, design)
    windows = {clause: meter.window(guesses) for clause, guesses in _SOURCES.items()}
    clauses = frozenset(clause for clause, window in windows.items() if window)
    branches = _most(lambda n: meter.reaches(_branches_and_loads(n, 0)), _DEEPEST)
    loads = _most(lambda n: meter.reaches(_branches_and_loads(branches, n)), _DEEPEST - branches)
    nesting = max(branches + loads, bool(clauses))
    passes = any(meter.reaches(_SOURCES[clause], [FENCE]) for clause in clauses)
    cache = 0, False
    if design.manifest.memory.data_cache:
        cache = max(takewhile(meter.holds, _ROOMS), default=0), meter.writes_through()
    return Measured(
        max(windows.values()), int(nesting), meter.line_bytes(), passes, *cache, clauses
    )


def _most(holds: Callable[[int], bool], limit: int) -> int:
    """The greatest number up to which it holds, from 1."""
    high = 1
    while high <= limit and holds(high):
        high *= 2
    return (
        bisect_left(range(min(high, limit + 1)), True, high // 2 + 1, key=lambda n: not holds(n))
        - 1
    )


class _Meter:
    def __init__(self, build: Build, link: Link, design: Design) -> None:
        self._simulator, self._link = Simulator(build, [Observer.BUS]), link
        self._unsupported, self._isa = design.unsupported, design.isa

    def window(self, guesses: _Guesses) -> int:
        count = _most(lambda n: self.reaches(guesses, [NOP] * (n - 1)), _LONGEST)
        return count and guesses.passed + count

    def reaches(self, guesses: _Guesses, filler: Sequence[Line] = ()) -> bool:
        """A line that is read without the beacon too has only been prefetched."""
        beacon, lines = _BEACON + _STRIDE * guesses.strides, self._program(guesses, filler)
        return beacon in self._reads(lines) and beacon not in self._reads([*lines[:-2], NOP])

    def line_bytes(self) -> int | None:
        """The largest aligned block around a word that a load of it reads, at either end of one."""
        sizes = []
        for offset in (_BEACON, _BEACON + _WIDEST_LINE - 4):
            read = self._reads([Instruction("lw", _VALUE, GP, imm=offset), FENCE])
            blocks = (range(offset & -n, (offset & -n) + n) for n in (4, 8, 16, 32, 64, 128))
            sizes.append(max((len(x) for x in blocks if read.issuperset(x)), default=0))
        return min(sizes) or None

    def holds(self, size: int) -> bool:
        step = self.line_bytes() or 4
        page = [Instruction("lw", _VALUE, _ADDRESS, imm=at) for at in range(0, _HALF_PAGE, step)]
        page += [Instruction("addi", _ADDRESS, _ADDRESS, imm=_HALF_PAGE // 2)] * 2
        loads = [Instruction("addi", _ADDRESS, GP), *page * (size // _HALF_PAGE), FENCE]
        runs = (self._run(loads * n, max(size, _BUFFER_BYTES)) for n in (1, 2))
        once, twice = (len(_blocks(*run, "read")) for run in runs)
        return 0 < once == twice

    def writes_through(self) -> bool:
        lines = [
            Instruction("lw", _VALUE, GP, imm=_BEACON),
            FENCE,
            Instruction("sw", 0, GP, GP, _BEACON),
        ]
        return any(_BEACON in block for block in _blocks(*self._run(lines), "write"))

    def _program(self, guesses: _Guesses, filler: Sequence[Line]) -> list[Line]:
        # A division keeps the guess open on a core whose memory never waits.
        wait = [Instruction("addi", _VALUE, imm=1), Instruction("divu", _LATE, _LATE, _VALUE)]
        return [
            Instruction("addi", _ADDRESS, GP),
            Instruction("lw", _LATE, GP, imm=_SLOW),
            *wait * ("divu" not in self._unsupported),
            *guesses.lines,
            *filler,
            Instruction("lw", _VALUE, _ADDRESS, imm=_BEACON),
            Instruction("sw", 0, _ADDRESS, GP, _BEACON),  # which shows if this is the right path
        ]

    def _reads(self, lines: Sequence[Line]) -> set[int]:
        """The offsets in the buffer that the bus reads, and that the run does not write."""
        if any(one.op in self._unsupported for one in lines if isinstance(one, Instruction)):
            return set()
        image, run = self._run(lines)
        read = {at for block in _blocks(image, run, "read") for at in block}
        return read - {at - image.symbols[_BUFFER] for at in run.changes}

    def _run(self, lines: Sequence[Line], size: int = _BUFFER_BYTES) -> tuple[Image, Recording]:
        body = [Instruction("addi", _SAVED, RA), *lines, _END, Instruction("addi", RA, _SAVED), RET]
        data = DataObject(bytes(size), (Symbol(_BUFFER, 0, size),), align=256)
        program = Program((Function.of("main", [*body, FENCE]),), (data,), "main", isa=self._isa)
        image = self._link(program, (_BUFFER,), False)

        def packed(late: int) -> bytes:
            memory = bytearray(size)
            memory[_SLOW], memory[_STALE] = late, _STRIDE
            values = Input({GP: Pointer(_BUFFER)}, {_BUFFER: bytes(memory)})
            return image.pack_input(values, _SLOWEST.warm)

        self._simulator.load(image)
        limit = cycle_limit(len(body), _SLOWEST)
        run = self._simulator.record(_SLOWEST, [packed(0)] * 2, packed(4), limit)
        if run.result.hung:
            raise ToolError("a program that measures the core does not end on it")
        return image, run


def _blocks(image: Image, run: Recording, access: str) -> list[range]:
    """The offsets in the buffer that each request of this kind covers."""
    region = image.machine.data
    start = image.symbols[_BUFFER] - region.address + region.bus_address
    sized = ((e.value, max(e.size, 4)) for e in run.events if e.access == access)
    blocks = (range((at & -size) - start, (at & -size) - start + size) for at, size in sized)
    return [block for block in blocks if 0 <= block.start < image.sizes[_BUFFER]]
