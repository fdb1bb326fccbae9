"""Has Yosys turn a design into a flat netlist of word-level cells.

It is given the text that Verilator's preprocessor makes, so that both see the same design.
"""

import json
import re
import shutil
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from revizor_rtl.models.rtl.build import elaboration
from revizor_rtl.models.rtl.build.library import libraries
from revizor_rtl.models.rtl.build.verilator import Verilator
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.models.rtl.netlist.words import Unreadable
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import Limits, capture, conda_prefix

OLDEST = "0.69"
_LIMITS = Limits(memory=8 << 30, file_bytes=2 << 30, seconds=900)
# What Verilator takes, and the standard does not.
_LENIENT = (
    *("--allow-use-before-declare", "--relax-enum-conversions", "--allow-hierarchical-const"),
    *("--allow-multi-driven-locals", "--allow-dup-initial-drivers", "--relax-string-conversions"),
    *("-Wnone", "-Wno-range-width-oob", "-Wno-range-oob", "-Wno-index-oob"),
    *("--ignore-assertions", "--ignore-timing", "--no-default-translate-off-format"),
    *("--timescale", "1ns/1ps", "--unroll-limit", "1000000", "-j", "1"),
)
_PASSES = (
    *("delete t:$print t:$check", "opt_clean"),
    "setundef -undriven -zero",  # or opt_expr would take an undefined bit for whatever suits it
    *("opt_expr", "opt_merge", "opt_clean"),
    *("memory_collect", "setundef -undriven -zero -params", "opt_expr -mux_bool", "opt_clean"),
)
_TASK = re.compile(
    r'(?s)"(?:\\.|[^"\\\n])*"|(?P<task>\$(?:fatal|error|warning|info|finish|stop|f?display[bh]?|'
    r'f?write[bh]?|f?strobe|fflush|fclose|dump\w+)\b(?:"(?:\\.|[^"\\])*"|[^;"])*)'
)
_COUNTS = {"onehot": "== 1", "onehot0": "<= 1", "isunknown": "< 0"}  # Yosys lacks these functions
_ON_BITS = re.compile(rf"\$({'|'.join(_COUNTS)})\s*\(")
_MODULE = re.compile(r"(?m)^\s*(?:module|interface)\s+(?:automatic\s+)?(\w+)")
_PACKAGE = re.compile(r"(?ms)^\s*package\b.*?\bendpackage\b")
_CONSTANT = re.compile(r"(?m)^(\s*)const\b(?=[^;,]*=)")  # Yosys has no variables in a package
_TOP_BITS = re.compile(r"\[(\d+) *: *(\d+) *- *(\w+)\]")
_LONE_ATTRIBUTE = re.compile(r"\(\* \w+ = [\w']+ \*\)(?=\s*end\b)")  # in what Yosys itself wrote
_READS_A_NET = re.compile(r"error: reading net state during design initialization.*\n(.*)")


@dataclass(frozen=True)
class Yosys:
    path: Path
    version: str


def find_yosys() -> Yosys:
    """The user's own if it is new enough, and otherwise the one that `revizor setup` installed."""
    problem = "Yosys is not installed"
    for search in (None, conda_prefix("yosys") / "bin"):
        if found := shutil.which("yosys", path=search):
            version = re.match(r"Yosys (\d+\.\d+)", capture([found, "-V"]).stdout)
            if version and _numbers(version[1]) >= _numbers(OLDEST):
                return Yosys(Path(found), version[1])
            problem = f"{found}: this Yosys is too old"
    raise ToolError(problem, f"Run `revizor setup`, or put Yosys {OLDEST} or later on the PATH.")


def _numbers(version: str) -> list[int]:
    return [*map(int, version.split("."))]


def read_cells(
    design: Design, verilator: Verilator, yosys: Yosys, folder: Path
) -> tuple[dict[str, Any], str]:
    """Return the top module as Yosys writes it in JSON, and the text that it was read from."""
    arguments = elaboration.design_arguments(design, verilator, folder)
    top, settings = arguments[1], [x for x in arguments if x.startswith("-G")]
    given = elaboration.preprocessed(design, verilator)
    defined, modules = {*_MODULE.findall(given)}, []
    for path, content in libraries(design, given).items():
        if path.stem in {*_MODULE.findall(content)} - defined:
            defined.add(path.stem)
            modules.append(str(path))
    text = elaboration.run(design, verilator, ["-E", *arguments[2:], *modules], folder)
    (folder / "settings").write_text("\n".join(map(json.dumps, settings)))
    reading = " ".join(["read_slang --top", top, *_LENIENT, "-f settings design.sv"])
    script = "; ".join([reading, *_PASSES, "write_json cells.json"])
    text, tried = _synthesisable(text), ""
    while text != tried:
        (folder / "design.sv").write_text(tried := text)
        done = capture([yosys.path, "-Q", "-T", "-p", script], folder, limits=_LIMITS)
        if not done.returncode:
            (module,) = json.loads((folder / "cells.json").read_bytes())["modules"].values()
            return module, text
        for line in _READS_A_NET.findall(done.stdout + done.stderr):
            text = _uninitialised(text, line.strip())
    error = re.search(r"(?m)^(?:\S*/)?(.*(?:error|ERROR): .*)", done.stdout + done.stderr)
    raise Unreadable(error[1][:200] if error else "Yosys ran out of time or memory")


def _synthesisable(text: str) -> str:
    """Without the system tasks that only log or stop, and with every line where it was."""
    text = re.sub(r"(?s)`verilator_config.*?(?=`verilog|`line \d+ \S+ 2\n|\Z)|`verilog\b", "", text)
    text = re.sub(r'\$fopen\b(?:"(?:\\.|[^"\\])*"|[^;"\n])*(?=;)', "0", text)
    text = _PACKAGE.sub(lambda found: _CONSTANT.sub(r"\1localparam", found[0]), text)
    text = _LONE_ATTRIBUTE.sub("", _TOP_BITS.sub(_never_empty, text))
    while found := _ON_BITS.search(text):
        depths = accumulate({"(": 1, ")": -1}.get(one, 0) for one in text[found.end() :])
        end = found.end() + next((n for n, depth in enumerate(depths, 1) if depth < 0), 0)
        operand = text[found.end() : end]
        text = f"{text[: found.start()]}($countones({operand} {_COUNTS[found[1]]}){text[end:]}"
    return _TASK.sub(lambda found: "\n" * found[0].count("\n") if found["task"] else found[0], text)


def _never_empty(select: re.Match[str]) -> str:
    """With N at 0, `[31:32-N]` makes Yosys drop its statement, even where it is not evaluated."""
    high, end, count = select.groups()
    return f"[{high}:{end}-({count} ? {count} : 1)]" if int(end) == int(high) + 1 else select[0]


def _uninitialised(text: str, line: str) -> str:
    """An initial value that reads a net, as in `logic unused = a & b;`, is never meant."""
    if (at := text.find(line)) < 0:
        return text
    start, end = text.find("=", text.rfind(";", 0, at)), text.find(";", at)
    return text[:start] + re.sub(".", "", text[start:end]) + text[end:] if 0 < start < end else text
