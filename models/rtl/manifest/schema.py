"""The schema of a design manifest. docs/reference/designs.md describes each key."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from revizor_rtl.models.isa.spec.table import EXTENSIONS, MNEMONICS_BY_NAME, Isa
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, MAX_EVENTS, SQUASH_CAUSES
from revizor_rtl.models.rtl.manifest.protocols import PROTOCOLS
from revizor_rtl.support.documents import Folded, Listed, Names, Schema, fold, one_of
from revizor_rtl.support.errors import BadValue, suggest

VERSION = 1
MEMORY_REFERENCES = tuple(
    f"memory.{name}" for name in ("reset_vector", "code", "data", "io", "tables")
)
BtuTraces = Literal["analysis", "two-inputs"]
Trap = Literal["illegal", "misaligned-jump"]
_PAGE = 4096
_LITERAL = re.compile(r"-?\d+(\.\d+)?|\d*'s?[bodh][\da-f_]+|\"[^\"\\]*\"", re.I)


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A):
        raise ValueError(f"'{name}' is not a Verilog identifier")
    return name


def _value(value: Any) -> Any:
    if isinstance(value, int):
        return int(value)
    text = str(value).strip()
    if not text or isinstance(value, list | dict):
        raise ValueError(f"expected a number or Verilog, not {value!r:.60}")
    if text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if re.fullmatch(r"-?\d{1,40}|0x(_?[\da-f])+|0b(_?[01])+", text, re.I):
        return int(text, 10 if text.lstrip("-").isdecimal() else 0)
    if text.lower().startswith("memory.") and text.lower() not in MEMORY_REFERENCES:
        raise BadValue(f"there is no '{text}'", suggest(text, MEMORY_REFERENCES))
    return text.lower() if text.lower() in MEMORY_REFERENCES else text


Identifier = Annotated[str, AfterValidator(_identifier)]
Address = Annotated[int, Field(ge=0, lt=1 << 32)]
Paths = Annotated[tuple[str, ...], Listed]
Value = Annotated[int | str, BeforeValidator(_value)]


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
    boot: Annotated[Address, Field(multiple_of=4)] | None = None
    gentle: bool = False
    open_map: bool = False
    line_bytes: Literal[4, 8, 16, 32, 64, 128] = 32
    data_cache: bool = False
    evict_bytes: Annotated[int, Field(ge=0, le=1 << 24)] = 0
    evict_port: bool = False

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
        if self.boot is not None and any(
            -32 < self.boot - r.bus_address < r.size for r in regions.values()
        ):
            raise BadValue(
                "boot lies in a region", "For an address in the code, give reset_vector."
            )
        if self.evict_bytes > self.data.size // 4:
            raise ValueError("evict_bytes may be at most a quarter of the data region")
        if self.start % 4 or not 0 <= self.start - self.code.base <= self.code.size - 2 * _PAGE:
            raise ValueError("reset_vector must be a word in the code region, 8 KiB before its end")
        return self


class IsaSpec(Schema):
    arch: Annotated[str, Folded] = "rv32im"
    unsupported: Names = ()
    extensions: Names = ()
    misaligned: Annotated[Literal["trap", "allow"], Folded] = "trap"
    access_faults: Annotated[Literal["pmp", "none"], Folded] = "none"
    trap: Annotated[Literal["handler", "halt"], Folded] = "handler"
    traps: Annotated[tuple[Annotated[Trap, Folded], ...], Listed] = get_args(Trap)
    barrier: str = ""
    modes: Annotated[Literal["m", "mu", "msu"], Folded] = "m"
    misaligned_priority: Annotated[Literal["high", "low"], Folded] = "high"
    pmp: bool = True
    mprv: bool = True
    paging: bool = False
    asid_bits: Annotated[int, Field(ge=0, le=16)] = 0
    accessed_and_dirty: Annotated[Literal["trap", "update"], Folded] = "trap"
    interrupts: bool = False
    bus_errors: bool = False

    @property
    def isa(self) -> Isa:
        return Isa.parse(self.arch, (name for name in self.extensions if name != "cfi"))

    @model_validator(mode="after")
    def _parses(self) -> "IsaSpec":
        if self.isa.alignment == 2 and "cfi" in self.extensions:
            raise ValueError("'cfi' is only for a core without compressed instructions")
        if self.paging and "s" not in self.modes:
            raise BadValue("paging needs a supervisor mode", 'Add modes = "msu".')
        if not self.pmp and self.access_faults == "pmp":
            raise BadValue('access_faults is "pmp", and pmp is false', "Remove one of them.")
        if not self.pmp and "u" in self.modes and not self.paging:
            problem = "with neither a PMP nor paging, nothing confines a user"
            raise BadValue(problem, "Add paging = true, or remove modes.")
        return self

    @field_validator("extensions")
    @classmethod
    def _specified(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        known = [*(name for name, one in EXTENSIONS.items() if one.is_optional), "cfi"]
        for name in names:
            if name not in known:
                raise BadValue(f"unknown extension '{name}'", suggest(name, known))
        return names

    @field_validator("unsupported")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in MNEMONICS_BY_NAME:
                hint = suggest(name, MNEMONICS_BY_NAME)
                raise BadValue(f"unknown instruction or class '{name}'", hint)
        return names


class SpeculationSpec(Schema):
    window: Annotated[int, Field(ge=0, le=4096)] = 64
    nesting: Annotated[int, Field(ge=1, le=64)] = 8


class StubSpec(Schema):
    setup: str = ""
    enter: str = ""
    flush: str = ""


class GeneratorSpec(Schema):
    python: Annotated[str, Field(pattern=r"^3\.\d+$")]
    command: Annotated[Paths, Field(min_length=1)]


class IllegalWords(Schema):
    """Those whose bits under the mask are `match`."""

    match: Annotated[int, Field(ge=0, lt=1 << 32)]
    mask: Annotated[int, Field(ge=1, lt=1 << 32)]


class Deviation(Schema):
    kind: Annotated[
        Literal[
            "misaligned-store-writes",
            "misaligned-load-writes",
            "ignores-misalignment",
            "runs-illegal-words",
            "ignores-accessed-and-dirty",
        ],
        Folded,
    ]
    reason: Annotated[str, Field(min_length=1)]
    words: Annotated[tuple[IllegalWords, ...], Listed] = ()

    @model_validator(mode="after")
    def _names_its_words(self) -> "Deviation":
        if bool(self.words) != (self.kind == "runs-illegal-words"):
            raise ValueError("'words' is needed with the kind 'runs-illegal-words', and only there")
        return self


class ResetSpec(Schema):
    port: Paths = ()
    active: Annotated[Literal["low", "high"], Folded] = "low"
    cycles: Annotated[int, Field(ge=1, le=100_000)] = 8
    state: Annotated[Literal["random", "zero"], Folded] = "random"


class BusSpec(Schema):
    protocol: Annotated[str, Folded]
    prefix: str | tuple[str, ...] = ""
    ports: dict[str, str] = Field(default_factory=dict)
    latency: Annotated[int, Field(ge=0, le=16)] = 1
    word_addresses: bool | None = None
    checks: bool = True
    pipelined: bool | None = None

    @property
    def prefixes(self) -> tuple[str, ...]:
        return (self.prefix,) if isinstance(self.prefix, str) else self.prefix or ("",)

    @field_validator("protocol")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in PROTOCOLS:
            raise BadValue(f"unknown protocol '{name}'", suggest(name, PROTOCOLS))
        return name

    @model_validator(mode="after")
    def _latency_is_fixed(self) -> "BusSpec":
        if "latency" in self.model_fields_set and self.protocol != "sram":
            raise BadValue("only sram has a latency", "The others' comes from the seed.")
        if self.pipelined is not None and self.protocol != "wishbone":
            raise ValueError("pipelined is only for wishbone")
        return self


class Buses(Schema):
    instructions: BusSpec | None = None
    data: BusSpec | None = None
    shared: BusSpec | None = None
    devices: BusSpec | None = None
    coherent: BusSpec | None = None

    def present(self) -> dict[str, BusSpec]:
        return {name: spec for name, spec in self if spec}

    @model_validator(mode="after")
    def _complete(self) -> "Buses":
        memory = [name for name in self.present() if name not in ("devices", "coherent")]
        if self.present() and memory not in (["shared"], ["instructions", "data"]):
            raise ValueError("give either shared, or both instructions and data")
        if self.coherent and self.coherent.protocol != "axi4":
            raise ValueError("coherent: its protocol must be axi4")
        if self.devices and not self.devices.latency:
            raise ValueError("devices.latency: this bus cannot answer in the cycle of a request")
        return self


class ObserveSpec(Schema):
    timing: Paths = ()
    cache: Paths = ()
    predictor: Paths = ()
    ports: Paths = ()
    tlb: Paths = ()
    halted: Paths = ()
    pc: Paths = ()
    registers: Paths = ()
    squash: dict[str, Paths] = Field(default_factory=dict)  # by cause

    @field_validator("squash", mode="before")
    @classmethod
    def _by_cause(cls, value: Any) -> Any:
        table = value if isinstance(value, dict) else {ANY_CAUSE: value}
        return {one_of(fold(key), [*SQUASH_CAUSES[1:]], "cause"): x for key, x in table.items()}


class InterruptPorts(Schema):
    timer: Paths = ()
    external: Paths = ()


class Variant(Schema):
    """What one value of a setting changes. These tables are checked once they are merged in."""

    defines: dict[str, Any] = Field(default_factory=dict)
    isa: dict[str, Any] = Field(default_factory=dict)
    speculation: dict[str, Any] = Field(default_factory=dict)
    deviations: list[Any] | None = None


class Promise(Schema):
    """The contract that the design keeps, with these parameters changed."""

    contract: Annotated[str, Field(min_length=1)]
    parameters: dict[Identifier, Value] = Field(default_factory=dict)


class Manifest(Schema):
    version: Literal[1] = 1
    description: str = ""
    top: Identifier
    sources: Annotated[Paths, Field(min_length=1)]
    include_dirs: Paths = ()
    dpi_sources: Paths = ()
    checkout: str = ""
    requires: Paths = ()
    generator: GeneratorSpec | None = None
    verilator_flags: Paths = ()
    defines: dict[Identifier, str | int] = Field(default_factory=dict)
    parameters: dict[Identifier, Value] = Field(default_factory=dict)
    variants: dict[Identifier, dict[str, Variant]] = Field(default_factory=dict)
    options: Paths = ()
    clock: Paths = ()
    reset: ResetSpec = Field(default_factory=ResetSpec)
    buses: Buses = Field(default_factory=Buses)
    tie_offs: dict[str, Value] = Field(default_factory=dict)
    interrupts: InterruptPorts = Field(default_factory=InterruptPorts)
    observe: ObserveSpec = Field(default_factory=ObserveSpec)
    assertions: bool = False
    prepare: Names = ()
    btu_traces: Annotated[BtuTraces, Folded] = "analysis"
    profile: Annotated[str, Folded] = "general"
    events: Annotated[Names, Field(max_length=MAX_EVENTS)] = ()
    memory: MemorySpec
    isa: IsaSpec = Field(default_factory=IsaSpec)
    speculation: SpeculationSpec = Field(default_factory=SpeculationSpec)
    stubs: StubSpec = Field(default_factory=StubSpec)
    deviations: Annotated[tuple[Deviation, ...], Listed] = ()
    keeps: Annotated[tuple[Promise, ...], Listed, Field(exclude=True)] = ()  # no run depends on it

    @property
    def caches_strays(self) -> bool:
        """A store to unmapped memory does not trap, and may be read back from the cache."""
        return self.memory.data_cache and self.isa.access_faults == "none"

    @model_validator(mode="after")
    def _attached_one_way(self) -> "Manifest":
        is_bare = bool(self.buses.present())
        needed = {"clock": self.clock, "reset.port": self.reset.port}
        others = {"tie_offs": self.tie_offs, "observe": self.observe.model_fields_set}
        others["interrupts"] = self.interrupts.model_fields_set
        for key, given in (needed | others | {"options": self.options}).items():
            if is_bare and key in needed and not given:
                raise ValueError(f"{key}: this key is missing")
            if given and not is_bare:
                raise BadValue(f"{key} needs buses", "Without them, the top module is a wrapper.")
        if any(ports for _, ports in self.interrupts) and not self.isa.interrupts:
            raise BadValue("interrupts: it has ports, and isa.interrupts is false", "Set that.")
        for name in (name for name in self.options if name not in self.parameters):
            raise BadValue(f"options: '{name}' is no parameter", suggest(name, self.parameters))
        for name, value in self.parameters.items():
            if isinstance(value, int) or value in MEMORY_REFERENCES or _LITERAL.fullmatch(value):
                continue
            if not (is_bare and re.fullmatch(r"\w+::\w+", value)) and value not in self.options:
                raise BadValue(
                    f"parameters.{name}: '{value}' is not a parameter value",
                    f"Give a number, a Verilog literal, a quoted string, "
                    f"{'PACKAGE::NAME, ' * is_bare}or {', '.join(MEMORY_REFERENCES)}.",
                )
        return self
