"""Which property of its operands decides what an instruction does on a design.

The answer is found by running the instruction by itself on operands that we choose. So it is the
same for every test case that one bug fails, whatever else that does.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import product
from random import Random

from revizor_rtl.contracts.contract import ALL_BITS
from revizor_rtl.fuzzer.harness.causes.steps import Point

Behaviour = Callable[[Sequence[Point]], Sequence[Hashable]]
View = Callable[[int, int], Hashable]

ANY_OPERANDS = "operands"


def _magnitude(value: int) -> int:
    return -value & ALL_BITS if value >> 31 else value


VIEWS: dict[str, View] = {
    "rs1-zero": lambda x, y: not x,
    "rs2-zero": lambda x, y: not y,
    "zero": lambda x, y: (not x, not y),
    "rs1-sign": lambda x, y: x >> 31,
    "rs2-sign": lambda x, y: y >> 31,
    "signs": lambda x, y: (x >> 31, y >> 31),
    "amount": lambda x, y: y & 31,
    "rs1-bit-length": lambda x, y: x.bit_length(),
    "rs2-bit-length": lambda x, y: y.bit_length(),
    "rs1-magnitude": lambda x, y: (x >> 31, _magnitude(x).bit_length()),
    "rs2-magnitude": lambda x, y: (y >> 31, _magnitude(y).bit_length()),
    "rs1-weight": lambda x, y: x.bit_count(),
    "rs2-weight": lambda x, y: y.bit_count(),
    "rs1": lambda x, y: x,
    "rs2": lambda x, y: y,
    ANY_OPERANDS: lambda x, y: (x, y),
}
"""Properties that sort all operands into kinds. The least telling come first."""

_RELATIONS: dict[str, tuple[Callable[[int, int], int], Callable[[int, int], Point]]] = {
    "rs1": (lambda x, y: x, lambda value, free: Point(value, free)),
    "rs2": (lambda x, y: y, lambda value, free: Point(free, value)),
    "xor": (lambda x, y: x ^ y, lambda value, free: Point(free, free ^ value)),
    "sum": (
        lambda x, y: x + y & ALL_BITS,
        lambda value, free: Point(free, value - free & ALL_BITS),
    ),
    "difference": (
        lambda x, y: x - y & ALL_BITS,
        lambda value, free: Point(value + free & ALL_BITS, free),
    ),
}
"""Quantities of which one rare value may be a trigger, and how to make operands that have it."""

_USUAL_NAMES = {"xor=0x0": "equal", "xor=0xffffffff": "complement", "sum=0x0": "negated"}
TRIGGERS = (*_RELATIONS, "result", ANY_OPERANDS)
NAMES = (*VIEWS, *_USUAL_NAMES.values())

# Values that share a length, a weight, a sign or their low bits, so that each view is tested.
_FIRST = (0, 2, 3, 0x23, 0x3C, 0x9F, 0x8A23, 0xF006, 0x5B3A_7C42, 0x7000_0003, 0x8000_0002)
_SECOND = (0, 4, 7, 0x27, 0x39, 0xE4, 0x9127, 0xC811, 0x4D96_E1A4, 0x6000_0007, 0x8000_0011)
_SAMPLE = [*map(Point._make, product((*_FIRST, 0xFFFF_FFE3), (*_SECOND, 0xFFFF_FFD9), [0]))]
_SAMPLE.remove(Point(0, 0))  # which are also equal
_RANDOM = Random(0)
_WORDS = [_RANDOM.getrandbits(32) for _ in range(12)]
_ORDINARY = [Point(x, y) for x, y in zip(_WORDS[::2], _WORDS[1::2], strict=True)]


class Dependence:
    """How one instruction's `behaviour` depends on its operands."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour

    @cached_property
    def view(self) -> str | None:
        """The least that decides it, rare triggers aside. None if common operands are all alike."""
        seen = self._behaviour(_SAMPLE)
        if len(set(seen)) == 1:
            return None

        def decides(view: View) -> bool:
            kinds = [view(x, y) for x, y, _ in _SAMPLE]
            return len(set(zip(kinds, seen, strict=True))) == len(set(kinds))

        return next(name for name, view in VIEWS.items() if decides(view))

    @cached_property
    def usual(self) -> Hashable | None:
        """What it does on random operands, if that is always the same."""
        first, *others = set(self._behaviour(_ORDINARY))
        return None if others else first

    def name(self, points: Sequence[Point], result: Callable[[Point], str | None]) -> str:
        """The property that explains what it does at these points.

        `result` names a point's result, if all operands that give it behave as the point does.
        """
        seen = dict(zip(points, self._behaviour(points), strict=True))
        strays = points
        if self.view and self.view != ANY_OPERANDS:
            strays = [p for p in points if {seen[p]} != {*self._behaviour(self._mates(p))}]
            if not strays:
                return self.view
        for point in strays if self.usual is not None else ():
            if seen[point] != self.usual and (name := result(point) or self._trigger(point)):
                return _USUAL_NAMES.get(name, name)
        return ANY_OPERANDS

    def _mates(self, point: Point) -> list[Point]:
        """Operands as unlike these as they can be, and yet of the same kind."""
        assert self.view
        view = VIEWS[self.view]
        kind = view(point.x, point.y)
        x = next((x for x in _changed(point.x, _WORDS[:4]) if view(x, point.y) == kind), point.x)
        y = next((y for y in _changed(point.y, _WORDS[4:8]) if view(x, y) == kind), point.y)
        return [Point(x, y)]

    def _trigger(self, point: Point) -> str | None:
        """A trigger is one value: with a single bit of it changed, nothing happens."""

        def are_usual(points: list[Point]) -> bool:
            return set(self._behaviour(points)) == {self.usual}

        (odd,) = self._behaviour([point])
        bits = [1 << bit for bit in range(0, 32, 3)]
        for name, (quantity, make) in _RELATIONS.items():
            value = quantity(point.x, point.y)
            if set(self._behaviour([make(value, free) for free in _WORDS[:4]])) == {odd}:
                is_rare = are_usual([make(value ^ bit, _WORDS[0]) for bit in bits])
                return f"{name}={value:#x}" if is_rare else None
        near = [Point(point.x ^ a, point.y ^ b) for bit in bits for a, b in ((bit, 0), (0, bit))]
        return f"{ANY_OPERANDS}={point.x:#x}/{point.y:#x}" if are_usual(near) else None


def _changed(value: int, noises: Sequence[int]) -> Iterator[int]:
    """Other values, the least alike first."""
    below_top = (1 << max(_magnitude(value).bit_length() - 2, 0)) - 1
    for mask, noise in product((ALL_BITS, ALL_BITS - 31, below_top), noises):
        yield value ^ noise & mask
    yield (value << 7 | value >> 25) & ALL_BITS
