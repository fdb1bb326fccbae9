"""A program as well-formed procedures (section 4.3.1), each with one entry and a fixed frame."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from revizor_rtl.hardening.regions.code import (
    ACCESSES,
    BRANCHES,
    TEMPORARIES,
    Code,
    effect,
    is_call,
    is_return,
    mask,
    members,
    reads,
    refusal,
    require_known,
)
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    RET,
    WORD,
    Function,
    Instruction,
    Line,
    expects_pad,
    is_landing_pad,
)
from revizor_rtl.models.isa.spec.hints import UNIMP
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import GP, LABEL_REGISTER, RA, REGISTER_NUMBERS, SP, ZERO
from revizor_rtl.models.isa.spec.table import GROUPS, Isa
from revizor_rtl.support.errors import UsageError

PAD = Instruction("auipc")
_FP, _A0, _A7 = (REGISTER_NUMBERS[name] for name in ("fp", "a0", "a7"))
_ARGUMENTS_HINT = "Pass at most eight arguments."
_ENDS = (Effect.JAL, Effect.JALR, Effect.TRAP)

Edits = Mapping[int, Sequence[Instruction]]


class BrokenRule(UsageError):
    def __init__(self, rule: str, one: Instruction, problem: str, hint: str) -> None:
        error = refusal(one, f"breaks {rule}: it {problem}")
        super().__init__(error.message, hint)
        self.is_placed = error.is_placed
        self.rule, self.instruction, self.problem = rule, one, problem


@dataclass(frozen=True)
class Procedure:
    """Instructions go by their numbers. The entry is 0, and has no landing pad yet."""

    name: str
    isa: Isa
    code: list[Instruction]
    jumps: dict[int, int]  # the target of each branch and jump
    origins: list[int] = field(default_factory=list)  # in the `Code` that it was read from
    frame: int = 0  # bytes from sp up, which then never moves
    pad: Instruction | None = None

    @cached_property
    def successors(self) -> list[tuple[int, ...]]:
        """A call goes on behind itself."""

        def following(at: int, one: Instruction) -> tuple[int, ...]:
            ends = effect(one) in _ENDS and not is_call(one)
            return () if ends or at + 1 == len(self.code) else (at + 1,)

        return [
            (*following(at, one), self.jumps[at]) if at in self.jumps else following(at, one)
            for at, one in enumerate(self.code)
        ]

    @cached_property
    def exits(self) -> list[int]:
        """Its calls and returns. No edit changes their order."""
        return [at for at, one in enumerate(self.code) if one.op == "jalr" or is_call(one)]

    @cached_property
    def entered(self) -> set[int]:
        return set(self.jumps.values())

    def has_constant_address(self, at: int) -> bool:
        one, before = self.code[at], self.code[at - 1]
        is_adjacent = at > 0 and at not in self.entered
        is_fixed = one.rs1 in (ZERO, SP, GP) or (is_adjacent and before[:2] == ("lui", one.rs1))
        return is_fixed and one.op not in GROUPS["atomic"]

    def forward(self, start: Mapping[int, int], step: Callable[[int, int], int]) -> list[int]:
        """The masks before each instruction, joined by union. `step` maps one across it."""
        masks, changed = [start.get(at, 0) for at in range(len(self.code))], True
        while changed:
            changed = False
            for at, successors in enumerate(self.successors):
                after = step(at, masks[at])
                for successor in successors:
                    changed |= successor <= at and bool(after & ~masks[successor])
                    masks[successor] |= after
        return masks

    def edited(
        self,
        before: Edits | None = None,
        instead: Edits | None = None,
        after: Edits | None = None,
        first: Sequence[Instruction] = (),
    ) -> "Procedure":
        """A jump lands on what comes `before` its target, and never on `first` or an `after`."""
        code, starts, moved = list(first), [], {}
        for at, one in enumerate(self.code):
            starts.append(len(code))
            code += (before or {}).get(at, ())
            moved[at] = len(code)
            code += (instead or {}).get(at, (one,))
            code += (after or {}).get(at, ())
        jumps = {moved[at]: starts[target] for at, target in self.jumps.items()}
        return replace(self, code=code, jumps=jumps, origins=[])

    def function(self, fresh: Callable[[], str], aliases: Iterable[str]) -> Function:
        labels = {target: fresh() for target in sorted(self.entered)}
        lines: list[Line] = [*aliases, *filter(None, [self.pad])]
        for at, one in enumerate(self.code):
            lines += [labels[at]] if at in labels else []
            is_jump = at in self.jumps
            lines.append(one._replace(imm=0, symbol=labels[self.jumps[at]]) if is_jump else one)
        return Function.of(self.name, lines)


def procedures_of(code: Code, others: Iterable[int] = ()) -> dict[int, Procedure]:
    """Those that can run from the entry or from `others`, by their places, the entry first.

    Raises `BrokenRule`.
    """
    entry = code.places[code.program.entry]
    starts = {*code.taken, *(code.places[function.name] for function in code.program.functions)}
    found: dict[int, Procedure] = {}
    pending = [entry, *others]
    for start in pending:
        if start not in found:
            found[start] = procedure = _with_fixed_frame(_read(code, start, starts))
            calls = (procedure.code[at] for at in procedure.exits)
            pending += [code.places[one.symbol] for one in calls if one.symbol in code.places]
            pending += code.taken * (start == entry)
    reaching = {place for place, procedure in found.items() if _points_above(procedure)}
    for procedure in found.values():
        calls = (one for at in procedure.exits if is_call(one := procedure.code[at]))
        callees = {
            n
            for one in calls
            for n in ([code.places[one.symbol]] if one.symbol in code.places else code.taken)
        }
        if callees & reaching and (store := _outgoing(procedure)):
            raise BrokenRule("WF.1", store, "passes an argument on the stack", _ARGUMENTS_HINT)
    return found


def _points_above(procedure: Procedure) -> bool:
    """It has a pointer to the end of its frame, or its variable arguments run up to there."""
    code = procedure.code
    bases = {(SP, 0), *((one.rd, one.imm) for one in code if (one.op, one.rs1) == ("addi", SP))}
    last, store = procedure.frame - procedure.isa.word_bytes, procedure.isa.store
    saves = {(one.rs1, last - one.imm) for one in code if (one.op, one.rs2) == (store, _A7)}
    return bool(bases & saves) or any(n == procedure.frame and r != SP for r, n in bases)


def _outgoing(procedure: Procedure) -> Instruction | None:
    """A store to the bottom of the frame, if the procedure has no other use for that."""
    uses = [one for one in procedure.code if one.rs1 == SP and not one.imm]
    return uses[0] if uses and all(one.op in GROUPS["store"] for one in uses) else None


def _read(code: Code, start: int, starts: set[int]) -> Procedure:
    """A tail call becomes a call and a return."""

    def is_tail_call(at: int) -> bool:
        one = code.instructions[at]
        return one[:2] == ("jal", ZERO) and start != code.target(at) in starts

    def never_returns(at: int) -> bool:
        return is_call(code.instructions[at]) and at + 1 in (*starts, len(code.instructions))

    inside, pending = set(), [start]
    while pending:
        if (at := pending.pop()) not in inside:
            inside.add(at)
            _check(code.instructions[at], code.instructions[at - 1])
            if not (is_return(code.instructions[at]) or is_tail_call(at) or never_returns(at)):
                pending += code.successors[at]

    parts = [(start, [Instruction("jal")])] if start != min(inside) else []
    numbers, jumps, size = {}, {0: start} if parts else {}, len(parts)
    for at in sorted(inside):
        one = code.instructions[at]._replace(secret=None)
        if one.op == "jal" and (one.rd or is_tail_call(at)):
            one = one._replace(imm=0, symbol=code.name_of(code.target(at)))
        lines = [] if at == start and is_landing_pad(one) else _expecting_a_pad(code, one)
        if is_tail_call(at):
            lines = [
                line._replace(source=one.source) for line in call_and_return(one, code.program.isa)
            ]
        elif never_returns(at) or effect(one) is Effect.TRAP:  # a wrong path runs on past a trap
            lines += [Instruction(WORD, imm=UNIMP)] * is_call(one) + [FENCE]
        elif one.op in BRANCHES or one[:2] == ("jal", ZERO):
            jumps[size] = code.target(at)
        numbers[at], size = size, size + len(lines)
        parts.append((at, lines))
    is_entry, first = start == code.places[code.program.entry], code.instructions[start]
    is_outer = is_entry or any(code.places[name] == start for name in code.program.exported)
    pad = first if is_landing_pad(first) else PAD
    return Procedure(
        code.program.entry if is_entry else code.name_of(start),
        code.program.isa,
        [line for _, lines in parts for line in lines],
        {at: numbers[target] for at, target in jumps.items()},
        [at for at, lines in parts for _ in lines],
        pad=pad if start in code.taken or (is_outer and pad is first) else None,
    )


def _expecting_a_pad(code: Code, one: Instruction) -> list[Instruction]:
    """A call through a register that Zicfilp exempts could be mispredicted to any instruction."""
    if one.op != "jalr" or not is_call(one) or expects_pad(one):
        return [one]
    free = members(TEMPORARIES & ~code.named & ~mask([LABEL_REGISTER, _A0, _A0 + 1]))
    if not free:
        problem = "calls through ra, t0 or t2, after which no landing pad is checked"
        raise BrokenRule("WF.1", one, problem, "Use another register.")
    return [Instruction("addi", free[-1], one.rs1, source=one.source), one._replace(rs1=free[-1])]


def _check(one: Instruction, before: Instruction) -> None:
    require_known(one)
    if one.op == "jalr" and not one.rd and one._replace(source=None) != RET:
        hint = "Use branches in place of a jump table, and a call in place of a tail call."
        raise BrokenRule("WF.1", one, "is an indirect jump, and neither call nor return", hint)
    if one.op in GROUPS["jump"] and one.rd not in (ZERO, RA):
        raise BrokenRule("WF.1", one, "links to another register than ra", "Use `call`.")
    completes = one[:3] == ("addi", GP, GP) and before[:2] == ("lui", GP)
    if one.rd == GP and not (one.op == "lui" or one[:3] == ("addi", GP, ZERO) or completes):
        raise BrokenRule("WF.3", one, "computes gp, which must be constant", "Use another one.")


def call_and_return(jump: Instruction, isa: Isa) -> Iterator[Instruction]:
    slot = 16 - isa.word_bytes
    yield from (Instruction("addi", SP, SP, imm=-16), Instruction(isa.store, 0, SP, RA, slot))
    yield jump._replace(rd=RA)
    yield from (Instruction(isa.load, RA, SP, imm=slot), Instruction("addi", SP, SP, imm=16), RET)


def _with_fixed_frame(procedure: Procedure) -> Procedure:
    """Offsets count from the bottom of the frame, and nothing in the body moves sp."""
    code, levels, pending = procedure.code, {0: 0}, [0]
    for at in pending:
        one, level = code[at], levels[at]
        if one.rd == SP and (one.op != "addi" or one.rs1 != SP or one.symbol):
            hint = "Give arrays a fixed size, and the function a frame of under 2 KiB."
            raise BrokenRule("WF.1", one, "moves sp by no constant", hint)
        level += one.imm * (one.rd == SP)
        for successor in procedure.successors[at]:
            pending += [successor] * (successor not in levels)
            if levels.setdefault(successor, level) != level:
                problem = "is reached with frames of different sizes"
                raise BrokenRule("WF.1", code[successor], problem, "Allocate the frame once.")
        if level and is_return(one):
            raise BrokenRule("WF.1", one, "returns with its frame allocated", "Restore sp.")

    relative = {
        at: level + one.imm
        for at, level in levels.items()
        if (one := code[at]).rs1 == SP and (one.op in ACCESSES or one.op == "addi")
    }
    has_pointer = any(
        code[at].rd == _FP and code[at].op == "addi" and not n for at, n in relative.items()
    )
    lowest = min([0, *relative.values()])
    frame, instead = -(lowest & -16), dict[int, list[Instruction]]()
    for at, level in levels.items():
        one = code[at]
        offset = one.imm if has_pointer and one.rs1 == _FP else relative.get(at, -1)
        if offset >= 0 if one.op in ACCESSES else one.rd != SP and relative.get(at, 0) > 0:
            problem = "reaches outside its frame, as to an argument"
            raise BrokenRule("WF.1", one, problem, _ARGUMENTS_HINT)
        if at in relative:
            instead[at] = [one._replace(imm=relative[at] + frame)] * (one.rd != SP)
        if reads(one._replace(rs1=0) if at in relative else one) >> SP & 1 and level != -frame:
            raise BrokenRule("WF.3", one, "uses sp outside its frame", "Allocate the frame first.")
    origins = [n for at, n in enumerate(procedure.origins) if instead.get(at, True)]
    return replace(procedure.edited(instead=instead), frame=frame, origins=origins)
