"""The specification against QEMU and an assembler, and each of its consumers against it."""

import struct
import subprocess
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import pytest
from helpers import assemble, write

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program import encoding
from revizor_rtl.models.isa.program.elf import read_elf
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import RET, WORD, Function, Instruction, Program
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.expressions import RS1, apply, arithmetic, as_function
from revizor_rtl.models.isa.spec.operations import Effect, Format
from revizor_rtl.models.isa.spec.table import OPERATIONS, Isa
from revizor_rtl.models.isa.toolchain import compiler, linking
from revizor_rtl.oracles.software.abstract import Depends, secrecy
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.semantics import function_of
from revizor_rtl.oracles.software.symbolic.smt import Smt
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

X, Y, RESULT, TABLE = 10, 11, 12, 4
WIDTHS = (32, 64)
SECOND_IS_IMMEDIATE = (Format.I, Format.SHIFT, Format.U)
COMPUTING = [
    pytest.param(isa, op, id=f"rv{isa.xlen}-{op.mnemonic}")
    for isa in map(Isa.widest, WIDTHS)
    for op in isa.operations
    if op.effect in (Effect.COMPUTE, Effect.BRANCH)
    if not (op.is_custom or op.is_open or op.format is Format.NONE)
]
each_operation = pytest.mark.parametrize(("isa", "op"), COMPUTING)


def edges(isa):
    halves = (0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, isa.mask >> 1, isa.mask // 2 + 1)
    return sorted({0, 1, 2, 31, 32, *halves, isa.mask - 1, isa.mask})


def cases(isa, op):
    """Operands on the boundaries, and random ones. The second is the immediate if there is one."""
    random = Random(op.mnemonic)
    values = [*edges(isa), *(random.getrandbits(isa.xlen) for _ in range(4))]
    seconds = {
        Format.I: (0, 1, -1, 2047, -2048),
        Format.SHIFT: (0, 1, encoding.amounts(op, isa) - 1),
        Format.U: (0, 1, 0xFFFFF),
        Format.UNARY: (0,),
    }
    return list(product(values, seconds.get(op.format, values)))


def instruction(op, second):
    if op.format in SECOND_IS_IMMEDIATE:
        return Instruction(op.mnemonic, RESULT, X * (op.format is not Format.U), imm=second)
    imm = second & 3 if op.format is Format.SELECT else 0
    return Instruction(op.mnemonic, RESULT, X, Y * (op.format is not Format.UNARY), imm)


def code(op, second):
    """It leaves its result, or whether it jumped, in a2."""
    if op.format is not Format.B:
        return [instruction(op, second)]
    one = Instruction(op.mnemonic, 0, X, Y, imm=8)
    return [Instruction("addi", RESULT, imm=1), one, Instruction("addi", RESULT)]


@cache
def on_numbers(xlen, mnemonic, imm):
    return as_function(OPERATIONS[mnemonic].nodes(xlen, imm=imm), arithmetic(xlen))


def specified(isa, one, x, y, pc=0):
    op = OPERATIONS[one.op]
    if op.format is Format.U:
        return op.nodes(isa.xlen, pc=pc, imm=encoding.signed(one.imm << 12, 32))[-1].value
    return on_numbers(isa.xlen, one.op, one.imm)(x, y)


def loaded(model, isa, lines):
    program = Program((Function.of("main", [*lines, RET]),), (), "main", isa=isa)
    model.load(image := link(program, Machine(isa=isa)))
    return image


@each_operation
def test_the_model_and_the_terms_compute_what_is_specified(isa, op):
    model, (a, b), images = Model(), map(t.Origin, "ab"), {}
    with t.workspace(isa.xlen):
        for x, y in sorted(cases(isa, op), key=lambda pair: instruction(op, pair[1])):
            if (one := instruction(op, y)) not in images:
                image = loaded(model, isa, code(op, y))
                second = y & isa.mask if op.format in SECOND_IS_IMMEDIATE else t.variable(b)
                images[one] = image, function_of(op, image.entry, one.imm)(t.variable(a), second)
            image, term = images[one]
            (run,) = model.run(SEQUENTIAL, [image.pack_input(Input({X: x, Y: y}))])
            on_terms = Valuation({(a, 0): x, (b, 0): y & isa.mask})(term)
            expected = specified(isa, one, x, y, image.entry)
            assert (run.outcome.registers[RESULT], on_terms) == (expected, expected), (x, y)
        fixed = [t.eq(t.variable(a), x), t.eq(t.variable(b), y & isa.mask)]
        assert (wrong := t.ne(term, expected)) == 0 or Smt().solve([*fixed, wrong], 60) is None


@each_operation
def test_the_abstract_interpreter_computes_it_too(isa, op):
    """A branch on a secret is reached only if the result is not the one that is given in a3."""
    model, check = Model(), branch_if_wrong()
    for x, y in cases(isa, op)[::11]:
        image = loaded(model, isa, [*code(op, y), *check])
        for error in (0, 1):
            domain = {X: x, Y: y, 13: specified(isa, instruction(op, y), x, y, image.entry) ^ error}
            found = secrecy(model, image, domain, [14], []).depends.values()
            assert any(Depends.OUTCOME in flags for flags in found) == error, (x, y)


@cache
def branch_if_wrong():
    return assemble("beq a2, a3, 1f; beqz a4, 1f; nop; 1:").lines()[1:]


def random_instructions(isa, operations, random):
    """Random bits in every operand. One in five is compressed."""
    while True:
        form = random.choice(isa.shorts if random.random() < 0.2 else operations)
        yield encoding.decode(form.match | random.getrandbits(32) & ~form.mask, isa)


def on_qemu(isa, count, seed):
    """Each case has three words of a table: two operands and a result. Return both tables.

    Debian's QEMU lacks Zicond.
    """
    random, size, lines, table, expected = Random(seed), isa.word_bytes, [], [], []
    effects = (Effect.COMPUTE, Effect.ATOMIC, Effect.LOAD, Effect.STORE, Effect.BRANCH)
    operations = [op for op in isa.operations if op.effect in effects and not op.is_open]
    operations = [op for op in operations if op.extension != "zicond" and op.mnemonic != "auipc"]
    names, values = {op.mnemonic for op in operations}, edges(isa)
    for one in random_instructions(isa, operations, random):
        if len(expected) == 3 * count:
            break
        is_access = one.op in names and OPERATIONS[one.op].effect in effects[1:4]
        if one.op not in names or TABLE in one[1:4] or (is_access and one.rs1 in (0, one.rs2)):
            continue
        x, y = (
            random.choice([random.choice(values), *[random.getrandbits(isa.xlen)] * 2])
            for _ in "xy"
        )
        if one.op == "ctzw" and not x << 32 & isa.mask:  # QEMU 7.2 counts on into the upper half
            x = 0
        table += [x, y, 0]
        lines += [
            Instruction(isa.load, one.rs2, TABLE, imm=size),
            Instruction(isa.load, one.rs1, TABLE),
        ]
        lines += case(isa, one, x, y, expected)
        lines.append(Instruction("addi", TABLE, TABLE, imm=3 * size))
    layout = f"<{len(table)}{'Q' if isa.xlen == 64 else 'I'}"
    Path("code.bin").write_bytes(encoding.assemble(lines, 0, {}))
    Path("table.bin").write_bytes(struct.pack(layout, *table))
    text = """.globl _start; _start: la tp, table; .incbin "code.bin"
        li a0, 1; la a1, table; sub a2, tp, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall
        .data; .balign 8; table: .incbin "table.bin" """
    Path("all.o").write_bytes(
        compiler.compile_source(text, write("all.s", ""), "assembler", isa=isa)
    )
    subprocess.run([compiler.zig(), "ld.lld", "--no-relax", "all.o", "-o", "all"], check=True)
    cpu = f"rv{isa.xlen}" + "".join(f",{x}=true" for x in ("zbkb", "zkne", "zknd", "zknh"))
    with Path("output").open("wb") as output:
        subprocess.run([f"qemu-riscv{isa.xlen}", "-cpu", cpu, "./all"], stdout=output, check=True)
    return list(struct.unpack(layout, Path("output").read_bytes())), expected


def case(isa, one, x, y, expected):
    """The instructions for one case, whose operands are loaded. It adds to `expected`."""
    op, a = OPERATIONS[one.op], x * bool(one.rs1)
    b = a if one.rs2 == one.rs1 else y * bool(one.rs2)
    keep = Instruction(isa.store, 0, TABLE, one.rd, 2 * isa.word_bytes)
    if op.effect is Effect.COMPUTE:
        expected += [x, y, specified(isa, one, a, b) * bool(one.rd)]
        return [one, keep]
    if op.effect is Effect.BRANCH:
        expected += [x, y, 0 if specified(isa, one._replace(imm=0), a, b) else a]
        return [one._replace(imm=one.length + 4), keep._replace(rs2=one.rs1)]
    lanes = (1 << 8 * op.detail) - 1
    old = (encoding.signed(x, 8 * op.detail) if op.is_signed else x & lanes) & isa.mask
    new = {Effect.LOAD: old, Effect.STORE: b}.get(op.effect)
    new = specified(isa, one._replace(imm=0), old, b) if new is None else new
    expected += [x & ~lanes | new & lanes, y, old * bool(one.rd)]
    offset = 0 if op.format is Format.ATOMIC else one.imm
    halfway = Instruction("addi", one.rs1, TABLE, imm=-(offset // 2))
    return [halfway, halfway._replace(rs1=one.rs1, imm=offset // 2 - offset), one, keep]


@pytest.mark.parametrize("xlen", WIDTHS)
@pytest.mark.parametrize("count", [20_000, 1_000_000], ids=["some", "million"])
def test_qemu_computes_what_is_specified(xlen, count):
    for seed in range(count // 20_000):
        found, expected = on_qemu(Isa.widest(xlen, True), 20_000, seed)
        assert [at // 3 for at, x in enumerate(found) if x != expected[at]][:5] == [], seed


@pytest.mark.parametrize("xlen", WIDTHS)
def test_an_assembler_reads_each_printed_instruction_as_the_bits_that_it_was_decoded_from(xlen):
    """Every compressed instruction is tried, and twenty of each other."""
    isa, random = Isa.widest(xlen, True), Random(xlen)
    words = [half for half in range(1 << 16) if half & 3 != 3]
    words += [
        x.match | random.getrandbits(32) & ~x.mask
        for x in isa.operations * 20
        if x.group != "fence"
    ]
    pairs = [(word, one) for word in words if (one := encoding.decode(word, isa)).op != WORD]
    text = ".option norelax\n" + "\n".join(format_instruction(one) for _, one in pairs)
    built = linking.build_source(text, Path("all.s"), "assembler", isa=isa.uncompressed())
    bits = b"".join(word.to_bytes(one.length, "little") for word, one in pairs)
    assert read_elf(built, Path("all")).sections[0].content == bits
    assert encoding.assemble([one for _, one in pairs], 0, {}) == bits
    assert {one.short for _, one in pairs} == {"", *(form.mnemonic for form in isa.shorts)}


def test_an_unknown_operator_is_an_error():
    with pytest.raises(ValueError, match="no primitive operator 'rotate'"):
        apply("rotate", RS1, 1)
