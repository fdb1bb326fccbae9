"""Two ways to write terms in Boogie's language.

Bit vectors are exact, and slow at the sums and inequalities that keep an index in its buffer.
Integers are quick at those. They know less about bitwise operations, but nothing that is false.
"""

import re
from abc import abstractmethod
from typing import ClassVar

from revizor_rtl.oracles.software.symbolic.lowering import Lowering
from revizor_rtl.oracles.software.symbolic.terms import COSTLY, MASK, SIGN, Term, bounds

_INFIX = {"=": "==", "and": "&&", "or": "||", "xor": "!=", "bvult": "<"}
_WORD = 1 << 32


class Theory(Lowering[str]):
    prelude: ClassVar[list[str]]
    sort: ClassVar[str]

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
    sort = "bv32"
    prelude: ClassVar[list[str]] = [
        *(
            f'function {{:bvbuiltin "bv{op}"}} bv{op}(bv32, bv32): bv32;'
            for op in (
                "add",
                "sub",
                "and",
                "or",
                "xor",
                "shl",
                "lshr",
                "ashr",
                "mul",
                "udiv",
                "urem",
                "sdiv",
                "srem",
            )
        ),
        *(f'function {{:bvbuiltin "bv{op}"}} bv{op}(bv32, bv32): bool;' for op in ("ult", "slt")),
        'function {:bvbuiltin "bvmul"} wide_product(bv64, bv64): bv64;',
        'function {:bvbuiltin "(_ sign_extend 32)"} sign_extend(bv32): bv64;',
    ]

    def constant(self, value: int) -> str:
        return f"{value}bv32"

    def at_most(self, name: str, most: int) -> str:
        return f"!bvult({self.constant(most)}, {name})"

    def high_product(self, x: str, y: str, signed: tuple[bool, bool]) -> str:
        factors = zip((x, y), signed, strict=True)
        wide = (f"sign_extend({value})" if sign else f"0bv32 ++ {value}" for value, sign in factors)
        return f"wide_product({', '.join(wide)})[64:32]"


class Integers(Theory):
    """What is not linear is a function of which only the range is known."""

    sort = "int"
    prelude: ClassVar[list[str]] = [
        *(
            f"function some_{op}(int, int): int;"
            for op in ("and", "or", "xor", "shl", "lshr", "ashr", "mul", *COSTLY)
        ),
        *(
            f"function {{:inline}} {name}(x: int, y: int): {kind} {{ {body} }}"
            for name, kind, body in (
                ("bvadd", "int", f"if x + y < {_WORD} then x + y else x + y - {_WORD}"),
                ("bvsub", "int", f"if y <= x then x - y else x - y + {_WORD}"),
                ("bvslt", "bool", f"if (x < {SIGN}) == (y < {SIGN}) then x < y else y < x"),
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
            ones = {"and": other, "or": MASK, "xor": f"{MASK} - {other}"}[op]
            value = f"(if {mask} == {MASK} then {ones} else {value})"
            value = f"(if {mask} == 0 then {0 if op == 'and' else other} else {value})"
        return value, False


def _by_constant(op: str, x: str, y: int) -> str | None:
    runs = [(run.start(), len(run[0])) for run in re.finditer("1+", f"{y:b}"[::-1])]
    masked = " + ".join(f"{x} div {1 << at} mod {1 << size} * {1 << at}" for at, size in runs)
    shift = 1 << min(y, 31)
    return {
        "and": f"({masked or 0})",
        "or": f"({x} + {y} - ({masked or 0}))",
        "xor": f"({x} + {y} - 2 * ({masked or 0}))",
        "shl": f"({x} * {shift} mod {_WORD})",
        "lshr": f"({x} div {shift})",
        "ashr": f"({x} div {shift} + (if {x} < {SIGN} then 0 else {_WORD - _WORD // shift}))",
        "mul": f"({x} * {y} mod {_WORD})",
        "udiv": f"({x} div {y})" if y else None,
        "urem": f"({x} mod {y})" if y else None,
    }.get(op)
