"""Compiles, assembles and links with the clang and lld that Zig ships.

The result is an ELF file that keeps its relocations, from which `lift` recovers a `Program`.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from revizor_rtl.models.isa.spelling import for_assembler
from revizor_rtl.support.cache import cached, content_key
from revizor_rtl.support.errors import ToolError, UsageError
from revizor_rtl.support.programs import capture, excerpt, require_package

_TARGET = ["--target=riscv32-unknown-elf", "-mabi=ilp32", "-mrelax", "-Qunused-arguments"]
_C_FLAGS = [
    "-march=rv32im",
    "-O2",
    "-gline-tables-only",
    "-ffreestanding",
    "-fno-asynchronous-unwind-tables",
    "-mno-global-merge",
    "-w",
]
LANDING_PAD_FLAGS = [
    "-march=rv32im_zicfilp1p0",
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
# Stubs need the CSR instructions. In a program they are illegal instructions to the model.
_ASSEMBLY_FLAGS = ["-march=rv32im_zicsr_zifencei_zicbom", "-Wa,-L"]
_RUNTIME_FLAGS = ["-target", "riscv32-freestanding-none", "-mcpu", "generic_rv32+m"]
_RUNTIME_FLAGS += ["-O", "ReleaseSmall", "-ffunction-sections", "-fdata-sections", "-fno-builtin"]
RUNTIME_SYMBOL = re.compile(r"__\w+[sdt][if]\d?|mem(cpy|move|set|cmp)|strlen")
_UNDEFINED = re.compile(r"undefined (?:temporary )?symbol: (.+)")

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


def build_source(text: str, origin: Path, language: str, c_flags: Sequence[str] = ()) -> bytes:
    """`language` is clang's name for it: `c`, `assembler` or `assembler-with-cpp`."""
    flags = [*_C_FLAGS, *c_flags] if language == "c" else _ASSEMBLY_FLAGS
    if language != "c":
        text = for_assembler(text, origin)
        if not re.search(r"^\s*\.file\s+\d", text, re.M):
            flags = [*flags, "-g"]  # it brings no line numbers of its own
        elif not re.search(r"\.loc\s+0\b", text):
            # gcc names the source as both file 0 and file 1, and clang then forgets the second.
            text = re.sub(r"\.file\s+0\s.*", "", text)
        # The assembler numbers its own file names as if this section were empty.
        text = re.sub(r"(\.section\s+)\.debug_line_str\b", r"\1.debug_str", text)
    includes = [require_package("ziglang") / "lib" / "include", Path(__file__).parent / "include"]
    with _scratch() as folder:
        source = folder / "source" / origin.name
        source.parent.mkdir()
        source.write_text(text + "\n", encoding="utf-8")
        command: list[str | Path] = [
            zig(),
            "clang",
            *_TARGET,
            *flags,
            "-I",
            origin.parent.absolute(),
        ]
        command += [argument for path in includes for argument in ("-isystem", path)]
        done = capture([*command, "-x", language, "-c", source, "-o", "input.o"], folder)
        if done.returncode:
            messages = excerpt(done.stderr.replace(str(source), str(origin)))
            verb = "compile" if language == "c" else "assemble"
            raise UsageError(f"{origin}: does not {verb} for RV32IM", messages)
        return _link(folder, origin)


def build_object(content: bytes, origin: Path) -> bytes:
    with _scratch() as folder:
        (folder / "input.o").write_bytes(content)
        return _link(folder, origin)


def _link(folder: Path, origin: Path) -> bytes:
    (folder / "link.ld").write_text(_LINKER_SCRIPT)
    command: list[str | Path] = [zig(), "ld.lld", "-T", "link.ld", "-e", "0", "-o", "linked.elf"]
    command += ["--emit-relocs", "--discard-none", "input.o"]
    command += ["--no-dependent-libraries"]  # or a section of the object could name files to read
    done = capture(command, folder)
    if any(map(RUNTIME_SYMBOL.fullmatch, _UNDEFINED.findall(done.stderr))):
        done = capture([*command, "--gc-sections", _runtime()], folder)
    if missing := _UNDEFINED.findall(done.stderr):
        raise UsageError(
            f"{origin}: undefined symbols: {', '.join(missing[:10])}",
            "A program is one file, without a C library. Define them in it, or #include them.",
        )
    if done.returncode:
        raise UsageError(f"{origin}: does not link", excerpt(done.stderr))
    return (folder / "linked.elf").read_bytes()


def _runtime() -> Path:
    """Zig's compiler runtime: memcpy, 64-bit division, software floating point and the like."""

    def make(folder: Path) -> None:
        source = require_package("ziglang") / "lib" / "compiler_rt.zig"
        with _scratch() as scratch:
            caches: list[str | Path] = ["--cache-dir", scratch, "--global-cache-dir", scratch]
            output = ["-fno-compiler-rt", "-femit-bin=runtime.a"]
            done = capture([zig(), "build-lib", source, *_RUNTIME_FLAGS, *output, *caches], folder)
        if done.returncode:
            raise ToolError("cannot build the compiler's runtime", excerpt(done.stderr))

    return cached("runtime", content_key([version("ziglang"), *_RUNTIME_FLAGS]), make) / "runtime.a"
