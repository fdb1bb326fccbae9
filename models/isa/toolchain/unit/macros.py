"""Macros by which any assembler takes the defences' instructions, as `printer.py` spells them."""

from collections.abc import Iterator, Sequence

from revizor_rtl.models.isa.program.encoding import encode
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.secure_hints import HINTS
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.operations import Format
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.models.isa.toolchain.spelling import MACROS_BEGIN, MACROS_END

_SECRET_CALL = (
    "a, b, c",
    [
        r".ifb \b",
        r"jal \a",
        ".else",
        r".ifc \a,T",
        r"jal \b",
        ".else",
        r"jal \c",
        ".endif",
        ".endif",
    ],
)


def macros(code: Sequence[Instruction], mnemonics: set[str]) -> Iterator[str]:
    """For `code`, which is printed with these mnemonics. Nothing, if it is all standard."""
    defined = {name: found for name in sorted(mnemonics) if (found := _definition(name))}
    own = [one for one in code if one.op in OPERATIONS and OPERATIONS[one.op].is_custom]
    if not defined and not own:
        return
    yield MACROS_BEGIN
    if any(OPERATIONS[one.op].format is Format.CSR for one in own):
        yield "    .option arch, +zicsr"
    for register in sorted({number for one in own for number in (one.rd, one.rs1, one.rs2)}):
        yield f"    .set .Lregister.{REGISTERS[register]}, {register}"
    levels = {
        str(Level.of(one.imm, bool(OPERATIONS[one.op].detail))): encode("beq", 0, 0, 0, one.imm)
        & ~0x7F
        for one in own
        if OPERATIONS[one.op].format is Format.LEVEL
    }
    yield from (f'    .set ".Llevel.{level}", {bits:#x}' for level, bits in levels.items())
    for name, (operands, body) in defined.items():
        yield from (
            f"    .macro {name} {operands}".rstrip(),
            *(f"    {x}" for x in body),
            "    .endm",
        )
    yield MACROS_END


def _definition(name: str) -> tuple[str, list[str]] | None:
    prefix, _, ordinary = name.rpartition(".")
    hints = {hint: f"sltiu zero, zero, {one.imm}" for one, hint in HINTS.items()}
    if name in hints:
        return "", [hints[name]]
    if name == "s.call":
        return _SECRET_CALL
    if prefix in ("s", "sjmp"):
        before = [hints[prefix]] if prefix in hints else []
        return "a, b, label", [*before, rf"{ordinary} \a, \b, \label"]
    operation = OPERATIONS.get(name)
    if not operation or not operation.is_custom or operation.format is Format.CSR:
        return None
    if operation.format is Format.LEVEL:
        fields = r'(.Lregister.\a << 15) | (.Lregister.\b << 20) | ".Llevel.\level"'
        return "a, b, level", [f".word {operation.match:#x} | {fields}"]
    if operation.format is Format.J:
        word = rf".word {operation.match:#x} | (.Lregister.\link << 7)"
        return "link, label", [r".reloc ., R_RISCV_JAL, \label", word]
    return "number", [rf".word {operation.match:#x} | ((\number & 0xfff) << 20)"]
