"""Actors: parts of one program that take turns, each in its own mode and with its own memory.

A program declares them by its symbols alone, so that its assembly says all there is to know:

    actor.NAME.MODE   the code from this label to the next such is that of NAME, which starts here
    actor.NAME.EVENT  a handler in NAME's code, for one of the events of `Event`
    NAME.anything     data that NAME owns. All other data is shared, and lies behind it.
    NAME.pages        NAME's window: each word is a page's address plus its entry's eight flags
    bus_error.any     data whose accesses the bus answers with an error
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from revizor_rtl.models.isa.program.ir import Instruction, Line, Program
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.privileged import PAGE, Mode
from revizor_rtl.models.isa.spec.registers import GP, RA, SP
from revizor_rtl.models.isa.spec.table import OPERATIONS
from revizor_rtl.support.errors import UsageError

OBSERVER, MONITOR = "observer", "actor.monitor"
PREFIX, PAGES, BUS_ERROR = "actor.", ".pages", "bus_error."
MAX_ACTORS = 8
ROOM_BYTES = 0x400
"""Behind an actor's code, for an experiment's."""

_LABEL = re.compile(r"actor\.(\w+)\.(user|supervisor|machine)", re.A)
_HANDLER = re.compile(r"actor\.(\w+)\.(trap|interrupt|delegated)", re.A)
HANDLER_STACK = 0x400
"""A handler's stack starts this far below the end of its actor's data."""


class Event(StrEnum):
    TRAP = "trap"  # of another actor, which the monitor passes on
    INTERRUPT = "interrupt"
    DELEGATED = "delegated"  # a user's page fault, which the core passes on by itself


class Handler(NamedTuple):
    event: Event
    actor: str
    entry: int


class Actor(NamedTuple):
    name: str
    mode: Mode
    code: range  # whole pages
    size: int  # of its instructions, in bytes
    instructions: int
    data: range  # whole pages, which end with its stack
    home: int  # its `gp`
    window: tuple[int, ...] | None  # None without paging

    @property
    def room(self) -> range:
        return range(self.code.start + self.size + -self.size % 4, self.code.stop)


class Cast(NamedTuple):
    """A program's actors as they are linked."""

    actors: tuple[Actor, ...]
    shared: range
    bus_errors: tuple[range, ...]
    handlers: tuple[Handler, ...] = ()

    @property
    def has_paging(self) -> bool:
        return self.actors[0].window is not None

    def running(self, address: int) -> Actor | None:
        return next((actor for actor in self.actors if address in actor.code), None)

    def owning(self, address: int) -> Actor | None:
        return next((actor for actor in self.actors if address in actor.data), None)


def label(name: str, mode: Mode) -> str:
    return f"{PREFIX}{name}.{mode.name.lower()}"


def declared(line: Line) -> tuple[str, Mode] | None:
    found = _LABEL.fullmatch(line) if isinstance(line, str) else None
    return (found[1], Mode[found[2].upper()]) if found else None


def handler_label(name: str, event: Event) -> str:
    return f"{PREFIX}{name}.{event}"


def handled(line: Line) -> tuple[str, Event] | None:
    found = _HANDLER.fullmatch(line) if isinstance(line, str) else None
    return (found[1], Event(found[2])) if found else None


def check_interrupt_handler(lines: Sequence[Line]) -> None:
    """How often it runs is the core's choice, so it may change nothing and decide nothing."""
    starts = (at for at, x in enumerate(lines) if (by := handled(x)) and by[1] is Event.INTERRUPT)
    for start in starts:
        loaded = None
        for one in (x for x in lines[start:] if isinstance(x, Instruction)):
            operation = OPERATIONS.get(one.op)
            group, size = (operation.group, operation.detail) if operation else ("", 0)
            if one.op == "ecall":
                break
            if group == "load" and one.rd == RA and one.rs1 in (GP, SP):
                loaded = size, one.rs1, one.imm, one.symbol
            elif (
                group != "store" or one.rs2 != RA or loaded != (size, one.rs1, one.imm, one.symbol)
            ):
                raise UsageError(
                    f"the handler {lines[start]} has a `{one.op}` that could change the result",
                    "Before its `ecall`, it may only load `ra` through `gp` or `sp`, "
                    "and store back what it has just loaded.",
                )


def has_actors(program: object) -> bool:
    return isinstance(program, Program) and any(map(declared, program.lines()))


def refuse(program: object, file: object, command: str) -> None:
    if has_actors(program):
        problem = f"{file}: it has actors, and `{command}` knows no privilege modes"
        raise UsageError(problem, "Give it one actor's code without its label, or use `fuzz -t`.")


def parts(lines: Iterable[Line]) -> dict[tuple[str, Mode], list[Line]]:
    """The lines of each actor, if there are any. Labels before the first go with that."""
    found: dict[tuple[str, Mode], list[Line]] = {}
    own: list[Line] = []
    for line in lines:
        if actor := declared(line):
            if any(actor[0] == name for name, _ in found):
                raise UsageError(f"there are two actors named '{actor[0]}'", "Rename one.")
            if not found and not all(isinstance(x, str) for x in own):
                raise UsageError(f"the code before {line} is no actor's", "Put a label above it.")
            own = found[actor] = [] if found else own
        own.append(line)
    if len(found) > MAX_ACTORS:
        raise UsageError(f"the program has {len(found)} actors, and the limit is {MAX_ACTORS}")
    return found


def whole_pages(first: int, end: int) -> range:
    return range(first & -PAGE, end + -end % PAGE)


def cast(
    slots: Mapping[tuple[str, Mode], tuple[range, int, int]],
    symbols: Mapping[str, int],
    sizes: Mapping[str, int],
    contents: Sequence[tuple[int, bytes]],
    machine: Machine,
) -> Cast:
    """`slots` have each actor's pages of code, and its size in bytes and in instructions."""
    spans = {name: range(symbols[name], symbols[name] + size) for name, size in sizes.items()}
    windows = {name: spans.pop(name + PAGES) for name, _ in slots if name + PAGES in spans}
    errors = tuple(span for name, span in spans.items() if name.startswith(BUS_ERROR))
    found, has_paging = [], bool(windows) or not machine.privileges.pmp
    for (name, mode), slot in slots.items():
        if not (own := [spans.pop(x) for x in [*spans] if x.startswith(f"{name}.")]):
            hint = f"Give it some, as in `.balign 4096` and `{name}.data: .zero 64`."
            raise UsageError(f"the actor '{name}' has no data", hint)
        home, end = min(x.start for x in own), max(x.stop for x in own)
        window = _words(windows.get(name, range(0)), contents) if has_paging else None
        found.append(Actor(name, mode, *slot, whole_pages(home, end), home, window))
    first = max(actor.data.stop for actor in found)
    shared = whole_pages(first, max(first, *(at + len(content) for at, content in contents)))
    handlers = (Handler(one[1], one[0], at) for x, at in symbols.items() if (one := handled(x)))
    whole = Cast(tuple(found), shared, errors, tuple(sorted(handlers)))
    _check_handlers(whole)
    _check(whole, machine, {x: span for x, span in spans.items() if span not in errors})
    return whole


def _words(span: range, contents: Sequence[tuple[int, bytes]]) -> tuple[int, ...]:
    own = (
        x[span.start - at : span.stop - at] for at, x in contents if 0 <= span.start - at < len(x)
    )
    return tuple(memoryview(next(own, b"")[: len(span) & -4]).cast("I"))


def _check_handlers(cast: Cast) -> None:
    for number, (event, name, entry) in enumerate(cast.handlers):
        own, actor = handler_label(name, event), cast.running(entry)
        if not actor or actor.name != name:
            raise UsageError(f"{own} is not in the code of '{name}'", "Move it there.")
        if any(other.event is event for other in cast.handlers[:number]):
            raise UsageError(f"{own} is the second handler of its kind", "Keep only one.")
        if event is Event.DELEGATED and not (cast.has_paging and actor.mode is Mode.SUPERVISOR):
            hint = f"Name it {handler_label(name, Event.TRAP)}, and end it with `ecall`."
            raise UsageError(f"{own} needs a supervisor, and paging", hint)


def _check(cast: Cast, machine: Machine, unowned: Mapping[str, range]) -> None:
    has, hint = machine.privileges, "Choose another --design, or see isa.modes in its manifest."
    for actor in cast.actors:
        if "u" not in has.modes or actor.mode.name[0].lower() not in has.modes:
            mode = Mode.USER if "u" not in has.modes else actor.mode
            raise UsageError(
                f"actors need a {mode.name.lower()} mode, which the design lacks", hint
            )
        for other in (x for x in cast.actors if x is not actor and x.data.start in actor.data):
            problem = f"the data of '{actor.name}' shares a page with '{other.name}'"
            raise UsageError(problem, "Start each actor's data with `.balign 4096`.")
    if cast.has_paging and not has.paging:
        raise UsageError("the program has page tables, and the design has no paging", hint)
    if cast.bus_errors and not has.bus_errors:
        raise UsageError("the program has bus errors, and the design cannot take any", hint)
    for name in (name for name, span in unowned.items() if span and span.start < cast.shared.start):
        problem = f"the shared data '{name}' does not lie behind the actors' pages"
        raise UsageError(problem, "Put it last, after `.balign 4096`.")
