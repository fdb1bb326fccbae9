"""A policy file: a library's files, the builds to try, and each function's policy and verdict."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from revizor_rtl.support.documents import Folded, Listed, Schema, read_document, validate
from revizor_rtl.support.errors import UsageError, suggest

VERSION = 1
_Texts = Annotated[tuple[str, ...], Listed]
_LEVEL = re.compile(r"-?[oO]?([0-3sSzZgG])")


class _Function(Schema):
    entry: str
    name: str | None = None
    expect: Annotated[Literal["secure", "leak"], Folded] = "secure"
    contract: str | None = None
    secret: _Texts = ()
    public: _Texts = ()
    set: Mapping[str, int | str] = Field(default_factory=dict)
    linked: _Texts = ()
    declassify: _Texts = ()
    random: _Texts = ()
    alias: Mapping[str, str] = Field(default_factory=dict)
    max_length: int | None = None
    unroll: int | None = None
    timeout: float | None = None
    prove: bool = False


class _Document(Schema):
    version: Literal[1] = 1
    files: Annotated[_Texts, Field(min_length=1)]
    include_dirs: _Texts = ()
    defines: _Texts = ()
    cflags: str = ""
    compilers: _Texts = ("clang",)
    levels: Annotated[tuple[str | int, ...], Listed] = ()
    isas: _Texts = ()
    contract: str = "ct-seq"
    functions: Annotated[tuple[_Function, ...], Field(min_length=1)]


class Job(NamedTuple):
    name: str
    build: str  # such as `gcc -Os rv64im`
    expect: str
    arguments: dict[str, Any]  # of `check`


def read_jobs(
    path: Path, root: Path | None, only: Sequence[str], **sweep: Sequence[str]
) -> list[Job]:
    """`sweep` replaces the file's `compilers`, `levels` and `isas`. Paths start from `root`."""
    document = validate(_Document, read_document(path, "toml", VERSION), path)
    document = document.model_copy(update={key: own for key, own in sweep.items() if own})
    names = [function.name or function.entry for function in document.functions]
    for name in (name for name in names if names.count(name) > 1):
        raise UsageError(f"{path}: two functions are called '{name}'", "Give one of them a `name`.")
    for name in (name for name in only if name not in names):
        raise UsageError(f"--only: {path} has no function '{name}'", suggest(name, names))

    home = root or path.parent
    shared = {
        "file": [*_files(document.files, home, path)],
        "include_dirs": [os.path.normpath(home / folder) for folder in document.include_dirs],
        "defines": document.defines,
    }
    jobs = []
    levels = [_flag(str(level), path) for level in document.levels] or [""]
    for cc, level, isa in product(document.compilers, levels, document.isas or [None]):
        build = {**shared, "cc": cc, "cflags": f"{document.cflags} {level}".strip(), "isa": isa}
        for name, one in zip(names, document.functions, strict=True):
            own = one.model_dump(exclude={"name", "expect", "set", "contract"})
            contract = one.contract or document.contract
            contract = (
                str(path.parent / contract) if (path.parent / contract).is_file() else contract
            )
            arguments = {**build, **own, "registers": one.set, "contract": contract}
            title = " ".join(filter(None, (Path(cc).name, level, isa)))
            jobs += [Job(name, title, one.expect, arguments)] * (not only or name in only)
    return jobs


def _files(patterns: Sequence[str], home: Path, origin: Path) -> Iterator[str]:
    for pattern in patterns:
        found = sorted(glob.glob(pattern, root_dir=home, recursive=True))  # noqa: PTH207
        if not found:
            hint = f"Paths are relative to {home.absolute()}, or to --root."
            raise UsageError(f"{origin}: files: nothing matches '{pattern}'", hint)
        yield from (os.path.normpath(home / name) for name in found)


def _flag(level: str, origin: Path) -> str:
    if not (found := _LEVEL.fullmatch(level.strip())):
        raise UsageError(
            f"{origin}: '{level}' is no optimisation level", "Write O0 to O3, Os or Oz."
        )
    return f"-O{found[1].lower()}"
