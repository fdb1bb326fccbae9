"""Rewrites what people type, and our own mnemonics, into what clang's assembler takes.

One of Libra's instructions becomes its ordinary twin, and an entry in a section of its own says
what it stands for. So the assembler still resolves aliases, registers and labels.
"""

import re
from enum import IntEnum
from pathlib import Path

from revizor_rtl.models.isa.program.elf import TAG_SECTION
from revizor_rtl.models.isa.program.secure_hints import HINTS
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.hints import DECLASSIFY
from revizor_rtl.models.isa.spec.registers import REGISTER_NUMBERS
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.support.errors import BadValue, bad_value

NOT_CODE = r'"(?:\\.|[^"\\\n])*"|#.*|//.*|/\*(?s:.*?)\*/'
_BRANCHES = r"b(?:eqz?|nez?|(?:lt|ge|gt|le)[uz]?)"
_OURS = rf"lpad|declassify|mark|[lr]\.jal|s\.call|(?:s|t?lo|sjmp)\.{_BRANCHES}|sjmp|eosjmp"
_SHORT = r"c\.\w+|\.insn(?=[ \t]+2[ \t]*,)"
_OURS += f"|{_SHORT}"
_LABEL = 987654  # a numeric one may be defined again and again, as a macro needs
_SIDES = dict.fromkeys(("t", "true", "1", "⊤"), False)  # noqa: RUF001
_SIDES |= dict.fromkeys(("f", "false", "0", "⊥"), True)
_HINTS = {name: hint for hint, name in HINTS.items()}
NO_TWIN = 1
MACROS_BEGIN = "# Macros for assemblers that lack these instructions"
MACROS_END = "# End of the macros"
_MACROS = re.compile(f"^{MACROS_BEGIN}$.*?^{MACROS_END}$", re.M | re.S)


class Tag(IntEnum):
    LEVEL = 0
    TERMINATING = 1
    LEFT = 2
    RIGHT = 3
    SECRET = 4
    SECRET_DUMMY = 5


def names_shorts(text: str) -> bool:
    return bool(
        re.search(rf"(?mi)(^|[;:])[ \t]*({_SHORT}|\.option\s+rvc)", re.sub(NOT_CODE, "", text))
    )


def for_assembler(text: str, origin: Path) -> str:
    """Each line keeps its number. The program's own macros take precedence over our mnemonics."""

    def spell(found: re.Match[str]) -> str:
        name = (found["name"] or "").lower()
        if not name or name in macros:
            return found[0]
        try:
            return f"{found['start']}{_spelled(name, found['operands'].strip())} "
        except ValueError as error:
            line = text.count("\n", 0, found.start("name")) + 1
            raise bad_value(f"{origin}:{line}: {name}", error) from None

    text = _fold_case(_MACROS.sub(lambda found: "\n" * found[0].count("\n"), text))
    macros = re.findall(r"\.macro\s+([\w.]+)", text.lower())
    ours = rf"(?P<start>(?:^|[;:])[ \t]*)(?P<name>{_OURS})(?![\w.$]|[ \t]*[:=])"
    return re.sub(rf"{NOT_CODE}|{ours}(?P<operands>[^\n;#/]*)", spell, text, flags=re.M | re.I)


def _fold_case(text: str) -> str:
    """Lower the registers, directives and %operators, which the assembler needs in lower case."""
    code = re.sub(NOT_CODE, "", text)
    defined = set(re.findall(r"([\w.$]+)\s*[:=]", code))
    defined.update(re.findall(r"(?i)\.(?:equ|equiv|set|comm|lcomm|macro)\s+([\w.$]+)", code))

    def fold(found: re.Match[str]) -> str:
        word = found[0]
        keyword = word.lower() in REGISTER_NUMBERS or word[0] in "%@" or found["directive"]
        keyword = keyword or re.fullmatch(r"\d+[BF]", word)
        return word.lower() if keyword and word not in defined else word

    token = NOT_CODE + r"|^[ \t]*(?P<directive>\.\w+)(?![\w.$]|\s*[:=])|[%@\\]?[\w.$]+"
    return re.sub(token, fold, text, flags=re.M)


def _tagged(tag: Tag, instruction: str, twin: str = str(NO_TWIN)) -> str:
    entry = f".pushsection {TAG_SECTION}; .word {_LABEL}b, {tag.value}, {twin}; .popsection"
    return f"{_LABEL}: {instruction}; {entry}"


def _spelled(name: str, operands: str) -> str:
    prefix, _, ordinary = name.rpartition(".")
    if prefix == "c" or name == ".insn":  # it needs no option to be compressed
        return f".option push; .option rvc; {name} {operands}; .option pop"
    if name == "lpad":
        return f"auipc zero, {operands or 0}"
    if name == "declassify":
        return f"sltiu zero, {operands}, {DECLASSIFY >> 20}"
    if prefix == "sjmp":
        return f"{_spelled(prefix, '')}; {ordinary} {operands}"
    if name in _HINTS:
        if operands:
            raise BadValue("takes no operands", "Write `sjmp.bne a0, a1, label`, and `eosjmp`.")
        return f"sltiu zero, zero, {_HINTS[name].imm}"
    if name == "mark":
        return f".insn i {OPERATIONS['mark'].match}, 0, zero, zero, {operands or 0}"
    if name == "s.call":
        return _secret_call([operand.strip() for operand in operands.split(",")])
    if prefix in ("l", "r", "s"):
        tag = {"l": Tag.LEFT, "r": Tag.RIGHT, "s": Tag.SECRET}[prefix]
        return _tagged(tag, f"{ordinary} {operands}")

    registers, _, level = operands.rpartition(",")
    immediate = _immediate(level.strip(), terminating=prefix == "tlo")
    branch = f"{ordinary} {registers}, . + (({immediate}) ^ 0x1000) - 0x1000"
    return _tagged(Tag.TERMINATING if prefix == "tlo" else Tag.LEVEL, branch)


def _secret_call(operands: list[str]) -> str:
    if len(operands) == 1:
        return _tagged(Tag.SECRET, f"jal {operands[0]}")
    if len(operands) != 3 or operands[0].lower() not in _SIDES:
        raise BadValue("cannot read its operands", "Write `s.call T, function, dummy`, or with F.")
    is_dummy = _SIDES[operands[0].lower()]
    callee, twin = operands[:0:-1] if is_dummy else operands[1:]
    return _tagged(Tag.SECRET_DUMMY if is_dummy else Tag.SECRET, f"jal {callee}", twin)


def _immediate(text: str, terminating: bool) -> str:
    """A number, or the paper's `offT:offF:bbc`, with the slices after it for `tlo`."""
    if re.fullmatch(r"0x[\da-f]{1,8}|0|[1-9]\d{0,8}", text, re.I):
        level = Level.of(int(text, 0), terminating)
        is_valid = level.is_valid and level.immediate == int(text, 0)
    elif re.fullmatch(rf"\d{{1,9}}(\s*:\s*\d{{1,9}}){{{2 + terminating}}}", text):
        level = Level(*map(int, text.split(":")))
        is_valid = level.is_valid
    elif text and ":" not in text:
        return text  # an expression, which the assembler evaluates
    else:
        is_valid = False
    if not is_valid:
        form = "offT:offF:bbc:slices, with a bbc up to 8 and up to 7 slices"
        form = form if terminating else "offT:offF:bbc, with a bbc up to 16"
        raise BadValue(f"'{text}' is not a level", f"Write {form}. Each offset is below the bbc.")
    return str(level.immediate)
