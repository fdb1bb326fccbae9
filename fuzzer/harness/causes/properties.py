"""Which property of its operands decides what an instruction does on a design.

The answer is found by running the instruction by itself on operands that we choose. So it is the
same for every test case that one bug fails, whatever else that does.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from random import Random

from revizor_rtl.fuzzer.harness.causes.steps import Point

Behaviour = Callable[[Sequence[Point]], Sequence[Hashable]]
View = Callable[[int, int], Hashable]

ANY_OPERANDS = "operands"


def _magnitude(value: int, xlen: int) -> int:
    return (1 << xlen) - value if value >> xlen - 1 else value


@cache
def views(xlen: int) -> dict[str, View]:
    """Properties that sort all operands into kinds. The least telling come first."""
    top = xlen - 1
    return {
        "rs1-zero": lambda x, y: not x,
        "rs2-zero": lambda x, y: not y,
        "zero": lambda x, y: (not x, not y),
        "rs1-sign": lambda x, y: x >> top,
        "rs2-sign": lambda x, y: y >> top,
        "signs": lambda x, y: (x >> top, y >> top),
        "amount": lambda x, y: y & top,
        "rs1-bit-length": lambda x, y: x.bit_length(),
        "rs2-bit-length": lambda x, y: y.bit_length(),
        "rs1-magnitude": lambda x, y: (x >> top, _magnitude(x, xlen).bit_length()),
        "rs2-magnitude": lambda x, y: (y >> top, _magnitude(y, xlen).bit_length()),
        "rs1-weight": lambda x, y: x.bit_count(),
        "rs2-weight": lambda x, y: y.bit_count(),
        "rs1": lambda x, y: x,
        "rs2": lambda x, y: y,
        ANY_OPERANDS: lambda x, y: (x, y),
    }


_RELATIONS: dict[str, tuple[Callable[[int, int], int], Callable[[int, int], tuple[int, int]]]] = {
    "rs1": (lambda x, y: x, lambda value, free: (value, free)),
    "rs2": (lambda x, y: y, lambda value, free: (free, value)),
    "xor": (lambda x, y: x ^ y, lambda value, free: (free, free ^ value)),
    "sum": (lambda x, y: x + y, lambda value, free: (free, value - free)),
    "difference": (lambda x, y: x - y, lambda value, free: (value + free, free)),
}
"""Quantities of which one rare value may be a trigger, and how to make operands that have it."""

_USUAL_NAMES = {"xor=0x0": "equal", "xor=0xffffffff": "complement", "sum=0x0": "negated"}
_USUAL_NAMES["xor=0xffffffffffffffff"] = "complement"
TRIGGERS = (*_RELATIONS, "result", ANY_OPERANDS)
NAMES = (*views(32), *dict.fromkeys(_USUAL_NAMES.values()))

# Values that share a length, a weight, a sign or their low bits, so that each view is tested.
_FIRST = (0, 2, 3, 0x23, 0x3C, 0x9F, 0x8A23, 0xF006, 0x5B3A_7C42, 0x7000_0003, 0x8000_0002)
_SECOND = (0, 4, 7, 0x27, 0x39, 0xE4, 0x9127, 0xC811, 0x4D96_E1A4, 0x6000_0007, 0x8000_0011)


class Dependence:
    """How one instruction's `behaviour` depends on its operands."""

    def __init__(self, behaviour: Behaviour, xlen: int) -> None:
        self._behaviour, self._xlen, self._all = behaviour, xlen, (1 << xlen) - 1
        random = Random(0)
        self._words = [random.getrandbits(xlen) for _ in range(12)]
        first, second = ([x << xlen - 32 if x >> 16 else x for x in xs] for xs in (_FIRST, _SECOND))
        pairs = product((*first, -29 & self._all), (*second, -39 & self._all))
        self._sample = [Point(x, y) for x, y in pairs if x or y]  # two zeros are also equal

    @cached_property
    def view(self) -> str | None:
        """The least that decides it, rare triggers aside. None if common operands are all alike."""
        seen = self._behaviour(self._sample)
        if len(set(seen)) == 1:
            return None

        def decides(view: View) -> bool:
            kinds = [view(x, y) for x, y, _ in self._sample]
            return len(set(zip(kinds, seen, strict=True))) == len(set(kinds))

        return next(name for name, view in views(self._xlen).items() if decides(view))

    @cached_property
    def usual(self) -> Hashable | None:
        """What it does on random operands, if that is always the same."""
        first, *others = set(self._behaviour([*map(Point, self._words[::2], self._words[1::2])]))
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
        view = views(self._xlen)[self.view]
        kind = view(point.x, point.y)
        x = next(
            (x for x in self._changed(point.x, self._words[:4]) if view(x, point.y) == kind),
            point.x,
        )
        y = next(
            (y for y in self._changed(point.y, self._words[4:8]) if view(x, y) == kind), point.y
        )
        return [Point(x, y)]

    def _trigger(self, point: Point) -> str | None:
        """A trigger is one value: with a single bit of it changed, nothing happens."""

        def are_usual(points: list[Point]) -> bool:
            return set(self._behaviour(points)) == {self.usual}

        def made(operands: tuple[int, int]) -> Point:
            return Point(operands[0] & self._all, operands[1] & self._all)

        (odd,) = self._behaviour([point])
        bits = [1 << bit for bit in range(0, self._xlen, 3)]
        for name, (quantity, make) in _RELATIONS.items():
            value = quantity(point.x, point.y) & self._all
            if set(self._behaviour([made(make(value, free)) for free in self._words[:4]])) == {odd}:
                is_rare = are_usual([made(make(value ^ bit, self._words[0])) for bit in bits])
                return f"{name}={value:#x}" if is_rare else None
        near = [Point(point.x ^ a, point.y ^ b) for bit in bits for a, b in ((bit, 0), (0, bit))]
        return f"{ANY_OPERANDS}={point.x:#x}/{point.y:#x}" if are_usual(near) else None

    def _changed(self, value: int, noises: Sequence[int]) -> Iterator[int]:
        """Other values, the least alike first."""
        below_top = (1 << max(_magnitude(value, self._xlen).bit_length() - 2, 0)) - 1
        for mask, noise in product((self._all, -self._xlen, below_top), noises):
            yield value ^ noise & mask
        yield (value << 7 | value >> self._xlen - 7) & self._all
