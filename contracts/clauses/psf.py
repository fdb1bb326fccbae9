"""Predictive store forwarding: a load takes the data of a store to another address."""

from revizor_rtl.contracts.clause import Clause, Instead, Point

CLAUSE = Clause(
    "psf",
    at=[Point.LOAD],
    instead=Instead.FORWARDED,
    cause="psf",
    happens="takes another store's data",
    attack="forward another store's data to the load at {here}",
    listed=4,
    breadth=5,
)
