"""The core runs on past an actor's load that traps, with the data that the load was denied."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "meltdown",
    at=[Point.TRAP],
    instead=Instead.DENIED,
    cause="exception",
    happens="traps, and forwards its data",
    attack="take the data of the load that traps at {here}",
    is_common=True,
    listed=7,
    breadth=7,
)
