"""The state that a run starts in: symbolic under a policy, or one or two given inputs."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.inputs import Input, Pointer
from revizor_rtl.models.isa.instructions import GP, RA, REGISTERS
from revizor_rtl.models.isa.policy import Buffer
from revizor_rtl.models.isa.subject import MARGIN, Subject, buffer_symbol
from revizor_rtl.oracles.objects import Objects
from revizor_rtl.oracles.symbolic import terms as t
from revizor_rtl.oracles.symbolic.content import Content
from revizor_rtl.oracles.symbolic.memory import Initial
from revizor_rtl.oracles.symbolic.terms import Origin, Word
from revizor_rtl.oracles.symbolic.valuation import Key, Valuation, first_of, second_of

SIDE = Origin("side", secret=True)
"""Which of two given inputs an execution has."""

_AROUND = "beside "


class Start(NamedTuple):
    registers: list[Word]
    memory: Initial
    is_aligned: Word = 1  # each of the policy's buffers starts at a word
    objects: Objects | None = None  # for a contract with `object_bounds`


def given(image: Image, packed: bytes) -> Start:
    block = struct.unpack_from("<32I", packed)
    registers: list[Word] = [block[n] if n in image.registers else 0 for n in range(32)]
    registers[RA] = image.exit
    segments = list(image.with_input(packed).segments)
    if image.wipes:
        segments += [(image.machine.data.address + 4 * n, bytes(4)) for n in image.registers]
    content, aligned = Content(segments), image.machine.misaligned_traps
    return Start(registers, lambda address, size: content.read(address, size, aligned))


def either(image: Image, a: bytes, b: bytes) -> Start:
    """One secret bit chooses between two inputs."""
    side, first, second = t.variable(SIDE, 0, 1), given(image, a), given(image, b)
    return Start(
        [t.ite(side, y, x) for x, y in zip(first.registers, second.registers, strict=True)],
        lambda at, size: t.ite(side, second.memory(at, size), first.memory(at, size)),
    )


@dataclass
class _Span:
    """A data symbol, or the object that holds a buffer."""

    name: str
    first: int
    size: int
    base: Word  # indices count from here
    byte: Callable[[Word], Word]  # by index


class Unknowns:
    """The inputs of a subject as variables, and a valuation of them as two `Input`s."""

    def __init__(self, subject: Subject, image: Image) -> None:
        self._subject, self._image = subject, image
        self._template = subject.template(image)
        policy = subject.policy
        self.read_secrets: set[str] = set()  # the arrays that some load may have reached

        registers = given(image, image.pack_input(self._template)).registers
        for number in {*range(GP + 1, 32), *policy.secret_registers} - {*policy.fixed}:
            origin = Origin(REGISTERS[number], number in policy.secret_registers)
            registers[number] = t.variable(origin)
        for buffer in policy.buffers:
            lowest = image.symbols[buffer_symbol(buffer)] + MARGIN
            origin = Origin(REGISTERS[buffer.register])
            registers[buffer.register] = t.variable(origin, lowest, lowest + MARGIN - 1)
            if buffer.length is not None:
                origin = Origin(REGISTERS[buffer.length])
                registers[buffer.length] = t.variable(origin, 0, subject.max_length)
        low_bits = (t.and_(registers[buffer.register], 3) for buffer in policy.buffers)
        self.start = Start(registers, self._read, t.eq(t.fold(t.or_, low_bits, 0), 0))

        self._content = Content(image.segments)
        self._spans = [self._symbol(name, secret) for name, secret in policy.symbols.items()]
        self._spans += map(self._buffer, policy.buffers)

    def _element(self, origin: Origin, index: Word) -> Word:
        if origin.secret:
            self.read_secrets.add(origin.name)
        return t.element(origin, index)

    def _symbol(self, name: str, secret: bool) -> _Span:
        first, origin = self._image.symbols[name], Origin(name, secret)
        return _Span(
            name, first, self._image.sizes[name], first, lambda i: self._element(origin, i)
        )

    def _buffer(self, buffer: Buffer) -> _Span:
        """What lies beside a buffer may be another one, so it is as secret as the others are."""
        registers, name = self.start.registers, buffer_symbol(buffer)
        others = [other.secret for other in self._subject.policy.buffers if other is not buffer]
        length = buffer.size if buffer.length is None else registers[buffer.length]

        def byte(index: Word) -> Word:
            inside = t.ult(index, length)
            beside = t.element(Origin(_AROUND + name, any(others)), index) if others else 0
            if inside == 0:
                return beside
            return t.ite(inside, self._element(Origin(name, buffer.secret), index), beside)

        first, size = self._image.symbols[name], self._image.sizes[name]
        return _Span(name, first, size, registers[buffer.register], byte)

    def _read(self, address: Word, size: int) -> Word:
        lo, hi, _ = t.bounds(address)
        spans = [s for s in self._spans if s.first < hi + size and lo < s.first + s.size]
        constant = self._content.read(address, size, self._image.machine.misaligned_traps)
        if not spans:
            return constant
        parts = []
        for number in range(size):
            place, value = t.add(address, number), t.byte(constant, number)
            for span in spans:
                if (inside := t.between(place, span.first, span.first + span.size - 1)) != 0:
                    value = t.ite(inside, span.byte(t.sub(place, span.base)), value)
            parts.append(value)
        return t.join(parts)

    def input(self, valuation: Valuation, second: bool = False) -> Input:
        """One execution's input. What no term has read stays as it is linked, in both."""

        def read(key: Key, lo: int = 0, hi: int = 0xFF) -> int:
            return valuation.read(second_of(key) if second else key, lo, hi)

        image, registers = self._image, dict(self._template.registers)
        for number, term in enumerate(self.start.registers):
            if not isinstance(term, int):
                was_read = (term.args[0], 0) in valuation.values
                registers[number] = (
                    read((term.args[0], 0), term.lo, term.hi) if was_read else term.lo
                )

        memory = {name: bytearray(content) for name, content in self._template.memory.items()}
        extents = {span.name: (0, span.size) for span in self._spans}
        for buffer in self._subject.policy.buffers:
            name = buffer_symbol(buffer)
            start = image.resolve(registers[buffer.register]) - image.symbols[name]
            length = buffer.size if buffer.length is None else registers[buffer.length]
            extents[name] = start, image.resolve(length)
            registers[buffer.register] = Pointer(name, start)
        for key in sorted({first_of(key) for key in valuation.values}):
            name, index = key[0].name.removeprefix(_AROUND), t.signed(key[1])
            if name in memory:
                start, length = extents[name]
                is_inside = 0 <= index < length
                if is_inside == (name == key[0].name) and 0 <= start + index < len(memory[name]):
                    memory[name][start + index] = read(key)
        return Input(registers, {name: bytes(content) for name, content in memory.items()})

    def describe(self, secrets: Sequence[Key]) -> list[str]:
        """Name bytes as the policy does, such as `key[0..3]` or `a0`."""
        names = []
        buffers = {buffer_symbol(b): REGISTERS[b.register] for b in self._subject.policy.buffers}
        for origin, keys in groupby(secrets, key=lambda key: key[0]):
            indices = sorted(t.signed(index) for _, index in keys)
            name = origin.name.removeprefix(_AROUND)
            for _, run in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
                first, *rest = (index for _, index in run)
                extent = f"{first}..{rest[-1]}" if rest else f"{first}"
                if name in REGISTERS:
                    names.append(name if len(rest) == 3 else f"{name}.byte[{extent}]")
                else:
                    beside = " (outside the buffer)" if name != origin.name else ""
                    names.append(f"{buffers.get(name, name)}[{extent}]{beside}")
        return names
