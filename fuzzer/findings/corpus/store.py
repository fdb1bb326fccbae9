"""A corpus is a folder of cases. A case is a finding's folder, with `case.yaml` for its design."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import Field

from revizor_rtl.fuzzer.findings import storage
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.models.rtl.manifest.interface import Observer
from revizor_rtl.results import Kind
from revizor_rtl.support.documents import Folded, Listed, Schema, read_document, validate
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.files import member
from revizor_rtl.support.folders import Files, write_file, write_folder
from revizor_rtl.support.programs import require_package

VERSION = 2
CASE = "case.yaml"
EXAMPLES = require_package("revizor_rtl") / "corpora"
BUILTIN = EXAMPLES / "regressions"

Expected = Literal[Kind, "clean"]


class _CaseFile(Schema):
    version: Literal[1, 2] = 2
    description: str = ""
    observers: Annotated[tuple[Annotated[Observer, Folded], ...], Listed] = ()
    expected: dict[str, Annotated[Expected, Folded]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    folder: Path
    description: str
    expected: Mapping[str, Expected]  # by the label of a design
    observers: tuple[Observer, ...] = ()  # if not all

    @property
    def name(self) -> str:
        return self.folder.absolute().name


def is_expected(found: Kind, expected: Expected | None, stored: Kind) -> bool:
    """Version 1 has `leak` for any failure. It still means so where the case itself is no leak."""
    return expected == found or (expected == "leak" and stored != "leak")


def label(design: Design) -> str:
    """Its name, and the parameters that differ from a built-in manifest's."""
    return " ".join([design.name, *(f"{k}={v}" for k, v in sorted(design.overrides.items()))])


def design_name(label: str) -> str:
    return re.sub(r" [\w-]+=.*", "", label)


def load_corpus(path: Path) -> list[Case]:
    """`path` may be one case too. A finding that was copied in is a case with no verdicts."""
    folders = [path]
    if not os.path.isfile(path / CASE):
        names = (CASE, storage.SUMMARY)
        found = {file.parent.name for name in names for file in path.glob(f"[!.]*/{name}")}
        folders = [member(path, name) for name in sorted(found)]
    if not folders:
        raise UsageError(
            f"{path}: not a corpus: no folder in it has a {CASE}",
            "Start one with `revizor corpus add FINDING CORPUS`.",
        )
    cases = []
    for folder in folders:
        is_listed = member(folder, CASE).exists()
        document = read_document(folder / CASE, "yaml", VERSION) if is_listed else {}
        file = validate(_CaseFile, document, folder / CASE)
        cases.append(Case(folder, file.description, file.expected, file.observers))
    return cases


def add_case(case: Case, finding: Files, replace: bool = False) -> None:
    if os.path.exists(case.folder) and not replace:
        raise UsageError(f"{case.folder}: there is such a case already", "Give another --name.")
    files = {name: content for name, content in finding.items() if name != storage.DESIGN}
    write_folder(case.folder, files | {CASE: _text(case)}, replace)


def update_case(case: Case) -> None:
    write_file(case.folder / CASE, _text(case))


def check_name(name: str) -> str:
    if not re.fullmatch(r"[^/\0.][^/\0]{0,99}", name):
        raise UsageError(
            f"'{name}' cannot be a folder's name", "Give a --name with no slash and no leading dot."
        )
    return name


def _text(case: Case) -> str:
    expected = dict(sorted(case.expected.items()))
    document: dict[str, object] = {"version": VERSION, "description": case.description}
    document |= {"observers": list(map(str, case.observers))} if case.observers else {}
    document["expected"] = expected
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
