"""Lints the RTL and the C++, with every warning an error."""

import subprocess
import sys
import tempfile
from pathlib import Path

from revizor_rtl.models.rtl.design import load_design
from revizor_rtl.models.rtl.elaboration import design_arguments
from revizor_rtl.models.rtl.verilator import find_verilator
from revizor_rtl.support.programs import require_package

ROOT = Path(__file__).resolve().parent.parent
# Between them these have each wrapper, issue policy, defence and kind of memory speculation.
DESIGNS = (
    ("baseline", {}),
    ("baseline", {"Stl": 0, "Psf": 1, "IssuePolicy": 1}),
    ("no-spec-buses", {}),
    ("cassandra-stl", {}),
    ("cassandra", {"BtuEntries": 2, "BtuWays": 1, "BtuElements": 2}),
    ("cassandra-lite", {"Psf": 1}),
    ("libra", {}),
    ("sempe", {}),
    ("asp", {}),
    ("picorv32", {}),
    ("baseline-axi", {}),
)
COMPILED = ("cassandra-stl", "picorv32", "baseline-axi")  # between them, every port
COMPILE = ["g++", "-std=c++20", "-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o", "/dev/null"]


def check(command, **options):
    if subprocess.call(command, **options):
        sys.exit(f"failed: {' '.join(map(str, command))}")


def main():
    folders = ("models", "oracles", "hardening", "benchmarks", "corpora")
    files = [p for f in folders for p in (ROOT / f).rglob("*") if p.suffix in (".c", ".cpp", ".h")]
    check([Path(sys.executable).parent / "clang-format", "--dry-run", "--Werror", *files])
    paths = [f"-I{ROOT / 'models/isa/native'}", f"-isystem{require_package('unicorn')}/include"]
    for source in (path for path in files if path.match("native/*.cpp")):
        check([*COMPILE, *paths, source])

    verilator = find_verilator()
    include = verilator.include_folder()
    for name, parameters in DESIGNS:
        design = load_design(name, parameters)
        command = [verilator.path, "-Wall", ROOT / "ci/third_party.vlt", "--timescale", "1ns/1ps"]
        with tempfile.TemporaryDirectory() as folder:
            command += design_arguments(design, verilator, Path(folder))
            there = {"cwd": folder, "env": verilator.environment()}
            check([*command, "--lint-only"], **there)
            if name not in COMPILED:
                continue
            check([*command, "--cc", "--prefix", "Vdut", "--Mdir", folder], **there)
            paths = [f"-isystem{path}" for path in (folder, include, include / "vltstd")]
            paths.append(f"-I{ROOT / 'models/isa/native'}")
            check([*COMPILE, *paths, ROOT / "models/rtl/testbench/testbench.cpp"])
    for adapter in (ROOT / "models/rtl/adapters").iterdir():
        command = [verilator.path, "--lint-only", "-Wall", f"-I{adapter.parent}", adapter]
        check(command, env=verilator.environment())
    print("The RTL and the C++ are clean.")


if __name__ == "__main__":
    main()
