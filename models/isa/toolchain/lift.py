"""Recovers a `Program` from a linked ELF file that has kept its relocations.

Every reference becomes a label, so code can move. References that pair with an `auipc` become
absolute, since the linker can make any address with `lui`: then the two halves can move apart.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Container, Iterator
from itertools import count
from pathlib import Path

from revizor_rtl.models.isa.program import debugging
from revizor_rtl.models.isa.program.elf import Elf, ElfRelocation, ElfSymbol, Section
from revizor_rtl.models.isa.program.encoding import decode, encode, high_part, signed
from revizor_rtl.models.isa.program.ir import (
    HALF,
    NOP,
    RET,
    WORD,
    DataObject,
    Function,
    Instruction,
    Line,
    Program,
    Relocation,
    Secret,
    Symbol,
    is_landing_pad,
    runs_off_its_end,
)
from revizor_rtl.models.isa.spec.registers import REGISTER_NUMBERS, ZERO
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, TRANSFERS, Isa
from revizor_rtl.models.isa.toolchain.spelling import NO_TWIN, Tag
from revizor_rtl.support.errors import UsageError

# Relocation types, from the RISC-V psABI.
_WORD32, _BRANCH, _JAL, _CALL, _CALL_PLT, _GOT_HI20 = 1, 16, 17, 18, 19, 20
_PCREL_HI20, _PCREL_LO12_I, _PCREL_LO12_S, _HI20, _LO12_I, _LO12_S = range(23, 29)
_WORD64, _ADD32, _ADD64, _SUB32, _SUB64, _PCREL32 = 2, 35, 36, 39, 40, 57
_TRANSFERS = (_BRANCH, _JAL, 44, 45)  # the last two are compressed
_HINTS = frozenset({0, 43, 51, *_TRANSFERS})  # none, align, relax, and what decoding recovers
_DATA = ({_WORD32}, {_WORD64}, {_PCREL32}, {_ADD32, _SUB32}, {_ADD64, _SUB64})
_PAIR_REACH = 16
_GAP = re.compile(rb"(?:\x13\0\0\0){8,}")
_TAIL_REGISTER = REGISTER_NUMBERS["t1"]


def is_named(symbol: ElfSymbol) -> bool:
    """Whether a person or a compiler chose the name, and assembly can spell it."""
    spelled = re.fullmatch(r"[^\W\d][\w.$]*|\.[\w.$]+", symbol.name)
    return bool(spelled) and symbol.section is not None


def _decoded(
    section: Section, isa: Isa, words: Container[int], labels: Collection[int]
) -> Iterator[tuple[int, Instruction]]:
    """Among compressed code, data is taken by halves, unless it is one of `words` or starts as a
    long instruction does.

    Data that is a run of no-ops is a gap, as the printer writes one.
    """
    pc = section.address
    while pc < section.end:
        word = int.from_bytes(
            section.content[pc - section.address : pc - section.address + 4], "little"
        )
        one = decode(word, isa)
        is_long = word & 3 == 3 and pc + 2 in section.data_halves and pc + 2 not in labels
        if pc in section.data_halves and (gap := _GAP.match(section.content, pc - section.address)):
            ends = (
                at
                for at in range(pc + 4, pc + len(gap[0]), 4)
                if at in labels or at not in section.data_halves
            )
            one = NOP._replace(copies=(next(ends, pc + len(gap[0])) - pc) // 4)
        elif pc in section.data_halves and isa.shorts and not (pc in words or is_long):
            one = Instruction(WORD, imm=word & 0xFFFF, short=HALF)
        elif pc in section.data_halves or not (one.short or encode(*one[:5]) == word):
            one = Instruction(WORD, imm=word)
        yield pc, one
        pc += one.length


class _Lifter:
    def __init__(self, elf: Elf, origin: Path, returns_at_end: bool) -> None:
        self.elf, self.origin, self.returns_at_end = elf, origin, returns_at_end
        self.numbers = count()
        addressed = {r.address for r in elf.relocations if r.type == _WORD32}
        labels = {symbol.address for symbol in elf.symbols}
        self.code = {
            section.address: dict(_decoded(section, elf.isa, addressed, labels))
            for section in elf.sections
            if section.executable
        }
        self.symbols: dict[str, ElfSymbol] = {}
        for symbol in sorted(elf.symbols, key=lambda s: (not s.is_global, s.name[:1] == ".")):
            if is_named(symbol) and self._inside(symbol):
                self.symbols.setdefault(symbol.name, symbol)
        self.names: dict[tuple[int | None, int], list[str]] = {}
        for name, symbol in self.symbols.items():
            self.names.setdefault((symbol.section, symbol.address), []).append(name)
        self.used: set[str] = set()

        self.relocations: dict[int, dict[int, ElfRelocation]] = {}
        self.homes = {r.address: r.symbol.section for r in elf.relocations if r.type in _TRANSFERS}
        for relocation in elf.relocations:
            constant = relocation.symbol.section is None and relocation.type < _BRANCH
            if relocation.type not in _HINTS and not constant:
                self.relocations.setdefault(relocation.address, {})[relocation.type] = relocation

    def _inside(self, symbol: ElfSymbol) -> bool:
        section = self.elf.sections[symbol.section or 0]
        is_inside = section.address <= symbol.address <= section.end
        return is_inside and self._start(section, symbol.address) == symbol.address

    def _start(self, section: Section, address: int) -> int:
        """Of the instruction that holds an address, in a section of code."""
        if not section.executable or address == section.end:
            return address
        return next(at for at in range(address, -1, -1) if at in self.code[section.address])

    def label(self, section: int, address: int) -> tuple[str, int]:
        """Return a label and an addend for an address, in or near a section."""
        home = self.elf.sections[section]
        anchor = self._start(home, min(max(address, home.address), home.end))
        names = self.names.setdefault((section, anchor), [])
        while not names:
            if (name := f".L{next(self.numbers)}") not in self.symbols:
                names.append(name)
        self.used.add(names[0])
        return names[0], address - anchor

    def target(self, relocation: ElfRelocation) -> tuple[str | None, int]:
        """The symbol is None for a constant."""
        symbol, addend = relocation.symbol, relocation.addend
        if symbol.section is None:
            return None, symbol.address + addend
        if self.elf.sections[symbol.section].executable or not symbol.name:
            return self.label(symbol.section, symbol.address + addend)
        name, offset = self.label(symbol.section, symbol.address)
        return (
            symbol.name if symbol.is_global and symbol.name in self.symbols else name,
            offset + addend,
        )

    def _where(self, address: int) -> str:
        line = self.elf.lines.get(address)
        return f"{self.origin}:{line.line}" if line else str(self.origin)

    def unsupported(self, address: int) -> UsageError:
        kind = min(self.relocations[address])
        return UsageError(
            f"{self._where(address)}: a reference of relocation type {kind} cannot move",
            "Use whole words for addresses and their differences, and no thread-local storage.",
        )

    def instructions(self, section: Section) -> dict[int, Instruction]:
        """One for each word, since an assembler may have turned a distance into a constant."""
        code = dict(addresses := self.code[section.address])
        for pc in addresses:
            here = self.relocations.get(pc, {})
            if pc in self.elf.tags and code[pc].op in DIRECT_TRANSFERS:
                code[pc] = self._tagged(code[pc], pc)
            if here.keys() & {_CALL, _CALL_PLT}:
                self._call(code, pc, *self.target(next(iter(here.values()))))
            elif here:
                code[pc] = self._relocate(code[pc], pc)
            elif code[pc].op in DIRECT_TRANSFERS and code[pc].symbol is None:
                code[pc] = self._follow(code[pc], pc)
        for pc in addresses:
            if code[pc].op == "auipc" and not is_landing_pad(code[pc]):
                self._pair(code, pc)
        return {pc: code[pc]._replace(source=self.elf.lines.get(pc)) for pc in addresses}

    def _tagged(self, instruction: Instruction, pc: int) -> Instruction:
        """The instruction that an ordinary one stands for: see spelling.py."""
        tag, twin = self.elf.tags[pc]
        if tag in (Tag.LEVEL, Tag.TERMINATING):
            op = f"{'lo' if tag == Tag.LEVEL else 'tlo'}.{instruction.op}"
            return decode(encode(op, *instruction[1:5]))
        if tag in (Tag.LEFT, Tag.RIGHT):
            return instruction._replace(op="l.jal" if tag == Tag.LEFT else "r.jal")
        if twin == NO_TWIN:
            return instruction._replace(secret=Secret())
        if not any(s.executable and s.address <= twin < s.end for s in self.elf.sections):
            raise UsageError(f"{self._where(pc)}: s.call names a function that is not in the code")
        name = self._follow(Instruction("jal", imm=twin), 0).symbol
        return instruction._replace(secret=Secret(name or "", tag == Tag.SECRET_DUMMY))

    @staticmethod
    def _call(code: dict[int, Instruction], pc: int, symbol: str | None, offset: int) -> None:
        if symbol is None:  # a weak function that is missing, or a fixed address
            code[pc] = code[pc]._replace(op="lui", imm=high_part(offset))
            code[pc + 4] = code[pc + 4]._replace(imm=signed(offset, 12))
        else:
            code[pc] = NOP
            code[pc + 4] = Instruction("jal", code[pc + 4].rd, imm=offset, symbol=symbol)

    def _pair(self, code: dict[int, Instruction], pc: int) -> None:
        """Without relaxation, an assembler resolves calls and addresses within a section itself."""
        high = code[pc]
        at = pc + 4
        while (low := code.get(at)) and at < pc + 4 * (_PAIR_REACH - 1):
            if high.rd in (low.rd, low.rs1, low.rs2) or low.op in TRANSFERS:
                break
            at += low.length
        if low is None or low.rs1 != high.rd or low.symbol or low.op not in ("addi", "jalr"):
            return
        if low.rd != high.rd and (low.op, low.rd, high.rd) != ("jalr", ZERO, _TAIL_REGISTER):
            return  # the auipc's own result may still be wanted
        followed = self._follow(high._replace(imm=signed((high.imm << 12) + low.imm, 32)), pc)
        if followed.symbol and low.op == "jalr":
            code[at] = followed._replace(op="jal", rd=low.rd)
            code[pc] = NOP
        elif followed.symbol:
            code[pc] = followed._replace(op="lui")
            code[at] = low._replace(imm=followed.imm, symbol=followed.symbol)

    def _follow(self, instruction: Instruction, pc: int) -> Instruction:
        """One section's end is the next one's start. A relocation, if there is one, says which."""
        target = pc + instruction.imm
        home = self.homes.get(pc)
        own_first = sorted(
            enumerate(self.elf.sections),
            key=lambda x: not 0 <= pc - x[1].address < len(x[1].content),
        )
        for number, section in own_first:
            if (
                section.executable
                and section.address <= target <= section.end
                and home in (None, number)
            ):
                symbol, addend = self.label(number, target)
                return instruction._replace(imm=addend, symbol=symbol)
        return instruction

    def _relocate(self, instruction: Instruction, pc: int) -> Instruction:
        (kind, relocation), *others = self.relocations[pc].items()
        if others:
            if {kind, others[0][0]} == {_ADD32, _SUB32} and (
                relocation.symbol.section == others[0][1].symbol.section
            ):
                return instruction  # a distance within one section
            raise self.unsupported(pc)
        if kind in (_PCREL_LO12_I, _PCREL_LO12_S):
            high = self.relocations.get(relocation.symbol.address, {})
            if not high.keys() & {_PCREL_HI20, _GOT_HI20}:
                raise self.unsupported(pc)
            relocation = next(iter(high.values()))
            if relocation.type == _GOT_HI20:
                instruction = instruction._replace(op="addi")
        elif kind in (_PCREL_HI20, _GOT_HI20):
            instruction = instruction._replace(op="lui")
        elif kind == _WORD32:
            instruction = Instruction(WORD)
        elif kind not in (_HI20, _LO12_I, _LO12_S):
            raise self.unsupported(pc)

        symbol, value = self.target(relocation)
        if symbol is None and instruction.op != WORD:
            value = high_part(value) if instruction.op == "lui" else signed(value, 12)
        return instruction._replace(imm=value, symbol=symbol)

    def data_relocations(self, number: int, section: Section) -> tuple[Relocation, ...]:
        words = []
        for address, here in self.relocations.items():
            if not section.address <= address < section.end:
                continue
            if set(here) not in _DATA:
                raise self.unsupported(address)
            symbol, addend = self.target(here[min(here)])
            minus, less = None, 0
            if len(here) == 2:
                minus, less = self.target(here[max(here)])
            elif _PCREL32 in here:
                minus, less = self.label(number, address)
            if symbol is not None:
                size = 8 if min(here) in (_WORD64, _ADD64) else 4
                words.append(
                    Relocation(address - section.address, symbol, addend - less, minus, size)
                )
        return tuple(words)

    def kept(self, section: int, address: int) -> list[str]:
        """The names at an address, without the local labels that nothing refers to."""
        names = self.names.get((section, address), [])
        return [name for name in names if name in self.used or not name.startswith(".L")]

    def functions(self, number: int, code: dict[int, Instruction], entry: str) -> list[Function]:
        section = self.elf.sections[number]
        starts = {i.symbol for i in code.values() if i.op.endswith("jal") and i.rd} | {entry}
        starts |= {name for name, s in self.symbols.items() if s.is_function or s.is_global}
        bodies: list[tuple[str, list[Line]]] = []
        for pc in [*code, section.end]:
            labels = self.kept(number, pc)
            name = next((label for label in labels if label in starts and pc < section.end), None)
            if name or not bodies:
                bodies.append((name or self.label(number, pc)[0], []))
            name, lines = bodies[-1]
            lines += [label for label in labels if label != name]
            if pc in code:
                lines.append(code[pc])
        if self.returns_at_end and runs_off_its_end(bodies[-1][1]):
            bodies[-1][1].append(RET)
        return [Function.of(name, lines) for name, lines in bodies]

    def data(self, number: int, words: tuple[Relocation, ...]) -> DataObject:
        section = self.elf.sections[number]
        addresses = sorted(address for home, address in self.names if home == number)
        ends = [at for at in addresses if any(n[0] != "." for n in self.kept(number, at))]
        ends.append(section.end)
        symbols = []
        for address in addresses:
            # Without a .size, an object reaches to the next name.
            room = ends[min(bisect_right(ends, address), len(ends) - 1)] - address
            for name in self.kept(number, address):
                declared = self.symbols[name].size if name in self.symbols else 0
                size = min(declared, section.end - address) or room
                symbols.append(Symbol(name, address - section.address, size))
        content = bytearray(section.content)
        for word in words:  # or dropping one would leave the address that it had in this file
            content[word.offset : word.offset + word.size] = bytes(word.size)
        return DataObject(bytes(content), tuple(symbols), words, section.align, section.writable)


def lift(
    elf: Elf,
    entry: ElfSymbol,
    origin: Path,
    returns_at_end: bool = True,
    keep: Collection[str] = (),
) -> Program:
    """With `returns_at_end`, code that would run off the end of its section returns there.

    Local labels that nothing refers to are dropped, unless they are in `keep`.
    """
    lifter = _Lifter(elf, origin, returns_at_end)
    sections = dict(enumerate(elf.sections))
    code = {n: lifter.instructions(s) for n, s in sections.items() if s.executable}
    words = {n: lifter.data_relocations(n, s) for n, s in sections.items() if not s.executable}
    name = entry.name if entry.name in lifter.symbols else ""
    name = name or lifter.label(entry.section or 0, entry.address)[0]
    lifter.used.update([name, *keep])
    return Program(
        functions=tuple(f for n in code for f in lifter.functions(n, code[n], name)),
        data=tuple(lifter.data(n, words[n]) for n in words),
        entry=name,
        parameters=debugging.parameters(elf.content, entry.address),
        isa=elf.isa,
    )
