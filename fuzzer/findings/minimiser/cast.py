"""The minimiser's passes over a program's actors and their page tables."""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise

from revizor_rtl.fuzzer.findings.minimiser.code import code_of
from revizor_rtl.fuzzer.findings.minimiser.listing import places, with_lines
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import NOP, RET, DataObject, Line, Program, Relocation

_Entry = tuple[int, Relocation]
"""With the number of its data object."""


def simplify(search: Search) -> bool:
    """Leave out a handler, an actor or all its code, or let the second one start."""
    return actors.has_actors(search.best.program) and search.first(_simpler(search.best))


def delete_in_step(search: Search) -> bool:
    """The same place, or a no-op, from each actor at once: their branches may have to alias."""
    witness, lines = search.best, code_of(search)
    if not actors.has_actors(witness.program):
        return False
    starts = [at for at, line in enumerate(lines) if actors.declared(line)]
    code = [[at for at in places(lines) if a < at < b] for a, b in pairwise([*starts, len(lines)])]

    def shrinks(rows: list[tuple[int, ...]]) -> bool:
        def keeping(kept: list[tuple[int, ...]]) -> Witness:
            gone = {at for row in {*rows}.difference(kept) for at in row}
            return with_lines(witness, (x for at, x in enumerate(lines) if at not in gone))

        return len(search.shrink(rows, keeping)) < len(rows)

    idle = [[at for at in own if lines[at] == NOP] for own in code]
    return shrinks([*zip(*code, strict=False)]) or shrinks([*zip(*idle, strict=False)])


def shrink_pages(search: Search) -> None:
    """Do without paging, or else without the entries that nothing needs."""
    witness, program = search.best, search.best.program
    if not (isinstance(program, Program) and actors.has_actors(program)):
        return
    symbols = [(n, x) for n, data in enumerate(program.data) for x in data.symbols]
    windows = [(number, x) for number, x in symbols if x.name.endswith(actors.PAGES)]
    entries = [
        (number, entry)
        for number, window in windows
        for entry in program.data[number].relocations
        if 0 <= entry.offset - window.offset < window.size
    ]

    def keeping(kept: list[_Entry]) -> Witness:
        gone = {*entries}.difference(kept)
        data = (
            replace(one, relocations=tuple(x for x in one.relocations if (number, x) not in gone))
            for number, one in enumerate(program.data)
        )
        return replace(witness, program=replace(program, data=tuple(data)))

    unpaged = _undefined(keeping([]), {window.name for _, window in windows})
    if windows and not search.attempt(unpaged):
        search.shrink(entries, keeping)


def _simpler(witness: Witness) -> Iterator[Witness]:
    assert isinstance(witness.program, Program)
    parts = actors.parts(witness.program.lines())

    def joined(start: Witness, code: list[list[Line]]) -> Witness:
        entry = next(line for line in code[0] if actors.declared(line))
        return with_lines(start, [line for own in code for line in own], str(entry))

    functions = witness.program.functions
    for handler in (one for one in functions if actors.handled(one.name)):
        kept = replace(witness.program, functions=tuple(x for x in functions if x is not handler))
        yield with_lines(witness, kept.lines())
    for actor, own in parts.items():
        if actor[0] != actors.OBSERVER and (rest := _without(witness, actor[0], own)):
            yield joined(rest, [lines for other, lines in parts.items() if other != actor])
        if len(places(own)) > 1:
            idle: list[Line] = [x for x in own if isinstance(x, str) and not actors.handled(x)]
            idle.append(RET)
            yield joined(witness, [*(parts | {actor: idle}).values()])
    first, *later = parts.values()
    at = places(first)[0]
    if later and getattr(first[at], "op", "") == "ecall":
        yield joined(witness, [*later, [*first[:at], *first[at + 1 :]]])


def _without(witness: Witness, name: str, own: list[Line]) -> Witness | None:
    """Without an actor's data. None if another's code needs any of its symbols."""
    program = witness.program
    assert isinstance(program, Program)
    prefixes = f"{name}.", actors.BUS_ERROR + name
    symbols = {x.name for data in program.data for x in data.symbols if x.name.startswith(prefixes)}
    symbols.update(line for line in own if isinstance(line, str))
    uses = sum(one.symbol in symbols for one in program.instructions())
    if uses > sum(not isinstance(one, str) and one.symbol in symbols for one in own):
        return None
    return _undefined(witness, symbols)


def _undefined(witness: Witness, symbols: Container[str]) -> Witness:
    program = witness.program
    assert isinstance(program, Program)

    def cleared(one: Input) -> Input:
        registers = one.registers.items()
        return Input(
            {n: 0 if isinstance(v, Pointer) and v.symbol in symbols else v for n, v in registers},
            {symbol: content for symbol, content in one.memory.items() if symbol not in symbols},
        )

    def is_needed(word: Relocation, data: DataObject) -> bool:
        homes = (x.name for x in data.symbols if 0 <= word.offset - x.offset < x.size)
        return not any(name in symbols for name in (word.symbol, *homes))

    data = tuple(
        replace(
            one, symbols=kept, relocations=tuple(x for x in one.relocations if is_needed(x, one))
        )
        for one in program.data
        if (kept := tuple(x for x in one.symbols if x.name not in symbols))
    )
    warm = tuple(line for line in witness.environment.warm if line.symbol not in symbols)
    return replace(
        witness,
        program=replace(program, data=data),
        inputs=tuple(map(cleared, witness.inputs)),
        training=tuple(map(cleared, witness.training)),
        environment=witness.environment._replace(warm=warm),
    )
