"""The minimiser's passes over the program. Each returns whether it found something smaller."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from revizor_rtl.contracts.clause import Instead, offering
from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.fuzzer.findings.minimiser.listing import (
    places,
    spare_registers,
    with_lines,
    with_register,
)
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.models.isa.program.actors import declared, has_actors
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Pointer, Value
from revizor_rtl.models.isa.program.ir import NOP, RET, Instruction, Line, Program
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import TRANSFERS

_SHORT = 24  # instructions, up to which passes that take many trials are worth them


def code_of(search: Search) -> list[Line]:
    program = search.best.program
    return program.lines() if isinstance(program, Program) else []


def delete_runs(search: Search, adapt: bool = False) -> bool:
    lines = code_of(search)

    def keeping(kept: list[int]) -> Witness:
        wanted = set(kept)
        rest = (line for at, line in enumerate(lines) if isinstance(line, str) or at in wanted)
        return with_lines(search.best, rest)

    return len(search.shrink(places(lines), keeping, adapt)) < len(places(lines))


def delete_spacing(search: Search) -> bool:
    """A predictor's table is indexed by address, so code may only go in multiples of its size."""
    lines = code_of(search)
    idle = [at for at in places(lines) if lines[at] != NOP]

    def keeping(kept: list[int]) -> Witness:
        blank = set(idle).difference(kept)
        return with_lines(search.best, (NOP if at in blank else x for at, x in enumerate(lines)))

    if len(idle) > _SHORT // 2:
        search.shrink(idle, keeping)
    lines = code_of(search)
    nops = [at for at in places(lines) if lines[at] == NOP]
    return search.first(
        with_lines(search.best, (x for at, x in enumerate(lines) if at not in nops[first:][:size]))
        for size in (64, 32, 16, 8, 4)
        for first in range(0, len(nops) - size + 1, 2)
    )


def delete_pairs(search: Search) -> bool:
    """Two instructions that undo each other, such as a push and a pop."""
    witness, lines = search.best, code_of(search)
    code = {at: line for at, line in enumerate(lines) if isinstance(line, Instruction)}
    if len(code) > 2 * _SHORT:
        return False
    groups = [[at for at, i in code.items() if SP in (i.rd, i.rs1)]]
    groups += [
        [x, y]
        for x, y in combinations(code, 2)
        if len(code) <= _SHORT // 2 + 2
        or {code[x].rd, code[x].rs1} & {code[y].rs1, code[y].rs2} - {0}
    ]
    return search.first(
        with_lines(witness, (line for at, line in enumerate(lines) if at not in group))
        for group in groups
        if group
    )


def start_later(search: Search) -> bool:
    """Enter at a later function."""
    witness, lines = search.best, code_of(search)
    program = witness.program
    assert isinstance(program, Program)
    names = [function.name for function in program.functions] * (not has_actors(program))
    later = names[names.index(program.entry) + 1 :] if program.entry in names else []
    return search.first(with_lines(witness, lines, name) for name in later)


def end_sooner(search: Search) -> bool:
    """Cut the code at an instruction, and return from there."""
    witness, lines = search.best, code_of(search)
    if len(places(lines)) > 2 * _SHORT:
        return False

    def cut(at: int) -> list[Line]:
        end = next((n for n in range(at, len(lines)) if declared(lines[n])), len(lines))
        return [*lines[:at], *(x for x in lines[at:end] if isinstance(x, str)), RET, *lines[end:]]

    shorter = (x for x in map(cut, places(lines)[1:-1]) if len(x) < len(lines))
    return search.first(with_lines(witness, x) for x in shorter)


def bypass(search: Search, filler: Sequence[Line] = ()) -> bool:
    """Delete each instruction whose users can take its operand, or its result from the input.

    With a `filler` in its place, no address moves.
    """
    found = False
    for number in reversed(range(len(places(code_of(search))))):
        if number < len(places(code_of(search))) and not search.is_spent:
            found |= search.first(_without(search, number, filler))
    return found


def _without(search: Search, number: int, filler: Sequence[Line]) -> Iterator[Witness]:
    witness, lines = search.best, code_of(search)
    at = places(lines)[number]
    instruction = lines[at]
    if isinstance(instruction, str) or instruction.rd <= SP or instruction.op in TRANSFERS:
        return
    for source in {instruction.rs1, instruction.rs2} - {0, instruction.rd}:
        yield with_lines(
            witness, [*lines[:at], *filler, *_renamed(lines[at + 1 :], instruction.rd, source)]
        )

    results = values_at(search, instruction, Source.RESULT)
    if instruction.op == "lui" and instruction.symbol:  # its `%lo` will go with it
        results = [Pointer(instruction.symbol, instruction.imm)] * len(
            witness.inputs + witness.training
        )
    if results is None:
        return
    if results[0] != results[len(witness.inputs) - 1] and Pointer in map(type, results):
        return  # the inputs are to differ in bits
    for register in (instruction.rd, *spare_registers(lines)[:1]):
        given = with_register(witness, register, results)
        yield with_lines(
            given, [*lines[:at], *filler, *_renamed(lines[at + 1 :], instruction.rd, register)]
        )


def _renamed(lines: list[Line], old: int, new: int) -> Iterator[Line]:
    """The lines, reading `new` for `old` until one of them writes it."""
    for line in lines:
        if isinstance(line, Instruction) and old:
            rs1, rs2 = (new if register == old else register for register in (line.rs1, line.rs2))
            line, old = line._replace(rs1=rs1, rs2=rs2), 0 if line.rd == old else old
        yield line


def values_at(search: Search, instruction: Instruction, source: Source) -> list[Value] | None:
    """What an instruction last exposes on each input, on a wrong path if on no other."""
    bench = search.bench
    setting, inputs, _ = stage(bench, search.best)
    addresses = [at for at, one in bench.image.placed.items() if one is instruction]
    contract = Contract("values", (Atom(source),), offering(Instead.OTHER_WAY, Instead.NEXT), 16)
    values: list[int | None] = []
    for packed in (*inputs, *setting.training):
        seen = [o for o in bench.model.inspect(contract, packed).trace if o.pc in addresses]
        values.append(min(reversed(seen), key=lambda o: o.depth).value if seen else None)
    if values[0] is None:
        return None
    return [_relocatable(bench.image, values[0] if v is None else v) for v in values]


def _relocatable(image: Image, value: int) -> Value:
    for name, address in image.symbols.items():
        if 0 <= value - address < image.sizes.get(name, 1):
            return Pointer(name, value - address)
    return value


def simplify_operands(search: Search) -> None:
    for number in range(len(places(code_of(search)))):
        for change in ({"imm": 0}, {"rs2": 0}, {"rs1": 0}, {"imm": 1}):
            lines = code_of(search)
            old = lines[at := places(lines)[number]]
            assert isinstance(old, Instruction)
            new = old._replace(**change)  # type: ignore[arg-type]
            is_simpler = abs(new.imm) + new.rs1 + new.rs2 < abs(old.imm) + old.rs1 + old.rs2
            if (
                is_simpler
                and old.op not in (".word", "fence", "jalr")
                and not (new.imm & 1 and old.op in TRANSFERS)
            ):
                search.attempt(with_lines(search.best, [*lines[:at], new, *lines[at + 1 :]]))
