"""What each of Yosys's combinational cells computes, as `Words`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from revizor_rtl.models.rtl.netlist.words import ZERO, Bits, Op, Words, chunks, constant, extended


class Cell(NamedTuple):
    inputs: Mapping[str, Bits]
    width: int  # of its output
    signs: tuple[bool, bool]  # of A and B

    def operands(self, least: int = 0) -> tuple[list[int], list[int]]:
        """Of one width. They are signed only if both are."""
        a, b = self.inputs["A"], self.inputs["B"]
        width = max(len(a), len(b), least)
        return extended(a, width, all(self.signs)), extended(b, width, all(self.signs))

    def operand(self) -> list[int]:
        return extended(self.inputs["A"], max(len(self.inputs["A"]), self.width), self.signs[0])


def _low(cell: Cell) -> tuple[Bits, Bits]:
    a, b = cell.operands(cell.width)
    return a[: cell.width], b[: cell.width]


def _compare(is_swapped: bool, is_inverted: bool, w: Words, cell: Cell) -> Bits:
    a, b = cell.operands()[:: -1 if is_swapped else 1]
    below = [w.below(a, b, all(cell.signs))]
    return w.invert(below) if is_inverted else below


def _logic(op: Op, w: Words, cell: Cell) -> Bits:
    return w.bitwise(op, [w.any_of(cell.inputs["A"])], [w.any_of(cell.inputs["B"])])


def _divide(is_remainder: bool, w: Words, cell: Cell) -> Bits:
    a, b = cell.operands(cell.width)
    x, y = (a[-1], b[-1]) if all(cell.signs) else (ZERO, ZERO)
    quotient, remainder = w.divide(w.negated_if(x, a), w.negated_if(y, b))
    if is_remainder:
        return w.negated_if(x, remainder)
    return w.negated_if(w.bitwise(Op.XOR, [x], [y])[0], quotient)


def _shift_down(is_arithmetic: bool, w: Words, cell: Cell) -> Bits:
    a = cell.operand()
    fill = a[-1] if is_arithmetic and cell.signs[0] else ZERO
    return w.shift_down(a, cell.inputs["B"], cell.width, fill)


def _shift_up(w: Words, cell: Cell) -> Bits:
    return w.shift_up(cell.operand()[: cell.width], cell.inputs["B"])


def _shift(w: Words, cell: Cell) -> Bits:
    """A negative amount shifts up."""
    down, amount = _shift_down(False, w, cell), cell.inputs["B"]
    if not cell.signs[1] or amount[-1] == ZERO:
        return down
    back = w.add([ZERO] * len(amount), amount, Op.SUB)
    return w.mux(amount[-1], down, w.shift_up(cell.operand()[: cell.width], back))


def _indexed(w: Words, cell: Cell) -> Bits:
    bits = cell.inputs["A"]
    for select in reversed(cell.inputs["S"]):
        bits = w.mux(select, bits[: len(bits) // 2], bits[len(bits) // 2 :])
    return bits


def _one_hot(w: Words, cell: Cell) -> Bits:
    bits = cell.inputs["A"]
    for select, case in zip(cell.inputs["S"], chunks(cell.inputs["B"], cell.width), strict=True):
        bits = w.mux(select, bits, case)
    return bits


def _spread(w: Words, cell: Cell) -> Bits:
    a, index = cell.inputs["A"], cell.inputs["S"]
    chosen = w.shift_up(constant(1, 1 << len(index)), index)
    return w.bitwise(Op.AND, [*a] * len(chosen), [bit for bit in chosen for _ in a])


COMBINATIONAL: dict[str, Callable[[Words, Cell], Bits]] = {
    **dict.fromkeys(("$pos", "$buf"), lambda w, cell: cell.operand()),
    "$not": lambda w, cell: w.invert(cell.operand()),
    "$neg": lambda w, cell: w.add([ZERO] * len(cell.operand()), cell.operand(), Op.SUB),
    "$and": lambda w, cell: w.bitwise(Op.AND, *_low(cell)),
    "$or": lambda w, cell: w.bitwise(Op.OR, *_low(cell)),
    "$xor": lambda w, cell: w.bitwise(Op.XOR, *_low(cell)),
    "$xnor": lambda w, cell: w.invert(w.bitwise(Op.XOR, *_low(cell))),
    "$add": lambda w, cell: w.add(*_low(cell)),
    "$sub": lambda w, cell: w.add(*_low(cell), Op.SUB),
    "$mul": lambda w, cell: w.multiply(*_low(cell)),
    "$div": partial(_divide, False),
    "$mod": partial(_divide, True),
    "$reduce_and": lambda w, cell: [w.all_of(cell.inputs["A"])],
    **dict.fromkeys(("$reduce_or", "$reduce_bool"), lambda w, cell: [w.any_of(cell.inputs["A"])]),
    "$reduce_xor": lambda w, cell: [w.parity(cell.inputs["A"])],
    "$reduce_xnor": lambda w, cell: w.invert([w.parity(cell.inputs["A"])]),
    "$logic_not": lambda w, cell: [w.equal(cell.inputs["A"], [ZERO] * len(cell.inputs["A"]))],
    "$logic_and": partial(_logic, Op.AND),
    "$logic_or": partial(_logic, Op.OR),
    **dict.fromkeys(("$eq", "$eqx"), lambda w, cell: [w.equal(*cell.operands())]),
    **dict.fromkeys(("$ne", "$nex"), lambda w, cell: w.invert([w.equal(*cell.operands())])),
    "$lt": partial(_compare, False, False),
    "$gt": partial(_compare, True, False),
    "$ge": partial(_compare, False, True),
    "$le": partial(_compare, True, True),
    **dict.fromkeys(("$shl", "$sshl"), _shift_up),
    "$shr": partial(_shift_down, False),
    "$sshr": partial(_shift_down, True),
    **dict.fromkeys(("$shift", "$shiftx"), _shift),
    "$mux": lambda w, cell: w.mux(cell.inputs["S"][0], cell.inputs["A"], cell.inputs["B"]),
    "$bwmux": lambda w, cell: w.bitwise(Op.BLEND, *(cell.inputs[port] for port in "ABS")),
    "$bmux": _indexed,
    "$pmux": _one_hot,
    "$demux": _spread,
}
"""A result may be wider or narrower than the cell's output, which is then cut or has zeros."""
