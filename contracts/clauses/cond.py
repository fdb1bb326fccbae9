"""A conditional branch goes the wrong way: Spectre v1."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "cond",
    at=[Point.BRANCH],
    instead=Instead.OTHER_WAY,
    cause="pht",
    happens="is mispredicted",
    attack="mispredict {here}",
    is_common=True,
    listed=0,
    breadth=0,
)
