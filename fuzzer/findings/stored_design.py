"""The design that a finding, a test case or a corpus names.

These get mailed and merged, so they may choose among the built-in designs and give them numbers,
and no more. Any other RTL, flag or stub comes from a manifest that the user names.
"""

import re
from dataclasses import replace

from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.models.rtl.manifest.design import (
    BTU_TRACES,
    Design,
    Parameters,
    Table,
    builtin_designs,
    load_design,
)
from revizor_rtl.models.rtl.manifest.schema import VERSION
from revizor_rtl.support.documents import fold, fold_key, read_document
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.files import member

# No text under these keys reaches Verilator, a compiler or the assembler.
_INERT = {"version", "description", "btu_traces", "prepare", "profile", "events", "assertions"}
_INERT |= {"memory", "speculation", "deviations"}
_INERT_ISA = {"unsupported", "extensions", "misaligned", "access_faults", "trap", "traps"}
_INERT_ISA |= {"modes", "paging", "asid_bits", "accessed_and_dirty", "misaligned_priority"}
_INERT_ISA |= {"interrupts", "bus_errors", "pmp", "mprv"}
_NUMBER_OR_NAME = re.compile(r"\s*[\w.:'-]+\s*", re.A)  # a string could name a file to the RTL


class NeedsManifest(UsageError):
    """What is stored does not name a built-in design."""


def _is_data(table: Table) -> bool:
    """Whether this manifest only configures a built-in design."""

    def is_inert(key: str, value: object) -> bool:
        match key, value:
            case "extends", str(name):
                return fold(name) in builtin_designs()
            case "parameters", dict(values):
                return all(_NUMBER_OR_NAME.fullmatch(str(one)) for one in values.values())
            case "isa", dict(values):
                return set(map(fold_key, values)) <= _INERT_ISA
        return key in _INERT

    return all(is_inert(fold_key(key), value) for key, value in table.items())


def _builtin(name: str, stored: Parameters, given: Parameters | None = None) -> Design | None:
    if not _is_data({"extends": name, "parameters": dict(stored)}):
        return None
    return load_design(name, {**stored, **(given or {})})


def labelled(label: str) -> Design | None:
    """The built-in design that a corpus means by this label, if it means one."""
    name, *overrides = label.split() or [""]
    return _builtin(name, dict(override.partition("=")[::2] for override in overrides))


def own_design(stored: storage.StoredFinding, parameters: Parameters | None) -> Design | None:
    """A test case that a user wrote may have none."""
    folder, name = stored.folder, stored.summary.design
    manifest = folder / storage.DESIGN
    if not stored.is_finding:
        if not (files := sorted(folder.glob("design-*.toml"))):
            return None
        manifest, name = files[0], files[0].stem.removeprefix("design-")
    if not manifest.exists():  # a corpus's case only names its design
        design = _builtin(name, stored.summary.parameters, parameters)
    elif _is_data(read_document(member(folder, manifest.name), "toml", VERSION)):
        design = load_design(manifest, parameters)
    else:
        design = None
    if design is None:
        raise NeedsManifest(
            f"{folder}: its design, {name}, is not built in",
            "Name your own manifest for it with --design, and give any parameters with -G.",
        )
    # A built-in design's name is only ever that design's.
    return replace(design, name=design.own["extends"] if fold(name) in builtin_designs() else name)


def reproduce_flags(design: Design) -> list[str]:
    """What `reproduce` needs, to replay a finding on this design as it will be by then."""
    if design.is_builtin and _is_data(design.own):
        return []
    flags = ["--design", design.name if design.is_builtin else str(design.origin.absolute())]
    for name, value in design.given.items():
        flags += ["--btu-traces", str(value)] if name == BTU_TRACES else ["-G", f"{name}={value}"]
    return flags
