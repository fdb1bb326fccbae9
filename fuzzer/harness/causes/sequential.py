"""Experiments that show a leak to come from an instruction that the program really executes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from revizor_rtl.contracts.contract import Source
from revizor_rtl.fuzzer.harness.causes.alone import ADDRESS, DATA, Alone, runs_alone
from revizor_rtl.fuzzer.harness.causes.steps import Point, Step, side_by_side
from revizor_rtl.fuzzer.harness.causes.trial import Edits, Trial, jump
from revizor_rtl.models.isa.program.ir import NOP, Instruction
from revizor_rtl.models.isa.spec.operations import ACCESSES, Effect
from revizor_rtl.models.isa.spec.registers import GP
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, READERS, WRITERS

IN_CONTEXT, OUTCOME = "in-context", "outcome"

_MOST_POINTS = 64  # pairs of operands that are tried for each kind of instruction
_SOON, _BLOCK_BYTES = 16, 8  # instructions behind a store; and what cores compare addresses by
_BRANCHES = (*GROUPS["branch"], *GROUPS["level-branch"])

Differing = Sequence[tuple[Step, Step]]
"""The instructions whose values differ between two runs, in the order in which they run."""


class Transmitter(NamedTuple):
    pc: int
    exposes: Source
    property: str  # of its operands, that the design shows


def differing_steps(a: list[Step], b: list[Step]) -> Differing:
    return [(x, y) for x, y in side_by_side(a, b) if x != y]


def parting(trial: Trial, a: list[Step], b: list[Step]) -> tuple[Transmitter, Trial | None] | None:
    """The first transfer that goes another way in each run, and the trial in which it cannot.

    That is None if the program would then have no end.
    """
    shared = next((n for n, (x, y) in enumerate(side_by_side(a, b), 1) if x.taken != y.taken), None)
    if shared is None:
        shared = sum(1 for _ in side_by_side(a, b))
        if not shared or shared == len(a) == len(b):
            return None
    step, one = a[shared - 1], trial.at(a[shared - 1].pc)
    if one.op in _BRANCHES:
        ways = [settled(one, step.taken), settled(one, not step.taken)]
        found = Transmitter(step.pc, Source.OUTCOME, OUTCOME)
    elif one.op in GROUPS["jump"] and a[shared:]:
        ways = [jump(step.pc, a[shared].pc, one.rd)]
        found = Transmitter(step.pc, Source.TARGET, str(Source.TARGET))
    else:  # it traps in one run
        ways, found = [NOP], Transmitter(step.pc, Source.ADDRESS, ADDRESS)
    trials = (trial.edited({step.pc: way}) for way in ways if way != one)
    return found, next((joined for joined in trials if joined.leaks is not None), None)


def by_itself(alone: Alone, trial: Trial, differing: Differing) -> Transmitter | None:
    """The first instruction that shows its operands when it runs on them with nothing around it."""
    cases: dict[str, dict[tuple[Point, Point], int]] = {}
    for number, (x, y) in enumerate(differing):
        if (op := runs_alone(trial.at(x.pc).op)) and len(cases.setdefault(op, {})) < _MOST_POINTS:
            cases[op].setdefault((x.point, y.point), number)
    shown = []
    for op, numbers in cases.items():
        seen = alone.seen(op, [point for pair in numbers for point in pair])
        sides = zip(numbers.values(), seen[::2], seen[1::2], strict=True)
        shown += [(number, op) for number, left, right in sides if left != right]
    if not shown:
        return None
    number, op = min(shown)
    x, y = differing[number]
    name = alone.why_seen(op, x.point, y.point)
    return Transmitter(x.pc, _exposed(op, x, y, name), name)


def by_a_miss(alone: Alone, trial: Trial, differing: Differing) -> Transmitter | None:
    """Of the loads from another line in each run, the first that the leak needs."""
    size = trial.image.machine.line_bytes
    apart = (x.pc for x, y in differing if x.point.x // size != y.point.x // size)
    loads = [pc for pc in dict.fromkeys(apart) if trial.at(pc).op in READERS]
    return _first_needed(trial, loads) if loads and alone.shows_misses else None


def by_a_meeting(alone: Alone, trial: Trial, differing: Differing) -> Transmitter | None:
    """Of the stores that a load soon meets in one run alone, the first that the leak needs."""
    apart = {x.pc for x, y in differing if x.point.x != y.point.x}
    if not (moved := {pc for pc in apart if trial.at(pc).op in WRITERS}):
        return None

    def is_met(run: list[Step], n: int) -> bool:
        loads = (x for x in run[n + 1 : n + _SOON] if trial.at(x.pc).op in READERS)
        return any(x.point.x // _BLOCK_BYTES == run[n].point.x // _BLOCK_BYTES for x in loads)

    a, b = trial.steps()
    own = ((n, x.pc) for n, (x, _) in enumerate(side_by_side(a, b)) if x.pc in moved)
    stores = [*dict.fromkeys(pc for n, pc in own if is_met(a, n) != is_met(b, n))]
    return _first_needed(trial, stores) if stores and alone.shows_meetings else None


def _first_needed(trial: Trial, accesses: Sequence[int]) -> Transmitter | None:
    def leaks_without(count: int) -> bool | None:
        gone = accesses[:count]
        return trial.edited({pc: NOP._replace(rd=trial.at(pc).rd) for pc in gone}).leaks

    count = bisect_left(range(len(accesses) + 1), True, 1, key=lambda n: not leaks_without(n))
    if count > len(accesses) or leaks_without(count) is None:
        return None
    return Transmitter(accesses[count - 1], Source.ADDRESS, ADDRESS)


def in_place(
    alone: Alone,
    trial: Trial,
    run: list[Step],
    differing: Differing,
    has_rival: Callable[[Trial], bool] | None,
    guesses: bool,
) -> Transmitter | None:
    """The last instruction that the leak needs to see the difference, if it leaks that itself.

    `has_rival` says whether a wrong path might still carry the difference. It is None if
    experiments have ruled out all that the model knows. With `guesses`, the design may take others.
    """

    def moved(step: Step) -> Step:
        return step._replace(pc=trial.displaced.get(step.pc, step.pc))

    pairs = [(moved(x), moved(y)) for x, y in differing]
    found = _in_place(alone, trial, [*map(moved, run)], pairs, has_rival, guesses)
    homes = {to: home for home, to in trial.displaced.items()}
    return found and found._replace(pc=homes.get(found.pc, found.pc))


def _in_place(
    alone: Alone,
    trial: Trial,
    run: list[Step],
    differing: Differing,
    has_rival: Callable[[Trial], bool] | None,
    guesses: bool,
) -> Transmitter | None:
    latest = {x.pc: (x, y) for x, y in differing}
    order = list(dict.fromkeys(x.pc for x, _ in reversed(differing)))
    blind = _blinded(trial, run, differing)

    def without(count: int) -> Trial:
        return trial.edited({pc: blind[pc] for pc in order[:count] if pc in blind})

    count = bisect_left(range(len(order) + 1), True, 1, key=lambda n: not without(n).leaks)
    if count > len(order) or without(count).leaks is None:
        return None
    last, (x, y) = without(count - 1), latest[order[count - 1]]
    one = trial.at(x.pc)
    if one.rd:  # a leak that needs its result is that of whatever uses it
        unused = one._replace(rd=0)
        cut = last.replaced(x.pc, [unused, NOP._replace(rd=one.rd)])
        # Left unwritten, the register may hold the difference from before.
        is_stale = one.rd in (one.rs1, one.rs2) or last.edited({x.pc: NOP}).leaks
        last_cut = cut if is_stale else last.edited({x.pc: unused})
        if not (last_cut and last_cut.leaks):
            return None
        if guesses and _leaks_from_a_neighbour(last, x, y):
            return None
        last = last_cut if has_rival and not has_rival(last_cut) else last
    elif has_rival:
        return None  # a wrong path may load what it stores
    elif guesses and one.op in GROUPS["store"] and x.point.x == y.point.x:
        wiped = last.replaced(x.pc, [one, one._replace(rs2=0)])
        if not (wiped and wiped.leaks):
            return None
    if has_rival and has_rival(last):
        # The edit may have ended the leak by its timing, or by starving the wrong path.
        seeing, blinded = (_masked(last, x.pc, blind[x.pc], mask) for mask in (-1, 0))
        if not (seeing and blinded and has_rival(blinded)):
            return None
        if not seeing.leaks or blinded.leaks:
            return None
    own = [pair for pair in differing if pair[0].pc == x.pc]
    if known := by_itself(alone, trial, own):
        return known
    name = IN_CONTEXT
    if x.taken != y.taken:
        name = OUTCOME
    elif OPERATIONS[one.op].effect in ACCESSES:
        # It was blinded to its address, if that differed in any round.
        x, y = next(((a, b) for a, b in reversed(own) if a.point.x != b.point.x), (x, y))
        name = ADDRESS if x.point.x != y.point.x else DATA
        if name == DATA and (store := _meeting(trial, differing, x)):
            return Transmitter(store.pc, Source.ADDRESS, ADDRESS)
    return Transmitter(x.pc, _exposed(one.op, x, y, name), name)


def _meeting(trial: Trial, differing: Differing, access: Step) -> Step | None:
    """The last store before it that writes its word in one run alone. Its data differs for that."""
    size, met = trial.image.isa.word_bytes, None
    for x, y in takewhile(lambda pair: pair[0] is not access, differing):
        hits = (step.point.x // size == access.point.x // size for step in (x, y))
        if trial.at(x.pc).op in WRITERS and sum(hits) == 1:
            met = x
    return met


def _leaks_from_a_neighbour(trial: Trial, x: Step, y: Step) -> bool:
    """Whether a load of the next word, which takes as long, keeps the leak that this load's data
    seemed to cause. Removing the load may have ended that only by shortening a wrong path.
    """
    one = trial.at(x.pc)
    if one.op not in GROUPS["load"] or x.point.x != y.point.x:
        return False
    moved = one._replace(rd=0, imm=one.imm + (x.point.x ^ trial.image.isa.word_bytes) - x.point.x)
    cut = trial.replaced(x.pc, [moved, NOP._replace(rd=one.rd)])
    return bool(cut and cut.leaks)


def _blinded(trial: Trial, run: list[Step], differing: Differing) -> Edits:
    """For each instruction, the nearest that works on the same values in both runs."""
    outcomes: dict[int, set[bool]] = {}
    for step in run:
        outcomes.setdefault(step.pc, set()).add(step.taken)
    edits: dict[int, Instruction] = {}
    for x, y in differing:
        one = edits.get(x.pc) or trial.at(x.pc)
        effect = OPERATIONS[one.op].effect
        if one.op in _BRANCHES and (len(outcomes[x.pc]) == 1 or x.taken != y.taken):
            edits[x.pc] = settled(one, x.taken)
        elif effect is Effect.COMPUTE:
            same = x.point.x == y.point.x, x.point.y == y.point.y
            edits[x.pc] = one._replace(rs1=one.rs1 * same[0], rs2=one.rs2 * same[1])
        elif effect is Effect.STORE and x.point._replace(y=0) == y.point._replace(y=0):
            edits[x.pc] = one._replace(rs2=0)
        elif effect in ACCESSES:
            edits[x.pc] = NOP._replace(rd=one.rd)
    return edits


def _masked(trial: Trial, address: int, blind: Instruction, mask: int) -> Trial | None:
    """With the operand that `blind` leaves out passed through a mask. Its timing is that of any."""
    one = trial.at(address)
    spare = next((n for n in range(31, GP, -1) if n not in trial.image.registers), None)
    if one.op != blind.op or one.op in _BRANCHES or one == blind:
        return None
    source = one.rs2 if one.rs2 != blind.rs2 else one.rs1
    spare = spare or source
    rs1, rs2 = (
        spare if n == source and not kept else n
        for n, kept in ((one.rs1, blind.rs1), (one.rs2, blind.rs2))
    )
    code = [Instruction("andi", spare, source, imm=mask), one._replace(rs1=rs1, rs2=rs2)]
    return trial.replaced(address, code)


def settled(branch: Instruction, taken: bool) -> Instruction:
    """The branch of its kind that always goes this way."""
    op = branch.op[: branch.op.rfind("b")] + ("beq" if taken else "bne")
    return branch._replace(op=op, rs1=0, rs2=0)


def _exposed(op: str, x: Step, y: Step, name: str) -> Source:
    if name == OUTCOME:
        return Source.OUTCOME
    if name.startswith("result"):
        return Source.RESULT
    if OPERATIONS[op].effect in ACCESSES:
        if name.startswith((ADDRESS, "alignment")):
            return Source.ADDRESS
        if op not in WRITERS:
            return Source.RESULT
        return Source.RS2 if x.point.y != y.point.y else Source.MEMORY
    is_second = x.point.x == y.point.x or name.startswith(("rs2", "amount"))
    return Source.RS2 if is_second else Source.RS1
