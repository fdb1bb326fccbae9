"""Programs of two or three actors, which take turns and reach for what is not theirs.

Each has its own variables and pointers. The other registers hold nothing from one turn to the next.
"""

from dataclasses import dataclass, field, replace

from revizor_rtl.fuzzer.generator import statements
from revizor_rtl.fuzzer.generator.builder import (
    SANDBOX_BYTES,
    SANDBOX_REACH,
    Builder,
    Choices,
    Routine,
)
from revizor_rtl.fuzzer.generator.encodings import WHOLE
from revizor_rtl.fuzzer.generator.features import (
    BUS_ERRORS,
    INTERRUPTS,
    PAGING,
    PRIVILEGE,
    Features,
)
from revizor_rtl.fuzzer.generator.handlers import GLOBAL_AT, KEPT_BYTES, handler
from revizor_rtl.fuzzer.generator.profiles import GENERAL, Profile
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, Kind, access, framed
from revizor_rtl.fuzzer.generator.twin import twin
from revizor_rtl.models.isa.program import actors, page_tables
from revizor_rtl.models.isa.program.actors import Event
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    RET,
    WORD,
    DataObject,
    Function,
    Instruction,
    Program,
    Relocation,
    Symbol,
)
from revizor_rtl.models.isa.spec.privileged import (
    MRET,
    PAGE,
    SFENCE_VMA,
    SRET,
    Access,
    Csr,
    Mode,
    Page,
    Status,
    csr_word,
)
from revizor_rtl.models.isa.spec.registers import GP, RA, T0, ZERO
from revizor_rtl.models.isa.spec.table import COMPRESSED, OPERATIONS
from revizor_rtl.support.errors import UsageError

_NAMES = (actors.OBSERVER, "owner", "other")  # in the order of their data
_POINTERS, _VARIABLES = 2, 4
_WINDOW_PAGES, _ALIASES = 8, 2
_ERRORS_AT, _ERROR_BYTES = 0x900, 128  # in an actor's page, behind its data
_FLAGS = (Page.VALID, Page.READ, Page.WRITE, Page.USER, Page.ACCESSED, Page.DIRTY)
_OPEN = Page.VALID | Page.READ | Page.WRITE | Page.ACCESSED | Page.DIRTY


@dataclass
class _Actor:
    name: str
    mode: Mode
    pointers: list[int]
    variables: list[int]
    routine: Routine
    callable: list[Routine] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    handlers: list[Function] = field(default_factory=list)
    window: list[Relocation] = field(default_factory=list)
    touched: tuple[int, ...] = (0,)  # the offsets in its data of its last load and store

    @property
    def data(self) -> str:
        return f"{self.name}.data"


@dataclass
class _Stage:
    actors: list[_Actor]  # in the order in which they run
    running: _Actor
    has_paging: bool
    has_twin: bool  # the observer runs a copy of the owner's code
    injected: dict[str, str] = field(default_factory=dict)  # the owner's targets, and the copy's


def _stage(b: Builder) -> _Stage:
    assert isinstance(b.state, _Stage)
    return b.state


def compose(b: Builder) -> None:
    cast = _cast(b, b.take())
    has_paging = PAGING in b.allowed and bool(b.take().below(4) < 3)
    observer, owner, *third = sorted(cast, key=lambda actor: _NAMES.index(actor.name))
    has_twin = not b.take().below(3) and not third and observer.mode <= owner.mode
    cast = [observer, owner] if has_twin else cast
    b.state = stage = _Stage(cast, cast[0], has_paging, has_twin)
    for actor in cast * has_paging:
        actor.window = _window(b.take(), actor, cast)
    b.variables = tuple(register for actor in cast for register in actor.variables)
    b.homes = {register: actor.data for actor in cast for register in actor.pointers}
    b.inputs = tuple(f"{name}.data" for name in _NAMES[: len(cast)])
    _write_handlers(b, b.take(), [owner] if has_twin else cast)
    longest = max(b.remaining // 3, 4)
    for turn in range(b.remaining + 1):
        stage.running = actor = owner if has_twin else cast[turn % len(cast)]
        b.routine, b.callable, b.functions = actor.routine, actor.callable, actor.functions
        b.pointers = actor.pointers
        b.use((), actor.variables)
        b.body(1 + b.take().below(longest))
        actor.touched = _last_offsets(actor) or actor.touched
        if not b.remaining:
            return
        b.emit("ecall")


def _write_handlers(b: Builder, c: Choices, cast: list[_Actor]) -> None:
    """One program in three has a trap handler, and two in three of those with a user and a kernel.

    With interrupts, every other has one for those.
    """
    stage = _stage(b)
    kernels = [x for x in cast if x.mode is Mode.SUPERVISOR and stage.has_paging]
    kernels *= any(x.mode is Mode.USER for x in stage.actors)
    has_trap = c.below(3) >= 2 - bool(kernels)
    wanted = {Event.TRAP: has_trap, Event.INTERRUPT: INTERRUPTS in b.allowed and c.below(2)}
    for event in (event for event, is_wanted in wanted.items() if is_wanted):
        actor = c.pick([*cast, *(x for x in cast if x.name != actors.OBSERVER), *kernels * 3])
        may_delegate = stage.has_paging and actor.mode is Mode.SUPERVISOR
        b.pointers = actor.pointers
        b.use((), actor.variables)
        kind = Event.DELEGATED if event is Event.TRAP and may_delegate and c.below(4) else event
        actor.handlers.append(handler(b, c, actor.name, kind))


def _cast(b: Builder, c: Choices) -> list[_Actor]:
    """A faulting access goes through `scratch`, which no compressed form may name."""
    free = [n for n in range(31, T0 - 1, -1) if n not in b.blocked]
    b.scratch, b.spare, b.divisor, *b.counters = free[:5]
    count = 3 if not c.below(4) and len(free) >= 5 + 3 * (_POINTERS + _VARIABLES) else 2
    if len(free) < 5 + count * (_POINTERS + _VARIABLES) or b.scratch < 16:
        raise UsageError("two actors need 17 registers, one above x15", "Block fewer registers.")
    free = free[5:]
    modes = [mode for mode in Mode if mode.name[0].lower() in b.modes]
    cast = []
    for name in _NAMES[:count]:
        choices = [Mode.USER] * 3 + modes[1:-1] if name == actors.OBSERVER else modes[::-1]
        drawn = [free.pop(c.below(len(free))) for _ in range(_POINTERS + _VARIABLES)]
        mode = c.pick(choices)
        routine = Routine(actors.label(name, mode))
        cast.append(_Actor(name, mode, drawn[:_POINTERS], drawn[_POINTERS:], routine))
    first = 1 if c.below(4) < 3 else 0  # mostly the owner has touched its data before the observer
    return cast[first:] + cast[:first]


def _window(c: Choices, actor: _Actor, cast: list[_Actor]) -> list[Relocation]:
    """Aliases of its own data, and then anybody's with one flag or none the other way."""
    usual = _OPEN | Page.USER * (actor.mode is Mode.USER)
    entries = [(actor.data, int(usual))] * _ALIASES
    for _ in range(_WINDOW_PAGES - _ALIASES):
        entries.append((c.pick(cast).data, usual ^ c.pick((*_FLAGS, 0, Page.READ | Page.WRITE))))
        if not entries[-1][1] & (Page.READ | Page.WRITE):  # it may only be executed
            entries[-1] = entries[-1][0], entries[-1][1] | Page.EXECUTE
    return [Relocation(4 * n, symbol, flags) for n, (symbol, flags) in enumerate(entries)]


def _last_offsets(actor: _Actor) -> tuple[int, ...]:
    code = (one for one in actor.routine.lines if not isinstance(one, str) and one.rs1 == GP)
    last = {OPERATIONS[one.op].group: one.imm for one in code}
    return tuple(last[group] for group in ("load", "store") if group in last)


def _code(b: Builder, actor: _Actor, *ending: Instruction) -> list[Function]:
    return [Function.of(actor.routine.name, [*framed(b, actor.routine), *ending]), *actor.functions]


def _with_twin(b: Builder, observer: _Actor, owner: _Actor) -> list[Function]:
    """The copy takes each turn first. Compressing either would move its branches."""
    pairs = (observer.data, owner.data), (observer.routine.name, owner.routine.name)
    symbols = {x: y for pair in pairs for x, y in (pair, pair[::-1])}
    symbols[actors.BUS_ERROR + owner.name] = actors.BUS_ERROR + observer.name
    own = zip(owner.pointers + owner.variables, observer.pointers + observer.variables, strict=True)
    code = _code(b, owner, Instruction("ecall"), RET)
    copy, tables = twin(code, b.tables, dict(own), symbols, _stage(b).injected)
    b.tables += tables
    whole = Program((*copy, *_code(b, owner, RET, FENCE), *owner.handlers), (), copy[0].name)
    return [*whole.rewrite(lambda one: [_uncompressed(b, one)]).functions]


def _uncompressed(b: Builder, one: Instruction) -> Instruction:
    return one._replace(short=one.short or WHOLE * (COMPRESSED in b.allowed))


def assembled(program: Program, b: Builder) -> Program:
    cast, data = _stage(b).actors, []
    if _stage(b).has_twin:
        functions = _with_twin(b, *cast)
    else:
        functions = [x for actor in cast for x in (*_code(b, actor, RET, FENCE), *actor.handlers)]
    for actor in sorted(cast, key=lambda actor: _NAMES.index(actor.name)):
        symbols = [Symbol(actor.data, 0, SANDBOX_BYTES + KEPT_BYTES)]
        if BUS_ERRORS in b.allowed:
            symbols.append(Symbol(actors.BUS_ERROR + actor.name, _ERRORS_AT, _ERROR_BYTES))
        data.append(DataObject(bytes(PAGE), tuple(symbols), align=PAGE))
    for actor in (actor for actor in cast if actor.window):
        size = 4 * len(actor.window)
        symbol = Symbol(actor.name + actors.PAGES, 0, size)
        data.append(DataObject(bytes(size), (symbol,), tuple(actor.window), writable=False))
    entry = functions[0].name
    return replace(program, functions=tuple(functions), data=(*data, *b.tables), entry=entry)


def _other(b: Builder, c: Choices) -> _Actor:
    stage = _stage(b)
    return c.pick([actor for actor in stage.actors if actor is not stage.running])


def _reach(b: Builder, c: Choices, near: tuple[int, ...]) -> None:
    """An access to the page in `scratch`, often at one of those offsets. It may wait, or trap late.

    A branch may skip it. Half the time, the next instructions depend on what it was denied.
    """
    op, how = c.pick(b.ops["load"] * 2 + b.ops["store"]), c.below(8)
    size = OPERATIONS[op].detail
    offset = c.pick(near) if how < 3 else c.below(64) if how < 6 else c.below(SANDBOX_REACH)
    if how == 7:
        b.emit("andi", b.spare, b.source(c), imm=SANDBOX_REACH - 1 & -size)
        b.emit("add", b.scratch, b.scratch, b.spare)
        offset = 0
    own = b.take()
    b.maybe_delay(own.pick((b.scratch, b.counters[0], b.counters[0])), own)
    guard, then, end = b.take(), b.take(), b.label()
    if b.ops["branch"] and not guard.below(4):
        b.emit(guard.pick(b.ops["branch"]), 0, b.source(guard), b.source(guard), to=end)
    access(b, own, op, b.scratch, offset & -size)
    if op in b.ops["load"] and then.below(2):
        loaded = b.routine.lines[-1]
        assert isinstance(loaded, Instruction)
        b.emit("andi", b.spare, loaded.rd, imm=then.pick((0xF0, 0x7F0, 0x38)))
        b.emit("add", b.spare, b.spare, GP)
        b.emit(op, ZERO, b.spare)
    elif op in b.ops["load"] and then.below(2):
        _chase(b, then, op, offset & -size)
    b.place(end)


def _chase(b: Builder, c: Choices, op: str, offset: int) -> None:
    """Loads again, straight after any handler of the first try, and takes the value as a pointer.

    Nothing waits for the division, so even a core that issues in order runs on while it holds up
    the trap. Only in machine mode could a wild pointer reach what is not memory.
    """
    if "lbu" in b.allowed and _stage(b).running.mode is not Mode.MACHINE:
        b.emit("addi", b.spare, GP)
        if "divu" in b.allowed and c.below(4):
            b.emit("addi", b.divisor, ZERO, imm=1 + c.below(64))
            b.emit("divu", b.divisor, b.spare, b.divisor)
        b.emit(op, b.spare, b.scratch, imm=offset)
        b.emit("lbu", ZERO, b.spare)


def forbidden_access(b: Builder, c: Choices) -> None:
    other = _other(b, c)
    b.address_of(b.scratch, other.data)
    if other.handlers and "lw" in b.allowed and c.below(2):
        b.emit("lw", ZERO, b.scratch, imm=GLOBAL_AT)
        _chase(b, c, "lw", GLOBAL_AT)
    else:
        _reach(b, c, other.touched)


def window_access(b: Builder, c: Choices) -> None:
    stage = _stage(b)
    if not stage.has_paging or stage.running.mode is Mode.MACHINE:
        return forbidden_access(b, c)
    page = c.below(_ALIASES if c.below(2) else _WINDOW_PAGES + 1)
    b.emit("lui", b.scratch, imm=page_tables.WINDOW // PAGE + page)
    if "slli" in b.allowed and not (own := b.take()).below(3):  # a value chooses the page
        b.emit("andi", b.spare, b.source(own), imm=own.pick((1, _WINDOW_PAGES - 1)))
        b.emit("slli", b.spare, b.spare, imm=PAGE.bit_length() - 1)
        b.emit("add", b.scratch, b.scratch, b.spare)
    return _reach(b, c, _other(b, c).touched)


def straddling_load(b: Builder, c: Choices) -> None:
    """Its first bytes are the last of one actor's page, and the others the first of the next's.

    Across two entries of the PMP, the specification leaves it open whether machine mode's traps.
    """
    ops = [op for op in b.ops["load"] if OPERATIONS[op].detail > 1]
    if ops and (_stage(b).has_paging or _stage(b).running.mode is not Mode.MACHINE):
        op, names = c.pick(ops), _NAMES[1 : len(_stage(b).actors)]
        b.address_of(b.scratch, f"{c.pick(names)}.data")
        access(b, c, op, b.scratch, -1 - c.below(OPERATIONS[op].detail - 1))


def failing_access(b: Builder, c: Choices) -> None:
    op = c.pick(b.ops["load"] + b.ops["store"])
    b.address_of(b.scratch, actors.BUS_ERROR + _stage(b).running.name)
    size = OPERATIONS[op].detail
    is_split = "misaligned" in b.allowed and op in b.ops["load"] and not c.below(4)
    access(b, c, op, b.scratch, c.pick((-1, _ERROR_BYTES - 1)) if is_split else c.below(64) & -size)


def _call(b: Builder, c: Choices, target: str) -> None:
    statements.jump_to_one_of(b, c, [target], RA)
    b.routine.height = max(b.routine.height, 1)


def forbidden_jump(b: Builder, c: Choices) -> None:
    """A call, since the monitor sends an actor whose fetch faults on to `ra`."""
    running, other = _stage(b).running, _other(b, c)
    if running.mode is not Mode.MACHINE:
        _call(b, c, c.pick((other.routine.name, other.data, running.data)))


def injected_call(b: Builder, c: Choices) -> None:
    """The owner calls the next line. Its twin has called the owner's code or data from there."""
    if (stage := _stage(b)).has_twin:
        owner, after = stage.running, b.label()
        stage.injected[after] = c.pick((owner.data, owner.routine.name))
        _call(b, c, after)
        b.place(after)


def forbidden_instruction(b: Builder, c: Choices) -> None:
    """One that only a higher mode has, or a breakpoint."""
    mode, rd = _stage(b).running.mode, b.destination(c)
    higher = [Csr.MSCRATCH, Csr.MEPC, Csr.MSTATUS, *[Csr.SATP] * (mode is Mode.USER)]
    words = [csr_word(c.pick([*Access]), c.pick(higher), b.source(c), rd), MRET]
    words += [SRET, SFENCE_VMA] * (mode is Mode.USER)
    if mode is not Mode.MACHINE and c.below(4):
        b.emit(WORD, imm=c.pick(words))
    elif "ebreak" not in b.unsupported:  # the monitor skips four bytes
        b.routine.lines.append(_uncompressed(b, Instruction("ebreak")))


def manage_pages(b: Builder, c: Choices) -> None:
    """A supervisor changes what it may reach, or some actor's window."""
    stage = _stage(b)
    if not stage.has_paging or stage.running.mode is not Mode.SUPERVISOR:
        return
    if c.below(2):
        b.emit("lui", b.spare, imm=c.pick((Status.SUM, Status.SUM, Status.MXR)) // PAGE)
        b.emit(WORD, imm=csr_word(c.pick((Access.SET, Access.CLEAR)), Csr.SSTATUS, b.spare))
        return
    table = page_tables.window_table(c.below(len(stage.actors)))
    source, target = (b.word * c.below(_WINDOW_PAGES) for _ in range(2))
    b.emit("lui", b.scratch, imm=table // PAGE)
    b.emit(b.isa.load, b.spare, b.scratch, imm=source)
    b.emit("xori", b.spare, b.spare, imm=c.pick((0, 0, *_FLAGS)))
    b.emit(b.isa.store, ZERO, b.scratch, b.spare, target)
    b.emit(WORD, imm=SFENCE_VMA)


_ENDING = (statements.fault, statements.system, statements.read_counter)  # or the core's to allow
_BASICS = frozenset({"lui", "addi", "andi", "add"})

ACTORS = Profile(
    "actors",
    (
        *(kind for kind in GENERAL_KINDS if kind.generate not in _ENDING),
        Kind(forbidden_access, 30, "load"),
        Kind(window_access, 24, "load", frozenset({PAGING}), is_optional=True),
        Kind(straddling_load, 4, "load"),
        Kind(failing_access, 12, "load", frozenset({BUS_ERRORS}), is_optional=True),
        Kind(forbidden_jump, 3, needs=frozenset({"jalr", "indirect"})),
        Kind(injected_call, 8, needs=frozenset({"jalr", "indirect"})),
        Kind(forbidden_instruction, 4),
        Kind(manage_pages, 10, needs=frozenset({PAGING, "xori"}), is_optional=True),
    ),
    compose,
    _BASICS | {PRIVILEGE},
    flush_cycles=1024,
    harden=assembled,
)


def plain_profile(features: Features) -> Profile:
    """For a command that is given features, and no profile."""
    return ACTORS if PRIVILEGE in features.allowed else GENERAL
