"""The instruction table. The encoder, both decoders and the generator all derive from it."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Format(IntEnum):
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


class Operation(NamedTuple):
    mnemonic: str
    group: str  # the class that contracts and --exclude name it by
    format: Format
    effect: Effect
    mask: int
    match: int
    detail: int = 0  # an access's bytes, a trap's cause, or 1 for `tlo`, `r.jal` and `csrrs`
    extension: str = ""


_MASKS = {Format.R: 0xFE00707F, Format.SHIFT: 0xFE00707F, Format.U: 0x7F, Format.J: 0x7F}


def _rows(
    group: str, form: Format, effect: Effect, opcode: int, functs: dict[str, int]
) -> Iterable[Operation]:
    """Each value of `functs` is funct7 and funct3, as three hexadecimal digits."""
    for mnemonic, funct in functs.items():
        match = (funct >> 4) << 25 | (funct & 7) << 12 | opcode
        size = 1 << (funct & 3) if effect in (Effect.LOAD, Effect.STORE) else 0
        yield Operation(mnemonic, group, form, effect, _MASKS.get(form, 0x707F), match, size)


_C = Effect.COMPUTE
# fmt: off
BASE: tuple[Operation, ...] = (
    *_rows("alu", Format.I, _C, 0x13,
           {"addi": 0, "slti": 2, "sltiu": 3, "xori": 4, "ori": 6, "andi": 7}),
    *_rows("alu", Format.R, _C, 0x33,
           {"add": 0, "sub": 0x200, "slt": 2, "sltu": 3, "xor": 4, "or": 6, "and": 7}),
    *_rows("alu", Format.U, _C, 0x37, {"lui": 0}),
    *_rows("alu", Format.U, _C, 0x17, {"auipc": 0}),
    *_rows("shift", Format.SHIFT, _C, 0x13, {"slli": 1, "srli": 5, "srai": 0x205}),
    *_rows("shift", Format.R, _C, 0x33, {"sll": 1, "srl": 5, "sra": 0x205}),
    *_rows("multiply", Format.R, _C, 0x33,
           {"mul": 0x10, "mulh": 0x11, "mulhsu": 0x12, "mulhu": 0x13}),
    *_rows("division", Format.R, _C, 0x33, {"div": 0x14, "divu": 0x15, "rem": 0x16, "remu": 0x17}),
    *_rows("load", Format.I, Effect.LOAD, 0x03, {"lw": 2, "lh": 1, "lhu": 5, "lb": 0, "lbu": 4}),
    *_rows("store", Format.S, Effect.STORE, 0x23, {"sw": 2, "sh": 1, "sb": 0}),
    *_rows("branch", Format.B, Effect.BRANCH, 0x63,
           {"beq": 0, "bne": 1, "blt": 4, "bge": 5, "bltu": 6, "bgeu": 7}),
    *_rows("jump", Format.J, Effect.JAL, 0x6F, {"jal": 0}),
    *_rows("jump", Format.I, Effect.JALR, 0x67, {"jalr": 0}),
    *_rows("fence", Format.NONE, Effect.FENCE, 0x0F, {"fence": 0}),
    Operation("ecall", "system", Format.NONE, Effect.TRAP, 0xFFFFFFFF, 0x00000073, 11),
    Operation("ebreak", "system", Format.NONE, Effect.TRAP, 0xFFFFFFFF, 0x00100073, 3),
)

LIBRA: tuple[Operation, ...] = (
    *(Operation(f"{prefix}.{op.mnemonic}", "level-branch", Format.LEVEL, Effect.LEVEL_BRANCH,
                op.mask, op.match & ~3 | number, number, "libra")
      for number, prefix in enumerate(("lo", "tlo")) for op in BASE if op.group == "branch"),
    Operation("l.jal", "level-call", Format.J, Effect.LEVEL_CALL, 0x7F, 0x6C, 0, "libra"),
    Operation("r.jal", "level-call", Format.J, Effect.LEVEL_CALL, 0x7F, 0x6D, 1, "libra"),
    Operation("csrrw", "context", Format.CSR, Effect.CONTEXT, 0xFFF0707F, 0x7FF01073, 0, "libra"),
    Operation("csrrs", "context", Format.CSR, Effect.CONTEXT, 0xFFF0707F, 0x7FF02073, 1, "libra"),
    Operation("mark", "mark", Format.NONE, _C, 0xFFFFF, 0x0B, 0, "libra"),
)
TABLE = BASE + LIBRA

REGISTERS = (
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
)
# fmt: on

OPERATIONS = {operation.mnemonic: operation for operation in TABLE}
GROUPS = {
    group: tuple(operation.mnemonic for operation in TABLE if operation.group == group)
    for group in dict.fromkeys(operation.group for operation in TABLE)
}
DIRECT_TRANSFERS = frozenset({*GROUPS["branch"], "jal", *GROUPS["level-call"]})
TRANSFERS = DIRECT_TRANSFERS | {"jalr", *GROUPS["level-branch"]}
MNEMONICS_BY_NAME = {mnemonic: (mnemonic,) for mnemonic in OPERATIONS} | GROUPS

REGISTER_NUMBERS = (
    {name: number for number, name in enumerate(REGISTERS)}
    | {f"x{number}": number for number in range(32)}
    | {"fp": 8}
)
ZERO, RA, SP, GP, T0 = 0, 1, 2, 3, 5
LINKS = (RA, T0)
LABEL_REGISTER = 7  # its upper 20 bits must be the label of a landing pad that has one

# Two hints, which any core executes as no-ops. `lpad` is Zicfilp's `auipc zero, LABEL`, and
# `declassify RS1` is `sltiu zero, RS1, 0x5ec`, from the encodings kept for custom use.
LANDING_PAD_MASK, LANDING_PAD = 0xFFF, 0x017
DECLASSIFY_MASK, DECLASSIFY = 0xFFF07FFF, 0x5EC03013
UNIMP = 0xC0001073  # the assembler's deliberate illegal instruction

SOFTWARE_CHECK = 18
TRAP_CAUSES = {
    0: "misaligned jump",
    1: "fetch access fault",
    2: "illegal instruction",
    3: "ebreak",
    4: "misaligned load",
    5: "load access fault",
    6: "misaligned store",
    7: "store access fault",
    11: "ecall",
    SOFTWARE_CHECK: "landing pad or shadow stack fault",
    24: "jbTable overflow",
    25: "eosjmp with no sjmp",
}


def by_class(mnemonics: Iterable[str]) -> tuple[str, ...]:
    """In the table's order, with a class's name in place of all of its members."""
    given = set(mnemonics)
    chosen = (operation for operation in TABLE if operation.mnemonic in given)
    names = (op.group if given.issuperset(GROUPS[op.group]) else op.mnemonic for op in chosen)
    return tuple(dict.fromkeys(names))
