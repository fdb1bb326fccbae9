"""A fence on both sides of every conditional branch, which stops speculation past it."""

from collections.abc import Iterator
from dataclasses import replace

from revizor_rtl.models.isa.program.ir import FENCE, Function, Line, Program, is_landing_pad
from revizor_rtl.models.isa.spec.table import GROUPS


def fence_branches(program: Program) -> Program:
    targets = {i.symbol for i in program.instructions() if i.op in GROUPS["branch"]}

    def lines(function: Function) -> Iterator[Line]:
        owed = function.name in targets
        for line in function.lines():
            if isinstance(line, str):
                owed |= line in targets
            elif not is_landing_pad(line):  # that stays first
                yield from [FENCE] * owed
                owed = line.op in GROUPS["branch"]
            yield line
        if owed:
            yield FENCE

    return replace(
        program, functions=tuple(Function.of(f.name, lines(f)) for f in program.functions)
    )
