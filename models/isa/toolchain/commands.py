"""Reads a `compile_commands.json`. Its flags are used, and its commands are never run."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from revizor_rtl.support import files
from revizor_rtl.support.errors import UsageError

_MAX_BYTES = 64 << 20
_WITH_A_VALUE = ("-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")
# What shapes the code. A flag that loads a plug-in or writes a file is not among these.
_KEPT = re.compile(
    r"-[IDU].+|-O\w*|-std=.+|-i(system|quote|dirafter).+|"
    r"-f(?!plugin|pass-plugin|profile|dump|lto|sanitize|cf-protection|test-coverage|time-|save-)"
    r"[\w-]+(=[\w-]+)?"
)
_OF_RISCV = re.compile(r"-m(arch=rv|abi=|cmodel=|tune=|(no-)?(relax|strict-align|save-restore)).*")


class _Entry(BaseModel):
    directory: str
    file: str
    arguments: list[str] | None = None
    command: str = ""


class Command(NamedTuple):
    source: Path
    directory: Path
    flags: tuple[str, ...]
    cross_compiler: str  # the one that it names, if that is for RISC-V


def read_commands(path: Path) -> list[Command]:
    """The first for each file."""
    text, hint = (
        files.decode(files.read_bytes(path, _MAX_BYTES), path),
        "Have your build write it again.",
    )
    try:
        entries = TypeAdapter(list[_Entry]).validate_python(json.loads(text))
        commands = [_command(entry, path.parent) for entry in entries]
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part}]" for part in first["loc"]) or "the top"
        raise UsageError(
            f"{path}: not a compilation database: {where}: {first['msg']}", hint
        ) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not a compilation database: {error}", hint) from None
    return [*{one.source: one for one in reversed(commands)}.values()][::-1]


def _command(entry: _Entry, home: Path) -> Command:
    words, directory = entry.arguments or shlex.split(entry.command), home / entry.directory
    named = next((word for word in words[:2] if "riscv" in Path(word).name), "")
    is_cross = bool(named) or any(re.search(r"(target=|^)riscv|^-march=rv", x) for x in words[1:])
    return Command(directory / entry.file, directory, (*_kept(words[1:], is_cross),), named)


def _kept(words: list[str], is_cross: bool) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if word in _WITH_A_VALUE:
            yield from (word, next(rest, ""))
        elif word in ("-o", "-MF", "-MT", "-MQ", "-Xclang", "-mllvm"):
            next(rest, "")
        elif _KEPT.fullmatch(word) or (is_cross and _OF_RISCV.fullmatch(word)):
            yield word
