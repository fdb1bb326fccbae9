"""`revizor setup`: installs the programs that `revizor doctor` finds missing."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from revizor_rtl.cli.health import OPTIONAL, PROGRAMS, examine
from revizor_rtl.fuzzer.engines.afl.tools import PACKAGE as AFL
from revizor_rtl.oracles.software.proof.boogie import boogie_prefix
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import conda_prefix

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")


def _missing() -> list[str]:
    return [check.name for check in examine(PROGRAMS) if not check.ok]


def _lacks(name: str) -> bool:
    return not examine({name: OPTIONAL[name]})[0].ok


def install_missing(say: Progress, with_boogie: bool, with_afl: bool) -> None:
    missing, lacks_boogie = _missing(), with_boogie and _lacks("boogie")
    lacks_afl = with_afl and _lacks(AFL)
    if missing:
        _install_simulator(missing, say)
    if lacks_boogie:
        _install_boogie(say)
    if lacks_afl and not (_apt([AFL], say) and not _lacks(AFL)):
        say(f"AFL++ is not installed. For --engine afl, run: sudo apt-get install {AFL}")
    if not (missing or lacks_boogie or lacks_afl):
        say("Nothing is missing.")


def _client() -> str | None:
    return next(filter(None, map(shutil.which, _CONDA_CLIENTS)), os.environ.get("CONDA_EXE"))


def _create(client: str, prefix: Path, packages: list[str], say: Progress) -> None:
    channel = ["--override-channels", "--channel", "conda-forge"]
    _run([client, "create", "--yes", "--quiet", "--prefix", str(prefix), *channel, *packages], say)


def from_conda_forge(prefix: Path, package: str, say: Progress) -> None:
    """A client comes first, since it knows the user's mirrors."""
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted attempt left
    if client := _client():
        _create(client, prefix, [package], say)
    else:
        _run([sys.executable, "-P", "-m", "revizor_rtl.cli.conda", str(prefix), package], say)


def _install_boogie(say: Progress) -> None:
    """Debian's is too old."""
    say(f"Installing Boogie from conda-forge into {boogie_prefix()}.")
    from_conda_forge(boogie_prefix(), "boogie>=3.5", say)
    if _lacks("boogie"):
        raise ToolError(
            "cannot install Boogie from conda-forge",
            "Put Boogie 3 on the PATH, or do without --prove: revizor setup --without-boogie.",
        )


def _apt(packages: list[str], say: Progress) -> bool:
    """Return whether it could be tried."""
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return False
    say(f"Installing {', '.join(packages)} from the system's packages.")
    _run(["apt-get", "update", "-qq"], say)
    _run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages], say)
    return True


def _install_simulator(missing: list[str], say: Progress) -> None:
    if _apt(missing, say) and not (missing := _missing()):
        return

    if not (client := _client()):
        raise ToolError(
            f"cannot install {', '.join(missing)}: that takes root and apt-get, or a conda client",
            f"Run: sudo apt-get install {' '.join(missing)}\n"
            f"Or put one of {', '.join(_CONDA_CLIENTS)} on the PATH, and try again.",
        )
    # conda-forge's Verilator brings its own C++ compiler.
    say(f"Installing Verilator, make and a C++ compiler from conda-forge into {conda_prefix()}.")
    _create(client, conda_prefix(), ["verilator", "make"], say)


def _run(command: list[str], say: Progress) -> None:
    """A failure is left for the check that follows to report."""
    say(f"$ {shlex.join(command)}")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        code = subprocess.call(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment
        )
    except OSError as error:
        raise ToolError(f"{command[0]}: cannot run it: {error.strerror}") from None
    if code:
        say(f"That failed with exit code {code}.")
