"""`revizor doctor`: each thing that the product needs, checked by using it."""

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.engines.afl.tools import find_afl
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import RET, Function, Instruction, Program
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.toolchain.loader import load_fragment
from revizor_rtl.models.rtl.build.verilator import Verilator, find_verilator
from revizor_rtl.models.rtl.build.yosys import find_yosys
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.oracles.software.proof.boogie import find_boogie
from revizor_rtl.oracles.software.symbolic.terms import Origin, eq, mul, variable
from revizor_rtl.results import Tool
from revizor_rtl.support.cache import cache_root
from revizor_rtl.support.errors import RevizorError, ToolError
from revizor_rtl.support.programs import capture


def _verilator() -> str:
    verilator = find_verilator()
    return f"{verilator.version}, {verilator.path}"


def _beside_verilator(name: str, verilator: Verilator) -> str:
    if path := shutil.which(name, path=verilator.environment()["PATH"]):
        return path
    raise ToolError(f"{name} is not installed", f"{verilator.path} needs it on the PATH.")


def _make() -> str:
    return _beside_verilator("make", find_verilator())


def _compiler() -> str:
    """The one that Verilator's makefiles call."""
    verilator = find_verilator()
    named = re.search(
        r"(?m)^CXX = (\S+)", (verilator.include_folder() / "verilated.mk").read_text()
    )
    path = _beside_verilator(named[1] if named else "g++", verilator)
    if capture([path, "-std=c++20", "-fsyntax-only", "-include", "bit", "-xc++", "-"]).returncode:
        raise ToolError(f"{path} does not compile C++20", "Install g++ 10 or later.")
    return f"{capture([path, '-dumpfullversion']).stdout.strip()}, {path}"


def _toolchain() -> str:
    load_fragment("nop", Path("check.s"))
    return f"clang and lld from ziglang {version('ziglang')}"


def _model() -> str:
    main = Function.of("main", [Instruction("addi", 10, imm=42), RET])
    image = link(Program((main,), (), main.name), Machine())
    model = Model()
    model.load(image)
    if model.run(SEQUENTIAL, [image.pack_input(Input())])[0].outcome.registers[10] != 42:
        raise ToolError("the model computes wrong results", "Reinstall revizor-rtl.")
    return f"Unicorn {version('unicorn')}"


def _picorv32() -> str:
    load_design("picorv32")
    return f"pythondata-cpu-picorv32 {version('pythondata-cpu-picorv32')}"


def _z3() -> str:
    from revizor_rtl.oracles.software.symbolic.smt import Smt

    if Smt().solve([eq(mul(variable(Origin("x")), 3), 1)], 60) != {(Origin("x"), 0): 0xAAAA_AAAB}:
        raise ToolError("Z3 gives wrong answers", "Reinstall z3-solver.")
    return f"z3-solver {version('z3-solver')}"


def _yosys() -> str:
    yosys = find_yosys()
    return f"{yosys.version}, {yosys.path}"


def _boogie() -> str:
    boogie = find_boogie()
    return f"{boogie.version}, {boogie.path}"


def _afl() -> str:
    tools = find_afl()
    return f"{tools.version}, {tools.fuzzer}"


def _cache() -> str:
    try:
        cache_root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_root()).close()
    except OSError as error:
        raise ToolError(f"{cache_root()}: {error.strerror}", "Set REVIZOR_CACHE.") from None
    return str(cache_root())


PROGRAMS: dict[str, Callable[[], str]] = {"verilator": _verilator, "make": _make, "g++": _compiler}
"""What building a design needs."""

OPTIONAL: dict[str, Callable[[], str]] = {"yosys": _yosys, "boogie": _boogie, "afl++": _afl}
"""What only the netlist, `check --prove` and `--engine afl` need."""

_BUNDLED = {
    "toolchain": _toolchain,
    "model": _model,
    "z3": _z3,
    "picorv32": _picorv32,
    "cache": _cache,
}


def examine(
    probes: Mapping[str, Callable[[], str]] = PROGRAMS | _BUNDLED | OPTIONAL,
) -> list[Tool]:
    checks = []
    for name, probe in probes.items():
        try:
            ok, detail = True, probe()
        except RevizorError as error:
            ok, detail = False, f"{error.message}. {error.hint}"
        checks.append(Tool(name=name, ok=ok, detail=detail, optional=name in OPTIONAL))
    return checks
