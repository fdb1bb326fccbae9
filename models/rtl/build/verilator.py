"""Finds Verilator and the C++ tools that it needs."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import capture, conda_prefix

OLDEST = "5.052"  # the versions have three digits after the point, so they sort as text
_WAY_OUT = f"Run `revizor setup` to install it, or put Verilator {OLDEST} or later on the PATH."


@dataclass(frozen=True)
class Verilator:
    path: Path
    version: str

    def environment(self) -> dict[str, str]:
        """conda-forge's Verilator has its own Perl, make and compiler beside it."""
        search = os.pathsep.join([str(self.path.parent), os.environ.get("PATH", os.defpath)])
        inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        return inherited | {"PATH": search}

    def include_folder(self) -> Path:
        return Path(self.run(["--getenv", "VERILATOR_ROOT"]).stdout.strip(), "include")

    def run(
        self, arguments: Sequence[str | Path], cwd: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        return capture([self.path, *arguments], cwd, self.environment())


def find_verilator() -> Verilator:
    """The user's own if it is new enough, and otherwise the one that `revizor setup` installed."""
    problem = "Verilator is not installed"
    for search in (None, conda_prefix("verilator") / "bin"):
        if not (found := shutil.which("verilator", path=search)):
            continue
        path = Path(found)
        version = re.match(r"Verilator (\d\.\d+)", Verilator(path, "").run(["--version"]).stdout)
        if not version:
            problem = f"{path}: this Verilator does not run"
        elif version[1] < OLDEST:
            problem = f"{path}: Verilator {version[1]} is too old"
        else:
            return Verilator(path, version[1])
    raise ToolError(problem, _WAY_OUT)
