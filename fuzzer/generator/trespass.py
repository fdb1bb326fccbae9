"""Statements by which an actor reaches for what is not its own, or changes what it may reach."""

from revizor_rtl.fuzzer.generator import statements
from revizor_rtl.fuzzer.generator.builder import SANDBOX_REACH, Builder, Choices
from revizor_rtl.fuzzer.generator.features import INTERRUPTS
from revizor_rtl.fuzzer.generator.handlers import GLOBAL_AT
from revizor_rtl.fuzzer.generator.stage import (
    ALIASES,
    ERROR_BYTES,
    FLAGS,
    NAMES,
    WINDOW_PAGES,
    Player,
    stage_of,
    uncompressed,
)
from revizor_rtl.fuzzer.generator.statements import access
from revizor_rtl.models.isa.program import actors, page_tables
from revizor_rtl.models.isa.program.ir import WORD, Instruction
from revizor_rtl.models.isa.program.stubs import MASK_INTERRUPTS, constant
from revizor_rtl.models.isa.spec.operations import Effect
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
from revizor_rtl.models.isa.spec.registers import GP, RA, ZERO
from revizor_rtl.models.isa.spec.table import OPERATIONS


def _other(b: Builder, c: Choices) -> Player:
    stage = stage_of(b)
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
    if "lbu" in b.allowed and stage_of(b).running.mode is not Mode.MACHINE:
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
    elif b.ops["atomic"] and not c.below(6):
        _touch(b, b.take())
    else:
        _reach(b, c, other.touched)


def window_access(b: Builder, c: Choices) -> None:
    stage = stage_of(b)
    if not stage.has_paging or stage.running.mode is Mode.MACHINE:
        return forbidden_access(b, c)
    page = c.below(ALIASES if c.below(2) else WINDOW_PAGES + 1)
    b.emit("lui", b.scratch, imm=page_tables.WINDOW // PAGE + page)
    if "slli" in b.allowed and not (own := b.take()).below(3):  # a value chooses the page
        b.emit("andi", b.spare, b.source(own), imm=own.pick((1, WINDOW_PAGES - 1)))
        b.emit("slli", b.spare, b.spare, imm=PAGE.bit_length() - 1)
        b.emit("add", b.scratch, b.scratch, b.spare)
    if c.below(6):
        return _reach(b, c, _other(b, c).touched)
    _touch(b, b.take())  # the walk checks this one's rights, and the TLB those of the next
    return _touch(b, b.take())


def superpage_access(b: Builder, c: Choices) -> None:
    """A supervisor finds its own data there, and a user is denied another's."""
    actor = stage_of(b).running
    if not stage_of(b).has_paging or actor.mode is Mode.MACHINE:
        return
    whose = actor if actor.mode is Mode.SUPERVISOR else _other(b, c)
    above = b.isa.xlen - page_tables.superpage_bits(b.isa.xlen)
    b.address_of(b.spare, whose.data)
    b.emit("slli", b.spare, b.spare, imm=above)
    b.emit("srli", b.spare, b.spare, imm=above)
    start = page_tables.DIRECT_MAP if c.below(4) else page_tables.MISALIGNED_MAP
    b.emit("lui", b.scratch, imm=start // PAGE)
    b.emit("add", b.scratch, b.scratch, b.spare)
    _reach(b, c, whose.touched)


def straddling_load(b: Builder, c: Choices) -> None:
    """Its first bytes are the last of one actor's page, and the others the first of the next's.

    Across two entries of the PMP, the specification leaves it open whether machine mode's traps.
    """
    ops = [op for op in b.ops["load"] if OPERATIONS[op].detail > 1 and b.misaligns]
    if ops and (stage_of(b).has_paging or stage_of(b).running.mode is not Mode.MACHINE):
        op, names = c.pick(ops), NAMES[1 : len(stage_of(b).actors)]
        b.address_of(b.scratch, f"{c.pick(names)}.data")
        access(b, c, op, b.scratch, -1 - c.below(OPERATIONS[op].detail - 1))


def failing_access(b: Builder, c: Choices) -> None:
    op = c.pick(b.ops["load"] + b.ops["store"])
    b.address_of(b.scratch, actors.BUS_ERROR + stage_of(b).running.name)
    size = OPERATIONS[op].detail
    is_split = "misaligned" in b.allowed and op in b.ops["load"] and not c.below(4)
    access(b, c, op, b.scratch, c.pick((-1, ERROR_BYTES - 1)) if is_split else c.below(64) & -size)


def _call(b: Builder, c: Choices, target: str) -> None:
    statements.jump_to_one_of(b, c, [target], RA)
    b.routine.height = max(b.routine.height, 1)


def forbidden_jump(b: Builder, c: Choices) -> None:
    """A call, since the monitor sends an actor whose fetch faults on to `ra`."""
    running, other = stage_of(b).running, _other(b, c)
    if running.mode is not Mode.MACHINE:
        _call(b, c, c.pick((other.routine.name, other.data, running.data)))


def injected_call(b: Builder, c: Choices) -> None:
    """The owner calls the next line. Its twin has called the owner's code or data from there."""
    if (stage := stage_of(b)).has_twin:
        owner, after = stage.running, b.label()
        stage.injected[after] = c.pick((owner.data, owner.routine.name))
        _call(b, c, after)
        b.place(after)


def forbidden_instruction(b: Builder, c: Choices) -> None:
    """One that only a higher mode has, or a breakpoint."""
    mode, rd = stage_of(b).running.mode, b.destination(c)
    higher = [csr for csr in Csr if csr >> 8 & 3 > mode or mode is Mode.MACHINE]
    words = [csr_word(c.pick([*Access]), c.pick(higher), b.source(c), rd), MRET]
    words += [SRET, SFENCE_VMA] * (mode is Mode.USER)
    if mode is not Mode.MACHINE and c.below(4):
        b.emit(WORD, imm=c.pick(words))
    elif "ebreak" not in b.unsupported:  # the monitor skips four bytes
        b.routine.lines.append(uncompressed(b, Instruction("ebreak")))


def manage_pages(b: Builder, c: Choices) -> None:
    """A supervisor changes what it may reach, or some actor's window."""
    stage = stage_of(b)
    if not stage.has_paging or stage.running.mode is not Mode.SUPERVISOR:
        return
    if c.below(2):
        bit = c.pick((Status.SUM, Status.SUM, Status.MXR))
        _change(b, Csr.SSTATUS, c.pick((Access.SET, Access.CLEAR)), bit)
        return
    table = page_tables.window_table(c.below(len(stage.actors)))
    source, target = (b.word * c.below(WINDOW_PAGES) for _ in range(2))
    b.emit("lui", b.scratch, imm=table // PAGE)
    b.emit(b.isa.load, b.spare, b.scratch, imm=source)
    b.emit("xori", b.spare, b.spare, imm=c.pick((0, 0, *FLAGS)))
    b.emit(b.isa.store, ZERO, b.scratch, b.spare, target)
    b.emit(WORD, imm=SFENCE_VMA)


def withdrawn_access(b: Builder, c: Choices) -> None:
    """A supervisor grants itself more pages, reaches for one, and does so again without the grant.

    The second access finds the page in the TLB. No grant lets it run a user's code.
    """
    actor = stage_of(b).running
    if not stage_of(b).has_paging or actor.mode is not Mode.SUPERVISOR:
        return
    _change(b, Csr.SSTATUS, Access.SET, Status.SUM | Status.MXR)
    if not c.below(4) and {"jalr", "indirect"} <= b.allowed:
        _call(b, c, _other(b, c).routine.name)
        return
    bit, flag = c.pick(((Status.SUM, Page.USER), (Status.MXR, Page.EXECUTE)))
    granted = [n for n, entry in enumerate(actor.window) if entry.addend & flag]
    b.emit("lui", b.scratch, imm=page_tables.WINDOW // PAGE + c.pick(granted or [0]))
    _touch(b, b.take())
    _change(b, Csr.SSTATUS, Access.CLEAR, bit)
    _touch(b, b.take())


def borrowed_access(b: Builder, c: Choices) -> None:
    """Machine mode takes a lower mode's rights for one access. An interrupt would change those."""
    stage = stage_of(b)
    if stage.running.mode is not Mode.MACHINE or not b.has_mprv:
        return
    if stage.has_paging and c.below(4):
        b.emit("lui", b.scratch, imm=page_tables.WINDOW // PAGE + c.below(WINDOW_PAGES))
    else:
        b.address_of(b.scratch, c.pick(stage.actors).data)
    b.routine.lines.append(MASK_INTERRUPTS)
    _change(b, Csr.MSTATUS, Access.CLEAR, Status.MPP)
    mode = Mode.SUPERVISOR if "s" in b.modes and c.below(2) else Mode.USER
    _change(b, Csr.MSTATUS, Access.SET, Status.MPRV | mode << 11)
    _touch(b, b.take())
    _change(b, Csr.MSTATUS, Access.CLEAR, Status.MPRV)
    if INTERRUPTS in b.allowed:
        b.emit(WORD, imm=csr_word(Access.SET + 4, Csr.MSTATUS, Status.MIE))


def _touch(b: Builder, c: Choices) -> None:
    """Any kind of access to the page in `scratch`, but an `sc`, which need not trap."""
    atomics = [op for op in b.ops["atomic"] if not OPERATIONS[op].is_open]
    if atomics and not c.below(3):
        op = c.pick(atomics)
        data = b.source(c) if OPERATIONS[op].effect is Effect.ATOMIC else ZERO
        b.emit(op, b.destination(c), b.scratch, data)
    else:
        op = c.pick(b.ops["load"] * 2 + b.ops["store"])
        access(b, c, op, b.scratch, c.below(64) & -OPERATIONS[op].detail)


def _change(b: Builder, csr: Csr, how: Access, bits: int) -> None:
    b.routine.lines += constant(b.spare, int(bits), b.isa)
    b.emit(WORD, imm=csr_word(how, csr, b.spare))
