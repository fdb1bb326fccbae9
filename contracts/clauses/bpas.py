"""A load bypasses older stores to its address: Spectre v4."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "bpas",
    at=[Point.LOAD],
    instead=Instead.STALE,
    cause="stl",
    happens="bypasses a store",
    attack="load the stale value at {here}",
    is_common=True,
    listed=1,
    breadth=1,
)
