"""Register cleaning (section 5.3): at a call or return, all that does not cross it is zero."""

from collections.abc import Sequence

from revizor_rtl.defences.serberus.convention import SPARED
from revizor_rtl.defences.serberus.procedures import Procedure
from revizor_rtl.hardening.regions.code import is_call, members, reads, writes
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.spec.table import TRANSFERS

_LEAD = 12


def clean(
    procedure: Procedure, passed: Sequence[int], crossing: int, outside: int | None
) -> Procedure:
    """Only what may be other than zero needs it. Where a wrong guess can enter, that is `crossing`:
    what some exit of the program passes. The entry also gets what is `outside`, and returns there.
    """
    code, exits = procedure.code, dict(zip(procedure.exits, passed, strict=True))
    dirty = procedure.forward(
        {0: crossing | (outside or 0)},
        lambda at, before: crossing if at in exits else before | writes(code[at]),
    )
    zeroes: dict[int, list[Instruction]] = {}
    for at, kept in exits.items():
        for register in members(dirty[at] & ~kept & ~SPARED) * (
            outside is None or is_call(code[at])
        ):
            place = _dead_from(procedure, at, register)
            zeroes.setdefault(place, []).append(Instruction("addi", register))
    return procedure.edited(before=zeroes)


def _dead_from(procedure: Procedure, end: int, register: int) -> int:
    """A little before the exit, in its block, so that zeroing overlaps with what that waits for."""
    code, at = procedure.code, end
    while at > max(end - _LEAD, 0) and at not in procedure.entered:
        one = code[at - 1]
        if one.op in TRANSFERS or (reads(one) | writes(one)) >> register & 1:
            break
        at -= 1
    while (
        0 < at < end and code[at - 1].op == "lui"
    ):  # it stays just before the access that it is for
        at += 1
    return at
