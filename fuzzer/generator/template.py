"""A user's assembly with holes, as a profile: each case fills the holes anew."""

import re
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.fuzzer.generator.builder import SANDBOX, SANDBOX_BYTES, Builder
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import HOLE, Profile, usable_kinds
from revizor_rtl.fuzzer.generator.records import MAX_STATEMENTS
from revizor_rtl.fuzzer.generator.shapes import ACCESSES
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, Kind
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.ir import WORD, Instruction, Line, Program, SourceLine
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec import privileged
from revizor_rtl.models.isa.spec.hints import UNIMP
from revizor_rtl.models.isa.spec.privileged import PAGE
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS, REGISTERS, TP
from revizor_rtl.models.isa.toolchain.loader import load_source
from revizor_rtl.models.isa.toolchain.spelling import NOT_CODE
from revizor_rtl.support import files
from revizor_rtl.support.errors import UsageError

_FORM = "Write `.macro.random_instructions.N.M:`, for N statements of which M access memory."
_MACRO = re.compile(rf"{NOT_CODE}|(?P<macro>\.macro\.[\w.-]*)(?P<colon>[ \t]*:)?", re.I)
_HOLE = re.compile(r"\.macro\.random_instructions\.(\d{1,9})(?:\.(\d{1,9}))?", re.I)
_MEASUREMENT = re.compile(r"\.macro\.measurement_(start|end)", re.I)  # a whole run is observed
_MARK = Instruction("xori", rs1=GP)  # with the hole's number
_VALUES = range(REGISTER_NUMBERS["a0"], REGISTER_NUMBERS["a7"] + 1)
_ILLEGAL = (0, 0xFFFF_FFFF, UNIMP)  # on every core
_PRIVATE = 5  # registers that the holes need for themselves
_KINDS = tuple(
    kind
    for kind in GENERAL_KINDS
    if kind.group in (*ACCESSES, "alu", "shift", "multiply", "division")
)
_DATA = (
    f"\n.data\n.balign 256\n.size {SANDBOX}, {SANDBOX_BYTES}\n{SANDBOX}: .zero {SANDBOX_BYTES}\n"
)
_LABEL = re.compile(rf"{NOT_CODE}|(?P<label>\bactor\.[\w.]+)[ \t]*:")
_ACTORS_DATA = f".data; .balign {PAGE}; .size {{0}}, {SANDBOX_BYTES}; {{0}}: .zero {PAGE}; .text; "


class Hole(NamedTuple):
    statements: int
    accesses: int
    line: int


class Template(NamedTuple):
    program: Program
    holes: tuple[Hole, ...]  # by number
    values: tuple[int, ...]  # the registers that holes compute on
    private: tuple[int, ...]
    named: tuple[int, ...]  # by its own instructions
    kinds: tuple[tuple[Kind, ...], tuple[Kind, ...]]  # by weight: those that compute, and access
    inputs: tuple[str, ...] = ()  # each actor's data, if it has actors

    @property
    def statements(self) -> int:
        return sum(hole.statements for one in self.program.instructions() if (hole := self.at(one)))

    def at(self, one: Instruction) -> Hole | None:
        is_mark = one._replace(imm=0, source=None) == _MARK and one.imm in range(len(self.holes))
        return self.holes[one.imm] if is_mark else None

    def profile(self) -> Profile:
        fill, holes = (
            partial(_filled, self),
            filter(None, map(self.at, self.program.instructions())),
        )
        lines = frozenset(hole.line for hole in holes if hole.statements)
        return Profile("template", _KINDS, partial(_assign, self), harden=fill, holes=lines)


def load_template(path: Path, features: Features, lacking: Container[str]) -> Template:
    """`lacking` are the instructions that the design does not support."""
    holes: list[Hole] = []
    text = files.read_text(path)

    def marked(found: re.Match[str]) -> str:
        if not found["macro"]:
            return found[0]
        if _MEASUREMENT.fullmatch(found["macro"]):
            return ""
        sizes = _HOLE.fullmatch(found["macro"])
        line = text.count("\n", 0, found.start()) + 1
        hole = Hole(int(sizes[1]), int(sizes[2] or 0), line) if sizes else None
        if not (hole and found["colon"] and hole.accesses <= hole.statements):
            raise UsageError(f"{path}:{line}: cannot read the hole '{found[0][:60]}'", _FORM)
        holes.append(hole)
        if len(holes) > MAX_STATEMENTS:
            raise UsageError(f"{path}: it has more than {MAX_STATEMENTS:,} holes")
        return f"xori zero, gp, {len(holes) - 1};"

    source = _MACRO.sub(marked, text)
    labels = (found["label"] for found in _LABEL.finditer(source) if found["label"])
    inputs = tuple(f"{actor[0]}.data" for label in labels if (actor := actors.declared(label)))
    for name in inputs or [SANDBOX]:
        if re.search(rf"(?m)^\s*{re.escape(name)}\s*:", source):
            raise UsageError(f"{path}: it defines '{name}', which is provided", "Remove yours.")
    source = "".join(map(_ACTORS_DATA.format, inputs)) + source if inputs else source + _DATA
    isa = features.isa.uncompressed()
    program = load_source(source, path, "assembler", named=inputs or [SANDBOX], isa=isa)
    _check_instructions(program, path, lacking)
    named = {n for one in program.instructions() for n in (one.rd, one.rs1, one.rs2) if n > GP}
    values = tuple(n for n in _VALUES if n not in features.blocked)
    words = (one.imm for one in program.instructions() if inputs and one.op == WORD)
    named.update(n for word in words for n in privileged.operands(word) if n > GP)
    taken = {*named, *_VALUES, *features.blocked, *[TP] * bool(inputs)}
    private = [n for n in range(31, GP, -1) if n not in taken]
    if len(private) < _PRIVATE or not values:
        problem = f"{path}: its holes need one of a0 to a7, and {_PRIVATE} registers of their own"
        raise UsageError(
            problem, f"Free are: {', '.join(REGISTERS[n] for n in private) or 'none'}."
        )

    spread = [kind for kind in usable_kinds(features, _KINDS) for _ in range(kind.weight)]
    computing = tuple(kind for kind in spread if kind.group not in ACCESSES)
    kinds = computing, tuple(kind for kind in spread if kind.group in ACCESSES)
    for hole in holes:
        if (hole.accesses and not kinds[1]) or (hole.statements > hole.accesses and not kinds[0]):
            raise UsageError(
                f"{path}: a hole needs instructions that are excluded", "Exclude less."
            )
    registers = values, tuple(private[:_PRIVATE]), tuple(sorted(named))
    template = Template(program, tuple(holes), *registers, kinds, inputs)
    if not template.statements:
        raise UsageError(f"{path}: it has no hole to fill", f"{_FORM} Or use `fuzz -t`.")
    if template.statements > MAX_STATEMENTS:
        raise UsageError(f"{path}: its holes are larger than {MAX_STATEMENTS:,} statements in all")
    return template


def _check_instructions(program: Program, path: Path, lacking: Container[str]) -> None:
    """The model traps on what it lacks, so a core that runs it would be blamed for a mismatch."""
    has_actors = actors.has_actors(program)
    for one in program.instructions():
        where = f"{path}:{one.source.line}" if one.source else path
        is_known = has_actors and privileged.spelling(one.imm)
        if one.op == WORD and one.imm & 0xFFFF_FFFF not in _ILLEGAL and not is_known:
            lines = files.read_text(path).splitlines()
            text = "".join(lines[one.source.line - 1 :][:1]).strip() if one.source else ""
            raise UsageError(
                f"{where}: the model has no instruction {one.imm:#010x}: `{text[:60]}`",
                "Of the CSRs it has only the counters. Put set-up in the design's stubs.setup.",
            )
        if one.op in lacking:
            problem = f"{where}: the design does not support `{format_instruction(one)}`"
            raise UsageError(problem, "Remove it, or choose another --design.")


def _assign(template: Template, b: Builder) -> None:
    b.scratch, b.spare, b.divisor, *b.pointers = template.private
    b.use((), template.values)
    b.variables = tuple(sorted({*template.values, *template.named}))
    if template.inputs:
        b.inputs, b.homes = template.inputs, dict.fromkeys(b.pointers, template.inputs[0])


def _filled(template: Template, _: Program, b: Builder) -> Program:
    def expand(one: Instruction) -> list[Line]:
        if (hole := template.at(one)) is None:
            return [one]
        b.routine.lines, accesses = [], hole.accesses
        for left in range(hole.statements, 0, -1):
            c = b.take()
            is_access = c.below(left) < accesses
            accesses -= is_access
            c.pick(template.kinds[is_access]).generate(b, c)
        origin = SourceLine(HOLE, hole.line)
        return [x if isinstance(x, str) else x._replace(source=origin) for x in b.routine.lines]

    return template.program.rewrite(expand)
