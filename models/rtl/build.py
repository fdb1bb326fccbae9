"""Builds a design and the testbench into a shared library, once for each content."""

import json
import os
import platform
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from revizor_rtl.models.rtl.design import Design
from revizor_rtl.models.rtl.interface import check_ports
from revizor_rtl.models.rtl.netlist import Module, netlist_arguments, read_netlist
from revizor_rtl.models.rtl.verilator import Verilator, find_verilator
from revizor_rtl.support.cache import Progress, cached, content_key, quiet
from revizor_rtl.support.errors import ToolError, UsageError, suggest
from revizor_rtl.support.programs import capture, excerpt

_HERE = Path(__file__).parent
TESTBENCH = (*sorted((_HERE / "testbench").iterdir()), _HERE.parent / "isa" / "native" / "image.h")

SPEED_FLAGS = ("-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-timing")
MAKE_FLAGS = ("OPT_FAST=-O3", "OPT_GLOBAL=-O1")
_FLAGS = (
    *("--cc", "--prefix", "Vdut", "--Mdir", ".", "--no-MMD", *SPEED_FLAGS),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Werror-USERFATAL", "-Werror-USERERROR"),
    *("--output-split", "200000"),  # a small design compiles sooner as one file
    *("--exe", "testbench.cpp", "-o", "libdesign.so"),
    *("-CFLAGS", "-std=c++20 -fPIC -fvisibility=hidden -ftls-model=local-dynamic"),
    *("-CFLAGS", "-DVL_USER_FINISH -DVL_USER_STOP -DVL_USER_FATAL -DVL_TIME_CONTEXT"),
    # The library carries its own C++ runtime, which may be newer than the one Python has loaded.
    *("-LDFLAGS", "-shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"),
)
_TRACE_FLAGS = (
    "--trace",
    "--trace-underscore",
    "--trace-max-array",
    "256",
    "--trace-max-width",
    "65536",
)
_TRACE_MAKE_FLAGS = ("OPT_FAST=-O0", "OPT_GLOBAL=-O0")  # it runs twice
_HEAP_STATE = re.compile(r"std::string \w+;|Vl(Queue|AssocArray|ClassRef|Event)\b")


@dataclass(frozen=True)
class Build:
    library: Path
    rtl_digest: str  # of the preprocessed sources
    verilator: str
    ports: frozenset[str]
    snapshots: bool  # the design's state can be copied

    @property
    def reports_squashes(self) -> bool:
        return "squash_cause_o" in self.ports

    def netlist(self) -> dict[str, Module]:
        """Only a traced build has one."""
        modules: dict[str, Module] = json.loads(self.library.with_name("netlist.json").read_text())
        return modules


def _literal(value: int | str) -> str:
    if isinstance(value, int) and value >= 1 << 31:
        return f"{max(32, value.bit_length())}'h{value:x}"
    return str(value)


def parameter_arguments(design: Design) -> list[str]:
    values = sorted(design.parameters().items())
    return ["--top-module", design.manifest.top, *(f"-G{k}={_literal(v)}" for k, v in values)]


def source_arguments(design: Design) -> list[str]:
    """Verilator's arguments for the design's own files, as the manifest gives them."""
    folders = dict.fromkeys([*design.include_dirs, *(path.parent for path in design.sources)])
    return [
        *(f"-D{name}={value}" for name, value in design.manifest.defines.items()),
        *(f"-I{folder}" for folder in folders),
        *map(str, design.sources),
    ]


def build(design: Design, progress: Progress = quiet, traced: bool = False) -> Build:
    """A `traced` build is slow to run, and can write waveforms."""
    verilator = find_verilator()
    options = [
        *_FLAGS,
        *_TRACE_FLAGS * traced,
        "--assert" if design.manifest.assertions else "--no-assert",
        *parameter_arguments(design),
    ]
    # The preprocessed text stands for the sources: it has their includes, and not their paths.
    text = verilator.run(["-E", "-P", *source_arguments(design)])
    if text.returncode:
        raise _rejection(design, text.stderr)
    tools = verilator.version, platform.machine(), *MAKE_FLAGS
    own = (*TESTBENCH, *[_HERE / "netlist.py"] * traced)
    key = content_key([*tools, *options, text.stdout, *(path.read_bytes() for path in own)])

    def make(entry: Path) -> None:
        # Verilator's makefiles cannot work in a folder whose path has a space.
        parent = None if re.fullmatch(r"[\w./-]+", tempfile.gettempdir()) else "/tmp"
        with tempfile.TemporaryDirectory(prefix="revizor-", dir=parent) as folder:
            facts = _compile(design, verilator, options, Path(folder), progress)
            shutil.copy(Path(folder, "libdesign.so"), entry)
            if traced:
                (entry / "netlist.json").write_text(
                    json.dumps(_netlist(design, verilator, Path(folder)))
                )
        (entry / "build.json").write_text(json.dumps(facts))

    entry = cached("designs", key, make, progress)
    facts = json.loads((entry / "build.json").read_text())
    ports = frozenset(facts["ports"])
    if design.manifest.isa.trap == "halt" and "halted_o" not in ports:
        raise UsageError(f"{design.origin}: isa.trap is 'halt', but the wrapper has no halted_o")
    digest = content_key([text.stdout])
    return Build(entry / "libdesign.so", digest, verilator.version, ports, facts["snapshots"])


def _compile(
    design: Design, verilator: Verilator, options: list[str], folder: Path, progress: Progress
) -> dict[str, object]:
    progress(f"Building {design.name} (1/2): Verilator {verilator.version} translates the RTL")
    for path in TESTBENCH:
        shutil.copy(path, folder)
    done = verilator.run([*options, *source_arguments(design)], folder)
    if done.returncode:
        raise _rejection(design, done.stderr)
    ports = write_ports_header(design, folder)

    progress(f"Building {design.name} (2/2): compiling the simulator, which is then cached")
    environment = verilator.environment()
    if not shutil.which("make", path=environment["PATH"]):
        raise ToolError("make is not installed", "Run `revizor setup`.")
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    cache = "OBJCACHE=ccache" if shutil.which("ccache", path=environment["PATH"]) else "OBJCACHE="
    done = capture(
        [
            "make",
            jobs,
            "-f",
            "Vdut.mk",
            cache,
            *(_TRACE_MAKE_FLAGS if "--trace" in options else MAKE_FLAGS),
        ],
        folder,
        environment,
    )
    if done.returncode:
        raise ToolError(
            f"{design.name}: the C++ compiler failed on the simulator",
            f"{excerpt(done.stderr)}\nRun `revizor doctor`.",
        )
    state = "".join(header.read_text(errors="replace") for header in folder.glob("Vdut*.h"))
    return {"ports": ports, "snapshots": not _HEAP_STATE.search(state)}


def _netlist(design: Design, verilator: Verilator, folder: Path) -> dict[str, Module]:
    options = [
        "-Wno-fatal",
        "-Wno-lint",
        "-Wno-style",
        "--no-timing",
        *netlist_arguments(verilator.version),
    ]
    done = verilator.run(
        [*options, *parameter_arguments(design), *source_arguments(design)], folder
    )
    if done.returncode:
        raise _rejection(design, done.stderr)
    return read_netlist(folder)


def write_ports_header(design: Design, folder: Path) -> list[str]:
    """Tell the testbench which ports the design that was Verilated into `folder` has."""
    ports = check_ports((folder / "Vdut.h").read_text(), f"{design.origin}: {design.manifest.top}")
    (folder / "ports.h").write_text("".join(f"#define HAS_{port}\n" for port in ports))
    return ports


def _rejection(design: Design, messages: str) -> UsageError:
    if unknown := re.search(r"Parameters from the command line were not found.*?: (\w+)", messages):
        others = [name for name in design.manifest.parameters if name != unknown[1]]
        return UsageError(
            f"the design '{design.name}' has no parameter '{unknown[1]}'",
            suggest(unknown[1], others),
        )
    first_error = max(messages.find("%Error"), 0)
    return UsageError(f"{design.origin}: the RTL does not compile", excerpt(messages[first_error:]))
