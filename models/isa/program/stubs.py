"""The code around a program, through which a run needs only clock, reset and buses.

    boot:      zero the registers, set mtvec and the PMP, the design's setup stub
    next run:  the design's flush stub, READY              (the testbench writes the input)
    prologue:  the design's enter stub, warm some lines, load the registers, START, call the entry
    exit:      END, store the registers, probe the cache, go to the next run

Markers are stores to the io region. `ra` is the stubs' scratch register, and is not reported.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

from revizor_rtl.models.isa.program.encoding import JUMP_REACH, assemble, high_part, lay_out, signed
from revizor_rtl.models.isa.program.ir import FENCE, WORD, Instruction, Line
from revizor_rtl.models.isa.program.machine import Machine, Region
from revizor_rtl.models.isa.spec.privileged import (
    MRET,
    TIMER_AND_EXTERNAL,
    Access,
    Csr,
    Status,
    csr_word,
)
from revizor_rtl.models.isa.spec.registers import GP, RA, SP
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.support.errors import UsageError

WARM_LINES = 4
REGISTER_BLOCK_WORDS = 32 + WARM_LINES
"""At the start of the data region: each register's first value, then the addresses to warm."""

_BOOT_BYTES, _HANDLER_BYTES, _STUB_BYTES = 0x800, 0x100, 0x1000
_ENTER_BYTES = 64
_MAX_PROBED_LINES = 256
_LIST_BYTES = 0x1000
LISTED_REACH = 1 << 16
_PMP_ENTRIES = 16
_VECTORS = 12  # some cores send an interrupt to the word of the handler that its cause selects


class Marker(IntEnum):
    """Offsets in the io region. testbench.h has the same."""

    READY = 0x00
    START = 0x04
    END = 0x08
    PROBE = 0x0C
    PROBED = 0x10
    TRAP_CAUSE = 0x14
    TRAP_PC = 0x18
    INTERRUPTED = 0x1C
    EVICTING = 0x40  # it is read, until the testbench has emptied the caches and it is zero
    PROBING = 0x48  # it is read: 0 for no probe, 1 for the whole, or the size of a list of lines
    REGISTERS = 0x80


def _origin(machine: Machine) -> int:
    return -(-machine.reset_vector // _HANDLER_BYTES) * _HANDLER_BYTES


def program_address(machine: Machine) -> int:
    """Stubs have a fixed amount of room, so a program's addresses do not depend on them."""
    return _origin(machine) + _STUB_BYTES


def prologue_address(machine: Machine) -> int:
    return _origin(machine) + _BOOT_BYTES + _HANDLER_BYTES


def handler_address(machine: Machine) -> int:
    return _origin(machine) + _BOOT_BYTES


def constant(rd: int, value: int, isa: Isa) -> list[Instruction]:
    """`lui` extends its sign, so a large value of RV64's is shifted in."""
    if isa.xlen == 64 and value + 0x800 >> 31:
        low = [Instruction("ori", rd, rd, imm=value & 0x7FF)] * bool(value & 0x7FF)
        return [*constant(rd, value >> 11, isa), Instruction("slli", rd, rd, imm=11), *low]
    upper = Instruction("lui", rd, imm=high_part(value))
    return [upper, Instruction("addi", rd, rd, imm=signed(value, 12))] if value & 0xFFF else [upper]


def csr(access: int, number: int, rs1: int = 0, rd: int = 0) -> Instruction:
    return Instruction(WORD, imm=csr_word(access, number, rs1, rd))


MASK_INTERRUPTS = csr(Access.CLEAR + 4, Csr.MSTATUS, Status.MIE)


def _write_csr(number: int, value: int, isa: Isa) -> list[Instruction]:
    return [*constant(RA, value, isa), csr(Access.WRITE, number, RA)]


def _read_csr(rd: int, number: int) -> Instruction:
    return csr(Access.SET, number, rd=rd)


def interrupt_entry(
    machine: Machine, scratch: int, swap: Sequence[Instruction] = (), then: str = ""
) -> list[Line]:
    """The start of a trap handler. It acknowledges an interrupt and returns, and lets others pass.

    `swap` puts the scratch register away, and brings it back. `then` replaces the return.
    """
    if not machine.privileges.interrupts:
        return []
    return [
        *[Instruction("jal", symbol=".Ltrap")] * _VECTORS,
        ".Ltrap",
        *swap,
        _read_csr(scratch, Csr.MCAUSE),
        Instruction("bge", 0, scratch, symbol=".Lexception"),
        *constant(scratch, machine.io.address, machine.isa),
        Instruction("sw", 0, scratch, scratch, Marker.INTERRUPTED),
        FENCE,
        *swap,
        Instruction("jal", symbol=then) if then else Instruction(WORD, imm=MRET),
        ".Lexception",
    ]


def _store(offset: int, register: int = RA) -> Instruction:
    return Instruction("sw", 0, RA, register, offset)


def _mark(machine: Machine, marker: Marker) -> list[Instruction]:
    return [*constant(RA, machine.io.address, machine.isa), _store(marker)]


def _protect(regions: Iterable[Region], isa: Isa) -> Iterator[Instruction]:
    """Locked top-of-range entries for the regions and for the gaps around them."""
    tops = {0: 0}
    for region in sorted(regions):
        tops.setdefault(region.address, 0)
        tops[region.end] = region.permissions
    tops.setdefault(1 << 32 if isa.xlen == 32 else (1 << 56) - 4, 0)
    del tops[0]
    if len(tops) > _PMP_ENTRIES:
        raise UsageError(
            f"the program's segments need {len(tops)} PMP entries, and there are {_PMP_ENTRIES}",
            "Link it into fewer segments, or give its object file or source instead.",
        )
    for entry, top in enumerate(tops):
        yield from _write_csr(Csr.PMPADDR0 + entry, top >> 2, isa)
    settings = bytes(0x88 | permissions for permissions in tops.values())
    for first in range(0, len(settings), isa.word_bytes):
        word = int.from_bytes(settings[first : first + isa.word_bytes], "little")
        yield from _write_csr(Csr.PMPCFG0 + first // 4, word, isa)


@lru_cache(maxsize=8)
def boot_stub(
    machine: Machine, regions: tuple[Region, ...], has_actors: bool = False
) -> tuple[bytes, int]:
    """Return the code at the reset vector, and the address in it where the next run begins."""
    first = [Instruction("addi", register) for register in range(1, 32)]
    if machine.trap_handler:
        first += _write_csr(Csr.MTVEC, handler_address(machine), machine.isa)
    has = machine.privileges
    if has_actors and "s" in has.modes:  # reset leaves these undefined
        first += [csr(Access.WRITE, x) for x in (Csr.MEDELEG, Csr.MIDELEG, Csr.MIE, Csr.SATP)]
    if has.interrupts:
        first += _write_csr(Csr.MIE, TIMER_AND_EXTERNAL, machine.isa)
    if machine.pmp and not has_actors:  # their monitor has its own entries
        first += _protect([*regions, machine.io], machine.isa)
    word = int.from_bytes(machine.barrier, "little")
    barrier = Instruction(WORD, imm=word) if word else FENCE
    last = [barrier, *_mark(machine, Marker.READY), barrier, Instruction("jal", symbol="prologue")]
    last[:0] = [csr(Access.SET + 4, Csr.MSTATUS, Status.MIE)] * has.interrupts

    code = b""
    starts = []
    for lines in (first, machine.setup, machine.flush, last):
        starts.append(machine.reset_vector + len(code))
        instructions, labels = lay_out(lines, starts[-1])
        code += assemble(instructions, starts[-1], {"prologue": prologue_address(machine)} | labels)
    if len(code) > _BOOT_BYTES:
        raise UsageError(
            f"the design's setup and flush stubs are {len(code) - _BOOT_BYTES} bytes too long",
            "Use a loop.",
        )
    return code, starts[2]


def waiting_for_eviction(machine: Machine) -> list[Line]:
    """For a core with a coherent port."""
    asking = Instruction("lw", SP, RA, imm=Marker.EVICTING)
    again = Instruction("bne", 0, SP, symbol=".Lwait")
    return [FENCE, *constant(RA, machine.io.address, machine.isa), ".Lwait", asking, again]


def evicting(machine: Machine, size: int) -> list[Line]:
    """Loads from so many bytes in the middle of the data region push all else out of a cache."""
    first, step = machine.data.address + machine.data.size // 2, machine.line_bytes
    ends = [*constant(RA, first, machine.isa), *constant(SP, first + size, machine.isa)]
    loop = [Instruction("lw", GP, RA), Instruction("addi", RA, RA, imm=step)]
    return [FENCE, *ends, ".Levict", *loop, Instruction("bltu", 0, RA, SP, symbol=".Levict")]


def from_boot_rom(machine: Machine) -> bytes:
    """What lies where the core's own boot code jumps to."""
    if machine.boot is None:
        return b""
    code = [*constant(RA, machine.reset_vector, machine.isa), Instruction("jalr", 0, RA)]
    return assemble(code, machine.boot, {})


def run_stubs(
    machine: Machine,
    entry: int,
    next_run: int,
    registers: Sequence[int],
    inputs: Sequence[tuple[int, int]],
    wipes: bool,
    has_actors: bool = False,
) -> tuple[list[tuple[int, bytes]], int]:
    """Return the code before and after the program, by address, and where the program returns to.

    `registers` are those to load and report, `sp` first. `inputs` are address and size.
    """
    first = prologue_address(machine)
    instructions, labels = lay_out(machine.enter, first)
    if 4 * len(instructions) > _ENTER_BYTES:
        raise UsageError(f"the design's enter stub is longer than {_ENTER_BYTES} bytes")
    start = first + 4 * len(instructions)
    isa, size = machine.isa, machine.isa.word_bytes

    def saving(register: int) -> Instruction:
        return Instruction(isa.store, 0, RA, register, Marker.REGISTERS + size * register)

    code = constant(RA, machine.data.address, isa)
    if machine.data_cache and inputs:
        for slot in range(32, REGISTER_BLOCK_WORDS):
            code += [Instruction(isa.load, SP, RA, imm=size * slot), Instruction("lw", SP, SP)]
    code += [Instruction(isa.load, register, RA, 0, size * register) for register in registers]
    code += [Instruction(isa.store, 0, RA, imm=size * register) for register in registers if wipes]
    code += [FENCE] * wipes + [*_mark(machine, Marker.START), FENCE]
    if abs(entry - start) < JUMP_REACH - _STUB_BYTES:
        code.append(Instruction("jal", RA, symbol="entry"))
    else:
        code += [*_page(entry, isa), Instruction("jalr", RA, RA, 0, 0, "entry")]

    exit_address = start + 4 * len(code)
    save_sp = [*_mark(machine, Marker.END), saving(SP)]
    code += [FENCE, *save_sp]
    symbols = {"entry": entry, "next_run": next_run, "save": start + 4 * len(code)}
    code += map(saving, registers[1:])
    if machine.probe and inputs:
        code += [FENCE, _store(Marker.PROBE), Instruction("lw", SP, RA, imm=Marker.PROBING)]
        code += [Instruction("beq", 0, SP, symbol="next_run"), Instruction("addi", GP, SP, imm=-1)]
        done = [FENCE, *_mark(machine, Marker.PROBED)]
        listed = [*_probe_listed(machine), *done, Instruction("jal", symbol="next_run")]
        code += [Instruction("beq", 0, GP, imm=4 * len(listed) + 4), *listed]
        code += [FENCE, *(_probe_in_loops if has_actors else _probe)(machine, inputs), *done]
    code.append(Instruction("jal", symbol="next_run"))

    segments = [(first, assemble(instructions, first, labels) + assemble(code, start, symbols))]
    if machine.trap_handler:
        handler = interrupt_entry(machine, RA, [csr(Access.WRITE, Csr.MSCRATCH, RA, RA)])
        handler += [FENCE] * machine.data_cache  # its lines may be evicted from the marker on
        handler += [*save_sp, _read_csr(SP, Csr.MCAUSE), _store(Marker.TRAP_CAUSE, SP)]
        handler += [_read_csr(SP, Csr.MEPC), _store(Marker.TRAP_PC, SP)]
        handler.append(Instruction("jal", symbol="save"))
        instructions, labels = lay_out(handler, address := handler_address(machine))
        segments.append((address, assemble(instructions, address, symbols | labels)))
    return segments, exit_address


def _page(address: int, isa: Isa) -> list[Instruction]:
    """Puts in `ra` what the low 12 bits of the address, with their sign, count from."""
    return constant(RA, address + 0x800 & ~0xFFF & isa.mask, isa)


def _probe_listed(machine: Machine) -> list[Instruction]:
    """Load from the lines that the testbench lists, as offsets of 16 bits in the data region.

    `sp` has the list's size. It lies just below the middle of that region: see line_list.h.
    """
    data, base, spares = machine.data, GP + 1, range(GP + 2, GP + 6)
    loop = [Instruction("lhu", x, GP, imm=2 * n) for n, x in enumerate(spares)]
    loop += [Instruction("add", x, x, base) for x in spares]
    loop += [Instruction("lbu", x, x) for x in spares]
    loop.append(Instruction("addi", GP, GP, imm=2 * len(spares)))
    return [
        *constant(GP, data.address + data.size // 2 - _LIST_BYTES, machine.isa),
        *constant(base, data.address, machine.isa),
        Instruction("add", SP, SP, GP),
        *loop,
        Instruction("bltu", 0, GP, SP, imm=-4 * len(loop)),
    ]


def _probe_in_loops(machine: Machine, inputs: Sequence[tuple[int, int]]) -> Iterator[Instruction]:
    """Several actors' data has more lines than the stub has room for loads."""
    for at, size in inputs:
        yield from constant(RA, at & -machine.line_bytes, machine.isa)
        yield from constant(GP, at + size, machine.isa)
        yield from (Instruction("lw", SP, RA), Instruction("addi", RA, RA, imm=machine.line_bytes))
        yield Instruction("bltu", 0, RA, GP, imm=-8)


def _probe(machine: Machine, inputs: Sequence[tuple[int, int]]) -> Iterator[Instruction]:
    """Load from each line of the inputs. Which loads miss, and when, is the cache's state."""
    step = machine.line_bytes
    lines = [line for at, size in inputs for line in range(at - at % step, at + size, step)]
    base = None
    for line in lines[:_MAX_PROBED_LINES]:
        if high_part(line) != base:
            base = high_part(line)
            yield from _page(line, machine.isa)
        yield Instruction("lw", SP, RA, imm=signed(line, 12))
