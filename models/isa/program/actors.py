"""Actors: parts of one program that take turns, each in its own mode and with its own memory.

A program declares them by its symbols alone, so that its assembly says all there is to know:

    actor.NAME.MODE   the code from this label to the next such is that of NAME, which starts here
    NAME.anything     data that NAME owns. All other data is shared, and lies behind it.
    NAME.pages        NAME's window: each word is a page's address plus its entry's eight flags
    bus_error.any     data whose accesses the bus answers with an error
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from revizor_rtl.models.isa.program.ir import Line, Program
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.privileged import PAGE, Mode
from revizor_rtl.support.errors import UsageError

OBSERVER, MONITOR = "observer", "actor.monitor"
PREFIX, PAGES, BUS_ERROR = "actor.", ".pages", "bus_error."
MAX_ACTORS = 8
ROOM_BYTES = 0x400
"""Behind an actor's code, for an experiment's."""

_LABEL = re.compile(r"actor\.(\w+)\.(user|supervisor|machine)", re.A)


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
    found = []
    for (name, mode), slot in slots.items():
        if not (own := [spans.pop(x) for x in [*spans] if x.startswith(f"{name}.")]):
            hint = f"Give it some, as in `.balign 4096` and `{name}.data: .zero 64`."
            raise UsageError(f"the actor '{name}' has no data", hint)
        home, end = min(x.start for x in own), max(x.stop for x in own)
        window = _words(windows.get(name, range(0)), contents) if windows else None
        found.append(Actor(name, mode, *slot, whole_pages(home, end), home, window))
    first = max(actor.data.stop for actor in found)
    shared = whole_pages(first, max(first, *(at + len(content) for at, content in contents)))
    whole = Cast(tuple(found), shared, errors)
    _check(whole, machine, {x: span for x, span in spans.items() if span not in errors})
    return whole


def _words(span: range, contents: Sequence[tuple[int, bytes]]) -> tuple[int, ...]:
    own = (
        x[span.start - at : span.stop - at] for at, x in contents if 0 <= span.start - at < len(x)
    )
    return tuple(memoryview(next(own, b"")[: len(span) & -4]).cast("I"))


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
