"""Refuses a file whose meaning would change when a pass moves its instructions apart."""

import re
from itertools import zip_longest
from pathlib import Path

from revizor_rtl.models.isa.program.ir import NOP, RET, WORD, Instruction, Program, is_landing_pad
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, OPERATIONS, Isa
from revizor_rtl.models.isa.toolchain import compiler
from revizor_rtl.models.isa.toolchain.loader import load_source
from revizor_rtl.models.isa.toolchain.project import language_of
from revizor_rtl.models.isa.toolchain.spelling import NOT_CODE
from revizor_rtl.models.isa.toolchain.unit.linkage import UNDEFINED
from revizor_rtl.models.isa.toolchain.unit.loading import Unit
from revizor_rtl.support.errors import UsageError

_PSEUDO = r"l?la|li|mv|nop|not|neg|ret|j|jr|call|tail|s\w\wz|b\w\w[uz]?"
_MNEMONIC = "|".join([_PSEUDO, *(re.escape(name) for name in OPERATIONS if name != "auipc")])
_STATEMENT = re.compile(
    rf"{NOT_CODE}|(?P<start>(?:^|[;:])[ \t]*)(?=(?:{_MNEMONIC})(?![\w.$]|[ \t]*[:=]))", re.M | re.I
)
_SUBTRACTS_A_NAME = re.compile(r"-[ \t(]*([a-z_.\\]|\d+[bf]\b)", re.I)
_NO_OPERANDS = re.compile(rf"{NOT_CODE}|^[ \t]*\.size\b.*", re.M)
_DISTANCE = "a distance between labels in the code, which would be wrong once a pass has moved them"
_USE_LABELS = "Use the labels' own addresses, as in `la t0, label` or `.word label`."
_PADDING = (NOP, RET, Instruction(WORD))


def check_movable(unit: Unit, path: Path) -> None:
    for name, symbol in unit.linkage.symbols.items():
        if symbol.home == UNDEFINED and symbol.binding == "weak":
            problem = (
                f"'{name}' is weak and undefined, so what the program does depends on the link"
            )
            raise UsageError(problem, "Define it in this file.").within(path)
    for one in unit.program.instructions():
        if one.op == "auipc" and not is_landing_pad(one):
            problem = "takes its own address, which would be wrong once a pass has moved it"
            raise UsageError(
                f"{_where(one, path)}: `{format_instruction(one)}` {problem}", _USE_LABELS
            )
    if unit.text is not None:
        _check_distances(unit.text, path, unit.program.isa)
    if unit.linkage.has_distance_in_code:
        raise UsageError(f"its code holds {_DISTANCE}", _USE_LABELS).within(path)


def _check_distances(text: str, path: Path, isa: Isa) -> None:
    """An assembler turns such a distance into a plain number. So the text is assembled again, with
    a `nop` before each instruction, and no number may change.
    """
    if is_c := (language := language_of(path)) == "c":
        text, language = compiler.c_as_assembly(text, path, isa), "assembler"
    if not _SUBTRACTS_A_NAME.search(_NO_OPERANDS.sub("", text)):
        return
    spread = _STATEMENT.sub(lambda found: found[0] + "nop; " * (found["start"] is not None), text)
    plain, other = (_any_entry(version, path, language, isa) for version in (text, spread))
    for a, b in zip_longest(_numbers(plain), _numbers(other), fillvalue=NOP):
        if a[:5] != b[:5]:
            raise UsageError(f"it uses {_DISTANCE}", _USE_LABELS).within(
                path if is_c else _where(a, path)
            )
    if _constants(plain) != _constants(other):
        raise UsageError(f"its data holds {_DISTANCE}", _USE_LABELS).within(path)


def _any_entry(text: str, path: Path, language: str, isa: Isa) -> Program:
    return load_source(f"{text}\n.text; any.entry: ret", path, language, "any.entry", isa=isa)


def _numbers(program: Program) -> list[Instruction]:
    code = (one for one in program.instructions() if one.op not in DIRECT_TRANSFERS)
    return [one for one in code if one._replace(source=None) not in _PADDING]


def _constants(program: Program) -> list[bytes]:
    """The data, without the words that hold addresses."""
    found = [bytearray(data.content) for data in program.data]
    for content, data in zip(found, program.data, strict=True):
        for word in data.relocations:
            content[word.offset : word.offset + word.size] = bytes(word.size)
    return list(map(bytes, found))


def _where(one: Instruction, path: Path) -> str:
    return f"{one.source.file}:{one.source.line}" if one.source else str(path)
