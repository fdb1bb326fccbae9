"""Compressed instructions: 16-bit forms of base instructions."""

from revizor_rtl.models.isa.spec.operations import (
    Extension,
    Field,
    Short,
)

_ZERO, _RA, _SP = Field(0), Field(1), Field(2)
_HIGH, _LOW = Field(0, 7, 31), Field(0, 2, 31)
_HIGH3, _LOW3 = Field(8, 7, 7), Field(8, 2, 7)
_OPERANDS = {  # each with its rd, rs1 and rs2
    "spn": ("{rd}, sp, {imm}", (_LOW3, _SP, _ZERO)),
    "load": ("{rd}, {imm}({rs1})", (_LOW3, _HIGH3, _ZERO)),
    "store": ("{rs2}, {imm}({rs1})", (_ZERO, _HIGH3, _LOW3)),
    "load-sp": ("{rd}, {imm}(sp)", (_HIGH, _SP, _ZERO)),
    "store-sp": ("{rs2}, {imm}(sp)", (_ZERO, _SP, _LOW)),
    "update": ("{rd}, {imm}", (_HIGH, _HIGH, _ZERO)),
    "update3": ("{rd}, {imm}", (_HIGH3, _HIGH3, _ZERO)),
    "constant": ("{rd}, {imm}", (_HIGH, _ZERO, _ZERO)),
    "two3": ("{rd}, {rs2}", (_HIGH3, _HIGH3, _LOW3)),
    "two": ("{rd}, {rs2}", (_HIGH, _HIGH, _LOW)),
    "move": ("{rd}, {rs2}", (_HIGH, _ZERO, _LOW)),
    "jump": ("{target}", (_ZERO, _ZERO, _ZERO)),
    "call": ("{target}", (_RA, _ZERO, _ZERO)),
    "branch": ("{rs1}, {target}", (_ZERO, _HIGH3, _ZERO)),
    "jump-to": ("{rs1}", (_ZERO, _HIGH, _ZERO)),
    "call-to": ("{rs1}", (_RA, _HIGH, _ZERO)),
    "none": ("", (_ZERO, _ZERO, _ZERO)),
}
# The immediate's bit at each place from 12 down to 2, in hexadecimal, after a `-` if it is signed.
_SMALL, _AMOUNT, _JUMP, _BRANCH = "-5.....43210", "5.....43210", "-b498a673215", "-843...76215"
_WORD, _DOUBLE, _NONE = "543...26...", "543...76...", "..........."


def _short(
    name: str, op: str, pattern: str, operands: str, immediate: str = _NONE, xlen: int = 0
) -> Short:
    """In `pattern`, a `.` is an operand's bit. So is an `n`, and not all of those may be zero."""
    pattern = pattern.replace(" ", "")
    mask, match, nonzero = (
        sum(1 << at for at, letter in enumerate(pattern[::-1]) if letter in letters)
        for letters in ("01", "1", "n")
    )
    bits = tuple(-1 if digit == "." else int(digit, 16) for digit in immediate.lstrip("-")[::-1])
    syntax, registers = _OPERANDS[operands]
    is_signed = immediate.startswith("-")
    return Short(f"c.{name}", syntax, op, mask, match, registers, bits, is_signed, nonzero, xlen)


EXTENSION = Extension(
    (),
    shorts=(
        _short("addi4spn", "addi", "000 nnnnnnnn ... 00", "spn", "54987623..."),
        _short("lw", "lw", "010 ........... 00", "load", _WORD),
        _short("ld", "ld", "011 ........... 00", "load", _DOUBLE, xlen=64),
        _short("sw", "sw", "110 ........... 00", "store", _WORD),
        _short("sd", "sd", "111 ........... 00", "store", _DOUBLE, xlen=64),
        _short("nop", "addi", "000 00000000000 01", "none"),
        _short("addi", "addi", "000 ........... 01", "update", _SMALL),
        _short("jal", "jal", "001 ........... 01", "call", _JUMP, xlen=32),
        _short("addiw", "addiw", "001 . nnnnn ..... 01", "update", _SMALL, xlen=64),
        _short("li", "addi", "010 ........... 01", "constant", _SMALL),
        _short("addi16sp", "addi", "011 n 00010 nnnnn 01", "update", "-9.....46875"),
        _short("lui", "lui", "011 n ..... nnnnn 01", "constant", _SMALL),
        _short("srli", "srli", "100 . 00 ........ 01", "update3", _AMOUNT),
        _short("srai", "srai", "100 . 01 ........ 01", "update3", _AMOUNT),
        _short("andi", "andi", "100 . 10 ........ 01", "update3", _SMALL),
        _short("sub", "sub", "100 0 11 ... 00 ... 01", "two3"),
        _short("xor", "xor", "100 0 11 ... 01 ... 01", "two3"),
        _short("or", "or", "100 0 11 ... 10 ... 01", "two3"),
        _short("and", "and", "100 0 11 ... 11 ... 01", "two3"),
        _short("subw", "subw", "100 1 11 ... 00 ... 01", "two3", xlen=64),
        _short("addw", "addw", "100 1 11 ... 01 ... 01", "two3", xlen=64),
        _short("j", "jal", "101 ........... 01", "jump", _JUMP),
        _short("beqz", "beq", "110 ........... 01", "branch", _BRANCH),
        _short("bnez", "bne", "111 ........... 01", "branch", _BRANCH),
        _short("slli", "slli", "000 ........... 10", "update", _AMOUNT),
        _short("lwsp", "lw", "010 . nnnnn ..... 10", "load-sp", "5.....43276"),
        _short("ldsp", "ld", "011 . nnnnn ..... 10", "load-sp", "5.....43876", xlen=64),
        _short("jr", "jalr", "100 0 nnnnn 00000 10", "jump-to"),
        _short("mv", "add", "100 0 ..... nnnnn 10", "move"),
        _short("ebreak", "ebreak", "100 1 00000 00000 10", "none"),
        _short("jalr", "jalr", "100 1 nnnnn 00000 10", "call-to"),
        _short("add", "add", "100 1 ..... nnnnn 10", "two"),
        _short("swsp", "sw", "110 ........... 10", "store-sp", "543276....."),
        _short("sdsp", "sd", "111 ........... 10", "store-sp", "543876.....", xlen=64),
    ),
)
