"""What an instruction computes, as an expression over its operands.

Each consumer of the specification interprets the primitive operators here, and names no mnemonic.
Values are unsigned numbers of the register's width, and a comparison gives 0 or 1.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

CONSTANT = "constant"


@dataclass(frozen=True, eq=False)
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

    def __lshift__(self, other: "Expression | int") -> "Expression":
        return apply("shl", self, other)

    def __rshift__(self, other: "Expression | int") -> "Expression":
        return apply("lshr", self, other)

    def __invert__(self) -> "Expression":
        return self ^ -1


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


class Node(NamedTuple):
    """An expression whose arguments are earlier nodes, by their numbers."""

    name: str
    arguments: tuple[int, ...] = ()
    value: int = 0


def nodes_of(expression: Expression, xlen: int, **operands: int) -> list[Node]:
    """Each part once, after its arguments. These operands and the width are filled in, and all
    that is then constant is computed.
    """
    numbers: dict[Node, int] = {}

    @cache
    def visit(part: Expression) -> Node:
        known = {CONSTANT: part.value, XLEN.name: xlen, **operands}
        if part.name in known:
            return Node(CONSTANT, value=known[part.name] & (1 << xlen) - 1)
        parts = [*map(visit, part.arguments)]
        if parts and all(one.name == CONSTANT for one in parts):
            return Node(CONSTANT, value=arithmetic(xlen)[part.name](*(one.value for one in parts)))
        return Node(part.name, tuple(numbers.setdefault(one, len(numbers)) for one in parts))

    last = visit(expression)
    return [*numbers, last]


def as_function(
    nodes: Sequence[Node], operators: Mapping[str, Callable[..., Any]]
) -> Callable[[Any, Any], Any]:
    """A function of rs1 and the second operand, which is rs2 or the immediate.

    `operators` build the caller's kind of value, and take a plain `int` for a constant.
    """
    if [node.name for node in nodes[:-1]] in ([RS1.name, RS2.name], [RS1.name, IMM.name]):
        return operators[nodes[-1].name]

    def function(first: Any, second: Any) -> Any:
        values: list[Any] = []
        for name, arguments, value in nodes:
            if arguments:
                values.append(operators[name](*[values[number] for number in arguments]))
            else:
                values.append(value if name == CONSTANT else first if name == RS1.name else second)
        return values[-1]

    return function
