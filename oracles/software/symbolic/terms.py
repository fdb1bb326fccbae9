"""Terms as wide as a register, over a program's inputs.

A constant is a plain `int`, and a condition is 0 or 1.

One term stands for both executions, and `twin` gives the second one's where it is needed. Terms are
ours and not Z3's because nearly all of them never reach the solver, and these cost far less.

Every constructor keeps the exact value. Ranges and known bits hold for all inputs, on any path.
"""

import gc
import os
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from revizor_rtl.models.isa.spec.expressions import arithmetic

XLEN, BYTES, MASK, SIGN = 32, 4, 0xFFFF_FFFF, 0x8000_0000
"""Those of the present `workspace`, so they must not be imported by name."""
_ANY = (1 << 64) - 1
SMALL = 24
"""Terms up to this depth are interned, so that equal addresses and conditions are one object."""

_MAX_INTERNED = 1 << 20
_FEW, _MAX_STEPS = 64, 4


class Origin(NamedTuple):
    """A named input: one word, or an array of bytes."""

    name: str
    secret: bool = False
    second: bool = False  # the second execution's copy of a secret


class Term:
    __slots__ = ("args", "bits", "depth", "hi", "lo", "op", "secret")

    def __init__(
        self, op: str, args: tuple[Any, ...], secret: bool, lo: int, hi: int, bits: int, depth: int
    ) -> None:
        self.op, self.args, self.depth = op, args, depth
        self.secret = secret  # it mentions a secret, and so may depend on one
        self.lo, self.hi, self.bits = lo, hi, bits  # its unsigned range, and the bits it may set


Word: TypeAlias = int | Term
Binary = Callable[[Word, Word], Word]
_interned: dict[tuple[object, ...], Term] = {}


_lock = threading.RLock()
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.RLock()))


def _set_width(xlen: int) -> None:
    global XLEN, BYTES, MASK, SIGN
    XLEN, BYTES, MASK, SIGN = xlen, xlen // 8, (1 << xlen) - 1, 1 << xlen - 1
    _interned.clear()


@contextmanager
def workspace(xlen: int = 32) -> Iterator[None]:
    """Terms have this width inside it. One thread at a time has a workspace.

    Terms form no cycles, and the collector would walk millions of them again and again.
    """
    with _lock:
        outer, collecting = XLEN, gc.isenabled()
        gc.disable()
        _set_width(xlen)
        try:
            yield
        finally:
            _set_width(outer)
            if collecting:
                gc.enable()


def make(op: str, args: tuple[Any, ...], lo: int = 0, hi: int = _ANY, bits: int = _ANY) -> Word:
    bits &= MASK
    if hi > bits:
        hi = bits
    if lo == hi:
        return lo
    if hi < SIGN:
        bits &= (1 << hi.bit_length()) - 1
    secret, depth = False, 0
    for arg in args:
        if type(arg) is Term:
            if arg.secret:
                secret = True
            if arg.depth > depth:
                depth = arg.depth
        elif type(arg) is Origin:
            secret = arg.secret
    term = Term(op, args, secret and op != "shared", lo, hi, bits, depth + 1)
    if depth >= SMALL:
        return term
    if len(_interned) > _MAX_INTERNED:
        _interned.clear()
    return _interned.setdefault((op, args, lo, hi), term)


def bounds(x: Word) -> tuple[int, int, int]:
    return (x, x, x) if isinstance(x, int) else (x.lo, x.hi, x.bits)


def is_secret(x: Word) -> bool:
    return not isinstance(x, int) and x.secret


def signed(value: int) -> int:
    return (value ^ SIGN) - SIGN


def variable(origin: Origin, lo: int = 0, hi: int = _ANY) -> Word:
    return make("variable", (origin,), lo, hi)


def element(origin: Origin, index: Word) -> Word:
    return make("element", (origin, index), hi=0xFF)


def shared(x: Word) -> Word:
    """The first execution's value of `x`, in both executions."""
    return make("shared", (x,), *bounds(x)) if is_secret(x) else x


def within(x: Word, lo: int, hi: int) -> Word:
    """`x` where it is in this range, and otherwise `lo`: for a path that has shown that it is."""
    return make("ite", (between(x, lo, hi), x, lo), lo, hi, bounds(x)[2] | lo)


def split(x: Word) -> tuple[Term | None, int]:
    """A base and a constant offset."""
    if isinstance(x, int):
        return None, x
    if x.op == "add" and isinstance(x.args[1], int):
        return x.args[0], x.args[1]
    return x, 0


def summands(x: Word, levels: int = 4) -> list[Word]:
    if isinstance(x, int) or x.op != "add" or not levels:
        return [x]
    return summands(x.args[0], levels - 1) + summands(x.args[1], levels - 1)


def _sum(x: Term, y: Word) -> Word:
    if isinstance(y, int):
        lo, hi, bits = x.lo + y, x.hi + y, x.bits | y
    else:
        lo, hi, bits = x.lo + y.lo, x.hi + y.hi, x.bits | y.bits
    if lo >> XLEN != hi >> XLEN:
        lo, hi = 0, MASK
    return make("add", (x, y), lo & MASK, hi & MASK, MASK if bits & 1 else -(bits & -bits) & MASK)


def add(x: Word, y: Word) -> Word:
    if isinstance(x, int) and isinstance(y, int):
        return x + y & MASK
    if isinstance(x, Term) and isinstance(y, Term) and x.depth >= SMALL:
        return _sum(x, y)  # data, in all likelihood, and not an address to put in normal form
    (first, offset), (second, more) = split(x), split(y)
    offset = offset + more & MASK
    base = _sum(first, second) if first and second else first or second or 0
    if isinstance(base, int):
        return base + offset & MASK
    return _sum(base, offset) if offset else base


def _cancel(x: Word, y: Word) -> tuple[Word, Word]:
    """Take from both sums what they have in common."""
    if isinstance(x, int) or isinstance(y, int):
        return x, y
    left, right = summands(x), summands(y)
    common = [part for part in dict.fromkeys(left) if not isinstance(part, int) and part in right]
    if not common:
        return x, y
    for part in common:
        left.remove(part)
        right.remove(part)
    return fold(add, left, 0), fold(add, right, 0)


def sub(x: Word, y: Word) -> Word:
    x, y = _cancel(x, y)
    if isinstance(y, int):
        return add(x, -y & MASK)
    (x_lo, x_hi, _), (y_lo, y_hi, _) = bounds(x), bounds(y)
    lo, hi = x_lo - y_hi, x_hi - y_lo
    return make("sub", (x, y), *((lo & MASK, hi & MASK) if lo >> XLEN == hi >> XLEN else (0, MASK)))


def and_(x: Word, y: Word) -> Word:
    if isinstance(x, int):
        return x & y if isinstance(y, int) else and_(y, x)
    if not isinstance(y, int):
        return x if x is y else make("and", (x, y), 0, min(x.hi, y.hi), x.bits & y.bits)
    if not x.bits & ~y:
        return x
    if x.op == "or":
        for kept, dropped in (x.args, x.args[::-1]):
            if not bounds(dropped)[2] & y and x.depth < SMALL:
                return and_(kept, y)
    elif x.op == "and" and isinstance(x.args[1], int):
        return and_(x.args[0], x.args[1] & y)
    elif x.op == "add" and isinstance(x.args[1], int) and not y & y + 1 and x.args[1] > y:
        return and_(add(x.args[0], x.args[1] & y), y)  # one term for a base's alignment
    low = (1 << (x.lo ^ x.hi).bit_length()) - 1  # above these bits, the range fixes the value
    return make("and", (x, y), x.lo & y & ~low, min(x.hi, (x.hi | low) & y), x.bits & y)


def or_(x: Word, y: Word) -> Word:
    if isinstance(x, int):
        return x | y if isinstance(y, int) else or_(y, x)
    if x is y or y == 0:
        return x
    lo, hi, bits = bounds(y)
    if not x.bits & bits:
        return make("or", (x, y), x.lo + lo, x.hi + hi, x.bits | bits)
    return make("or", (x, y), max(x.lo, lo), MASK, x.bits | bits)


def xor(x: Word, y: Word) -> Word:
    if isinstance(x, int):
        return x ^ y if isinstance(y, int) else xor(y, x)
    if x is y:
        return 0
    if y == 0:
        return x
    if x.op == "xor" and y in x.args:
        other: Word = x.args[y == x.args[0]]
        return other
    return make("xor", (x, y), 0, MASK, x.bits | bounds(y)[2])


def shl(x: Word, n: Word) -> Word:
    """Like the other shifts, it takes an amount below the width."""
    if not isinstance(n, int):
        return make("shl", (x, n), 0, min(bounds(x)[1] << min(n.hi, XLEN - 1), MASK))
    if isinstance(x, int):
        return x << n & MASK
    if n == 0:
        return x
    if x.hi << n > MASK:
        return make("shl", (x, n), 0, MASK, x.bits << n & MASK)
    return make("shl", (x, n), x.lo << n, x.hi << n, x.bits << n & MASK)


def lshr(x: Word, n: Word) -> Word:
    if not isinstance(n, int):
        return make("lshr", (x, n), 0, bounds(x)[1])
    if isinstance(x, int):
        return x >> n
    if n == 0:
        return x
    if x.op == "shl" and x.args[1] == n:
        return and_(x.args[0], MASK >> n)
    return make("lshr", (x, n), x.lo >> n, x.hi >> n, x.bits >> n)


def ashr(x: Word, n: Word) -> Word:
    if isinstance(x, int) and isinstance(n, int):
        return signed(x) >> n & MASK
    if bounds(x)[1] < SIGN:
        return lshr(x, n)
    if isinstance(x, Term) and x.op == "shl" and isinstance(n, int) and x.args[1] == n:
        inner: Word = x.args[0]  # RV64 extends what is extended already, again and again
        if isinstance(inner, Term) and inner.op == "ashr" and bounds(inner.args[1])[0] >= n:
            return inner
    return x if n == 0 else make("ashr", (x, n))


def mul(x: Word, y: Word) -> Word:
    if isinstance(x, int):
        return x * y & MASK if isinstance(y, int) else mul(y, x)
    if y == 1:
        return x
    lo, hi, bits = bounds(y)
    bits = -((bits & -bits) * (x.bits & -x.bits)) & MASK
    if x.hi * hi > MASK:
        return make("mul", (x, y), 0, MASK, bits)
    return make("mul", (x, y), x.lo * lo, x.hi * hi, bits)


COSTLY = ("high_signed", "high_mixed", "high_unsigned", "sdiv", "udiv", "srem", "urem")
"""The operators that are never simplified, and that a solver is slow at."""


def _arithmetic(op: str) -> Binary:
    def build(x: Word, y: Word) -> Word:
        if isinstance(x, int) and isinstance(y, int):
            return arithmetic(XLEN)[op](x, y)
        (_, x_hi, _), (y_lo, y_hi, _) = bounds(x), bounds(y)
        hi = MASK
        if op == "high_unsigned":
            hi = x_hi * y_hi >> XLEN
        elif y_lo and op in ("udiv", "urem"):
            hi = x_hi // y_lo if op == "udiv" else min(x_hi, y_hi - 1)
        return make(op, (x, y), 0, hi)

    return build


def eq(x: Word, y: Word) -> Word:
    x, y = _cancel(x, y)
    if isinstance(x, int):
        return int(x == y) if isinstance(y, int) else eq(y, x)
    lo, hi, _ = bounds(y)
    if x is y or hi < x.lo or x.hi < lo:
        return int(x is y)
    if isinstance(y, int):
        base, offset = split(x)
        if y & ~x.bits:
            return 0
        if x.hi == 1:
            return x if y else not_(x)
        if base and offset:
            return eq(base, y - offset & MASK)
        if x.op == "ite" and isinstance(x.args[1], int) and isinstance(x.args[2], int):
            return ite(x.args[0], int(x.args[1] == y), int(x.args[2] == y))
    return make("eq", (x, y), 0, 1)


def ult(x: Word, y: Word) -> Word:
    (x_lo, x_hi, _), (y_lo, y_hi, _) = bounds(x), bounds(y)
    if x_hi < y_lo or x_lo >= y_hi or x is y:
        return int(x_hi < y_lo)
    (base, first), (other, second) = split(x), split(y)
    if base and base is other:
        offsets = signed(first), signed(second)
        if base.lo + min(offsets) >= 0 and base.hi + max(offsets) <= MASK:
            return int(offsets[0] < offsets[1])
    return make("ult", (x, y), 0, 1)


def slt(x: Word, y: Word) -> Word:
    if isinstance(x, int) and isinstance(y, int):
        return int(x ^ SIGN < y ^ SIGN)
    return ult(x, y) if bounds(x)[1] | bounds(y)[1] < SIGN else make("slt", (x, y), 0, 1)


def not_(condition: Word) -> Word:
    return xor(condition, 1)


def ne(x: Word, y: Word) -> Word:
    return not_(eq(x, y))


def between(x: Word, lo: int, hi: int) -> Word:
    x_lo, x_hi, _ = bounds(x)
    if x_hi < lo or hi < x_lo or hi < lo:
        return 0
    return 1 if lo <= x_lo and x_hi <= hi else ult(sub(x, lo), hi - lo + 1)


def ite(condition: Word, x: Word, y: Word) -> Word:
    if isinstance(condition, int):
        return x if condition else y
    if x == y:
        return x
    (x_lo, x_hi, x_bits), (y_lo, y_hi, y_bits) = bounds(x), bounds(y)
    if x_hi <= 1 and y_hi <= 1 and (isinstance(x, int) or isinstance(y, int)):
        return or_(and_(condition, x), and_(not_(condition), y))
    return make("ite", (condition, x, y), min(x_lo, y_lo), max(x_hi, y_hi), x_bits | y_bits)


def chosen(guards: Sequence[Word], values: Sequence[Word]) -> Word:
    """The value whose guard holds. The guards are disjoint, and one of them does."""
    result = values[-1]
    for guard, value in zip(guards[:-1], values[:-1], strict=True):
        result = ite(guard, value, result)
    return result


def fold(operator: Binary, words: Iterable[Word], start: Word) -> Word:
    for word in words:
        start = operator(start, word)
    return start


def byte(x: Word, number: Word) -> Word:
    return and_(lshr(x, shl(and_(number, BYTES - 1), 3)), 0xFF)


def join(parts: Iterable[Word]) -> Word:
    """A word from its bytes, the lowest first."""
    return fold(or_, (shl(part, 8 * number) for number, part in enumerate(parts)), 0)


OPERATORS: dict[str, Callable[..., Word]] = {
    "add": add,
    "sub": sub,
    "and": and_,
    "or": or_,
    "xor": xor,
    "shl": shl,
    "lshr": lshr,
    "ashr": ashr,
    "mul": mul,
    "eq": eq,
    "ult": ult,
    "slt": slt,
    "ite": ite,
    "shared": shared,
    **{op: _arithmetic(op) for op in COSTLY},
}
"""How to build, or on constants to compute, every term that is not an input or a table."""


def postorder(
    roots: Iterable[Word], done: Container[Term] = (), enter: Callable[[Term], bool] | None = None
) -> Iterator[Term]:
    """Each term under `roots` after its arguments, skipping `done`, which the caller may fill.

    The arguments of a term that `enter` refuses are left out. Terms are too deep for recursion.
    """
    seen: set[Term] = set()
    stack = [(root, False) for root in roots if isinstance(root, Term)]
    while stack:
        term, expanded = stack.pop()
        if expanded:
            yield term
        elif term not in seen and term not in done:
            seen.add(term)
            stack.append((term, True))
            if enter is None or enter(term):
                stack += [(arg, False) for arg in term.args if type(arg) is Term]


class Twins:
    """Terms as the second execution has them. What mentions no secret is shared with the first."""

    def __init__(self) -> None:
        self._twins: dict[Term, Word] = {}

    def __call__(self, x: Word) -> Word:
        if isinstance(x, int) or not x.secret:
            return x
        twins = self._twins
        for term in postorder([x], twins, lambda term: term.secret):
            args = tuple([twins.get(arg, arg) for arg in term.args])
            if type(args[0]) is Origin and args[0].secret:
                args = (args[0]._replace(second=True), *args[1:])
            twins[term] = make(term.op, args, term.lo, term.hi, term.bits) if term.secret else term
        return twins[x]

    def differs(self, x: Word) -> Word:
        return ne(x, self(x))

    def both(self, conditions: Iterable[Word]) -> list[Word]:
        return list(dict.fromkeys(side for one in conditions for side in (one, self(one))))


def substitute(x: Word, values: dict[Term, Word]) -> Word:
    """Replace terms by `values`, which also gains each term that is rebuilt on the way."""
    for term in postorder([x], values):
        args = tuple([values.get(arg, arg) for arg in term.args])
        if args == term.args:
            values[term] = term
        elif term.op in OPERATORS:
            values[term] = OPERATORS[term.op](*args)
        else:
            values[term] = make(term.op, args, term.lo, term.hi, term.bits)
    return x if isinstance(x, int) else values[x]


def stride(x: Term | None) -> int:
    """A power of two that divides it."""
    return x.bits & -x.bits if x else 1 << XLEN


def tightened(x: Word, source: Word) -> Word:
    """`x` with its exact range, if it is a function of `source` and that has few values."""
    if isinstance(x, int) or isinstance(source, int) or x.depth > source.depth + _MAX_STEPS:
        return x
    step = stride(source)
    given = range(source.lo & -step, source.hi + 1, step)
    results = [substitute(x, {source: value}) for value in given[: _FEW + 1]]
    values = [value for value in results if isinstance(value, int)]
    if len(values) < len(given):
        return x
    return make(x.op, x.args, min(values), max(values), reduce(int.__or__, values))


def cases(x: Word, limit: int) -> list[tuple[Word, Word]]:
    """The alternatives of a public choice, with their conditions, if there are at most `limit`."""
    found: list[tuple[Word, Word]] = []
    pending: list[tuple[Word, Word]] = [(1, x)]
    while pending:
        condition, value = pending.pop()
        base, offset = split(value)
        # A choice with a narrower range than its alternatives is from `within`.
        if (
            not base
            or base.op != "ite"
            or is_secret(base.args[0])
            or bounds(base.args[1])[1] > base.hi
        ):
            found.append((condition, value))
            continue
        choice, first, second = base.args
        pending.append((and_(condition, choice), add(first, offset)))
        pending.append((and_(condition, not_(choice)), add(second, offset)))
        if len(found) + len(pending) > limit:
            return [(1, x)]
    return found
