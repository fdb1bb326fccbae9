"""Instructions to words and back, in process."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import accumulate

from revizor_rtl.models.isa.program.ir import HALF, WORD, Instruction, Line
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.operations import Format, Operation, Short
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, OPERATIONS, RV32, SHORTS, TABLE, Isa
from revizor_rtl.support.errors import UsageError

_R, _I, _SHIFT, _S, _B, _U, _J, _NONE, _LEVEL, _CSR, _UNARY, _SELECT, _ATOMIC, _DESTINATION = Format
_ENCODINGS = {op.mnemonic: (op.format, op.match) for op in TABLE} | {WORD: (_NONE, 0)}
_BRANCHES = frozenset(op.mnemonic for op in TABLE if op.format is _B)
_FLOATING_POINT = (0x07, 0x27, 0x43, 0x47, 0x4B, 0x4F, 0x53)  # its major opcodes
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
    if form is _R or form is _CSR or form is _UNARY or form is _DESTINATION:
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
    if form is _SELECT or form is _ATOMIC:
        return match | rd << 7 | rs1 << 15 | rs2 << 20 | imm << (30 if form is _SELECT else 25)
    return imm & 0xFFFFFFFF if op == WORD else match | imm << 20


@cache
def _by_opcode(isa: Isa, opcode: int) -> list[Operation]:
    return [op for op in isa.operations if op.match & 0x7F == opcode]


def decode(word: int, isa: Isa = RV32) -> Instruction:
    """The inverse of `encode`, for the instruction that starts the word. One that `isa` lacks comes
    back as itself.
    """
    if word & 3 != 3 and isa.shorts:
        return _expanded(word & 0xFFFF, isa)
    operation = next(
        (op for op in _by_opcode(isa, word & 0x7F) if word & op.mask == op.match), None
    )
    if operation is None:
        return Instruction(WORD, imm=word)
    op, rd, rs1, rs2 = operation.mnemonic, word >> 7 & 31, word >> 15 & 31, word >> 20 & 31
    match operation.format:
        case Format.R:
            return Instruction(op, rd, rs1, rs2)
        case Format.I:
            return Instruction(op, rd, rs1, imm=signed(word >> 20, 12))
        case Format.SHIFT:
            amount = (word & ~operation.mask) >> 20
            is_valid = amount < amounts(operation, isa)
            return Instruction(op, rd, rs1, imm=amount) if is_valid else Instruction(WORD, imm=word)
        case Format.SELECT:
            return Instruction(op, rd, rs1, rs2, word >> 30)
        case Format.ATOMIC:
            return Instruction(op, rd, rs1, rs2, word >> 25 & 3)
        case Format.DESTINATION:
            return Instruction(op, rd)
        case Format.S:
            return Instruction(op, 0, rs1, rs2, signed(word >> 25 << 5 | rd, 12))
        case Format.U:
            return Instruction(op, rd, imm=word >> 12)
        case Format.CSR | Format.UNARY:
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


def foreign(word: int, isa: Isa) -> str:
    """Why a word is no instruction, as the end of a sentence."""
    if known := OPERATIONS.get(decode(word, Isa.widest(isa.xlen)).op):
        return f"needs the extension {known.extension}"
    is_vector = word & 0x7F == 0x57 or (word & 0x5F == 0x07 and word >> 12 & 7 in (0, 5, 6, 7))
    is_short_float = bool(isa.shorts) and word & 1 == 0 and word >> 13 & 1 == 1
    if is_vector or word & 0x7F in _FLOATING_POINT or is_short_float:
        return f"is of {'vectors' if is_vector else 'floating point'}, which is not supported"
    return f"is not among those of RV{isa.xlen} that are supported"


def amounts(shift: Operation, isa: Isa) -> int:
    """The bound on its immediate."""
    return shift.detail or isa.xlen


def _immediate(form: Short, half: int) -> int:
    value = sum((half >> at & 1) << bit for at, bit in enumerate(form.bits, 2) if bit >= 0)
    value = signed(value, form.bits[-1] + 1) if form.is_signed else value
    return value & 0xFFFFF if OPERATIONS[form.op].format is _U else value


def _expanded(half: int, isa: Isa) -> Instruction:
    for form in isa.shorts:
        if half & form.mask == form.match and (half & form.nonzero or not form.nonzero):
            imm, (rd, rs1, rs2) = _immediate(form, half), (x.of(half) for x in form.registers)
            if OPERATIONS[form.op].format is not _SHIFT or imm < isa.xlen:
                return Instruction(form.op, rd, rs1, rs2, imm, short=form.mnemonic)
    return Instruction(WORD, imm=half, short=HALF)


@lru_cache(maxsize=1 << 14)
def encode_short(name: str, op: str, rd: int, rs1: int, rs2: int, imm: int) -> int | None:
    """None unless that compressed form can stand for the instruction."""
    if (form := SHORTS.get(name)) is None or form.op != op:
        return imm if (name, op) == (HALF, WORD) else None
    half = form.match | sum(
        (imm >> bit & 1) << at for at, bit in enumerate(form.bits, 2) if bit >= 0
    )
    for field, number in zip(form.registers, (rd, rs1, rs2), strict=True):
        half |= (number - field.base & field.mask) << field.shift
    found = _expanded(half, Isa.widest(form.xlen or 64, True))
    return half if found == Instruction(op, rd, rs1, rs2, imm, short=name) else None


def fits(one: Instruction) -> bool:
    """Whether it has a compressed form that suits it, if any label that it names is near enough."""
    if one.symbol is None or not one.short:
        return bool(one.short) and encode_short(one.short, *one[:5]) is not None
    return one.op in DIRECT_TRANSFERS and encode_short(one.short, *one[:4], 0) is not None


def compressions(one: Instruction, isa: Isa) -> list[Instruction]:
    """Its compressed forms."""
    forms = (one._replace(short=form.mnemonic) for form in isa.shorts if form.op == one.op)
    return [*filter(fits, forms)] if one.copies == 1 else []


def instructions_in(code: bytes, address: int, isa: Isa) -> Iterator[tuple[int, Instruction]]:
    for at in starts_in(code, address, isa):
        word = int.from_bytes(code[at - address : at - address + 4], "little")
        yield at, decode(word, isa)


def starts_in(code: bytes, address: int, isa: Isa) -> Iterator[int]:
    """The address of each instruction."""
    at, shortest = 0, isa.alignment
    while at < len(code):
        yield address + at
        at += 4 if code[at] & 3 == 3 else shortest


def addresses(instructions: Iterable[Instruction], start: int) -> list[int]:
    """Of each one that is laid out, and then of their end."""
    return [*accumulate((one.length for one in instructions), initial=start)]


def inverse_branch(branch: str) -> str:
    return decode(OPERATIONS[branch].match ^ 0x1000).op


def lay_out(
    lines: Iterable[Line], address: int, isa: Isa = RV32
) -> tuple[list[Instruction], dict[str, int]]:
    """Return the instructions in address order, and each label's address.

    A compressed transfer that cannot reach its label grows, and a branch that still cannot becomes
    the opposite branch over a jump.
    """
    lines, has_shorts = list(lines), bool(isa.shorts)
    while True:
        instructions: list[Instruction] = []
        labels: dict[str, int] = {}
        pc = address
        for line in lines:
            if isinstance(line, str):
                labels[line] = pc
                continue
            if line.short and not (has_shorts and fits(line)):
                line = line._replace(short="")
            instructions.append(line)
            pc += 2 if line.short else 4 * line.copies
        if pc - address < BRANCH_REACH and not has_shorts:
            return instructions, labels

        placed = zip(addresses(instructions, address), instructions, strict=False)
        relaxed: list[Line] = []
        for line in lines:
            relaxed += [line] if isinstance(line, str) else _reaching(*next(placed), labels)
        if relaxed == lines:
            return instructions, labels
        lines = relaxed


def _reaching(pc: int, one: Instruction, labels: Mapping[str, int]) -> list[Instruction]:
    if one.symbol is None or one.op not in DIRECT_TRANSFERS:
        return [one]
    distance = labels.get(one.symbol, pc) + one.imm - pc
    if one.short:
        reaches = one.symbol in labels and encode_short(one.short, *one[:4], distance) is not None
        return [one if reaches else one._replace(short="")]
    if one.op not in _BRANCHES or -BRANCH_REACH <= distance < BRANCH_REACH:
        return [one]
    over = one._replace(op=inverse_branch(one.op), imm=8, symbol=None)
    return [over, one._replace(op="jal", rs1=0, rs2=0, secret=None)]


def assemble(instructions: list[Instruction], address: int, symbols: Mapping[str, int]) -> bytes:
    """Encode instructions that are laid out from `address`."""
    code = bytearray()
    for op, rd, rs1, rs2, imm, symbol, _, _, short, copies in instructions:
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
        if short:
            half = encode_short(short, op, rd, rs1, rs2, imm)
            assert half is not None
            code += half.to_bytes(2, "little")
        else:
            code += encode(op, rd, rs1, rs2, imm).to_bytes(4, "little") * copies
    return bytes(code)
