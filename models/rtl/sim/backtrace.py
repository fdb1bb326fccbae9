"""Names the functions of a simulator in which it crashed."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


@cache
def _functions(library: Path) -> dict[range, str]:
    """Those of the design and of its DPI code, which are in no namespace."""
    with library.open("rb") as file:
        tables = ELFFile(file).iter_sections("SHT_SYMTAB")
        symbols = [s for t in tables if isinstance(t, SymbolTableSection) for s in t.iter_symbols()]
    found = {}
    for symbol in (one for one in symbols if not one.name.startswith(("_ZN", "_ZZ", "rvz_"))):
        name, start = symbol.name.partition(".")[0], symbol["st_value"]
        if mangled := re.match(r"_ZL?(\d+)", name):
            name = name[mangled.end() :][: int(mangled[1])]
        found[range(start, start + symbol["st_size"])] = name
    return found


def describe_callers(library: Path, offsets: Sequence[int]) -> str:
    """The end of a sentence, with the innermost first."""
    names = [name for at in offsets for span, name in _functions(library).items() if at in span]
    return f", in {', called by '.join(names[:5])}" if names else ""
