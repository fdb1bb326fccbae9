"""Links a program, with the stubs around it, for one machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from revizor_rtl.models.isa.program import actors, stubs
from revizor_rtl.models.isa.program.actors import Cast
from revizor_rtl.models.isa.program.encoding import addresses, assemble, decode, lay_out
from revizor_rtl.models.isa.program.image import Image, data_size, unnamed_span
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    NOP,
    WORD,
    DataObject,
    Instruction,
    Program,
    SourceLine,
    Symbol,
)
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, Machine, Region
from revizor_rtl.models.isa.program.monitor import monitor, monitor_entry, monitor_room
from revizor_rtl.models.isa.program.return_sites import is_folded, return_sites
from revizor_rtl.models.isa.spec import privileged
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, RV32, Isa
from revizor_rtl.support.errors import UsageError

BUFFER_ALIGN = 64
_MIN_STACK_BYTES = 0x400
_ROOM_BYTES = 0x400
_ALL_REGISTERS = tuple(range(SP, 32))


@dataclass(frozen=True)
class Executable:
    """Code and data at fixed addresses: a linked ELF file, or a placed `Program`."""

    regions: tuple[Region, ...]  # what it needs of memory
    segments: tuple[tuple[int, bytes], ...]
    code: tuple[tuple[int, int], ...]
    entry: int
    symbols: Mapping[str, int]
    sizes: Mapping[str, int]
    jump_targets: tuple[int, ...]
    return_sites: tuple[int, ...]
    listing: tuple[int, list[Instruction]] = field(default_factory=lambda: (0, []))
    lines: Mapping[int, SourceLine] = field(default_factory=dict)
    file: bytes = b""  # the ELF file that it was read from
    entry_name: str = ""  # empty for that file's own entry
    isa: Isa = RV32  # that the model alone runs it with
    cast: Cast | None = None


def first_object(machine: Machine) -> int:
    """The address past the register block."""
    return machine.data.address + 64 * machine.isa.word_bytes


def link(
    program: Program | Executable,
    machine: Machine,
    inputs: tuple[str, ...] = (),
    all_registers: bool = True,
    wipes: bool = False,
) -> Image:
    """`inputs` are the data symbols that an input fills.

    Without `all_registers`, a run loads and reports only those that the program names. With
    `wipes`, no copy of the registers stays in memory, where a stray load would find secret ones.
    """
    _check_isa(program, machine.isa)
    placed = _place(program, machine) if isinstance(program, Program) else program
    registers = _ALL_REGISTERS
    if not all_registers and isinstance(program, Program):
        named = {r for i in placed.listing[1] for r in (i.rd, i.rs1, i.rs2)}
        words = (i.imm for i in placed.listing[1] if placed.cast and i.op == WORD)
        named.update(register for word in words for register in privileged.operands(word))
        registers = (SP, *sorted(register for register in named if register > SP))
    symbols = [name for name in inputs if unnamed_span(name, machine) is None]
    sizes = {name: data_size(placed.sizes, name) for name in symbols}

    regions = _regions(placed.regions, machine)
    boot, next_run = stubs.boot_stub(machine, regions, bool(placed.cast))
    spans = [(placed.symbols[name], size) for name, size in sizes.items()]
    entry = monitor_entry(machine) if placed.cast else placed.entry
    facts = registers, spans, wipes, bool(placed.cast)
    around, exit_address = stubs.run_stubs(machine, entry, next_run, *facts)
    around.append((machine.reset_vector, boot))
    own = placed.cast and monitor(placed.cast, machine, exit_address)
    if own:
        _check_fits("data", own.page_tables.stop, machine.data)
        around.append((own.finish, own.code))
        placed = replace(
            placed,
            segments=(*own.data, *placed.segments),
            symbols={**placed.symbols, **own.symbols},
        )
    image = Image(
        machine=machine,
        regions=regions,
        segments=(*around, *placed.segments),
        code=(*((at, len(code)) for at, code in around), *placed.code),
        entry=entry,
        exit=exit_address,
        symbols=placed.symbols,
        sizes=placed.sizes,
        registers=registers,
        inputs=tuple(symbols),
        jump_targets=placed.jump_targets,
        return_sites=(exit_address, *placed.return_sites),
        listing=placed.listing,
        wipes=wipes,
        lines=placed.lines,
        cast=placed.cast,
        page_tables=own.page_tables if own else range(0),
    )
    return image if len(symbols) == len(inputs) else replace(image.filling(inputs), inputs=inputs)


def without_stubs(image: Image) -> Image:
    """The image as the program's author knows it, for the models alone: no stubs to jump into, no
    io region, and no copy of the registers in memory. A barrier stands where the run ends.
    """
    machine = image.machine
    first, last = machine.reset_vector, stubs.program_address(machine)
    block = machine.data._replace(size=first_object(machine) - machine.data.address, permissions=0)
    rest = Region(block.end, machine.data.size - block.size, machine.data.permissions, block.end)
    others = [region for region in image.regions if region != machine.data]
    return replace(
        image,
        machine=machine._replace(io=machine.io._replace(size=0)),
        regions=tuple(sorted([*others, block, rest])),
        segments=(
            (image.exit, assemble([FENCE], image.exit, {})),
            *(segment for segment in image.segments if not first <= segment[0] < last),
        ),
        code=tuple(span for span in image.code if not first <= span[0] < last),
    )


def with_buffers(
    program: Program | Executable, machine: Machine, sizes: Mapping[str, int]
) -> Program | Executable:
    """Add zeroed data objects of these names and sizes, each at the start of a line."""
    if isinstance(program, Program):
        objects = [
            DataObject(bytes(size), (Symbol(name, 0, size),), align=BUFFER_ALIGN)
            for name, size in sizes.items()
        ]
        return replace(program, data=(*program.data, *objects))

    ends = [region.end for region in program.regions if region.overlaps(machine.data)]
    address, symbols = max([first_object(machine), *ends]), dict(program.symbols)
    for name, size in sizes.items():
        symbols[name] = address + -address % BUFFER_ALIGN
        address = symbols[name] + size
        _check_fits("data", address + _MIN_STACK_BYTES, machine.data)
    return replace(program, symbols=symbols, sizes={**program.sizes, **sizes})


def with_room(program: Executable, machine: Machine) -> Executable:
    """With empty executable memory just below a file's code, if that lies outside the machine's."""
    lowest = min(region.address for region in program.regions)
    room = Region(lowest - _ROOM_BYTES, _ROOM_BYTES, READ | EXECUTE, lowest - _ROOM_BYTES)
    roomy = replace(program, regions=(room, *program.regions))
    try:
        stubs.boot_stub(machine, _regions(roomy.regions, machine))
    except UsageError:
        return program
    return roomy if room.address >= 0 else program


def placed_data(program: Program, machine: Machine) -> list[tuple[int, DataObject]]:
    """Each object with its address."""
    objects, address = [], first_object(machine)
    for data in sorted(program.data, key=lambda data: not data.writable):
        address += -address % data.align
        objects.append((address, data))
        address += len(data.content)
    _check_fits("data", address + _MIN_STACK_BYTES, machine.data)
    return objects


def _check_isa(program: Program | Executable, isa: Isa) -> None:
    """Code that can move is expanded for a machine without compressed instructions."""
    if program.isa.xlen != isa.xlen:
        problem = f"the program is for RV{program.isa.xlen}, and the design for RV{isa.xlen}"
        raise UsageError(problem, f"Build it with -march={isa.name}.")
    if isinstance(program, Executable) and program.isa.alignment < isa.alignment:
        problem = (
            "the program has compressed instructions (the C extension), and the design has none"
        )
        raise UsageError(problem, f"Build it with -march={isa.name}.")


def _zero_extended(one: Instruction) -> list[Instruction]:
    """In RV64, `lui` alone reaches only the addresses below 2 GiB."""
    shifts = (Instruction(op, one.rd, one.rd, imm=32, source=one.source) for op in ("slli", "srli"))
    return [one, *shifts] if one.op == "lui" and one.symbol else [one]


def _place(program: Program, machine: Machine) -> Executable:
    start = stubs.program_address(machine)
    if machine.isa.xlen == 64 and max(machine.code.end, machine.data.end) >> 31:
        program = program.rewrite(_zero_extended)
    lines, labels, runs, slots = program.lines(), dict[str, int](), {}, {}
    parts = actors.parts(lines)
    if parts:
        actors.check_interrupt_handler(lines)
        start = monitor_room(machine).stop
    for actor, own in parts.items() or [(None, lines)]:
        runs[start], placed = lay_out(own, start, machine.isa)
        vector = actor and actors.handler_label(actor[0], actors.Event.DELEGATED)
        while vector and placed.get(vector, 0) % 4:  # `stvec` holds only multiples of four
            own.insert(own.index(vector), NOP._replace(short="c.nop"))
            runs[start], placed = lay_out(own, start, machine.isa)
        labels |= placed
        end = addresses(runs[start], start)[-1]
        if actor:
            pages = actors.whole_pages(start, end + actors.ROOM_BYTES)
            slots[actor] = pages, end - start, len(runs[start])
            start = end = pages.stop
        _check_fits("code", end, machine.code)

    symbols, sizes = dict(labels), {}
    objects = placed_data(program, machine)
    for address, data in objects:
        for name, offset, size in data.symbols:
            symbols[name], sizes[name] = address + offset, size
    contents = [(at, _relocate(data, symbols)) for at, data in objects]

    instructions = [one for run in runs.values() for one in run]
    taken = {i.symbol for i in instructions if i.symbol and i.op not in DIRECT_TRANSFERS}
    taken.update(word.symbol for data in program.data for word in data.relocations)
    code, sites = {at: assemble(run, at, symbols) for at, run in runs.items()}, list[int]()
    for at, run in runs.items():
        resolved = list(map(decode, memoryview(code[at]).cast("I"))) if is_folded(run) else run
        sites += return_sites(resolved, at)
    return Executable(
        regions=(),
        segments=(*code.items(), *contents),
        code=tuple((at, len(own)) for at, own in code.items()),
        entry=symbols[program.entry],
        symbols=symbols,
        sizes=sizes,
        jump_targets=tuple(sorted({labels[name] for name in taken if name in labels})),
        return_sites=tuple(sites),
        listing=(min(runs), instructions),
        cast=actors.cast(slots, symbols, sizes, contents, machine) if slots else None,
    )


def _check_fits(name: str, end: int, region: Region) -> None:
    if end > region.end:
        raise UsageError(
            f"the program's {name} is {end - region.end} bytes too large for the design's "
            f"{name} region of {region.size} bytes",
            f"Raise memory.{name}.size in the design's manifest.",
        )


def _relocate(data: DataObject, symbols: Mapping[str, int]) -> bytes:
    content = bytearray(data.content)
    for offset, symbol, addend, minus, size in data.relocations:
        value = symbols[symbol] + addend - (symbols[minus] if minus else 0)
        content[offset : offset + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
    return bytes(content)


def _regions(needed: tuple[Region, ...], machine: Machine) -> tuple[Region, ...]:
    """The machine's regions, and those of an executable that lie outside them."""
    regions = [machine.code, machine.data]
    reserved = [machine.io, *filter(None, [machine.tables])]
    free_code = stubs.program_address(machine), machine.code.end
    free_data = first_object(machine), machine.data.end - _MIN_STACK_BYTES
    for region in needed:
        homes = [free_code] if region.permissions & EXECUTE else [free_data]
        if not region.permissions & ~machine.code.permissions:
            homes.append(free_code)
        if any(first <= region.address and region.end <= last for first, last in homes):
            continue
        if not machine.open_map or any(map(region.overlaps, [*regions, *reserved])):
            raise UsageError(
                f"the ELF segment at {region.address:#x} does not fit the design's memory map",
                f"Link code at {free_code[0]:#x} and data at {free_data[0]:#x}, "
                "or give the object file or source instead.",
            )
        regions.append(region)
    return tuple(sorted(regions))
