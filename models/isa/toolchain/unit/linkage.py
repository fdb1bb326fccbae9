"""`Linkage`: what an object file tells a linker about its symbols and sections."""

import io
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

COMMON, ABSOLUTE, UNDEFINED = "SHN_COMMON", "SHN_ABS", "SHN_UNDEF"
_ALLOC, _EXECUTE, _STRINGS, _SUB32 = 2, 4, 0x20, 39
_FLAGS = {"a": _ALLOC, "w": 1, "x": _EXECUTE, "M": 0x10, "R": 0x200000}


class Home(NamedTuple):
    """A section, in the assembler's terms."""

    name: str
    flags: str
    kind: str = "progbits"
    align: int = 4
    size: int = 0
    entry_size: int = 0  # of constants that a linker may merge


class Declared(NamedTuple):
    binding: str  # local, global or weak
    visibility: str
    kind: str  # object, func or notype
    size: int
    value: int  # its offset in its section, its alignment if it is common, or else itself
    home: Home | str  # or COMMON, ABSOLUTE or UNDEFINED


class Linkage(NamedTuple):
    symbols: dict[str, Declared]
    sections: dict[str, Home]  # those that take some memory
    has_distance_in_code: bool


def linkage_of(content: bytes) -> Linkage:
    """Of an object file that has linked."""
    headers: list[Any] = list(ELFFile(io.BytesIO(content)).iter_sections())
    homes = {number: _home(h) for number, h in enumerate(headers) if h["sh_flags"] & _ALLOC}
    symbols = {}
    for table in (h for h in headers if h["sh_type"] == "SHT_SYMTAB"):
        for symbol in table.iter_symbols():  # the local ones come first
            index, kind = symbol["st_shndx"], _word(symbol["st_info"]["type"])
            home = index if isinstance(index, str) else homes.get(index)
            if home and symbol.name and kind not in ("file", "section"):
                symbols[symbol.name] = Declared(
                    binding=_word(symbol["st_info"]["bind"]),
                    visibility=_word(symbol["st_other"]["visibility"]),
                    kind=kind,
                    size=symbol["st_size"],
                    value=symbol["st_value"],
                    home=home,
                )
    in_code = (
        relocation["r_info_type"]
        for h in headers
        if h["sh_type"] == "SHT_RELA" and headers[h["sh_info"]]["sh_flags"] & _EXECUTE
        for relocation in h.iter_relocations()
    )
    sections = {home.name: home for home in homes.values() if home.size}
    return Linkage(symbols, sections, _SUB32 in in_code)


def _word(constant: object) -> str:
    """`global` for pyelftools's STB_GLOBAL."""
    return str(constant).partition("_")[2].lower()


def _home(header: Any) -> Home:
    if header["sh_flags"] & _STRINGS:  # the first link has merged them, so they are plain bytes
        return Home(".rodata", "a")
    flags = "".join(letter for letter, bit in _FLAGS.items() if header["sh_flags"] & bit)
    return Home(
        name=header.name,
        flags=flags,
        kind=_word(header["sh_type"]),
        align=max(header["sh_addralign"], 1),
        size=header["sh_size"],
        entry_size=header["sh_entsize"] * ("M" in flags),
    )
