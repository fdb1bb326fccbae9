"""Compiles, assembles and links with the clang and lld that Zig ships.

The result is an ELF file that keeps its relocations, from which `lift` recovers a `Program`.
"""

import re
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from revizor_rtl.models.isa.program.elf import MAX_IMAGE_BYTES
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain.spelling import for_assembler
from revizor_rtl.support.cache import cached, content_key
from revizor_rtl.support.errors import ToolError, UsageError
from revizor_rtl.support.programs import Limits, capture, excerpt, require_package

_TARGETS = {
    32: ["--target=riscv32-unknown-elf", "-mabi=ilp32"],
    64: ["--target=riscv64-unknown-elf", "-mabi=lp64", "-mcmodel=medany"],
}
_C_FLAGS = [
    "-O2",
    "-g",
    "-ffreestanding",
    "-fno-asynchronous-unwind-tables",
    "-mno-global-merge",
    "-w",
]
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
_RUNTIME_FLAGS = ["-O", "ReleaseSmall", "-ffunction-sections", "-fdata-sections", "-fno-builtin"]
_ARCH = re.compile(r'(?mi)^\s*\.attribute\s+(?:arch|5)\s*,\s*"rv(32|64)')
RUNTIME_SYMBOL = re.compile(r"__\w+[sdt][if]\d?|mem(cpy|move|set|cmp)|strlen")
_UNDEFINED = re.compile(r"undefined (?:temporary )?symbol: (.+)")

MAX_CODE_BYTES = 2 << 20
_MAX_FILE_BYTES = 2 * MAX_IMAGE_BYTES
_LINKER_LIMITS = Limits(1 << 30, _MAX_FILE_BYTES, 60)
_EXHAUSTED = re.compile(r"^(LLVM ERROR: out of memory|libc\+\+abi: .*bad_alloc)", re.M)
_LIMIT_SIGNALS = signal.SIGKILL, signal.SIGXCPU, signal.SIGXFSZ
_MISTAKE = re.compile(r":\d+:\d+: error:")
_TOO_LARGE = "Look for a huge count in .rept, .zero or the like, or a macro that expands too far."

# All of the user's object is kept, and only what it needs of the runtime. The addresses are far
# enough from zero that the linker drops no `lui`.
_LINKER_SCRIPT = """
SECTIONS {
  .text 0x100000 : { KEEP(input.o(.text)) }
  .text.others : { KEEP(input.o(.text.* .init)) }
  .runtime : { *(.text .text.*) }
  .rodata 0x8000000 : { KEEP(input.o(.rodata* .srodata*)) *(.rodata* .srodata*) }
  .data : { KEEP(input.o(.data* .sdata*)) *(.data* .sdata*) }
  .bss : { KEEP(input.o(.sbss* .bss* COMMON)) *(.sbss* .bss* COMMON) }
  /DISCARD/ : { *(.eh_frame*) *(.note*) }
  PROVIDE(__global_pointer$ = ADDR(.data));
}
"""


def zig() -> Path:
    return require_package("ziglang") / "zig"


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="revizor-") as folder:
        yield Path(folder)


def build_source(
    text: str, origin: Path, language: str, c_flags: Sequence[str] = (), isa: Isa = RV32IM
) -> bytes:
    return build_object(compile_source(text, origin, language, c_flags, isa), origin)


def compile_source(
    text: str, origin: Path, language: str, c_flags: Sequence[str] = (), isa: Isa = RV32IM
) -> bytes:
    """An object file. `language` is clang's name: `c`, `assembler` or `assembler-with-cpp`.

    Assembly may say its own register width, and use any extension. It is compressed if `isa` is.
    """
    arch, flags = (
        isa.name + "_zicfilp1p0" * (LANDING_PAD_FLAGS[0] in c_flags),
        [*_C_FLAGS, *c_flags],
    )
    if language != "c":
        isa = Isa.widest(int(own[1]) if (own := _ARCH.search(text)) else isa.xlen, bool(isa.shorts))
        arch, flags = f"{isa.name}_zicbom", ["-Wa,-L"]  # a stub may flush a cache
        text = for_assembler(text, origin)
        if not re.search(r"^\s*\.file\s+\d", text, re.M):
            flags = [*flags, "-g"]  # it brings no line numbers of its own
        elif not re.search(r"\.loc\s+0\b", text):
            # gcc names the source as both file 0 and file 1, and clang then forgets the second.
            text = re.sub(r"\.file\s+0\s.*", "", text)
        # The assembler numbers its own file names as if this section were empty.
        text = re.sub(r"(\.section\s+)\.debug_line_str\b", r"\1.debug_str", text)
    return _clang(text, origin, language, isa.xlen, [f"-march={arch}", *flags, "-c"])


def c_as_assembly(text: str, origin: Path, isa: Isa) -> str:
    flags = [f"-march={isa.name}", *_C_FLAGS, "-g0", "-S"]
    return _clang(text, origin, "c", isa.xlen, flags).decode(errors="replace")


def _clang(text: str, origin: Path, language: str, xlen: int, flags: Sequence[str]) -> bytes:
    includes = [require_package("ziglang") / "lib" / "include", Path(__file__).parent / "include"]
    with _scratch() as folder:
        source = folder / "source" / origin.name
        source.parent.mkdir()
        source.write_text(text + "\n", encoding="utf-8")
        command: list[str | Path] = [zig(), "clang", *_TARGETS[xlen], *flags]
        command += ["-mrelax", "-Qunused-arguments"]
        command += ["-I", origin.parent.absolute()]
        command += [argument for path in includes for argument in ("-isystem", path)]
        command += ["-fno-crash-diagnostics", "-x", language, source, "-o", "output"]
        done = _run(command, folder, origin, _limits(language, len(text)))
        if done.returncode:
            messages = excerpt(done.stderr.replace(str(source), str(origin)))
            verb = "compile" if language == "c" else "assemble"
            raise UsageError(f"{origin}: does not {verb} for RV{xlen}", messages)
        return (folder / "output").read_bytes()


def build_object(content: bytes, origin: Path) -> bytes:
    with _scratch() as folder:
        (folder / "input.o").write_bytes(content)
        return _link(folder, origin, 32 * content[4])


def _link(folder: Path, origin: Path, xlen: int) -> bytes:
    (folder / "link.ld").write_text(_LINKER_SCRIPT)
    command: list[str | Path] = [zig(), "ld.lld", "-T", "link.ld", "-e", "0", "-o", "linked.elf"]
    command += ["--emit-relocs", "--discard-none", "input.o"]
    command += ["--no-dependent-libraries"]  # or a section of the object could name files to read
    command += ["--threads=1"]  # their stacks would count as memory
    done = _run(command, folder, origin, _LINKER_LIMITS)
    if any(map(RUNTIME_SYMBOL.fullmatch, _UNDEFINED.findall(done.stderr))):
        done = _run([*command, "--gc-sections", _runtime(xlen)], folder, origin, _LINKER_LIMITS)
    if missing := _UNDEFINED.findall(done.stderr):
        raise UsageError(
            f"{origin}: undefined symbols: {', '.join(missing[:10])}",
            "A program is one file, without a C library. Define them in it, or #include them.",
        )
    if done.returncode:
        raise UsageError(f"{origin}: does not link", excerpt(done.stderr))
    _check_size(folder / "linked.elf", origin)
    return (folder / "linked.elf").read_bytes()


def _limits(language: str, characters: int) -> Limits:
    """Ample for a text of this length, but not for all that a few directives can expand to."""
    memory, seconds = (512 << 20, 300) if language == "c" else (192 << 20, 5)
    return Limits(memory + 128 * characters, _MAX_FILE_BYTES, seconds + characters // 100_000)


def _run(
    command: Sequence[str | Path], folder: Path, origin: Path, limits: Limits
) -> CompletedProcess[str]:
    done = capture(command, folder, limits=limits)
    is_exhausted = -done.returncode in _LIMIT_SIGNALS or _EXHAUSTED.search(done.stderr)
    if is_exhausted and not _MISTAKE.search(done.stderr):  # a mistake says more
        raise UsageError(
            f"{origin}: it is too large to build within {limits.memory >> 20:,} MiB of memory, "
            f"{limits.seconds} s and files of {limits.file_bytes >> 20} MiB",
            _TOO_LARGE,
        )
    return done


def _check_size(linked: Path, origin: Path) -> None:
    """Before anything reads it, instruction by instruction."""
    with linked.open("rb") as file:
        sections: Any = ELFFile(file).iter_sections()
        code = sum(one["sh_size"] for one in sections if one["sh_flags"] & SH_FLAGS.SHF_EXECINSTR)
    if code > MAX_CODE_BYTES:
        problem = f"{origin}: its code is larger than the limit of {MAX_CODE_BYTES >> 20} MiB"
        raise UsageError(problem, _TOO_LARGE)


def _runtime(xlen: int) -> Path:
    """Zig's compiler runtime: memcpy, 64-bit division, software floating point and the like."""
    flags = ["-target", f"riscv{xlen}-freestanding-none", "-mcpu", f"generic_rv{xlen}+m"]
    flags += _RUNTIME_FLAGS

    def make(folder: Path) -> None:
        source = require_package("ziglang") / "lib" / "compiler_rt.zig"
        with _scratch() as scratch:
            caches: list[str | Path] = ["--cache-dir", scratch, "--global-cache-dir", scratch]
            output = ["-fno-compiler-rt", "-femit-bin=runtime.a"]
            done = capture([zig(), "build-lib", source, *flags, *output, *caches], folder)
        if done.returncode:
            raise ToolError("cannot build the compiler's runtime", excerpt(done.stderr))

    return cached("runtime", content_key([version("ziglang"), *flags]), make) / "runtime.a"
