"""Straight-line speculation: the core runs on past a jump."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "sls",
    at=[Point.DIRECT_JUMP, Point.INDIRECT_JUMP, Point.RETURN],
    instead=Instead.NEXT,
    cause="sls",
    happens="is run past",
    attack="run straight past the jump at {here}",
    listed=5,
    breadth=6,
)
