"""The instruction table against the real assembler."""

from pathlib import Path
from random import Random

import pytest
from helpers import assemble as load_text
from hypothesis import given
from hypothesis import strategies as st

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.elf import read_elf
from revizor_rtl.models.isa.program.encoding import decode, encode
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import NOP
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.operations import Format
from revizor_rtl.models.isa.spec.table import BASE, Isa
from revizor_rtl.models.isa.toolchain import linking


@pytest.mark.parametrize("xlen", [32, 64])
def test_the_base_is_rv32im_and_no_word_matches_two_rows(xlen):
    """But for `zext.h`, which is a `pack` of zero."""
    assert len(BASE) == 48
    rows = [op for op in Isa.widest(xlen).operations if not op.mnemonic.startswith("zext")]
    for a in rows:
        assert [b for b in rows if (a.match ^ b.match) & a.mask & b.mask == 0] == [a]


def test_clang_encodes_what_we_print_as_we_do():
    random = Random(1)
    words = [op.match | random.getrandbits(32) & ~op.mask for op in BASE for _ in range(20)]
    instructions = [decode(word) for word in words]
    text = "\n".join(map(format_instruction, instructions))
    elf = read_elf(linking.build_source(text, Path("all.s"), "assembler"), Path("all.s"))
    ours = b"".join(encode(*i[:5]).to_bytes(4, "little") for i in instructions)
    assert elf.sections[0].content == ours


@given(st.sampled_from([op for op in BASE if op.format != Format.NONE]), st.integers(0, 2**32 - 1))
def test_decoding_loses_nothing(operation, bits):
    word = operation.match | bits & ~operation.mask
    assert decode(word).op == operation.mnemonic
    assert encode(*decode(word)[:5]) == word


def test_a_branch_still_reaches_its_label_when_the_code_between_grows():
    program = load_text(
        "li a1, 2\n1: beqz a0, 2f\n.rept 600\naddi a2, a2, 1\n.endr\n"
        "2: addi a0, a0, 1\nbne a0, a1, 1b"
    )
    image = link(program.rewrite(lambda instruction: [instruction, NOP]), Machine())
    model = Model()
    model.load(image)
    (result,) = model.run(SEQUENTIAL, [image.pack_input(Input())])
    assert result.outcome.registers[10:13] == [2, 2, 600]
