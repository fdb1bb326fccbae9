"""An indirect jump goes to a wrong target: Spectre v2."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "btb",
    at=[Point.INDIRECT_JUMP],
    instead=Instead.JUMP_TARGETS,
    cause="btb",
    happens="is mispredicted",
    attack="send the indirect jump at {here} to {there}",
    is_common=True,
    listed=2,
    breadth=4,
)
