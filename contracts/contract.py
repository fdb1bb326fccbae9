"""The types of a contract. native/contract.h in the ISA model follows the order of the enums."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

ALL_BITS = 0xFFFF_FFFF

BtbTargets = Literal["any", "address-taken"]
RsbTargets = Literal["any", "call-sites", "caller"]


class Source(StrEnum):
    """Something that an instruction can expose."""

    PC = "pc"
    TARGET = "target"
    OUTCOME = "outcome"
    ADDRESS = "address"
    RS1 = "rs1"
    RS2 = "rs2"
    RESULT = "result"
    OPCODE = "opcode"
    DEPENDENCIES = "dependencies"
    REGISTERS = "registers"


class Property(StrEnum):
    """How much of a source is exposed."""

    VALUE = "value"
    ZERO = "zero"
    SIGN = "sign"
    ALIGNMENT = "alignment"
    BIT_LENGTH = "bit-length"
    WEIGHT = "weight"
    LINE = "line"


class Clause(StrEnum):
    """A kind of speculation that the hardware is allowed."""

    COND = "cond"
    BPAS = "bpas"
    BTB = "btb"
    RSB = "rsb"
    PSF = "psf"
    SLS = "sls"
    FAULT = "fault"


@dataclass(frozen=True)
class Atom:
    """One observation: `property` of `source & mask`, for the mnemonics and classes in `of`.

    With `of` empty it applies to every instruction that has the source.
    """

    source: Source
    of: tuple[str, ...] = ()
    property: Property = Property.VALUE
    mask: int = ALL_BITS


@dataclass(frozen=True)
class Contract:
    name: str
    observation: tuple[Atom, ...]
    execution: frozenset[Clause] = frozenset()
    window: int = 32
    nesting: int = 1
    btb_targets: BtbTargets = "any"
    rsb_targets: RsbTargets = "any"
    description: str = field(default="", compare=False)
    origin: str = field(default="", compare=False)


SEQUENTIAL = Contract("results", ())
"""Exposes nothing and never speculates: for a run whose result is all that matters."""
