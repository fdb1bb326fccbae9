"""Contracts by name or from a YAML file, and back to YAML."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, field_validator, model_validator

from revizor_rtl.contracts.clause import Clause, all_clauses, clause_named
from revizor_rtl.contracts.contract import (
    ALL_BITS,
    Atom,
    BtbTargets,
    Contract,
    Forwarding,
    LeakageClass,
    Property,
    RsbTargets,
    Source,
)
from revizor_rtl.support.documents import (
    Folded,
    Names,
    Schema,
    fold,
    listed,
    one_of,
    read_document,
    validate,
)
from revizor_rtl.support.errors import UsageError, suggest

VERSION = 1
MAX_WINDOW = MAX_NESTING = 4096
DEFAULT_WINDOW = DEFAULT_NESTING = 250
"""Of a contract that speculates: a large core's window, and any number of guesses within it."""

_UNSAFE = ["rs1", "rs2", "address", "outcome", "target", "result"]
_OF_DATA = ("address", "rs1", "rs2", "operands", "result")
_BUILTIN = Path(__file__).parent / "builtin"
_CLAUSES = ["seq", *all_clauses()]
_SOURCES = [
    *(source for source in Source if source not in (Source.CLASS, Source.MEMORY)),
    "operands",
]


def builtin_contracts() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.yaml"))


def _observation_clauses() -> list[str]:
    return [name.removesuffix("-seq") for name in builtin_contracts() if name.endswith("-seq")]


class _Entry(Schema):
    """An observation clause by name, or an atom."""

    clause: Annotated[str, Folded] = ""
    expose: Annotated[str, Folded] = ""
    of: Annotated[Names, Field(min_length=1)] = ()
    property: Annotated[Property, Folded] = Property.VALUE
    mask: Annotated[int, Field(ge=1, le=ALL_BITS)] = ALL_BITS
    wrong_paths: bool = True

    @field_validator("clause")
    @classmethod
    def _known_clause(cls, name: str) -> str:
        return one_of(name, _observation_clauses(), "observation clause")

    @field_validator("expose")
    @classmethod
    def _known_source(cls, name: str) -> str:
        return one_of(name, _SOURCES, "source")

    def atoms(self) -> tuple[Atom, ...]:
        if self.clause:
            return _builtin(f"{self.clause}-seq").observation
        sources = [Source.RS1, Source.RS2] if self.expose == "operands" else [Source(self.expose)]
        view = self.of, self.property, self.mask, self.wrong_paths
        return tuple(Atom(source, *view) for source in sources)


class _Class(Schema):
    of: Annotated[Names, Field(min_length=1)]
    dummy: Annotated[str, Folded] = ""
    unsafe: Names = ()

    @field_validator("unsafe")
    @classmethod
    def _known_sources(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one_of(name, _UNSAFE, "operand") for name in names)


def _class_table(classes: tuple[LeakageClass, ...]) -> dict[str, dict[str, object]]:
    return {
        one.name: {"of": list(one.of), "dummy": one.dummy, "unsafe": list(map(str, one.unsafe))}
        for one in classes
    }


class _File(Schema):
    version: Literal[1] = 1
    name: str = ""
    description: str = ""
    observation: tuple[_Entry, ...] = ()
    classes: dict[str, _Class] = Field(default_factory=dict)
    blocklist: Names = ()
    execution: Names = ()
    window: Annotated[int, Field(ge=1, le=MAX_WINDOW)] = DEFAULT_WINDOW
    nesting: Annotated[int, Field(ge=1, le=MAX_NESTING)] = DEFAULT_NESTING
    btb_targets: Annotated[BtbTargets, Folded] = "any"
    rsb_targets: Annotated[RsbTargets, Folded] = "any"
    shadow_stack: bool = False
    forwarding: Annotated[Forwarding, Folded] = "window"
    both_paths: bool = False
    observer_data: bool = False
    object_bounds: bool = False
    passes_fences: bool = False

    @model_validator(mode="after")
    def _says_what_is_exposed(self) -> "_File":
        if not {"observation", "classes"} & self.model_fields_set:
            raise ValueError("observation: this key is missing")
        return self

    @field_validator("classes", mode="before")
    @classmethod
    def _borrowed(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return _class_table(_builtin(one_of(fold(value), builtin_contracts(), "contract")).classes)

    @field_validator("observation", mode="before")
    @classmethod
    def _bare_names(cls, value: Any) -> Any:
        def entry(item: Any) -> Any:
            if not isinstance(item, str):
                return item
            is_source = fold(item) in _SOURCES and fold(item) != "pc"
            return {"expose" if is_source else "clause": item}

        return [entry(item) for item in listed(value)]

    @field_validator("observation")
    @classmethod
    def _clause_or_atom(cls, entries: tuple[_Entry, ...]) -> tuple[_Entry, ...]:
        for number, entry in enumerate(entries, 1):
            if not entry.expose if not entry.clause else len(entry.model_fields_set) > 1:
                raise ValueError(f"entry {number} needs either 'expose', or 'clause' alone")
            if not entry.wrong_paths and entry.expose not in _OF_DATA:
                raise ValueError(f"entry {number}: wrong_paths is only for {', '.join(_OF_DATA)}")
        return entries

    @field_validator("execution")
    @classmethod
    def _known_clauses(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one_of(name, _CLAUSES, "execution clause") for name in names)


def _clause_set(names: tuple[str, ...] | list[str]) -> frozenset[Clause]:
    return frozenset(clause_named(name) for name in names if name != "seq")


def read_contract(path: Path) -> Contract:
    file = validate(_File, read_document(path, "yaml", VERSION), path)
    execution, stated = _clause_set(file.execution), file.model_fields_set
    return Contract(
        name=file.name or path.stem,
        observation=tuple(dict.fromkeys(a for entry in file.observation for a in entry.atoms())),
        execution=execution,
        window=file.window if execution or "window" in stated else Contract.window,
        nesting=file.nesting if execution or "nesting" in stated else Contract.nesting,
        btb_targets=file.btb_targets,
        rsb_targets=file.rsb_targets,
        shadow_stack=file.shadow_stack,
        forwarding=file.forwarding,
        both_paths=file.both_paths,
        observer_data=file.observer_data,
        object_bounds=file.object_bounds,
        passes_fences=file.passes_fences,
        classes=tuple(
            LeakageClass(name, one.of, one.dummy, tuple(map(Source, one.unsafe)))
            for name, one in file.classes.items()
        ),
        blocklist=file.blocklist,
        description=file.description,
        origin=str(path),
    )


@cache
def _builtin(name: str) -> Contract:
    return read_contract(_BUILTIN / f"{name}.yaml")


def _joined(name: str, stem: Contract, added: frozenset[Clause]) -> Contract:
    if added and not stem.execution:
        stem = replace(stem, window=DEFAULT_WINDOW, nesting=DEFAULT_NESTING)
    return replace(stem, name=name, execution=stem.execution | added, description="")


def load_contract(contract: str | Path) -> Contract:
    """Return a built-in contract, one whose name joins built-in clauses, or the one in a file."""
    name = fold(str(contract))
    if name in builtin_contracts():
        return _builtin(name)
    observation, *execution = name.split("-")
    if observation in _observation_clauses() and execution and set(execution) <= set(_CLAUSES):
        return _joined(name, _builtin(f"{observation}-seq"), _clause_set(execution))
    for stem in (stem for stem in builtin_contracts() if name.startswith(f"{stem}-")):
        if set(added := name.removeprefix(f"{stem}-").split("-")) <= set(
            all_clauses()
        ):  # as in sct-psf
            return _joined(name, _builtin(stem), _clause_set(added))
    if os.path.exists(contract) or Path(contract).suffix or "/" in name:
        return read_contract(Path(contract))
    raise UsageError(
        f"unknown contract '{contract}'",
        f"{suggest(name, builtin_contracts())}\n"
        f"A name joins an observation ({', '.join(_observation_clauses())}) and execution clauses "
        f"({', '.join(_CLAUSES)}) with dashes. A path names a YAML file.",
    )


def dump_contract(contract: Contract) -> str:
    """Return YAML that loads as `contract` and depends on no built-in clause."""

    def entry(atom: Atom) -> dict[str, object]:
        fields: dict[str, object] = {"expose": str(atom.source)}
        if atom.of:
            fields["of"] = list(atom.of)
        if atom.property != Property.VALUE:
            fields["property"] = str(atom.property)
        if atom.mask != ALL_BITS:
            fields["mask"] = atom.mask
        if not atom.wrong_paths:
            fields["wrong_paths"] = False
        return fields

    document = {
        "version": VERSION,
        "name": contract.name,
        "description": contract.description,
        "observation": [entry(atom) for atom in contract.observation],
        "execution": [str(clause) for clause in all_clauses() if clause in contract.execution]
        or ["seq"],
        "window": contract.window,
        "nesting": contract.nesting,
        "btb_targets": contract.btb_targets,
        "rsb_targets": contract.rsb_targets,
        "shadow_stack": contract.shadow_stack,
        "forwarding": contract.forwarding,
    }
    flags = "both_paths", "observer_data", "object_bounds", "passes_fences"
    document |= {key: True for key in flags if getattr(contract, key)}
    if contract.classes or contract.blocklist:
        document |= {"classes": _class_table(contract.classes), "blocklist": [*contract.blocklist]}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
