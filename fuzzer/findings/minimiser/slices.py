"""The minimiser's pass over folded code, which can only lose a whole slice or offset at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from revizor_rtl.fuzzer.findings.minimiser.code import code_of
from revizor_rtl.fuzzer.findings.minimiser.listing import places, with_lines
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.models.isa.program.ir import Instruction, Line
from revizor_rtl.models.isa.spec.contexts import Level
from revizor_rtl.models.isa.spec.registers import GP
from revizor_rtl.models.isa.spec.table import GROUPS

_Branches = dict[int, Instruction]
"""The level-offset branches of one slice, by their places among the lines."""


def delete_slices(search: Search) -> bool:
    def candidates() -> Iterator[list[Line]]:
        lines = code_of(search)
        for way in (_shorter, _unfolded, _narrower, _from_the_sandbox):
            for branches in _openings(lines):
                yield from way(lines, branches)

    found = False
    while search.first(with_lines(search.best, one) for one in candidates()):
        found = True
    return found


def _level(branch: Instruction) -> Level:
    return Level.of(branch.imm, branch.op.startswith("tlo"))


def _opens(line: Line) -> bool:
    return isinstance(line, Instruction) and line.op in GROUPS["level-branch"]


def _openings(lines: list[Line]) -> Iterator[_Branches]:
    code = [(at, one) for at, one in enumerate(lines) if isinstance(one, Instruction)]
    return (dict(group) for opens, group in groupby(code, lambda pair: _opens(pair[1])) if opens)


def _slices(lines: list[Line], branches: _Branches) -> list[list[int]]:
    """Those of the level that the branches open, as the places of their members."""
    level, found = _level(branches[max(branches)]), list[list[int]]()
    behind = [at for at in places(lines) if at > max(branches)]
    for first in range(0, len(behind) if level.width > 1 else 0, level.width):
        found.append(behind[first : first + level.width])
        if len(found) == level.slices or any(_opens(lines[at]) for at in found[-1]):
            break
    return found


def _without(lines: list[Line], gone: Iterable[int], edits: dict[int, Instruction]) -> list[Line]:
    gone = set(gone)
    return [edits.get(at, line) for at, line in enumerate(lines) if at not in gone]


def _shorter(lines: list[Line], branches: _Branches) -> Iterator[list[Line]]:
    """Without one slice."""
    levels = {at: _level(one) for at, one in branches.items()}
    edits = {
        at: branches[at]._replace(imm=level._replace(slices=level.slices - 1).immediate)
        for at, level in levels.items()
        if level.slices
    }
    return (_without(lines, members, edits) for members in _slices(lines, branches))


def _unfolded(lines: list[Line], branches: _Branches) -> Iterator[list[Line]]:
    """With the members at one offset in place of a region's first branch and its level."""
    if len(branches) == 1 and (slices := _slices(lines, branches)):
        for offset in range(len(slices[0])):
            others = (at for one in slices for n, at in enumerate(one) if n != offset)
            yield _without(lines, chain(branches, others), {})


def _narrower(lines: list[Line], branches: _Branches) -> Iterator[list[Line]]:
    """Without the members at one offset. What went there goes to the offset before it."""
    slices = _slices(lines, branches)
    for offset in range(len(slices[0])) if slices and slices[0][2:] else ():
        edits = {}
        for at, one in branches.items():
            level = _level(one)
            true, false = (max(n - (n >= offset), 0) for n in (level.if_true, level.if_false))
            moved = level._replace(if_true=true, if_false=false, width=max(level.width - 1, 1))
            edits[at] = one._replace(imm=moved.immediate)
        yield _without(lines, (at for one in slices for at in one[offset : offset + 1]), edits)


def _from_the_sandbox(lines: list[Line], branches: _Branches) -> Iterator[list[Line]]:
    """With a slice's accesses relative to `gp`, which frees the slices that make their address."""
    for members in _slices(lines, branches):
        edits = {
            at: one._replace(rs1=GP)
            for at in members
            if isinstance(one := lines[at], Instruction)
            and one.op in GROUPS["load"] + GROUPS["store"]
            and one.rs1 != GP
        }
        if edits:
            yield _without(lines, (), edits)
