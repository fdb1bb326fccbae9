"""Zifencei. Code is never writable, so `fence.i` changes nothing, and it is no barrier."""

from revizor_rtl.models.isa.spec.operations import (
    Effect,
    Extension,
    Format,
    Operation,
    encoded,
)

EXTENSION = Extension(
    (Operation("fence.i", "fence", *encoded(Format.NONE, 0x0F, 1), Effect.COMPUTE),)
)
