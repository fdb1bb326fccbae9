"""A campaign's record, from which `revizor report` draws its page."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from revizor_rtl import results
from revizor_rtl.support.documents import Schema, read_document, validate
from revizor_rtl.support.folders import write_file

VERSION = 1
FOLDER = "campaigns"


class _Part(Schema):
    """The keys that the page needs, of the many that `fuzz --json` has."""

    @model_validator(mode="before")
    @classmethod
    def _needed(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {key: value for key, value in table.items() if key in cls.model_fields}


class _Entry(_Part):
    path: str
    cause: str
    signature: str
    detail: str
    count: int
    found_at: int
    instructions: int


class _Line(_Part):
    module: str
    file: str
    line: int
    never: str = ""
    name: str = ""


class _Netlist(_Part):
    problem: str | None
    followed: int
    clear: int
    witnesses: int
    undecided: dict[str, int]
    conditions: int
    unexercised: list[_Line]
    states: int
    reached: list[_Line]


class Journal(_Part):
    version: Literal[1] = 1
    verdict: str
    reason: str
    design: str
    contract: str
    observers: list[str]
    excluded: list[str]
    seed: int
    programs: int
    executions: int
    compared: int
    seconds: float
    accepted: dict[str, int]
    findings: list[_Entry]
    netlist: _Netlist | None = None
    timeline: list[tuple[float, int, int, int]]  # see Moment in state.py


def save_journal(report: results.Campaign, timeline: list[Any], path: Path) -> None:
    """Findings go by their names, so that the working directory can be moved."""
    findings = [
        one | {"path": Path(one["path"]).name, "explanation": None} for one in report["findings"]
    ]
    record = {"version": VERSION, **report, "findings": findings, "timeline": timeline}
    write_file(path, json.dumps(record, indent=1) + "\n")


def load_journal(path: Path) -> Journal:
    return validate(Journal, read_document(path, "json", VERSION), path)
