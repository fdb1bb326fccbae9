"""How far a check may go, and what happens when that is not far enough."""

import time
from dataclasses import dataclass, field


class Undecided(Exception):
    """One question has no answer. Its text is the reason, and the verdict cannot be `secure`."""


class Exhausted(Exception):
    """The whole check is out of time or instructions."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 600.0
    solver_seconds: float = 30.0  # for one question
    instructions: int = 20_000_000  # along one path
    unroll: int = 256  # times that one instruction may go either way on one path
    started: float = field(default_factory=time.monotonic)

    def time_left(self) -> float:
        left = self.started + self.seconds - time.monotonic()
        if left <= 0:
            raise Exhausted(f"the time limit of {self.seconds:g} s ran out (--timeout)")
        return left
