"""Where the calls of some code return to."""

from collections.abc import Iterator, Sequence

from revizor_rtl.models.isa.program.encoding import addresses
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.spec import contexts
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS

_CALLS = frozenset(GROUPS["jump"] + GROUPS["level-call"])
_OPENING = frozenset(GROUPS["level-branch"] + GROUPS["level-call"])


def return_sites(code: Sequence[Instruction], address: int) -> tuple[int, ...]:
    """If it `is_folded`, its targets must be numbers and not symbols."""
    placed = dict(zip(addresses(code, address), code, strict=False))
    calls = [pc for pc, one in placed.items() if one.rd and one.op in _CALLS]
    folded = _folded(placed) if is_folded(code) else {}
    sites = (
        contexts.advance(pc, x, placed[pc].length) for pc in calls for x in folded.get(pc, [0])
    )
    return tuple(sorted({pc for pc, _ in sites}))


def is_folded(code: Sequence[Instruction]) -> bool:
    return any(one.op in _OPENING for one in code)


def _folded(code: dict[int, Instruction]) -> dict[int, set[int]]:
    """The contexts that each instruction of a folded region can run in."""
    found: dict[int, set[int]] = {}
    # A folded function may lie before its caller, and is entered in a context of its own.
    calls = [pc for pc, one in code.items() if one.op in GROUPS["level-call"]]
    for start in (*calls, *(pc for pc, one in code.items() if one.op in GROUPS["level-branch"])):
        pending = [] if start in found else list(_successors(start, 0, code[start]))
        while pending:
            pc, context = pending.pop()
            if context and pc in code and context not in found.setdefault(pc, set()):
                found[pc].add(context)
                pending += _successors(pc, context, code[pc])
    return found


def _successors(pc: int, context: int, one: Instruction) -> Iterator[contexts.Place]:
    """Past any call, and into a level-offset one too."""
    if not (operation := OPERATIONS.get(one.op)):
        return
    effect = operation.effect
    if effect is Effect.LEVEL_BRANCH:
        level = contexts.Level.of(one.imm, bool(operation.detail))
        yield from (contexts.enter(pc, context, level, taken) for taken in (0, 1))
        return
    if effect is Effect.LEVEL_CALL:
        yield contexts.call(pc, 0, pc + one.imm, operation.detail)
    elif effect is Effect.BRANCH or (effect is Effect.JAL and not one.rd):
        yield contexts.jump(pc, context, pc + one.imm)
    if one.rd or effect not in (Effect.JAL, Effect.JALR):
        yield contexts.advance(pc, context)
