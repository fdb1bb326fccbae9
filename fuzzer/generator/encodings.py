"""The generator's choices among encodings: compressed forms, and words that are nearly legal."""

from dataclasses import replace
from random import Random

from revizor_rtl.fuzzer.generator.builder import Choices
from revizor_rtl.models.isa.program.encoding import compressions, decode
from revizor_rtl.models.isa.program.ir import WORD, Instruction, Program
from revizor_rtl.models.isa.spec.table import Isa

WHOLE = "whole"
"""As an instruction's `short`, it keeps it at four bytes."""

_SHARES = (0.3, 0.6, 0.9, 1.0)
_ATTEMPTS = 16
_CHANGES = (0, 1, 1, 2, 2, 3, 4)
# A core has instructions of its own under SYSTEM and MISC-MEM, such as `mret`.
_CORES_OWN = (0x73, 0x0F)


def compressed(program: Program, isa: Isa, random: Random) -> Program:
    """With a share of its instructions in 16 bits, so that the others lie at every alignment."""
    share = random.choice(_SHARES)

    def shortened(one: Instruction) -> list[Instruction]:
        if one.short:
            return [one._replace(short="") if one.short == WHOLE else one]
        forms = compressions(one, isa) if random.random() < share else ()
        return [random.choice(forms) if forms else one]

    return replace(program.rewrite(shortened), isa=Isa.widest(isa.xlen, is_compressed=True))


def near_miss(isa: Isa, c: Choices, may_be_short: bool) -> Instruction:
    """An encoding with some of its fixed bits changed, that no known extension has.
    Its major opcode stays, since a core may have extensions under the others.
    """
    random, known = Random(c.below(1 << 32)), Isa.widest(isa.xlen, bool(isa.shorts))
    whole = [
        (x.mask & ~0x7F, x.match, ~x.mask)
        for x in random.choice((isa, known)).operations  # a decoder may know more than its core
        if x.mask & ~0x7F and not x.is_custom and x.match & 0x7F not in _CORES_OWN
    ]
    short = [(x.mask & ~3, x.match, ~x.mask & ~x.nonzero & 0xFFFF) for x in isa.shorts]
    for _ in range(_ATTEMPTS):
        fixed, match, free = random.choice(
            short if short and may_be_short and random.random() < 0.25 else whole
        )
        bits = [1 << at for at in range(32) if fixed >> at & 1]
        word = match | random.getrandbits(32) & free
        for bit in random.sample(bits, min(len(bits), random.choice(_CHANGES))):
            word ^= bit
        if (one := decode(word, known)).op == WORD:
            return one
    return Instruction(WORD)
