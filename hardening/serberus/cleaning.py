"""Register cleaning (section 5.3): at a call or return, all that does not cross it is zero."""

from collections.abc import Sequence

from revizor_rtl.hardening.regions.code import is_call, members, writes
from revizor_rtl.hardening.serberus.convention import SPARED
from revizor_rtl.hardening.serberus.procedures import Procedure
from revizor_rtl.models.isa.program import Instruction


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
    return procedure.edited(
        before={
            at: [Instruction("addi", r) for r in members(dirty[at] & ~kept & ~SPARED)]
            for at, kept in exits.items()
            if outside is None or is_call(code[at])
        }
    )
