"""`Valuation`: a value for each input of both executions, and so for every term."""

from collections.abc import Iterable, Mapping
from random import Random

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.terms import OPERATORS, Origin, Term, Word, postorder

Key = tuple[Origin, int]
"""A variable and 0, or an array and an index."""

_Lanes = tuple[int, ...]


def first_of(key: Key) -> Key:
    return key[0]._replace(second=False), key[1]


def second_of(key: Key) -> Key:
    return key[0]._replace(second=key[0].secret), key[1]


class Valuation:
    """An input outside `values` is as low as it can be, or random with a `seed`. With `vary`, the
    second execution's secrets are random too, and otherwise they are the first's.

    `values` gains each input that is read, and only those can have mattered.
    """

    def __init__(self, values: Mapping[Key, int], seed: int = 0, vary: bool = True) -> None:
        self.values, self.seed, self.vary = dict(values), seed, vary
        self.known: dict[Term, int] = {}
        self._lanes: dict[Term, _Lanes] = {}
        self._secrets: dict[Key, int] = {}  # each secret byte's bit in a lane

    def __call__(self, x: Word) -> int:
        if isinstance(x, int):
            return x
        known = self.known
        if x not in known:
            for term in postorder([x], known):
                args = [known[arg] if type(arg) is Term else arg for arg in term.args]
                if operator := OPERATORS.get(term.op):
                    known[term] = operator(*args)  # type: ignore[assignment]
                elif term.op == "table":
                    known[term] = term.args[0].word(args[1])
                else:
                    index = args[1] if term.op == "element" else 0
                    known[term] = self.read((term.args[0], index), term.lo, term.hi)
        return known[x]

    def read(self, key: Key, lo: int = 0, hi: int = 0xFF) -> int:
        if key not in self.values:
            if key[0].second and not self.vary:
                self.values[key] = self.read(first_of(key), lo, hi)
            elif key[0].second or self.seed:
                self.values[key] = Random(f"{self.seed}{key}").randint(lo, hi)
            else:
                self.values[key] = lo
        return self.values[key]

    def inputs_of(self, terms: Iterable[Word]) -> dict[Key, int]:
        """The values of only those inputs that `terms` read."""
        return {
            (term.args[0], self(term.args[1]) if term.op == "element" else 0): self(term)
            for term in postorder(terms)
            if term.op in ("variable", "element")
        }

    def secrets_in(self, x: Word) -> list[Key]:
        """The secret bytes that flow into `x`. For a variable, the index is a byte of it."""
        self(x)
        for term in postorder([x], self._lanes, lambda term: term.secret):
            lanes = self._flow(term) if term.secret else (0,) * t.BYTES
            self._lanes[term] = tuple(
                [lane if term.bits >> 8 * n & 0xFF else 0 for n, lane in enumerate(lanes)]
            )
        union = _union(self._of(x))
        return sorted(key for key, bit in self._secrets.items() if union & bit)

    def _of(self, x: object) -> _Lanes:
        return self._lanes[x] if isinstance(x, Term) else (0,) * t.BYTES

    def _bit(self, origin: Origin, index: int) -> int:
        return self._secrets.setdefault((origin, index), 1 << len(self._secrets))

    def _flow(self, term: Term) -> _Lanes:
        """The secret bytes that flow into each byte of a term."""
        op, args = term.op, term.args
        if op == "variable":
            return tuple(self._bit(args[0], number) for number in range(t.BYTES))
        if op == "ite" and not _union(self._of(args[0])):
            return self._of(args[1] if self(args[0]) else args[2])
        if op in ("shl", "lshr") and not _union(self._of(args[1])):
            shift, lanes = self(args[1]) * (-1 if op == "shl" else 1), self._of(args[0])
            sources = [{(8 * n + shift) // 8, (8 * n + shift + 7) // 8} for n in range(t.BYTES)]
            return tuple(
                _union(tuple(lanes[k] for k in near if 0 <= k < t.BYTES)) for near in sources
            )

        lanes = tuple(_union(column) for column in zip(*map(self._of, args), strict=True))
        if op in ("and", "or", "xor"):
            return lanes
        if op in ("add", "sub", "mul"):
            return tuple(_union(lanes[: n + 1]) for n in range(t.BYTES))
        own = self._bit(args[0], self(args[1])) if op == "element" and args[0].secret else 0
        return (own | _union(lanes),) * t.BYTES


def _union(lanes: _Lanes) -> int:
    union = 0
    for lane in lanes:
        union |= lane
    return union
