"""The specification against Unicorn and QEMU, and each of its consumers against the same."""

import struct
import subprocess
from itertools import product
from pathlib import Path
from random import Random

import pytest
from helpers import assemble, write

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import RET, Function, Instruction, Program
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.expressions import RS1, apply, specialised
from revizor_rtl.models.isa.spec.operations import Effect, Format
from revizor_rtl.models.isa.spec.table import BASE, STANDARD
from revizor_rtl.models.isa.toolchain import compiler
from revizor_rtl.oracles.software.abstract import Depends, secrecy
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.semantics import function_of
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

MASK, X, Y, RESULT = 0xFFFF_FFFF, 10, 11, 12
EDGES = (0, 1, 2, 31, 32, 0x7FFF_FFFF, 0x8000_0000, MASK - 1, MASK)
IMMEDIATES = {
    Format.I: (0, 1, -1, 2047, -2048),
    Format.SHIFT: (0, 1, 31),
    Format.U: (0, 1, 0xFFFFF),
}
COMPUTING = [op for op in STANDARD if op.effect in (Effect.COMPUTE, Effect.BRANCH)]
each_operation = pytest.mark.parametrize("op", COMPUTING, ids=lambda op: op.mnemonic)


def cases(op):
    """Operands on the boundaries, and random ones. The second is the immediate if there is one."""
    random = Random(op.mnemonic)
    values = [*EDGES, *(random.getrandbits(32) for _ in range(4))]
    return list(product(values, IMMEDIATES.get(op.format, values)))


def code(op, second):
    """It leaves its result, or whether it jumped, in a2."""
    if op.format is Format.B:
        one = Instruction(op.mnemonic, 0, X, Y, imm=8)
        return [Instruction("addi", RESULT, imm=1), one, Instruction("addi", RESULT)]
    if op.format is Format.R:
        return [Instruction(op.mnemonic, RESULT, X, Y)]
    return [Instruction(op.mnemonic, RESULT, X * (op.format is not Format.U), imm=second)]


def specified(op, x, y, pc):
    imm = y << 12 if op.format is Format.U else y
    return specialised(op.value, 32, rs1=x, rs2=y, imm=imm, pc=pc).value


def loaded(model, lines):
    image = link(Program((Function.of("main", [*lines, RET]),), (), "main"), Machine())
    model.load(image)
    return image


@each_operation
def test_the_model_and_the_terms_compute_what_is_specified(op):
    model, (a, b) = Model(), map(t.Origin, "ab")
    for x, y in cases(op):
        image = loaded(model, code(op, y))
        (run,) = model.run(SEQUENTIAL, [image.pack_input(Input({X: x, Y: y & MASK}))])
        second = y & MASK if op.format in IMMEDIATES else t.variable(b)
        term = function_of(op, image.entry, y)(t.variable(a), second)
        on_terms = Valuation({(a, 0): x, (b, 0): y & MASK})(term)
        assert {run.outcome.registers[RESULT], on_terms} == {specified(op, x, y, image.entry)}, (
            x,
            y,
        )


@each_operation
def test_the_abstract_interpreter_computes_it_too(op):
    """A branch on a secret is reached only if the result is not the one that is given in a3."""
    model, check = Model(), assemble("beq a2, a3, 1f; beqz a4, 1f; nop; 1:").lines()[1:]
    for x, y in cases(op)[::3]:
        image = loaded(model, [*code(op, y), *check])
        for error in (0, 1):
            domain = {X: x, Y: y & MASK, 13: specified(op, x, y, image.entry) ^ error}
            found = secrecy(model, image, domain, [14], []).depends.values()
            assert any(Depends.OUTCOME in flags for flags in found) == error, (x, y)


def test_qemu_computes_what_is_specified():
    """Debian's QEMU lacks the optional extensions. `auipc` has its own address taken off."""
    rows = [(op, *pair) for op in COMPUTING if op in BASE for pair in cases(op)]
    lines = [".globl _start; _start: la s0, results"]
    for op, x, y in rows:
        lines += [f"li a0, {x}; li a1, {y}; 1:", *map(format_instruction, code(op, y))]
        lines += ["la a3, 1b; sub a2, a2, a3"] * (op.mnemonic == "auipc")
        lines.append("sw a2, 0(s0); addi s0, s0, 4")
    lines.append(
        "li a0, 1; la a1, results; sub a2, s0, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall"
    )
    source = write("all.s", "\n".join([*lines, f".bss; results: .zero {4 * len(rows)}"]))
    Path("all.o").write_bytes(compiler.compile_source(source.read_text(), source, "assembler"))
    subprocess.run([compiler.zig(), "ld.lld", "all.o", "-o", "all"], check=True)
    output = subprocess.check_output(["qemu-riscv32", "./all"])
    for (op, x, y), (result,) in zip(rows, struct.iter_unpack("<I", output), strict=True):
        assert result == specified(op, x, y, 0), (op.mnemonic, x, y)


def test_an_unknown_operator_is_an_error():
    with pytest.raises(ValueError, match="no primitive operator 'rotate'"):
        apply("rotate", RS1, 1)
