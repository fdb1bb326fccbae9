"""The minimiser's passes that write new code, which is kept only if it then shrinks further."""

from collections.abc import Iterator
from dataclasses import replace

from revizor_rtl.contracts.clause import Instead
from revizor_rtl.contracts.contract import Source
from revizor_rtl.fuzzer.findings.explain.flow import flow_of
from revizor_rtl.fuzzer.findings.minimiser import code
from revizor_rtl.fuzzer.findings.minimiser.listing import (
    places,
    spare_registers,
    with_lines,
    with_register,
)
from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.fuzzer.harness.defence import marks
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.program.inputs import Pointer
from revizor_rtl.models.isa.program.ir import RET, Instruction, Line
from revizor_rtl.models.isa.spec.registers import RA
from revizor_rtl.models.isa.spec.table import GROUPS, TRANSFERS

_END, _GADGET = ".Lend", ".Lwrong"
_SHORT = 20


def _pays(search: Search, witness: Witness) -> bool:
    before = search.best
    if search.attempt(witness, adapt=True):
        while code.delete_runs(search) or code.bypass(search):
            pass
        if search.best.instructions < before.instructions:
            return True
    search.best = before
    return False


def straighten(search: Search) -> bool:
    """Keep only the path to the transmitter, with no jump on it but the mispredicted one."""
    witness, bench = search.best, search.bench
    setting, inputs, _ = stage(bench, witness)
    if bench.image.cast or any(name.startswith(marks()) for name in bench.image.symbols):
        return False  # the path would lose its actors, or its crypto ranges
    examination = bench.examine(setting, inputs[0], inputs[-1], quick=True)
    flow = examination and flow_of(bench, examination, (inputs[0], inputs[-1]))
    if flow is None or flow.path[0].clock > 1:
        return False

    guess = flow.directives[0] if flow.directives else None
    path = [(step.clock, bench.image.instruction_at(step.pc)) for step in flow.path]
    lines: list[Line] = ["main"]
    for clock, one in path:
        if guess and clock == guess.clock and guess.clause.instead is Instead.OTHER_WAY:
            op = (
                one.op
                if guess.target == bench.image.following(guess.pc)
                else inverse_branch(one.op)
            )
            lines.append(one._replace(op=op, imm=0, symbol=_END))
        elif guess and clock == guess.clock and guess.clause.instead is Instead.JUMP_TARGETS:
            if not (spare := spare_registers([one for _, one in path])):
                return False
            witness = with_register(
                replace(witness, training=witness.inputs[:1]),
                spare[0],
                [Pointer(_END)] * 2 + [Pointer(_GADGET)],
            )
            lines += [Instruction("jalr", rs1=spare[0]), _GADGET]
        elif one.op in GROUPS["branch"] and clock == path[-1][0]:
            lines.append(one._replace(imm=0, symbol=_END))
        elif clock == path[-1][0] or (one.op not in TRANSFERS and one.rd != RA):
            lines.append(one)
    # Other labels may still be pointed to.
    labels = [x for x in code.code_of(search) if isinstance(x, str) and x not in (*lines, _END)]
    return _pays(search, with_lines(witness, [*lines, _END, *labels, RET], "main"))


def shorten_delays(search: Search) -> bool:
    """A chain of instructions that only makes a value late can be one that is slow."""
    lines = code.code_of(search)
    if len(places(lines)) > _SHORT or "divu" in search.bench.target.design.unsupported:
        return False
    witnesses = [one for at in reversed(places(lines)) for one in _delayed(search, lines, at)]
    return any(_pays(search, witness) for witness in witnesses)


def _delayed(search: Search, lines: list[Line], at: int) -> Iterator[Witness]:
    """The instruction as its own result divided by 1, or loaded from a line that nothing uses."""
    witness, old, spare = search.best, lines[at], spare_registers(lines)
    writers = {one.rd for one in lines[:at] if isinstance(one, Instruction)} - {0}
    if isinstance(old, str) or not old.rd or old.op in TRANSFERS or len(spare) < 2:
        return
    values = code.values_at(search, old, Source.RESULT) if writers & {old.rs1, old.rs2} else None
    if values is None or values[0] != values[len(witness.inputs) - 1]:
        return
    given = with_register(with_register(witness, spare[0], values), spare[1], [1] * len(values))
    yield with_lines(
        given, [*lines[:at], Instruction("divu", old.rd, spare[0], spare[1]), *lines[at + 1 :]]
    )

    size = witness.program.isa.word_bytes
    for name, content in witness.inputs[0].memory.items():
        if len(content) > 256 and all(isinstance(value, int) for value in values):
            offset = len(content) - size & -size
            given = with_register(witness, spare[0], [Pointer(name, offset)] * len(values))
            filled = [
                replace(
                    one,
                    memory={
                        **one.memory,
                        name: one.memory[name][:offset]
                        + value.to_bytes(size, "little")
                        + one.memory[name][offset + size :],
                    },
                )
                for one, value in zip(given.inputs + given.training, values, strict=True)
                if isinstance(value, int) and name in one.memory
            ]
            count = len(given.inputs)
            given = replace(given, inputs=tuple(filled[:count]), training=tuple(filled[count:]))
            yield with_lines(
                given,
                [
                    *lines[:at],
                    Instruction(witness.program.isa.load, old.rd, spare[0]),
                    *lines[at + 1 :],
                ],
            )
