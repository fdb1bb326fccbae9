"""The minimiser's pass over folded code, from which instructions can only go a slice at a time."""

from collections.abc import Iterator
from itertools import groupby

from revizor_rtl.fuzzer.findings.minimiser.code import code_of
from revizor_rtl.fuzzer.findings.minimiser.listing import places, with_lines
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.models.isa.program.ir import Instruction, Line
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.table import GROUPS


def delete_slices(search: Search) -> bool:
    found = False
    while search.first(with_lines(search.best, one) for one in _shorter(code_of(search))):
        found = True
    return found


def _shorter(lines: list[Line]) -> Iterator[list[Line]]:
    """The lines without one slice that follows level-offset branches."""
    code = [(at, one) for at, one in enumerate(lines) if isinstance(one, Instruction)]
    for opens, group in groupby(code, lambda pair: pair[1].op in GROUPS["level-branch"]):
        if not opens:
            continue
        branches = dict(group)
        last = branches[max(branches)]
        level = Level.of(last.imm, last.op.startswith("tlo"))
        behind, kept = [at for at in places(lines) if at > max(branches)], list(lines)
        if level.slices:
            behind = behind[: level.slices * level.width]
            for at, one in branches.items():
                own = Level.of(one.imm, terminating=True)
                if one.op.startswith("tlo") and own.slices:
                    kept[at] = one._replace(imm=own._replace(slices=own.slices - 1).immediate)
        for first in range(0, len(behind) if level.width > 1 else 0, level.width):
            gone = behind[first : first + level.width]
            yield [line for at, line in enumerate(kept) if at not in gone]
