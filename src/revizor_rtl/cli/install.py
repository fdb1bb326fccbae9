"""`revizor setup`: installs the programs that `revizor doctor` finds missing."""

import os
import shlex
import shutil
import subprocess
import sys

from revizor_rtl.cli.health import PROGRAMS, examine
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import conda_prefix

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")


def _missing() -> list[str]:
    return [check.name for check in examine(PROGRAMS) if not check.ok]


def install_missing(say: Progress) -> None:
    missing = _missing()
    if not missing:
        say("Nothing is missing.")
        return

    if os.geteuid() == 0 and shutil.which("apt-get"):
        say(f"Installing {', '.join(missing)} from the system's packages.")
        _run(["apt-get", "update", "-qq"], say)
        _run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing], say)
        if not (missing := _missing()):
            return

    client = next(filter(None, map(shutil.which, _CONDA_CLIENTS)), os.environ.get("CONDA_EXE"))
    if not client:
        raise ToolError(
            f"cannot install {', '.join(missing)}: that takes root and apt-get, or a conda client",
            f"Run: sudo apt-get install {' '.join(missing)}\n"
            f"Or put one of {', '.join(_CONDA_CLIENTS)} on the PATH, and try again.",
        )
    # conda-forge's Verilator brings its own C++ compiler.
    say(f"Installing Verilator, make and a C++ compiler from conda-forge into {conda_prefix()}.")
    channel = ["--override-channels", "--channel", "conda-forge"]
    prefix = ["--prefix", str(conda_prefix())]
    _run([client, "create", "--yes", "--quiet", *prefix, *channel, "verilator", "make"], say)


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
