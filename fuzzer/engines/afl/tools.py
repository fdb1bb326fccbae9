"""Finds AFL++, and builds the shim with its compiler."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.models.rtl.sim.coverage import TESTBENCH_BYTES
from revizor_rtl.support.cache import cached, content_key
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import capture, excerpt

PACKAGE = "afl++"
_SHIM = Path(__file__).with_name("shim.cpp")
_HINT = (
    f"Run `revizor setup` as root, or: sudo apt-get install {PACKAGE}. Only --engine afl needs it."
)


class Tools(NamedTuple):
    fuzzer: Path
    compiler: Path
    version: str


def find_afl() -> Tools:
    fuzzer, compiler = shutil.which("afl-fuzz"), shutil.which("afl-clang-fast++")
    if not fuzzer or not compiler:
        raise ToolError("AFL++ is not installed", _HINT)
    usage = capture([fuzzer, "-h"]).stdout
    if not (version := re.search(r"afl-fuzz\+\+([\w.]+)", usage)):
        raise ToolError(f"{fuzzer} is not that of AFL++", _HINT)
    if "Compiled with Python" not in usage:
        raise ToolError(f"{fuzzer} was built without Python mutators", _HINT)
    return Tools(Path(fuzzer), Path(compiler), version[1])


def clean_environment() -> dict[str, str]:
    """What a user has set for other targets must not change this one."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("AFL_", "PYTHON"))}


def compile_shim(tools: Tools, folder: Path, *flags: str) -> None:
    """The classic instrumentation has a map of 65,536 entries, one for each of our features."""
    arguments = [
        "-O2",
        f"-DMAP_BYTES={TESTBENCH_BYTES}",
        *flags,
        str(_SHIM),
        "-rdynamic",
        "-o",
        "shim",
    ]
    done = capture(
        [tools.compiler, *arguments],
        folder,
        clean_environment() | {"AFL_LLVM_INSTRUMENT": "CLASSIC"},
    )
    if done.returncode:
        raise ToolError(f"{tools.compiler} cannot build the shim", excerpt(done.stderr))


def shim(tools: Tools) -> Path:
    key = content_key(
        [str(tools.compiler), tools.version, str(TESTBENCH_BYTES), _SHIM.read_bytes()]
    )
    return cached("afl", key, lambda entry: compile_shim(tools, entry)) / "shim"
