"""Terms in SMT-LIB's theory of bit vectors. Z3 and Boogie both get their formulas through here."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.terms import Term, Word

Expression = TypeVar("Expression")

_NAMES = {op: f"bv{op}" for op in ("add", "sub", "and", "or", "xor", "shl", "lshr", "ashr", "mul")}
# For a divisor of 0 and for overflow, these three are defined as RISC-V defines them.
_NAMES |= {op: f"bv{op}" for op in ("udiv", "urem", "srem")}
_COMPARISONS = {"eq": "=", "ult": "bvult", "slt": "bvslt"}
_SIGNED_FACTORS = {
    "high_signed": (True, True),
    "high_mixed": (True, False),
    "high_unsigned": (False, False),
}


class Lowering(ABC, Generic[Expression]):
    """`lowered` has each term's expression, and whether that is a Boolean and not a word."""

    def __init__(self) -> None:
        self.lowered: dict[Term, tuple[Expression, bool]] = {}

    @abstractmethod
    def constant(self, value: int) -> Expression: ...

    @abstractmethod
    def apply(self, function: str, *args: Expression) -> Expression:
        """`function` is SMT-LIB's name for it."""

    @abstractmethod
    def high_product(self, x: Expression, y: Expression, signed: tuple[bool, bool]) -> Expression:
        """The upper half of the product."""

    def word(self, x: Word) -> Expression:
        if isinstance(x, int):
            return self.constant(x)
        expression, is_boolean = self.lowered[x]
        if is_boolean:
            return self.apply("ite", expression, self.constant(1), self.constant(0))
        return expression

    def truth(self, x: Word) -> Expression:
        if isinstance(x, Term) and self.lowered[x][1]:
            return self.lowered[x][0]
        return self.apply("=", self.word(x), self.constant(1))

    def operation(self, term: Term) -> tuple[Expression, bool]:
        """Lower a term that is no input or table, and whose arguments are lowered."""
        op, args = term.op, term.args
        if op == "shared":
            return self.lowered[args[0]]
        if op in ("and", "or", "xor", "ite") and all(map(self._is_boolean, args)):
            return self.apply(op, *map(self.truth, args)), True
        if op == "ite":
            return self.apply(op, self.truth(args[0]), *map(self.word, args[1:])), False

        x, y = map(self.word, args)
        if op in _COMPARISONS:
            return self.apply(_COMPARISONS[op], x, y), True
        if op in _SIGNED_FACTORS:
            return self.high_product(x, y, _SIGNED_FACTORS[op]), False
        if op == "sdiv":
            by_zero = self.apply("=", y, self.constant(0))
            return self.apply(
                "ite", by_zero, self.constant(t.MASK), self.apply("bvsdiv", x, y)
            ), False
        return self.apply(_NAMES[op], x, y), False

    @staticmethod
    def _is_boolean(x: Word) -> bool:
        return (x if isinstance(x, int) else x.hi) <= 1
