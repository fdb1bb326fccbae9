"""`Program`: relocatable code and data. The generator and the loader make one; passes map it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from revizor_rtl.models.isa.spec.hints import DECLASSIFY
from revizor_rtl.models.isa.spec.registers import LABEL_REGISTER, LINKS
from revizor_rtl.models.isa.spec.table import GROUPS, RV32, TRANSFERS, Isa

WORD = ".word"
"""The `op` of a word in the code that is not in the instruction table. Its `imm` is the word."""
HALF = ".half"
"""The `short` of such a word that has only 16 bits."""
UNDEFINED = "undefined"
"""The file in the source line of what stands in for a function that no file defines."""


class SourceLine(NamedTuple):
    file: str
    line: int


class Secret(NamedTuple):
    """Marks `s.b<cc>` and `s.call`, which execute as ordinary instructions."""

    twin: str = ""  # of a call: the function that stands in for its callee, or the reverse
    is_dummy: bool = False  # its callee is the one that stands in


class Instruction(NamedTuple):
    """With `symbol`, the immediate is that symbol plus `imm`, in the form that `op` takes: relative
    for a branch or `jal`, the high part for `lui`, and otherwise the low part.
    """

    op: str
    rd: int = 0
    rs1: int = 0
    rs2: int = 0
    imm: int = 0
    symbol: str | None = None
    source: SourceLine | None = None
    secret: Secret | None = None
    short: str = ""  # its compressed form. Linking drops one that no longer fits the operands.
    copies: int = 1  # more make a no-op into a gap, which sets code apart

    @property
    def length(self) -> int:
        return 2 if self.short else 4 * self.copies


NOP = Instruction("addi")
FENCE = Instruction("fence", imm=0x0FF)
RET = Instruction("jalr", rs1=1)


def is_barrier(one: Instruction) -> bool:
    """A fence that orders all loads and stores. No other, such as `pause`, stops speculation."""
    return one.op == FENCE.op and one.imm & 0xF33 == 0x033


def expects_pad(one: Instruction) -> bool:
    """Zicfilp checks where a `jalr` lands, unless it goes through a link register or x7."""
    return one.op == "jalr" and one.rs1 not in (*LINKS, LABEL_REGISTER)


def is_landing_pad(one: Instruction) -> bool:
    return (one.op, one.rd) == ("auipc", 0)


def declassifies(one: Instruction) -> bool:
    return (one.op, one.rd, one.imm) == ("sltiu", 0, DECLASSIFY >> 20)


class Block(NamedTuple):
    """Entered only at its start. Unless it ends in a jump, it can fall into the next block."""

    labels: tuple[str, ...]
    instructions: tuple[Instruction, ...]


Line = str | Instruction
"""A label or an instruction."""


def runs_off_its_end(lines: list[Line]) -> bool:
    last = next((x for x in reversed(lines) if isinstance(x, str) or x.op != FENCE.op), "")
    return isinstance(last, str) or last.op not in GROUPS["jump"] or last.rd != 0


@dataclass(frozen=True)
class Function:
    name: str
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, name: str, lines: Iterable[Line]) -> "Function":
        """Split `lines` into basic blocks."""
        blocks: list[Block] = []
        labels: list[str] = []
        body: list[Instruction] = []
        for line in lines:
            if body and (isinstance(line, str) or body[-1].op in TRANSFERS):
                blocks.append(Block(tuple(labels), tuple(body)))
                labels, body = [], []
            if isinstance(line, str):
                labels.append(line)
            else:
                body.append(line)
        return cls(name, (*blocks, Block(tuple(labels), tuple(body))))

    def lines(self) -> Iterator[Line]:
        for block in self.blocks:
            yield from block.labels
            yield from block.instructions


class Symbol(NamedTuple):
    name: str
    offset: int
    size: int


class Relocation(NamedTuple):
    """The word at `offset` holds `symbol + addend`, less `minus` in a relative jump table."""

    offset: int
    symbol: str
    addend: int = 0
    minus: str | None = None
    size: int = 4


@dataclass(frozen=True)
class DataObject:
    """Bytes that stay together, and the symbols that name them."""

    content: bytes
    symbols: tuple[Symbol, ...]
    relocations: tuple[Relocation, ...] = ()
    align: int = 4
    writable: bool = True


class Member(NamedTuple):
    """A field that a parameter leads to, such as `ctx->inner.key`."""

    name: str
    holder: str  # the pointer that it lies behind
    offset: int
    size: int
    points_to: int | None = None  # for a pointer, the size of a structure, or 0 for anything else


class Parameter(NamedTuple):
    """An argument of the entry function. Words 0 to 7 are a0 to a7, and the rest on the stack."""

    name: str
    word: int
    words: int = 1
    bits: int = 64  # the caller extends one that is narrower than a register
    is_signed: bool = False
    points_to: int | None = None  # as for a `Member`
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Program:
    functions: tuple[Function, ...]
    data: tuple[DataObject, ...]
    entry: str
    parameters: tuple[Parameter, ...] = field(default=(), compare=False)  # those that are known
    exported: tuple[str, ...] = field(default=(), compare=False)  # code that other files may call
    isa: Isa = field(default=RV32, compare=False)  # that the model alone runs it with
    built: tuple[str, ...] = field(default=(), compare=False)  # the compilers and flags, in words

    def lines(self) -> list[Line]:
        return [line for f in self.functions for line in (f.name, *f.lines())]

    def instructions(self) -> list[Instruction]:
        return [i for f in self.functions for block in f.blocks for i in block.instructions]

    def rewrite(self, expand: Callable[[Instruction], Iterable[Line]]) -> "Program":
        """Return the program with each instruction replaced by `expand(instruction)`."""

        def lines(function: Function) -> Iterator[Line]:
            for line in function.lines():
                yield from (line,) if isinstance(line, str) else expand(line)

        return replace(self, functions=tuple(Function.of(f.name, lines(f)) for f in self.functions))
