"""Words that are special among the base instructions, or beside them."""

# Two hints, which any core executes as no-ops. `lpad` is Zicfilp's `auipc zero, LABEL`, and
# `declassify RS1` is `sltiu zero, RS1, 0x5ec`, from the encodings kept for custom use.
LANDING_PAD_MASK, LANDING_PAD = 0xFFF, 0x017
DECLASSIFY_MASK, DECLASSIFY = 0xFFF07FFF, 0x5EC03013
UNIMP = 0xC0001073  # the assembler's deliberate illegal instruction
