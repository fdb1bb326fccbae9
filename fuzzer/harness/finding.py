"""`Finding`: a test case that a design fails, and what is known of why."""

from dataclasses import dataclass, field

from revizor_rtl.fuzzer.harness.crossing import Crossing
from revizor_rtl.models.isa.program.domain import Domain
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.rtl.sim.environment import Environment
from revizor_rtl.results import Kind

TRANSMITTERS = dict.fromkeys(("load", "store", "atomic"), "access")
TRANSMITTERS |= dict.fromkeys(("branch", "jump"), "control")
"""On a wrong path, one defence stops all the classes that have one name."""


@dataclass(frozen=True)
class Witness:
    """All that a replay needs, besides a design and a contract."""

    program: Program | Executable
    inputs: tuple[Input, ...]  # two for a leak, and otherwise one
    environment: Environment
    training: tuple[Input, ...]
    secrets: tuple[str, ...] = ()  # the policy's, if the inputs differ only in these
    domain: Domain = field(default_factory=dict)  # what is declared of all inputs, not just these
    generated: bool = False  # the program is not the user's own

    @property
    def instructions(self) -> int:
        if isinstance(self.program, Program):
            return len(self.program.instructions())
        return sum(size for _, size in self.program.code) // 4


@dataclass(frozen=True)
class Diagnosis:
    kind: Kind
    detail: str
    cause: str = "unknown"
    clauses: tuple[str, ...] = ()  # the execution clauses that the contract lacks
    transmitter: str = ""  # the class of the instruction that exposes the difference
    channel: str = ""  # the first observer to see it
    cycle: int | None = None
    blame: str = "hardware"
    stage: str = ""  # of software under leakage classes: its balancing, or its folding
    primitive: str = ""  # of software under sct: the taint primitive
    place: str = ""  # of a stop: its file and line in the RTL, `crash` or `stuck`
    narrowing: str = ""  # the words of its signature that follow the head
    crosses: Crossing | None = None
    address: int | None = field(default=None, compare=False)  # the transmitter's; it is not stored

    @property
    def signature(self) -> str:
        """The same for findings of one root cause, whichever observer sees them first, and when."""
        by = f"by-{self.crosses.by}" if self.crosses else ""
        return ":".join(filter(None, [self._head, self.narrowing.lower(), by]))

    @property
    def _head(self) -> str:
        if self.kind != "leak":
            return f"{self.kind}:{self.place.lower()}" if self.place else self.kind
        if self.primitive:
            return f"{self.blame}:{self.primitive.lower()}"
        prefix = "" if self.blame == "hardware" else f"{self.blame}:"
        what = self.transmitter or "unknown"
        if self.cause != "sequential":
            what = TRANSMITTERS.get(what, what)
        return f"{prefix}{self.cause}:{what}"


@dataclass(frozen=True)
class Finding:
    witness: Witness
    diagnosis: Diagnosis
    case: int
    found_at: int  # executions up to and including its own
    minimised_in: float | None = None  # seconds
