"""`Directive`: one wrong guess of an attacker who steers speculation."""

from typing import NamedTuple

from revizor_rtl.contracts.clause import Clause

NO_SOURCES = (0,) * 8


class Directive(NamedTuple):
    """After instruction number `clock` of a path, which is at `pc`, go on at `target`.

    For `bpas`, `sources` has the number of stores that each loaded byte bypasses. For `psf`, its
    first entry is the clock of the store that forwards, and for a guessed value, that value.
    """

    clause: Clause
    clock: int
    pc: int
    target: int
    sources: tuple[int, ...] = NO_SOURCES
