"""Leaks as SARIF 2.1.0, which code hosts show beside the source."""

import json
import os
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from revizor_rtl import results
from revizor_rtl.models.isa.program.sources import Sources
from revizor_rtl.models.isa.toolchain.commands import read_commands


def source_folders(sources: Sources) -> list[Path]:
    """Where a file that the debugging information names may be."""
    paths = [*sources.files]
    for database in (path for path in sources.files if path.suffix.lower() == ".json"):
        paths += [command.source for command in read_commands(database)]
    return [*dict.fromkeys([*(path.parent for path in paths), *map(Path, sources.include_dirs)])]


def sarif(reports: Iterable[tuple[results.Check, Sequence[Path]]]) -> str:
    """A leak that several builds have on one line is one result."""
    found: dict[object, dict[str, Any]] = {}
    for report, folders in reports:
        for leak in report["leaks"]:
            rule, place = f"{report['contract']}/{leak['cause']}", _location(leak, folders)
            text = (
                f"In {report['entry']}, `{leak['instruction']}` exposes its {leak['exposes']}, "
                f"which depends on {', '.join(leak['secrets'][:4])}."
            )
            text += "".join(f" Built with {how}." for how in report["built"][:1])
            message = {"text": text.replace("{", "{{").replace("}", "}}")}
            result = {"ruleId": rule, "level": "error", "message": message, "locations": [place]}
            found.setdefault((rule, report["entry"], json.dumps(place)), result)
    rules = [{"id": rule} for rule in sorted({one["ruleId"] for one in found.values()})]
    driver = {"name": "revizor-rtl", "version": version("revizor-rtl"), "rules": rules}
    run = {"tool": {"driver": driver}, "results": [*found.values()]}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _location(leak: results.Leak, folders: Sequence[Path]) -> dict[str, Any]:
    if not (leak["file"] and leak["line"]):
        return {"logicalLocations": [{"name": leak["location"]}]}
    paths = (folder / leak["file"] for folder in folders)
    path = os.path.relpath(next(filter(Path.is_file, paths), Path(leak["file"])))
    region = {"startLine": leak["line"]}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": region}}
