"""`Finding`: a test case that a design fails, and what is known of why."""

from dataclasses import dataclass
from typing import Literal

from revizor_rtl.models.isa.inputs import Input
from revizor_rtl.models.isa.linker import Executable
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.rtl.environment import Environment

Kind = Literal["leak", "architectural", "hang"]
Verdict = Literal["violation", "none", "inconclusive"]


@dataclass(frozen=True)
class Witness:
    """All that a replay needs, besides a design and a contract."""

    program: Program | Executable
    inputs: tuple[Input, ...]  # two for a leak, and otherwise one
    environment: Environment
    training: tuple[Input, ...]
    secrets: tuple[str, ...] = ()  # the policy's, if the inputs differ only in these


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

    @property
    def signature(self) -> str:
        """The same for findings of one root cause, whatever their addresses and cycles."""
        if self.kind != "leak":
            return self.kind
        prefix = "" if self.blame == "hardware" else f"{self.blame}:"
        return f"{prefix}{self.cause}:{self.transmitter or 'unknown'}:{self.channel}"


@dataclass(frozen=True)
class Finding:
    witness: Witness
    diagnosis: Diagnosis
    case: int
    found_at: int  # executions up to and including its own
