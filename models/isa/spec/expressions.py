"""What an instruction computes, as an expression over its operands.

Each consumer of the specification interprets the primitive operators here, and names no mnemonic.
Values are unsigned numbers of the register's width, and a comparison gives 0 or 1.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

CONSTANT = "constant"


@dataclass(frozen=True)
class Expression:
    """An operator with its arguments, an operand by its name, or a constant."""

    name: str
    arguments: tuple["Expression", ...] = ()
    value: int = 0

    def __add__(self, other: "Expression | int") -> "Expression":
        return apply("add", self, other)

    def __sub__(self, other: "Expression | int") -> "Expression":
        return apply("sub", self, other)

    def __mul__(self, other: "Expression | int") -> "Expression":
        return apply("mul", self, other)

    def __and__(self, other: "Expression | int") -> "Expression":
        return apply("and", self, other)

    def __or__(self, other: "Expression | int") -> "Expression":
        return apply("or", self, other)

    def __xor__(self, other: "Expression | int") -> "Expression":
        return apply("xor", self, other)


RS1, RS2, IMM, PC, XLEN = map(Expression, ("rs1", "rs2", "imm", "pc", "xlen"))
"""The operands. `IMM` is extended to the register's width, and for `lui` already shifted."""


@cache
def arithmetic(xlen: int) -> Mapping[str, Callable[..., int]]:
    """Each primitive operator on constants. native/expression.h has them in the same order.

    A shift takes an amount below the width. Division is total, as RISC-V defines it.
    """
    mask, sign = (1 << xlen) - 1, 1 << xlen - 1

    def signed(x: int) -> int:
        return (x ^ sign) - sign

    def quotient(x: int, y: int) -> int:
        size = abs(signed(x)) // abs(signed(y))
        return size if (x ^ y) < sign else -size

    return {
        "add": lambda x, y: x + y & mask,
        "sub": lambda x, y: x - y & mask,
        "and": lambda x, y: x & y,
        "or": lambda x, y: x | y,
        "xor": lambda x, y: x ^ y,
        "shl": lambda x, n: x << n & mask,
        "lshr": lambda x, n: x >> n,
        "ashr": lambda x, n: signed(x) >> n & mask,
        "mul": lambda x, y: x * y & mask,
        "high_signed": lambda x, y: signed(x) * signed(y) >> xlen & mask,
        "high_mixed": lambda x, y: signed(x) * y >> xlen & mask,
        "high_unsigned": lambda x, y: x * y >> xlen,
        "sdiv": lambda x, y: quotient(x, y) & mask if y else mask,
        "udiv": lambda x, y: x // y if y else mask,
        "srem": lambda x, y: x - y * quotient(x, y) & mask if y else x,
        "urem": lambda x, y: x % y if y else x,
        "eq": lambda x, y: int(x == y),
        "ult": lambda x, y: int(x < y),
        "slt": lambda x, y: int(signed(x) < signed(y)),
        "ite": lambda condition, x, y: x if condition else y,
    }


OPERATORS = tuple(arithmetic(32))


def apply(operator: str, *arguments: Expression | int) -> Expression:
    if operator not in OPERATORS or len(arguments) != 2 + (operator == "ite"):
        raise ValueError(f"no primitive operator '{operator}' takes {len(arguments)} arguments")
    parts = (Expression(CONSTANT, value=x) if isinstance(x, int) else x for x in arguments)
    return Expression(operator, tuple(parts))


def specialised(expression: Expression, xlen: int, **operands: int) -> Expression:
    """With these operands and the width filled in, and all that is then constant computed."""
    name, known = expression.name, {CONSTANT: expression.value, XLEN.name: xlen, **operands}
    if name in known:
        return Expression(CONSTANT, value=known[name] & (1 << xlen) - 1)
    parts = tuple(specialised(part, xlen, **operands) for part in expression.arguments)
    if parts and all(part.name == CONSTANT for part in parts):
        return Expression(CONSTANT, value=arithmetic(xlen)[name](*(part.value for part in parts)))
    return Expression(name, parts)


def as_function(
    expression: Expression, operators: Mapping[str, Callable[..., Any]]
) -> Callable[[Any, Any], Any]:
    """A function of rs1 and the second operand, which is rs2 or the immediate.

    `operators` build the caller's kind of value, and take a plain `int` for a constant.
    """
    if expression.name == CONSTANT:
        return lambda _first, _second: expression.value
    if expression == RS1:
        return lambda first, _second: first
    if expression in (RS2, IMM):
        return lambda _first, second: second
    operator = operators[expression.name]
    if expression.arguments in ((RS1, RS2), (RS1, IMM)):
        return operator
    parts = [as_function(part, operators) for part in expression.arguments]
    return lambda first, second: operator(*[part(first, second) for part in parts])


def postfix(expression: Expression) -> Iterator[Expression]:
    """Each part after its arguments."""
    for part in expression.arguments:
        yield from postfix(part)
    yield expression
