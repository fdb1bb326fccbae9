"""Reads ELF files into plain data, and refuses those that are not for integer RISC-V."""

import io
import struct
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from revizor_rtl.models.isa.program.ir import SourceLine
from revizor_rtl.models.isa.spec.table import CUSTOM, RV32, Isa
from revizor_rtl.support.errors import UsageError

MAX_IMAGE_BYTES = 64 << 20
TAG_SECTION = ".revizor.tags"
_WRITE, _ALLOC, _EXECUTE = 1, 2, 4
_RVC, _FLOAT_ABI, _RVE = 1, 6, 8
_CUSTOM = {operation.match & 0x7F for operation in CUSTOM}
_REBUILD = "Build it with -mabi=ilp32 or -mabi=lp64, and a -march without f, d, v and e."
_SYMBOLS = {32: ("<IIIBBH", (0, 1, 2, 3, 5)), 64: ("<IBBHQQ", (0, 4, 5, 1, 3))}
"""The layout of an entry, and the places in it of its name, value, size, info and section."""
_RELOCATIONS = {32: ("<IIi", 8), 64: ("<QQq", 32)}  # with the bits of its type


class Section(NamedTuple):
    name: str
    address: int
    content: bytes
    align: int
    writable: bool
    executable: bool
    data_halves: frozenset[int] = frozenset()  # the addresses in code that are not instructions
    is_compressed: bool = False

    @property
    def end(self) -> int:
        return self.address + len(self.content)


class ElfSymbol(NamedTuple):
    name: str
    address: int
    size: int
    section: int | None  # in Elf.sections; None for a constant
    is_function: bool
    is_global: bool


class ElfRelocation(NamedTuple):
    address: int
    type: int
    symbol: ElfSymbol
    addend: int


@dataclass(frozen=True)
class Elf:
    is_object: bool
    entry: int
    sections: list[Section]  # those that take memory
    symbols: list[ElfSymbol]
    relocations: list[ElfRelocation]
    lines: dict[int, SourceLine]  # by address
    tags: dict[int, tuple[int, int]] = field(default_factory=dict)  # likewise: see spelling.py
    content: bytes = b""  # the file
    isa: Isa = RV32


def read_elf(content: bytes, origin: Path) -> Elf:
    try:
        return replace(_read(ELFFile(io.BytesIO(content)), origin), content=content)
    except UsageError:
        raise
    except Exception as error:  # pyelftools fails in many ways on a damaged file
        raise UsageError(f"{origin}: the ELF file is damaged: {error}", "Build it again.") from None


def writable_spans(content: bytes) -> list[range]:
    """Of a file that `read_elf` has accepted. Only a loader writes to the tables of addresses."""
    return [
        range(header["sh_addr"], header["sh_addr"] + header["sh_size"])
        for header in ELFFile(io.BytesIO(content)).iter_sections()
        if header["sh_flags"] & _ALLOC and header["sh_flags"] & _WRITE
        if not header.name.startswith((".got", ".data.rel.ro"))
    ]


def _check_header(file: Any, origin: Path) -> None:
    if file["e_machine"] != "EM_RISCV" or not file.little_endian:
        raise UsageError(f"{origin}: built for {file.get_machine_arch()}, not RISC-V", _REBUILD)
    if file["e_flags"] & (_FLOAT_ABI | _RVE):
        what = "floating point" if file["e_flags"] & _FLOAT_ABI else "16 registers (RVE)"
        raise UsageError(
            f"{origin}: built for an ABI with {what}, which is not supported", _REBUILD
        )
    if file["e_type"] not in ("ET_REL", "ET_EXEC"):
        raise UsageError(
            f"{origin}: shared and position-independent files do not load", "Use -static."
        )


def _read(file: Any, origin: Path) -> Elf:
    _check_header(file, origin)
    if file["e_type"] == "ET_REL":
        return Elf(True, 0, [], [], [], {}, isa=Isa.widest(file.elfclass))

    headers = list(file.iter_sections())
    loaded = {i: h for i, h in enumerate(headers) if h["sh_flags"] & _ALLOC and h["sh_size"]}
    if sum(header["sh_size"] for header in loaded.values()) > MAX_IMAGE_BYTES:
        raise UsageError(f"{origin}: needs more than the limit of {MAX_IMAGE_BYTES >> 20} MiB")
    if any(header["sh_addr"] + header["sh_size"] >> 32 for header in loaded.values()):
        raise UsageError(
            f"{origin}: it lies above 4 GiB", "Link it lower, or give its object file."
        )
    sections = [
        Section(
            h.name,
            h["sh_addr"],
            h.data(),
            max(h["sh_addralign"], 1),
            writable=bool(h["sh_flags"] & _WRITE),
            executable=bool(h["sh_flags"] & _EXECUTE),
        )
        for h in loaded.values()
    ]

    index = {number: position for position, number in enumerate(loaded)}
    symbols = []
    for table in (h for h in headers if h["sh_type"] == "SHT_SYMTAB"):
        names = table.stringtable.data()
        layout, places = _SYMBOLS[file.elfclass]
        for entry in struct.iter_unpack(layout, table.data()):
            name, value, size, info, number = (entry[at] for at in places)
            text = names[name : names.index(0, name)].decode(errors="replace")
            is_function, is_global = info & 15 == 2, info >> 4 != 0
            symbols.append(ElfSymbol(text, value, size, index.get(number), is_function, is_global))

    for position, section in enumerate(sections):
        if section.executable:
            own = [symbol for symbol in symbols if symbol.section == position]
            sections[position] = _with_data_marks(section, own)

    layout, bits = _RELOCATIONS[file.elfclass]
    relocations = [
        ElfRelocation(address, info & 0xFF, symbols[info >> bits], addend)
        for h in headers
        if h["sh_type"] == "SHT_RELA" and h["sh_info"] in loaded
        for address, info, addend in struct.iter_unpack(layout, h.data())
    ]
    entries = b"".join(h.data() for h in headers if h.name == TAG_SECTION)
    tags = {address: (tag, twin) for address, tag, twin in struct.iter_unpack("<3I", entries)}
    is_compressed = bool(file["e_flags"] & _RVC) or any(x.is_compressed for x in sections)
    isa = Isa.widest(file.elfclass, is_compressed)
    lines = _source_lines(file, isa.alignment)
    return Elf(False, file["e_entry"], sections, symbols, relocations, lines, tags, isa=isa)


def _with_data_marks(section: Section, symbols: list[ElfSymbol]) -> Section:
    """The symbols $x and $d, among a section's own, tell its code from its data.

    `.option rvc` leaves the header's flag clear, so the code is searched for what it allows.
    """
    marks = {s.address: s.name[:2] for s in symbols if s.name[:2] in ("$x", "$d")}
    data, is_compressed = set[int](), False
    for start, end in pairwise([*sorted(marks), section.end]):
        content = section.content[start - section.address : end - section.address]
        if marks[start] == "$d":
            data.update(range(start & ~1, end, 2))
        else:
            is_compressed |= any(x and x & 3 != 3 and x & 0x7F not in _CUSTOM for x in content[::4])
    return section._replace(data_halves=frozenset(data), is_compressed=is_compressed)


def _source_lines(file: Any, step: int) -> dict[int, SourceLine]:
    lines: dict[int, SourceLine] = {}
    if not file.get_section_by_name(".debug_info"):
        return lines
    dwarf = file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    for unit in dwarf.iter_CUs():
        table = dwarf.line_program_for_CU(unit)
        if table is None:
            continue
        files = [Path(entry.name.decode(errors="replace")).name for entry in table["file_entry"]]
        first = 0 if table["version"] >= 5 else 1
        rows = [entry.state for entry in table.get_entries() if entry.state]
        for row, after in pairwise(rows):
            if row.line and not row.end_sequence and after.address - row.address < 1 << 20:
                line = SourceLine(files[row.file - first], row.line)
                lines.update(dict.fromkeys(range(row.address, after.address, step), line))
    return lines
