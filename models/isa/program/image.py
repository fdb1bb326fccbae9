"""`Image`: a program linked for one machine, as the model and the RTL testbench take it."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from revizor_rtl.models.isa.program.actors import MONITOR, OBSERVER, Cast
from revizor_rtl.models.isa.program.encoding import addresses, decode, starts_in
from revizor_rtl.models.isa.program.inputs import Input, Pointer, Value, format_value
from revizor_rtl.models.isa.program.ir import Instruction, SourceLine, is_barrier
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, WRITE, Machine, Region
from revizor_rtl.models.isa.program.native import pack_list, pack_words
from revizor_rtl.models.isa.program.stubs import REGISTER_BLOCK_WORDS, WARM_LINES, from_boot_rom
from revizor_rtl.models.isa.spec.hints import LANDING_PAD, LANDING_PAD_MASK
from revizor_rtl.models.isa.spec.registers import GP, SP
from revizor_rtl.models.isa.spec.table import OPERATIONS, Isa
from revizor_rtl.support.errors import UsageError, suggest

_BLOCKS = {
    bits: struct.Struct(f"<{REGISTER_BLOCK_WORDS}{code}") for bits, code in ((32, "I"), (64, "Q"))
}
_FENCE = OPERATIONS["fence"]

STACK = ".stack"
"""A pointer from this symbol counts from where sp starts by default."""

_UNNAMED = re.compile(r"\.stack\.(\d{1,7})|\.memory\.([0-9a-f]{8})\.(\d{1,7})")
_NEAR_THE_TOP = 1 << 12


def unnamed(span: range, machine: Machine) -> str:
    """What an input calls memory that has no symbol. The top of the stack is so on any machine."""
    if 0 < machine.data.end - span.start <= _NEAR_THE_TOP:
        return f"{STACK}.{machine.data.end - span.start}"
    return f".memory.{span.start:08x}.{len(span)}"


def unnamed_span(name: str, machine: Machine) -> range | None:
    if not (found := _UNNAMED.fullmatch(name)):
        return None
    if found[1]:
        return range(machine.data.end - int(found[1]), machine.data.end)
    return range(start := int(found[2], 16), start + int(found[3]))


def data_size(sizes: Mapping[str, int], name: str) -> int:
    """The size of a data symbol that the user has named."""
    if name not in sizes:
        names = [known for known in sizes if not known.startswith(".")]
        static = "A compiler may drop or split a `static` variable. If it is one, remove `static`."
        raise UsageError(
            f"the program has no data named '{name}'", f"{suggest(name, names)}\n{static}"
        )
    return sizes[name]


def _pack_segments(segments: Sequence[tuple[int, bytes]]) -> list[bytes]:
    return [pack_words(len(segments)), *(pack_words(at, len(x)) + x for at, x in segments)]


@dataclass(frozen=True)
class Image:
    """An input to an image is packed: the register block, then each of `inputs` in turn, padded
    to a whole word.
    """

    machine: Machine
    regions: tuple[Region, ...]
    segments: tuple[tuple[int, bytes], ...]
    code: tuple[tuple[int, int], ...]  # address and size of each run of instructions
    entry: int
    exit: int
    symbols: Mapping[str, int]
    sizes: Mapping[str, int]
    registers: tuple[int, ...]  # those that are loaded before a run and reported after it
    inputs: tuple[str, ...]
    jump_targets: tuple[int, ...] = ()  # code whose address the program takes
    return_sites: tuple[int, ...] = ()
    listing: tuple[int, Sequence[Instruction]] = (0, ())
    wipes: bool = False  # the prologue clears the register block
    lines: Mapping[int, SourceLine] = field(default_factory=dict)  # for code outside `listing`
    tables: tuple[tuple[int, bytes], ...] = ()  # segments in the machine's region for them
    cast: Cast | None = None
    page_tables: range = range(0)

    @property
    def isa(self) -> Isa:
        return self.machine.isa

    @property
    def block(self) -> struct.Struct:
        """The register block."""
        return _BLOCKS[self.isa.xlen]

    @cached_property
    def placed(self) -> dict[int, Instruction]:
        """The listing, by address."""
        start, instructions = self.listing
        runs = [(x.code.start, x.instructions) for x in self.cast.actors] if self.cast else []
        placed, rest = dict[int, Instruction](), list(instructions)
        for first, count in runs or [(start, len(rest))]:
            own, rest = rest[:count], rest[count:]
            placed.update(zip(addresses(own, first), own, strict=False))
        return placed

    @property
    def finish(self) -> int:
        """A jump there ends the run."""
        return self.symbols[MONITOR] if self.cast else self.exit

    @cached_property
    def starts(self) -> list[int]:
        """The address of each instruction in the code."""
        return [
            at
            for first, size in self.code
            for at in starts_in(self.read(first, size), first, self.isa)
        ]

    @cached_property
    def input_size(self) -> int:
        size = self.block.size + sum(self.sizes[name] for name in self.inputs)
        return size + -size % self.isa.word_bytes

    @cached_property
    def stack_top(self) -> int:
        return self.machine.data.end - 16

    @property
    def global_pointer(self) -> int:
        return self.symbols.get("__global_pointer$", 0)

    @cached_property
    def landing_pads(self) -> tuple[int, ...]:
        return tuple(
            at for at, word in self._code_words() if word & LANDING_PAD_MASK == LANDING_PAD
        )

    @cached_property
    def secret_sites(self) -> tuple[int, ...]:
        has_any = any(one.secret for one in self.listing[1])
        return tuple(at for at, one in self.placed.items() if one.secret) if has_any else ()

    @property
    def input_spans(self) -> list[tuple[int, int]]:
        """The address and size of each part of an input, with the register block first."""
        spans = [(self.symbols[name], self.sizes[name]) for name in self.inputs]
        return [(self.machine.data.address, self.block.size), *spans]

    @cached_property
    def packed(self) -> bytes:
        """The form that Image in native/image.h reads."""
        machine = self.machine
        live = sum(1 << register for register in self.registers)
        isa = machine.isa
        flags = machine.pmp, machine.misaligned_traps, self.wipes, isa.xlen, isa.has_secure_jumps
        return b"".join(
            [
                pack_words(
                    self.entry,
                    self.exit,
                    live,
                    *flags,
                    machine.cfi,
                    machine.line_bytes,
                    *machine.io,
                ),
                pack_words(*(machine.tables or Region(0, 0, 0, 0))),
                pack_list(self.regions),
                pack_list(self.code),
                pack_list(self.input_spans),
                pack_words(len(self.jump_targets), *self.jump_targets),
                pack_words(len(self.return_sites), *self.return_sites),
                pack_words(len(self.secret_sites), *self.secret_sites),
                *_pack_segments(self.segments),
                *_pack_segments(self.tables),
                _pack_segments([(machine.boot or 0, from_boot_rom(machine))])[1],
                self._packed_cast(),
            ]
        )

    def _packed_cast(self) -> bytes:
        if not self.cast:
            return pack_words(0)
        has, tables = self.machine.privileges, self.page_tables
        own = [actor for actor in self.cast.actors if actor.name == OBSERVER]
        lists = [x.code for x in own], [x.data for x in own], self.cast.bus_errors
        flags = (
            "s" in has.modes,
            has.paging,
            has.updates_pages,
            has.denies_first,
            has.pmp,
            has.checks_pages,
        )
        code = (one for at, one in self.placed.items() if any(at in x.code for x in own))
        named = sum(1 << n for n in {n for one in code for n in (one.rd, one.rs1, one.rs2)})
        return pack_words(1, *flags, tables.start, len(tables), named) + b"".join(
            pack_list([(span.start, len(span)) for span in spans]) for spans in lists
        )

    def resolve(self, value: Value) -> int:
        if isinstance(value, int):
            if not ~self.isa.mask >> 1 <= value <= self.isa.mask:
                raise UsageError(f"{value:#x} does not fit in {self.isa.xlen} bits")
            return value & self.isa.mask
        if value.symbol == STACK:
            return (self.stack_top + value.offset) & self.isa.mask
        if value.symbol not in self.symbols:
            names = [name for name in self.symbols if not name.startswith(".")]
            raise UsageError(
                f"the program has no symbol '{value.symbol}'", suggest(value.symbol, names)
            )
        return (self.symbols[value.symbol] + value.offset) & self.isa.mask

    def is_data(self, address: int) -> bool:
        """A linked file may have data outside the machine's region for it."""
        return any(
            region.address <= address < region.end and region.permissions != READ | EXECUTE
            for region in self.regions
        )

    def filling(self, names: Iterable[str]) -> "Image":
        """The image with these as inputs too: data symbols, or memory that is `unnamed`."""
        added = [name for name in names if name not in self.inputs]
        symbols, sizes = dict(self.symbols), dict(self.sizes)
        for name in added:
            if (span := unnamed_span(name, self.machine)) is None:
                data_size(sizes, name)
            elif any(r.address <= span.start < span.stop <= r.end for r in self._writable_regions):
                symbols[name], sizes[name] = span.start, len(span)
            else:
                problem = f"the input's memory at {span.start:#x} is not data on this design"
                raise UsageError(problem, "Use a design with the memory map that it was made for.")
        return replace(self, symbols=symbols, sizes=sizes, inputs=(*self.inputs, *added))

    @property
    def _writable_regions(self) -> list[Region]:
        return [region for region in self.regions if region.permissions & WRITE]

    @cached_property
    def _linked_inputs(self) -> dict[str, bytes]:
        return {name: self.read(self.symbols[name], self.sizes[name]) for name in self.inputs}

    def pack_input(self, values: Input, warm: Iterable[Pointer] = ()) -> bytes:
        """`warm` are addresses that the prologue loads from, so that their lines start cached."""
        block = [0] * 32 + [self.machine.data.address] * WARM_LINES
        block[SP] = self.stack_top
        block[GP] = self.global_pointer
        for register, value in values.registers.items():
            block[register] = self.resolve(value)
        for slot, pointer in enumerate(warm, 32):
            block[slot] = self.resolve(pointer) & ~3
            if not self.is_data(block[slot]):
                raise UsageError(f"the line to warm at {format_value(pointer)} is not in data")

        parts = [self.block.pack(*block)]
        for name in self.inputs:
            size = self.sizes[name]
            parts.append(values.memory.get(name) or self._linked_inputs[name])
            if len(parts[-1]) != size:
                raise UsageError(f"the input has {len(parts[-1])} bytes for '{name}', not {size}")
        return b"".join(parts).ljust(self.input_size, b"\0")

    def unpack_input(self, packed: bytes, like: Input) -> Input:
        """The inverse of `pack_input`, for an input with the registers and pointers of `like`."""
        block = self.block.unpack_from(packed)
        registers = {
            register: value if isinstance(value, Pointer) else block[register]
            for register, value in sorted(like.registers.items())
        }
        memory = {}
        offset = self.block.size
        for name in self.inputs:
            memory[name] = packed[offset : offset + self.sizes[name]]
            offset += self.sizes[name]
        return Input(registers, memory)

    def with_input(self, packed: bytes) -> "Image":
        """The image with a packed input written into its memory."""
        segments = [*self.segments, (self.machine.data.address, packed[: self.block.size])]
        offset = self.block.size
        for name in self.inputs:
            segments.append((self.symbols[name], packed[offset : offset + self.sizes[name]]))
            offset += self.sizes[name]
        return replace(self, segments=tuple(segments))

    def with_barriers(self) -> "Image":
        """The image as the core runs it."""
        if not self.machine.barrier:
            return self
        fences = [
            (address, self.machine.barrier)
            for address, word in self._code_words()
            if word & _FENCE.mask == _FENCE.match and is_barrier(decode(word))
        ]
        return replace(self, segments=(*self.segments, *fences))

    def _code_words(self) -> Iterator[tuple[int, int]]:
        for start, size in self.code:
            code = self.read(start, size)
            for at in starts_in(code, start, self.isa):
                yield at, int.from_bytes(code[at - start : at - start + 4], "little")

    def free_bytes(self, like: Input) -> bytes:
        """A packed mask of what may vary: the memory of an input, and its plain registers."""
        plain = {number for number in self.registers if isinstance(like.registers.get(number), int)}
        return self.pack_mask(plain, {name: b"\xff" * self.sizes[name] for name in self.inputs})

    def pack_mask(self, registers: Collection[int], memory: Mapping[str, bytes]) -> bytes:
        """A packed mask of all of these registers, and with `memory` for each of the inputs."""
        block = [self.isa.mask * (number in registers) for number in range(REGISTER_BLOCK_WORDS)]
        parts = [self.block.pack(*block), *(memory[name] for name in self.inputs)]
        return b"".join(parts).ljust(self.input_size, b"\0")

    def read(self, address: int, size: int, changes: Mapping[int, int] | None = None) -> bytes:
        """Return memory as it is linked, or after a run that changed these words."""
        words = [(at, word.to_bytes(4, "little")) for at, word in (changes or {}).items()]
        out = bytearray(size)
        for at, content in [*self.segments, *words]:
            first, last = max(at, address), min(at + len(content), address + size)
            if first < last:
                out[first - address : last - address] = content[first - at : last - at]
        return bytes(out)

    def instruction_at(self, address: int) -> Instruction:
        return self.placed.get(address) or self.decoded(address)._replace(
            source=self.lines.get(address)
        )

    def decoded(self, address: int) -> Instruction:
        """What memory holds there, without symbols."""
        return decode(int.from_bytes(self.read(address, 4), "little"), self.isa)

    def following(self, address: int) -> int:
        """The address of the next instruction in memory."""
        return address + (self.instruction_at(address).length if self.isa.shorts else 4)

    def locate(self, address: int) -> str:
        """Name an instruction by its source line, if that is known."""
        source = self.instruction_at(address).source
        return f"{source.file}:{source.line}" if source else self.describe(address)

    def describe(self, address: int) -> str:
        """Name an address by the nearest symbol below it."""
        below = [
            (at, name)
            for name, at in self.symbols.items()
            if 0 <= address - at < max(self.sizes.get(name, 0), 1 << 16) and name[0] != "."
        ]
        if not below:
            return f"{address:#010x}"
        at, name = max(below)
        return f"{name}+{address - at:#x}" if address > at else name
