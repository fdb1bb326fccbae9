"""`Words`: a circuit of a dozen operations on words of up to 64 bits, and all else in their terms.

A signal is a list of bits, the lowest first, and a bit is 64 times its node plus its place there.
Slicing and joining therefore cost nothing until an operation needs its operand as one word.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

WORD, _LIMB = 64, 32
ZERO, ONE = 0, 1  # the bits of node 0

Bits = Sequence[int]


class Unreadable(Exception):
    """A design has no netlist that can be simulated. The text says why."""


class Op(IntEnum):
    """circuit.h has the same."""

    HELD = 0  # an input, a register or a constant
    GATHER = 1
    AND = 2
    OR = 3
    XOR = 4
    MUX = 5  # `b` if bit `place` of `c` is set, and otherwise `a`
    BLEND = 6  # the same for each bit
    ADD = 7
    SUB = 8
    MUL = 9
    EQ = 10
    READ = 11  # the word `a` of memory number `c`. Each write to that changes `b`.


class Node(NamedTuple):
    op: Op
    width: int
    a: int = 0
    b: int = 0
    c: int = 0
    place: int = 0
    value: int = 0  # at power-up, or what a gather starts from


class Piece(NamedTuple):
    """It adds `(node >> shift & mask) * factor` to a gather."""

    node: int
    shift: int
    mask: int
    factor: int


def constant(value: int, width: int) -> list[int]:
    return [value >> n & 1 for n in range(width)]


def extended(bits: Bits, width: int, is_signed: bool = False) -> list[int]:
    return [*bits[:width], *[bits[-1] if is_signed and bits else ZERO] * (width - len(bits))]


def chunks(bits: Bits, size: int = WORD) -> Iterator[Bits]:
    return (bits[at : at + size] for at in range(0, len(bits), size))


class Words:
    """A node comes after those that it reads, but for a gather that `connect` has filled in."""

    def __init__(self) -> None:
        self.nodes = [Node(Op.HELD, 2, value=0b10)]
        self.pieces: dict[int, list[Piece]] = {}
        self._numbers: dict[object, int] = {}

    def new(self, node: Node) -> list[int]:
        self.nodes.append(node)
        first = WORD * (len(self.nodes) - 1)
        return [*range(first, first + node.width)]

    def held(self, width: int, value: int = 0) -> list[int]:
        parts = ((min(WORD, width - at), value >> at) for at in range(0, width, WORD))
        return [x for n, own in parts for x in self.new(Node(Op.HELD, n, value=own % (1 << n)))]

    def word(self, bits: Bits) -> int:
        """The node that has just these bits, with zeros above."""
        bits = list(bits)
        while bits and bits[-1] == ZERO:
            bits.pop()
        if bits and bits[0] > ONE:
            first = bits[0] // WORD * WORD
            if bits == [*range(first, first + self.nodes[first // WORD].width)]:
                return first // WORD
        if (key := tuple(bits)) not in self._numbers:
            self._numbers[key] = number = self.new(Node(Op.GATHER, max(len(bits), 1)))[0] // WORD
            self.connect(number, bits)
        return self._numbers[key]

    def connect(self, number: int, bits: Bits) -> None:
        """Give a gather its bits. Runs become one piece each, and so do the copies of one bit."""
        runs: list[list[int]] = []
        for at, bit in ((at, bit) for at, bit in enumerate(bits) if bit > ONE):
            if runs and bit % WORD and runs[-1][:2] == [bit - runs[-1][2], at - runs[-1][2]]:
                runs[-1][2] += 1
            else:
                runs.append([bit, at, 1])
        factors: dict[tuple[int, int], int] = {}
        for bit, at, length in runs:
            factors[bit, length] = factors.get((bit, length), 0) | 1 << at
        self.pieces[number] = [
            Piece(*divmod(bit, WORD), (1 << length) - 1, factor)
            for (bit, length), factor in factors.items()
        ]
        ones = sum(1 << at for at, bit in enumerate(bits) if bit == ONE)
        self.nodes[number] = self.nodes[number]._replace(value=ones)

    def apply(self, op: Op, width: int, *operands: Bits, select: int | None = None) -> list[int]:
        numbers = [*map(self.word, operands), *(() if select is None else divmod(select, WORD))]
        node = Node(op, width, *numbers)
        if node not in self._numbers:
            self._numbers[node] = self.new(node)[0] // WORD
        first = WORD * self._numbers[node]
        return [*range(first, first + width)]

    def bitwise(self, op: Op, *operands: Bits, select: int | None = None) -> list[int]:
        """Only the columns that differ from each other and are no mere wire take an operation."""
        columns = list(zip(*operands, strict=True))
        wires = {column: _wire(op, column[0], column[1]) for column in dict.fromkeys(columns)}
        found = {column: bit for column, bit in wires.items() if bit is not None}
        needed = [column for column in wires if column not in found]
        for at in range(0, len(needed), WORD):
            part = needed[at : at + WORD]
            bits = self.apply(op, len(part), *zip(*part, strict=True), select=select)
            found.update(zip(part, bits, strict=True))
        return [found[column] for column in columns]

    def invert(self, bits: Bits) -> list[int]:
        return self.bitwise(Op.XOR, bits, [ONE] * len(bits))

    def mux(self, select: int, low: Bits, high: Bits) -> list[int]:
        if select <= ONE:
            return list(high if select else low)
        return self.bitwise(Op.MUX, low, high, select=select)

    def equal(self, a: Bits, b: Bits) -> int:
        pairs = [(x, y) for x, y in dict.fromkeys(zip(a, b, strict=True)) if x != y]
        if any(max(pair) <= ONE for pair in pairs):
            return ZERO
        if len(pairs) == 1 and pairs[0][1] == ONE:
            return pairs[0][0]
        sides = (zip(*pairs[at : at + WORD], strict=True) for at in range(0, len(pairs), WORD))
        parts = [self.apply(Op.EQ, 1, *both)[0] for both in sides]
        return self.all_of(parts) if parts[1:] else parts[0] if parts else ONE

    def all_of(self, bits: Bits) -> int:
        return self.equal(bits, [ONE] * len(bits))

    def any_of(self, bits: Bits) -> int:
        if len(set(bits) - {ZERO}) < 2:
            return max(bits, default=ZERO)
        return self.invert([self.equal(bits, [ZERO] * len(bits))])[0]

    def parity(self, bits: Bits) -> int:
        while len(bits) > 1:
            half = (len(bits) + 1) // 2
            bits = self.bitwise(Op.XOR, bits[:half], extended(bits[half:], half))
        return bits[0]

    def add(self, a: Bits, b: Bits, op: Op = Op.ADD) -> list[int]:
        """Or subtract. Wider operands than a word go limb by limb, with a carry or a borrow."""
        if len(a) <= WORD:
            return self.apply(op, len(a), a, b)
        bits, carry = list[int](), ZERO
        for x, y in zip(chunks(a, _LIMB), chunks(b, _LIMB), strict=True):
            limb = self.apply(op, len(x) + 1, x, y)
            *limb, carry = self.apply(op, len(limb), limb, [carry]) if carry else limb
            bits += limb
        return bits

    def below(self, a: Bits, b: Bits, is_signed: bool = False) -> int:
        wider = (extended(x, len(a) + 1, is_signed) for x in (a, b))
        return self.add(next(wider), next(wider), Op.SUB)[-1]

    def multiply(self, a: Bits, b: Bits) -> list[int]:
        if (width := len(a)) <= WORD:
            return self.apply(Op.MUL, width, a, b)
        total = [ZERO] * width
        for i, x in enumerate(chunks(a, _LIMB)):
            for j, y in enumerate(chunks(b[: width - _LIMB * i], _LIMB)):
                at = _LIMB * (i + j)
                product = extended(self.apply(Op.MUL, WORD, x, y), width - at)
                total[at:] = self.add(total[at:], product) if i or j else product
        return total

    def divide(self, a: Bits, b: Bits) -> tuple[list[int], list[int]]:
        """The unsigned quotient and remainder."""
        quotient, rest = list[int](), [ZERO] * len(a)
        for bit in reversed(a):
            *less, borrow = self.add([bit, *rest, ZERO], extended(b, len(a) + 2), Op.SUB)
            rest = self.mux(borrow, less[:-1], [bit, *rest[:-1]])
            quotient[:0] = self.invert([borrow])
        return quotient, rest

    def negated_if(self, condition: int, bits: Bits) -> list[int]:
        return self.mux(condition, bits, self.add([ZERO] * len(bits), bits, Op.SUB))

    def shift_down(self, bits: Bits, amount: Bits, width: int, fill: int = ZERO) -> list[int]:
        """The lowest `width` bits of the result. Each stage drops those that none can reach."""
        stages = max(len(bits) - 1, 1).bit_length()
        for stage in reversed(range(min(stages, len(amount)))):
            reach = sum(1 << n for n in range(stage) if amount[n] != ZERO)
            size = min(width + reach, len(bits))
            higher = [*bits[1 << stage :][:size], *[fill] * size][:size]
            bits = self.mux(amount[stage], bits[:size], higher)
        kept = [*bits, *[fill] * width][:width]
        return self.mux(self.any_of(amount[stages:]), kept, [fill] * width)

    def shift_up(self, bits: Bits, amount: Bits) -> list[int]:
        stages = max(len(bits) - 1, 1).bit_length()
        for stage, select in enumerate(amount[:stages]):
            bits = self.mux(select, bits, [*[ZERO] * (1 << stage), *bits][: len(bits)])
        return self.mux(self.any_of(amount[stages:]), bits, [ZERO] * len(bits))


def _wire(op: Op, a: int, b: int) -> int | None:
    """The bit that an operation on these two comes to, if it needs none."""
    if op is Op.XOR:
        return ZERO if a == b else max(a, b) if min(a, b) == ZERO else None
    if a == b:
        return a
    if op in (Op.AND, Op.OR) and min(a, b) <= ONE:
        return max(a, b) if min(a, b) == (op is Op.AND) else min(a, b)
    return None
