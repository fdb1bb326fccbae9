"""Instructions to words and back, in process."""

from collections.abc import Iterable, Mapping

from revizor_rtl.models.isa.program.ir import WORD, Instruction, Line
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.operations import Format
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, OPERATIONS, TABLE
from revizor_rtl.support.errors import UsageError

_R, _I, _SHIFT, _S, _B, _U, _J, _NONE, _LEVEL, _CSR = Format
_ENCODINGS = {op.mnemonic: (op.format, op.match) for op in TABLE} | {WORD: (_NONE, 0)}
_BRANCHES = frozenset(op.mnemonic for op in TABLE if op.format is _B)
BRANCH_REACH = 1 << 12
JUMP_REACH = 1 << 20


def signed(value: int, bits: int) -> int:
    return ((value + (1 << bits - 1)) & ((1 << bits) - 1)) - (1 << bits - 1)


def high_part(address: int) -> int:
    """What `lui` takes, so that adding the signed low 12 bits gives `address`."""
    return (address + 0x800) >> 12 & 0xFFFFF


def encode(op: str, rd: int, rs1: int, rs2: int, imm: int) -> int:
    form, match = _ENCODINGS[op]
    if form is _I or form is _SHIFT:
        return match | rd << 7 | rs1 << 15 | (imm & 0xFFF) << 20
    if form is _R or form is _CSR:
        return match | rd << 7 | rs1 << 15 | rs2 << 20
    if form is _S:
        return match | (imm & 31) << 7 | rs1 << 15 | rs2 << 20 | (imm & 0xFE0) << 20
    if form is _U:
        return match | rd << 7 | (imm & 0xFFFFF) << 12
    if form is _B or form is _LEVEL:
        offset = (imm & 0x800) >> 4 | (imm & 30) << 7 | (imm & 0x7E0) << 20 | (imm & 0x1000) << 19
        return match | rs1 << 15 | rs2 << 20 | offset
    if form is _J:
        offset = imm & 0xFF000 | (imm & 0x800) << 9 | (imm & 0x7FE) << 20 | (imm & 0x100000) << 11
        return match | rd << 7 | offset
    return imm & 0xFFFFFFFF if op == WORD else match | imm << 20


def decode(word: int) -> Instruction:
    """The inverse of `encode`. A word outside the table comes back as itself."""
    operation = next((op for op in TABLE if word & op.mask == op.match), None)
    if operation is None:
        return Instruction(WORD, imm=word)
    op, rd, rs1, rs2 = operation.mnemonic, word >> 7 & 31, word >> 15 & 31, word >> 20 & 31
    match operation.format:
        case Format.R:
            return Instruction(op, rd, rs1, rs2)
        case Format.I:
            return Instruction(op, rd, rs1, imm=signed(word >> 20, 12))
        case Format.SHIFT:
            return Instruction(op, rd, rs1, imm=rs2)
        case Format.S:
            return Instruction(op, 0, rs1, rs2, signed(word >> 25 << 5 | rd, 12))
        case Format.U:
            return Instruction(op, rd, imm=word >> 12)
        case Format.CSR:
            return Instruction(op, rd, rs1)
        case Format.B | Format.LEVEL:
            imm = word << 4 & 0x800 | word >> 7 & 30 | word >> 20 & 0x7E0 | word >> 19 & 0x1000
            if operation.format is Format.LEVEL:
                is_valid = Level.of(imm, bool(operation.detail)).is_valid
                return (
                    Instruction(op, 0, rs1, rs2, imm) if is_valid else Instruction(WORD, imm=word)
                )
            return Instruction(op, 0, rs1, rs2, signed(imm, 13))
        case Format.J:
            imm = word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE | word >> 11 & 0x100000
            return Instruction(op, rd, imm=signed(imm, 21))
        case Format.NONE:
            return Instruction(op, imm=word >> 20 if op in ("fence", "mark") else 0)


def inverse_branch(branch: str) -> str:
    return decode(OPERATIONS[branch].match ^ 0x1000).op


def lay_out(lines: Iterable[Line], address: int) -> tuple[list[Instruction], dict[str, int]]:
    """Return the instructions in address order, and each label's address.

    A branch that cannot reach its label becomes the opposite branch over a jump.
    """
    while True:
        instructions: list[Instruction] = []
        labels: dict[str, int] = {}
        lines = list(lines)
        for line in lines:
            if isinstance(line, str):
                labels[line] = address + 4 * len(instructions)
            else:
                instructions.append(line)
        if 4 * len(instructions) < BRANCH_REACH:
            return instructions, labels

        relaxed: list[Line] = []
        pc = address
        for line in lines:
            relaxed.append(line)
            if isinstance(line, str):
                continue
            if line.op in _BRANCHES and line.symbol is not None:
                distance = labels.get(line.symbol, pc) + line.imm - pc
                if not -BRANCH_REACH <= distance < BRANCH_REACH:
                    relaxed[-1] = line._replace(op=inverse_branch(line.op), imm=8, symbol=None)
                    relaxed.append(line._replace(op="jal", rs1=0, rs2=0, secret=None))
            pc += 4
        if len(relaxed) == len(lines):
            return instructions, labels
        lines = relaxed


def assemble(instructions: list[Instruction], address: int, symbols: Mapping[str, int]) -> bytes:
    """Encode instructions that start at `address`."""
    code = bytearray()
    for op, rd, rs1, rs2, imm, symbol, _, _ in instructions:
        if symbol is not None:
            if symbol not in symbols:
                raise UsageError(f"the program uses '{symbol}' but does not define it")
            imm += symbols[symbol]
            if op == "lui":
                imm = high_part(imm)
            elif op in DIRECT_TRANSFERS:
                imm -= address + len(code)
                reach = BRANCH_REACH if op in _BRANCHES else JUMP_REACH
                if not -reach <= imm < reach:
                    raise UsageError(f"'{op}' cannot reach '{symbol}', which is {imm} bytes away")
        code += encode(op, rd, rs1, rs2, imm).to_bytes(4, "little")
    return bytes(code)
