"""Finding and running the external programs that the product needs."""

import os
import resource
import subprocess
from collections.abc import Mapping, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.support.cache import cache_root
from revizor_rtl.support.errors import ToolError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def conda_prefix(program: str) -> Path:
    """Where `revizor setup` installs a program from conda-forge, with all that it needs."""
    return cache_root() / program


def designs_folder() -> Path:
    """Where `revizor setup --design` installs packages."""
    return cache_root() / "cores"


def package_folder(name: str) -> Path | None:
    """Return the folder of an installed top-level Python package, without importing it."""
    if not name.isidentifier():
        return None
    spec = find_spec(name) or PathFinder.find_spec(name, [str(designs_folder())])
    return Path(spec.origin).parent if spec and spec.origin else None


def require_package(name: str) -> Path:
    if folder := package_folder(name):
        return folder
    raise ToolError(f"the Python package '{name}' is not installed", f"Run: pip install {name}")


class Limits(NamedTuple):
    """What a program and each of its children may use. It dies of a signal beyond that."""

    memory: int
    file_bytes: int
    seconds: int  # of processor time

    def impose(self) -> None:
        kinds = resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
        for kind, most in (*zip(kinds, self, strict=True), (resource.RLIMIT_CORE, 0)):
            least = min(x for x in (most, *resource.getrlimit(kind)) if x != resource.RLIM_INFINITY)
            resource.setrlimit(kind, (least, least))


def capture(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    limits: Limits | None = None,
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            preexec_fn=limits.impose if limits else None,
        )
    except OSError as error:
        raise ToolError(
            f"{command[0]}: cannot run it: {error.strerror}", "Run `revizor doctor`."
        ) from None


def excerpt(output: str, lines: int = 15) -> str:
    """The start of a tool's messages, where the first error is."""
    kept = [line[:300] for line in output.splitlines() if line.strip()]
    return "\n".join(kept[:lines] + (["..."] if len(kept) > lines else []))
