"""The core runs on past an actor's load that traps, with data that is left over in a buffer.

That is what any actor has at the same offset in another cache line.
"""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "leftover",
    at=[Point.TRAP],
    instead=Instead.LEFTOVER,
    cause="exception",
    happens="traps, and forwards another line's data",
    attack="take another line's data for the load that traps at {here}",
    listed=8,
    breadth=8,
)
