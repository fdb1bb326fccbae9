"""Libra's instructions, as the authors' prototype encodes them. `contexts.py` has what they do."""

from revizor_rtl.models.isa.spec.extensions import i
from revizor_rtl.models.isa.spec.operations import Effect, Extension, Format, Operation, encoded


def _level_branch(prefix: str, is_terminating: bool, branch: Operation) -> Operation:
    return branch._replace(
        mnemonic=f"{prefix}.{branch.mnemonic}",
        group="level-branch",
        format=Format.LEVEL,
        match=branch.match & ~3 | is_terminating,
        effect=Effect.LEVEL_BRANCH,
        detail=int(is_terminating),
    )


_BRANCHES = [one for one in i.EXTENSION.operations if one.effect is Effect.BRANCH]

EXTENSION = Extension(
    (
        *(_level_branch("lo", False, branch) for branch in _BRANCHES),
        *(_level_branch("tlo", True, branch) for branch in _BRANCHES),
        Operation("l.jal", "level-call", *encoded(Format.J, 0x6C), Effect.LEVEL_CALL),
        Operation("r.jal", "level-call", *encoded(Format.J, 0x6D), Effect.LEVEL_CALL, detail=1),
        Operation("csrrw", "context", Format.CSR, 0xFFF0707F, 0x7FF01073, Effect.CONTEXT),
        Operation("csrrs", "context", Format.CSR, 0xFFF0707F, 0x7FF02073, Effect.CONTEXT, detail=1),
        Operation("mark", "mark", Format.NONE, 0xFFFFF, 0x0B, Effect.COMPUTE),
    ),
    is_custom=True,
)
