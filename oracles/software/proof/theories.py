"""Two ways to write terms in Boogie's language.

Bit vectors are exact, and slow at the sums and inequalities that keep an index in its buffer.
Integers are quick at those. They know less about bitwise operations, but nothing that is false.
"""

import re
from abc import abstractmethod

from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.lowering import Lowering
from revizor_rtl.oracles.software.symbolic.terms import COSTLY, Term, bounds

_INFIX = {"=": "==", "and": "&&", "or": "||", "xor": "!=", "bvult": "<"}
_BINARY = ("add", "sub", "and", "or", "xor", "shl", "lshr", "ashr", "mul")


class Theory(Lowering[str]):
    sort: str
    prelude: list[str]

    @abstractmethod
    def at_most(self, name: str, most: int) -> str:
        """The condition that a word is in the range from 0 to `most`."""

    def apply(self, function: str, *args: str) -> str:
        if function == "ite":
            return "(if {} then {} else {})".format(*args)
        if function in _INFIX and (function != "bvult" or self.sort == "int"):
            return f"({args[0]} {_INFIX[function]} {args[1]})"
        return f"{function}({', '.join(args)})"


class BitVectors(Theory):
    def __init__(self) -> None:
        super().__init__()
        self.sort, wide = (word := f"bv{t.XLEN}"), f"bv{2 * t.XLEN}"
        results = dict.fromkeys((*_BINARY, "udiv", "urem", "sdiv", "srem"), word)
        self.prelude = [
            *(
                f'function {{:bvbuiltin "bv{op}"}} bv{op}({word}, {word}): {result};'
                for op, result in (results | {"ult": "bool", "slt": "bool"}).items()
            ),
            f'function {{:bvbuiltin "bvmul"}} wide_product({wide}, {wide}): {wide};',
            f'function {{:bvbuiltin "(_ sign_extend {t.XLEN})"}} sign_extend({word}): {wide};',
        ]

    def constant(self, value: int) -> str:
        return f"{value}{self.sort}"

    def at_most(self, name: str, most: int) -> str:
        return f"!bvult({self.constant(most)}, {name})"

    def high_product(self, x: str, y: str, signed: tuple[bool, bool]) -> str:
        factors = zip((x, y), signed, strict=True)
        wide = (
            f"sign_extend({value})" if sign else f"0{self.sort} ++ {value}"
            for value, sign in factors
        )
        return f"wide_product({', '.join(wide)})[{2 * t.XLEN}:{t.XLEN}]"


class Integers(Theory):
    """What is not linear is a function of which only the range is known."""

    def __init__(self) -> None:
        super().__init__()
        self.sort, count = "int", t.MASK + 1
        self.prelude = [
            *(f"function some_{op}(int, int): int;" for op in (*_BINARY[2:], *COSTLY)),
            *(
                f"function {{:inline}} {name}(x: int, y: int): {kind} {{ {body} }}"
                for name, kind, body in (
                    ("bvadd", "int", f"if x + y < {count} then x + y else x + y - {count}"),
                    ("bvsub", "int", f"if y <= x then x - y else x - y + {count}"),
                    ("bvslt", "bool", f"if (x < {t.SIGN}) == (y < {t.SIGN}) then x < y else y < x"),
                )
            ),
        ]

    def constant(self, value: int) -> str:
        return str(value)

    def at_most(self, name: str, most: int) -> str:
        return f"0 <= {name} && {name} <= {most}"

    def high_product(self, x: str, y: str, signed: tuple[bool, bool]) -> str:
        raise NotImplementedError("`operation` leaves products uninterpreted")

    def operation(self, term: Term) -> tuple[str, bool]:
        op, args = term.op, term.args
        is_logic = op in ("and", "or", "xor") and all(bounds(arg)[1] <= 1 for arg in args)
        if is_logic or op in ("add", "sub", "eq", "ult", "slt", "ite", "shared"):
            return super().operation(term)
        x, y = map(self.word, args)
        if isinstance(args[1], int) and (exact := _by_constant(op, x, args[1])):
            return exact, False
        if op in ("or", "xor") and not bounds(args[0])[2] & bounds(args[1])[2]:
            return f"({x} + {y})", False

        value = f"(some_{op}({x}, {y}) mod {term.hi + 1})"
        for mask, other in ((x, y), (y, x)) if op in ("and", "or", "xor") else ():
            ones = {"and": other, "or": t.MASK, "xor": f"{t.MASK} - {other}"}[op]
            value = f"(if {mask} == {t.MASK} then {ones} else {value})"
            value = f"(if {mask} == 0 then {0 if op == 'and' else other} else {value})"
        return value, False


def _by_constant(op: str, x: str, y: int) -> str | None:
    runs = [(run.start(), len(run[0])) for run in re.finditer("1+", f"{y:b}"[::-1])]
    masked = " + ".join(f"{x} div {1 << at} mod {1 << size} * {1 << at}" for at, size in runs)
    shift, count = 1 << min(y, t.XLEN - 1), t.MASK + 1
    return {
        "and": f"({masked or 0})",
        "or": f"({x} + {y} - ({masked or 0}))",
        "xor": f"({x} + {y} - 2 * ({masked or 0}))",
        "shl": f"({x} * {shift} mod {count})",
        "lshr": f"({x} div {shift})",
        "ashr": f"({x} div {shift} + (if {x} < {t.SIGN} then 0 else {count - count // shift}))",
        "mul": f"({x} * {y} mod {count})",
        "udiv": f"({x} div {y})" if y else None,
        "urem": f"({x} mod {y})" if y else None,
    }.get(op)
