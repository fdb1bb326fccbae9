"""A return goes to a wrong target: Spectre-RSB."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "rsb",
    at=[Point.RETURN],
    instead=Instead.RETURN_TARGETS,
    cause="rsb",
    happens="is mispredicted",
    attack="send the return at {here} to {there}",
    is_common=True,
    listed=3,
    breadth=3,
)
