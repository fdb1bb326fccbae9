"""`Policy`: which of a program's inputs are secret, which are public, and which are fixed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from revizor_rtl.models.isa.program.inputs import Value, parse_register, parse_value
from revizor_rtl.models.isa.program.items import FORMS, Item, split
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS, REGISTERS, SP
from revizor_rtl.support.errors import BadValue, UsageError, bad_value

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
    # The next three only tell more of the inputs, so an analysis that passes them over stays sound.
    # In a secret buffer or symbol, by its register or name: the bytes that are public after all.
    public_parts: Mapping[int | str, tuple[range, ...]] = field(default_factory=dict)
    ranges: Mapping[int, range] = field(default_factory=dict)  # of registers' values
    alignments: Mapping[int, int] = field(default_factory=dict)  # of buffers
    reach: Mapping[str, int] = field(default_factory=dict)  # how far each symbol's ranges go
    labels: Mapping[int, str] = field(default_factory=dict)  # the C names of registers
    assumed: tuple[str, ...] = ()  # what else the user has said, in words

    def label(self, register: int) -> str:
        return self.labels.get(register) or REGISTERS[register]

    def require_secret(self) -> None:
        if not self.secrets:
            raise UsageError(_NOTHING_SECRET, f"Give --secret. {FORMS}")


def parse_assignments(registers: Mapping[str, int | str]) -> dict[int, Value]:
    fixed = {}
    for name, value in registers.items():
        try:
            fixed[parse_register(name)] = parse_value(str(value))
        except ValueError as error:
            raise bad_value(f"--set {name}={value}", error) from None
    return fixed


class _Claim(NamedTuple):
    flag: str
    is_secret: bool
    span: range  # of bytes; all of them for a number, a symbol, or a buffer of a public length
    length: int | None = None  # the register that has that length


_ALL = range(1 << 31)


def parse_policy(
    secret: Iterable[str],
    public: Iterable[str],
    registers: Mapping[str, int | str],
    linked: Iterable[str] = (),
) -> Policy:
    """Of registers and symbols. naming.py has turned C's names into those."""
    fixed, secrets, publics = parse_assignments(registers), split(secret), split(public)
    numbers: dict[int, _Claim] = {}
    memory: dict[int | str, list[_Claim]] = {}
    ranges, alignments = dict[int, range](), dict[int, int]()
    for is_secret, text in [*((True, x) for x in secrets), *((False, x) for x in publics)]:
        flag = f"--{'secret' if is_secret else 'public'} {text}"
        try:
            subject, claim = _claim(item := Item.parse(text), flag, is_secret, fixed)
        except ValueError as error:
            raise bad_value(flag, error) from None
        is_number = isinstance(subject, int) and not item.extent
        for other in (*memory.get(subject, ()), *filter(None, [numbers.get(subject)])):  # type: ignore[arg-type]
            if is_number != (other in numbers.values()) or _contradicts(claim, other):
                raise UsageError(f"{flag} contradicts {other.flag}", "Drop one of them.")
        if isinstance(subject, int) and is_number:
            numbers[subject] = claim
            ranges |= {subject: item.values} if item.values else {}
            continue
        memory.setdefault(subject, []).append(claim)
        if isinstance(subject, int) and item.alignment:
            alignments[subject] = item.alignment

    hidden = frozenset(number for number, claim in numbers.items() if claim.is_secret)
    buffers = tuple(_buffer(x, own) for x, own in memory.items() if isinstance(x, int))
    for buffer in (b for b in buffers if b.length in {SP, GP, *hidden, *memory}):
        name = REGISTERS[buffer.length or 0]
        raise UsageError(
            f"{memory[buffer.register][0].flag}: {name} is not a public number",
            "A buffer's length is a number, or a register that is public and no pointer.",
        )
    kept = tuple(
        EVERY_SYMBOL if text.lower() == "all" else re.sub(r"(?i)^data:", "", text)
        for text in split(linked)
    )
    for name in (name for name in kept if name in memory):
        raise UsageError(f"--linked {name} contradicts {memory[name][0].flag}", "Drop one of them.")
    named = {name: own for name, own in memory.items() if isinstance(name, str)}
    symbols = {name: any(x.is_secret for x in own) for name, own in named.items()}
    sized = (b for b in buffers if b.secret and (b.size or b.length is not None))
    if secrets and not (hidden or any(symbols.values()) or any(sized)):
        raise UsageError(_NOTHING_SECRET, "The secret buffers are empty.")
    bare = frozenset(x for x in (*secrets, *publics) if x.lower() in REGISTER_NUMBERS)
    return Policy(
        *(fixed, hidden, symbols, buffers, secrets, bare, frozenset(numbers) - hidden, kept),
        public_parts={
            x: parts for x, own in memory.items() if (parts := _public_parts(own, x in named))
        },
        ranges=ranges,
        alignments=alignments,
        reach={name: _end(own) for name, own in named.items()},
    )


def _claim(
    item: Item, flag: str, is_secret: bool, fixed: Mapping[int, Value]
) -> tuple[int | str, _Claim]:
    subject = parse_register(item.name) if item.is_register else item.name
    if isinstance(subject, str) and (item.values or item.alignment or "->" in subject):
        raise BadValue(f"'{subject}' is no register, and no parameter of the entry", FORMS)
    if item.alignment and not item.extent:
        raise BadValue("only a buffer has an alignment", "Write it as in a0[32]@8.")
    if isinstance(subject, int) and (is_secret or item.extent or item.values):
        if subject == SP or (subject == GP and not item.extent):
            raise BadValue(f"{item.name} is set up for the program", FORMS)
        if subject in fixed:
            raise BadValue(f"--set fixes {item.name}", "Drop one of them.")
    if item.extent is None:
        return subject, _Claim(flag, is_secret, _ALL)

    size: Value | None
    if item.extent.lower() in REGISTER_NUMBERS:
        size = fixed.get(length := parse_register(item.extent))
        if size is None and isinstance(subject, int) and item.offset is None:
            return subject, _Claim(flag, is_secret, _ALL, length)
    else:
        size = parse_value(item.extent)
    start = item.offset or 0
    if not isinstance(size, int) or start + size >> 31:
        hint = "Give a number of bytes. A whole buffer may also have a register as its length."
        raise BadValue(f"'{item.extent}' is not a length", hint)
    return subject, _Claim(flag, is_secret, range(start, start + size))


def _contradicts(a: _Claim, b: _Claim) -> bool:
    """Of two that overlap, the narrower wins."""
    if a.length != b.length and None not in (a.length, b.length):
        return True
    overlap = a.span.start < b.span.stop and b.span.start < a.span.stop
    return overlap and len(a.span) == len(b.span) and a.is_secret != b.is_secret


def _end(claims: Iterable[_Claim]) -> int:
    return max((claim.span.stop for claim in claims if claim.span != _ALL), default=0)


def _buffer(register: int, claims: list[_Claim]) -> Buffer:
    length = next((claim.length for claim in claims if claim.length is not None), None)
    size = _end(claims) if length is None else 0
    return Buffer(register, any(claim.is_secret for claim in claims), size, length)


def _public_parts(claims: list[_Claim], is_open: bool) -> tuple[range, ...]:
    """None if nothing is secret. Bytes without a claim are public, to the end if it `is_open`."""
    cuts = sorted(
        {
            0,
            _ALL.stop if is_open else 0,
            *(at for x in claims for at in (x.span.start, x.span.stop)),
        }
    )

    def is_public(at: int) -> bool:
        covering = (claim for claim in claims if at in claim.span)
        return not min(
            covering, key=lambda x: len(x.span), default=_Claim("", False, _ALL)
        ).is_secret

    parts = tuple(range(a, b) for a, b in pairwise(cuts) if is_public(a))
    return parts * any(claim.is_secret for claim in claims)
