"""Which code is crypto: what lies between pairs of labels, or else all of the program."""

from collections.abc import Iterable
from dataclasses import replace

from revizor_rtl.defences.cassandra.encoding import CODE_WINDOW, MAX_RANGES
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import Function, Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.stubs import program_address
from revizor_rtl.support.errors import UsageError, suggest

MARK, BEGIN, END = ".crypto_", ".crypto_begin", ".crypto_end"
"""A pair of labels shares a suffix. Without its end, a range runs to the end of the code."""


def crypto_ranges(image: Image) -> list[tuple[int, int]]:
    """Each range's first address, and the one after it."""
    stubs = range(image.machine.reset_vector, program_address(image.machine))
    ranges = [(start, start + size) for start, size in image.code if start not in stubs]
    marks = {name: at for name, at in image.symbols.items() if name.startswith(MARK)}
    for name, at in marks.items():
        begin = BEGIN + name.removeprefix(BEGIN).removeprefix(END)
        if begin not in marks or at < marks[begin]:
            raise UsageError(
                f"the label '{name}' neither begins a crypto range nor ends one",
                f"A range runs from {BEGIN}X to a later {END}X, for any suffix X.",
            )
    if marks:
        last = max(end for _, end in ranges)
        begins = (name for name in marks if name.startswith(BEGIN))
        ranges = [(marks[name], marks.get(name.replace(BEGIN, END, 1), last)) for name in begins]

    merged: list[tuple[int, int]] = []
    for start, end in sorted(pair for pair in ranges if pair[0] < pair[1]):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    if len(merged) > MAX_RANGES or (merged and merged[-1][1] - merged[0][0] > CODE_WINDOW):
        raise UsageError(
            f"the crypto code is in {len(merged)} ranges over {merged[-1][1] - merged[0][0]:,} "
            f"bytes, and the core takes {MAX_RANGES} within {CODE_WINDOW:,}",
            "Put the crypto functions next to each other.",
        )
    return merged


def with_crypto(program: Program | Executable, names: Iterable[str]) -> Program | Executable:
    """Mark these functions as crypto code. Their names may be joined by commas."""
    wanted = set((names if isinstance(names, str) else ",".join(names)).replace(",", " ").split())
    if not wanted:
        return program
    if isinstance(program, Executable):
        raise UsageError(
            "--crypto cannot mark a linked file",
            f"Give the source, or define the labels {BEGIN} and {END} in the file.",
        )
    known = [function.name for function in program.functions]
    if unknown := wanted.difference(known):
        raise UsageError(
            f"--crypto: no function is named '{min(unknown)}'",
            f"{suggest(min(unknown), known)}\nThe compiler may have inlined it.",
        )

    def marked(number: int, function: Function) -> Function:
        if function.name not in wanted:
            return function
        end = [f"{END}.{function.name}"] * (number + 1 < len(known))
        return Function.of(function.name, [f"{BEGIN}.{function.name}", *function.lines(), *end])

    functions = tuple(marked(*numbered) for numbered in enumerate(program.functions))
    return replace(program, functions=functions)
