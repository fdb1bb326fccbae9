"""The machine-mode code that runs a program's actors. It has the program's first page.

An `ecall` passes on to the next actor, which goes on from its own last one. After a fetch that
faults an actor goes on at `ra`, and after any other trap, four bytes further. The run ends when an
actor returns. Each actor has its own `pc`, `ra`, `sp` and `gp`, and `tp` is the monitor's.

A handler has a record like an actor's. The monitor enters it with the record of whoever was running
as its next, so that its `ecall` goes back there.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from revizor_rtl.models.isa.program import page_tables, stubs
from revizor_rtl.models.isa.program.actors import HANDLER_STACK, MONITOR, Cast, Event
from revizor_rtl.models.isa.program.encoding import assemble, lay_out
from revizor_rtl.models.isa.program.ir import WORD, Instruction, Line
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, WRITE, Machine
from revizor_rtl.models.isa.program.stubs import constant, csr
from revizor_rtl.models.isa.spec.privileged import MRET, PAGE, SFENCE_VMA, Access, Csr, Mode, Status
from revizor_rtl.models.isa.spec.registers import GP, RA, SP, TP

DELEGATE = csr(Access.WRITE, Csr.MEDELEG, TP)

_FINISH, _START, _VECTORS, _ROOM = 0x000, 0x080, 0x200, 0x400  # offsets in its page
_RECORD_BYTES = 128
_TOP_OF_RANGE = 8
_PAGE_FAULTS = 1 << 13 | 1 << 15  # of loads and stores, which every core can delegate
_FENCE_PAGES = Instruction(WORD, imm=SFENCE_VMA)


class _Slot(IntEnum):
    """The words of an actor's record."""

    PC = 0
    RA = 1
    SP = 2
    GP = 3
    TRAPS = 4  # the sum of their causes and addresses, so that the design's can be compared
    NEXT = 5
    STATUS = 6
    SPACE = 7  # `satp`, or from here the four PMP addresses around its code and its data
    START = 11
    ON_TRAP = 12  # the record of a handler, or 0
    ON_INTERRUPT = 13
    DELEGATES = 14


class Monitor(NamedTuple):
    finish: int  # a jump there ends the run, from any mode
    code: bytes  # from `finish`
    data: list[tuple[int, bytes]]
    symbols: dict[str, int]
    page_tables: range


def _page(machine: Machine) -> range:
    first = stubs.program_address(machine) + PAGE - 1 & -PAGE
    return range(first, first + PAGE)


def monitor_entry(machine: Machine) -> int:
    return _page(machine).start + _START


def monitor_room(machine: Machine) -> range:
    """The rest of its page."""
    return _page(machine)[_ROOM:]


@lru_cache(maxsize=64)
def monitor(cast: Cast, machine: Machine, exit_address: int) -> Monitor:
    base, records, size = _page(machine).start, cast.shared.stop, machine.isa.word_bytes
    tables = page_tables.Tables([], [], range(records + PAGE, records + PAGE))
    if cast.has_paging:
        tables = page_tables.build(cast, machine, records + PAGE)

    data, symbols = list(tables.entries), {}
    for name, at, words in _records(cast, machine, tables.spaces):
        data.append((at, b"".join(int(word).to_bytes(size, "little") for word in words)))
        symbols[f"traps.{name}"] = at + size * _Slot.TRAPS

    writer, code = _Writer(cast, machine, base), b""
    parts = {_FINISH: writer.finish(), _START: writer.start(), _VECTORS: writer.handler()}
    laid = {at: lay_out(lines, base + at) for at, lines in parts.items()}
    labels = {name: at for _, own in laid.values() for name, at in own.items()}
    for at, (instructions, _) in laid.items():
        code = code.ljust(at, b"\0")
        code += assemble(instructions, base + at, labels | {"exit": exit_address})
    symbols[MONITOR] = base + _FINISH
    return Monitor(base + _FINISH, code, data, symbols, tables.span)


def _record(cast: Cast, number: int) -> int:
    return cast.shared.stop + _RECORD_BYTES * number


def _visited(cast: Cast) -> dict[Event, int]:
    """The records of the handlers that the monitor enters. They lie behind the actors'."""
    events = (x.event for x in cast.handlers if x.event is not Event.DELEGATED)
    return {event: _record(cast, n) for n, event in enumerate(events, len(cast.actors))}


def _records(
    cast: Cast, machine: Machine, spaces: Sequence[int]
) -> Iterator[tuple[str, int, list[int]]]:
    """Each with its name and its address."""
    visited, takers = _visited(cast), {x.event: x for x in cast.handlers}
    for number, actor in enumerate(cast.actors):
        bounds = [x >> 2 for span in (actor.code, actor.data) for x in (span.start, span.stop)]
        words = [actor.code.start, _page(machine).start + _FINISH, actor.data.stop - 16]
        words += [actor.home, 0, _record(cast, (number + 1) % len(cast.actors))]
        words.append(actor.mode << 11 | Status.MPIE * machine.privileges.interrupts)
        words += [spaces[number], 0, 0, 0] if spaces else bounds
        passes = Event.TRAP in takers and takers[Event.TRAP].actor != actor.name
        words += [0, visited[Event.TRAP] if passes else 0, visited.get(Event.INTERRUPT, 0)]
        words.append(_PAGE_FAULTS * (actor.mode is Mode.USER))
        yield actor.name, _record(cast, number), words

        for event in (event for event in visited if takers[event].actor == actor.name):
            own = [*words[: _Slot.DELEGATES], 0]
            own[_Slot.PC] = own[_Slot.START] = takers[event].entry
            own[_Slot.SP], own[_Slot.NEXT] = actor.data.stop - HANDLER_STACK, _record(cast, 0)
            own[_Slot.ON_TRAP] = 0
            own[_Slot.ON_INTERRUPT] *= event is Event.TRAP
            yield f"{actor.name}.{event}", visited[event], own


class _Writer:
    def __init__(self, cast: Cast, machine: Machine, base: int) -> None:
        self._cast, self._machine, self._base, self._isa = cast, machine, base, machine.isa
        self._fence = [_FENCE_PAGES] * machine.privileges.paging
        self._visited = _visited(cast)
        self._delegated = [x.entry for x in cast.handlers if x.event is Event.DELEGATED]

    def start(self) -> list[Line]:
        """An interrupt handler runs once here, so that the contract sees what it does."""
        cast, machine = self._cast, self._machine
        lines: list[Line] = [stubs.MASK_INTERRUPTS, *self._write(Csr.MTVEC, self._base + _VECTORS)]
        lines += self._protect() * machine.privileges.pmp
        if "s" in machine.privileges.modes:
            lines += self._write(Csr.MSTATUS, Status.SUM | Status.MXR, Access.CLEAR)
        for entry in self._delegated:
            lines += self._write(Csr.STVEC, entry)
        lines += constant(GP, self._visited.get(Event.INTERRUPT, _record(cast, 0)), self._isa)
        return [*lines, *self._fence * cast.has_paging, Instruction("jal", symbol="enter")]

    def _protect(self) -> list[Line]:
        settings, spans = [READ | EXECUTE, READ | WRITE, READ | WRITE], {2: self._cast.shared}
        if self._cast.has_paging:  # the page tables then decide
            regions = enumerate((self._machine.code, self._machine.data))
            settings, spans = settings[:2], {n: range(x.address, x.end) for n, x in regions}
        lines: list[Line] = []
        for number, span in spans.items():
            lines += self._write(Csr.PMPADDR0 + 2 * number, span.start >> 2)
            lines += self._write(Csr.PMPADDR0 + 2 * number + 1, span.stop >> 2)
        packed = b"".join(bytes([0, _TOP_OF_RANGE | permissions]) for permissions in settings)
        for first in range(0, len(packed), size := self._isa.word_bytes):
            word = int.from_bytes(packed[first : first + size], "little")
            lines += self._write(Csr.PMPCFG0 + first // 4, word)
        return lines

    def finish(self) -> list[Line]:
        """A machine-mode actor returns to here."""
        restore = self._write(Csr.MTVEC, stubs.handler_address(self._machine))
        restore += self._write(Csr.MSTATUS, Status.MPRV, Access.CLEAR)
        restore += [csr(Access.WRITE, Csr.MEDELEG)] * len(self._delegated)
        last = *self._forget(), Instruction("addi", TP), Instruction("jal", symbol="exit")
        return ["finish", stubs.MASK_INTERRUPTS, *restore, *self._fence, *last]

    def _forget(self) -> list[Line]:
        """Clear all in the records that depends on where interrupts were taken."""
        if Event.INTERRUPT not in self._visited:
            return []
        size, store, first = self._isa.word_bytes, self._isa.store, _record(self._cast, 0)
        slots = _Slot.PC, _Slot.RA, _Slot.SP, _Slot.NEXT, _Slot.STATUS
        own = self._visited[Event.INTERRUPT] - first + size * _Slot.TRAPS
        end = max(self._visited.values()) - first + _RECORD_BYTES
        return [
            *constant(TP, first, self._isa),
            Instruction(store, 0, TP, imm=own),
            Instruction("addi", RA, TP, imm=end),
            "forget",
            *(Instruction(store, 0, TP, imm=size * slot) for slot in slots),
            Instruction("addi", TP, TP, imm=_RECORD_BYTES),
            Instruction("bne", 0, TP, RA, symbol="forget"),
        ]

    def handler(self) -> list[Line]:
        return [
            *stubs.interrupt_entry(
                self._machine, TP, then="interrupted" * (Event.INTERRUPT in self._visited)
            ),
            csr(Access.SET, Csr.MCAUSE, rd=TP),
            csr(Access.SET, Csr.MSCRATCH, rd=GP),
            self._store(RA, _Slot.RA),
            Instruction("addi", RA, TP, imm=-8),
            Instruction("sltiu", RA, RA, imm=4),
            Instruction("beq", 0, RA, symbol="fault"),
            *self._switch(),
            "resume",
            csr(Access.WRITE, Csr.MEPC, RA),
            self._load(RA, _Slot.RA),
            self._load(GP, _Slot.GP),
            Instruction(WORD, imm=MRET),
            "fault",
            *self._fault(),
            *self._visit(),
        ]

    def _visit(self) -> list[Line]:
        """From "handled", with the address to go on at in `ra`."""
        if not self._visited:
            return []
        return [
            "interrupted",
            csr(Access.SET, Csr.MSCRATCH, rd=GP),
            self._store(RA, _Slot.RA),
            csr(Access.SET, Csr.MEPC, rd=RA),
            self._load(TP, _Slot.ON_INTERRUPT),
            Instruction("jal", symbol="visit"),
            "handled",
            self._load(TP, _Slot.ON_TRAP),
            "visit",
            Instruction("beq", 0, TP, symbol="resume"),
            self._store(RA, _Slot.PC),
            Instruction(self._isa.store, 0, TP, GP, self._isa.word_bytes * _Slot.NEXT),
            Instruction(self._isa.load, RA, TP, imm=self._isa.word_bytes * _Slot.START),
            Instruction(self._isa.store, 0, TP, RA, self._isa.word_bytes * _Slot.PC),
            Instruction("jal", symbol="leave"),
        ]

    def _leave(self) -> list[Line]:
        """For the record in `tp`. An interrupt may find a user in a supervisor's handler."""
        if not self._visited:
            return [self._store(SP, _Slot.SP), self._load(GP, _Slot.NEXT)]
        return [
            self._load(TP, _Slot.NEXT),
            "leave",
            self._store(SP, _Slot.SP),
            csr(Access.SET, Csr.MSTATUS, rd=RA),
            *constant(SP, int(Status.MPP | Status.MPIE), self._isa),
            Instruction("and", RA, RA, SP),
            self._store(RA, _Slot.STATUS),
            Instruction("addi", GP, TP),
        ]

    def _switch(self) -> list[Line]:
        lines: list[Line] = [
            csr(Access.SET, Csr.MEPC, rd=RA),
            Instruction("addi", RA, RA, imm=4),
            self._store(RA, _Slot.PC),
            *self._leave(),
            "enter",
            csr(Access.WRITE, Csr.MSCRATCH, GP),
            *self._write(Csr.MSTATUS, Status.MPP | Status.MPIE | Status.MPRV, Access.CLEAR),
            self._load(TP, _Slot.STATUS),
            csr(Access.SET, Csr.MSTATUS, TP),
        ]
        numbers = [Csr.SATP] if self._cast.has_paging else [Csr.PMPADDR0 + n for n in range(4)]
        for slot, number in enumerate(numbers, _Slot.SPACE):
            lines += [self._load(TP, slot), csr(Access.WRITE, number, TP)]
        if self._delegated:
            lines += [self._load(TP, _Slot.DELEGATES), DELEGATE]
        is_tagged = self._cast.has_paging and page_tables.is_tagged(self._cast, self._machine)
        lines += self._fence * (not is_tagged)
        return [*lines, self._load(SP, _Slot.SP), self._load(RA, _Slot.PC)]

    def _fault(self) -> list[Line]:
        handled = "handled" if self._visited else "resume"
        return [
            self._load(RA, _Slot.TRAPS),
            Instruction("add", TP, TP, RA),
            csr(Access.SET, Csr.MEPC, rd=RA),
            Instruction("add", TP, TP, RA),
            self._store(TP, _Slot.TRAPS),
            *constant(TP, self._base + _FINISH, self._isa),
            Instruction("beq", 0, RA, TP, symbol="finish"),
            Instruction("addi", RA, RA, imm=4),
            csr(Access.SET, Csr.MCAUSE, rd=TP),
            Instruction("addi", TP, TP, imm=-1),
            Instruction("beq", 0, TP, symbol="fetch"),
            Instruction("addi", TP, TP, imm=-11),
            Instruction("bne", 0, TP, symbol=handled),
            "fetch",
            self._load(RA, _Slot.RA),
            Instruction("jal", symbol=handled),
        ]

    def _write(self, number: int, value: int, access: Access = Access.WRITE) -> list[Instruction]:
        return [*constant(TP, int(value), self._isa), csr(access, number, TP)]

    def _load(self, register: int, slot: int) -> Instruction:
        return Instruction(self._isa.load, register, GP, imm=self._isa.word_bytes * slot)

    def _store(self, register: int, slot: int) -> Instruction:
        return Instruction(self._isa.store, 0, GP, register, self._isa.word_bytes * slot)
