"""`State`: all that a campaign knows. It is consistent between any two tasks' merges."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

from pydantic import GetPydanticSchema

from revizor_rtl.fuzzer.engines.engine import Knowledge
from revizor_rtl.fuzzer.harness.finding import Finding
from revizor_rtl.fuzzer.harness.runner import Task
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.results import Explanation


class Moment(NamedTuple):
    seconds: float
    executions: int
    coverage: int  # the features, observers and kinds of instruction, squash and event seen so far
    signatures: int


# A state file keeps an explanation as it was written, whichever keys its release had.
_AS_STORED = GetPydanticSchema(lambda _, schema_of: schema_of(dict[str, Any] | None))


@dataclass
class Kept:
    """The findings of one signature."""

    folder: str  # its name, in the working folder
    first: Finding
    shortest: Finding | None = None  # if it is not the first
    minimised: Finding | None = None
    explanation: Annotated[Explanation | None, _AS_STORED] = None
    count: int = 1
    is_finished: bool = False  # minimised and explained, from the present first and shortest
    has_folder: bool = False
    is_written: bool = False  # its folder holds `finding`

    @property
    def finding(self) -> Finding:
        return self.minimised or self.first

    def repeat(self, finding: Finding) -> None:
        self.count += 1
        if finding.witness.instructions < (self.shortest or self.first).witness.instructions:
            self.shortest = replace(finding, found_at=self.first.found_at)
            self.is_finished = False

    def offer(self, minimised: Finding, is_first: bool) -> None:
        """The first's comes first, and wins a tie."""
        size = minimised.witness.instructions
        if is_first or not self.minimised or size < self.minimised.witness.instructions:
            self.minimised, self.is_written = minimised, False


@dataclass
class State:
    tally: Tally = field(default_factory=Tally)
    kept: dict[str, Kept] = field(default_factory=dict)  # by signature
    seconds: float = 0.0  # without minimising
    timeline: list[Moment] = field(default_factory=list)
    lost: int = 0  # tasks that killed their workers
    losses: dict[int, str] = field(default_factory=dict)  # the first few of them, by case
    features: int = 0  # a bit for each that the engine has had measured
    merged: int = 0  # tasks
    pending: dict[int, Task] = field(default_factory=dict)  # those that the engine has made since
    knowledge: Knowledge = field(default_factory=Knowledge)

    def moment(self) -> Moment:
        tally = self.tally
        coverage = len(tally.instructions) + len(tally.squashes) + len(tally.active)
        coverage += len(+tally.events) + self.features.bit_count()
        return Moment(round(self.seconds, 3), tally.executions, coverage, len(self.kept))

    def note_moment(self) -> None:
        """Moments grow sparser, so that a night's campaign has some hundreds."""
        if not self.timeline or self.seconds >= 1.02 * self.timeline[-1].seconds:
            self.timeline.append(self.moment())
