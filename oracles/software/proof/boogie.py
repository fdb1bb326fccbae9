"""Finding Boogie, running it, and reading its answer."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from math import ceil
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.oracles.software.symbolic.limits import Limits, Undecided
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import capture, conda_prefix, excerpt

_INSTALL = "Run `revizor setup`, which installs it from conda-forge."
_SUMMARY = re.compile(
    r"^Boogie program verifier finished with (\d+) verified, (\d+) errors?(.*)", re.M
)


class Answer(NamedTuple):
    verified: int  # procedures
    failed: list[int]  # the numbers of obligations
    kept: set[int]  # the numbers of candidates
    is_clean: bool  # nothing failed, timed out or was left open


@dataclass(frozen=True)
class Boogie:
    path: Path
    version: str

    def run(self, text: str, infer: bool, limits: Limits) -> Answer:
        """Raises `Undecided` on a time-out, and `ToolError` if Boogie fails."""
        options = [f"/proverOpt:PROVER_PATH={_z3()}", f"/timeLimit:{ceil(limits.solver_seconds)}"]
        options += ["/errorTrace:0", *(["/contractInfer", "/printAssignment"] if infer else [])]
        with tempfile.TemporaryDirectory(prefix="revizor-") as folder:
            (Path(folder) / "product.bpl").write_text(text)
            code, output = self._execute([*options, "product.bpl"], folder, limits.time_left())

        # Boogie exits with 0 whatever it finds, so only its summary counts.
        summary = _SUMMARY.search(output)
        if code or not summary or "prover error" in output.lower():
            raise ToolError(f"Boogie failed with exit code {code}", excerpt(output) or _INSTALL)
        failed = [int(number) for number in re.findall(r"obligation (\d+) fails", output)]
        if summary[3].strip() and not failed:
            raise Undecided(f"Boogie did not finish: {summary[3].strip(', ')} (--solver-timeout)")
        kept = {int(number) for number in re.findall(r"^candidate(\d+) = True", output, re.M)}
        return Answer(int(summary[1]), failed, kept, summary[2] == "0" and not summary[3].strip())

    def _execute(self, arguments: list[str], folder: str, seconds: float) -> tuple[int, str]:
        with subprocess.Popen(
            [self.path, *arguments],
            cwd=folder,
            env=_environment(self.path),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,  # so that its Z3 ends with it
        ) as process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                raise Undecided("Boogie ran out of time (--timeout)") from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output


def find_boogie() -> Boogie:
    found = shutil.which("boogie", path=conda_prefix("boogie") / "bin") or shutil.which("boogie")
    if found is None:
        raise ToolError("Boogie is not installed, and --prove needs it", _INSTALL)
    path = Path(found)
    done = capture([path, "/version"], env=_environment(path))
    version = re.search(r"version ((\d+)[\d.]*\d)", done.stdout)
    if done.returncode or not version:
        raise ToolError(f"{path} does not run", f"{excerpt(done.stderr, 3)}\n{_INSTALL}".strip())
    if int(version[2]) < 3:
        raise ToolError(f"{path} is Boogie {version[1]}, and 3 or later is needed", _INSTALL)
    return Boogie(path, version[1])


def _environment(path: Path) -> dict[str, str]:
    """conda-forge's launcher expects its environment to be active."""
    prefix, environment = path.parent.parent, dict(os.environ)
    if os.path.exists(prefix / "lib" / "dotnet"):
        environment |= {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(prefix / "lib" / "dotnet")}
    return environment | {"DOTNET_EnableDiagnostics": "0"}


def _z3() -> Path:
    package = distribution("z3-solver")
    for file in package.files or ():
        if file.name == "z3":
            return Path(str(package.locate_file(file))).resolve()
    if path := shutil.which("z3"):
        return Path(path)
    raise ToolError("the z3 program is missing", "Run: pip install --force-reinstall z3-solver")
