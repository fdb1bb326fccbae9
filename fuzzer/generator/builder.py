"""The state of a program while its statements are generated, and the idioms that they share.

Every program terminates, and stays inside its sandbox, because of the registers' roles: pointers
always hold an aligned address in the sandbox, a counter belongs to one loop at a time, and a
function can call only those that were finished before it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.models.isa.program.ir import DataObject, Function, Instruction, Line
from revizor_rtl.models.isa.spec.registers import GP, T0, ZERO
from revizor_rtl.models.isa.spec.table import COMPRESSED, GROUPS

SANDBOX = "sandbox"
SANDBOX_REACH = 2048  # pointers stay below this offset
MAX_DISPLACEMENT = 64
SANDBOX_BYTES = SANDBOX_REACH + MAX_DISPLACEMENT
LEAST_REGISTERS = 11  # besides zero, ra, sp and gp

# Few bits make accesses alias; many spread them over lines and sets.
_ADDRESS_MASKS = {
    "load": (0x7FF, 0x7FF, 0x7FF, 0x7FF, 0x7E0, 0x3F, 0x7, 0),
    "store": (0x7FF, 0x7E0, 0x3F, 0x7, 0x7, 0x3, 0, 0),
}

_T = TypeVar("_T")


class Choices:
    """Successive choices from the bytes of one statement. Zero bytes choose the first option."""

    __slots__ = ("_rest",)

    def __init__(self, record: bytes) -> None:
        self._rest = int.from_bytes(record, "little")

    def below(self, bound: int) -> int:
        self._rest, choice = divmod(self._rest, bound)
        return choice

    def pick(self, options: Sequence[_T]) -> _T:
        self._rest, choice = divmod(self._rest, len(options))
        return options[choice]


@dataclass
class Routine:
    """A function under construction."""

    name: str
    lines: list[Line] = field(default_factory=list)
    cost: int = 0  # a bound on the statements that one call executes
    height: int = 0  # of the calls below it
    counters: set[int] = field(default_factory=set)  # that it and its callees overwrite


Statement = Callable[["Builder", Choices], None]


class Builder:
    def __init__(
        self,
        header: Choices,
        records: Sequence[bytes],
        statements: Sequence[Statement],
        features: Features,
    ) -> None:
        """The first byte of each record indexes `statements`."""
        self.allowed, self.isa = features.allowed, features.isa
        self.own_words, self.modes = features.own_words, features.modes
        self.caches_strays, self.misaligns = features.caches_strays, features.misaligns
        self.denies_fetches, self.has_mprv = features.denies_fetches, features.has_mprv
        self.blocked, self.unsupported = features.blocked, features.unsupported
        self.code_room, self.data_room = features.code_room, features.data_room
        self.word = features.isa.word_bytes
        self.ops = {g: [m for m in ms if m in self.allowed] for g, ms in GROUPS.items()}

        # A jump through t0 would be predicted as a return, so it is never a scratch register.
        pool_size = 4 + header.below(5)
        usable = [register for register in range(GP + 1, 32) if register not in features.blocked]
        free = [register for register in usable if register != T0]
        self.scratch, self.spare, self.divisor = (
            free.pop(header.below(len(free))) for _ in range(3)
        )
        free += [T0] * (T0 in usable)
        wanted = min(4 + pool_size, len(free))
        if COMPRESSED in self.allowed and header.below(4):  # most forms name only x8 to x15
            free = sorted(free, key=lambda register: register >> 3 != 1)[:wanted]
        drawn = [free.pop(header.below(len(free))) for _ in range(wanted)]
        self.pointers, self.counters, self.pool = drawn[:2], drawn[2:4], drawn[4:]
        self.variables = tuple(self.pool)  # the registers that inputs fill
        self.header = header  # what is left of it, for the program's outline

        self.routine = Routine("main")
        self.depth = 0  # of calls that are being generated
        self.repeats = 1  # a bound on how often the loops around this point run it, in this routine
        self.rounds = 1  # the same, in any routine
        self.has_large = False
        self.nesting = 0  # of secret branches
        self.public: tuple[int, ...] = ()  # if there are secrets, the registers that are none
        self.looping: list[int] = []  # the counters of the loops around this point, in any routine
        self.callable: list[Routine] = []
        self.functions: list[Function] = []
        self.tables: list[DataObject] = []
        self.targets: dict[str, list[str]] = {}  # of the indirect calls at these labels
        self.inputs: tuple[str, ...] = ()  # the data that inputs fill, if that is not the profile's
        self.homes: dict[int, str] = {}  # and then, the data that each pointer starts at
        self.state: object = None  # a profile's own

        self._latest, self._stored = self.pool[0], 0
        self._records, self._statements = records, statements
        self._next, self._limit = 0, len(records)
        self._labels = count()

    @property
    def remaining(self) -> int:
        """Statements."""
        return max(self._limit - self._next, 0)

    def whole(self) -> None:
        self.body(len(self._records))

    def take(self) -> Choices:
        """The next record, for a statement that needs more than its own."""
        record = self._records[self._next] if self._next < len(self._records) else b""
        self._next += 1
        return Choices(record)

    def reserve(self) -> int:
        """A register of the input that no statement will touch."""
        return self.pool.pop()

    def use(self, public: Sequence[int], others: Sequence[int]) -> None:
        """Go on with other registers."""
        self.public, self.pool, self._latest = tuple(public), list(others), others[0]

    def body(self, length: int) -> None:
        """Generate the next `length` statements, or as many as the enclosing body has left."""
        outer, self._limit = self._limit, min(self._limit, self._next + length)
        while self._next < self._limit:
            record = self._records[self._next]
            self._next += 1
            self.routine.cost += self.repeats
            self._statements[record[0]](self, Choices(record[1:]))
        self._limit = outer

    def emit(
        self, op: str, rd: int = 0, rs1: int = 0, rs2: int = 0, imm: int = 0, to: str | None = None
    ) -> None:
        self.routine.lines.append(Instruction(op, rd, rs1, rs2, imm, to))

    def label(self, prefix: str = ".L") -> str:
        return f"{prefix}{next(self._labels)}"

    def place(self, label: str) -> None:
        self.routine.lines.append(label)

    def source(self, choices: Choices) -> int:
        """Often the latest result, so that values flow along chains."""
        choice = choices.below(64)
        if choice < 26:
            return self._latest
        return ZERO if choice > 61 else self.pool[choice % len(self.pool)]

    def steering(self, choices: Choices) -> int:
        """A source for what a constant-time contract exposes."""
        return choices.pick(self.public) if self.public else self.source(choices)

    def destination(self, choices: Choices) -> int:
        choice = choices.below(64)
        if choice == 63:
            return ZERO
        self._latest = self.pool[choice % len(self.pool)]
        return self._latest

    def address_of(self, register: int, symbol: str) -> None:
        self.emit("lui", register, to=symbol)
        self.emit("addi", register, register, to=symbol)

    def point(self, register: int, choices: Choices, alignment: int, group: str = "load") -> None:
        """Make `register` an address in the sandbox, from some bits of a value."""
        mask = choices.pick(_ADDRESS_MASKS[group]) & -alignment
        self.emit("andi", register, self.steering(choices), imm=mask)
        self.emit("add", register, register, GP)

    def displacement(self, choices: Choices, size: int, group: str = "load") -> int:
        """Often that of the latest store, so that accesses meet as they do in real code."""
        offset = choices.below(MAX_DISPLACEMENT)
        if choices.below(4) < (1 if group == "store" else 3):
            offset = self._stored if choices.below(4) else self._stored & ~3 | offset & 3
        if group == "store":
            self._stored = offset & -size
        return offset & -size

    def maybe_delay(self, register: int, choices: Choices) -> None:
        """Half the time, keep the register's value but make it wait for a load or a division."""
        how, detail = choices.below(4), choices.below(SANDBOX_REACH // 32)
        late = self.spare
        if how < 2 or not self.allowed >= {"addi", "andi", "add"} or register == ZERO:
            return
        if how == 2 and "lw" in self.allowed:
            self.emit("lw", late, GP, imm=32 * detail + 28)
        elif "divu" in self.allowed:
            self.emit("addi", late, ZERO, imm=-1)
            self.emit("addi", self.divisor, ZERO, imm=1 + detail)
            self.emit("divu", late, late, self.divisor)
        else:
            return
        self.emit("andi", late, late, imm=0)
        self.emit("add", register, register, late)
