"""Writes a linked RV32 ELF file. pyelftools only reads them."""

import struct
from collections.abc import Mapping, Sequence

_HEADER, _SEGMENT, _SECTION = (struct.Struct(f) for f in ("<16sHHIIIIIHHHHHH", "<8I", "<10I"))
_SYMBOL = struct.Struct("<IIIBBH")
_EXECUTABLE, _RISCV, _LOAD, _PROGBITS, _SYMTAB, _STRTAB = 2, 243, 1, 1, 2, 3


def write_elf(
    runs: Sequence[tuple[int, bytes, bool]],
    entry: int,
    symbols: Mapping[str, int],
    sizes: Mapping[str, int],
) -> bytes:
    """Each run is an address, whole words, and whether they are code."""
    strings = bytearray(b"\0")

    def string(text: str) -> int:
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text.encode()) - 1

    offset = _HEADER.size + _SEGMENT.size * len(runs)
    segments, sections, body, table = b"", [bytes(_SECTION.size)], b"", bytes(_SYMBOL.size)
    for number, (address, content, is_code) in enumerate(runs, 1):
        at, size = offset + len(body), len(content)
        segments += _SEGMENT.pack(_LOAD, at, address, address, size, size, 5 if is_code else 6, 4)
        name, flags = (string(".text"), 6) if is_code else (string(".data"), 3)
        sections.append(_SECTION.pack(name, _PROGBITS, flags, address, at, size, 0, 0, 4, 0))
        body += content
        for symbol, value in symbols.items():
            if address <= value < address + size:
                kind = 0x10 if is_code else 0x11  # global, and untyped or an object
                table += _SYMBOL.pack(string(symbol), value, sizes.get(symbol, 0), kind, 0, number)

    at, last = offset + len(body), len(sections) + 1
    names = string(".symtab"), string(".strtab")
    strings.extend(bytes(-len(strings) % 4))
    sections.append(
        _SECTION.pack(names[0], _SYMTAB, 0, 0, at, len(table), last, 1, 4, _SYMBOL.size)
    )
    sections.append(
        _SECTION.pack(names[1], _STRTAB, 0, 0, at + len(table), len(strings), 0, 0, 1, 0)
    )
    body += table + strings
    header = _HEADER.pack(
        *(b"\x7fELF\1\1\1", _EXECUTABLE, _RISCV, 1, entry, _HEADER.size, offset + len(body), 0),
        *(_HEADER.size, _SEGMENT.size, len(runs), _SECTION.size, len(sections), last),
    )
    return header + segments + body + b"".join(sections)
