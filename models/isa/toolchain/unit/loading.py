"""`Unit`: a source or object file as a `Program`, with what a linker must find in its place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from revizor_rtl.models.isa.program.elf import Section, read_elf
from revizor_rtl.models.isa.program.ir import WORD, Instruction, Program
from revizor_rtl.models.isa.program.sources import Sources
from revizor_rtl.models.isa.spec.hints import UNIMP
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain import linking
from revizor_rtl.models.isa.toolchain.lift import lift
from revizor_rtl.models.isa.toolchain.loader import check_unique, find_entry
from revizor_rtl.models.isa.toolchain.project import build
from revizor_rtl.models.isa.toolchain.unit.linkage import Linkage, linkage_of
from revizor_rtl.support.errors import UsageError


@dataclass(frozen=True)
class Unit:
    program: Program
    linkage: Linkage
    sections: list[Section]  # that its data objects were read from, in their order
    addresses: dict[str, int]  # of all symbols there
    text: str | None  # only of a source that builds by itself


def _expanded(one: Instruction) -> list[Instruction]:
    """A pass counts in whole words. Sixteen zeros are the compressed `unimp`."""
    if one.short and one.op == WORD and one.imm:
        raise UsageError(
            "its code has 16 bits that are no instruction", "Build it without the C extension."
        )
    return [one._replace(short="", imm=UNIMP if one.op == WORD else one.imm) if one.short else one]


def load_unit(
    sources: Sources,
    entry: str | None,
    c_flags: Sequence[str],
    named: Collection[str],
    isa: Isa = RV32IM,
) -> Unit:
    path = sources.files[0]
    content, how, text = build(sources, [entry or "main", *named], c_flags, isa.uncompressed())
    if not read_elf(content, path).is_object:
        raise UsageError(f"{path}: a linked file cannot change", "Give its source or object file.")
    elf = read_elf(linking.build_object(content, path), path)
    check_unique(elf, [entry or "", *named], path)
    program, linkage = (
        lift(elf, find_entry(elf, entry, path), path, keep=named),
        linkage_of(content),
    )
    labels = (line for line in program.lines() if isinstance(line, str) and line in linkage.symbols)
    exported = tuple(name for name in labels if linkage.symbols[name].binding != "local")
    return Unit(
        replace(
            program.rewrite(_expanded), exported=exported, built=how, isa=Isa.widest(elf.isa.xlen)
        ),
        linkage,
        [section for section in elf.sections if not section.executable],
        {symbol.name: symbol.address for symbol in elf.symbols},
        None if sources.flags or sources.cc else text,
    )
