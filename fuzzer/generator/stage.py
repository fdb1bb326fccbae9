"""What the generator knows about the actors of the program that it is writing."""

from dataclasses import dataclass, field

from revizor_rtl.fuzzer.generator.builder import Builder, Routine
from revizor_rtl.fuzzer.generator.encodings import WHOLE
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.ir import Function, Instruction, Relocation
from revizor_rtl.models.isa.spec.privileged import Mode, Page
from revizor_rtl.models.isa.spec.table import COMPRESSED

NAMES = (actors.OBSERVER, "owner", "other")  # in the order of their data
WINDOW_PAGES, ALIASES = 8, 2
ERRORS_AT, ERROR_BYTES = 0x900, 128  # in an actor's page, behind its data
FLAGS = (Page.VALID, Page.READ, Page.WRITE, Page.USER, Page.ACCESSED, Page.DIRTY)


@dataclass
class Player:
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
class Stage:
    actors: list[Player]  # in the order in which they run
    running: Player
    has_paging: bool
    has_twin: bool  # the observer runs a copy of the owner's code
    injected: dict[str, str] = field(default_factory=dict)  # the owner's targets, and the copy's


def stage_of(b: Builder) -> Stage:
    assert isinstance(b.state, Stage)
    return b.state


def uncompressed(b: Builder, one: Instruction) -> Instruction:
    return one._replace(short=one.short or WHOLE * (COMPRESSED in b.allowed))
