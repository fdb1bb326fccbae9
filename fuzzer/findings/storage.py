"""A finding as a folder of plain files. docs/reference/findings.md describes the format."""

import json
import os
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.contracts.loader import dump_contract, load_contract
from revizor_rtl.fuzzer.harness.finding import Finding, Witness
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.models.isa.program.domain import Bound, format_bound, parse_bound
from revizor_rtl.models.isa.program.inputs import (
    Input,
    Pointer,
    format_value,
    parse_register,
    parse_value,
)
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.program.stubs import WARM_LINES
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.models.rtl.sim.environment import MAX_FLUSHES, MAX_LATENCY, Environment
from revizor_rtl.results import Kind
from revizor_rtl.support.documents import (
    Folded,
    Names,
    Schema,
    SchemaT,
    listed,
    read_document,
    validate,
)
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.files import member

VERSION = 1
SUMMARY, PROGRAM, ENVIRONMENT = "finding.json", "program.s", "environment.json"
CONTRACT, DESIGN, EXECUTABLE = "contract.yaml", "design.toml", "program.elf"
_ROW_BYTES = 32
_MAX_INPUT_DIGITS = 3 << 26


def folder_name(finding: Finding, recipe: Recipe) -> str:
    diagnosis = finding.diagnosis
    what = diagnosis.cause if diagnosis.kind == "leak" else diagnosis.kind
    return f"{recipe.target.design.name}-{what}-seed{recipe.seed}-case{finding.case}"


def _dump(document: Mapping[str, object]) -> str:
    return json.dumps({"version": VERSION, **document}, indent=2) + "\n"


def _input_names(witness: Witness) -> list[str]:
    count = len(witness.inputs)
    sides = "ab"[:count] if count <= 2 else [f"{n:0{len(str(count - 1))}}" for n in range(count)]
    return [f"input-{side}.json" for side in sides]


def sample_files(witness: Witness, design: Design, contract: Contract) -> dict[str, str | bytes]:
    """A test case: a finding's files, without the one that says what was found."""
    subject = {CONTRACT: dump_contract(contract), f"design-{design.name}.toml": design.to_toml()}
    return {**subject, **_witness_files(witness)}


def _witness_files(witness: Witness) -> dict[str, str | bytes]:
    inputs = dict(zip(_input_names(witness), witness.inputs, strict=True))
    training = {f"training-{n}.json": one for n, one in enumerate(witness.training, 1)}
    environment = witness.environment._asdict() | {
        "warm": [format_value(pointer) for pointer in witness.environment.warm],
        "training": list(training),
    }
    files: dict[str, str | bytes] = {ENVIRONMENT: _dump(environment)}
    if isinstance(witness.program, Program):
        files[PROGRAM] = format_program(witness.program)
    else:
        files[EXECUTABLE] = witness.program.file
    return files | {name: _dump(_input_document(one)) for name, one in (inputs | training).items()}


def finding_files(finding: Finding, recipe: Recipe) -> dict[str, str | bytes]:
    witness, target, program = finding.witness, recipe.target, finding.witness.program
    entry = program.entry if isinstance(program, Program) else program.entry_name
    diagnosis = {k: v for k, v in asdict(finding.diagnosis).items() if k in Summary.model_fields}
    summary = diagnosis | {
        "signature": finding.diagnosis.signature,
        "design": target.design.name,
        "parameters": target.design.overrides,
        "observers": target.requested,
        "entry": entry,
        "generated": witness.generated,
        "secrets": witness.secrets,
        "domain": {REGISTERS[n]: format_bound(bound) for n, bound in witness.domain.items()},
        "inputs": _input_names(witness),
        "instructions": witness.instructions,
        "minimized": finding.minimised_in is not None,
        "seed": recipe.seed,
        "case": finding.case,
        "found_at": finding.found_at,
        "versions": {
            **{name: version(name) for name in ("revizor-rtl", "unicorn", "ziglang")},
            "verilator": target.build.verilator,
            "python": platform.python_version(),
            "rtl": target.build.rtl_digest,
        },
    }
    return {
        SUMMARY: _dump(summary),
        CONTRACT: dump_contract(recipe.contract),
        DESIGN: target.design.to_toml(),
        **_witness_files(witness),
    }


def _input_document(values: Input) -> dict[str, object]:
    def rows(content: bytes) -> list[str]:
        starts = range(0, len(content), _ROW_BYTES)
        found = []
        for used, run in groupby((content[at : at + _ROW_BYTES] for at in starts), key=any):
            same = list(run)
            found += (
                [row.hex(" ", -4) for row in same] if used else [f"{sum(map(len, same))} zeros"]
            )
        return found

    return {
        "registers": {REGISTERS[n]: format_value(value) for n, value in values.registers.items()},
        "memory": {name: rows(content) for name, content in values.memory.items()},
    }


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[^/\0]+", name):
        raise ValueError(f"'{name}' is not the name of a file in the finding's folder")
    return name


def _hex_rows(rows: Any) -> bytes:
    digits = ""
    for row in map(str, listed(rows)):
        zeros = re.fullmatch(r"\s*(\d{1,7})\s+zeros\s*", row, re.I)
        digits += "00" * int(zeros[1]) if zeros else row
        if len(digits) > _MAX_INPUT_DIGITS:
            raise ValueError("it is larger than any data region")
    return bytes.fromhex(digits)


def _pointer(text: Any) -> Pointer:
    if not isinstance(value := parse_value(str(text)), Pointer):
        raise ValueError(f"'{text}' is not a symbol with an offset")
    return value


_FileNames = tuple[Annotated[str, AfterValidator(_file_name)], ...]
_Register = Annotated[int, BeforeValidator(parse_register)]
_Latency = Annotated[int, Field(ge=1, le=MAX_LATENCY)]


class _InputFile(Schema):
    version: Literal[1] = 1
    registers: dict[
        _Register,
        Annotated[int | Pointer, BeforeValidator(lambda value: parse_value(str(value)))],
    ] = Field(default_factory=dict)
    memory: dict[str, Annotated[bytes, BeforeValidator(_hex_rows)]] = Field(default_factory=dict)


_Cycles = Annotated[
    tuple[Annotated[int, Field(ge=1, lt=1 << 32)], ...], Field(max_length=MAX_FLUSHES)
]


class _EnvironmentFile(Schema):
    version: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=1 << 64)] = 0
    min_latency: _Latency = 1
    max_latency: _Latency = 1
    stalls: Annotated[int, Field(ge=0, le=15)] = 0
    flushes: _Cycles = ()
    interrupts: _Cycles = ()
    warm: Annotated[
        tuple[Annotated[Pointer, BeforeValidator(_pointer)], ...], Field(max_length=WARM_LINES)
    ] = ()
    training: Annotated[_FileNames, Field(max_length=64)] = ()

    @model_validator(mode="after")
    def _ordered(self) -> "_EnvironmentFile":
        if self.max_latency < self.min_latency:
            raise ValueError("max_latency is less than min_latency")
        return self


class Summary(Schema):
    version: Literal[1] = 1
    kind: Annotated[Kind, Folded]
    design: str
    observers: Names
    entry: str
    inputs: Annotated[_FileNames, Field(min_length=1, max_length=2)]
    generated: bool = False
    secrets: tuple[str, ...] = ()
    domain: dict[
        _Register, Annotated[Bound, PlainValidator(lambda bound: parse_bound(str(bound)))]
    ] = Field(default_factory=dict)
    parameters: dict[str, int | str] = Field(default_factory=dict)
    # A replay works out the rest anew.
    detail: str = ""
    cause: str = ""
    clauses: tuple[str, ...] = ()
    transmitter: str = ""
    channel: str = ""
    cycle: int | None = None
    blame: str = ""
    stage: str = ""
    primitive: str = ""
    place: str = ""
    crosses: dict[str, str] | None = None
    signature: str = ""
    instructions: int | None = None
    minimized: bool = False
    seed: int | None = None
    case: int | None = None
    found_at: int | None = None
    versions: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _pair(self) -> "Summary":
        if self.kind == "leak" and len(self.inputs) < 2:
            raise ValueError("a leak needs two inputs")
        return self


_UNJUDGED = Summary.model_construct(kind="leak", design="", observers=(), entry="", inputs=())


@dataclass(frozen=True)
class StoredFinding:
    folder: Path
    summary: Summary
    witness: Witness

    @property
    def is_finding(self) -> bool:
        return self.summary is not _UNJUDGED


def load_summary(folder: Path) -> Summary:
    file = member(folder, SUMMARY)
    return validate(Summary, read_document(file, "json", VERSION), file)


def holds(folder: Path, finding: Finding, recipe: Recipe) -> bool:
    """Whether this folder is that finding's, minimised or not, and no other campaign's."""
    try:
        summary, contract = load_summary(folder), load_contract(folder / CONTRACT)
    except UsageError:
        return False
    had = summary.seed, summary.found_at, summary.parameters, contract.name
    target = recipe.target
    return had == (recipe.seed, finding.found_at, target.design.overrides, recipe.contract.name)


def load_finding(path: Path) -> StoredFinding:
    """`path` is the folder, or a file in it."""
    folder = path.parent if os.path.isfile(path) else path
    if not os.path.isfile(folder / SUMMARY):
        raise UsageError(
            f"{path}: not a finding: there is no readable {SUMMARY} in it",
            "Give one of the folders that `revizor fuzz` wrote.",
        )
    return load_test_case(folder)


def load_test_case(path: Path, inputs: Sequence[Path] = ()) -> StoredFinding:
    """`path` is a folder, or a program in one. The folder has what is not given."""
    # A campaign needs no toolchain.
    from revizor_rtl.models.isa.toolchain.loader import check_self_contained, load_program

    def read(schema: type[SchemaT], file: Path) -> SchemaT:
        return validate(schema, read_document(file, "json", VERSION), file)

    def read_inputs(files: Sequence[Path]) -> tuple[Input, ...]:
        documents = [read(_InputFile, file) for file in files]
        return tuple(Input(one.registers, one.memory) for one in documents)

    if not os.path.lexists(path):
        raise UsageError(f"{path}: there is no such folder or file", "Check the path.")
    folder = path if os.path.isdir(path) else path.parent
    for name in (SUMMARY, PROGRAM, EXECUTABLE, ENVIRONMENT, CONTRACT):
        member(folder, name)
    is_finding = os.path.isfile(folder / SUMMARY)
    beside = sorted(file.name for file in folder.glob("input-*.json"))
    if path == folder or (is_finding and path.suffix in (".json", ".yaml", ".toml", ".html")):
        path = folder / (EXECUTABLE if os.path.isfile(folder / EXECUTABLE) else PROGRAM)
    is_stored = is_finding or bool(beside) or path.name in (PROGRAM, EXECUTABLE)
    summary = load_summary(folder) if is_finding else _UNJUDGED
    inputs = inputs or [member(folder, name) for name in summary.inputs or beside]
    if not inputs:
        raise UsageError(
            f"{folder}: not a finding or a test case: there is no {SUMMARY} or input-*.json in it",
            "Give a folder that `fuzz` or `generate` wrote, or name the inputs with -i. "
            "`revizor fuzz -t` draws inputs for a program.",
        )
    has_environment = is_finding or os.path.exists(folder / ENVIRONMENT)
    shared = read(_EnvironmentFile, folder / ENVIRONMENT) if has_environment else _EnvironmentFile()
    members = read_inputs(inputs)
    training = read_inputs([member(folder, name) for name in shared.training])
    values = (value for one in members + training for value in one.registers.values())
    named = {value.symbol for value in values if isinstance(value, Pointer)}
    if is_stored:
        check_self_contained(member(folder, path.name))
    program = load_program(path, summary.entry or None, named=named)
    environment = Environment(*(getattr(shared, name) for name in Environment._fields))
    policy = summary.secrets, summary.domain
    witness = Witness(program, members, environment, training, *policy, summary.generated)
    return StoredFinding(folder, summary, witness)
