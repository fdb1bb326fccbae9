"""The types of a contract. native/contract.h in the ISA model follows the order of the enums."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from revizor_rtl.contracts.clause import Clause, Instead

ALL_BITS = 0xFFFF_FFFF
PAGE_BITS = 0xFFFF_F000

BtbTargets = Literal["any", "address-taken", "landing-pads"]
RsbTargets = Literal["any", "call-sites", "caller"]
Forwarding = Literal["window", "since-fence", "write-buffer"]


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
    CLASS = "class"
    SLICE = "slice"
    LEVEL = "level"
    MEMORY = "memory"  # all of it. No atom names this: see `object_bounds`.


class Property(StrEnum):
    """How much of a source is exposed."""

    VALUE = "value"
    ZERO = "zero"
    SIGN = "sign"
    ALIGNMENT = "alignment"
    BIT_LENGTH = "bit-length"
    WEIGHT = "weight"
    LINE = "line"


@dataclass(frozen=True)
class Atom:
    """One observation: `property` of `source & mask`, for the mnemonics and classes in `of`.

    With `of` empty it applies to every instruction that has the source. On RV64, bit 31 of the mask
    stands for all higher bits too.
    """

    source: Source
    of: tuple[str, ...] = ()
    property: Property = Property.VALUE
    mask: int = ALL_BITS
    wrong_paths: bool = True  # it applies on those too

    def bits(self, xlen: int) -> int:
        """The mask, for registers of this width."""
        return self.mask - (self.mask >> 31 << 32) & (1 << xlen) - 1

    def of_value(self, value: int, line_bytes: int, xlen: int) -> int:
        value &= self.bits(xlen)
        match self.property:
            case Property.VALUE:
                return value
            case Property.ZERO:
                return int(not value)
            case Property.SIGN:
                return value >> xlen - 1
            case Property.ALIGNMENT:
                return value & 3
            case Property.BIT_LENGTH:
                return value.bit_length()
            case Property.WEIGHT:
                return value.bit_count()
            case Property.LINE:
                return value & -line_bytes


@dataclass(frozen=True)
class LeakageClass:
    """Instructions that look alike, but for their `unsafe` sources."""

    name: str
    of: tuple[str, ...]
    dummy: str = ""  # the one that is used, with no destination, to balance the others
    unsafe: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Contract:
    name: str
    observation: tuple[Atom, ...]
    execution: frozenset[Clause] = frozenset()
    window: int = 32
    nesting: int = 1
    btb_targets: BtbTargets = "any"
    rsb_targets: RsbTargets = "any"
    shadow_stack: bool = False
    forwarding: Forwarding = "window"
    both_paths: bool = False  # secure jumps run as on SeMPE, and do not expose their outcomes
    observer_data: bool = False  # all that the actor named `observer` owns or works on is exposed
    object_bounds: bool = False  # an access outside its object exposes all memory
    passes_fences: bool = False  # a fence ends no wrong path, and settles no store
    classes: tuple[LeakageClass, ...] = ()  # if there are any, each instruction exposes its own
    blocklist: tuple[str, ...] = ()  # what may not be in a secret-dependent region
    description: str = field(default="", compare=False)
    origin: str = field(default="", compare=False)

    def exposes(self, source: Source) -> bool:
        return any(atom.source is source for atom in self.observation)

    def offers(self, instead: Instead) -> bool:
        return any(clause.instead is instead for clause in self.execution)

    @property
    def hides_branches(self) -> bool:
        """Whether a program may keep it and yet branch on a secret."""
        return bool(self.classes) or self.both_paths

    @property
    def needs_policy(self) -> bool:
        """Bytewise forwarding has too many choices for one trace to list: a solver must judge."""
        return self.forwarding == "since-fence"


SEQUENTIAL = Contract("results", ())
"""Exposes nothing and never speculates: for a run whose result is all that matters."""
