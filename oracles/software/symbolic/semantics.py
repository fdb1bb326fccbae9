"""What each instruction computes and exposes, on terms. Every symbolic engine steps through this.

It shares the specification and the contract's atoms with the Unicorn model, and nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from revizor_rtl.contracts.clause import Instead, Point
from revizor_rtl.contracts.contract import ALL_BITS, Atom, Contract, Property, Source
from revizor_rtl.models.isa.program.encoding import decode, signed
from revizor_rtl.models.isa.program.exposure import AFTERWARDS, Role, exposure, role_of
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import (
    Instruction,
    expects_pad,
    is_barrier,
    is_landing_pad,
)
from revizor_rtl.models.isa.program.machine import EXECUTE, MAX_CALLS, READ, WRITE
from revizor_rtl.models.isa.program.secure_hints import EOSJMP, PREFIX, hint_of
from revizor_rtl.models.isa.spec import contexts as folding
from revizor_rtl.models.isa.spec import secure_jumps
from revizor_rtl.models.isa.spec.expressions import as_function
from revizor_rtl.models.isa.spec.hart import Calls, Hart
from revizor_rtl.models.isa.spec.hints import DECLASSIFY, DECLASSIFY_MASK, UNIMP
from revizor_rtl.models.isa.spec.operations import ACCESSES, Effect, Format, Operation
from revizor_rtl.models.isa.spec.registers import LABEL_REGISTER
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, TABLE
from revizor_rtl.oracles.software.objects import meant_for
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.content import Content
from revizor_rtl.oracles.software.symbolic.placement import Placement
from revizor_rtl.oracles.software.symbolic.start import Start
from revizor_rtl.oracles.software.symbolic.terms import Binary, Word

_FIXED_BY_THE_PATH = (Source.PC, Source.OPCODE, Source.DEPENDENCIES, Source.CLASS)
_ALL_MEMORY = t.Origin("all memory", secret=True)  # it stands for whatever differs there
_INDEX = {operation.mnemonic: index for index, operation in enumerate(TABLE)}
_UNKNOWN = Operation("", "", Format.NONE, 0, 0, Effect.TRAP, detail=2)
_POINTS = {
    Effect.BRANCH: Point.BRANCH,
    Effect.JAL: Point.DIRECT_JUMP,
    Effect.JALR: Point.INDIRECT_JUMP,
    Effect.LOAD: Point.LOAD,
}


@dataclass(slots=True)
class Op:
    """An instruction at its address."""

    pc: int
    following: int  # the next address in memory
    word: int
    mnemonic: str
    effect: Effect
    rd: int
    rs1: int
    rs2: int
    imm: int
    second: int | None  # the immediate, where it stands in for rs2
    size: int  # the table's `detail`
    is_signed: bool
    function: Binary  # a computation's result, or a branch's condition
    before: tuple[Atom, ...]
    after: tuple[Atom, ...]  # of its result
    is_call: bool
    is_return: bool
    label: int | None  # of a landing pad
    expects_pad: bool
    declassifies: bool
    leakage_class: int
    hides_outcome: bool  # it is a branch whose way the contract does not show
    is_custom: bool
    hint: Instruction | None  # of a secure jump, where it has an effect
    point: Point | None  # at which a clause may guess
    is_plain: bool  # all that it does is to write its function to rd
    is_chosen: bool  # the core chooses its result
    is_atomic: bool

    @property
    def skips_nothing(self) -> bool:
        """Of a branch: both ways go on at one address."""
        return self.pc + self.imm == self.following


@dataclass(slots=True)
class Step:
    """An instruction with its operands, before it has any effect."""

    op: Op
    a: Word
    b: Word
    target: Word  # the next program counter
    result: Word = 0  # for a load, not yet
    address: Word = 0
    taken: Word = 0
    traps: Word = 0
    accesses: Word = 0  # it reaches memory
    data: Word = 0  # that it stores. For an atomic access, not yet.
    contexts: int = 0  # at the target. Like that, they are settled by `move`.
    is_secure: bool = False  # it is a secure jump or one of its hints, and for `secure`
    is_wrong: bool = False  # it is on a wrong path


class Semantics:
    """Without `whole_traces`, atoms that are the same for every input on one path are left out."""

    def __init__(
        self,
        image: Image,
        contract: Contract,
        whole_traces: bool = False,
        placement: Placement | None = None,
        start: Start | None = None,
    ) -> None:
        self.image = image
        self._objects = start and start.objects
        self._first_registers = dict(enumerate(start.registers)) if start else {}
        self.contract = replace(contract, shadow_stack=True) if image.machine.cfi else contract
        self.placement = placement
        self.initial, self._rows, _, _ = exposure(contract)
        self._left_out: tuple[Source, ...] = () if whole_traces else _FIXED_BY_THE_PATH
        if contract.classes and not whole_traces:  # its paths are not one
            self._left_out = (Source.CLASS,)
        self._secret_sites = frozenset(image.secret_sites)
        self.content = Content(image.segments)
        self._regions = {
            permission: [(r.address, r.end) for r in image.regions if r.permissions & permission]
            for permission in (READ, WRITE, EXECUTE)
        }
        self.ops: dict[int, Op] = {}
        self.misalignment = image.isa.alignment - 1  # the bits that no instruction's address has
        numbers = count()
        self.choose: Callable[[], Word] = lambda: t.variable(t.Origin(f"core's {next(numbers)}"))
        """Gives what the core chooses, which is public."""

    @property
    def code(self) -> list[int]:
        return self.image.starts

    def fetch(self, pc: int) -> Op | None:
        """None where there is no executable memory."""
        if pc not in self.ops and self.allows(pc, self.image.isa.alignment, EXECUTE):
            self.ops[pc] = self._decode(pc, self.content.at(pc))
        return self.ops.get(pc)

    def allows(self, address: Word, size: int, permission: int) -> Word:
        lo, hi, _ = t.bounds(address)
        for first, end in self._regions[permission]:
            if first <= lo and hi + size <= end:
                return 1
        inside = (t.between(address, first, end - size) for first, end in self._regions[permission])
        return t.fold(t.or_, inside, 0)

    def is_mapped(self, step: Step) -> Word:
        op = step.op
        return self.allows(step.address, op.size, READ if op.effect is Effect.LOAD else WRITE)

    def is_code(self, address: Word) -> Word:
        spans = (t.between(address, start, start + size - 1) for start, size in self.image.code)
        return t.fold(t.or_, spans, t.eq(address, self.image.exit))

    def begin(self, op: Op, registers: Sequence[Word], hart: Hart, is_wrong: bool = False) -> Step:
        a, following, contexts = registers[op.rs1], op.following, hart.contexts
        if contexts:
            following = folding.advance(op.pc, contexts)[0]
        step = Step(op, a, registers[op.rs2] if op.second is None else op.second, following)
        step.is_wrong = is_wrong
        if hart.prefixed or (op.hint and not contexts):
            step.is_secure, step.taken = True, op.function(a, step.b) if hart.prefixed else 0
        elif op.effect is Effect.COMPUTE:
            step.result = (
                0 if not op.rd else self.choose() if op.is_chosen else op.function(a, step.b)
            )
        elif op.effect in ACCESSES:
            self._begin_access(step, is_wrong)
        elif op.effect is Effect.TRAP:
            step.traps = 1
        elif op.effect is Effect.LEVEL_BRANCH:
            step.taken = op.function(a, step.b)
            step.target = t.ite(step.taken, *(_place(step, contexts, n)[0] for n in (1, 0)))
        elif op.effect is Effect.CONTEXT:
            step.result = folding.advance(op.pc, contexts)[1] if op.rd else 0
        elif op.effect is not Effect.FENCE:
            step.target = op.pc + op.imm & t.MASK
            if op.effect is Effect.BRANCH:
                step.taken = op.function(a, step.b)
                step.target = t.ite(step.taken, step.target, following)
            elif op.effect is Effect.LEVEL_CALL:
                step.target += 4 * op.size
            elif op.is_return and self.contract.shadow_stack:
                step.target = self.caller(hart.calls)
            elif op.effect is Effect.JALR:
                step.target = t.and_(t.add(a, op.imm), t.MASK - 1)
            step.result = following if op.rd else 0
            step.traps = t.ne(t.and_(step.target, self.misalignment), 0)
        return step

    def is_open(self, step: Step, hart: Hart) -> bool:
        """Whether it may change the hart in a way that depends on its operands."""
        return bool(hart.contexts) or step.op.is_custom

    def move(self, step: Step, hart: Hart, taken: int) -> Hart:
        """The hart after an instruction that does not trap. This settles the step's target.

        If the step `is_open`, an indirect jump's target and the CSR's operand must be constants.
        """
        op = step.op
        if self.is_open(step, hart):
            step.target, step.contexts = _place(step, hart.contexts, taken)
        elif op.effect is Effect.BRANCH:
            step.target = op.pc + op.imm & t.MASK if taken else op.following
        calls = hart.calls[:-1] if op.is_return else hart.calls
        if op.is_call:
            calls = *calls, folding.advance(op.pc, hart.contexts, op.following - op.pc)[0]
        checks = self.image.machine.cfi or self.contract.btb_targets == "landing-pads"
        return Hart(calls, op.expects_pad and checks, step.contexts, hart.blocks)

    def onward(self, op: Op, hart: Hart) -> tuple[int, Hart]:
        """Where a wrong path goes on, past an instruction that does nothing."""
        pc, contexts = folding.advance(op.pc, hart.contexts, op.following - op.pc)
        return pc, Hart(hart.calls, False, contexts, hart.blocks)

    def secure(self, step: Step, hart: Hart, registers: list[Word]) -> secure_jumps.Moved:
        """Execute a step that `is_secure`. The pipeline drains at each, which ends a wrong path."""
        op, hart = step.op, hart._replace(needs_pad=False)
        if op.hint == PREFIX:
            return secure_jumps.Moved(op.pc + 4, hart._replace(prefixed=True))
        if op.hint == EOSJMP:
            return secure_jumps.end_path(hart, registers, op.pc + 4, t.ite)
        return secure_jumps.jump(hart, registers, op.following, op.pc + op.imm & t.MASK, step.taken)

    def shown_before(self, step: Step) -> list[tuple[Source, Word]]:
        atoms: Sequence[Atom] = step.op.before
        if step.is_secure and self.contract.both_paths:
            atoms = [atom for atom in atoms if atom.source is not Source.OUTCOME]
        return self.observations(step, atoms)

    def _begin_access(self, step: Step, is_wrong: bool) -> None:
        op, machine = step.op, self.image.machine
        step.address, step.data = (address := t.add(step.a, op.imm)), step.b
        if is_wrong and self.placement:
            step.address = address = self.placement.on_wrong_path(op.pc, address, op.size)
        mapped = self.is_mapped(step)
        misalignment = (
            t.and_(address, op.size - 1) if machine.misaligned_traps or op.is_atomic else 0
        )
        if mapped == 1 and misalignment == 0:
            step.accesses = 1
            return
        step.traps = t.ne(misalignment, 0)
        step.accesses = t.and_(mapped, t.not_(step.traps))
        if machine.pmp:
            step.traps = t.not_(step.accesses)

    def settle_load(self, step: Step, raw: Word) -> None:
        """Give a load or an atomic access what memory holds."""
        op = step.op
        step.result = extend(op, raw)
        if op.effect is Effect.ATOMIC:
            step.data = op.function(step.result, step.b)
        if op.is_chosen:
            step.result = t.and_(self.choose(), 1)
            step.data = t.ite(step.result, raw, step.data)

    def caller(self, calls: Calls) -> int:
        return calls[-1] if calls else self.image.exit

    def lands(self, op: Op, registers: Sequence[Word]) -> Word:
        """Whether a jump that needs a landing pad may go on at this instruction."""
        if not op.label:
            return int(op.label is not None)
        return t.eq(t.and_(t.lshr(registers[LABEL_REGISTER], 12), 0xFFFFF), op.label)

    def breaks_shadow_stack(self, step: Step, calls: Calls) -> Word:
        """Only the architectural path compares a return's register."""
        if not step.op.is_return:
            return int(step.op.is_call and len(calls) == MAX_CALLS)
        return t.ne(t.and_(t.add(step.a, step.op.imm), t.MASK - 1), self.caller(calls))

    def observations(self, step: Step, atoms: Sequence[Atom]) -> list[tuple[Source, Word]]:
        return [
            (Source.MEMORY, t.and_(self._is_outside(step), t.variable(_ALL_MEMORY, 0, 1)))
            if atom.source is Source.MEMORY
            else (atom.source, self.seen(atom, _source(step, atom.source)))
            for atom in atoms
            if atom.wrong_paths or not step.is_wrong
        ]

    def _is_outside(self, step: Step) -> Word:
        outside: Word = 1
        for one in meant_for(self._objects, step.op.pc) if self._objects else ():
            first, size = one.extent(self._first_registers)
            offset = t.sub(step.address, first)
            is_short = t.ult(t.sub(size, offset), step.op.size)
            if (outside := t.and_(outside, t.or_(t.ult(size, offset), is_short))) == 0:
                break
        return outside

    def seen(self, atom: Atom, value: Word) -> Word:
        if atom.mask != ALL_BITS:
            value = t.and_(value, atom.bits(t.XLEN))
        match atom.property:
            case Property.VALUE:
                return value
            case Property.ZERO:
                return t.eq(value, 0)
            case Property.SIGN:
                return t.lshr(value, t.XLEN - 1)
            case Property.ALIGNMENT:
                return t.and_(value, 3)
            case Property.BIT_LENGTH:
                return t.fold(t.add, (t.ult((1 << n) - 1, value) for n in range(t.XLEN)), 0)
            case Property.WEIGHT:
                return t.fold(t.add, (t.and_(t.lshr(value, n), 1) for n in range(t.XLEN)), 0)
            case Property.LINE:
                return t.and_(value, -self.image.machine.line_bytes & t.MASK)

    def hidden_decisions(self, step: Step) -> list[Word]:
        """What shapes the rest of the trace, and is not exposed by this instruction itself."""
        op = step.op
        if step.is_secure:
            return []
        if op.effect is Effect.CONTEXT:
            return [step.a]
        if op.is_return and self.contract.shadow_stack:
            return [step.traps]
        if op.effect in (Effect.BRANCH, Effect.LEVEL_BRANCH):
            revealing, decisions = (Source.OUTCOME, Source.TARGET), [step.target]
        elif op.effect is Effect.JALR:
            revealing, decisions = (Source.TARGET, Source.RS1), [step.target]
        elif op.effect in ACCESSES:
            revealing, decisions = (Source.ADDRESS, Source.RS1), [step.traps, step.accesses]
            if self.contract.offers(Instead.STALE):
                decisions.append(step.address)  # it decides how many stale values there are
        else:
            return []
        atoms = (a for a in op.before if a.wrong_paths or not step.is_wrong)
        whole = (a.source for a in atoms if a.mask == ALL_BITS and a.property is Property.VALUE)
        return [] if any(source in revealing for source in whole) else decisions

    def is_unsupported(self, op: Op) -> bool:
        """The model makes it a trap, and a real core may well execute it."""
        return op.mnemonic not in _INDEX and not is_unimp(op)

    def _secure_hint(self, pc: int, instruction: Instruction) -> Instruction | None:
        hint = hint_of(instruction)
        if not hint or not (self.image.machine.isa.has_secure_jumps or self.contract.both_paths):
            return None
        is_branch = decode(self.content.at(pc + 4), self.image.isa).op in GROUPS["branch"]
        return hint if hint == EOSJMP or is_branch else None

    def _decode(self, pc: int, word: int) -> Op:
        instruction = decode(word, self.image.isa)
        operation = OPERATIONS.get(instruction.op, _UNKNOWN)
        word &= (1 << 8 * instruction.length) - 1
        mnemonic, rd, rs1, rs2, imm = instruction[:5]
        imm *= operation.format is not Format.ATOMIC
        row = self._rows[
            Role.SECRET if pc in self._secret_sites else role_of(instruction), mnemonic
        ]
        atoms = [atom for atom in row if atom.source not in self._left_out]
        if self._objects and operation.effect in ACCESSES:
            atoms.append(Atom(Source.MEMORY))
        function, effect = function_of(operation, pc, imm), operation.effect
        if effect is Effect.FENCE and (self.contract.passes_fences or not is_barrier(instruction)):
            effect = Effect.COMPUTE
        is_shown = any(atom.source in (Source.OUTCOME, Source.TARGET) for atom in atoms)
        if self.placement:
            function = self.placement.watching(pc, mnemonic, function)
        declassifies = word & DECLASSIFY_MASK == DECLASSIFY
        return Op(
            *(
                pc,
                pc + instruction.length & t.MASK,
                word,
                mnemonic,
                effect,
                rd,
                rs1,
                rs2,
                imm & t.MASK,
            ),
            second=imm & t.MASK if operation.format in (Format.I, Format.SHIFT) else None,
            size=operation.detail,
            is_signed=operation.is_signed,
            function=function,
            before=tuple(atom for atom in atoms if atom.source not in AFTERWARDS),
            after=tuple(atom for atom in atoms if atom.source in AFTERWARDS),
            is_call=role_of(instruction) is Role.CALL or effect is Effect.LEVEL_CALL,
            is_return=role_of(instruction) is Role.RETURN,
            label=imm if is_landing_pad(instruction) else None,
            expects_pad=expects_pad(instruction),
            declassifies=declassifies,
            leakage_class=next((atom.mask for atom in row if atom.source is Source.CLASS), 0),
            hides_outcome=effect in (Effect.BRANCH, Effect.LEVEL_BRANCH) and not is_shown,
            is_custom=operation.is_custom,
            hint=self._secure_hint(pc, instruction),
            point=Point.RETURN if role_of(instruction) is Role.RETURN else _POINTS.get(effect),
            is_plain=effect is Effect.COMPUTE and rd != 0 and not atoms and not operation.is_open,
            is_chosen=operation.is_open,
            is_atomic=operation.format is Format.ATOMIC,
        )


def _place(step: Step, contexts: int, taken: int) -> folding.Place:
    op, pc = step.op, step.op.pc
    if op.effect is Effect.LEVEL_BRANCH:
        return folding.enter(pc, contexts, folding.Level.of(op.imm, bool(op.size)), taken)
    if op.effect is Effect.LEVEL_CALL:
        return folding.call(pc, contexts, pc + op.imm & t.MASK, op.size)
    if op.effect is Effect.BRANCH and taken:
        return folding.jump(pc, contexts, pc + op.imm & t.MASK)
    if op.effect in (Effect.JAL, Effect.JALR):
        assert isinstance(step.target, int)
        if op.is_return:
            return folding.leave(contexts, step.target)
        return (folding.call if op.is_call else folding.jump)(pc, contexts, step.target)
    following, contexts = folding.advance(pc, contexts)
    if op.effect is Effect.CONTEXT:
        assert isinstance(step.a, int)
        contexts = folding.restore(contexts, step.a | contexts * op.size)
    return following, contexts


def function_of(operation: Operation, pc: int, imm: int) -> Binary:
    """Its `value` on terms, as a function of rs1 and the second operand."""
    if operation.format is Format.U:
        return as_function(operation.nodes(t.XLEN, pc=pc, imm=signed(imm << 12, 32)), t.OPERATORS)
    return _of_operands(
        operation.mnemonic, t.XLEN, imm if operation.format is Format.SELECT else None
    )


@cache
def _of_operands(mnemonic: str, xlen: int, imm: int | None) -> Binary:
    operation = OPERATIONS.get(mnemonic, _UNKNOWN)
    nodes = operation.nodes(xlen) if imm is None else operation.nodes(xlen, imm=imm)
    return as_function(nodes, t.OPERATORS)


def is_unimp(op: Op) -> bool:
    return op.word == UNIMP or (not op.word and op.following == op.pc + 2)


def extend(op: Op, raw: Word) -> Word:
    """What a load gives when memory holds `raw`."""
    unused = t.XLEN - 8 * op.size
    if not op.is_signed or not unused:
        return t.and_(raw, t.MASK >> unused)
    return t.ashr(t.shl(raw, unused), unused)


def _source(step: Step, source: Source) -> Word:
    op = step.op
    match source:
        case Source.ADDRESS:
            return step.address
        case Source.TARGET:
            return step.target
        case Source.OUTCOME:
            return step.taken
        case Source.RS1:
            return step.a
        case Source.RS2:
            return step.b
        case Source.RESULT:
            return step.result
        case Source.CLASS:
            return t.MASK  # the atom's mask is the class's number
        case Source.SLICE:
            return t.add(step.target, folding.slice_of(0, step.contexts))
        case Source.LEVEL:
            return step.contexts & folding.SHAPE
        case Source.OPCODE:
            return _INDEX[op.mnemonic]
        case Source.DEPENDENCIES:
            return op.rd << 16 | op.rs1 << 8 | op.rs2
        case _:
            return op.pc
