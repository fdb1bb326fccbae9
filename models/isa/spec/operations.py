"""`Operation` and `Extension`: how an extension's file describes its instructions."""

from enum import IntEnum
from typing import NamedTuple

from revizor_rtl.models.isa.spec.expressions import CONSTANT, Expression


class Format(IntEnum):
    """Where the operands lie in the word, and so also how assembly spells them."""

    R = 0
    I = 1  # noqa: E741
    SHIFT = 2
    S = 3
    B = 4
    U = 5
    J = 6
    NONE = 7
    LEVEL = 8  # laid out as B, with a `Level` for its immediate
    CSR = 9


class Effect(IntEnum):
    COMPUTE = 0
    LOAD = 1
    STORE = 2
    BRANCH = 3
    JAL = 4
    JALR = 5
    FENCE = 6
    TRAP = 7
    LEVEL_BRANCH = 8
    LEVEL_CALL = 9
    CONTEXT = 10


class Encoding(NamedTuple):
    """A word is this instruction if its bits under `mask` are `match`."""

    format: Format
    mask: int
    match: int


class Operation(NamedTuple):
    mnemonic: str
    group: str  # the class that contracts and --exclude name it by
    format: Format
    mask: int
    match: int
    effect: Effect
    value: Expression = Expression(CONSTANT)  # a computation's result, or a branch's condition
    detail: int = 0  # an access's bytes, a trap's cause, or 1 for `tlo`, `r.jal` and `csrrs`
    is_signed: bool = False  # a load extends the sign
    extension: str = ""  # these two are filled in from its `Extension`
    is_custom: bool = False


class Extension(NamedTuple):
    """A file of `extensions/` has one as `EXTENSION`, and its name is the extension's."""

    operations: tuple[Operation, ...]
    is_optional: bool = True  # a design has it only if its manifest names it
    is_custom: bool = False  # assemblers do not know it, and the general generator leaves it out
    on_unicorn: bool = False  # otherwise the model computes each `value` itself
    has_secure_jumps: bool = False  # which change what base instructions do


_MASKS = {Format.R: 0xFE00707F, Format.SHIFT: 0xFE00707F, Format.U: 0x7F, Format.J: 0x7F}


def encoded(form: Format, opcode: int, funct3: int = 0, funct7: int = 0) -> Encoding:
    return Encoding(form, _MASKS.get(form, 0x707F), funct7 << 25 | funct3 << 12 | opcode)


def on_registers(funct7: int, funct3: int) -> Encoding:
    """In the major opcode OP."""
    return encoded(Format.R, 0x33, funct3, funct7)


def computes(mnemonic: str, group: str, encoding: Encoding, result: Expression) -> Operation:
    return Operation(mnemonic, group, *encoding, Effect.COMPUTE, result)
