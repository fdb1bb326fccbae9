"""A program as one list of labels and instructions, which is easy to cut."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from revizor_rtl.fuzzer.harness.defence import marks
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.models.isa.program import actors
from revizor_rtl.models.isa.program.inputs import Input, Pointer, Value
from revizor_rtl.models.isa.program.ir import WORD, Function, Instruction, Line, Program
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS


def places(lines: Sequence[Line]) -> list[int]:
    return [at for at, line in enumerate(lines) if isinstance(line, Instruction)]


def _halves(lines: Sequence[Line]) -> dict[int, int | None]:
    """Each `%hi` and `%lo` by its place: a `%hi` with itself if it is used, and a `%lo` with the
    `%hi` in its register. One that has no other half has None.
    """
    found: dict[int, int | None] = {}
    holding: dict[int, tuple[int, str]] = {}  # the `%hi` that a register has been made from
    for at, one in enumerate(lines):
        if isinstance(one, str):
            continue
        held = None
        if one.symbol and one.op == "lui":
            found[at], held = None, (at, one.symbol)
        elif one.symbol and one.op not in (*DIRECT_TRANSFERS, WORD):
            high, symbol = holding.get(one.rs1, (0, ""))
            found[at] = high if symbol == one.symbol else None
            found |= {high: high} if symbol == one.symbol else {}
        elif one.op == "add" or (one.op == "addi" and not one.imm):
            held = holding.get(one.rs1) or holding.get(one.rs2)
        holding.pop(one.rd, None)
        holding |= {one.rd: held} if held and one.rd else {}
    return found


def _paired(lines: list[Line], before: Sequence[Line]) -> list[Line]:
    """A half that has lost its other one becomes 0, and a `%lo` takes the offset of its `%hi`.

    Symbols whose halves did not pair up before, as in a compiler's code, are left as they are.
    """

    def unpaired(code: Sequence[Line]) -> Iterator[tuple[int, Instruction, Instruction | None]]:
        for at, other in _halves(code).items():
            one, high = code[at], None if other is None else code[other]
            assert isinstance(one, Instruction) and not isinstance(high, str)
            if high is None or high.imm != one.imm:
                yield at, one, high

    exempt = {one.symbol for _, one, _ in unpaired(before)}
    for at, one, high in list(unpaired(lines)):
        if one.symbol not in exempt:
            lines[at] = one._replace(imm=high.imm) if high else one._replace(imm=0, symbol=None)
    return lines


def with_lines(witness: Witness, lines: Iterable[Line], entry: str | None = None) -> Witness:
    """The witness with other code, and without the labels, data and registers that nothing uses."""
    program = witness.program
    assert isinstance(program, Program)
    lines, entry, everything = (
        _paired(list(lines), program.lines()),
        entry or program.entry,
        witness.inputs + witness.training,
    )
    code = [line for line in lines if isinstance(line, Instruction)]
    named = {register for i in code for register in (i.rd, i.rs1, i.rs2)}

    def pruned(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
        return tuple(
            replace(one, registers={n: v for n, v in one.registers.items() if n in named})
            for one in inputs
        )

    inputs, training = pruned(witness.inputs), pruned(witness.training)
    used = {entry, *(i.symbol for i in code), *(name for one in everything for name in one.memory)}
    used.update(line for line in lines if isinstance(line, str) and line.startswith(marks()))
    declared = {str(line): actor[0] for line in lines if (actor := actors.declared(line))}
    owned = tuple(f"{name}." for name in declared.values())
    used.update(
        declared, (s.name for d in program.data for s in d.symbols if s.name.startswith(owned))
    )
    used.update(line for line in lines if isinstance(line, str) and actors.handled(line))
    used.update(i.secret.twin for i in code if i.secret)
    values = [
        *(v for one in inputs + training for v in one.registers.values()),
        *witness.environment.warm,
    ]
    used.update(value.symbol for value in values if isinstance(value, Pointer))
    data: tuple[object, ...] | None = None
    while data != (
        kept := tuple(d for d in program.data if any(s.name in used for s in d.symbols))
    ):
        data = kept
        used.update(name for d in kept for r in d.relocations for name in (r.symbol, r.minus))

    starts = {entry, *(function.name for function in program.functions)}
    bodies: list[tuple[str, list[Line]]] = []
    for line in lines:
        if isinstance(line, str) and (not bodies or (line in starts and line in used)):
            bodies.append((line, []))
        elif isinstance(line, Instruction) or line in used:
            bodies[-1][1].append(line)
    functions = tuple(Function.of(name, body) for name, body in bodies if body or name in used)
    return replace(
        witness,
        program=Program(functions, kept, entry, isa=witness.program.isa),
        inputs=inputs,
        training=training,
    )


def spare_registers(lines: Sequence[Line]) -> list[int]:
    named = {r for i in lines if isinstance(i, Instruction) for r in (i.rd, i.rs1, i.rs2)}
    return [register for register in range(31, 5, -1) if register not in named]


def with_register(witness: Witness, register: int, values: Sequence[Value]) -> Witness:
    """`values` are for the inputs, and then for the training."""
    changed = [
        replace(one, registers={**one.registers, register: value})
        for one, value in zip(witness.inputs + witness.training, values, strict=True)
    ]
    count = len(witness.inputs)
    return replace(witness, inputs=tuple(changed[:count]), training=tuple(changed[count:]))
