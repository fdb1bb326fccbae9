"""Links objects with the lld that Zig ships.

The result is an ELF file that keeps its relocations, from which `lift` recovers a `Program`.
"""

import re
from collections.abc import Collection, Sequence
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from revizor_rtl.models.isa.program.ir import UNDEFINED
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain.compiler import (
    MAX_FILE_BYTES,
    TOO_LARGE,
    compile_source,
    run,
    scratch,
    zig,
)
from revizor_rtl.support.cache import cached, content_key
from revizor_rtl.support.errors import ToolError, UsageError
from revizor_rtl.support.programs import Limits, capture, excerpt, require_package

_RUNTIME_FLAGS = ["-O", "ReleaseSmall", "-ffunction-sections", "-fdata-sections", "-fno-builtin"]
RUNTIME_SYMBOL = re.compile(r"__\w+[sdt][if]\d?|mem(cpy|move|set|cmp)|strlen")
_UNDEFINED = re.compile(r"undefined (?:temporary |hidden |protected )?symbol: (.+)")

MAX_CODE_BYTES = 2 << 20
_LINKER_LIMITS = Limits(1 << 30, MAX_FILE_BYTES, 60)
# A section of an object could name files to read, and threads' stacks would count as memory.
_LLD = ("ld.lld", "--no-dependent-libraries", "--threads=1", "--error-limit=0")
_CALLS = (17, 18, 19)  # relocation types
_ENDINGS = ("abort", "exit", "_exit", "__assert_fail", "__assert_func", "__stack_chk_fail")
_NOWHERE = 0x7F00_0000  # for data that no file defines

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


class Input(NamedTuple):
    content: bytes  # an object file or an archive
    origin: Path
    is_lazy: bool = False  # it is linked only if it has a symbol that is needed


def build_source(
    text: str, origin: Path, language: str, c_flags: Sequence[str] = (), isa: Isa = RV32IM
) -> bytes:
    return build_object(compile_source(text, origin, language, c_flags, isa), origin)


def join(inputs: Sequence[Input], roots: Sequence[str], origin: Path) -> bytes:
    """One object file, without the sections that `roots` do not reach if the first is global."""
    with scratch() as folder:
        command: list[str | Path] = [zig(), *_LLD, "-r", "-o", "joined.o", "--discard-none"]
        command += [f"--undefined={name}" for name in roots]
        for number, one in enumerate(inputs):
            (folder / (name := f"input{number}.o")).write_bytes(one.content)
            command += ["--start-lib", name, "--end-lib"] if one.is_lazy else [name]
        for more in (["--gc-sections"], []):
            done = run([*command, *more], folder, origin, _LINKER_LIMITS)
            if done.returncode:
                said = re.sub(
                    r"input(\d+)\.o", lambda x: str(inputs[int(x[1])].origin), done.stderr
                )
                raise UsageError(f"{origin}: the files do not link", excerpt(said))
            joined = (folder / "joined.o").read_bytes()
            if roots[0] in _symbols(joined)[0]:
                break
        return joined


def _symbols(content: bytes) -> tuple[set[str], set[str]]:
    """Those that an object defines for others, and those that it calls."""
    file: Any = ELFFile(BytesIO(content))
    table = file.get_section_by_name(".symtab")
    symbols = [*table.iter_symbols()] if table else []
    shared = (x for x in symbols if x["st_info"]["bind"] != "STB_LOCAL")
    sections = (x for x in file.iter_sections("SHT_RELA") if x.name.startswith(".rela.text"))
    uses = (one for section in sections for one in section.iter_relocations())
    return (
        {x.name for x in shared if x["st_shndx"] != "SHN_UNDEF"},
        {symbols[one["r_info_sym"]].name for one in uses if one["r_info_type"] in _CALLS},
    )


def build_object(content: bytes, origin: Path, may_lack: bool = False) -> bytes:
    """With `may_lack`, an undefined symbol is no error until a path reaches it."""
    xlen = 32 * content[4]
    with scratch() as folder:
        (folder / "input.o").write_bytes(content)
        (folder / "link.ld").write_text(_LINKER_SCRIPT)
        command: list[str | Path] = [zig(), *_LLD, "-T", "link.ld", "-e", "0", "-o", "linked.elf"]
        command += ["--emit-relocs", "--discard-none", "input.o"]
        done = run(command, folder, origin, _LINKER_LIMITS)
        if any(map(RUNTIME_SYMBOL.fullmatch, _UNDEFINED.findall(done.stderr))):
            command += ["--gc-sections", _runtime(xlen)]
            done = run(command, folder, origin, _LINKER_LIMITS)
        if (missing := _UNDEFINED.findall(done.stderr)) and may_lack:
            names = [name for name in missing if re.fullmatch(r"[A-Za-z_][\w$]*", name)]
            (folder / "lacking.o").write_bytes(_stand_ins(names, _symbols(content)[1], xlen))
            done = run([*command, "lacking.o"], folder, origin, _LINKER_LIMITS)
        if missing := _UNDEFINED.findall(done.stderr):
            raise UsageError(
                f"{origin}: undefined symbols: {', '.join(missing[:10])}",
                "There is no C library. Give the files that define them.",
            )
        if done.returncode:
            raise UsageError(f"{origin}: does not link", excerpt(done.stderr))
        _check_size(folder / "linked.elf", origin)
        return (folder / "linked.elf").read_bytes()


def _stand_ins(names: Sequence[str], called: Collection[str], xlen: int) -> bytes:
    """A function stops the path, and data lies where there is no memory."""
    lines = []
    for number, name in enumerate(names):
        stop = "ebreak" if name in _ENDINGS else "ecall"
        function = f".type {name}, @function; {name}: {stop}; ret"
        own = function if name in called else f".set {name}, {_NOWHERE + (number << 12)}"
        lines.append(f".globl {name}; {own}")
    return compile_source("\n".join(lines), Path(UNDEFINED), "assembler", isa=Isa.widest(xlen))


def _check_size(linked: Path, origin: Path) -> None:
    """Before anything reads it, instruction by instruction."""
    with linked.open("rb") as file:
        sections: Any = ELFFile(file).iter_sections()
        code = sum(one["sh_size"] for one in sections if one["sh_flags"] & SH_FLAGS.SHF_EXECINSTR)
    if code > MAX_CODE_BYTES:
        problem = f"{origin}: its code is larger than the limit of {MAX_CODE_BYTES >> 20} MiB"
        raise UsageError(problem, TOO_LARGE)


def _runtime(xlen: int) -> Path:
    """Zig's compiler runtime: memcpy, 64-bit division, software floating point and the like."""
    flags = ["-target", f"riscv{xlen}-freestanding-none", "-mcpu", f"generic_rv{xlen}+m"]
    flags += _RUNTIME_FLAGS

    def make(folder: Path) -> None:
        source = require_package("ziglang") / "lib" / "compiler_rt.zig"
        with scratch() as spare:
            caches: list[str | Path] = ["--cache-dir", spare, "--global-cache-dir", spare]
            output = ["-fno-compiler-rt", "-femit-bin=runtime.a"]
            done = capture([zig(), "build-lib", source, *flags, *output, *caches], folder)
        if done.returncode:
            raise ToolError("cannot build the compiler's runtime", excerpt(done.stderr))

    return cached("runtime", content_key([version("ziglang"), *flags]), make) / "runtime.a"
