"""Which of a working folder's campaigns `--resume` means."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.campaign.state_file import StateFile, state_files
from revizor_rtl.support.errors import UsageError


class Found(NamedTuple):
    file: StateFile
    record: dict[str, Any]
    settings: Settings


def find_state(given: Settings, folder: Path, stack: ExitStack) -> Found | None:
    """The latest with all the given settings, or else with the given design, contract and seed.

    Other designs' and seeds' files are not opened, since their campaigns may be running.
    """
    nearest = None
    for path in state_files(folder):
        if not _may_hold(path, given):
            continue
        file = StateFile(path)
        stack.callback(file.close)
        found = _read(file)
        if found and _has_contract(found, given):
            s = found.settings
            limits = replace(given, design=None, contract=None, programs=None, timeout=None)
            if limits.over(s) == s:
                if nearest:
                    nearest.file.close()
                return found
            nearest = nearest or found
        if not nearest or nearest is not found:
            file.close()
    return nearest


def _may_hold(path: Path, given: Settings) -> bool:
    name = Path(given.design or "")
    design = f"{re.escape(name.stem)}({re.escape(name.suffix)})?" if given.design else ".*"
    seed = r"\d+" if given.seed is None else given.seed
    return bool(re.fullmatch(rf"{design}-seed{seed}(-\d+)?", path.stem, re.I))


def _has_contract(found: Found, given: Settings) -> bool:
    names = found.settings.contract, found.record.get("contract")
    known = {Path(str(name)).name.lower() for name in names if name}
    return given.contract is None or Path(given.contract).name.lower() in known


def _read(file: StateFile) -> Found | None:
    if (record := file.settings()) is None:
        return None
    try:
        settings = TypeAdapter(Settings).validate_python(record.get("arguments"))
    except ValidationError:
        raise UsageError(f"{file.path}: its settings are damaged", "Drop --resume.") from None
    origin = Path(str(record.get("folder")))
    return Found(file, record, settings if origin == Path.cwd() else settings.seen_from(origin))
