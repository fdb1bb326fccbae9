"""Leakage classes: instructions that look alike on a design, given operands that do."""

from collections.abc import Iterable
from typing import NamedTuple

from revizor_rtl.contracts.contract import ALL_BITS, PAGE_BITS, SEQUENTIAL, Atom, Property, Source
from revizor_rtl.fuzzer.generator.builder import SANDBOX
from revizor_rtl.fuzzer.generator.profiles import program_of
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import NOP, Instruction, Line
from revizor_rtl.models.isa.spec.operations import Format
from revizor_rtl.models.isa.spec.registers import GP
from revizor_rtl.models.isa.spec.table import OPERATIONS, by_class
from revizor_rtl.models.rtl.sim.environment import Environment, Setting, cycle_limit

_LARGE, _SMALL, _TARGET, _RESULT = 10, 11, 12, 13
_VALUES = Input({GP: Pointer(SANDBOX), _LARGE: 0x1234_5678, _SMALL: 5})
_ENVIRONMENTS = (Environment(), Environment(1, 3, 6, 2))
_NOUNS = {Source.PC: "the path", Source.OUTCOME: "its outcome", Source.ADDRESS: "its address"}
_PHRASES = {
    Property.VALUE: "{}",
    Property.ZERO: "whether {} is zero",
    Property.SIGN: "the sign of {}",
    Property.ALIGNMENT: "the low 2 bits of {}",
    Property.BIT_LENGTH: "the bit length of {}",
    Property.WEIGHT: "the bits set in {}",
    Property.LINE: "the cache line of {}",
}
_MASKED = {
    3: "whether {} is a multiple of 4",
    31: "the low 5 bits of {}",
    63: "the low 6 bits of {}",
    ALL_BITS - 3: "the word of {}",
    PAGE_BITS: "the page of {}",
}


class LeakageRow(NamedTuple):
    instructions: tuple[str, ...]
    cycles: int  # more than a nop takes, with one-cycle memory
    unsafe: tuple[str, ...]


def in_words(atom: Atom) -> str:
    noun = _NOUNS.get(atom.source, "what it loads" if atom.source is Source.RESULT else atom.source)
    return _MASKED.get(atom.mask, _PHRASES[atom.property]).format(noun)


def _sample(mnemonic: str) -> Instruction:
    """It goes on with the next instruction, and a branch is not taken."""
    operation = OPERATIONS[mnemonic]
    if operation.group == "branch":
        pairs = {"beq": (_LARGE, _SMALL), "bne": (_SMALL, _SMALL)}
        order = (_LARGE, _SMALL) if mnemonic.startswith("blt") else (_SMALL, _LARGE)
        return Instruction(mnemonic, 0, *pairs.get(mnemonic, order), symbol=".L0")
    if operation.group in ("load", "store"):
        is_load = operation.group == "load"
        return Instruction(mnemonic, _RESULT * is_load, GP, _LARGE * (not is_load))
    if operation.group == "jump":
        return (
            Instruction("jalr", 0, _TARGET)
            if mnemonic == "jalr"
            else Instruction("jal", symbol=".L0")
        )
    if operation.format is Format.R:
        return Instruction(mnemonic, _RESULT, _LARGE, _SMALL)
    rd = _RESULT * (operation.format is not Format.NONE)
    return Instruction(
        mnemonic, rd, _LARGE * (operation.format in (Format.I, Format.SHIFT)), imm=5 if rd else 0xFF
    )


def leakage_classes(
    target: Target, mnemonics: Iterable[str], atoms: frozenset[Atom]
) -> list[LeakageRow]:
    """Runs RTL, so it belongs in a worker."""
    bench = Bench(target, SEQUENTIAL)

    def looks(one: Instruction) -> tuple[int, ...]:
        lines: list[Line] = [Instruction("lui", _TARGET, symbol=".L0")]
        lines += [Instruction("addi", _TARGET, _TARGET, symbol=".L0"), *[NOP] * 4, one, ".L0"]
        lines += [Instruction("or", _RESULT, _LARGE, _SMALL), *[NOP] * 4]
        packed = [bench.load(program_of(lines, target.machine.isa), (SANDBOX,)).pack_input(_VALUES)]
        runs = [bench.run(Setting(e, packed, cycle_limit(20, e)), packed)[0] for e in _ENVIRONMENTS]
        return runs[0].cycles, *(digest for run in runs for digest in run.digests)

    groups: dict[tuple[tuple[int, ...], tuple[str, ...]], list[str]] = {}
    for mnemonic in mnemonics:
        unsafe = sorted(in_words(atom) for atom in atoms if mnemonic in atom.of)
        groups.setdefault((looks(_sample(mnemonic)), tuple(unsafe)), []).append(mnemonic)
    plain = looks(NOP)[0]
    return [
        LeakageRow(by_class(members, target.design.unsupported), seen[0] - plain, unsafe)
        for (seen, unsafe), members in groups.items()
    ]
