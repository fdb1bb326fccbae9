"""Whether branches follow given traces on every input. native/replayable.cpp says how."""

import ctypes
from collections.abc import Mapping
from ctypes import c_char_p, c_uint32
from typing import NamedTuple

from revizor_rtl.models.isa.domain import ANY, Bound, Domain, UpTo
from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.instructions import GP, RA, SP, ZERO
from revizor_rtl.models.isa.model import RUN, Model, check, library
from revizor_rtl.models.isa.native import pack_words

_ENDINGS = (
    "",
    "the jump at {} may go anywhere, as it does after a store through an unbounded pointer",
    "it ran out of steps at {}",
)


class _Proposal(ctypes.Structure):
    _fields_ = (("runs", c_char_p), ("pc", c_uint32), ("size", c_uint32), ("refuted", c_uint32))


class Replayable(NamedTuple):
    branches: frozenset[int]
    gave_up: str = ""  # and so vouches for no branch


def replayable(
    model: Model, image: Image, domain: Domain, traces: Mapping[int, bytes]
) -> Replayable:
    """Return the branches that go where their traces, repeated, say. `image` is on the model."""
    linked: dict[int, Bound] = {SP: image.stack_top, GP: image.global_pointer}
    bounds: list[int] = []
    for register in range(32):
        bound = {**linked, **domain, ZERO: 0, RA: image.exit}.get(register, ANY)
        bounds += [0, bound.most] if isinstance(bound, UpTo) else [image.resolve(bound)] * 2

    rows = [_Proposal(runs, pc, len(runs) // RUN.size) for pc, runs in traces.items()]
    proposals, verdict = (_Proposal * len(rows))(*rows), (c_uint32 * 2)()
    steps = 4 * model.max_steps
    check(
        library().rvz_check_traces(
            model.handle, pack_words(*bounds), proposals, len(rows), steps, verdict
        )
    )
    if ending := _ENDINGS[verdict[0]]:
        return Replayable(frozenset(), ending.format(image.locate(verdict[1])))
    return Replayable(frozenset(one.pc for one in proposals if not one.refuted))
