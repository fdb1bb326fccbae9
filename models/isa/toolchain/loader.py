"""Loads a user's program: C, assembly, an object file or an executable."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from revizor_rtl.models.isa.program.elf import Elf, ElfSymbol, read_elf
from revizor_rtl.models.isa.program.encoding import instructions_in
from revizor_rtl.models.isa.program.ir import Line, Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, WRITE, Region
from revizor_rtl.models.isa.program.return_sites import return_sites
from revizor_rtl.models.isa.program.sources import Sources
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain import linking
from revizor_rtl.models.isa.toolchain.lift import is_named, lift
from revizor_rtl.models.isa.toolchain.project import build, language_of
from revizor_rtl.models.isa.toolchain.spelling import names_shorts
from revizor_rtl.support import files
from revizor_rtl.support.errors import UsageError, suggest

_READS_OR_EXPANDS = re.compile(r"\.(incbin|include|macro|irpc?|rept?)\b", re.I | re.A)


def check_self_contained(path: Path) -> None:
    """Refuse a program that could read another file as it is built.

    The assembler reads only files that a string names, and what we write has no strings. In a
    program that has some, macros could spell any directive, and so could a preprocessor.
    """
    content = files.read_bytes(path, files.MAX_PROGRAM_BYTES)
    if content.startswith(b"\x7fELF"):
        return
    if language_of(path) != "assembler":
        raise UsageError(
            f"{path}: in a finding or a test case, a program is plain assembly or an ELF file",
            "If it is your own, move it to another folder, and name its inputs with -i.",
        )
    text = files.decode(content, path)
    if '"' in text and (found := _READS_OR_EXPANDS.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        raise UsageError(
            f"{path}:{line}: {found[0]}: a finding or a test case may not read other files",
            "Write out what it includes. One that has macros or loops may have no double quotes.",
        )


def load_program(
    given: Path | Sources,
    entry: str | None = None,
    c_flags: Sequence[str] = (),
    named: Collection[str] = (),
    isa: Isa = RV32IM,
) -> Program | Executable:
    """Return a `Program`, or an `Executable` for an ELF file that is linked already.

    Each of the symbols in `named` is kept, and must not be ambiguous. Source is built for `isa`.
    `Sources` may leave symbols undefined, and a plain file may not.
    """
    sources = Sources((given,)) if isinstance(given, Path) else given
    path, built = sources.files[0], build(sources, [entry or "main", *named], c_flags, isa)
    elf = read_elf(built.content, path)
    if is_object := elf.is_object:
        elf = read_elf(linking.build_object(built.content, path, given is sources), path)
    if built.text is None:
        check_unique(elf, [entry or "", *named], path)
    elif language_of(path) != "c" and names_shorts(built.text):
        elf = replace(elf, isa=Isa.widest(elf.isa.xlen, is_compressed=True))
    if not is_object:
        return replace(_executable(elf, find_entry(elf, entry, path), path), file=built.content)
    return replace(lift(elf, find_entry(elf, entry, path), path, keep=named), built=built.how)


def load_source(
    text: str,
    path: Path,
    language: str,
    entry: str | None = None,
    c_flags: Sequence[str] = (),
    named: Collection[str] = (),
    isa: Isa = RV32IM,
) -> Program:
    elf = read_elf(linking.build_source(text, path, language, c_flags, isa), path)
    if language != "c" and names_shorts(text):
        elf = replace(elf, isa=Isa.widest(elf.isa.xlen, is_compressed=True))
    return lift(elf, find_entry(elf, entry, path), path, keep=named)


def load_fragment(text: str, origin: Path, xlen: int = 32) -> tuple[Line, ...]:
    """Assemble a few lines that are to be placed inside other code."""
    elf = read_elf(linking.build_source(text, origin, "assembler", isa=Isa.widest(xlen)), origin)
    if not elf.sections:
        return ()
    program = lift(elf, find_entry(elf, None, origin), origin, returns_at_end=False)
    if program.data:
        raise UsageError(f"{origin}: a stub cannot have data")
    return tuple(line for f in program.functions for line in (f.name, *f.lines()))


def check_unique(elf: Elf, names: Collection[str], origin: Path) -> None:
    for name in filter(None, names):
        if len({symbol.address for symbol in elf.symbols if symbol.name == name}) > 1:
            raise UsageError(
                f"{origin}: several of its source files have a symbol named '{name}'",
                "Rename the one that you mean.",
            )


def find_entry(elf: Elf, name: str | None, origin: Path) -> ElfSymbol:
    """The named symbol; or else `main`, the file's own entry, or the only candidate."""
    code = [number for number, section in enumerate(elf.sections) if section.executable]
    if not code:
        raise UsageError(f"{origin}: there is no code in it")
    labels = {
        symbol.name: symbol
        for symbol in sorted(elf.symbols, key=lambda symbol: symbol.is_global)
        if is_named(symbol) and symbol.section in code and symbol.address % elf.isa.alignment == 0
    }
    public = [label for label in labels if not label.startswith(".")]
    if name is not None:
        if name not in labels:
            raise UsageError(f"{origin}: no function is named '{name}'", suggest(name, public))
        return labels[name]

    for conventional in ("main", "_start"):
        if conventional in labels:
            return labels[conventional]
    for number in code:
        if elf.sections[number].address <= elf.entry < elf.sections[number].end:
            return ElfSymbol("", elf.entry, 0, number, True, True)
    exported = [
        n for n in public if labels[n].is_global and not linking.RUNTIME_SYMBOL.fullmatch(n)
    ]
    if len(exported) > 1:
        raise UsageError(
            f"{origin}: it has no 'main', and several functions that could be the entry",
            f"Name one with --entry: {', '.join(exported[:20])}.",
        )
    if exported:
        return labels[exported[0]]
    return ElfSymbol("", elf.sections[code[0]].address, 0, code[0], True, True)


def _executable(elf: Elf, entry: ElfSymbol, origin: Path) -> Executable:
    regions: list[Region] = []
    for section in sorted(elf.sections, key=lambda section: section.address):
        first, end = section.address & ~3, section.end + -section.end % 4
        permissions = READ | WRITE * section.writable | EXECUTE * section.executable
        if permissions == READ | WRITE | EXECUTE:
            raise UsageError(f"{origin}: the section {section.name} is both code and writable")
        # Neighbours share a region if they allow the same or share a word.
        if regions and (
            first < regions[-1].end
            or (permissions == regions[-1].permissions and first - regions[-1].end < 4096)
        ):
            first, _, earlier, _ = regions.pop()
            permissions |= earlier
        regions.append(Region(first, end - first, permissions, first))

    code = [section for section in elf.sections if section.executable]
    returns: tuple[int, ...] = ()
    for section in code:
        placed = instructions_in(section.content, section.address, elf.isa)
        returns += return_sites([one for _, one in placed], section.address)
    named = [s for s in elf.symbols if is_named(s) or s.name == "__global_pointer$"]
    named.sort(key=lambda symbol: symbol.is_global)
    starts = sorted(symbol.address for symbol in named if not symbol.name.startswith("."))

    def room(symbol: ElfSymbol) -> int:
        """Without a .size, an object reaches to the next name."""
        after = starts[bisect_right(starts, symbol.address) :][:1]
        return max(min([*after, elf.sections[symbol.section or 0].end]) - symbol.address, 0)

    return Executable(
        regions=tuple(regions),
        segments=tuple((section.address, section.content) for section in elf.sections),
        code=tuple(
            (section.address, len(section.content) & -elf.isa.alignment) for section in code
        ),
        entry=entry.address,
        entry_name=entry.name,
        symbols={symbol.name: symbol.address for symbol in named},
        sizes={
            s.name: s.size or room(s) for s in named if s.section is not None and not s.is_function
        },
        jump_targets=tuple(sorted({symbol.address for symbol in named if symbol.is_function})),
        return_sites=returns,
        lines=elf.lines,
        isa=elf.isa,
    )
