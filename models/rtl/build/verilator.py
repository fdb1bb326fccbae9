"""Finds Verilator and the C++ tools that it needs."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import capture, find_program

OLDEST = (5, 6)
_WAY_OUT = "Run `revizor setup` to install it, or put Verilator 5.006 or later on the PATH."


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
    path = find_program("verilator")
    if path is None:
        raise ToolError("Verilator is not installed", _WAY_OUT)
    found = re.search(r"Verilator (\d+)\.(\d+)", Verilator(path, "").run(["--version"]).stdout)
    if not found:
        raise ToolError(f"{path}: this Verilator does not run", _WAY_OUT)
    version = f"{found[1]}.{found[2]}"
    if (int(found[1]), int(found[2])) < OLDEST:
        raise ToolError(f"{path}: Verilator {version} is too old", _WAY_OUT)
    return Verilator(path, version)
