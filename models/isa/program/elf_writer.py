"""Writes a linked ELF file. pyelftools only reads them."""

import struct
from collections.abc import Mapping, Sequence

from revizor_rtl.models.isa.spec.table import Isa

_LAYOUTS = {  # of the header, a segment, a section and a symbol
    32: ("<16sHHIIIIIHHHHHH", "<8I", "<10I", "<IIIBBH"),
    64: ("<16sHHIQQQIHHHHHH", "<2I6Q", "<2I4Q2I2Q", "<IBBHQQ"),
}
_EXECUTABLE, _RISCV, _LOAD, _PROGBITS, _SYMTAB, _STRTAB = 2, 243, 1, 1, 2, 3


def write_elf(
    runs: Sequence[tuple[int, bytes, bool]],
    entry: int,
    symbols: Mapping[str, int],
    sizes: Mapping[str, int],
    isa: Isa,
) -> bytes:
    """Each run is an address, whole words, and whether they are code."""
    head, segment, section, row = map(struct.Struct, _LAYOUTS[isa.xlen])
    is_wide = isa.xlen == 64
    strings = bytearray(b"\0")

    def string(text: str) -> int:
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text.encode()) - 1

    offset = head.size + segment.size * len(runs)
    segments, sections, body, table = b"", [bytes(section.size)], b"", bytes(row.size)
    for number, (address, content, is_code) in enumerate(runs, 1):
        at, size = offset + len(body), len(content)
        extent, rights = (at, address, address, size, size), 5 if is_code else 6
        segments += segment.pack(_LOAD, *((rights, *extent) if is_wide else (*extent, rights)), 4)
        name, flags = (string(".text"), 6) if is_code else (string(".data"), 3)
        sections.append(section.pack(name, _PROGBITS, flags, address, at, size, 0, 0, 4, 0))
        body += content
        for symbol, value in symbols.items():
            if address <= value < address + size:
                kind = 0x10 if is_code else 0x11  # global, and untyped or an object
                place, rest = (value, sizes.get(symbol, 0)), (kind, 0, number)
                table += row.pack(string(symbol), *(rest + place if is_wide else place + rest))

    at, last = offset + len(body), len(sections) + 1
    names = string(".symtab"), string(".strtab")
    strings.extend(bytes(-len(strings) % 4))
    sections.append(section.pack(names[0], _SYMTAB, 0, 0, at, len(table), last, 1, 4, row.size))
    sections.append(
        section.pack(names[1], _STRTAB, 0, 0, at + len(table), len(strings), 0, 0, 1, 0)
    )
    body += table + strings
    identity, flags = b"\x7fELF" + bytes([1 + is_wide, 1, 1]), int(isa.alignment == 2)
    header = head.pack(
        *(identity, _EXECUTABLE, _RISCV, 1, entry, head.size, offset + len(body), flags),
        *(head.size, segment.size, len(runs), section.size, len(sections), last),
    )
    return header + segments + body + b"".join(sections)
