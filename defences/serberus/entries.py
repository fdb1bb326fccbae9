"""Gives other files a way into a program that will no longer keep the calling convention."""

from dataclasses import replace

from revizor_rtl.defences.serberus.procedures import call_and_return
from revizor_rtl.hardening.regions.code import Code, after_pad
from revizor_rtl.models.isa.program.ir import Function, Instruction, Line, Program
from revizor_rtl.models.isa.toolchain.unit.loading import Unit
from revizor_rtl.support.errors import UsageError

_RUN_BY_THE_SYSTEM = (".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors")


def with_entries(unit: Unit) -> Program:
    """An exported function that the program itself uses becomes `NAME.body`, and its name goes to a
    new function that calls it.
    """
    program, code = unit.program, Code(unit.program)
    _check_tables(unit, code)
    words = [word for data in program.data for word in data.relocations]
    used = {one.symbol for one in code.instructions} | {word.symbol for word in words}
    outer = dict.fromkeys([program.entry, *program.exported])
    places = {code.places[name] for name in used if name in code.places and name[:2] != ".L"}
    bodies = {name: code.fresh(f"{name}.body") for name in outer if code.places[name] in places}

    def renamed(line: Line) -> Line:
        if isinstance(line, str):
            return bodies.get(line, line)
        return line._replace(symbol=line.symbol and bodies.get(line.symbol, line.symbol))

    functions = [
        Function.of(bodies.get(f.name, f.name), map(renamed, f.lines())) for f in program.functions
    ]
    for function in program.functions:
        if names := [name for name in bodies if code.places[name] == code.places[function.name]]:
            pad = [line for line in after_pad(function)[0] if not isinstance(line, str)]
            call = call_and_return(Instruction("jal", symbol=bodies[names[0]]), program.isa)
            functions.append(Function.of(names[0], [*names[1:], *pad, *call]))
    data = (
        replace(
            one,
            relocations=tuple(
                word._replace(symbol=bodies.get(word.symbol, word.symbol))
                for word in one.relocations
            ),
        )
        for one in program.data
    )
    return replace(program, functions=tuple(functions), data=tuple(data))


def _check_tables(unit: Unit, code: Code) -> None:
    """A whole program, which starts at `main`, has no other file to read its tables."""
    declared = unit.linkage.symbols
    for data, section in zip(unit.program.data, unit.sections, strict=True):
        for word in (word for word in data.relocations if word.symbol in code.places):
            holders = [section.name] * section.name.startswith(_RUN_BY_THE_SYSTEM)
            holders += [
                symbol.name
                for symbol in data.symbols
                if 0 <= word.offset - symbol.offset < symbol.size and unit.program.entry != "main"
                if symbol.name in declared and declared[symbol.name].binding != "local"
            ]
            if holders:
                raise UsageError(
                    f"'{holders[0]}' gives other files the address of {word.symbol}, "
                    "which will no longer keep the calling convention",
                    "Make it static, or move it to another file.",
                )
