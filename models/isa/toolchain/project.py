"""Builds a user's files, each by itself, and joins what the entry needs of them into one object."""

import re
import shlex
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.models.isa.program.elf import read_elf
from revizor_rtl.models.isa.program.sources import Sources
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.models.isa.toolchain import compiler, linking
from revizor_rtl.models.isa.toolchain.commands import Command, read_commands
from revizor_rtl.models.isa.toolchain.compiler import Compiler, find_compiler
from revizor_rtl.support import files
from revizor_rtl.support.errors import UsageError
from revizor_rtl.support.programs import usable_cores

ELF, _ARCHIVE = b"\x7fELF", b"!<arch>\n"
_LANGUAGES = {".c": "c", ".s": "assembler", ".asm": "assembler"}
_LANGUAGES |= dict.fromkeys([".S", ".sx"], "assembler-with-cpp")


class Built(NamedTuple):
    content: bytes  # an object file, or the user's linked one
    how: tuple[str, ...] = ()  # for the verdict
    text: str | None = None  # if it was built from just this source


class _Part(NamedTuple):
    input: linking.Input | None
    how: str
    text: str | None = None


def language_of(path: Path) -> str:
    language = _language(path)
    if language is None:
        raise UsageError(
            f"{path}: not an ELF file or an archive, and its name does not say what it is",
            "Name C files .c, assembly .s, .S or .asm, and a compilation database .json.",
        )
    return language


def _language(path: Path) -> str | None:
    return _LANGUAGES.get(path.suffix) or _LANGUAGES.get(path.suffix.lower())


def build(
    sources: Sources,
    roots: Sequence[str],
    c_flags: Sequence[str],
    isa: Isa,
) -> Built:
    """`roots` are the symbols that must be there, the entry first. `c_flags` are the command's."""
    parts = compiled(sources, c_flags, isa)
    inputs, how = [part.input for part in parts if part.input], _summary(parts)
    if len(parts) == len(inputs) == 1 and not inputs[0].is_lazy:
        return Built(inputs[0].content, how, parts[0].text)
    for one in (one for one in inputs if one.content.startswith(ELF)):
        if not read_elf(one.content, one.origin).is_object:
            problem = f"{one.origin}: it is linked already, and so cannot be joined with others"
            raise UsageError(problem, "Give it alone, or give its object files.")
    return Built(linking.join(inputs, roots, sources.files[0]), how)


_kept = ContextVar[dict[object, list[_Part]] | None]("kept", default=None)


@contextmanager
def reusing_objects() -> Iterator[None]:
    """Within it, and in the workers that start there, the same build is compiled only once."""
    before = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(before)


def compiled(sources: Sources, c_flags: Sequence[str], isa: Isa) -> list[_Part]:
    kept, key = _kept.get(), (sources, *c_flags, isa)
    if kept is None:
        return _compiled(sources, c_flags, isa)
    return kept.get(key) or kept.setdefault(key, _compiled(sources, c_flags, isa))


def _compiled(sources: Sources, c_flags: Sequence[str], isa: Isa) -> list[_Part]:
    if not sources.files:
        raise UsageError("no file is given")
    cc = find_compiler(sources.cc)
    jobs = [job for path in dict.fromkeys(sources.files) for job in _jobs(path, sources)]
    with ThreadPoolExecutor(usable_cores()) as threads:
        parts = [*threads.map(lambda job: _part(job[0], job[1], sources, cc, c_flags, isa), jobs)]
    if (cc.command or sources.flags) and not any(part.text for part in parts):
        problem = f"{sources.files[0]}: -I, -D, --cflags and --cc have no source to apply to"
        raise UsageError(problem, "Leave them out, or give the source files.")
    return parts


def _jobs(path: Path, sources: Sources) -> list[tuple[Command, bool]]:
    """Each with whether it is linked only if something needs it."""
    if path.suffix.lower() != ".json":
        return [(Command(path, Path.cwd(), (), ""), False)]
    commands = [one for one in read_commands(path) if _language(one.source)]
    if not commands:
        raise UsageError(f"{path}: it names no C or assembly file")
    for named in (one.cross_compiler for one in commands if one.cross_compiler and not sources.cc):
        raise UsageError(
            f"{path}: its files are built with {named}, and a verdict holds only for one compiler",
            f"Give --cc {named} to use that, or --cc clang for the built-in one.",
        )
    return [(one, True) for one in commands]


def _part(
    command: Command,
    is_lazy: bool,
    sources: Sources,
    cc: Compiler,
    c_flags: Sequence[str],
    isa: Isa,
) -> _Part:
    """A build has files for other machines and for its tests. Those need not compile."""
    path, flags = command.source, [*command.flags, *_absolute(sources.flags)]
    try:
        content = files.read_bytes(path, files.MAX_PROGRAM_BYTES)
        if content.startswith((ELF, _ARCHIVE)):
            return _Part(linking.Input(content, path, content.startswith(_ARCHIVE)), "")
        language, text = language_of(path), files.decode(content, path)
        if arch := re.findall(r"-march=rv(32|64)", " ".join(flags)):
            isa = isa if int(arch[-1]) == isa.xlen else Isa.parse(f"rv{arch[-1]}im")
        folder = command.directory if flags else None
        content = compiler.compile_source(text, path, language, c_flags, isa, cc, flags, folder)
    except UsageError as error:
        if not is_lazy:
            raise
        return _Part(None, f"left out: {error.message}")
    shown = [*compiler.usual_flags(isa), *command.flags, *sources.flags]
    shown = [flag for flag in shown if not flag.startswith("-I")]
    return _Part(
        linking.Input(content, path, is_lazy),
        f"{cc.name} {shlex.join(shown)}" * (language == "c"),
        text,
    )


def _absolute(flags: list[str]) -> list[str]:
    """The user's own folders are relative to where they are, and not to a database's entry."""
    return [f"-I{Path(x[2:]).absolute()}" if x.startswith("-I") and x[2:] else x for x in flags]


def _summary(parts: Sequence[_Part]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(sorted(filter(None, (part.how for part in parts)))))
