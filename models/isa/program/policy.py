"""`Policy`: which of a program's inputs are secret, which are public, and which are fixed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from revizor_rtl.models.isa.program.inputs import Value, parse_register, parse_value
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS, REGISTERS, SP
from revizor_rtl.support.errors import BadValue, UsageError, bad_value

_FORMS = "Name a register (a0), a data symbol (key), or a buffer (a0[32] or a0[a1])."
_NOTHING_SECRET = "the policy marks nothing secret, so nothing could leak"

EVERY_SYMBOL = "*"
"""In `Policy.linked`, for `--linked all`."""


class Buffer(NamedTuple):
    """Fresh memory that `register` points to. Its length is `size`, or is in register `length`."""

    register: int
    secret: bool
    size: int = 0
    length: int | None = None


@dataclass(frozen=True)
class Policy:
    """A register that is not named is public and arbitrary. caller.py says what memory holds."""

    fixed: Mapping[int, Value] = field(default_factory=dict)
    secret_registers: frozenset[int] = frozenset()
    symbols: Mapping[str, bool] = field(default_factory=dict)  # whether each is secret
    buffers: tuple[Buffer, ...] = ()
    secrets: tuple[str, ...] = ()  # as the user wrote them
    bare_registers: frozenset[str] = frozenset()  # as written, in case a symbol has that name
    public_registers: frozenset[int] = frozenset()  # those that are named so
    linked: tuple[str, ...] = ()  # writable symbols that hold their linked values

    def require_secret(self) -> None:
        if not self.secrets:
            raise UsageError(_NOTHING_SECRET, f"Give --secret. {_FORMS}")


def parse_assignments(registers: Mapping[str, int | str]) -> dict[int, Value]:
    fixed = {}
    for name, value in registers.items():
        try:
            fixed[parse_register(name)] = parse_value(str(value))
        except ValueError as error:
            raise bad_value(f"--set {name}={value}", error) from None
    return fixed


def parse_policy(
    secret: Iterable[str],
    public: Iterable[str],
    registers: Mapping[str, int | str],
    linked: Iterable[str] = (),
) -> Policy:
    """Items may be joined by commas."""
    fixed, secrets, publics = parse_assignments(registers), _items(secret), _items(public)
    claims: dict[int | str, tuple[str, object]] = {}  # the first flag for a register or symbol
    secret_registers, public_registers, symbols, buffers = set(), set(), {}, {}
    for is_secret, texts in ((True, secrets), (False, publics)):
        for text in texts:
            flag = f"--{'secret' if is_secret else 'public'} {text}"
            try:
                item = _parse_item(text, is_secret, fixed)
            except ValueError as error:
                raise bad_value(flag, error) from None
            subject = item.register if isinstance(item, Buffer) else item
            earlier, meaning = claims.setdefault(subject, (flag, (item, is_secret)))
            if meaning != (item, is_secret):
                raise UsageError(f"{flag} contradicts {earlier}", "Drop one of them.")
            if isinstance(item, Buffer):
                buffers[item.register] = item
            elif isinstance(item, str):
                symbols[item] = is_secret
            elif is_secret:
                secret_registers.add(item)
            else:
                public_registers.add(item)
    kept = tuple(
        EVERY_SYMBOL if text.lower() == "all" else re.sub(r"(?i)^data:", "", text)
        for text in _items(linked)
    )
    for name in kept:
        if name in symbols:
            raise UsageError(f"--linked {name} contradicts {claims[name][0]}", "Drop one of them.")

    for buffer in buffers.values():
        if buffer.length is not None and buffer.length in {SP, GP, *secret_registers, *buffers}:
            raise UsageError(
                f"{claims[buffer.register][0]}: {REGISTERS[buffer.length]} is not a public number",
                "A buffer's length is a number, or a register that is public and no pointer.",
            )
    bare = frozenset(x for x in (*secrets, *publics) if x.lower() in REGISTER_NUMBERS)
    policy = Policy(
        *(fixed, frozenset(secret_registers), symbols, tuple(buffers.values()), secrets, bare),
        public_registers=frozenset(public_registers),
        linked=kept,
    )
    sized = (b for b in policy.buffers if b.secret and (b.size or b.length is not None))
    if secrets and not (secret_registers or any(symbols.values()) or any(sized)):
        raise UsageError(_NOTHING_SECRET, "The secret buffers are empty.")
    return policy


def _items(values: Iterable[str]) -> tuple[str, ...]:
    text = values if isinstance(values, str) else ",".join(values)
    return tuple(dict.fromkeys(item.strip() for item in text.split(",") if item.strip()))


def _parse_item(text: str, secret: bool, fixed: Mapping[int, Value]) -> int | str | Buffer:
    if symbol := re.fullmatch(r"(?i:data):([\w.$]+)", text):
        return symbol[1]
    found = re.fullmatch(r"([\w.$]+)\s*(?:\[\s*([\w+-]+)\s*\])?", text)
    if not found or (found[2] and found[1].lower() not in REGISTER_NUMBERS):
        raise BadValue("cannot read it", _FORMS)
    name, extent = found.groups()
    if name.lower() not in REGISTER_NUMBERS:
        return str(name)

    register = parse_register(name)
    if secret or extent:
        if register == SP or (register == GP and not extent):
            raise BadValue(f"{name} is set up for the program", _FORMS)
        if register in fixed:
            raise BadValue(f"--set fixes {name}", "Drop one of them.")
    if extent is None:
        return register

    size: Value
    if extent.lower() in REGISTER_NUMBERS:
        length = parse_register(extent)
        if length not in fixed:
            return Buffer(register, secret, length=length)
        size = fixed[length]
    else:
        size = parse_value(extent)
    if not isinstance(size, int) or size >> 31:
        raise BadValue(f"'{extent}' is not a length", "Give a number of bytes, or a register.")
    return Buffer(register, secret, size)
