"""The schema of a design manifest. docs/designs.md describes each key."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from revizor_rtl.models.isa.instructions import MNEMONICS_BY_NAME
from revizor_rtl.models.rtl.interface import MAX_EVENTS
from revizor_rtl.support.documents import Folded, Listed, Names, Schema
from revizor_rtl.support.errors import suggest

VERSION = 1
MEMORY_REFERENCES = tuple(
    f"memory.{name}" for name in ("reset_vector", "code", "data", "io", "tables")
)
BtuTraces = Literal["analysis", "two-inputs"]
_PAGE = 4096
_LITERAL = re.compile(r"-?\d+(\.\d+)?|\d*'s?[bodh][\da-f_]+|\"[^\"\\]*\"", re.I)


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A):
        raise ValueError(f"'{name}' is not a Verilog identifier")
    return name


def _parameter_value(value: Any) -> Any:
    if isinstance(value, int):
        return int(value)
    text = str(value).strip()
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if re.fullmatch(r"-?\d{1,40}|0x[\da-f_]+|0b[01_]+", text, re.I):
        return int(text, 10 if text.lstrip("-").isdecimal() else 0)
    if text.lower() in MEMORY_REFERENCES:
        return text.lower()
    if not _LITERAL.fullmatch(text):
        raise ValueError(
            f"'{text}' is not a parameter value\n"
            f"Give a number, a Verilog literal, a quoted string, or {', '.join(MEMORY_REFERENCES)}."
        )
    return text


Identifier = Annotated[str, AfterValidator(_identifier)]
Address = Annotated[int, Field(ge=0, lt=1 << 32)]
Paths = Annotated[tuple[str, ...], Listed]


class RegionSpec(Schema):
    base: Address
    size: Annotated[int, Field(ge=_PAGE, le=64 << 20)]
    bus: Address | None = None

    @property
    def bus_address(self) -> int:
        return self.base if self.bus is None else self.bus

    @model_validator(mode="after")
    def _whole_pages(self) -> "RegionSpec":
        if (self.base | self.size | self.bus_address) % _PAGE:
            raise ValueError(f"base, size and bus must be multiples of {_PAGE:#x}")
        if max(self.base, self.bus_address) + self.size > 1 << 32:
            raise ValueError("the region runs past the end of the address space")
        return self


class MemorySpec(Schema):
    code: RegionSpec
    data: RegionSpec
    io: RegionSpec
    tables: RegionSpec | None = None
    reset_vector: Address | None = None
    open_map: bool = False
    line_bytes: Literal[4, 8, 16, 32, 64, 128] = 32
    data_cache: bool = False

    @property
    def start(self) -> int:
        return self.code.base if self.reset_vector is None else self.reset_vector

    @model_validator(mode="after")
    def _consistent(self) -> "MemorySpec":
        regions = {"code": self.code, "data": self.data, "io": self.io}
        regions |= {"tables": self.tables} if self.tables else {}
        for place in ("base", "bus_address"):
            order = sorted((getattr(r, place), r.size, name) for name, r in regions.items())
            for (first, size, low), (second, _, high) in pairwise(order):
                if first + size > second:
                    raise ValueError(f"the {low} and {high} regions overlap")
        if self.start % 4 or not 0 <= self.start - self.code.base <= self.code.size - 2 * _PAGE:
            raise ValueError("reset_vector must be a word in the code region, 8 KiB before its end")
        return self


class IsaSpec(Schema):
    unsupported: Names = ()
    extensions: Annotated[
        tuple[Annotated[Literal["libra", "sempe", "cfi"], Folded], ...], Listed
    ] = ()
    misaligned: Annotated[Literal["trap", "allow"], Folded] = "trap"
    access_faults: Annotated[Literal["pmp", "none"], Folded] = "none"
    trap: Annotated[Literal["handler", "halt"], Folded] = "handler"

    @field_validator("unsupported")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in MNEMONICS_BY_NAME:
                hint = suggest(name, MNEMONICS_BY_NAME)
                raise ValueError(f"unknown instruction or class '{name}'\n{hint}")
        return names


class SpeculationSpec(Schema):
    window: Annotated[int, Field(ge=0, le=4096)] = 64
    nesting: Annotated[int, Field(ge=1, le=64)] = 8


class StubSpec(Schema):
    setup: str = ""
    enter: str = ""
    flush: str = ""


class Deviation(Schema):
    kind: Annotated[Literal["misaligned-store-writes"], Folded]
    reason: Annotated[str, Field(min_length=1)]


class Manifest(Schema):
    version: Literal[1] = 1
    description: str = ""
    top: Identifier
    sources: Annotated[Paths, Field(min_length=1)]
    include_dirs: Paths = ()
    defines: dict[Identifier, str | int] = Field(default_factory=dict)
    parameters: dict[Identifier, Annotated[int | str, BeforeValidator(_parameter_value)]] = Field(
        default_factory=dict
    )
    assertions: bool = False
    prepare: Names = ()
    btu_traces: Annotated[BtuTraces, Folded] = "analysis"
    profile: Annotated[str, Folded] = "general"
    events: Annotated[Names, Field(max_length=MAX_EVENTS)] = ()
    memory: MemorySpec
    isa: IsaSpec = Field(default_factory=IsaSpec)
    speculation: SpeculationSpec = Field(default_factory=SpeculationSpec)
    stubs: StubSpec = Field(default_factory=StubSpec)
    deviations: tuple[Deviation, ...] = ()
