"""Compiles and assembles one file, with the clang that Zig ships or with the user's compiler."""

import re
import shutil
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from revizor_rtl.models.isa.program.elf import MAX_IMAGE_BYTES
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain.spelling import for_assembler
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.programs import Limits, capture, excerpt, require_package

_ABIS = {32: ["-mabi=ilp32"], 64: ["-mabi=lp64", "-mcmodel=medany"]}
_C_FLAGS = ["-g", "-fno-asynchronous-unwind-tables", "-fno-pie", "-w"]
_GCCS = ("riscv64-unknown-elf", "riscv-none-elf", "riscv32-unknown-elf", "riscv64-linux-gnu")
LANDING_PAD_FLAGS = [
    "-menable-experimental-extensions",
    "-fcf-protection=branch",
    "-mcf-branch-label-scheme=unlabeled",
    "-fno-jump-tables",  # their targets would have no pads
]
# For static constant time, no slot may hold two variables and no procedure have two entries.
STATIC_FLAGS = [*LANDING_PAD_FLAGS, "-fno-optimize-sibling-calls"]
STATIC_FLAGS += ["-mllvm", "-no-stack-slot-sharing", "-mllvm", "-no-stack-coloring"]
# An access must name the variable that it is for, and not reach it from a neighbour.
OBJECT_FLAGS = ["-mllvm", "-enable-global-merge=false"]
_ARCH = re.compile(r'(?mi)^\s*\.attribute\s+(?:arch|5)\s*,\s*"rv(32|64)')

MAX_FILE_BYTES = 2 * MAX_IMAGE_BYTES
_EXHAUSTED = re.compile(r"^(LLVM ERROR: out of memory|libc\+\+abi: .*bad_alloc)", re.M)
_LIMIT_SIGNALS = signal.SIGKILL, signal.SIGXCPU, signal.SIGXFSZ
_MISTAKE = re.compile(r":\d+:\d+: error:")
TOO_LARGE = "Look for a huge count in .rept, .zero or the like, or a macro that expands too far."


def zig() -> Path:
    return require_package("ziglang") / "zig"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="revizor-") as folder:
        yield Path(folder)


class Compiler(NamedTuple):
    command: tuple[str, ...] = ()  # empty for the built-in one
    is_gcc: bool = False

    @property
    def name(self) -> str:
        """With its version."""
        return _name(self.command or (str(zig()), "clang"))


BUILT_IN = Compiler()


@cache
def _name(command: tuple[str, ...]) -> str:
    text = capture([*command, "--version"]).stdout.partition("\n")[0]
    number = re.search(r"version (\d[\d.]*)|\) (\d[\d.]*)", text)
    kind = "clang" if "clang" in text else Path(command[0]).name
    return f"{kind} {number[1] or number[2]}" if number else kind


def find_compiler(given: str) -> Compiler:
    """`gcc` is the first cross-compiler on the PATH."""
    if given.lower() in ("", "clang"):
        return BUILT_IN
    names = [f"{target}-gcc" for target in _GCCS] if given.lower() == "gcc" else [given]
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        hint = (
            "Install a RISC-V compiler, such as Debian's gcc-riscv64-unknown-elf, or give its path."
        )
        raise UsageError(f"--cc {given}: there is no {names[0]} on the PATH", hint)
    command = (str(Path(found).absolute()),)
    is_gcc = not _name(command).startswith("clang")
    if is_gcc and "riscv" not in capture([*command, "-dumpmachine"]).stdout:
        raise UsageError(f"--cc {given}: it does not compile for RISC-V", "Give a cross-compiler.")
    return Compiler(command, is_gcc)


def usual_flags(isa: Isa) -> list[str]:
    return [f"-march={isa.name}", "-O2", "-ffreestanding"]


def compile_source(
    text: str,
    origin: Path,
    language: str,
    c_flags: Sequence[str] = (),
    isa: Isa = RV32IM,
    cc: Compiler = BUILT_IN,
    own: Sequence[str] = (),
    directory: Path | None = None,
) -> bytes:
    """An object file. `language` is clang's name: `c`, `assembler` or `assembler-with-cpp`.

    `c_flags` are those that a command needs, in clang's words. `own` are the user's, whose paths
    are relative to `directory`. Assembly may say its own register width, and use any extension.
    It is compressed if `isa` is.
    """
    if language == "c":
        flags = [*usual_flags(isa), *_C_FLAGS, *_needed(c_flags, cc, isa), *own]
    else:
        isa = Isa.widest(
            int(said[1]) if (said := _ARCH.search(text)) else isa.xlen, bool(isa.shorts)
        )
        cc, flags = BUILT_IN, [f"-march={isa.name}_zicbom", "-Wa,-L"]  # a stub may flush a cache
        flags += [x for at, x in enumerate(own) if {x[:2], own[at - 1]} & {"-I", "-D", "-U"}]
        text = for_assembler(text, origin)
        if not re.search(r"^\s*\.file\s+\d", text, re.M):
            flags = [*flags, "-g"]  # it brings no line numbers of its own
        elif not re.search(r"\.loc\s+0\b", text):
            # gcc names the source as both file 0 and file 1, and clang then forgets the second.
            text = re.sub(r"\.file\s+0\s.*", "", text)
        # The assembler numbers its own file names as if this section were empty.
        text = re.sub(r"(\.section\s+)\.debug_line_str\b", r"\1.debug_str", text)
    return _compile(text, origin, language, isa.xlen, [*flags, "-c"], cc, directory)


def _needed(c_flags: Sequence[str], cc: Compiler, isa: Isa) -> list[str]:
    has_pads = LANDING_PAD_FLAGS[0] in c_flags
    if not cc.is_gcc:
        return ["-mno-global-merge", *[f"-march={isa.name}_zicfilp1p0"] * has_pads, *c_flags]
    if has_pads:
        problem = f"--cc: this needs landing pads, which {cc.name} cannot be asked for"
        raise UsageError(problem, "Use the built-in compiler, or give object files that have them.")
    theirs = [x for at, x in enumerate(c_flags) if "-mllvm" not in (x, c_flags[at - 1])]
    return [*theirs, *["-fno-section-anchors"] * (OBJECT_FLAGS[1] in c_flags)]


def c_as_assembly(text: str, origin: Path, isa: Isa) -> str:
    flags = [*usual_flags(isa), *_C_FLAGS, *_needed((), BUILT_IN, isa), "-g0", "-S"]
    return _compile(text, origin, "c", isa.xlen, flags).decode(errors="replace")


def _compile(
    text: str,
    origin: Path,
    language: str,
    xlen: int,
    flags: Sequence[str],
    cc: Compiler = BUILT_IN,
    directory: Path | None = None,
) -> bytes:
    """The standard headers are musl's, which Zig ships. They come after any of the user's."""
    library = require_package("ziglang") / "lib"
    libc = (f"riscv{xlen}-linux-musl", "generic-musl", "riscv-linux-any", "any-linux-any")
    includes = [*[library / "include"] * (not cc.command), Path(__file__).parent / "include"]
    includes += [library / "libc/include" / name for name in libc]
    with scratch() as folder:
        source = folder / "source" / origin.name
        source.parent.mkdir()
        source.write_text(text + "\n", encoding="utf-8")
        command: list[str | Path] = [*(cc.command or (str(zig()), "clang"))]
        if not cc.is_gcc:
            command += [f"--target=riscv{xlen}-unknown-elf", "-Qunused-arguments"]
            command += ["-fno-crash-diagnostics"]
        command += [*_ABIS[xlen], "-mrelax", "-iquote", origin.parent.absolute(), *flags]
        command += ["-I" if language != "c" else "-idirafter", origin.parent.absolute()]
        order = "-isystem" if cc.is_gcc else "-idirafter"  # gcc's own <stdint.h> would clash
        command += [argument for path in includes for argument in (order, path)]
        command += ["-x", language, source, "-o", folder / "output"]
        done = run(command, directory or folder, origin, _limits(language, len(text)))
        if done.returncode:
            messages = excerpt(done.stderr.replace(str(source), str(origin)))
            verb = "compile" if language == "c" else "assemble"
            raise UsageError(f"{origin}: does not {verb} for RV{xlen}", messages)
        return (folder / "output").read_bytes()


def _limits(language: str, characters: int) -> Limits:
    """Ample for a text of this length, but not for all that a few directives can expand to."""
    memory, seconds = (512 << 20, 300) if language == "c" else (192 << 20, 5)
    return Limits(memory + 128 * characters, MAX_FILE_BYTES, seconds + characters // 100_000)


def run(
    command: Sequence[str | Path], folder: Path, origin: Path, limits: Limits
) -> CompletedProcess[str]:
    done = capture(command, folder, limits=limits)
    is_exhausted = -done.returncode in _LIMIT_SIGNALS or _EXHAUSTED.search(done.stderr)
    if is_exhausted and not _MISTAKE.search(done.stderr):  # a mistake says more
        raise UsageError(
            f"{origin}: it is too large to build within {limits.memory >> 20:,} MiB of memory, "
            f"{limits.seconds} s and files of {limits.file_bytes >> 20} MiB",
            TOO_LARGE,
        )
    return done
