"""Programs of two or three actors, which take turns and reach for what is not theirs.

Each has its own variables and pointers. The other registers hold nothing from one turn to the next.
"""

from dataclasses import replace

from revizor_rtl.fuzzer.generator import statements, trespass
from revizor_rtl.fuzzer.generator.builder import SANDBOX_BYTES, Builder, Choices, Routine
from revizor_rtl.fuzzer.generator.features import (
    BUS_ERRORS,
    INTERRUPTS,
    PAGING,
    PRIVILEGE,
    Features,
)
from revizor_rtl.fuzzer.generator.handlers import KEPT_BYTES, handler
from revizor_rtl.fuzzer.generator.profiles import GENERAL, Profile
from revizor_rtl.fuzzer.generator.stage import (
    ALIASES,
    ERROR_BYTES,
    ERRORS_AT,
    FLAGS,
    NAMES,
    WINDOW_PAGES,
    Player,
    Stage,
    stage_of,
    uncompressed,
)
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, Kind, framed
from revizor_rtl.fuzzer.generator.twin import twin
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.actors import Event
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    RET,
    DataObject,
    Function,
    Instruction,
    Program,
    Relocation,
    Symbol,
)
from revizor_rtl.models.isa.spec.privileged import PAGE, Mode, Page
from revizor_rtl.models.isa.spec.registers import GP, T0
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.support.errors import UsageError

_POINTERS, _VARIABLES = 2, 4
_OPEN = Page.VALID | Page.READ | Page.WRITE | Page.ACCESSED | Page.DIRTY


def compose(b: Builder) -> None:
    cast = _cast(b, b.take())
    has_paging = PAGING in b.allowed and bool(b.take().below(4) < 3)
    observer, owner, *third = sorted(cast, key=lambda actor: NAMES.index(actor.name))
    has_twin = not b.take().below(3) and not third and observer.mode <= owner.mode
    cast = [observer, owner] if has_twin else cast
    b.state = stage = Stage(cast, cast[0], has_paging, has_twin)
    for actor in cast * has_paging:
        actor.window = _window(b.take(), actor, cast)
    b.variables = tuple(register for actor in cast for register in actor.variables)
    b.homes = {register: actor.data for actor in cast for register in actor.pointers}
    b.inputs = tuple(f"{name}.data" for name in NAMES[: len(cast)])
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


def _write_handlers(b: Builder, c: Choices, cast: list[Player]) -> None:
    """One program in three has a trap handler, and two in three of those with a user and a kernel.

    With interrupts, every other has one for those.
    """
    stage = stage_of(b)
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


def _cast(b: Builder, c: Choices) -> list[Player]:
    """A faulting access goes through `scratch`, which no compressed form may name."""
    free = [n for n in range(31, T0 - 1, -1) if n not in b.blocked]
    b.scratch, b.spare, b.divisor, *b.counters = free[:5]
    count = 3 if not c.below(4) and len(free) >= 5 + 3 * (_POINTERS + _VARIABLES) else 2
    if len(free) < 5 + count * (_POINTERS + _VARIABLES) or b.scratch < 16:
        raise UsageError("two actors need 17 registers, one above x15", "Block fewer registers.")
    free = free[5:]
    modes = [mode for mode in Mode if mode.name[0].lower() in b.modes]
    cast = []
    for name in NAMES[:count]:
        choices = [Mode.USER] * 3 + modes[1:-1] if name == actors.OBSERVER else modes[::-1]
        drawn = [free.pop(c.below(len(free))) for _ in range(_POINTERS + _VARIABLES)]
        mode = c.pick(choices)
        routine = Routine(actors.label(name, mode))
        cast.append(Player(name, mode, drawn[:_POINTERS], drawn[_POINTERS:], routine))
    first = 1 if c.below(4) < 3 else 0  # mostly the owner has touched its data before the observer
    return cast[first:] + cast[:first]


def _window(c: Choices, actor: Player, cast: list[Player]) -> list[Relocation]:
    """Aliases of its own data, and then anybody's with one flag or none the other way."""
    usual = _OPEN | Page.USER * (actor.mode is Mode.USER)
    entries = [(actor.data, int(usual))] * ALIASES
    for _ in range(WINDOW_PAGES - ALIASES):
        entries.append((c.pick(cast).data, usual ^ c.pick((*FLAGS, 0, Page.READ | Page.WRITE))))
        # It may only be executed, or else it points to a further table, where there can be none.
        if not entries[-1][1] & (Page.READ | Page.WRITE) and c.below(4):
            entries[-1] = entries[-1][0], entries[-1][1] | Page.EXECUTE
    return [Relocation(4 * n, symbol, flags) for n, (symbol, flags) in enumerate(entries)]


def _last_offsets(actor: Player) -> tuple[int, ...]:
    code = (one for one in actor.routine.lines if not isinstance(one, str) and one.rs1 == GP)
    last = {OPERATIONS[one.op].group: one.imm for one in code}
    return tuple(last[group] for group in ("load", "store") if group in last)


def _code(b: Builder, actor: Player, *ending: Instruction) -> list[Function]:
    return [Function.of(actor.routine.name, [*framed(b, actor.routine), *ending]), *actor.functions]


def _with_twin(b: Builder, observer: Player, owner: Player) -> list[Function]:
    """The copy takes each turn first. Compressing either would move its branches."""
    pairs = (observer.data, owner.data), (observer.routine.name, owner.routine.name)
    symbols = {x: y for pair in pairs for x, y in (pair, pair[::-1])}
    symbols[actors.BUS_ERROR + owner.name] = actors.BUS_ERROR + observer.name
    own = zip(owner.pointers + owner.variables, observer.pointers + observer.variables, strict=True)
    code = _code(b, owner, Instruction("ecall"), RET)
    copy, tables = twin(code, b.tables, dict(own), symbols, stage_of(b).injected)
    b.tables += tables
    whole = Program((*copy, *_code(b, owner, RET, FENCE), *owner.handlers), (), copy[0].name)
    return [*whole.rewrite(lambda one: [uncompressed(b, one)]).functions]


def assembled(program: Program, b: Builder) -> Program:
    cast, data = stage_of(b).actors, []
    if stage_of(b).has_twin:
        functions = _with_twin(b, *cast)
    else:
        functions = [x for actor in cast for x in (*_code(b, actor, RET, FENCE), *actor.handlers)]
    for actor in sorted(cast, key=lambda actor: NAMES.index(actor.name)):
        symbols = [Symbol(actor.data, 0, SANDBOX_BYTES + KEPT_BYTES)]
        if BUS_ERRORS in b.allowed:
            symbols.append(Symbol(actors.BUS_ERROR + actor.name, ERRORS_AT, ERROR_BYTES))
        data.append(DataObject(bytes(PAGE), tuple(symbols), align=PAGE))
    for actor in (actor for actor in cast if actor.window):
        size = 4 * len(actor.window)
        symbol = Symbol(actor.name + actors.PAGES, 0, size)
        data.append(DataObject(bytes(size), (symbol,), tuple(actor.window), writable=False))
    entry = functions[0].name
    return replace(program, functions=tuple(functions), data=(*data, *b.tables), entry=entry)


_ENDING = (statements.fault, statements.system, statements.read_counter)  # or the core's to allow
_BASICS = frozenset({"lui", "addi", "andi", "add"})

ACTORS = Profile(
    "actors",
    (
        *(kind for kind in GENERAL_KINDS if kind.generate not in _ENDING),
        Kind(trespass.forbidden_access, 30, "load"),
        Kind(trespass.window_access, 24, "load", frozenset({PAGING}), is_optional=True),
        Kind(
            trespass.superpage_access,
            8,
            "load",
            frozenset({PAGING, "slli", "srli"}),
            is_optional=True,
        ),
        Kind(trespass.straddling_load, 4, "load"),
        Kind(trespass.failing_access, 12, "load", frozenset({BUS_ERRORS}), is_optional=True),
        Kind(trespass.forbidden_jump, 3, needs=frozenset({"jalr", "indirect"})),
        Kind(trespass.injected_call, 8, needs=frozenset({"jalr", "indirect"})),
        Kind(trespass.forbidden_instruction, 4),
        Kind(trespass.manage_pages, 10, needs=frozenset({PAGING, "xori"}), is_optional=True),
        Kind(trespass.withdrawn_access, 8, "load", frozenset({PAGING}), is_optional=True),
        Kind(trespass.borrowed_access, 6, "load"),
    ),
    compose,
    _BASICS | {PRIVILEGE},
    flush_cycles=1024,
    harden=assembled,
)

_PROBES = (trespass.forbidden_instruction, trespass.withdrawn_access, trespass.borrowed_access)
CLAIMS = ACTORS._replace(kinds=tuple(x for x in ACTORS.kinds if x.generate not in _PROBES))
"""For testing a manifest. What only the other statements show would be the core's own bug."""


def plain_profile(features: Features) -> Profile:
    """For a command that is given features, and no profile."""
    return ACTORS if PRIVILEGE in features.allowed else GENERAL
