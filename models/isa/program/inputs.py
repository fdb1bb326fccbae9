"""`Input`: the registers and memory that a run starts with, free of any design's addresses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from revizor_rtl.models.isa.spec.registers import RA, REGISTER_NUMBERS, REGISTERS
from revizor_rtl.support.errors import BadValue, suggest


class Pointer(NamedTuple):
    symbol: str
    offset: int = 0


Value = int | Pointer


@dataclass(frozen=True)
class Input:
    """Other registers start as 0, `sp` and `gp` aside. Other memory holds the image's contents."""

    registers: Mapping[int, Value] = field(default_factory=dict)
    memory: Mapping[str, bytes] = field(default_factory=dict)


def format_value(value: Value) -> str:
    return f"{value:#010x}" if isinstance(value, int) else f"{value.symbol}{value.offset:+#x}"


def parse_value(text: str) -> Value:
    """Read a number, a symbol, or a symbol with an offset. Raises `ValueError`."""
    text = text.strip()
    if pointer := re.fullmatch(r"([^\W\d][\w.$]*|[.$][\w.$]*)\s*(?:([+-])\s*(\w+))?", text):
        symbol, sign, offset = pointer.groups()
        return Pointer(symbol, _number(sign + offset) if sign else 0)
    return _number(text)


def _number(text: str) -> int:
    try:
        number = int(text, 10 if text.lstrip("+-").isdecimal() else 0)
    except ValueError:
        raise ValueError(f"'{text}' is not a number or a symbol") from None
    if not -(1 << 63) <= number < 1 << 64:
        raise ValueError(f"{text} does not fit in a register")
    return number


def parse_register(name: str) -> int:
    """Return the number of a register that an input can set. Raises `ValueError`."""
    number = REGISTER_NUMBERS.get(name.strip().lower())
    if number is None:
        raise BadValue(f"unknown register '{name}'", suggest(name, REGISTERS))
    if number <= RA:
        raise BadValue(f"{name} cannot be set", "x0 is zero, and ra is where the run ends.")
    return number
