"""`Domain`: all the inputs that a program may be given, for analyses that must hold for each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from revizor_rtl.models.isa.program.inputs import Input, Pointer, Value, format_value, parse_value
from revizor_rtl.models.isa.spec.registers import GP, SP


class UpTo(NamedTuple):
    most: int


ANY = UpTo(0xFFFF_FFFF)  # of a register of any width
Bound = Value | UpTo
Domain = Mapping[int, Bound]
"""By register. Of the others, `sp` and `gp` are as linked, and the rest may be anything, as may
the memory that an input fills."""


def domain_of(inputs: Sequence[Input], declared: Domain | None = None) -> dict[int, Bound]:
    """What is declared, unless an input breaks it, and the pointers that all the inputs share."""
    declared, domain = declared or {}, dict[int, Bound]()
    for register in sorted({*declared, *(n for one in inputs for n in one.registers)}):
        unset = None if register in (SP, GP) else 0
        first, *others = {one.registers.get(register, unset) for one in inputs}
        bound = declared.get(register)
        if isinstance(bound, UpTo):
            fits = all(isinstance(x, int) and 0 <= x <= bound.most for x in (first, *others))
            domain[register] = bound if fits else ANY
        elif not others and first is not None and (first == bound or isinstance(first, Pointer)):
            domain[register] = first
        elif bound is not None or unset is None or Pointer in map(type, (first, *others)):
            domain[register] = ANY
    return domain


def format_bound(bound: Bound) -> str:
    return f"..{bound.most:#x}" if isinstance(bound, UpTo) else format_value(bound)


def parse_bound(text: str) -> Bound:
    """Raises `ValueError`."""
    if not text.strip().startswith(".."):
        return parse_value(text)
    if not isinstance(most := parse_value(text.strip()[2:]), int) or most < 0:
        raise ValueError(f"'{text}' is not a bound such as ..128")
    return UpTo(most)
