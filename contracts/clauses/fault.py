"""The core runs on past an instruction that traps, whose result is then 0."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "fault",
    at=[Point.TRAP],
    instead=Instead.NEXT,
    cause="exception",
    happens="traps",
    attack="run past the trap at {here}",
    is_common=True,
    listed=6,
    breadth=2,
)
