"""Writes a rewritten program as assembly that links wherever its `Unit` did."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from revizor_rtl.models.isa.program.elf import Section
from revizor_rtl.models.isa.program.ir import DataObject, Function, Program, Symbol
from revizor_rtl.models.isa.program.printer import arch_lines, code_lines, data_lines
from revizor_rtl.models.isa.toolchain.unit.linkage import ABSOLUTE, COMMON, UNDEFINED, Home
from revizor_rtl.models.isa.toolchain.unit.loading import Unit
from revizor_rtl.models.isa.toolchain.unit.macros import macros
from revizor_rtl.support.errors import UsageError

_TEXT = Home(".text", "ax")
_DIRECTIVES = {"global": ".globl", "weak": ".weak"}
_DIRECTIVES |= {name: f".{name}" for name in ("hidden", "protected", "internal")}
_TYPES = {"func": "@function", "object": "@object"}
_LINKERS_OWN = "__global_pointer$"
# A pass has counted its instructions and their distances, so nothing may shrink or drop one.
_OPTIONS = ["    .option norelax", "    .option norvc"]


def format_unit(unit: Unit, program: Program, path: Path) -> str:
    """`program` has the unit's data first. What a pass or the runtime has added is local."""
    for name in unit.linkage.sections:
        if not re.fullmatch(r"[\w.$-]+", name, re.A):
            raise UsageError(f"{path}: assembly cannot name the section '{name}'", "Rename it.")
    writer = _Writer(unit)
    code = list(writer.code(program.functions))
    mnemonics = {line.split()[0] for line in code if line.startswith(" ")}
    lines = [*arch_lines(program.isa), *_OPTIONS, *macros(program.instructions(), mnemonics), *code]
    for data, section in zip(program.data, unit.sections, strict=False):
        lines += writer.own_data(data, section)
    for data in program.data[len(unit.sections) :]:
        is_empty = data.writable and not any(data.content) and not data.relocations
        lines += writer.part(data, _plain_home(data.writable, is_empty)._replace(align=data.align))
    lines += [*writer.others(path), "", '    .section .note.GNU-stack, "", @progbits']
    return "\n".join(lines) + "\n"


def _plain_home(is_writable: bool, is_empty: bool = False) -> Home:
    if not is_writable:
        return Home(".rodata", "a")
    return Home(".bss", "aw", "nobits") if is_empty else Home(".data", "aw")


def _enter(home: Home) -> list[str]:
    entries = f", {home.entry_size}" * bool(home.entry_size)
    header = f'    .section {home.name}, "{home.flags}", @{home.kind}{entries}'
    return ["", header, f"    .balign {home.align}"]


class _Writer:
    def __init__(self, unit: Unit) -> None:
        self._unit, self._written = unit, set[str]()
        self._symbols = {n: x for n, x in unit.linkage.symbols.items() if x.home != UNDEFINED}

    def _declare(self, name: str) -> list[str]:
        self._written.add(name)
        if not (symbol := self._symbols.get(name)):
            return []
        words = filter(None, map(_DIRECTIVES.get, (symbol.binding, symbol.visibility)))
        typed = [f"    .type {name}, {_TYPES[symbol.kind]}"] if symbol.kind in _TYPES else []
        return [*(f"    {directive} {name}" for directive in words), *typed]

    def code(self, functions: tuple[Function, ...]) -> Iterator[str]:
        """A function ends where the next begins. A label without a type may lie inside one."""
        present, unsized = None, list[str]()
        for function in functions:
            own = self._symbols.get(function.name)
            origin = own or self._symbols.get(function.name.rpartition(".")[0])  # of a pass's copy
            home = origin.home if origin and isinstance(origin.home, Home) else _TEXT
            if home.name != present or not own or own.kind == "func" or own.size:
                yield from _sizes(unsized)
            yield from (
                _enter(home._replace(align=max(home.align, 4))) if home.name != present else [""]
            )
            if not own:
                yield f"    .type {function.name}, @function"
            present, body = home.name, [function.name, *function.lines()]
            yield from code_lines(body, self._declare)
            labels = (line for line in body if isinstance(line, str) and line in self._symbols)
            unsized += [name for name in labels if self._symbols[name].size]
        yield from _sizes(unsized)

    def own_data(self, data: DataObject, section: Section) -> Iterator[str]:
        """Cut into the sections that the first link has joined."""
        spans = self._spans(section)
        rest = self._unit.linkage.sections.get(section.name) or _plain_home(data.writable)
        cuts = sorted({0, len(data.content), *(at for span in spans.values() for at in span)})
        symbols = [symbol for symbol in data.symbols if symbol.name != _LINKERS_OWN]
        for start, end in pairwise(cuts):
            home = next((x for x, (first, last) in spans.items() if first <= start < last), None)
            is_last = end == len(data.content)
            inside = [
                symbol
                for symbol in symbols
                if start <= symbol.offset < end
                or (symbol.offset == end and (is_last or self._is_in(symbol, home)))
            ]
            symbols = [symbol for symbol in symbols if symbol not in inside]
            part = replace(
                data,
                content=data.content[start:end],
                symbols=tuple(symbol._replace(offset=symbol.offset - start) for symbol in inside),
                relocations=tuple(
                    word._replace(offset=word.offset - start)
                    for word in data.relocations
                    if start <= word.offset < end
                ),
            )
            if isinstance(home, str):
                yield from self._common(home)
            elif home or part.symbols or part.relocations or any(part.content) or not spans:
                home, address = home or rest._replace(align=data.align), section.address + start
                yield from self.part(part, home._replace(align=min(home.align, address & -address)))

    def _is_in(self, symbol: Symbol, home: Home | str | None) -> bool:
        return symbol.name in self._symbols and self._symbols[symbol.name].home == home

    def _spans(self, section: Section) -> dict[Home | str, tuple[int, int]]:
        """Where each of the file's sections lies in it. A common symbol is one by itself."""
        spans: dict[Home | str, tuple[int, int]] = {}
        for name, symbol in self._symbols.items():
            offset = self._unit.addresses.get(name, -1) - section.address
            if symbol.home == COMMON and 0 <= offset < len(section.content):
                spans[name] = offset, offset + symbol.size
            elif isinstance(home := symbol.home, Home) and not home.entry_size:
                if 0 <= (start := offset - symbol.value) < len(section.content) and home.size:
                    spans[home] = start, start + home.size
            elif isinstance(home, Home) and 0 <= offset < len(section.content):
                first, last = spans.get(home, (offset, offset))
                spans[home] = min(first, offset), max(last, offset + home.entry_size)
        return spans

    def part(self, data: DataObject, home: Home) -> list[str]:
        def declare(symbol: Symbol) -> list[str]:
            own = self._symbols.get(symbol.name)
            size = own.size if own else symbol.size * (not symbol.name.startswith(".L"))
            return [*self._declare(symbol.name), *[f"    .size {symbol.name}, {size}"] * bool(size)]

        return [*_enter(home), *data_lines(data, declare)]

    def _common(self, name: str) -> list[str]:
        symbol = self._symbols[name]
        return ["", *self._declare(name), f"    .comm {name}, {symbol.size}, {symbol.value}"]

    def others(self, path: Path) -> Iterator[str]:
        """The exported symbols that name neither code nor data."""
        for name, symbol in self._symbols.items():
            if name in self._written or symbol.binding == "local":
                continue
            is_empty = isinstance(symbol.home, Home) and not symbol.home.size
            if not re.fullmatch(r"[\w.$]+", name) or not (is_empty or symbol.home == ABSOLUTE):
                raise UsageError(
                    f"{path}: the output cannot keep the symbol '{name}'", "Make it local."
                )
            if isinstance(symbol.home, Home):
                yield from (*_enter(symbol.home), *self._declare(name), f"{name}:")
            else:
                yield from ("", *self._declare(name), f"    .set {name}, {symbol.value:#x}")


def _sizes(names: list[str]) -> Iterator[str]:
    """Of functions that end here. It empties the list."""
    while names:
        yield f"    .size {names[0]}, . - {names.pop(0)}"
