"""Prints the path of a program that only tests and benchmarks need, and installs it if need be."""

import subprocess
import sys

from revizor_rtl.cli.display import say
from revizor_rtl.cli.install import from_conda_forge
from revizor_rtl.support.cache import cached


def actionlint(folder):
    from_conda_forge(folder / "prefix", ["actionlint"], say)
    if not (folder / "prefix/bin/actionlint").exists():
        sys.exit("cannot install actionlint")


def revizor_fuzzer(folder):
    """It pins an old Unicorn, so it needs an environment of its own."""
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", folder / "prefix"])
    pip = [sys.executable, "-m", "pip", "--python", folder / "prefix/bin/python", "install"]
    packages = ["revizor-fuzzer==2.0.0", "xxhash<4"]  # it crashes with xxhash 4
    subprocess.check_call([*pip, "--quiet", "--no-compile", *packages], stdout=sys.stderr)


PROGRAMS = {
    "actionlint": (actionlint, "actionlint"),
    "revizor-fuzzer": (revizor_fuzzer, "python"),
}

if __name__ == "__main__":
    install, program = PROGRAMS[sys.argv[1]]
    print(cached("tools", sys.argv[1], install) / "prefix/bin" / program)
