"""The state that a run starts in: symbolic under a policy, or one or two given inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

from revizor_rtl.models.isa.program.caller import unknown_to
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import Parameter
from revizor_rtl.models.isa.program.patches import as_memory
from revizor_rtl.models.isa.program.policy import Buffer
from revizor_rtl.models.isa.program.subject import MARGIN, Subject, buffer_symbol
from revizor_rtl.models.isa.spec.registers import GP, RA, REGISTERS
from revizor_rtl.oracles.software.objects import Objects
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.content import Content
from revizor_rtl.oracles.software.symbolic.memory import Initial
from revizor_rtl.oracles.software.symbolic.terms import Origin, Word
from revizor_rtl.oracles.software.symbolic.valuation import Key, Valuation, first_of, second_of

SIDE = Origin("side", secret=True)
"""Which of two given inputs an execution has."""

_AROUND = "beside "
# These two arrays are indexed by address. No symbol has such a name.
_PUBLIC, _FREE = Origin("<memory>"), "<free>"


class Start(NamedTuple):
    registers: list[Word]
    memory: Initial
    is_aligned: Word = 1  # each of the policy's buffers starts at a word
    objects: Objects | None = None  # for a contract with `object_bounds`
    premise: Word = 1  # the caller guarantees it


def given(image: Image, packed: bytes) -> Start:
    block = image.block.unpack_from(packed)
    registers: list[Word] = [block[n] if n in image.registers else 0 for n in range(32)]
    registers[RA] = image.exit
    segments = list(image.with_input(packed).segments)
    if image.wipes:
        segments += [
            (image.machine.data.address + t.BYTES * n, bytes(t.BYTES)) for n in image.registers
        ]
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
    """A data symbol, the object that holds a buffer, or other memory that is unknown."""

    first: int
    size: int
    base: Word  # indices count from here
    byte: Callable[[Word], Word]  # by index


def _extended(value: Word, parameter: Parameter) -> Word:
    unused = t.XLEN - parameter.bits
    return t.ashr(t.shl(value, unused), unused) if parameter.is_signed else value


class Unknowns:
    """The inputs of a subject as variables, and a valuation of them as two `Input`s.

    What lies beside a buffer, or in free memory, may be a copy of any secret that is in memory.
    """

    def __init__(self, subject: Subject, image: Image) -> None:
        self._subject, self._image = subject, image
        self._template, self._unknown = subject.template(image), unknown_to(subject, image)
        policy = subject.policy
        self.read_secrets: set[str] = set()  # the arrays that some load may have reached
        self._beside_secrets = bool(policy.buffers and subject.secret_inputs)

        registers = given(image, image.pack_input(self._template)).registers
        for number in {*range(GP + 1, 32), *policy.secret_registers} - {*policy.fixed}:
            origin = Origin(REGISTERS[number], number in policy.secret_registers)
            registers[number] = self._argument(origin, self._unknown.registers.get(number))
            if values := policy.ranges.get(number):
                registers[number] = t.variable(
                    origin, min(values[0], t.MASK), min(values[-1], t.MASK)
                )
        for buffer in policy.buffers:
            lowest = image.symbols[buffer_symbol(buffer)] + MARGIN
            origin = Origin(REGISTERS[buffer.register])
            registers[buffer.register] = t.variable(origin, lowest, lowest + MARGIN - 1)
            if buffer.length is not None:
                origin, most = Origin(REGISTERS[buffer.length]), subject.max_length
                if narrow := self._unknown.registers.get(buffer.length):
                    most = min(most, (1 << narrow.bits - narrow.is_signed) - 1)
                values = policy.ranges.get(buffer.length, range(most + 1))
                registers[buffer.length] = t.variable(
                    origin, min(values[0], most), min(values[-1], most)
                )
        low_bits = (t.and_(registers[buffer.register], t.BYTES - 1) for buffer in policy.buffers)
        stated = (t.and_(registers[number], size - 1) for number, size in policy.alignments.items())
        is_aligned, premise = (t.eq(t.fold(t.or_, bits, 0), 0) for bits in (low_bits, stated))
        self.start = Start(registers, self._read, is_aligned, premise=premise)

        self._content = Content(image.segments)
        free = Origin(_FREE, self._beside_secrets)
        self._spans = [  # a later one hides an earlier one
            *(self._memory(span, _PUBLIC) for span in (*self._unknown.data, self._unknown.stack)),
            self._memory(self._unknown.free, free),
            *(self._slot(address, one) for address, one in self._unknown.slots.items()),
            *(self._symbol(name, secret) for name, secret in policy.symbols.items()),
            *map(self._buffer, policy.buffers),
        ]

    @staticmethod
    def _argument(origin: Origin, narrow: Parameter | None) -> Word:
        if narrow is None:
            return t.variable(origin)
        return _extended(t.variable(origin, 0, (1 << narrow.bits) - 1), narrow)

    def _element(self, origin: Origin, index: Word) -> Word:
        if origin.secret:
            self.read_secrets.add(origin.name)
        return t.element(origin, index)

    def _byte(self, origin: Origin, subject: int | str, index: Word) -> Word:
        """Of a symbol or a buffer, in which some bytes may be public among the secret ones."""
        parts = self._subject.policy.public_parts.get(subject, ())
        is_public = t.fold(t.or_, (t.between(index, part[0], part[-1]) for part in parts), 0)
        if is_public == 0:
            return self._element(origin, index)
        known = t.element(origin._replace(secret=False), index)
        return known if is_public == 1 else t.ite(is_public, known, self._element(origin, index))

    @staticmethod
    def _memory(span: range, origin: Origin) -> _Span:
        return _Span(span.start, len(span), 0, lambda address: t.element(origin, address))

    @staticmethod
    def _slot(address: int, narrow: Parameter) -> _Span:
        raw = t.join(t.element(_PUBLIC, address + number) for number in range(t.BYTES // 2))
        value = _extended(t.and_(raw, (1 << narrow.bits) - 1), narrow)
        return _Span(address, t.BYTES, address, lambda number: t.byte(value, number))

    def _symbol(self, name: str, secret: bool) -> _Span:
        first, origin = self._image.symbols[name], Origin(name, secret)
        return _Span(first, self._image.sizes[name], first, partial(self._byte, origin, name))

    def _buffer(self, buffer: Buffer) -> _Span:
        registers, name = self.start.registers, buffer_symbol(buffer)
        length = buffer.size if buffer.length is None else registers[buffer.length]

        def byte(index: Word) -> Word:
            inside = t.ult(index, length)
            beside = t.element(Origin(_AROUND + name, self._beside_secrets), index)
            if inside == 0:
                return beside
            return t.ite(
                inside, self._byte(Origin(name, buffer.secret), buffer.register, index), beside
            )

        first, size = self._image.symbols[name], self._image.sizes[name]
        return _Span(first, size, registers[buffer.register], byte)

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

    def inputs(self, valuation: Valuation) -> tuple[Input, Input]:
        """Each execution's. What no term has read stays as it is linked, in both.

        They fill the same memory: the policy's, and whatever else is not as linked in either.
        """
        keys = sorted({first_of(key) for key in valuation.values})
        addresses = {at for origin, at in keys if self._holds(origin, at)}
        addresses |= {
            at + n for at in self._unknown.slots if at in addresses for n in range(t.BYTES)
        }
        twin = t.Twins()
        first = {at: self._read(at, 1) for at in sorted(addresses)}
        changes = [{at: valuation(x) for at, x in first.items()}]
        changes.append({at: valuation(twin(x)) for at, x in first.items()})
        a, b = (
            Input(one.registers, {**one.memory, **more})
            for one, more in zip(
                (self._input(valuation, keys, second) for second in (False, True)),
                as_memory(changes, self._image),
                strict=True,
            )
        )
        return a, b

    def _holds(self, origin: Origin, address: int) -> bool:
        """Terms also read an array at addresses where something else turns out to lie."""
        if origin == _PUBLIC:
            return any(address in span for span in (*self._unknown.data, self._unknown.stack))
        return origin.name == _FREE and address in self._unknown.free

    def _input(self, valuation: Valuation, keys: Sequence[Key], second: bool) -> Input:
        """The registers, and the policy's memory."""

        def read(key: Key, lo: int = 0, hi: int = 0xFF) -> int:
            return valuation.read(second_of(key) if second else key, lo, hi)

        image, registers = self._image, dict(self._template.registers)
        for number, term in enumerate(self.start.registers):
            for leaf in (leaf for leaf in t.postorder([term]) if leaf.op == "variable"):
                was_read = (leaf.args[0], 0) in valuation.values
                value = read((leaf.args[0], 0), leaf.lo, leaf.hi) if was_read else leaf.lo
                registers[number] = t.bounds(t.substitute(term, {leaf: value}))[0]

        memory = {name: bytearray(content) for name, content in self._template.memory.items()}
        extents = {name: (0, len(content)) for name, content in memory.items()}
        for buffer in self._subject.policy.buffers:
            name = buffer_symbol(buffer)
            start = image.resolve(registers[buffer.register]) - image.symbols[name]
            length = buffer.size if buffer.length is None else registers[buffer.length]
            extents[name] = start, image.resolve(length)
            registers[buffer.register] = Pointer(name, start)
        policy = self._subject.policy
        homes = {buffer_symbol(buffer): buffer.register for buffer in policy.buffers}
        for key in keys:
            name, index = key[0].name.removeprefix(_AROUND), t.signed(key[1])
            parts = policy.public_parts.get(homes.get(key[0].name, key[0].name))
            if name in memory and not (parts and key[0].secret == any(index in x for x in parts)):
                start, length = extents[name]
                is_inside = 0 <= index < length
                if is_inside == (name == key[0].name) and 0 <= start + index < len(memory[name]):
                    memory[name][start + index] = read(key)
        return Input(registers, {name: bytes(content) for name, content in memory.items()})

    def describe(self, secrets: Sequence[Key]) -> list[str]:
        """Name bytes as the policy does, such as `key[0..3]` or `a0`."""
        names = []
        policy = self._subject.policy
        buffers = {buffer_symbol(b): policy.label(b.register) for b in policy.buffers}
        for origin, keys in groupby(secrets, key=lambda key: key[0]):
            indices = sorted(t.signed(index) for _, index in keys)
            name = origin.name.removeprefix(_AROUND)
            for _, run in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
                first, *rest = (index for _, index in run)
                extent = f"{first}..{rest[-1]}" if rest else f"{first}"
                if name == _FREE:
                    names.append(f"{first & t.MASK:#x} (outside every object)")
                elif name in REGISTERS:
                    own = policy.label(REGISTERS.index(name))
                    names.append(own if len(rest) == t.BYTES - 1 else f"{own}.byte[{extent}]")
                else:
                    beside = " (outside the buffer)" if name != origin.name else ""
                    names.append(f"{buffers.get(name, name)}[{extent}]{beside}")
        return names
